//! Standard output and standard error.

use std::io::{self, BufWriter, IsTerminal, Write};

use flushline::Error;
use flushline_view::text::Options;
use serde::Serialize;

use crate::args::Format;

/// Prints `result` as JSON, or as `render` words it.
pub(crate) fn print<T: Serialize>(
    result: &T,
    render: impl FnOnce(&T, &Options) -> String,
    format: Format,
    all: bool,
) -> Result<(), Error> {
    match format {
        Format::Json => send(|output| {
            serde_json::to_writer(&mut *output, result)?;
            writeln!(output)
        }),
        Format::Text => write(&render(result, &options(all))),
    }
}

pub(crate) fn options(all: bool) -> Options {
    let colour =
        io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty());
    Options { colour, all }
}

pub(crate) fn write(text: &str) -> Result<(), Error> {
    send(|output| output.write_all(text.as_bytes()))
}

/// Writes one line to standard error. With that closed there is nobody left to tell.
pub(crate) fn tell(label: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{label}: {}", message.replace(char::is_control, "\u{fffd}"));
}

/// A reader that leaves early is no error.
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
