//! One line for each row, with what it notifies and why it ended as it did underneath.

use flushline_view::hosts::list_names;
use std::collections::BTreeSet;

use flushline_trace::{Event, EventKind, Status};

use super::page::{Page, Style};
use flushline_view::explain::{Group, adds_a_guard};
use flushline_view::timeline::label;
use flushline_view::{Detail, RowKey, StepId, Timeline};

/// Fits "unreachable".
const STATUS_WIDTH: usize = 11;

pub(super) fn write(page: &mut Page, timeline: &Timeline, all: bool) {
    let rows = timeline.rows(if all { Detail::All } else { Detail::Handlers }, &BTreeSet::new());
    let widest = rows.iter().map(|row| timeline.numbers(row.key).chars().count()).max();
    let mut writer = Writer { page, timeline, width: widest.unwrap_or(0) + 2, last_guard: None };
    for row in rows {
        match row.key {
            RowKey::Step(step) if timeline.step(step).kind == EventKind::Play => writer.play(step),
            RowKey::Step(step) => writer.step(step),
            RowKey::Fold(fold) => {
                writer.start(&timeline.numbers(row.key), Style::Dim, "…");
                writer.page.put(Style::Dim, timeline.describe_fold(fold)).end();
            }
        }
    }
}

struct Writer<'a, 'b> {
    page: &'a mut Page<'b>,
    timeline: &'a Timeline,
    /// The width of the column of step numbers.
    width: usize,
    /// Neighbours often share a long guard, which is then written once.
    last_guard: Option<&'a str>,
}

impl<'a, 'b> Writer<'a, 'b> {
    fn play(&mut self, id: StepId) {
        let play = self.timeline.step(id);
        let note = self.timeline.play_note(id).map(|note| format!(" ({note})"));
        let heading = format!("{} {}", self.timeline.noun(id).to_uppercase(), play.title);
        self.page.heading(&heading).plain(note.unwrap_or_default()).place(&play.at).end();
        self.last_guard = None;
    }

    fn step(&mut self, id: StepId) {
        let mut number = self.timeline.step(id).number.to_string();
        for group in self.timeline.groups_by(id, Group::reads_like) {
            let (style, word) = status(group.result);
            let doubt = group.result.guard.is_some() || group.result.changed_if.is_some();
            self.start(&number, style, &format!("{word}{}", if doubt { "?" } else { "" }));
            self.title(id, group.result);
            if !group.result.delegates.is_empty() {
                let hosts = self.timeline.hosts.list(&group.hosts);
                self.page.plain(format!("  [{hosts} → {}]", list_names(&group.result.delegates)));
            } else if group.hosts.len() < self.timeline.hosts.len() && !group.hosts.is_empty() {
                self.page.plain(format!("  [{}]", self.timeline.hosts.list(&group.hosts)));
            }
            if !self.timeline.step(id).implicit {
                self.page.place(&group.result.at);
            }
            self.page.end();
            self.details(&group);
            number.clear();
        }
    }

    fn start(&mut self, number: &str, style: Style, status: &str) {
        let width = self.width;
        self.page.put(Style::Dim, format!("{number:>width$}")).indent(2).put(style, status);
        self.page.indent(STATUS_WIDTH.saturating_sub(status.chars().count()) + 1);
    }

    fn title(&mut self, id: StepId, result: &Event) {
        let step = self.timeline.step(id);
        let role = step.role.as_ref().map(|role| format!("{role} : ")).unwrap_or_default();
        match step.kind {
            EventKind::Flush => self.page.put(Style::Bold, format!("━━ {role}{} ━━", step.title)),
            EventKind::Import => self.page.plain(role).put(Style::Magenta, &step.title),
            _ if result.handler.is_some() => {
                let noun = self.timeline.trace().terms().handler.to_uppercase();
                self.page.put(Style::Bold, format!("{noun} {role}{}", label(result)))
            }
            _ => self.page.plain(role).plain(label(result)),
        };
    }

    fn details(&mut self, group: &Group<'a>) {
        let result = group.result;
        if let Some(guard) = result.guard.as_deref() {
            if self.last_guard.replace(guard) == Some(guard) && guard.len() > 40 {
                self.detail().put(Style::Dim, "under the same condition").end();
            } else {
                self.detail().plain("if ").code(guard).end();
            }
        }
        if let Some(guard) = &result.changed_if {
            self.detail().plain("changed only if ").code(guard).end();
        }
        // The guard of an undecided result has already named the condition.
        if result.guard.is_none()
            || result.reason.is_some()
            || result.status == Some(Status::Skipped)
        {
            for remark in self.timeline.reasons(result, result.status == Some(Status::Skipped)) {
                self.detail().prose(&remark.text).end();
            }
        }
        for notify in &group.notifies {
            let text = match &notify.requisite {
                Some(requisite) => format!("→ triggers {} through {requisite}", notify.name),
                None => format!("→ notifies {}", notify.name),
            };
            self.detail().put(Style::Blue, text);
            if let Some(guard) = notify.guard.as_ref().filter(|_| adds_a_guard(result, notify)) {
                self.page.plain(" if ").code(guard);
            }
            self.page.end();
        }
    }

    fn detail(&mut self) -> &mut Page<'b> {
        self.page.indent(self.width + STATUS_WIDTH + 5)
    }
}

fn status(result: &Event) -> (Style, &'static str) {
    match (result.kind, result.status) {
        (EventKind::Lost, _) => (Style::Red, "lost"),
        (EventKind::Handler, Some(Status::Skipped)) => (Style::Red, "skipped"),
        (_, Some(Status::Skipped)) => (Style::Dim, "skipped"),
        (_, Some(status @ (Status::Failed | Status::Unreachable))) => (Style::Red, status.as_str()),
        (_, Some(status @ (Status::Changed | Status::Ignored))) => (Style::Yellow, status.as_str()),
        (EventKind::Flush, _) => (Style::Bold, "FLUSH"),
        (EventKind::Import, _) => (Style::Magenta, "import"),
        (EventKind::Include, _) => (Style::Green, "included"),
        (_, Some(Status::Ok) | None) => (Style::Green, "ok"),
    }
}
