//! Follows a step onto the minions that it targets.

use flushline_trace::Reason;
use std::sync::Arc;

use flushline_guard::Guard;
use flushline_jinja::{Value, python};
use flushline_source::Note;
use flushline_trace::{GapKind, Status, TaskOutcome};

use super::Fleet;
use super::fleet::Member;
use crate::compile::{Plan, Request, State, Wanted};
use crate::data::one_or_many;
use crate::effects::{self, Change};
use crate::render::Context;
use crate::run::{StateRun, Verdict};
use crate::store::{Found, Minion};
use crate::target::Target;
use crate::world::World;

/// A step on one minion.
pub(crate) struct Visit {
    pub(crate) host: Arc<str>,
    pub(crate) when: Guard,
    pub(crate) wave: usize,
    pub(crate) status: Status,
    pub(crate) is_assumed: bool,
    pub(crate) reason: Option<Reason>,
    /// The states that it applies there.
    pub(crate) run: Option<StateRun>,
    /// The files among them that could not be followed, each with when it is applied.
    pub(crate) unfollowed: Vec<(Arc<str>, Guard)>,
    pub(crate) answers: Vec<Guard>,
}

pub(crate) fn target_of(step: &State) -> Option<Target> {
    let target =
        step.arg("tgt").filter(|_| matches!(step.calls(), ("salt", "state" | "function")))?;
    let kind = step.arg("tgt_type").or(step.arg("expr_form")).and_then(Value::as_text);
    Some(Target::of(target, kind.unwrap_or("glob")))
}

impl Fleet {
    /// Runs a step where `when` holds, and corrects its verdict by what the minions return.
    pub(crate) fn send(
        &self,
        world: &World<'_>,
        step: &State,
        when: Guard,
        verdict: &mut Verdict,
    ) -> Vec<Visit> {
        let Some(target) = target_of(step).filter(|_| !when.is_never()) else { return Vec::new() };
        let (logic, mut members) = (&world.logic, self.members.borrow().clone());
        world.spend(100 * members.len());
        let reached = members
            .iter()
            .enumerate()
            .map(|(index, it)| (index, logic.and(when, self.reaches(world, &target, it))));
        let reached: Vec<(usize, Guard)> = reached.filter(|it| !it.1.is_never()).collect();
        let mut visits: Vec<Visit> = Vec::new();
        for (wave, batch) in reached.chunks(batch_size(step, reached.len())).enumerate() {
            if step.flag("failhard") == Some(true)
                && visits.iter().any(|it| it.status == Status::Failed)
            {
                break;
            }
            visits.extend(batch.iter().map(|(index, when)| Visit {
                wave,
                ..self.visit(world, step, &mut members[*index], *when)
            }));
        }
        self.members.replace(members);
        if !verdict.is_assumed {
            self.judge(step, &visits, verdict);
        }
        visits
    }

    fn judge(&self, step: &State, visits: &[Visit], verdict: &mut Verdict) {
        let applies_states = &*step.function == "state";
        let expects_all = step.flag("expect_minions").unwrap_or(applies_states);
        let spared: Vec<String> = step.list("fail_minions").iter().map(python::str).collect();
        let is_spared =
            |host: &str| spared.iter().flat_map(|it| it.split(',')).any(|it| it.trim() == host);
        let has_failed = |it: &&Visit| {
            it.status == Status::Failed || (it.status == Status::Unreachable && expects_all)
        };
        let failures: Vec<&Visit> =
            visits.iter().filter(has_failed).filter(|it| !is_spared(&it.host)).collect();
        let allowed = step.arg("allow_fail").and_then(|it| it.int().ok()).unwrap_or(0);
        let has_answer = visits.iter().any(|it| it.status != Status::Unreachable);
        if failures.len() as i64 > allowed {
            let hosts: Vec<&str> = failures.iter().take(4).map(|it| &*it.host).collect();
            let more = if failures.len() > hosts.len() { " and others" } else { "" };
            verdict.reason = Some(Reason::MinionsFailed { minions: hosts.join(", ") + more });
            (verdict.fails, verdict.is_assumed) = (true, failures.iter().any(|it| it.is_assumed));
        } else if self.has_roster && !has_answer && (expects_all || !applies_states) {
            (verdict.fails, verdict.reason) = (true, Some(Reason::NoMinion));
        }
        let has_changed = |it: &Visit| {
            it.status == Status::Changed
                || it.run.iter().flat_map(|it| &it.turns).any(|it| !it.changed.is_never())
        };
        if (self.has_roster || !visits.is_empty()) && !visits.iter().any(has_changed) {
            verdict.changes = Guard::NEVER;
        }
    }

    fn visit(&self, world: &World<'_>, step: &State, member: &mut Member, when: Guard) -> Visit {
        let host: Arc<str> = world.placeholders.reveal(&member.minion.id).into();
        let assumed = world.assumption(step, &host);
        let status = match assumed {
            Some(TaskOutcome::Failed) => Status::Failed,
            Some(TaskOutcome::Unreachable) => Status::Unreachable,
            Some(TaskOutcome::Ok) => Status::Ok,
            _ if member.is_down => Status::Unreachable,
            _ => Status::Changed,
        };
        let (run, unfollowed, reason) = Default::default();
        let answers = world.answers(&member.minion);
        let mut visit = Visit {
            host,
            when,
            wave: 0,
            status,
            is_assumed: assumed.is_some(),
            reason,
            run,
            unfollowed,
            answers,
        };
        if matches!(status, Status::Failed | Status::Unreachable) {
            return visit;
        }
        let mut writes = vec![(step, when)];
        if &*step.function == "state" {
            self.apply(world, step, member, &mut visit);
            let turns = visit
                .run
                .iter()
                .flat_map(|run| run.turns.iter().map(|it| (&run.plan.states[it.state], it.works)));
            writes.extend(turns.filter(|it| !it.1.is_never()));
        }
        for (state, when) in writes {
            let writes = effects::of(state, false, &world.placeholders).writes;
            member.minion.writes.extend(writes.into_iter().map(|write| (write, when)));
        }
        visit
    }

    /// Applies the step's states on one minion, as a separate run with its own IDs and listeners.
    fn apply(&self, world: &World<'_>, step: &State, member: &Member, visit: &mut Visit) {
        let (logic, Some(request)) = (&world.logic, request(world, step)) else { return };
        let known = logic.and(member.known, visit.when);
        let mut minion = as_of_now(world, &member.minion, known);
        if let Some(pillar @ Value::Map(_)) = step.arg("pillar") {
            let pillar = Context::bare(world, &minion).revived(pillar);
            minion.pillar.merge(&pillar);
        }
        let mut plan = Plan::build(world, &minion, known, self, &request);
        // A missing file or unknown data is a gap, not a failure of the step.
        if let Some(Note { at, text }) = plan.refusal.take_if(|_| plan.is_partial) {
            let why = format!("the states of '{}' are not followed: {text}", step.id);
            world.missing_states(GapKind::UnknownValue, &at, why);
            plan.states.clear();
            plan.links.clear();
            plan.files.iter_mut().for_each(|it| it.is_read = false);
        }
        let unread =
            plan.files.iter().filter(|it| !it.is_read).map(|it| (it.sls.clone(), it.present));
        let listed = names(world, step)
            .into_iter()
            .filter(|name| plan.files.iter().all(|it| *it.sls != **name));
        visit.unfollowed = unread.chain(listed.map(|name| (name.into(), Guard::ALWAYS))).collect();
        let run = StateRun {
            answers: visit.answers.clone(),
            ..StateRun::of(world, plan, visit.host.clone(), visit.when, None)
        };
        let failure = run
            .turns
            .iter()
            .find(|it| it.is_failure && (it.is_assumed || logic.implies(visit.when, it.when)));
        if let Some(refusal) = run.plan.refusal.as_ref().filter(|_| run.turns.is_empty()) {
            (visit.status, visit.reason) =
                (Status::Failed, Some(Reason::StatesRefused(refusal.clone())));
        } else if let Some(failure) = failure {
            (visit.status, visit.is_assumed) = (Status::Failed, failure.is_assumed);
        } else if !visit.is_assumed
            && !run.plan.is_partial
            && run.turns.iter().all(|it| it.changed.is_never())
        {
            visit.status = Status::Ok;
        }
        visit.run = Some(run);
    }
}

fn names(world: &World<'_>, step: &State) -> Vec<String> {
    let listed = step.list("sls").iter().map(python::str);
    listed
        .flat_map(|it| {
            it.split(',').map(|name| world.placeholders.reveal(name.trim())).collect::<Vec<_>>()
        })
        .collect()
}

fn request(world: &World<'_>, step: &State) -> Option<Request> {
    let top = match (step.flag("highstate"), step.arg("top").and_then(Value::as_text)) {
        (Some(true), _) => "top.sls",
        (_, Some(top)) => top,
        _ => {
            let at = &step.argument("sls")?.at;
            let wanted = names(world, step)
                .into_iter()
                .map(|name| Wanted::new(name, at.clone(), Guard::ALWAYS));
            return Some(Request::Files(wanted.collect()));
        }
    };
    let file = world.tree.file(top);
    if file.is_none() {
        let why = format!("the states of '{}' are not followed: {top} was not found", step.id);
        world.missing_states(GapKind::MissingFile, &step.at, why);
    }
    Some(Request::Top(world.tree.sls_at(&file?)))
}

/// The minion with the grains that earlier steps have certainly written.
fn as_of_now(world: &World<'_>, minion: &Minion, known: Guard) -> Minion {
    let mut now = minion.clone();
    for (write, _) in minion.writes.iter().filter(|it| world.logic.implies(known, it.1)) {
        let path: Vec<&str> = write.key.split(':').collect();
        let value = match (&write.change, now.grains.find(&path)) {
            (Change::Set(value), _) => value.clone(),
            (Change::Delete, _) => Value::undefined(&write.key),
            (Change::Append(more), Found::Unset) => Value::list(one_or_many(more).to_vec()),
            (Change::Append(more), Found::Value(old)) => {
                Value::list([one_or_many(&old), one_or_many(more)].concat())
            }
            (Change::Remove(less), Found::Value(old)) => {
                Value::list(one_or_many(&old).iter().filter(|it| !python::equal(it, less)).cloned())
            }
            _ => continue,
        };
        now.grains.set(&path, value);
    }
    now
}

/// The number of minions in a batch. `batch` is a count or a percentage.
fn batch_size(step: &State, reached: usize) -> usize {
    let text = step.arg("batch").map(python::str).unwrap_or_default();
    let size = match text.strip_suffix('%') {
        Some(share) => {
            share.parse().ok().map(|share: f64| (share / 100.0 * reached as f64) as usize)
        }
        None => text.parse().ok(),
    };
    size.unwrap_or(reached).max(1)
}
