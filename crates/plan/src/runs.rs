//! The three runs of a plan.

use std::rc::Rc;

use flushline_check::{Session, salt};
use flushline_source::{Location, MemoryFiles, Overlay};
use flushline_state::{Deploy, Deployed, Start};
use flushline_trace::{
    Error, Event, EventKind, Gap, GapKind, Outcome, ReasonKind, Scenario, Status, SymbolicTrace,
    Trace,
};
use itertools::Itertools;

use crate::Request;

const IN_OLD: &str = "in the old revision";

pub(crate) struct Runs {
    /// The old revision on hosts that have nothing yet.
    pub(crate) first: Rc<Deployed>,
    /// The new revision after `first`.
    pub(crate) new: Rc<Deployed>,
    /// The old revision after `first`, with the tags and the limit of the new run.
    pub(crate) repeat: Deployed,
}

impl Runs {
    pub(crate) fn simulate(
        old: &Session<'_>,
        new: &Session<'_>,
        request: &Request,
    ) -> Result<Self, Error> {
        // A wrong request fails on both sides, and the error about the new side is more useful.
        let new_engine = new.open_for_deploy(&request.entry)?;
        let deployed_with = request.deployed_with.as_deref().unwrap_or(&request.entry);
        let top = idle_entry(&request.entry);
        let idle = Overlay { top: &top, base: new.files() };
        let idle = Session::with_cache(&idle, new.cache());
        let is_new = request.may_be_new && old.files().kind(deployed_with).is_none();
        let (old, deployed_with) = match top.iter().next().filter(|_| is_new) {
            Some((entry, _)) => (&idle, entry),
            None => (old, deployed_with),
        };
        let old_engine = old.open_for_deploy(deployed_with).map_err(|error| {
            let advice = "--deployed-with names the entry that the hosts were deployed with";
            Error::new(format!("{IN_OLD}: {error}; {advice}"))
        })?;
        let mut on_all_hosts = request.scenario.clone();
        on_all_hosts.stand_ins.extend(new_engine.stand_ins(&request.scenario));
        let first = Rc::new(deploy_whole(&*old_engine, &on_all_hosts)?);
        let after_first =
            |counterpart| Start { earlier: Some(&first), counterpart: Some(counterpart) };
        let new = Rc::new(new_engine.deploy(&scenario_of_new_run(request), after_first(&first))?);
        let premises = new.run.logic.premises();
        let same_entry =
            request.deployed_with.as_ref().and_then(|_| old.open_for_deploy(&request.entry).ok());
        let mut scenario = request.scenario.clone();
        forget_what_ifs(&mut scenario);
        let repeat = same_entry.unwrap_or(old_engine).deploy(&scenario, after_first(&new))?;
        new.run.logic.replace_premises(premises);
        Ok(Self { first, new, repeat })
    }

    pub(crate) fn has_one_play(&self) -> bool {
        let plays = |run: &Deployed| {
            run.run.trace.events.iter().filter(|it| it.kind == EventKind::Play).count()
        };
        plays(&self.first) == 1 && plays(&self.new) == 1
    }

    /// A role that has files of variables for two systems has not been deployed to a third. Facts
    /// are not told apart by host, so this is only safe for one host in one play.
    pub(crate) fn assume_old_revision_has_not_failed(&self) {
        let SymbolicTrace { trace, logic, .. } = &self.first.run;
        if trace.hosts.len() == 1 && self.has_one_play() {
            let risks = self.first.risks.iter().filter(|it| !it.is_about_variable);
            risks.for_each(|it| logic.learn(logic.not(it.when)));
        }
    }

    /// The trace of the new run, with what the old revision adds to its gaps, files and secrets.
    pub(crate) fn into_trace(self) -> Trace {
        let Self { first, new, repeat } = self;
        let mut trace =
            Rc::try_unwrap(new).map_or_else(|it| it.run.trace.clone(), |it| it.run.trace);
        let of_old = [&first.run.trace, &repeat.run.trace];
        let is_known =
            |gap: &&Gap| trace.gaps.iter().any(|it| (it.kind, &it.text) == (gap.kind, &gap.text));
        let hiding =
            of_old.iter().flat_map(|it| &it.gaps).filter(|gap| gap.hides_tasks && !is_known(gap));
        let gaps =
            hiding.unique().cloned().update(|gap| gap.text = format!("{IN_OLD}: {}", gap.text));
        let gaps = gaps.chain(failures_of(&first));
        let gaps = gaps.chain(plays_without_hosts(&trace, &repeat.run.trace)).collect_vec();
        trace.gaps.extend(gaps);
        trace.files =
            trace.files.iter().chain(&first.run.trace.files).cloned().sorted().dedup().collect();
        trace.secrets.extend(of_old.iter().flat_map(|it| it.secrets.iter().cloned()));
        trace
    }
}

/// An entry that does nothing, which stands for the old revision of an entry that is new.
fn idle_entry(entry: &str) -> MemoryFiles {
    let idle = match salt::is_entry(entry) {
        true => (entry, "{}"),
        false => ("(nothing).yml", "- {hosts: all, gather_facts: false}"),
    };
    MemoryFiles::from_iter([idle])
}

/// Runs the old revision as the hosts are taken to have got it.
pub(crate) fn deploy_whole(engine: &dyn Deploy, scenario: &Scenario) -> Result<Deployed, Error> {
    let mut whole = scenario.clone();
    forget_what_ifs(&mut whole);
    (whole.limit, whole.start_at_task, whole.check_mode) = (None, None, false);
    (whole.tags, whole.skip_tags) = Default::default();
    let deployed =
        engine.deploy(&whole, Start::default()).map_err(|error| match error.argument {
            Some(_) => error,
            None => Error::new(format!("{IN_OLD}: {error}")),
        })?;
    let trace = &deployed.run.trace;
    match trace
        .error
        .as_ref()
        .filter(|_| trace.outcome == Outcome::Aborted && trace.hosts.is_empty())
    {
        Some(error) => Err(Error::new(format!(
            "the old revision does not load, so there is nothing to compare with: {error}"
        ))),
        None => Ok(deployed),
    }
}

fn forget_what_ifs(scenario: &mut Scenario) {
    (scenario.assumptions, scenario.seen, scenario.leftovers) = Default::default();
}

fn scenario_of_new_run(request: &Request) -> Scenario {
    let mut scenario = request.scenario.clone();
    // A deployment of Salt takes extra variables as pillar data.
    scenario.extra_vars.extend(request.set.iter().cloned());
    scenario
}

/// A host on which the old revision stops lacks the state that the later tasks would have left.
fn failures_of(first: &Deployed) -> Vec<Gap> {
    let gap = |at: &Location, why: String| {
        let text = format!("{why}, so what the hosts have from later tasks is not known");
        Gap::new(GapKind::Failure, at.note(text)).hiding_tasks()
    };
    let trace = &first.run.trace;
    let failures = trace.events.iter().filter(|event| {
        event.status == Some(Status::Failed)
            && event.host.as_ref().is_some_and(|it| first.failed.contains(it))
    });
    let failures = failures.unique_by(|event| &event.at).map(|event| {
        let reason = event.reason.as_deref().unwrap_or("it fails");
        gap(&event.at, format!("{IN_OLD}, '{}' fails ({reason})", event.name))
    });
    let abort = trace
        .error
        .iter()
        .map(|it| gap(&it.at, format!("the run of the old revision is aborted ({})", it.text)));
    failures.chain(abort).collect()
}

/// Many playbooks have a play for an empty group. That is worth a gap only if no play has hosts, or
/// if the edit has taken them away.
fn plays_without_hosts(new: &Trace, old: &Trace) -> Vec<Gap> {
    let is_empty = |it: &&Event| it.cause == Some(ReasonKind::NoHosts);
    let has_lost_a_play =
        new.events.iter().filter(is_empty).count() > old.events.iter().filter(is_empty).count();
    let is_new = |play: &&Event| {
        has_lost_a_play && old.events.iter().filter(is_empty).all(|it| it.name != play.name)
    };
    let empty = new.events.iter().filter(is_empty);
    let plays = match new.hosts.is_empty() {
        true => empty.take(1).collect_vec(),
        false => empty.filter(is_new).collect(),
    };
    let why = "this play matches no host, so the plan has not looked at its tasks";
    plays.into_iter().map(|it| Gap::new(GapKind::NoHosts, it.at.note(why)).hiding_tasks()).collect()
}
