//! The arguments of a state, as text with holes.

use flushline_jinja::{Value, python};
use flushline_state::{Text, Thing};
use flushline_trace::states::Requisite;

use crate::compile::{Argument, State};
use crate::render::Placeholders;
use crate::run::CHECKS;

/// Besides the requisites and the checks, these say when a state runs, and not what it does.
const ABOUT_THE_RUN: [&str; 8] =
    ["name", "order", "failhard", "parallel", "retry", "use", "reload_modules", "fire_event"];

#[derive(Clone, Copy)]
pub(super) struct Arguments<'a> {
    pub(super) state: &'a State,
    pub(super) placeholders: &'a Placeholders,
}

impl<'a> Arguments<'a> {
    /// The first of these aliases that is not null. Its texts may hold placeholders.
    pub(super) fn get(&self, keys: &[&str]) -> Option<&'a Value> {
        keys.iter().filter_map(|key| self.state.arg(key)).find(|it| !matches!(it, Value::None))
    }

    pub(super) fn is_on(&self, key: &str) -> bool {
        self.state.flag(key) == Some(true)
    }

    pub(super) fn is_off(&self, key: &str) -> bool {
        self.get(&[key]).is_some() && self.state.flag(key) == Some(false)
    }

    pub(super) fn text(&self, keys: &[&str]) -> Option<Text> {
        self.get(keys).map(|value| self.text_of(value))
    }

    pub(super) fn text_of(&self, value: &Value) -> Text {
        self.with_holes(&Text::of(value).brief())
    }

    /// The text with a hole for each placeholder.
    pub(super) fn with_holes(&self, text: &str) -> Text {
        Text::join(&self.placeholders.parts(text).iter().map(Text::of).collect::<Vec<_>>())
    }

    /// The state's name, with placeholders.
    pub(super) fn name(&self) -> String {
        self.placeholders.conceal(&self.state.name)
    }

    /// The state's name as a path.
    pub(super) fn path(&self) -> Thing {
        self.path_at(&self.name())
    }

    pub(super) fn path_at(&self, path: &str) -> Thing {
        Thing::path(&self.with_holes(path))
    }

    /// The arguments that say what the state does, other than its name.
    pub(super) fn own(&self) -> impl Iterator<Item = &'a Argument> + use<'a> {
        self.state.args.iter().filter(|Argument { key, .. }| {
            !ABOUT_THE_RUN.contains(&&**key)
                && CHECKS.iter().all(|it| it.0 != &**key)
                && key.trim_end_matches("_in").parse::<Requisite>().is_err()
                && &**key != "use_in"
        })
    }

    /// The name and the other arguments as one text, which is the same in whatever order they are.
    pub(super) fn all(&self) -> Text {
        let own = self.own().map(|it| (&*it.key, it.value.clone()));
        self.text_of(&Value::map(own.chain([("name", self.name().into())])))
    }

    /// Each item of an argument that may be a list, as text with placeholders.
    pub(super) fn words(&self, key: &str) -> Vec<String> {
        self.state.list(key).iter().map(python::str).collect()
    }
}
