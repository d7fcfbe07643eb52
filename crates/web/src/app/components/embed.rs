//! What `<flushline-trace>` shows.

use std::rc::Rc;

use flushline_trace::Error;
use flushline_view::link::{Deployed, FindingMark, Link, Selection, StepMark};
use yew::prelude::*;

use super::app::run_pane;
use super::jobs::use_jobs;
use super::plan::PlanDetails;
use super::select::{Group, Select};
use super::story::Story;
use super::timeline::TimelinePane;
use super::workspace::Editor;
use super::{Store, use_new_store, use_store};
use crate::browser::address;
use crate::project::Project;
use crate::state::{Action, Analysis, Pane, Progress, ShownRun, State};

/// The element's attributes. `link` has priority over `text`.
#[derive(Properties, PartialEq)]
pub(crate) struct EmbedProps {
    pub link: Option<String>,
    pub text: String,
    pub arguments: Option<String>,
    pub rule: Option<String>,
    pub is_editable: bool,
}

impl EmbedProps {
    fn project(&self) -> Result<Project, Error> {
        match &self.link {
            Some(link) => Project::from_link(link, self.rule.clone())
                .map_err(|error| Error::new(error.to_string())),
            None => Project::for_text(&self.text, self.arguments.as_deref(), self.rule.clone()),
        }
    }
}

#[component]
pub(crate) fn Embed(props: &EmbedProps) -> Html {
    let text = props.link.is_none().then_some(&*props.text);
    let store = use_new_store(&|| State::embedded(props.project(), text, props.is_editable));
    use_jobs(&store);
    let asks_why = use_state_eq(|| false);
    // A click on a badge or a location in the Why tab must leave that tab.
    let item = store.run().and_then(|run| run.stepper.item());
    let last_item = use_mut_ref(|| item);
    use_effect_with((store.run().and_then(ShownRun::selected_step), store.pane, item), {
        let asks_why = asks_why.setter();
        // An item of a plan opens where it is, though it selects its step too.
        move |&(_, pane, item)| {
            if last_item.replace(item) == item && pane == Pane::Timeline {
                asks_why.set(false);
            }
        }
    });
    let shows_why = *asks_why && store.pane == Pane::Timeline;
    let tab = |name: &'static str, pane: Pane, is_why: bool| {
        let asks_why = asks_why.setter();
        let onclick = store.on(move |_| {
            asks_why.set(is_why);
            Action::ShowPane(pane)
        });
        let is_pressed = store.pane == pane && shows_why == is_why;
        html! { <button aria-pressed={is_pressed.to_string()} {onclick}>{name}</button> }
    };
    let body = match store.pane {
        Pane::Files => source(&store),
        Pane::Timeline if shows_why => {
            html! { <div class="inspector" tabindex="0"><PlanDetails /><Story /></div> }
        }
        Pane::Timeline => html! { <TimelinePane /> },
    };
    html! {
        <ContextProvider<Store> context={store.clone()}>
            {run_pane(&store, body)}
            <div class="embed-bar">
                if !store.project().files.is_empty() {
                    <div class="segments" role="group" aria-label="Pane">
                        {tab("Timeline", Pane::Timeline, false)}
                        if store.plan().is_some() {
                            {tab("Plan", Pane::Timeline, true)}
                        } else if store.run().is_some_and(|run| !run.stepper.chain().is_empty()) {
                            {tab("Why", Pane::Timeline, true)}
                        }
                        {tab(if props.is_editable { "Edit" } else { "Source" }, Pane::Files, false)}
                    </div>
                }
                <OpenInPlayground link={props.link.clone()} />
            </div>
        </ContextProvider<Store>>
    }
}

fn source(store: &Store) -> Html {
    let paths = store.project().files.iter().map(|(path, _)| (path.to_owned(), path.to_owned()));
    html! {
        <section class="files" aria-label="Files">
            <Select
                label="File"
                value={store.source.file.as_deref().unwrap_or_default().to_owned()}
                groups={vec![Group::new("", paths)]}
                onchange={store.on(|path: String| Action::ShowFile(path.into()))}
            />
            <Editor />
        </section>
    }
}

#[derive(Properties, PartialEq)]
struct OpenProps {
    /// The embed's link. If it is broken, the playground offers the files that can be saved.
    link: Option<String>,
}

/// A link with the edits, the finding and the step. An embed is public, so nothing is redacted.
#[component]
fn OpenInPlayground(OpenProps { link }: &OpenProps) -> Html {
    let store = use_store();
    let analysed = store.analysis.as_ref().map(|it| (Rc::as_ptr(&it.report), it.progress));
    let files = Rc::as_ptr(&store.project().files);
    let payload =
        use_memo((files, analysed, store.is_stale, store.setback.is_some()), |_| payload(&store));
    let fragment = match (&*payload, link) {
        (Some(payload), _) => format!("{payload}{}", selection(&store)),
        (None, Some(link)) => link.split_once('#').map_or(&**link, |it| it.1).to_owned(),
        (None, None) => return Html::default(),
    };
    html! {
        <a href={format!("{}#{fragment}", address::site())} target="_blank" rel="noopener">
            {"Open in playground"}
        </a>
    }
}

fn payload(state: &State) -> Option<String> {
    let project = state.project();
    if let Some(fragment) = project.as_arrived().and_then(|it| it.fragment.as_ref()) {
        return fragment.split('&').next().map(Into::into);
    }
    let checked = state.analysis.as_ref().filter(|it| it.progress == Progress::Done);
    let checked = checked.filter(|it| Rc::ptr_eq(&it.files, &project.files));
    // Text that has not been checked gets no verdict.
    let verdict = checked.map(Analysis::verdict);
    let deployed = project.deployed.as_ref().map(|it| Deployed {
        files: (*it.files).clone(),
        entry: project.choices.deployed_with.clone(),
        set: project.choices.set.clone(),
    });
    let link = Link {
        files: (*project.files).clone(),
        setup: project.choices.setup(&state.menu).unwrap_or_default(),
        deployed,
        verdict: verdict.unwrap_or_default(),
        ..Link::default()
    };
    link.fragment().ok().filter(|_| !project.files.is_empty())
}

fn selection(state: &State) -> Selection {
    let Some(run) = state.current_run() else { return Selection::default() };
    Selection {
        finding: run.finding().map(|it| FindingMark::new(it, state.findings())),
        step: run.selected_step().map(|it| StepMark::new(&run.timeline, it)),
        ..Selection::default()
    }
}
