use std::rc::Rc;

use flushline_view::grid::HostId;
use flushline_view::{Detail, Move, Timeline};
use yew::prelude::*;

use super::dialog::Topic;
use super::drawing::Shared;
use super::fate_table::table_title;
use super::search::Search;
use crate::components::select::{Group, Select};
use crate::components::use_store;
use crate::state::Action;

#[derive(Properties, PartialEq)]
pub(super) struct Props {
    pub open: Callback<Topic>,
}

/// What the grid shows: how much is unfolded, for which host, and where to look.
#[component]
pub(super) fn Tools(Props { open }: &Props) -> Html {
    let store = use_store();
    let pick = use_memo((), |()| store.on(|host| Action::Step(Move::Pick(host))));
    let Some(run) = store.run() else { return Html::default() };
    let stepper = &run.stepper;
    let level = |detail, name: &str| {
        let onclick = store.on(move |_| Action::Step(Move::Show(detail)));
        html! { <button aria-pressed={(stepper.detail() == detail).to_string()} {onclick}>{name}</button> }
    };
    let handler = store.terms().handler;
    let narrowest = match stepper.narrowest() {
        Some(Detail::Changes) => "What changes".to_owned(),
        Some(Detail::Chain) => "This finding".to_owned(),
        _ => format!("This {handler}"),
    };
    html! {
        <div class="timeline-tools">
            <div class="segments" role="group" aria-label="Rows shown">
                {for stepper.narrowest().map(|it| level(it, &narrowest))}
                {level(Detail::Handlers, &format!("All {handler}s"))}
                {level(Detail::All, "Every step")}
            </div>
            if run.timeline.trace().hosts.len() > 1 {
                <HostMenu
                    timeline={Shared(Rc::clone(&run.timeline))}
                    host={stepper.host()}
                    pick={(*pick).clone()}
                />
            }
            <Search why={open.reform(Topic::Why)} />
            <button aria-haspopup="dialog" title={table_title(store.terms())} onclick={open.reform(|_| Topic::Fates)}>
                {"Table"}
            </button>
            <button class="show-keys" aria-haspopup="dialog" onclick={open.reform(|_| Topic::Keys)}>
                {"Keys"}
            </button>
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct MenuProps {
    timeline: Shared<Timeline>,
    host: Option<HostId>,
    pick: Callback<Option<HostId>>,
}

/// A component of its own, so that a long inventory is not listed again at every step.
#[component]
fn HostMenu(MenuProps { timeline, host, pick }: &MenuProps) -> Html {
    let hosts = timeline.trace().hosts.iter().enumerate();
    let hosts = hosts.map(|(place, name)| (place.to_string(), format!("Only {name}")));
    let all = ("all".to_owned(), "All hosts".to_owned());
    html! {
        <div class={classes!("host-menu", host.map(|_| "picked"))}>
            <Select
                label="Host shown"
                value={host.map_or(all.0.clone(), |host| host.0.to_string())}
                groups={vec![Group::new("", std::iter::once(all.clone()).chain(hosts))]}
                onchange={pick.reform(|value: String| value.parse().ok().map(HostId))}
            />
        </div>
    }
}
