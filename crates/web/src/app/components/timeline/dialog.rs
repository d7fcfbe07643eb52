use web_sys::HtmlDialogElement;
use yew::prelude::*;

use super::fate_table::{FateTable, table_title};
use super::keys::key_list;
use super::why::Why;
use crate::components::use_store;

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Topic {
    Keys,
    Fates,
    /// A service, a handler, a path or a variable.
    Why(AttrValue),
}

#[derive(Properties, PartialEq)]
pub(super) struct Props {
    pub topic: Topic,
    pub onclose: Callback<()>,
}

/// A dialog that is mounted only while it is open. The browser restores the focus when it closes.
#[component]
pub(super) fn Dialog(Props { topic, onclose }: &Props) -> Html {
    let (store, node) = (use_store(), use_node_ref());
    use_effect_with(node.clone(), |node| {
        _ = node.cast::<HtmlDialogElement>().map(|dialog| dialog.show_modal());
    });
    let close = use_callback(node.clone(), |(), node| {
        _ = node.cast::<HtmlDialogElement>().map(|dialog| dialog.close());
    });
    let (title, class, body) = match topic {
        Topic::Keys => ("Keys".to_owned(), "keys", key_list(&store)),
        Topic::Why(subject) => {
            let body = html! { <Why subject={subject.clone()} close={close.clone()} /> };
            ("In the whole project".to_owned(), "why", body)
        }
        Topic::Fates => {
            (table_title(store.terms()), "fates", html! { <FateTable close={close.clone()} /> })
        }
    };
    html! {
        <dialog
            ref={node}
            class={classes!("timeline-dialog", class)}
            aria-label={title.clone()}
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
