//! Explains one row: how it ended, why, and what is pending after it.

use crate::hosts::list_names;
use std::collections::{BTreeMap, HashMap};

use flushline_trace::{Event, EventId, EventKind, Fate, Status, ValueRead};

use crate::hosts::HostSet;
use crate::prose::{code, name, prose, sentence};
use crate::timeline::{describe, statement};
use crate::{Bar, Ending, HostState, LaneId, Prose, Remark, RowKey, StepId, Timeline, path};

/// How a step ended on some hosts that agree.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome<'a> {
    /// "Skipped on all 3 hosts".
    pub summary: String,
    pub state: Option<HostState>,
    pub undecided: bool,
    pub remarks: Vec<Remark>,
    /// The values that the false condition read.
    pub values: &'a [ValueRead],
}

/// A handler that is waiting for a flush.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pending {
    pub lane: LaneId,
    pub bar: Bar,
    /// "pending on web1, web2".
    pub summary: String,
    pub since: StepId,
}

/// Hosts on which a step had the same result, with the events of the first of them.
pub struct Group<'a> {
    pub hosts: HostSet,
    pub result: &'a Event,
    pub notifies: Vec<&'a Event>,
}

impl Timeline {
    pub fn outcomes(&self, step: StepId) -> Vec<Outcome<'_>> {
        self.groups_by(step, Group::agrees_with)
            .into_iter()
            .filter(|group| group.result.kind != EventKind::Play)
            .map(|group| Outcome {
                summary: self.summarise(&group),
                state: group.result.status.map(HostState::from),
                undecided: is_undecided(group.result),
                remarks: self.remarks(&group),
                values: values(group.result),
            })
            .collect()
    }

    /// The roles, imports and includes that brought a step into the run, innermost first.
    pub fn provenance(&self, step: StepId) -> Vec<Remark> {
        let via = self.results(step).next().and_then(|event| event.via);
        let origins = self.trace().chain(via);
        origins.map(|origin| Remark::new(prose![code(&statement(origin))]).at(&origin.at)).collect()
    }

    /// What is pending once a step is done, oldest first.
    pub fn pending(&self, step: StepId) -> Vec<Pending> {
        let mut pending = Vec::new();
        for (id, lane) in self.lanes() {
            let waiting = || lane.paths.iter().filter(|it| it.is_pending_after(step));
            let Some(since) = waiting().map(|it| it.sent).min() else { continue };
            let surely = waiting().filter(|it| it.is_surely_pending_after(step));
            let surely: HostSet = surely.map(|it| it.host).collect();
            let maybe = waiting().map(|it| it.host).filter(|it| !surely.contains(it)).collect();
            for (bar, words, hosts) in
                [(Bar::Certain, "pending", surely), (Bar::Undecided, "may be pending", maybe)]
            {
                if !hosts.is_empty() {
                    let summary = format!("{words}{}", self.hosts.on(&hosts));
                    pending.push(Pending { lane: id, bar, summary, since });
                }
            }
        }
        pending.sort_by_key(|pending| pending.since);
        pending
    }

    /// Describes a row for a screen reader.
    pub fn row_sentence(&self, row: RowKey) -> String {
        let id = match row {
            RowKey::Step(id) => id,
            RowKey::Fold(fold) => {
                return format!("Steps {}: {}.", self.numbers(row), self.describe_fold(fold));
            }
        };
        let step = self.step(id);
        let mut parts = vec![match (step.kind, &step.role) {
            (EventKind::Lost, _) => format!("Step {}: {}", step.number, step.title),
            (_, None) => format!("Step {}: {} {}", step.number, self.noun(id), step.title),
            (_, Some(role)) => {
                format!(
                    "Step {}: {} {} in {} {role}",
                    step.number,
                    self.noun(id),
                    step.title,
                    self.trace().terms().role
                )
            }
        }];
        parts.extend(self.play_note(id).map(str::to_owned));
        parts.extend(self.outcomes(id).into_iter().map(|outcome| outcome.summary));
        for (lane, handler) in self.lanes() {
            let marks = self.marks(lane, row).iter();
            parts.extend(marks.map(|mark| format!("{}: {}", handler.name, mark.phrase())));
        }
        parts.join(". ") + "."
    }

    /// What kind of step it is, in a word.
    pub fn noun(&self, id: StepId) -> &str {
        let step = self.step(id);
        let terms = self.trace().terms();
        match step.kind {
            _ if step.in_handler => terms.handler,
            EventKind::Play => terms.play,
            EventKind::Facts
            | EventKind::Task
            | EventKind::Notify
            | EventKind::MinionStep
            | EventKind::MinionTask => terms.task,
            EventKind::Handler | EventKind::MinionHandler => terms.handler,
            EventKind::Import => "import",
            EventKind::Include => "include",
            EventKind::Meta => "meta",
            EventKind::Flush => "flush",
            EventKind::Lost => "loss",
        }
    }

    pub fn groups_by<'t>(
        &'t self,
        step: StepId,
        are_alike: fn(&Group<'t>, &Group<'t>) -> bool,
    ) -> Vec<Group<'t>> {
        let mut sent: HashMap<Option<EventId>, Vec<&Event>> = HashMap::new();
        for (_, notify) in self.events(step).filter(|it| it.1.kind == EventKind::Notify) {
            sent.entry(notify.source).or_default().push(notify);
        }
        let mut groups: Vec<Group> = Vec::new();
        for (id, result) in self.events(step).filter(|it| it.1.kind != EventKind::Notify) {
            let hosts = self.hosts.of(result).into_iter().collect();
            let new = Group { hosts, result, notifies: sent.remove(&Some(id)).unwrap_or_default() };
            match groups.iter_mut().find(|group| are_alike(group, &new)) {
                Some(group) => group.hosts.extend(new.hosts),
                None => groups.push(new),
            }
        }
        groups
    }

    fn summarise(&self, group: &Group) -> String {
        let result = group.result;
        let (certain, possible) = match (result.kind, result.status) {
            (EventKind::Lost, _) => {
                let ending = if result.guard.is_none() { "is lost" } else { "may be lost" };
                return format!("{} {ending}{}", result.name, self.hosts.on(&group.hosts));
            }
            (_, Some(Status::Skipped)) => ("Skipped", "Skipped if reached"),
            (_, Some(Status::Failed)) => ("Failed", "May fail"),
            (_, Some(Status::Ignored)) => ("Failed but ignored", "May fail, ignored"),
            (_, Some(Status::Unreachable)) => ("Unreachable", "May be unreachable"),
            (_, Some(Status::Changed)) => ("Changed", "May change"),
            (EventKind::Flush, _) => ("Runs what is pending", "May run what is pending"),
            (EventKind::Import, _) => ("Passes its condition down", "Passes its condition down"),
            (EventKind::Include, _) => ("Included", "May be included"),
            (_, Some(Status::Ok) | None) => ("Ok", "May run"),
        };
        let words = if is_undecided(result) { possible } else { certain };
        let delegates =
            (!result.delegates.is_empty()).then(|| format!(" → {}", list_names(&result.delegates)));
        format!("{words}{}{}", self.hosts.on(&group.hosts), delegates.unwrap_or_default())
    }

    fn remarks(&self, group: &Group) -> Vec<Remark> {
        let result = group.result;
        let only = |words, guard| Remark::new(prose![words, code(guard), "."]);
        let mut remarks = self.reasons(result, result.status == Some(Status::Skipped));
        remarks.extend(result.guard.as_deref().map(|guard| only("Only if ", guard)));
        remarks.extend(result.changed_if.as_deref().map(|it| only("It changes only if ", it)));
        for notify in &group.notifies {
            let guard = notify.guard.as_deref().filter(|_| adds_a_guard(result, notify));
            let text = prose![
                if notify.requisite.is_some() { "Triggers " } else { "Notifies " },
                name(&notify.name),
                notify.requisite.as_deref().map(|it| prose![" through ", code(it)]),
                guard.map(|guard| prose![" if ", code(guard)]),
                self.fate_phrases(notify, &group.hosts),
                "."
            ];
            remarks.push(Remark::new(text));
        }
        remarks
    }

    /// A notification's fates: ": skipped at step 16 on web1; ran at step 16 on web2".
    fn fate_phrases(&self, notify: &Event, hosts: &HostSet) -> Prose {
        let mut fate_phrases: BTreeMap<_, HostSet> = BTreeMap::new();
        let step = self.steps().partition_point(|step| step.number < notify.step);
        for (_, sibling) in self.events(StepId(step)).filter(|it| it.1.name == notify.name) {
            for fate in &sibling.fates {
                let host = self.hosts.of(sibling).filter(|host| hosts.contains(host));
                if let Some(host) = host {
                    fate_phrases.entry(self.fate_phrase(notify, fate)).or_default().insert(host);
                }
            }
        }
        let phrases = fate_phrases.into_iter().map(|((_, phrase), on)| match on == *hosts {
            true => phrase,
            false => phrase + &self.hosts.on(&on),
        });
        let phrases: Vec<_> = phrases.collect();
        prose![(!phrases.is_empty()).then(|| format!(": {}", phrases.join("; ")))]
    }

    /// One fate in words, with the step by which to sort it.
    fn fate_phrase(&self, notify: &Event, fate: &Fate) -> (Option<u32>, String) {
        let handler = fate.handler.and_then(|id| self.trace().handlers.get(id.0));
        let listener = handler.filter(|handler| handler.name != notify.name);
        let who = listener.map(|handler| format!("{} ", handler.name)).unwrap_or_default();
        let word = match path::ending(self, fate) {
            Ending::Ran if fate.guard.is_none() => "runs",
            ending => ending.word(fate.guard.is_none()),
        };
        let result = self.event(fate.event);
        let number = result.map(|result| self.event(result.source).unwrap_or(result).step);
        let when = number.map(|number| format!(" at step {number}")).unwrap_or_default();
        (number, format!("{who}{word}{when}"))
    }

    /// Explains a result with the engine's reason and the condition that skips it.
    pub fn reasons(&self, result: &Event, surely_false: bool) -> Vec<Remark> {
        let mut remarks = Vec::new();
        if let Some(reason) = &result.reason {
            let remark = Remark::new(sentence(reason).into()).on(self.step_of(result.source));
            remarks.push(match self.event(result.source) {
                Some(cause) => remark.at(&cause.at),
                None => remark,
            });
        }
        if let Some(skip) = &result.skipped_by {
            let verdict = if surely_false { " is false." } else { " may be false." };
            remarks.push(Remark::new(prose![when(&skip.condition), verdict]).at(&skip.at));
        }
        if let Some(origin) = self.inherited_from(result) {
            let text = prose!["It is inherited from ", describe(origin), "."];
            remarks.push(Remark::new(text).at(&origin.at));
        }
        remarks
    }
}

impl Group<'_> {
    fn agrees_with(&self, other: &Self) -> bool {
        self.reads_like(other) && values(self.result) == values(other.result)
    }

    /// Whether the two agree in all but the values that a false condition has read.
    pub fn reads_like(&self, other: &Self) -> bool {
        let (one, two) = (self.result, other.result);
        let [first, second] = [one, two].map(|event| {
            event.skipped_by.as_ref().map(|skip| (&skip.condition, &skip.at, skip.inherited_from))
        });
        (one.status, &one.name, &one.at, &one.guard) == (two.status, &two.name, &two.at, &two.guard)
            && (&one.changed_if, &one.reason, &one.delegates)
                == (&two.changed_if, &two.reason, &two.delegates)
            && first == second
            && self.sent().eq(other.sent())
    }

    fn sent(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.notifies.iter().map(|notify| (&*notify.name, notify.guard.as_deref()))
    }
}

/// Whether a notification has a condition beyond its task running and changing.
pub fn adds_a_guard(result: &Event, notify: &Event) -> bool {
    notify.guard != result.guard && result.changed_if.is_none()
}

pub(crate) fn when(condition: &str) -> Prose {
    code(&format!("when: {condition}")).into()
}

pub fn values(result: &Event) -> &[ValueRead] {
    result.skipped_by.as_ref().map_or(&[], |skip| &skip.values)
}

fn is_undecided(result: &Event) -> bool {
    result.guard.is_some() || result.changed_if.is_some()
}
