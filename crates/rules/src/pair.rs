//! Lets two threads divide the work on one entry, with the result that one would have come to.
//!
//! One explores on a guess of the release. Meanwhile the other settles the release, and replays
//! what goes wrong by default. Then they take the agenda from either end, and stop where they meet.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use flushline_trace::{Engine, Error, Extent, Inspection, Scenario, Stance, Trace};
use indexmap::IndexMap;

use crate::examiner::{Agenda, Start};
use crate::witness::{Replayer, Threads};
use crate::{Cause, Examination, Examiner};

/// Most projects that refuse a release do so as they load, or in their first play.
const PLAYS_TO_GUESS_BY: usize = 1;

pub struct Half {
    explores: bool,
    common: Arc<Common>,
}

/// What one waits for is none if the other has nothing for it.
#[derive(Default)]
struct Common {
    start: OnceLock<Option<Start>>,
    agenda: OnceLock<Option<Agenda>>,
    /// Nobody waits for these.
    suspected_in_base: OnceLock<Threads>,
    /// For each cause that has been asked about, whether it is rehearsed.
    causes: Mutex<IndexMap<(Cause, bool), bool>>,
    taken: AtomicUsize,
}

impl Half {
    /// Their examinations are to be joined in this order.
    pub fn both() -> [Self; 2] {
        let common = Arc::default();
        [true, false].map(|explores| Self { explores, common: Arc::clone(&common) })
    }

    /// A rehearsed cause stays with the half that has its runs. Whoever asks first decides.
    fn is_rehearsed(&self, cause: &(Cause, bool), unless_decided: bool) -> bool {
        let causes = self.common.causes.lock();
        causes.is_ok_and(|mut causes| *causes.entry(cause.clone()).or_insert(unless_decided))
    }

    /// The other pieces that fall to this half. Each is taken as it is asked for.
    fn pieces<'a>(&'a self, agenda: &'a Agenda) -> impl Iterator<Item = usize> {
        let count = agenda.pieces();
        let is_left = move |_: &usize| self.common.taken.fetch_add(1, Ordering::Relaxed) < count;
        let mine = (0..count).take_while(is_left);
        let mine = mine.map(move |index| if self.explores { count - 1 - index } else { index });
        mine.filter(|piece| {
            agenda.cause(*piece).is_none_or(|cause| !self.is_rehearsed(cause, false))
        })
    }
}

/// An error must not leave the other half waiting.
impl Drop for Half {
    fn drop(&mut self) {
        match self.explores {
            true => _ = self.common.agenda.set(None),
            false => _ = self.common.start.set(None),
        }
    }
}

/// An engine that gives up a heavy run, as the other half may be making one.
struct Light<'a> {
    engine: &'a dyn Engine,
    has_given_up: Cell<bool>,
}

impl Engine for Light<'_> {
    fn run(&self, scenario: &Scenario) -> Result<Trace, Error> {
        self.engine.run(scenario)
    }

    fn inspect(&self, scenario: &Scenario, stance: Stance) -> Result<Inspection, Error> {
        self.inspect_start(scenario, stance, Extent::WHOLE)
    }

    fn inspect_start(
        &self,
        scenario: &Scenario,
        stance: Stance,
        extent: Extent,
    ) -> Result<Inspection, Error> {
        let run = self.engine.inspect_start(
            scenario,
            stance,
            Extent { only_if_light: true, ..extent },
        )?;
        self.has_given_up.update(|it| it || run.is_heavy);
        if run.is_heavy { Err(Error::new("the run is heavy")) } else { Ok(run) }
    }
}

impl Examiner<'_> {
    /// Needs the other half to be run on another thread.
    pub fn examine_half(&self, scenario: &Scenario, half: &Half) -> Result<Examination, Error> {
        let replayer = Replayer::new(self.engine, self.project);
        let mut examination = Examination::default();
        let agenda = match half.explores {
            true => self.draw_up_agenda(&replayer, scenario, half, &mut examination)?,
            false => self.settle_and_rehearse(&replayer, scenario, half, &mut examination)?,
        };
        let Some(agenda) = agenda else { return Ok(examination) };
        for piece in half.pieces(agenda) {
            if let Some(suspected) = half.common.suspected_in_base.get() {
                replayer.learn_of_base(suspected);
            }
            self.work_on(&replayer, agenda, piece, &mut examination, &mut |_| {})?;
        }
        Ok(examination)
    }

    fn explore_on_a_guess(
        &self,
        scenario: &Scenario,
        half: &Half,
    ) -> Option<(Agenda, Examination)> {
        let engine = Light { engine: self.engine, has_given_up: Cell::new(false) };
        let (examiner, replayer) =
            (Examiner { engine: &engine, ..*self }, Replayer::new(&engine, self.project));
        let guess = examiner
            .settle(&replayer, scenario, Some(PLAYS_TO_GUESS_BY), &mut Examination::default())
            .ok()??;
        let is_wrong = |start: &Option<Start>| start.as_ref().is_none_or(|it| !it.is_like(&guess));
        if half.common.start.get().is_some_and(is_wrong) {
            return None;
        }
        examiner.agenda(&replayer, guess, true).ok().filter(|_| !engine.has_given_up.get())
    }

    fn draw_up_agenda<'h>(
        &self,
        replayer: &Replayer<'_>,
        scenario: &Scenario,
        half: &'h Half,
        examination: &mut Examination,
    ) -> Result<Option<&'h Agenda>, Error> {
        let early = self.explore_on_a_guess(scenario, half);
        let Some(start) = half.common.start.wait() else { return Ok(None) };
        let (agenda, stock) = match early.filter(|early| early.0.start.is_like(start)) {
            Some(early) => early,
            None => self.agenda(replayer, start.clone(), true)?,
        };
        examination.absorb(stock);
        replayer.start_from(&start.base);
        let agenda = half.common.agenda.get_or_init(|| Some(agenda));
        Ok(agenda.as_ref().filter(|_| !start.is_heavy))
    }

    fn settle_and_rehearse<'h>(
        &self,
        replayer: &Replayer<'_>,
        scenario: &Scenario,
        half: &'h Half,
        examination: &mut Examination,
    ) -> Result<Option<&'h Agenda>, Error> {
        let start = self.settle(replayer, scenario, None, examination)?;
        let Some(start) = half.common.start.get_or_init(|| start) else { return Ok(None) };
        replayer.start_from(&start.base);
        if !start.is_heavy {
            self.rehearse(replayer, &start.base, half)?;
        }
        let Some(agenda) = half.common.agenda.wait() else { return Ok(None) };
        let is_rehearsed =
            |piece: &usize| agenda.cause(*piece).is_some_and(|it| half.is_rehearsed(it, false));
        for piece in (0..agenda.pieces()).filter(is_rehearsed) {
            self.work_on(replayer, agenda, piece, examination, &mut |_| {})?;
        }
        Ok(Some(agenda))
    }

    /// Replays what the plain run suggests, until the agenda is there.
    fn rehearse(&self, replayer: &Replayer<'_>, base: &Scenario, half: &Half) -> Result<(), Error> {
        let (plain, mut threads) = (replayer.replay(base, None)?, Threads::default());
        let likely = self.leads(&plain, &mut |rule| {
            let suspicions = replayer.consult(rule, &plain, base, Stance::Replay);
            threads.extend(suspicions.iter().map(|it| it.thread.clone()));
            suspicions
        });
        if plain.levers.repair().is_none() {
            _ = half.common.suspected_in_base.set(threads);
        }
        let in_time = likely.into_iter().take_while(|_| half.common.agenda.get().is_none());
        for lead in in_time.filter(|lead| half.is_rehearsed(&lead.key, true)) {
            lead.rehearse(replayer, base);
        }
        Ok(())
    }
}
