//! `replace`, and `lineinfile` with `backrefs`, on a file whose whole text is not known.
//!
//! They change only the lines that their pattern finds. So they are tried on the lines that tasks
//! have left in the file, their own among them.

use flushline_guard::Guard;
use flushline_state::{Content, Property, Text, Thing, Visit};

use super::Call;
use super::edits::{LINE, REGEXP};

/// Separates a pattern from its replacement, where the line that they leave is not known.
const ARROW: &str = " → ";

impl Call<'_> {
    pub(super) fn is_substitution(&self, adds: bool) -> bool {
        let has_backrefs = adds && self.args.flag("backrefs", false).is_always();
        self.name == "replace" || (self.name == "lineinfile" && has_backrefs)
    }

    pub(super) fn substitute(&self, visit: &mut Visit<'_>, path: &Thing, key: Property) {
        let [pattern, replacement] =
            [REGEXP, if self.name == "replace" { &["replace"] } else { LINE }]
                .map(|names| self.args.text(names).unwrap_or_else(|| "".into()));
        visit.rewrite_edits(path, &|lines| self.rewritten(lines, true).filter(|it| it != lines));
        let line = pattern.known().zip(replacement.known()).and_then(|it| line_left(it.0, it.1));
        let is_followed = |held: &Content| match held {
            Content::Text(lines) => line.is_some() && self.rewritten(lines, true).is_some(),
            other => line.is_some() && *other == Content::Absent,
        };
        let followed: Guard = visit.state().slot(path, key).when(visit.logic, is_followed);
        let left = match &line {
            // The pattern is about a line that another task manages, and that holds the result.
            Some(line) if has_line_from(visit, path, key, fixed_start(&pattern.brief(), line)) => {
                Content::Absent
            }
            Some(line) => Content::text(line),
            None => Content::Text(Text::join([&pattern, &ARROW.into(), &replacement])),
        };
        visit.under(visit.logic.not(followed), |it| {
            it.edit_if_found(path, key, &left);
        });
    }

    /// Managed lines after the call, if that can be worked out.
    pub(super) fn rewritten(&self, lines: &Text, adds: bool) -> Option<Text> {
        // Which part of the file the lines are in is not known.
        let is_confined = self.args.has("after") || self.args.has("before");
        let lines = lines.known().filter(|it| !it.contains(ARROW) && !is_confined)?;
        let ending = if lines.ends_with('\n') { "" } else { "\n" };
        let edited = self.edited(&format!("{lines}{ending}").as_str().into(), adds)?;
        let edited = edited.known()?;
        Some(edited.strip_suffix(ending).unwrap_or(edited).into())
    }
}

/// Whether a managed line other than the one at `except` starts with `start`.
fn has_line_from(visit: &Visit<'_>, path: &Thing, except: Property, start: &str) -> bool {
    let edits = visit.state().properties(path).filter(|it| matches!(it.0, Property::Edit(_)));
    let mut held = edits.filter(|it| it.0 != except).flat_map(|it| it.1.values());
    !start.is_empty()
        && held.any(|it| matches!(&it.1, Content::Text(text) if text.brief().starts_with(start)))
}

/// The start of `line` that the pattern spells out, such as `port = `.
fn fixed_start<'a>(pattern: &str, line: &'a str) -> &'a str {
    let spelt = pattern.chars().filter(|it| !"^()".contains(*it));
    let shared = line.chars().zip(spelt).take_while(|(one, other)| one == other);
    &line[..shared.map(|it| it.0.len_utf8()).sum()]
}

/// The line that a substitution leaves, if its pattern starts at the start of a line and each group
/// that it uses is a plain word.
fn line_left(pattern: &str, replacement: &str) -> Option<String> {
    let is_plain = |it: char| it.is_alphanumeric() || " _-=:/".contains(it);
    let mut line = replacement.to_owned();
    for (index, group) in pattern.strip_prefix('^')?.split('(').skip(1).enumerate() {
        // A later group's number is in doubt once a bracket may not open a group.
        let word = group.split_once(')').filter(|it| !it.1.starts_with(['?', '*', '+', '{']));
        let Some((word, _)) = word.filter(|it| it.0.chars().all(is_plain)) else { break };
        line = line.replace(&format!("\\{}", index + 1), word);
    }
    (!line.contains('\\') && !line.is_empty()).then_some(line)
}
