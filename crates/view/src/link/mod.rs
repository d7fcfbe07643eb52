//! Permalinks: a project, a run of it and the verdict, all in the fragment of a URL.
//!
//! The crate's README specifies the format. Users keep links, so a released format never changes.
//! The reader shares no code with the compressor, so a program that only reads does not link it.

mod deployed;
mod error;
mod frame;
mod percent;
mod records;
mod selection;
mod verdict;

use flushline_source::MemoryFiles;

use crate::Setup;
pub use deployed::Deployed;
pub use error::{Error, Fault};
pub use flushline_trace::Site;
pub use selection::{FindingMark, Selection, StepMark};
pub use verdict::{Found, Missed, Verdict};

/// Chats cut longer links.
pub const CHAT_LENGTH: usize = 2_000;
/// Above this length, users are advised to send a file instead.
pub const LONG_LENGTH: usize = 32_000;
/// The most that a link may inflate to.
pub const MAX_BYTES: usize = 8 << 20;

/// The notice for a link that [is cut down](Link::is_cut_down).
pub const CUT_DOWN: &str = "This link holds a copy that is cut down to one finding. It leaves out \
    other tasks, variables and hosts, so its line numbers are not those of the sender's project.";

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Link {
    pub files: MemoryFiles,
    /// What is checked. The witness of a selected finding adds to it.
    pub setup: Setup,
    /// Whether it opens on a second run, which follows one under the setup.
    pub again: bool,
    /// Whether it has only what one finding needs. Its line numbers then differ from the sender's.
    pub is_cut_down: bool,
    /// If set, it opens on the plan of deploying `files` on hosts that have this revision.
    pub deployed: Option<Deployed>,
    pub verdict: Verdict,
    pub selection: Selection,
}

impl Link {
    /// What follows the `#`. It ends in a letter or a digit.
    pub fn fragment(&self) -> Result<String, Error> {
        let payload = frame::seal(&records::write(self)?);
        Ok(format!("v{FORMAT}.{payload}{}", self.selection))
    }

    /// Reads a URL or its fragment, even after a chat or mail program has wrapped or encoded it.
    pub fn read(text: &str) -> Result<Self, Error> {
        let (format, rest) = split_format(text).ok_or(Fault::NoLink)?;
        if format != FORMAT {
            return Err(if format > FORMAT { Fault::Newer } else { Fault::Damaged }.into());
        }
        let mut rest: String = rest.split_whitespace().collect();
        // Some chats encode the whole fragment once more.
        if !rest.contains('&') {
            rest = percent::decode(&rest);
        }
        let (payload, fields) = rest.split_once('&').unwrap_or((&rest, ""));
        let (body, fault) = frame::open(&percent::decode(payload));
        let mut link = Self::default();
        let read = records::read(&body, &mut link);
        link.selection = Selection::read(fields, link.selection);
        match fault.or(read.err()) {
            // A link can hold files as they were pasted.
            None => {
                let old = link.deployed.as_mut().map(|it| &mut it.files);
                for files in old.into_iter().chain([&mut link.files]) {
                    *files = flushline_source::unwrap_pasted_files(files);
                }
                Ok(link)
            }
            Some(fault) => Err(Error { fault, saved: link.files }),
        }
    }
}

/// Whether a URL or a fragment looks like a link, even a damaged one or one of another format.
pub fn is_link(text: &str) -> bool {
    split_format(text).is_some()
}

fn split_format(text: &str) -> Option<(u32, &str)> {
    let after = |mark| after_format(text.split_once(mark)?.1);
    after("#").or_else(|| after_format(text)).or_else(|| after("%23"))
}

fn after_format(fragment: &str) -> Option<(u32, &str)> {
    let rest = fragment.trim_start().strip_prefix('v')?;
    let (number, rest) =
        rest.split_at(rest.find(|it: char| !it.is_ascii_digit()).unwrap_or(rest.len()));
    // A link may be cut even before its dot.
    let dotted = [".", "%2E", "%2e"].iter().find_map(|dot| rest.strip_prefix(dot));
    let rest = dotted.or(rest.trim().is_empty().then_some(""))?;
    Some((number.parse().ok()?, rest))
}
