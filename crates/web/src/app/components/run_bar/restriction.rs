use yew::prelude::*;

use crate::components::controls::{drop_down, field, form};
use crate::components::use_store;
use crate::state::ScenarioAction;

/// Which tasks are run, and on which hosts.
#[component]
pub(super) fn Restriction() -> Html {
    let store = use_store();
    let choices = &store.project().choices;
    let (tags, skipped) = (choices.tags.join(","), choices.skip_tags.join(","));
    let limit = choices.limit.as_deref().unwrap_or_default();
    let face = html! {
        <>
            <span class="quiet">{"Tags "}</span>{if tags.is_empty() { "all" } else { &tags }}
            for (word, text) in [(" but ", &*skipped), (" on ", limit)] {
                if !text.is_empty() {
                    <span class="quiet">{word}</span>{text}
                }
            }
        </>
    };
    let submit = store.on(|[tags, skip_tags, limit]: [String; 3]| ScenarioAction::Restrict {
        tags,
        skip_tags,
        limit,
    });
    let fields = html! {
        <>
            {field("Tags", "all", &tags, false)}
            {field("Skip tags", "none", &skipped, false)}
            {field("Limit", "every host", limit, false)}
            <button class="primary">{"Apply"}</button>
        </>
    };
    drop_down("restriction", "Tags and limit", face, form(submit, fields))
}
