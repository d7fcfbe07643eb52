//! The headline of a run: what happened, and why.

use flushline_source::words::capitalized;
use flushline_trace::units::{DoubtKind, ServiceVerdict};
use flushline_trace::{
    Assumption, Event, EventKind, Location, Note, Release, Scenario, Severity, TaskOutcome, Terms,
};
use itertools::Itertools;

use crate::explain::when;
use crate::path::NotificationPath;
use crate::prose::{name, prose, sentence};
use crate::timeline::{describe, is_failure};
use crate::{Ending, Lane, LaneId, Prose, StepId, Timeline, count};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Headline {
    pub tone: Tone,
    pub undecided: bool,
    pub title: Prose,
    pub detail: Prose,
    /// The line that decided it.
    pub at: Option<Location>,
}

/// What a headline is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Handler(Ending),
    Finding(Severity),
    /// The run or a host stopped early.
    Stopped,
    /// Nothing is known to be wrong, and there is no success to report either.
    NothingNotified,
}

impl Timeline {
    /// The headline about one handler, or about the whole run.
    pub fn headline(&self, lane: Option<LaneId>) -> Headline {
        let clean = || self.clean_headline(&self.basis(&Scenario::default()));
        match lane {
            Some(lane) => self.unless_run_has_problem(self.lane_headline(self.lane(lane))),
            None => self.problem_headline().unwrap_or_else(clean),
        }
    }

    /// The headline for an abort, or else the first failure, or else a stale service.
    fn problem_headline(&self) -> Option<Headline> {
        let abort = self.trace().error.as_ref().map(|error| self.abort_headline(error));
        let failure = || self.first_failure().map(|step| self.failure_headline(step));
        abort.or_else(failure).or_else(|| self.stale_headline())
    }

    /// Replaces a headline that says that a handler runs, if something else in the run goes wrong.
    fn unless_run_has_problem(&self, own: Headline) -> Headline {
        let has_run = matches!(own.tone, Tone::Handler(ending) if ending.has_run() || ending == Ending::NotNotified);
        match has_run.then(|| self.problem_headline()).flatten() {
            Some(worse) => Headline { detail: prose![worse.detail, " ", own.title, "."], ..worse },
            None => own,
        }
    }

    fn stale_headline(&self) -> Option<Headline> {
        let all = self.services()?.stale;
        let first = all.first()?;
        let units = all.iter().map(|it| &it.unit).unique().count();
        let others = (units > 1)
            .then(|| format!(" {} may be stale too.", count(units - 1, "other service")));
        Some(Headline {
            tone: Tone::Finding(Severity::Warning),
            undecided: first.undecided,
            title: prose![name(&first.unit), &*first.predicate],
            detail: prose![first.remark().text, others],
            at: first.cause.as_ref().map(|it| it.at.clone()),
        })
    }

    /// The handler that the run's first headline is about. An abort has priority over any fate, and
    /// a failure over a skip that is probably intended.
    pub(crate) fn worst_lane(&self) -> Option<LaneId> {
        let (id, lane) = self.lanes().next().filter(|_| self.trace().error.is_none())?;
        let ending = lane.worst().ending;
        let is_news = ending == Ending::Skipped && self.first_failure().is_none();
        (ending.is_fault() || is_news).then_some(id)
    }

    /// Whether a finding of this level replaces the run's own headline. A hint does not if the run
    /// aborts, a step fails or a handler is missed.
    pub fn is_outranked_by(&self, level: Severity) -> bool {
        let is_missed = |lane: &Lane| {
            let worst = lane.worst();
            worst.ending.is_fault() || (worst.ending == Ending::Skipped && worst.decided)
        };
        let has_news = self.trace().error.is_some()
            || self.first_failure().is_some()
            || self.worst_lane().is_some_and(|lane| is_missed(self.lane(lane)));
        level < Severity::Hint || !has_news
    }

    pub(crate) fn first_failure(&self) -> Option<StepId> {
        self.step_ids().find(|step| self.fails(*step))
    }

    /// Which release was simulated, and why that one.
    pub fn describe_release(&self) -> String {
        describe_release(&self.trace().engine)
    }

    fn lane_headline(&self, lane: &Lane) -> Headline {
        let Terms { notified, notifies, .. } = self.trace().terms();
        let verdict = lane.worst();
        let on = self.hosts.on(&verdict.hosts);
        let never = !lane.ever_runs() && verdict.decided;
        let predicate = match verdict.ending {
            Ending::NotNotified => format!(" is not {notified}{on}"),
            Ending::Unmatched if !verdict.decided => {
                format!(" is {notified}, but its handler was not found")
            }
            Ending::Unmatched => format!(" is {notified}, but there is no such handler"),
            _ if !verdict.decided => format!(" {}{on}", verdict.ending.word(false)),
            Ending::Ran | Ending::RanElsewhere if verdict.sent => {
                format!(" is {notified} and runs{on}")
            }
            Ending::Ran | Ending::RanElsewhere => format!(" runs whenever it is {notified}"),
            Ending::Pending => format!(" is still pending{on} when the simulation stops"),
            Ending::Failed => format!(" fails{on}"),
            Ending::Skipped if verdict.sent => format!(" is {notified}, then skipped{on}"),
            Ending::Lost | Ending::SkippedInherited if never && verdict.sent => {
                format!(" is {notified}{on}, but never runs")
            }
            ending if lane.is_unanimous() && !verdict.sent => {
                format!(" is {} every time it is {notified}", ending.word(true))
            }
            ending if verdict.sent => format!(" is {notified}, but {}{on}", ending.word(true)),
            ending => {
                let step = self.step(verdict.example.sent).number;
                format!(" is {}{on} if step {step} {notifies} it", ending.word(true))
            }
        };
        let silent = self.why_not_notified(verdict).into_iter().next();
        let (detail, at) = match &silent {
            Some(why) => (why.text.clone(), why.places.first()),
            None => self.why(&verdict.example),
        };
        Headline {
            tone: Tone::Handler(verdict.ending),
            undecided: !verdict.decided,
            title: prose![name(&lane.name), predicate],
            detail,
            at: at.cloned(),
        }
    }

    pub(crate) fn why(&self, path: &NotificationPath) -> (Prose, Option<&Location>) {
        let notify = self.event(Some(path.notify));
        let notifier = notify.and_then(|notify| self.event(notify.source));
        let result = self.event(path.result);
        let Some(result) = result.filter(|_| !path.ending.has_run()) else {
            let text = notifier.map(|task| match path.ending {
                Ending::Unmatched => {
                    prose![name(&task.name), " sends a name that no handler has or listens for."]
                }
                _ => prose![name(&task.name), " is the first to notify it."],
            });
            return (text.into(), notifier.map(|task| &task.at));
        };
        let is_false = if path.decided { "is false." } else { "may be false." };
        let reason = result.reason.as_deref().map(sentence);
        match (path.ending, &result.skipped_by, self.inherited_from(result)) {
            (Ending::SkippedInherited, Some(skip), Some(origin)) => {
                let text = prose![
                    "It inherited ",
                    when(&skip.condition),
                    " from ",
                    describe(origin),
                    ", and that ",
                    is_false
                ];
                (text, Some(&skip.at))
            }
            (Ending::Skipped, Some(skip), _) => {
                let meant = " That is usually intended.";
                (prose!["Its own ", when(&skip.condition), " ", is_false, meant], Some(&skip.at))
            }
            _ => (reason.into(), Some(&self.event(result.source).unwrap_or(result).at)),
        }
    }

    fn abort_headline(&self, error: &Note) -> Headline {
        let title = match self.steps() {
            [] => format!("{} refuses to start this run", self.trace().engine.name),
            _ => "The run is aborted part of the way through".to_owned(),
        };
        Headline {
            tone: Tone::Stopped,
            undecided: false,
            title: title.into(),
            detail: sentence(&error.text).into(),
            at: Some(error.at.clone()),
        }
    }

    /// The headline for a step that fails on some host.
    pub fn failure_headline(&self, id: StepId) -> Headline {
        let step = self.step(id);
        let failures = || self.results(id).filter(|result| is_failure(result));
        let on = self.hosts.on(&failures().filter_map(|it| self.hosts.of(it)).collect());
        let reason = failures().find_map(|it| it.reason.as_deref()).map(|it| sentence(it) + " ");
        let goes_on = |failure: &Event| {
            let later = &self.trace().events[step.events.end..];
            later.iter().any(|it| it.kind == EventKind::Task && it.host == failure.host)
        };
        let sequel = failures()
            .all(goes_on)
            .then(|| format!("Later {}s still run there. ", self.trace().terms().task));
        Headline {
            tone: Tone::Stopped,
            undecided: failures().all(|failure| failure.guard.is_some()),
            title: prose![
                name(failures().find_map(|it| it.id.as_ref()).unwrap_or(&step.title)),
                " fails",
                on
            ],
            detail: prose![reason, sequel, self.outcome_of_failure(id)],
            at: Some(step.at.clone()),
        }
    }

    fn outcome_of_failure(&self, step: StepId) -> Prose {
        let notification = self.trace().terms().notification;
        let is_lost =
            |lane: &Lane| lane.paths.iter().any(|it| it.ending == Ending::Lost && it.stop == step);
        let lost = self.lanes().find(|(_, lane)| is_lost(lane));
        match (lost, self.stale_headline()) {
            (Some((_, lane)), _) => {
                prose![format!("A {notification} of "), name(&lane.name), " is lost."]
            }
            (None, Some(stale)) => {
                prose![format!("The failure loses no {notification}, but "), stale.title, "."]
            }
            (None, None) => format!("The failure loses no {notification}.").into(),
        }
    }

    /// The assumptions of a run, as sentences. They matter most when nothing goes wrong.
    pub fn premises(&self, scenario: &Scenario) -> Vec<String> {
        let trace = self.trace();
        let is_blanket = |it: &&Assumption| it.target == "*" && it.outcome == TaskOutcome::Ok;
        let is_seen = !scenario.seen.is_empty();
        let task = trace.terms().task;
        let changes = match scenario.assumptions.iter().find(is_blanket) {
            _ if is_seen => format!(
                "{}s take their results from the log or the first run, where it has them.",
                capitalized(task)
            ),
            Some(_) => {
                format!(
                    "No {task} changes anything, unless a what-if or its own definition says so."
                )
            }
            None => format!("Every {task} that can change does, unless a what-if says otherwise."),
        };
        let failures = format!("No {task} fails, unless it is certain to or a what-if says so.");
        let mut premises = vec![changes, failures];
        premises.push(sentence(&self.describe_hosts()));
        premises.push(format!("It runs on {}.", self.describe_release()));
        match self.steps().iter().filter(|step| step.undecided).count() {
            0 => {}
            steps => premises.push(format!("Unknown values decide {}.", count(steps, "step"))),
        }
        if !trace.gaps.is_empty() {
            premises.push(format!("{} could not be read.", count(trace.gaps.len(), "part")));
        }
        premises
    }

    /// The headline for a run in which nothing is known to go wrong. It has a tick only if the
    /// verdict on services is an all-clear.
    pub fn all_clear(&self, scenario: &Scenario) -> Option<Headline> {
        let is_clean = self.plan().is_none()
            && self.trace().error.is_none()
            && self.first_failure().is_none()
            && self.worst_lane().is_none()
            && self.service_verdict() != ServiceVerdict::Stale;
        is_clean.then(|| self.clean_headline(&self.basis(scenario)))
    }

    /// The assumption on which a clean headline rests.
    fn basis(&self, scenario: &Scenario) -> String {
        let task = self.trace().terms().task;
        if !scenario.seen.is_empty() {
            format!("This takes the {task}s' results from a log or an earlier run.")
        } else if scenario.assumptions.is_empty() {
            format!("This assumes that every {task} that can change does.")
        } else {
            format!("This assumes that {task}s end as the what-ifs say.")
        }
    }

    fn clean_headline(&self, basis: &str) -> Headline {
        let trace = self.trace();
        let Terms { play, handler, notified, .. } = trace.terms();
        let (tone, title) = match self.notified_lanes().count() {
            0 => (Tone::NothingNotified, format!("No {handler} is {notified}")),
            1 => (Tone::Handler(Ending::Ran), format!("The one {notified} {handler} runs")),
            2 => (Tone::Handler(Ending::Ran), format!("Both {notified} {handler}s run")),
            all => (Tone::Handler(Ending::Ran), format!("All {all} {notified} {handler}s run")),
        };
        let gaps = match trace.gaps.len() {
            0 => None,
            gaps => Some(format!(" It leaves out {} that could not be read.", count(gaps, "part"))),
        };
        let Some(doubt) = self.services().and_then(|it| it.doubts.into_iter().next()) else {
            let (silent, at) = self
                .first_unnotified()
                .map(|it| (prose![it.text, " "], it.places.into_iter().next()))
                .unzip();
            let (title, detail) = (title.into(), prose![silent, basis, gaps]);
            return Headline { tone, undecided: false, title, detail, at: at.flatten() };
        };
        // The doubts about the whole run come first.
        let title = match trace.services.doubts.first().map(|it| it.kind) {
            _ if trace.hosts.is_empty() => format!("No {play} has a host to run on"),
            Some(DoubtKind::Limit) => "The simulation stops before the end of the run".to_owned(),
            Some(kind) if kind.cuts_run_short() => {
                format!("{title} in the part that was simulated")
            }
            _ => format!("{title}, but it is not known whether any service is stale"),
        };
        Headline {
            tone: Tone::NothingNotified,
            undecided: true,
            title: title.into(),
            detail: prose![
                self.first_unnotified().map(|it| prose![it.text, " "]),
                doubt.text,
                " ",
                basis
            ],
            at: doubt.places.into_iter().next(),
        }
    }
}

pub fn describe_release(release: &Release) -> String {
    let why = match (release.requested, &release.because) {
        (true, _) => "as asked",
        (false, None) => "the newest release",
        (false, Some(_)) => "the newest that accepts this project",
    };
    format!("{} {}, {why}", release.name, release.version)
}
