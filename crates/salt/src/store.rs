//! The pillar and the grains of one minion, which may be known only in part.

use std::rc::Rc;

use flushline_guard::Guard;
use flushline_jinja::{Unknown, Value};

use crate::data;
use crate::deploy::PillarLine;
use crate::effects::GrainWrite;

#[derive(Clone)]
pub(crate) struct Store {
    name: &'static str,
    known: Value,
    /// Whether a missing key is undefined. If false, a missing key is unknown.
    pub(crate) is_complete: bool,
}

pub(crate) enum Found {
    Value(Value),
    Unset,
    Unknown(Unknown),
}

#[derive(Clone)]
pub(crate) struct Minion {
    pub(crate) id: Rc<str>,
    pub(crate) grains: Store,
    pub(crate) pillar: Store,
    /// Its ID is made up, so it says nothing of which globs match.
    pub(crate) is_stand_in: bool,
    /// The changes that steps have made to its grains, each with its guard.
    pub(crate) writes: Vec<(GrainWrite, Guard)>,
    /// In a deployment, where the files of its pillar set each value.
    pub(crate) pillar_lines: Rc<[PillarLine]>,
}

impl Store {
    pub(crate) fn unknown(name: &'static str) -> Self {
        Self { name, known: data::empty_map(), is_complete: false }
    }

    pub(crate) fn merge(&mut self, over: &Value) {
        self.known = data::merged(&self.known, over, false);
    }

    /// Sets what is at a path, and says nothing of the keys beside it.
    pub(crate) fn set(&mut self, path: &[&str], value: Value) {
        let nested = (1..path.len()).rev().fold(value, |value, depth| {
            let rest = (!self.is_complete).then(|| self.stand_in(&path[..depth]).into());
            Value::open_map([(path[depth], value)], rest)
        });
        self.merge(&Value::map(path.first().map(|key| (*key, nested))));
    }

    pub(crate) fn find(&self, path: &[&str]) -> Found {
        let (mut value, mut is_open) = (&self.known, !self.is_complete);
        for (depth, key) in path.iter().enumerate() {
            value = match (data::step_into(value, key), value) {
                (Some(Value::Undefined(_)), _) => return Found::Unset,
                (Some(member), _) => member,
                (None, Value::Unknown(unknown)) => {
                    return Found::Unknown(descend((**unknown).clone(), &path[depth..]));
                }
                (None, _) if is_open => return Found::Unknown(self.stand_in(path)),
                (None, _) => return Found::Unset,
            };
            is_open = matches!(value, Value::Map(map) if map.rest.is_some());
        }
        Found::Value(value.clone())
    }

    /// The unknown for what is at a path.
    pub(crate) fn stand_in(&self, path: &[&str]) -> Unknown {
        descend(Unknown::named(self.name, ()), path)
    }

    pub(crate) fn whole(&self) -> Value {
        let Value::Map(map) = &self.known else { return self.known.clone() };
        let entries = map.iter().filter(|it| !it.1.is_undefined());
        let rest = (!self.is_complete).then(|| self.stand_in(&[]).into());
        Value::open_map(entries.map(|(key, value)| (key.clone(), value.clone())), rest)
    }
}

impl Minion {
    pub(crate) fn unknown(id: &str) -> Self {
        let mut grains = Store::unknown("grains");
        grains.set(&["id"], id.into());
        Self {
            id: id.into(),
            grains,
            pillar: Store::unknown("pillar"),
            is_stand_in: false,
            writes: Vec::new(),
            pillar_lines: Rc::default(),
        }
    }

    pub(crate) fn store(&self, name: &str) -> &Store {
        if name == self.grains.name { &self.grains } else { &self.pillar }
    }

    pub(crate) fn store_mut(&mut self, name: &str) -> &mut Store {
        if name == self.grains.name { &mut self.grains } else { &mut self.pillar }
    }
}

fn descend(from: Unknown, path: &[&str]) -> Unknown {
    path.iter().fold(from, |owner, key| Unknown::member(&owner.into(), &(*key).into()))
}

/// Splits a label such as `pillar.a['b-c']` into store and keys. Returns `None` for other labels.
pub(crate) fn path_in(label: &str) -> Option<(&str, Vec<&str>)> {
    let (store, mut rest) = label.split_at(label.find(['.', '['])?);
    let mut keys = Vec::new();
    while !rest.is_empty() {
        let (key, tail) = match rest.strip_prefix('.') {
            Some(name) => {
                let end = name.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
                name.split_at(end.unwrap_or(name.len()))
            }
            None => rest.strip_prefix("['")?.split_once("']")?,
        };
        keys.push(Some(key).filter(|it| !it.is_empty())?);
        rest = tail;
    }
    matches!(store, "pillar" | "grains").then_some((store, keys))
}
