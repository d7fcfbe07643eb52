//! A cache that avoids rendering a large value again for each task that reads it.
//!
//! A rendering records its queries to the scope, with the answers. A later evaluator repeats the
//! queries, which is far cheaper, and reuses the result if all answers are equal. If both scopes
//! have the same [ground](super::Scope::ground), it repeats only those for invalidated names.

use std::cell::{Cell, OnceCell, RefCell};
use std::hash::BuildHasher;
use std::rc::{Rc, Weak};

use flushline_guard::Guard;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Evaluator;
use super::risks::Risks;
use crate::value::digest;
use crate::{Args, Origins, Proxy, Result, Unknown, Value};

/// A result that takes fewer steps than this is not worth caching.
const MIN_STEPS: u32 = 12;
/// One value is rendered for several hosts or kinds of scope in turn.
const MAX_RESULTS_PER_VALUE: usize = 4;
/// Past these, inputs would cost more memory and stack than they save time.
const MAX_PENDING_INPUTS: usize = 20_000;
const MAX_NESTING: u32 = 100;
/// Inputs with this many queries are checked as a unit, so that their dependents share the check.
const MIN_SHARED_QUESTIONS: usize = 16;
/// Names are hashed into this many slots. A collision costs only one extra query.
const SLOTS: usize = 2048;

/// Shared by the evaluators of one [`Logic`](flushline_guard::Logic) and one dialect.
pub struct Memo {
    /// By the address of the value as it was written, the latest first.
    results: RefCell<FxHashMap<*const (), Vec<Rc<CacheEntry>>>>,
    clock: Cell<u64>,
    /// For each slot, when one of its names was last invalidated.
    doubts: Box<[Cell<u64>]>,
    /// A remembered result is not computed again, so the origins must last as long as it does.
    pub origins: Origins,
    /// Which run on the same hosts this is. A volatile value is another unknown in each.
    pub run: u32,
    /// Absent unless the caller asks for them.
    pub risks: Option<Risks>,
    /// The texts that must not be parsed, by address. Each weak reference reserves its address.
    protected: RefCell<FxHashMap<*const str, Weak<str>>>,
    /// The same for texts with holes, by their id.
    protected_unknowns: RefCell<FxHashSet<u64>>,
}

struct CacheEntry {
    /// This is kept so that its address is not reused.
    _written: Value,
    premises: Guard,
    inputs: Rc<Inputs>,
    result: Value,
}

/// All that a piece of work depends on.
pub(super) struct Inputs {
    asked: Vec<Input>,
    /// `asked`, flattened and without duplicates. It is computed on the first check.
    questions: OnceCell<Vec<Question>>,
    nesting: u32,
    can_be_asked_again: bool,
    /// When they were last found to hold.
    confirmed: Cell<Option<Stamp>>,
}

/// The context of a check. Equal stamps guarantee equal answers.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    /// The time just after the evaluator's scope has invalidated its own names.
    time: u64,
    ground: Option<u64>,
    care: Guard,
}

struct Question {
    input: Input,
    /// The slot of its name, if the scope reported the name as steady at the last check.
    steady: Cell<Option<u16>>,
}

#[derive(Clone)]
pub(super) enum Input {
    Variable(Rc<str>, Value),
    Member(Rc<Proxy>, Rc<[Value; 2]>),
    Contains(Rc<Unknown>, Value, Option<Guard>),
    Call(Rc<(Rc<str>, Args, Value)>),
    Possible(Guard, bool),
    Complex(Guard, bool),
    Nested(Rc<Inputs>),
    /// A dependency that cannot be recorded, such as an error. It prevents caching.
    Untracked,
}

impl Default for Memo {
    fn default() -> Self {
        let (results, clock, origins, protected) = Default::default();
        Self {
            results,
            clock,
            origins,
            protected,
            protected_unknowns: RefCell::default(),
            run: 0,
            risks: None,
            doubts: vec![Cell::new(0); SLOTS].into(),
        }
    }
}

fn slot(name: &str) -> u16 {
    (FxBuildHasher.hash_one(name) % SLOTS as u64) as u16
}

impl Memo {
    /// Invalidates a name: its value may have changed, even on the same
    /// [ground](super::Scope::ground).
    pub fn doubt(&self, name: &str) {
        self.doubts[usize::from(slot(name))].set(self.tick());
    }

    pub(super) fn protect(&self, value: &Value) {
        match value {
            Value::Text(text) => self.protect_text(text),
            Value::Unknown(unknown) => _ = self.protected_unknowns.borrow_mut().insert(unknown.id),
            Value::Choice(options) => options.iter().for_each(|option| self.protect(&option.1)),
            _ => {}
        }
    }

    fn protect_text(&self, text: &Rc<str>) {
        let mut protected = self.protected.borrow_mut();
        if protected.len() == protected.capacity() {
            protected.retain(|_, text| text.strong_count() > 0);
            let live = protected.len();
            protected.reserve(live);
        }
        protected.insert(Rc::as_ptr(text), Rc::downgrade(text));
    }

    pub(super) fn is_protected(&self, value: &Value) -> bool {
        match value {
            Value::Text(text) => self.protected.borrow().contains_key(&Rc::as_ptr(text)),
            Value::Unknown(unknown) => self.protected_unknowns.borrow().contains(&unknown.id),
            _ => false,
        }
    }

    /// Advances the clock and returns the new time.
    pub fn tick(&self) -> u64 {
        self.clock.update(|time| time + 1);
        self.clock.get()
    }
}

impl Evaluator<'_> {
    pub(super) fn depends_on(&self, input: Input) {
        if self.tracked.get() == 0 {
            return;
        }
        let mut pending = self.pending.borrow_mut();
        match pending.len() < MAX_PENDING_INPUTS {
            true => pending.push(input),
            false => self.has_lost_track.set(true),
        }
    }

    /// Queries the scope without tracking its own reads, because a check repeats the whole query.
    pub(super) fn ask<T>(&self, question: impl FnOnce() -> T) -> T {
        let tracked = self.tracked.replace(0);
        let answer = question();
        self.tracked.set(tracked);
        answer
    }

    /// Asks the scope for a value, and notes the answer.
    pub(super) fn ask_for(
        &self,
        question: impl FnOnce() -> Result<Value>,
        input: impl FnOnce(Value) -> Input,
    ) -> Result<Value> {
        let answer = self.ask(question);
        self.depends_on(answer.clone().map_or(Input::Untracked, input));
        answer
    }

    /// Does `work`, and gathers what it depends on into one input.
    pub(super) fn tracking<T>(&self, work: impl FnOnce() -> T) -> (T, Input) {
        let start = self.pending.borrow().len();
        self.tracked.update(|it| it + 1);
        let result = work();
        self.tracked.update(|it| it - 1);
        let input = {
            let mut pending = self.pending.borrow_mut();
            let only = (pending.len() == start + 1).then(|| pending.pop()).flatten();
            only.unwrap_or_else(|| Input::Nested(Inputs::of(pending.drain(start..).collect())))
        };
        self.depends_on(input.clone());
        (result, input)
    }

    /// The cached rendering of a template or a container, or else the result of `render`.
    pub(super) fn cached(
        &self,
        written: &Value,
        render: impl FnOnce() -> Result<Value>,
    ) -> (Result<Value>, Input) {
        let (memo, address) = (self.scope.memo(), written.address());
        let premises = self.logic.premises();
        let earlier = memo.results.borrow().get(&address).cloned().unwrap_or_default();
        let holds = |it: &&Rc<CacheEntry>| it.premises == premises && self.confirms(&it.inputs);
        if let Some(found) = self.ask(|| earlier.iter().find(holds)) {
            let input = Input::Nested(found.inputs.clone());
            self.depends_on(input.clone());
            return (Ok(found.result.clone()), input);
        }
        let steps = self.steps_taken();
        let (result, input) = self.tracking(render);
        let is_worth_it = self.steps_taken() - steps >= MIN_STEPS && !self.has_lost_track.get();
        if let (Ok(result), true) = (&result, is_worth_it)
            && let Some(inputs) = Some(input.clone().bundled()).filter(|it| it.can_be_asked_again)
        {
            let (_written, result) = (written.clone(), result.clone());
            let mut results = memo.results.borrow_mut();
            let kept = results.entry(address).or_default();
            kept.truncate(MAX_RESULTS_PER_VALUE - 1);
            kept.insert(0, Rc::new(CacheEntry { _written, premises, inputs, result }));
        }
        (result, input)
    }

    fn confirms(&self, inputs: &Inputs) -> bool {
        let now = self.stamp();
        let then = match inputs.confirmed.get() {
            Some(then) if then == now => return true,
            other => other
                .filter(|it| it.ground.is_some() && it.ground == now.ground && it.time <= now.time),
        };
        let questions = inputs.questions.get_or_init(|| inputs.distinct());
        let is_open = |it: &&Question| {
            let is_open = then.is_none_or(|then| self.may_have_changed(it, then));
            debug_assert!(is_open || self.is_unchanged(&it.input));
            is_open
        };
        let open = || questions.iter().filter(is_open);
        if self.spend(1 + questions.len() / 8).is_err()
            || !open().all(|it| self.is_unchanged(&it.input))
        {
            return false;
        }
        // This runs only from the second check on a ground, which most results never reach.
        for question in then.iter().flat_map(|_| open()) {
            if let Input::Variable(name, _) = &question.input {
                question.steady.set(self.scope.is_steady(name).then(|| slot(name)));
            }
        }
        if then.is_none() {
            questions.iter().for_each(|it| it.steady.set(None));
        }
        inputs.confirmed.set(Some(now));
        true
    }

    fn stamp(&self) -> Stamp {
        let care = self.care();
        let first = self.first_stamp.get_or_init(|| {
            let ground = self.scope.ground();
            Stamp { ground, time: self.scope.memo().tick(), care }
        });
        Stamp { care, ..*first }
    }

    fn may_have_changed(&self, question: &Question, then: Stamp) -> bool {
        match (&question.input, question.steady.get()) {
            (_, Some(slot)) => self.scope.memo().doubts[usize::from(slot)].get() > then.time,
            (Input::Possible(..) | Input::Complex(..), _) => self.care() != then.care,
            _ => true,
        }
    }

    fn is_unchanged(&self, input: &Input) -> bool {
        let is_still = |now: Result<Value>, then| now.is_ok_and(|now| now.is_identical_to(then));
        match input {
            Input::Variable(name, value) => is_still(self.scope.variable(name, self), value),
            Input::Member(proxy, pair) => {
                is_still(self.scope.member(proxy, &pair[0], self), &pair[1])
            }
            Input::Contains(container, item, answer) => {
                self.scope.contains(container, item, self) == *answer
            }
            Input::Call(call) => {
                self.scope.call(&call.0, &call.1, self).is_some_and(|now| is_still(now, &call.2))
            }
            Input::Possible(guard, answer) => self.logic.compatible(*guard, self.care()) == *answer,
            Input::Complex(guard, answer) => self.is_complex(*guard) == *answer,
            Input::Nested(inner) => self.confirms(inner),
            Input::Untracked => false,
        }
    }
}

impl Input {
    fn bundled(self) -> Rc<Inputs> {
        match self {
            Self::Nested(inputs) => inputs,
            one => Inputs::of(vec![one]),
        }
    }
}

impl Inputs {
    fn of(mut asked: Vec<Input>) -> Rc<Self> {
        let (mut nesting, mut can_be_asked_again) = (0, true);
        for input in &asked {
            match input {
                Input::Nested(inner) => {
                    nesting = nesting.max(inner.nesting + 1);
                    can_be_asked_again &= inner.can_be_asked_again;
                }
                Input::Untracked => can_be_asked_again = false,
                _ => {}
            }
        }
        if nesting > MAX_NESTING || !can_be_asked_again {
            (asked, nesting, can_be_asked_again) = (Vec::new(), 0, false);
        }
        let (questions, confirmed) = Default::default();
        Rc::new(Self { asked, questions, nesting, can_be_asked_again, confirmed })
    }

    fn is_shared(&self) -> bool {
        self.questions.get().is_some_and(|it| it.len() >= MIN_SHARED_QUESTIONS)
    }

    fn distinct(&self) -> Vec<Question> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut ahead: Vec<&Input> = self.asked.iter().rev().collect();
        while let Some(input) = ahead.pop() {
            let identity = match input {
                Input::Nested(inner) => digest(Rc::as_ptr(inner)),
                Input::Variable(name, value) => digest((name, value.fingerprint())),
                Input::Member(proxy, pair) => {
                    digest((proxy, pair.each_ref().map(Value::fingerprint)))
                }
                Input::Possible(guard, answer) => digest((guard, answer)),
                _ => digest(std::ptr::from_ref(input)),
            };
            match input {
                _ if !seen.insert((std::mem::discriminant(input), identity)) => {}
                Input::Nested(inner) if !inner.is_shared() => {
                    ahead.extend(inner.asked.iter().rev())
                }
                _ => found.push(Question { input: input.clone(), steady: Cell::new(None) }),
            }
        }
        found
    }
}
