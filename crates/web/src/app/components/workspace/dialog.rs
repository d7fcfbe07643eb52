use web_sys::HtmlDialogElement;
use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub(crate) struct Props {
    pub title: &'static str,
    pub class: &'static str,
    pub open: bool,
    pub onclose: Callback<()>,
    pub children: Html,
}

/// The properties of a dialog that its parent opens.
#[derive(Properties, PartialEq)]
pub(super) struct Shown {
    pub open: bool,
    pub onclose: Callback<()>,
}

/// A modal dialog. The browser moves the focus into it, and back when it closes.
#[component]
pub(crate) fn Dialog(props: &Props) -> Html {
    let dialog = use_node_ref();
    use_effect_with(props.open, {
        let dialog = dialog.clone();
        move |open| match dialog.cast::<HtmlDialogElement>() {
            Some(dialog) if *open => _ = dialog.show_modal(),
            Some(dialog) => dialog.close(),
            None => {}
        }
    });
    html! {
        <dialog ref={dialog} class={props.class} aria-label={props.title} onclose={props.onclose.reform(|_| ())}>
            <h2>{props.title}</h2>
            {props.children.clone()}
        </dialog>
    }
}
