use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use super::dialog::Dialog;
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

/// The paste dialog. It stays mounted while closed, so that it keeps its text.
#[component]
pub(crate) fn PasteDialog() -> Html {
    let store = use_store();
    let (area, open) = (use_node_ref(), store.workspace.paste.open);
    use_effect_with(open, {
        let area = area.clone();
        move |open| _ = area.cast::<HtmlTextAreaElement>().filter(|_| *open).map(|it| it.select())
    });
    let close = store.on(|()| WorkspaceAction::ShowPaste(false));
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
        <Dialog title="Paste a task list, a playbook, a role or Salt states" class="paste" {open} onclose={&close}>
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
                <button onclick={close.reform(|_| ())}>{"Cancel"}</button>
                <button class="primary" onclick={submit.reform(|_| ())}>{"Analyse"}</button>
            </footer>
        </Dialog>
    }
}
