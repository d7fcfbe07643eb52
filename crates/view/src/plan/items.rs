//! One item for each thing that a plan changes.

use std::sync::Arc;

use flushline_source::Note;
use flushline_trace::plan::{
    Breach, Detail, DetailKind, Failure, FileAction, FileChange, Plan, ServiceAction,
    ServiceChange, TaskChange, TaskChangeKind, UnmanagedFile, Withheld,
};
use flushline_trace::{Gap, Trace};
use itertools::Itertools;

use super::{DiffLine, Item, Mark, Section, SectionKind, diff_lines};
use crate::hosts::{list_names, on_hosts};
use crate::prose::{code, name, quoted};
use crate::services::doubt_remarks;
use crate::{Prose, prose};

pub(super) fn sections(plan: &Plan) -> Vec<Section> {
    let (trace, changes) = (&plan.trace, &plan.changes);
    let services = |every_run| {
        changes
            .services
            .iter()
            .filter(move |it| it.every_run == every_run)
            .map(|it| service(it, trace))
    };
    let failures = |every_run| {
        changes
            .failures
            .iter()
            .filter(move |it| it.every_run == every_run)
            .map(|it| failure(it, trace))
    };
    let tasks = |every_run| {
        changes.tasks.iter().filter(move |it| it.every_run == every_run).map(|it| task(it, trace))
    };
    let files =
        |every_run| files(changes.files.iter().filter(|it| it.every_run == every_run), trace);
    let abort = trace.error.iter().map(|error| {
        let lead = if trace.hosts.is_empty() {
            "The new revision does not load: "
        } else {
            "The run is aborted: "
        };
        Item { at: Some(error.at.clone()), ..Item::new(Mark::Failure, prose![lead, &*error.text]) }
    });
    let doubts = doubt_remarks(trace, &changes.doubts, &|hosts| on(hosts, trace)).into_iter().map(
        |(remark, event)| Item {
            at: remark.places.first().cloned(),
            events: event.into_iter().collect(),
            ..Item::new(Mark::Doubt, remark.text)
        },
    );
    let unmanaged = changes.unmanaged.iter().map(|it| unmanaged(it, trace));
    let sections = [
        (
            SectionKind::Failures,
            abort.chain(failures(false)).chain(changes.breaches.iter().map(breach)).collect_vec(),
        ),
        (SectionKind::Services, services(false).chain(doubts).collect()),
        (SectionKind::Files, files(false).into_iter().chain(unmanaged).collect()),
        (SectionKind::OtherChanges, tasks(false).collect()),
        (
            SectionKind::EveryRun,
            failures(true)
                .chain(services(true))
                .chain(files(true))
                .chain(tasks(true))
                .sorted_by_key(|it| it.condition.is_some())
                .collect(),
        ),
        (SectionKind::Gaps, plan.hiding_gaps().map(gap).collect()),
    ];
    sections
        .into_iter()
        .filter(|it| !it.1.is_empty())
        .map(|(kind, items)| Section { kind, items })
        .collect()
}

impl Item {
    fn new(mark: Mark, title: Prose) -> Self {
        let (because, details, diff, events) = Default::default();
        Self { mark, title, condition: None, at: None, because, details, diff, events }
    }
}

/// " on web1", " on all 6 hosts", or nothing if the run has only this host.
pub(super) fn on(hosts: &[impl AsRef<str>], trace: &Trace) -> String {
    let takes_part = |host: &str| trace.hosts.iter().any(|it| **it == *host);
    match hosts.len() <= trace.hosts.len()
        && hosts.iter().take(1).chain(hosts.last()).all(|it| takes_part(it.as_ref()))
    {
        true => on_hosts(hosts, trace.hosts.len()),
        false => format!(" on {}", list_names(hosts)),
    }
}

/// "nginx reloads on all 40 hosts, 10 at a time".
pub(super) fn service_clause(service: &ServiceChange, trace: &Trace) -> Prose {
    let is_reboot = &*service.unit == ServiceChange::WHOLE_HOST;
    let (sure, possible) = match service.action {
        _ if is_reboot => ("reboots", "reboot"),
        ServiceAction::Stale => ("is left stale", "be left stale"),
        ServiceAction::Stop => ("stops", "stop"),
        ServiceAction::Restart => ("restarts", "restart"),
        ServiceAction::Reload => ("reloads", "reload"),
        ServiceAction::Start => ("starts", "start"),
    };
    let predicate =
        if service.guard.is_some() { format!(" may {possible}") } else { format!(" {sure}") };
    let pace = match (service.at_once, service.hosts.len()) {
        _ if service.action == ServiceAction::Stale => String::new(),
        (_, ..=1) => String::new(),
        (1, _) => ", one at a time".to_owned(),
        _ if service.has_unknown_serial => ", in batches of unknown size".to_owned(),
        (at_once, all) if at_once >= all => ", all at once".to_owned(),
        (at_once, _) => format!(", {at_once} at a time"),
    };
    let subject = if is_reboot { prose!["the system"] } else { prose![name(&service.unit)] };
    prose![subject, predicate, on(&service.hosts, trace), pace]
}

fn service(service: &ServiceChange, trace: &Trace) -> Item {
    let mark = match service.action {
        ServiceAction::Stale => Mark::Stale,
        ServiceAction::Stop => Mark::Stop,
        ServiceAction::Restart | ServiceAction::Reload => Mark::Restart,
        ServiceAction::Start => Mark::Start,
    };
    Item {
        condition: service.guard.as_deref().map(str::to_owned),
        because: service.because.clone(),
        events: vec![service.event],
        ..Item::new(mark, service_clause(service, trace))
    }
}

/// Hosts whose files differ only in lines that stay the same share one item.
fn files<'a>(changes: impl Iterator<Item = &'a FileChange>, trace: &Trace) -> Vec<Item> {
    let mut groups = indexmap::IndexMap::<_, (FileChange, Vec<DiffLine>)>::new();
    for change in changes {
        let diff = match (&change.before, &change.after, change.action) {
            (Some(before), Some(after), _) => diff_lines(before, after),
            (None, Some(after), FileAction::Create) => diff_lines("", after),
            _ => Vec::new(),
        };
        let changed = diff.iter().filter(|it| it.is_change()).cloned().collect_vec();
        let key = (&change.path, change.action, &change.details, &change.guard, changed);
        let first =
            || (FileChange { hosts: Vec::new(), events: Vec::new(), ..change.clone() }, diff);
        let (group, _) = groups.entry(key).or_insert_with(first);
        group.hosts.extend(change.hosts.iter().cloned());
        group.events.extend(&change.events);
    }
    groups.into_values().map(|(change, diff)| file(change, diff, trace)).collect()
}

fn file(change: FileChange, diff: Vec<DiffLine>, trace: &Trace) -> Item {
    let (mark, sure, possible) = match change.action {
        FileAction::Create => (Mark::Created, " is new", " may be new"),
        FileAction::Change => (Mark::Changed, " changes", " may change"),
        FileAction::Remove => (Mark::Removed, " is removed", " may be removed"),
    };
    let predicate = if change.guard.is_some() { possible } else { sure };
    let withheld = change.withheld.map(|why| match why {
        Withheld::NoLog => prose!["The content is not shown, because of ", code("no_log"), "."],
        Withheld::PrivateKey => prose!["The content is not shown, because it holds a private key."],
        _ => prose!["The content is not shown, because its diff is switched off."],
    });
    let is_unexplained = change.action == FileAction::Change
        && diff.is_empty()
        && change.details.is_empty()
        && withheld.is_none();
    let unknown = is_unexplained.then(|| match change.before.is_some() && change.after.is_some() {
        true => prose!["The difference is in a part of its text that is unknown."],
        false => prose!["Its text is not known."],
    });
    let spacing = change.before.as_ref().zip(change.after.as_ref()).and_then(|(before, after)| {
        (before != after && before.split_whitespace().eq(after.split_whitespace()))
            .then(|| prose!["Only white space or line endings differ."])
    });
    let remarks = withheld.into_iter().chain(unknown).chain(spacing);
    Item {
        condition: change.guard.as_deref().map(str::to_owned),
        because: change.because,
        details: change.details.iter().map(detail).chain(remarks).collect(),
        diff,
        events: change.events,
        ..Item::new(mark, prose![name(&change.path), predicate, on(&change.hosts, trace)])
    }
}

fn detail(Detail { kind, before, after }: &Detail) -> Prose {
    let noun = match kind {
        DetailKind::Mode => "mode",
        DetailKind::Owner => "owner",
        DetailKind::Group => "group",
        DetailKind::Link => "link",
        DetailKind::Source => "from",
        DetailKind::Lines => "text",
        _ => return "It is a folder.".into(),
    };
    let shown = |text: &Arc<str>| code(text);
    match (before.as_ref().map(shown), after.as_ref().map(shown)) {
        (Some(before), Some(after)) if before != after => prose![noun, ": ", before, " → ", after],
        (_, Some(after)) => prose![noun, ": ", after],
        (Some(before), None) if *kind == DetailKind::Lines => {
            prose![noun, ": ", before, " is removed"]
        }
        _ => prose![noun, ": changes"],
    }
}

fn unmanaged(file: &UnmanagedFile, trace: &Trace) -> Item {
    let title =
        prose![name(&file.path), " is no longer managed, and stays", on(&file.hosts, trace)];
    let text = format!("this {} of the old revision has managed it", trace.terms().task);
    Item { because: vec![Note { at: file.at.clone(), text }], ..Item::new(Mark::Removed, title) }
}

fn task(task: &TaskChange, trace: &Trace) -> Item {
    let predicate = match task.kind {
        TaskChangeKind::Unreported => " does something new, but reports no change",
        TaskChangeKind::NotApplied => " is edited, but the edit is not applied",
        _ if task.guard.is_some() => " may change",
        _ => " changes",
    };
    let why = (task.kind == TaskChangeKind::NotApplied).then(|| {
        let (creates, removes, force) = (code("creates"), code("removes"), code("force: false"));
        prose![
            "Its ",
            creates,
            ", ",
            removes,
            " or ",
            force,
            " keeps what the old revision has left."
        ]
    });
    // The last note only repeats the title, unless it says what notifies the task.
    let repeats_title = |note: &&Note| note.text.starts_with(&format!("'{}' reports", task.name));
    Item {
        condition: task.guard.as_deref().map(str::to_owned),
        at: Some(task.at.clone()),
        because: task.because.iter().filter(|it| !repeats_title(it)).cloned().collect(),
        details: why.into_iter().collect(),
        events: vec![task.event],
        ..Item::new(Mark::Changed, prose![quoted(&task.name), predicate, on(&task.hosts, trace)])
    }
}

pub(super) fn failure_clause(failure: &Failure, trace: &Trace) -> Prose {
    let predicate = if failure.guard.is_some() { " may fail" } else { " fails" };
    prose![quoted(&failure.name), predicate, on(&failure.hosts, trace)]
}

fn failure(failure: &Failure, trace: &Trace) -> Item {
    Item {
        condition: failure.guard.as_deref().map(str::to_owned),
        at: Some(failure.at.clone()),
        details: vec![prose![&*failure.reason]],
        events: vec![failure.event],
        ..Item::new(Mark::Failure, failure_clause(failure, trace))
    }
}

pub(super) fn breach_clause(breach: &Breach) -> Prose {
    let predicate = if breach.is_certain() { "runs" } else { "may run" };
    prose![quoted(&breach.name), format!(" {predicate} {}", breach.excess)]
}

fn breach(breach: &Breach) -> Item {
    Item {
        condition: breach.guard.as_deref().map(str::to_owned),
        at: Some(breach.at.clone()),
        details: vec![prose![&*breach.why]],
        events: vec![breach.event],
        ..Item::new(Mark::Failure, breach_clause(breach))
    }
}

fn gap(gap: &Gap) -> Item {
    Item { at: Some(gap.at.clone()), ..Item::new(Mark::Doubt, prose![&*gap.text]) }
}
