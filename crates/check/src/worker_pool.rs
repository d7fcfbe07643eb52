//! Analyzes entries on several threads, with the same result as on one thread.
//!
//! Results are merged in the order of their entries. A worker skips only causes that are already
//! merged. Any duplicates that it proves in the meantime are dropped during the merge.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::{iter, thread};

use flushline_rules::{Analysis, PairedWorker};
use flushline_source::Files;
use flushline_trace::Error;
use itertools::Itertools;

use super::Finding;
use super::checker::{Checker, IsDue};
use crate::{STACK_BYTES, Session, salt};

#[derive(Clone, Copy)]
pub(super) struct WorkerPool<'a> {
    pub(super) files: &'a (dyn Files + Sync),
    pub(super) threads: usize,
}

/// An entry's index, the index of this part of its work, and the worker if two threads share it.
type Job = (usize, usize, Option<PairedWorker>);
type Outcome = Result<Analysis, Error>;

impl WorkerPool<'_> {
    pub(super) fn analyze_all(
        self,
        checker: &mut Checker<'_>,
        entries: &[String],
        is_due: IsDue,
        emit: &mut dyn FnMut(&Finding),
    ) -> Result<(), Error> {
        let due = entries.iter().filter(|entry| is_due(checker, entry)).count();
        let works_in_pairs = due * 2 <= self.threads;
        let (request, sources, known) = (checker.request, checker.sources, checker.known.clone());
        let (used_comments, harmless) = (checker.used_comments.clone(), checker.harmless.clone());
        let suspects = checker.suspects.clone();
        let ((assign, jobs), (deliver, results)) = (mpsc::channel::<Job>(), mpsc::channel());
        let jobs = Mutex::new(jobs);
        let work = |deliver: Sender<_>| {
            let session = Session::new(self.files);
            let mut checker = Checker::new(&session, request, sources);
            (checker.known, checker.used_comments) =
                (Arc::clone(&known), Arc::clone(&used_comments));
            (checker.harmless, checker.suspects) = (Arc::clone(&harmless), Arc::clone(&suspects));
            while let Some((place, part, worker)) = next(&jobs) {
                let analyze = || match &worker {
                    Some(worker) => checker.with_analyzer(&entries[place], &mut |analyzer| {
                        analyzer.analyze_in_pair(&request.scenario, worker)
                    }),
                    None => checker.analysis(&entries[place], &mut |_| {}),
                };
                let result = panic::catch_unwind(AssertUnwindSafe(analyze));
                drop(worker);
                _ = deliver.send((place, part, result));
            }
        };
        thread::scope(|scope| {
            let assign = assign;
            let workers = (0..self.threads.min(due * 2)).map_while(|_| {
                let (builder, deliver) = (thread::Builder::new(), deliver.clone());
                builder.stack_size(STACK_BYTES).spawn_scoped(scope, || work(deliver)).ok()
            });
            let mut idle = workers.count();
            if idle == 0 {
                return checker.analyze_in_turn(entries, is_due, emit);
            }
            // For each entry in progress, the results of its parts that have arrived.
            let mut open = BTreeMap::<usize, Vec<Option<Outcome>>>::new();
            let mut ahead = entries.iter().enumerate();
            loop {
                while idle > 0
                    && let Some((place, entry)) = ahead.find(|it| is_due(checker, it.1))
                {
                    let is_shared = works_in_pairs && idle > 1 && !salt::is_entry(entry);
                    let workers =
                        if is_shared { PairedWorker::both().map(Some).into() } else { vec![None] };
                    open.insert(place, workers.iter().map(|_| None).collect());
                    idle -= workers.len();
                    for (part, worker) in workers.into_iter().enumerate() {
                        _ = assign.send((place, part, worker));
                    }
                }
                let Some((place, part, result)) =
                    (!open.is_empty()).then(|| results.recv().ok()).flatten()
                else {
                    return Ok(());
                };
                idle += 1;
                let outcome = result.unwrap_or_else(|panic| panic::resume_unwind(panic));
                open.entry(place).or_default()[part] = Some(outcome);
                while let Some(first) =
                    open.first_entry().filter(|it| it.get().iter().all(Option::is_some))
                {
                    let (place, parts) = first.remove_entry();
                    if is_due(checker, &entries[place]) {
                        let whole =
                            Analysis::join(parts.into_iter().flatten().collect::<Result<_, _>>()?);
                        checker.merge(&entries[place], whole, emit);
                    }
                }
            }
        })
    }
}

fn next(jobs: &Mutex<Receiver<Job>>) -> Option<Job> {
    jobs.lock().ok()?.recv().ok()
}

/// The result of `work` for each item, in order. This thread works too, with its own `session`.
pub(super) fn map<T: Sync, R: Send>(
    pool: Option<WorkerPool<'_>>,
    session: &Session<'_>,
    items: &[T],
    work: impl Fn(&Session<'_>, &T) -> R + Sync,
) -> Vec<R> {
    let Some(pool) = pool else { return items.iter().map(|it| work(session, it)).collect() };
    let taken = AtomicUsize::new(0);
    let take_items = |session: &Session<'_>| {
        let places = iter::repeat_with(|| taken.fetch_add(1, Ordering::Relaxed));
        places.map_while(|place| Some((place, work(session, items.get(place)?)))).collect_vec()
    };
    let mut results = thread::scope(|scope| {
        let helpers = (1..pool.threads.min(items.len())).flat_map(|_| {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            builder.spawn_scoped(scope, || take_items(&Session::new(pool.files)))
        });
        let helpers = helpers.collect_vec();
        let mut results = take_items(session);
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(place, _)| *place);
    results.into_iter().map(|(_, result)| result).collect()
}
