//! `flushline check`: finds the files, and turns the report into an exit status.

use std::process::ExitCode;

use flushline::check::{Config, Report, Request, Severity};
use flushline::{Error, Files};
use flushline_report::text::{self, CheckContext, Fixes, Options, Repair};
use flushline_source::{Overlay, path};
use flushline_view::count;
use serde::Serialize;

use crate::args::{CheckArgs, CheckFormat, Format};
use crate::ci::{self, Baseline, Origin};
use crate::disk::Disk;
use crate::fix::{self, Watched};
use crate::git::Commit;
use crate::input::{Input, Source};
use crate::masking::{self, Masking};
use crate::report::Reporter;
use crate::sanitize::Syntax;
use crate::{INCOMPLETE, WRONG_CALL, output, progress, site};

#[derive(Serialize)]
struct Outcome {
    #[serde(flatten)]
    report: Report,
    /// Only with `--fix`.
    #[serde(skip_serializing_if = "Option::is_none")]
    repairs: Option<Vec<Repair>>,
    /// Only with `--baseline`: how many known findings are hidden.
    #[serde(skip_serializing_if = "Option::is_none")]
    baselined: Option<usize>,
}

pub(crate) fn run(args: &CheckArgs, masking: &Masking<'_>) -> Result<ExitCode, Error> {
    let disk = masking.disk;
    let mut request = Request::default();
    request.scenario = args.scenario.to_scenario();
    request.level = args.level;
    request.fixes = args.show_fixes || args.fix;
    request.applies_fixes = args.fix;
    request.fixes_of.clone_from(&args.rules);
    if !request.fixes && !args.rules.is_empty() {
        return Err(Error::new("--rule chooses among fixes, so it needs --fix or --show-fixes"));
    }
    let Some(typed) = args.paths.iter().find(|path| Source::is_text(path, disk)) else {
        request.paths = args.paths.iter().map(|path| Source::spell(path)).collect();
        return check_folder(args, masking, request);
    };
    let what = if typed == "-" { "standard input".into() } else { format!("the bundle '{typed}'") };
    if args.paths.len() > 1 {
        return Err(Error::new(format!("{what} must be the only PATH")));
    }
    if args.fix {
        return Err(Error::new(format!("--fix cannot write to {what}; use --show-fixes")));
    }
    if args.changed.is_some() {
        return Err(Error::new(format!(
            "--changed is for files in a repository, and not for {what}"
        )));
    }
    if args.baseline.is_some() || args.write_baseline.is_some() {
        return Err(Error::new(format!("a baseline is for files on the disk, and not for {what}")));
    }
    check_text(args, masking, request, typed)
}

fn check_folder(
    args: &CheckArgs,
    masking: &Masking<'_>,
    mut request: Request,
) -> Result<ExitCode, Error> {
    let disk = masking.disk;
    let config = args.config.as_deref().map(Source::spell);
    request.config = Config::load(disk, &request.paths, config.as_deref())?;
    let baseline = args.baseline.as_ref().map(|file| Baseline::read(disk, &Source::spell(file)));
    let baseline = baseline.transpose()?;
    request.each_task = baseline.is_some() || args.write_baseline.is_some();
    if let Some(revision) = &args.changed {
        limit_to_edit(&mut request, revision, disk)?;
    }
    let cores = || std::thread::available_parallelism().ok();
    let threads = args.jobs.or_else(cores).map_or(1, usize::from);
    let check = |files: &(dyn Files + Sync)| {
        let mut report = progress::check(files, &request, threads)?;
        let baselined = baseline.as_ref().map(|it| it.remove_known(&mut report, disk));
        Ok::<_, Error>((report, baselined))
    };
    let watched = Watched::new(disk);
    let (mut report, mut baselined) = check(if args.fix { &watched } else { disk })?;
    if let Some(file) = &args.write_baseline {
        return write_baseline(disk, &Source::spell(file), &report);
    }
    let repairs = args.fix.then(|| fix::apply(&report.findings, &watched, disk.bounds(), &request));
    if repairs.iter().flatten().any(|repair| repair.left_because.is_none()) {
        (report, baselined) = check(disk)?;
    }
    for entry in report.findings.iter_mut().filter_map(|finding| finding.replay.first_mut()) {
        if entry.starts_with('-') {
            entry.insert_str(0, "./");
        }
    }
    for finding in report.findings.iter_mut().filter(|it| !it.replay.is_empty()) {
        finding.replay.extend(args.scenario.access_flags());
    }
    finish(args, masking, disk, &request, Outcome { report, repairs, baselined })
}

/// Limits the request to what differs from a revision. If nothing does, everything is checked, so that
/// a hook that runs on a clean checkout or before the first commit does not pass by doing nothing.
fn limit_to_edit(request: &mut Request, revision: &str, disk: &Disk) -> Result<(), Error> {
    let commit = match Commit::find(revision) {
        Err(_) if revision == "HEAD" => None,
        commit => Some(commit?),
    };
    let edit = commit.and_then(|it| it.edited_and_new_paths().zip(it.removed_lines()));
    match edit.filter(|it| !it.0.is_empty()) {
        Some((paths, removed)) => {
            let spell = |it: &String| path::relative_to(disk.working_folder(), it);
            (request.changed, request.removed_text) =
                (Some(paths.iter().map(spell).collect()), removed);
        }
        None => output::tell(
            "note",
            &format!("git shows no edit since {revision}, so everything is checked"),
        ),
    }
    Ok(())
}

fn write_baseline(disk: &Disk, file: &str, report: &Report) -> Result<ExitCode, Error> {
    if report.read.entries == 0 {
        return Err(Error::new("nothing could be checked, so no baseline is written"));
    }
    if disk.links_outside(file) {
        return Err(Error::new(format!("the baseline '{file}' is a link out of the project")));
    }
    Baseline::write(disk, file, report)?;
    let gaps = report.gaps.iter().filter(|gap| gap.fails_check()).count();
    let (findings, gaps) = (count(report.findings.len(), "finding"), count(gaps, "gap"));
    output::tell("baseline", &format!("{file} holds {findings} and {gaps}"));
    Ok(ExitCode::SUCCESS)
}

/// Checks a bundle or standard input. Replay commands name it as it was `typed`.
fn check_text(
    args: &CheckArgs,
    masking: &Masking<'_>,
    mut request: Request,
    typed: &str,
) -> Result<ExitCode, Error> {
    let disk = masking.disk;
    let source = Source::read(typed)?;
    crate::share::introduce(&source);
    let input = Input::open(&source, disk, request.scenario.clone())?;
    request.scenario = input.scenario.clone();
    request
        .paths
        .extend((!input.is_bundle() || input.is_entry_chosen).then(|| input.entry.clone()));
    input.with_files(|files| {
        request.config = match &args.config {
            Some(file) => Config::load(disk, &[], Some(&Source::spell(file)))?,
            None => Config::load(files, &[], None)?,
        };
        let mut report = flushline::check(files, &request)?;
        for finding in report.findings.iter_mut().filter(|it| !it.replay.is_empty()) {
            let choice =
                (finding.entry != input.entry).then(|| format!("--entry={}", finding.entry));
            let scenario = std::mem::take(&mut finding.replay).into_iter().skip(1);
            finding.replay = [typed.to_owned()].into_iter().chain(choice).chain(scenario).collect();
        }
        finish(args, masking, files, &request, Outcome { report, repairs: None, baselined: None })
    })
}

fn finish(
    args: &CheckArgs,
    masking: &Masking<'_>,
    files: &dyn Files,
    request: &Request,
    mut outcome: Outcome,
) -> Result<ExitCode, Error> {
    let masker = masking.masker(|secrets| secrets.add_report(&outcome.report, files));
    if matches!(args.format, CheckFormat::Json | CheckFormat::Sarif) {
        masking::withhold_secret_fixes(&mut outcome.report, &masker);
    }
    let outcome = &outcome;
    let fixes = match (&outcome.repairs, args.show_fixes) {
        (Some(repairs), show) => Fixes::Apply { repairs, show },
        (None, true) => Fixes::Show,
        (None, false) => Fixes::Nothing,
    };
    let site = site::configured(&request.config)?;
    let context =
        CheckContext { source: &|file| files.read(file).ok(), fixes, site: site.as_ref() };
    let render =
        |it: &Outcome, options: &Options| text::render_check(&it.report, &context, options);
    let masked = || masking::report(&outcome.report, &masker);
    match args.format {
        CheckFormat::Text => output::print(outcome, render, Format::Text, args.all, &masker),
        CheckFormat::Json => output::print(outcome, render, Format::Json, args.all, &masker),
        CheckFormat::Sarif => {
            let log = ci::sarif(&masked()?, files, site.as_ref());
            output::write_as(Syntax::Json, &format!("{log:#}\n"))
        }
        CheckFormat::Github => {
            let lines = ci::annotations(&masked()?, &Origin::repository(files), site.as_ref());
            output::write_as(Syntax::Commands, &lines)
        }
        CheckFormat::Gitlab => {
            let issues = ci::code_quality(&masked()?, files);
            output::write_as(Syntax::Json, &format!("{issues:#}\n"))
        }
        CheckFormat::Html => print_report(args, masking.disk, files, request, &outcome.report),
    }?;
    if let Some(known) = outcome.baselined.filter(|known| *known > 0) {
        output::tell("baseline", &format!("{} not shown", count(known, "known finding")));
    }
    Ok(exit_status(&outcome.report))
}

fn exit_status(report: &Report) -> ExitCode {
    if report.findings.iter().any(|finding| finding.severity < Severity::Hint) {
        ExitCode::FAILURE
    } else if report.has_checked_nothing() {
        ExitCode::from(WRONG_CALL)
    } else if report.is_incomplete() {
        ExitCode::from(INCOMPLETE)
    } else {
        ExitCode::SUCCESS
    }
}

/// Prints the HTML report. `--config` is added as `flushline.yml`, so that links include it.
fn print_report(
    args: &CheckArgs,
    disk: &Disk,
    files: &dyn Files,
    request: &Request,
    report: &Report,
) -> Result<(), Error> {
    let settings = args.config.iter().filter_map(|file| disk.read(&Source::spell(file)).ok());
    let top = settings.map(|text| ("flushline.yml", text)).collect();
    let files = Overlay { top: &top, base: files };
    let reporter =
        Reporter::new(&files, &request.config, !args.no_redact, args.replace_names, args.all)?;
    reporter.print_findings(report, &request.scenario)
}
