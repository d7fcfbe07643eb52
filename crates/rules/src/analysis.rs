//! The result of analyzing one entry.

use std::collections::BTreeSet;
use std::sync::Arc;

use flushline_source::Location;
use flushline_source::origin::Secret;
use flushline_trace::{
    EventKind, Finding, Fix, Gap, GapKind, Reads, Severity, Status, SymbolicTrace,
};
use indexmap::IndexSet;

use crate::candidate::Cause;

#[derive(Default)]
pub struct Analysis {
    pub proven: Vec<Proven>,
    pub gaps: IndexSet<Gap>,
    /// Whether the engine got as far as a play.
    pub has_loaded: bool,
    pub files: BTreeSet<Arc<str>>,
    pub tasks: BTreeSet<Location>,
    /// The tasks and plays that at least one host reached.
    pub reached: BTreeSet<Location>,
    pub handlers: BTreeSet<Location>,
    pub reads: Reads,
    pub secrets: IndexSet<Secret>,
}

pub struct Proven {
    pub cause: Cause,
    pub finding: Finding,
    pub rank: Rank,
    pub is_ignored: bool,
    /// A fix that has not been verified yet.
    pub proposal: Option<Fix>,
    /// The index of the work list piece that proved it.
    pub(crate) piece: usize,
}

impl Proven {
    pub fn key(&self) -> (Cause, bool) {
        (self.cause.clone(), self.is_ignored)
    }
}

/// Among findings with the same cause, the one with the lowest rank is reported.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub(crate) severity: Severity,
    pub(crate) spares_services: bool,
    /// How far its witness is from the defaults.
    pub(crate) cost: u32,
}

impl Analysis {
    /// Merges the partial results for one entry. The gaps keep the order of `parts`.
    pub fn join(parts: Vec<Self>) -> Self {
        let mut whole = Self::default();
        parts.into_iter().for_each(|part| whole.absorb(part));
        let mut seen = IndexSet::new();
        whole.proven.sort_by_key(|it| it.piece);
        whole.proven.retain(|it| seen.insert(it.key()));
        whole
    }

    pub fn absorb(&mut self, part: Self) {
        self.proven.extend(part.proven);
        self.gaps.extend(part.gaps);
        self.has_loaded |= part.has_loaded;
        self.files.extend(part.files);
        self.tasks.extend(part.tasks);
        self.reached.extend(part.reached);
        self.handlers.extend(part.handlers);
        self.reads.extend(part.reads);
        self.secrets.extend(part.secrets);
    }

    pub(crate) fn add(&mut self, proven: Proven, piece: usize, emit: &mut dyn FnMut(&Proven)) {
        emit(&proven);
        self.proven.push(Proven { piece, ..proven });
    }

    /// Adds the files, tasks and gaps of an exploration.
    pub(crate) fn add_coverage(&mut self, exploration: &SymbolicTrace, is_main: bool) {
        let SymbolicTrace { trace, steps, .. } = exploration;
        self.has_loaded |= !trace.events.is_empty();
        self.files.extend(trace.files.iter().cloned());
        self.tasks.extend(exploration.tasks.iter().cloned());
        self.handlers.extend(trace.handlers.iter().map(|handler| handler.at.clone()));
        self.reads.extend(exploration.reads.iter().cloned());
        self.secrets.extend(trace.secrets.iter().cloned());
        let mut play = None;
        for event in &trace.events {
            if event.kind == EventKind::Play {
                play = Some(&event.at);
            } else {
                self.reached.extend(play.take().into_iter().chain([&event.at]).cloned());
            }
        }
        let refusal =
            trace.error.clone().map(|it| Gap::new(GapKind::InvalidFile, it).hiding_tasks());
        let gaps = trace.gaps.iter().cloned().chain(refusal);
        // An extra scenario changes the hosts or fails a task, which causes gaps of its own.
        self.gaps.extend(
            gaps.filter(|gap| is_main || (gap.fails_check() && gap.kind != GapKind::NoHosts)),
        );
        if steps.iter().flat_map(|step| &step.task).any(|task| task.is_assumed) && !is_main {
            return;
        }
        let failures = trace.events.iter().zip(steps).filter(|(event, step)| {
            event.status == Some(Status::Failed)
                && event.kind != EventKind::Handler
                && step.task.as_ref().is_some_and(|task| !task.is_assumed && !task.is_rescued)
                && trace.gaps.iter().all(|gap| gap.at != event.at)
        });
        self.gaps.extend(failures.map(|(event, _)| {
            let why = event.reason.as_deref().unwrap_or_default();
            let text = format!("what follows this task is not checked, because it fails: {why}");
            Gap::new(GapKind::Failure, event.at.note(text)).hiding_tasks()
        }));
    }
}
