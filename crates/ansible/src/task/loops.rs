//! Loops: their items, and how the results of the items become one.

use flushline_guard::Guard;
use flushline_jinja::{
    Args, Error, ErrorKind, Evaluator, Result, Template, Unknown, Value, python,
};
use flushline_trace::{Reason, Status};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Effect, Execution, Executor};
use crate::plugins;
use crate::release::Switch;
use crate::syntax::{Loop, Vars};
use crate::vars::Variables;

/// Longer loops are followed this far, with a gap.
const MAX_ITEMS: usize = 10_000;

/// A loop over at most this many possible lists runs through each list separately.
const MAX_LISTS: usize = 3;

struct Item {
    guard: Guard,
    value: Value,
    /// The item's list and its index there, or `None` if the list is unknown.
    place: Option<(Value, usize)>,
}

impl Item {
    fn is_in_unordered_list(&self) -> bool {
        self.place.as_ref().is_some_and(|(list, _)| list.is_unordered())
    }
}

impl Executor<'_> {
    pub(super) fn run_loop(&self, repeat: &Loop) -> Execution {
        let prepared = self.evaluate(None, self.guard, |variables, evaluator| {
            let name = |written: &Value| evaluator.resolve(written).map(|name| python::str(&name));
            let names =
                (name(&repeat.variable)?, repeat.index_variable.as_ref().map(name).transpose()?);
            let list = self.with_open_flags(variables, evaluator, |variables, evaluator| {
                self.loop_list(repeat, variables, evaluator)
            });
            let list = match list {
                Err(error) if error.is_certain() => {
                    self.after_error(error, variables, evaluator)?
                }
                other => Some(other.unwrap_or_else(|_| self.unknown_list())),
            };
            let mut items = Vec::new();
            list.iter().try_for_each(|list| {
                self.collect_items(list, &names.0, self.guard, evaluator, &mut items)
            })?;
            Ok::<_, Error>(list.map(|_| (names, items)))
        });
        let ((variable, index_variable), items) = match prepared {
            Ok(Some(prepared)) => prepared,
            Ok(None) => {
                let skip = self.condition().ok().and_then(|it| it.1);
                return Execution { skip, ..Execution::skipped(None) };
            }
            Err(error) => {
                return self.unless_ignored(Execution::raised(self.guard, error, false), None);
            }
        };

        let logic = &self.world.logic;
        let is_extended = repeat.extended.as_ref().is_some_and(|written| {
            let on = self.evaluate(None, self.guard, |_, it| super::flag(written, it));
            on.ok().flatten().is_some_and(|on| !on.is_never())
        });
        let mut locals = Vars::default();
        let mut executions = Vec::with_capacity(items.len());
        let mut unbroken = Guard::ALWAYS;
        for (number, item) in items.iter().enumerate() {
            let guard = logic.and(item.guard, unbroken);
            if let Err(stop) = self.world.spend(&self.task.syntax.at) {
                self.world.gaps.add(self.limit_gap(stop.into_note().text).hiding_tasks());
                break;
            }
            if guard.is_never() {
                continue;
            }
            let loop_vars = self.loop_vars(item, &variable, index_variable.as_deref(), is_extended);
            locals.extend(&loop_vars);
            let mut execution = self.attempt(&mut locals, &loop_vars, guard, number);
            if item.place.is_none() {
                forget_accumulated(&mut execution, self.identity());
            }
            if !repeat.break_when.is_empty() {
                let breaks = self
                    .evaluate(Some(&locals), guard, |_, ev| self.all_hold(&repeat.break_when, ev));
                unbroken =
                    logic.without(unbroken, logic.and(guard, breaks.unwrap_or(Guard::NEVER)));
            }
            executions.push(execution);
        }
        let is_unordered = items.iter().any(Item::is_in_unordered_list);
        if is_unordered {
            forget_order(&mut executions, self.identity());
        }
        let is_whole = items.iter().all(|item| item.guard == self.guard && item.place.is_some());
        let results = Value::list(executions.iter().map(|it| it.result.clone()));
        let results = match (is_whole, is_unordered) {
            (true, true) => results.unordered(),
            (true, false) => results,
            (false, _) => {
                let register = self.task.syntax.register.as_deref().unwrap_or("result");
                // A run without a state needs no more than the step to tell two results apart.
                let content = self.world.deployment.as_ref().map(|_| results.fingerprint());
                Unknown::named(&format!("{register}.results"), (self.identity(), content)).into()
            }
        };
        self.combine(executions, results)
    }

    /// Handles a list that cannot be rendered. That fails the task, unless the list is undefined
    /// and the task is skipped anyway, which gives `None`.
    fn after_error(
        &self,
        error: Error,
        variables: &Variables<'_>,
        evaluator: &Evaluator<'_>,
    ) -> Result<Option<Value>> {
        let is_undefined = error.kind == ErrorKind::Undefined;
        match is_undefined.then(|| self.when(variables, evaluator).ok()).flatten() {
            Some((Guard::NEVER, _)) => Ok(None),
            _ if evaluator.care().is_always() => Err(error),
            _ => Ok(Some(self.unknown_list())),
        }
    }

    fn unknown_list(&self) -> Value {
        Unknown::identified(
            &format!("(the loop at {} has items)", self.task.syntax.at),
            self.identity(),
        )
        .into()
    }

    fn loop_list(
        &self,
        repeat: &Loop,
        variables: &Variables<'_>,
        evaluator: &Evaluator<'_>,
    ) -> Result<Value> {
        let Some(lookup) = &repeat.lookup else { return evaluator.resolve(&repeat.items) };
        // Ansible strips the text after `with_`, so the line breaks of a block scalar do not count.
        let written = match &repeat.items {
            Value::Text(text) => text.trim().into(),
            Value::Template(template) if template.source().trim() != &**template.source() => {
                Value::Template(Template::inline(template.source().trim().into()).into())
            }
            other => other.clone(),
        };
        let terms = match (&**lookup, &written) {
            ("first_found", _) => evaluator.resolve_leniently(&written)?,
            (_, Value::Template(_)) => evaluator.resolve(&written)?,
            _ => evaluator.resolve_keeping_types(&written)?,
        };
        let found = evaluator.each(&terms, |terms| {
            let args = match terms {
                Value::Unknown(unknown) if !unknown.is_text() && &**lookup != "first_found" => {
                    return Ok(terms.clone());
                }
                Value::List(terms) => Args::new(terms.to_vec()),
                // Before 2.19, a mapping as terms is iterated, which gives its keys.
                Value::Map(_) if &**lookup == "items" && !evaluator.dialect.lazy_containers => {
                    Args::new(terms.items()?)
                }
                Value::Map(_) if &**lookup == "list" && !evaluator.dialect.lazy_containers => {
                    return Err(terms.mismatch("a list"));
                }
                one => Args::new([one.require_defined()?.clone()]),
            };
            let name = Value::Text(lookup.clone());
            let subfolder = plugins::subfolder_for(variables);
            match plugins::lookup(lookup, &args, subfolder, variables, evaluator) {
                Ok(items) if !terms.is_unordered() => Ok(items),
                Ok(items) if !matches!(&**lookup, "indexed_items" | "first_found") => {
                    Ok(items.unordered())
                }
                Err(error) if error.is_certain() => Err(error),
                _ => {
                    let call = Args::new(std::iter::once(name).chain(args.positional));
                    Ok(Unknown::call("query", &call).into())
                }
            }
        });
        evaluator.for_task(&evaluator.defined(&found?)?)
    }

    /// Appends the items of a list. An unknown list counts as one unknown item if it is not empty.
    fn collect_items(
        &self,
        list: &Value,
        variable: &str,
        guard: Guard,
        evaluator: &Evaluator<'_>,
        items: &mut Vec<Item>,
    ) -> Result<()> {
        let logic = evaluator.logic;
        match list {
            Value::Choice(options) if options.len() > MAX_LISTS => {
                self.pool(options, variable, guard, evaluator, items)?
            }
            Value::Choice(options) => {
                let live = options.iter().map(|(when, option)| (logic.and(guard, *when), option));
                live.filter(|it| !it.0.is_never()).try_for_each(|it| {
                    self.collect_items(it.1, variable, it.0, evaluator, items)
                })?;
            }
            Value::List(values) => {
                if values.len() > MAX_ITEMS {
                    let why = format!("only the first {MAX_ITEMS} items of this loop are followed");
                    self.world.gaps.add(self.limit_gap(why).hiding_tasks());
                }
                let numbered = values.iter().take(MAX_ITEMS).enumerate();
                items.extend(numbered.map(|(index, it)| Item {
                    guard,
                    value: it.clone(),
                    place: Some((list.clone(), index)),
                }));
            }
            Value::Unknown(_) => {
                let value = Unknown::named(variable, list.fingerprint()).into();
                let guard = logic.and(guard, evaluator.truth(list)?);
                items.push(Item { guard, value, place: None });
            }
            other if guard.is_always() => {
                let found = other.type_name();
                return Err(Error::failed(format!("a loop needs a list, not a {found}")));
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes each item of many possible lists once, under the condition that some list has it.
    fn pool(
        &self,
        lists: &[(Guard, Value)],
        variable: &str,
        guard: Guard,
        evaluator: &Evaluator<'_>,
        items: &mut Vec<Item>,
    ) -> Result<()> {
        let mut pooled = IndexMap::<Option<u64>, Item>::new();
        for (when, list) in lists {
            let mut found = Vec::new();
            let guard = evaluator.logic.and(guard, *when);
            self.collect_items(list, variable, guard, evaluator, &mut found)?;
            for Item { guard, value, place } in found {
                let entry = pooled.entry(place.map(|_| value.fingerprint()));
                let item = entry.or_insert(Item { guard, value, place: None });
                item.guard = evaluator.logic.or(item.guard, guard);
            }
        }
        items.extend(pooled.into_values());
        Ok(())
    }

    fn loop_vars(
        &self,
        item: &Item,
        variable: &str,
        index_variable: Option<&str>,
        extended: bool,
    ) -> Vars {
        let at = || Some(self.task.syntax.at.clone());
        let identity = (self.identity(), item.value.fingerprint());
        let unknown = |name| Value::from(Unknown::named(name, identity));
        let place = item.place.as_ref().filter(|_| !item.is_in_unordered_list());
        let mut vars = Vars::default();
        vars.set(variable, item.value.clone(), at());
        vars.set("ansible_loop_var", variable.into(), None);
        if let Some(name) = index_variable {
            vars.set(name, place.map_or_else(|| unknown(name), |place| place.1.into()), at());
            vars.set("ansible_index_var", name.into(), None);
        }
        if extended {
            let state = match place {
                Some((list @ Value::List(items), index)) => {
                    flushline_jinja::loop_state(items, *index, [("allitems", list.clone())])
                }
                _ => unknown("ansible_loop"),
            };
            vars.set("ansible_loop", state, None);
        }
        vars
    }

    /// Merges the items' results. Failed wins over changed, changed over ok, and ok over skipped.
    fn combine(&self, executions: Vec<Execution>, results: Value) -> Execution {
        let logic = &self.world.logic;
        let ran = logic.any(executions.iter().map(|execution| execution.ran));
        let changed = logic.any(executions.iter().map(|execution| execution.changed));
        let order =
            [Status::Failed, Status::Ignored, Status::Unreachable, Status::Changed, Status::Ok];
        let status =
            order.into_iter().find(|status| executions.iter().any(|it| it.status == *status));
        let status = status.unwrap_or(Status::Skipped);
        let result = match self.keeps_result(status) {
            true => self.loop_result(results, status, (ran, changed)),
            false => Value::None,
        };
        let mut whole = Execution { changed, ..Execution::new(status, ran, result) };
        whole.reason = executions.is_empty().then_some(Reason::EmptyLoop);
        for execution in executions {
            whole.reason = whole.reason.or(execution.reason.filter(|_| execution.status == status));
            whole.skip = whole.skip.or(execution.skip.filter(|_| ran != self.guard));
            whole.notifications.extend(execution.notifications);
            whole.effects.extend(execution.effects);
            whole.host_effects.extend(execution.host_effects);
            whole.delegates.extend(execution.delegates);
        }
        whole.delegates = whole.delegates.into_iter().unique().collect();
        whole
    }

    fn loop_result(&self, results: Value, status: Status, (ran, changed): (Guard, Guard)) -> Value {
        let logic = &self.world.logic;
        self.evaluate(None, Guard::ALWAYS, |_, evaluator| {
            let flag = |guard| evaluator.boolean(logic.within(guard, self.guard));
            let msg = Unknown::named("msg", self.identity()).into();
            let mut entries = vec![("changed", flag(changed)), ("results", results), ("msg", msg)];
            let failed = matches!(status, Status::Failed | Status::Ignored);
            let has_failed = self.world.has(Switch::LoopResultHasFailed);
            entries.extend((failed || has_failed).then(|| ("failed", failed.into())));
            entries.extend(
                (ran != self.guard || !has_failed).then(|| ("skipped", flag(logic.not(ran)))),
            );
            entries.extend((status == Status::Unreachable).then(|| ("unreachable", true.into())));
            Value::map(entries)
        })
    }
}

/// A fact built up by a loop over an unknown list would reflect one item, so it becomes unknown.
fn forget_accumulated(execution: &mut Execution, step: u64) {
    for (_, effect) in &mut execution.effects {
        if let Effect::Set { name, var, .. } = effect
            && !matches!(var.value, Value::Bool(_) | Value::Text(_))
        {
            var.value = Unknown::named(name, (step, var.value.fingerprint())).into();
        }
    }
}

/// After a loop in an unknown order, a fact that several items set depends on that order.
///
/// A list or mapping that each item only adds to keeps its contents. Any other becomes unknown.
fn forget_order(executions: &mut [Execution], step: u64) {
    let mut histories = IndexMap::<_, Vec<&mut Value>>::new();
    for (_, effect) in executions.iter_mut().flat_map(|execution| &mut execution.effects) {
        if let Effect::Set { level, name, var, .. } = effect {
            histories.entry((*level as u8, name.clone())).or_default().push(&mut var.value);
        }
    }
    for ((_, name), mut values) in histories {
        if values.windows(2).all(|pair| pair[0].is_identical_to(pair[1])) {
            continue;
        }
        let identity =
            (step, values.iter().fold(0, |sum: u64, it| sum.wrapping_add(it.fingerprint())));
        let only_grows = values.windows(2).all(|pair| is_extended_by(pair[0], pair[1]));
        for value in &mut values {
            **value =
                if only_grows { value.unordered() } else { Unknown::named(&name, identity).into() };
        }
    }
}

fn is_extended_by(before: &Value, after: &Value) -> bool {
    match (before, after) {
        (Value::List(before), Value::List(after)) => {
            let kept: FxHashSet<u64> = after.iter().map(Value::fingerprint).collect();
            before.iter().all(|item| kept.contains(&item.fingerprint()))
        }
        (Value::Map(before), Value::Map(after)) => {
            before.iter().all(|(key, old)| after.get(key).is_some_and(|it| it.is_identical_to(old)))
        }
        _ => false,
    }
}
