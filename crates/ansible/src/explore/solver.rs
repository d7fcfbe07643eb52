//! Turns a guard into the `-e`, `--assume` and `--given` that make it hold.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use flushline_guard::{Answer, Constant, Guard, Logic, Price, Subject, Turn};
use flushline_jinja::{Key, Unknown, Value, is_expression, python};
use flushline_source::Location;
use flushline_source::words::{among, is_identifier, names_in};
use flushline_trace::{Assumption, ModuleCall, ScenarioPatch, TaskOutcome, WitnessSolver};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::varied::Varied;
use super::{AllowedHosts, platforms, theory};
use crate::syntax::boolean;

/// The cost of each kind of departure from the defaults. Different facts and unchanged tasks occur
/// in any project, so they are cheap. An override needs a user's decision, so it costs more.
const GIVEN: u32 = 1;
const ASSUME: u32 = 5;
const SET: u32 = 20;
const OVERRIDE: u32 = 100;
const REPLACE: u32 = 150;
const OUT_OF_REACH: u32 = 10_000;

/// The value for a variable that must differ from every string that it is compared with.
pub(crate) const MADE_UP: &str = "other";

/// A subject whose label contains one of these has a different value on each host.
const OF_IDENTITY: [&str; 8] = [
    "inventory_hostname",
    "group_names",
    "hostvars",
    "hostname",
    "nodename",
    "fqdn",
    "ansible_host",
    // A truncated label may contain any of the above.
    "…",
];

#[derive(Default)]
pub(crate) struct OverrideTable {
    pub(super) varied: RefCell<IndexMap<Subject, Varied>>,
    /// The guard under which each check of a variable against a list passes.
    pub(crate) validations: RefCell<IndexSet<Guard>>,
    solver: RefCell<FxHashMap<Subject, Override>>,
    repair: OnceCell<ScenarioPatch>,
    /// For each `register` name: the first call that uses it, and whether another call does too.
    results: RefCell<FxHashMap<Rc<str>, (ModuleCall, bool)>>,
    pub(crate) writes_givens: bool,
    pub(crate) has_inventory: bool,
    /// Set if the run uses a stand-in host, but witnesses must still respect the real inventory.
    pub(crate) allowed_hosts: Option<AllowedHosts>,
}

pub(super) enum Override {
    /// The subject is whether a task has the outcome of this assumption.
    Outcome(Assumption),
    Variable {
        variable: Variable,
        usual: Value,
    },
    /// The subject is computed from the defaults in `roots`.
    Derived {
        roots: Vec<Rc<str>>,
        usual: Value,
    },
}

/// A variable, or the member of it that the path leads to.
#[derive(Clone)]
pub(super) struct Variable {
    pub(super) name: Rc<str>,
    pub(super) written: Value,
    pub(super) path: Vec<Rc<str>>,
}

impl OverrideTable {
    pub(super) fn has(&self, subject: Subject) -> bool {
        self.solver.borrow().contains_key(&subject) || self.varied.borrow().contains_key(&subject)
    }

    pub(super) fn add(&self, subject: Subject, cause: Override) {
        self.solver.borrow_mut().entry(subject).or_insert(cause);
    }

    /// The guard under which the task at this step has the assumed outcome.
    pub(crate) fn outcome(&self, assumption: Assumption, step: u32, logic: &Logic) -> Guard {
        let label = format!("({assumption})");
        let subject = Unknown::named(&label, step).subject(logic);
        self.add(subject, Override::Outcome(assumption));
        logic.truthy(subject)
    }

    /// Records that the run stopped at this task, and would continue if the task were `ok`.
    pub(crate) fn blocked_by(&self, at: &Location) {
        let assumptions = vec![Assumption::at(at, TaskOutcome::Ok)];
        self.repair.get_or_init(|| ScenarioPatch { assumptions, ..ScenarioPatch::default() });
    }

    /// Records that a task failed because the user must supply this variable.
    pub(crate) fn blocked_without(&self, name: &str, is_in_condition: bool) {
        let value = if is_in_condition { false.into() } else { self.placeholder(name) };
        let extra_vars = extra_var(name, &value).into_iter().collect();
        self.repair.get_or_init(|| ScenarioPatch { extra_vars, ..ScenarioPatch::default() });
    }

    /// A value that stays unknown in a replay. It is used when no suitable value can be invented.
    fn placeholder(&self, name: &str) -> Value {
        match self.has_inventory {
            true => format!("{{{{ lookup('env', '{}') }}}}", name.to_uppercase()).into(),
            false => format!("{{{{ your_{name} }}}}").into(),
        }
    }

    fn price(&self, subject: Subject, logic: &Logic) -> Price {
        let usual = |value: &Value| {
            let truthy = value.is_truthy().unwrap_or(false);
            let constant = match value {
                Value::Undefined(_) => Constant::UNDEFINED,
                _ => logic.constant(&python::excerpt(value, 200), truthy),
            };
            Some((constant, value.as_text().and_then(boolean).unwrap_or(truthy)))
        };
        if let Some(varied) = self.varied.borrow().get(&subject) {
            return Price { usual: varied.usual().and_then(usual), cost: SET };
        }
        match self.solver.borrow().get(&subject) {
            None if is_expression(&logic.label(subject)) => Price { usual: None, cost: GIVEN },
            None => Price { usual: None, cost: ASSUME },
            Some(Override::Outcome(_)) => Price { usual: usual(&false.into()), cost: ASSUME },
            Some(Override::Variable { usual: value, .. }) => Price {
                usual: usual(value),
                cost: if value.is_undefined() { SET } else { OVERRIDE },
            },
            Some(Override::Derived { roots, usual: value }) => Price {
                usual: usual(value),
                cost: if roots.is_empty() { OUT_OF_REACH } else { REPLACE },
            },
        }
    }

    /// A value that gives this answer and has the same type as the default.
    fn value_for(&self, answer: Answer, name: &str, usual: &Value, logic: &Logic) -> Value {
        let is_switch = matches!(usual, Value::Bool(_) | Value::Undefined(_))
            || usual.as_text().and_then(boolean).is_some();
        match (answer, usual) {
            (Answer::Is(constant), _) => {
                python::literal(&logic.spelling(constant)).unwrap_or_else(|| self.placeholder(name))
            }
            (Answer::Other(truthy), _) if is_switch => truthy.into(),
            (Answer::Other(false), Value::Int(_)) => Value::Int(0),
            (Answer::Other(false), Value::Text(_)) => "".into(),
            (Answer::Other(true), Value::Text(_)) => MADE_UP.into(),
            (Answer::Other(false), Value::List(_)) => Value::list([]),
            _ => self.placeholder(name),
        }
    }

    fn cheapest_possible(&self, guard: Guard, logic: &Logic) -> Option<(u32, Vec<Turn>)> {
        let price = |subject| self.price(subject, logic);
        logic.cheapest_without(guard, &price, &|turns| {
            theory::conflict(turns, &|label| self.is_reused(label), logic)
                .or_else(|| self.conflict_of_repeated_call(turns, logic))
        })
    }

    /// Two different answers about the result of one call that several tasks make. One `--given`
    /// applies to all of these tasks, so no witness can have both answers.
    fn conflict_of_repeated_call(&self, turns: &[Turn], logic: &Logic) -> Option<[Guard; 2]> {
        let is_repeated =
            |turn: &&Turn| self.calls_differ(&logic.label(turn.subject)) == Some(false);
        let mut pairs = turns.iter().filter(is_repeated).tuple_combinations();
        pairs.find_map(|(one, other)| {
            let is_contrary = logic.label(one.subject) == logic.label(other.subject)
                && logic.describe(logic.not(one.condition)) == logic.describe(other.condition);
            is_contrary.then_some([one.condition, other.condition])
        })
    }

    /// Records a task that registers a name, to detect when different calls use the same name.
    pub(crate) fn note_result(&self, name: &Rc<str>, work: &ModuleCall) {
        let mut results = self.results.borrow_mut();
        let (first, is_reused) =
            results.entry(name.clone()).or_insert_with(|| (work.clone(), false));
        *is_reused |= first != work;
    }

    /// Whether a label is about a name that several different tasks register.
    fn is_reused(&self, label: &str) -> bool {
        self.calls_differ(label) == Some(true)
    }

    /// Returns `None` if the label is not about a registered result.
    fn calls_differ(&self, label: &str) -> Option<bool> {
        let name = label.split(['.', ' ', '[']).next().unwrap_or_default();
        self.results.borrow().get(name).map(|it| it.1)
    }

    /// Whether the answer concerns one of several results that share a `register` name and a label.
    fn is_ambiguous(&self, turn: &Turn, turns: &[Turn], logic: &Logic) -> bool {
        let label = logic.label(turn.subject);
        let differs = |other: &Turn| {
            logic.label(other.subject) == label
                && logic.describe(other.condition) != logic.describe(turn.condition)
        };
        self.is_reused(&label) && turns.iter().any(differs)
    }

    /// A valid value that satisfies `turn`, if the project's checks would reject [`MADE_UP`].
    fn valid_value(&self, turn: &Turn, logic: &Logic) -> Option<Value> {
        let validations = self.validations.borrow();
        let is_valid = |constant| {
            let is = logic.is(turn.subject, constant);
            validations.iter().all(|it| it.is_never() || logic.compatible(*it, is))
        };
        let made_up = logic.constant(&python::repr(&MADE_UP.into()), true);
        if turn.answer != Answer::Other(true) || is_valid(made_up) {
            return None;
        }
        let will_do = |it| logic.compatible(turn.condition, logic.is(turn.subject, it));
        let named = logic.compared_with(turn.subject).into_iter();
        let mut valid = named.filter(|it| will_do(*it) && is_valid(*it));
        valid.find_map(|it| python::literal(&logic.spelling(it)))
    }

    fn givens(&self, turns: &[Turn], logic: &Logic) -> ScenarioPatch {
        let (ambiguous, clear): (Vec<_>, Vec<_>) =
            turns.iter().partition(|it| self.is_ambiguous(it, turns, logic));
        let depends_only_on_results = !ambiguous.is_empty() && clear.is_empty();
        let expressible =
            clear.into_iter().filter(|turn| is_expression(&logic.label(turn.subject)));
        let givens =
            expressible.filter_map(|turn| Some(logic.describe(turn.condition)?.to_string()));
        let givens: IndexSet<String> = givens.collect();
        ScenarioPatch {
            givens: givens.into_iter().collect(),
            depends_only_on_results,
            ..ScenarioPatch::default()
        }
    }

    fn overrides(&self, turns: &[Turn], logic: &Logic) -> ScenarioPatch {
        let mut patch = ScenarioPatch::default();
        let mut values = IndexMap::<Rc<str>, Value>::new();
        let solver = self.solver.borrow();
        for turn in turns.iter().filter(|turn| !turn.is_usual) {
            match solver.get(&turn.subject) {
                Some(Override::Outcome(assumption)) => patch.assumptions.push(assumption.clone()),
                Some(Override::Variable { variable: Variable { name, written, path }, usual }) => {
                    let whole = values.entry(name.clone()).or_insert_with(|| written.clone());
                    let valid = self.valid_value(turn, logic);
                    let value =
                        valid.unwrap_or_else(|| self.value_for(turn.answer, name, usual, logic));
                    *whole = replaced(whole, path, value);
                }
                Some(Override::Derived { roots, .. }) => {
                    values.extend(roots.first().map(|name| (name.clone(), self.placeholder(name))))
                }
                None => {}
            }
        }
        for (subject, varied) in self.varied.borrow().iter() {
            let turn = turns.iter().find(|turn| turn.subject == *subject);
            let has_usual = varied.usual().is_some();
            if !has_usual || turn.is_some_and(|turn| !turn.is_usual) {
                let value = varied.value_for(turn.map(|turn| turn.answer), logic);
                values.extend(value.map(|value| (varied.name.clone(), value.clone())));
                patch.is_required |= !has_usual;
            }
        }
        patch.extra_vars.extend(values.iter().filter_map(|(name, it)| extra_var(name, it)));
        patch
    }
}

impl WitnessSolver for OverrideTable {
    fn steer(&self, guard: Guard, logic: &Logic) -> Option<ScenarioPatch> {
        // A replay already has its premises. An exploration's premises must be part of the patch.
        let guard = if self.writes_givens { guard } else { logic.and(guard, logic.premises()) };
        let (cost, turns) = self.cheapest_possible(guard, logic)?;
        if !self.writes_givens {
            return Some(ScenarioPatch { cost, ..self.overrides(&turns, logic) });
        }
        Some(ScenarioPatch { cost, ..self.givens(&turns, logic) })
    }

    fn likely_givens(&self, guard: Guard, logic: &Logic) -> Vec<String> {
        let (_, mut turns) = self.cheapest_possible(guard, logic).unwrap_or_default();
        turns.retain(|turn| !self.has(turn.subject));
        self.givens(&turns, logic).givens
    }

    fn repair(&self) -> Option<ScenarioPatch> {
        self.repair.get().cloned()
    }

    fn on_allowed_host(
        &self,
        guard: Guard,
        plays: &dyn Fn() -> Vec<usize>,
        logic: &Logic,
    ) -> Guard {
        self.allowed_hosts.as_ref().map_or(guard, |hosts| hosts.restrict(guard, &plays(), logic))
    }

    fn depends_on_results(&self, guard: Guard, logic: &Logic) -> bool {
        let results = self.results.borrow();
        logic.subjects(guard).into_iter().any(|subject| {
            let label = logic.label(subject);
            !is_expression(&label) || names_in(&label).any(|name| results.contains_key(name))
        })
    }

    fn holds_by_default(&self, guard: Guard, logic: &Logic) -> bool {
        // Without an inventory, a variable that nothing sets is an unknown and not an override.
        let unset = logic.subjects(guard).into_iter().filter(|subject| {
            let label = logic.label(*subject);
            let is_of_host = label.starts_with("ansible_") || OF_IDENTITY.contains(&&*label);
            !self.has(*subject) && is_identifier(&label) && !is_of_host
        });
        let guard =
            unset.fold(guard, |guard, it| logic.and(guard, logic.is(it, Constant::UNDEFINED)));
        self.steer(guard, logic).is_some_and(|patch| !patch.departs())
    }

    fn needs_missing_file(&self, guard: Guard, logic: &Logic) -> bool {
        logic.subjects(guard).into_iter().any(|subject| {
            logic.label(subject).ends_with(".stat.exists")
                && !logic.compatible(guard, logic.truthy(subject))
        })
    }

    fn needs_stopped_service(&self, guard: Guard, logic: &Logic) -> bool {
        let states = logic.subjects(guard).into_iter();
        states.filter(|it| logic.label(*it).contains("services")).any(|state| {
            let mut values = logic.compared_with(state).into_iter();
            let running = values.find(|it| &*logic.spelling(*it) == "'running'");
            running.is_some_and(|it| !logic.compatible(guard, logic.is(state, it)))
        })
    }

    fn on_named_platform(&self, guard: Guard, logic: &Logic) -> Guard {
        let is_platform =
            |it: &Subject| among(&logic.label(*it), "ansible_distribution ansible_os_family");
        let subjects: Vec<Subject> =
            logic.subjects(guard).into_iter().filter(is_platform).collect();
        let named = subjects.iter().flat_map(|&subject| {
            let values = logic.compared_with(subject).into_iter();
            let linux =
                values.filter(|it| platforms::is_linux(logic.spelling(*it).trim_matches('\'')));
            linux.map(move |value| logic.is(subject, value))
        });
        if subjects.is_empty() { guard } else { logic.and(guard, logic.any(named)) }
    }

    fn on_some_host(&self, guard: Guard, logic: &Logic) -> Guard {
        let tells_hosts_apart = |subject| {
            let label = logic.label(subject);
            OF_IDENTITY.iter().any(|word| label.contains(word))
        };
        if self.has_inventory { guard } else { logic.for_some(guard, &tells_hosts_apart) }
    }
}

fn replaced(whole: &Value, path: &[Rc<str>], new: Value) -> Value {
    let (Value::Map(map), [first, rest @ ..]) = (whole, path) else { return new };
    Value::map(map.iter().map(|(key, member)| match key {
        Key::Text(name) if name == first => (key.clone(), replaced(member, rest, new.clone())),
        _ => (key.clone(), member.clone()),
    }))
}

/// `name=text` gives only text, so any other value takes JSON.
pub(super) fn extra_var(name: &str, value: &Value) -> Option<String> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || "._-/".contains(c);
    match value.as_text() {
        Some(text)
            if text.starts_with("{{ ") || (!text.is_empty() && text.chars().all(is_word)) =>
        {
            Some(format!("{name}={text}"))
        }
        _ => python::to_json(&Value::map([(name, unrendered(value))]), None, false).ok(),
    }
}

fn unrendered(value: &Value) -> Value {
    match value {
        Value::Template(template) => Value::Text(template.source().clone()),
        Value::List(items) => Value::list(items.iter().map(unrendered)),
        Value::Map(map) => Value::map(map.iter().map(|(key, it)| (key.clone(), unrendered(it)))),
        other => other.clone(),
    }
}
