//! `flushline trace`: one run, as it is asked for, as a log tells it, or for the second time.

use flushline::again::Debt;
use flushline::check::Config;
use flushline::log::LogReport;
use flushline::{Error, Scenario, Trace, report};
use flushline_view::Setup;
use flushline_view::text::{self, Options};
use serde::Serialize;

use crate::args::{Format, TraceArgs, TraceFormat};
use crate::input::{Input, Source};
use crate::log::Log;
use crate::masking::Masking;
use crate::output;
use crate::report::{Reporter, Writer};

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
    #[serde(skip)]
    scenario: Scenario,
}

#[derive(Serialize)]
struct Again {
    debts: Vec<Debt>,
    verdict: String,
}

pub(crate) fn run(args: &TraceArgs, masking: &Masking<'_>) -> Result<(), Error> {
    let disk = masking.disk;
    let log = Log::read(args.from_log.as_deref(), &args.entry, disk)?;
    let input = Input::open(&Source::read(&args.entry)?, disk, args.scenario.to_scenario())?;
    let input = input.choosing(args.entry_in_bundle.as_deref(), &args.entry)?;
    let outcome = simulate(args, &input, log.as_ref())?;
    let format = match args.format {
        TraceFormat::Text => Format::Text,
        TraceFormat::Json => Format::Json,
        TraceFormat::Svg => return print_report(args, &input, outcome, report::svg),
        TraceFormat::Html => return print_report(args, &input, outcome, report::html),
    };
    let render = |outcome: &Outcome, options: &Options| render(outcome, log.as_ref(), options);
    let masker = input.with_files(|files| masking.masker(|it| it.add_trace(&outcome.trace, files)));
    output::print(&outcome, render, format, args.all, &masker)
}

fn print_report(
    args: &TraceArgs,
    input: &Input<'_>,
    outcome: Outcome,
    format: Writer,
) -> Result<(), Error> {
    let setup = Setup { entry: input.entry.clone(), scenario: outcome.scenario };
    input.with_files(|files| {
        let config = Config::load(files, std::slice::from_ref(&setup.entry), None)?;
        Reporter::new(files, &config, !args.no_redact, args.all)?.print_run(&setup, format)
    })
}

fn simulate(args: &TraceArgs, input: &Input<'_>, log: Option<&Log>) -> Result<Outcome, Error> {
    let reading = log.map(|log| log.follow(input)).transpose()?;
    let scenario = reading.as_ref().map_or(&input.scenario, |it| &it.scenario);
    let retry =
        args.again.then(|| input.with_files(|it| flushline::again(it, &input.entry, scenario)));
    let replay = |scenario: &Scenario| Some(scenario.arguments());
    Ok(match (retry.transpose()?, reading) {
        (Some(retry), reading) => Outcome {
            trace: retry.trace,
            log: reading.map(|it| it.report),
            again: Some(Again { debts: retry.debts, verdict: retry.verdict }),
            replay: replay(&retry.scenario),
            scenario: retry.scenario,
        },
        (None, Some(it)) => Outcome {
            trace: it.trace,
            log: Some(it.report),
            again: None,
            replay: replay(&it.scenario),
            scenario: it.scenario,
        },
        (None, None) => {
            // JSON has an event for each host. Text merges the hosts that agree in any case.
            let is_json = matches!(args.format, TraceFormat::Json);
            let run = if is_json { flushline::trace } else { flushline::trace_by_kind };
            let trace = input.with_files(|it| run(it, &input.entry, &input.scenario))?;
            Outcome {
                trace,
                log: None,
                again: None,
                replay: None,
                scenario: input.scenario.clone(),
            }
        }
    })
}

/// The log is that of the first run, so it comes before a second.
fn render(outcome: &Outcome, log: Option<&Log>, options: &Options) -> String {
    let Outcome { trace, log: report, again, .. } = outcome;
    let account = report.as_ref().zip(log).map_or_else(String::new, |(report, log)| {
        text::render_log(report, &log.name, trace.hosts.len(), options)
    });
    match again {
        Some(Again { debts, verdict }) => {
            let gap = if account.is_empty() { "" } else { "\n" };
            let second = text::render_again(trace, debts, verdict, options);
            format!("{}{gap}{second}", account.trim_start())
        }
        None => text::render(trace, options) + &account,
    }
}
