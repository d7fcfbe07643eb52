//! Runs on minions that have a state: what each call finds there, and what it leaves.

mod arguments;
mod branches;
mod call;
mod checks;
mod contents;
mod files;
mod folders;
mod lines;
mod minions;
mod reads;
mod software;
mod sources;
mod templates;

use std::cell::RefCell;
use std::sync::Arc;

use flushline_guard::Guard;
use flushline_jinja::digest;
use flushline_source::Note;
use flushline_state::{Action, Deployment, Visit};
use flushline_trace::plan::Withheld;
use flushline_trace::{GapKind, Reason};

use arguments::Arguments;
use call::Call;
pub(crate) use minions::{deploy, stand_ins};
pub(crate) use reads::{PillarLine, Reads};

use crate::compile::{Plan, State};
use crate::effects;
use crate::orchestration::Fleet;
use crate::render::Context;
use crate::run::Verdict;
use crate::world::World;

/// One minion during its run.
pub(crate) struct Host<'a> {
    world: &'a World<'a>,
    deployment: &'a RefCell<Deployment>,
    plan: &'a Plan,
    fleet: Option<&'a Fleet>,
    name: Arc<str>,
    /// No run has left the minion a state yet.
    is_first: bool,
}

impl<'a> Host<'a> {
    pub(crate) fn new(
        world: &'a World<'a>,
        deployment: &'a RefCell<Deployment>,
        plan: &'a Plan,
        fleet: Option<&'a Fleet>,
    ) -> Self {
        let (name, is_first) = ((*plan.minion.id).into(), deployment.borrow().is_first());
        Self { world, deployment, plan, fleet, name, is_first }
    }

    /// Calls a state's own function where `called` holds, and corrects the verdict by what it finds.
    pub(crate) fn call(&self, state: &State, called: Guard, verdict: &mut Verdict) -> Action {
        let logic = &self.world.logic;
        let is_stated = verdict.is_assumed || &*state.module == "test";
        if !verdict.is_assumed {
            verdict.is_free = self.is_free(state);
            verdict.reason = verdict.is_free.is_never().then_some(Reason::HeldBack);
        }
        let works = logic.without(logic.and(called, verdict.is_free), verdict.fails.into());
        let (mut action, fault) = self.visit(state, works, false);
        if is_stated {
            action.changed = logic.and(logic.and(called, verdict.is_free), verdict.changes);
        }
        verdict.changes = action.changed;
        match fault {
            Some(fault) if verdict.is_free.is_always() && !is_stated => {
                (verdict.fails, verdict.reason) = (true, Some(Reason::Error(fault.text.into())));
            }
            fault => action.fault = fault,
        }
        action
    }

    /// Calls the `mod_watch` of a state.
    pub(crate) fn react(&self, state: &State, when: Guard) -> Action {
        self.visit(state, when, true).0
    }

    /// Like [`Self::call`], but leaves the minion as it is.
    pub(crate) fn try_dry(&self, state: &State, called: Guard, verdict: &mut Verdict) {
        self.call(state, called, verdict);
        self.deployment.borrow_mut().undo_visit();
    }

    /// The record of a state that Salt counts as failed without calling it.
    pub(crate) fn refuse(&self, when: Guard, fault: Note) -> Action {
        let logic = &self.world.logic;
        let ((), action) = self.deployment.borrow_mut().visit(&self.name, when, logic, |_| ());
        Action { fault: Some(fault), ..action }
    }

    /// Also returns an error that is certain, and that the earlier run did not have.
    fn visit(&self, state: &State, when: Guard, is_reaction: bool) -> (Action, Option<Note>) {
        let world = self.world;
        let args = Arguments { state, placeholders: &world.placeholders };
        let is_idle = when.is_never() || (effects::waits(state) && !is_reaction);
        let (payload, reads) =
            world.reading(|| if is_idle { Ok(Default::default()) } else { self.payload(args) });
        let (payload, fault) = match payload {
            Ok(payload) => (payload, None),
            Err(fault) => (Default::default(), Some(fault)),
        };
        let call = Call { host: self, args, payload: &payload, is_reaction };
        let works = Guard::from(!is_idle && fault.is_none());
        let fault = fault.and_then(|it| self.judge(state, it));
        let mut deployment = self.deployment.borrow_mut();
        let ((), mut action) =
            deployment.visit(&self.name, when, &world.logic, |visit| call.apply(visit, works));
        let hides = ["show_changes", "show_diff"].iter().any(|it| state.flag(it) == Some(false));
        action.withheld = hides.then_some(Withheld::NoDiff);
        action.paths_read = call.paths_read();
        if deployment.wants_inputs(&action) {
            action.inputs = Some(self.inputs(&call, &reads).into());
        }
        // A command or a package that the edit brings may make any file.
        let may_do_anything = matches!(&*state.module, "cmd" | "module" | "pkg");
        if may_do_anything && deployment.is_new(&action) && !action.changed.is_never() {
            deployment.note_unknown_change(&action);
        }
        (action, fault)
    }

    /// The minion is known to have the old revision. An error which that has too is therefore a
    /// sign of missing data, and only leaves a gap.
    fn judge(&self, state: &State, fault: Fault) -> Option<Note> {
        let text = self.world.placeholders.reveal(&fault.to_string());
        if self.is_new(("fault", &state.name, &fault.message)) {
            return Some(state.at.note(text));
        }
        self.cannot_tell(state, fault.kind, &text);
        None
    }

    fn cannot_tell(&self, state: &State, kind: GapKind, why: &str) {
        let text = format!("{why}, so the plan cannot tell whether this state changes");
        self.world.missing_states(kind, &state.at, text);
    }

    /// Whether the earlier run has not met this on the minion.
    fn is_new(&self, identity: impl std::hash::Hash) -> bool {
        self.deployment.borrow_mut().meets(digest((&self.name, identity)))
    }

    /// Asks about the minion as it is now.
    fn look<T>(&self, question: impl FnOnce(&Visit<'_>) -> T) -> T {
        let (mut deployment, logic) = (self.deployment.borrow_mut(), &self.world.logic);
        let (answer, _) = deployment.visit(&self.name, Guard::ALWAYS, logic, |it| question(it));
        deployment.undo_visit();
        answer
    }

    fn context(&self) -> Context<'a> {
        let context = Context::bare(self.world, &self.plan.minion);
        // Without a roster, a query has an unknown answer, and not one made-up minion.
        self.fleet.filter(|it| it.has_roster).map_or(context, |fleet| context.among(fleet))
    }
}

/// An error that fails a state.
struct Fault {
    kind: GapKind,
    message: String,
    /// The line of the template, if the error is in one.
    at: Option<flushline_source::Location>,
}

impl Fault {
    fn missing(message: String) -> Self {
        Self { kind: GapKind::MissingFile, message, at: None }
    }

    fn invalid(message: String) -> Self {
        Self { kind: GapKind::InvalidFile, message, at: None }
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.at {
            Some(at) => write!(f, "the template fails at {at}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}
