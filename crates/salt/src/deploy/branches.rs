//! Merges the renderings of a template into one text, with branches only where they differ.

use flushline_guard::{Guard, Logic};
use flushline_state::Text;
use indexmap::IndexMap;

/// The search for a line that all cases have takes quadratic time.
const MAX_SEARCH: usize = 200;

/// The guards of the cases exclude each other. `with_holes` reads the placeholders in a text.
pub(super) fn merge(
    cases: &[(Guard, String)],
    logic: &Logic,
    with_holes: &dyn Fn(&str) -> Text,
) -> Text {
    let lines: Vec<Vec<&str>> =
        cases.iter().map(|it| it.1.split_inclusive('\n').collect()).collect();
    let mut rests: Vec<&[&str]> = lines.iter().map(Vec::as_slice).collect();
    let mut pieces = Vec::new();
    while rests.iter().any(|it| !it.is_empty()) {
        let lengths = next_stretch(&rests);
        let mut texts = IndexMap::<String, Guard>::new();
        for ((rest, length), (guard, _)) in rests.iter_mut().zip(lengths).zip(cases) {
            let (stretch, after) = rest.split_at(length);
            let known = texts.entry(stretch.concat()).or_default();
            (*known, *rest) = (logic.or(*known, *guard), after);
        }
        let mut texts: Vec<_> =
            texts.iter().map(|(text, when)| (*when, with_holes(text))).collect();
        pieces.push(if texts.len() == 1 { texts.remove(0).1 } else { Text::one_of(texts) });
    }
    Text::join(&pieces)
}

/// For each case, how many lines it has before they all part, or else before they all meet again.
fn next_stretch(rests: &[&[&str]]) -> Vec<usize> {
    let first = rests.first().copied().unwrap_or_default();
    let shared =
        |rest: &&[&str]| rest.iter().zip(first).take_while(|(one, other)| one == other).count();
    if let Some(length @ 1..) = rests.iter().map(shared).min() {
        return vec![length; rests.len()];
    }
    let places =
        |line: &&str| rests.iter().map(|rest| rest.iter().position(|it| it == line)).collect();
    // A short line, such as a closing brace, is likely to be another one in another case.
    let mut anchors = first.iter().take(MAX_SEARCH).filter(|it| it.trim().len() > 1);
    anchors.find_map(places).unwrap_or_else(|| rests.iter().map(|it| it.len()).collect())
}
