use web_sys::HtmlSelectElement;
use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub(super) struct Props {
    pub label: &'static str,
    pub value: String,
    pub groups: Vec<Group>,
    pub onchange: Callback<String>,
}

/// Options as value and text, under a heading unless the label is empty.
#[derive(PartialEq)]
pub(super) struct Group {
    label: &'static str,
    options: Vec<(String, String)>,
}

impl Group {
    pub(super) fn new(
        label: &'static str,
        options: impl IntoIterator<Item = (String, String)>,
    ) -> Self {
        Self { label, options: options.into_iter().collect() }
    }
}

#[component]
pub(super) fn Select(props: &Props) -> Html {
    let node = use_node_ref();
    // Once the user has chosen, the `selected` attribute no longer moves the selection.
    use_effect({
        let (node, value) = (node.clone(), props.value.clone());
        move || _ = node.cast::<HtmlSelectElement>().map(|select| select.set_value(&value))
    });
    let onchange = props
        .onchange
        .reform(|event: Event| event.target_unchecked_into::<HtmlSelectElement>().value());
    let groups = props.groups.iter().filter(|group| !group.options.is_empty()).map(|group| {
        let options = group.options.iter().map(|(value, text)| {
            html! { <option value={value.clone()}>{text}</option> }
        });
        match group.label {
            "" => options.collect(),
            label => html! { <optgroup {label}>{for options}</optgroup> },
        }
    });
    let disabled = props.groups.iter().all(|group| group.options.is_empty());
    html! {
        <label class="select">
            <span>{props.label}</span>
            <select ref={node} aria-label={props.label} {onchange} {disabled}>{for groups}</select>
        </label>
    }
}
