//! What the examination of one entry comes to.

use std::collections::BTreeSet;
use std::sync::Arc;

use flushline_order::Order;
use flushline_source::Location;
use flushline_trace::{EventKind, Finding, Fix, Gap, GapKind, Inspection, Reads, Severity, Status};
use indexmap::IndexSet;

use crate::suspicion::Cause;

#[derive(Default)]
pub struct Examination {
    pub proven: Vec<Proven>,
    pub gaps: IndexSet<Gap>,
    /// Whether the engine got as far as a play.
    pub has_loaded: bool,
    pub files: BTreeSet<Arc<str>>,
    pub tasks: BTreeSet<Location>,
    pub handlers: BTreeSet<Location>,
    pub reads: Reads,
}

pub struct Proven {
    pub cause: Cause,
    pub finding: Finding,
    pub rank: Rank,
    pub is_ignored: bool,
    /// A fix that has yet to be tried.
    pub proposal: Option<Fix>,
    /// Which piece of the work on its entry has proven it.
    pub(crate) piece: usize,
}

impl Proven {
    pub fn key(&self) -> (Cause, bool) {
        (self.cause.clone(), self.is_ignored)
    }
}

/// Of the findings with one cause, the lowest is reported.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub(crate) severity: Severity,
    pub(crate) is_slight: bool,
    /// How far its witness is from the defaults.
    pub(crate) cost: u32,
}

impl Examination {
    /// The whole, from what its parts have come to. The gaps of the first come first.
    pub fn join(parts: Vec<Self>) -> Self {
        let mut whole = Self::default();
        parts.into_iter().for_each(|part| whole.absorb(part));
        let mut seen = IndexSet::new();
        whole.proven.order_by(|it| it.piece);
        whole.proven.retain(|it| seen.insert(it.key()));
        whole
    }

    pub(crate) fn absorb(&mut self, part: Self) {
        self.proven.extend(part.proven);
        self.gaps.extend(part.gaps);
        self.has_loaded |= part.has_loaded;
        self.files.extend(part.files);
        self.tasks.extend(part.tasks);
        self.handlers.extend(part.handlers);
        self.reads.extend(part.reads);
    }

    pub(crate) fn add(&mut self, proven: Proven, piece: usize, hear: &mut dyn FnMut(&Proven)) {
        hear(&proven);
        self.proven.push(Proven { piece, ..proven });
    }

    /// The gaps and failures of a detour may be of our own making.
    pub(crate) fn take_stock(&mut self, exploration: &Inspection, is_main: bool) {
        let Inspection { trace, steps, .. } = exploration;
        self.has_loaded |= !trace.events.is_empty();
        self.files.extend(trace.files.iter().cloned());
        self.tasks.extend(exploration.tasks.iter().cloned());
        self.handlers.extend(trace.handlers.iter().map(|handler| handler.at.clone()));
        self.reads.extend(exploration.reads.iter().cloned());
        if !is_main {
            return;
        }
        self.gaps.extend(trace.gaps.iter().cloned());
        let refusal = trace.error.iter().map(|it| {
            Gap::new(GapKind::InvalidFile, it.at.note(format!("Ansible stops here: {}", it.text)))
                .hiding_tasks()
        });
        let failures = trace.events.iter().zip(steps).filter(|(event, step)| {
            event.status == Some(Status::Failed)
                && event.kind != EventKind::Handler
                && step.task.as_ref().is_some_and(|task| !task.is_assumed && !task.is_rescued)
        });
        let failures =
            failures.filter(|(event, _)| trace.gaps.iter().all(|gap| gap.at != event.at));
        self.gaps.extend(refusal.chain(failures.map(|(event, _)| {
            let why = event.reason.as_deref().unwrap_or_default();
            let note = event
                .at
                .note(format!("what follows this task is not checked, because it fails: {why}"));
            Gap::new(GapKind::Failure, note).hiding_tasks()
        })));
    }
}
