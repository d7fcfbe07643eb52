//! The unknowns that stand for code that could not be followed.
//!
//! Such an unknown is a function of the code and of each variable that the code mentions. Where the
//! code stands makes no difference, so it is the same unknown after an edit elsewhere.

use std::hash::Hash;
use std::rc::Rc;

use super::Evaluator;
use super::statement::Render;
use crate::unknown::Binding;
use crate::{Error, ErrorKind, Result, Template, Unknown, Value};

impl Evaluator<'_> {
    /// Stands for a whole template, which `error` has stopped.
    pub(super) fn unknown_result(&self, template: &Template, error: &Error) -> Unknown {
        self.note(error);
        let names = match template.parsed() {
            Ok(parsed) if !parsed.is_incomplete => template.names().into(),
            _ => template.words(),
        };
        let values = names.iter().map(|name| match error.kind {
            // There is no budget to read more, and the run gets a gap.
            ErrorKind::Limit => self.already_read(name).unwrap_or(Value::None),
            _ => or_message(self.variable(name)),
        });
        let unknown = Unknown::opaque(&Value::list(values)).depending_on(template.source());
        let words = template.source().split_whitespace().take(100);
        let source = words.collect::<Vec<_>>().join(" ");
        Unknown { vague: true, ..unknown.relabelled(format!("({source})"), Binding::Primary) }
    }
}

impl Render<'_> {
    /// Stands for a part of a template, which mentions these names.
    pub(super) fn unfollowed(&mut self, code: impl Hash, names: &[Rc<str>]) -> Value {
        let (mut names, mut values) = (names.to_vec(), Vec::new());
        while let Some(name) = names.get(values.len()).cloned() {
            let value = or_message(self.variable(&name).and_then(|it| self.evaluator.settle(&it)));
            for mentioned in mentioned_by(&value) {
                if !names.contains(&mentioned) {
                    names.push(mentioned);
                }
            }
            values.push(value);
        }
        Unknown::opaque(&Value::list(values)).depending_on(code).into()
    }
}

/// The names that a macro reads, or the macros of an imported file.
fn mentioned_by(value: &Value) -> Vec<Rc<str>> {
    match value {
        Value::Macro(definition) => definition.names.to_vec(),
        Value::Map(module) => module.values().flat_map(mentioned_by).collect(),
        Value::Choice(options) => options.iter().flat_map(|it| mentioned_by(&it.1)).collect(),
        _ => Vec::new(),
    }
}

fn or_message(result: Result<Value>) -> Value {
    result.unwrap_or_else(|error| error.message.into())
}
