//! Ties the lines of the file that is shown to the run. `www/page/editor` draws the marks.

use std::ops::RangeInclusive;

use flushline_trace::{Location, Severity};
use flushline_view::excerpt::extent;
use flushline_view::{Move, finding_title};
use serde::Serialize;

use crate::state::{Action, Pane, State};

/// A layer is `None` while the text is newer than the analysis. The editor then keeps the old one.
#[derive(Debug, PartialEq, Serialize)]
pub(crate) struct Layers {
    pub current: Vec<Mark>,
    pub fault: Option<Vec<Mark>>,
    pub findings: Option<Vec<Mark>>,
}

#[derive(Debug, PartialEq, Serialize)]
pub(crate) struct Mark {
    pub kind: &'static str,
    pub first: u32,
    pub last: u32,
    /// The class that colours it.
    tone: &'static str,
    pub label: String,
    pub text: String,
}

impl State {
    pub(crate) fn marks(&self, path: &str, text: &str) -> Layers {
        let current = self.source.line.map(|line| extent(text, line));
        Layers {
            current: current.map(|it| mark("current", it, "cause", "", "")).into_iter().collect(),
            fault: (!self.is_stale).then(|| self.fault_marks(path)),
            findings: self.is_as_analysed(path).then(|| self.finding_marks(path, text)),
        }
    }

    /// The move that selects the step for a line of the file that is shown, if it has one.
    pub(crate) fn move_to_line(&self, line: u32) -> Option<Move> {
        let path = self.source.file.as_ref().filter(|path| self.is_as_analysed(path))?;
        let (run, at) = (self.run()?, Location::new(path.clone(), line));
        let task = run.timeline.task_on_line(&at, self.text(path)?).map(Move::ToLine);
        // If several steps run the line, the one in the cause chain is preferred.
        let link = run.stepper.chain().iter().find(|link| link.places.first() == Some(&at));
        let selected = run.selected_step();
        let step = link.and_then(|link| link.step).filter(|step| Some(*step) != selected);
        step.map(Move::To).or(task)
    }

    pub(super) fn show_step(&mut self, line: u32) {
        if let Some(to) = self.move_to_line(line) {
            self.apply(Action::Step(to));
            self.pane = Pane::Timeline;
        }
    }

    /// Whether the lines that the run names are still where they were.
    fn is_as_analysed(&self, path: &str) -> bool {
        match &self.analysis {
            Some(analysis) => analysis.files.get(path) == self.project().files.get(path),
            None => !self.is_stale,
        }
    }

    fn fault_marks(&self, path: &str) -> Vec<Mark> {
        let settings = self.analysis.as_ref().and_then(|it| it.config_error.as_ref());
        let settings = settings.and_then(|error| Some((error.at.as_ref()?, &*error.text)));
        // A finding on the same line already shows the error.
        let is_told = |at: &Location| {
            self.is_as_analysed(path) && self.findings().iter().any(|finding| finding.at == *at)
        };
        let mut marks = Vec::new();
        for (at, why) in self.fault().into_iter().chain(settings) {
            if *at.file == *path && !is_told(at) {
                let line = |kind| mark(kind, at.line..=at.line, "bad", "error", why);
                marks.extend(["current", "underline", "note"].map(line));
            }
        }
        marks
    }

    fn finding_marks(&self, path: &str, text: &str) -> Vec<Mark> {
        let mut marks = Vec::new();
        let is_here = |at: &&Location| *at.file == *path;
        let mut explain = |line: u32, tone, label: &str, message: &str| {
            marks.push(mark("underline", line..=line, tone, label, message));
            marks.push(mark("note", extent(text, line), tone, label, message));
        };
        for finding in self.findings().iter().filter(|finding| is_here(&&finding.at)) {
            let (level, message) = (finding.severity, finding_title(finding).to_string());
            explain(finding.at.line, tone(level), &level.to_string(), &message);
        }
        let Some(run) = self.run() else { return marks };
        for gap in run.timeline.trace().gaps.iter().filter(|gap| is_here(&&gap.at)) {
            explain(gap.at.line, "lost", "gap", &gap.text);
        }

        // The headline may blame a different line than the finding.
        let headline = run.stepper.headline(&run.timeline);
        if let (Some(finding), Some(at)) = (run.finding(), headline.at.as_ref().filter(is_here))
            && *at != finding.at
        {
            let why = headline.detail.to_string();
            marks.push(mark("underline", at.line..=at.line, tone(finding.severity), "", &why));
        }
        for (number, link) in (1..).zip(run.stepper.chain()) {
            if let Some(at) = link.places.first().filter(is_here) {
                let (number, text) = (format!("{number}"), link.text.to_string());
                marks.push(mark("badge", at.line..=at.line, "", &number, &text));
            }
        }
        marks
    }
}

fn mark(
    kind: &'static str,
    lines: RangeInclusive<u32>,
    tone: &'static str,
    label: &str,
    text: &str,
) -> Mark {
    let (first, last) = lines.into_inner();
    Mark { kind, first, last, tone, label: label.into(), text: text.into() }
}

fn tone(level: Severity) -> &'static str {
    match level {
        Severity::Error => "bad",
        Severity::Warning => "lost",
        Severity::Hint => "notify",
    }
}
