//! The `flushline` command: arguments, disk and terminal. It knows no semantics.

mod args;
mod disk;
mod input;

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use clap::Parser;
use flushline::Error;
use flushline_view::text;

use args::{Cli, Command, Format, TraceArgs};
use input::Input;

/// Room for the deepest nesting that the library's own limits let through, in a debug build too.
const STACK_BYTES: usize = 256 << 20;
const WRONG_CALL: u8 = 2;

fn main() -> ExitCode {
    let Command::Trace(args) = Cli::parse().command;
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || trace(&args));
    match worker.map(std::thread::JoinHandle::join) {
        Ok(Ok(Ok(()))) => ExitCode::SUCCESS,
        Ok(Ok(Err(error))) => fail(&error.to_string()),
        Ok(Err(panic)) => std::panic::resume_unwind(panic),
        Err(error) => fail(&format!("cannot start: {error}")),
    }
}

fn fail(message: &str) -> ExitCode {
    let visible: String =
        message.chars().map(|c| if c.is_control() { '\u{fffd}' } else { c }).collect();
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(io::stderr(), "error: {visible}");
    ExitCode::from(WRONG_CALL)
}

fn trace(args: &TraceArgs) -> Result<(), Error> {
    let mut scenario = args.scenario.to_scenario();
    let input = Input::open(&args.entry, &mut scenario)?;
    let trace = input.with_files(|files| flushline::trace(files, &input.entry, &scenario))?;
    let mut output = BufWriter::new(io::stdout().lock());
    let written = match args.format {
        Format::Json => serde_json::to_writer(&mut output, &trace)
            .map_err(io::Error::from)
            .and_then(|()| writeln!(output)),
        Format::Text => {
            let colour = io::stdout().is_terminal()
                && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty());
            output.write_all(
                text::render(&trace, &text::Options { colour, all: args.all }).as_bytes(),
            )
        }
    };
    match written.and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write: {error}")))
        }
        _ => Ok(()),
    }
}
