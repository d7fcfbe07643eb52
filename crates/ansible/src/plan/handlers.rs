//! The handler list of a play: how it is built, and how a notification finds its way in it.

use std::cell::OnceCell;
use std::rc::Rc;

use flushline_guard::Guard;
use flushline_jinja::{Evaluator, Value};
use flushline_source::Note;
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
    present: Guard,
    /// The name, kept from when it was first rendered.
    name: OnceCell<Value>,
}

type Group = Vec<CopyId>;

#[derive(Clone, Default)]
pub(crate) struct HandlerList {
    copies: Vec<HandlerCopy>,
    /// A copy can stand in more than one place.
    groups: Vec<Group>,
    /// By role identity: the dependents of the first request, and the copies made for it.
    shared: FxHashMap<u64, (Vec<Rc<Role>>, Vec<Group>)>,
}

/// What a notification reaches.
pub(crate) struct Reach {
    pub(crate) copies: Vec<(CopyId, Guard)>,
    /// When it reaches nothing. Never, if an unknown name leaves room for doubt.
    pub(crate) unmatched: Guard,
}

impl HandlerList {
    pub(crate) fn copy(&self, id: CopyId) -> &HandlerCopy {
        &self.copies[id.0]
    }

    /// The places that a flush walks, in order.
    pub(crate) fn places(&self) -> impl Iterator<Item = CopyId> {
        self.groups.iter().flatten().copied()
    }

    /// The order of a search: the last group first, but each group from its front.
    fn search_order(&self) -> impl Iterator<Item = (CopyId, &HandlerCopy)> {
        self.groups.iter().rev().flatten().map(|id| (*id, self.copy(*id)))
    }

    /// The name or topic that a text was most likely meant to be.
    pub(crate) fn nearest(&self, text: &Value) -> Option<&str> {
        let words = self.copies.iter().flat_map(|copy| {
            let topics =
                copy.task.syntax.listen.iter().flat_map(|listen| &listen.1).map(|topic| &**topic);
            topics.chain(copy.name.get().and_then(Value::as_text))
        });
        syntax::nearest(text.as_text()?, &[&words.collect::<Vec<_>>()])
    }

    fn add(&mut self, copies: Vec<HandlerCopy>) -> Group {
        let start = self.copies.len();
        self.copies.extend(copies);
        (start..self.copies.len()).map(CopyId).collect()
    }
}

impl HandlerCopy {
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
        let mut in_doubt = !text.is_known();
        for (id, copy) in self.handlers.search_order() {
            let Some(name) = self.name_of(copy, world)? else { continue };
            let answers = copy.answers(name, text, true, &evaluator);
            in_doubt |= !answers.is_decided();
            let guard = logic.and(unnamed, logic.and(copy.present, answers));
            unnamed = logic.without(unnamed, guard);
            copies.push((id, guard));
            if unnamed.is_never() {
                break;
            }
        }
        let mut taken = FxHashMap::<u64, Guard>::default();
        for (id, copy) in self.handlers.search_order() {
            let Some((_, topics)) = &copy.task.syntax.listen else { continue };
            let qualified = world.has(Switch::QualifiedTopics);
            let hears = topics.iter().map(|topic| {
                copy.answers(&Value::Text(topic.clone()), text, qualified, &evaluator)
            });
            let mut guard = logic.and(copy.present, logic.any(hears));
            let name = copy.name.get().or(copy.task.syntax.name.as_ref());
            if let Some(name) = name.filter(|_| world.has(Switch::ListenersUniqueByName)) {
                let before = taken.entry(name.fingerprint()).or_insert(Guard::NEVER);
                (guard, *before) = (logic.without(guard, *before), logic.or(guard, *before));
            }
            copies.push((id, guard));
        }
        copies.retain(|copy| !copy.1.is_never());
        let matched = logic.any(copies.iter().map(|copy| copy.1));
        Ok(Reach { copies, unmatched: if in_doubt { Guard::NEVER } else { logic.not(matched) } })
    }

    /// A handler's name sees no host's variables.
    fn name_of<'c>(
        &self,
        copy: &'c HandlerCopy,
        world: &World<'_>,
    ) -> Result<Option<&'c Value>, Note> {
        let Task { syntax, parent } = &*copy.task;
        let (Some(written), None) = (&syntax.name, copy.name.get()) else {
            return Ok(copy.name.get());
        };
        let variables = Variables {
            stage: Some(self),
            parent: Some(parent),
            task: Some(syntax),
            ..Variables::new(world)
        };
        match variables.evaluator(Guard::ALWAYS).resolve(written) {
            Ok(name) => Ok(Some(copy.name.get_or_init(|| name))),
            Err(_) if world.has(Switch::UndefinedNameTolerated) => Ok(None),
            Err(error) => {
                Err(syntax.at.note(format!("the handler's name cannot be rendered: {error}")))
            }
        }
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
                    (
                        task.clone(),
                        is_role
                            .then(|| task.at.note(format!("{} cannot be a handler", task.module))),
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
            copies.push(HandlerCopy { task, fault, present: self.guard, name: OnceCell::new() });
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
        let shared = self.stage.handlers.shared.get(&role.identity).cloned();
        let dependents = shared.as_ref().map_or(dependents, |shared| &shared.0);
        let chain = [dependents, std::slice::from_ref(role)].concat();
        for (guard, dependency) in &role.dependencies {
            self.under(*guard, |this| this.contribute(dependency, &chain, parent, rehangs))?;
        }
        let fresh =
            self.handler_groups(&role.handlers, &parent.apply(role.under(dependents, self.world)))?;
        let list = &mut self.stage.handlers;
        let groups: Vec<Group> = match &shared {
            None => fresh.into_iter().map(|copies| list.add(copies)).collect(),
            Some((_, groups)) => {
                for (id, new) in groups.iter().flatten().zip(fresh.into_iter().flatten()) {
                    let copy = &mut list.copies[id.0];
                    copy.present = self.world.logic.or(copy.present, new.present);
                    if rehangs {
                        copy.task = new.task;
                    }
                }
                groups.clone()
            }
        };
        if shared.is_none() && self.world.has(Switch::SharedRoleInstances) {
            list.shared.insert(role.identity, (dependents.to_vec(), groups.clone()));
        }
        list.groups.extend(groups);
        Ok(())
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
