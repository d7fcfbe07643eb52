//! Which files differ at the end of the new run, and which are no longer managed.

use std::sync::Arc;

use flushline_guard::{Guard, Logic};
use flushline_state::{Action, Content, HostState, Property, Slot, Thing};
use flushline_trace::plan::{Detail, DetailKind, FileAction, FileChange, UnmanagedFile, Withheld};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::causes::Causes;

pub(crate) fn changes(causes: &Causes<'_>) -> Vec<FileChange> {
    let mut by_path = IndexMap::<(&Arc<str>, &Thing), Vec<(&Action, Guard)>>::new();
    for action in &causes.runs.new.actions {
        for (path, changed) in
            action.things.iter().filter(|it| it.0.is_path() && !it.0.name().is_empty())
        {
            by_path.entry((&action.host, path)).or_default().push((action, *changed));
        }
    }
    let mut groups = IndexMap::<_, FileChange>::new();
    for ((host, thing), actions) in by_path {
        let Some((change, main)) = change_of(host, thing, &actions, causes) else { continue };
        let FileChange { path, action, before, after, details, guard, every_run, .. } =
            change.clone();
        let group = groups
            .entry((path, action, before, after, details, guard, every_run))
            .or_insert_with(|| FileChange {
                because: causes.chain(main.event, Some(&main.about(thing))),
                events: Vec::new(),
                ..change.clone()
            });
        group.hosts.push(host.clone());
        group.events.extend(change.events);
    }
    groups.into_values().sorted_by_key(|it| (it.every_run, it.guard.is_some())).collect()
}

/// The change without its hosts and its chain, and the action that explains it best.
fn change_of<'a>(
    host: &str,
    path: &Thing,
    actions: &[(&'a Action, Guard)],
    causes: &Causes<'_>,
) -> Option<(FileChange, &'a Action)> {
    let logic = causes.logic;
    let changing = actions.iter().filter(|it| !it.1.is_never()).collect_vec();
    let changed = logic.decide(logic.any(changing.iter().map(|it| it.1)));
    let nothing = HostState::default();
    let [start, end] =
        [&causes.runs.first, &causes.runs.new].map(|it| it.hosts.get(host).unwrap_or(&nothing));
    let comparison = Comparison { start, end, path, logic, context: changed };
    let differences = comparison.differences();
    let differs = logic.decide(logic.and(changed, logic.any(differences.iter().map(|it| it.1))));
    if differs.is_never() {
        return None;
    }
    let comparison = Comparison { context: differs, ..comparison };
    let own = |it: &(&Action, Guard)| causes.own_part(it.0, it.1);
    let main = changing.iter().min_by_key(|it| (own(it).is_never(), !own(it).is_always()))?;
    let [old, new] = [start, end].map(|it| comparison.value(it.slot(path, Property::Content)));
    let [before, after] = [old, new].map(|it| comparison.text(it?));
    let has_private_key = before.iter().chain(&after).any(|it| it.contains("PRIVATE KEY"));
    let of_key =
        (has_private_key && !causes.request.shows_withheld).then_some(Withheld::PrivateKey);
    let withheld = actions.iter().filter_map(|it| causes.withheld(it.0)).min().or(of_key);
    let mut details =
        differences.iter().filter_map(|it| comparison.detail(it.0)).unique().collect_vec();
    details.retain(|it| {
        withheld.is_none() || !matches!(it.kind, DetailKind::Lines | DetailKind::Source)
    });
    let is_known_before = start.properties(path).next().is_some();
    let change = FileChange {
        hosts: Vec::new(),
        path: path.name().into(),
        action: match (old, new) {
            (_, Some(Content::Absent)) => FileAction::Remove,
            (Some(Content::Absent), _) => FileAction::Create,
            (None, Some(_))
                if !is_known_before
                    && details
                        .iter()
                        .all(|it| it.kind != DetailKind::Source || !comparison.is_folder()) =>
            {
                FileAction::Create
            }
            _ => FileAction::Change,
        },
        before: before.filter(|_| withheld.is_none()),
        after: after.filter(|_| withheld.is_none()),
        details,
        withheld,
        guard: causes.describe(differs),
        every_run: own(main).is_never(),
        because: Vec::new(),
        events: changing.iter().map(|it| it.0.event).dedup().collect(),
    };
    Some((change, main.0))
}

/// One path before and after the new run, for the cases in which `context` holds.
#[derive(Clone, Copy)]
struct Comparison<'a> {
    start: &'a HostState,
    end: &'a HostState,
    path: &'a Thing,
    logic: &'a Logic,
    context: Guard,
}

impl<'a> Comparison<'a> {
    /// The properties that differ, each with the guard under which it does.
    fn differences(&self) -> Vec<(Property, Guard)> {
        let logic = self.logic;
        let difference = |(property, now): (Property, &Slot)| {
            let before = self.start.slot(self.path, property);
            let cases = now.values().iter().filter(|_| before != now).map(|(guard, content)| {
                let case = logic.and(*guard, self.context);
                let is_other = before.differs(content, self.path.name(), case, logic);
                logic.or(is_other, logic.and(case, before.unset(logic)))
            });
            (property, logic.any(cases))
        };
        self.end.properties(self.path).map(difference).filter(|it| !it.1.is_never()).collect()
    }

    /// The latest value that the slot can have.
    fn value(&self, slot: &'a Slot) -> Option<&'a Content> {
        slot.values().iter().rfind(|it| self.logic.compatible(it.0, self.context)).map(|it| &it.1)
    }

    fn text(&self, content: &Content) -> Option<Arc<str>> {
        match content {
            Content::Text(text) => Some(text.spelled(self.context, self.logic).into()),
            _ => None,
        }
    }

    fn is_folder(&self) -> bool {
        self.value(self.end.slot(self.path, Property::Content)) == Some(&Content::Folder)
    }

    fn detail(&self, property: Property) -> Option<Detail> {
        let [mut old, new] =
            [self.start, self.end].map(|it| self.value(it.slot(self.path, property)));
        let kind = match (property, new?) {
            (Property::Mode, _) => DetailKind::Mode,
            (Property::Owner, _) => DetailKind::Owner,
            (Property::Group, _) => DetailKind::Group,
            (Property::Edit(_), _) => DetailKind::Lines,
            (Property::Content, Content::Link(_)) => DetailKind::Link,
            (Property::Content, Content::Folder) if !self.has_archive() => DetailKind::Folder,
            (_, content) => content.source().map(|_| DetailKind::Source)?,
        };
        if let Property::Archive(_) = property {
            old = self.replaced_archive(new?);
        }
        let spelled = |content: &Content| match (kind, content) {
            (DetailKind::Source, _) => content.source().map(|it| it.brief().into()),
            (DetailKind::Link, Content::Link(target)) => Some(target.brief().into()),
            (DetailKind::Link | DetailKind::Folder, _) => None,
            _ => self.text(content),
        };
        Some(Detail { kind, before: old.and_then(spelled), after: new.and_then(spelled) })
    }

    fn has_archive(&self) -> bool {
        self.end.properties(self.path).any(|it| matches!(it.0, Property::Archive(_)))
    }

    /// The earlier archive in this folder whose address differs from the new one's only in numbers.
    fn replaced_archive(&self, new: &Content) -> Option<&'a Content> {
        let shape =
            |it: &Content| Some(it.source()?.brief().replace(|it: char| it.is_ascii_digit(), ""));
        let earlier = self.start.properties(self.path).filter_map(|it| self.value(it.1));
        earlier.filter(|it| shape(it) == shape(new)).last()
    }
}

/// A run with tags, or of another entry, leaves files alone that the revision still manages. It
/// therefore lists none.
pub(crate) fn unmanaged(causes: &Causes<'_>) -> Vec<UnmanagedFile> {
    let (runs, is_partial) = (causes.runs, causes.request.leaves_out_tasks());
    let is_other_entry = runs.repeat.run.trace.entry != causes.trace.entry;
    if is_partial || is_other_entry || causes.trace.error.is_some() {
        return Vec::new();
    }
    let paths = |action: &'_ Action| {
        action.things.iter().map(|it| (action.host.clone(), it.0.clone())).collect_vec()
    };
    let managed: FxHashSet<_> = runs.new.actions.iter().flat_map(paths).collect();
    let is_finished =
        |host: &Arc<str>| causes.trace.hosts.contains(host) && !runs.new.failed.contains(host);
    let mut files = IndexMap::<Arc<str>, UnmanagedFile>::new();
    for action in runs.repeat.actions.iter().filter(|it| is_finished(&it.host)) {
        for (host, path) in
            paths(action).into_iter().filter(|it| it.1.is_path() && !managed.contains(it))
        {
            let Some(state) = runs.new.hosts.get(&host) else { continue };
            // An old download is of no use, but it also does no harm.
            let is_loaded = |it: &Content| {
                !matches!(it, Content::Absent | Content::Folder | Content::Download { .. })
            };
            let stays = state.slot(&path, Property::Content).when(causes.logic, is_loaded);
            if causes.logic.compatible(stays, action.ran) {
                let (path, at) = (
                    Arc::<str>::from(path.name()),
                    runs.repeat.run.trace.events[action.event.0].at.clone(),
                );
                let file = files.entry(path.clone()).or_insert(UnmanagedFile {
                    path,
                    hosts: Vec::new(),
                    at,
                });
                file.hosts.extend((!file.hosts.contains(&host)).then_some(host));
            }
        }
    }
    files.into_values().collect()
}
