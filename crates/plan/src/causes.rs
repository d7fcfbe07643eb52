//! Tells the changes that the edit causes from those that happen in every run.

use std::collections::BTreeMap;
use std::sync::Arc;

use flushline_guard::{Guard, Logic};
use flushline_state::{Action, Deployed, Thing};
use flushline_trace::plan::Withheld;
use flushline_trace::{Event, EventId, EventKind, FateKind, Location, Status, Trace};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::Request;
use crate::runs::Runs;

pub(crate) struct Causes<'a> {
    pub(crate) runs: &'a Runs,
    pub(crate) request: &'a Request,
    pub(crate) trace: &'a Trace,
    pub(crate) logic: &'a Logic,
    /// The guard under which each request changes something when the old revision runs again.
    repeated: FxHashMap<(&'a str, u64), Guard>,
    /// The paths of each host whose content a task of any run keeps out of its output.
    withheld: FxHashMap<(&'a str, &'a str), Withheld>,
    /// One for each event of the new run.
    steps: Vec<StepCause<'a>>,
}

#[derive(Clone, Default)]
struct StepCause<'a> {
    actions: &'a [Action],
    /// The guard under which it changes something that the old revision would not.
    own: Guard,
    /// The earlier result that leads to it, if the edit has caused that one.
    trigger: Option<(Link, EventId)>,
    /// Any earlier result that notifies it.
    sender: Option<EventId>,
}

/// How one result leads to another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Link {
    Notification,
    /// The later one's condition reads the earlier one's result.
    Condition,
    /// The later one takes content from a path that the earlier one changes.
    Content,
}

impl<'a> Causes<'a> {
    pub(crate) fn of(runs: &'a Runs, request: &'a Request) -> Self {
        let (trace, logic) = (&runs.new.run.trace, &*runs.new.run.logic);
        // A long run may have used up its room for formulas, and the comparison needs some too.
        logic.start_comparable_run();
        let mut repeated = FxHashMap::<_, Guard>::default();
        for action in &runs.repeat.actions {
            let changed = repeated.entry((&*action.host, action.request)).or_default();
            *changed = logic.or(*changed, action.changed);
        }
        for action in with_another_outcome(runs) {
            repeated.remove(&(&*action.host, action.request));
        }
        let steps = vec![StepCause::default(); trace.events.len()];
        let withheld = withheld_paths(runs);
        let mut causes = Self { runs, request, trace, logic, repeated, withheld, steps };
        for actions in runs.new.actions.chunk_by(|one, next| one.event == next.event) {
            let own = logic.any(actions.iter().map(|it| causes.own_part(it, it.changed)));
            causes.steps[actions[0].event.0] = StepCause { actions, own, ..StepCause::default() };
        }
        causes.find_triggers();
        causes
    }

    /// The part of `guard` in which the old revision would not make this change too.
    pub(crate) fn own_part(&self, action: &Action, guard: Guard) -> Guard {
        let logic = self.logic;
        let repeated = self.repeated.get(&(&*action.host, action.request)).copied();
        let is_old = repeated.is_some() || self.runs.first.has_made(action);
        let repeated = repeated.unwrap_or(Guard::NEVER);
        // Guards that were cut short differ between runs for no reason. If the edit does lead to
        // such a step, the step has a trigger.
        let is_comparable = || {
            guard.is_always() || (logic.is_reproducible(guard) && logic.is_reproducible(repeated))
        };
        match logic.implies(guard, repeated) || (is_old && !is_comparable()) {
            true => Guard::NEVER,
            false => logic.decide(logic.without(guard, repeated)),
        }
    }

    /// Whether the old revision never asks for this.
    pub(crate) fn is_new_request(&self, action: &Action) -> bool {
        !self.runs.repeat.has_made(action) && !self.runs.first.has_made(action)
    }

    /// Why the content that an action handles must not be shown.
    pub(crate) fn withheld(&self, action: &Action) -> Option<Withheld> {
        let of_path = |thing: &Thing| self.withheld.get(&(&*action.host, thing.name())).copied();
        let reasons = action.things.iter().filter_map(|it| of_path(&it.0)).chain(action.withheld);
        reasons.min().filter(|_| !self.request.shows_withheld)
    }

    pub(crate) fn event(&self, id: EventId) -> &'a Event {
        &self.trace.events[id.0]
    }

    pub(crate) fn actions(&self, id: EventId) -> &'a [Action] {
        self.steps[id.0].actions
    }

    pub(crate) fn own(&self, id: EventId) -> Guard {
        self.steps[id.0].own
    }

    pub(crate) fn trigger(&self, id: EventId) -> Option<(Link, EventId)> {
        self.steps[id.0].trigger
    }

    pub(crate) fn sender(&self, id: EventId) -> Option<EventId> {
        self.steps[id.0].sender
    }

    pub(crate) fn is_caused(&self, id: EventId) -> bool {
        !self.own(id).is_never() || self.trigger(id).is_some()
    }

    pub(crate) fn caused_events(&self) -> impl Iterator<Item = EventId> {
        (0..self.steps.len()).map(EventId).filter(|id| self.is_caused(*id))
    }

    /// The text of a guard, or `None` if it always holds.
    pub(crate) fn describe(&self, guard: Guard) -> Option<Arc<str>> {
        self.logic.describe(self.logic.decide(guard))
    }

    fn find_triggers(&mut self) {
        let mut senders = FxHashMap::<EventId, Vec<EventId>>::default();
        // The tasks that a handler includes share its senders.
        let mut of_handler = FxHashMap::<_, Vec<EventId>>::default();
        let mut results = FxHashMap::<(Option<&str>, &Location), EventId>::default();
        let mut writers = FxHashMap::<(&str, &str), EventId>::default();
        for (id, event) in (0..).map(EventId).zip(&self.trace.events) {
            if let (EventKind::Notify, Some(sender)) = (event.kind, event.source) {
                let runs = event
                    .fates
                    .iter()
                    .filter(|it| matches!(it.fate, FateKind::Ran | FateKind::RanElsewhere));
                runs.filter_map(|it| it.event)
                    .for_each(|result| senders.entry(result).or_default().push(sender));
                continue;
            }
            let handler = event.handler.map(|handler| (&event.host, handler));
            let own = senders.remove(&id);
            if let Some((handler, own)) = handler.zip(own.clone()) {
                of_handler.insert(handler, own);
            }
            let senders = own.or_else(|| of_handler.get(&handler?).cloned()).unwrap_or_default();
            if event.status.is_none_or(|it| it == Status::Skipped) {
                continue;
            }
            let changing = self.actions(id).iter().filter(|it| !it.changed.is_never());
            let explained = changing.filter_map(|it| Some((it, it.inputs.as_deref()?)));
            let by_content = explained.clone().flat_map(|(action, _)| {
                action.paths_read.iter().filter_map(|path| {
                    path_and_parents(path).find_map(|it| writers.get(&(&*action.host, it)))
                })
            });
            let by_condition = explained
                .flat_map(|it| &it.1.variables)
                .filter_map(|read| results.get(&(event.host.as_deref(), read.at.as_ref()?)));
            let links = (senders.iter().map(|it| (Link::Notification, *it)))
                .chain(
                    by_content.map(|it| (Link::Content, *it)).filter(|_| !self.own(id).is_never()),
                )
                .chain(by_condition.map(|it| (Link::Condition, *it)));
            let trigger = links
                .filter(|it| self.is_caused(it.1))
                .min_by_key(|it| !self.own(it.1).is_always());
            (self.steps[id.0].trigger, self.steps[id.0].sender) =
                (trigger, senders.first().copied());
            if event.status == Some(Status::Changed) {
                results.insert((event.host.as_deref(), &event.at), id);
            }
            for action in self
                .actions(id)
                .iter()
                .filter(|it| it.content_changed.is_some_and(|it| !it.is_never()))
            {
                writers.extend(action.things.iter().map(|it| ((&*action.host, it.0.name()), id)));
            }
        }
    }
}

/// The actions that the old revision makes too, but whose file ends with another content. That
/// happens if the edit removes or moves a task that has undone their change.
fn with_another_outcome(runs: &Runs) -> Vec<&Action> {
    let [old, new] = [&runs.repeat, &*runs.new].map(changes_by_path);
    let requests = |actions: &[&Action]| actions.iter().map(|it| it.request).collect_vec();
    let differing = new.into_iter().filter(|((host, path), actions)| {
        let Some(before) = old.get(&(*host, *path)).map(|it| requests(it)) else { return false };
        let ends = [&runs.repeat, &*runs.new].map(|it| it.hosts.get(*host));
        let [old_end, new_end] = ends.map(|it| it.map(|it| it.properties(path).collect_vec()));
        actions.iter().all(|it| before.contains(&it.request))
            && before != requests(actions)
            && old_end != new_end
    });
    differing.flat_map(|it| it.1).collect()
}

fn changes_by_path(run: &Deployed) -> FxHashMap<(&str, &Thing), Vec<&Action>> {
    let mut by_path = FxHashMap::<_, Vec<_>>::default();
    for action in &run.actions {
        for (path, _) in action.things.iter().filter(|it| it.0.is_path() && !it.1.is_never()) {
            by_path.entry((&*action.host, path)).or_default().push(action);
        }
    }
    by_path
}

/// A path stays withheld when its task loses `no_log`, and so does each copy of it.
fn withheld_paths(runs: &Runs) -> FxHashMap<(&str, &str), Withheld> {
    let mut by_path = BTreeMap::<(&str, &str), Withheld>::new();
    for action in [&runs.first.actions, &runs.new.actions].into_iter().flatten() {
        let host = &*action.host;
        let sources = action.paths_read.iter().map(Thing::name).flat_map(|source| {
            let following = by_path.range((host, source)..);
            let alike =
                following.take_while(move |it| it.0.0 == host && it.0.1.starts_with(source));
            alike.filter(|it| it.0.1[source.len()..].chars().next().is_none_or(|it| it == '/'))
        });
        if let Some(why) = sources.map(|it| *it.1).chain(action.withheld).min() {
            let paths = action.things.iter().filter(|it| it.0.is_path());
            by_path.extend(paths.map(|it| ((host, it.0.name()), why)));
        }
    }
    by_path.into_iter().collect()
}

fn path_and_parents(path: &Thing) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path.name()), |it| Some(it.rsplit_once('/')?.0))
}
