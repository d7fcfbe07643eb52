use flushline_view::shell_command;
use yew::prelude::*;

use super::controls::CopyButton;
use super::use_store;
use crate::state::ShownRun;

/// The CLI commands for the run that is shown, and for the findings.
#[component]
pub(super) fn Command() -> Html {
    let store = use_store();
    let trace = store.trace_command();
    let plain = store.project().choices_in_force().setup(&store.menu);
    let hints = ["--level", "hint"].map(String::from);
    let check = plain.map(|setup| [&setup.command("check")[..], &hints].concat());
    let call = |title: &'static str, label: &'static str, words: Vec<String>| {
        let text = shell_command(&words);
        html! {
            <div class="call">
                <h3>{title}</h3>
                <pre class="excerpt">{text.clone()}</pre>
                <div class="choices"><CopyButton {label} {text} /></div>
            </div>
        }
    };
    let is_plan =
        store.project().deployed.is_some() && store.current_run().is_none_or(ShownRun::is_plain);
    let (title, label) = match is_plan {
        true => ("The plan", "Copy the plan command"),
        false => ("The run that is shown", "Copy the trace command"),
    };
    html! {
        <>
            {for trace.map(|words| call(title, label, words))}
            {for check.map(|words| call("The findings", "Copy the check command", words))}
            if is_plan {
                <p class="quiet">{"Put the deployed git revision or folder in place of "}<code>{"DEPLOYED"}</code>{"."}</p>
            } else if store.project().choices.log.is_some() {
                <p class="quiet">{"Save the log as "}<code>{"ansible.log"}</code>{" first."}</p>
            }
            <p class="quiet">{"Run it in the project's folder. Edits made here are not on your disk."}</p>
        </>
    }
}
