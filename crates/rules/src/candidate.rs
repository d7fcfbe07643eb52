//! What a rule says of one run.

use std::sync::Arc;

use flushline_guard::Guard;
use flushline_source::{Location, Note};
use flushline_trace::{EventId, Finding, Fix, ScenarioPatch, Severity};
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
    /// The lines by which it is known again in a replay.
    pub(crate) fingerprint: Vec<Location>,
    /// Whether a service is affected, which makes it the best one to stand for its cause.
    pub(crate) affects_service: bool,
    /// When it goes wrong.
    pub(crate) when: Guard,
    /// A replay that leaves something undecided still shows the fault if this implies `when`.
    pub(crate) premise: Guard,
    /// What a replay needs as well before the fault can be seen in it.
    pub(crate) needs: Option<ScenarioPatch>,
    /// How it is mentioned if another candidate with its cause is the one that is reported.
    pub(crate) also_seen: Option<Note>,
    pub(crate) fix: Option<FixBuilder>,
    /// Its fingerprint is enough to know it by, so its name and words can be those of the replay.
    pub(crate) is_worded_by_replay: bool,
    /// No play after that of this event can undo the fault, so its replays may stop there.
    pub(crate) settled_with: Option<EventId>,
    /// The newest release refuses the run for it, so its witness must not move to an older one.
    pub(crate) is_refusal: bool,
    /// It is only a hint in a case that no real minion may have.
    pub(crate) needs_possible_case: bool,
    /// It keeps its level even if other cases do not have it, as those do not reach its step.
    pub(crate) applies_only_where_reached: bool,
}

impl Candidate {
    /// Its cause is the line that it sits on, unless it is given another.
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
            also_seen: None,
            fix: None,
            is_worded_by_replay: false,
            settled_with: None,
            is_refusal: false,
            needs_possible_case: false,
            applies_only_where_reached: false,
        }
    }

    pub(crate) fn settled_in_play_of(mut self, event: EventId) -> Self {
        self.settled_with = Some(event);
        self
    }

    pub(crate) fn caused_by(mut self, key: impl ToString) -> Self {
        self.cause.key = key.to_string();
        self
    }

    /// Moves it to the line that is to be edited, which a replay may not know of.
    pub(crate) fn placed_on(mut self, at: &Location) -> Self {
        self.finding.at = at.clone();
        self
    }

    pub(crate) fn message(mut self, text: impl Into<String>) -> Self {
        self.finding.message = text.into();
        self
    }

    /// A link of the chain, which a replay must show as well.
    pub(crate) fn because(mut self, link: Note) -> Self {
        self.fingerprint.push(link.at.clone());
        self.pointing_to([link])
    }

    /// Links that only help the reader.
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

    /// Its fix, joined with the like fixes of the `others` that have its cause, as one cause may
    /// take an edit in each place where it shows.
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
