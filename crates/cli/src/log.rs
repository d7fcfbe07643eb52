//! The file that `--from-log` names.

use std::fs::File;
use std::io::{self, Read};

use flushline::log::Reading;
use flushline::{Error, ReadError};

use crate::disk::Disk;
use crate::input::{Input, Source};

const MAX_MEBIBYTES: u64 = 256;

pub(crate) struct Log {
    pub(crate) name: String,
    text: String,
}

impl Log {
    pub(crate) fn read(
        path: Option<&str>,
        entry: &str,
        disk: &Disk,
    ) -> Result<Option<Self>, Error> {
        let Some(path) = path else { return Ok(None) };
        if path == "-" && entry == "-" {
            return Err(Error::new("standard input can be the entry or the log, but not both"));
        }
        let name = if path == "-" { "<stdin>" } else { path }.to_owned();
        let unreadable =
            |why: io::Error| Error::new(format!("the log {name} cannot be read: {why}"));
        if path != "-" && disk.is_outside(&Source::spell(path)) {
            return Err(unreadable(io::Error::other(ReadError::Outside)));
        }
        let source: Box<dyn Read> = match path {
            "-" => Box::new(io::stdin()),
            _ => Box::new(File::open(path).map_err(unreadable)?),
        };
        let mut bytes = Vec::new();
        let read = source.take((MAX_MEBIBYTES << 20) + 1).read_to_end(&mut bytes);
        if read.map_err(unreadable)? as u64 > MAX_MEBIBYTES << 20 {
            return Err(Error::new(format!("the log {name} is over {MAX_MEBIBYTES} MiB")));
        }
        Ok(Some(Self { text: decode(&bytes), name }))
    }

    pub(crate) fn follow(&self, input: &Input<'_>) -> Result<Reading, Error> {
        input.with_files(|files| {
            flushline::read_log(files, &input.entry, &input.scenario, &self.text)
        })
    }
}

/// PowerShell redirects into UTF-16, and a command's output may hold any bytes.
fn decode(bytes: &[u8]) -> String {
    flushline::decode(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes).into_owned())
}
