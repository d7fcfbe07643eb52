//! Sentences in which users' names and code are separate spans, so that each front end can style
//! them without parsing.

use std::fmt;

use flushline_trace::Location;

use crate::StepId;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Prose(pub Vec<Span>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Span {
    Plain(String),
    /// The name of a task, a handler or a role.
    Name(String),
    Code(String),
    /// Our own words, stressed.
    Stress(String),
}

/// Builds [`Prose`] from strings, spans and other prose.
#[macro_export]
macro_rules! prose {
    ($($part:expr),* $(,)?) => {
        $crate::Prose([$($crate::Prose::from($part).0),*].concat())
    };
}
pub use crate::prose;

pub fn name(text: &str) -> Span {
    Span::Name(text.to_owned())
}

/// A name that must stand out from its sentence in plain text too.
pub(crate) fn quoted(text: &str) -> Prose {
    prose!["“", name(text), "”"]
}

pub(crate) fn stress(text: &str) -> Span {
    Span::Stress(text.to_owned())
}

/// A span of code, joined into one line.
pub fn code(text: &str) -> Span {
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    Span::Code(lines.join(" "))
}

impl From<Span> for Prose {
    fn from(span: Span) -> Self {
        Self(vec![span])
    }
}

impl From<String> for Prose {
    fn from(text: String) -> Self {
        Span::Plain(text).into()
    }
}

impl From<&str> for Prose {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl<T: Into<Prose>> From<Option<T>> for Prose {
    fn from(part: Option<T>) -> Self {
        part.map(Into::into).unwrap_or_default()
    }
}

impl fmt::Display for Prose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|span| match span {
            Span::Plain(text) | Span::Name(text) | Span::Stress(text) => f.write_str(text),
            Span::Code(text) => write!(f, "`{text}`"),
        })
    }
}

/// A sentence, with the lines and the step that it refers to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub text: Prose,
    pub places: Vec<Location>,
    pub step: Option<StepId>,
}

impl Remark {
    pub fn new(text: Prose) -> Self {
        Self { text, places: Vec::new(), step: None }
    }

    pub fn at(mut self, place: &Location) -> Self {
        if !self.places.contains(place) {
            self.places.push(place.clone());
        }
        self
    }

    pub(crate) fn on(self, step: Option<StepId>) -> Self {
        Self { step, ..self }
    }
}

/// "a, b and c".
pub fn and_list(items: Vec<Prose>) -> Prose {
    let last = items.len().saturating_sub(1);
    let joint = |index| (index > 0).then_some(if index == last { " and " } else { ", " });
    Prose(
        items.into_iter().enumerate().flat_map(|(index, it)| prose![joint(index), it].0).collect(),
    )
}

/// "1 task", "2 tasks".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Turns a clause, such as an engine's reason, into a sentence.
pub(crate) fn sentence(text: &str) -> String {
    let mut chars = text.trim_end().chars();
    // A first word such as `meta:` or `run_once` is code, and keeps its case.
    let is_word = text.split(' ').next().is_some_and(|it| it.chars().all(char::is_alphabetic));
    let first = chars.next().map(|first| if is_word { first.to_ascii_uppercase() } else { first });
    let mut text: String = first.into_iter().chain(chars).collect();
    if !text.ends_with(['.', '?', '!']) {
        text.push('.');
    }
    text
}

/// Marks up a rule's message: code between backticks, and `subject` as a name.
pub fn marked_up(text: &str, subject: &str) -> Prose {
    // The subject counts only at the start or in quotes. Elsewhere, "restart" may be a verb.
    // At the start, the markup takes the place of the quotes.
    let leading = text.strip_prefix(&format!("'{subject}'")).or(text.strip_prefix(subject));
    let leading = leading.filter(|rest| rest.starts_with(' '));
    let quoted = || {
        let start = text.find(&format!("'{subject}'"))? + 1;
        Some((&text[..start], &text[start + subject.len()..]))
    };
    let parts = leading.map(|rest| ("", rest)).or_else(quoted);
    // A name inside a piece of code belongs to that code.
    match parts.filter(|(before, _)| before.matches('`').count() % 2 == 0) {
        Some((before, after)) => prose![with_code(before), name(subject), with_code(after)],
        None => with_code(text),
    }
}

pub(crate) fn with_code(mut text: &str) -> Prose {
    let mut spans = Vec::new();
    while let Some((before, rest)) = text.split_once('`')
        && let Some((inside, after)) = rest.split_once('`')
    {
        spans.extend([Span::Plain(before.to_owned()), code(inside)]);
        text = after;
    }
    spans.push(Span::Plain(text.to_owned()));
    spans.retain(|span| !matches!(span, Span::Plain(text) if text.is_empty()));
    Prose(spans)
}

/// At most `limit` characters of the text, with an ellipsis for the rest.
pub fn abridge(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clauses_become_sentences_but_code_keeps_its_case() {
        assert_eq!(sentence("the host failed"), "The host failed.");
        assert_eq!(sentence("run_once chose web1."), "run_once chose web1.");
    }

    #[test]
    fn a_name_is_marked_whole_and_a_lone_backtick_stays() {
        let marked = marked_up("a `b reads `x` or `", "a `b");
        assert_eq!(marked, prose![name("a `b"), " reads ", code("x"), " or `"]);
        assert_eq!(marked_up("notify 'no'", "no"), prose!["notify '", name("no"), "'"]);
        assert_eq!(marked_up("`x == 'no'`", "no"), prose![code("x == 'no'")]);
    }

    #[test]
    fn abridging_counts_characters() {
        assert_eq!(abridge("größer als", 7), "größer…");
        assert_eq!(abridge("größer", 6), "größer");
    }
}
