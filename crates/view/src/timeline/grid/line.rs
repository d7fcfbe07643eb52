//! From a line of source to the steps that run it.

use flushline_trace::{EventKind, Location};

use crate::excerpt::extent;
use crate::{Step, StepId, Timeline};

/// A task in a file. It may run at many steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaskLine {
    first: StepId,
}

impl Timeline {
    /// The task that contains a line, for [`Move::ToLine`](crate::Move::ToLine). `None` if the run
    /// has no step for it. `text` is the file's text, which is needed to find the end of the task.
    pub fn task_on_line(&self, at: &Location, text: &str) -> Option<TaskLine> {
        let is_above =
            |step: &Step| is_written(step) && step.at.line <= at.line && step.at.file == at.file;
        let above = self.step_ids().filter(|id| is_above(self.step(*id)));
        let first = above.min_by_key(|id| at.line - self.step(*id).at.line)?;
        let Step { kind, at: start, .. } = self.step(first);
        // A play's lines include its tasks and handlers, and some of those have no step.
        let mut between = text.lines().take(at.line as usize).skip(start.line as usize);
        let is_nested =
            *kind == EventKind::Play && between.any(|line| line.trim_start().starts_with("- "));
        (!is_nested && extent(text, start.line).contains(&at.line)).then_some(TaskLine { first })
    }

    /// The steps that run a task, in order.
    pub fn steps_of(&self, task: TaskLine) -> impl Iterator<Item = StepId> {
        let first = self.step(task.first);
        self.step_ids().skip(task.first.0).filter(move |id| {
            let step = self.step(*id);
            step.at == first.at && is_written(step)
        })
    }
}

/// Whether the step has its own line. Implicit steps reuse the line of a play or a handler.
fn is_written(step: &Step) -> bool {
    !step.implicit && !matches!(step.kind, EventKind::Lost | EventKind::Facts)
}
