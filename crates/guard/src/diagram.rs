//! The decision diagram itself: shared nodes and the operations on them.

use std::rc::Rc;

use flushline_order::Order;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Constant, Guard, Subject};

/// The nodes that one operation may visit, and the most that a run may hold.
const MAX_STEPS: u32 = 5_000;
const MAX_NODES: usize = 1_000_000;
/// Operations recurse once for each subject on a path, and a browser's stack is small.
const MAX_HEIGHT: u32 = 400;

/// A question about one subject. Newer subjects stand nearer the root, so that adding a condition
/// to a long guard shares the whole of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub(crate) subject: Subject,
    /// Sorted. A constant that is not listed follows `truthy` or `falsy`.
    pub(crate) cases: Vec<(Constant, Guard)>,
    pub(crate) truthy: Guard,
    pub(crate) falsy: Guard,
}

impl Node {
    fn rest(&self, constant: Constant) -> Guard {
        if constant.is_truthy() { self.truthy } else { self.falsy }
    }

    fn case(&self, constant: Constant) -> Guard {
        let listed = self.cases.iter().find(|case| case.0 == constant);
        listed.map_or_else(|| self.rest(constant), |case| case.1)
    }

    pub(crate) fn children(&self) -> impl Iterator<Item = Guard> {
        self.cases.iter().map(|case| case.1).chain([self.truthy, self.falsy])
    }

    pub(crate) fn map(&self, mut change: impl FnMut(Guard) -> Guard) -> Self {
        Self {
            subject: self.subject,
            cases: self.cases.iter().map(|&(constant, child)| (constant, change(child))).collect(),
            truthy: change(self.truthy),
            falsy: change(self.falsy),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    And,
    Or,
    /// Simplifies the left side where only the right side's cases matter.
    Within,
}

struct Entry {
    node: Rc<Node>,
    height: u32,
    /// A bit for each subject that it may ask about. Subjects share bits.
    subjects: u128,
}

#[derive(Default)]
pub(crate) struct Diagram {
    /// Guards 0 and 1 are the leaves, so node `n` is guard `n + 2`.
    nodes: Vec<Entry>,
    unique: FxHashMap<Rc<Node>, Guard>,
    /// Most nodes list no constant, and are found without following a pointer.
    unique_plain: FxHashMap<(Subject, Guard, Guard), Guard>,
    results: FxHashMap<(Operator, Guard, Guard), Guard>,
    meetings: FxHashMap<(Guard, Guard), bool>,
    negations: FxHashMap<Guard, Guard>,
    steps_left: u32,
}

impl Diagram {
    pub(crate) fn node(&self, guard: Guard) -> Option<Rc<Node>> {
        self.entry(guard).map(|entry| entry.node.clone())
    }

    fn entry(&self, guard: Guard) -> Option<&Entry> {
        self.nodes.get(guard.0.checked_sub(2)? as usize)
    }

    pub(crate) fn height(&self, guard: Guard) -> u32 {
        self.entry(guard).map_or(0, |entry| entry.height)
    }

    fn subjects(&self, guard: Guard) -> u128 {
        self.entry(guard).map_or(0, |entry| entry.subjects)
    }

    /// Whether it is plain that the two ask about different things.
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

    pub(crate) fn intern(&mut self, mut node: Node) -> Guard {
        let (truthy, falsy) = (node.truthy, node.falsy);
        node.cases.retain(|case| case.1 != if case.0.is_truthy() { truthy } else { falsy });
        if node.cases.is_empty() && truthy == falsy {
            return truthy;
        }
        let guard = Guard(self.nodes.len() as u32 + 2);
        let known = match node.cases.is_empty() {
            true => *self.unique_plain.entry((node.subject, truthy, falsy)).or_insert(guard),
            false => self.unique.get(&node).copied().unwrap_or(guard),
        };
        if known != guard {
            return known;
        }
        let height = 1 + node.children().map(|child| self.height(child)).max().unwrap_or(0);
        let own = 1 << (node.subject.0 % u128::BITS);
        let subjects = node.children().fold(own, |all, child| all | self.subjects(child));
        let node = Rc::new(node);
        if !node.cases.is_empty() {
            self.unique.insert(node.clone(), guard);
        }
        self.nodes.push(Entry { node, height, subjects });
        guard
    }

    pub(crate) fn not(&mut self, guard: Guard) -> Guard {
        let Some(node) = self.node(guard) else { return Guard::from(guard.is_never()) };
        if let Some(negation) = self.negations.get(&guard) {
            return *negation;
        }
        let negated = node.map(|child| self.not(child));
        let negation = self.intern(negated);
        self.negations.insert(guard, negation);
        self.negations.insert(negation, guard);
        negation
    }

    /// Gives nothing if the budget does not cover the work.
    pub(crate) fn combine(&mut self, op: Operator, left: Guard, right: Guard) -> Option<Guard> {
        self.steps_left = if self.nodes.len() < MAX_NODES { MAX_STEPS } else { 0 };
        self.apply(op, left, right).filter(|result| self.height(*result) <= MAX_HEIGHT)
    }

    /// Whether both can hold. It builds nothing and stops at the first way, so it is far cheaper
    /// than their conjunction. Gives nothing if the budget does not cover the work.
    pub(crate) fn meet(&mut self, left: Guard, right: Guard) -> Option<bool> {
        self.steps_left = MAX_STEPS;
        self.search(left, right)
    }

    fn search(&mut self, left: Guard, right: Guard) -> Option<bool> {
        if let Some(both) = shortcut(Operator::And, left, right) {
            return Some(!both.is_never());
        }
        if self.are_unrelated(left, right) {
            return Some(true);
        }
        let pair = (left.min(right), left.max(right));
        if let Some(known) = self.meetings.get(&pair) {
            return Some(*known);
        }
        self.steps_left = self.steps_left.checked_sub(1)?;
        let (mut one, mut other) = (self.node(left)?, self.node(right)?);
        let mut whole = right;
        if one.subject < other.subject {
            (one, other, whole) = (other, one, left);
        }
        let flattened = flat(one.subject, whole);
        let other = if one.subject == other.subject { &*other } else { &flattened };
        let constants = one.cases.iter().chain(&other.cases).map(|case| case.0);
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
        self.meetings.insert(pair, meets);
        Some(meets)
    }

    pub(crate) fn remember(&mut self, op: Operator, left: Guard, right: Guard, result: Guard) {
        self.results.insert(key(op, left, right), result);
    }

    fn apply(&mut self, op: Operator, left: Guard, right: Guard) -> Option<Guard> {
        if let Some(result) = shortcut(op, left, right) {
            return Some(result);
        }
        if let Some(result) = self.results.get(&key(op, left, right)) {
            return Some(*result);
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
        self.remember(op, left, right, result);
        Some(result)
    }

    /// Combines two nodes that ask about the same subject, answer by answer.
    fn pair(&mut self, op: Operator, left: &Node, right: &Node) -> Option<Guard> {
        let mut constants: Vec<_> = left.cases.iter().chain(&right.cases).map(|c| c.0).collect();
        if !left.cases.is_empty() && !right.cases.is_empty() {
            constants.order();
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
            // An answer that the context rules out copies one that it allows, and so drops out.
            let allowed = cases.last().map(|case| case.1);
            match (right.truthy.is_never(), right.falsy.is_never()) {
                (true, true) => (truthy, falsy) = (allowed?, allowed?),
                (true, false) => truthy = falsy,
                (false, true) => falsy = truthy,
                (false, false) => {}
            }
        }
        Some(self.intern(Node { subject: left.subject, cases, truthy, falsy }))
    }
}

/// `guard` seen as a node whose question makes no difference.
fn flat(subject: Subject, guard: Guard) -> Node {
    Node { subject, cases: Vec::new(), truthy: guard, falsy: guard }
}

fn key(op: Operator, left: Guard, right: Guard) -> (Operator, Guard, Guard) {
    if op == Operator::Within || left <= right { (op, left, right) } else { (op, right, left) }
}

#[inline]
pub(crate) fn shortcut(op: Operator, left: Guard, right: Guard) -> Option<Guard> {
    let absorbing = match op {
        Operator::And => Guard::NEVER,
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
