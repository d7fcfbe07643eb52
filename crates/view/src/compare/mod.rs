//! Compares two runs, to find the handlers whose fate or order changed.
//!
//! Plays are paired first, then handlers, and then each handler's turns on each host. Line numbers
//! are not used, so moving text changes nothing.

mod absence;
mod condition;
mod failure;
mod host;
mod milestones;
mod order;
mod pairing;
mod proof;
mod report;
mod run;
mod shift;
mod summary;
mod upgrade;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub use report::{
    Change, ChangeKind, Diff, Failure, Flush, HandlerDiff, Landmark, Passed, Reason, Runs, Side,
    Turn,
};
pub use shift::{Shift, Standing};
pub use summary::{Comparison, Edited, Version};
pub use upgrade::{Upgrade, UpgradeCause, UpgradeEffect, differences};

use flushline_trace::Crowd;
use itertools::Itertools;

use crate::Timeline;
use pairing::Pairing;
use run::{IndexedRun, Notified};

type HandlerPair<'r, 'a> = (Option<&'r Notified<'a>>, Option<&'r Notified<'a>>);

/// Each run comes with a label that says where its files are from.
pub fn compare(before: (&str, &Timeline), after: (&str, &Timeline)) -> Diff {
    compare_ordering(before, after, Ordered::Runs)
}

/// Which turns of a handler can change places.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ordered {
    /// The turns that run on both sides.
    Runs,
    /// Also the turns that one side skips, because a timeline has a row for them.
    Rows,
}

fn compare_ordering(before: (&str, &Timeline), after: (&str, &Timeline), ordered: Ordered) -> Diff {
    let (old, new) = IndexedRun::pair(before.1, after.1);
    let mut pairs = Pairing::new(&old.handlers, &new.handlers)
        .by(|it| (it.role(), it.name))
        .by(|it| it.name)
        .by(|it| (it.role(), it.name.to_lowercase()))
        .into_pairs();
    pairs.sort_by_key(|(old, new)| new.or(*old).map(|it| it.first_notified));
    let before = Side::new(before.0, &old);
    let after = Side::new(after.0, &new);
    let complete = before.is_complete() && after.is_complete();
    let mut diff = Diff {
        format: 1,
        complete,
        before,
        after,
        handlers: Vec::new(),
        unchanged: 0,
        files_differ: false,
    };

    let mut changes = vec![Vec::new(); pairs.len()];
    for host in diff.hosts() {
        for (handler, change) in host::changes((&old, &new), &pairs, &host, ordered) {
            merge(&mut changes[handler], change, &host);
        }
    }
    diff.handlers = pairs.iter().zip(changes).filter_map(|(pair, it)| report(*pair, it)).collect();
    diff.handlers.sort_by_key(|handler| handler.changes.first().map(|change| change.kind.rank()));
    diff.unchanged = pairs.len() - diff.handlers.len();
    diff
}

impl Diff {
    /// The hosts of the later run, and then those that only the earlier has.
    pub fn hosts(&self) -> Vec<Arc<str>> {
        self.after.hosts.iter().chain(&self.before.hosts).unique().cloned().collect()
    }

    /// Replaces the first host of each crowd with all of its hosts.
    #[doc(hidden)]
    pub fn name_all_hosts_of(&mut self, crowds: &[Crowd]) {
        let crowds: HashMap<_, _> =
            crowds.iter().filter_map(|it| Some((it.first()?, it))).collect();
        let changes =
            self.handlers.iter_mut().flat_map(|it| &mut it.changes).map(|it| &mut it.hosts);
        let sides = [&mut self.before, &mut self.after].into_iter().flat_map(|side| {
            side.failures.iter_mut().map(|it| &mut it.hosts).chain([&mut side.hosts])
        });
        for hosts in changes.chain(sides) {
            let all = |host: &Arc<str>| {
                crowds.get(host).map_or_else(|| vec![host.clone()], |it| it.to_vec())
            };
            *hosts = hosts.iter().flat_map(all).collect();
        }
    }

    /// The failures of the later run, on the hosts that did not fail at the same task before.
    fn new_failures(&self) -> impl Iterator<Item = Failure> {
        self.after.failures.iter().cloned().filter_map(|mut failure| {
            let task = (&failure.step.role, &failure.step.name);
            let earlier = self.before.failures.iter();
            let earlier = earlier.filter(|it| (&it.step.role, &it.step.name) == task);
            let failed_before: HashSet<_> = earlier.flat_map(|it| &it.hosts).collect();
            failure.hosts.retain(|host| !failed_before.contains(host));
            (!failure.hosts.is_empty()).then_some(failure)
        })
    }
}

fn merge(changes: &mut Vec<Change>, change: Change, host: &Arc<str>) {
    let agrees = |known: &&mut Change| {
        (&known.kind, &known.before, &known.after) == (&change.kind, &change.before, &change.after)
            && known.absent_because == change.absent_because
            && known.hosts.last() != Some(host)
    };
    match changes.iter_mut().find(agrees) {
        Some(known) => known.hosts.push(host.clone()),
        None => changes.push(Change { hosts: vec![host.clone()], ..change }),
    }
}

fn report((old, new): HandlerPair, mut changes: Vec<Change>) -> Option<HandlerDiff> {
    let name = new.or(old).filter(|_| !changes.is_empty())?.name.clone();
    let handler = new.and_then(|it| it.handler).or(old.and_then(|it| it.handler));
    changes.sort_by_key(|change| change.kind.rank());
    Some(HandlerDiff {
        name,
        role: handler.and_then(|handler| handler.role.clone()),
        at: handler.map(|handler| handler.at.clone()),
        changes,
    })
}
