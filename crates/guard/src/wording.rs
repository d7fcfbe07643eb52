//! Turns a guard back into a condition that a person can read and paste into `--given`.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagram::{Node, Operator};
use crate::{Constant, Guard, Logic, Subject};

/// Past this many comparisons, a part of the formula only names what it depends on.
const MAX_COMPARISONS: u32 = 16;
const MAX_NAMED_SUBJECTS: usize = 3;

#[derive(Default)]
pub(crate) struct Cache {
    texts: FxHashMap<Guard, Arc<str>>,
    factors: FxHashMap<Guard, Rc<[Guard]>>,
}

enum Phrase {
    Atom(String),
    All(Vec<Phrase>),
    Any(Vec<Phrase>),
}

impl Logic {
    /// The guard as a Jinja condition, or nothing if it always holds.
    pub fn describe(&self, guard: Guard) -> Option<Arc<str>> {
        if guard.is_always() {
            return None;
        }
        if let Some(text) = self.wordings.borrow().texts.get(&guard) {
            return Some(text.clone());
        }
        let phrases = self.factors(guard).iter().map(|factor| self.bounded(*factor)).collect();
        let text: Arc<str> = Phrase::All(phrases).write(false).into();
        self.wordings.borrow_mut().texts.insert(guard, text.clone());
        Some(text)
    }

    pub(crate) fn node(&self, guard: Guard) -> Option<Node> {
        self.diagram.borrow().node(guard)
    }

    fn bounded(&self, guard: Guard) -> Phrase {
        self.phrase(guard, &mut { MAX_COMPARISONS }).unwrap_or_else(|| self.summary(guard))
    }

    fn phrase(&self, guard: Guard, budget: &mut u32) -> Option<Phrase> {
        let Some(node) = self.node(guard) else {
            return Some(Phrase::Atom(guard.is_always().to_string()));
        };
        if node.children().all(Guard::is_decided) {
            *budget = budget.checked_sub(1)?;
            return Some(self.comparison(&node));
        }
        let factors = self.factors(guard);
        if factors.len() > 1 {
            let phrases = factors.iter().map(|factor| self.phrase(*factor, budget));
            return phrases.collect::<Option<_>>().map(Phrase::All);
        }
        let terms = self.factors(self.not(guard));
        if terms.len() > 1 {
            let phrases = terms.iter().map(|term| self.phrase(self.not(*term), budget));
            return phrases.collect::<Option<_>>().map(Phrase::Any);
        }
        self.by_answer(&node, budget)
    }

    /// Spells out a node that does not factor: what holds whatever the answer, then each answer.
    fn by_answer(&self, node: &Node, budget: &mut u32) -> Option<Phrase> {
        let and = |left, right| self.try_combine(Operator::And, left, right);
        let common = node.children().try_fold(Guard::ALWAYS, and)?;
        let mut terms = Vec::new();
        if !common.is_never() {
            terms.push(self.phrase(common, budget)?);
        }
        let mut seen = vec![common];
        for child in node.children() {
            if seen.contains(&child) {
                continue;
            }
            seen.push(child);
            *budget = budget.checked_sub(1)?;
            let answer = self.comparison(&node.map(|other| self.implies(child, other).into()));
            terms.push(match self.within(child, self.not(common)) {
                Guard::ALWAYS => answer,
                rest => Phrase::All(vec![self.phrase(rest, budget)?, answer]),
            });
        }
        Some(Phrase::Any(terms))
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

    /// Words a node whose children are all decided.
    fn comparison(&self, node: &Node) -> Phrase {
        let label = self.names.borrow().labels[node.subject.0 as usize].clone();
        let exceptions = |holds: bool| -> Vec<Phrase> {
            let rest = |it: Constant| if it.is_truthy() { node.truthy } else { node.falsy };
            let cases = node.cases.iter().filter(|case| case.1 == holds.into());
            let constants = cases.filter(|case| case.1 != rest(case.0)).map(|case| case.0);
            self.membership(&label.plain, constants.collect(), holds)
        };
        let mut rest = match (node.truthy.is_always(), node.falsy.is_always()) {
            (false, false) => return Phrase::Any(exceptions(true)),
            (true, true) => Vec::new(),
            (true, false) => vec![Phrase::Atom(label.plain.to_string())],
            (false, true) => vec![Phrase::Atom(match &label.negated {
                Some(negated) => negated.to_string(),
                None => format!("not {}", label.plain),
            })],
        };
        rest.extend(exceptions(false));
        let mut terms = exceptions(true);
        terms.push(Phrase::All(rest));
        Phrase::Any(terms)
    }

    fn membership(&self, label: &str, constants: Vec<Constant>, holds: bool) -> Vec<Phrase> {
        let names = self.names.borrow();
        let defined = constants.iter().filter(|constant| **constant != Constant::UNDEFINED);
        let spellings: Vec<&str> =
            defined.map(|it| &*names.spellings[it.0 as usize >> 1]).collect();
        let definedness = constants
            .contains(&Constant::UNDEFINED)
            .then(|| format!("{label} is {}", if holds { "not defined" } else { "defined" }));
        let equality = match (spellings.as_slice(), holds) {
            ([], _) => None,
            ([one], true) => Some(format!("{label} == {one}")),
            ([one], false) => Some(format!("{label} != {one}")),
            (many, true) => Some(format!("{label} in [{}]", many.join(", "))),
            (many, false) => Some(format!("{label} not in [{}]", many.join(", "))),
        };
        definedness.into_iter().chain(equality).map(Phrase::Atom).collect()
    }

    fn summary(&self, guard: Guard) -> Phrase {
        let subjects = self.subjects(guard);
        let names = self.names.borrow();
        let named = subjects.iter().take(MAX_NAMED_SUBJECTS);
        let labels: Vec<&str> = named.map(|it| &*names.labels[it.0 as usize].plain).collect();
        let more = match subjects.len() - labels.len() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        Phrase::Atom(format!("(a condition on {}{more})", labels.join(", ")))
    }

    /// Whether some subject occurs in both guards.
    pub fn share_a_subject(&self, one: Guard, other: Guard) -> bool {
        !self.diagram.borrow().are_unrelated(one, other) && {
            let subjects = self.subjects(one);
            self.subjects(other).iter().any(|it| subjects.binary_search(it).is_ok())
        }
    }

    /// What a guard asks about, oldest first.
    fn subjects(&self, guard: Guard) -> Vec<Subject> {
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

impl Phrase {
    /// An `or` inside an `and` gets brackets. The other way round needs none.
    fn write(&self, inside_and: bool) -> String {
        let join = |parts: &[Self], word, inside_and| {
            let mut texts: Vec<String> = parts.iter().map(|part| part.write(inside_and)).collect();
            // Each attempt of a retry has its own result, but they all read alike.
            texts.dedup();
            texts.join(word)
        };
        match self {
            Self::Atom(text) => text.clone(),
            Self::All(parts) | Self::Any(parts) if parts.len() == 1 => parts[0].write(inside_and),
            Self::All(parts) => join(parts, " and ", true),
            Self::Any(parts) if inside_and => format!("({})", join(parts, " or ", false)),
            Self::Any(parts) => join(parts, " or ", false),
        }
    }
}
