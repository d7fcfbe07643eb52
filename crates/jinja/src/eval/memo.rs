//! Spares rendering a large value again for each task that reads it.
//!
//! A rendering keeps what it asked of the scope, with the answers. A later evaluator asks the same,
//! which is far cheaper, and takes the old result if every answer is the same.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use flushline_guard::Guard;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Evaluator;
use crate::value::digest;
use crate::{Args, Proxy, Result, Unknown, Value};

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
    /// The same with each question once and none nested, from when they are first asked again.
    questions: OnceCell<Vec<Input>>,
    nesting: u32,
    can_be_asked_again: bool,
    /// The round in which they were last found to hold.
    confirmed_in: Cell<u64>,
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
            && let Some(inputs) =
                Some(Inputs::of(vec![input.clone()])).filter(|it| it.can_be_asked_again)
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
        let round = self.round.get();
        let holds = inputs.confirmed_in.get() == round || {
            let questions = inputs.questions.get_or_init(|| inputs.distinct());
            self.spend(1 + questions.len() / 2).is_ok()
                && questions.iter().all(|it| self.is_unchanged(it))
        };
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
            Input::Call(call) => {
                self.scope.call(&call.0, &call.1, self).is_some_and(|now| is_still(now, &call.2))
            }
            Input::Possible(guard, answer) => self.logic.compatible(*guard, self.care()) == *answer,
            Input::Intricate(guard, answer) => self.is_intricate(*guard) == *answer,
            Input::Those(_) | Input::Untold => false,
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
        let (questions, confirmed_in) = Default::default();
        Rc::new(Self { asked, questions, nesting, can_be_asked_again, confirmed_in })
    }

    fn distinct(&self) -> Vec<Input> {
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
                Input::Those(inner) => ahead.extend(inner.asked.iter().rev()),
                _ => found.push(input.clone()),
            }
        }
        found
    }
}
