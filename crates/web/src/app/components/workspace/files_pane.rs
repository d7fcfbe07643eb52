use flushline_view::count;
use yew::prelude::*;

use super::editor::Editor;
use super::file_list::FileList;
use crate::components::use_store;

#[component]
pub(crate) fn FilesPane() -> Html {
    let store = use_store();
    let project = store.project();
    html! {
        <section class="files" aria-label="Files">
            <header class="pane-title">
                <h2>{"Files"}</h2>
                <span>{count(project.files.len(), "file")}</span>
            </header>
            <FileList key={store.workspace.current} />
            if !project.left_out.is_empty() {
                <details class="left-out">
                    <summary>
                        {count(project.left_out.len(), "file")}{" left out: not text, or too large"}
                    </summary>
                    <pre>{project.left_out.join("\n")}</pre>
                </details>
            }
            <Editor />
        </section>
    }
}
