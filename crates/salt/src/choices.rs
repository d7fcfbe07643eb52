//! Takes a side where a template branches on an unknown, and notes the sides not taken.

use std::cell::{Cell, RefCell};

use flushline_guard::{Answer, Constant, Formula, Guard, Logic, Price, Subject, Test};
use flushline_jinja::{Key, Unknown, Value, python};
use flushline_source::Location;
use flushline_trace::GapKind;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::platform;
use crate::store::path_in;
use crate::world::World;

/// Later choices are not recorded, so that a large loop cannot make the premises slow.
const MAX_CHOICES: usize = 400;

pub(crate) const OTHER_PLATFORM: &str = "of a platform that is not in this table";

#[derive(Default)]
pub(crate) struct Choices {
    /// The choices made while rendering for the current minion.
    pub(crate) made: RefCell<Vec<Choice>>,
    /// Conditions for `--given`, each of which leads to a side that was not taken.
    pub(crate) offers: RefCell<IndexSet<String>>,
    /// The indexes of the scenario's `--given` conditions that matched a guard's text exactly.
    pub(crate) quoted_givens: RefCell<IndexSet<usize>>,
    /// The side to take on a retry, after the other side has caused an error.
    pub(crate) second_try: Cell<Option<Guard>>,
    /// Where a template first asked about an unknown operating system.
    pub(crate) platform_asked_at: RefCell<Option<Location>>,
    /// Where a template first looked up the operating system, even with a default.
    pub(crate) platform_read_at: RefCell<Option<Location>>,
    /// Where a table first used its default entry because the operating system is unknown.
    pub(crate) default_entry_at: RefCell<Option<Location>>,
    /// Whether defaults are treated as unknowns, to find those that a condition reads.
    pub(crate) is_probing: Cell<bool>,
    is_over_limit: Cell<bool>,
    defaults: RefCell<FxHashMap<Subject, Value>>,
}

#[derive(Clone)]
pub(crate) struct Choice {
    pub(crate) taken: Guard,
    pub(crate) at: Location,
}

impl World<'_> {
    /// Picks a side of `guard`. An unknown is assumed to be undefined if the guard tests that, and
    /// otherwise to be truthy but different from every constant.
    pub(crate) fn pick(&self, guard: Guard, at: &Location) -> bool {
        let (logic, choices) = (&self.logic, &self.choices);
        let guard = logic.decide(guard);
        if guard.is_decided() {
            return guard.is_always();
        }
        let sides = [guard, logic.not(guard)];
        let price = |subject| {
            if platform::is_named_in(&logic.label(subject)) {
                choices.platform_asked_at.borrow_mut().get_or_insert_with(|| at.clone());
            }
            Price { usual: Some(self.usual(subject)), cost: 1 }
        };
        let costs = sides.map(|side| logic.cheapest(side, &price).map(|it| it.0));
        let given = sides.iter().position(|side| self.is_given(*side));
        let retried = sides.iter().position(|side| Some(*side) == choices.second_try.get());
        let side = given.or(retried).unwrap_or(usize::from(costs[0] > costs[1]));
        self.spend(50 + 10 * choices.made.borrow().len());
        if choices.made.borrow().len() < MAX_CHOICES {
            if given.is_some() {
                logic.assume(sides[side]);
            } else {
                self.take(sides[side], at);
                self.offer_way_to(sides[1 - side], &price);
            }
        } else if !choices.is_over_limit.replace(true) {
            let why = format!(
                "over {MAX_CHOICES} branches depend on unknown values, and only one side of each further branch is rendered"
            );
            self.missing_states(GapKind::Limit, at, why);
        }
        side == 0
    }

    /// Takes a side from now on, and notes that it was a choice.
    pub(crate) fn take(&self, side: Guard, at: &Location) {
        if !self.logic.decide(side).is_always() && self.logic.assume(side) {
            self.choices.made.borrow_mut().push(Choice { taken: side, at: at.clone() });
        }
    }

    /// Records that the other cases of a choice are missing.
    pub(crate) fn renders_only(&self, case: &str, at: &Location) {
        let why = format!(
            "only the case {case} is rendered; --grains, --pillar or --given picks another"
        );
        self.missing_states(GapKind::UnknownValue, at, why);
    }

    /// Whether a `--given` equals the guard's text. This works even for a truncated label.
    fn is_given(&self, guard: Guard) -> bool {
        let givens = &self.scenario.givens;
        let words = (!givens.is_empty()).then(|| self.logic.describe(guard)).flatten();
        let place = words.and_then(|words| givens.iter().position(|given| **given == *words));
        self.choices.quoted_givens.borrow_mut().extend(place);
        place.is_some()
    }

    fn usual(&self, subject: Subject) -> (Constant, bool) {
        let defaults = self.choices.defaults.borrow();
        let Some(default) = defaults.get(&subject) else { return (Constant::UNDEFINED, true) };
        let is_truthy = default.is_truthy().unwrap_or(true);
        (self.logic.constant(&python::repr(default), is_truthy), is_truthy)
    }

    fn offer_way_to(&self, side: Guard, price: &dyn Fn(Subject) -> Price) {
        let logic = &self.logic;
        if !self.choices.is_probing.get() {
            return self.offer(&logic.formula(side));
        }
        let turns = logic.cheapest(side, price).map(|it| it.1).unwrap_or_default();
        for turn in turns.iter().filter(|turn| !turn.is_usual) {
            let default = self.choices.defaults.borrow().get(&turn.subject).cloned();
            let settings = settings(logic, turn.subject, turn.answer, turn.condition, default);
            settings
                .into_iter()
                .for_each(|test| self.offer(&Formula::atom(&logic.label(turn.subject), test)));
        }
    }

    pub(crate) fn offer(&self, given: &Formula) {
        // `reads_platform` offers complete platforms instead.
        if !platform::constrains(given) {
            self.choices.offers.borrow_mut().insert(given.to_string());
        }
    }

    pub(crate) fn reads_platform(&self, at: Location) {
        self.choices.platform_read_at.borrow_mut().get_or_insert(at);
        let givens = platform::PLATFORMS.iter().map(|it| format!("grains.os == '{}'", it[0]));
        self.choices.offers.borrow_mut().extend(givens);
    }

    /// The default of a look-up. While probing, it becomes an unknown that a user may override.
    pub(crate) fn or_overridden(&self, default: &Value, setting: &Unknown) -> Value {
        match default {
            _ if !self.choices.is_probing.get() => default.clone(),
            Value::Map(map) => {
                let owner = Value::from(setting.clone());
                let member = |(key, value): (&Key, &Value)| {
                    let inner = Unknown::member(&owner, &key.to_value());
                    (key.clone(), self.or_overridden(value, &inner))
                };
                let rest = map.is_empty().then(|| setting.clone().into());
                Value::open_map(map.iter().map(member), map.rest.clone().or(rest))
            }
            Value::None | Value::Bool(_) | Value::Int(_) | Value::Text(_) => {
                let subject = setting.subject(&self.logic);
                self.choices.defaults.borrow_mut().insert(subject, default.clone());
                setting.defined().into()
            }
            _ => default.clone(),
        }
    }

    /// The text that an unknown stands for while defaults are probed.
    pub(crate) fn default_text(&self, unknown: &Unknown) -> Option<String> {
        let subject = self.choices.is_probing.get().then(|| unknown.subject(&self.logic))?;
        self.choices.defaults.borrow().get(&subject)?.as_text().map(str::to_owned)
    }
}

/// The tests that set a key of the pillar or a grain to give this answer.
fn settings(
    logic: &Logic,
    subject: Subject,
    answer: Answer,
    condition: Guard,
    default: Option<Value>,
) -> Vec<Test> {
    let equal_to = |constant| Test::In(vec![logic.literal(constant)]);
    match (answer, default) {
        _ if path_in(&logic.label(subject)).is_none() => Vec::new(),
        (Answer::Is(Constant::UNDEFINED), _) => Vec::new(),
        (Answer::Is(constant), _) => vec![equal_to(constant)],
        (_, Some(Value::Bool(flag))) => {
            vec![Test::In(vec![(python::repr(&(!flag).into()), !flag)])]
        }
        // Only the values that the tree itself names are likely to be valid.
        (_, Some(default)) if default.is_truthy() == Ok(true) => {
            let others = logic.compared_with(subject).into_iter();
            let others = others.filter(|it| logic.implies(logic.is(subject, *it), condition));
            others.map(equal_to).collect()
        }
        _ => vec![Test::Truthy],
    }
}
