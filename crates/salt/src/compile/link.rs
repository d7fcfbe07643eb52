//! Resolves the targets of each requisite to states.

use flushline_source::Note;
use flushline_source::fragment::is_fragment;
use flushline_source::glob::fnmatch;
use flushline_trace::GapKind;
use flushline_trace::pattern::{is_templated, may_equal};
use flushline_trace::states::{Consequence, Link, Requisite, UnresolvedTarget};
use rustc_hash::FxHashMap;

use super::declaration::{RequisiteTarget, requisite};
use super::{Plan, State};
use crate::tree::is_glob;
use crate::world::World;

/// `names` and `sls:` multiply: each of many states may be linked to each of many others.
const MAX_LINKS: usize = 300_000;

pub(super) fn link(plan: &mut Plan, world: &World<'_>) {
    let mut index = Index { plan, world, by_text: FxHashMap::default() };
    for (place, state) in plan.states.iter().enumerate() {
        index.by_text.entry(&state.id).or_default().push(place);
        if state.name != state.id {
            index.by_text.entry(&state.name).or_default().push(place);
        }
    }
    let (mut links, mut unresolved_targets, mut unmet) = (Vec::new(), Vec::new(), Vec::new());
    for (holder, state) in plan.states.iter().enumerate() {
        for arg in &state.args {
            let is_reversed = &*arg.key == "listen_in";
            let Some(requisite) = requisite(&arg.key).or(is_reversed.then_some(Requisite::Listen))
            else {
                continue;
            };
            for target in &arg.targets {
                if links.len() > MAX_LINKS {
                    let why =
                        format!("this is left out, as the run has over {MAX_LINKS} requisites");
                    world.missing_states(GapKind::Limit, &arg.at, why);
                    break;
                }
                let found = if requisite == Requisite::Listen {
                    index.listen_targets(target)
                } else {
                    index.targets(target)
                };
                let names = plan.states.iter().filter(|it| is_of_module(target, it));
                if found.is_empty()
                    && !index.may_be_empty(target, requisite)
                    && !is_outside_paste(world, target, names.flat_map(|it| [&*it.id, &*it.name]))
                {
                    let consequence = match (requisite, &target.module) {
                        (Requisite::Listen, None) => Consequence::Dropped,
                        (Requisite::Listen, _) => Consequence::ListenerFails,
                        _ if world.release.requisites_checked_at_load => Consequence::RunIsRefused,
                        _ => Consequence::StateFails,
                    };
                    unmet.push((holder, plan.unresolved_targets.len() + unresolved_targets.len()));
                    let (owner, mention) = (state.id.clone(), target.mention.clone());
                    unresolved_targets.push(UnresolvedTarget {
                        owner,
                        mention,
                        present: state.present,
                        consequence,
                    });
                }
                let mention = &target.mention;
                links.extend(found.into_iter().map(|other| {
                    let (holder, target) =
                        if is_reversed { (other, holder) } else { (holder, other) };
                    Link { holder, target, requisite, mention: mention.clone() }
                }));
            }
        }
    }
    world.spend(links.len());
    links.iter().enumerate().for_each(|(place, link)| plan.states[link.holder].links.push(place));
    unmet
        .into_iter()
        .for_each(|(holder, place)| plan.states[holder].unresolved_targets.push(place));
    plan.links = links;
    plan.unresolved_targets.extend(unresolved_targets);
}

impl Plan {
    /// Salt takes each target of `listen_in` for a mapping, and crashes on a bare ID.
    pub(crate) fn listener_crash(&self, world: &World<'_>) -> Option<Note> {
        let states = self.states.iter().filter(|it| world.logic.decide(it.present).is_always());
        let args = states.flat_map(|state| &state.args).filter(|arg| &*arg.key == "listen_in");
        let bare = args.flat_map(|arg| &arg.targets).find(|target| target.module.is_none())?;
        Some(bare.mention.at.note(format!(
        "`listen_in` names '{0}' without a module, so Salt crashes after the last state; write the module too, as in `service: {0}`",
        bare.mention.text
    )))
    }
}

struct Index<'a> {
    plan: &'a Plan,
    world: &'a World<'a>,
    /// By ID and by name.
    by_text: FxHashMap<&'a str, Vec<usize>>,
}

impl Index<'_> {
    fn all(&self, is_meant: impl Fn(&State) -> bool) -> Vec<usize> {
        self.world.spend(self.plan.states.len() / 4);
        self.plan.states.iter().enumerate().filter(|it| is_meant(it.1)).map(|it| it.0).collect()
    }

    fn exactly(&self, target: &RequisiteTarget) -> Vec<usize> {
        let named = self.by_text.get(&*target.text).into_iter().flatten().copied();
        named.filter(|it| is_of_module(target, &self.plan.states[*it])).collect()
    }

    fn targets(&self, target: &RequisiteTarget) -> Vec<usize> {
        let fits = |text: &str| fnmatch(&target.text, text);
        if target.module.as_deref() == Some("sls") {
            let reach = if self.world.release.sls_covers_includes { usize::MAX } else { 1 };
            let is_meant = |file| self.plan.lineage(file).take(reach).any(|it| fits(&it.sls));
            let meant: Vec<bool> = (0..self.plan.files.len()).map(is_meant).collect();
            return self.all(|state| meant[state.file]);
        }
        match is_glob(&target.text) && !is_templated(&target.text) {
            true => self
                .all(|state| is_of_module(target, state) && (fits(&state.id) || fits(&state.name))),
            false => self.exactly(target),
        }
    }

    /// `listen` takes no glob and no file, and a bare target means the first module that fits.
    fn listen_targets(&self, target: &RequisiteTarget) -> Vec<usize> {
        let (found, states) = (self.exactly(target), &self.plan.states);
        let Some(first) = found.first().map(|it| &states[*it]).filter(|_| target.module.is_none())
        else {
            return found;
        };
        self.exactly(&RequisiteTarget {
            module: Some(first.module.clone()),
            text: first.id.clone(),
            ..target.clone()
        })
    }

    /// Whether a target that matches no state is allowed, or may match an unknown state.
    fn may_be_empty(&self, target: &RequisiteTarget, requisite: Requisite) -> bool {
        let Plan { states, files, is_partial, .. } = self.plan;
        if *is_partial || is_templated(&target.text) {
            return true;
        }
        if target.module.as_deref() == Some("sls") && requisite != Requisite::Listen {
            return match self.world.release.sls_covers_includes {
                true => is_glob(&target.text),
                false => files.iter().any(|it| fnmatch(&target.text, &it.sls)),
            };
        }
        let could_be = |text: &str| {
            is_templated(text) && (is_glob(&target.text) || may_equal(text, &target.text))
        };
        self.world.spend(states.len());
        states.iter().any(|it| is_of_module(target, it) && (could_be(&it.id) || could_be(&it.name)))
    }
}

/// Whether a target that matches nothing was probably left out of a paste. If so, this records a
/// gap. A target that is nearly one of the `names` is a mistake, even in a paste.
pub(super) fn is_outside_paste<'a>(
    world: &World<'_>,
    RequisiteTarget { text, mention, .. }: &RequisiteTarget,
    mut names: impl Iterator<Item = &'a str>,
) -> bool {
    const MAX_COMPARED_BYTES: usize = 200;
    let is_near = |name: &str| {
        world.spend(name.len());
        // `app.conf.d` is another thing than `app.conf`, and not a misspelling of it.
        let suffix = text.strip_prefix(name).or(name.strip_prefix(&**text));
        name.len().max(text.len()) <= MAX_COMPARED_BYTES
            && !suffix.is_some_and(|it| it.len() > 1 && it.starts_with(['.', '-', '_', '/']))
            && strsim::osa_distance(&name.to_lowercase(), &text.to_lowercase())
                <= (text.len() / 4).min(2)
    };
    let is_outside =
        is_fragment(&mention.at.file) && (world.is_exhausted(&mention.at) || !names.any(is_near));
    if is_outside {
        let why = format!(
            "'{mention}' is not in the pasted text; add that state, because Salt fails without it"
        );
        world.missing_states(GapKind::MissingFile, &mention.at, why);
    }
    is_outside
}

fn is_of_module(target: &RequisiteTarget, state: &State) -> bool {
    target.module.as_ref().is_none_or(|module| *module == state.module)
}
