//! A condition as a tree. Unlike a [`Guard`], it has a meaning outside the run that made it.

use std::fmt;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::{Constant, Guard, Logic};

/// It displays as a Jinja condition that `--given` accepts, unless a part of it is abridged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Formula {
    All(Vec<Formula>),
    Any(Vec<Formula>),
    Atom {
        /// The label of an unknown value, such as `ansible_os_family`.
        subject: String,
        /// Distinguishes subjects with the same label, as when two tasks register one name.
        index: usize,
        test: Test,
    },
    /// A part that is too long to spell out: a few of its subjects, and how many more it has.
    Abridged(Vec<String>, usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Test {
    Truthy,
    /// Holds the negated label, if there is one: `a >= 3` for `a < 3`.
    Falsy(Option<String>),
    Defined,
    Undefined,
    /// Each constant as Jinja spells it, and whether it is truthy.
    In(Vec<(String, bool)>),
    NotIn(Vec<(String, bool)>),
}

impl Formula {
    pub fn atom(subject: &str, test: Test) -> Self {
        Self::Atom { subject: subject.to_owned(), index: 0, test }
    }

    /// The parts that must all hold.
    pub fn terms(&self) -> Vec<&Self> {
        match self {
            Self::All(parts) => parts.iter().flat_map(Self::terms).collect(),
            _ => vec![self],
        }
    }

    /// Its atoms and abridged parts.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::leaves).collect(),
            _ => vec![self],
        }
    }

    pub fn is_complete(&self) -> bool {
        self.leaves().iter().all(|leaf| matches!(leaf, Self::Atom { .. }))
    }

    /// Rebuilds it in `logic`, where it shares its subjects with other formulas by their labels.
    /// An abridged part counts as a subject of its own.
    pub fn to_guard(&self, logic: &Logic) -> Guard {
        let named = |label: &str, index: usize| {
            logic.subject(FxBuildHasher.hash_one((label, index)), &label.into(), None)
        };
        let rebuild = |part: &Self| part.to_guard(logic);
        let (subject, test) = match self {
            Self::All(parts) => {
                return parts.iter().fold(Guard::ALWAYS, |all, it| logic.and(all, rebuild(it)));
            }
            Self::Any(parts) => return logic.any(parts.iter().map(rebuild)),
            Self::Abridged(..) => (named(&self.to_string(), 0), &Test::Truthy),
            Self::Atom { subject, index, test } => (named(subject, *index), test),
        };
        let guard = match test {
            Test::Truthy | Test::Falsy(_) => logic.truthy(subject),
            Test::Defined | Test::Undefined => logic.is(subject, Constant::UNDEFINED),
            Test::In(constants) | Test::NotIn(constants) => {
                logic.any(constants.iter().map(|it| logic.is(subject, logic.constant(&it.0, it.1))))
            }
        };
        let is_negative = matches!(test, Test::Falsy(_) | Test::Defined | Test::NotIn(_));
        if is_negative { logic.not(guard) } else { guard }
    }

    /// Prints the formula. An `or` inside an `and` gets brackets.
    fn write(&self, inside_and: bool) -> String {
        let join = |parts: &[Self], word, inside_and| {
            let mut texts: Vec<String> = parts.iter().map(|part| part.write(inside_and)).collect();
            // Each attempt of a retry has its own result, but they all read alike.
            texts.dedup();
            texts.join(word)
        };
        let compare = |subject, constants: &[(String, bool)], to_one, to_many| {
            let spellings: Vec<&str> = constants.iter().map(|it| &*it.0).collect();
            match spellings[..] {
                [one] => format!("{subject} {to_one} {one}"),
                _ => format!("{subject} {to_many} [{}]", spellings.join(", ")),
            }
        };
        match self {
            Self::Any(parts) if parts.is_empty() => "false".to_owned(),
            Self::All(parts) => join(parts, " and ", true),
            Self::Any(parts) if inside_and => format!("({})", join(parts, " or ", false)),
            Self::Any(parts) => join(parts, " or ", false),
            Self::Abridged(named, 0) => format!("(a condition on {})", named.join(", ")),
            Self::Abridged(named, more) => {
                format!("(a condition on {} and {more} more)", named.join(", "))
            }
            Self::Atom { subject, test, .. } => match test {
                Test::Truthy => subject.clone(),
                Test::Falsy(Some(opposite)) => opposite.clone(),
                Test::Falsy(None) => format!("not {subject}"),
                Test::Defined => format!("{subject} is defined"),
                Test::Undefined => format!("{subject} is not defined"),
                Test::In(constants) => compare(subject, constants, "==", "in"),
                Test::NotIn(constants) => compare(subject, constants, "!=", "not in"),
            },
        }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.write(false))
    }
}
