//! Controls that know nothing of the state: a drop-down panel, a form and a button that copies.

use gloo::timers::callback::Timeout;
use wasm_bindgen::prelude::{JsCast, JsValue, wasm_bindgen};
use web_sys::{Element, HtmlElement, HtmlInputElement};
use yew::prelude::*;

const COPIED_MS: u32 = 2500;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = ["navigator", "clipboard"], js_name = writeText, catch)]
    fn write_text(text: &str) -> Result<JsPromise, JsValue>;

    type JsPromise;

    #[wasm_bindgen(method)]
    fn then(this: &JsPromise, kept: &JsValue, broken: &JsValue);
}

/// A button and the panel under it. The browser closes that on Escape or a click elsewhere.
pub(super) fn drop_down(id: &'static str, name: &'static str, face: Html, panel: Html) -> Html {
    html! {
        <>
            <button class={classes!("opener", id)} popovertarget={id} aria-haspopup="dialog">{face}</button>
            <div {id} class="panel" popover="auto" role="dialog" aria-label={name}>{panel}</div>
        </>
    }
}

/// Closes the panel that an event comes from, if any.
pub(super) fn close_panel(event: &Event) {
    let panel = event.target_dyn_into::<Element>().and_then(|it| it.closest("[popover]").ok()?);
    _ = panel.map(|panel| panel.unchecked_into::<HtmlElement>().hide_popover());
}

/// A form that gives the text of its fields, in order, and closes the panel that it is in.
pub(super) fn form<const N: usize>(submit: Callback<[String; N]>, content: Html) -> Html {
    let onsubmit = move |event: SubmitEvent| {
        event.prevent_default();
        let form: Element = event.target_unchecked_into();
        let text = |index: usize| {
            let input = form.query_selector(&format!("label:nth-of-type({}) input", index + 1));
            input.ok().flatten().map(|it| it.unchecked_into::<HtmlInputElement>().value())
        };
        let texts = std::array::from_fn(|index| text(index).unwrap_or_default());
        close_panel(&event);
        submit.emit(texts);
    };
    html! { <form {onsubmit}>{content}</form> }
}

/// A text field. Typed text survives a redraw, until `initial` changes.
pub(super) fn field(label: &str, hint: &'static str, initial: &str, required: bool) -> Html {
    html! {
        <label class="field">
            <span>{label}</span>
            <input
                key={initial}
                ~defaultValue={initial}
                placeholder={hint}
                spellcheck="false"
                autocapitalize="off"
                autocomplete="off"
                {required}
            />
        </label>
    }
}

pub(super) fn focus(selector: &str) {
    _ = crate::browser::find(selector).map(|it| it.focus());
}

#[derive(Properties, PartialEq)]
pub(super) struct CopyProps {
    pub label: &'static str,
    pub text: String,
}

/// A button that copies text. If the browser refuses, as it does without HTTPS, it shows the text.
#[component]
pub(super) fn CopyButton(props: &CopyProps) -> Html {
    let copied = use_state_eq(|| None);
    use_effect_with(*copied, {
        let copied = copied.setter();
        |outcome| {
            let timer =
                (*outcome == Some(true)).then(|| Timeout::new(COPIED_MS, move || copied.set(None)));
            || drop(timer)
        }
    });
    let onclick = {
        let (text, copied) = (props.text.clone(), copied.setter());
        move |_| {
            let report = |outcome| {
                let copied = copied.clone();
                wasm_bindgen::closure::Closure::once_into_js(move || copied.set(Some(outcome)))
            };
            match write_text(&text) {
                Ok(promise) => promise.then(&report(true), &report(false)),
                Err(_) => copied.set(Some(false)),
            }
        }
    };
    html! {
        <>
            <button {onclick}>{props.label}</button>
            <span class="copied" aria-live="polite">
                if *copied == Some(true) {
                    {"Copied"}
                } else if *copied == Some(false) {
                    {"The browser refused. Copy this by hand:"}
                    <pre class="excerpt" tabindex="0">{&props.text}</pre>
                }
            </span>
        </>
    }
}
