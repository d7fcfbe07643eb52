//! `flushline check`: finds the files, and turns the report into an exit status.

use std::process::ExitCode;

use flushline::Error;
use flushline::check::{Report, Request, Severity};
use flushline_view::text::Options;

use crate::args::CheckArgs;
use crate::disk::Disk;
use crate::output;

pub(crate) fn run(args: &CheckArgs) -> Result<ExitCode, Error> {
    let mut request = Request::default();
    request.paths.clone_from(&args.paths);
    request.scenario = args.scenario.to_scenario();
    request.level = args.level.into();
    request.fixes = args.show_fixes;
    let report = flushline::check(&Disk::working_folder()?, &request)?;
    let render = |report: &Report, _: &Options| {
        let lines = report.findings.iter().map(|it| {
            format!("{}: {}[{}]: {}\n", it.at, it.severity, it.rule, it.message.escape_debug())
        });
        lines.collect()
    };
    output::print(&report, render, args.format, args.all)?;
    let is_faulty = report.findings.iter().any(|finding| finding.severity < Severity::Hint);
    Ok(if is_faulty { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
