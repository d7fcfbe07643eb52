//! The `flushline` command: arguments, disk, git and terminal. It simulates nothing itself.

mod args;
mod baseline;
mod bounds;
mod check;
mod ci;
mod diff;
mod disk;
mod explain;
mod fix;
mod git;
mod input;
mod log;
mod masking;
mod output;
mod plan;
mod progress;
mod report;
mod revision;
mod sanitize;
mod share;
mod site;
mod trace;
mod vault;
mod why;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use flushline::{Error, Files, ReadError, STACK_BYTES};

use args::{Cli, Command, ScenarioArgs};
use disk::Disk;
use masking::Masking;
use vault::Keyring;

/// A run makes and drops small values all the time, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const WRONG_CALL: u8 = 2;
/// A check found nothing, but could not look at every task and handler.
const INCOMPLETE: u8 = 3;

fn main() -> ExitCode {
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(error) => return output::refuse_call(&error),
    };
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || start(command));
    match worker.map(std::thread::JoinHandle::join) {
        Ok(Ok(Ok(status))) => status,
        Ok(Ok(Err(error))) => fail(&error.to_string()),
        Ok(Err(panic)) => std::panic::resume_unwind(panic),
        Err(error) => fail(&format!("cannot start: {error}")),
    }
}

fn fail(message: &str) -> ExitCode {
    output::tell("error", message);
    ExitCode::from(WRONG_CALL)
}

/// Opens the working folder, with the passwords and the facts that the command may use.
fn start(mut command: Command) -> Result<ExitCode, Error> {
    let (mut disk, is_for_others) = (Disk::open(".", &command.named()), command.is_for_others());
    if let (Ok(disk), Some(scenario)) = (&mut disk, command.scenario_mut()) {
        if !is_for_others {
            disk.keyring = Keyring::read(scenario.password_files()).into();
            let has_inventory = !scenario.to_scenario().inventories.is_empty();
            use_configured_facts(scenario.facts_mut(), disk, has_inventory);
        } else {
            tell_of_unused_inputs(scenario, disk);
        }
    }
    let status = run(&command, &disk);
    disk.iter().for_each(|it| it.keyring.warn_of_closed_vaults());
    status
}

/// A link or a report may show a different run than the terminal does.
fn tell_of_unused_inputs(scenario: &mut ScenarioArgs, disk: &Disk) {
    if scenario.password_files().next().is_some() {
        output::tell("note", "a link or a report is made without the vault password");
    }
    let cache = flushline::configured_fact_cache(disk).filter(|it| has_facts(it, disk));
    if let Some(cache) = cache.filter(|_| scenario.facts_mut().is_empty()) {
        output::tell("note", &format!("a link or a report is made without the facts in {cache}"));
    }
}

fn has_facts(cache: &str, disk: &Disk) -> bool {
    !disk.list(cache).iter().all(|name| name.starts_with('.'))
}

/// Facts are stored by host, so only a user who has named an inventory is told of an unused cache.
fn use_configured_facts(facts: &mut Vec<String>, disk: &Disk, has_inventory: bool) {
    let Some(cache) = flushline::configured_fact_cache(disk).filter(|_| facts.is_empty()) else {
        return;
    };
    if has_facts(&cache, disk) {
        output::tell(
            "note",
            &format!("the hosts' facts come from {cache}, the cache in Ansible's settings"),
        );
        facts.push(cache);
    } else if has_inventory && disk.why_closed(&cache) == Some(ReadError::Outside) {
        output::tell(
            "note",
            &format!("the fact cache {cache} is outside the project; pass it to --facts to use it"),
        );
    }
}

fn run(command: &Command, disk: &Result<Disk, Error>) -> Result<ExitCode, Error> {
    let disk = || disk.clone();
    match command {
        Command::Check(args) => {
            return masked(&args.scenario, args.no_redact, &disk()?, |it| check::run(args, it));
        }
        Command::Plan(args) => {
            let mut scenario = args.scenario.to_scenario();
            scenario.extra_vars.extend(args.set.iter().cloned());
            let masking = Masking { scenario, disk: &disk()?, shows_all: args.no_redact };
            return plan::run(args, &masking).map_err(|error| masking.error(error));
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "flushline", &mut script);
            output::write(&String::from_utf8_lossy(&script))
        }
        Command::Explain { rule } => explain::run(rule.as_deref(), disk()),
        Command::Share(args) => {
            let mut scenario = args.scenario.to_scenario();
            scenario.extra_vars.extend(args.set.iter().cloned());
            let masking = Masking { scenario, disk: &disk()?, shows_all: args.no_redact };
            share::run(args, &masking).map_err(|error| masking.error(error))
        }
        Command::Trace(args) => {
            masked(&args.scenario, args.no_redact, &disk()?, |it| trace::run(args, it))
        }
        Command::Why(args) => {
            masked(&args.scenario, args.no_redact, &disk()?, |it| why::run(args, it))
        }
        Command::Diff(args) => {
            masked(&args.scenario, args.no_redact, &disk()?, |it| diff::run(args, it))
        }
    }
    .map(|()| ExitCode::SUCCESS)
}

/// Runs a command with its secrets masked, because output and errors end up in CI logs.
fn masked<T>(
    scenario: &ScenarioArgs,
    shows_all: bool,
    disk: &Disk,
    command: impl FnOnce(&Masking<'_>) -> Result<T, Error>,
) -> Result<T, Error> {
    let masking = Masking { scenario: scenario.to_scenario(), disk, shows_all };
    command(&masking).map_err(|error| masking.error(error))
}
