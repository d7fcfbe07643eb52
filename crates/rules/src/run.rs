//! The ways in which rules walk a run.

use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::Guard;
use flushline_source::{Location, Note};
use flushline_trace::{
    EngineKind, Event, EventId, EventKind, Fate, Handler, HandlerId, HandlerTraits, Outline,
    PlayHandler, RunMode, Step, SymbolicTrace, TaskTraits,
};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use crate::Project;
use crate::work::is_restart;

#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub(crate) symbolic: &'a SymbolicTrace,
    pub(crate) engine: EngineKind,
    pub(crate) mode: RunMode,
    pub(crate) project: &'a Project<'a>,
    /// The same run on another release.
    pub(crate) on_release: &'a dyn Fn(&str) -> Option<Rc<SymbolicTrace>>,
    /// Set if only the candidates on these lines are wanted. A costly rule may skip the others.
    pub(crate) focus: Option<&'a [Location]>,
}

/// An event of the trace, with its ID and its symbolic step.
#[derive(Clone, Copy)]
pub(crate) struct EventRef<'a> {
    pub(crate) id: EventId,
    event: &'a Event,
    pub(crate) step: &'a Step,
}

/// One notification and one of its fates.
#[derive(Clone, Copy)]
pub(crate) struct Delivery<'a> {
    pub(crate) notification: EventRef<'a>,
    pub(crate) sender: EventRef<'a>,
    pub(crate) fate: &'a Fate,
    /// When it is sent and has this fate.
    pub(crate) when: Guard,
    pub(crate) flush: Option<EventRef<'a>>,
    /// The handler's result, or the loss.
    pub(crate) result: Option<EventRef<'a>>,
}

impl Deref for Run<'_> {
    type Target = SymbolicTrace;

    fn deref(&self) -> &SymbolicTrace {
        self.symbolic
    }
}

impl<'a> Deref for EventRef<'a> {
    type Target = &'a Event;

    fn deref(&self) -> &&'a Event {
        &self.event
    }
}

impl<'a> EventRef<'a> {
    pub(crate) fn traits(self) -> Option<&'a TaskTraits> {
        self.step.task.as_deref()
    }

    /// The name that the author wrote: a state's ID, or a task's name.
    pub(crate) fn label(self) -> &'a Arc<str> {
        self.event.id.as_ref().unwrap_or(&self.event.name)
    }

    pub(crate) fn as_handler(self) -> Option<&'a HandlerTraits> {
        self.step.handler.as_deref()
    }
}

impl Delivery<'_> {
    /// The name of a finding about this delivery, and the phrase for its message. For a topic,
    /// these are `web changed` and `'web changed' (handler 'restart nginx')`.
    pub(crate) fn subject(&self) -> (Arc<str>, String) {
        let text = &self.notification.name;
        match self.result.map(|result| &result.event.name) {
            Some(name) if !text.ends_with(&**name) => {
                (text.clone(), format!("'{text}' (handler '{name}')"))
            }
            name => (name.unwrap_or(text).clone(), format!("'{}'", name.unwrap_or(text))),
        }
    }

    /// The note "'TASK' notifies 'NAME'", which starts most cause chains.
    pub(crate) fn sending(&self) -> Note {
        self.sender.at.note(format!("'{}' notifies '{}'", self.sender.name, self.notification.name))
    }
}

impl<'a> Run<'a> {
    pub(crate) fn event_ref(self, id: EventId) -> EventRef<'a> {
        let SymbolicTrace { trace, steps, .. } = self.symbolic;
        EventRef { id, event: &trace.events[id.0], step: &steps[id.0] }
    }

    pub(crate) fn is_in_focus(self, at: &Location) -> bool {
        self.focus.is_none_or(|lines| lines.contains(at))
    }

    pub(crate) fn events(self) -> impl Iterator<Item = EventRef<'a>> {
        (0..self.steps.len()).map(move |index| self.event_ref(EventId(index)))
    }

    /// What follows on the same host, as far as the end of its play.
    pub(crate) fn after(self, start: EventRef<'a>) -> impl Iterator<Item = EventRef<'a>> {
        let next = move |event_ref: &EventRef<'a>| Some(self.event_ref(event_ref.step.next?));
        std::iter::successors(next(&start), next)
    }

    /// What came before on the same host, in any play, the latest first.
    pub(crate) fn before(self, end: EventRef<'a>) -> impl Iterator<Item = EventRef<'a>> {
        let previous =
            move |event_ref: &EventRef<'a>| Some(self.event_ref(event_ref.step.previous?));
        std::iter::successors(previous(&end), previous)
    }

    /// Like [`Self::after`], without the tasks that only change files and notify nothing.
    pub(crate) fn active_after(self, start: EventRef<'a>) -> impl Iterator<Item = EventRef<'a>> {
        let next = move |it: &EventRef<'a>| Some(self.event_ref(it.step.next_active?));
        std::iter::successors(next(&start), next)
    }

    /// Like [`Self::before`], without the tasks that only change files and notify nothing.
    pub(crate) fn active_before(self, end: EventRef<'a>) -> impl Iterator<Item = EventRef<'a>> {
        let previous = move |it: &EventRef<'a>| Some(self.event_ref(it.step.previous_active?));
        std::iter::successors(previous(&end), previous)
    }

    /// The handlers and their notifications that directly follow `start` on the same host.
    pub(crate) fn rest_of_flush(self, start: EventRef<'a>) -> impl Iterator<Item = EventRef<'a>> {
        self.after(start).take_while(|it| it.handler.is_some() || it.kind == EventKind::Notify)
    }

    /// Whether `inner` is in the role of `outer`, or in a role that this role has loaded.
    pub(crate) fn is_in_role_of(self, inner: EventRef<'_>, outer: EventRef<'_>) -> bool {
        let mut roles = self.trace.chain(inner.via).map(|origin| &origin.role).chain([&inner.role]);
        outer.role.is_some() && roles.any(|role| *role == outer.role)
    }

    pub(crate) fn deliveries(self) -> impl Iterator<Item = Delivery<'a>> {
        self.events().flat_map(move |notification| self.deliveries_of(notification))
    }

    pub(crate) fn deliveries_of(
        self,
        notification: EventRef<'a>,
    ) -> impl Iterator<Item = Delivery<'a>> {
        let fates = notification.event.fates.iter().zip(&notification.step.fates);
        fates.map(move |(fate, &when)| Delivery {
            notification,
            // A task whose notification aborts the run has no event of its own.
            sender: notification.source.map_or(notification, |id| self.event_ref(id)),
            fate,
            when,
            flush: fate.flush.map(|id| self.event_ref(id)),
            result: fate.event.map(|id| self.event_ref(id)),
        })
    }

    /// When a handler that `counts` runs after `start`, on its host and in its play.
    pub(crate) fn runs_after(
        self,
        start: EventRef<'a>,
        counts: impl Fn(EventRef<'a>) -> bool,
    ) -> Guard {
        let runs = self.after(start).filter(|it| it.as_handler().is_some() && counts(*it));
        self.logic.any(runs.map(|it| it.step.happens))
    }

    /// The tasks whose changes trigger a handler, through any chain. For a task, the task itself.
    pub(crate) fn causes_of(self, turn: EventRef<'a>) -> IndexSet<&'a Location> {
        let (mut tasks, mut handlers) = (IndexSet::new(), FxHashSet::default());
        let mut note = |step: EventRef<'a>, handlers: &mut FxHashSet<EventId>| match step.handler {
            Some(_) => handlers.insert(step.id),
            None => tasks.insert(&step.event.at),
        };
        note(turn, &mut handlers);
        if handlers.is_empty() {
            return tasks;
        }
        // No notification outlives its play.
        let in_play = self.before(turn).take_while(|it| it.step.next.is_some());
        for delivery in in_play.flat_map(|it| self.deliveries_of(it)) {
            if delivery.fate.event.is_some_and(|id| handlers.contains(&id)) {
                note(delivery.sender, &mut handlers);
            }
        }
        tasks
    }

    /// Whether a change of `task` makes this handler run, through any chain.
    pub(crate) fn triggers(self, task: EventRef<'a>, turn: EventRef<'a>) -> bool {
        let (mut open, mut seen) = (vec![task], FxHashSet::default());
        while let Some(sender) = open.pop() {
            let results = self
                .sent_by(sender)
                .flat_map(|it| self.deliveries_of(it))
                .filter_map(|it| it.result);
            open.extend(results.filter(|it| seen.insert(it.id)));
        }
        // The tasks that a handler includes share its notifications.
        let flush =
            self.before(turn).take_while(|it| it.handler.is_some() || it.kind == EventKind::Notify);
        let mut includes =
            flush.filter(|it| it.kind == EventKind::Include && it.handler == turn.handler);
        seen.contains(&turn.id) || includes.any(|it| seen.contains(&it.id))
    }

    /// Whether a notification may have effects that are not known. A `debug` handler has none.
    pub(crate) fn is_opaque(self, notification: EventRef<'a>) -> bool {
        notification.step.handler_effects.is_empty() && !self.only_prints(notification)
    }

    pub(crate) fn only_prints(self, notification: EventRef<'a>) -> bool {
        let prints = |handler: EventRef<'a>| {
            handler.module.as_deref() == Some("debug") && self.sent_by(handler).next().is_none()
        };
        !notification.fates.is_empty()
            && self.deliveries_of(notification).all(|it| it.result.is_some_and(prints))
    }

    pub(crate) fn handler(self, id: HandlerId) -> &'a Handler {
        &self.symbolic.trace.handlers[id.0]
    }

    /// The handlers of the play that contains this event.
    pub(crate) fn listed_at(self, event_ref: EventRef<'a>) -> &'a [PlayHandler] {
        let listing = self.symbolic.listings.iter().rfind(|listing| listing.play <= event_ref.id);
        listing.map_or(&[], |listing| &listing.handlers)
    }

    pub(crate) fn listed(self, delivery: &Delivery<'a>) -> Option<&'a PlayHandler> {
        let mut listed = self.listed_at(delivery.notification).iter();
        listed.find(|it| Some(it.handler) == delivery.fate.handler)
    }

    pub(crate) fn restarts(self, delivery: &Delivery<'a>) -> bool {
        self.listed(delivery).is_some_and(|listed| is_restart(&listed.work))
    }

    /// The outlines of the files that this run read.
    pub(crate) fn outlines(self) -> Vec<Rc<Outline>> {
        self.trace.files.iter().map(|file| self.project.outline(file)).collect()
    }

    /// The file that a step's role starts with, as far as the step's own chain shows.
    pub(crate) fn first_file_of_role(self, event_ref: EventRef<'a>) -> &'a str {
        let inside = self.symbolic.trace.chain(event_ref.via).take_while(|it| {
            it.role == event_ref.role
                && matches!(&*it.keyword, "import_tasks" | "include_tasks" | "include")
        });
        inside.last().map_or(&event_ref.event.at.file, |origin| &origin.at.file)
    }
}
