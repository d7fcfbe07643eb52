//! Which roles a step counts as part of.

use flushline_trace::{Event, Trace};
use rustc_hash::FxHashSet;

const DEPENDENCY: &str = "dependencies";

pub(crate) struct Roles<'a> {
    trace: &'a Trace,
    /// The roles that have tasks of their own, and not only dependencies.
    with_tasks: FxHashSet<&'a str>,
}

impl<'a> Roles<'a> {
    pub(crate) fn new(trace: &'a Trace) -> Self {
        let tasks = trace.events.iter().filter(|it| it.status.is_some() && it.handler.is_none());
        let tasks = tasks.filter(|it| it.module.as_deref() != Some(DEPENDENCY));
        let imports = trace.origins.iter().filter(|it| &*it.keyword != DEPENDENCY);
        let roles = tasks.map(|it| &it.role).chain(imports.map(|it| &it.role));
        Self { trace, with_tasks: roles.filter_map(Option::as_deref).collect() }
    }

    /// Counts every dependency as part of the role that lists it.
    pub(crate) fn with_dependencies(trace: &'a Trace) -> Self {
        Self { trace, with_tasks: FxHashSet::default() }
    }

    /// The step's role, and the roles that import or include it. A dependency is not part of the
    /// role that lists it, unless that role has no tasks of its own.
    pub(crate) fn of(&self, step: &'a Event) -> Vec<&'a str> {
        let owners = self.trace.chain(step.via).filter_map(|origin| {
            let role = origin.role.as_deref()?;
            (&*origin.keyword != DEPENDENCY || !self.with_tasks.contains(role)).then_some(role)
        });
        let mut roles: Vec<&str> = step.role.as_deref().into_iter().chain(owners).collect();
        roles.dedup();
        roles
    }
}
