use flushline_view::excerpt::extent;
use web_sys::{Element, HtmlTextAreaElement};
use yew::prelude::*;

use crate::browser::scroll_to_show;
use crate::components::text::badge;
use crate::components::use_store;
use crate::state::WorkspaceAction;

/// In pixels. The style sheet takes it from here.
const LINE_HEIGHT: i32 = 20;
/// The lines kept in view around a highlight.
const CONTEXT: i32 = 6;

/// A plain text area, laid over line numbers and highlights.
#[component]
pub(crate) fn Editor() -> Html {
    let store = use_store();
    let scroller = use_node_ref();
    // Typing clears the line, and must not scroll. So only a new file goes back to its top.
    use_effect_with((store.workspace.current, store.source.file.clone()), {
        let scroller = scroller.clone();
        move |_| _ = scroller.cast::<Element>().map(|it| it.set_scroll_top(0))
    });
    use_effect_with((store.source.clone(), store.pane), {
        let scroller = scroller.clone();
        move |(source, _)| {
            if let (Some(scroller), Some(line)) = (scroller.cast(), source.line) {
                let height = |lines: i32| (line as i32 + lines) * LINE_HEIGHT;
                scroll_to_show(&scroller, height(-CONTEXT), height(CONTEXT));
            }
        }
    });

    let Some(path) = store.source.file.clone() else { return Html::default() };
    let Some(text) = store.text(&path) else { return Html::default() };
    let lines = text.split('\n').count();
    let numbers: String = (1..=lines).map(|line| format!("{line}\n")).collect();
    let band = |class, first: u32, last: u32, content| {
        let style = format!("--first: {first}; --last: {last}");
        html! { <div class={classes!("band", class)} {style}>{content}</div> }
    };
    let highlight = store.source.line.map(|line| extent(text, line));
    let fault = store.fault().filter(|(at, _)| at.file == path);
    let places = store.run().into_iter().flat_map(|run| run.stepper.places());
    let mut links: Vec<_> = places.filter(|(_, at)| at.file == path).collect();
    // Where links share a line the first lies on top, as it is the one that the timeline shows.
    links.reverse();
    let sizes = format!("--line: {LINE_HEIGHT}px; --lines: {lines}");
    let readonly = store.project().files.get(&path).is_none();
    let oninput = store.on({
        let path = path.clone();
        move |event: InputEvent| {
            WorkspaceAction::Edit(
                path.clone(),
                event.target_unchecked_into::<HtmlTextAreaElement>().value(),
            )
        }
    });
    html! {
        <div class="editor">
            <h3>{&*path}if readonly { <span>{" read-only"}</span> }</h3>
            <div class="scroller" ref={scroller} style={sizes}>
                <div class="backdrop" aria-hidden="true">
                    {for highlight.map(|it| band("current", *it.start(), *it.end(), Html::default()))}
                    {for fault.map(|(at, _)| band("fault", at.line, at.line, Html::default()))}
                    {for links.into_iter().map(|(number, at)| band("numbered", at.line, at.line, badge(number)))}
                    <pre>{numbers}</pre>
                </div>
                <textarea
                    aria-label={format!("Text of {path}")}
                    value={text.to_string()}
                    wrap="off"
                    spellcheck="false"
                    autocapitalize="off"
                    {readonly}
                    {oninput}
                />
            </div>
            if let Some((at, why)) = fault {
                <p class="error">{format!("Line {}: {why}", at.line)}</p>
            }
        </div>
    }
}
