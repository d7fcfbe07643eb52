//! Lists, mappings and their keys.

use std::cell::OnceCell;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use indexmap::{Equivalent, IndexMap};
use rustc_hash::FxBuildHasher;

use crate::range::Range;
use crate::{Unknown, Value};

/// What a value contains at any depth. Containers cache this.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ContentFlags {
    pub(crate) deferred: bool,
    pub(crate) cells: bool,
    pub(crate) uncertain: bool,
    pub(crate) undefined: bool,
    pub(crate) volatile: bool,
    /// A list whose order is unknown.
    pub(crate) unordered: bool,
    /// A tuple, a range, a view of a mapping or a date.
    pub(crate) python_types: bool,
    /// How many values, counting shared ones each time.
    pub(crate) weight: usize,
    pub(crate) depth: usize,
}

impl ContentFlags {
    pub(crate) fn inside<'a>(values: impl Iterator<Item = &'a Value>) -> Self {
        let empty = Self { weight: 1, depth: 1, ..Self::default() };
        values.map(Value::holds).fold(empty, |sum, one| Self {
            deferred: sum.deferred || one.deferred,
            cells: sum.cells || one.cells,
            uncertain: sum.uncertain || one.uncertain,
            undefined: sum.undefined || one.undefined,
            volatile: sum.volatile || one.volatile,
            unordered: sum.unordered || one.unordered,
            python_types: sum.python_types || one.python_types,
            weight: sum.weight.saturating_add(one.weight),
            depth: sum.depth.max(one.depth + 1),
        })
    }
}

/// The Python type that a [`List`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sequence {
    List,
    /// A list whose order is unknown.
    Unordered,
    Tuple,
    /// A tuple from `groupby`, whose two members are also called `grouper` and `list`.
    Group,
    Range(Range),
    /// What `keys()`, `values()` or `items()` gives, with the name of its type.
    View(&'static str),
}

impl Sequence {
    pub(crate) fn is_tuple(self) -> bool {
        matches!(self, Self::Tuple | Self::Group)
    }

    /// Whether Python prints it without listing its items as a literal.
    pub(crate) fn is_lazy(self) -> bool {
        matches!(self, Self::Range(_) | Self::View(_))
    }

    pub(crate) fn type_name(self) -> &'static str {
        match self {
            Self::List | Self::Unordered => "list",
            Self::Tuple | Self::Group => "tuple",
            Self::Range(_) => "range",
            Self::View(name) => name,
        }
    }
}

#[derive(Debug)]
pub struct List {
    pub(crate) items: Vec<Value>,
    pub(crate) kind: Sequence,
    pub(crate) holds: ContentFlags,
    pub(crate) fingerprint: OnceCell<u64>,
    pub(crate) identity: OnceCell<u64>,
    pub(crate) name: OnceCell<Rc<str>>,
}

impl Deref for List {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.items
    }
}

pub(crate) type Entries = IndexMap<Key, Value, FxBuildHasher>;

#[derive(Debug)]
pub struct Map {
    pub(crate) entries: Entries,
    /// If set, the mapping has further unknown keys.
    pub rest: Option<Rc<Unknown>>,
    pub(crate) holds: ContentFlags,
    pub(crate) fingerprint: OnceCell<u64>,
    pub(crate) identity: OnceCell<u64>,
    pub(crate) name: OnceCell<Rc<str>>,
}

impl Map {
    pub fn field(&self, name: &str) -> Option<&Value> {
        self.entries.get(&Name(name))
    }

    /// The value for a key. Python takes `1`, `1.0` and `True` for the same key.
    pub(crate) fn find(&self, key: &Key) -> Option<&Value> {
        self.entries.get(key).or_else(|| {
            let number = key.to_value().float().ok().filter(|it| it.fract() == 0.0)?;
            let flag = (number == 0.0 || number == 1.0).then_some(Key::Bool(number == 1.0));
            let spellings = [Key::Int(number as i64), Key::Float(number.to_bits())];
            spellings.into_iter().chain(flag).find_map(|key| self.entries.get(&key))
        })
    }
}

impl Deref for Map {
    type Target = Entries;

    fn deref(&self) -> &Entries {
        &self.entries
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Key {
    None,
    Bool(bool),
    Int(i64),
    /// The bits of a float.
    Float(u64),
    Text(Rc<str>),
}

/// Looks up a text key without allocating one.
#[derive(Hash)]
struct Name<'a>(&'a str);

impl Equivalent<Key> for Name<'_> {
    fn equivalent(&self, key: &Key) -> bool {
        matches!(key, Key::Text(text) if **text == *self.0)
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::None => {}
            Self::Bool(flag) => flag.hash(state),
            Self::Int(number) => number.hash(state),
            Self::Float(bits) => bits.hash(state),
            Self::Text(text) => Name(text).hash(state),
        }
    }
}

impl Key {
    pub fn to_value(&self) -> Value {
        match self {
            Self::None => Value::None,
            Self::Bool(flag) => Value::Bool(*flag),
            Self::Int(number) => Value::Int(*number),
            Self::Float(bits) => Value::Float(f64::from_bits(*bits)),
            Self::Text(text) => Value::Text(text.clone()),
        }
    }
}

impl From<&str> for Key {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}
