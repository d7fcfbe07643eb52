//! The file that `--from-log` names, or the log in a paste.

use std::fs::File;
use std::io::{self, Read};

use flushline::log::Reading;
use flushline::paste::Use;
use flushline::{Error, ReadError};

use crate::disk::Disk;
use crate::input::{Input, Source};
use crate::output;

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

    /// The log in a paste, if it is a log of the pasted files.
    pub(crate) fn pasted(source: &Source, input: &Input<'_>) -> Option<Self> {
        let Source::PipedProject(paste) = source else { return None };
        let part = paste.parts.iter().find(|part| part.used_as == Use::Log)?;
        // Empty lines above the log give its lines the numbers that they have in the paste.
        let text = "\n".repeat(part.first_line as usize - 1) + paste.log.as_ref()?;
        let log = Self { name: "<stdin>".into(), text };
        let why = match log.follow(input) {
            Ok(Reading { report, trace, .. }) if report.matched > 0 => {
                let hosts = match &trace.hosts[..] {
                    [host] => host.to_string(),
                    hosts => format!("{} hosts", hosts.len()),
                };
                output::tell("note", &format!("the run follows the pasted log, on {hosts}"));
                return Some(log);
            }
            Ok(_) => "none of its results matches a task".to_owned(),
            Err(error) => error.to_string(),
        };
        output::tell("note", &format!("the pasted log is not used: {why}"));
        None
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
