//! Finds the steps of a run that a selector matches.

use std::sync::Arc;

use flushline_guard::Guard;
use flushline_source::{Files, path};
use flushline_trace::{
    EffectKind, Event, EventId, EventKind, GuardedEffect, Status, Step, SymbolicTrace,
};

use super::glob::{Fit, fit};
use super::language::{Key, Selection, Selector};
use super::roles::Roles;

pub(crate) struct Matcher<'a> {
    run: &'a SymbolicTrace,
    roles: Roles<'a>,
    working_folder: &'a str,
}

/// A step that a selector matches.
pub(crate) struct Match {
    pub(crate) id: EventId,
    /// When the step runs and has the selected effect. It is `NEVER` for a skipped step.
    pub(crate) when: Guard,
    pub(crate) fit: Fit,
    /// The effect that matched, or else the step's first effect on a unit.
    pub(crate) effect: Option<(EffectKind, Option<Arc<str>>)>,
}

impl<'a> Matcher<'a> {
    pub(crate) fn new(run: &'a SymbolicTrace, files: &'a dyn Files) -> Self {
        Self { run, roles: Roles::new(&run.trace), working_folder: files.working_folder() }
    }

    /// Counts a role's dependencies as part of the role.
    pub(crate) fn with_dependencies(self) -> Self {
        Self { roles: Roles::with_dependencies(&self.run.trace), ..self }
    }

    /// The steps that fit at least as well as `least`, each once and in order.
    pub(crate) fn find(&self, selection: &Selection, least: Fit) -> Vec<Match> {
        let joined = (0..self.run.steps.len()).filter_map(|index| {
            let ways = selection.selectors.iter().flat_map(|it| self.ways(it, index, least));
            ways.reduce(|first, other| Match {
                when: self.run.logic.or(first.when, other.when),
                fit: first.fit.min(other.fit),
                ..first
            })
        });
        joined.collect()
    }

    /// One match for each effect that fits, or one for the step if the selector names no effect.
    fn ways(&self, selector: &Selector, index: usize, least: Fit) -> Vec<Match> {
        let (event, step) = (&self.run.trace.events[index], &self.run.steps[index]);
        let asks_effect = selector.iter().any(|it| it.0.is_of_effect());
        let has_host_effects = !step.host_effects.is_empty() || !step.unfollowed.is_empty();
        if !is_step(event, selector) || step.is_delegated || (asks_effect && !has_host_effects) {
            return Vec::new();
        }
        let mut keys = selector.iter().filter(|it| !it.0.is_of_effect());
        let Some(own) = keys.try_fold(Fit::Certain, |worst, (key, globs)| {
            Some(worst.min(self.fit_of_step(*key, globs, event, step))).filter(|it| *it >= least)
        }) else {
            return Vec::new();
        };
        let has_run = !matches!(event.status, Some(Status::Skipped | Status::Unreachable));
        let way = |fit, when, effect: Option<&GuardedEffect>| Match {
            id: EventId(index),
            when: if has_run { self.run.logic.and(step.happens, when) } else { Guard::NEVER },
            fit,
            effect: effect.map(|effect| (effect.kind, effect.target.clone())),
        };
        if !asks_effect {
            let files = selector
                .iter()
                .find(|it| it.0 == Key::Sls && fit_of_sls(&it.1, event.role.as_deref()) == Fit::No);
            let applied = files.map(|(_, globs)| {
                let fitting =
                    step.unfollowed.iter().filter(|it| fit_of_sls(globs, Some(&it.0)) >= least);
                self.run.logic.any(fitting.map(|it| it.1))
            });
            let on_unit = step.host_effects.iter().find(|effect| effect.kind.is_on_unit());
            return vec![way(own, applied.unwrap_or(Guard::ALWAYS), on_unit)];
        }
        let fitting = step.host_effects.iter().filter_map(|effect| {
            let keys = selector.iter().filter(|it| it.0.is_of_effect());
            let worst =
                keys.map(|(key, globs)| fit_of_effect(*key, globs, effect)).fold(own, Ord::min);
            (worst >= least).then(|| way(worst, effect.when, Some(effect)))
        });
        // States that could not be followed may do anything.
        let unseen = (!step.unfollowed.is_empty() && least <= Fit::Conceivable)
            .then(|| way(Fit::Conceivable, Guard::ALWAYS, None));
        fitting.chain(unseen).collect()
    }

    fn fit_of_step(&self, key: Key, globs: &[String], event: &'a Event, step: &Step) -> Fit {
        match key {
            Key::Name => {
                let name = event.name.to_lowercase();
                // Only `salt` and `module` states have a function such as `pkg.upgrade` as a name.
                let names_no_function = event.function.is_some()
                    && !matches!(event.module.as_deref(), Some("salt" | "module"));
                let is_function =
                    |glob: &str| glob.matches('.').count() == 1 && !glob.contains(['/', ' ']);
                let fits = globs.iter().map(|glob| match fit(&glob.to_lowercase(), &name) {
                    Fit::Conceivable if names_no_function && is_function(glob) => Fit::No,
                    other => other,
                });
                best(fits)
            }
            Key::Role => best(self.roles.of(event).into_iter().flat_map(|role| {
                // A role can be called by its path.
                let name = role.rsplit_once("roles/").map_or(role, |it| it.1);
                let name = name.trim_start_matches(['.', '/']);
                globs.iter().map(move |glob| fit(glob, role).max(fit_in_collection(glob, name)))
            })),
            Key::File => {
                let file = format!("/{}", path::join(self.working_folder, &event.at.file));
                let end = |glob: &str| {
                    format!("*/{}", glob.trim_start_matches("./").trim_start_matches('/'))
                };
                best(globs.iter().map(|glob| fit(&end(glob), &file)))
            }
            Key::Module => {
                let module = event.module.as_deref().unwrap_or_default();
                best(globs.iter().map(|glob| fit_in_collection(glob, module)))
            }
            Key::Id => best(event.id.iter().flat_map(|id| globs.iter().map(|glob| fit(glob, id)))),
            Key::Function => {
                best(event.function.iter().flat_map(|it| globs.iter().map(|glob| fit(glob, it))))
            }
            Key::Sls => {
                let own = event.role.iter().filter(|_| event.id.is_some());
                best(
                    own.chain(step.unfollowed.iter().map(|it| &it.0))
                        .map(|it| fit_of_sls(globs, Some(it))),
                )
            }
            Key::Effect | Key::Unit | Key::Path => Fit::No,
        }
    }
}

/// An include or a `meta` task does no work, so only `name` or `module` can select it.
fn is_step(event: &Event, selector: &Selector) -> bool {
    match event.kind {
        EventKind::Task
        | EventKind::Handler
        | EventKind::MinionStep
        | EventKind::MinionTask
        | EventKind::MinionHandler => true,
        EventKind::Include | EventKind::Meta | EventKind::Flush | EventKind::Facts => {
            let is_written = event.module.is_some();
            is_written && selector.iter().any(|it| matches!(it.0, Key::Name | Key::Module))
        }
        EventKind::Play | EventKind::Import | EventKind::Notify | EventKind::Lost => false,
    }
}

/// `a/b` and `a.b` are the same file. A name that starts with an unknown part never matches.
fn fit_of_sls(globs: &[String], sls: Option<&str>) -> Fit {
    let name = sls.filter(|it| !it.starts_with("{{")).map(|it| it.replace('/', "."));
    best(name.iter().flat_map(|name| globs.iter().map(|glob| fit(&glob.replace('/', "."), name))))
}

fn fit_of_effect(key: Key, globs: &[String], effect: &GuardedEffect) -> Fit {
    if key == Key::Effect {
        return best(globs.iter().map(|glob| fit(glob, effect.kind.as_str())));
    }
    let has_path = matches!(effect.kind, EffectKind::Writes | EffectKind::AddsRepository);
    match &effect.target {
        _ if has_path != (key == Key::Path) => Fit::No,
        Some(target) if has_path => best(globs.iter().map(|glob| fit(glob, target))),
        Some(target) => best(globs.iter().map(|it| fit(it.trim_end_matches(".service"), target))),
        // The effect has a target, but the target is unknown.
        None if has_path || effect.kind.is_on_unit() => Fit::Conceivable,
        None if effect.kind == EffectKind::WaitsForWorkload => Fit::Conceivable,
        None => Fit::No,
    }
}

/// The collection prefix is compared only if both sides have one.
fn fit_in_collection(glob: &str, name: &str) -> Fit {
    let bare = |text: &'_ str| text.splitn(3, '.').nth(2).map(str::to_owned);
    match (bare(glob), bare(name)) {
        (None, Some(bare)) => fit(glob, name).max(fit(glob, &bare)),
        (Some(bare), None) if bare != "*" => fit(&bare, name),
        _ => fit(glob, name),
    }
}

fn best(fits: impl Iterator<Item = Fit>) -> Fit {
    fits.max().unwrap_or(Fit::No)
}
