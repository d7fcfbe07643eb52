//! Searches for the scenario, nearest to the defaults, whose replay shows a fault.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use flushline_guard::Guard;
use flushline_source::Location;
use flushline_source::origin::Secret;
use flushline_trace::{
    Assumption, Engine, Error, EventId, Extent, FateKind, Inspection, Scenario, Stance, Steering,
    TaskOutcome,
};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::run::Run;
use crate::suspicion::Suspicion;
use crate::{Project, Rule};

/// Each round gets past one obstacle, or settles what the last one left undecided.
const MAX_ROUNDS: usize = 32;
const MAX_ABORTS_PASSED_SINGLY: usize = 4;
/// Witnesses share their first rounds, but a large run takes much memory.
const MAX_KEPT_RUNS: usize = 24;
const MAX_KEPT_EVENTS: usize = 10_000;

/// Runs one entry, and remembers the latest runs.
pub(crate) struct Replayer<'a> {
    engine: &'a dyn Engine,
    project: &'a Project<'a>,
    /// Most witnesses start from it, so its run is whole whatever they ask for.
    base: OnceCell<Scenario>,
    /// If another replayer has run the base to its end: the thread of each suspicion in that run.
    suspected_in_base: OnceCell<Threads>,
    kept: RefCell<IndexMap<Question, Rc<Inspection>>>,
    /// Set by a search that ends at [`MAX_ROUNDS`], whose suspicion is then neither shown nor ruled out.
    pub(crate) has_run_out_of_rounds: Cell<bool>,
    /// The secrets of the runs so far, any of which a finding may quote.
    pub(crate) secrets: RefCell<IndexSet<Secret>>,
    /// What the latest rule has said of the base's run. Many witnesses need nothing else.
    said_of_base: RefCell<Option<(Rc<Inspection>, &'static str, Suspicions)>>,
}

type Suspicions = Vec<Rc<Suspicion>>;

pub(crate) type Threads = FxHashSet<Vec<Location>>;

/// With the number of plays to run, if not all.
type Question = (Scenario, Stance, Option<usize>);

/// A replay that shows the fault, and what the rule says of that replay.
pub(crate) struct Witness {
    pub(crate) scenario: Scenario,
    pub(crate) seen: Rc<Suspicion>,
}

#[derive(Default)]
struct Search {
    best: Option<Witness>,
    /// Whether the last replay could start, and asked about all that it was given.
    has_met_givens: bool,
}

impl<'a> Replayer<'a> {
    pub(crate) fn new(engine: &'a dyn Engine, project: &'a Project<'a>) -> Self {
        Self {
            engine,
            project,
            base: OnceCell::new(),
            suspected_in_base: OnceCell::new(),
            kept: RefCell::default(),
            has_run_out_of_rounds: Cell::new(false),
            secrets: RefCell::default(),
            said_of_base: RefCell::default(),
        }
    }

    pub(crate) fn start_from(&self, base: &Scenario) {
        self.base.get_or_init(|| base.clone());
    }

    /// Spares the run of the base for any other suspicion.
    pub(crate) fn learn_of_base(&self, suspected: &Threads) {
        self.suspected_in_base.get_or_init(|| suspected.clone());
    }

    pub(crate) fn inspect(
        &self,
        scenario: &Scenario,
        stance: Stance,
    ) -> Result<Rc<Inspection>, Error> {
        self.answer((scenario.clone(), stance, None))
    }

    pub(crate) fn replay(
        &self,
        scenario: &Scenario,
        plays: Option<usize>,
    ) -> Result<Rc<Inspection>, Error> {
        self.answer((scenario.clone(), Stance::Replay, plays))
    }

    fn answer(&self, question: Question) -> Result<Rc<Inspection>, Error> {
        let (scenario, stance, plays) = &question;
        let extent = plays.map_or(Extent::WHOLE, |plays| Extent { plays, ..Extent::WHOLE });
        let kept = self.kept.borrow_mut().shift_remove(&question);
        let run = match kept {
            Some(run) => run,
            None => {
                let mut run = self.engine.inspect_start(scenario, *stance, extent)?;
                self.secrets.borrow_mut().extend(std::mem::take(&mut run.trace.secrets));
                run.into()
            }
        };
        let mut kept = self.kept.borrow_mut();
        // The choice of a release gives the run that naming it would, unless something is looked past.
        let engine = &run.trace.engine;
        if engine.because.is_some() {
            kept.insert((scenario.on_release(&engine.version), *stance, *plays), run.clone());
        }
        kept.insert(question, run.clone());
        let mut events: usize = kept.values().map(|run| run.steps.len()).sum();
        while kept.len() > MAX_KEPT_RUNS || (events > MAX_KEPT_EVENTS && kept.len() > 2) {
            events -= kept.shift_remove_index(0).map_or(0, |(_, run)| run.steps.len());
        }
        Ok(run)
    }

    /// What a rule suspects of a run, as far as that can happen.
    pub(crate) fn consult(
        &self,
        rule: &Rule,
        inspection: &Inspection,
        scenario: &Scenario,
        stance: Stance,
    ) -> Vec<Suspicion> {
        self.consult_about(rule, (inspection, scenario, stance), None)
    }

    /// The suspicions of a replay that have this thread.
    fn seen_again(
        &self,
        rule: &Rule,
        thread: &[Location],
        replay: &Rc<Inspection>,
        scenario: &Scenario,
    ) -> Suspicions {
        let consult = |focus| -> Suspicions {
            let found = self.consult_about(rule, (replay, scenario, Stance::Replay), focus);
            found.into_iter().map(Rc::new).collect()
        };
        let pick =
            |all: &Suspicions| all.iter().filter(|it| it.thread == thread).cloned().collect();
        if self.base.get() != Some(scenario) {
            return pick(&consult(Some(thread)));
        }
        let said =
            self.said_of_base.take().filter(|it| Rc::ptr_eq(&it.0, replay) && it.1 == rule.name);
        let said = said.unwrap_or_else(|| (replay.clone(), rule.name, consult(None)));
        pick(&self.said_of_base.borrow_mut().insert(said).2)
    }

    fn consult_about(
        &self,
        rule: &Rule,
        (inspection, scenario, stance): (&Inspection, &Scenario, Stance),
        focus: Option<&[Location]>,
    ) -> Vec<Suspicion> {
        let on_release = |release: &str| self.inspect(&scenario.on_release(release), stance).ok();
        let mut found = (rule.check)(&Run {
            inspection,
            project: self.project,
            on_release: &on_release,
            focus,
        });
        let Inspection { logic, levers, .. } = inspection;
        for suspicion in &mut found {
            let plays = || plays_of(suspicion, inspection);
            suspicion.when = levers.on_allowed_host(logic.decide(suspicion.when), &plays, logic);
        }
        found.retain(|it| !it.when.is_never());
        found
    }

    /// The replay that gets furthest with the defaults.
    pub(crate) fn furthest(
        &self,
        scenario: &Scenario,
        plays: Option<usize>,
    ) -> Result<Rc<Inspection>, Error> {
        let mut scenario = scenario.clone();
        let mut replay = self.replay(&scenario, plays)?;
        for _ in 0..MAX_ROUNDS {
            let repaired = replay.levers.repair().map(|repair| repair.applied_to(&scenario));
            let Some(repaired) = repaired.filter(|it| *it != scenario) else { break };
            (replay, scenario) = (self.replay(&repaired, plays)?, repaired);
        }
        Ok(replay)
    }

    /// A guess at what has to be added to `scenario` spares the round that would find that out.
    pub(crate) fn witness(
        &self,
        rule: &Rule,
        suspicion: &Suspicion,
        scenario: &Scenario,
        guess: Option<&Steering>,
        plays: Option<usize>,
    ) -> Option<Witness> {
        let is_cleared = |suspected: &Threads| !suspected.contains(&suspicion.thread);
        if self.suspected_in_base.get().is_some_and(is_cleared) && self.base.get() == Some(scenario)
        {
            return None;
        }
        let search = |scenario| self.search(rule, suspicion, scenario, plays);
        let guessed = guess.map(|guess| search(guess.applied_to(scenario)));
        guessed.filter(|it| it.has_met_givens).unwrap_or_else(|| search(scenario.clone())).best
    }

    /// Adds to `scenario` until the fault is certain in its replay. Where some unknown cannot be
    /// named on a command line, it is enough that the fault is certain once its premise holds.
    fn search(
        &self,
        rule: &Rule,
        suspicion: &Suspicion,
        mut scenario: Scenario,
        plays: Option<usize>,
    ) -> Search {
        let mut search = Search::default();
        for _ in 0..MAX_ROUNDS {
            let plays = plays.filter(|_| self.base.get() != Some(&scenario));
            let replay = self.replay(&scenario, plays);
            search.has_met_givens =
                replay.as_ref().is_ok_and(|it| it.logic.unmet_labels().is_empty());
            let Ok(replay) = replay else { return search };
            let (logic, levers) = (&replay.logic, &replay.levers);
            let alike = self.seen_again(rule, &suspicion.thread, &replay, &scenario).into_iter();
            let alike = alike
                .filter(|it| it.is_worded_by_replay || it.finding.name == suspicion.finding.name);
            let steered = alike.filter_map(|it| Some((levers.steer(it.when, logic)?, it)));
            let ways =
                match steered.min_by_key(|(steering, it)| (it.needs.is_some(), steering.cost)) {
                    None => [levers.repair(), None],
                    Some((givens, seen)) => {
                        let needs = seen.needs.clone();
                        let is_shown = givens.is_up_to_results
                            || logic.implies(logic.decide(seen.premise), seen.when);
                        if needs.is_none() && is_shown {
                            search.best = Some(Witness { scenario: scenario.clone(), seen });
                        }
                        [Some(givens), needs]
                    }
                };
            let next = ways.iter().flatten().fold(scenario.clone(), |it, way| way.applied_to(&it));
            if next == scenario {
                return search;
            }
            scenario = next;
        }
        self.has_run_out_of_rounds.set(true);
        search
    }
}

/// The plays that a suspicion may be about, by their place in the run.
fn plays_of(suspicion: &Suspicion, run: &Inspection) -> Vec<usize> {
    let play_of = |event| run.plays.partition_point(|start| *start <= event).saturating_sub(1);
    if let Some(event) = suspicion.settled_with {
        return vec![play_of(event)];
    }
    let events = (0..).map(EventId).zip(&run.trace.events);
    events
        .filter(|it| it.1.at == suspicion.finding.at)
        .map(|it| play_of(it.0))
        .sorted()
        .dedup()
        .collect_vec()
}

/// The notifications that abort a replay whatever it assumes, each with when it does.
pub(crate) fn stubborn_aborts(exploration: &Inspection) -> Vec<(&Location, Guard)> {
    let Inspection { trace, steps, aborts_if_unmatched, .. } = exploration;
    let notifications = trace.events.iter().zip(steps).filter(|(event, step)| {
        let sender = event.source.and_then(|id| steps[id.0].task.as_ref());
        *aborts_if_unmatched && !step.is_in_doubt && sender.is_some_and(|it| !it.heeds_assumptions)
    });
    let fates = notifications
        .flat_map(|(event, step)| event.fates.iter().zip(&step.fates).map(|it| (&event.at, it)));
    fates.filter(|(_, it)| it.0.fate == FateKind::Unmatched).map(|(at, it)| (at, *it.1)).collect()
}

/// The overrides that lead to a fault, and where they can, round the aborts that would hide it.
pub(crate) fn steer(
    suspicion: &Suspicion,
    aborts: &[(&Location, Guard)],
    exploration: &Inspection,
) -> Option<Steering> {
    let logic = &exploration.logic;
    let others = aborts.iter().filter(|abort| !suspicion.thread.contains(abort.0));
    let clear = others.fold(suspicion.when, |when, abort| {
        Some(logic.without(when, abort.1)).filter(|it| !it.is_never()).unwrap_or(when)
    });
    exploration.levers.steer(clear, logic)
}

/// The tasks that notify, if so many notifications abort the run that a replay cannot get past them
/// one by one.
pub(crate) fn notifiers_among_many_aborts(exploration: &Inspection) -> FxHashSet<&Location> {
    let events = &exploration.trace.events;
    let notifications = events.iter().filter(|event| !event.fates.is_empty());
    let aborts = notifications.clone().filter(|event| {
        exploration.aborts_if_unmatched
            && event.fates.iter().any(|it| it.fate == FateKind::Unmatched)
    });
    if aborts.map(|event| &event.at).collect::<FxHashSet<_>>().len() <= MAX_ABORTS_PASSED_SINGLY {
        return FxHashSet::default();
    }
    notifications.filter_map(|event| Some(&events[event.source?.0].at)).collect()
}

/// Lets only the suspicion's own notifiers change, so that no other notification aborts its replay.
pub(crate) fn isolate(suspicion: &Suspicion, notifiers: &FxHashSet<&Location>) -> Option<Steering> {
    let own: Vec<_> = suspicion.thread.iter().filter(|at| notifiers.contains(at)).collect();
    let others = Assumption { target: "*".into(), outcome: TaskOutcome::Ok };
    let changes = own.iter().map(|at| Assumption::at(at, TaskOutcome::Changed));
    let assumptions = [others].into_iter().chain(changes).collect();
    (!own.is_empty()).then(|| Steering { assumptions, ..Steering::default() })
}

/// What the first replay of a suspicion would most likely ask for.
pub(crate) fn guess(suspicion: &Suspicion, exploration: &Inspection) -> Steering {
    let mut guess = suspicion.needs.clone().unwrap_or_default();
    guess.givens.splice(..0, exploration.levers.likely_givens(suspicion.when, &exploration.logic));
    guess
}
