use std::rc::Rc;

use gloo::timers::callback::Timeout;
use yew::prelude::*;

use super::headline::Headline;
use super::inspector::Inspector;
use super::notices::Notices;
use super::run_bar::RunBar;
use super::timeline::TimelinePane;
use super::witness::Witness;
use super::workspace::{FilesPane, PasteDialog, TopBar};
use super::{Store, use_new_store};
use crate::browser::worker::Analyser;
use crate::state::{Action, Job, Pane};

const TYPING_PAUSE_MS: u32 = 200;
/// How long a small run waits for its findings before it is shown without them.
const PATIENCE_MS: u32 = 500;

#[component]
pub(crate) fn App() -> Html {
    let store = use_new_store();
    use_worker(&store, store.job.clone());
    // Replays have a worker of their own, so that they neither wait for a check nor end it.
    use_worker(&store, store.replay.as_ref().map(|replay| replay.job.clone()));
    use_patience(&store);
    html! {
        <ContextProvider<Store> context={store.clone()}>
            <TopBar />
            <RunBar />
            <main class={classes!((store.pane == Pane::Files).then_some("showing-files"))}>
                <FilesPane />
                <section class="run" aria-label="Run" aria-busy={store.is_busy().to_string()}>
                    <Headline />
                    <Witness />
                    <Notices />
                    <TimelinePane />
                </section>
                <Inspector />
            </main>
            <PasteDialog />
        </ContextProvider<Store>>
    }
}

/// Hands each new job to one worker.
#[hook]
fn use_worker(store: &Store, job: Option<Rc<Job>>) {
    let analyser = use_mut_ref(Analyser::default);
    let store = store.clone();
    // The effect keeps its job alive, so no later job can have the same address.
    use_effect_with(job.as_ref().map(Rc::as_ptr), move |_| {
        let timer = job.clone().map(|job| {
            Timeout::new(if job.typed { TYPING_PAUSE_MS } else { 0 }, move || {
                let asked = job.clone();
                let answer = store.on(move |answer| Action::Answer(asked.clone(), answer));
                analyser.borrow_mut().ask(&job.request, &answer);
            })
        });
        || drop((timer, job))
    });
}

#[hook]
fn use_patience(store: &Store) {
    let waiting = store.job.clone().filter(|_| store.held.is_some());
    let stop = store.on(Action::StopWaiting);
    use_effect_with(waiting.as_ref().map(Rc::as_ptr), move |_| {
        let timer = waiting.map(|job| Timeout::new(PATIENCE_MS, move || stop.emit(job)));
        || drop(timer)
    });
}
