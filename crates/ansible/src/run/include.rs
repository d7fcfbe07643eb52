//! Loads the files and roles of dynamic includes, once for all hosts with the same request.

use flushline_trace::Reason;
use std::rc::Rc;

use flushline_guard::Guard;
use flushline_source::Note;
use flushline_trace::{Gap, GapKind};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::batch::Batch;
use super::ledger::Cause;
use crate::compile::{Audience, Block, CopyId, MAX_DEPTH, Node, Planner, Task};
use crate::release::Switch;
use crate::syntax::Vars;
use crate::task::Included;
use crate::world::{Stop, TASKS_PER_LOAD};

/// How often an include may recurse, under a certain and under an undecided condition.
const MAX_RECURSION: usize = 100;
const MAX_UNDECIDED_RECURSION: usize = 2;

pub(super) struct Request {
    pub(super) member: usize,
    pub(super) guard: Guard,
    pub(super) target: Included,
    pub(super) loop_vars: Vars,
}

/// One load of a file or role, with the members that run it.
struct Pass {
    target: Included,
    loop_vars: Vars,
    takers: Vec<(usize, Guard)>,
}

impl Batch<'_, '_> {
    pub(super) fn include(
        &mut self,
        task: &Task,
        handler: Option<CopyId>,
        requests: Vec<Request>,
    ) -> Result<(), Stop> {
        let mut entering: Vec<usize> = requests.iter().map(|request| request.member).collect();
        entering.dedup();
        let mut blocks = Vec::new();
        let mut task_count = 0;
        for pass in passes(requests) {
            let body = match self.load(task, &pass, handler.is_some())? {
                Ok(body) => body,
                Err(error) => {
                    self.fail_to_include(&pass, error);
                    continue;
                }
            };
            task_count += body.len();
            if handler.is_some() && !self.has(Switch::FlushIsPerHost) {
                self.run_included_handlers(&body, handler, &pass.takers)?;
                continue;
            }
            let hosts = pass.takers.iter().map(|it| (self.members[it.0].host, it.1));
            let audience = Audience::Hosts(hosts.collect());
            blocks.push(Node::Block(Rc::new(Block { audience, ..Block::of(body) })));
        }
        if !blocks.is_empty() {
            let block = Rc::new(Block::of(blocks));
            entering.iter().for_each(|member| {
                self.members[*member].cursor.enter(block.clone(), handler, task_count)
            });
        }
        Ok(())
    }

    /// Fails the hosts as a missing file does: a rescue still runs, but they miss the next play.
    fn fail_to_include(&mut self, pass: &Pass, error: Note) {
        for &(member, _) in pass.takers.iter().filter(|taker| taker.1.is_always()) {
            let reason = Reason::IncludeFailed(error.to_string());
            self.fail(member, Cause { event: None, reason });
            self.members[member].is_listed_as_failed = true;
        }
        self.run.world.gaps.missing_tasks(Gap::new(GapKind::InvalidFile, error));
    }

    /// The inner error fails the hosts that take the pass, and the outer one ends the run.
    fn load(
        &mut self,
        task: &Task,
        pass: &Pass,
        as_handlers: bool,
    ) -> Result<Result<Vec<Node>, Note>, Stop> {
        let (world, at) = (&self.run.world, &task.syntax.at);
        let guard = world.logic.any(pass.takers.iter().map(|taker| taker.1));
        let origins =
            std::iter::successors(task.parent.origin.as_ref(), |origin| origin.via.as_ref());
        let limit = if guard.is_always() { MAX_RECURSION } else { MAX_UNDECIDED_RECURSION };
        let laps = origins.clone().filter(|origin| origin.at == *at).count();
        // A long cycle would hit the nesting limit first, and that error does not show the cycle.
        if laps >= limit || (laps > 0 && task.parent.in_scope.depth > MAX_DEPTH * 3 / 4) {
            let way_back = origins.take_while(|origin| origin.at != *at).map(|it| &*it.at.file);
            let mut files: Vec<&str> = [&*at.file].into_iter().chain(way_back).collect();
            files.push(&at.file);
            files.reverse();
            let cycle = files.join(" → ");
            let note = at.note(format!(
                "this include leads back to itself ({cycle}), and is followed {laps} times"
            ));
            world.gaps.add(Gap::new(GapKind::Limit, note));
            return Ok(Ok(Vec::new()));
        }
        world.budget.charge(TASKS_PER_LOAD);
        let mut vars = task.syntax.keywords.vars.clone();
        if !pass.loop_vars.is_empty() {
            Rc::make_mut(&mut vars).extend(&pass.loop_vars);
        }
        let mut planner = Planner::new(world, &mut self.stage, guard);
        let loaded = match &pass.target {
            Included::File(file) => planner.include_tasks(task, file, vars, as_handlers),
            Included::Role(request) => planner.apply_role(task, request, vars),
        };
        match loaded {
            Err(Stop::Aborted(error)) if !planner.error_aborts() => Ok(Err(error)),
            loaded => loaded.map(Ok),
        }
    }

    /// Runs the tasks that a handler includes immediately, as releases before 2.14 do.
    fn run_included_handlers(
        &mut self,
        nodes: &[Node],
        handler: Option<CopyId>,
        takers: &[(usize, Guard)],
    ) -> Result<(), Stop> {
        for node in nodes {
            let takers: Vec<_> =
                takers.iter().copied().filter(|taker| self.is_flushed(taker.0)).collect();
            if let Node::Task(task) = node {
                self.task_or_meta(task, handler, &takers)?;
            }
        }
        Ok(())
    }
}

/// Groups equal requests, in order of first appearance. A host that asks twice runs the file twice.
fn passes(requests: Vec<Request>) -> impl Iterator<Item = Pass> {
    let mut passes = IndexMap::new();
    let mut repeats = FxHashMap::default();
    for Request { member, guard, target, loop_vars } in requests {
        let key = (target.clone(), loop_vars.to_value().fingerprint());
        let repeat =
            repeats.entry((member, key.clone())).and_modify(|count| *count += 1).or_insert(0);
        let pass =
            passes.entry((key, *repeat)).or_insert(Pass { target, loop_vars, takers: Vec::new() });
        pass.takers.push((member, guard));
    }
    passes.into_values()
}
