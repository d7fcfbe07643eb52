use web_sys::{HtmlDialogElement, HtmlTextAreaElement};
use yew::prelude::*;

use super::use_store;
use crate::state::{Action, ScenarioAction};

const SAMPLE: &str = "\
TASK [web : Write site.conf] ****************
changed: [web1]

TASK [web : Migrate] ************************
fatal: [web1]: FAILED! => {\"changed\": true}";

/// The dialog for pasting a log. Unsent text stays, unless the project has a log to show.
#[component]
pub(super) fn LogDialog() -> Html {
    let store = use_store();
    let (dialog, area) = (use_node_ref(), use_node_ref());
    use_effect_with(store.log_dialog.clone(), {
        let nodes = (dialog.clone(), area.clone());
        move |log| {
            let (dialog, area) = (nodes.0.cast::<HtmlDialogElement>(), nodes.1.cast());
            let Some((dialog, area)) = dialog.zip::<HtmlTextAreaElement>(area) else { return };
            let Some(log) = log else { return dialog.close() };
            if !log.is_empty() {
                area.set_value(log);
            }
            _ = dialog.show_modal();
        }
    });
    let explain = store.on({
        let area = area.clone();
        move |_| {
            let text = area.cast().map(|it: HtmlTextAreaElement| it.value());
            ScenarioAction::Log(text.filter(|text| !text.trim().is_empty()).map(Into::into))
        }
    });
    let entry = store.project().choices.entry(&store.menu);
    html! {
        <dialog ref={dialog} aria-labelledby="log-title" onclose={store.on(|_| Action::ShowLogDialog(false))}>
            <h2 id="log-title">{"Explain my run"}</h2>
            <p>
                {"Paste what "}<code>{"ansible-playbook"}</code>{" printed for "}
                <strong>{entry.map_or("the playbook", String::as_str)}</strong>
                {" in "}<strong>{&store.project().name}</strong>
                {". Colour codes, timestamps and "}<code>{"-v"}</code>{" do no harm. "}
                {"If the log is of another project, open that first."}
            </p>
            <textarea ref={area} aria-label="Log of the run" placeholder={SAMPLE} wrap="off" spellcheck="false" />
            <footer>
                <button onclick={store.on(|_| Action::ShowLogDialog(false))}>{"Cancel"}</button>
                <button class="primary" onclick={explain}>{"Explain"}</button>
            </footer>
        </dialog>
    }
}
