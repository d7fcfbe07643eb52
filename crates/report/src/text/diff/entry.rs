//! Describes one change: a verdict, and the details of each side under it.

use std::cmp::Ordering;

use flushline_trace::{FateKind, Location};

use crate::text::page::Style;
use flushline_view::compare::{Change, ChangeKind, Landmark, Passed, Reason, Runs, Turn};
use flushline_view::prose::{code, name, prose};
use flushline_view::{Ending, Prose, count};

pub(super) const BEFORE: &str = "before";
pub(super) const AFTER: &str = "after";

#[derive(PartialEq)]
pub(super) struct Entry {
    pub style: Style,
    pub verdict: String,
    pub before: Vec<Line>,
    pub after: Vec<Line>,
    pub both: Vec<Line>,
}

#[derive(PartialEq)]
pub(super) struct Line {
    pub text: Prose,
    pub at: Option<Location>,
}

impl Line {
    fn new(text: Prose) -> Self {
        Self { text, at: None }
    }

    fn at(text: Prose, at: &Location) -> Self {
        Self { text, at: Some(at.clone()) }
    }
}

impl From<&Reason> for Line {
    fn from(reason: &Reason) -> Self {
        Self { text: reason.text.as_str().into(), at: reason.at.clone() }
    }
}

impl Entry {
    pub(super) fn new(change: &Change) -> Self {
        let (old, new) = (change.before.as_ref(), change.after.as_ref());
        let (was, is) = (old.map_or("", fate), new.map_or("", fate));
        let each_side = |lines: &dyn Fn(&Turn) -> Vec<Line>| {
            let absence = || change.absent_because.iter().map(Line::from).collect();
            (old.map_or_else(absence, lines), new.map_or_else(absence, lines))
        };
        let (verdict, (before, after)) = match &change.kind {
            ChangeKind::Fate => (format!("{was} → {is}"), each_side(&fate_lines)),
            ChangeKind::NoLongerNotified | ChangeKind::Unreached if new.is_none() => {
                (format!("{was} → not notified"), each_side(&notice_lines))
            }
            ChangeKind::NoLongerNotified | ChangeKind::NewlyNotified | ChangeKind::Unreached => {
                (format!("not notified → {is}"), each_side(&notice_lines))
            }
            ChangeKind::FewerTurns(runs) | ChangeKind::MoreTurns(runs) => {
                (frequency(*runs, old, new), each_side(&notice_lines))
            }
            ChangeKind::Definition => {
                ("uses another definition".to_owned(), each_side(&definition_lines))
            }
            ChangeKind::Flush(passed) => {
                let plays_differ = old.map(|it| &it.play.name) != new.map(|it| &it.play.name);
                let (before, mut after) = each_side(&|turn| flush_lines(turn, plays_differ));
                after.extend(passed_lines(passed, "task"));
                (format!("{}its flush has moved", direction(passed)), (before, after))
            }
            ChangeKind::Condition { added, removed } => {
                let lines = (term_lines(removed, old, new), term_lines(added, new, old));
                (condition_verdict(added, removed, old, new), lines)
            }
            ChangeKind::Order(passed) => {
                let verdict = format!("{}the order of handlers has changed", direction(passed));
                (verdict, (Vec::new(), passed_lines(passed, "handler")))
            }
        };
        let mut entry = Self { style: style(change), verdict, before, after, both: Vec::new() };
        if matches!(change.kind, ChangeKind::Fate | ChangeKind::Condition { .. }) {
            entry.gather_shared_lines();
        }
        entry
    }

    fn gather_shared_lines(&mut self) {
        let is_in = |lines: &[Line], line: &Line| lines.iter().any(|it| it.text == line.text);
        self.both = self.after.extract_if(.., |line| is_in(&self.before, line)).collect();
        self.before.retain(|line| !is_in(&self.both, line));
    }
}

/// Red for a handler that runs less or worse, and green for one that becomes certain to run.
fn style(change: &Change) -> Style {
    let fate = |turn: &Option<Turn>| turn.as_ref().map(|turn| turn.fate);
    let is_certain = change.after.as_ref().is_some_and(|turn| turn.guard.is_none());
    match (fate(&change.before), fate(&change.after)) {
        (old, new) if old == new => Style::Yellow,
        (_, Some(FateKind::Failed | FateKind::Lost | FateKind::Unmatched)) => Style::Red,
        (Some(FateKind::Ran), _) => Style::Red,
        (Some(_), Some(FateKind::Ran)) if is_certain => Style::Green,
        _ => Style::Yellow,
    }
}

fn fate(turn: &Turn) -> &'static str {
    Ending::from(turn.fate).word(true)
}

fn frequency(runs: Runs, old: Option<&Turn>, new: Option<&Turn>) -> String {
    let is_run = |turn: &Turn| matches!(turn.fate, FateKind::Ran | FateKind::Failed);
    let how = match (old, new, runs.runs_after.cmp(&runs.runs_before)) {
        (Some(turn), ..) if !is_run(turn) => return format!("no longer {} here", fate(turn)),
        (_, Some(turn), _) if !is_run(turn) => return format!("now also {}", fate(turn)),
        (Some(_), _, Ordering::Less) => "runs less often",
        (None, _, Ordering::Greater) => "runs more often",
        (Some(_), ..) => "no longer runs here",
        (None, ..) => "now runs here too",
    };
    format!("{how} ({} → {} in all)", runs.runs_before, count(runs.runs_after, "time"))
}

fn condition_verdict(
    added: &[String],
    removed: &[String],
    old: Option<&Turn>,
    new: Option<&Turn>,
) -> String {
    let how = match (added, removed) {
        _ if new.is_some_and(|turn| turn.guard.is_none()) => "now in every case",
        _ if old.is_some_and(|turn| turn.guard.is_none()) => "now only under a condition",
        (_, []) => "now under a narrower condition",
        ([], _) => "now under a wider condition",
        _ => "now under another condition",
    };
    format!("{}, {how}", new.map_or("", fate))
}

fn direction(passed: &Passed) -> &'static str {
    match (passed.now_precedes.is_empty(), passed.now_follows.is_empty()) {
        (false, true) => "runs earlier: ",
        (true, false) => "runs later: ",
        _ => "",
    }
}

fn fate_lines(turn: &Turn) -> Vec<Line> {
    let mut lines: Vec<_> = turn.reasons.iter().map(Line::from).collect();
    if turn.fate == FateKind::Unmatched {
        let text = prose![name(&turn.notifier.name), " notifies a name that matches no handler."];
        lines.push(Line::at(text, &turn.notifier.at));
    }
    lines.extend(turn.guard.as_deref().map(|it| Line::new(prose!["Only if ", code(it), "."])));
    lines
}

fn notice(turn: &Turn) -> Line {
    Line::at(prose!["Notified by ", name(&turn.notifier.name), "."], &turn.notifier.at)
}

fn notice_lines(turn: &Turn) -> Vec<Line> {
    let notice = (turn.fate != FateKind::Unmatched).then(|| notice(turn));
    notice.into_iter().chain(fate_lines(turn)).collect()
}

fn definition_lines(turn: &Turn) -> Vec<Line> {
    let line = |handler: &Landmark| match &handler.role {
        Some(role) => Line::at(prose!["The one in role ", name(role), "."], &handler.at),
        None => Line::at("The play's own.".into(), &handler.at),
    };
    turn.handler.iter().map(line).collect()
}

fn flush_lines(turn: &Turn, name_the_play: bool) -> Vec<Line> {
    let Some(flush) = &turn.flush else { return Vec::new() };
    let text = prose![
        if flush.implicit { "Flushed at the " } else { "Flushed by " },
        name(&flush.step.name),
        flush.step.role.as_deref().map(|role| prose![" in role ", name(role)]),
        name_the_play.then(|| prose![", in play ", name(&turn.play.name)]),
        "."
    ];
    vec![Line::at(text, &flush.step.at)]
}

/// Names the nearest step that was passed, as that is the likeliest to depend on the handler.
fn passed_lines(passed: &Passed, noun: &str) -> Vec<Line> {
    let line = |word: &str, steps: &[Landmark], nearest: &Landmark| {
        let others = count(steps.len() - 1, &format!("other {noun}"));
        let others = (steps.len() > 1).then(|| format!(" and {others}"));
        Line::at(prose!["Now ", word, name(&nearest.name), others, "."], &nearest.at)
    };
    let Passed { now_precedes, now_follows } = passed;
    let precedes = now_precedes.first().map(|first| line("ahead of ", now_precedes, first));
    let follows = now_follows.last().map(|last| line("behind ", now_follows, last));
    precedes.into_iter().chain(follows).collect()
}

/// The terms are never cut short, as the difference may lie at the very end.
fn term_lines(terms: &[String], turn: Option<&Turn>, other: Option<&Turn>) -> Vec<Line> {
    let (Some(turn), Some(other)) = (turn, other) else { return Vec::new() };
    let terms = terms.iter().map(|term| Line::new(format!("Needs `{term}`.").into()));
    let is_own = |reason: &&Reason| other.reasons.iter().all(|it| it.text != reason.text);
    terms.chain(turn.reasons.iter().filter(is_own).map(Line::from)).chain([notice(turn)]).collect()
}
