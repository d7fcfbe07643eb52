use flushline_view::link::is_link;
use yew::prelude::*;

use super::headline::Headline;
use super::inspector::Inspector;
use super::jobs::use_jobs;
use super::log_dialog::LogDialog;
use super::notices::Notices;
use super::questions::Questions;
use super::run_bar::RunBar;
use super::setback::Setback;
use super::share::ShareDialog;
use super::step_what_if::focus_what_ifs;
use super::timeline::TimelinePane;
use super::tools::Tools;
use super::witness::Witness;
use super::workspace::{FilesPane, PasteDialog, TopBar};
use super::{Store, use_new_store};
use crate::browser::address;
use crate::state::{Action, Pane, State};

#[component]
pub(crate) fn App() -> Html {
    let store = use_new_store(&|| match address::current_fragment() {
        fragment if is_link(&fragment) => State::on_link(&fragment, address::is_reload()),
        _ => State::new(),
    });
    use_jobs(&store);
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
                {run_pane(&store, html! { <TimelinePane /> })}
                <Inspector />
            </main>
            <PasteDialog />
            <LogDialog />
            <ShareDialog />
        </ContextProvider<Store>>
    }
}

/// The headline and the notices, above a `body`.
pub(super) fn run_pane(state: &State, body: Html) -> Html {
    let class = classes!("run", state.setback.is_some().then_some("outdated"));
    html! {
        <section {class} aria-label="Run" aria-busy={state.is_busy().to_string()} onkeydown={focus_what_ifs}>
            <Setback />
            <Headline />
            <Witness />
            <Questions />
            <Notices />
            {body}
        </section>
    }
}
