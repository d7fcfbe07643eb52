//! Finds the steps of one entry that have to do with a service, a handler, a path or a variable.

mod parts;

use flushline_source::Location;
use flushline_trace::why::{Answer, Involvement, Part};
use flushline_trace::{Engine, Error, Gap, GapKind, RunMode, Scenario, SymbolicTrace};
use indexmap::IndexSet;
use itertools::Itertools;

use crate::Project;
use crate::changes::only_change_at;
use crate::run::{EventRef, Run};
use crate::witness::Replayer;

/// Each replay reaches the steps behind one more switch.
const MAX_OVERRIDES: usize = 12;

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// A unit, a handler, a topic or a path on the host.
    Named(&'a str),
    /// The variable that the engine has been asked to watch.
    WatchedVariable,
}

pub struct Question<'a> {
    pub engine: &'a dyn Engine,
    /// The same entry, with every condition taken as undecided.
    pub doubting: &'a dyn Engine,
    pub project: &'a Project<'a>,
    pub entry: &'a str,
    pub subject: Subject<'a>,
}

impl Question<'_> {
    /// An exploration finds the steps, and what the answer says of each comes from a replay.
    pub fn add_to(&self, answer: &mut Answer, scenario: &Scenario) -> Result<(), Error> {
        let replayer = Replayer::new(self.engine, self.project);
        let exploration = replayer.inspect(scenario, RunMode::Explore)?;
        answer.files.extend(exploration.trace.files.iter().cloned());
        // A stand-in host reaches the plays for which the default inventory has no hosts.
        let with_stand_in = exploration.extra_scenarios.iter().find(|it| it.no_inventory);
        let with_stand_in = with_stand_in.filter(|_| !scenario.no_inventory);
        let is_open = |gap: &&Gap| with_stand_in.is_none() || gap.kind != GapKind::NoHosts;
        let gaps = exploration.trace.gaps.iter().filter(|it| it.hides_tasks).filter(is_open);
        answer.gaps.extend(gaps.cloned());
        answer.gaps.extend(
            exploration
                .trace
                .error
                .iter()
                .map(|error| Gap::new(GapKind::InvalidFile, error.clone()).hiding_tasks()),
        );
        let explored = self.run(&exploration, RunMode::Explore);
        let patches = parts::of(explored, self.subject).into_iter().filter_map(|(step, _)| {
            Some((
                step.at.clone(),
                exploration.solver.steer(step.step.happens, &exploration.logic)?,
            ))
        });
        let mut patches = patches.sorted_by_key(|it| it.1.cost).collect_vec();
        let (mut found, mut tried) = (IndexSet::<Location>::new(), IndexSet::new());
        while let Some((at, patch)) = patches.first().cloned() {
            let start = patch.applied_to(scenario);
            if tried.len() > MAX_OVERRIDES {
                let why =
                    format!("this and {} more steps need yet other variables", patches.len() - 1);
                answer.gaps.push(Gap::new(GapKind::Limit, at.note(why)).hiding_tasks());
                break;
            }
            if tried.insert(start.clone()) {
                let (reaching, replay) = replayer.furthest(&start, None)?;
                let parts = parts::of(self.run(&replay, RunMode::Replay), self.subject);
                let new = parts.into_iter().filter(|it| !found.contains(&it.0.at)).collect_vec();
                for (step, part) in new {
                    found.insert(step.at.clone());
                    let shown_by = showing(step, &part, &replay, &reaching);
                    answer.add(self.involvement(step, part, &shown_by, patch.departs()));
                }
            }
            patches.retain(|it| it.0 != at && !found.contains(&it.0));
        }
        answer.secrets.extend(replayer.secrets.take());
        match with_stand_in {
            Some(scenario) => self.add_to(answer, scenario),
            None => self.add_unreached(answer, scenario),
        }
    }

    /// Adds a gap for each step that no replay has reached: one behind a variable that is set to false,
    /// in a `rescue`, or with the tag `never`.
    fn add_unreached(&self, answer: &mut Answer, scenario: &Scenario) -> Result<(), Error> {
        let first = self.doubting.inspect(scenario, RunMode::Explore)?;
        let extra = first
            .extra_scenarios
            .iter()
            .take(MAX_OVERRIDES)
            .map(|it| it.on_release(&first.trace.engine.version))
            .collect_vec();
        let others = extra.iter().filter_map(|it| self.doubting.inspect(it, RunMode::Explore).ok());
        for run in [first].into_iter().chain(others) {
            for (step, _) in parts::of(self.run(&run, RunMode::Explore), self.subject) {
                if answer.steps.iter().all(|it| it.at != step.at) {
                    let note = step.at.note(format!("'{}' also has to do with it, but needs other variables, tags or a failure to run", step.label()));
                    answer.gaps.push(Gap::new(GapKind::UnknownValue, note));
                }
            }
            answer.secrets.extend(run.trace.secrets.iter().cloned());
        }
        Ok(())
    }

    fn run<'r>(&'r self, symbolic: &'r SymbolicTrace, mode: RunMode) -> Run<'r> {
        let (engine, project) = (self.engine.kind(), self.project);
        Run { symbolic, engine, mode, project, on_release: &|_| None, focus: None }
    }

    fn involvement(
        &self,
        step: EventRef<'_>,
        part: Part,
        shown_by: &Scenario,
        needs_override: bool,
    ) -> Involvement {
        let traits = step.traits();
        Involvement {
            name: step.label().clone(),
            at: step.at.clone(),
            part,
            tags: traits
                .into_iter()
                .flat_map(|it| &it.tags)
                .map(ToString::to_string)
                .unique()
                .collect(),
            entries: vec![self.entry.to_owned()],
            needs_override,
            set_at: traits.and_then(|it| it.watched_read.as_ref()?.set_at.clone()),
            replay: [vec![self.entry.to_owned()], shown_by.arguments()].concat(),
        }
    }
}

/// The scenario in which the step surely runs, and is the only change if it is one.
fn showing(
    step: EventRef<'_>,
    part: &Part,
    replay: &SymbolicTrace,
    scenario: &Scenario,
) -> Scenario {
    let mut patch = replay.solver.steer(step.step.happens, &replay.logic).unwrap_or_default();
    // A task that waits for another task's change would be skipped if it changed alone.
    if matches!(part, Part::Change { .. }) && step.traits().is_none_or(|it| !it.tests_for_change) {
        patch.assumptions.splice(..0, only_change_at(&step.at));
    }
    patch.applied_to(scenario)
}
