use flushline_view::patch::{Hunk, Sign};
use yew::prelude::*;

use super::controls::CopyButton;
use super::text::{change_of_fate, place, prose};
use super::{Store, use_store};
use crate::state::{CompareAction, Remedy};

/// What to do about the finding, and the edit for that if one has been seen to work.
#[component]
pub(super) fn Fix() -> Html {
    let store = use_store();
    let Some(evidence) = store.run().and_then(|run| run.stepper.evidence()) else {
        return Html::default();
    };
    let by_hand = |note: &str| {
        html! { <>{place(&store, &evidence.finding.at)}<p class="quiet">{note}</p></> }
    };
    let body = match store.remedy() {
        Some(Ok(Some(found))) => remedy(&store, found),
        Some(Ok(None)) => by_hand("No automatic fix was found to work, so fix this by hand."),
        Some(Err(error)) => by_hand(&format!("No edit could be tried: {error}")),
        None if store.setback.is_some() => by_hand("An edit can be tried once there is a new run."),
        None => by_hand("Looking for an edit, and replaying it…"),
    };
    html! {
        <section class="fix" aria-label="Fix">
            <header class="pane-title"><h2>{"Fix"}</h2></header>
            <p class="advice">{prose(&evidence.advice)}</p>
            {body}
        </section>
    }
}

fn remedy(store: &Store, remedy: &Remedy) -> Html {
    let apply = store.on_leave(|| CompareAction::ApplyFix);
    html! {
        <>
            if let Some(reason) = &remedy.needs_review {
                <p class="suggestion">
                    <strong>{"Only a suggestion: "}</strong>{reason}{". Review it before you use it."}
                </p>
            }
            <div class="hunks" role="group" aria-label={format!("Edit: {}", remedy.title)} tabindex="0">
                {for remedy.patch.hunks().iter().map(|it| hunk(store, it))}
            </div>
            <p class="replayed">
                <span class="quiet">{"Replayed: "}</span>
                if let Some((before, after)) = &remedy.fates {
                    {change_of_fate(before, after)}
                } else {
                    <strong>{"the finding is gone, and no new one appears"}</strong>
                }
            </p>
            <div class="choices">
                <button class={classes!(remedy.needs_review.is_none().then_some("primary"))} onclick={apply}>{"Apply and compare"}</button>
                <CopyButton label="Copy patch" text={remedy.patch.to_string()} />
            </div>
        </>
    }
}

fn hunk(store: &Store, hunk: &Hunk<'_>) -> Html {
    let line = |(sign, text): &(Sign, &str)| {
        let text = format!("{} {text}", sign.symbol());
        match sign {
            Sign::Removed => html! { <del>{text}</del> },
            Sign::Added | Sign::Kept => html! { <ins>{text}</ins> },
        }
    };
    html! { <>{place(store, &hunk.at)}<pre>{for hunk.lines.iter().map(line)}</pre></> }
}
