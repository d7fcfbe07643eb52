//! Lets a delegate see the steps that other hosts delegate to it as its own.

use std::collections::BTreeMap;
use std::mem::replace;
use std::sync::Arc;

use flushline_source::Location;
use flushline_trace::units::ServiceHints;
use flushline_trace::{EventId, EventKind, GuardedEffect, Step, Trace};
use itertools::Itertools;

/// The results with an effect on each delegate, and their notifications, in order.
pub(super) fn steps_by_delegate(trace: &Trace, steps: &[Step]) -> BTreeMap<Arc<str>, Vec<EventId>> {
    let mut by_delegate = BTreeMap::<Arc<str>, Vec<EventId>>::new();
    for (index, event) in trace.events.iter().enumerate().take(steps.len()) {
        let result = event.source.filter(|_| event.kind == EventKind::Notify);
        let Some(hints) = &steps[result.map_or(index, |it| it.0)].hints else { continue };
        for delegate in
            hints.delegated_effects.iter().filter_map(|it| it.delegate.as_ref()).unique()
        {
            by_delegate.entry(delegate.clone()).or_default().push(EventId(index));
        }
    }
    by_delegate
}

/// What [`take_view_of`] has taken out of the steps.
pub(super) struct Originals(Vec<Original>);

struct Original {
    id: EventId,
    host_effects: Vec<GuardedEffect>,
    handler_effects: Vec<(Location, GuardedEffect)>,
    hints: Option<Box<ServiceHints>>,
}

/// Replaces the effects of these steps with their effects on `delegate`.
pub(super) fn take_view_of(
    delegate: &Arc<str>,
    ids: &[EventId],
    trace: &Trace,
    steps: &mut [Step],
) -> Originals {
    let is_there = |effect: &GuardedEffect| effect.delegate.as_ref() == Some(delegate);
    let swap = |id: &EventId| {
        let step = &mut steps[id.0];
        let hints = step.hints.take();
        let effects = hints.iter().flat_map(|it| &it.delegated_effects).filter(|it| is_there(it));
        let meant =
            hints.iter().flat_map(|it| &it.delegated_handler_effects).filter(|it| is_there(&it.1));
        let (mut effects, mut meant) =
            (effects.cloned().collect_vec(), meant.cloned().collect_vec());
        // One item of a loop may be delegated to the host itself.
        if trace.events[id.0].host.as_ref() == Some(delegate) {
            effects.splice(..0, step.host_effects.iter().cloned());
            meant.extend(step.handler_effects.iter().cloned());
        }
        Original {
            id: *id,
            host_effects: replace(&mut step.host_effects, effects),
            handler_effects: replace(&mut step.handler_effects, meant),
            hints,
        }
    };
    Originals(ids.iter().map(swap).collect())
}

impl Originals {
    pub(super) fn restore(self, steps: &mut [Step]) {
        for Original { id, host_effects, handler_effects, hints } in self.0 {
            let step = &mut steps[id.0];
            (step.host_effects, step.handler_effects, step.hints) =
                (host_effects, handler_effects, hints);
        }
    }
}
