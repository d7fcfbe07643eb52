//! One run on hosts that have a state.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::{Guard, Logic};
use flushline_jinja::digest;
use flushline_trace::{Error, EventId, Scenario, SymbolicTrace};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::host::UndoLog;
use crate::{Action, HostState, Risk, Visit};

/// An engine whose runs can read and leave a state.
pub trait Deploy {
    fn deploy(&self, scenario: &Scenario, start: Start<'_>) -> Result<Deployed, Error>;

    /// The hosts that the engine makes up from the files of its revision, in the form of
    /// [`Scenario::stand_ins`]. The other revision must have been deployed to them too.
    fn stand_ins(&self, _scenario: &Scenario) -> Vec<Vec<String>> {
        Vec::new()
    }
}

#[derive(Clone, Copy, Default)]
pub struct Start<'a> {
    /// The run that has left the state. Without one, every task that can change does, as in a trace.
    pub earlier: Option<&'a Rc<Deployed>>,
    /// A run of the other revision. The requests that it does not make get their inputs recorded.
    pub counterpart: Option<&'a Rc<Deployed>>,
}

/// A finished run, with what it has left.
pub struct Deployed {
    pub run: SymbolicTrace,
    pub hosts: BTreeMap<Arc<str>, HostState>,
    pub actions: Vec<Action>,
    pub risks: Vec<Risk>,
    /// The premises of the scenario, without those that the run has added.
    pub givens: Guard,
    /// The hosts that are failed or unreachable at the end.
    pub failed: BTreeSet<Arc<str>>,
    /// Each host with each request that was made on it.
    requests: FxHashSet<u64>,
    /// Digests of the errors and of the encrypted files that the run has met.
    met: FxHashSet<u64>,
}

/// A run in progress. An engine may evaluate a task more than once, so the visits of a task count
/// only once they are committed.
pub struct Deployment {
    earlier: Option<Rc<Deployed>>,
    counterpart: Option<Rc<Deployed>>,
    hosts: BTreeMap<Arc<str>, HostState>,
    actions: Vec<Action>,
    /// How many actions are committed, and how many of those have their event.
    committed: usize,
    recorded: usize,
    undo: Vec<(Arc<str>, UndoLog)>,
    /// For each host, a digest of the commands and packages that the earlier run did not have.
    unknown_changes: FxHashMap<Arc<str>, u64>,
    /// How often each host has been asked for the output of each call.
    outputs: FxHashMap<u64, u32>,
    uncommitted_outputs: Vec<u64>,
    met: FxHashSet<u64>,
    pub risks: Vec<Risk>,
    pub givens: Guard,
    pub failed: BTreeSet<Arc<str>>,
}

impl Deployment {
    pub fn new(start: Start<'_>) -> Self {
        let mut hosts = start.earlier.map(|it| it.hosts.clone()).unwrap_or_default();
        hosts.values_mut().flat_map(|it| &mut it.archives).for_each(|it| it.is_current = false);
        let givens = start.earlier.map_or(Guard::ALWAYS, |it| it.givens);
        let (actions, undo, unknown_changes, outputs, uncommitted_outputs, met) =
            Default::default();
        Self {
            earlier: start.earlier.cloned(),
            counterpart: start.counterpart.cloned(),
            hosts,
            actions,
            committed: 0,
            recorded: 0,
            undo,
            unknown_changes,
            outputs,
            uncommitted_outputs,
            met,
            risks: Vec::new(),
            givens,
            failed: BTreeSet::new(),
        }
    }

    /// Replaces the logic of a later run by that of the earlier one, with its given conditions.
    pub fn share_logic(&self, logic: &mut Rc<Logic>) {
        if let Some(earlier) = &self.earlier {
            logic.clone_from(&earlier.run.logic);
            logic.replace_premises(earlier.givens);
        }
        logic.start_comparable_run();
    }

    pub fn is_first(&self) -> bool {
        self.earlier.is_none()
    }

    /// Lets `work` describe one call of a module that runs where `ran` holds.
    pub fn visit<T>(
        &mut self,
        host: &Arc<str>,
        ran: Guard,
        logic: &Logic,
        work: impl FnOnce(&mut Visit<'_>) -> T,
    ) -> (T, Action) {
        let mut undo = UndoLog::new();
        let mut visit = Visit {
            logic,
            state: self.hosts.entry(host.clone()).or_default(),
            start: self.earlier.as_ref().and_then(|it| it.hosts.get(host)),
            undo: &mut undo,
            unknown_changes: self.unknown_changes.get(host).copied().unwrap_or(0),
            when: ran,
            action: Action::new(host.clone(), ran),
        };
        let result = work(&mut visit);
        let action = visit.action;
        self.undo.push((host.clone(), undo));
        (result, action)
    }

    /// Takes back what the latest visit has done to the state, as for a task in check mode.
    pub fn undo_visit(&mut self) {
        let Some((host, undo)) = self.undo.pop() else { return };
        self.hosts.entry(host).or_default().undo(undo);
    }

    pub fn add(&mut self, action: Action) {
        self.actions.push(action);
    }

    /// Whether the earlier run has not made this request.
    pub fn is_new(&self, action: &Action) -> bool {
        self.earlier.as_ref().is_some_and(|it| !it.has_made(action))
    }

    /// An action on a unit needs its inputs too, as its condition may read the result of a change.
    pub fn wants_inputs(&self, action: &Action) -> bool {
        let acts_on_unit = action.units.iter().any(|it| !it.when.is_never());
        self.counterpart.as_ref().is_some_and(|it| acts_on_unit || !it.has_made(action))
    }

    /// Notes an action that may have changed files which the state does not know.
    pub fn note_unknown_change(&mut self, action: &Action) {
        let sum = self.unknown_changes.entry(action.host.clone()).or_default();
        *sum = digest((*sum, action.request));
    }

    /// The identity of the output of a call. It is the same in each run for the same call, and
    /// another if the run repeats the call.
    pub fn output_of(&mut self, host: &str, call: u64) -> u64 {
        let key = digest((host, call));
        let count = self.outputs.entry(key).or_default();
        *count += 1;
        self.uncommitted_outputs.push(key);
        digest((call, *count))
    }

    /// Notes an error or an encrypted file, and returns whether the earlier run did not meet it.
    pub fn meets(&mut self, identity: u64) -> bool {
        self.met.insert(identity);
        let is_new = |earlier: &Rc<Deployed>| !earlier.met.contains(&identity);
        // Without another revision, an error is new only because the earlier run has stopped before.
        self.counterpart.is_some() && self.earlier.as_ref().is_some_and(is_new)
    }

    pub fn has_reached(&self, host: &str) -> bool {
        self.hosts.get(host).is_some_and(|state| !state.things.is_empty())
    }

    /// Takes back the visits since the last commit.
    pub fn roll_back(&mut self) {
        while !self.undo.is_empty() {
            self.undo_visit();
        }
        for key in self.uncommitted_outputs.drain(..) {
            self.outputs.entry(key).and_modify(|count| *count -= 1);
        }
        self.actions.truncate(self.committed);
    }

    /// Keeps the visits since the last commit, and returns how many actions they have added.
    pub fn commit(&mut self) -> usize {
        self.undo.clear();
        self.uncommitted_outputs.clear();
        self.actions.len() - std::mem::replace(&mut self.committed, self.actions.len())
    }

    /// Gives an event to the next `count` committed actions, and returns those.
    pub fn record(&mut self, count: usize, event: EventId) -> &[Action] {
        let start = self.recorded;
        self.recorded += count;
        let actions = &mut self.actions[start..self.recorded];
        actions.iter_mut().for_each(|action| action.event = event);
        actions
    }

    pub fn finish(mut self, run: SymbolicTrace) -> Deployed {
        self.roll_back();
        // An abort can come between a task's work and its result.
        self.actions.truncate(self.recorded);
        let Self { hosts, actions, risks, met, givens, failed, .. } = self;
        let requests = actions.iter().map(|it| digest((&it.host, it.request))).collect();
        Deployed { run, hosts, actions, risks, givens, failed, requests, met }
    }
}

impl Deployed {
    pub fn has_made(&self, action: &Action) -> bool {
        self.requests.contains(&digest((&action.host, action.request)))
    }
}
