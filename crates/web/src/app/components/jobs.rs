//! Runs the state's jobs in workers.

use std::cell::Cell;
use std::rc::Rc;

use gloo::timers::callback::Timeout;
use yew::prelude::*;

use super::Store;
use crate::browser::worker::PendingJob;
use crate::state::{Action, Job};

/// How long a small run waits for its findings before it is shown without them.
const MAX_WAIT_MS: u32 = 500;

/// Each job has a worker of its own, so that none waits for another or ends it.
#[hook]
pub(super) fn use_jobs(store: &Store) {
    use_worker(store, store.job.clone());
    use_worker(store, store.replay.as_ref().map(|replay| replay.job.clone()));
    use_worker(store, store.fix_job.clone());
    use_worker(store, store.sharing.as_ref().and_then(|sharing| sharing.job.clone()));
    use_wait_limit(store);
}

/// Hands each new job to a worker, and cancels the one before it.
#[hook]
fn use_worker(store: &Store, job: Option<Rc<Job>>) {
    let store = store.clone();
    // The effect keeps its job alive, so no later job can have the same address.
    use_effect_with(job.as_ref().map(Rc::as_ptr), move |_| {
        let operation = Rc::new(Cell::new(None));
        let timer = job.clone().map(|job| {
            let operation = operation.clone();
            Timeout::new(job.pause_ms, move || {
                let asked = job.clone();
                let answer = store.on(move |answer| Action::Answer(asked.clone(), answer));
                operation.set(PendingJob::start(&job.request, &answer));
            })
        });
        || drop((timer, operation, job))
    });
}

#[hook]
fn use_wait_limit(store: &Store) {
    let waiting = store.job.clone().filter(|_| store.held.is_some());
    let stop = store.on(Action::StopWaiting);
    use_effect_with(waiting.as_ref().map(Rc::as_ptr), move |_| {
        let timer = waiting.map(|job| Timeout::new(MAX_WAIT_MS, move || stop.emit(job)));
        || drop(timer)
    });
}
