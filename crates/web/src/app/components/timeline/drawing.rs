//! Caches the grid's model while only the selection changes.

use std::ops::Deref;
use std::rc::Rc;

use flushline_view::Move;
use flushline_view::grid::GridModel;
use yew::prelude::*;

use super::dialog::Topic;
use super::widths::Widths;
use crate::components::Store;
use crate::state::{Action, ShownRun};

/// Compares by identity, so that a component that is given the same one is not drawn again.
pub(super) struct Shared<T>(pub Rc<T>);

/// What all rows of one drawing share.
pub(super) struct Drawing {
    pub grid: GridModel,
    pub widths: Widths,
    /// The lines of the story's cause and of its effect, if both are shown.
    pub thread: Option<(usize, usize)>,
    pub open: Callback<Topic>,
    step: Callback<Move>,
}

/// A store that compares equal if only the selection differs.
#[derive(Clone)]
pub(super) struct Scene(pub Store);

impl Drawing {
    pub(super) fn new(store: &Store, width: usize, open: Callback<Topic>) -> Option<Self> {
        let ShownRun { timeline, stepper, baseline, .. } = store.run()?;
        let widths = Widths::new(stepper.view(timeline), stepper, baseline.is_some(), width);
        let (timeline, baseline) = (timeline.clone(), baseline.clone());
        let grid =
            GridModel::new(timeline, baseline, stepper.clone(), store.findings(), widths.limit);
        let thread = stepper.story().and_then(|story| {
            Some((grid.line_of(story.cause.as_ref()?.step?)?, grid.line_of(story.end)?))
        });
        Some(Self { grid, widths, thread, open, step: store.on(Action::Step) })
    }

    pub(super) fn on_click(&self, to: Move) -> Callback<MouseEvent> {
        self.step.reform(move |_| to)
    }

    /// Whether the handlers without a lane have a column to share.
    pub(super) fn has_others(&self) -> bool {
        !self.widths.compact && !self.grid.others().is_empty()
    }
}

impl PartialEq for Scene {
    fn eq(&self, other: &Self) -> bool {
        let baseline = |run: &ShownRun| run.baseline.as_ref().map(Rc::as_ptr);
        let (Some(one), Some(two)) = (self.0.run(), other.0.run()) else { return false };
        Rc::ptr_eq(&one.timeline, &two.timeline)
            && baseline(one) == baseline(two)
            && one.stepper.shares_layout_with(&two.stepper)
            && std::ptr::eq(self.0.findings(), other.0.findings())
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
