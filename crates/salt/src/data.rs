//! Salt's rules for looking up and merging nested data.

use flushline_jinja::{Key, Value, python};
use flushline_source::yaml::{Kind, Node};

pub(crate) fn empty_map() -> Value {
    Value::map::<Key>([])
}

pub(crate) fn from_yaml(node: &Node) -> Value {
    match &node.kind {
        Kind::Null | Kind::Encrypted(_) => Value::None,
        Kind::Bool(flag) => (*flag).into(),
        Kind::Int(number) => (*number).into(),
        Kind::Float(number) => (*number).into(),
        Kind::Text(text) | Kind::Verbatim(text) => text.clone().into(),
        Kind::List(items) => Value::list(items.iter().map(from_yaml)),
        Kind::Map(entries) => {
            Value::map(entries.iter().map(|(key, value)| {
                (from_yaml(key).to_key().unwrap_or(Key::None), from_yaml(value))
            }))
        }
    }
}

pub(crate) fn field<'v>(value: &'v Value, name: &str) -> Option<&'v Value> {
    let Value::Map(map) = value else { return None };
    map.field(name)
}

/// The items of a list, none for null, and otherwise the value alone.
pub(crate) fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::List(items) => items,
        Value::None => &[],
        _ => std::slice::from_ref(value),
    }
}

/// One step of a path such as `a:0:b`. A key is also looked for in the mappings of a list.
pub(crate) fn step_into<'v>(value: &'v Value, key: &str) -> Option<&'v Value> {
    match (value, key.parse::<i64>()) {
        (Value::Map(map), Ok(number)) => map.field(key).or_else(|| map.get(&Key::Int(number))),
        (Value::List(items), Ok(index)) => items
            .get(usize::try_from(if index < 0 { index + items.len() as i64 } else { index }).ok()?),
        (Value::List(items), Err(_)) => items.iter().find_map(|item| field(item, key)),
        _ => field(value, key),
    }
}

/// The members at any depth that are no mappings, or empty ones, each with its path of keys.
pub(crate) fn leaves(mapping: &Value) -> Vec<(Vec<String>, Value)> {
    let Value::Map(map) = mapping else { return Vec::new() };
    let mut found = Vec::new();
    for (key, member) in map.iter() {
        let mut inner = leaves(member);
        inner.extend(inner.is_empty().then(|| (Vec::new(), member.clone())));
        inner.iter_mut().for_each(|it| it.0.insert(0, python::str(&key.to_value())));
        found.extend(inner);
    }
    found
}

/// A deep merge, in which `over` overrides `under`.
pub(crate) fn merged(under: &Value, over: &Value, merge_lists: bool) -> Value {
    match (under, over) {
        (Value::Map(under), Value::Map(over)) => {
            let mut entries = (***under).clone();
            for (key, value) in over.iter() {
                let both = entries.get(key).map(|old| merged(old, value, merge_lists));
                entries.insert(key.clone(), both.unwrap_or_else(|| value.clone()));
            }
            Value::open_map(entries, under.rest.clone().or_else(|| over.rest.clone()))
        }
        (Value::List(old), Value::List(new)) if merge_lists => {
            let fresh = new.iter().filter(|it| !old.iter().any(|old| python::equal(old, it)));
            Value::list(old.iter().chain(fresh).cloned())
        }
        _ => over.clone(),
    }
}

/// The value with every mapping closed, so that it has no unknown keys.
pub(crate) fn closed(value: &Value) -> Value {
    match value {
        Value::Map(map) if !value.is_known() => {
            Value::map(map.iter().map(|(key, value)| (key.clone(), closed(value))))
        }
        _ => value.clone(),
    }
}
