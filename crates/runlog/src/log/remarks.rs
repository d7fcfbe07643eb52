//! Collects the remarks about a log. Equal remarks for several hosts are merged.

use flushline_trace::oracle::{Forecast, StepContext};
use flushline_trace::{LogRemark, LogRemarkKind, Status};
use indexmap::IndexMap;

use super::record::Section;

#[derive(Default)]
pub(super) struct Remarks(IndexMap<(Subject, String), LogRemark>);

#[derive(PartialEq, Eq, Hash)]
enum Subject {
    Step(u32),
    Line(u32),
}

impl Remarks {
    pub(super) fn about_step(
        &mut self,
        kind: LogRemarkKind,
        context: &StepContext<'_>,
        log_line: u32,
        text: String,
    ) {
        let (name, at, step) =
            (context.task.to_owned(), Some(context.at.clone()), Some(context.step));
        let remark = LogRemark { kind, name, hosts: Vec::new(), text, log_line, at, step };
        self.add(Subject::Step(context.step), remark, Some(context.host));
    }

    pub(super) fn about_section(
        &mut self,
        kind: LogRemarkKind,
        section: &Section,
        host: &str,
        text: String,
    ) {
        let remark = about_line(kind, &section.name, section.line, text);
        self.add(Subject::Line(section.line), remark, Some(host));
    }

    pub(super) fn push(&mut self, mut remark: LogRemark) {
        let hosts = std::mem::take(&mut remark.hosts);
        self.add(Subject::Line(remark.log_line), remark, hosts.first().map(String::as_str));
    }

    fn add(&mut self, subject: Subject, remark: LogRemark, host: Option<&str>) {
        let key = (subject, format!("{} {}", remark.name, remark.text));
        self.0.entry(key).or_insert(remark).hosts.extend(host.map(str::to_owned));
    }

    pub(super) fn finish(self) -> Vec<LogRemark> {
        let mut remarks: Vec<LogRemark> = self.0.into_values().collect();
        remarks.sort_by_key(|remark| remark.log_line);
        remarks
    }
}

pub(super) fn about_line(
    kind: LogRemarkKind,
    name: &str,
    log_line: u32,
    text: String,
) -> LogRemark {
    let name = name.to_owned();
    LogRemark { kind, name, hosts: Vec::new(), text, log_line, at: None, step: None }
}

/// Describes a status, to complete a sentence that starts with "it".
pub(super) fn verb(status: Option<Status>) -> &'static str {
    match status {
        Some(Status::Ok) => "is ok",
        Some(Status::Changed) => "changes",
        Some(Status::Skipped) => "is skipped",
        Some(Status::Failed) => "fails",
        Some(Status::Ignored) => "fails, which is ignored",
        Some(Status::Unreachable) => "is unreachable",
        None => "is not reached",
    }
}

/// The simulation's result, as the second sentence of a disagreement.
pub(super) fn predicted(forecast: &Forecast) -> String {
    let what = match forecast.status {
        Some(Status::Ok | Status::Changed) => "runs",
        status => verb(status),
    };
    match &forecast.reason {
        Some(reason) => format!("In the simulation it {what}: {reason}."),
        None => format!("In the simulation it {what}."),
    }
}
