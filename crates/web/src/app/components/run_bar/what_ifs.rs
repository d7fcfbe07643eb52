use flushline_trace::Severity;
use flushline_view::{Prose, Span, WhatIf, shell_command};
use yew::prelude::*;

use crate::components::controls::{drop_down, field, focus, form};
use crate::components::select::{Group, Select};
use crate::components::text::prose;
use crate::components::{Store, glyph, use_store};
use crate::state::ScenarioAction;

const NOTHING: &str = "nothing";

/// Each what-if, with a button that removes it.
#[component]
pub(super) fn Chips() -> Html {
    let store = use_store();
    let choices = &store.project().choices;
    let what_if = |(index, what_if): (usize, &WhatIf)| {
        let label = what_if.label(store.analysis.as_ref().map(|analysis| &*analysis.plain));
        chip(&label, store.mismatch_to(what_if), withdraw(&store, index))
    };
    let has_plan = store.project().deployed.is_some();
    let set_aside = has_plan.then(|| "a plan works out itself what changes".to_owned());
    let log = choices.log.as_ref().map(|_| {
        let report = store.analysis.as_ref().and_then(|analysis| analysis.account.log.as_ref());
        let mismatch = report.and_then(|report| Some(&report.as_ref().err()?.text));
        let mismatch = mismatch.or(set_aside.as_ref());
        chip(&"As in your log".into(), mismatch, remove(&store, || ScenarioAction::Log(None)))
    });
    let again = choices.again.then(|| {
        chip(
            &"Second run".into(),
            set_aside.as_ref(),
            remove(&store, || ScenarioAction::Again(false)),
        )
    });
    let rest = Some(choices.rest.arguments()).filter(|it| !it.is_empty()).map(|words| {
        let label = Prose(vec![Span::Code(shell_command(&words))]);
        chip(&label, None, remove(&store, || ScenarioAction::DropRest))
    });
    let what_ifs = choices.what_ifs.iter().enumerate().map(what_if);
    let set = choices.set.iter().enumerate().filter(|_| has_plan).map(|(index, variable)| {
        let label =
            Prose(vec![Span::Code(variable.clone()), Span::Plain(" in the new run".into())]);
        chip(&label, None, remove(&store, move || ScenarioAction::Unset(index)))
    });
    let chips: Vec<_> =
        rest.into_iter().chain(log).chain(what_ifs).chain(set).chain(again).collect();
    html! {
            if !chips.is_empty() {
                <ul class="chips" aria-label="What-ifs">{for chips}</ul>
            }
    }
}

/// What tasks do by default, and the ways to add a what-if.
#[component]
pub(super) fn WhatIfs() -> Html {
    let store = use_store();
    let choices = &store.project().choices;
    let usual = format!("Every {} that can change does", store.terms().task);
    let defaults = [("", &*usual), (NOTHING, "Nothing changes")];
    let run_again = store.on_leave(|| ScenarioAction::Again(true));
    let has_plan = store.project().deployed.is_some();
    html! {
        <>
            <span class="caption divided">{"What if"}</span>
            if !has_plan {
                <Select
                    label="By default"
                    value={if choices.nothing_changes { NOTHING } else { "" }}
                    groups={vec![Group::new("", defaults.map(|(key, text)| (key.into(), text.into())))]}
                    onchange={store.on(|key| ScenarioAction::NothingChanges(key == NOTHING))}
                />
            }
            {drop_down("add-what-if", "Add a what-if", html! { {"+ Add"} }, adder(&store))}
            if !choices.again && !store.is_salt() && !has_plan {
                <button class="again" onclick={run_again}>{"Run it again"}</button>
            }
        </>
    }
}

fn chip(label: &Prose, mismatch: Option<&String>, remove: Callback<MouseEvent>) -> Html {
    let text = label.to_string().replace('`', "");
    let title = mismatch.map_or_else(|| text.clone(), |why| format!("{text}: {why}"));
    html! {
        <li class={if mismatch.is_some() { "chip wrong bad" } else { "chip lost" }} {title}>
            if mismatch.is_some() {
                {glyph::symbol(Severity::Error, false)}<em>{"No effect: "}</em>
            }
            <span>{prose(label)}</span>
            <button aria-label={format!("Remove what-if: {text}")} onclick={remove}>{glyph::close()}</button>
        </li>
    }
}

pub(in crate::components) fn withdraw(store: &Store, index: usize) -> Callback<MouseEvent> {
    remove(store, move || ScenarioAction::Withdraw(index))
}

fn remove(store: &Store, action: impl Fn() -> ScenarioAction + 'static) -> Callback<MouseEvent> {
    store.on_first_click(move |_| {
        // The button is about to be removed, which would lose the keyboard focus.
        focus("button.unfold");
        action()
    })
}

fn adder(store: &Store) -> Html {
    let set = store
        .on(|[name, value]: [String; 2]| ScenarioAction::Suppose(WhatIf::value(&name, &value)));
    let give = store.on(|[it]: [String; 1]| ScenarioAction::Suppose(WhatIf::given(&it, true)));
    let example = match store.is_salt() {
        true => "grains.os_family == 'Debian'",
        false => "ansible_os_family == 'Debian'",
    };
    let has_plan = store.project().deployed.is_some();
    let variable = html! {
        <>
            {field("Variable", "tls_enabled", "", true)}
            {field("Value", "true", "", false)}
            <button>{if has_plan { "Set it in both revisions" } else { "Set it" }}</button>
        </>
    };
    let set_in_new_run = store.on(|[it]: [String; 1]| ScenarioAction::Set(it.trim().to_owned()));
    let of_new_run = html! {
        <>
            {field("Variable of the new run", "app_version=2.0", "", true)}
            <button>{"Set it in the new run"}</button>
        </>
    };
    let condition = html! {
        <>
            {field("Undecided condition", example, "", true)}
            <button>{"Take it to hold"}</button>
        </>
    };
    html! {
        <>
            {for has_plan.then(|| form(set_in_new_run, of_new_run))}
            {for (!store.is_salt()).then(|| form(set, variable))}
            {form(give, condition)}
            <p class="quiet">
                {"To make a step change or fail, select its row and press "}<kbd>{"w"}</kbd>
                {", or choose under What if in the inspector."}
            </p>
        </>
    }
}
