use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use flushline_trace::{EventId, EventKind, Fate, Gap, GapKind, Handler, Location};
use itertools::Itertools;

use crate::hosts::{HostId, HostSet};
use crate::path::NotificationPath;
use crate::track::{self, Mark, MarkKind};
use crate::{Ending, StepId, Timeline};

/// Identifies one of [`Timeline::lanes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LaneId(pub usize);

/// A handler that a task notifies or names, with all its copies, or a notified name that matches no handler.
#[derive(Debug)]
pub struct Lane {
    pub name: Arc<str>,
    /// Where the handler is written, if there is one.
    pub at: Option<Location>,
    /// Worst first, and never empty.
    pub(crate) verdicts: Vec<Verdict>,
    /// In the order of sending.
    pub(crate) paths: Vec<NotificationPath>,
    pub marks: BTreeMap<StepId, Vec<Mark>>,
}

/// The notifications of one lane that have the same ending, for the same reason.
#[derive(Debug)]
pub struct Verdict {
    pub ending: Ending,
    /// Whether they end like this whenever they are sent.
    pub decided: bool,
    /// Whether they are sure to be sent.
    pub sent: bool,
    pub hosts: HostSet,
    /// The notification that represents the group.
    pub example: NotificationPath,
    /// For [`Ending::NotNotified`], an index into the trace's `unnotified`.
    pub(crate) unnotified: Option<usize>,
}

impl Lane {
    /// Returns `None` if the handler is neither notified nor named on a host that is shown.
    fn new(
        timeline: &Timeline,
        (name, at): LaneKey,
        paths: Vec<NotificationPath>,
        unnotified: &[usize],
    ) -> Option<Self> {
        let (mut verdicts, mut marks) =
            (verdicts(timeline, &paths), track::marks(timeline, &paths));
        // The handler may be in a file that was not read, or not pasted.
        let is_about_it =
            |gap: &Gap| gap.kind == GapKind::MissingHandler && gap.name.as_ref() == Some(name);
        for verdict in verdicts.iter_mut().filter(|it| it.ending == Ending::Unmatched) {
            verdict.decided &= !timeline.trace().gaps.iter().any(is_about_it);
        }
        for verdict in unnotified.iter().filter_map(|index| timeline.unnotified_verdict(*index)) {
            let step = verdict.example.sent;
            if timeline.step(step).kind != EventKind::Play {
                let (kind, hosts) =
                    (MarkKind::End(Ending::NotNotified), timeline.tag(step, &verdict.hosts));
                marks.entry(step).or_default().push(Mark {
                    kind,
                    undecided: false,
                    hosts,
                    depends_on: None,
                    times: 1,
                });
            }
            verdicts.push(verdict);
        }
        (!verdicts.is_empty()).then(|| Self {
            name: name.clone(),
            at: at.cloned(),
            verdicts,
            marks,
            paths,
        })
    }

    pub(crate) fn narrowed_to(&self, timeline: &Timeline, host: HostId) -> Option<Self> {
        let paths = self.paths.iter().filter(|path| path.host == host).cloned();
        let unnotified = self.verdicts.iter().filter_map(|it| it.unnotified).collect_vec();
        Self::new(timeline, (&self.name, self.at.as_ref()), paths.collect(), &unnotified)
    }

    /// Whether a notification is sent to it on any host that is shown.
    pub fn is_notified(&self) -> bool {
        !self.paths.is_empty()
    }

    /// The step at which it first runs, if it does.
    pub fn first_run(&self) -> Option<StepId> {
        let runs =
            self.paths.iter().filter(|it| it.ending.has_run() || it.ending == Ending::Failed);
        runs.map(|it| it.stop).min()
    }

    pub fn worst(&self) -> &Verdict {
        &self.verdicts[0]
    }

    pub fn verdicts(&self) -> &[Verdict] {
        &self.verdicts
    }

    pub(crate) fn ever_runs(&self) -> bool {
        self.verdicts.iter().any(|it| it.ending.has_run() || it.ending == Ending::Failed)
    }

    /// Whether all its notifications have the same ending.
    pub fn is_unanimous(&self) -> bool {
        self.verdicts.iter().all(|it| it.ending == self.worst().ending || it.unnotified.is_some())
    }

    pub(crate) fn first_notified(&self) -> Option<StepId> {
        self.paths.first().map(|path| path.sent)
    }

    /// The sort key. A handler that never runs comes before one that is missed only sometimes.
    pub(crate) fn rank(&self) -> impl Ord + use<> {
        let worst = self.worst();
        let is_dead = worst.ending.is_fault() && worst.decided && !self.ever_runs();
        (!self.is_notified(), !is_dead, worst.rank(), self.first_notified())
    }

    pub(crate) fn shares_a_flush_with(&self, other: &Self) -> bool {
        let flush = self.worst().example.flush;
        flush.is_some() && other.paths.iter().any(|path| path.flush == flush)
    }

    /// Whether a handler of this lane notifies the other lane.
    pub(crate) fn notifies(&self, other: &Self) -> bool {
        let ran_at = |step| self.paths.iter().any(|it| it.ending.has_run() && it.stop == step);
        other.marks.iter().any(|(step, marks)| marks.iter().any(Mark::is_notify) && ran_at(*step))
    }
}

impl Verdict {
    pub fn is_certain(&self) -> bool {
        self.decided && self.sent
    }

    /// "ran", "may be lost", or "runs" if the notification is not certain to be sent.
    pub fn word(&self) -> &'static str {
        match self.ending {
            Ending::Ran if self.decided && !self.sent => "runs",
            ending => ending.word(self.decided),
        }
    }

    /// The sort key. A certain fault comes before an undecided one, however bad that is.
    fn rank(&self) -> impl Ord + use<> {
        let fault = self.ending.is_fault();
        Reverse((fault, fault && self.decided, self.ending, self.decided, self.sent))
    }
}

impl Timeline {
    /// A verdict in a word or two, in the engine's terms.
    pub fn word_for(&self, verdict: &Verdict) -> String {
        match verdict.ending {
            Ending::NotNotified => format!("not {}", self.trace().terms().notified),
            _ => verdict.word().to_owned(),
        }
    }

    /// A verdict in a few words: "lost on 1 of 3", "skipped if notified".
    pub fn summary(&self, verdict: &Verdict) -> String {
        let (word, notified) = (self.word_for(verdict), self.trace().terms().notified);
        let some = self.hosts.headcount(verdict.hosts.iter().copied());
        match self.hosts.headcount(self.hosts.all()) {
            _ if verdict.ending == Ending::Unmatched => word,
            _ if verdict.decided && !verdict.sent => format!("{word} if {notified}"),
            1 => word,
            all if all == some => format!("{word} on all"),
            all => format!("{word} on {some} of {all}"),
        }
    }
}

type LaneKey<'a> = (&'a Arc<str>, Option<&'a Location>);

pub(crate) fn lanes(timeline: &Timeline) -> Vec<Lane> {
    let trace = timeline.trace();
    let mut paths: BTreeMap<LaneKey, Vec<NotificationPath>> = BTreeMap::new();
    let notifies = trace.events.iter().enumerate().filter(|it| it.1.kind == EventKind::Notify);
    for (index, notify) in notifies {
        let mut fates: BTreeMap<LaneKey, Vec<&Fate>> = BTreeMap::new();
        for fate in &notify.fates {
            let key = match fate.handler.and_then(|id| trace.handlers.get(id.0)) {
                Some(Handler { name, at, .. }) => (name, Some(at)),
                None => (&notify.name, None),
            };
            fates.entry(key).or_default().push(fate);
        }
        for (key, fates) in fates {
            let followed = NotificationPath::follow(timeline, EventId(index), &fates);
            paths.entry(key).or_default().extend(followed);
        }
    }
    let unnotified =
        trace.unnotified.iter().enumerate().map(|(index, it)| ((&it.name, Some(&it.at)), index));
    let unnotified = unnotified.into_group_map();
    unnotified.keys().for_each(|key| _ = paths.entry(*key).or_default());
    let lanes = paths.into_iter().filter_map(|(key, it)| {
        Lane::new(timeline, key, it, unnotified.get(&key).map_or(&[], Vec::as_slice))
    });
    lanes.sorted_by_key(Lane::rank).collect()
}

fn verdicts(timeline: &Timeline, paths: &[NotificationPath]) -> Vec<Verdict> {
    let mut verdicts: Vec<Verdict> = Vec::new();
    let mut places = HashMap::new();
    // The most certain paths come first, so that they become the examples.
    let mut paths: Vec<_> = paths.iter().collect();
    paths.sort_by_key(|it| (!it.decided, it.sent_if.is_some(), it.only_if.is_some()));
    for path in paths {
        let result = timeline.event(path.result).filter(|_| !path.ending.has_run());
        let condition = result.and_then(|it| it.skipped_by.as_ref()).map(|it| &it.at);
        let cause = result.and_then(|it| timeline.event(it.source)).map(|it| &it.at);
        let alike = places
            .entry((path.ending, condition, cause, result.and_then(|it| it.cause)))
            .or_insert_with(Vec::new);
        let (decided, sent) = (path.decided, path.sent_if.is_none());
        // "It may run here" adds nothing to "it runs here".
        if alike.iter().any(|&index: &usize| verdicts[index].hosts.contains(&path.host)) {
            continue;
        }
        let as_sure = |it: &Verdict| (it.decided, it.sent) == (decided, sent);
        match alike.iter().find(|&&index| as_sure(&verdicts[index])) {
            Some(&index) => _ = verdicts[index].hosts.insert(path.host),
            None => {
                alike.push(verdicts.len());
                let (ending, hosts) = (path.ending, [path.host].into());
                verdicts.push(Verdict {
                    ending,
                    decided,
                    sent,
                    hosts,
                    example: path.clone(),
                    unnotified: None,
                });
            }
        }
    }
    verdicts.sort_by_key(Verdict::rank);
    verdicts
}
