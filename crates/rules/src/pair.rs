//! Divides the work on one entry between two threads, with the same result as on one thread.
//!
//! One thread guesses the release and explores. The other chooses the release, and replays the
//! candidates of the plain run. Then they process the work list from opposite ends until they meet.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use flushline_trace::{
    Engine, EngineKind, Error, RunExtent, RunMode, Scenario, SymbolicTrace, Trace,
};
use indexmap::IndexMap;

use crate::analyzer::{Start, WorkList};
use crate::witness::{Fingerprints, Replayer};
use crate::{Analysis, Analyzer, Cause};

/// If a release rejects a project, it usually does so while loading or in the first play.
const PLAYS_TO_GUESS_BY: usize = 1;

pub struct PairedWorker {
    explores: bool,
    common: Arc<Common>,
}

/// The state that both workers share. `start` or `work_list` is `None` if its producer stopped.
#[derive(Default)]
struct Common {
    start: OnceLock<Option<Start>>,
    work_list: OnceLock<Option<WorkList>>,
    /// The fingerprints of the plain run's candidates. No worker waits for them.
    suspected_in_base: OnceLock<Fingerprints>,
    /// Whether each known cause was previewed, that is, replayed before the work list existed.
    causes: Mutex<IndexMap<(Cause, bool), bool>>,
    taken: AtomicUsize,
}

impl PairedWorker {
    /// The two workers, in the order in which their results must be joined.
    pub fn both() -> [Self; 2] {
        let common = Arc::default();
        [true, false].map(|explores| Self { explores, common: Arc::clone(&common) })
    }

    /// A previewed cause stays with the worker that has its runs cached. The first call decides.
    fn is_previewed(&self, cause: &(Cause, bool), unless_decided: bool) -> bool {
        let causes = self.common.causes.lock();
        causes.is_ok_and(|mut causes| *causes.entry(cause.clone()).or_insert(unless_decided))
    }

    /// The pieces for this worker, except previewed ones. Each is claimed when it is yielded.
    fn pieces<'a>(&'a self, work_list: &'a WorkList) -> impl Iterator<Item = usize> {
        let count = work_list.pieces();
        let is_left = move |_: &usize| self.common.taken.fetch_add(1, Ordering::Relaxed) < count;
        let mine = (0..count).take_while(is_left);
        let mine = mine.map(move |index| if self.explores { count - 1 - index } else { index });
        mine.filter(|piece| {
            work_list.cause(*piece).is_none_or(|cause| !self.is_previewed(cause, false))
        })
    }
}

/// An error must not leave the other worker waiting.
impl Drop for PairedWorker {
    fn drop(&mut self) {
        match self.explores {
            true => _ = self.common.work_list.set(None),
            false => _ = self.common.start.set(None),
        }
    }
}

/// An engine that abandons a heavy run, because the other worker may be simulating one too.
struct Light<'a> {
    engine: &'a dyn Engine,
    has_given_up: Cell<bool>,
}

impl Engine for Light<'_> {
    fn kind(&self) -> EngineKind {
        self.engine.kind()
    }

    fn run(&self, scenario: &Scenario) -> Result<Trace, Error> {
        self.engine.run(scenario)
    }

    fn inspect(&self, scenario: &Scenario, mode: RunMode) -> Result<SymbolicTrace, Error> {
        self.inspect_start(scenario, mode, RunExtent::WHOLE)
    }

    fn inspect_start(
        &self,
        scenario: &Scenario,
        mode: RunMode,
        extent: RunExtent,
    ) -> Result<SymbolicTrace, Error> {
        let run = self.engine.inspect_start(
            scenario,
            mode,
            RunExtent { only_if_light: true, ..extent },
        )?;
        self.has_given_up.update(|it| it || run.is_heavy);
        if run.is_heavy { Err(Error::new("the run is heavy")) } else { Ok(run) }
    }
}

impl Analyzer<'_> {
    /// Needs the other worker to be run on another thread.
    pub fn analyze_in_pair(
        &self,
        scenario: &Scenario,
        worker: &PairedWorker,
    ) -> Result<Analysis, Error> {
        let replayer = Replayer::new(self.engine, self.project);
        let mut analysis = Analysis::default();
        let work_list = match worker.explores {
            true => self.build_work_list(&replayer, scenario, worker, &mut analysis)?,
            false => self.settle_and_preview(&replayer, scenario, worker, &mut analysis)?,
        };
        let Some(work_list) = work_list else { return Ok(analysis) };
        for piece in worker.pieces(work_list) {
            if let Some(suspected) = worker.common.suspected_in_base.get() {
                replayer.learn_of_base(suspected);
            }
            self.work_on(&replayer, work_list, piece, &mut analysis, &mut |_| {})?;
        }
        Ok(analysis)
    }

    fn explore_on_a_guess(
        &self,
        scenario: &Scenario,
        worker: &PairedWorker,
    ) -> Option<(WorkList, Analysis)> {
        let engine = Light { engine: self.engine, has_given_up: Cell::new(false) };
        let (analyzer, replayer) =
            (Analyzer { engine: &engine, ..*self }, Replayer::new(&engine, self.project));
        let guess = analyzer
            .settle(&replayer, scenario, Some(PLAYS_TO_GUESS_BY), &mut Analysis::default())
            .ok()??;
        let is_wrong = |start: &Option<Start>| start.as_ref().is_none_or(|it| !it.is_like(&guess));
        if worker.common.start.get().is_some_and(is_wrong) {
            return None;
        }
        analyzer.work_list(&replayer, guess, None).ok().filter(|_| !engine.has_given_up.get())
    }

    fn build_work_list<'h>(
        &self,
        replayer: &Replayer<'_>,
        scenario: &Scenario,
        worker: &'h PairedWorker,
        analysis: &mut Analysis,
    ) -> Result<Option<&'h WorkList>, Error> {
        let early = self.explore_on_a_guess(scenario, worker);
        let Some(start) = worker.common.start.wait() else { return Ok(None) };
        let (work_list, coverage) = match early.filter(|early| early.0.start.is_like(start)) {
            Some(early) => early,
            None => self.work_list(replayer, start.clone(), None)?,
        };
        analysis.absorb(coverage);
        replayer.start_from(&start.base);
        let work_list = worker.common.work_list.get_or_init(|| Some(work_list));
        Ok(work_list.as_ref().filter(|_| !start.is_heavy))
    }

    fn settle_and_preview<'h>(
        &self,
        replayer: &Replayer<'_>,
        scenario: &Scenario,
        worker: &'h PairedWorker,
        analysis: &mut Analysis,
    ) -> Result<Option<&'h WorkList>, Error> {
        let start = self.settle(replayer, scenario, None, analysis)?;
        let Some(start) = worker.common.start.get_or_init(|| start) else { return Ok(None) };
        replayer.start_from(&start.base);
        if !start.is_heavy {
            self.preview(replayer, &start.base, worker)?;
        }
        let Some(work_list) = worker.common.work_list.wait() else { return Ok(None) };
        let is_previewed = |piece: &usize| {
            work_list.cause(*piece).is_some_and(|it| worker.is_previewed(it, false))
        };
        for piece in (0..work_list.pieces()).filter(is_previewed) {
            self.work_on(replayer, work_list, piece, analysis, &mut |_| {})?;
        }
        Ok(Some(work_list))
    }

    /// Replays the candidates of the plain run until the work list is ready.
    fn preview(
        &self,
        replayer: &Replayer<'_>,
        base: &Scenario,
        worker: &PairedWorker,
    ) -> Result<(), Error> {
        let (plain, mut fingerprints) = (replayer.replay(base, None)?, Fingerprints::default());
        let likely = self.groups(&plain, &mut |rule| {
            let candidates = replayer.apply_rule(rule, &plain, base, RunMode::Replay);
            fingerprints.extend(candidates.iter().map(|it| it.fingerprint.clone()));
            candidates
        });
        if plain.solver.repair().is_none() {
            _ = worker.common.suspected_in_base.set(fingerprints);
        }
        let in_time = likely.into_iter().take_while(|_| worker.common.work_list.get().is_none());
        for group in in_time.filter(|group| worker.is_previewed(&group.key, true)) {
            group.preview(replayer, base);
        }
        Ok(())
    }
}
