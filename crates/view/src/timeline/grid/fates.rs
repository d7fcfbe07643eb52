//! Every handler's fate on every host, as a table.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{GridModel, HostId};
use crate::hosts::HostSet;
use crate::{Ending, LaneId, Timeline, count};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FateTable {
    /// One heading for each host. If there are too many, hosts with equal fates share a column.
    pub hosts: Vec<String>,
    /// Worst first. A cell is empty where the handler is not notified.
    pub rows: Vec<(LaneId, Vec<Vec<FateCell>>)>,
}

/// One of the ways in which a handler's notifications end on a host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FateCell {
    pub ending: Ending,
    decided: bool,
    sent: bool,
}

impl FateCell {
    pub fn is_certain(self) -> bool {
        self.decided && self.sent
    }

    pub fn label(self) -> String {
        match (self.ending, self.decided && !self.sent) {
            (Ending::Ran, true) => "runs if notified".to_owned(),
            (ending, true) => format!("{} if notified", ending.word(true)),
            (ending, false) => ending.word(self.decided).to_owned(),
        }
    }
}

impl Timeline {
    pub fn fate_table(&self) -> FateTable {
        let mut groups: BTreeMap<_, HostSet> = BTreeMap::new();
        for host in self.hosts.all() {
            let fates: Vec<_> = self.lanes().map(|(lane, _)| self.fates(lane, host)).collect();
            groups.entry((self.host_columns().map(|_| host), fates)).or_default().insert(host);
        }
        let mut groups: Vec<_> = groups.into_iter().map(|(key, hosts)| (hosts, key.1)).collect();
        groups.sort_by_key(|(hosts, _)| hosts.first().copied());
        let heading = |hosts: &HostSet| match hosts.len() {
            1 => self.hosts.list(hosts),
            all => format!("{}: {}", count(all, "host"), self.hosts.list(hosts)),
        };
        let cells = |row: usize| groups.iter().map(|(_, fates)| fates[row].clone()).collect();
        FateTable {
            hosts: groups.iter().map(|(hosts, _)| heading(hosts)).collect(),
            rows: self.lanes().enumerate().map(|(row, (lane, _))| (lane, cells(row))).collect(),
        }
    }

    fn fates(&self, lane: LaneId, host: HostId) -> Vec<FateCell> {
        let verdicts = self.lane(lane).verdicts().iter().filter(|it| it.hosts.contains(&host));
        let cells =
            verdicts.map(|it| FateCell { ending: it.ending, decided: it.decided, sent: it.sent });
        cells.dedup().collect()
    }
}

impl GridModel {
    /// The head of the column that the other handlers share: "23 others", then "ran" or "2 faults".
    pub fn others_heading(&self) -> (String, String) {
        let worst = || self.others().iter().map(|lane| self.seen().lane(*lane).worst());
        let fate = match worst().filter(|it| it.ending.is_fault()).count() {
            0 if worst().all(|it| it.ending.has_run() && it.is_certain()) => "ran".to_owned(),
            0 => "no fault".to_owned(),
            faults => count(faults, "fault"),
        };
        (count(self.others().len(), "other"), fate)
    }
}
