use std::cell::{OnceCell, RefCell};
use std::hash::{BuildHasher, Hash, Hasher};
use std::rc::Rc;

use flushline_guard::Guard;

use crate::ast::Macro;
use crate::containers::{ContentFlags, Entries, Sequence};
use crate::date::Date;
use crate::range::Range;
use crate::{Error, Key, List, Map, Result, Template, Undefined, Unknown};

#[derive(Clone, Debug)]
pub enum Value {
    /// An undefined value, with the reason to report if it is used.
    Undefined(Undefined),
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Rc<str>),
    Date(Date),
    List(Rc<List>),
    Map(Rc<Map>),
    Unknown(Rc<Unknown>),
    /// One of several values, under guards that exclude each other. Never nested directly.
    Choice(Rc<[(Guard, Value)]>),
    /// Text that is rendered when it is read.
    Template(Rc<Template>),
    /// A container that the running template may change in place.
    Cell(Rc<RefCell<Value>>),
    /// A range whose numbers have not been listed. It never leaves the template that made it.
    Range(Rc<Range>),
    Proxy(Rc<Proxy>),
    Macro(Rc<Macro>),
    /// A method that was named but not called.
    Method(Rc<str>),
}

/// A mapping too costly to build, whose members the [`Scope`](crate::Scope) supplies on demand.
#[derive(Debug, Hash)]
pub struct Proxy {
    pub name: &'static str,
    pub key: Option<Rc<str>>,
}

impl Value {
    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Self::sequence(items.into_iter().collect(), Sequence::List)
    }

    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Self {
        Self::sequence(items.into_iter().collect(), Sequence::Tuple)
    }

    /// The same list, where its order is unknown. Anything else is returned as it is.
    #[must_use]
    pub fn unordered(&self) -> Self {
        match self {
            Self::List(list) => Self::sequence(list.to_vec(), Sequence::Unordered),
            _ => self.clone(),
        }
    }

    /// Whether it is a list whose order is unknown.
    pub fn is_unordered(&self) -> bool {
        matches!(self, Self::List(list) if list.kind == Sequence::Unordered)
    }

    /// Whether it is, or holds at any depth, a list whose order is unknown.
    pub fn holds_unordered(&self) -> bool {
        self.holds().unordered
    }

    /// A tuple, a range or a view as a list. Anything else is returned as it is.
    pub(crate) fn listed(&self) -> Self {
        match self {
            Self::List(list) if self.type_name() != "list" => Self::list(list.iter().cloned()),
            _ => self.clone(),
        }
    }

    pub(crate) fn sequence(items: Vec<Value>, kind: Sequence) -> Self {
        let has_one_order = || items.windows(2).all(|pair| pair[0].is_identical_to(&pair[1]));
        let kind =
            if kind == Sequence::Unordered && has_one_order() { Sequence::List } else { kind };
        let mut holds = ContentFlags::inside(items.iter());
        holds.unordered |= kind == Sequence::Unordered;
        holds.python_types |= kind.is_tuple() || kind.is_lazy();
        Self::List(Rc::new(List {
            items,
            kind,
            holds,
            fingerprint: OnceCell::new(),
            identity: OnceCell::new(),
            name: OnceCell::new(),
        }))
    }

    pub fn map<K: Into<Key>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::open_map(entries, None)
    }

    /// A mapping with further keys that `rest` stands for. An undefined entry rules a key out.
    pub fn open_map<K: Into<Key>>(
        entries: impl IntoIterator<Item = (K, Value)>,
        rest: Option<Rc<Unknown>>,
    ) -> Self {
        let entries: Entries =
            entries.into_iter().map(|(key, value)| (key.into(), value)).collect();
        let mut holds = ContentFlags::inside(entries.values());
        if let Some(rest) = &rest {
            (holds.uncertain, holds.undefined) = (true, false);
            holds.volatile |= rest.is_volatile;
        }
        Self::Map(Rc::new(Map {
            entries,
            rest,
            holds,
            fingerprint: OnceCell::new(),
            identity: OnceCell::new(),
            name: OnceCell::new(),
        }))
    }

    pub fn proxy(name: &'static str, key: Option<Rc<str>>) -> Self {
        Self::Proxy(Rc::new(Proxy { name, key }))
    }

    pub fn undefined(name: &str) -> Self {
        Self::Undefined(Undefined::Variable(name.into()))
    }

    /// An undefined value that is not a variable. Using it fails with this message.
    pub fn missing(message: impl Into<Rc<str>>) -> Self {
        Self::Undefined(Undefined::Other(message.into()))
    }

    /// Text from a project's file: a template if it has Jinja's marks.
    pub fn written(text: Rc<str>) -> Self {
        if crate::is_template(&text) {
            Self::Template(Rc::new(Template::inline(text)))
        } else {
            Self::Text(text)
        }
    }

    pub(crate) fn holds(&self) -> ContentFlags {
        let plain = ContentFlags { weight: 1, ..ContentFlags::default() };
        match self {
            Self::List(list) => list.holds,
            Self::Map(map) => map.holds,
            Self::Text(text) => ContentFlags { weight: 1 + text.len() / 16, ..plain },
            Self::Undefined(why) => {
                ContentFlags { undefined: *why != Undefined::MissingElse, ..plain }
            }
            Self::Date(_) => ContentFlags { python_types: true, ..plain },
            Self::Template(_) | Self::Range(_) => ContentFlags { deferred: true, ..plain },
            Self::Cell(_) => ContentFlags { deferred: true, cells: true, ..plain },
            Self::Unknown(it) => {
                ContentFlags { uncertain: true, volatile: it.is_volatile, ..plain }
            }
            Self::Proxy(_) => ContentFlags { uncertain: true, ..plain },
            Self::Choice(options) => {
                let inner = ContentFlags::inside(options.iter().map(|option| &option.1));
                ContentFlags { uncertain: true, undefined: false, ..inner }
            }
            _ => plain,
        }
    }

    /// Where a container keeps the name of the variable that first held it, for use in labels.
    pub(crate) fn name_slot(&self) -> Option<&OnceCell<Rc<str>>> {
        match self {
            Self::List(list) => Some(&list.name),
            Self::Map(map) if map.rest.is_none() => Some(&map.name),
            _ => None,
        }
    }

    /// Whether no part of it is unknown or a choice.
    pub fn is_known(&self) -> bool {
        !self.holds().uncertain
    }

    /// Whether some part of it is different in every run.
    pub fn is_volatile(&self) -> bool {
        self.holds().volatile
    }

    /// Whether some part of it has yet to be rendered.
    pub fn is_deferred(&self) -> bool {
        self.holds().deferred
    }

    pub fn is_undefined(&self) -> bool {
        matches!(self, Self::Undefined(_))
    }

    /// Refuses a value too large or too deep to walk.
    pub(crate) fn within_limits(self) -> Result<Self> {
        const MAX_WEIGHT: usize = 1_000_000;
        const MAX_DEPTH: usize = 120;
        match self.holds() {
            ContentFlags { weight, .. } if weight > MAX_WEIGHT => {
                Err(Error::limit(format!("a value has more than {MAX_WEIGHT} parts")))
            }
            ContentFlags { depth, .. } if depth > MAX_DEPTH => {
                Err(Error::limit(format!("a value is nested more than {MAX_DEPTH} levels deep")))
            }
            _ => Ok(self),
        }
    }

    /// Fails if the value is undefined, or certainly holds an undefined part.
    pub fn require_defined(&self) -> Result<&Self> {
        if self.holds().undefined {
            match self {
                Self::Undefined(why) => return Err(why.clone().into()),
                Self::List(list) => {
                    list.iter().try_for_each(|it| it.require_defined().map(drop))?
                }
                Self::Map(map) => map.values().try_for_each(|it| it.require_defined().map(drop))?,
                _ => {}
            }
        }
        Ok(self)
    }

    /// Equal for values that are the same in type and content, unknowns included.
    pub fn fingerprint(&self) -> u64 {
        fn all<'a>(values: impl Iterator<Item = &'a Value>) -> Vec<u64> {
            values.map(Value::fingerprint).collect()
        }
        match self {
            Self::Undefined(why) => digest(("undefined", *why == Undefined::MissingElse)),
            Self::None => digest("none"),
            Self::Bool(flag) => digest(("bool", flag)),
            Self::Int(number) => digest(("int", number)),
            Self::Float(number) => digest(("float", number.to_bits())),
            Self::Text(text) => digest(("text", text)),
            Self::Date(date) => digest(("date", date)),
            Self::Range(range) => digest(("range", range)),
            Self::List(list) => {
                *list.fingerprint.get_or_init(|| digest((list.kind, all(list.iter()))))
            }
            Self::Map(map) => *map.fingerprint.get_or_init(|| {
                // A sum, because the order of keys makes no difference to equality.
                let entries = map.iter().map(|(key, value)| digest((key, value.fingerprint())));
                digest(("map", entries.fold(0, u64::wrapping_add), map.rest.as_ref().map(|r| r.id)))
            }),
            Self::Unknown(unknown) => unknown.id,
            Self::Choice(options) => {
                let guards: Vec<Guard> = options.iter().map(|option| option.0).collect();
                digest((guards, all(options.iter().map(|option| &option.1))))
            }
            Self::Template(template) => digest(("template", template.source())),
            Self::Cell(cell) => digest(Rc::as_ptr(cell)),
            Self::Proxy(proxy) => digest(proxy),
            Self::Macro(definition) => digest(("macro", definition)),
            Self::Method(name) => digest(("method", name)),
        }
    }

    /// Like [`fingerprint`](Self::fingerprint), but the order of keys counts, as it does in print.
    pub fn identity(&self) -> u64 {
        match self {
            Self::List(list) => *list.identity.get_or_init(|| digest((list.kind, &list.items))),
            Self::Map(map) => *map.identity.get_or_init(|| {
                let rest = digest(("map", map.rest.as_ref().map(|rest| rest.id)));
                map.iter().fold(rest, |sum, (key, it)| digest((sum, key.to_value(), it)))
            }),
            Self::Choice(options) => digest(options),
            _ => self.fingerprint(),
        }
    }

    /// Where a template or a container lies in memory.
    pub fn address(&self) -> *const () {
        match self {
            Self::List(list) => Rc::as_ptr(list).cast(),
            Self::Map(map) => Rc::as_ptr(map).cast(),
            Self::Template(template) => Rc::as_ptr(template).cast(),
            _ => std::ptr::null(),
        }
    }

    /// Whether the two are indistinguishable, including the order of keys and error messages.
    pub fn is_identical_to(&self, other: &Self) -> bool {
        fn all<T>(
            one: impl ExactSizeIterator<Item = T>,
            other: impl ExactSizeIterator<Item = T>,
            same: impl Fn(T, T) -> bool,
        ) -> bool {
            one.len() == other.len() && one.zip(other).all(|(a, b)| same(a, b))
        }
        match (self, other) {
            _ if !self.address().is_null() && self.address() == other.address() => true,
            (Self::Undefined(a), Self::Undefined(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::None, Self::None) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Date(a), Self::Date(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Unknown(a), Self::Unknown(b)) => a.is_identical_to(b),
            (Self::Proxy(a), Self::Proxy(b)) => (a.name, &a.key) == (b.name, &b.key),
            (Self::List(a), Self::List(b)) => {
                a.kind == b.kind && all(a.iter(), b.iter(), Self::is_identical_to)
            }
            (Self::Map(a), Self::Map(b)) => {
                a.rest.as_ref().map(|it| it.id) == b.rest.as_ref().map(|it| it.id)
                    && all(a.iter(), b.iter(), |a, b| a.0 == b.0 && a.1.is_identical_to(b.1))
            }
            (Self::Choice(a), Self::Choice(b)) => {
                all(a.iter(), b.iter(), |a, b| a.0 == b.0 && a.1.is_identical_to(&b.1))
            }
            _ => false,
        }
    }

    /// Python's name for the type.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Undefined(_) => "undefined",
            Self::None => "NoneType",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Float(_) => "float",
            Self::Text(_) | Self::Template(_) => "str",
            Self::Date(_) => "date",
            Self::List(list) => list.kind.type_name(),
            Self::Range(_) => "range",
            Self::Map(_) | Self::Proxy(_) => "dict",
            Self::Unknown(_) | Self::Choice(_) | Self::Cell(_) => "unknown",
            Self::Macro(_) | Self::Method(_) => "function",
        }
    }

    /// The error for finding this value where `wanted` was needed.
    pub fn mismatch(&self, wanted: &str) -> Error {
        match self {
            Self::Undefined(why) => why.clone().into(),
            Self::Unknown(_) | Self::Choice(_) | Self::Proxy(_) => Error::undecided(),
            _ => Error::failed(format!("expected {wanted}, not {}", self.type_name())),
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn text(&self) -> Result<&str> {
        self.as_text().ok_or_else(|| self.mismatch("text"))
    }

    pub fn int(&self) -> Result<i64> {
        match self {
            Self::Int(number) => Ok(*number),
            Self::Bool(flag) => Ok(i64::from(*flag)),
            _ => Err(self.mismatch("a whole number")),
        }
    }

    pub fn float(&self) -> Result<f64> {
        match self {
            Self::Float(number) => Ok(*number),
            _ => self.int().map(|number| number as f64).map_err(|_| self.mismatch("a number")),
        }
    }

    /// The mapping, if all its keys are known.
    pub fn closed_map(&self) -> Result<&Map> {
        match self {
            Self::Map(map) if map.rest.is_none() => Ok(map),
            Self::Map(_) => Err(Error::undecided()),
            _ => Err(self.mismatch("a mapping")),
        }
    }

    /// What a `for` loop would visit.
    pub fn items(&self) -> Result<Vec<Value>> {
        match self {
            Self::List(list) => Ok(list.to_vec()),
            Self::Text(text) => Ok(text.chars().map(|c| c.to_string().into()).collect()),
            Self::Map(_) => Ok(self.closed_map()?.keys().map(Key::to_value).collect()),
            _ => Err(self.mismatch("a list")),
        }
    }

    pub fn to_key(&self) -> Result<Key> {
        match self {
            Self::None => Ok(Key::None),
            Self::Bool(flag) => Ok(Key::Bool(*flag)),
            Self::Int(number) => Ok(Key::Int(*number)),
            Self::Float(number) => Ok(Key::Float(number.to_bits())),
            Self::Text(text) => Ok(Key::Text(text.clone())),
            Self::List(list) if list.kind.is_tuple() => Err(Error::undecided()),
            Self::Date(_) => Err(Error::undecided()),
            _ => Err(self.mismatch("a key")),
        }
    }

    /// Python's truthiness. Fails if that depends on an unknown.
    pub fn is_truthy(&self) -> Result<bool> {
        match self {
            Self::Undefined(Undefined::MissingElse) | Self::None => Ok(false),
            Self::Bool(flag) => Ok(*flag),
            Self::Int(number) => Ok(*number != 0),
            Self::Float(number) => Ok(*number != 0.0),
            Self::Text(text) => Ok(!text.is_empty()),
            Self::List(list) => Ok(!list.is_empty()),
            Self::Map(map) if !map.is_empty() => Ok(true),
            Self::Map(_) => self.closed_map().map(|_| false),
            Self::Date(_) | Self::Macro(_) | Self::Method(_) | Self::Proxy(_) => Ok(true),
            _ => Err(self.mismatch("a value")),
        }
    }

    /// The same container with each direct member changed. Anything else is returned as it is.
    pub fn map_members(&self, mut change: impl FnMut(&Value) -> Result<Value>) -> Result<Value> {
        Ok(match self {
            Self::List(list) => {
                Self::sequence(list.iter().map(change).collect::<Result<_>>()?, list.kind)
            }
            Self::Map(map) => {
                let entries = map.iter().map(|(key, value)| Ok((key.clone(), change(value)?)));
                Self::open_map(entries.collect::<Result<Vec<_>>>()?, map.rest.clone())
            }
            _ => self.clone(),
        })
    }
}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.identity());
    }
}

pub fn digest(content: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(content)
}

macro_rules! value_from {
    ($($source:ty => $convert:expr),* $(,)?) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Self {
                $convert(source)
            }
        }
    )*};
}

value_from! {
    bool => Value::Bool,
    i64 => Value::Int,
    usize => |count| Value::Int(count as i64),
    f64 => Value::Float,
    Rc<str> => Value::Text,
    &str => |text| Value::Text(Rc::from(text)),
    String => |text| Value::Text(Rc::from(text)),
    Unknown => |unknown| Value::Unknown(Rc::new(unknown)),
}
