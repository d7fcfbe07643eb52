//! What unknowns have to do with each other.
//!
//! No host is Ubuntu without being of the Debian family, or has a version below 7 and above 8.
//! [`FACTS`] holds what is certain, and every run obeys it. [`conflict`] adds what is only very
//! likely, and keeps a witness from asking for the exception.

use flushline_guard::{Answer, Claim, Guard, Logic, Theory, Turn};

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
    fn of(label: &'a str) -> Option<Self> {
        let written = label.strip_prefix("ansible_")?;
        let name = written.trim_end_matches(" | lower");
        platforms::FACTS.contains(&name).then_some(Self { name, is_lowered: name != written })
    }

    /// How a condition on this fact spells a value.
    fn spell(self, value: &str) -> String {
        format!("'{}'", if self.is_lowered { value.to_lowercase() } else { value.to_owned() })
    }

    fn values_beside(self, spelling: &str, other: &str) -> Option<&'static [&'static str]> {
        platforms::values_beside((self.name, &|value| self.spell(value) == spelling), other)
    }
}

fn topic(label: &str) -> Option<&'static str> {
    let version = || VERSIONS.into_iter().find(|name| label.starts_with(name));
    Fact::of(label).map(|_| "platform").or_else(version)
}

fn allows(claim: Claim<'_>, other: &str) -> Option<Vec<String>> {
    let Claim::Equals { label, spelling } = claim else { return None };
    if label == MAJOR_VERSION && other.strip_suffix(" | int") == Some(label) {
        let number = spelling.strip_prefix('\'')?.strip_suffix('\'')?.parse::<u32>().ok();
        return number.filter(|it| *it > 0).map(|number| vec![number.to_string()]);
    }
    let (fact, other) = (Fact::of(label)?, Fact::of(other)?);
    if fact.name == other.name && other.is_lowered {
        let is_text = spelling.len() > 2 && spelling.starts_with('\'');
        return is_text.then(|| vec![spelling.to_lowercase()]);
    }
    let values = fact.values_beside(spelling, other.name)?;
    Some(values.iter().map(|value| other.spell(value)).collect())
}

fn excludes(one: Claim<'_>, other: Claim<'_>) -> bool {
    if let Some((one, other)) = Range::of(one).zip(Range::of(other)) {
        // A full version loses its later parts as a whole number.
        let is_same = one.operand == other.operand
            || [one.variable(), other.variable()] == [MAJOR_VERSION; 2];
        let is_numeric = !one.is_ordered_as_text && !other.is_ordered_as_text;
        return is_same && is_numeric && one.lies_above(&other);
    }
    // Two facts can disagree about a third, which no condition asks about.
    let implied = |claim, third| match claim {
        Claim::Equals { label, spelling } => Fact::of(label)?.values_beside(spelling, third),
        Claim::Is { .. } => None,
    };
    platforms::FACTS.iter().any(|third| {
        let both = implied(one, third).zip(implied(other, third));
        both.is_some_and(|(one, other)| one.iter().all(|value| !other.contains(value)))
    })
}

/// Two answers of a witness that are unlikely to hold together, if it has such a pair.
/// `is_reused` tells whether a label is about a name that several tasks register.
pub(super) fn conflict(
    turns: &[Turn],
    is_reused: &dyn Fn(&str) -> bool,
    logic: &Logic,
) -> Option<[Guard; 2]> {
    let words = |turn: &Turn| match turn.answer {
        Answer::Is(constant) => (logic.label(turn.subject), logic.spelling(constant)),
        Answer::Other(_) => (logic.label(turn.subject), "".into()),
    };
    // The results of two tasks have nothing to do with each other, even under one name.
    let turns: Vec<&Turn> =
        turns.iter().filter(|it| !is_reused(&logic.label(it.subject))).collect();
    let words: Vec<_> = turns.iter().copied().map(words).collect();
    let claims =
        turns.iter().copied().zip(&words).map(|(turn, (label, spelling))| match turn.answer {
            Answer::Is(_) => (turn, Claim::Equals { label, spelling }),
            Answer::Other(truthy) => (turn, Claim::Is { label, truthy }),
        });
    let mut pairs = claims.clone().flat_map(|one| claims.clone().map(move |other| (one, other)));
    pairs.find_map(|((one, one_claim), (other, other_claim))| {
        if one.subject == other.subject {
            return None;
        }
        if let Some((low, high)) = Range::of(one_claim).zip(Range::of(other_claim))
            && low.variable() == high.variable()
            && low.lies_above(&high)
        {
            return Some([exactly(one, logic), exactly(other, logic)]);
        }
        let value = likely_value(one_claim, &logic.label(other.subject))?;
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

/// The spelling of the value that another unknown is taken to have where a claim holds.
fn likely_value(claim: Claim<'_>, other: &str) -> Option<String> {
    let Claim::Equals { label, spelling } = claim else { return None };
    // Two roles may each have a default for one variable, but `-e` gives both the same text.
    if label == other && spelling.starts_with('\'') {
        return Some(spelling.to_owned());
    }
    if other.strip_suffix(" | lower") == Some(label) {
        return Some(spelling.to_lowercase());
    }
    let (fact, other) = (Fact::of(label)?, Fact::of(other)?);
    let family = platforms::usual_family(spelling.trim_matches('\''))?;
    (fact.name == "pkg_mgr" && other.name == "os_family").then(|| other.spell(family))
}
