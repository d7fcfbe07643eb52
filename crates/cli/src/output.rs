//! Standard output.

use std::io::{self, BufWriter, IsTerminal, Write};

use flushline::Error;
use flushline_view::text::Options;
use serde::Serialize;

use crate::args::Format;

/// Prints `result` as JSON, or as `render` words it. A reader that leaves early is no error.
pub(crate) fn print<T: Serialize>(
    result: &T,
    render: impl FnOnce(&T, &Options) -> String,
    format: Format,
    all: bool,
) -> Result<(), Error> {
    let mut output = BufWriter::new(io::stdout().lock());
    let written = match format {
        Format::Json => serde_json::to_writer(&mut output, result)
            .map_err(io::Error::from)
            .and_then(|()| writeln!(output)),
        Format::Text => {
            let colour = io::stdout().is_terminal()
                && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty());
            output.write_all(render(result, &Options { colour, all }).as_bytes())
        }
    };
    match written.and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write: {error}")))
        }
        _ => Ok(()),
    }
}
