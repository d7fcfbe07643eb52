//! Finds the cheapest way to make a guard hold.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::diagram::{Node, Operator};
use crate::{Constant, Guard, Logic, Subject};

/// How many impossible solutions the search rejects before it gives up.
const MAX_CONFLICTS: usize = 256;

/// The cost of choosing a value for a subject.
#[derive(Clone, Copy)]
pub struct Price {
    /// Its default value, which costs nothing, and whether that value is truthy.
    pub usual: Option<(Constant, bool)>,
    /// The cost of any other value.
    pub cost: u32,
}

/// The value that a solution chooses for one subject.
pub struct Turn {
    pub subject: Subject,
    pub answer: Answer,
    pub is_usual: bool,
    /// Holds for every answer that would do as well as this one.
    pub condition: Guard,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Is(Constant),
    /// A value other than the constants that the guard tests, with whether it is truthy.
    Other(bool),
}

#[derive(Clone, Copy)]
struct Way {
    cost: u32,
    answer: Answer,
    is_usual: bool,
    child: Guard,
}

impl Logic {
    /// The cost and the answers, oldest subject first. Returns `None` if the guard cannot hold.
    pub fn cheapest(
        &self,
        guard: Guard,
        price: &dyn Fn(Subject) -> Price,
    ) -> Option<(u32, Vec<Turn>)> {
        self.cheapest_without(guard, price, &|_| None)
    }

    /// Like [`cheapest`](Self::cheapest), but rejects a solution if `conflict` finds two
    /// incompatible guards in it.
    pub fn cheapest_without(
        &self,
        mut guard: Guard,
        price: &dyn Fn(Subject) -> Price,
        conflict: &dyn Fn(&[Turn]) -> Option<[Guard; 2]>,
    ) -> Option<(u32, Vec<Turn>)> {
        // `and` would reduce an impossible combination to `NEVER`, which cannot be excluded.
        let both = |left, right| self.try_combine(Operator::And, left, right);
        for _ in 0..MAX_CONFLICTS {
            let (cost, turns) = self.cheapest_way(guard, price)?;
            let marked = turns.iter().filter(|it| self.diagram.borrow().marks(it.condition) != 0);
            let related = marked.map(|turn| turn.condition).try_fold(Guard::ALWAYS, both);
            let avoided = match related.filter(|related| self.is_impossible(*related)) {
                Some(impossible) => impossible,
                None => match conflict(&turns) {
                    Some([one, other]) => both(one, other)?,
                    None => return Some((cost, turns)),
                },
            };
            guard = both(guard, self.not(avoided)).filter(|rest| !self.is_impossible(*rest))?;
        }
        None
    }

    fn cheapest_way(
        &self,
        guard: Guard,
        price: &dyn Fn(Subject) -> Price,
    ) -> Option<(u32, Vec<Turn>)> {
        let mut ways = FxHashMap::default();
        let cost = self.cost(guard, price, &mut ways)?;
        let mut turns = Vec::new();
        let mut rest = guard;
        while let (Some(node), Some(way)) = (self.node(rest), ways.get(&rest)) {
            let question = node.map(|child| self.implies(way.child, child).into());
            let condition = self.diagram.borrow_mut().intern(question);
            let Way { answer, is_usual, .. } = *way;
            turns.push(Turn { subject: node.subject, answer, is_usual, condition });
            rest = way.child;
        }
        turns.retain(|turn| !turn.condition.is_always());
        turns.reverse();
        Some((cost, turns))
    }

    fn cost(
        &self,
        guard: Guard,
        price: &dyn Fn(Subject) -> Price,
        ways: &mut FxHashMap<Guard, Way>,
    ) -> Option<u32> {
        let Some(node) = self.node(guard) else { return guard.is_always().then_some(0) };
        if let Some(way) = ways.get(&guard) {
            return Some(way.cost);
        }
        let Price { usual, cost } = price(node.subject);
        let usual = usual.map(|(constant, truthy)| answer_for(&node, constant, truthy));
        let listed = node.cases.iter().map(|&(constant, child)| (Answer::Is(constant), child));
        let answers = [(Answer::Other(true), node.truthy), (Answer::Other(false), node.falsy)];
        let priced = listed.chain(answers).filter_map(|(answer, child)| {
            let is_usual = usual == Some(answer);
            // A constant that the project names is likelier to be valid than one that we make up.
            let is_made_up = matches!(answer, Answer::Other(_))
                && usual.is_some_and(|it| matches!(it, Answer::Is(_)));
            // Without a default, "any other value" is likelier than one particular constant.
            let is_particular = usual.is_none() && matches!(answer, Answer::Is(_));
            let own =
                if is_usual { 0 } else { cost * (1 + u32::from(is_made_up || is_particular)) };
            Some(Way { cost: own + self.cost(child, price, ways)?, answer, is_usual, child })
        });
        let best = priced.min_by_key(|way| way.cost)?;
        ways.insert(guard, best);
        Some(best.cost)
    }

    /// The subjects after the first `count`, with their labels.
    pub fn subjects_since(&self, count: usize) -> Vec<(Subject, Rc<str>)> {
        let names = self.names.borrow();
        let all = (0..).map(Subject).zip(&names.labels);
        all.skip(count).map(|(subject, label)| (subject, label.plain.clone())).collect()
    }

    pub fn subject_count(&self) -> usize {
        self.names.borrow().labels.len()
    }

    pub fn label(&self, subject: Subject) -> Rc<str> {
        self.names.borrow().labels[subject.0 as usize].plain.clone()
    }

    pub fn spelling(&self, constant: Constant) -> Rc<str> {
        self.names.borrow().spellings[constant.0 as usize >> 1].clone()
    }
}

fn answer_for(node: &Node, constant: Constant, truthy: bool) -> Answer {
    match node.cases.iter().any(|case| case.0 == constant) {
        true => Answer::Is(constant),
        false => Answer::Other(truthy),
    }
}
