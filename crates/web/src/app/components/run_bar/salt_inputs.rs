use yew::prelude::*;

use crate::components::controls::{drop_down, field, form};
use crate::components::use_store;
use crate::state::ScenarioAction;

/// Salt's inputs, which replace the inventory and the variables. Those that are set show as a chip.
#[component]
pub(super) fn SaltInputs() -> Html {
    let store = use_store();
    let rest = &store.project().choices.rest;
    let inputs = [
        ("Pillar", "unknown, or {nginx: {tls: true}}", &rest.pillar),
        ("Grains", "unknown, or {os_family: Debian}", &rest.grains),
        ("Roster file", "none: minions stand in", &rest.roster),
        ("Pillar folder", "none", &rest.pillar_root),
        ("Root of the tree", "detected", &rest.salt_root),
    ];
    let fields = html! {
        <>
            for (label, hint, value) in inputs {
                {field(label, hint, value.as_deref().unwrap_or_default(), false)}
            }
            <button class="primary">{"Apply"}</button>
        </>
    };
    let panel = form(store.on(ScenarioAction::SaltInputs), fields);
    drop_down("restriction", "Pillar and grains", html! { {"Pillar and grains"} }, panel)
}
