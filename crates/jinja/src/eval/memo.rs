//! Spares rendering a large value again for each task that reads it.
//!
//! A rendering keeps what it asked of the scope, with the answers. A later evaluator asks the same,
//! which is far cheaper, and takes the old result if every answer is the same. On the same ground it
//! asks only for the names that have been doubted since.

use std::cell::{Cell, OnceCell, RefCell};
use std::hash::BuildHasher;
use std::rc::{Rc, Weak};

use flushline_guard::Guard;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Evaluator;
use crate::value::digest;
use crate::{Args, Origins, Proxy, Result, Unknown, Value};

/// What takes fewer steps than this is as quick to render again.
const MIN_STEPS: u32 = 12;
/// One value is rendered for several hosts or kinds of scope in turn.
const MAX_RESULTS_PER_VALUE: usize = 4;
/// Past these, inputs would cost more memory and stack than they save time.
const MAX_PENDING_INPUTS: usize = 20_000;
const MAX_NESTING: u32 = 100;
/// Work with this many questions is asked about as a whole, so that all that build on it share the answer.
const MIN_SHARED_QUESTIONS: usize = 16;
/// Names share slots, which costs only a question.
const SLOTS: usize = 2048;

/// Shared by the evaluators of one [`Logic`](flushline_guard::Logic) and one dialect.
pub struct Memo {
    /// By the address of the value as it was written, the latest first.
    results: RefCell<FxHashMap<*const (), Vec<Rc<Remembered>>>>,
    clock: Cell<u64>,
    /// For each slot, when a name of it was last doubted.
    doubts: Box<[Cell<u64>]>,
    /// A remembered result is not computed again, so the origins must last as long as it does.
    pub origins: Origins,
    /// The texts that must not be parsed, by address. Each weak reference reserves its address.
    protected: RefCell<FxHashMap<*const str, Weak<str>>>,
}

struct Remembered {
    /// Kept so that its address stays its own.
    _written: Value,
    premises: Guard,
    inputs: Rc<Inputs>,
    result: Value,
}

/// All that a piece of work depends on.
pub(super) struct Inputs {
    asked: Vec<Input>,
    /// The same with each question once and none nested, from when they are first asked again.
    questions: OnceCell<Vec<Question>>,
    nesting: u32,
    can_be_asked_again: bool,
    /// When they were last found to hold.
    confirmed: Cell<Option<Stamp>>,
}

/// Where and when an evaluator asks. No answer can change as long as this does not.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    /// Just after the evaluator's scope has doubted its own names.
    time: u64,
    ground: Option<u64>,
    care: Guard,
}

struct Question {
    input: Input,
    /// The slot of its name, if the scope called that steady when it was last asked.
    steady: Cell<Option<u16>>,
}

#[derive(Clone)]
pub(super) enum Input {
    Variable(Rc<str>, Value),
    Member(Rc<Proxy>, Rc<[Value; 2]>),
    Contains(Rc<Unknown>, Value, Option<Guard>),
    Call(Rc<(Rc<str>, Args, Value)>),
    Possible(Guard, bool),
    Intricate(Guard, bool),
    Those(Rc<Inputs>),
    /// Such as an error, which depends on more than we can note.
    Untold,
}

impl Default for Memo {
    fn default() -> Self {
        let (results, clock, origins, protected) = Default::default();
        Self { results, clock, origins, protected, doubts: vec![Cell::new(0); SLOTS].into() }
    }
}

fn slot(name: &str) -> u16 {
    (FxBuildHasher.hash_one(name) % SLOTS as u64) as u16
}

impl Memo {
    /// Says that a name may now have another value, even on the same [ground](super::Scope::ground).
    pub fn doubt(&self, name: &str) {
        self.doubts[usize::from(slot(name))].set(self.tick());
    }

    pub(super) fn protect(&self, text: &Rc<str>) {
        let mut protected = self.protected.borrow_mut();
        if protected.len() == protected.capacity() {
            protected.retain(|_, text| text.strong_count() > 0);
            let live = protected.len();
            protected.reserve(live);
        }
        protected.insert(Rc::as_ptr(text), Rc::downgrade(text));
    }

    pub(super) fn is_protected(&self, text: &Rc<str>) -> bool {
        self.protected.borrow().contains_key(&Rc::as_ptr(text))
    }

    /// A higher number than it has given before.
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

    /// Asks the scope. What it reads to answer is no input, as it will be asked again.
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
        self.depends_on(answer.clone().map_or(Input::Untold, input));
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
            only.unwrap_or_else(|| Input::Those(Inputs::of(pending.drain(start..).collect())))
        };
        self.depends_on(input.clone());
        (result, input)
    }

    /// What `render` makes of a template or a container, or what it made of it before.
    pub(super) fn recalling(
        &self,
        written: &Value,
        render: impl FnOnce() -> Result<Value>,
    ) -> (Result<Value>, Input) {
        let (memo, address) = (self.scope.memo(), written.address());
        let premises = self.logic.premises();
        let earlier = memo.results.borrow().get(&address).cloned().unwrap_or_default();
        let holds = |it: &&Rc<Remembered>| it.premises == premises && self.confirms(&it.inputs);
        if let Some(found) = self.ask(|| earlier.iter().find(holds)) {
            let input = Input::Those(found.inputs.clone());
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
            kept.insert(0, Rc::new(Remembered { _written, premises, inputs, result }));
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
        // Most work is not asked about twice on one ground, and is spared this.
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
            (Input::Possible(..) | Input::Intricate(..), _) => self.care() != then.care,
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
            Input::Intricate(guard, answer) => self.is_intricate(*guard) == *answer,
            Input::Those(inner) => self.confirms(inner),
            Input::Untold => false,
        }
    }
}

impl Input {
    fn bundled(self) -> Rc<Inputs> {
        match self {
            Self::Those(inputs) => inputs,
            one => Inputs::of(vec![one]),
        }
    }
}

impl Inputs {
    fn of(mut asked: Vec<Input>) -> Rc<Self> {
        let (mut nesting, mut can_be_asked_again) = (0, true);
        for input in &asked {
            match input {
                Input::Those(inner) => {
                    nesting = nesting.max(inner.nesting + 1);
                    can_be_asked_again &= inner.can_be_asked_again;
                }
                Input::Untold => can_be_asked_again = false,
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
                Input::Those(inner) => digest(Rc::as_ptr(inner)),
                Input::Variable(name, value) => digest((name, value.fingerprint())),
                Input::Member(proxy, pair) => {
                    digest((proxy, pair.each_ref().map(Value::fingerprint)))
                }
                Input::Possible(guard, answer) => digest((guard, answer)),
                _ => digest(std::ptr::from_ref(input)),
            };
            match input {
                _ if !seen.insert((std::mem::discriminant(input), identity)) => {}
                Input::Those(inner) if !inner.is_shared() => ahead.extend(inner.asked.iter().rev()),
                _ => found.push(Question { input: input.clone(), steady: Cell::new(None) }),
            }
        }
        found
    }
}
