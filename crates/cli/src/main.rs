//! The `flushline` command: arguments, disk, git and terminal. It knows no semantics.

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
mod harmless;
mod input;
mod log;
mod output;
mod progress;
mod report;
mod revision;
mod share;
mod site;
mod trace;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use flushline::{Error, STACK_BYTES};
use flushline_view::text;

use args::{Cli, Command};
use disk::Disk;

/// A run makes and drops small values all the time, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const WRONG_CALL: u8 = 2;

fn main() -> ExitCode {
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(error) => return output::refuse_call(&error),
    };
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || run(&command));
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

fn run(command: &Command) -> Result<ExitCode, Error> {
    let disk = || Disk::open(".", &command.named());
    match command {
        Command::Check(args) => return check::run(args, &disk()?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "flushline", &mut script);
            output::write(&String::from_utf8_lossy(&script))
        }
        Command::Explain { rule } => explain::run(rule.as_deref(), disk()),
        Command::Share(args) => share::run(args, &disk()?),
        Command::Trace(args) => trace::run(args, &disk()?),
        Command::Diff(args) => {
            output::print(&diff::run(args, &disk()?)?, text::render_diff, args.format, args.all)
        }
    }
    .map(|()| ExitCode::SUCCESS)
}
