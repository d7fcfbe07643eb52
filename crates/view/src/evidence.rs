//! Finds a finding in the replay of its witness.

use std::cmp::Reverse;

use flushline_trace::{EventKind, Finding, Location, Note, Status};

use crate::hosts::HostSet;
use crate::path::NotificationPath;
use crate::prose::marked_up;
use crate::{Headline, LaneId, Prose, Remark, StepId, Story, Timeline, Tone};

/// A finding, tied to the steps that show it.
#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    pub finding: Finding,
    pub headline: Headline,
    /// "on web1, web2", unless the finding is about no step.
    pub hosts: Option<String>,
    pub advice: Prose,
    /// The cause chain, numbered from 1 as the command line numbers it.
    pub links: Vec<Remark>,
    /// The step to select first. `None` for a handler that nothing notifies.
    pub step: Option<StepId>,
}

impl Timeline {
    /// The evidence for a finding, and the story of its notification if one is sent.
    pub(crate) fn evidence(&self, finding: &Finding) -> (Evidence, Option<Story>) {
        let followed = self.path_behind(finding);
        let path = followed.map(|(_, path)| path);
        let link = |note: &Note| {
            // Many notes start with a task name, so they are not capitalised.
            let step = self.step_at(&note.at, path);
            Remark::new(marked_up(&note.text, &finding.name)).at(&note.at).on(step)
        };
        let links: Vec<_> = finding.because.iter().map(link).collect();
        let step = (path.map(|path| path.stop))
            .or_else(|| self.step_at(&finding.at, None))
            .or_else(|| links.iter().find_map(|link| link.step));
        let evidence = Evidence {
            finding: finding.clone(),
            headline: self.finding_headline(finding, path),
            hosts: self.affected_hosts(followed, step),
            advice: marked_up(&format!("{}.", finding.advice), &finding.name),
            links,
            step,
        };
        (evidence, followed.map(|(lane, path)| self.story_of(lane, path)))
    }

    fn affected_hosts(
        &self,
        on: Option<(LaneId, &NotificationPath)>,
        step: Option<StepId>,
    ) -> Option<String> {
        let hosts: HostSet = match on {
            Some((lane, shown)) => {
                let alike = self.lane(lane).paths.iter().filter(|it| it.ending == shown.ending);
                let alike = alike.filter(|it| self.step(it.stop).at == self.step(shown.stop).at);
                alike.map(|it| it.host).collect()
            }
            None => {
                let results = self.results(step?).filter(|it| it.status != Some(Status::Skipped));
                results.filter_map(|it| self.hosts.of(it)).collect()
            }
        };
        (!hosts.is_empty()).then(|| match &self.trace().hosts[..] {
            _ if self.trace().has_one_stand_in() => "on any host that gets there".to_owned(),
            [only] => format!("on {only}"),
            _ => self.hosts.on(&hosts).trim_start().to_owned(),
        })
    }

    fn finding_headline(&self, finding: &Finding, path: Option<&NotificationPath>) -> Headline {
        // The message already explains the finding's own line. A line outside its chain belongs to
        // another fault.
        let adds_to_it = |at: &Location| *at != finding.at && places(finding).any(|it| it == at);
        let fault = path.filter(|path| path.ending.is_fault());
        let why = fault.map(|it| self.why(it)).filter(|(_, at)| at.is_some_and(adds_to_it));
        let (detail, at) = why.unwrap_or_default();
        Headline {
            tone: Tone::Finding(finding.severity),
            undecided: false,
            title: finding_title(finding),
            detail,
            at: Some(at.unwrap_or(&finding.at).clone()),
        }
    }

    /// The notification of the finding's handler that passes most of the finding's lines.
    pub(crate) fn path_behind(&self, finding: &Finding) -> Option<(LaneId, &NotificationPath)> {
        let lanes = self.notified_lanes().filter(|(_, lane)| {
            lane.name == finding.name || places(finding).any(|at| lane.at.as_ref() == Some(at))
        });
        let paths = lanes.flat_map(|(id, lane)| lane.paths.iter().map(move |it| (id, it)));
        let passed = |path: &NotificationPath| {
            let is_passed = |at: &Location| path.steps(self).any(|step| self.step(step).at == *at);
            finding.because.iter().filter(|note| is_passed(&note.at)).count()
        };
        paths.filter(|(_, path)| passed(path) > 0).min_by_key(|(id, path)| {
            let is_named = self.lane(*id).name == finding.name;
            Reverse((is_named, passed(path), path.ending, path.is_certain()))
        })
    }

    /// The step for a line. If the line runs many times, the step nearest to `path`.
    pub(crate) fn step_at(&self, at: &Location, path: Option<&NotificationPath>) -> Option<StepId> {
        let is_there = |id: &StepId| self.step(*id).at == *at;
        // Implicit steps reuse the line of a play or a handler.
        let is_written =
            |id: &StepId| !self.step(*id).implicit && self.step(*id).kind != EventKind::Lost;
        let written = self.step_ids().filter(is_there).filter(is_written);
        let Some(path) = path else {
            return written.min_by_key(|id| self.is_skipped(*id));
        };
        let play = self.step(path.stop).play;
        let cause = self.cause(path).filter(|cause| cause.at == *at);
        path.steps(self).find(is_there).or(cause.and_then(|it| it.step)).or_else(|| {
            // The same handler may have a different fate in another play.
            let in_play = written.filter(|id| self.step(*id).play == play);
            in_play.min_by_key(|id| id.0.abs_diff(path.stop.0))
        })
    }
}

/// A finding's message, with its handler's name and its code marked.
pub fn finding_title(finding: &Finding) -> Prose {
    marked_up(&finding.message, &finding.name)
}

fn places(finding: &Finding) -> impl Iterator<Item = &Location> {
    finding.because.iter().map(|note| &note.at).chain([&finding.at])
}
