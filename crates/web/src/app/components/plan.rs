//! The plan in the inspector: what the edit causes, each with its chain and its diff.

use flushline_view::patch::Sign;
use flushline_view::plan::{DiffLine, Item, ItemId, PlanSummary, Section, SectionKind};
use flushline_view::{Move, count};
use yew::prelude::*;

use super::story::chain;
use super::text::{place, prose};
use super::{Store, glyph, use_store};
use crate::state::Action;

/// The rest of a longer section starts collapsed.
const MAX_OPEN_ITEMS: usize = 8;
/// This many diffs are shown at once. A later one is shown when its item is chosen.
const MAX_OPEN_DIFFS: usize = 4;
/// The rest of a longer diff is shown when its item is chosen.
const SHORT_DIFF_LINES: usize = 12;
const MAX_DIFF_LINES: usize = 2_000;

/// An item with its place in its section.
type Entry<'a> = (usize, (ItemId, SectionKind, &'a Item));

#[component]
pub(super) fn PlanDetails() -> Html {
    let store = use_store();
    let Some(plan) = store.plan() else { return Html::default() };
    html! {
        <section class="plan" aria-label="Plan">
            if plan.lead().is_none() {
                {nothing_caused(&store)}
            }
            {for plan.sections.iter().map(|it| section(&store, plan, it))}
        </section>
    }
}

fn nothing_caused(store: &Store) -> Html {
    let project = store.project();
    let text = match project.edits().len() {
        0 if project.choices.set.is_empty() => {
            "The files are those that are deployed. Edit a default or a template, and see what \
             that changes and restarts."
                .to_owned()
        }
        0 => "The variables of the new run lead to no change that was found.".to_owned(),
        edits => {
            format!("No change was found that follows from the {}.", count(edits, "edited file"))
        }
    };
    html! { <div><h2 class="caption">{"Plan"}</h2><p class="quiet">{text}</p></div> }
}

fn section(store: &Store, plan: &PlanSummary, Section { kind, items }: &Section) -> Html {
    let chosen = store.run().and_then(|run| run.stepper.item());
    let own: Vec<_> = plan.items().filter(|it| it.1 == *kind).enumerate().collect();
    let list = |part: &[Entry<'_>]| {
        let entry = |&(place, (id, _, it)): &Entry<'_>| {
            let lines = match chosen == Some(id) {
                true => MAX_DIFF_LINES,
                false if place < MAX_OPEN_DIFFS => SHORT_DIFF_LINES,
                false => 0,
            };
            item(store, id, it, chosen == Some(id), lines)
        };
        html! { <ul aria-label={kind.title()}>{for part.iter().map(entry)}</ul> }
    };
    let has_chosen = |part: &[Entry<'_>]| part.iter().any(|it| Some(it.1.0) == chosen);
    if *kind == SectionKind::EveryRun {
        return html! {
            <details key={kind.title()} open={has_chosen(&own)}>
                <summary class="caption">{format!("{} ({})", kind.title(), items.len())}</summary>
                {list(&own)}
            </details>
        };
    }
    let (first, rest) = own.split_at(own.len().min(MAX_OPEN_ITEMS));
    html! {
        <div key={kind.title()}>
            <h2 class="caption">{kind.title()}</h2>
            {list(first)}
            if !rest.is_empty() {
                <details open={has_chosen(rest)}>
                    <summary>{format!("and {} more", rest.len())}</summary>
                    {list(rest)}
                </details>
            }
        </div>
    }
}

fn item(store: &Store, id: ItemId, item: &Item, is_chosen: bool, diff_lines: usize) -> Html {
    let (shown, hidden) = item.diff.split_at(item.diff.len().min(diff_lines));
    let choose = store.on(move |_| Action::Step(Move::Item(id)));
    html! {
        <li class={classes!(glyph::colour(item.mark), is_chosen.then_some("chosen"))}>
            <button class="item" aria-pressed={is_chosen.to_string()} onclick={&choose}>
                {glyph::symbol(item.mark, item.condition.is_some())}
                <span>{prose(&item.title)}</span>
            </button>
            if let Some(condition) = &item.condition {
                <p class="condition">{"if "}<code>{condition}</code></p>
            }
            {for item.at.iter().map(|at| place(store, at))}
            if is_chosen && !item.because.is_empty() {
                <div class="story" role="group" aria-label="Why">{chain(store)}</div>
            }
            for detail in &item.details {
                <p>{prose(detail)}</p>
            }
            if !shown.is_empty() {
                <pre class="diff" role="group" aria-label="Diff">{for shown.iter().map(diff_line)}</pre>
            }
            if !hidden.is_empty() {
                <p class="quiet">
                    {format!("{} of the diff", count(hidden.len(), if shown.is_empty() { "line" } else { "more line" }))}
                    {if is_chosen { " cannot be shown here." } else { ". Choose the file to see all." }}
                </p>
            }
        </li>
    }
}

fn diff_line(line: &DiffLine) -> Html {
    // A tab would look like the space that it may replace.
    let text = line.unified().replace('\t', "\\t");
    match line {
        DiffLine::Line(Sign::Removed, _) => html! { <del>{text}</del> },
        DiffLine::Line(Sign::Added, _) => html! { <ins>{text}</ins> },
        _ => html! { <span>{text}</span> },
    }
}
