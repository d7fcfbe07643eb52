//! Answers the page's requests. Only workers call this.

use flushline::check::{self, Config, Finding, Fix, Report, Severity};
use flushline::{Entry, EntryKind, Error, Files, MemoryFiles, ParseCache, Session, Trace, salt};
use flushline_source::yaml;
use flushline_view::patch::Patch;
use flushline_view::{Revision, Setup};

use crate::planning::PlanInput;
use crate::sharing::pack;
use crate::{Checked, Choices, Menu, Plain, Request, Response, Retry, Traced, is_large, pasting};

thread_local! {
    /// A worker gets all files with each request. Between two requests, most of them are unchanged.
    static CACHE: ParseCache = ParseCache::default();
}

fn session(files: &MemoryFiles) -> Session<'_> {
    Session::with_cache(files, CACHE.with(ParseCache::clone))
}

/// Gives `reply` each response as soon as it is known.
pub fn answer(request: Request, reply: &mut dyn FnMut(Response)) {
    match request {
        Request::Unpack(text) => reply(Response::Unpacked(flushline::unpack(&text))),
        Request::Paste(request) => reply(pasting::read(&request)),
        Request::Analyse(files, choices, plan) => analyse(&files, &choices, plan.as_ref(), reply),
        Request::Replay(files, setup) => reply(Response::Replayed(Box::new(run(&files, &setup)))),
        Request::Fix(files, plain, finding) => {
            reply(Response::Fixed(Box::new(try_fix(&files, &plain, &finding))));
        }
        Request::Why(files, setup, subject) => {
            let (mut request, _) = check_request(&files, &setup);
            request.paths.clear();
            reply(Response::Explained(Box::new(flushline::why(&*files, &subject, &request))));
        }
        Request::Share(files, request) => reply(Response::Shared(Box::new(pack(&files, &request)))),
    }
}

fn analyse(
    files: &MemoryFiles,
    choices: &Choices,
    plan: Option<&PlanInput>,
    reply: &mut dyn FnMut(Response),
) {
    let menu = menu(files, choices);
    let nothing =
        || Error::new("there is no playbook, role, task list or SLS file among these files");
    let asked = choices.setup(&menu).ok_or_else(nothing);
    let plain = asked.and_then(|asked| match plan {
        Some(input) => planned_run(files, asked, input),
        None => plain_run(files, asked, choices),
    });
    reply(Response::Traced(menu, Box::new(plain.clone())));
    if let Ok(plain) = plain {
        check_in_stages(files, &plain, reply);
    }
}

/// The run that the choices ask for. It may follow a log, or an earlier run.
fn plain_run(files: &MemoryFiles, asked: Setup, choices: &Choices) -> Result<Plain, Error> {
    let (mut setup, mut trace, mut retry) = (asked.clone(), None, None);
    let log = choices.log.as_ref().map(|log| {
        let reading = flushline::read_log(files, &asked.entry, &asked.scenario, log)?;
        (setup.scenario, trace) = (reading.scenario, Some(reading.trace));
        Ok(reading.report)
    });
    if choices.again {
        let second = flushline::again(files, &setup.entry, &setup.scenario)?;
        (setup.scenario, trace) = (second.scenario, Some(second.trace));
        retry = Some(Retry { verdict: second.verdict, debts: second.debts });
    }
    let trace = trace.map_or_else(|| run(files, &setup), Ok)?;
    Ok(Plain { log, retry, ..Plain::new(files, asked, Traced { setup, trace }) })
}

fn planned_run(files: &MemoryFiles, asked: Setup, input: &PlanInput) -> Result<Plain, Error> {
    let plan = input.plan(files, &asked, CACHE.with(ParseCache::clone))?.plan;
    let run = Traced { setup: asked.clone(), trace: plan.trace };
    Ok(Plain { changes: Some(plan.changes), ..Plain::new(files, asked, run) })
}

impl Plain {
    fn new(files: &MemoryFiles, asked: Setup, run: Traced) -> Self {
        let is_malformed = run.trace.error.as_ref().is_some_and(|error| {
            let text = files.get(&error.at.file);
            run.trace.events.is_empty() || text.is_some_and(|text| yaml::parse(text).is_err())
        });
        Self { asked, run, is_malformed, log: None, retry: None, changes: None }
    }
}

/// Runs the check. For a large project it replies three times: with the first error, with all
/// errors and warnings, and with the hints too.
fn check_in_stages(files: &MemoryFiles, plain: &Plain, reply: &mut dyn FnMut(Response)) {
    let (mut request, config_error) = check_request(files, &plain.asked);
    // The page opens on a log, a retry or a plan, and not on a finding.
    let needs_witness = plain.run.setup == plain.asked && plain.changes.is_none();
    let mut sent = plain.asked.clone();
    let mut tell = |report: Result<Report, Error>, level| {
        let worst = report.as_ref().ok().and_then(|report| report.findings.first());
        let witness = worst.map(|finding| plain.asked.witness(&plain.run.trace, finding));
        let witness = witness.filter(|it| needs_witness && *it != sent && *it != plain.asked);
        let witness =
            witness.and_then(|setup| Some(Traced { trace: run(files, &setup).ok()?, setup }));
        if let Some(witness) = &witness {
            sent.clone_from(&witness.setup);
        }
        let config_error = config_error.clone();
        reply(Response::Checked(Box::new(Checked { report, witness, config_error, level })));
    };
    if is_large(&plain.run.trace) {
        request.level = Severity::Warning;
        if let Some(finding) = session(files).first_error(&request) {
            let mut report = Report::default();
            report.findings.push(finding);
            tell(Ok(report), None);
        }
        let report = session(files).check(&request, &mut |_| {});
        let has_failed = report.is_err();
        tell(report, Some(Severity::Warning));
        if has_failed {
            return;
        }
    }
    request.level = Severity::Hint;
    tell(session(files).check(&request, &mut |_| {}), Some(Severity::Hint));
}

/// The check's request, and the error in `flushline.yml` if it had to use the defaults.
fn check_request(files: &MemoryFiles, setup: &Setup) -> (check::Request, Option<Error>) {
    let mut request = check::Request::default();
    request.paths.push(setup.entry.clone());
    request.scenario = setup.scenario.clone();
    let config = Config::load(files, &request.paths, None);
    let config_error = config.as_ref().err().cloned();
    request.config = config.unwrap_or_default();
    (request, config_error)
}

fn try_fix(
    files: &MemoryFiles,
    plain: &Setup,
    finding: &Finding,
) -> Result<Option<(Fix, Trace)>, Error> {
    let (mut request, _) = check_request(files, plain);
    (request.level, request.fixes) = (finding.severity, true);
    request.fixes_at = Some(finding.at.clone());
    let mut findings = session(files).check(&request, &mut |_| {})?.findings.into_iter();
    let same = findings
        .find(|it| (&it.rule, &it.name, &it.at) == (&finding.rule, &finding.name, &finding.at));
    let Some(fix) = same.and_then(|it| it.fix) else { return Ok(None) };
    let old = &|path: &str| files.get(path).cloned();
    let Some(patch) = Patch::new(&fix, old) else { return Ok(None) };
    let mut fixed = files.clone();
    patch.0.into_iter().for_each(|file| fixed.insert(&file.path, file.text));
    let witness = Setup { entry: finding.entry.clone(), scenario: finding.scenario.clone() };
    let witness = witness.following(Revision { old, new: &|path| fixed.get(path).cloned() });
    Ok(Some((fix, run(&fixed, &witness)?)))
}

fn menu(files: &MemoryFiles, choices: &Choices) -> Menu {
    let session = session(files);
    let (survey, sls_files) = (session.survey(), session.sls_files());
    // The playbooks in a formula are there to test it.
    let has_playbook = |entry: &&Entry| sls_files.is_empty() || !entry.path.contains('/');
    let best = survey.entries.first().filter(has_playbook).map(|entry| &entry.path);
    let entry = choices.entry.as_ref().or(best).or(sls_files.first()).cloned();
    // A lone role or task file runs on the stand-in host, whatever `ansible.cfg` says.
    let is_lone = |it: &Entry| it.kind != EntryKind::Playbook && Some(&it.path) == entry.as_ref();
    let mut configured_inventories = flushline_ansible::configured_inventories(files);
    configured_inventories
        .retain(|source| files.kind(source).is_some() && !survey.entries.iter().any(is_lone));
    let is_salt = salt::is_entry(entry.as_deref().unwrap_or_default());
    let mut menu = Menu {
        inventories: survey.inventories,
        releases: if is_salt { salt::versions() } else { flushline::ansible_versions() },
        entry,
        sls_files,
        default_inventory: survey.default_inventory.filter(|_| configured_inventories.is_empty()),
        configured_inventories,
        facts: crate::facts::sources(files),
        ..Menu::default()
    };
    for entry in survey.entries {
        match entry.kind {
            EntryKind::Playbook => menu.playbooks.push(entry.path),
            EntryKind::Role => menu.roles.push(entry.path),
            EntryKind::Tasks => menu.task_files.push(entry.path),
        }
    }
    menu
}

fn run(files: &MemoryFiles, setup: &Setup) -> Result<Trace, Error> {
    session(files).trace(&setup.entry, &setup.scenario)
}
