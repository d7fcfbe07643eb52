//! The decision diagram itself: shared nodes and the operations on them.

use std::ops::Deref;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::recent::{Operation, Recent};
use crate::{Constant, Guard, Subject};

/// The nodes that one operation may visit, and the most that a run may hold.
const MAX_STEPS: u32 = 5_000;
const MAX_NODES: usize = 1_000_000;
/// One template must not use up the nodes of the whole run.
const MAX_NODES_OF_TASK: usize = 20_000;
/// Operations recurse once for each subject on a path, and a browser's stack is small.
const MAX_HEIGHT: u32 = 400;
/// Two guards whose heights add up to no more than this are always within the budget.
const SAFE_HEIGHT: u32 = 8;

/// A test of one subject. Newer subjects are nearer the root, so that adding a condition to a long
/// guard reuses all of its nodes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub(crate) subject: Subject,
    /// Sorted. A constant that is not listed follows `truthy` or `falsy`.
    pub(crate) cases: Cases,
    pub(crate) truthy: Guard,
    pub(crate) falsy: Guard,
}

/// The constants of a node. Most nodes have none, so the empty list does not allocate.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Cases(Option<Rc<[(Constant, Guard)]>>);

impl Deref for Cases {
    type Target = [(Constant, Guard)];

    fn deref(&self) -> &Self::Target {
        self.0.as_deref().unwrap_or_default()
    }
}

impl Node {
    pub(crate) fn new(
        subject: Subject,
        mut cases: Vec<(Constant, Guard)>,
        truthy: Guard,
        falsy: Guard,
    ) -> Self {
        cases.retain(|case| case.1 != if case.0.is_truthy() { truthy } else { falsy });
        Self { subject, cases: Cases((!cases.is_empty()).then(|| cases.into())), truthy, falsy }
    }

    pub(crate) fn rest(&self, constant: Constant) -> Guard {
        if constant.is_truthy() { self.truthy } else { self.falsy }
    }

    fn case(&self, constant: Constant) -> Guard {
        let listed = self.cases.binary_search_by_key(&constant, |case| case.0);
        listed.map_or_else(|_| self.rest(constant), |place| self.cases[place].1)
    }

    pub(crate) fn children(&self) -> impl Iterator<Item = Guard> {
        self.cases.iter().map(|case| case.1).chain([self.truthy, self.falsy])
    }

    pub(crate) fn map(&self, mut change: impl FnMut(Guard) -> Guard) -> Self {
        let cases = self.cases.iter().map(|&(constant, child)| (constant, change(child))).collect();
        Self::new(self.subject, cases, change(self.truthy), change(self.falsy))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    And,
    Or,
    /// Simplifies the left side, assuming that the right side holds.
    Within,
    /// Whether both can hold.
    Meet,
}

struct Entry {
    node: Node,
    height: u32,
    negation: Option<Guard>,
    /// A hash set of the subjects that it tests, as bits. Several subjects may share a bit.
    subjects: u128,
    /// The marks of the subjects that it asks about.
    marks: u64,
}

#[derive(Default)]
pub(crate) struct Diagram {
    /// Guards 0 and 1 are the leaves, so node `n` is guard `n + 2`.
    nodes: Vec<Entry>,
    unique: FxHashMap<Node, Guard>,
    /// A faster index for nodes without constants, which are the majority.
    unique_plain: FxHashMap<(Subject, Guard, Guard), Guard>,
    recent: Recent,
    /// The opaque guard that replaces each result that exceeded the budget.
    opaque: FxHashMap<Operation, Guard>,
    /// Whether an operation fits the budget depends on what `recent` holds at the time. Runs that
    /// are compared with each other need one answer, so the first one is kept here.
    answers: Option<FxHashMap<Operation, Option<Guard>>>,
    steps_left: u32,
    /// The nodes of earlier runs, which do not count against the budget.
    earlier_nodes: usize,
    /// The number of nodes at which the current task has used up its share.
    task_limit: Option<usize>,
    /// For each subject, a unique bit if the theory relates it to others, or else 0.
    marks: Vec<u64>,
    marked_subjects: u32,
}

impl Diagram {
    pub(crate) fn node(&self, guard: Guard) -> Option<Node> {
        self.entry(guard).map(|entry| entry.node.clone())
    }

    fn entry(&self, guard: Guard) -> Option<&Entry> {
        self.nodes.get(guard.0.checked_sub(2)? as usize)
    }

    pub(crate) fn start_comparable_run(&mut self) {
        self.earlier_nodes = self.nodes.len();
        self.answers.get_or_insert_default();
    }

    pub(crate) fn start_task(&mut self) {
        self.task_limit = self.answers.as_ref().map(|_| self.nodes.len() + MAX_NODES_OF_TASK);
    }

    pub(crate) fn end_task(&mut self) {
        self.task_limit = None;
    }

    fn has_room(&self) -> bool {
        self.nodes.len() < self.task_limit.unwrap_or(usize::MAX).min(self.earlier_nodes + MAX_NODES)
    }

    /// In comparable runs, `work` is done only the first time.
    pub(crate) fn first_answer(
        &mut self,
        operation: Operation,
        work: impl FnOnce(&mut Self) -> Option<Guard>,
    ) -> Option<Guard> {
        let Some(answers) = &self.answers else { return work(self) };
        if let Some(answer) = answers.get(&operation) {
            return *answer;
        }
        let answer = work(self);
        self.answers.get_or_insert_default().insert(operation, answer);
        answer
    }

    /// Whether an operation of comparable runs is so small that it is always done.
    fn is_small(&self, left: Guard, right: Guard) -> bool {
        self.answers.is_some() && self.height(left) + self.height(right) <= SAFE_HEIGHT
    }

    pub(crate) fn height(&self, guard: Guard) -> u32 {
        self.entry(guard).map_or(0, |entry| entry.height)
    }

    fn subjects(&self, guard: Guard) -> u128 {
        self.entry(guard).map_or(0, |entry| entry.subjects)
    }

    pub(crate) fn marks(&self, guard: Guard) -> u64 {
        self.entry(guard).map_or(0, |entry| entry.marks)
    }

    /// Gives a subject its own bit, or returns `None` if all 64 are used. Call this before the
    /// subject's first node is created.
    pub(crate) fn mark(&mut self, subject: Subject) -> Option<u64> {
        let index = subject.0 as usize;
        self.marks.resize(self.marks.len().max(index + 1), 0);
        if self.marks[index] == 0 {
            self.marks[index] = 1_u64.checked_shl(self.marked_subjects)?;
            self.marked_subjects += 1;
        }
        Some(self.marks[index])
    }

    /// A fast check that two guards share no subject. It may return false for unrelated guards.
    pub(crate) fn are_unrelated(&self, left: Guard, right: Guard) -> bool {
        self.subjects(left) & self.subjects(right) == 0
    }

    pub(crate) fn has_more_nodes_than(&self, guard: Guard, limit: usize) -> bool {
        let (mut seen, mut queue) = (FxHashSet::default(), vec![guard]);
        while let Some(guard) = queue.pop().filter(|_| seen.len() <= limit) {
            if let Some(Entry { node, .. }) = self.entry(guard).filter(|_| seen.insert(guard)) {
                queue.extend(node.children());
            }
        }
        seen.len() > limit
    }

    pub(crate) fn intern(&mut self, node: Node) -> Guard {
        let (truthy, falsy) = (node.truthy, node.falsy);
        if node.cases.is_empty() && truthy == falsy {
            return truthy;
        }
        let guard = Guard(self.nodes.len() as u32 + 2);
        let known = match node.cases.is_empty() {
            true => *self.unique_plain.entry((node.subject, truthy, falsy)).or_insert(guard),
            false => *self.unique.entry(node.clone()).or_insert(guard),
        };
        if known != guard {
            return known;
        }
        let height = 1 + node.children().map(|child| self.height(child)).max().unwrap_or(0);
        let own = 1 << (node.subject.0 % u128::BITS);
        let subjects = node.children().fold(own, |all, child| all | self.subjects(child));
        let mark = self.marks.get(node.subject.0 as usize).copied().unwrap_or(0);
        let marks = node.children().fold(mark, |all, child| all | self.marks(child));
        self.nodes.push(Entry { node, height, negation: None, subjects, marks });
        guard
    }

    pub(crate) fn not(&mut self, guard: Guard) -> Guard {
        let Some(entry) = self.entry(guard) else { return Guard::from(guard.is_never()) };
        if let Some(negation) = entry.negation {
            return negation;
        }
        let negated = entry.node.clone().map(|child| self.not(child));
        let negation = self.intern(negated);
        for (one, other) in [(guard, negation), (negation, guard)] {
            self.nodes[one.0 as usize - 2].negation = Some(other);
        }
        negation
    }

    /// Returns `None` if the work exceeds the budget.
    pub(crate) fn combine(&mut self, op: Operator, left: Guard, right: Guard) -> Option<Guard> {
        let work = |this: &mut Self, steps| {
            this.steps_left = steps;
            this.apply(op, left, right).filter(|result| this.height(*result) <= MAX_HEIGHT)
        };
        if self.is_small(left, right) {
            return work(self, u32::MAX);
        }
        let steps = if self.has_room() { MAX_STEPS } else { 0 };
        self.first_answer(key(op, left, right), |this| work(this, steps))
    }

    /// Whether both can hold, or `None` if the work exceeds the budget. It builds no nodes and
    /// stops at the first solution, so it is far cheaper than their conjunction.
    pub(crate) fn meet(&mut self, left: Guard, right: Guard) -> Option<bool> {
        self.steps_left = MAX_STEPS;
        if self.is_small(left, right) || self.are_unrelated(left, right) {
            return self.search(left, right);
        }
        let operation = key(Operator::Meet, left, right);
        let meets = self.first_answer(operation, |this| this.search(left, right).map(Guard::from));
        meets.map(Guard::is_always)
    }

    fn search(&mut self, left: Guard, right: Guard) -> Option<bool> {
        if let Some(both) = shortcut(Operator::And, left, right) {
            return Some(!both.is_never());
        }
        if self.are_unrelated(left, right) {
            return Some(true);
        }
        let operation = key(Operator::Meet, left, right);
        if let Some(known) = self.recent.get(operation) {
            return Some(known.is_always());
        }
        self.steps_left = self.steps_left.checked_sub(1)?;
        let (mut one, mut other) = (self.node(left)?, self.node(right)?);
        let mut whole = right;
        if one.subject < other.subject {
            (one, other, whole) = (other, one, left);
        }
        let flattened = flat(one.subject, whole);
        let other = if one.subject == other.subject { &other } else { &flattened };
        let constants = one.cases.iter().chain(&*other.cases).map(|case| case.0);
        let listed = constants.map(|constant| (one.case(constant), other.case(constant)));
        let mut meets = false;
        for (left, right) in
            [(one.truthy, other.truthy), (one.falsy, other.falsy)].into_iter().chain(listed)
        {
            meets = self.search(left, right)?;
            if meets {
                break;
            }
        }
        self.recent.insert(operation, meets.into());
        Some(meets)
    }

    pub(crate) fn opaque(&self, op: Operator, left: Guard, right: Guard) -> Option<Guard> {
        self.opaque.get(&key(op, left, right)).copied()
    }

    pub(crate) fn set_opaque(&mut self, op: Operator, left: Guard, right: Guard, result: Guard) {
        self.opaque.insert(key(op, left, right), result);
    }

    fn apply(&mut self, op: Operator, left: Guard, right: Guard) -> Option<Guard> {
        if let Some(result) = shortcut(op, left, right) {
            return Some(result);
        }
        if let Some(result) = self.recent.get(key(op, left, right)) {
            return Some(result);
        }
        self.steps_left = self.steps_left.checked_sub(1)?;
        let (left_node, right_node) = (self.node(left)?, self.node(right)?);
        let result = if left_node.subject > right_node.subject {
            self.pair(op, &left_node, &flat(left_node.subject, right))?
        } else if left_node.subject == right_node.subject {
            self.pair(op, &left_node, &right_node)?
        } else if op == Operator::Within {
            // The left side never asks about this subject, so any answer to it will do.
            let mut children = right_node.children();
            let any =
                children.try_fold(Guard::NEVER, |sum, it| self.apply(Operator::Or, sum, it))?;
            self.apply(op, left, any)?
        } else {
            self.pair(op, &flat(right_node.subject, left), &right_node)?
        };
        self.recent.insert(key(op, left, right), result);
        Some(result)
    }

    /// Combines two nodes that ask about the same subject, answer by answer.
    fn pair(&mut self, op: Operator, left: &Node, right: &Node) -> Option<Guard> {
        if op != Operator::Within && left.cases.is_empty() && right.cases.is_empty() {
            let truthy = self.apply(op, left.truthy, right.truthy)?;
            let falsy = self.apply(op, left.falsy, right.falsy)?;
            return Some(self.intern(Node { truthy, falsy, ..flat(left.subject, truthy) }));
        }
        let mut constants: Vec<_> = left.cases.iter().chain(&*right.cases).map(|c| c.0).collect();
        if !left.cases.is_empty() && !right.cases.is_empty() {
            constants.sort();
            constants.dedup();
        }
        let mut cases = Vec::with_capacity(constants.len());
        for constant in constants {
            if op != Operator::Within || !right.case(constant).is_never() {
                cases.push((constant, self.apply(op, left.case(constant), right.case(constant))?));
            }
        }
        let mut truthy = self.apply(op, left.truthy, right.truthy)?;
        let mut falsy = self.apply(op, left.falsy, right.falsy)?;
        if op == Operator::Within {
            // An impossible branch copies a possible one, so that the test can be dropped.
            let allowed = cases.last().map(|case| case.1);
            match (right.truthy.is_never(), right.falsy.is_never()) {
                (true, true) => (truthy, falsy) = (allowed?, allowed?),
                (true, false) => truthy = falsy,
                (false, true) => falsy = truthy,
                (false, false) => {}
            }
        }
        Some(self.intern(Node::new(left.subject, cases, truthy, falsy)))
    }
}

/// `guard` as a node that tests `subject` but has the same child on every branch.
fn flat(subject: Subject, guard: Guard) -> Node {
    Node { subject, cases: Cases::default(), truthy: guard, falsy: guard }
}

fn key(op: Operator, left: Guard, right: Guard) -> Operation {
    if op == Operator::Within || left <= right { (op, left, right) } else { (op, right, left) }
}

#[inline]
pub(crate) fn shortcut(op: Operator, left: Guard, right: Guard) -> Option<Guard> {
    let absorbing = match op {
        Operator::And | Operator::Meet => Guard::NEVER,
        Operator::Or => Guard::ALWAYS,
        Operator::Within if left.is_decided() || right.is_decided() => return Some(left),
        Operator::Within => return (left == right).then_some(Guard::ALWAYS),
    };
    if left == absorbing || right == absorbing {
        Some(absorbing)
    } else if left.is_decided() || left == right {
        Some(right)
    } else {
        right.is_decided().then_some(left)
    }
}
