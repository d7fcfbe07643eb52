use flushline_view::compare::{Comparison, Shift};
use flushline_view::{Move, Remark, count, shell_command};
use yew::prelude::*;

use super::text::{change_of_fate, place, prose, standing};
use super::{Store, use_store};
use crate::state::{Action, Baseline, CompareAction, ShownRun};

/// The baseline, what is fixed and new since, and each handler whose fate differs.
#[component]
pub(super) fn ComparisonDetails() -> Html {
    let store = use_store();
    let (Some(baseline), Some(run)) = (&store.baseline, store.run()) else {
        return Html::default();
    };
    let leave = |label: &'static str, action: fn() -> CompareAction| {
        html! { <button onclick={store.on_leave(action)}>{label}</button> }
    };
    html! {
        <section class="comparison" aria-label="Comparison">
            <header class="pane-title">
                <h2>{"Compared"}</h2>
                <span>{"with the run "}{baseline.label}</span>
            </header>
            if let Some(comparison) = &run.comparison {
                {differences(&store, baseline, run)}
                {changes(&store, comparison)}
            }
            <div class="choices">
                {leave("Stop comparing", || CompareAction::Stop)}
                if store.can_undo_fix() {
                    {leave("Undo the fix", || CompareAction::UndoFix)}
                }
            </div>
        </section>
    }
}

/// What was changed to get from one side to the other.
fn differences(store: &Store, baseline: &Baseline, run: &ShownRun) -> Html {
    let edited: Vec<_> = baseline.edited(&store.project().files).collect();
    let call = |words: Vec<String>| shell_command(words.get(2..).unwrap_or_default());
    let (before, now) = (call(baseline.setup.command("trace")), call(run.setup.command("trace")));
    let releases = [&baseline.timeline, &run.timeline].map(|it| &it.trace().engine.version);
    html! {
        <div class="differences">
            if let [only] = &edited[..] {
                <p>{"Edited: "}<code>{*only}</code></p>
            } else if !edited.is_empty() {
                <p title={edited.join("\n")}>{"Edited: "}{count(edited.len(), "file")}</p>
            }
            if releases[0] != releases[1] {
                <p>{format!("Release: {} → {}", releases[0], releases[1])}</p>
            }
            if before != now {
                <details>
                    <summary>{"The scenarios differ"}</summary>
                    <p>{"Before: "}<code>{before}</code></p>
                    <p>{"Now: "}<code>{now}</code></p>
                </details>
            } else if edited.is_empty() {
                <p>{"Nothing differs yet. Edit a file, add a what-if or choose another release."}</p>
            }
        </div>
    }
}

fn changes(store: &Store, comparison: &Comparison) -> Html {
    let list = |label: &'static str, colour: &'static str, items: &[Remark]| {
        html! {
            if !items.is_empty() {
                <ul class={classes!("tally", colour)} aria-label={label}>
                    for item in items {
                        <li>
                            <strong class="caption">{label}</strong>{" "}
                            <span>
                                {prose(&item.text)}
                                for at in &item.places { {" "}{place(store, at)} }
                            </span>
                        </li>
                    }
                </ul>
            }
        }
    };
    html! {
        <>
            {list("New", "bad", &comparison.new)}
            {list("Fixed", "good", &comparison.fixed)}
            {list("Unproven", "meant", &comparison.unproven)}
            {list("New hint", "notify", &comparison.new_hints)}
            {list("Still there", "notify", &comparison.remaining)}
            if !comparison.shifts.is_empty() {
                <ul class="shifts" aria-label="Handlers that differ">
                    {for comparison.shifts.iter().map(|it| shift(store, it))}
                </ul>
            }
            if comparison.unchanged > 0 {
                <p class="quiet">{"The same on both sides: "}{count(comparison.unchanged, "handler")}</p>
            }
        </>
    }
}

fn shift(store: &Store, shift: &Shift) -> Html {
    html! {
        <li>
            if let Some(lane) = shift.lane {
                <button class="link" onclick={store.on(move |_| Action::Step(Move::Focus(lane)))}>{&*shift.name}</button>
            } else {
                <strong>{&*shift.name}</strong>
            }
            if shift.before == shift.after {
                <p>{standing(&shift.after)}{", as before"}</p>
            } else {
                <p>{change_of_fate(&shift.before, &shift.after)}</p>
            }
            for note in &shift.notes {
                <p>{prose(note)}</p>
            }
        </li>
    }
}
