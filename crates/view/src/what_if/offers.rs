//! What can be supposed of one step.

use std::sync::Arc;

use flushline_source::yaml::Document;
use flushline_trace::{Event, EventKind, Location, Status, ValueRead};

use crate::compare::is_abridged;
use crate::{StepId, Texts, Timeline};

/// Words of a condition that are no variables, and variables that `-e` cannot set.
const NOT_SETTABLE: &str = "and or not in is if else true false none True False None \
    item group_names groups hostvars inventory_hostname ansible_facts ansible_check_mode";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Offers {
    /// The hosts on which its outcome can be chosen. Only a module that is run has an outcome.
    pub hosts: Vec<Arc<str>>,
    /// The parts of its undecided conditions, each of which can be given.
    pub undecided: Vec<String>,
    /// What the conditions that let it run read. Those that skip it come with their values.
    pub variables: Vec<Variable>,
}

/// A variable that a condition reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    /// The opposite of its value, if it is a switch.
    pub flipped: Option<bool>,
}

impl Variable {
    /// Nothing for what Ansible itself sets.
    pub fn read(value: &ValueRead) -> Option<Self> {
        let flipped = match &*value.value.to_ascii_lowercase() {
            "true" | "'true'" | "'yes'" => Some(false),
            "false" | "'false'" | "'no'" => Some(true),
            _ => None,
        };
        (value.from != "Ansible").then(|| Self { name: value.name.clone(), flipped })
    }
}

impl Timeline {
    pub fn offers(&self, id: StepId, source: Texts<'_>) -> Offers {
        let mut offers = Offers::default();
        let ran = || self.results(id).filter(|it| it.status != Some(Status::Skipped));
        for host in ran().filter(|it| takes_an_outcome(it)).filter_map(|it| it.host.clone()) {
            add(&mut offers.hosts, host);
        }
        for (_, event) in self.events(id) {
            let guards = event.guard.iter().chain(&event.changed_if);
            let terms = guards.flat_map(|it| terms(it)).filter(|it| !is_abridged(it));
            terms.for_each(|term| add(&mut offers.undecided, term.to_owned()));
        }
        let Some(result) = ran().next().filter(|_| !self.step(id).implicit) else { return offers };
        let read: Vec<_> = self.results(id).flat_map(crate::explain::values).collect();
        let origins = self.trace().chain(result.via).map(|origin| &origin.at);
        for at in [&result.at].into_iter().chain(origins) {
            let text = source(&at.file).unwrap_or_default();
            for variable in conditions(&text, at).iter().flat_map(|it| variables(it)) {
                let is_told = read.iter().any(|it| it.name == variable.name)
                    || offers.undecided.iter().any(|it| it.contains(&variable.name))
                    || offers.variables.iter().any(|it| it.name == variable.name);
                offers.variables.extend((!is_told).then_some(variable));
            }
        }
        offers
    }
}

/// In Salt, no assumption steers a `test.*` state. One about a reaction's line would strike the
/// state that is written there, which is another step.
fn takes_an_outcome(result: &Event) -> bool {
    let is_reaction = matches!(result.kind, EventKind::Handler | EventKind::MinionHandler);
    let is_fixed = |function: &str| is_reaction || function.starts_with("test.");
    result.kind.is_result() && !result.function.as_deref().is_some_and(is_fixed)
}

fn add<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// The conditions in the `when` of the statement at `at`. A trace keeps only those that skip.
fn conditions(text: &str, at: &Location) -> Vec<String> {
    let Ok(document) = Document::parse(text) else { return Vec::new() };
    let mut nodes = vec![&document.root];
    while let Some(node) = nodes.pop() {
        let lines = document.lines.lines_of(&node.span);
        if let Some(when) = node.entry("when").filter(|_| *lines.start() == at.line) {
            let items = when.value.members().iter().map(|item| &item.value).chain([&when.value]);
            return items.filter_map(|it| it.as_text()).map(Into::into).collect();
        }
        if lines.contains(&at.line) {
            nodes.extend(node.members().iter().map(|member| &member.value));
        }
    }
    Vec::new()
}

/// What a condition that holds reads.
fn variables(condition: &str) -> Vec<Variable> {
    let code = masked(condition, false);
    let mut found = Vec::new();
    for word in code.split(|it| !is_in_name(it)).filter(|it| it.starts_with(char::is_alphabetic)) {
        let start = word.as_ptr().addr() - code.as_ptr().addr();
        let (before, after) = (code[..start].trim_end(), code[start + word.len()..].trim_start());
        let is_plugin = before.ends_with(['.', '|'])
            || before.trim_end_matches(" not").ends_with(" is")
            || after.starts_with('(')
            || (after.starts_with('=') && !after.starts_with("=="));
        if is_plugin || NOT_SETTABLE.split(' ').any(|it| it == word) {
            continue;
        }
        let flipped = terms(condition).into_iter().find_map(|term| {
            let term = term.trim_end_matches("bool").trim_end_matches([' ', '|']);
            (term.trim_start_matches("not ") == word).then_some(term != word)
        });
        found.push(Variable { name: word.to_owned(), flipped });
    }
    found
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The text with blanks for its strings, and if asked for what is in brackets. Offsets are kept.
fn masked(text: &str, hides_brackets: bool) -> String {
    let (mut quote, mut depth, mut is_escaped) = (None, 0_usize, false);
    let mut mask = String::new();
    for character in text.chars() {
        let was_inside = quote.is_some() || (hides_brackets && depth > 0);
        match (quote, character) {
            (Some(open), _) if open == character && !is_escaped => quote = None,
            (None, '\'' | '"') => quote = Some(character),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_escaped = character == '\\' && !is_escaped;
        match was_inside {
            true => mask.extend(std::iter::repeat_n('#', character.len_utf8())),
            false => mask.push(character),
        }
    }
    mask
}

/// What a condition joins with `and`, if that is its loosest word.
fn terms(condition: &str) -> Vec<&str> {
    let mask = masked(condition, true);
    if mask.contains(" or ") {
        return vec![condition];
    }
    let ends = mask.match_indices(" and ").map(|(at, _)| at).chain([mask.len()]);
    let mut start = 0;
    let term = |end: usize| {
        let start = std::mem::replace(&mut start, end + " and ".len());
        condition.get(start..end)
    };
    ends.filter_map(term).collect()
}

pub(super) fn negated(condition: &str) -> String {
    let mask = masked(condition, true);
    match condition.strip_prefix("not ") {
        _ if [" and ", " or ", " if "].iter().any(|it| mask.contains(it)) => {
            format!("not ({condition})")
        }
        Some(rest) => rest.to_owned(),
        None if mask.contains(' ') => format!("not ({condition})"),
        None => format!("not {condition}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_loosest_and_parts_a_condition() {
        assert_eq!(terms("a and (b or c) and d == 'é and'"), ["a", "(b or c)", "d == 'é and'"]);
        assert_eq!(terms("a and b or c"), ["a and b or c"]);
    }

    #[test]
    fn a_negation_covers_the_whole_condition() {
        let negations = ["a.b", "not a", "not a or b", "a == 1"].map(negated);
        assert_eq!(negations, ["not a.b", "a", "not (not a or b)", "not (a == 1)"]);
    }

    #[test]
    fn filters_tests_members_and_strings_are_no_variables() {
        let found = variables("not a | bool and b.c is not defined and d | default('e') == f");
        let found: Vec<_> = found.iter().map(|it| (&*it.name, it.flipped)).collect();
        assert_eq!(found, [("a", Some(true)), ("b", None), ("d", None), ("f", None)]);
    }
}
