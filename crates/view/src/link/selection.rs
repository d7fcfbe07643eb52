//! What a link opens on. It is named by file and task, which outlast a change in how steps count.

use std::fmt;

use flushline_trace::{Finding, Location};
use serde::{Deserialize, Serialize};

use super::percent::{Encoded, decode};
use crate::{StepId, Timeline};

/// Displays as the `&name=value` fields that follow a payload.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    pub finding: Option<FindingMark>,
    /// In the run that shows the finding, if there is one.
    pub step: Option<StepMark>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FindingMark {
    pub rule: String,
    pub at: Location,
    /// Counts from 1 the findings of this rule at this line.
    pub turn: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepMark {
    pub file: String,
    pub task: String,
    /// Counts from 1 the steps of this title in this file.
    pub turn: usize,
}

impl Selection {
    /// A field that is unknown or cannot be read selects nothing.
    pub(super) fn read(fields: &str) -> Self {
        let mut selection = Self::default();
        for field in fields.trim_end_matches(|it: char| !it.is_ascii_alphanumeric()).split('&') {
            let Some((name, value)) = field.split_once('=') else { continue };
            let parts: Vec<String> = value.split(':').map(decode).collect();
            match name.trim_start_matches("amp;") {
                "finding" => selection.finding = FindingMark::read(&parts),
                "step" => selection.step = StepMark::read(&parts),
                _ => {}
            }
        }
        selection
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(FindingMark { rule, at, turn }) = &self.finding {
            write!(f, "&finding={}:{}:{}", Encoded(rule), Encoded(&at.file), at.line)?;
            if *turn > 1 {
                write!(f, ":{turn}")?;
            }
        }
        if let Some(StepMark { file, task, turn }) = &self.step {
            write!(f, "&step={}:{}:{turn}", Encoded(file), Encoded(task))?;
        }
        Ok(())
    }
}

impl FindingMark {
    /// Marks `finding` among all those of its check.
    pub fn new(finding: &Finding, findings: &[Finding]) -> Self {
        let mut alike = findings.iter().filter(|it| it.rule == finding.rule && it.at == finding.at);
        let turn = alike.position(|it| it == finding).unwrap_or(0) + 1;
        Self { rule: finding.rule.clone(), at: finding.at.clone(), turn }
    }

    /// Its index among `findings`.
    pub fn find(&self, findings: &[Finding]) -> Option<usize> {
        let is_alike = |it: &usize| findings[*it].rule == self.rule && findings[*it].at == self.at;
        (0..findings.len()).filter(is_alike).take(self.turn).last()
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

    /// The step, or its last turn if the run no longer comes to it so often.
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
