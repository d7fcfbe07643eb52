//! Attaches lists of tasks to their ancestors, and expands their imports.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::Guard;
use flushline_jinja::{Value, python};
use flushline_source::{FileKind, Location, path};
use flushline_trace::{Gap, GapKind};

use super::ancestor::check_depth;
use super::{Ancestor, Audience, Block, Node, Stage, Task};
use crate::project::LoadError;
use crate::release::Switch;
use crate::search::Search;
use crate::syntax::{self, Action, Refusal, Statement, Vars};
use crate::vars::Variables;
use crate::world::{Stop, World};

pub(crate) struct Planner<'a> {
    pub(super) world: &'a World<'a>,
    pub(super) stage: &'a mut Stage,
    /// The guard under which the current statements are loaded.
    pub(super) guard: Guard,
    /// The guard under which this is a repeated application of a shared role, which loads nothing.
    pub(super) is_repeat: Guard,
    /// Whether Ansible raises a parser error for what has stopped the loading.
    pub(super) is_parser_error: Cell<bool>,
}

impl<'a> Planner<'a> {
    pub(crate) fn new(world: &'a World<'a>, stage: &'a mut Stage, guard: Guard) -> Self {
        Self { world, stage, guard, is_repeat: Guard::NEVER, is_parser_error: Cell::new(true) }
    }

    /// Whether an include's load error aborts the run, instead of failing the including hosts.
    pub(crate) fn error_aborts(&self) -> bool {
        self.is_parser_error.get() && self.world.has(Switch::IncludedParserErrorAborts)
    }

    pub(super) fn variables<'v>(
        &'v self,
        parent: &'v Ancestor,
        task: Option<&'v syntax::Task>,
    ) -> Variables<'v> {
        Variables::without_host(self.world, self.stage, parent, task)
    }

    /// Runs `work` with the planner's guard narrowed by `guard`.
    pub(super) fn under<T>(&mut self, guard: Guard, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.guard;
        self.guard = self.world.logic.and(outer, guard);
        let result = work(self);
        self.guard = outer;
        result
    }

    /// Loads nodes under `guard`, and wraps them so that hosts enter them only where it holds.
    pub(super) fn guarded(
        &mut self,
        guard: Guard,
        load: impl FnOnce(&mut Self) -> Result<Vec<Node>, Stop>,
    ) -> Result<Vec<Node>, Stop> {
        let nodes = self.under(guard, load)?;
        if guard.is_always() {
            return Ok(nodes);
        }
        Ok(Vec::from_iter(
            Block { audience: Audience::When(guard), ..Block::of(nodes) }.into_node(),
        ))
    }

    /// The top level of a file or section, where each run of plain tasks is a block of its own.
    pub(super) fn blocks(
        &mut self,
        statements: &[Statement],
        parent: &Rc<Ancestor>,
    ) -> Result<Vec<Node>, Stop> {
        let mut blocks = Vec::new();
        for run in runs(statements) {
            let nodes = self.nodes(run, parent)?;
            match run {
                [Statement::Block(_)] => blocks.extend(nodes),
                _ => blocks.extend(Block::of(nodes).into_node()),
            }
        }
        Ok(blocks)
    }

    fn nodes(
        &mut self,
        statements: &[Statement],
        parent: &Rc<Ancestor>,
    ) -> Result<Vec<Node>, Stop> {
        let mut nodes = Vec::with_capacity(statements.len());
        for statement in statements {
            match statement {
                Statement::Task(task) => self.task(task, parent, &mut nodes)?,
                Statement::Block(block) => {
                    self.check_keywords(&block.keywords)?;
                    let parent = parent.block("block", &block.keywords, &block.at);
                    let body = self.nodes(&block.body, &parent)?;
                    let rescue = self.nodes(&block.rescue, &parent)?;
                    let always = self.nodes(&block.always, &parent)?;
                    let block = Block { rescue, always, ..Block::of(body) };
                    self.world.exploration.note_block(&block);
                    nodes.extend(block.into_node());
                }
            }
        }
        Ok(nodes)
    }

    fn task(
        &mut self,
        task: &Rc<syntax::Task>,
        parent: &Rc<Ancestor>,
        nodes: &mut Vec<Node>,
    ) -> Result<(), Stop> {
        self.world.spend(&task.at)?;
        check_depth(parent.in_scope.depth, &task.at)?;
        self.check_task(task, parent)?;
        if let Some((at, _)) = &task.listen {
            let refusal = Refusal::always(at.note("'listen' is valid only on a handler"));
            self.check(&refusal.tolerable())?;
        }
        if let Some(why) = task.stray_text().filter(|_| !self.world.has(Switch::StrayTextFailsTask))
        {
            return self.refuse(&task.at, why);
        }
        if self.ends_role(task) && parent.role().is_none() {
            return self.refuse(&task.at, "end_role can be used only in a role".into());
        }
        if task.action == Action::ImportRole {
            nodes.extend(self.import_role(task, parent)?);
        } else if self.is_static_import(task, parent)? {
            for (guard, statements, parent) in self.imported(task, parent, "tasks")? {
                nodes.extend(self.guarded(guard, |this| this.blocks(&statements, &parent))?);
            }
        } else {
            if self.world.explores() {
                self.world.exploration.tasks.borrow_mut().insert(task.at.clone());
            }
            let planned = Rc::new(Task { syntax: task.clone(), parent: parent.clone() });
            self.stage.tasks.push(planned.clone());
            match self.selects(&task.keywords.tags, parent) {
                true => nodes.push(Node::Task(planned)),
                false => {
                    self.world.exploration.note_unselected(task);
                    self.stage.left_out_by_tags.push(planned);
                }
            }
        }
        Ok(())
    }

    pub(super) fn ends_role(&self, task: &syntax::Task) -> bool {
        let word = task.target().and_then(Value::as_text);
        self.world.has(Switch::EndRole) && task.action == Action::Meta && word == Some("end_role")
    }

    pub(super) fn is_static_import(
        &self,
        task: &syntax::Task,
        parent: &Ancestor,
    ) -> Result<bool, Stop> {
        if task.action != Action::BareInclude {
            return Ok(task.action == Action::ImportTasks);
        }
        self.world.require_bare_include(&task.at)?;
        let is_fixed = task.target().is_some_and(|target| !target.is_deferred());
        Ok(is_fixed && task.repeat.is_none() && !parent.is_in_included_file())
    }

    /// The files that an import may name: each one's guard, statements and place in the play.
    pub(super) fn imported(
        &self,
        task: &syntax::Task,
        parent: &Rc<Ancestor>,
        subfolder: &str,
    ) -> Result<Vec<Imported>, Stop> {
        let (world, at) = (self.world, &task.at);
        let variables = self.variables(parent, Some(task));
        let evaluator = variables.evaluator(self.guard);
        let name = match evaluator.resolve(task.target().unwrap_or(&Value::None)) {
            Ok(name) => name,
            Err(error) => return self.refuse(at, unrenderable_import(&error)),
        };
        let files = task_search(world, task, parent, subfolder, true)
            .possible(&name, &evaluator)
            .unwrap_or_default();
        if files.is_empty() {
            return self.refuse_missing(at, &name);
        }
        let mut imported = Vec::new();
        for (guard, file) in files {
            let holders: Vec<&str> =
                parent.loaded_together().filter_map(Ancestor::file).map(|it| &**it).collect();
            if holders.contains(&file.as_str()) || *at.file == *file {
                let mut cycle: Vec<&str> =
                    holders.into_iter().rev().skip_while(|holder| *holder != file).collect();
                cycle.push(&file);
                let why = format!("files import each other without end: {}", cycle.join(" → "));
                return self.refuse(at, why);
            }
            let parameters =
                (task.action == Action::BareInclude).then(|| task.keywords.vars.clone());
            let origin = parent.origin_of(&task.module, Some(&file), at);
            let parameters = Vec::from_iter(parameters);
            let ancestor = parent.import(&task.keywords, origin, Some((*file).into()), parameters);
            imported.push((guard, self.read_tasks(&file, guard)?, ancestor));
        }
        Ok(imported)
    }

    /// Aborts, as Ansible would. Under an undecided condition, it records a gap instead.
    pub(super) fn refuse<T: Default>(&self, at: &Location, why: String) -> Result<T, Stop> {
        if self.guard.is_always() {
            return Err(at.note(why).into());
        }
        self.world.gaps.missing_tasks(Gap::new(GapKind::InvalidFile, at.note(why)));
        Ok(T::default())
    }

    fn refuse_missing<T: Default>(&self, at: &Location, name: &Value) -> Result<T, Stop> {
        let gap = self.world.not_found(Sought::Tasks, name, at);
        if self.world.is_certainly_missing(name) && self.guard.is_always() {
            self.is_parser_error.set(false);
            return Err(gap.to_note().into());
        }
        self.world.gaps.missing_tasks(gap);
        Ok(T::default())
    }

    pub(super) fn read_tasks(&self, file: &str, guard: Guard) -> Result<Rc<[Statement]>, Stop> {
        match self.world.project.tasks(file) {
            Ok(statements) => Ok(statements),
            Err(LoadError::Refused(note)) if guard.is_always() && self.guard.is_always() => {
                Err(note.into())
            }
            Err(error) => {
                self.world.gaps.missing_tasks(error.into_gap());
                Ok(Rc::new([]))
            }
        }
    }

    /// The nodes of one iteration of `include_tasks`. `vars` includes the loop variables.
    pub(crate) fn include_tasks(
        &mut self,
        include: &Task,
        file: &str,
        vars: Rc<Vars>,
        as_handlers: bool,
    ) -> Result<Vec<Node>, Stop> {
        let syntax = &include.syntax;
        syntax.apply.iter().try_for_each(|keywords| self.check_keywords(keywords))?;
        let origin = include.parent.origin_of(&syntax.module, Some(file), &syntax.at);
        let parent =
            with_apply(include.parent.include(origin, Some(file.into()), vec![vars]), syntax);
        let statements = self.read_tasks(file, Guard::ALWAYS).inspect_err(|_| {
            let tree = self.world.project.yaml(file);
            self.is_parser_error.set(tree.map_or(true, |tree| tree.as_list().is_some()));
        })?;
        if as_handlers {
            self.included_handlers(&statements, &parent)
        } else {
            self.blocks(&statements, &parent)
        }
    }
}

pub(super) fn unrenderable_import(error: &flushline_jinja::Error) -> String {
    format!("an import cannot use facts or inventory variables: {error}")
}

pub(super) type Imported = (Guard, Rc<[Statement]>, Rc<Ancestor>);

/// Cuts a list into its blocks and the runs of plain tasks between them.
pub(super) fn runs(statements: &[Statement]) -> impl Iterator<Item = &[Statement]> {
    statements.chunk_by(|a, b| matches!((a, b), (Statement::Task(_), Statement::Task(_))))
}

pub(super) fn with_apply(parent: Rc<Ancestor>, include: &syntax::Task) -> Rc<Ancestor> {
    include.apply.as_ref().map_or(parent.clone(), |it| parent.block("apply", it, &include.at))
}

/// Where a task file is looked for. `subfolder` is `tasks` or `handlers`.
pub(crate) fn task_search<'a>(
    world: &World<'a>,
    task: &syntax::Task,
    parent: &Ancestor,
    subfolder: &str,
    is_import: bool,
) -> Search<'a> {
    let beside = || parent.files().map(|file| path::parent(file).to_owned());
    let playbook = [path::join(&world.folder, subfolder), world.folder.to_string()];
    let folders = match parent.role() {
        None => beside().chain([world.folder.to_string()]).collect(),
        Some(role) => {
            let is_nested = parent.lineage().any(Ancestor::is_import_or_include);
            let in_tasks_only =
                !is_import && is_nested && !world.has(Switch::NestedIncludeSearchesHandlers);
            let subfolder = if in_tasks_only { "tasks" } else { subfolder };
            let has_main = || ["tasks", "meta"].iter().any(|part| role.has_main(world, part));
            let skips_tasks = world.has(Switch::HandlerIncludeNeedsMain)
                && subfolder == "handlers"
                && !has_main();
            let parts = [subfolder, if skips_tasks { subfolder } else { "tasks" }, ""];
            let own = parts.map(|part| path::join(&role.folder, part)).into_iter().chain(playbook);
            let inside = parent.files().take_while(|file| file.starts_with(&*role.folder)).count();
            match is_import {
                true => beside().take(inside.min(1)).chain(own).chain(beside()).collect(),
                false => {
                    let handlers = path::join(&role.folder, "handlers");
                    own.chain(beside().filter(|folder| !in_tasks_only || *folder != handlers))
                        .collect()
                }
            }
        }
    };
    let mains = parent.role().into_iter().flat_map(|role| role.main_files());
    let unlikely: Vec<Arc<str>> =
        parent.files().cloned().chain([task.at.file.clone()]).chain(mains).collect();
    Search::new(world.project, folders, Some(FileKind::File)).except(unlikely)
}

impl World<'_> {
    pub(super) fn require_bare_include(&self, at: &Location) -> Result<(), Stop> {
        // An exploration continues, because its replay picks a release that has `include`.
        if self.has(Switch::BareInclude) || self.explores() {
            return Ok(());
        }
        let note = at
            .note("'include' was removed in ansible-core 2.16; use import_tasks or include_tasks");
        self.versions.report(note.clone(), Some(Switch::BareInclude), true);
        Err(note.into())
    }

    /// Whether a file that we did not find is missing for Ansible too. It may be there if its name
    /// is unknown, if it lies outside the project, or if we were given only a piece of the project.
    pub(crate) fn is_certainly_missing(&self, name: &Value) -> bool {
        let is_inside =
            |name: &str| !name.starts_with('~') && !self.project.join("", name).starts_with('/');
        let is_whole = self.project.generated.is_none() && !self.project.is_fragment;
        name.as_text().is_some_and(is_inside) && is_whole
    }

    /// The gap for a file or role that was not found.
    pub(crate) fn not_found(&self, sought: Sought, name: &Value, at: &Location) -> Gap {
        let (kind, noun) = match sought {
            Sought::Role => (GapKind::MissingRole, "role"),
            Sought::Tasks => (GapKind::MissingFile, "file"),
            Sought::Variables => (GapKind::MissingFile, "vars file"),
        };
        let Some(name) = name.as_text() else {
            let why = format!("the name of the {noun} is unknown: {}", python::excerpt(name, 100));
            return Gap::new(GapKind::UnknownValue, at.note(why));
        };
        let name = if name.starts_with('/') { self.project.join("", name) } else { name.into() };
        Gap::new(kind, at.note(format!("{noun} {name} was not found"))).named(name)
    }
}

/// What a statement names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sought {
    Role,
    Tasks,
    Variables,
}
