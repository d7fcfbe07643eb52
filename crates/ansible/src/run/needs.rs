//! Finds the variables without which a run does not get going, and suggests values for them.

use std::rc::Rc;

use flushline_guard::Guard;
use flushline_jinja::{Value, python};
use flushline_trace::{NeededVariable, Reason, Status};
use itertools::Itertools;

use super::RunState;
use super::batch::Batch;
use crate::compile::{Play, Task};
use crate::syntax::{Vars, one_or_many};
use crate::task::{Execution, is_validation};
use crate::vars::Variables;

/// A large inventory has too many groups to try or to offer.
const MAX_TRIED_GROUPS: usize = 200;
const MAX_VALUES: usize = 12;

impl RunState<'_> {
    fn need(&mut self, mut need: NeededVariable) {
        need.values.truncate(MAX_VALUES);
        match self.recorder.trace.needs.iter_mut().find(|it| it.name == need.name) {
            Some(known) if known.values.is_empty() => known.values = need.values,
            Some(_) => {}
            None => self.recorder.trace.needs.push(need),
        }
    }

    /// Notes a variable that the play's `hosts` needs, with each group that would give it hosts.
    pub(super) fn note_needs_of_pattern(&mut self, play: &Play) {
        let (world, inventory) = (&self.world, &self.world.inventory);
        let Some((pattern @ Value::Template(template), at)) = play.stage.play.option("hosts")
        else {
            return;
        };
        if world.mode.is_some() || inventory.is_stand_in {
            return;
        }
        let variables = Variables { stage: Some(&play.stage), ..Variables::new(world) };
        let evaluator = variables.evaluator(Guard::ALWAYS);
        let is_unset = |name: &&Rc<str>| match evaluator.variable(name) {
            Ok(Value::Unknown(unknown)) => unknown.is_setting(),
            value => value.is_ok_and(|it| it.is_undefined()),
        };
        let is_rendered = evaluator.resolve(pattern).is_ok_and(|it| it.is_known());
        let Some(name) = template.names().iter().find(is_unset).filter(|_| !is_rendered) else {
            return;
        };
        let selects_hosts = |group: &&Rc<str>| {
            let mut locals = Vars::default();
            locals.set(name, Value::Text((*group).clone()), None);
            let variables = Variables { locals: Some(&locals), ..variables };
            let evaluator = variables.evaluator(Guard::ALWAYS);
            let Ok(value) = evaluator.resolve(pattern) else { return false };
            let patterns = one_or_many(&value).iter().map(python::str).collect_vec();
            inventory.select(&patterns, &evaluator).is_ok_and(|hosts| !hosts.is_empty())
        };
        let is_written = |group: &str| {
            flushline_source::words::names_in(template.source()).any(|it| it == group)
        };
        let groups = inventory
            .group_names()
            .filter(|it| !matches!(&***it, "all" | "ungrouped") && !is_written(it));
        let values = groups
            .take(MAX_TRIED_GROUPS)
            .filter(selects_hosts)
            .map(|it| it.to_string())
            .sorted()
            .collect();
        self.need(NeededVariable { name: name.to_string(), at: at.clone(), values });
    }
}

impl Batch<'_, '_> {
    /// Remembers the first undefined variable that makes a task fail.
    pub(super) fn note_need(&mut self, task: &Task, member: usize, execution: &Execution) {
        if execution.status != Status::Failed
            || self.undefined.is_some()
            || self.run.world.mode.is_some()
        {
            return;
        }
        let executor = self.executor(task, (member, Guard::ALWAYS), false);
        let name = match &execution.reason {
            Some(Reason::UndefinedVariable { name, .. }) => Some(Rc::from(&**name)),
            Some(Reason::Error(_)) if is_validation(&task.syntax) => executor.undefined_in_tests(),
            _ => None,
        };
        self.undefined = name.map(|name| (name, member, task.syntax.at.clone()));
    }

    /// Asks for that variable if no host of the batch is left, unless a task is meant to set it.
    pub(super) fn ask_for_undefined(&mut self) {
        let Some((name, member, at)) = self.undefined.take() else { return };
        let is_set_by_run = &*name == "item"
            || self.stage.tasks.iter().any(|it| it.syntax.register.as_ref() == Some(&name));
        if is_set_by_run || !self.members.iter().all(|it| self.run.failed.contains(&it.host)) {
            return;
        }
        let executors =
            self.stage.tasks.iter().map(|task| self.executor(task, (member, Guard::ALWAYS), false));
        let values =
            executors.flat_map(|it| it.values_expected_of(&name)).sorted().dedup().collect();
        self.run.need(NeededVariable { name: name.to_string(), at, values });
    }
}
