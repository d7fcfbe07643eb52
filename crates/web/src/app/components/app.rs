use std::cell::Cell;
use std::rc::Rc;

use gloo::timers::callback::Timeout;
use yew::prelude::*;

use super::headline::Headline;
use super::inspector::Inspector;
use super::log_dialog::LogDialog;
use super::notices::Notices;
use super::run_bar::RunBar;
use super::setback::Setback;
use super::step_what_if::focus_what_ifs;
use super::timeline::TimelinePane;
use super::tools::Tools;
use super::witness::Witness;
use super::workspace::{FilesPane, PasteDialog, TopBar};
use super::{Store, use_new_store};
use crate::browser::worker::Errand;
use crate::state::{Action, Job, Pane};

/// How long a small run waits for its findings before it is shown without them.
const PATIENCE_MS: u32 = 500;

#[component]
pub(crate) fn App() -> Html {
    let store = use_new_store();
    // Each has a worker of its own, so that none waits for another or ends it.
    use_worker(&store, store.job.clone());
    use_worker(&store, store.replay.as_ref().map(|replay| replay.job.clone()));
    use_worker(&store, store.fix_job.clone());
    use_patience(&store);
    let class = classes!("run", store.setback.is_some().then_some("outdated"));
    let busy = store.is_busy().to_string();
    html! {
        <ContextProvider<Store> context={store.clone()}>
            <div class="masthead">
                <TopBar />
                <Tools />
            </div>
            <RunBar />
            <main class={classes!((store.pane == Pane::Files).then_some("showing-files"))}>
                <FilesPane />
                <div class="scrim" onclick={store.on(|_| Action::ShowPane(Pane::Timeline))} />
                <section {class} aria-label="Run" aria-busy={busy} onkeydown={focus_what_ifs}>
                    <Setback />
                    <Headline />
                    <Witness />
                    <Notices />
                    <TimelinePane />
                </section>
                <Inspector />
            </main>
            <PasteDialog />
            <LogDialog />
        </ContextProvider<Store>>
    }
}

/// Hands each new job to a worker, and cancels the one before it.
#[hook]
fn use_worker(store: &Store, job: Option<Rc<Job>>) {
    let store = store.clone();
    // The effect keeps its job alive, so no later job can have the same address.
    use_effect_with(job.as_ref().map(Rc::as_ptr), move |_| {
        let errand = Rc::new(Cell::new(None));
        let timer = job.clone().map(|job| {
            let errand = errand.clone();
            Timeout::new(job.pause_ms, move || {
                let asked = job.clone();
                let answer = store.on(move |answer| Action::Answer(asked.clone(), answer));
                errand.set(Errand::start(&job.request, &answer));
            })
        });
        || drop((timer, errand, job))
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
