//! What the whole project does with the name or the path in the search box.

use flushline_trace::why::{Answer, Involvement};
use flushline_view::why;
use flushline_web::{Request, Response};
use yew::prelude::*;

use crate::browser::worker::PendingJob;
use crate::components::text::{note, place};
use crate::components::{Store, use_store};

/// A step names this many entries, and counts the rest.
const MAX_ENTRIES: usize = 3;

#[derive(Properties, PartialEq)]
pub(super) struct Props {
    pub subject: AttrValue,
    pub close: Callback<()>,
}

/// It is in a modal dialog, so the files cannot change while it is shown.
#[component]
pub(super) fn Why(Props { subject, close }: &Props) -> Html {
    let store = use_store();
    let answer = use_state(|| None::<Result<Answer, String>>);
    let (files, setup) =
        (store.project().files.clone(), store.project().choices.setup(&store.menu));
    let accept = Callback::from({
        let answer = answer.setter();
        move |response: Result<Response, String>| match response {
            Ok(Response::Explained(result)) => {
                answer.set(Some(result.map_err(|it| it.to_string())))
            }
            Ok(_) => {}
            Err(why) => answer.set(Some(Err(why))),
        }
    });
    use_effect_with(subject.clone(), move |subject| {
        let request = setup.map(|setup| Request::Why(files, setup, subject.to_string()));
        let job = request.and_then(|request| PendingJob::start(&request, &accept));
        || drop(job)
    });
    // A click on a place opens its line, which the dialog would cover.
    let close = close.clone();
    let onclick = move |event: MouseEvent| {
        let target = event.target_unchecked_into::<web_sys::Element>();
        if target.closest("button.place").is_ok_and(|it| it.is_some()) {
            close.emit(());
        }
    };
    let body = match &*answer {
        None => html! { <p class="quiet">{"Searching every playbook and role…"}</p> },
        Some(Err(why)) => html! { <p>{format!("There is no answer: {why}")}</p> },
        Some(Ok(answer)) => sections(&store, answer),
    };
    html! { <div class="why-answer" aria-live="polite" {onclick}>{body}</div> }
}

fn sections(store: &Store, answer: &Answer) -> Html {
    let (before, after) = why::summary(answer);
    html! {
        <>
            <p>{before}<strong>{&answer.subject}</strong>{after}</p>
            for (section, steps) in why::sections(answer) {
                <h3>{section.title()}</h3>
                <ul>{for steps.into_iter().map(|it| step(store, it))}</ul>
            }
            if !answer.gaps.is_empty() {
                <h3>{"Gaps that may hide more"}</h3>
                <ul>{for answer.gaps.iter().map(|it| html! { <li>{note(store, &it.to_note())}</li> })}</ul>
            }
        </>
    }
}

fn step(store: &Store, step: &Involvement) -> Html {
    html! {
        <li>
            <p><strong>{&*step.name}</strong>{" "}{place(store, &step.at)}</p>
            if let Some((text, sequel)) = why::sentence(&step.part) {
                <p>{text}{" "}{for sequel.map(|at| place(store, at))}</p>
            }
            if let Some(at) = &step.set_at {
                <p>{"The variable gets its value here: "}{place(store, at)}</p>
            }
            <p class="quiet">{why::whereabouts(step, MAX_ENTRIES)}</p>
            <p class="quiet"><code>{why::command(step)}</code></p>
        </li>
    }
}
