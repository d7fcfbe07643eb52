//! Conditions: `when`, `changed_when`, `failed_when`, `until` and assertions.

use std::rc::Rc;

use flushline_guard::Guard;
use flushline_jinja::{Error, Evaluator, Result, Template, Unknown, Value, python};
use flushline_trace::ValueRead;

use super::Executor;
use crate::compile::Origin;
use crate::plugins::Behaviour;
use crate::release::Switch;
use crate::syntax::{Condition, ConditionForm};
use crate::vars::Variables;
use crate::world::MismatchPolicy;

const MAX_VALUE_LENGTH: usize = 60;

/// The condition that is false, or else the first that may be.
#[derive(Clone)]
pub(crate) struct Skip {
    pub(crate) condition: Rc<Condition>,
    pub(crate) inherited_from: Option<Rc<Origin>>,
    pub(crate) values: Vec<ValueRead>,
}

impl Executor<'_> {
    /// The guard of the task's own and inherited conditions, for a step that runs no module.
    pub(crate) fn condition(&self) -> Result<(Guard, Option<Skip>)> {
        self.evaluate(None, self.guard, |variables, evaluator| self.when(variables, evaluator))
    }

    /// Narrows the evaluator to where `when` holds, and returns that guard.
    pub(super) fn when(
        &self,
        variables: &Variables<'_>,
        evaluator: &Evaluator<'_>,
    ) -> Result<(Guard, Option<Skip>)> {
        if self.is_preview {
            return Ok((evaluator.care(), None));
        }
        let (ran, skip) = self.with_overrides(variables, evaluator, |variables, evaluator| {
            self.first_false(variables, evaluator)
        })?;
        let ran = match ran.is_never() && self.world.project.options.doubts_conditions {
            true => evaluator.logic.and(evaluator.care(), evaluator.logic.fresh("(it runs)")),
            false => ran,
        };
        if !ran.is_never() {
            evaluator.focus_on(ran);
        }
        Ok((ran, skip))
    }

    fn first_false(
        &self,
        variables: &Variables<'_>,
        evaluator: &Evaluator<'_>,
    ) -> Result<(Guard, Option<Skip>)> {
        let inherited =
            self.task.parent.conditions.iter().map(|it| (&it.condition, Some(&it.from)));
        let own = self.task.syntax.keywords.when.iter().map(|condition| (condition, None));
        let mut skip = None;
        for (condition, from) in inherited.chain(own) {
            let before = evaluator.care();
            let logic = evaluator.logic;
            let after = logic.decide(logic.and(before, self.holds(condition, evaluator)?));
            if after.is_never() || (after != before && skip.is_none()) {
                // Only a plain trace shows these values.
                let values = match self.world.mode {
                    None => values_read(condition, variables, evaluator),
                    Some(_) => Vec::new(),
                };
                let inherited_from = from.cloned();
                skip = Some(Skip { condition: condition.clone(), inherited_from, values });
            }
            if after.is_never() {
                return Ok((after, skip));
            }
            evaluator.focus_on(after);
        }
        Ok((evaluator.care(), skip))
    }

    /// The guard under which all conditions hold. Evaluation stops at the first false one.
    pub(super) fn all_hold(
        &self,
        conditions: &[Rc<Condition>],
        evaluator: &Evaluator<'_>,
    ) -> Result<Guard> {
        let logic = evaluator.logic;
        let mut all = Guard::ALWAYS;
        for condition in conditions {
            let holds = match self.holds(condition, evaluator) {
                Err(_) if !all.is_always() => undecided(condition, evaluator)?,
                other => other?,
            };
            all = logic.within(logic.decide(logic.and(all, holds)), evaluator.care());
            if all.is_never() {
                break;
            }
        }
        Ok(all)
    }

    /// The guard of one condition. An error that is not certain to occur makes it undecided.
    pub(super) fn holds(&self, condition: &Condition, evaluator: &Evaluator<'_>) -> Result<Guard> {
        let value = self.value_of(condition, evaluator);
        let holds = value.and_then(|value| self.truth(&value, condition, evaluator));
        // A condition with `{{ }}` is rendered and parsed again, so its syntax depends on values.
        let is_fixed_text = !condition.text.contains("{{");
        if let (Err(error), true) = (&holds, is_fixed_text || evaluator.care().is_always()) {
            self.report_syntax_error(error);
        }
        match holds {
            Err(error) if error.is_certain() && evaluator.care().is_always() => {
                let message = format!("the condition at {} failed: {error}", condition.at);
                Err(Error { message: message.into(), ..error })
            }
            Err(_) => undecided(condition, evaluator),
            holds => holds,
        }
    }

    /// The variables of the play that a condition needs to be true or false.
    pub(crate) fn play_switches(&self, condition: &Condition) -> Vec<(Rc<str>, bool)> {
        let variables = self.variables(None);
        let names = condition.names().iter().filter(|it| variables.is_set_by_play(it, self.guard));
        let needed = |name: &Rc<str>| condition.template()?.required_truth(name);
        names.filter_map(|name| Some((name.clone(), needed(name)?))).collect()
    }

    fn is_strict(&self) -> bool {
        self.world.has(Switch::StrictConditionals)
            && !self.world.project.config.allow_broken_conditionals
    }

    fn value_of(&self, condition: &Condition, evaluator: &Evaluator<'_>) -> Result<Value> {
        let (template, expression) = match &condition.form {
            ConditionForm::Literal(Value::None) => return Ok(true.into()),
            ConditionForm::Literal(Value::Text(_)) => {
                return self.refuse_if_strict(condition, "is empty").map(|()| true.into());
            }
            ConditionForm::Literal(value) => return Ok(value.clone()),
            ConditionForm::Expression(expression) => {
                let source = expression.source();
                if Behaviour::ConditionInIfTag.is_in(self.world.release)
                    && source.split_whitespace().any(|word| word == "if")
                {
                    Template::file(format!("{{% if {source} %}}{{% endif %}}").into())
                        .check_syntax()?;
                }
                return evaluator.render(expression);
            }
            ConditionForm::Braced(template, expression) => (template, expression),
        };
        let source = template.source();
        let is_whole = source.starts_with('{') && source.ends_with('}');
        let is_one_expression = source.matches("{{").count() <= 1 || source.contains("{%");
        if !(is_whole && is_one_expression)
            && self.is_strict()
            && expression.check_syntax().is_err()
        {
            self.refuse_if_strict(condition, "has braces around an operand")?;
        }
        evaluator.each(&evaluator.render(template)?, |rendered| match rendered {
            Value::Text(text) if text.trim().is_empty() => Ok(rendered.clone()),
            // From 2.19 text is evaluated only if it comes unchanged from the project's files.
            Value::Text(text)
                if is_whole && self.is_strict() && !is_written(text, template, evaluator) =>
            {
                Ok(Unknown::named(&condition.text, rendered.fingerprint()).into())
            }
            Value::Text(text) => evaluator.render(&Template::expression(text.clone())),
            Value::Unknown(unknown) if unknown.is_text() => {
                Ok(Unknown::named(&condition.text, rendered.fingerprint()).into())
            }
            // `assert` takes a list of conditions from a variable.
            Value::List(items)
                if self.task.syntax.assertions.iter().any(|it| std::ptr::eq(&**it, condition)) =>
            {
                let conditions = items
                    .iter()
                    .map(|item| Rc::new(Condition::new(item.clone(), condition.at.clone())));
                Ok(evaluator.boolean(self.all_hold(&conditions.collect::<Vec<_>>(), evaluator)?))
            }
            _ => Ok(rendered.clone()),
        })
    }

    fn truth(
        &self,
        value: &Value,
        condition: &Condition,
        evaluator: &Evaluator<'_>,
    ) -> Result<Guard> {
        let checked = evaluator.each(value, |option| match option {
            Value::Bool(_) | Value::Unknown(_) => Ok(option.clone()),
            other => {
                let problem = format!("gives a {}, not a boolean", other.type_name());
                self.refuse_if_strict(condition, &problem).map(|()| other.clone())
            }
        });
        evaluator.truth(&checked?)
    }

    fn refuse_if_strict(&self, condition: &Condition, problem: &str) -> Result<()> {
        if !self.is_strict() || self.world.versions.policy == MismatchPolicy::Ignore {
            return Ok(());
        }
        let why = format!("this condition {problem}, which fails from ansible-core 2.19");
        self.world.versions.report(condition.at.note(why), Some(Switch::StrictConditionals), false);
        Err(Error::failed(format!("it {problem}")))
    }
}

/// Whether this exact string is written in one of the variables that the template names.
fn is_written(text: &Rc<str>, template: &Template, evaluator: &Evaluator<'_>) -> bool {
    fn holds(value: &Value, text: &Rc<str>) -> bool {
        match value {
            Value::Text(written) => Rc::ptr_eq(written, text),
            Value::List(items) => items.iter().any(|item| holds(item, text)),
            Value::Map(map) => map.values().any(|member| holds(member, text)),
            Value::Choice(options) => options.iter().any(|option| holds(&option.1, text)),
            _ => false,
        }
    }
    template.names().iter().any(|name| evaluator.as_written(name).is_ok_and(|it| holds(&it, text)))
}

fn undecided(condition: &Condition, evaluator: &Evaluator<'_>) -> Result<Guard> {
    evaluator.truth(&Unknown::named(&format!("({})", condition.text), "undecided").into())
}

pub(super) fn values_read(
    condition: &Condition,
    variables: &Variables<'_>,
    evaluator: &Evaluator<'_>,
) -> Vec<ValueRead> {
    let read = condition.names().iter().filter_map(|name| {
        let value = evaluator.already_read(name)?;
        let (from, at) = match (variables.origin(name, evaluator.care()), &value) {
            (Some(origin), _) => origin,
            // The condition already names it, and there is nothing to add.
            (None, Value::Unknown(_) | Value::Proxy(_)) => return None,
            (None, Value::Undefined(_)) => ("nowhere", None),
            (None, _) => (ValueRead::FROM_ENGINE, None),
        };
        let value = match value {
            Value::Unknown(_) | Value::Choice(_) | Value::Proxy(_) => "unknown".to_owned(),
            Value::Map(map) if map.rest.is_some() => "unknown".to_owned(),
            known => python::excerpt(&known, MAX_VALUE_LENGTH),
        };
        Some(ValueRead { name: name.to_string(), value, from: from.to_owned(), at })
    });
    read.collect()
}
