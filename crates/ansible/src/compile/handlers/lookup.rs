//! Finds the handlers that a notification reaches.

use flushline_guard::Guard;
use flushline_jinja::{Evaluator, Value};
use flushline_source::Note;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::compile::{Stage, Task};
use crate::release::Switch;
use crate::vars::Variables;
use crate::world::{HANDLERS_PASSED_PER_TASK, World};

use super::{CopyId, HandlerCopy, HandlerList};

/// What a notification reaches.
#[derive(Clone)]
pub(crate) struct Reach {
    pub(crate) copies: Vec<(CopyId, Guard)>,
    /// The guard under which no handler matches. It is `NEVER` if an unknown name might match.
    pub(crate) unmatched: Guard,
}

impl HandlerCopy {
    fn has_final_name(&self) -> bool {
        self.name.get().is_some() || !self.task.syntax.name.as_ref().is_some_and(Value::is_deferred)
    }

    /// The prefixes that its name or topic may have: none, `role : ` and `collection.role : `.
    fn prefixes(&self) -> Vec<String> {
        let role = self.task.parent.role();
        let names = role.into_iter().flat_map(|role| [role.name.to_string(), role.full_name()]);
        std::iter::once(String::new()).chain(names.map(|name| name + " : ")).collect()
    }

    /// The guard under which `text` equals `word`, or `role : word` if `qualified` is set.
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
        let HandlerList { reached, groups, .. } = &self.handlers;
        let question = (text.fingerprint(), groups.len());
        if let Some(known) = reached.borrow().get(&question) {
            return Ok(known.clone());
        }
        let mut is_final = text.is_known();
        let reach = self.search(text, world, &mut is_final)?;
        reached.borrow_mut().extend(is_final.then(|| (question, reach.clone())));
        Ok(reach)
    }

    /// Searches without the cache. Clears `is_final` if a name may render differently later.
    fn search(&self, text: &Value, world: &World<'_>, is_final: &mut bool) -> Result<Reach, Note> {
        let index = self.handlers.index();
        let named = index.may_be_named(text);
        let passed = named.len() + index.listeners().count();
        world.budget.charge((passed / HANDLERS_PASSED_PER_TASK) as u32);
        let logic = &world.logic;
        let variables = Variables::new(world);
        let evaluator = variables.evaluator(Guard::ALWAYS);
        let mut copies = Vec::new();
        // For each match condition, the guard under which an earlier copy has won. Most conditions
        // exclude each other, and one formula over all of them would be very large.
        let mut answered = IndexMap::<Guard, Guard>::new();
        let mut in_doubt = false;
        let is_text = text.is_known() || matches!(text, Value::Unknown(it) if it.is_text());
        // A completely unknown notification is no evidence that a particular handler is meant.
        let is_guess = |guard: Guard| world.explores() && !is_text && !guard.is_always();
        for (id, copy, present) in named.into_iter().map(|it| self.handlers.at(it, logic)) {
            let name = self.name_of(copy, world)?;
            *is_final &= copy.has_final_name();
            let Some(name) = name else { continue };
            let answers = copy.answers(&name, text, true, &evaluator);
            in_doubt |= !answers.is_decided();
            if answers.is_never() || is_guess(answers) {
                continue;
            }
            let rivals = answered.iter().filter(|it| logic.compatible(*it.0, answers));
            let guard =
                rivals.fold(logic.and(present, answers), |it, rival| logic.without(it, *rival.1));
            copies.push((id, guard));
            let so_far = answered.entry(answers).or_default();
            *so_far = logic.or(*so_far, guard);
            if so_far.is_always() {
                break;
            }
        }
        let mut taken = FxHashMap::<u64, Guard>::default();
        for (id, copy, present) in index.listeners().map(|it| self.handlers.at(it, logic)) {
            let Some((_, topics)) = &copy.task.syntax.listen else { continue };
            *is_final &= copy.has_final_name();
            let qualified = world.has(Switch::QualifiedTopics);
            let hears = topics.iter().map(|topic| {
                copy.answers(&Value::Text(topic.clone()), text, qualified, &evaluator)
            });
            let mut guard = logic.and(present, logic.any(hears));
            let name = copy.name.get().or(copy.task.syntax.name.as_ref());
            if let Some(name) = name.filter(|_| world.has(Switch::ListenersUniqueByName)) {
                let before = taken.entry(name.fingerprint()).or_default();
                (guard, *before) = (logic.without(guard, *before), logic.or(guard, *before));
            }
            copies.push((id, guard));
        }
        copies.retain(|copy| !copy.1.is_never() && !is_guess(copy.1));
        // A text with an unknown part finds nothing only if no name or topic fits its known parts.
        in_doubt |= !is_text || (!text.is_known() && !copies.is_empty());
        let matched =
            if in_doubt { Guard::ALWAYS } else { logic.any(copies.iter().map(|copy| copy.1)) };
        Ok(Reach { copies, unmatched: logic.not(matched) })
    }

    /// The other copies with the same name, each with the guard under which it is in the list.
    pub(crate) fn namesakes(&self, id: CopyId, world: &World<'_>) -> IndexMap<CopyId, Guard> {
        let name = |copy: &HandlerCopy| {
            copy.name.get().cloned().or_else(|| self.render_name(copy, world)?.ok())
        };
        let (logic, mut found) = (&world.logic, IndexMap::new());
        let Some(wanted) = name(self.handlers.copy(id)) else { return found };
        let alike =
            self.handlers.index().may_be_named(&wanted).into_iter().sorted_by_key(|it| it.0);
        for (other, copy, present) in alike.map(|it| self.handlers.at(it, logic)) {
            if other != id && name(copy).is_some_and(|it| it.fingerprint() == wanted.fingerprint())
            {
                let guard = found.entry(other).or_default();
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
            // An unknown name is not cached, because it may become undefined later.
            Some(Ok(name)) if !name.is_known() => Ok(Some(name)),
            Some(Ok(name)) => Ok(Some(copy.name.get_or_init(|| name).clone())),
            Some(Err(_)) if world.has(Switch::UndefinedNameTolerated) => Ok(None),
            Some(Err(error)) => {
                let why = format!("the handler's name cannot be rendered: {error}");
                Err(copy.task.syntax.at.note(why))
            }
        }
    }

    /// Renders a handler's name without host variables, as Ansible does.
    fn render_name(
        &self,
        copy: &HandlerCopy,
        world: &World<'_>,
    ) -> Option<flushline_jinja::Result<Value>> {
        let Task { syntax, parent } = &*copy.task;
        let variables = Variables::without_host(world, self, parent, Some(syntax));
        Some(variables.evaluator(Guard::ALWAYS).resolve(syntax.name.as_ref()?))
    }
}
