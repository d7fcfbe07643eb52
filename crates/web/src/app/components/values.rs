//! The values that a condition read, each with a control to override it.

use flushline_trace::ValueRead;
use flushline_view::{Variable, WhatIf};
use yew::prelude::*;

use super::Store;
use super::controls::{field, form};
use super::text::place;
use super::timeline::focus_timeline;
use crate::state::ScenarioAction;

pub(super) fn values(store: &Store, values: &[ValueRead]) -> Html {
    let value = |value: &ValueRead| {
        html! {
            <li>
                <div>
                    <p class="assignment">{&value.name}{" = "}<code>{&value.value}</code></p>
                    if !value.from.is_empty() {
                        <span>{format!("from {} ", value.from)}</span>
                    }
                    {for value.at.iter().map(|at| place(store, at))}
                </div>
                {for Variable::read(value).map(|variable| flip(store, variable))}
            </li>
        }
    };
    html! {
        if !values.is_empty() {
            <ul class="values" aria-label="Values read">{for values.iter().map(value)}</ul>
        }
    }
}

/// A button for a boolean, and a field for any other value.
pub(super) fn flip(store: &Store, Variable { name, flipped }: Variable) -> Html {
    let label = format!("Value of {name}");
    let hint = format!("Set {name} as -e does");
    let set = store.on(move |[value]: [String; 1]| suppose(WhatIf::value(&name, &value)));
    html! {
        if let Some(flipped) = flipped {
            <button title={hint} onclick={set.reform(move |_| [flipped.to_string()])}>
                {format!("What if {flipped}?")}
            </button>
        } else {
            <details>
                <summary title={hint}>{"What if…"}</summary>
                {form(set, html! { <>{field(&label, "", "", false)}<button>{"Set it"}</button></> })}
            </details>
        }
    }
}

/// Adds a what-if. It moves the focus first, because the clicked control is about to be removed.
pub(super) fn suppose(what_if: WhatIf) -> ScenarioAction {
    focus_timeline();
    ScenarioAction::Suppose(what_if)
}
