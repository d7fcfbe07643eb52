//! The rules about Salt's states, which read the graph of their requisites.

pub(crate) mod cleanup_skipped_on_failure;
mod examiner;
mod lost_reaction;
pub(crate) mod requisite_cycle;
mod survey;
pub(crate) mod unknown_requisite;
pub(crate) mod unknown_target;
pub(crate) mod unwatched_config;
pub(crate) mod watch_without_reaction;

use flushline_guard::Guard;
use flushline_source::{Location, Note};
use flushline_trace::states::{Link, StateGraph, StateNode};
use flushline_trace::{Edit, EventId, Fix};

pub use survey::Survey;

use crate::{Project, Rule, Run};

/// The rules that a run of states is held to.
static RULES: [&Rule; 8] = [
    &unknown_requisite::RULE,
    &requisite_cycle::RULE,
    &watch_without_reaction::RULE,
    &unwatched_config::RULE,
    &cleanup_skipped_on_failure::RULE,
    &unknown_target::RULE,
    &lost_reaction::RULE,
    &crate::contracts::broken_contract::RULE,
];

impl<'a> Run<'a> {
    fn graphs(self) -> &'a [StateGraph] {
        &self.inspection.formation.graphs
    }

    /// When all of these states are in the run.
    fn together<'s>(self, states: impl IntoIterator<Item = &'s StateNode>) -> Guard {
        states.into_iter().fold(Guard::ALWAYS, |all, state| self.logic.and(all, state.present))
    }
}

/// For each state, the links whose `end` it is.
fn links_by(graph: &StateGraph, end: fn(&Link) -> usize) -> Vec<Vec<&Link>> {
    let mut links = vec![Vec::new(); graph.states.len()];
    graph.links.iter().for_each(|link| links[end(link)].push(link));
    links
}

/// The states that can be reached from `start` by `next`, the nearest first.
fn reachable<I: Iterator<Item = usize>>(start: usize, next: impl Fn(usize) -> I) -> Vec<usize> {
    let (mut found, mut place) = (indexmap::IndexSet::from([start]), 0);
    while let Some(&state) = found.get_index(place) {
        found.extend(next(state));
        place += 1;
    }
    found.into_iter().skip(1).collect()
}

/// The state of which this event is the first result.
fn state_of(graph: &StateGraph, event: EventId) -> Option<usize> {
    graph.states.iter().position(|state| state.event == Some(event))
}

/// "web (service.running)".
fn title(state: &StateNode) -> String {
    format!("{} ({}.{})", state.id, state.module, state.function)
}

fn describe(graph: &StateGraph, link: &Link) -> Note {
    let writer = if link.mention.keyword.ends_with("_in") { link.target } else { link.holder };
    let (id, keyword) = (&graph.states[writer].id, &link.mention.keyword);
    link.mention.at.note(format!("{id} has {keyword} on '{}'", link.mention))
}

fn is_part_of_a_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-')
}

/// Where `word` stands in a line, as a whole.
fn places_of<'t>(word: &'t str, line: &'t str) -> impl Iterator<Item = usize> + 't {
    line.match_indices(word).map(|it| it.0).filter(move |start| {
        !line[..*start].ends_with(is_part_of_a_word)
            && !line[start + word.len()..].starts_with(is_part_of_a_word)
    })
}

/// Replaces a word that stands exactly once on a line. That is a guess at what was meant, so it is only shown.
fn reword(project: &Project<'_>, at: &Location, old: &str, new: &str) -> Option<Fix> {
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
