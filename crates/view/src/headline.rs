//! The answer in two lines: what happened, then why.

use flushline_trace::{Event, Location, Note};

use crate::explain::when;
use crate::prose::{code, name, prose, sentence};
use crate::timeline::{is_failure, statement};
use crate::{Ending, Lane, LaneId, Prose, Timeline, count};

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
    /// The run or a host stopped early.
    Stopped,
    NothingNotified,
}

impl Timeline {
    /// The headline about one handler, or about the whole run.
    pub fn headline(&self, lane: Option<LaneId>) -> Headline {
        let failure = || self.trace().events.iter().find(|event| is_failure(event));
        match (lane, &self.trace().error) {
            (Some(lane), _) => self.lane_headline(self.lane(lane)),
            (None, Some(error)) => self.abort_headline(error),
            (None, None) => match failure().filter(|failure| self.is_last_word(failure)) {
                Some(failure) => self.failure_headline(failure),
                None => self.clean_headline(),
            },
        }
    }

    /// Which release was simulated, and why that one.
    pub fn describe_release(&self) -> String {
        let release = &self.trace().engine;
        let why = match (release.requested, &release.because) {
            (true, _) => "as asked",
            (false, None) => "the newest release",
            (false, Some(_)) => "the newest that accepts this project",
        };
        format!("{} {}, {why}", release.name, release.version)
    }

    fn lane_headline(&self, lane: &Lane) -> Headline {
        let verdict = lane.worst();
        let on = self.hosts.on(&verdict.hosts);
        let never = !lane.ever_runs() && verdict.decided;
        let predicate = match verdict.ending {
            Ending::Unmatched => " is notified, but there is no such handler".to_owned(),
            _ if !verdict.decided => format!(" {}{on}", verdict.ending.word(false)),
            Ending::Ran | Ending::RanElsewhere if verdict.sent => {
                format!(" is notified and runs{on}")
            }
            Ending::Ran | Ending::RanElsewhere => " runs whenever it is notified".to_owned(),
            Ending::Failed => format!(" fails{on}"),
            Ending::Skipped if verdict.sent => format!(" is notified, then skipped{on}"),
            Ending::Lost | Ending::SkippedInherited if never && verdict.sent => {
                format!(" is notified{on}, but never runs")
            }
            _ if never => " never runs, even when it is notified".to_owned(),
            ending if verdict.sent => format!(" is notified, but {}{on}", ending.word(true)),
            ending => format!(" is {}{on} when it is notified", ending.word(true)),
        };
        let (detail, at) = self.why(lane);
        Headline {
            tone: Tone::Handler(verdict.ending),
            undecided: !verdict.decided,
            title: prose![name(&lane.name), predicate],
            detail,
            at: at.cloned(),
        }
    }

    fn why<'a>(&'a self, lane: &'a Lane) -> (Prose, Option<&'a Location>) {
        let verdict = lane.worst();
        let notify = self.event(Some(verdict.example.notify));
        let notifier = notify.and_then(|notify| self.event(notify.source));
        let result = self.event(verdict.example.result);
        let Some(result) = result.filter(|_| !verdict.ending.has_run()) else {
            let text = notifier.map(|task| match verdict.ending {
                Ending::Unmatched => {
                    prose![name(&task.name), " sends a name that no handler has or listens for."]
                }
                _ => prose![name(&task.name), " is the first to notify it."],
            });
            return (text.into(), notifier.map(|task| &task.at));
        };
        let is_false = if verdict.decided { "is false." } else { "may be false." };
        let reason = result.reason.as_deref().map(sentence);
        match (verdict.ending, &result.skipped_by, self.inherited_from(result)) {
            (Ending::SkippedInherited, Some(skip), Some(origin)) => {
                let text = prose![
                    "It inherited ",
                    when(&skip.condition),
                    " from ",
                    code(&statement(origin)),
                    origin.role.as_deref().map(|role| prose![" in role ", name(role)]),
                    ", and that ",
                    is_false
                ];
                (text, Some(&skip.at))
            }
            (Ending::Skipped, Some(skip), _) => {
                let meant = " That is usually meant.";
                (prose!["Its own ", when(&skip.condition), " ", is_false, meant], Some(&skip.at))
            }
            _ => (reason.into(), Some(&self.event(result.source).unwrap_or(result).at)),
        }
    }

    fn abort_headline(&self, error: &Note) -> Headline {
        let title = match self.steps().last() {
            Some(step) => format!("The run stops with an error after step {}", step.number),
            None => format!("{} refuses to start this run", self.trace().engine.name),
        };
        Headline {
            tone: Tone::Stopped,
            undecided: false,
            title: title.into(),
            detail: sentence(&error.text).into(),
            at: Some(error.at.clone()),
        }
    }

    /// Whether a failure took its host out of the run, rather than being rescued.
    fn is_last_word(&self, failure: &Event) -> bool {
        let later = self.trace().events.iter().rev().take_while(|it| it.step > failure.step);
        !later.into_iter().any(|it| it.host == failure.host && it.status.is_some())
    }

    fn failure_headline(&self, failure: &Event) -> Headline {
        let on = self.hosts.on(&self.hosts.of(failure).into_iter().collect());
        let reason = failure.reason.as_deref().map(|reason| sentence(reason) + " ");
        Headline {
            tone: Tone::Stopped,
            undecided: failure.guard.is_some(),
            title: prose![name(&failure.name), " fails", on],
            detail: prose![reason, "No notification is lost to it."],
            at: Some(failure.at.clone()),
        }
    }

    fn clean_headline(&self) -> Headline {
        let (tone, title) = match self.lanes().len() {
            0 => (Tone::NothingNotified, "No handler is notified".to_owned()),
            1 => (Tone::Handler(Ending::Ran), "The one notified handler runs".to_owned()),
            all => (Tone::Handler(Ending::Ran), format!("All {all} notified handlers run")),
        };
        let gaps = match self.trace().gaps.len() {
            0 => None,
            gaps => Some(format!(" It leaves out {} that could not be read.", count(gaps, "part"))),
        };
        let detail = prose!["This assumes that every task that can change does.", gaps];
        Headline { tone, undecided: false, title: title.into(), detail, at: None }
    }
}
