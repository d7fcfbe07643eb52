//! Puts stand-ins into the results of a real run: its scenario, its trace and its findings.
//!
//! The data is walked in its JSON form, and every text in it is masked unless its field is listed
//! here. A field that is added to a trace later is therefore masked too.

use flushline_check::Finding;
use flushline_source::words::among;
use flushline_trace::{Error, EventKind, Scenario, Seen, Trace};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::stand_ins::StandIns;
use super::tokens::{is_letter, is_number};
use super::tree::without_jinja_comments;
use super::words::is_message_word;

/// Fields that hold one of a fixed set of flushline's own words.
const OWN_FIELDS: &str = "action cause effect fate from keyword kind needs outcome requisite rule severity state status verdict withheld words";
/// Fields that hold a sentence or a condition of flushline's, which may quote the user's text.
const SENTENCE_FIELDS: &str = "advice changed_if if message reason text warnings";
/// A number before one of these words is a count that flushline has made.
const COUNTED: &str =
    "files handlers hosts items minions more others plays roles states steps tasks times";
/// All of our own words in the reason of a `fail` or an `assert`, which quotes the user's message.
const WORDS_OF_A_FAILURE: &str = "an assertion it the";

impl StandIns {
    /// `subject` is a name with which the sentences in `data` may start, quoted or not.
    pub(super) fn mask_data<T: Serialize + DeserializeOwned>(
        &self,
        data: &T,
        subject: &str,
    ) -> Result<T, Error> {
        let masked = serde_json::to_value(data).and_then(|mut value| {
            self.mask_field("", &mut value, subject);
            serde_json::from_value(value)
        });
        masked.map_err(|error| Error::new(format!("the run cannot be masked: {error}")))
    }

    fn mask_field(&self, field: &str, value: &mut Value, subject: &str) {
        match value {
            Value::Array(items) => {
                items.iter_mut().for_each(|it| self.mask_field(field, it, subject))
            }
            Value::Object(fields) => {
                fields.iter_mut().for_each(|(field, it)| self.mask_field(field, it, subject));
            }
            Value::String(_) if among(field, OWN_FIELDS) => {}
            Value::String(text) if among(field, SENTENCE_FIELDS) => {
                let (quote, start) = text.split_at(usize::from(text.starts_with('\'')));
                let rest = start.strip_prefix(subject).and_then(|it| it.strip_prefix(quote));
                *text = match rest.filter(|rest| rest.starts_with(' ')) {
                    Some(rest) => {
                        [quote, &self.mask(subject), quote, &self.mask_sentence(rest)].concat()
                    }
                    None => self.mask_sentence(text),
                };
            }
            Value::String(text) if field == "generated" => *text = self.mask_source(text),
            Value::String(text) => *text = self.mask(text),
            _ => {}
        }
    }

    /// Masks the events one by one, because a large run would not fit in memory as JSON values.
    pub(super) fn mask_trace(&self, mut trace: Trace) -> Result<Trace, Error> {
        let events = std::mem::take(&mut trace.events);
        // Only the page's what-ifs and comparisons read these, and a report has neither.
        (trace.conditions, trace.condition_variables, trace.unused_arguments) = Default::default();
        let mut masked = self.mask_data(&trace, "")?;
        for real in events {
            let mut event = self.mask_data(&real, "")?;
            // The engine names a flush that it adds by itself: "end of tasks".
            if real.kind == EventKind::Flush && real.module.is_none() {
                event.name = self.mask_sentence(&real.name).into();
            }
            if real.module.is_some_and(|it| among(&it, "assert fail")) {
                let mask =
                    |text: &str| self.mask_unless(text, |word, _| among(word, WORDS_OF_A_FAILURE));
                event.reason = real.reason.map(|it| mask(&it).into());
            }
            masked.events.push(event);
        }
        Ok(masked)
    }

    /// A report shows neither the fix nor the arguments of the replay, so they are left out.
    pub(super) fn mask_finding(&self, real: &Finding) -> Result<Finding, Error> {
        let mut masked = self.mask_data(real, &real.name)?;
        (masked.fix, masked.replay) = Default::default();
        masked.scenario = self.mask_scenario(&real.scenario);
        Ok(masked)
    }

    pub(super) fn mask_scenario(&self, real: &Scenario) -> Scenario {
        let mut masked = self.mask_data(real, "").unwrap_or_default();
        for (masked, real) in masked.assumptions.iter_mut().zip(&real.assumptions) {
            masked.target = self.mask_target(&real.target);
        }
        masked
    }

    /// The target of an assumption keeps its line and its turn: `FILE:LINE@HOST#TURN`.
    pub(super) fn mask_target(&self, target: &str) -> String {
        self.mask_unless(target, |word, at| {
            let is_turn =
                target[..at].ends_with('#') && target[..at].contains('@') && word.len() < 4;
            is_line_number(target, word, at) || (is_turn && is_number(word))
        })
    }

    pub(super) fn mask_seen(&self, seen: &Seen) -> Seen {
        let hosts = seen.hosts.iter().map(|host| self.mask(host)).collect();
        Seen { task: self.mask(&seen.task), hosts, ..seen.clone() }
    }

    /// Masks a flushline message, which may contain the user's text anywhere. It keeps line numbers
    /// and, outside quotes, counts and the words that our messages use.
    pub(super) fn mask_sentence(&self, text: &str) -> String {
        self.mask_message(text, is_message_word)
    }

    /// Like [`Self::mask_sentence`], but a word of ours is masked too if it is the user's value.
    pub(super) fn mask_note(&self, text: &str) -> String {
        self.mask_message(text, |word| is_message_word(word) && !self.is_private(word))
    }

    fn mask_message(&self, text: &str, is_our_word: impl Fn(&str) -> bool) -> String {
        let quoted = quoted_ranges(text);
        self.mask_unless(text, |word, at| {
            let next = text[at + word.len()..]
                .strip_prefix(' ')
                .and_then(|it| it.split(|it| !is_letter(it)).next());
            let is_count = is_number(word) && next.is_some_and(|it| among(it, COUNTED));
            let is_ours = is_count || is_our_word(&word.to_lowercase());
            is_line_number(text, word, at) || (is_ours && !quoted.iter().any(|it| it.contains(&at)))
        })
    }

    /// Masks a file for excerpts. Comments are removed, and line numbers do not change.
    pub(super) fn mask_source(&self, text: &str) -> String {
        let text = without_jinja_comments(text);
        let lines = text.lines().map(|line| {
            let is_comment = |(at, _): &(usize, &str)| {
                let before = &line[..*at];
                let is_quoted = ['"', '\''].iter().any(|it| before.matches(*it).count() % 2 == 1);
                before.trim().is_empty() || (before.ends_with([' ', '\t']) && !is_quoted)
            };
            let end = line.match_indices('#').find(is_comment).map_or(line.len(), |it| it.0);
            let code = if line.starts_with(';') { "" } else { line[..end].trim_end() };
            self.mask(code) + "\n"
        });
        lines.collect()
    }
}

/// Whether `word`, at the offset `at` of `text`, is the line in `FILE:LINE` or "line LINE".
fn is_line_number(text: &str, word: &str, at: usize) -> bool {
    let leads = [".yml:", ".yaml:", ".sls:", ".jinja:", ".j2:", " line "];
    is_number(word) && word.len() <= 5 && leads.iter().any(|it| text[..at].ends_with(it))
}

/// An unclosed quote lasts to the end. An apostrophe inside a word is not a quote.
fn quoted_ranges(text: &str) -> Vec<std::ops::Range<usize>> {
    let (mut ranges, mut open) = (Vec::new(), None);
    for (at, mark) in text.match_indices(['`', '"', '\'']) {
        match open {
            None if mark == "'" && text[..at].ends_with(is_letter) => {}
            None => open = Some((at, mark)),
            Some((start, opening))
                if opening == mark && !(mark == "'" && text[at + 1..].starts_with(is_letter)) =>
            {
                ranges.push(start..at);
                open = None;
            }
            Some(_) => {}
        }
    }
    ranges.extend(open.map(|(start, _)| start..text.len()));
    ranges
}
