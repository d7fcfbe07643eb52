//! The state of a stepper except the selection: what is in focus, and the resulting rows.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::grid::HostId;
use crate::plan::{ItemFocus, ItemId};
use crate::{Detail, Evidence, LaneId, Remark, Row, RowKey, StepId, Story, Stretch, Timeline};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Layout {
    pub detail: Detail,
    pub host: Option<HostId>,
    pub story: Option<Story>,
    pub evidence: Option<Evidence>,
    /// The item of the plan that is in focus.
    pub item: Option<ItemFocus>,
    is_plan: bool,
    pub rows: Vec<Row>,
    open: BTreeSet<Stretch>,
    /// The folds that the last jump opened. The next jump closes them, or a few jumps would unfold
    /// the whole run.
    peeked: Vec<Stretch>,
}

impl Layout {
    /// The layout has no rows until [`Self::show`] is called.
    pub(super) fn new(story: Option<Story>, evidence: Option<Evidence>) -> Self {
        let (host, item, is_plan, rows, open, peeked) = Default::default();
        Self { detail: Detail::Handlers, host, story, evidence, item, is_plan, rows, open, peeked }
    }

    /// What the edit changes, with the worst of it in focus.
    pub(super) fn of_plan(timeline: &Timeline, lead: Option<ItemId>) -> Self {
        let (item, story) = lead.and_then(|id| timeline.item_focus(id)).unzip();
        let mut layout = Self { item, is_plan: true, ..Self::new(story.flatten(), None) };
        layout.show(timeline, Detail::Changes);
        layout
    }

    pub(super) fn chain(&self) -> &[Remark] {
        match (&self.evidence, &self.item, &self.story) {
            (Some(evidence), ..) => &evidence.links,
            (None, Some(item), _) => &item.links,
            (None, None, Some(story)) => &story.links,
            (None, None, None) => &[],
        }
    }

    /// The steps of the chain, in the order of the run.
    pub(super) fn links(&self) -> Vec<StepId> {
        self.chain().iter().filter_map(|link| link.step).sorted().collect()
    }

    pub(super) fn narrowest(&self) -> Option<Detail> {
        let chain = self.evidence.as_ref().map(|_| Detail::Chain);
        let chain = chain.or(self.is_plan.then_some(Detail::Changes));
        chain.or(self.story.as_ref().map(|story| Detail::Lane(story.lane)))
    }

    /// The step's row, or else the innermost fold that holds it, or else the row before it.
    pub(super) fn nearest(&self, step: StepId) -> usize {
        self.rows.partition_point(|row| row.key.stretch().first <= step).saturating_sub(1)
    }

    pub(super) fn show(&mut self, timeline: &Timeline, detail: Detail) {
        self.detail = detail;
        self.open.clear();
        self.peeked.clear();
        self.lay_out(timeline);
    }

    pub(super) fn toggle(&mut self, timeline: &Timeline, fold: Stretch) {
        if !self.open.remove(&fold) {
            self.open.insert(fold);
        }
        // After a manual toggle, the next jump leaves the open folds as they are.
        self.peeked.clear();
        self.lay_out(timeline);
    }

    pub(super) fn is_peeking(&self) -> bool {
        !self.peeked.is_empty()
    }

    /// Opens the folds around a step, and closes those of the last jump.
    pub(super) fn peek(&mut self, timeline: &Timeline, step: StepId) {
        for fold in self.peeked.drain(..) {
            self.open.remove(&fold);
        }
        self.lay_out(timeline);
        while let Some(&Row { key: RowKey::Fold(fold), open: false, .. }) =
            self.rows.get(self.nearest(step))
            && fold.contains(step)
        {
            self.open.insert(fold);
            self.peeked.push(fold);
            self.lay_out(timeline);
        }
    }

    pub(super) fn focus(&mut self, timeline: &Timeline, lane: LaneId) {
        self.host = self.host.filter(|_| timeline.on_host(self.host).has_lane(lane));
        (self.evidence, self.item) = (None, None);
        self.story = Some(timeline.on_host(self.host).story(lane));
        self.refocus(timeline);
    }

    pub(super) fn focus_item(&mut self, timeline: &Timeline, id: ItemId) {
        let Some((item, story)) = timeline.item_focus(id) else { return };
        (self.evidence, self.item, self.story) = (None, Some(item), story);
        self.refocus(timeline);
    }

    /// Picks a host. A finding or an item stays in focus, and a handler's story is rebuilt for that host.
    pub(super) fn pick(&mut self, timeline: &Timeline, host: Option<HostId>) {
        self.host = host;
        if self.evidence.is_none() && self.item.is_none() {
            let seen = timeline.on_host(host);
            let kept = self.story.as_ref().map(|it| it.lane).filter(|lane| seen.has_lane(*lane));
            self.story =
                kept.or(seen.worst_lane().filter(|_| !self.is_plan)).map(|lane| seen.story(lane));
        }
        self.refocus(timeline);
    }

    fn refocus(&mut self, timeline: &Timeline) {
        match self.detail.is_narrow() {
            true => self.show(timeline, self.narrowest().unwrap_or(Detail::Handlers)),
            false => self.lay_out(timeline),
        }
    }

    fn lay_out(&mut self, timeline: &Timeline) {
        let story = self.story.iter().flat_map(|story| &story.links).filter_map(|link| link.step);
        let finding = self.evidence.as_ref().and_then(|evidence| evidence.step);
        let pinned: Vec<_> = story.chain(finding).chain(self.links()).collect();
        self.rows = timeline.on_host(self.host).rows_around(&pinned, self.detail, &self.open);
    }
}
