//! What the scenario says about values: extra variables and given conditions.

use flushline_guard::Guard;
use flushline_jinja::{
    Args, Evaluator, Memo, Plugin, Proxy, Result, Scope, Template, Unknown, Value,
};
use flushline_source::origin::Origin;
use flushline_source::yaml;
use flushline_trace::Error;

use super::{Variables, facts};
use crate::syntax::{Vars, key_values};
use crate::world::World;

pub(crate) fn extra_vars(world: &World<'_>) -> std::result::Result<Vars, Error> {
    let mut vars = Vars::default();
    for (index, text) in world.scenario.extra_vars.iter().map(|text| text.trim()).enumerate() {
        let refuse = |why: &str| Error::in_argument(text, format!("the extra vars '{text}' {why}"));
        if let Some(file) = text.strip_prefix('@') {
            let file = world.project.join("", file);
            if !world.project.files.is_file(&file) {
                return Err(refuse("name a file that does not exist"));
            }
            vars.extend(&*world.vars_file(&file)?);
        } else if text.starts_with(['{', '[']) {
            let tree = yaml::parse(text)
                .map_err(|error| refuse(&format!("are invalid: {}", error.message)))?;
            let parsed = Vars::parse(&tree, &"".into()).map_err(|_| refuse("must be a mapping"))?;
            parsed.iter().for_each(|(name, var)| vars.set(name, var.value.clone(), None));
        } else {
            let (pairs, rest) = key_values(text, false)
                .ok_or_else(|| refuse("have a quote that is never closed"))?;
            if pairs.is_empty() && !rest.is_empty() {
                return Err(refuse("must be key=value, JSON, YAML or @file"));
            }
            pairs
                .into_iter()
                .for_each(|(name, value)| vars.set(&name, Value::written(value.into()), None));
        }
        if world.project.options.users_extra_vars.is_none_or(|count| index < count) {
            world.memo.origins.mark(&vars.to_value(), Origin::CommandLine);
        }
    }
    Ok(vars)
}

/// Assumes that the given conditions are true. They refer to unknowns by their labels.
pub(crate) fn assume_givens(world: &World<'_>) -> std::result::Result<(), Error> {
    // A later run on the same hosts shares the logic of the first, which has the conditions.
    if world.deployment.as_ref().is_some_and(|it| !it.borrow().is_first()) {
        return Ok(());
    }
    let scope = Premises(Variables::new(world));
    let evaluator = Evaluator::new(&scope, &world.logic, world.dialect(), Guard::ALWAYS);
    for given in &world.scenario.givens {
        let value = evaluator.render(&Template::expression(given.as_str().into()));
        let guard = value.and_then(|value| evaluator.truth(&value));
        let refuse =
            |why: &str| Error::in_argument(given, format!("the given condition '{given}' {why}"));
        let guard = guard.map_err(|error| refuse(&format!("is invalid: {error}")))?;
        world.logic.note_end_of_given();
        if !world.logic.assume(guard) {
            return Err(refuse("cannot be true"));
        }
    }
    world.logic.pin_labels();
    if let Some(deployment) = &world.deployment {
        deployment.borrow_mut().givens = world.logic.premises();
    }
    Ok(())
}

/// Ansible's filters and tests, over variables that are all unknown.
struct Premises<'a>(Variables<'a>);

impl Scope for Premises<'_> {
    fn variable(&self, name: &str, _: &Evaluator<'_>) -> Result<Value> {
        Ok(match (name, name.strip_prefix("ansible_")) {
            ("ansible_facts", _) => Value::proxy("ansible_facts", None),
            (_, Some(fact)) => facts::unknown_fact(fact, None, self.memo().run).into(),
            _ => Unknown::setting(name).into(),
        })
    }

    fn plugin_name<'n>(&self, name: &'n str) -> &'n str {
        self.0.plugin_name(name)
    }

    fn filter(&self, name: &str) -> Option<Plugin> {
        self.0.filter(name)
    }

    fn test(&self, name: &str) -> Option<Plugin> {
        self.0.test(name)
    }

    fn may_have_plugin(&self, _: &str) -> bool {
        true
    }

    fn call(&self, name: &str, args: &Args, _: &Evaluator<'_>) -> Option<Result<Value>> {
        Some(Ok(Unknown::call(name, args).into()))
    }

    fn member(&self, proxy: &Proxy, key: &Value, evaluator: &Evaluator<'_>) -> Result<Value> {
        self.0.member(proxy, key, evaluator)
    }

    fn contains(
        &self,
        container: &Unknown,
        item: &Value,
        evaluator: &Evaluator<'_>,
    ) -> Option<Guard> {
        self.0.contains(container, item, evaluator)
    }

    fn memo(&self) -> &Memo {
        self.0.memo()
    }

    fn whole(&self, proxy: &Proxy, evaluator: &Evaluator<'_>) -> Result<Value> {
        self.0.whole(proxy, evaluator)
    }
}

/// The names that one argument of `-e` sets. A file or an invalid argument has none.
pub fn extra_var_names(argument: &str) -> Vec<String> {
    match argument.trim() {
        file if file.starts_with('@') => Vec::new(),
        data if data.starts_with(['{', '[']) => {
            let Ok(tree) = yaml::parse(data) else { return Vec::new() };
            tree.as_map().into_iter().flatten().filter_map(|it| it.0.to_text()).collect()
        }
        pairs => key_values(pairs, false).into_iter().flat_map(|it| it.0).map(|it| it.0).collect(),
    }
}
