//! Expands each application of a role into tasks and handlers.

use std::rc::Rc;

use flushline_jinja::Value;

use flushline_guard::Guard;

use super::ancestor::Application;
use super::role_search::{collections_for, find_role};
use super::tasks::{unrenderable_import, with_apply};
use super::{Ancestor, Block, Node, Origin, Planner, Sought, Task};
use crate::release::Switch;
use crate::syntax::{self, Action, Vars};
use crate::world::{Stop, TASKS_PER_LOAD};

use super::role_loading::RoleCaller;
use super::{Role, RoleRequest};

/// Far more than any real chain of roles that apply each other.
const MAX_NESTING: usize = 64;

impl Planner<'_> {
    /// The tasks of a role's dependencies, its own, and its hidden end.
    pub(super) fn expand(
        &mut self,
        role: &Rc<Role>,
        dependents: &[Rc<Role>],
        parent: &Rc<Ancestor>,
    ) -> Result<Vec<Node>, Stop> {
        self.world.budget.charge(TASKS_PER_LOAD);
        self.world.spend(&role.origin.at)?;
        let (logic, outer) = (&self.world.logic, self.is_repeat);
        self.is_repeat = logic.or(outer, role.was_expanded.get());
        role.was_expanded.set(logic.or(role.was_expanded.get(), self.guard));
        let chain = [dependents, std::slice::from_ref(role)].concat();
        let mut nodes = Vec::new();
        for (guard, dependency) in &role.dependencies {
            nodes.extend(self.guarded(*guard, |this| this.expand(dependency, &chain, parent))?);
        }
        let parent = parent.apply(role.under(dependents, self.world));
        nodes.extend(self.blocks(&role.tasks, &parent)?);
        self.is_repeat = outer;
        if !role.keywords.when.is_empty() {
            mark_start(&mut nodes, &role.origin);
        }
        if self.selects_implicit(&parent) {
            nodes.extend(Block::of(vec![Node::RoleEnd(role.clone())]).into_node());
        }
        Ok(nodes)
    }

    pub(super) fn import_role(
        &mut self,
        task: &Rc<syntax::Task>,
        parent: &Rc<Ancestor>,
    ) -> Result<Vec<Node>, Stop> {
        let variables = self.variables(parent, Some(task));
        let evaluator = variables.evaluator(self.guard);
        let requests = match RoleRequest::possible(task, parent, self.world, &evaluator) {
            Ok(requests) => requests,
            Err(error) => return self.refuse(&task.at, unrenderable_import(&error)),
        };
        drop(evaluator);
        if requests.is_empty() {
            let name = task.target().unwrap_or(&Value::None);
            self.world.gaps.missing_tasks(self.world.not_found(Sought::Role, name, &task.at));
        }
        let import = Task { syntax: task.clone(), parent: parent.clone() };
        let mut nodes = Vec::new();
        for (guard, request) in requests {
            let vars = task.keywords.vars.clone();
            nodes.extend(self.guarded(guard, |this| this.apply_role(&import, &request, vars))?);
        }
        Ok(nodes)
    }

    /// The nodes that an `import_role`, or one iteration of an `include_role`, adds.
    pub(crate) fn apply_role(
        &mut self,
        task: &Task,
        request: &RoleRequest,
        vars: Rc<Vars>,
    ) -> Result<Vec<Node>, Stop> {
        let (world, syntax, parent) = (self.world, &task.syntax, &task.parent);
        syntax.apply.iter().try_for_each(|keywords| self.check_keywords(keywords))?;
        if parent.applications().count() > MAX_NESTING {
            let names: Vec<&str> = parent.applications().take(3).map(|it| &*it.role.name).collect();
            let why = format!("roles apply each other without end: {} ← …", names.join(" ← "));
            return self.refuse(&syntax.at, why);
        }
        let origin = parent.origin_of(&syntax.module, Some(&request.name), &syntax.at);
        // A standalone role has no playbook to find other roles from, so search next to the role.
        let beside =
            parent.role().filter(|_| world.project.generated.is_some()).map(|role| &*role.folder);
        let found =
            find_role(world, &request.name, &collections_for(world, Some(syntax), parent), beside);
        let caller = RoleCaller::Task(vars.clone());
        let Some(role) = self.load_role(found, request, caller, origin.clone(), &[], parent)?
        else {
            return Ok(Vec::new());
        };
        let (logic, before) = (&world.logic, role.allows_duplicates.get());
        let loads = logic.without(self.guard, self.is_repeat);
        // The latest request for a shared role decides for all its applications.
        let decides = if role.was_expanded.get().is_never() { Guard::ALWAYS } else { loads };
        role.allows_duplicates.set(if request.allows_duplicates {
            logic.or(before, decides)
        } else {
            logic.without(before, decides)
        });

        let is_import = syntax.action == Action::ImportRole;
        let importer = parent.role().map(|role| role.parameters.clone());
        let attach = |parent: &Rc<Ancestor>| {
            let mut parameters = Vec::from_iter(importer.clone());
            if is_import {
                return parent.import(&syntax.keywords, origin.clone(), None, parameters);
            }
            parameters.push(vars.clone());
            with_apply(parent.include(origin.clone(), None, parameters), syntax)
        };
        let dependents: Vec<Rc<Role>> =
            parent.application().into_iter().flat_map(Application::roles).cloned().collect();
        let attached = attach(parent);
        let mut nodes = self.expand(&role, &dependents, &attached)?;
        let has_condition = attached.conditions.iter().any(|it| Rc::ptr_eq(&it.from, &origin));
        if is_import && has_condition && nodes.len() > 1 {
            mark_start(&mut nodes, &origin);
        }
        if !loads.is_never() {
            self.stage.add_role(world, &role, loads, request.public);
            let home = if is_import {
                parent.while_loading(&|role| role.under(&[], world))
            } else {
                parent.clone()
            };
            let dependents =
                if world.has(Switch::ImportInheritsDependents) { &dependents[..] } else { &[] };
            self.under(loads, |this| this.contribute(&role, dependents, &attach(&home), true))?;
        }
        Ok(nodes)
    }
}

fn mark_start(nodes: &mut Vec<Node>, origin: &Rc<Origin>) {
    if !nodes.is_empty() {
        nodes.splice(..0, Block::of(vec![Node::RoleStart(origin.clone())]).into_node());
    }
}
