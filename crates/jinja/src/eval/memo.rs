//! Spares rendering a large value again for each task that reads it.
//!
//! A rendering keeps what it asked of the scope, with the answers. A later evaluator asks the same,
//! which is far cheaper, and takes the old result if every answer is the same.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use flushline_guard::Guard;
use rustc_hash::FxHashMap;

use super::Evaluator;
use crate::{Proxy, Result, Unknown, Value};

/// What takes fewer steps than this is as quick to render again.
const MIN_STEPS: u32 = 24;
/// One value is rendered for several hosts or kinds of scope in turn.
const MAX_RESULTS_PER_VALUE: usize = 4;
/// Past these, inputs would cost more memory and stack than they save time.
const MAX_PENDING_INPUTS: usize = 20_000;
const MAX_NESTING: u32 = 100;

/// Shared by the evaluators of one [`Logic`](flushline_guard::Logic) and one dialect.
#[derive(Default)]
pub struct Memo {
    /// By the address of the value as it was written, the latest first.
    results: RefCell<FxHashMap<*const (), Vec<Rc<Remembered>>>>,
    rounds: Cell<u64>,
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
    nesting: u32,
    can_be_asked_again: bool,
    /// The round in which they were last found to hold.
    confirmed_in: Cell<u64>,
}

pub(super) enum Input {
    Variable(Rc<str>, Value),
    Member(Rc<Proxy>, Box<[Value; 2]>),
    Contains(Rc<Unknown>, Value, Option<Guard>),
    Possible(Guard, bool),
    Intricate(Guard, bool),
    Those(Rc<Inputs>),
    /// Such as a look-up, which depends on more than we can note.
    Untold,
}

impl Memo {
    /// A round lasts as long as no answer can change.
    pub(super) fn next_round(&self) -> u64 {
        self.rounds.set(self.rounds.get() + 1);
        self.rounds.get()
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

    /// Does `work`, and gathers what it depends on.
    pub(super) fn tracking<T>(&self, work: impl FnOnce() -> T) -> (T, Rc<Inputs>) {
        let start = self.pending.borrow().len();
        self.tracked.update(|it| it + 1);
        let result = work();
        self.tracked.update(|it| it - 1);
        let inputs = Inputs::of(self.pending.borrow_mut().split_off(start));
        self.depends_on(Input::Those(inputs.clone()));
        (result, inputs)
    }

    /// What `render` makes of a template or a container, or what it made of it before.
    pub(super) fn recalling(
        &self,
        written: &Value,
        render: impl FnOnce() -> Result<Value>,
    ) -> (Result<Value>, Rc<Inputs>) {
        let (memo, address) = (self.scope.memo(), written.address());
        let premises = self.logic.premises();
        let earlier = memo.results.borrow().get(&address).cloned().unwrap_or_default();
        let holds = |it: &&Rc<Remembered>| it.premises == premises && self.confirms(&it.inputs);
        if let Some(found) = self.ask(|| earlier.iter().find(holds)) {
            self.depends_on(Input::Those(found.inputs.clone()));
            return (Ok(found.result.clone()), found.inputs.clone());
        }
        let steps = self.steps_taken();
        let (result, inputs) = self.tracking(render);
        let is_worth_it = self.steps_taken() - steps >= MIN_STEPS && inputs.can_be_asked_again;
        if let (Ok(result), true) = (&result, is_worth_it && !self.has_lost_track.get()) {
            let (_written, inputs, result) = (written.clone(), inputs.clone(), result.clone());
            let mut results = memo.results.borrow_mut();
            let kept = results.entry(address).or_default();
            kept.truncate(MAX_RESULTS_PER_VALUE - 1);
            kept.insert(0, Rc::new(Remembered { _written, premises, inputs, result }));
        }
        (result, inputs)
    }

    fn confirms(&self, inputs: &Inputs) -> bool {
        let round = self.round.get();
        let holds = inputs.confirmed_in.get() == round
            || (self.spend(1).is_ok() && inputs.asked.iter().all(|it| self.is_unchanged(it)));
        if holds {
            inputs.confirmed_in.set(round);
        }
        holds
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
            Input::Possible(guard, answer) => self.logic.compatible(*guard, self.care()) == *answer,
            Input::Intricate(guard, answer) => self.is_intricate(*guard) == *answer,
            Input::Those(inputs) => self.confirms(inputs),
            Input::Untold => false,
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
        Rc::new(Self { asked, nesting, can_be_asked_again, confirmed_in: Cell::new(0) })
    }
}
