//! Boolean formulas over unknown values.
//!
//! A [`Guard`] is a node of a reduced, ordered decision diagram, so equal formulas are the same
//! guard, and one that cannot hold is [`Guard::NEVER`]. Each node asks about one [`Subject`]: is it
//! one of these constants, and if not, is it truthy? That one value cannot equal two constants is
//! therefore part of the shape.
//!
//! This crate is internal to flushline and has no stable API.

mod diagram;
mod formula;
mod path;
mod projection;
mod recent;
mod term;
mod theory;
mod wording;

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use diagram::{Diagram, Operator, shortcut};
pub use formula::{Formula, Test};
pub use path::{Answer, Price, Turn};
pub use term::{Comparison, Conversion, Relation, Term};
pub use theory::{Claim, Theory};

const MAX_CARRIED_NODES: usize = 200;
/// The largest height of a learnt premise. A taller one can double the size of the premises.
const MAX_LEARNT_HEIGHT: u32 = 4;

/// A formula. It has meaning only with the [`Logic`] that made it. The default is `NEVER`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Guard(u32);

impl Guard {
    pub const NEVER: Self = Self(0);
    pub const ALWAYS: Self = Self(1);

    pub fn is_never(self) -> bool {
        self == Self::NEVER
    }

    pub fn is_always(self) -> bool {
        self == Self::ALWAYS
    }

    pub fn is_decided(self) -> bool {
        self.0 <= 1
    }
}

impl From<bool> for Guard {
    fn from(holds: bool) -> Self {
        Self(u32::from(holds))
    }
}

/// An unknown value that formulas ask about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Subject(u32);

/// A value that a subject may equal. The lowest bit says whether it is truthy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Constant(u32);

impl Constant {
    /// The falsy constant that stands for having no value at all.
    pub const UNDEFINED: Self = Self(0);

    fn is_truthy(self) -> bool {
        self.0 & 1 == 1
    }
}

/// Makes and combines guards.
pub struct Logic {
    diagram: RefCell<Diagram>,
    names: RefCell<Names>,
    assumed: Cell<Guard>,
    overflows: Cell<u32>,
    wordings: RefCell<wording::Cache>,
    theory: Option<Theory>,
    topics: RefCell<Vec<theory::Topic>>,
}

#[derive(Default)]
struct Names {
    labels: Vec<Label>,
    subjects: FxHashMap<u64, Subject>,
    /// Subjects of a premise. Any unknown with the same label is taken to be that subject.
    pinned: FxHashMap<Rc<str>, Subject>,
    /// The pinned subjects that the run has not read yet.
    unread: Vec<Subject>,
    /// How many subjects there were after each given condition.
    ends_of_givens: Vec<usize>,
    /// The cache of [`Logic::forced`].
    forced: FxHashMap<(Subject, Guard), Option<Constant>>,
    spellings: Vec<Rc<str>>,
    constants: FxHashMap<Rc<str>, Constant>,
    /// How often each subject has been compared with each constant.
    comparisons: FxHashMap<(Subject, Constant), u32>,
}

/// How a subject is printed when it is truthy, and when it is not.
#[derive(Clone)]
struct Label {
    plain: Rc<str>,
    negated: Option<Rc<str>>,
    term: Term,
    /// It stands for a formula that was given up.
    is_fresh: bool,
}

impl Default for Logic {
    fn default() -> Self {
        Self {
            diagram: RefCell::default(),
            names: RefCell::new(Names { spellings: vec!["undefined".into()], ..Names::default() }),
            assumed: Cell::new(Guard::ALWAYS),
            overflows: Cell::new(0),
            wordings: RefCell::default(),
            theory: None,
            topics: RefCell::default(),
        }
    }
}

impl Logic {
    /// Finds or creates the subject with this identity. An existing subject keeps its label.
    pub fn subject(&self, identity: u64, label: &Rc<str>, negated: Option<&Rc<str>>) -> Subject {
        self.subject_with_term(identity, label, negated, &Term::variable(label))
    }

    pub fn subject_with_term(
        &self,
        identity: u64,
        label: &Rc<str>,
        negated: Option<&Rc<str>>,
        term: &Term,
    ) -> Subject {
        let names = &mut *self.names.borrow_mut();
        if let Some(pinned) = names.pinned.get(label) {
            names.unread.retain(|subject| subject != pinned);
            return *pinned;
        }
        *names.subjects.entry(identity).or_insert_with(|| {
            names.labels.push(Label {
                plain: label.clone(),
                negated: negated.cloned(),
                term: term.clone(),
                is_fresh: false,
            });
            Subject(names.labels.len() as u32 - 1)
        })
    }

    pub fn term(&self, subject: Subject) -> Term {
        self.names.borrow().labels[subject.0 as usize].term.clone()
    }

    /// The constant that is written as `spelling`.
    pub fn constant(&self, spelling: &str, truthy: bool) -> Constant {
        let names = &mut *self.names.borrow_mut();
        if let Some(constant) = names.constants.get(spelling) {
            return *constant;
        }
        let constant = Constant((names.spellings.len() as u32) << 1 | u32::from(truthy));
        names.spellings.push(spelling.into());
        names.constants.insert(spelling.into(), constant);
        constant
    }

    pub fn truthy(&self, subject: Subject) -> Guard {
        self.relate(subject, Answer::Other(true));
        self.relate(subject, Answer::Other(false));
        self.decide(self.answered((subject, Answer::Other(true))))
    }

    pub fn equals(&self, subject: Subject, constant: Constant) -> Guard {
        *self.names.borrow_mut().comparisons.entry((subject, constant)).or_default() += 1;
        self.is(subject, constant)
    }

    /// The same as [`equals`](Self::equals), but it does not count as a comparison.
    pub fn is(&self, subject: Subject, constant: Constant) -> Guard {
        self.relate(subject, Answer::Is(constant));
        self.decide(self.answered((subject, Answer::Is(constant))))
    }

    /// The constants that a subject has been compared with, the least often first.
    pub fn compared_with(&self, subject: Subject) -> Vec<Constant> {
        let names = self.names.borrow();
        let own = names.comparisons.iter().filter(|it| it.0.0 == subject);
        let mut counted: Vec<_> = own.map(|((_, constant), count)| (*count, *constant)).collect();
        counted.sort();
        counted.into_iter().map(|it| it.1).collect()
    }

    /// A guard that is related to no other.
    pub fn fresh(&self, label: &str) -> Guard {
        let subject = {
            let labels = &mut self.names.borrow_mut().labels;
            let plain = label.into();
            labels.push(Label {
                term: Term::variable(&plain),
                plain,
                negated: None,
                is_fresh: true,
            });
            Subject(labels.len() as u32 - 1)
        };
        self.truthy(subject)
    }

    /// A guard that stands for a formula which is given up. It is related to no other guard, but the
    /// same `identity` gives the same guard again.
    pub fn instead_of(&self, label: &str, identity: impl Hash) -> Guard {
        let identity = FxBuildHasher.hash_one((label, identity));
        let subject = self.subject(identity, &label.into(), None);
        self.names.borrow_mut().labels[subject.0 as usize].is_fresh = true;
        self.truthy(subject)
    }

    #[inline]
    pub fn not(&self, guard: Guard) -> Guard {
        if guard.is_decided() {
            return guard.is_never().into();
        }
        self.diagram.borrow_mut().not(guard)
    }

    #[inline]
    pub fn and(&self, left: Guard, right: Guard) -> Guard {
        shortcut(Operator::And, left, right)
            .unwrap_or_else(|| self.combine(Operator::And, left, right))
    }

    #[inline]
    pub fn or(&self, left: Guard, right: Guard) -> Guard {
        shortcut(Operator::Or, left, right)
            .unwrap_or_else(|| self.combine(Operator::Or, left, right))
    }

    /// `left` and not `right`.
    pub fn without(&self, left: Guard, right: Guard) -> Guard {
        self.and(left, self.not(right))
    }

    pub fn any(&self, guards: impl IntoIterator<Item = Guard>) -> Guard {
        guards.into_iter().fold(Guard::NEVER, |sum, guard| self.or(sum, guard))
    }

    fn combine(&self, operator: Operator, left: Guard, right: Guard) -> Guard {
        let given_up = self.diagram.borrow().opaque(operator, left, right);
        let exact = given_up.is_none().then(|| self.try_combine(operator, left, right)).flatten();
        let result = exact.unwrap_or_else(|| {
            // A repeat counts too, or a later run with this logic would take the result for exact.
            self.overflows.update(|count| count.wrapping_add(1));
            given_up.unwrap_or_else(|| {
                let opaque = self.fresh("(a condition too large to follow)");
                self.diagram.borrow_mut().set_opaque(operator, left, right, opaque);
                opaque
            })
        });
        match operator {
            _ if !self.may_be_related(result, result) => result,
            Operator::And if self.is_impossible(result) => Guard::NEVER,
            Operator::Or if self.is_impossible(self.not(result)) => Guard::ALWAYS,
            _ => result,
        }
    }

    fn try_combine(&self, operator: Operator, left: Guard, right: Guard) -> Option<Guard> {
        self.diagram.borrow_mut().combine(operator, left, right)
    }

    /// Whether a guard is too large to keep using during a run.
    pub fn is_unwieldy(&self, guard: Guard) -> bool {
        self.diagram.borrow().has_more_nodes_than(guard, MAX_CARRIED_NODES)
    }

    /// Whether two runs that arrive at this condition are sure to get the same guard for it.
    pub fn is_reproducible(&self, guard: Guard) -> bool {
        let is_fresh = |subject: &Subject| self.names.borrow().labels[subject.0 as usize].is_fresh;
        !self.is_unwieldy(guard) && !self.subjects(guard).iter().any(is_fresh)
    }

    /// The largest number of subjects on any path through a guard.
    pub fn height(&self, guard: Guard) -> u32 {
        self.diagram.borrow().height(guard)
    }

    /// Starts one of several runs that share this logic. Each has the same room for formulas, and
    /// gets the same result for an operation, even where that is near the budget.
    pub fn start_comparable_run(&self) {
        self.diagram.borrow_mut().start_comparable_run();
    }

    /// Does the `work` of one task. In a comparable run, that gets only a share of the room.
    pub fn as_one_task<T>(&self, work: impl FnOnce() -> T) -> T {
        self.diagram.borrow_mut().start_task();
        let result = work();
        self.diagram.borrow_mut().end_task();
        result
    }

    /// How often an operation has outgrown the budget and given an opaque result.
    pub fn overflows(&self) -> u32 {
        self.overflows.get()
    }

    /// Whether the two can hold together. Returns true if the work exceeds the budget.
    pub fn compatible(&self, left: Guard, right: Guard) -> bool {
        if left.is_decided() || right.is_decided() {
            return !left.is_never() && !right.is_never();
        }
        self.diagram.borrow_mut().meet(left, right) != Some(false)
            && !self.is_impossible_together(left, right)
    }

    pub fn implies(&self, premise: Guard, conclusion: Guard) -> bool {
        !self.compatible(premise, self.not(conclusion))
    }

    /// A formula, usually smaller, that agrees with `guard` wherever `context` holds.
    pub fn within(&self, guard: Guard, context: Guard) -> Guard {
        if guard.is_decided() || context.is_always() {
            guard
        } else if !self.compatible(context, guard) {
            Guard::NEVER
        } else if self.diagram.borrow().are_unrelated(guard, context)
            && !self.may_be_related(guard, context)
        {
            guard
        } else if self.implies(context, guard) {
            Guard::ALWAYS
        } else {
            self.try_combine(Operator::Within, guard, context).unwrap_or(guard)
        }
    }

    /// Assumes `premise` from here on. Returns false if it contradicts an earlier one.
    pub fn assume(&self, premise: Guard) -> bool {
        let both = self.and(self.assumed.get(), premise);
        if !both.is_never() {
            self.assumed.set(both);
        }
        !both.is_never()
    }

    /// Like [`assume`](Self::assume), but skips the factors that would make the premises slow.
    pub fn learn(&self, premise: Guard) {
        for &factor in self.factors(self.decide(premise)).iter() {
            let is_simple = self.height(factor) <= MAX_LEARNT_HEIGHT;
            let both =
                is_simple.then(|| self.try_combine(Operator::And, self.assumed.get(), factor));
            self.assumed.set(both.flatten().filter(|it| !it.is_never()).unwrap_or(self.premises()));
        }
    }

    /// Replaces the premises, and returns the old ones.
    pub fn replace_premises(&self, premises: Guard) -> Guard {
        self.assumed.replace(premises)
    }

    /// Pins the existing subjects: a later unknown with the same label is the same subject. This
    /// lets a premise refer to a value that does not exist yet.
    pub fn pin_labels(&self) {
        let names = &mut *self.names.borrow_mut();
        let subjects = (0..).map(Subject);
        names.pinned = names.labels.iter().map(|label| label.plain.clone()).zip(subjects).collect();
        names.unread = (0..names.labels.len() as u32).map(Subject).collect();
    }

    /// Call this after evaluating each `--given`, to record which subjects it has created.
    pub fn note_end_of_given(&self) {
        let names = &mut *self.names.borrow_mut();
        names.ends_of_givens.push(names.labels.len());
    }

    /// The pinned labels that the run has not read, each with the index of its given condition.
    pub fn unused_in_givens(&self) -> Vec<(usize, Rc<str>)> {
        let names = self.names.borrow();
        let given = |index| names.ends_of_givens.partition_point(|end| *end <= index);
        let unread = names.unread.iter().map(|subject| subject.0 as usize);
        unread.map(|index| (given(index), names.labels[index].plain.clone())).collect()
    }

    pub fn premises(&self) -> Guard {
        self.assumed.get()
    }

    /// `guard`, simplified by the premises.
    pub fn decide(&self, guard: Guard) -> Guard {
        self.within(guard, self.assumed.get())
    }

    /// The constant that the premises force on the subject with this label, if any.
    pub fn forced(&self, label: &str) -> Option<Constant> {
        let subject = *self.names.borrow().pinned.get(label)?;
        self.names.borrow_mut().unread.retain(|unread| *unread != subject);
        let question = (subject, self.premises());
        if let Some(known) = self.names.borrow().forced.get(&question) {
            return *known;
        }
        let candidates: Vec<Constant> = self.names.borrow().constants.values().copied().collect();
        let is_forced = |constant: &Constant| self.is(subject, *constant).is_always();
        let found = candidates.into_iter().chain([Constant::UNDEFINED]).find(is_forced);
        self.names.borrow_mut().forced.insert(question, found);
        found
    }
}

#[cfg(test)]
mod tests;
