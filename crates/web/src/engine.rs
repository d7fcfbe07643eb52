//! Answers the page's requests. Only the worker calls this, so only its wasm holds the engine.

use flushline::check::{self, Config, Finding, Fix, Severity};
use flushline::{EntryKind, Error, MemoryFiles, Survey, Trace};
use flushline_source::yaml;
use flushline_view::patch::Patch;
use flushline_view::{Revision, Setup};

use crate::{Checked, Choices, Inventory, Menu, Request, Response, Traced, is_large};

/// Gives `reply` each response as soon as it is known.
pub fn answer(request: Request, reply: &mut dyn FnMut(Response)) {
    match request {
        Request::Unpack(text) => reply(Response::Unpacked(flushline::unpack(&text))),
        Request::Analyse(files, choices) => analyse(&files, &choices, reply),
        Request::Replay(files, setup) => reply(Response::Replayed(Box::new(run(&files, &setup)))),
        Request::Fix(files, plain, finding) => {
            reply(Response::Fixed(Box::new(try_fix(&files, &plain, &finding))));
        }
    }
}

fn analyse(files: &MemoryFiles, choices: &Choices, reply: &mut dyn FnMut(Response)) {
    let menu = menu(flushline::survey(files), choices);
    let traced = setup(&menu, choices).and_then(|setup| trace(files, setup));
    reply(Response::Traced(menu, Box::new(traced.clone())));
    let Ok(plain) = traced else { return };

    let (mut request, config_error) = check_request(files, &plain.setup);

    // Hints take most of a long check, so what is worse does not wait for them.
    let first_pass = is_large(&plain.trace).then_some(Severity::Warning);
    let mut sent = plain.setup.clone();
    for level in first_pass.into_iter().chain([Severity::Hint]) {
        request.level = level;
        let report = flushline::check(files, &request);
        let worst = report.as_ref().ok().and_then(|report| report.findings.first());
        let witness = worst.map(|finding| plain.setup.witness(&plain.trace, finding));
        let witness = witness.filter(|setup| *setup != sent && *setup != plain.setup);
        let witness = witness.and_then(|setup| trace(files, setup).ok());
        if let Some(witness) = &witness {
            sent.clone_from(&witness.setup);
        }
        let is_last = level == Severity::Hint || report.is_err();
        let config_error = config_error.clone();
        reply(Response::Checked(Box::new(Checked { report, witness, config_error, is_last })));
        if is_last {
            break;
        }
    }
}

/// Also gives the mistake in `flushline.yml`, if the request goes by the defaults for that.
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
    let mut findings = flushline::check(files, &request)?.findings.into_iter();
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

fn menu(survey: Survey, choices: &Choices) -> Menu {
    let best = survey.entries.first().map(|entry| entry.path.clone());
    let default_inventory = survey.default_inventory.map(Inventory::Path);
    let mut menu = Menu {
        inventories: survey.inventories,
        releases: flushline::ansible_versions(),
        entry: choices.entry.clone().or(best),
        inventory: choices.inventory.clone().or(default_inventory).unwrap_or_default(),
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

fn setup(menu: &Menu, choices: &Choices) -> Result<Setup, Error> {
    let nothing = || Error::new("there is no playbook, role or task list among these files");
    choices.setup(menu).ok_or_else(nothing)
}

fn trace(files: &MemoryFiles, setup: Setup) -> Result<Traced, Error> {
    let trace = run(files, &setup)?;
    let is_malformed = trace.error.as_ref().is_some_and(|error| {
        let text = files.get(&error.at.file);
        trace.events.is_empty() || text.is_some_and(|text| yaml::parse(text).is_err())
    });
    Ok(Traced { setup, trace, is_malformed })
}

fn run(files: &MemoryFiles, setup: &Setup) -> Result<Trace, Error> {
    flushline::trace(files, &setup.entry, &setup.scenario)
}
