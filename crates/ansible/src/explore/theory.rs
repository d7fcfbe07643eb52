//! What unknowns have to do with each other, though their formulas treat them as independent.
//!
//! No host is Ubuntu without being of the Debian family, or has a version below 7 and above 8. A
//! witness that asks for such a host would be a false alarm.

use std::cmp::Ordering;

use flushline_guard::{Answer, Guard, Logic, Turn};

const DEBIAN: [&str; 6] = ["Debian", "Devuan", "Kali", "Linux Mint", "Raspbian", "Ubuntu"];
const RED_HAT: [&str; 8] =
    ["AlmaLinux", "Amazon", "CentOS", "Fedora", "OracleLinux", "RedHat", "Rocky", "Scientific"];
const SUSE: [&str; 5] = ["SLES", "Suse", "openSUSE", "openSUSE Leap", "openSUSE Tumbleweed"];

/// A guard that holds on no real host, if two of the answers make one.
pub(super) fn conflict(turns: &[Turn], logic: &Logic) -> Option<Guard> {
    let mut pairs = turns.iter().flat_map(|one| turns.iter().map(move |other| (one, other)));
    pairs.find_map(|(one, other)| {
        let is_excluded = |(label, text): (String, String)| {
            let value = logic.constant(&format!("'{text}'"), true);
            *logic.label(other.subject) == *label
                && !logic.compatible(other.condition, logic.equals(other.subject, value))
        };
        let is_conflict = one.subject != other.subject
            && (consequences(one, logic).into_iter().any(is_excluded)
                || are_disjoint(one, other, logic));
        is_conflict.then(|| logic.and(exactly(one, logic), exactly_or_any(other, logic)))
    })
}

fn exactly(turn: &Turn, logic: &Logic) -> Guard {
    match turn.answer {
        Answer::Is(constant) => logic.equals(turn.subject, constant),
        Answer::Other(_) => turn.condition,
    }
}

/// A number is judged by its own value, and a text by all the answers that would do as well.
fn exactly_or_any(turn: &Turn, logic: &Logic) -> Guard {
    if range(turn, logic).is_some() { exactly(turn, logic) } else { turn.condition }
}

/// The values of other unknowns that follow from an answer, by label.
fn consequences(turn: &Turn, logic: &Logic) -> Vec<(String, String)> {
    let Answer::Is(constant) = turn.answer else { return Vec::new() };
    let (label, spelling) = (logic.label(turn.subject), logic.spelling(constant));
    let (fact, text) = (label.trim_end_matches(" | lower"), spelling.trim_matches('\''));
    let is_among = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(text));
    let facts: &[(&str, &str)] = match fact {
        "ansible_distribution" if is_among(&DEBIAN) => {
            &[("os_family", "Debian"), ("pkg_mgr", "apt")]
        }
        "ansible_distribution" if is_among(&RED_HAT) => &[("os_family", "RedHat")],
        "ansible_distribution" if is_among(&SUSE) => &[("os_family", "Suse")],
        "ansible_distribution" if is_among(&["Alpine"]) => &[("os_family", "Alpine")],
        "ansible_distribution" if is_among(&["Archlinux"]) => &[("os_family", "Archlinux")],
        "ansible_os_family" if is_among(&["Debian"]) => &[("pkg_mgr", "apt")],
        "ansible_pkg_mgr" if is_among(&["apt"]) => &[("os_family", "Debian")],
        "ansible_pkg_mgr" if is_among(&["dnf", "dnf5", "yum"]) => &[("os_family", "RedHat")],
        _ => &[],
    };
    let plain = facts.iter().map(|(fact, text)| (format!("ansible_{fact}"), text.to_string()));
    let plain = plain.chain([(label.to_string(), text.to_owned())]);
    plain
        .flat_map(|(label, text)| {
            [(format!("{label} | lower"), text.to_lowercase()), (label, text)]
        })
        .collect()
}

/// A number or a version, and whether the range stops just short of it on either side.
type Bound = (Vec<u64>, Ordering);

/// What an answer says of a number or a version: which one, and its lowest and highest value.
fn range(turn: &Turn, logic: &Logic) -> Option<(String, Option<Bound>, Option<Bound>)> {
    let label = logic.label(turn.subject);
    let (operand, operator, number) = match turn.answer {
        Answer::Is(constant) => (&*label, "==", logic.spelling(constant).to_string()),
        Answer::Other(holds) => {
            let (operand, operator, number) = comparison(&label)?;
            let negated = [("<", ">="), (">", "<="), (">=", "<"), ("<=", ">")]
                .into_iter()
                .find(|it| it.0 == operator);
            (operand, if holds { operator } else { negated?.1 }, number.to_owned())
        }
    };
    let parts = number
        .trim_matches('\'')
        .split('.')
        .map(str::parse)
        .collect::<Result<Vec<u64>, _>>()
        .ok()?;
    let bound = |side| match (&parts[..], side) {
        // No whole number lies between two neighbours.
        ([whole], Ordering::Greater) if operand.ends_with("| int") => {
            Some((vec![whole.saturating_add(1)], Ordering::Equal))
        }
        _ => Some((parts.clone(), side)),
    };
    let (low, high) = match operator {
        "==" => (bound(Ordering::Equal), bound(Ordering::Equal)),
        ">" => (bound(Ordering::Greater), None),
        ">=" => (bound(Ordering::Equal), None),
        "<" => (None, bound(Ordering::Less)),
        "<=" => (None, bound(Ordering::Equal)),
        _ => return None,
    };
    Some((operand.trim_end_matches(" | int").to_owned(), low, high))
}

/// The parts of `x | int < 8` or of `x is version('8', '<')`.
fn comparison(label: &str) -> Option<(&str, &str, &str)> {
    let Some((operand, arguments)) =
        label.split_once(" is version(").or(label.split_once(" is version_compare("))
    else {
        return ["<", ">"].into_iter().find_map(|operator| {
            let (operand, number) = label.rsplit_once(&format!(" {operator} "))?;
            Some((operand, operator, number))
        });
    };
    let (number, operator) = arguments.strip_suffix(')')?.split_once(", ")?;
    let operator = operator.trim_start_matches("operator=").trim_matches('\'');
    let worded = [("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="), ("eq", "=="), ("=", "==")];
    Some((operand, worded.iter().find(|it| it.0 == operator).map_or(operator, |it| it.1), number))
}

fn are_disjoint(one: &Turn, other: &Turn, logic: &Logic) -> bool {
    match (range(one, logic), range(other, logic)) {
        (Some((operand, Some(low), _)), Some((same, _, Some(high)))) => {
            operand == same && low > high
        }
        _ => false,
    }
}
