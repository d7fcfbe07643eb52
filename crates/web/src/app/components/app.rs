use std::rc::Rc;

use gloo::events::{EventListener, EventListenerOptions};
use gloo::timers::callback::Timeout;
use yew::prelude::*;

use super::files_pane::FilesPane;
use super::headline::Headline;
use super::inspector::Inspector;
use super::legend::Legend;
use super::notices::Notices;
use super::paste_dialog::PasteDialog;
use super::run_bar::RunBar;
use super::step_bar::StepBar;
use super::timeline::Grid;
use super::top_bar::TopBar;
use super::{Store, use_new_store};
use crate::browser::worker::Analyser;
use crate::project::Project;
use crate::state::{Action, Pane};

const TYPING_PAUSE_MS: u32 = 200;

#[component]
pub(crate) fn App() -> Html {
    let store = use_new_store();
    use_worker(&store);
    use_leave_warning(store.projects.iter().any(Project::is_unsaved));
    let has_rows = store.run().is_some_and(|run| !run.stepper.rows().is_empty());
    html! {
        <ContextProvider<Store> context={store.clone()}>
            <TopBar />
            <RunBar />
            <main class={classes!((store.pane == Pane::Files).then_some("showing-files"))}>
                <FilesPane />
                <section class="run" aria-label="Run" aria-busy={store.job.is_some().to_string()}>
                    <Headline />
                    <Notices />
                    if has_rows {
                        <Grid />
                        <StepBar />
                        <Legend />
                    }
                </section>
                <Inspector />
            </main>
            <PasteDialog />
        </ContextProvider<Store>>
    }
}

/// Hands each new job to the worker.
#[hook]
fn use_worker(store: &Store) {
    let analyser = use_mut_ref(Analyser::default);
    let store = store.clone();
    // The effect keeps its job alive, so no later job can have the same address.
    use_effect_with(store.job.as_ref().map(Rc::as_ptr), move |_| {
        let job = store.job.clone();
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

/// Has the browser ask before it closes a tab that holds the only copy of some text.
#[hook]
fn use_leave_warning(unsaved: bool) {
    use_effect_with(unsaved, |unsaved| {
        let listener = unsaved.then(|| {
            let options = EventListenerOptions::enable_prevent_default();
            let window = gloo::utils::window();
            EventListener::new_with_options(
                &window,
                "beforeunload",
                options,
                Event::prevent_default,
            )
        });
        || drop(listener)
    });
}
