use web_sys::HtmlDialogElement;
use yew::prelude::*;

use super::fate_table::FateTable;
use super::keys::key_list;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Topic {
    Keys,
    Fates,
}

#[derive(Properties, PartialEq)]
pub(super) struct Props {
    pub topic: Topic,
    pub onclose: Callback<()>,
}

/// A dialog that is mounted only while it is open. The browser restores the focus when it closes.
#[component]
pub(super) fn Dialog(Props { topic, onclose }: &Props) -> Html {
    let node = use_node_ref();
    use_effect_with(node.clone(), |node| {
        _ = node.cast::<HtmlDialogElement>().map(|dialog| dialog.show_modal());
    });
    let close = use_callback(node.clone(), |(), node| {
        _ = node.cast::<HtmlDialogElement>().map(|dialog| dialog.close());
    });
    let (title, class, body) = match topic {
        Topic::Keys => ("Keys", "keys", key_list()),
        Topic::Fates => {
            ("Handlers by host", "fates", html! { <FateTable close={close.clone()} /> })
        }
    };
    html! {
        <dialog
            ref={node}
            class={classes!("timeline-dialog", class)}
            aria-label={title}
            onclose={onclose.reform(|_| ())}
        >
            <header>
                <h2>{title}</h2>
                <button onclick={close.reform(|_| ())}>{"Close"}</button>
            </header>
            {body}
        </dialog>
    }
}
