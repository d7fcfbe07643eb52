//! Relations between unknown facts.
//!
//! For example, an Ubuntu host is in the Debian family, and no version is both below 7 and above 8.
//! [`FACTS`] holds the certain relations, which every run obeys. [`conflict`] adds very likely
//! ones, so that a witness does not depend on a rare exception.

use flushline_guard::{Answer, Claim, Conversion, Guard, Logic, Term, Theory, Turn};

use super::platforms;
use super::ranges::Range;

pub(crate) const FACTS: Theory = Theory { topic, allows, excludes };

const MAJOR_VERSION: &str = "ansible_distribution_major_version";
const VERSIONS: [&str; 2] = [MAJOR_VERSION, "ansible_distribution_version"];

/// A fact about the platform, as a condition reads it.
#[derive(Clone, Copy)]
struct Fact<'a> {
    name: &'a str,
    is_lowered: bool,
}

impl<'a> Fact<'a> {
    fn of(term: &'a Term) -> Option<Self> {
        let (operand, conversion) = term.value().filter(|it| it.1 != Some(Conversion::Int))?;
        let name = operand.strip_prefix("ansible_")?;
        platforms::FACTS.contains(&name).then_some(Self { name, is_lowered: conversion.is_some() })
    }

    /// How a condition on this fact spells a value.
    fn spell(self, value: &str) -> String {
        format!("'{}'", if self.is_lowered { value.to_lowercase() } else { value.to_owned() })
    }

    fn values_beside(self, spelling: &str, other: &str) -> Option<&'static [&'static str]> {
        let text = spelling.strip_prefix('\'')?.strip_suffix('\'')?;
        let is_value = |value: &str| match self.is_lowered {
            true => value.bytes().map(|it| it.to_ascii_lowercase()).eq(text.bytes()),
            false => value == text,
        };
        platforms::values_beside((self.name, &is_value), other)
    }
}

fn topic(term: &Term) -> Option<&'static str> {
    let version = || VERSIONS.into_iter().find(|name| **name == *term.variable);
    Fact::of(term).map(|_| "platform").or_else(version)
}

fn allows(claim: Claim<'_>, other: &Term) -> Option<Vec<String>> {
    let Claim::Equals { term, spelling } = claim else { return None };
    if term.value() == Some((MAJOR_VERSION, None))
        && other.value() == Some((MAJOR_VERSION, Some(Conversion::Int)))
    {
        let number = spelling.strip_prefix('\'')?.strip_suffix('\'')?.parse::<u32>().ok();
        return number.filter(|it| *it > 0).map(|number| vec![number.to_string()]);
    }
    let (fact, other) = (Fact::of(term)?, Fact::of(other)?);
    if fact.name == other.name && other.is_lowered {
        let is_text = spelling.len() > 2 && spelling.starts_with('\'');
        return is_text.then(|| vec![spelling.to_lowercase()]);
    }
    let values = fact.values_beside(spelling, other.name)?;
    Some(values.iter().map(|value| other.spell(value)).collect())
}

fn excludes(one: Claim<'_>, other: Claim<'_>) -> bool {
    if let Some((one, other)) = Range::of(one).zip(Range::of(other)) {
        // `| int` drops the later parts of a full version, so only the major version survives it.
        let is_same = one.term.operand == other.term.operand
            && (one.term.conversion == other.term.conversion
                || &*one.term.operand == MAJOR_VERSION);
        let is_numeric = !one.is_ordered_as_text && !other.is_ordered_as_text;
        return is_same && is_numeric && one.lies_above(&other);
    }
    // Two facts can imply different values for a third fact that no condition reads.
    let implied = |claim, third| match claim {
        Claim::Equals { term, spelling } => Fact::of(term)?.values_beside(spelling, third),
        Claim::Is { .. } => None,
    };
    platforms::FACTS.iter().any(|third| {
        let both = implied(one, third).and_then(|one| Some((one, implied(other, third)?)));
        both.is_some_and(|(one, other)| one.iter().all(|value| !other.contains(value)))
    })
}

/// Two answers of a witness that are unlikely to hold together, if there are any. `is_reused`
/// returns whether a label refers to a name that several tasks register.
pub(super) fn conflict(
    turns: &[Turn],
    is_reused: &dyn Fn(&str) -> bool,
    logic: &Logic,
) -> Option<[Guard; 2]> {
    // The results of two tasks are independent, even if they have the same name.
    let turns: Vec<&Turn> =
        turns.iter().filter(|it| !is_reused(&logic.label(it.subject))).collect();
    let parts: Vec<_> = turns.iter().map(|it| logic.claim_parts((it.subject, it.answer))).collect();
    let claims =
        turns.iter().zip(&parts).map(|(turn, parts)| (*turn, Claim::of(parts, turn.answer)));
    let mut pairs = claims.clone().flat_map(|one| claims.clone().map(move |other| (one, other)));
    pairs.find_map(|((one, one_claim), (other, other_claim))| {
        if one.subject == other.subject {
            return None;
        }
        if let Some((low, high)) = Range::of(one_claim).zip(Range::of(other_claim))
            && low.term.operand == high.term.operand
            && low.lies_above(&high)
        {
            return Some([exactly(one, logic), exactly(other, logic)]);
        }
        let value = likely_value(one_claim, &logic.term(other.subject))?;
        let has_value = logic.is(other.subject, logic.constant(&value, true));
        let is_conflict = !logic.compatible(other.condition, has_value);
        is_conflict.then(|| [exactly(one, logic), other.condition])
    })
}

fn exactly(turn: &Turn, logic: &Logic) -> Guard {
    match turn.answer {
        Answer::Is(constant) => logic.is(turn.subject, constant),
        Answer::Other(_) => turn.condition,
    }
}

/// The likely value of another unknown where `claim` holds, written as a Python literal.
fn likely_value(claim: Claim<'_>, other: &Term) -> Option<String> {
    let Claim::Equals { term, spelling } = claim else { return None };
    // Two roles may each have a default for one variable, but `-e` gives both the same text.
    if term == other && spelling.starts_with('\'') {
        return Some(spelling.to_owned());
    }
    if term.conversion.is_none() && other.value() == Some((&term.operand, Some(Conversion::Lower)))
    {
        return Some(spelling.to_lowercase());
    }
    let (fact, other) = (Fact::of(term)?, Fact::of(other)?);
    let family = platforms::usual_family(spelling.trim_matches('\''))?;
    (fact.name == "pkg_mgr" && other.name == "os_family").then(|| other.spell(family))
}
