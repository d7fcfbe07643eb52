//! `flushline trace`: one run, which may follow a log or an earlier run.

use flushline::again::Debt;
use flushline::check::{Config, Finding};
use flushline::log::LogReport;
use flushline::{Error, Event, FateKind, Scenario, Session, Trace, report};
use flushline_report::text::{self, Options};
use serde::Serialize;

use crate::args::{Format, TraceArgs, TraceFormat};
use crate::input::{Input, Source};
use crate::log::Log;
use crate::masking::Masking;
use crate::report::Reporter;
use crate::{output, share};

/// With more results than this, simulating each host separately would approach the work limit.
const MAX_RESULTS_BY_HOST: usize = 400_000;

#[derive(Serialize)]
struct Outcome {
    #[serde(flatten)]
    trace: Trace,
    #[serde(skip_serializing_if = "Option::is_none")]
    log: Option<LogReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    again: Option<Again>,
    /// The flags that give this trace without `--from-log` and `--again`.
    #[serde(skip_serializing_if = "Option::is_none")]
    replay: Option<Vec<String>>,
    /// What `check` knows about a notification that aborts the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<Finding>,
}

#[derive(Serialize)]
struct Again {
    debts: Vec<Debt>,
    verdict: String,
}

pub(crate) fn run(args: &TraceArgs, masking: &Masking<'_>) -> Result<(), Error> {
    let disk = masking.disk;
    let log = Log::read(args.from_log.as_deref(), &args.entry, disk)?;
    let source = Source::read(&args.entry)?;
    share::introduce(&source);
    let again = args.again || matches!(&source, Source::Link(link) if link.again);
    let input = Input::open(&source, disk, args.scenario.to_scenario())?;
    let input = input.choosing(args.entry_in_bundle.as_deref(), &args.entry)?;
    let log = log.or_else(|| Log::pasted(&source, &input));
    let print_report = |format| print_report(args, &input, log.as_ref(), again, format);
    let format = match args.format {
        TraceFormat::Text => Format::Text,
        TraceFormat::Json => Format::Json,
        TraceFormat::Svg => return print_report(report::Format::Svg),
        TraceFormat::Html => return print_report(report::Format::Html),
    };
    let outcome = simulate(args, &input, log.as_ref(), again)?;
    let render = |outcome: &Outcome, options: &Options| render(outcome, log.as_ref(), options);
    let masker = input.with_files(|files| masking.masker(|it| it.add_trace(&outcome.trace, files)));
    output::print(&outcome, render, format, args.all, &masker)
}

fn print_report(
    args: &TraceArgs,
    input: &Input<'_>,
    log: Option<&Log>,
    again: bool,
    format: report::Format,
) -> Result<(), Error> {
    let reading = log.map(|log| log.follow(input)).transpose()?;
    let scenario = reading.map_or_else(|| input.scenario.clone(), |it| it.scenario);
    let mut request = report::Request::new(&input.entry, scenario);
    request.again = again;
    input.with_files(|files| {
        let config = Config::load(files, std::slice::from_ref(&input.entry), None)?;
        let reporter =
            Reporter::new(files, &config, !args.no_redact, args.replace_names, args.all)?;
        reporter.print_run(request, format)
    })
}

fn simulate(
    args: &TraceArgs,
    input: &Input<'_>,
    log: Option<&Log>,
    again: bool,
) -> Result<Outcome, Error> {
    let reading = log.map(|log| log.follow(input)).transpose()?;
    let scenario = reading.as_ref().map_or(&input.scenario, |it| &it.scenario);
    let retry = again.then(|| input.with_files(|it| flushline::again(it, &input.entry, scenario)));
    let replayed = |mut trace: Trace, scenario: &Scenario, log, again| {
        input.with_files(|it| {
            explain_other_releases(&Session::new(it), input, scenario, &mut trace);
        });
        Outcome { trace, log, again, replay: Some(scenario.arguments()), cause: None }
    };
    Ok(match (retry.transpose()?, reading) {
        (Some(retry), reading) => {
            let again = Again { debts: retry.debts, verdict: retry.verdict };
            replayed(retry.trace, &retry.scenario, reading.map(|it| it.report), Some(again))
        }
        (None, Some(it)) => replayed(it.trace, &it.scenario, Some(it.report), None),
        (None, None) => {
            // JSON has an event for each host. Text merges identical hosts anyway.
            let is_json = matches!(args.format, TraceFormat::Json);
            input.with_files(|files| {
                let session = Session::new(files);
                let mut trace = match is_json {
                    true => {
                        session.trace_up_to(MAX_RESULTS_BY_HOST, &input.entry, &input.scenario)?
                    }
                    false => session.trace_by_kind(&input.entry, &input.scenario)?,
                };
                explain_other_releases(&session, input, &input.scenario, &mut trace);
                let cause = cause_of_abort(&session, input, &trace);
                Ok::<_, Error>(Outcome { trace, log: None, again: None, replay: None, cause })
            })?
        }
    })
}

/// The finding about the notification that has aborted the run by matching no handler.
fn cause_of_abort(session: &Session<'_>, input: &Input<'_>, trace: &Trace) -> Option<Finding> {
    let abort = trace.error.as_ref()?;
    let is_unmatched = |it: &&Event| it.fates.iter().any(|fate| fate.fate == FateKind::Unmatched);
    let notification = trace.events.iter().filter(is_unmatched).rfind(|it| it.at == abort.at)?;
    let mut request = flushline::check::Request::default();
    (request.paths, request.scenario) = (vec![input.entry.clone()], input.scenario.clone());
    request.only_about = Some(notification.name.to_string());
    let mut findings = session.check(&request, &mut |_| {}).ok()?.findings.into_iter();
    findings.find(|it| it.name == notification.name)
}

/// Renders the text. The log belongs to the first run, so it comes before a second run.
fn render(outcome: &Outcome, log: Option<&Log>, options: &Options) -> String {
    let Outcome { trace, log: report, again, cause, .. } = outcome;
    let account = report.as_ref().zip(log).map_or_else(String::new, |(report, log)| {
        text::render_log(report, &log.name, trace.hosts.len(), options)
    });
    match again {
        Some(Again { debts, verdict }) => {
            let gap = if account.is_empty() { "" } else { "\n" };
            let second = text::render_again(trace, debts, verdict, options);
            format!("{}{gap}{second}", account.trim_start())
        }
        None => {
            let cause = cause.as_ref().map(|it| text::render_cause(it, options));
            [
                text::render(trace, options),
                account,
                cause.unwrap_or_default(),
                text::render_needs(trace, options),
            ]
            .concat()
        }
    }
}

/// Other releases matter only if it is unknown which one the run has.
fn explain_other_releases(
    session: &Session<'_>,
    input: &Input<'_>,
    scenario: &Scenario,
    trace: &mut Trace,
) {
    if scenario.ansible_version.is_none() {
        session.explain_other_releases(&input.entry, scenario, trace);
    }
}
