//! Finds the handlers that a task names but does not notify, and why it does not.

use std::sync::Arc;

use flushline_guard::Guard;
use flushline_jinja::Value;
use flushline_source::{Location, Note};
use flushline_trace::{
    Event, EventId, EventKind, Notifier, NotifierCause, Status, Trace, Unnotified,
};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::batch::Batch;
use crate::compile::Task;
use crate::syntax::{Action, Setting, one_or_many};
use crate::vars::Variables;

/// A handler's name and line.
type Handler = (Arc<str>, Location);

/// The silent notifiers of each handler on each host. A later play may still notify the handler.
#[derive(Default)]
pub(super) struct Candidates(IndexMap<(Handler, Arc<str>), Vec<Notifier>>);

impl Candidates {
    pub(super) fn finish(self, trace: &Trace) -> Vec<Unnotified> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let notified: FxHashSet<_> = notified_in(trace, 0..trace.events.len()).collect();
        let mut grouped = IndexMap::<_, Vec<Arc<str>>>::new();
        for (((name, at), host), notifiers) in self.0 {
            if !notified.contains(&(&at, &host)) {
                grouped.entry((name, at, notifiers)).or_default().push(host);
            }
        }
        grouped
            .into_iter()
            .map(|((name, at, notifiers), hosts)| Unnotified::new(name, at, hosts, notifiers))
            .collect()
    }
}

/// The line of each handler that these events notify, with the host.
fn notified_in(
    trace: &Trace,
    events: impl Iterator<Item = usize>,
) -> impl Iterator<Item = (&Location, &Arc<str>)> {
    events.flat_map(|id| {
        let event = &trace.events[id];
        event
            .fates
            .iter()
            .filter_map(|fate| Some((&trace.handlers[fate.handler?.0].at, event.host.as_ref()?)))
    })
}

/// The step that ends the host's play, if it stands above the task at `at` in the same file.
fn why_not_reached(trace: &Trace, ids: &[EventId], at: &Location) -> Option<Note> {
    let is_step = |it: &&Event| it.status.is_some() && it.kind != EventKind::Handler;
    let last = ids.iter().map(|id| &trace.events[id.0]).rfind(is_step)?;
    let text = match (last.kind, last.status?) {
        _ if last.at.file != at.file || last.at.line >= at.line => return None,
        (_, Status::Failed | Status::Unreachable) => format!("the host fails at '{}'", last.name),
        (EventKind::Meta, Status::Ok) => format!("the host's last step is '{}'", last.name),
        _ => return None,
    };
    Some(last.at.note(text))
}

impl Batch<'_, '_> {
    /// `events` are those of the batch, by member.
    pub(super) fn note_unnotified(&mut self, events: &[Vec<EventId>]) {
        let (stage, recorder) = (&self.stage, &self.run.recorder);
        let trace = &recorder.trace;
        let handlers = stage.handlers.places().map(|it| &stage.handlers.copy(it.0).task);
        let handler_lines: FxHashSet<_> =
            stage.handlers.places().map(|it| &stage.handlers.copy(it.0).task.syntax.at).collect();
        let tasks =
            stage.tasks.iter().chain(handlers).filter(|it| it.syntax.action == Action::Module);
        let naming =
            tasks.map(|task| (&**task, self.handlers_named_by(task))).filter(|it| !it.1.is_empty());
        let naming =
            naming.unique_by(|(task, named)| (&task.syntax.at, named.clone())).collect_vec();
        let left_out: FxHashSet<_> =
            stage.left_out_by_tags.iter().map(|it| &it.syntax.at).collect();
        let run_once: FxHashSet<_> =
            self.run_once.iter().map(|id| &trace.events[id.0].at).collect();
        let play =
            trace.events.iter().rfind(|it| it.kind == EventKind::Play).map_or(0, |it| it.step);
        let mut found = Vec::new();
        // A host that has failed in an earlier play takes no step in this one.
        for (member, ids) in
            events.iter().enumerate().filter(|it| !it.1.is_empty() || !left_out.is_empty())
        {
            let notified: FxHashSet<_> =
                notified_in(trace, ids.iter().map(|id| id.0)).map(|it| it.0).collect();
            let is_silent = |handler: &&Handler| !notified.contains(&handler.1);
            if !naming.iter().flat_map(|it| &it.1).any(|it| is_silent(&it)) {
                continue;
            }
            let results = ids.iter().map(|id| &trace.events[id.0]).filter(|it| it.kind.is_result());
            let results: FxHashMap<_, _> = results.map(|it| (&it.at, it)).collect();
            for (task, named) in naming.iter().filter(|it| it.1.iter().any(|it| is_silent(&it))) {
                let (at, result) = (&task.syntax.at, results.get(&task.syntax.at));
                let cause = match result.and_then(|it| it.status) {
                    Some(status) => NotifierCause::of(status),
                    None if left_out.contains(at) => Some(NotifierCause::LeftOutByTags),
                    None if run_once.contains(at) => Some(NotifierCause::RunOnce),
                    None => Some(NotifierCause::NotReached),
                };
                let executor = self.executor(task, (member, Guard::ALWAYS), false);
                let Some(cause) =
                    cause.or_else(|| (!executor.can_notify()).then_some(NotifierCause::Ok))
                else {
                    continue;
                };
                let notifier = Notifier {
                    name: result.map_or(&task.syntax.label, |it| &it.name).clone(),
                    at: at.clone(),
                    cause,
                    step: result.map_or(play, |it| it.step),
                    because: match cause {
                        NotifierCause::Ok => executor.inert(),
                        NotifierCause::NotReached if !handler_lines.contains(at) => {
                            why_not_reached(trace, ids, at)
                        }
                        _ => None,
                    },
                };
                let host = &self.members[member].name;
                found.extend(
                    named
                        .iter()
                        .filter(is_silent)
                        .map(|it| ((it.clone(), host.clone()), notifier.clone())),
                );
            }
        }
        for (key, notifier) in found {
            let notifiers = self.run.unnotified.0.entry(key).or_default();
            if notifiers.iter().all(|it| it.at != notifier.at) {
                notifiers.push(notifier);
            }
        }
    }

    /// The handlers that a task's `notify` reaches, as far as that is the same on all hosts.
    fn handlers_named_by(&self, task: &Task) -> Vec<Handler> {
        let (world, stage) = (&self.run.world, &self.stage);
        let Some(written) = task.settings(Setting::Notify).into_iter().next() else {
            return Vec::new();
        };
        let variables = Variables::without_host(world, stage, &task.parent, Some(&task.syntax));
        let evaluator = variables.evaluator(Guard::ALWAYS);
        let rendered =
            one_or_many(&written).iter().filter_map(|it| evaluator.resolve(it).ok()).collect_vec();
        let texts = rendered.iter().flat_map(one_or_many).filter(|it| matches!(it, Value::Text(_)));
        let copies =
            texts.filter_map(|text| stage.reach(text, world).ok()).flat_map(|it| it.copies);
        let copies = copies.map(|(id, _)| stage.handlers.copy(id));
        copies.map(|it| (it.label(), it.task.syntax.at.clone())).unique().collect()
    }
}
