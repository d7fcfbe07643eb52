//! What a link opens on. A step is identified by file and task, because step numbers can change.

use std::fmt;

use flushline_trace::{Finding, Location};
use serde::{Deserialize, Serialize};

use super::percent::{decode, encode};
use crate::{StepId, Timeline};

/// Displays as the `&name=value` fields that follow a payload.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    pub finding: Option<FindingMark>,
    /// A step of the finding's witness, if a finding is selected.
    pub step: Option<StepMark>,
    /// The name of the handler whose fate is explained.
    pub handler: Option<String>,
    /// Whether the fields have arrived cut short or unreadable.
    pub is_damaged: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FindingMark {
    pub rule: String,
    pub at: Location,
    /// Which of this rule's findings at this line it is, counted from 1.
    pub turn: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepMark {
    pub file: String,
    pub task: String,
    /// Which of the steps with this title in this file it is, counted from 1.
    pub turn: usize,
}

impl Selection {
    /// Parses `fields`. No checksum covers them, so truncation is detected by comparing them with
    /// `recorded`, the copy in the payload.
    pub(super) fn read(fields: &str, recorded: Self) -> Self {
        let as_sent = recorded.to_string();
        if let Some(missing) = as_sent.strip_prefix('&').and_then(|it| it.strip_prefix(fields)) {
            return Self { is_damaged: !missing.is_empty(), ..recorded };
        }
        // A chat may also have encoded the fields again, or added punctuation.
        let letters = |fields: &str| -> String {
            let decoded = decode(&decode(fields)).replace("amp;", "");
            decoded.chars().filter(|it| it.is_alphanumeric()).collect()
        };
        // The cut may have fallen inside a code such as `%20`.
        let whole_codes =
            fields.rsplit_once('%').filter(|it| it.1.len() < 2).map_or(fields, |it| it.0);
        let (arrived, sent) = (letters(whole_codes), letters(&as_sent));
        match !sent.is_empty() && sent.starts_with(&arrived) {
            true => Self { is_damaged: arrived != sent, ..recorded },
            false => Self::parse(fields),
        }
    }

    /// A field that is unknown or cannot be read selects nothing.
    pub(super) fn parse(fields: &str) -> Self {
        let mut selection = Self::default();
        for field in fields.trim_end_matches(|it: char| !it.is_ascii_alphanumeric()).split('&') {
            let (name, value) = field.split_once('=').unwrap_or((field, ""));
            let parts: Vec<String> = value.split(':').map(decode).collect();
            let is_read = match name.trim_start_matches("amp;") {
                "finding" => FindingMark::read(&parts).map(|it| selection.finding = Some(it)),
                "handler" => parts.into_iter().next().map(|it| selection.handler = Some(it)),
                "step" => StepMark::read(&parts).map(|it| selection.step = Some(it)),
                _ => Some(()),
            };
            selection.is_damaged |= is_read.is_none();
        }
        selection
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(FindingMark { rule, at, turn }) = &self.finding {
            write!(f, "&finding={}:{}:{}", encode(rule), encode(&at.file), at.line)?;
            if *turn > 1 {
                write!(f, ":{turn}")?;
            }
        }
        // A number ends the field, because punctuation at the end of a link is taken off.
        if let Some(name) = &self.handler {
            write!(f, "&handler={}:1", encode(name))?;
        }
        if let Some(StepMark { file, task, turn }) = &self.step {
            write!(f, "&step={}:{}:{turn}", encode(file), encode(task))?;
        }
        Ok(())
    }
}

impl FindingMark {
    /// Identifies `finding` among `findings`, which come from the same check.
    pub fn new(finding: &Finding, findings: &[Finding]) -> Self {
        let mut alike = findings.iter().filter(|it| it.rule == finding.rule && it.at == finding.at);
        let turn = alike.position(|it| it == finding).unwrap_or(0) + 1;
        Self { rule: finding.rule.clone(), at: finding.at.clone(), turn }
    }

    /// Its index among `findings`.
    pub fn find(&self, findings: &[Finding]) -> Option<usize> {
        let is_alike = |it: &usize| findings[*it].rule == self.rule && findings[*it].at == self.at;
        (0..findings.len()).filter(is_alike).nth(self.turn.checked_sub(1)?)
    }

    fn read(parts: &[String]) -> Option<Self> {
        let [rule, file, line, turn @ ..] = parts else { return None };
        let turn = turn.first().map_or(Ok(1), |it| it.parse()).ok()?;
        Some(Self { rule: rule.clone(), at: Location::new(&**file, line.parse().ok()?), turn })
    }
}

impl StepMark {
    pub fn new(timeline: &Timeline, id: StepId) -> Self {
        let step = timeline.step(id);
        let mark = Self { file: step.at.file.to_string(), task: step.title.to_string(), turn: 0 };
        Self { turn: mark.alike(timeline).take_while(|it| *it <= id).count(), ..mark }
    }

    /// The step. If the task runs fewer than `turn` times, its last step.
    pub fn find(&self, timeline: &Timeline) -> Option<StepId> {
        self.alike(timeline).take(self.turn).last()
    }

    fn alike(&self, timeline: &Timeline) -> impl Iterator<Item = StepId> {
        timeline.step_ids().filter(move |id| {
            let step = timeline.step(*id);
            *step.at.file == self.file && *step.title == self.task
        })
    }

    fn read(parts: &[String]) -> Option<Self> {
        let [file, task, turn] = parts else { return None };
        Some(Self { file: file.clone(), task: task.clone(), turn: turn.parse().ok()? })
    }
}
