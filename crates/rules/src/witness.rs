//! Searches for the scenario, nearest to the defaults, whose replay shows a fault.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use flushline_guard::Guard;
use flushline_source::Location;
use flushline_source::origin::Secret;
use flushline_trace::{
    Assumption, Engine, Error, EventId, FateKind, RunExtent, RunMode, Scenario, ScenarioPatch,
    SymbolicTrace, TaskOutcome,
};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::candidate::Candidate;
use crate::run::Run;
use crate::{Project, Rule};

/// Each round gets past one failing task, or decides what the previous round left undecided.
const MAX_ROUNDS: usize = 32;
const MAX_ABORTS_PASSED_SINGLY: usize = 4;
/// Witnesses share their first rounds, but a large run takes much memory.
const MAX_KEPT_RUNS: usize = 24;
const MAX_KEPT_EVENTS: usize = 10_000;

/// Runs one entry, and caches the latest runs.
pub(crate) struct Replayer<'a> {
    engine: &'a dyn Engine,
    project: &'a Project<'a>,
    /// The scenario that most witnesses start from. Its replay runs all plays, and stays cached.
    base: OnceCell<Scenario>,
    /// The fingerprints of all candidates in the base run, if another replayer has finished it.
    suspected_in_base: OnceCell<Fingerprints>,
    kept: RefCell<IndexMap<Question, Rc<SymbolicTrace>>>,
    /// Set when a search reaches [`MAX_ROUNDS`], so its candidate is neither proven nor ruled out.
    pub(crate) has_run_out_of_rounds: Cell<bool>,
    /// The secrets of the runs so far, any of which a finding may quote.
    pub(crate) secrets: RefCell<IndexSet<Secret>>,
    latest_results: RefCell<Option<RuleResults>>,
}

/// The latest replay that a rule has read.
struct RuleResults {
    replay: Weak<SymbolicTrace>,
    rule: &'static str,
    /// All of the rule's candidates by fingerprint, once several witnesses share the replay.
    all: Option<HashMap<Vec<Location>, Candidates>>,
}

type Candidates = Vec<Rc<Candidate>>;

pub(crate) type Fingerprints = FxHashSet<Vec<Location>>;

/// A scenario, a mode, and the number of plays to run. `None` means all plays.
type Question = (Scenario, RunMode, Option<usize>);

/// A scenario whose replay shows the problem, and the rule's candidate in that replay.
pub(crate) struct Witness {
    pub(crate) scenario: Scenario,
    pub(crate) seen: Rc<Candidate>,
}

#[derive(Default)]
struct Search {
    best: Option<Witness>,
    /// Whether the last replay could start, and used every `--given` condition.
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
            latest_results: RefCell::default(),
        }
    }

    pub(crate) fn start_from(&self, base: &Scenario) {
        self.base.get_or_init(|| base.clone());
    }

    /// Records the base run's candidates, so that no other candidate needs a replay of the base.
    pub(crate) fn learn_of_base(&self, suspected: &Fingerprints) {
        self.suspected_in_base.get_or_init(|| suspected.clone());
    }

    pub(crate) fn inspect(
        &self,
        scenario: &Scenario,
        mode: RunMode,
    ) -> Result<Rc<SymbolicTrace>, Error> {
        self.answer((scenario.clone(), mode, None))
    }

    pub(crate) fn replay(
        &self,
        scenario: &Scenario,
        plays: Option<usize>,
    ) -> Result<Rc<SymbolicTrace>, Error> {
        self.answer((scenario.clone(), RunMode::Replay, plays))
    }

    fn answer(&self, question: Question) -> Result<Rc<SymbolicTrace>, Error> {
        let (scenario, mode, plays) = &question;
        let extent =
            plays.map_or(RunExtent::WHOLE, |plays| RunExtent { plays, ..RunExtent::WHOLE });
        let kept = self.kept.borrow_mut().shift_remove(&question);
        let run = match kept {
            Some(run) => run,
            None => {
                let mut run = self.engine.inspect_start(scenario, *mode, extent)?;
                self.secrets.borrow_mut().extend(std::mem::take(&mut run.trace.secrets));
                run.into()
            }
        };
        let mut kept = self.kept.borrow_mut();
        // If the engine chose the release, cache the run under that explicit release too.
        let engine = &run.trace.engine;
        if engine.because.is_some() {
            kept.insert((scenario.on_release(&engine.version), *mode, *plays), run.clone());
        }
        kept.insert(question, run.clone());
        let mut events: usize = kept.values().map(|run| run.steps.len()).sum();
        while kept.len() > MAX_KEPT_RUNS || (events > MAX_KEPT_EVENTS && kept.len() > 2) {
            let is_base = |(question, run): (&Question, &Rc<SymbolicTrace>)| {
                Some(&question.0) == self.base.get()
                    && question.1 == RunMode::Replay
                    && !run.is_heavy
            };
            let oldest = kept.iter().position(|it| !is_base(it)).unwrap_or(0);
            events -= kept.shift_remove_index(oldest).map_or(0, |(_, run)| run.steps.len());
        }
        Ok(run)
    }

    /// A rule's candidates in a run, except those whose guard can never be true.
    pub(crate) fn apply_rule(
        &self,
        rule: &Rule,
        symbolic: &SymbolicTrace,
        scenario: &Scenario,
        mode: RunMode,
    ) -> Vec<Candidate> {
        self.apply_rule_at(rule, (symbolic, scenario, mode), None)
    }

    /// The candidates of a replay that have this fingerprint.
    fn seen_again(
        &self,
        rule: &Rule,
        fingerprint: &[Location],
        replay: &Rc<SymbolicTrace>,
        scenario: &Scenario,
    ) -> Candidates {
        let apply_rule = |focus| {
            let found = self.apply_rule_at(rule, (replay, scenario, RunMode::Replay), focus);
            found.into_iter().map(|it| (it.fingerprint.clone(), Rc::new(it))).into_group_map()
        };
        let is_same =
            |it: &RuleResults| it.replay.ptr_eq(&Rc::downgrade(replay)) && it.rule == rule.name;
        let mut latest = self.latest_results.borrow_mut();
        let is_shared = self.base.get() == Some(scenario) || latest.as_ref().is_some_and(is_same);
        latest.take_if(|it| !is_same(it));
        let results = latest.get_or_insert_with(|| RuleResults {
            replay: Rc::downgrade(replay),
            rule: rule.name,
            all: None,
        });
        match is_shared {
            true => results.all.get_or_insert_with(|| apply_rule(None)).get(fingerprint).cloned(),
            false => apply_rule(Some(fingerprint)).remove(fingerprint),
        }
        .unwrap_or_default()
    }

    fn apply_rule_at(
        &self,
        rule: &Rule,
        (symbolic, scenario, mode): (&SymbolicTrace, &Scenario, RunMode),
        focus: Option<&[Location]>,
    ) -> Vec<Candidate> {
        let on_release = |release: &str| self.inspect(&scenario.on_release(release), mode).ok();
        let mut found = (rule.check)(&Run {
            symbolic,
            engine: self.engine.kind(),
            mode,
            project: self.project,
            on_release: &on_release,
            focus,
        });
        let SymbolicTrace { logic, solver, .. } = symbolic;
        for candidate in &mut found {
            let plays = || plays_of(candidate, symbolic);
            candidate.when = solver.on_allowed_host(logic.decide(candidate.when), &plays, logic);
        }
        let unsupported = unsupported_platforms(symbolic);
        let is_supported = |candidate: &Candidate| {
            let refused = |play| unsupported.get(&play).copied().unwrap_or(Guard::NEVER);
            let mut plays = plays_of(candidate, symbolic).into_iter().peekable();
            plays.peek().is_none()
                || plays.any(|play| !logic.implies(candidate.when, refused(play)))
        };
        found.retain(|it| !it.when.is_never() && (unsupported.is_empty() || is_supported(it)));
        found
    }

    /// The replay that gets furthest with the defaults, and its scenario.
    pub(crate) fn furthest(
        &self,
        scenario: &Scenario,
        plays: Option<usize>,
    ) -> Result<(Scenario, Rc<SymbolicTrace>), Error> {
        let mut scenario = scenario.clone();
        let mut replay = self.replay(&scenario, plays)?;
        for _ in 0..MAX_ROUNDS {
            let repaired = replay.solver.repair().map(|repair| repair.applied_to(&scenario));
            let Some(repaired) = repaired.filter(|it| *it != scenario) else { break };
            (replay, scenario) = (self.replay(&repaired, plays)?, repaired);
        }
        Ok((scenario, replay))
    }

    /// Searches for a witness. A correct `guess` at the additions to `scenario` saves one round.
    pub(crate) fn witness(
        &self,
        rule: &Rule,
        candidate: &Candidate,
        scenario: &Scenario,
        guess: Option<&ScenarioPatch>,
        plays: Option<usize>,
    ) -> Option<Witness> {
        let is_cleared = |suspected: &Fingerprints| !suspected.contains(&candidate.fingerprint);
        if self.suspected_in_base.get().is_some_and(is_cleared) && self.base.get() == Some(scenario)
        {
            return None;
        }
        let search = |scenario| self.search(rule, candidate, scenario, plays);
        let guessed = guess.map(|guess| search(guess.applied_to(scenario)));
        guessed.filter(|it| it.has_met_givens).unwrap_or_else(|| search(scenario.clone())).best
    }

    /// Adds to `scenario` until the fault is certain in its replay. Where some unknown cannot be
    /// named on a command line, it is enough that the fault is certain once its premise holds.
    fn search(
        &self,
        rule: &Rule,
        candidate: &Candidate,
        mut scenario: Scenario,
        plays: Option<usize>,
    ) -> Search {
        let mut search = Search::default();
        for _ in 0..MAX_ROUNDS {
            let plays = plays.filter(|_| self.base.get() != Some(&scenario));
            let replay = self.replay(&scenario, plays);
            search.has_met_givens =
                replay.as_ref().is_ok_and(|it| it.logic.unused_in_givens().is_empty());
            let Ok(replay) = replay else { return search };
            let (logic, solver) = (&replay.logic, &replay.solver);
            let alike =
                self.seen_again(rule, &candidate.fingerprint, &replay, &scenario).into_iter();
            let alike = alike
                .filter(|it| it.is_worded_by_replay || it.finding.name == candidate.finding.name);
            let steered = alike.filter_map(|it| Some((solver.steer(it.when, logic)?, it)));
            let ways = match steered.min_by_key(|(patch, it)| (it.needs.is_some(), patch.cost)) {
                None => [solver.repair(), None],
                Some((givens, seen)) => {
                    let needs = seen.needs.clone();
                    let is_shown = givens.depends_only_on_results
                        || logic.implies(logic.decide(seen.premise), seen.when);
                    if needs.is_none() && is_shown {
                        let mut scenario = scenario.clone();
                        scenario.assumptions.extend(seen.implied.clone());
                        search.best = Some(Witness { scenario, seen });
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

/// For each play, the platforms on which one of its validations fails the host.
fn unsupported_platforms(run: &SymbolicTrace) -> FxHashMap<usize, Guard> {
    let mut by_play = FxHashMap::<usize, Guard>::default();
    let tasks =
        run.steps.iter().enumerate().filter_map(|(index, step)| Some((index, step.task.as_ref()?)));
    let validations =
        tasks.filter(|(_, it)| it.validates_platform && it.can_fail && !it.is_rescued);
    // A validation that always fails has been assumed to pass, or else ends the run.
    for (index, task) in validations.filter(|it| !it.1.refuses.is_decided()) {
        let refused = by_play.entry(run.play_of(EventId(index))).or_default();
        *refused = run.logic.or(*refused, task.refuses);
    }
    by_play
}

/// The plays that a candidate may be about, by their place in the run.
fn plays_of(candidate: &Candidate, run: &SymbolicTrace) -> Vec<usize> {
    if let Some(event) = candidate.settled_with {
        return vec![run.play_of(event)];
    }
    let events = (0..).map(EventId).zip(&run.trace.events);
    let here = events.filter(|it| it.1.at == candidate.finding.at);
    here.map(|it| run.play_of(it.0)).dedup().collect()
}

/// The notifications that abort a replay under any assumptions, each with its guard.
pub(crate) fn unavoidable_aborts(exploration: &SymbolicTrace) -> Vec<(&Location, Guard)> {
    let SymbolicTrace { trace, steps, aborts_if_unmatched, .. } = exploration;
    let notifications = trace.events.iter().zip(steps).filter(|(event, step)| {
        let sender = event.source.and_then(|id| steps[id.0].task.as_ref());
        *aborts_if_unmatched && !step.is_in_doubt && sender.is_some_and(|it| !it.heeds_assumptions)
    });
    let fates = notifications
        .flat_map(|(event, step)| event.fates.iter().zip(&step.fates).map(|it| (&event.at, it)));
    fates.filter(|(_, it)| it.0.fate == FateKind::Unmatched).map(|(at, it)| (at, *it.1)).collect()
}

/// The overrides that lead to a candidate and, if possible, avoid the aborts that would hide it.
pub(crate) fn steer(
    candidate: &Candidate,
    aborts: &[(&Location, Guard)],
    exploration: &SymbolicTrace,
) -> Option<ScenarioPatch> {
    let logic = &exploration.logic;
    let others = aborts.iter().filter(|abort| !candidate.fingerprint.contains(abort.0));
    let clear = others.fold(candidate.when, |when, abort| {
        Some(logic.without(when, abort.1)).filter(|it| !it.is_never()).unwrap_or(when)
    });
    exploration.solver.steer(clear, logic)
}

/// The tasks that notify, if so many notifications abort the run that a replay cannot get past them
/// one by one.
pub(crate) fn notifiers_among_many_aborts(exploration: &SymbolicTrace) -> FxHashSet<&Location> {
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

/// Lets only the candidate's own notifiers change, so that no other notification aborts its replay.
pub(crate) fn isolate(
    candidate: &Candidate,
    notifiers: &FxHashSet<&Location>,
) -> Option<ScenarioPatch> {
    let own: Vec<_> = candidate.fingerprint.iter().filter(|at| notifiers.contains(at)).collect();
    let others = Assumption { target: "*".into(), outcome: TaskOutcome::Ok };
    // Such candidates all share one replay.
    let changing = own.iter().filter(|_| !candidate.needs_no_change);
    let changes = changing.map(|at| Assumption::at(at, TaskOutcome::Changed));
    let assumptions = [others].into_iter().chain(changes).collect();
    (!own.is_empty()).then(|| ScenarioPatch { assumptions, ..ScenarioPatch::default() })
}

/// The additions that the first replay of a candidate will probably need.
pub(crate) fn guess(candidate: &Candidate, exploration: &SymbolicTrace) -> ScenarioPatch {
    let mut guess = candidate.needs.clone().unwrap_or_default();
    guess.givens.splice(..0, exploration.solver.likely_givens(candidate.when, &exploration.logic));
    guess
}
