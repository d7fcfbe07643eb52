use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::Arc;

use flushline_jinja::{Key, Unknown, Value};
use flushline_source::yaml::{Kind, Node};
use flushline_source::{Location, Note};
use indexmap::IndexMap;
use indexmap::map::RawEntryApiV1;
use rustc_hash::FxBuildHasher;

use super::at;

/// Variables from one place, in written order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Vars {
    entries: IndexMap<Rc<str>, Var, FxBuildHasher>,
    marks: Marks,
}

/// A Bloom filter with two bits for each name. Most lookups miss, and then skip the hash table.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Marks(u128);

impl Marks {
    pub(crate) fn allow(self, name: Name<'_>) -> bool {
        self.0 & name.marks == name.marks
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Var {
    pub(crate) value: Value,
    pub(crate) at: Option<Location>,
}

/// A name that is hashed once, to be looked for in many places.
#[derive(Clone, Copy)]
pub(crate) struct Name<'a> {
    text: &'a str,
    hash: u64,
    marks: u128,
}

impl<'a> Name<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let hash = FxBuildHasher.hash_one(text);
        Self { text, hash, marks: 1 << (hash % 128) | 1 << (hash / 128 % 128) }
    }
}

impl Vars {
    /// Reads a mapping, or a list of mappings.
    pub(crate) fn parse(node: &Node, file: &Arc<str>) -> Result<Self, Note> {
        let mut vars = Self::default();
        for part in node.one_or_many() {
            let refuse = || {
                at(file, part).note(format!("variables must be a mapping, not {}", part.describe()))
            };
            for (key, value) in part.as_map().ok_or_else(refuse)? {
                let name = key.to_text().unwrap_or_default();
                vars.set(&name, value_of(value, file), Some(at(file, key)));
            }
        }
        Ok(vars)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Var> {
        self.entries.get(name)
    }

    pub(crate) fn value(&self, name: &str) -> Option<&Value> {
        self.get(name).map(|var| &var.value)
    }

    pub(crate) fn find(&self, name: Name<'_>) -> Option<&Var> {
        if !self.marks.allow(name) {
            return None;
        }
        Some(self.entries.raw_entry_v1().from_key_hashed_nocheck(name.hash, name.text)?.1)
    }

    pub(crate) fn set(&mut self, name: &str, value: Value, at: Option<Location>) {
        self.marks.0 |= Name::new(name).marks;
        self.entries.insert(name.into(), Var { value, at });
    }

    pub(crate) fn remove(&mut self, name: &str) {
        self.entries.shift_remove(name);
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        self.marks.0 |= other.marks.0;
        self.entries.extend(other.entries.iter().map(|(name, var)| (name.clone(), var.clone())));
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Rc<str>, &Var)> {
        self.entries.iter()
    }

    pub(crate) fn marks(&self) -> Marks {
        self.marks
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn to_value(&self) -> Value {
        Value::map(self.iter().map(|(name, var)| (Key::Text(name.clone()), var.value.clone())))
    }
}

/// The items of a list, or any other value as a single item.
pub(crate) fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::List(items) => items,
        one => std::slice::from_ref(one),
    }
}

/// The node as a value whose templates are yet to be rendered.
pub(crate) fn value_of(node: &Node, file: &str) -> Value {
    match &node.kind {
        Kind::Null => Value::None,
        Kind::Bool(flag) => Value::Bool(*flag),
        Kind::Int(number) => Value::Int(*number),
        Kind::Float(number) => Value::Float(*number),
        Kind::Text(text) if node.is_plain => Value::unquoted(text.clone()),
        Kind::Text(text) => Value::written(text.clone()),
        Kind::Verbatim(text) => Value::Text(text.clone()),
        Kind::Encrypted(ciphertext) => {
            let label = format!("(the vault value at {file}:{})", node.line);
            // A shared copy of a project has no ciphertexts, and its values must still differ.
            let place = ciphertext.is_empty().then_some(&label);
            let digits: String = ciphertext.split_whitespace().collect();
            Unknown::identified(&label, ("vault", digits, place)).into()
        }
        Kind::List(items) => Value::list(items.iter().map(|item| value_of(item, file))),
        Kind::Map(entries) => Value::map(entries.iter().map(|(key, value)| {
            let key = match &key.kind {
                Kind::Text(text) => Key::Text(text.clone()),
                _ => value_of(key, file).to_key().unwrap_or(Key::None),
            };
            (key, value_of(value, file))
        })),
    }
}
