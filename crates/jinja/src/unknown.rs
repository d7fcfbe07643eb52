//! Values that cannot be known, with an identity and a label.

use std::hash::Hash;
use std::rc::Rc;

use flushline_guard::{Comparison, Conversion, Guard, Logic, Relation, Subject, Term};
use flushline_source::words::is_identifier;

use crate::value::digest;
use crate::{Args, Value, clock, python};

/// A longer label is unreadable, so it is cut or replaced by the name of its variable.
const MAX_LABEL: usize = 90;

/// Two unknowns with one `id` are the same value, so conditions on them are related.
#[derive(Clone, Debug)]
pub struct Unknown {
    pub(crate) id: u64,
    pub(crate) label: Rc<str>,
    pub(crate) term: Term,
    pub(crate) binding: Binding,
    /// It may turn out to be undefined.
    pub(crate) optional: bool,
    /// A user sets it, so it is taken to be true exactly when `| bool` of it is.
    pub(crate) is_setting: bool,
    /// The label does not say what it is.
    pub(crate) vague: bool,
    /// If it is text of which some parts are known: those parts.
    pub(crate) parts: Option<Rc<[Part]>>,
    /// If it is the length of another unknown: that one.
    pub(crate) length_of: Option<Rc<Unknown>>,
    /// If it stands for a choice: the options of that choice.
    pub(crate) options: Option<Rc<[(Guard, Value)]>>,
    /// It is different in every run, as the time is.
    pub(crate) is_volatile: bool,
    /// It is set if the options are texts.
    pub(crate) hole: Option<Hole>,
}

/// A part of a text that is printed in one of several ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hole {
    /// It is exactly one of its options.
    Branch,
    /// It must not be replaced by its options: they are too complex, or show one pass of a loop.
    Summary,
}

#[derive(Clone, Debug)]
pub enum Part {
    Text(Rc<str>),
    Unknown(Rc<Unknown>),
}

/// The precedence of a label, which decides where it needs brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Binding {
    Operator,
    Filter,
    Primary,
}

impl Unknown {
    /// An unknown that reads as `name`. It is the same as any other with this name and `identity`.
    pub fn named(name: &str, identity: impl Hash) -> Self {
        Self::new(digest((name, identity)), name, Binding::Primary, false)
    }

    /// Like [`named`](Self::named), but `identity` alone decides which unknown it is. It stays the
    /// same when an edit changes the label.
    pub fn identified(label: &str, identity: impl Hash) -> Self {
        Self::new(digest(identity), label, Binding::Primary, false)
    }

    /// A variable that a user may or may not have set.
    pub fn setting(name: &str) -> Self {
        Self { is_setting: true, ..Self::named(name, "setting").optional() }
    }

    /// A variable with this default, which a user may have overridden.
    pub fn overridable(name: &str, default: &Value) -> Self {
        Self { is_setting: true, ..Self::named(name, default.fingerprint()) }
    }

    fn new(id: u64, label: &str, binding: Binding, vague: bool) -> Self {
        let excess = (label.len() > MAX_LABEL).then(|| label.char_indices().nth(MAX_LABEL));
        let (label, vague): (Rc<str>, _) = match excess.flatten() {
            Some((cut, _)) => (format!("{}…", &label[..cut]).into(), true),
            None => (label.into(), vague),
        };
        Self {
            id,
            term: Term::variable(&label),
            label,
            binding,
            optional: false,
            is_setting: false,
            vague,
            parts: None,
            length_of: None,
            options: None,
            is_volatile: false,
            hole: None,
        }
    }

    #[must_use]
    pub fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    /// An unknown that reads the same, but is another one for each `input`.
    #[must_use]
    pub fn depending_on(self, input: impl Hash) -> Self {
        Self { id: digest((self.id, input)), ..self }
    }

    /// Another unknown in each [run](crate::Memo::run). Unless it is coarse, as the year is, its
    /// value is sure to differ too.
    #[must_use]
    pub fn in_run(self, run: u32, is_coarse: bool) -> Self {
        Self { is_volatile: !is_coarse, ..self.depending_on(("run", run)) }
    }

    /// It is volatile if `source` is.
    #[must_use]
    pub fn as_volatile_as(self, source: &Value) -> Self {
        Self { is_volatile: source.is_volatile(), ..self }
    }

    /// The same value, for where it is known to be defined.
    #[must_use]
    pub fn defined(&self) -> Self {
        Self { optional: false, ..self.clone() }
    }

    pub(crate) fn is_identical_to(&self, other: &Self) -> bool {
        (self.id, self.optional, &self.label) == (other.id, other.optional, &other.label)
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    /// The options of the choice that it stands for, if it stands for one.
    pub fn options(&self) -> Option<&[(Guard, Value)]> {
        self.options.as_deref()
    }

    pub fn is_volatile(&self) -> bool {
        self.is_volatile
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    pub fn term(&self) -> &Term {
        &self.term
    }

    /// The subject that represents it in guards.
    pub fn subject(&self, logic: &Logic) -> Subject {
        logic.subject_with_term(self.id, &self.label, None, &self.term)
    }

    pub fn is_setting(&self) -> bool {
        self.is_setting
    }

    /// Whether it is known to be text.
    pub fn is_text(&self) -> bool {
        self.parts.is_some()
    }

    /// The known text that it starts with.
    pub(crate) fn known_start(&self) -> Option<&str> {
        self.parts.as_ref()?.first()?.as_text()
    }

    pub(crate) fn known_end(&self) -> Option<&str> {
        self.parts.as_ref()?.last()?.as_text()
    }

    /// The text as a pattern. An unknown with no known part is its own only part.
    pub fn pattern(self: &Rc<Self>) -> Rc<[Part]> {
        self.parts.clone().unwrap_or_else(|| Rc::new([Part::Unknown(self.clone())]))
    }

    /// The result of `operation` on values that are not all known.
    pub(crate) fn derived(
        operation: &str,
        inputs: &[&Value],
        label: String,
        binding: Binding,
    ) -> Self {
        let id = inputs.iter().fold(digest(operation), |id, it| digest((id, it)));
        let vague = inputs.iter().any(|input| match input {
            Value::Unknown(unknown) => unknown.vague,
            other => matches!(other, Value::Choice(_)),
        });
        let mut derived = Self::new(id, &label, binding, vague);
        derived.is_volatile = inputs.iter().any(|input| input.is_volatile());
        if let Some(Value::Unknown(first)) =
            inputs.iter().find(|it| matches!(it, Value::Unknown(_)))
        {
            derived.term.variable = first.term.variable.clone();
        }
        derived
    }

    /// Records that this is `input` after a conversion.
    fn converting(self, input: &Value, conversion: Conversion) -> Self {
        let Value::Unknown(input) = input else { return self };
        let (operand, conversion) = (input.label.clone(), Some(conversion));
        Self { term: Term { operand, conversion, ..self.term }, ..self }
    }

    /// Records that this compares `input` with a constant.
    fn comparing(
        self,
        input: &Value,
        relation: Relation,
        constant: &Value,
        is_version: bool,
    ) -> Self {
        match input {
            Value::Unknown(input) if constant.is_known() && input.term.comparison.is_none() => {
                let is_ordered_as_text = !is_version && constant.as_text().is_some();
                let constant = python::str(constant).into();
                let comparison = Some(Comparison { relation, constant, is_ordered_as_text });
                Self { term: Term { comparison, ..input.term.clone() }, ..self }
            }
            _ => self,
        }
    }

    pub(crate) fn binary(left: &Value, operator: &str, right: &Value) -> Self {
        let [first, second] = [left, right].map(|side| operand(side, Binding::Filter));
        let label = format!("{first} {operator} {second}");
        let result = Self::derived(operator, &[left, right], label, Binding::Operator);
        match operator {
            "<" => result.comparing(left, Relation::Less, right, false),
            ">" => result.comparing(left, Relation::Greater, right, false),
            _ => result,
        }
    }

    /// `target.key` or `target[key]`, which are one thing.
    pub fn member(target: &Value, key: &Value) -> Self {
        let owner = operand(target, Binding::Primary);
        let label = match key.as_text().filter(|name| is_identifier(name)) {
            Some(name) => format!("{owner}.{name}"),
            None => format!("{owner}[{}]", operand(key, Binding::Operator)),
        };
        let mut member = Self::derived("member", &[target, key], label, Binding::Primary);
        member.is_volatile &= !key.as_text().is_some_and(clock::is_coarse_member);
        member.optional()
    }

    /// The result of a function.
    pub fn call(name: &str, args: &Args) -> Self {
        let label = format!("{name}({})", args.describe(0));
        Self::derived(&args.signature(name), &args.all(), label, Binding::Primary)
    }

    /// The result of a filter, test or method, whose subject is the first argument.
    pub fn applied(link: &str, name: &str, args: &Args) -> Self {
        let binding = match link {
            "." => Binding::Primary,
            " | " => Binding::Filter,
            _ => Binding::Operator,
        };
        let subject = operand(args.input(), binding.max(Binding::Filter));
        let label = match args.describe(1) {
            rest if rest.is_empty() && link != "." => format!("{subject}{link}{name}"),
            rest => format!("{subject}{link}{name}({rest})"),
        };
        let all = args.all();
        let mut result =
            Self::derived(&args.signature(&format!("{link}{name}")), &all, label, binding);
        result.is_volatile =
            result.is_volatile && !(link == "." && clock::is_coarse_call(name, args));
        match (name, &all[..]) {
            ("lower", [input]) => result.converting(input, Conversion::Lower),
            ("int", [input]) => result.converting(input, Conversion::Int),
            ("version" | "version_compare", [input, version, operator]) => {
                match operator.as_text().and_then(version_relation) {
                    Some(relation) => result.comparing(input, relation, version, true),
                    None => result,
                }
            }
            _ => result,
        }
    }

    /// Text made of these parts, of which at least one is unknown.
    pub(crate) fn joined(parts: Vec<Part>) -> Self {
        let values: Vec<Value> = parts.iter().map(Part::to_value).collect();
        // Each part adds at least four characters to the label, and a long label is cut anyway.
        let shown = values.iter().take(MAX_LABEL / 4 + 2);
        let words: Vec<String> = shown.map(|it| operand(it, Binding::Filter)).collect();
        let inputs: Vec<&Value> = values.iter().collect();
        let text = Self::derived("~", &inputs, words.join(" ~ "), Binding::Operator);
        Self { parts: Some(parts.into()), ..text }
    }

    /// Stands for a value that has grown too intricate to follow.
    pub(crate) fn opaque(value: &Value) -> Self {
        let options = if let Value::Choice(options) = value { Some(options.clone()) } else { None };
        let id = digest(("opaque", value));
        Self {
            options,
            is_volatile: value.is_volatile(),
            ..Self::new(id, "…", Binding::Primary, true)
        }
    }

    /// The same value under another label.
    pub(crate) fn relabelled(&self, label: String, binding: Binding) -> Self {
        let Self { label, term, binding, vague, .. } = Self::new(self.id, &label, binding, false);
        Self { label, term, binding, vague, ..self.clone() }
    }
}

impl Part {
    fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn to_value(&self) -> Value {
        match self {
            Self::Text(text) => Value::Text(text.clone()),
            Self::Unknown(unknown) => Value::Unknown(unknown.clone()),
        }
    }
}

/// The operator of Ansible's `version` test.
fn version_relation(operator: &str) -> Option<Relation> {
    match operator {
        "<" | "lt" => Some(Relation::Less),
        "<=" | "le" => Some(Relation::AtMost),
        "==" | "=" | "eq" => Some(Relation::Equal),
        ">=" | "ge" => Some(Relation::AtLeast),
        ">" | "gt" => Some(Relation::Greater),
        _ => None,
    }
}

/// A value as it reads inside a label, in brackets if it binds less tightly than `needed`.
pub(crate) fn operand(value: &Value, needed: Binding) -> String {
    match value {
        Value::Unknown(unknown) if unknown.binding < needed => format!("({})", unknown.label),
        Value::Unknown(unknown) if unknown.label.len() <= MAX_LABEL => unknown.label.to_string(),
        _ => {
            let text = python::excerpt(value, MAX_LABEL);
            let name = value.name_slot().and_then(|slot| slot.get()).filter(|_| text.contains('…'));
            name.map_or(text, |name| name.to_string())
        }
    }
}
