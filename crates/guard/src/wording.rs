//! Turns a guard into a [`Formula`] that is short enough for a person to read.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagram::{Node, Operator};
use crate::{Constant, Formula, Guard, Logic, Subject, Test};

/// Past this many comparisons, a part of the formula only names what it depends on.
const MAX_COMPARISONS: u32 = 16;
const MAX_NAMED_SUBJECTS: usize = 3;

#[derive(Default)]
pub(crate) struct Cache {
    texts: FxHashMap<Guard, (Arc<str>, Formula)>,
    factors: FxHashMap<Guard, Rc<[Guard]>>,
}

impl Logic {
    /// The guard as a Jinja condition, or nothing if it always holds.
    pub fn describe(&self, guard: Guard) -> Option<Arc<str>> {
        if guard.is_always() {
            return None;
        }
        if let Some((text, _)) = self.wordings.borrow().texts.get(&guard) {
            return Some(text.clone());
        }
        let formula = self.formula(guard);
        let text: Arc<str> = formula.to_string().into();
        self.wordings.borrow_mut().texts.insert(guard, (text.clone(), formula));
        Some(text)
    }

    /// Drains the texts that [`describe`](Self::describe) has returned, with their formulas.
    pub fn take_descriptions(&self) -> impl Iterator<Item = (Arc<str>, Formula)> {
        std::mem::take(&mut self.wordings.borrow_mut().texts).into_values()
    }

    pub fn formula(&self, guard: Guard) -> Formula {
        let subjects = self.subjects(guard);
        let bounded = |factor: &Guard| {
            let whole = self.spell(*factor, &subjects, &mut { MAX_COMPARISONS });
            whole.unwrap_or_else(|| self.abridge(*factor))
        };
        join(Formula::All, self.factors(guard).iter().map(bounded).collect())
    }

    pub(crate) fn node(&self, guard: Guard) -> Option<Node> {
        self.diagram.borrow().node(guard)
    }

    /// `subjects` are those of the whole formula that `guard` is a part of.
    fn spell(&self, guard: Guard, subjects: &[Subject], budget: &mut u32) -> Option<Formula> {
        let Some(node) = self.node(guard) else { return Some(Formula::Any(Vec::new())) };
        if node.children().all(Guard::is_decided) {
            *budget = budget.checked_sub(1)?;
            return Some(self.comparison(&node, subjects));
        }
        let factors = self.factors(guard);
        if factors.len() > 1 {
            let parts = factors.iter().map(|factor| self.spell(*factor, subjects, budget));
            return parts.collect::<Option<_>>().map(Formula::All);
        }
        let terms = self.factors(self.not(guard));
        if terms.len() > 1 {
            let parts = terms.iter().map(|term| self.spell(self.not(*term), subjects, budget));
            return parts.collect::<Option<_>>().map(Formula::Any);
        }
        self.by_answer(&node, subjects, budget)
    }

    /// Prints a node that has no factors: the part common to all branches, then each branch.
    fn by_answer(&self, node: &Node, subjects: &[Subject], budget: &mut u32) -> Option<Formula> {
        let and = |left, right| self.try_combine(Operator::And, left, right);
        let common = node.children().try_fold(Guard::ALWAYS, and)?;
        let mut terms = Vec::new();
        if !common.is_never() {
            terms.push(self.spell(common, subjects, budget)?);
        }
        let mut seen = vec![common];
        for child in node.children() {
            if seen.contains(&child) {
                continue;
            }
            seen.push(child);
            *budget = budget.checked_sub(1)?;
            let question = node.map(|other| self.implies(child, other).into());
            let answer = self.comparison(&question, subjects);
            terms.push(match self.within(child, self.not(common)) {
                Guard::ALWAYS => answer,
                Guard::NEVER => continue,
                rest => Formula::All(vec![self.spell(rest, subjects, budget)?, answer]),
            });
        }
        Some(join(Formula::Any, terms))
    }

    /// The formulas with no subject in common whose conjunction is `guard`, oldest first.
    pub(crate) fn factors(&self, guard: Guard) -> Rc<[Guard]> {
        let Some(node) = self.node(guard) else {
            return if guard.is_always() { Rc::new([]) } else { Rc::new([guard]) };
        };
        if let Some(factors) = self.wordings.borrow().factors.get(&guard) {
            return factors.clone();
        }
        let possible = node.children().filter(|child| !child.is_never());
        let lists: Vec<_> = possible.map(|child| self.factors(child)).collect();
        let mut shared = lists.first().map_or_else(Vec::new, |first| first.to_vec());
        shared.retain(|factor| lists.iter().all(|list| list.contains(factor)));
        let own = node.map(|child| {
            let factors = self.factors(child);
            let rest = factors.iter().filter(|factor| !shared.contains(factor));
            rest.fold(Guard::ALWAYS, |product, factor| self.and(product, *factor))
        });
        shared.push(self.diagram.borrow_mut().intern(own));
        let factors: Rc<[Guard]> = shared.into();
        self.wordings.borrow_mut().factors.insert(guard, factors.clone());
        factors
    }

    /// Spells out a node whose children are all decided.
    fn comparison(&self, node: &Node, subjects: &[Subject]) -> Formula {
        let label = self.names.borrow().labels[node.subject.0 as usize].clone();
        let older = subjects.iter().take_while(|it| **it < node.subject);
        let index = older.filter(|it| self.label(**it) == label.plain).count();
        let atom = |test| Formula::Atom { subject: label.plain.to_string(), index, test };
        let exceptions = |holds: bool| {
            let cases =
                node.cases.iter().filter(|it| it.1 == holds.into() && it.1 != node.rest(it.0));
            self.membership(cases.map(|case| case.0).collect(), holds).map(atom)
        };
        let truth = match (node.truthy.is_always(), node.falsy.is_always()) {
            (false, false) => return join(Formula::Any, exceptions(true).collect()),
            (true, true) => None,
            (true, false) => Some(Test::Truthy),
            (false, true) => Some(Test::Falsy(label.negated.as_deref().map(str::to_owned))),
        };
        let rest =
            join(Formula::All, truth.map(atom).into_iter().chain(exceptions(false)).collect());
        join(Formula::Any, exceptions(true).chain([rest]).collect())
    }

    fn membership(&self, constants: Vec<Constant>, holds: bool) -> impl Iterator<Item = Test> {
        let defined = constants.iter().filter(|constant| **constant != Constant::UNDEFINED);
        let spelt: Vec<_> = defined.map(|it| self.literal(*it)).collect();
        let (undefined, listed) = (spelt.len() < constants.len(), !spelt.is_empty());
        let (definedness, equality) = match holds {
            true => (Test::Undefined, Test::In(spelt)),
            false => (Test::Defined, Test::NotIn(spelt)),
        };
        undefined.then_some(definedness).into_iter().chain(listed.then_some(equality))
    }

    /// A constant as a [`Test`] holds it.
    pub fn literal(&self, constant: Constant) -> (String, bool) {
        (self.spelling(constant).to_string(), constant.is_truthy())
    }

    fn abridge(&self, guard: Guard) -> Formula {
        let subjects = self.subjects(guard);
        let named = subjects.iter().take(MAX_NAMED_SUBJECTS).map(|it| self.label(*it).to_string());
        Formula::Abridged(named.collect(), subjects.len().saturating_sub(MAX_NAMED_SUBJECTS))
    }

    /// Whether some subject occurs in both guards.
    pub fn share_a_subject(&self, one: Guard, other: Guard) -> bool {
        !self.diagram.borrow().are_unrelated(one, other) && {
            let subjects = self.subjects(one);
            self.subjects(other).iter().any(|it| subjects.binary_search(it).is_ok())
        }
    }

    /// The subjects of a guard, oldest first.
    pub fn subjects(&self, guard: Guard) -> Vec<Subject> {
        let mut seen = FxHashSet::default();
        let mut subjects = Vec::new();
        let mut queue = vec![guard];
        while let Some(guard) = queue.pop() {
            if let Some(node) = self.node(guard).filter(|_| seen.insert(guard)) {
                subjects.push(node.subject);
                queue.extend(node.children());
            }
        }
        subjects.sort();
        subjects.dedup();
        subjects
    }
}

fn join(connective: fn(Vec<Formula>) -> Formula, parts: Vec<Formula>) -> Formula {
    <[Formula; 1]>::try_from(parts).map_or_else(connective, |[only]| only)
}
