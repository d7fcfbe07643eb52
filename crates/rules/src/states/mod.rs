//! Queries on the graph of requisites, for the rules about Salt states.

mod tree;

use flushline_guard::Guard;
use flushline_source::{Location, Note};
use flushline_trace::states::{Link, StateGraph, StateNode};
use flushline_trace::{Edit, EventId, Fix};

pub use tree::StateTree;

use crate::{Project, Run};

impl<'a> Run<'a> {
    pub(crate) fn graphs(self) -> &'a [StateGraph] {
        &self.symbolic.states.graphs
    }

    /// When all of these states are in the run.
    pub(crate) fn together<'s>(self, states: impl IntoIterator<Item = &'s StateNode>) -> Guard {
        states.into_iter().fold(Guard::ALWAYS, |all, state| self.logic.and(all, state.present))
    }
}

/// For each state, the links whose `end` it is.
pub(crate) fn links_by(graph: &StateGraph, end: fn(&Link) -> usize) -> Vec<Vec<&Link>> {
    let mut links = vec![Vec::new(); graph.states.len()];
    graph.links.iter().for_each(|link| links[end(link)].push(link));
    links
}

/// The states that can be reached from `start` by `next`, the nearest first.
pub(crate) fn reachable<I: Iterator<Item = usize>>(
    start: usize,
    next: impl Fn(usize) -> I,
) -> Vec<usize> {
    let (mut found, mut place) = (indexmap::IndexSet::from([start]), 0);
    while let Some(&state) = found.get_index(place) {
        found.extend(next(state));
        place += 1;
    }
    found.into_iter().skip(1).collect()
}

/// The state of which this event is the first result.
pub(crate) fn state_of(graph: &StateGraph, event: EventId) -> Option<usize> {
    graph.states.iter().position(|state| state.event == Some(event))
}

/// For example, "web (service.running)".
pub(crate) fn title(state: &StateNode) -> String {
    format!("{} ({}.{})", state.id, state.module, state.function)
}

pub(crate) fn describe(graph: &StateGraph, link: &Link) -> Note {
    let writer = if link.mention.keyword.ends_with("_in") { link.target } else { link.holder };
    let (id, keyword) = (&graph.states[writer].id, &link.mention.keyword);
    link.mention.at.note(format!("{id} has {keyword} on '{}'", link.mention))
}

pub(crate) fn is_part_of_a_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-')
}

/// The offsets at which `word` occurs in a line as a whole word.
pub(crate) fn places_of<'t>(word: &'t str, line: &'t str) -> impl Iterator<Item = usize> + 't {
    line.match_indices(word).map(|it| it.0).filter(move |start| {
        !line[..*start].ends_with(is_part_of_a_word)
            && !line[start + word.len()..].starts_with(is_part_of_a_word)
    })
}

/// Replaces a word that occurs exactly once on a line. The fix is a guess, so it needs review.
pub(crate) fn reword(project: &Project<'_>, at: &Location, old: &str, new: &str) -> Option<Fix> {
    let text = project.files.read(&at.file).ok()?;
    let line =
        text.trim_start_matches('\u{feff}').lines().nth((at.line as usize).checked_sub(1)?)?;
    let [start] = places_of(old, line).collect::<Vec<_>>()[..] else { return None };
    let line = format!("{}{new}{}", &line[..start], &line[start + old.len()..]);
    let fix = Fix::new(
        format!("write {new}"),
        vec![Edit { at: at.clone(), removed: 1, lines: vec![line] }],
    );
    Some(fix.for_review(format!("it is a guess that `{new}` was meant and not `{old}`")))
}
