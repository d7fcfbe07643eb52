use flushline::share::{LeftBehind, Warning};
use flushline_view::count;
use flushline_web::sharing::LinkedCopy;
use yew::prelude::*;

/// With more files than this, they start collapsed.
const MAX_OPEN_FILES: usize = 30;

/// Exactly what is shared, under any warnings.
pub(super) fn preview(copy: &LinkedCopy) -> Html {
    let warning = |Warning { at, text }: &Warning| {
        html! { <li>{for at.iter().map(|at| html! { <><code>{at.to_string()}</code>{" "}</> })}{text}</li> }
    };
    let open = copy.files.len() <= MAX_OPEN_FILES;
    let file = |(path, text): (&str, &std::sync::Arc<str>)| {
        html! { <details {open}><summary>{path.to_owned()}</summary><pre>{&**text}</pre></details> }
    };
    let old_file = |(path, text): &(String, Option<std::sync::Arc<str>>)| match text {
        Some(text) => file((&format!("{path}, as deployed"), text)),
        None => {
            html! { <pre class="quiet">{format!("The deployed revision has no {path}.")}</pre> }
        }
    };
    html! {
        <section class="preview" aria-label="What goes out">
            <header class="pane-title">
                <h3 class="caption">{"Exactly what the link holds"}</h3>
                <span>{count(copy.files.len(), "file")}</span>
            </header>
            if !copy.warnings.is_empty() {
                <div class="notice lost" role="alert" tabindex="0">
                    <strong>{"Look at this before you send it"}</strong>
                    <ul>{for copy.warnings.iter().map(warning)}</ul>
                </div>
            }
            <div class="texts" role="group" aria-label="The shared text" tabindex="0">
                <pre class="quiet">{&copy.command}</pre>
                {for copy.files.iter().map(file)}
                {for copy.deployed.iter().map(old_file)}
            </div>
            {left_behind(&copy.left_behind)}
        </section>
    }
}

fn left_behind(left: &LeftBehind) -> Html {
    let counts = [
        (left.files, "file"),
        (left.comments, "comment"),
        (left.vaults, "vault secret"),
        (left.words, "word"),
    ];
    let counts: Vec<_> = counts.iter().filter(|it| it.0 > 0).map(|it| count(it.0, it.1)).collect();
    let renamed: Vec<_> = left.hosts.iter().map(|(old, new)| format!("{old} is {new}")).collect();
    html! {
        <>
            if !counts.is_empty() {
                <p class="quiet">{format!("Left behind: {}.", counts.join(", "))}</p>
            }
            if !renamed.is_empty() {
                <details class="quiet">
                    <summary>{"What the hosts are called"}</summary>
                    <p>{renamed.join(", ")}</p>
                </details>
            }
        </>
    }
}
