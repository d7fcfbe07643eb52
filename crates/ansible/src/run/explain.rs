//! Notes the rules of Ansible that explain a surprising order, count or set of hosts.

use flushline_source::Location;
use flushline_trace::{EngineRule, Event, EventId, EventKind, FateKind, Step, Trace};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::RunState;
use super::batch::Batch;
use super::hosts::PlayHosts;
use crate::compile::Task;
use crate::syntax::{Action, Setting};

/// A longer list of hosts is given by its first and last.
const MAX_NAMED_HOSTS: usize = 3;

type Found = Vec<(Location, EngineRule)>;

impl Batch<'_, '_> {
    pub(super) fn note_run_once(&mut self, task: &Task, event: EventId, runs_once: bool) {
        // `pause` and `add_host` run once too, but the rule about `run_once` would not explain that.
        if runs_once && !task.settings(Setting::RunOnce).is_empty() {
            self.run_once.push(event);
        }
    }

    /// `events` are those of the batch, by member.
    pub(super) fn explain(&mut self, events: &[Vec<EventId>]) {
        let trace = &self.run.recorder.trace;
        let all = || events.iter().flatten().map(|id| &trace.events[id.0]);
        let notifications = all().filter(|it| it.kind == EventKind::Notify).collect_vec();
        let handlers = all().filter(|it| it.kind == EventKind::Handler).collect_vec();
        let mut found: Found = events
            .iter()
            .find_map(|ids| out_of_order(trace, &self.run.recorder.steps, ids))
            .into_iter()
            .collect();
        found.extend(self.about_run_once(&notifications));
        found.extend(self.about_loops(&notifications));
        found.extend(self.about_delegates(events));
        if !notifications.is_empty() {
            let is_flush = |task: &&Task| {
                task.syntax.action == Action::Meta
                    && task.syntax.target().and_then(|it| it.as_text()) == Some("flush_handlers")
            };
            let flushes = self.stage.left_out_by_tags.iter().map(|it| &**it).filter(is_flush);
            // A flush matters only to notifications from its own file or role.
            let is_near = |flush: &&Task| {
                let role = flush.parent.role().map(|it| &it.name);
                notifications.iter().any(|it| it.role.as_ref() == role || role.is_none())
            };
            found.extend(
                flushes
                    .filter(is_near)
                    .map(|it| (it.syntax.at.clone(), EngineRule::FlushLeftOutByTags)),
            );
        }
        if let (batches @ 2.., false) = (self.play_hosts.batches.len(), handlers.is_empty()) {
            found.push((self.stage.play.at.clone(), EngineRule::OncePerBatch { batches }));
        }
        for (block, lines) in &self.stage.handler_rescues {
            let handler = handlers.iter().find(|it| lines.contains(&it.at));
            found.extend(handler.map(|it| {
                (block.clone(), EngineRule::HandlerRescueIgnored { handler: it.name.clone() })
            }));
        }
        found.iter().for_each(|(at, rule)| self.run.recorder.trace.explain(at, rule));
        self.ask_for_undefined();
    }

    fn about_run_once(&self, notifications: &[&Event]) -> Found {
        let events = &self.run.recorder.trace.events;
        let about = |id: &EventId| {
            let event = &events[id.0];
            let stands_for_others = |it: &&Event| {
                it.fates.iter().any(|it| it.fate == FateKind::RanElsewhere && it.event == Some(*id))
            };
            let rule = if notifications.iter().any(stands_for_others) {
                EngineRule::RunOnceHandler { handler: event.name.clone() }
            } else if notifications.iter().any(|it| it.source == Some(*id)) {
                EngineRule::RunOnceNotifier { task: event.name.clone() }
            } else {
                return None;
            };
            Some((event.at.clone(), rule))
        };
        self.run_once.iter().filter(|_| self.headcount(|_| true) > 1).filter_map(about).collect()
    }

    fn about_loops(&self, notifications: &[&Event]) -> Found {
        let depends_on_item = |task: &&std::rc::Rc<Task>| {
            task.syntax.repeat.is_some()
                && task.settings(Setting::Notify).first().is_some_and(|it| it.is_deferred())
        };
        let loops: FxHashSet<_> =
            self.stage.tasks.iter().filter(depends_on_item).map(|it| &it.syntax.at).collect();
        let several =
            notifications.chunk_by(|one, next| one.source == next.source).filter(|it| it.len() > 1);
        let senders =
            several.filter_map(|it| Some(&self.run.recorder.trace.events[it[0].source?.0]));
        let senders = senders.filter(|it| loops.contains(&it.at));
        senders
            .map(|it| (it.at.clone(), EngineRule::LoopNotifiesAll { task: it.name.clone() }))
            .collect()
    }

    fn about_delegates(&self, events: &[Vec<EventId>]) -> Found {
        let trace = &self.run.recorder.trace;
        let runs = self.members.iter().zip(events).flat_map(|(member, ids)| {
            let handlers =
                ids.iter().map(|id| &trace.events[id.0]).filter(|it| it.kind == EventKind::Handler);
            handlers.filter_map(|it| {
                Some(((it.step, &it.at, &it.name, it.delegates.first()?), member.headcount))
            })
        });
        let counts = runs.into_grouping_map().sum().into_iter().filter(|it| it.1 > 1).sorted();
        let rule = |((_, at, handler, delegate), hosts): ((_, &Location, &_, &_), _)| {
            (
                at.clone(),
                EngineRule::DelegatedHandler {
                    handler: Clone::clone(handler),
                    delegate: Clone::clone(delegate),
                    hosts,
                },
            )
        };
        counts.map(rule).collect()
    }
}

/// The first two handlers of one flush that run in the opposite order to their notifications.
fn out_of_order(trace: &Trace, steps: &[Step], ids: &[EventId]) -> Option<(Location, EngineRule)> {
    let fates =
        ids.iter().flat_map(|id| &trace.events[id.0].fates).filter(|it| it.fate == FateKind::Ran);
    let runs = fates.filter_map(|it| it.flush.zip(it.event)).unique();
    // The listeners of one topic are notified together, and have no order to contradict.
    let (later, earlier) = runs.tuple_windows().find(|(one, next)| {
        let notifies_both = |id: &EventId| {
            [one.1, next.1]
                .iter()
                .all(|run| trace.events[id.0].fates.iter().any(|it| it.event == Some(*run)))
        };
        // Under different conditions, the two may never run on one host.
        let run_together = || steps[one.1.0].happens == steps[next.1.0].happens;
        one.0 == next.0 && next.1 < one.1 && run_together() && !ids.iter().any(notifies_both)
    })?;
    let (first, second) = (&trace.events[earlier.1.0], &trace.events[later.1.0]);
    Some((
        first.at.clone(),
        EngineRule::DefinitionOrder { first: first.name.clone(), second: second.name.clone() },
    ))
}

impl RunState<'_> {
    /// Notes the hosts that a play never reaches, because it ends with the batch at `position`.
    pub(super) fn explain_stop(&mut self, at: &Location, play_hosts: &PlayHosts, position: usize) {
        let later = play_hosts.batches[position + 1..].iter().flatten();
        let names = later.map(|host| self.world.inventory.name(host.0)).collect_vec();
        let hosts = match &names[..] {
            [] => return,
            [first, .., last] if names.len() > MAX_NAMED_HOSTS => {
                format!("{} hosts, from {first} to {last}", names.len())
            }
            _ => names.join(", "),
        };
        let (batch, batches) = (position + 1, play_hosts.batches.len());
        self.recorder.trace.explain(at, &EngineRule::RolloutStopped { batch, batches, hosts });
    }
}
