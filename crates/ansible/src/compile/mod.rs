//! A play as it will run: imports expanded, roles applied, tags filtered.
//!
//! A play grows while it runs, as includes are loaded.

mod ancestor;
mod handlers;
mod playbook;
mod plugin_search;
mod refusals;
mod role;
mod role_expansion;
mod role_loading;
mod role_request;
mod role_search;
mod stage;
mod tags;
mod tasks;

use std::rc::Rc;

use flushline_guard::Guard;
use flushline_jinja::Value;
use rustc_hash::FxHashMap;

pub(crate) use ancestor::{Ancestor, MAX_DEPTH, Origin};
pub(crate) use handlers::{CopyId, HandlerCopy, HandlerList, Reach};
pub(crate) use playbook::{Play, load};
pub(crate) use role::Role;
pub(crate) use role_request::RoleRequest;
pub(crate) use stage::{Roster, Stage};
pub(crate) use tasks::{Planner, Sought, task_search};

use crate::inventory::HostId;
use crate::syntax;

#[derive(Clone)]
pub(crate) enum Node {
    Task(Rc<Task>),
    Block(Rc<Block>),
    /// Marks where a role begins that was applied at load time under a condition.
    RoleStart(Rc<Origin>),
    /// The hidden task that ends each application of a role.
    RoleEnd(Rc<Role>),
    /// An implicit flush, with its name.
    Flush(&'static str),
    /// An entry of the handler list, present where the guard holds. Only a flush has these nodes.
    Handler(CopyId, Guard),
}

#[derive(Clone)]
pub(crate) struct Task {
    pub(crate) syntax: Rc<syntax::Task>,
    pub(crate) parent: Rc<Ancestor>,
}

impl Task {
    /// The inherited `when` conditions, and then the task's own.
    pub(crate) fn conditions(&self) -> impl Iterator<Item = &Rc<syntax::Condition>> {
        self.parent.conditions.iter().map(|it| &it.condition).chain(&self.syntax.keywords.when)
    }

    /// The values that the task has or inherits for a keyword, the strongest first.
    pub(crate) fn settings(&self, setting: syntax::Setting) -> Vec<Value> {
        let mut values = Vec::from_iter(self.syntax.keywords.get(setting).cloned());
        self.parent.settings(setting, &mut values);
        values
    }
}

#[derive(Default)]
pub(crate) struct Block {
    pub(crate) body: Vec<Node>,
    pub(crate) rescue: Vec<Node>,
    pub(crate) always: Vec<Node>,
    pub(crate) audience: Audience,
}

/// The hosts that enter a block, and under which guard.
#[derive(Default)]
pub(crate) enum Audience {
    #[default]
    Everyone,
    When(Guard),
    Hosts(FxHashMap<HostId, Guard>),
}

impl Block {
    pub(crate) fn of(body: Vec<Node>) -> Self {
        Self { body, ..Self::default() }
    }

    /// The block as a node, unless nothing is left in it.
    fn into_node(self) -> Option<Node> {
        let is_empty = self.body.is_empty() && self.rescue.is_empty() && self.always.is_empty();
        (!is_empty).then(|| Node::Block(Rc::new(self)))
    }

    pub(crate) fn admits(&self, host: HostId) -> Guard {
        match &self.audience {
            Audience::Everyone => Guard::ALWAYS,
            Audience::When(guard) => *guard,
            Audience::Hosts(hosts) => hosts.get(&host).copied().unwrap_or(Guard::NEVER),
        }
    }
}
