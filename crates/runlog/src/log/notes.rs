//! The notes and errors about a log as a whole.

use flushline_trace::{LogRemark, LogRemarkKind, LogReport, Outcome, Trace};

use super::Reading;
use super::follow::Found;
use super::record::Record;
use super::remarks::about_line;

const NO_LOG: &str = "the log has no line such as 'TASK [name] ***'; it must be the output of \
    ansible-playbook with its default callback";
const NO_TASK: &str = "the log has a recap but shows no task, so there is nothing to explain";
pub(super) const DRY_RUN: &str = "The log is of a dry run, so check mode is on.";
pub(super) const WHAT_IF: &str =
    "The log is compared with the run without your assumptions. The trace includes them.";
pub(super) const LATE_START: &str =
    "The log lacks the start of the run, which may be why the two differ. Try the whole log.";
pub(super) const LIMITED: &str = "The inventory has hosts that are not in the log, so the run is limited to the hosts in the log.";
pub(super) const OTHER_INVENTORY: &str =
    "The inventory has none of the log's hosts, so it is not used.";
pub(super) const FORCED_HANDLERS: &str = "Handlers ran on a host that had failed, so the run had \
    --force-handlers, or `force_handlers` in its configuration. The simulation has it too.";
const UNSHOWN_FAILURES: &str = "The recap counts failures that have no line, as when standard error \
    is missing. Each is taken to be at the first task that has no line for its host.";

pub(super) fn no_run(log: &str) -> &'static str {
    if log.contains("PLAY RECAP") { NO_TASK } else { NO_LOG }
}

pub(super) fn not_this_playbook(Reading { trace, report, .. }: &Reading) -> String {
    let first = report.of_kind(LogRemarkKind::Unmatched).next();
    let hint =
        first.map(|it| format!("; its first task is '{}', on line {}", it.name, it.log_line));
    format!("no task in the log matches a run of {}{}", trace.entry, hint.unwrap_or_default())
}

pub(super) fn about_runs(runs: usize, report: &LogReport) -> Option<String> {
    let LogReport { first_line, last_line, .. } = report;
    (runs > 1).then(|| {
        format!("The log holds {runs} runs. This is the last that fits, on lines {first_line} to {last_line}.")
    })
}

pub(super) fn about_release(release: &str, is_known: bool) -> String {
    let so = if is_known { "" } else { ", which cannot be simulated" };
    format!("The log was written by ansible-core {release}{so}.")
}

pub(super) fn about_fit(newest: &Reading, older: &Reading) -> String {
    let (newest, older) = (&newest.trace.engine.version, &older.trace.engine.version);
    format!(
        "The log names no release. It does not fit ansible-core {newest}; {older} is the newest that it fits."
    )
}

pub(super) fn about_log(record: &Record, found: &Found, trace: &Trace) -> Vec<String> {
    const DEFAULT: &str = "every task that can change does";
    let hidden = record.hidden();
    let is_whole = record.recap.is_some() && found.before.is_none();
    let hides = if is_whole { "hides" } else { "may hide" };
    let notes = [
        trace.stand_in.then(|| "With no inventory, each play has the hosts that it has in the log.".to_owned()),
        hidden.ok.then(|| format!("The log {hides} the results that are ok, so a task with no line is taken not to change.")),
        hidden.skipped.then(|| format!("The log {hides} skipped results, so a task with no line may have been skipped.")),
        (!record.unshown_failures().is_empty()).then(|| UNSHOWN_FAILURES.to_owned()),
        found.before.as_ref().map(|task| format!("The log begins after '{task}'. Up to its first line, {DEFAULT}.")),
        found.after.as_ref().filter(|_| record.error.is_none() || trace.error.is_none()).map(|task| {
            format!("The log ends before the result of '{task}'. From there on, {DEFAULT}.")
        }),
    ];
    notes.into_iter().flatten().collect()
}

/// A disagreement about whether the run gets to its recap.
pub(super) fn about_ending(record: &Record, trace: &Trace) -> Option<LogRemark> {
    let (line, text) = match (&record.recap, &record.error, &trace.error) {
        (Some(recap), _, Some(error)) => (
            recap.line,
            format!("In the log it ends in a recap. In the simulation it aborts: {}.", error.text),
        ),
        (_, Some((line, error)), _) if trace.outcome == Outcome::Completed => {
            (*line, format!("In the log it aborts: `{error}`. In the simulation it does not."))
        }
        _ => return None,
    };
    let remark = about_line(LogRemarkKind::Disagrees, "The run", line, text);
    Some(LogRemark { at: trace.error.as_ref().map(|error| error.at.clone()), ..remark })
}
