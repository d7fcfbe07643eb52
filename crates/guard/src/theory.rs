//! Relations between subjects.
//!
//! The diagram treats subjects as independent, but no host is both Ubuntu and in the RedHat family.
//! An engine states such relations in a [`Theory`]. A guard that contradicts them becomes
//! [`Guard::NEVER`], and one that follows from them becomes [`Guard::ALWAYS`].

use std::rc::Rc;

use crate::diagram::{Diagram, Node, Operator};
use crate::{Answer, Constant, Guard, Logic, Subject, Term};

/// An engine's knowledge about subjects.
#[derive(Clone, Copy)]
pub struct Theory {
    /// Only subjects with the same topic can be related. Most subjects have none.
    pub topic: fn(&Term) -> Option<&'static str>,
    /// The only truthy constants that the term can equal if the claim holds, as Jinja text. Returns
    /// `None` if the claim does not restrict the term.
    pub allows: fn(Claim<'_>, &Term) -> Option<Vec<String>>,
    /// Whether the first claim rules out the second.
    pub excludes: fn(Claim<'_>, Claim<'_>) -> bool,
}

/// One answer about one subject.
#[derive(Clone, Copy)]
pub enum Claim<'a> {
    Equals { term: &'a Term, spelling: &'a str },
    Is { term: &'a Term, truthy: bool },
}

impl<'a> Claim<'a> {
    pub fn of((term, spelling): &'a (Term, Rc<str>), answer: Answer) -> Self {
        match answer {
            Answer::Is(_) => Self::Equals { term, spelling },
            Answer::Other(truthy) => Self::Is { term, truthy },
        }
    }
}

/// The relations among the subjects that a run has asked about so far.
#[derive(Default)]
pub(crate) struct Topic {
    name: &'static str,
    /// The diagram's marks of its subjects.
    marks: u64,
    answers: Vec<(Subject, Answer)>,
    /// What holds on every real host. It is `None` until two subjects are related.
    axioms: Option<Guard>,
}

impl Logic {
    pub fn with_theory(theory: Theory) -> Self {
        Self { theory: Some(theory), ..Self::default() }
    }

    /// Adds the axioms between a new answer and the earlier answers of its topic.
    pub(crate) fn relate(&self, subject: Subject, answer: Answer) {
        let Some(theory) = self.theory else { return };
        let Some(name) = (theory.topic)(&self.term(subject)) else { return };
        let mut topics = self.topics.borrow_mut();
        let place = topics.iter().position(|topic| topic.name == name).unwrap_or(topics.len());
        if place == topics.len() {
            topics.push(Topic { name, ..Topic::default() });
        }
        let (topic, new) = (&mut topics[place], (subject, answer));
        if topic.answers.contains(&new) {
            return;
        }
        // When the marks run out, subjects stay independent. That only loses precision.
        let Some(mark) = self.diagram.borrow_mut().mark(subject) else { return };
        topic.marks |= mark;
        let extended = |so_far: Option<Guard>, axiom| {
            self.try_combine(Operator::And, so_far.unwrap_or(Guard::ALWAYS), axiom).or(so_far)
        };
        // The new axioms are joined first, because the earlier ones make a far larger formula.
        let mut added = None;
        for &old in topic.answers.iter().filter(|old| old.0 != subject) {
            for axiom in [self.axiom(theory, new, old), self.axiom(theory, old, new)] {
                let Some(axiom) = axiom else { continue };
                added = extended(added, axiom);
                // A premise about one of two related subjects has an effect on the other.
                if !self.names.borrow().pinned.is_empty() {
                    self.names.borrow_mut().unread.retain(|unread| *unread != old.0);
                }
            }
        }
        topic.axioms = added.into_iter().fold(topic.axioms, extended);
        topic.answers.push(new);
    }

    /// The implication from the first answer to the subject of the second, if there is one.
    fn axiom(
        &self,
        theory: Theory,
        one: (Subject, Answer),
        other: (Subject, Answer),
    ) -> Option<Guard> {
        let (one_parts, other_parts) = (self.claim_parts(one), self.claim_parts(other));
        let premise = Claim::of(&one_parts, one.1);
        let conclusion = if let Some(spellings) = (theory.allows)(premise, &other_parts.0) {
            let mut constants: Vec<Constant> =
                spellings.iter().map(|it| self.constant(it, true)).collect();
            constants.sort();
            let cases = constants.into_iter().map(|it| (it, Guard::ALWAYS)).collect();
            self.diagram.borrow_mut().intern(Node::new(other.0, cases, Guard::NEVER, Guard::NEVER))
        } else if (theory.excludes)(premise, Claim::of(&other_parts, other.1)) {
            self.not(self.answered(other))
        } else {
            return None;
        };
        self.try_combine(Operator::Or, self.not(self.answered(one)), conclusion)
    }

    /// What a [`Claim`] borrows: the subject's term and the answer's spelling.
    pub fn claim_parts(&self, (subject, answer): (Subject, Answer)) -> (Term, Rc<str>) {
        let spelling = if let Answer::Is(it) = answer { self.spelling(it) } else { "".into() };
        (self.term(subject), spelling)
    }

    pub(crate) fn answered(&self, (subject, answer): (Subject, Answer)) -> Guard {
        self.diagram.borrow_mut().intern(match answer {
            Answer::Is(it) => {
                Node::new(subject, vec![(it, Guard::ALWAYS)], Guard::NEVER, Guard::NEVER)
            }
            Answer::Other(truthy) => {
                Node::new(subject, Vec::new(), truthy.into(), (!truthy).into())
            }
        })
    }

    /// Whether the two guards together ask about several subjects of the theory.
    pub(crate) fn may_be_related(&self, left: Guard, right: Guard) -> bool {
        let diagram = self.diagram.borrow();
        (diagram.marks(left) | diagram.marks(right)).count_ones() > 1
    }

    /// Whether the theory rules out that both guards hold.
    pub(crate) fn is_impossible_together(&self, left: Guard, right: Guard) -> bool {
        if !self.may_be_related(left, right) {
            return false;
        }
        let is_independent = {
            let diagram = self.diagram.borrow();
            diagram.are_unrelated(left, right)
                && (diagram.marks(left) == 0 || diagram.marks(right) == 0)
        };
        // This case is common, and building the conjunction would cost far more.
        if is_independent {
            return self.is_impossible(left) || self.is_impossible(right);
        }
        self.try_combine(Operator::And, left, right).is_some_and(|it| self.is_impossible(it))
    }

    /// Whether the theory rules a guard out. Returns false if the work exceeds the budget.
    pub(crate) fn is_impossible(&self, guard: Guard) -> bool {
        let marks = self.diagram.borrow().marks(guard);
        let is_ruled_out = |diagram: &mut Diagram| {
            let ruled_out = self.topics.borrow().iter().any(|topic| {
                let axioms = topic.axioms.filter(|_| (marks & topic.marks).count_ones() > 1);
                axioms.is_some_and(|it| diagram.meet(guard, it) == Some(false))
            });
            Some(ruled_out.into())
        };
        // The axioms grow as a run goes on, so a later run would know more at the same place.
        let question = (Operator::Meet, guard, Guard::NEVER);
        marks.count_ones() > 1
            && self.diagram.borrow_mut().first_answer(question, is_ruled_out) == Some(Guard::ALWAYS)
    }
}
