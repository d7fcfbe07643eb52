//! Signs that the project is written for another release than the one that is simulated.

use std::cell::OnceCell;

use flushline_source::Note;

use crate::release::{Release, Switch};

pub(crate) struct VersionCheck {
    pub(crate) policy: MismatchPolicy,
    pub(crate) first_mismatch: OnceCell<VersionMismatch>,
}

impl VersionCheck {
    pub(super) fn new(policy: MismatchPolicy) -> Self {
        Self { policy, first_mismatch: OnceCell::new() }
    }

    pub(crate) fn report(&self, note: Note, switch: Option<Switch>, at_load: bool) {
        self.first_mismatch.get_or_init(|| VersionMismatch { note, switch, at_load });
    }

    pub(super) fn reason_to_stop(&self) -> Option<Note> {
        let mismatch = self.first_mismatch.get().filter(|_| self.policy == MismatchPolicy::Stop)?;
        Some(mismatch.note.clone())
    }
}

/// What to do when the project turns out to be written for another release.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MismatchPolicy {
    /// Fail as Ansible does, because the user asked for this release.
    Enforce,
    /// End the run, so that an older release can be tried.
    Stop,
    Ignore,
}

/// A sign that the project is written for another release.
pub(crate) struct VersionMismatch {
    pub(crate) note: Note,
    /// The switch that causes it, if one does.
    pub(crate) switch: Option<Switch>,
    pub(crate) at_load: bool,
}

impl VersionMismatch {
    pub(crate) fn holds_for_both(&self, one: Release, other: Release) -> bool {
        self.switch.is_some_and(|switch| one.has(switch) == other.has(switch))
    }
}
