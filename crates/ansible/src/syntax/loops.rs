//! `loop`, `with_*` and `loop_control`.

use std::rc::Rc;
use std::sync::Arc;

use flushline_jinja::Value;
use flushline_source::yaml::Node;
use flushline_source::{Location, Note};

use super::{Condition, Refusal, at, valid_entries, value_of};
use crate::release::Switch;

const CONTROLS: &[&str] =
    &["break_when", "extended", "extended_allitems", "index_var", "label", "loop_var", "pause"];

#[derive(Debug)]
pub(crate) struct Loop {
    pub(crate) at: Location,
    /// The lookup of a `with_` keyword.
    pub(crate) lookup: Option<Rc<str>>,
    pub(crate) items: Value,
    pub(crate) variable: Value,
    pub(crate) index_variable: Option<Value>,
    pub(crate) extended: Option<Value>,
    pub(crate) pause: Option<Value>,
    pub(crate) break_when: Vec<Rc<Condition>>,
}

impl Loop {
    /// `key` is `loop` or a `with_` keyword.
    pub(super) fn parse(key: &Node, items: &Node, control: Option<&Node>, file: &Arc<str>) -> Self {
        let option = |name| control?.get(name);
        Self {
            at: at(file, key),
            lookup: key.as_text().and_then(|name| name.strip_prefix("with_")).map(Rc::from),
            items: value_of(items, file),
            variable: option("loop_var").map_or_else(|| "item".into(), |it| value_of(it, file)),
            index_variable: option("index_var").map(|it| value_of(it, file)),
            extended: option("extended").map(|it| value_of(it, file)),
            pause: option("pause").map(|it| value_of(it, file)),
            break_when: option("break_when")
                .map(|it| Condition::list(it, file))
                .unwrap_or_default(),
        }
    }
}

/// Checks `loop_control`, which Ansible does even for a task that has no loop.
pub(super) fn check_control(control: &Node, file: &Arc<str>) -> Result<Vec<Refusal>, Note> {
    let entries = valid_entries(control, file, "loop_control", &[CONTROLS])?;
    let refusals = entries.into_iter().filter_map(|(name, key, value)| {
        let needs = |release| at(file, key).note(format!("'{name}' needs ansible-core {release}"));
        match name {
            "break_when" => Some(Refusal::by(|it| !it.has(Switch::BreakWhen), needs("2.18"))),
            "extended_allitems" => {
                Some(Refusal::by(|it| !it.has(Switch::ExtendedAllItems), needs("2.14")))
            }
            "label" if value.as_list().is_some() || value.as_map().is_some() => {
                let why = format!(
                    "since ansible-core 2.15, 'label' must be text, not {}",
                    value.describe()
                );
                Some(Refusal::by(|it| it.has(Switch::LabelMustBeText), at(file, key).note(why)))
            }
            _ => None,
        }
    });
    Ok(refusals.collect())
}
