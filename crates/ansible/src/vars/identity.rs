//! Finds the variables that identify a host, which an exploration does not override.
//!
//! An exploration asks what happens if a user overrides a default. It skips a host's address or
//! serial number, because no user sets those to one value for all hosts. It also skips `primary` in
//! `inventory_hostname == primary`. The inventory has chosen that host, and an undecided choice
//! would give each host its own condition, so that no two could share a class.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use flushline_jinja::{Mention, MentionKind, Value};
use rustc_hash::FxHashSet;

use super::own::Names;
use crate::compile::Task;
use crate::world::World;

/// A variable with more values than this among the hosts of a play identifies a host.
const MAX_SETTING_VALUES: usize = 8;
const NAME_VARIABLES: [&str; 2] = ["inventory_hostname", "inventory_hostname_short"];

/// The identifying variables of one play.
#[derive(Default)]
pub(super) struct Identity {
    /// Inventory variables that have many different values.
    identifying: OnceCell<Names>,
    /// Variables that are computed from identifying ones.
    derived: RefCell<Names>,
    /// Variables that are compared with identifying or derived ones.
    compared: RefCell<Names>,
    /// Compared variables that the expression allows to be undefined.
    optional: RefCell<Names>,
    /// The written values that have been looked through, each with the variable that holds it.
    examined: RefCell<FxHashSet<(Rc<str>, u64)>>,
}

impl World<'_> {
    /// Returns `None` outside explorations, and for a small play, where hosts need no classes.
    fn identity(&self) -> Option<&Identity> {
        let is_large = self.inventory_view.own.play_hosts.len() > MAX_SETTING_VALUES;
        (is_large && self.explores()).then_some(&self.inventory_view.identity)
    }

    fn identifies_hosts(&self, identity: &Identity, name: &str) -> bool {
        let hosts = &self.inventory_view.own.play_hosts;
        let find = || self.names_with_more_values(hosts, MAX_SETTING_VALUES);
        NAME_VARIABLES.contains(&name) || identity.identifying.get_or_init(find).contains(name)
    }

    /// Whether an exploration never overrides this definition. A boolean is always overridable.
    pub(super) fn is_taken_as_written(&self, name: &str, value: &Value) -> bool {
        self.identity().is_some_and(|identity| match value {
            Value::Bool(_) => false,
            Value::Undefined(_) => identity.optional.borrow().contains(name),
            _ => self.identifies_hosts(identity, name) || identity.compared.borrow().contains(name),
        })
    }

    /// Looks through the conditions of a task, and the facts that it sets, before it is evaluated.
    pub(crate) fn note_comparisons_in_task(&self, Task { syntax, parent }: &Task) {
        let Some(identity) = self.identity() else { return };
        let own = [&syntax.keywords.when, &syntax.changed_when, &syntax.failed_when, &syntax.until];
        let inherited = parent.conditions.iter().map(|it| &it.condition);
        for condition in own.into_iter().flatten().chain(&syntax.assertions).chain(inherited) {
            self.note_expression(identity, condition.mentions(), None);
        }
        for (name, var) in syntax.args.iter().filter(|_| &*syntax.module == "set_fact") {
            self.note_comparisons_in_value(name, &var.value);
        }
    }

    /// Looks through the value of a variable before it is rendered.
    pub(super) fn note_comparisons_in_value(&self, name: &str, value: &Value) {
        let Some(identity) = self.identity().filter(|_| value.is_deferred()) else { return };
        if !identity.examined.borrow_mut().insert((name.into(), value.fingerprint())) {
            return;
        }
        match value {
            Value::Template(it) => self.note_expression(identity, it.mentions(), Some(name)),
            Value::List(items) => {
                items.iter().for_each(|it| self.note_comparisons_in_value(name, it))
            }
            Value::Map(map) => map.values().for_each(|it| self.note_comparisons_in_value(name, it)),
            _ => {}
        }
    }

    /// `defines` is the variable whose value the expression is.
    fn note_expression(&self, identity: &Identity, mentions: &[Mention], defines: Option<&str>) {
        let is_identity = |name: &str| {
            self.identifies_hosts(identity, name) || identity.derived.borrow().contains(name)
        };
        let is_compared = defines.is_some_and(|name| identity.compared.borrow().contains(name));
        let is_variable = |it: &&Mention| it.kind == MentionKind::Variable;
        if mentions.iter().filter(is_variable).any(|it| is_identity(&it.name)) {
            identity.derived.borrow_mut().extend(defines.map(Rc::from));
        } else if !is_compared {
            return;
        }
        let has_fallback =
            mentions.iter().any(|it| matches!(&*it.name, "d" | "default" | "defined"));
        for comparison in mentions.chunk_by(|one, next| one.clause == next.clause) {
            let read = comparison.iter().filter(is_variable).map(|it| &it.name);
            if is_compared || read.clone().any(|name| is_identity(name)) {
                for name in read {
                    let is_new = identity.compared.borrow_mut().insert(name.clone());
                    if is_new
                        | (has_fallback && identity.optional.borrow_mut().insert(name.clone()))
                    {
                        self.memo.doubt(name);
                    }
                }
            }
        }
    }
}
