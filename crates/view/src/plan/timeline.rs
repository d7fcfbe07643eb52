//! Finds a plan in the timeline of its new run.

use std::collections::BTreeSet;
use std::sync::Arc;

use flushline_trace::plan::{Plan, PlanVerdict};
use flushline_trace::{Event, EventId, Note, Severity, Status};

use super::{ASSUMPTION, Item, PlanSummary, Section, SectionKind};
use crate::path::NotificationPath;
use crate::prose::with_code;
use crate::{Ending, Headline, LaneId, Remark, StepId, Story, Timeline, Tone};

/// What a timeline keeps of a plan.
#[derive(Debug)]
pub(crate) struct PlanIndex {
    summary: PlanSummary,
    /// The results that change or fail because of the edit.
    caused: BTreeSet<usize>,
}

/// The place of an item in a [`PlanSummary`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ItemId {
    section: usize,
    item: usize,
}

/// Why a step of a plan's run changes something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepChange {
    ByEdit,
    InEveryRun,
}

/// An item of a plan, tied to the steps that show it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ItemFocus {
    pub id: ItemId,
    pub links: Vec<Remark>,
    /// The step to select first.
    pub step: Option<StepId>,
}

impl SectionKind {
    /// Whether the edit causes the items of the section.
    pub fn is_caused(self) -> bool {
        !matches!(self, Self::EveryRun | Self::Gaps)
    }
}

impl PlanSummary {
    /// Every item in the order of the sections.
    pub fn items(&self) -> impl Iterator<Item = (ItemId, SectionKind, &Item)> {
        self.sections.iter().enumerate().flat_map(|(section, Section { kind, items })| {
            items.iter().enumerate().map(move |(item, it)| (ItemId { section, item }, *kind, it))
        })
    }

    pub fn item(&self, id: ItemId) -> Option<&Item> {
        self.sections.get(id.section)?.items.get(id.item)
    }

    /// The worst that the edit causes, if it causes anything.
    pub fn lead(&self) -> Option<ItemId> {
        self.items().find(|it| it.1.is_caused()).map(|it| it.0)
    }

    pub(crate) fn to_headline(&self) -> Headline {
        let tone = match self.verdict {
            PlanVerdict::Fails => Tone::Stopped,
            PlanVerdict::Stale => Tone::Finding(Severity::Error),
            PlanVerdict::Changes => Tone::Handler(Ending::Ran),
            _ => Tone::NothingNotified,
        };
        let lead = self.lead().and_then(|id| self.item(id));
        let at = lead.and_then(|it| it.because.first().map(|note| &note.at).or(it.at.as_ref()));
        Headline {
            tone,
            undecided: self.verdict == PlanVerdict::Unproven,
            title: self.headline.clone(),
            detail: ASSUMPTION.into(),
            at: at.cloned(),
        }
    }
}

impl Timeline {
    /// The timeline of a plan's new run. It opens on what the edit changes.
    pub fn of_plan(plan: Plan) -> Self {
        let summary = PlanSummary::new(&plan);
        Self::of_plan_in_words(plan, summary)
    }

    /// Like [`Self::of_plan`], for a caller that has masked the summary.
    pub fn of_plan_in_words(plan: Plan, summary: PlanSummary) -> Self {
        let of_items = summary.items().filter(|it| it.1.is_caused()).flat_map(|it| &it.2.events);
        let caused = of_items.chain(&plan.changes.caused).map(|id| id.0).collect();
        let mut timeline = Self::new(plan.trace);
        timeline.plan = Some(Arc::new(PlanIndex { summary, caused }));
        timeline
    }

    /// The plan whose new run this is.
    pub fn plan(&self) -> Option<&PlanSummary> {
        Some(&self.plan.as_ref()?.summary)
    }

    /// `None` if the step changes nothing on the hosts that are shown, or if this is no plan.
    pub fn step_change(&self, id: StepId) -> Option<StepChange> {
        self.plan.as_ref()?;
        let changes = |it: &Event| it.status == Some(Status::Changed) || it.changed_if.is_some();
        match self.events(id).any(|(event, _)| self.is_caused(event)) {
            true => Some(StepChange::ByEdit),
            false => self.results(id).any(changes).then_some(StepChange::InEveryRun),
        }
    }

    /// The words after a step's name that tell it from what the edit causes, or else its delegation.
    pub fn step_note(&self, id: StepId) -> Option<String> {
        let is_usual = self.step_change(id) == Some(StepChange::InEveryRun);
        match (self.delegation(id), is_usual) {
            (Some(delegation), true) => Some(format!("{delegation}, in every run")),
            (None, true) => Some("in every run".to_owned()),
            (delegation, false) => delegation,
        }
    }

    /// The plan's items that a step has a part in.
    pub fn items_of_step(&self, id: StepId) -> impl Iterator<Item = (ItemId, &Item)> {
        let items = self.plan().into_iter().flat_map(PlanSummary::items);
        let events = self.step(id).events.clone();
        items
            .filter(move |it| it.2.events.iter().any(|event| events.contains(&event.0)))
            .map(|(id, _, item)| (id, item))
    }

    /// The steps that the edit changes, those that decide the fates of their notifications, and
    /// the last step of a run that is aborted.
    pub(crate) fn steps_of_edit(&self) -> Vec<StepId> {
        let changed =
            self.step_ids().filter(|id| self.step_change(*id) == Some(StepChange::ByEdit));
        let paths = self.lanes().flat_map(|(_, lane)| &lane.paths);
        let paths = paths.filter(|path| self.sender(path).is_some_and(|it| self.is_caused(it)));
        let followed =
            paths.flat_map(|path| path.steps(self).chain(self.cause(path).and_then(|it| it.step)));
        let abort = self.step_ids().next_back().filter(|_| self.trace().error.is_some());
        changed.chain(followed).chain(abort).collect()
    }

    /// The item's chain, and the story of the notification that the chain follows.
    pub(crate) fn item_focus(&self, id: ItemId) -> Option<(ItemFocus, Option<Story>)> {
        let item = self.plan()?.item(id)?;
        let followed = self.path_of_item(item);
        let own = self.step_of(item.events.first().copied());
        let link = |note: &Note| {
            let step = own.filter(|id| self.step(*id).at == note.at);
            let step = step.or_else(|| self.step_at(&note.at, followed.map(|it| it.1)));
            Remark::new(with_code(&note.text)).at(&note.at).on(step)
        };
        let links = item.because.iter().map(link).collect();
        let story = followed.map(|(lane, path)| self.story_of(lane, path));
        let step = story.as_ref().map(|it| it.end).or(own);
        Some((ItemFocus { id, links, step }, story))
    }

    /// The notification that runs the item's handler, or else the worst that its task misses.
    fn path_of_item(&self, item: &Item) -> Option<(LaneId, &NotificationPath)> {
        let event = Some(*item.events.first()?);
        let paths =
            || self.lanes().flat_map(|(id, it)| it.paths.iter().map(move |path| (id, path)));
        let is_caused = |path| self.sender(path).is_some_and(|it| self.is_caused(it));
        let ran = paths().filter(|it| it.1.result == event).min_by_key(|it| !is_caused(it.1));
        let missed = paths().filter(|it| self.sender(it.1) == event && !it.1.ending.has_run());
        let is_stale = item.mark == super::Mark::Stale;
        ran.or_else(|| missed.filter(|_| is_stale).max_by_key(|it| it.1.ending))
    }

    fn sender(&self, path: &NotificationPath) -> Option<EventId> {
        self.event(Some(path.notify))?.source
    }

    fn is_caused(&self, event: EventId) -> bool {
        self.plan.as_ref().is_some_and(|plan| plan.caused.contains(&event.0))
    }
}
