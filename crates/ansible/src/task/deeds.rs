//! Hands a task's arguments to the table of effects.

use std::cell::OnceCell;
use std::sync::Arc;

use flushline_jinja::{Evaluator, Part, Unknown, Value, python};
use flushline_trace::Deed;

use super::{Executor, modules, source_of};
use crate::effects::{self, Call};
use crate::plugins::OMIT;
use crate::vars::Variables;

impl Executor<'_> {
    pub(super) fn deeds(&self, variables: &Variables<'_>, evaluator: &Evaluator<'_>) -> Vec<Deed> {
        let syntax = &self.task.syntax;
        let module = modules::base_name(&syntax.module);
        let Some(read) = effects::reader(module) else { return Vec::new() };
        let render = |written: &Value| {
            let rendered = self.with_open_flags(variables, evaluator, |_, it| it.resolve(written));
            rendered.unwrap_or_else(|_| {
                Unknown::named(source_of(written).trim_matches(['{', '}', ' ']), self.step).into()
            })
        };
        let computed = OnceCell::<Vec<Value>>::new();
        let argument = |name: &str| {
            let written =
                if name == "_raw_params" { syntax.free_form.as_ref() } else { syntax.arg(name) };
            let value = written.map(render).or_else(|| {
                let mappings =
                    computed.get_or_init(|| syntax.computed_args.iter().map(render).collect());
                let mut known = mappings.iter().rev().filter(|it| !matches!(it, Value::Unknown(_)));
                known.find_map(|it| {
                    evaluator.item(it, &name.into()).ok().filter(|it| !it.is_undefined())
                })
            });
            value.filter(|it| it.as_text() != Some(OMIT) && !matches!(it, Value::None))
        };
        let is_retried_read = !syntax.until.is_empty()
            && syntax.changed_when.iter().any(|it| it.literal() == Some(false));
        let mut call =
            Call { module, argument: &argument, evaluator, is_retried_read, deeds: Vec::new() };
        read(&mut call);
        call.deeds
    }
}

/// A value as text, with what is unknown in it written as a template.
pub(crate) fn spelled(text: &Value) -> Arc<str> {
    let Value::Unknown(unknown) = text else { return python::str(text).into() };
    let word = |part: &Part| match part {
        Part::Text(known) => known.to_string(),
        Part::Unknown(unknown) => format!("{{{{ {} }}}}", unknown.label()),
    };
    unknown.pattern().iter().map(word).collect::<String>().into()
}
