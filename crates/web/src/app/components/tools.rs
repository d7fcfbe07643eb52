use yew::prelude::*;

use super::command::Command;
use super::controls::{close_panel, drop_down};
use super::workspace::DeployedPickers;
use super::{Store, use_store};
use crate::browser::address;
use crate::state::{Action, CompareAction, ShareAction};

/// Sharing, and one menu for all else that can be done with a run.
#[component]
pub(super) fn Tools() -> Html {
    let store = use_store();
    let explain = store.on(|click: MouseEvent| {
        close_panel(&click);
        Action::ShowLogDialog(true)
    });
    let has_plan = store.project().deployed.is_some();
    let menu = html! {
        <>
            if !store.is_salt() && !has_plan {
                <section>
                    <h2 class="caption">{"Your log"}</h2>
                    <div class="offer">
                        <button onclick={explain}>{"Explain my run…"}</button>
                        <p class="quiet">{"Replay what ansible-playbook printed."}</p>
                    </div>
                </section>
            }
            <section>
                <h2 class="caption">{"Plan"}</h2>
                <p class="quiet">{"Open the revision that the hosts have, and see what deploying these files changes."}</p>
                <DeployedPickers />
            </section>
            // A comparison is about the fates of handlers in a first deploy.
            if !has_plan {
                <section><h2 class="caption">{"Compare"}</h2>{baselines(&store)}</section>
            }
            <section><h2 class="caption">{"Command line"}</h2><Command /></section>
        </>
    };
    html! {
        <nav class="tools" aria-label="Tools">
            <button
                aria-haspopup="dialog"
                aria-disabled={(!store.can_share()).to_string()}
                onclick={store.on(|_| ShareAction::Open(address::site()))}
            >{"Share"}</button>
            {drop_down("tools-menu", "Tools", html! { <span>{"Tools"}</span> }, menu)}
        </nav>
    }
}

fn baselines(store: &Store) -> Html {
    let Some(trace) = store.trace() else {
        return html! { <p>{"There is no run to compare yet."}</p> };
    };
    let choose = |action: Box<dyn Fn() -> CompareAction>| {
        store.on(move |click: MouseEvent| {
            close_panel(&click);
            action()
        })
    };
    let release = |release: &String| {
        let other = release.clone();
        let onclick = choose(Box::new(move || CompareAction::WithRelease(other.clone())));
        html! { <button aria-label={store.name_release(release)} {onclick}>{release}</button> }
    };
    let others = store.menu.releases.iter().rev().filter(|it| **it != trace.engine.version);
    html! {
        <>
            <div class="offer">
                <button onclick={choose(Box::new(|| CompareAction::Pin))}>{"Pin this run"}</button>
                <p class="quiet">{"Then edit a file or change the scenario, and see what differs."}</p>
            </div>
            if store.unedited.is_some() {
                <div class="offer">
                    <button onclick={choose(Box::new(|| CompareAction::WithUnedited))}>
                        {"Compare with the run before my edits"}
                    </button>
                </div>
            }
            <div class="call">
                <h3>{format!("Compare {} with", store.name_release(&trace.engine.version))}</h3>
                <div class="choices">{for others.map(release)}</div>
            </div>
        </>
    }
}
