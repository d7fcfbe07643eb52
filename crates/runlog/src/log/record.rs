//! A run as its log records it, before it is matched with a project.

use std::collections::BTreeMap;

use flushline_trace::Status;
use indexmap::IndexSet;

/// An index into [`Record::hosts`].
pub(super) type Host = usize;

#[derive(Clone, Default)]
pub(super) struct Record {
    pub(super) first_line: u32,
    pub(super) last_line: u32,
    /// In order of appearance.
    pub(super) hosts: IndexSet<String>,
    /// One for each batch.
    pub(super) plays: Vec<Play>,
    pub(super) sections: Vec<Section>,
    pub(super) recap: Option<Recap>,
    /// The error that ends a log with no recap.
    pub(super) error: Option<(u32, String)>,
    pub(super) release: Option<String>,
    pub(super) is_dry_run: bool,
}

#[derive(Clone)]
pub(super) struct Play {
    /// Absent if the log begins after its header.
    pub(super) name: Option<String>,
    pub(super) line: u32,
}

/// A task's header and the results under it.
#[derive(Clone)]
pub(super) struct Section {
    pub(super) name: String,
    pub(super) is_handler: bool,
    pub(super) line: u32,
    pub(super) play: usize,
    /// The task's file and line on the machine that ran it.
    pub(super) path: Option<(String, u32)>,
    pub(super) results: Vec<Outcome>,
    /// Whether a loop printed `...ignoring`, which does not say which host it is about.
    pub(super) ignores: bool,
}

#[derive(Clone)]
pub(super) struct Outcome {
    pub(super) host: Host,
    pub(super) line: u32,
    pub(super) status: Status,
    pub(super) items: Vec<Status>,
    pub(super) included: Vec<String>,
    /// The line for the task as a whole has been read, so no item follows.
    pub(super) is_closed: bool,
}

#[derive(Clone, Default)]
pub(super) struct Recap {
    pub(super) line: u32,
    /// The sum over all hosts, as is `skipped`.
    pub(super) ok: usize,
    pub(super) skipped: usize,
    pub(super) failures: BTreeMap<Host, Failures>,
}

/// What the recap counts for one host.
#[derive(Clone, Copy, Default)]
pub(super) struct Failures {
    /// The tasks that failed, with those that were rescued or ignored.
    pub(super) failed: usize,
    pub(super) ignored: usize,
    pub(super) is_unreachable: bool,
}

impl Failures {
    /// Takes the next failure. An unreachable host does nothing afterwards, so that comes last.
    pub(super) fn take(&mut self) -> Option<Status> {
        if self.failed > 0 {
            self.failed -= 1;
            return Some(Status::Failed);
        }
        std::mem::take(&mut self.is_unreachable).then_some(Status::Unreachable)
    }
}

/// The results that Ansible was told not to print, or may have been.
#[derive(Clone, Copy)]
pub(super) struct Hidden {
    pub(super) ok: bool,
    pub(super) skipped: bool,
}

impl Record {
    pub(super) fn results(&self) -> impl Iterator<Item = &Outcome> {
        self.sections.iter().flat_map(|section| &section.results)
    }

    pub(super) fn is_cut_at_start(&self) -> bool {
        self.plays.first().is_some_and(|play| play.name.is_none())
    }

    /// Whether the log may have been cut before further items of this result, or its `...ignoring`.
    pub(super) fn may_cut(&self, section: usize, result: &Outcome) -> bool {
        let is_last_word = result.status == Status::Failed && result.line == self.last_line;
        self.recap.is_none()
            && self.error.is_none()
            && section + 1 == self.sections.len()
            && (!result.is_closed || is_last_word)
    }

    pub(super) fn shows_a_failure(&self) -> bool {
        self.results().any(|it| rank(it.status) >= rank(Status::Failed))
    }

    /// The failures that only the recap counts, because `display_failed_stderr` has sent their
    /// lines to standard error.
    pub(super) fn unshown_failures(&self) -> BTreeMap<Host, Failures> {
        let is_whole = !self.is_cut_at_start();
        let recap = self.recap.as_ref().filter(|_| is_whole && !self.shows_a_failure());
        recap.map(|it| it.failures.clone()).unwrap_or_default()
    }

    /// Without a recap to count them, a kind of result that never appears may be hidden.
    pub(super) fn hidden(&self) -> Hidden {
        let shows = |status| {
            let is_it = |it: &Outcome| it.status == status || it.items.contains(&status);
            self.results().any(|it| it.included.is_empty() && is_it(it))
        };
        // The recap counts changes, ignored failures and each included file as ok too.
        let counted = self.sections.iter().flat_map(|section| {
            section.results.iter().map(|it| match it.status {
                Status::Changed | Status::Ignored => 1,
                Status::Failed | Status::Unreachable => usize::from(section.ignores),
                _ => it.included.len(),
            })
        });
        let unshown = self.unshown_failures().into_values().map(|it| it.ignored);
        let counted = counted.chain(unshown).fold(0, usize::saturating_add);
        let recap = self.recap.as_ref();
        Hidden {
            ok: !shows(Status::Ok) && recap.is_none_or(|it| it.ok > counted),
            skipped: !shows(Status::Skipped) && recap.is_none_or(|it| it.skipped > 0),
        }
    }
}

impl Section {
    pub(super) fn result(&self, host: Host) -> Option<&Outcome> {
        self.results.iter().find(|result| result.host == host)
    }

    /// Adds lines of a host to the result that the host has here, if it has one.
    pub(super) fn absorb(&mut self, lines: &Outcome) -> &mut Outcome {
        let index = self.results.iter().position(|it| it.host == lines.host).unwrap_or_else(|| {
            self.results.push(Outcome { items: Vec::new(), included: Vec::new(), ..*lines });
            self.results.len() - 1
        });
        let result = &mut self.results[index];
        if rank(lines.status) > rank(result.status) {
            (result.status, result.line) = (lines.status, lines.line);
        }
        result.items.extend(&lines.items);
        result.included.extend(lines.included.iter().cloned());
        result.is_closed = lines.is_closed;
        result
    }

    /// Whether another host has more items in this loop.
    pub(super) fn has_longer_loop_than(&self, result: &Outcome) -> bool {
        self.results.iter().any(|it| it.items.len() > result.items.len())
    }

    /// `...ignoring` follows the line that it is about, if the task as a whole has one.
    pub(super) fn ignore_failure(&mut self) {
        match self.results.iter_mut().max_by_key(|result| result.line) {
            Some(last) if last.is_closed && last.status == Status::Failed => {
                last.status = Status::Ignored
            }
            _ => self.ignores = true,
        }
    }

    pub(super) fn status(&self, result: &Outcome) -> Status {
        match result.status {
            Status::Failed if self.ignores => Status::Ignored,
            status => status,
        }
    }
}

/// The status of a loop is that of its item with the highest rank.
fn rank(status: Status) -> u8 {
    match status {
        Status::Skipped => 0,
        Status::Ok => 1,
        Status::Changed => 2,
        Status::Failed | Status::Ignored => 3,
        Status::Unreachable => 4,
    }
}
