//! The type of a template's result, which Ansible has decided in three ways over its releases.

use std::rc::Rc;

use flushline_source::words::among;
use regex_lite::Regex;

use super::{Evaluator, Input};
use crate::containers::Sequence;
use crate::{Error, Result, Template, Undefined, Unknown, Value, python};

/// The result of one of these filters is never parsed.
const TEXT_FILTERS: [&str; 5] = ["string", "to_json", "to_nice_json", "to_yaml", "to_nice_yaml"];

/// Each piece that may or may not be printed doubles the cases to join.
const MAX_OPTIONAL_PIECES: usize = 3;

/// When a template's text is parsed as a Python literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parsing {
    Never,
    /// With the line breaks that end the template, so that `True` in a block scalar stays text.
    /// Any mention of a text filter in the template prevents it.
    AfterNewlines,
    /// Before those line breaks are put back. The output of macros and blocks is parsed too.
    BeforeNewlines,
}

impl Evaluator<'_> {
    /// The result of a whole template that has printed these pieces.
    pub(super) fn finish(&self, template: &Template, pieces: Vec<Value>) -> Result<Value> {
        let result = match self.dialect.parsing {
            Parsing::AfterNewlines if !self.dialect.native_types => {
                self.each(&self.joined(pieces)?, |value| {
                    let text = self.with_newlines(&self.stringified(value)?, template)?;
                    match may_be_parsed(&text) && mentions_text_filter(template.source()) {
                        true => Ok(text),
                        false => self.parsed(&text),
                    }
                })?
            }
            _ => self.each(&self.output(pieces)?, |value| self.with_newlines(value, template))?,
        };
        match template.lone_variable().filter(|_| !self.dialect.native_types) {
            Some(name) => self.unless_scalar(name, result),
            None => Ok(result),
        }
    }

    /// The value of a macro or a block assignment that has printed these pieces.
    pub(super) fn captured(&self, mut pieces: Vec<Value>) -> Result<Value> {
        if self.dialect.parsing != Parsing::AfterNewlines {
            return self.output(pieces);
        }
        pieces.extend(["".into(), "".into()]);
        self.printed(pieces)
    }

    fn output(&self, pieces: Vec<Value>) -> Result<Value> {
        self.each(&self.joined(pieces)?, |value| match value {
            // Here a missing `else` is an object, not text, and some consumers reject it.
            Value::Undefined(Undefined::MissingElse) if self.dialect.strict_undefined => {
                Ok(Unknown::opaque(value).into())
            }
            Value::Undefined(_) => self.defined(value),
            Value::Method(_) | Value::Macro(_) => Ok(Unknown::opaque(value).into()),
            _ if self.dialect.parsing == Parsing::Never => Ok(value.clone()),
            _ if self.scope.memo().is_protected(value) => Ok(value.clone()),
            _ if self.dialect.native_types => self.parsed(value),
            _ => self.parsed(&self.stringified(value)?),
        })
    }

    /// The pieces as one value. A piece that is printed alone keeps its type.
    fn joined(&self, mut pieces: Vec<Value>) -> Result<Value> {
        pieces.retain(|piece| !matches!(piece, Value::None));
        let is_optional = |piece: &Value| match piece {
            Value::Choice(options) => options.iter().any(|it| matches!(it.1, Value::None)),
            _ => false,
        };
        let optional = pieces.iter().filter(|piece| is_optional(piece)).count();
        if pieces.len() > 1
            && pieces.len() - optional <= 1
            && optional <= MAX_OPTIONAL_PIECES
            && let Some(index) = pieces.iter().position(is_optional)
        {
            return self.each(&pieces[index].clone(), |option| {
                pieces[index] = option.clone();
                self.joined(pieces.clone())
            });
        }
        // Parsing would give the container back, and text cannot hold the unknowns in it.
        let is_blank = |piece: &Value| piece.as_text().is_some_and(|it| it.trim().is_empty());
        match pieces.as_slice() {
            [container @ (Value::List(_) | Value::Map(_)), rest @ ..]
                if self.dialect.parsing != Parsing::Never
                    && rest.iter().all(is_blank)
                    && is_literal(container) =>
            {
                Ok(container.clone())
            }
            _ => self.printed(pieces),
        }
    }

    /// The value as text. A container that would be parsed again is left as it is.
    fn stringified(&self, value: &Value) -> Result<Value> {
        match value {
            Value::None => Ok("".into()),
            Value::Undefined(_) => self.defined(value),
            Value::Text(_) | Value::Unknown(_) | Value::Proxy(_) => Ok(value.clone()),
            Value::Method(_) | Value::Macro(_) => Ok(Unknown::opaque(value).into()),
            Value::List(list) if list.kind.is_lazy() => self.stringified(&value.listed()),
            Value::List(list) if list.kind.is_tuple() => {
                self.concatenate(std::slice::from_ref(value))
            }
            Value::List(_) | Value::Map(_) if is_literal(value) => Ok(value.clone()),
            _ if value.holds().undefined && self.dialect.parsing == Parsing::AfterNewlines => {
                let text = python::repr(&naming_undefined(value)?);
                Ok(if value.is_known() { text.into() } else { Unknown::opaque(value).into() })
            }
            _ => self.concatenate(std::slice::from_ref(value)),
        }
    }

    fn parsed(&self, value: &Value) -> Result<Value> {
        let is_any_literal = self.dialect.native_types;
        match value {
            Value::Unknown(_) if may_be_parsed(value) => match self.branches_as_choice(value)? {
                Value::Unknown(_) => Ok(Unknown::opaque(value).into()),
                texts => self.each(&texts, |text| self.parsed(text)),
            },
            Value::Text(text) if is_any_literal || may_be_parsed(value) => {
                self.spend(text.len() / 64)?;
                // The oldest parser also did arithmetic.
                if self.dialect.parsing == Parsing::AfterNewlines
                    && text.contains(['+', '*'])
                    && !text.contains(['\'', '"'])
                {
                    return Ok(Unknown::opaque(value).into());
                }
                let literal = match is_any_literal {
                    true if text.starts_with([' ', '\t']) => None,
                    true => python::literal(text).filter(|it| it.as_text().is_none()),
                    false => python::literal_with_json_words(text),
                };
                Ok(literal.unwrap_or_else(|| value.clone()))
            }
            _ => Ok(value.clone()),
        }
    }

    /// Restores the final line breaks that Jinja drops, as Ansible does for a text result.
    fn with_newlines(&self, value: &Value, template: &Template) -> Result<Value> {
        let wanted = template.final_newlines();
        match value {
            _ if wanted == 0 => Ok(value.clone()),
            Value::Unknown(it) if !it.is_text() && it.hole.is_none() => Ok(match it.is_setting() {
                // A setting in a block scalar is taken for a flag or a list, which keeps its type.
                true => value.clone(),
                false => Unknown { optional: it.optional, ..Unknown::opaque(value) }.into(),
            }),
            Value::Text(_) | Value::Unknown(_) => self.ending_in(value, wanted, template.newline()),
            _ => Ok(value.clone()),
        }
    }

    /// `{{ name }}` alone keeps its type if the variable is written as a number, boolean or null.
    fn unless_scalar(&self, name: &Rc<str>, rendered: Value) -> Result<Value> {
        if !matches!(rendered, Value::Text(_) | Value::Choice(_)) {
            return Ok(rendered);
        }
        self.each(&self.as_written(name)?, |written| match written {
            Value::None | Value::Bool(_) | Value::Int(_) | Value::Float(_) => Ok(written.clone()),
            Value::Unknown(unknown) => Ok(self.forced(unknown).unwrap_or(rendered.clone())),
            _ => Ok(rendered.clone()),
        })
    }

    /// A variable's value with its templates not rendered.
    pub fn as_written(&self, name: &Rc<str>) -> Result<Value> {
        self.ask_for(|| self.scope.variable(name, self), |it| Input::Variable(name.clone(), it))
    }

    /// Keeps the result of a text filter from being parsed, wherever it is printed alone.
    pub(super) fn protect(&self, filter: &str, result: &Value) {
        if TEXT_FILTERS.contains(&filter) {
            self.keep_as_text(result);
        }
    }

    /// Keeps a text from being parsed, wherever it is printed alone.
    pub fn keep_as_text(&self, text: &Value) {
        if self.dialect.parsing != Parsing::Never {
            self.scope.memo().protect(text);
        }
    }

    /// The value as a task receives it, with a list in place of each tuple.
    pub fn for_task(&self, value: &Value) -> Result<Value> {
        match value {
            _ if !value.holds().python_types => Ok(value.clone()),
            Value::Choice(_) => self.each(value, |option| self.for_task(option)),
            Value::List(list)
                if matches!(list.kind, Sequence::Range(_)) && self.dialect.lazy_containers =>
            {
                Err(Error::failed("a range cannot be the result of a template; add '| list'"))
            }
            _ => value.listed().map_members(|member| self.for_task(member)),
        }
    }
}

/// Whether the value may be text that starts as a list, a mapping or a boolean does.
fn may_be_parsed(value: &Value) -> bool {
    match value {
        Value::Text(text) => text.starts_with(['[', '{']) || matches!(&**text, "True" | "False"),
        Value::Unknown(unknown) => {
            unknown.known_start().is_some_and(may_start_container)
                && unknown
                    .known_end()
                    .is_none_or(|end| end.trim_end().ends_with([']', '}']) || end.trim().is_empty())
        }
        _ => false,
    }
}

/// Whether the text can be the start of a list or a mapping in Python. `[section]` cannot.
fn may_start_container(text: &str) -> bool {
    let inside = text.trim_start_matches(['[', '{', ' ', '\n']);
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (word, after) = inside.split_at(inside.find(|c| !is_in_word(c)).unwrap_or(inside.len()));
    let is_name = word.starts_with(|c: char| c.is_ascii_alphabetic())
        && !after.is_empty()
        && !after.starts_with(['\'', '"', '('])
        && !among(word, "True False None true false null not");
    text.starts_with(['[', '{']) && !is_name
}

/// Whether Python prints the value as a literal that it can parse again.
fn is_literal(value: &Value) -> bool {
    let holds = value.holds();
    match value {
        _ if !holds.python_types && !holds.undefined => true,
        Value::List(list) => !list.kind.is_lazy() && list.iter().all(is_literal),
        Value::Map(map) => map.rest.is_some() || map.values().all(is_literal),
        other => matches!(other, Value::Choice(_)),
    }
}

/// The oldest releases print an undefined member of a container by the name of its class.
fn naming_undefined(value: &Value) -> Result<Value> {
    match value {
        Value::Undefined(_) => Ok(Unknown::named("AnsibleUndefined", ()).into()),
        _ => value.map_members(naming_undefined),
    }
}

/// Whether a `{{ }}` that starts on the template's first line ends in a text filter.
fn mentions_text_filter(source: &str) -> bool {
    thread_local! {
        static ENDING: Option<Regex> = {
            let names = TEXT_FILTERS.join("|");
            Regex::new(&format!(r"^.*\|\s*({names})(\([^|]*\))?\s*\)?\s*\}}\}}")).ok()
        };
    }
    ENDING.with(|ending| ending.as_ref().is_some_and(|it| it.is_match(source)))
}
