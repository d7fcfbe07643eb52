use web_sys::{HtmlDialogElement, HtmlTextAreaElement};
use yew::prelude::*;

use crate::components::use_store;
use crate::state::WorkspaceAction;

const SAMPLE: &str = "\
-- tasks/main.yml --
- name: Write the configuration
  template: {src: app.conf.j2, dest: /etc/app.conf}
  notify: restart app

-- handlers/main.yml --
- name: restart app
  service: {name: app, state: restarted}";

/// It stays in the page while closed, so that its text does too.
#[component]
pub(crate) fn PasteDialog() -> Html {
    let store = use_store();
    let (dialog, area) = (use_node_ref(), use_node_ref());
    use_effect_with(store.workspace.paste.open, {
        let (dialog, area) = (dialog.clone(), area.clone());
        move |open| match dialog.cast::<HtmlDialogElement>() {
            Some(dialog) if *open => {
                _ = dialog.show_modal();
                _ = area.cast::<HtmlTextAreaElement>().map(|area| area.select());
            }
            Some(dialog) => dialog.close(),
            None => {}
        }
    });
    let submit = store.on({
        let area = area.clone();
        move |()| {
            WorkspaceAction::SubmitPaste(
                area.cast().map(|it: HtmlTextAreaElement| it.value()).unwrap_or_default(),
            )
        }
    });
    let onkeydown = {
        let submit = submit.clone();
        move |key: KeyboardEvent| {
            if key.key() == "Enter" && (key.ctrl_key() || key.meta_key()) {
                submit.emit(());
            }
        }
    };
    html! {
        <dialog ref={dialog} aria-labelledby="paste-title" onclose={store.on(|_| WorkspaceAction::ShowPaste(false))}>
            <h2 id="paste-title">{"Paste a task list, a playbook or a role"}</h2>
            <p>
                {"For several files, put a line such as "}<code>{"-- tasks/main.yml --"}</code>
                {" above each, or paste the output of "}<code>{"tail -n+1 */*.yml"}</code>{"."}
            </p>
            <textarea
                ref={area}
                aria-label="Text to analyse"
                placeholder={SAMPLE}
                wrap="off"
                spellcheck="false"
                autocapitalize="off"
                {onkeydown}
            />
            if let Some(error) = &store.workspace.paste.error {
                <p class="error" role="alert">{error.to_string()}</p>
            }
            <footer>
                <button onclick={store.on(|_| WorkspaceAction::ShowPaste(false))}>{"Cancel"}</button>
                <button class="primary" onclick={submit.reform(|_| ())}>{"Analyse"}</button>
            </footer>
        </dialog>
    }
}
