//! How a play and its roles add to the handler list.

use std::rc::Rc;

use flushline_guard::Guard;
use flushline_source::Note;

use crate::compile::tasks::runs;
use crate::compile::{Ancestor, Node, Planner, Role, Task};
use crate::release::Switch;
use crate::syntax::{self, Action, Statement};
use crate::world::Stop;

use super::{Group, HandlerCopy, SharedCopies};

impl Planner<'_> {
    /// Each block is a group, and so is each run of plain handlers.
    pub(in crate::compile) fn handler_groups(
        &mut self,
        statements: &[Statement],
        parent: &Rc<Ancestor>,
    ) -> Result<Vec<Vec<HandlerCopy>>, Stop> {
        let group = |run: &[Statement]| match run {
            [Statement::Block(block)] => {
                self.check_keywords(&block.keywords)?;
                let copies =
                    self.handlers(&block.body, &parent.block("block", &block.keywords, &block.at))?;
                if !block.rescue.is_empty() || !block.always.is_empty() {
                    let lines = copies.iter().map(|it| it.task.syntax.at.clone()).collect();
                    self.stage.handler_rescues.push((block.at.clone(), lines));
                }
                Ok(copies)
            }
            _ => self.handlers(run, parent),
        };
        runs(statements).map(group).collect()
    }

    fn handlers(
        &mut self,
        statements: &[Statement],
        parent: &Rc<Ancestor>,
    ) -> Result<Vec<HandlerCopy>, Stop> {
        let mut copies = Vec::new();
        for statement in statements {
            if let Statement::Task(task) = statement {
                self.check_task(task, parent)?;
            }
            let (task, fault) = match statement {
                Statement::Block(block) => {
                    let task = Rc::new(syntax::Task::implicit("block", "block", block.at.clone()));
                    (task, Some(block.at.note("a block inside a block cannot be a handler")))
                }
                Statement::Task(task) if self.is_static_import(task, parent)? => {
                    for (guard, statements, parent) in self.imported(task, parent, "handlers")? {
                        let groups =
                            self.under(guard, |it| it.handler_groups(&statements, &parent))?;
                        copies.extend(groups.into_iter().flatten());
                    }
                    continue;
                }
                Statement::Task(task) => {
                    let is_role = matches!(task.action, Action::ImportRole | Action::IncludeRole);
                    let unfit = self.ends_role(task).then_some("end_role");
                    let unfit = unfit.or(is_role.then_some(&task.module));
                    let fault = unfit.map(|it| task.at.note(format!("{it} cannot be a handler")));
                    (task.clone(), fault)
                }
            };
            self.world.spend(&task.at)?;
            if let Some(Note { at, text }) =
                fault.clone().filter(|_| self.world.has(Switch::HandlersCheckedAtLoad))
            {
                self.refuse::<()>(&at, text)?;
                continue;
            }
            let task = Rc::new(Task { syntax: task, parent: parent.clone() });
            let (earlier, name) = Default::default();
            copies.push(HandlerCopy { task, fault, earlier, present: self.guard, name });
        }
        Ok(copies)
    }

    /// Appends the handlers of a role's dependencies, and then its own. A shared copy keeps its
    /// first dependents. If `reparents` is set, it moves under `parent`, the latest import or
    /// include.
    pub(in crate::compile) fn contribute(
        &mut self,
        role: &Rc<Role>,
        dependents: &[Rc<Role>],
        parent: &Rc<Ancestor>,
        reparents: bool,
    ) -> Result<(), Stop> {
        let logic = &self.world.logic;
        let mut unserved = self.guard;
        for shared in self.stage.handlers.shared.get(&role.identity).cloned().unwrap_or_default() {
            let guard = logic.and(unserved, shared.guard);
            unserved = logic.without(unserved, guard);
            if guard.is_never() {
                continue;
            }
            let fresh = self.under(guard, |this| {
                this.own_handlers(role, &shared.dependents, parent, reparents)
            })?;
            let list = &mut self.stage.handlers;
            let places = shared.groups.iter().flat_map(Group::places);
            for ((id, _), new) in places.zip(fresh.into_iter().flatten()).filter(|_| reparents) {
                list.copies[id.0].reparent(new.task, guard, logic);
            }
            list.groups.extend(shared.groups.into_iter().map(|group| Group { guard, ..group }));
        }
        if unserved.is_never() {
            return Ok(());
        }
        let fresh =
            self.under(unserved, |this| this.own_handlers(role, dependents, parent, reparents))?;
        let list = &mut self.stage.handlers;
        let groups: Vec<Group> = fresh.into_iter().map(|copies| list.add(copies)).collect();
        if self.world.has(Switch::SharedRoleInstances) {
            let dependents = dependents.to_vec();
            let shared = SharedCopies { guard: unserved, dependents, groups: groups.clone() };
            list.shared.entry(role.identity).or_default().push(shared);
        }
        list.groups.extend(groups);
        Ok(())
    }

    /// Appends the handlers of a role's dependencies, and returns its own.
    fn own_handlers(
        &mut self,
        role: &Rc<Role>,
        dependents: &[Rc<Role>],
        parent: &Rc<Ancestor>,
        reparents: bool,
    ) -> Result<Vec<Vec<HandlerCopy>>, Stop> {
        let chain = [dependents, std::slice::from_ref(role)].concat();
        for (guard, dependency) in &role.dependencies {
            self.under(*guard, |this| this.contribute(dependency, &chain, parent, reparents))?;
        }
        self.handler_groups(&role.handlers, &parent.apply(role.under(dependents, self.world)))
    }

    /// Puts the handlers of `roles:` and then the play's own before those that imports have added.
    pub(in crate::compile) fn order_handlers(
        &mut self,
        roles: &[(Guard, Rc<Role>)],
        own: Vec<Vec<HandlerCopy>>,
        top: &Rc<Ancestor>,
    ) -> Result<(), Stop> {
        let imported = std::mem::take(&mut self.stage.handlers.groups);
        for (guard, role) in roles {
            self.under(*guard, |this| this.contribute(role, &[], top, false))?;
        }
        let list = &mut self.stage.handlers;
        let own: Vec<Group> = own.into_iter().map(|copies| list.add(copies)).collect();
        list.groups.extend(own.into_iter().chain(imported));
        Ok(())
    }

    /// The tasks of a file that a handler includes, which run in its place.
    pub(in crate::compile) fn included_handlers(
        &mut self,
        statements: &[Statement],
        parent: &Rc<Ancestor>,
    ) -> Result<Vec<Node>, Stop> {
        let mut nodes = Vec::new();
        for copies in self.handler_groups(statements, parent)? {
            if let Some(Note { at, text }) = copies.iter().find_map(|copy| copy.fault.clone()) {
                return self.refuse(&at, text);
            }
            nodes.extend(copies.iter().map(|copy| Node::Task(copy.task.clone())));
            if self.world.has(Switch::IncludedHandlersJoinList) {
                let group = self.stage.handlers.add(copies);
                self.stage.handlers.groups.push(group);
            }
        }
        Ok(nodes)
    }
}
