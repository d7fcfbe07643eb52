//! The handler list of a play: how it is built, and how a notification finds its way in it.

use std::cell::OnceCell;
use std::rc::Rc;

use flushline_guard::{Guard, Logic};
use flushline_jinja::{Evaluator, Value};
use flushline_source::Note;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::tasks::runs;
use super::{Ancestor, Node, Planner, Role, Stage, Task};
use crate::release::Switch;
use crate::syntax::{self, Action, Statement};
use crate::vars::Variables;
use crate::world::{Stop, World};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct CopyId(usize);

/// One handler as one application of its role has it.
#[derive(Clone)]
pub(crate) struct HandlerCopy {
    pub(crate) task: Rc<Task>,
    /// Why a flush aborts on reaching this place, in releases that do not refuse it at load.
    pub(crate) fault: Option<Note>,
    /// Where a shared copy hung before, each with the condition under which it still does.
    earlier: Vec<(Guard, Rc<Task>)>,
    present: Guard,
    /// The name, kept from when it was first rendered.
    name: OnceCell<Value>,
}

/// Copies that stand together in the list, where the guard holds.
#[derive(Clone)]
struct Group {
    guard: Guard,
    copies: Vec<CopyId>,
}

#[derive(Clone, Default)]
pub(crate) struct HandlerList {
    copies: Vec<HandlerCopy>,
    /// A copy can stand in more than one.
    groups: Vec<Group>,
    /// By role identity. There are several sets only if it is undecided which request came first.
    shared: FxHashMap<u64, Vec<SharedCopies>>,
}

/// The copies that were made for the first request for a role.
#[derive(Clone)]
struct SharedCopies {
    guard: Guard,
    dependents: Vec<Rc<Role>>,
    groups: Vec<Group>,
}

/// What a notification reaches.
pub(crate) struct Reach {
    pub(crate) copies: Vec<(CopyId, Guard)>,
    /// When it reaches nothing. Never, if an unknown name leaves room for doubt.
    pub(crate) unmatched: Guard,
}

impl Group {
    fn places(&self) -> impl Iterator<Item = (CopyId, Guard)> {
        self.copies.iter().map(|id| (*id, self.guard))
    }
}

impl HandlerList {
    pub(crate) fn copy(&self, id: CopyId) -> &HandlerCopy {
        &self.copies[id.0]
    }

    /// The places that a flush walks, in order.
    pub(crate) fn places(&self) -> impl Iterator<Item = (CopyId, Guard)> {
        self.groups.iter().flat_map(Group::places)
    }

    /// The places, each with when its copy is really there.
    pub(crate) fn present(&self, logic: &Logic) -> impl Iterator<Item = (CopyId, Guard)> {
        self.places().map(|(id, guard)| (id, logic.and(guard, self.copy(id).present)))
    }

    /// The order of a search: the last group first, but each group from its front.
    fn search_order<'l>(
        &'l self,
        logic: &'l Logic,
    ) -> impl Iterator<Item = (CopyId, &'l HandlerCopy, Guard)> {
        let places = self.groups.iter().rev().flat_map(Group::places);
        places.map(|(id, guard)| (id, self.copy(id), logic.and(guard, self.copy(id).present)))
    }

    /// The name or topic that a text was most likely meant to be.
    pub(crate) fn nearest(&self, text: &Value) -> Option<&str> {
        let words = self.copies.iter().flat_map(|copy| {
            let topics = copy.task.syntax.topics().iter().map(|topic| &**topic);
            topics.chain(copy.name.get().and_then(Value::as_text))
        });
        syntax::nearest(text.as_text()?, &[&words.collect::<Vec<_>>()])
    }

    fn add(&mut self, copies: Vec<HandlerCopy>) -> Group {
        let start = self.copies.len();
        self.copies.extend(copies);
        Group { guard: Guard::ALWAYS, copies: (start..self.copies.len()).map(CopyId).collect() }
    }
}

impl HandlerCopy {
    /// The task under each parent that it may have, with guards that exclude each other.
    pub(crate) fn hangings(&self, logic: &Logic) -> Vec<(Guard, Rc<Task>)> {
        let latest = logic.not(logic.any(self.earlier.iter().map(|earlier| earlier.0)));
        self.earlier.iter().cloned().chain([(latest, self.task.clone())]).collect()
    }

    /// Moves it under another parent, where `guard` holds.
    fn rehang(&mut self, task: Rc<Task>, guard: Guard, logic: &Logic) {
        let stays =
            self.hangings(logic).into_iter().map(|(when, task)| (logic.without(when, guard), task));
        self.earlier = stays.filter(|earlier| logic.compatible(earlier.0, self.present)).collect();
        self.task = task;
    }
    /// The name if it has been rendered, and otherwise as it was written.
    pub(crate) fn label(&self) -> std::sync::Arc<str> {
        self.name
            .get()
            .and_then(Value::as_text)
            .map_or_else(|| self.task.syntax.label.clone(), Into::into)
    }

    /// What may stand before its name or topic: nothing, its role, or its role with the collection.
    fn prefixes(&self) -> Vec<String> {
        let role = self.task.parent.role();
        let names = role.into_iter().flat_map(|role| [role.name.to_string(), role.full_name()]);
        std::iter::once(String::new()).chain(names.map(|name| name + " : ")).collect()
    }

    /// When `text` is `word`, bare or, if allowed, behind the role's name.
    fn answers(
        &self,
        word: &Value,
        text: &Value,
        qualified: bool,
        evaluator: &Evaluator<'_>,
    ) -> Guard {
        if let (Some(word), Some(text)) = (word.as_text(), text.as_text()) {
            let fits = |prefix: &str| {
                prefix.is_empty() || (qualified && self.prefixes().iter().any(|it| it == prefix))
            };
            return text.strip_suffix(word).is_some_and(fits).into();
        }
        let prefixes =
            if qualified && text.is_known() { self.prefixes() } else { vec![String::new()] };
        let spellings = prefixes
            .into_iter()
            .flat_map(|prefix| evaluator.concatenate(&[prefix.into(), word.clone()]));
        evaluator.logic.any(spellings.flat_map(|spelling| evaluator.equals(&spelling, text)))
    }
}

impl Stage {
    /// The first copy that has the name, and every copy that listens to the topic.
    pub(crate) fn reach(&self, text: &Value, world: &World<'_>) -> Result<Reach, Note> {
        let logic = &world.logic;
        let variables = Variables::new(world);
        let evaluator = variables.evaluator(Guard::ALWAYS);
        let mut copies = Vec::new();
        let mut unnamed = Guard::ALWAYS;
        let mut in_doubt = false;
        let is_text = text.is_known() || matches!(text, Value::Unknown(it) if it.is_text());
        for (id, copy, present) in self.handlers.search_order(logic) {
            let Some(name) = self.name_of(copy, world)? else { continue };
            let answers = copy.answers(&name, text, true, &evaluator);
            in_doubt |= !answers.is_decided();
            let guard = logic.and(unnamed, logic.and(present, answers));
            unnamed = logic.without(unnamed, guard);
            copies.push((id, guard));
            if unnamed.is_never() {
                break;
            }
        }
        let mut taken = FxHashMap::<u64, Guard>::default();
        for (id, copy, present) in self.handlers.search_order(logic) {
            let Some((_, topics)) = &copy.task.syntax.listen else { continue };
            let qualified = world.has(Switch::QualifiedTopics);
            let hears = topics.iter().map(|topic| {
                copy.answers(&Value::Text(topic.clone()), text, qualified, &evaluator)
            });
            let mut guard = logic.and(present, logic.any(hears));
            let name = copy.name.get().or(copy.task.syntax.name.as_ref());
            if let Some(name) = name.filter(|_| world.has(Switch::ListenersUniqueByName)) {
                let before = taken.entry(name.fingerprint()).or_insert(Guard::NEVER);
                (guard, *before) = (logic.without(guard, *before), logic.or(guard, *before));
            }
            copies.push((id, guard));
        }
        // A text that could be anything is no ground for saying that it means any one handler.
        let is_guess = |guard: Guard| world.explores() && !is_text && !guard.is_always();
        copies.retain(|copy| !copy.1.is_never() && !is_guess(copy.1));
        let matched = logic.any(copies.iter().map(|copy| copy.1));
        // A text with an unknown part finds nothing only if no name or topic fits its known parts.
        in_doubt |= !is_text || (!text.is_known() && !matched.is_never());
        Ok(Reach { copies, unmatched: if in_doubt { Guard::NEVER } else { logic.not(matched) } })
    }

    /// The other copies that have this one's name, each with when it is in the list.
    pub(crate) fn namesakes(&self, id: CopyId, world: &World<'_>) -> IndexMap<CopyId, Guard> {
        let name = |id| {
            let copy = self.handlers.copy(id);
            let name = copy.name.get().cloned().or_else(|| self.render_name(copy, world)?.ok());
            name.map(|name| name.fingerprint())
        };
        let (logic, wanted) = (&world.logic, name(id));
        let mut found = IndexMap::new();
        for (other, present) in self.handlers.present(logic) {
            if other != id && wanted.is_some() && name(other) == wanted {
                let guard = found.entry(other).or_insert(Guard::NEVER);
                *guard = logic.or(*guard, present);
            }
        }
        found
    }

    fn name_of(&self, copy: &HandlerCopy, world: &World<'_>) -> Result<Option<Value>, Note> {
        if let Some(name) = copy.name.get() {
            return Ok(Some(name.clone()));
        }
        match self.render_name(copy, world) {
            None => Ok(None),
            // What is unknown now may turn out to be out of the name's sight.
            Some(Ok(name)) if !name.is_known() => Ok(Some(name)),
            Some(Ok(name)) => Ok(Some(copy.name.get_or_init(|| name).clone())),
            Some(Err(_)) if world.has(Switch::UndefinedNameTolerated) => Ok(None),
            Some(Err(error)) => Err(copy
                .task
                .syntax
                .at
                .note(format!("the handler's name cannot be rendered: {error}"))),
        }
    }

    /// A handler's name sees no host's variables.
    fn render_name(
        &self,
        copy: &HandlerCopy,
        world: &World<'_>,
    ) -> Option<flushline_jinja::Result<Value>> {
        let Task { syntax, parent } = &*copy.task;
        let variables = Variables {
            stage: Some(self),
            parent: Some(parent),
            task: Some(syntax),
            ..Variables::new(world)
        };
        Some(variables.evaluator(Guard::ALWAYS).resolve(syntax.name.as_ref()?))
    }
}

impl Planner<'_> {
    /// Each block is a group, and so is each run of plain handlers.
    pub(super) fn handler_groups(
        &mut self,
        statements: &[Statement],
        parent: &Rc<Ancestor>,
    ) -> Result<Vec<Vec<HandlerCopy>>, Stop> {
        let group = |run: &[Statement]| match run {
            [Statement::Block(block)] => {
                self.handlers(&block.body, &parent.block("block", &block.keywords, &block.at))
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
            let (task, fault) = match statement {
                Statement::Block(block) => {
                    let task = Rc::new(syntax::Task::implicit("block", "block", block.at.clone()));
                    (task, Some(block.at.note("a block inside a block cannot be a handler")))
                }
                Statement::Task(task) if self.is_static_import(task, parent)? => {
                    for (guard, statements, parent) in self.imported(task, parent, "handlers")? {
                        copies.extend(
                            self.under(guard, |it| it.handler_groups(&statements, &parent))?
                                .into_iter()
                                .flatten(),
                        );
                    }
                    continue;
                }
                Statement::Task(task) => {
                    let is_role = matches!(task.action, Action::ImportRole | Action::IncludeRole);
                    let unfit = self
                        .ends_role(task)
                        .then_some("end_role")
                        .or(is_role.then_some(&task.module));
                    (
                        task.clone(),
                        unfit.map(|it| task.at.note(format!("{it} cannot be a handler"))),
                    )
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
            copies.push(HandlerCopy {
                task,
                fault,
                earlier: Vec::new(),
                present: self.guard,
                name: OnceCell::new(),
            });
        }
        Ok(copies)
    }

    /// Appends the handlers of a role's dependencies and then its own. A shared copy keeps its
    /// first dependents, and moves under the latest import or include, which `rehangs` says this is.
    pub(super) fn contribute(
        &mut self,
        role: &Rc<Role>,
        dependents: &[Rc<Role>],
        parent: &Rc<Ancestor>,
        rehangs: bool,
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
                this.own_handlers(role, &shared.dependents, parent, rehangs)
            })?;
            let list = &mut self.stage.handlers;
            let places = shared.groups.iter().flat_map(Group::places);
            for ((id, _), new) in places.zip(fresh.into_iter().flatten()).filter(|_| rehangs) {
                list.copies[id.0].rehang(new.task, guard, logic);
            }
            list.groups.extend(shared.groups.into_iter().map(|group| Group { guard, ..group }));
        }
        if unserved.is_never() {
            return Ok(());
        }
        let fresh =
            self.under(unserved, |this| this.own_handlers(role, dependents, parent, rehangs))?;
        let list = &mut self.stage.handlers;
        let groups: Vec<Group> = fresh.into_iter().map(|copies| list.add(copies)).collect();
        if self.world.has(Switch::SharedRoleInstances) {
            let shared = SharedCopies {
                guard: unserved,
                dependents: dependents.to_vec(),
                groups: groups.clone(),
            };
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
        rehangs: bool,
    ) -> Result<Vec<Vec<HandlerCopy>>, Stop> {
        let chain = [dependents, std::slice::from_ref(role)].concat();
        for (guard, dependency) in &role.dependencies {
            self.under(*guard, |this| this.contribute(dependency, &chain, parent, rehangs))?;
        }
        self.handler_groups(&role.handlers, &parent.apply(role.under(dependents, self.world)))
    }

    /// Puts the handlers of `roles:` and then the play's own before those that imports have added.
    pub(super) fn order_handlers(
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
    pub(super) fn included_handlers(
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
