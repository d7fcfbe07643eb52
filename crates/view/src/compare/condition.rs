//! Compares guards, which a trace holds as text.
//!
//! A run words a guard's terms in the order in which it first met them. An unrelated edit can
//! change that order, so it must not count.

use super::ChangeKind;

/// The terms that only one of the guards has, if there are any.
pub(super) fn change(before: Option<&str>, after: Option<&str>) -> Option<ChangeKind> {
    if before == after {
        return None;
    }
    let (added, removed) = (terms_beyond(after, before), terms_beyond(before, after));
    (!added.is_empty() || !removed.is_empty()).then_some(ChangeKind::Condition { added, removed })
}

/// Whether a guard was too long to spell out. Its text then only lists what a part depends on.
pub(crate) fn is_abridged(guard: &str) -> bool {
    guard.contains("(a condition ")
}

fn terms_beyond(guard: Option<&str>, other: Option<&str>) -> Vec<String> {
    let known: Vec<String> = other.into_iter().flat_map(terms).map(canonical).collect();
    let terms = guard.into_iter().flat_map(terms);
    terms.filter(|term| !known.contains(&canonical(term))).map(str::to_owned).collect()
}

/// The parts that must all hold.
fn terms(guard: &str) -> Vec<&str> {
    match split(guard, " or ").len() {
        1 => split(guard, " and ").into_iter().map(without_brackets).collect(),
        _ => vec![guard],
    }
}

/// One spelling for all orders of a formula's terms, and of the constants after an `in`.
fn canonical(formula: &str) -> String {
    let formula = without_brackets(formula);
    for word in [" or ", " and "] {
        let parts = split(formula, word);
        if parts.len() > 1 {
            return format!("({})", sorted(parts.into_iter().map(canonical), word));
        }
    }
    if let [subject, list] = split(formula, " in ")[..]
        && let Some(items) = list.strip_prefix('[').and_then(|it| it.strip_suffix(']'))
    {
        let items = split(items, ", ").into_iter().map(str::to_owned);
        return format!("{subject} in [{}]", sorted(items, ", "));
    }
    formula.to_owned()
}

fn sorted(parts: impl Iterator<Item = String>, separator: &str) -> String {
    let mut parts: Vec<_> = parts.collect();
    parts.sort();
    parts.join(separator)
}

fn without_brackets(formula: &str) -> &str {
    let inner = formula.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
    inner.filter(|_| top_level(formula).count() == 1).unwrap_or(formula)
}

fn split<'a>(formula: &'a str, separator: &str) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for offset in top_level(formula) {
        if offset >= start && formula[offset..].starts_with(separator) {
            parts.push(&formula[start..offset]);
            start = offset + separator.len();
        }
    }
    parts.push(&formula[start..]);
    parts
}

/// The offsets at which no bracket or quote is open.
fn top_level(formula: &str) -> impl Iterator<Item = usize> {
    let (mut depth, mut quote, mut escaped) = (0_usize, None, false);
    formula.char_indices().filter_map(move |(offset, character)| {
        let is_top = depth == 0 && quote.is_none();
        match (quote, character) {
            _ if escaped => escaped = false,
            (Some(_), '\\') => escaped = true,
            (Some(open), _) if character == open => quote = None,
            (None, '\'' | '"') => quote = Some(character),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_top.then_some(offset)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_does_not_count() {
        let (one, other) = ("a and (b or c in ['x', 'y'])", "(c in ['y', 'x'] or b) and a");
        assert_eq!(change(Some(one), Some(other)), None);
    }

    #[test]
    fn grouping_counts() {
        assert!(change(Some("a and b or c"), Some("a and (b or c)")).is_some());
    }

    #[test]
    fn quotes_and_brackets_hold_a_term_together() {
        let guard = r"a == 'it\'s ( and é' and (b or c) and (d) == (e)";
        assert_eq!(terms(guard), [r"a == 'it\'s ( and é'", "b or c", "(d) == (e)"]);
    }
}
