//! The rendered arguments of one call of a module.

use flushline_guard::Guard;
use flushline_jinja::{Evaluator, Value};
use flushline_source::words::among;
use flushline_state::{Text, Thing};
use indexmap::IndexMap;

use super::alternatives;
use crate::plugins::OMIT;
use crate::task::flag;

pub(crate) struct Arguments<'a> {
    values: IndexMap<String, Value>,
    /// All arguments as one text, which is the same however they are spelt.
    pub(crate) text: Text,
    /// Some of them come from a mapping that is unknown.
    pub(crate) is_open: bool,
    evaluator: &'a Evaluator<'a>,
}

impl<'a> Arguments<'a> {
    /// A later entry replaces an earlier one. `hidden` are the mappings whose keys are unknown.
    pub(crate) fn new(
        entries: impl Iterator<Item = (String, Value)>,
        hidden: Vec<Value>,
        evaluator: &'a Evaluator<'a>,
    ) -> Self {
        let named = entries.map(|(name, value)| match name.as_str() {
            "_raw_params" => ("cmd".to_owned(), value),
            _ => (name.replace('-', "_"), value),
        });
        let mut values: IndexMap<String, Value> = named.collect();
        values.retain(|_, value| is_passed(value));
        let spelt = values.iter().map(|(name, value)| (name.as_str(), canonical(value)));
        let is_open = !hidden.is_empty();
        let all = Value::map(spelt.chain(is_open.then(|| ("args", Value::list(hidden)))));
        Self { text: Text::of(&all), values, is_open, evaluator }
    }

    /// The first of these aliases that is passed.
    pub(crate) fn get(&self, names: &[&str]) -> Option<&Value> {
        names.iter().find_map(|name| self.values.get(*name))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    /// The values that an argument may have. It is not passed where none of the guards holds.
    pub(super) fn options(&self, names: &[&str]) -> Vec<(Guard, &Value)> {
        let options = self.get(names).into_iter().flat_map(alternatives);
        options.filter(|it| is_passed(it.1)).collect()
    }

    pub(super) fn text(&self, names: &[&str]) -> Option<Text> {
        self.get(names).map(Text::of)
    }

    pub(crate) fn paths(&self, names: &[&str]) -> Vec<(Guard, Thing)> {
        let options = self.options(names).into_iter();
        let paths = options.map(|(guard, path)| (guard, Thing::path(&Text::of(path))));
        paths.filter(|it| !it.1.name().is_empty()).collect()
    }

    /// The guard under which an argument is one of `words`.
    pub(super) fn is(&self, name: &str, words: &[&str]) -> Guard {
        let (evaluator, logic) = (self.evaluator, self.evaluator.logic);
        logic.any(self.options(&[name]).into_iter().map(|(guard, value)| {
            let equals = |word: &&str| evaluator.equals(value, &(*word).into()).ok();
            logic.and(guard, logic.any(words.iter().filter_map(equals)))
        }))
    }

    /// The guard under which a boolean argument is true.
    pub(super) fn flag(&self, name: &str, default: bool) -> Guard {
        let (logic, options) = (self.evaluator.logic, self.options(&[name]));
        let is_on = |(guard, value): &(Guard, &Value)| {
            logic.and(*guard, flag(value, self.evaluator).ok().flatten().unwrap_or(default.into()))
        };
        let by_default = logic.without(default.into(), self.passed(name));
        logic.or(by_default, logic.any(options.iter().map(is_on)))
    }

    /// The guard under which an argument is passed.
    pub(super) fn passed(&self, name: &str) -> Guard {
        self.evaluator.logic.any(self.options(&[name]).into_iter().map(|it| it.0))
    }

    /// All arguments but these, as one text.
    pub(super) fn without(&self, names: &[&str]) -> Text {
        self.selected(|name, _| !names.contains(&name))
    }

    /// The arguments that are in none of these lists of words, if there are any.
    pub(super) fn other_than(&self, lists: &[&str]) -> Option<Text> {
        let is_other = |name: &str| !lists.iter().any(|list| among(name, list));
        self.values.keys().any(|it| is_other(it)).then(|| self.selected(|name, _| is_other(name)))
    }

    /// The arguments that decide what a module leaves on the host.
    pub(super) fn effective(&self, module: &str) -> Text {
        if self.is_open {
            return self.text.clone();
        }
        // The default state of a container is `started`.
        let is_default =
            |value: &Value| value.as_text() == Some("present") && !module.contains("container");
        self.selected(|name, value| match name {
            "state" => !is_default(value),
            _ => !among(name, "cache_valid_time update_cache validate_certs"),
        })
    }

    fn selected(&self, selects: impl Fn(&str, &Value) -> bool) -> Text {
        let selected = self.values.iter().filter(|it| selects(it.0, it.1));
        Text::of(&Value::map(selected.map(|(name, value)| (name.as_str(), canonical(value)))))
    }
}

fn is_passed(value: &Value) -> bool {
    !matches!(value, Value::None | Value::Undefined(_)) && value.as_text() != Some(OMIT)
}

/// `key=yes` is `key: true`, and a block scalar's last line break means nothing to a module.
fn canonical(value: &Value) -> Value {
    match value.as_text().map(str::trim) {
        Some(word) if ["yes", "true"].iter().any(|it| word.eq_ignore_ascii_case(it)) => true.into(),
        Some(word) if ["no", "false"].iter().any(|it| word.eq_ignore_ascii_case(it)) => {
            false.into()
        }
        Some(text) => text.into(),
        None => value.clone(),
    }
}
