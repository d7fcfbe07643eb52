//! A possible finding that a rule sees in one run, before a replay has proven it.

use std::sync::Arc;

use flushline_guard::Guard;
use flushline_source::{Location, Note};
use flushline_trace::{Assumption, Event, EventId, Finding, Fix, ScenarioPatch, Severity};
use itertools::Itertools;

use crate::{Project, Rule};

/// Candidates with one cause make one finding.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    rule: &'static str,
    key: String,
    /// Set if each task with the cause is to have a finding of its own.
    pub(crate) task: Option<Location>,
}

type FixBuilder = Box<dyn Fn(&Project<'_>) -> Option<Fix> + Send + Sync>;

pub(crate) struct Candidate {
    pub(crate) finding: Finding,
    pub(crate) cause: Cause,
    /// The locations that identify the same candidate in a replay.
    pub(crate) fingerprint: Vec<Location>,
    /// Among candidates with the same cause, one that affects a service is preferred.
    pub(crate) affects_service: bool,
    /// The condition under which the problem occurs.
    pub(crate) when: Guard,
    /// A replay that leaves something undecided still shows the fault if this implies `when`.
    pub(crate) premise: Guard,
    /// What must be added to the scenario before a replay shows the problem.
    pub(crate) needs: Option<ScenarioPatch>,
    /// Added to the witness without another replay, because it cannot change what comes before.
    pub(crate) implied: Option<Assumption>,
    /// A run in which no task changes shows it too, with an `implied` change.
    pub(crate) needs_no_change: bool,
    /// The note to add if another candidate with the same cause is reported instead.
    pub(crate) also_seen: Option<Note>,
    pub(crate) fix: Option<FixBuilder>,
    /// The finding takes its name and text from the replay, which is matched by fingerprint only.
    pub(crate) is_worded_by_replay: bool,
    /// Plays after the play of this event cannot undo the problem, so replays may stop there.
    pub(crate) settled_with: Option<EventId>,
    /// The problem is on this host, whatever the other hosts do. Replays may leave those out.
    pub(crate) host: Option<Arc<str>>,
    /// The newest release rejects the run because of it, so the witness must not use an older one.
    pub(crate) is_refusal: bool,
    /// It is lowered to a hint in a case that may be impossible on a real minion.
    pub(crate) needs_possible_case: bool,
    /// It keeps its level even if other cases lack it, because those do not reach its step.
    pub(crate) applies_only_where_reached: bool,
}

impl Candidate {
    /// The cause is the location `at`, unless [`Self::caused_by`] sets another.
    pub(crate) fn new(
        rule: &Rule,
        severity: Severity,
        name: &Arc<str>,
        at: &Location,
        when: Guard,
    ) -> Self {
        Self {
            finding: Finding::new(rule.name, severity, name.clone(), at.clone()),
            cause: Cause { rule: rule.name, key: at.to_string(), task: None },
            fingerprint: vec![at.clone()],
            affects_service: false,
            when,
            premise: when,
            needs: None,
            implied: None,
            needs_no_change: false,
            also_seen: None,
            fix: None,
            is_worded_by_replay: false,
            settled_with: None,
            host: None,
            is_refusal: false,
            needs_possible_case: false,
            applies_only_where_reached: false,
        }
    }

    pub(crate) fn settled_in_play_of(mut self, event: EventId) -> Self {
        self.settled_with = Some(event);
        self
    }

    pub(crate) fn on_host_of(self, event: &Event) -> Self {
        Self { host: event.host.clone(), ..self }
    }

    pub(crate) fn caused_by(mut self, key: impl ToString) -> Self {
        self.cause.key = key.to_string();
        self
    }

    /// Moves the finding to the line that the user must edit. The fingerprint does not change.
    pub(crate) fn placed_on(mut self, at: &Location) -> Self {
        self.finding.at = at.clone();
        self
    }

    pub(crate) fn message(mut self, text: impl Into<String>) -> Self {
        self.finding.message = text.into();
        self
    }

    /// Adds a note to the cause chain, and its location to the fingerprint.
    pub(crate) fn because(mut self, link: Note) -> Self {
        self.fingerprint.push(link.at.clone());
        self.pointing_to([link])
    }

    /// Adds notes to the cause chain, but not to the fingerprint.
    pub(crate) fn pointing_to(mut self, links: impl IntoIterator<Item = Note>) -> Self {
        self.finding.because.extend(links);
        self
    }

    pub(crate) fn advice(mut self, text: impl Into<String>) -> Self {
        self.finding.advice = text.into();
        self
    }

    pub(crate) fn affecting_service_if(self, affects_service: bool) -> Self {
        Self { affects_service, ..self }
    }

    pub(crate) fn given(self, premise: Guard) -> Self {
        Self { premise, ..self }
    }

    /// Makes the replay add these assumptions, if there are any, before it shows the problem.
    pub(crate) fn assuming(self, assumptions: Option<Vec<Assumption>>) -> Self {
        self.needing(
            assumptions
                .map(|assumptions| ScenarioPatch { assumptions, ..ScenarioPatch::default() }),
        )
    }

    pub(crate) fn needing(self, needs: Option<ScenarioPatch>) -> Self {
        Self { needs, ..self }
    }

    pub(crate) fn worded_by_replay(self) -> Self {
        Self { is_worded_by_replay: true, ..self }
    }

    pub(crate) fn also_seen_as(self, also_seen: Note) -> Self {
        Self { also_seen: Some(also_seen), ..self }
    }

    pub(crate) fn fix(
        self,
        propose: impl Fn(&Project<'_>) -> Option<Fix> + Send + Sync + 'static,
    ) -> Self {
        Self { fix: Some(Box::new(propose)), ..self }
    }

    /// Its fix, merged with the fixes of the `others` that have the same title. One cause may need
    /// an edit in several places.
    pub(crate) fn proposal<'s>(
        &self,
        others: impl Iterator<Item = &'s Self>,
        project: &Project<'_>,
    ) -> Option<Fix> {
        let propose =
            |candidate: &Self| candidate.fix.as_ref().filter(|_| project.wants_fixes)?(project);
        let mut fix = propose(self)?;
        for other in others.filter_map(propose) {
            if other.title == fix.title {
                fix.edits.extend(other.edits);
                fix.changes.extend(other.changes);
                fix = fix.for_review_if(other.needs_review);
            }
        }
        Some(Fix {
            edits: fix.edits.into_iter().sorted().dedup().collect_vec(),
            changes: fix.changes.into_iter().sorted().dedup().collect_vec(),
            ..fix
        })
    }
}
