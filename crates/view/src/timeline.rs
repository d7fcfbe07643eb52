pub mod grid;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use flushline_trace::{Event, EventId, EventKind, Location, Origin, Status, Trace};
use itertools::Itertools;

use crate::fold::Section;
use crate::hosts::{HostId, Hosts};
use crate::lane::{self, Lane, LaneId};
use crate::plan::PlanIndex;
use crate::prose::{Prose, code, name, prose};

/// A trace, indexed by step, host and handler.
#[derive(Debug)]
pub struct Timeline {
    trace: Arc<Trace>,
    steps: Vec<Step>,
    pub hosts: Hosts,
    lanes: Vec<Arc<Lane>>,
    /// The lanes in which something happens, worst fate first.
    ranking: Vec<LaneId>,
    flushes: Vec<StepId>,
    pub(crate) sections: Vec<Section>,
    /// A cache of the timeline narrowed to each host.
    on_hosts: Vec<OnceLock<Timeline>>,
    /// Set if this is the new run of a plan.
    pub(crate) plan: Option<Arc<PlanIndex>>,
}

/// An index into [`Timeline::steps`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StepId(pub usize);

/// One task, on all the hosts that do it together.
#[derive(Clone, Debug)]
pub struct Step {
    /// As in the trace's JSON.
    pub number: u32,
    pub kind: EventKind,
    pub title: Arc<str>,
    pub role: Option<Arc<str>>,
    pub at: Location,
    /// Whether it is a handler or part of one.
    pub in_handler: bool,
    /// Whether it is a flush that the engine adds by itself.
    pub implicit: bool,
    /// Whether there is no host on which it is sure to happen.
    pub undecided: bool,
    pub play: StepId,
    pub(crate) events: Range<usize>,
}

impl Timeline {
    pub fn new(trace: Trace) -> Self {
        let steps = steps(&trace);
        let hosts = Hosts::new(&trace, &steps);
        let mut timeline = Self::without_lanes(Arc::new(trace), steps, hosts);
        timeline.lanes = lane::lanes(&timeline).into_iter().map(Arc::new).collect();
        timeline.ranking = (0..timeline.lanes.len()).map(LaneId).collect();
        timeline.on_hosts.resize_with(timeline.hosts.len(), OnceLock::new);
        timeline.with_flushes()
    }

    /// The run as one host saw it, or as all did. Steps and lanes keep their ids.
    pub fn on_host(&self, host: Option<HostId>) -> &Self {
        let cell = host.and_then(|host| Some((host, self.on_hosts.get(host.0)?)));
        cell.map_or(self, |(host, cell)| cell.get_or_init(|| self.narrowed_to(host)))
    }

    fn narrowed_to(&self, host: HostId) -> Self {
        let hosts = self.hosts.narrowed_to(host);
        let mut seen = Self::without_lanes(self.trace.clone(), self.steps.clone(), hosts);
        for id in self.step_ids() {
            let undecided = seen.results(id).all(|event| event.guard.is_some());
            seen.steps[id.0].undecided = undecided;
        }
        let mut ranking = Vec::new();
        for (id, lane) in self.lanes() {
            let narrowed = lane.narrowed_to(&seen, host);
            ranking.extend(narrowed.is_some().then_some(id));
            seen.lanes.push(narrowed.map_or_else(|| self.lanes[id.0].clone(), Arc::new));
        }
        ranking.sort_by_key(|id| seen.lane(*id).rank());
        Self { ranking, plan: self.plan.clone(), ..seen }.with_flushes()
    }

    fn without_lanes(trace: Arc<Trace>, steps: Vec<Step>, hosts: Hosts) -> Self {
        let (lanes, ranking, flushes, sections, on_hosts, plan) = Default::default();
        let timeline =
            Self { trace, steps, hosts, lanes, ranking, flushes, sections, on_hosts, plan };
        Self { sections: timeline.find_sections(), ..timeline }
    }

    fn with_flushes(self) -> Self {
        let is_written = |step: &Step| step.kind == EventKind::Flush && !step.implicit;
        let written = self.step_ids().filter(|id| is_written(self.step(*id)));
        let busy = self.lanes().flat_map(|(_, lane)| &lane.paths).filter_map(|it| it.flush);
        let flushes = written.filter(|id| self.takes_part(*id)).chain(busy).sorted().dedup();
        Self { flushes: flushes.collect(), ..self }
    }

    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub fn step(&self, id: StepId) -> &Step {
        &self.steps[id.0]
    }

    /// The lanes, worst fate first.
    pub fn lanes(&self) -> impl ExactSizeIterator<Item = (LaneId, &Lane)> + DoubleEndedIterator {
        self.ranking.iter().map(|id| (*id, self.lane(*id)))
    }

    /// The lanes whose handlers get a notification, worst fate first.
    pub fn notified_lanes(&self) -> impl DoubleEndedIterator<Item = (LaneId, &Lane)> {
        self.lanes().filter(|(_, lane)| lane.is_notified())
    }

    pub fn lane(&self, id: LaneId) -> &Lane {
        &self.lanes[id.0]
    }

    /// Whether the handler is notified or named on a host that is shown.
    pub fn has_lane(&self, id: LaneId) -> bool {
        self.ranking.contains(&id)
    }

    /// The explicit flushes and those that have something pending, in order.
    pub fn flushes(&self) -> &[StepId] {
        &self.flushes
    }

    /// Whether the step is for a host that is shown.
    pub(crate) fn takes_part(&self, id: StepId) -> bool {
        self.hosts.picked().is_none()
            || (self.section_of(id).is_some() && self.events(id).next().is_some())
    }

    /// The engine's note on a play, such as "batch 2 of 3".
    pub fn play_note(&self, id: StepId) -> Option<&str> {
        self.results(id).find(|event| event.kind == EventKind::Play)?.reason.as_deref()
    }

    /// Whether some host fails here, in a way that is not ignored.
    pub fn fails(&self, id: StepId) -> bool {
        self.results(id).any(is_failure)
    }

    /// Whether every host skips it.
    pub fn is_skipped(&self, id: StepId) -> bool {
        self.results(id).all(|event| event.status == Some(Status::Skipped))
    }

    pub(crate) fn step_ids(&self) -> impl DoubleEndedIterator<Item = StepId> + use<> {
        (0..self.steps.len()).map(StepId)
    }

    pub fn event(&self, id: Option<EventId>) -> Option<&Event> {
        self.trace.events.get(id?.0)
    }

    pub(crate) fn step_of(&self, event: Option<EventId>) -> Option<StepId> {
        let event = event?.0;
        let index = self.steps.partition_point(|step| step.events.end <= event);
        (index < self.steps.len()).then_some(StepId(index))
    }

    pub(crate) fn events(&self, id: StepId) -> impl Iterator<Item = (EventId, &Event)> {
        let events = self.step(id).events.clone().map(|it| (EventId(it), &self.trace.events[it]));
        events.filter(|(_, event)| self.hosts.shows(event))
    }

    /// A step's events, except the notifications.
    pub fn results(&self, id: StepId) -> impl Iterator<Item = &Event> {
        self.events(id).map(|(_, event)| event).filter(|event| event.kind != EventKind::Notify)
    }

    /// The statement that passed down the condition that skipped an event.
    pub(crate) fn inherited_from(&self, event: &Event) -> Option<&Origin> {
        self.trace.origins.get(event.skipped_by.as_ref()?.inherited_from?.0)
    }
}

/// "`import_role: runtime` in role validate", or "a block".
pub(crate) fn describe(origin: &Origin) -> Prose {
    prose![
        match origin.target {
            Some(_) => prose![code(&statement(origin))],
            None => prose![format!("a {}", origin.keyword)],
        },
        origin.role.as_deref().map(|role| prose![" in role ", name(role)]),
    ]
}

pub(crate) fn is_failure(event: &Event) -> bool {
    matches!(event.status, Some(Status::Failed | Status::Unreachable))
}

/// `import_role: runtime`, or `block`.
pub(crate) fn statement(origin: &Origin) -> String {
    match &origin.target {
        Some(target) => format!("{}: {target}", origin.keyword),
        None => origin.keyword.to_string(),
    }
}

fn steps(trace: &Trace) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut play = StepId(0);
    let mut start = 0;
    for events in trace.events.chunk_by(|one, next| one.step == next.step) {
        let lead = &events[0];
        if lead.kind == EventKind::Play {
            play = StepId(steps.len());
        }
        let implicit = lead.kind == EventKind::Flush && lead.module.is_none();
        steps.push(Step {
            number: lead.step,
            kind: lead.kind,
            title: title(trace, lead),
            role: lead.role.clone().filter(|_| lead.kind != EventKind::Lost),
            at: lead.at.clone(),
            in_handler: lead.handler.is_some() && lead.kind != EventKind::Lost,
            implicit,
            undecided: events.iter().all(|it| it.guard.is_some() || it.kind == EventKind::Notify),
            play,
            events: start..start + events.len(),
        });
        start += events.len();
    }
    steps
}

fn title(trace: &Trace, lead: &Event) -> Arc<str> {
    match lead.kind {
        EventKind::Import => {
            let origin = trace.origins.iter().find(|origin| origin.at == lead.at);
            origin.map_or_else(|| lead.name.clone(), |origin| statement(origin).into())
        }
        EventKind::Lost => format!("End of the {}", trace.terms().play).into(),
        _ => label(lead),
    }
}

/// A step's name. A Salt state's label includes its ID and its function.
pub fn label(event: &Event) -> Arc<str> {
    match (&event.id, &event.function) {
        (Some(id), Some(function)) if *id == event.name => format!("{id} ({function})").into(),
        (Some(id), Some(function)) => format!("{id} ({function} {})", event.name).into(),
        _ => event.name.clone(),
    }
}
