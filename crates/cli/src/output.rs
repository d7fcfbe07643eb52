//! Standard output and standard error.

use std::ffi::OsString;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use flushline::Error;
use flushline::mask::Masker;
use flushline_report::text::{Options, one_line};
use serde::Serialize;

use crate::args::Format;
use crate::sanitize::{Syntax, is_sanitized, sanitize};
use crate::{WRONG_CALL, masking};

/// Prints `result` as JSON, or as text with `render`.
pub(crate) fn print<T: Serialize>(
    result: &T,
    render: impl FnOnce(&T, &Options) -> String,
    format: Format,
    all: bool,
    masker: &Masker,
) -> Result<(), Error> {
    match format {
        Format::Json => print_json(result, masker),
        Format::Text => write_styled(&masking::text(&render(result, &options(all)), masker)),
    }
}

pub(crate) fn print_json(result: &impl Serialize, masker: &Masker) -> Result<(), Error> {
    send(|output| {
        masking::write_json(output, result, masker)?;
        writeln!(output)
    })
}

pub(crate) fn options(all: bool) -> Options {
    let colour =
        io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty());
    Options { colour, all }
}

pub(crate) fn write(text: &str) -> Result<(), Error> {
    write_as(Syntax::Text, text)
}

/// Writes text that was rendered with [`options`].
pub(crate) fn write_styled(text: &str) -> Result<(), Error> {
    write_as(if options(false).colour { Syntax::Styled } else { Syntax::Text }, text)
}

pub(crate) fn write_as(syntax: Syntax, text: &str) -> Result<(), Error> {
    send(|output| output.write_all(sanitize(text, syntax).as_bytes()))
}

/// Writes one line to standard error. A failure is ignored, because it cannot be reported.
pub(crate) fn tell(label: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{label}: {}", sanitize(&one_line(message), Syntax::Text));
}

/// Prints clap's help or error. The error is sanitised, because it may quote a file name.
pub(crate) fn refuse_call(error: &clap::Error) -> ExitCode {
    let is_plain = |word: OsString| {
        let word = word.to_string_lossy();
        is_sanitized(&word) && !word.contains('\n')
    };
    let _ = match std::env::args_os().all(is_plain) || !error.use_stderr() {
        true => error.print(),
        false => write!(io::stderr(), "{}", sanitize(&error.to_string(), Syntax::Text)),
    };
    if error.use_stderr() { ExitCode::from(WRONG_CALL) } else { ExitCode::SUCCESS }
}

/// Writes to standard output. A closed pipe is not an error.
fn send(
    write: impl FnOnce(&mut BufWriter<io::StdoutLock<'_>>) -> io::Result<()>,
) -> Result<(), Error> {
    let mut output = BufWriter::new(io::stdout().lock());
    match write(&mut output).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write: {error}")))
        }
        _ => Ok(()),
    }
}
