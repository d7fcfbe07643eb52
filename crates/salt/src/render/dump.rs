//! Writes values as YAML and JSON. The data matches Salt's, but the layout may differ.

use flushline_jinja::{Result, Value, python};
use flushline_source::yaml;

pub(crate) fn json(value: &Value, indent: Option<i64>, sort_keys: bool) -> Result<String> {
    // Placeholders must stay unescaped, because the text may never be parsed as JSON.
    let text = python::to_json(value, indent, sort_keys)?;
    Ok(text.replace("\\ue000", "\u{e000}").replace("\\ue001", "\u{e001}"))
}

pub(crate) fn yaml(value: &Value, is_flow: bool) -> String {
    if is_flow { flow(value) } else { block(value).join("\n") }
}

pub(crate) fn with_sorted_keys(value: &Value) -> Value {
    match value {
        Value::List(items) => Value::list(items.iter().map(with_sorted_keys)),
        Value::Map(map) => {
            let mut entries: Vec<_> =
                map.iter().map(|it| (it.0.clone(), with_sorted_keys(it.1))).collect();
            entries.sort_by_cached_key(|it| python::str(&it.0.to_value()));
            Value::map(entries)
        }
        _ => value.clone(),
    }
}

fn flow(value: &Value) -> String {
    match value {
        Value::List(items) => {
            format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", "))
        }
        Value::Map(map) => {
            let entries = map
                .iter()
                .map(|(key, value)| format!("{}: {}", flow(&key.to_value()), flow(value)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
        Value::Text(text) if is_plain(text) => text.to_string(),
        Value::Text(text) if !text.contains(char::is_control) => yaml::single_quoted(text),
        _ => scalar(value),
    }
}

fn block(value: &Value) -> Vec<String> {
    let is_nested =
        |it: &Value| matches!(it, Value::List(_) | Value::Map(_)) && it.is_truthy() == Ok(true);
    let mut lines = Vec::new();
    match value {
        Value::List(items) if is_nested(value) => {
            for (index, line) in items.iter().flat_map(|item| block(item).into_iter().enumerate()) {
                lines.push(format!("{} {line}", if index == 0 { '-' } else { ' ' }));
            }
        }
        Value::Map(map) if is_nested(value) => {
            for (key, member) in map.iter().map(|it| (flow(&it.0.to_value()), it.1)) {
                if is_nested(member) {
                    let margin = if matches!(member, Value::Map(_)) { "  " } else { "" };
                    lines.push(format!("{key}:"));
                    lines.extend(block(member).iter().map(|line| format!("{margin}{line}")));
                } else {
                    lines.push(format!("{key}: {}", flow(member)));
                }
            }
        }
        _ => lines.push(flow(value)),
    }
    lines
}

/// A YAML scalar, with text in double quotes.
pub(super) fn scalar(value: &Value) -> String {
    match value {
        Value::None | Value::Undefined(_) => "null".into(),
        Value::Bool(flag) => flag.to_string(),
        Value::Int(_) | Value::Float(_) => python::str(value),
        _ => yaml::double_quoted(&python::str(value)),
    }
}

fn is_plain(text: &str) -> bool {
    let is_safe = |c: char| {
        !c.is_ascii() && !c.is_control() || c.is_ascii_alphanumeric() || " _-./".contains(c)
    };
    let could_be_more =
        text.len() <= 5 || !text.starts_with(|c: char| c.is_alphabetic() || c == '/');
    text.chars().all(is_safe)
        && text.trim() == text
        && (!could_be_more || yaml::parse(text).is_ok_and(|it| it.as_text() == Some(text)))
}
