//! What the run leaves behind: changes whose handler has not run, and services that are stale.

use std::collections::BTreeMap;
use std::sync::Arc;

use flushline_trace::units::ServiceVerdict;

use super::{GridModel, Side};
use crate::hosts::HostSet;
use crate::{Ending, LaneId, Remark, StepId, Timeline};

/// Hosts on which a change notified a handler that has not run since.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Missed {
    /// The worst of the ways in which it was missed.
    pub ending: Ending,
    pub undecided: bool,
    /// "web1–3" or "web4?".
    pub label: String,
    on: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeftStale {
    pub unit: Arc<str>,
    pub undecided: bool,
    /// "nginx on web1", or "maybe nginx on web1".
    pub label: String,
    /// The first change that the service has not loaded.
    pub since: StepId,
}

/// The closing row about services.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServiceRow {
    pub verdict: ServiceVerdict,
    /// The verdict in a few words. `stale` follows it.
    pub caption: &'static str,
    /// The certain ones first.
    pub stale: Vec<LeftStale>,
    /// If the verdict is unproven, the most serious reason.
    pub doubt: Option<Remark>,
}

impl Timeline {
    /// The hosts that missed the lane's handler: first the certain ones, then the undecided ones.
    pub fn missed(&self, lane: LaneId) -> Vec<Missed> {
        let paths = &self.lane(lane).paths;
        let mut last_runs = BTreeMap::new();
        for run in paths.iter().filter(|it| it.ending.has_run()) {
            let last = last_runs.entry((run.host, run.doubt(self).is_none())).or_insert(run.stop);
            *last = run.stop.max(*last);
        }
        let mut sides = [(HostSet::new(), Ending::Ran), (HostSet::new(), Ending::Ran)];
        for miss in paths.iter().filter(|it| !it.ending.has_run() && it.ending != Ending::Pending) {
            let runs_later = |surely| last_runs.get(&(miss.host, surely)) > Some(&miss.sent);
            if !runs_later(true) {
                let side = &mut sides[usize::from(!miss.is_certain() || runs_later(false))];
                side.0.insert(miss.host);
                side.1 = side.1.max(miss.ending);
            }
        }
        sides[1].0 = &sides[1].0 - &sides[0].0;
        let sides = sides.into_iter().zip([false, true]).filter(|(side, _)| !side.0.is_empty());
        let missed = |((hosts, ending), undecided): ((HostSet, _), _)| {
            let hosts_named = !self.trace().has_one_stand_in();
            let label = if hosts_named { self.hosts.brief(&hosts) } else { "not run".to_owned() };
            let label = if undecided { label + "?" } else { label };
            Missed { ending, undecided, label, on: self.hosts.on(&hosts) }
        };
        sides.map(missed).collect()
    }

    /// Returns `None` if the run is complete and touches no service.
    pub fn service_row(&self) -> Option<ServiceRow> {
        let summary = self.services()?;
        let (verdict, caption, stale) = (summary.verdict, summary.caption(), self.stale_labels());
        let doubt = summary.doubts.into_iter().next().filter(|_| stale.is_empty());
        Some(ServiceRow { verdict, caption, stale, doubt })
    }

    fn stale_labels(&self) -> Vec<LeftStale> {
        let trace = self.trace();
        let mut groups: BTreeMap<_, (Vec<&str>, StepId)> = BTreeMap::new();
        for stale in &trace.stale {
            let change = self.event(Some(stale.since)).filter(|event| self.hosts.shows(event));
            let (Some(change), Some(since)) = (change, self.step_of(Some(stale.since))) else {
                continue;
            };
            let undecided =
                stale.guard.is_some() || (change.guard.is_some() && !stale.from_earlier_run);
            let group = groups.entry((undecided, &stale.unit)).or_insert((Vec::new(), since));
            group.0.push(&stale.host);
            group.1 = group.1.min(since);
        }
        let mut left: Vec<_> = (groups.into_iter())
            .map(|((undecided, unit), (hosts, since))| {
                let maybe = if undecided { "maybe " } else { "" };
                let label = format!("{maybe}{unit}{}", self.hosts.on_named(&hosts));
                LeftStale { unit: unit.clone(), undecided, label, since }
            })
            .collect();
        left.sort_by_key(|it| (it.undecided, it.since));
        left
    }
}

impl GridModel {
    pub fn missed_title(&self) -> String {
        format!("Changed on disk, {} not run", self.seen().trace().terms().handler)
    }

    /// How many of the handlers without a column have missed a change: "2", or "2 to 5" if some
    /// may have.
    pub fn others_missed(&self) -> Option<String> {
        let missed =
            self.others().iter().filter_map(|it| self.seen().missed(*it).into_iter().next());
        let doubts: Vec<_> = missed.map(|surest| surest.undecided).collect();
        match (doubts.iter().filter(|undecided| !**undecided).count(), doubts.len()) {
            (_, 0) => None,
            (certain, all) if certain == all => Some(all.to_string()),
            (certain, all) => Some(format!("{certain} to {all}")),
        }
    }

    /// Describes the closing row for a screen reader.
    pub fn missed_sentence(&self) -> String {
        let mut parts = Vec::new();
        for &column in self.columns() {
            for slot in self.slots_of(column) {
                let when = if slot.side == Side::Before { "before, " } else { "" };
                for missed in slot.lane.iter().flat_map(|it| self.run(slot.side).missed(*it)) {
                    let maybe = if missed.undecided { "maybe " } else { "" };
                    parts.push(format!("{when}{maybe}{}{}", self.name_of(column), missed.on));
                }
            }
        }
        parts.extend(self.others_missed().map(|others| format!("{others} of the other handlers")));
        if parts.is_empty() {
            parts.push("none".to_owned());
        }
        format!("{}: {}.", self.missed_title(), parts.join("; "))
    }
}
