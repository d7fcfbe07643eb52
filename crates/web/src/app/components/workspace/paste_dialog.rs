use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use super::dialog::Dialog;
use super::ways_in::WaysIn;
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
        <Dialog title="Paste a playbook, a role, Salt states or a whole question" class="paste" {open} onclose={&close}>
            <p>
                {"Code blocks, file names and a log can be mixed with prose. To name a file, put a line such as "}
                <code class="unbroken">{"-- tasks/main.yml --"}</code>{" above it. Nothing is uploaded."}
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
                <WaysIn />
                <button onclick={close.reform(|_| ())}>{"Cancel"}</button>
                <button class="primary" onclick={submit.reform(|_| ())}>{"Analyse"}</button>
            </footer>
        </Dialog>
    }
}
