//! How a state ends if it is called: by default, as the scenario assumes, or as `test` defines.

use flushline_guard::Guard;
use flushline_jinja::{Args, Unknown, Value, python};
use flushline_trace::{Reason, TaskOutcome};

use crate::compile::State;
use crate::effects;
use crate::world::World;

/// Each keyword, with whether a true test skips the state.
pub(crate) const CHECKS: [(&str, bool); 3] =
    [("onlyif", false), ("unless", true), ("creates", true)];

#[derive(Clone)]
pub(crate) struct Verdict {
    pub(crate) fails: bool,
    pub(crate) changes: Guard,
    /// When no `unless`, `onlyif` or `creates` holds it back.
    pub(crate) is_free: Guard,
    pub(crate) is_assumed: bool,
    pub(crate) reason: Option<Reason>,
}

impl Verdict {
    fn assumed(outcome: TaskOutcome) -> Self {
        let fails = matches!(outcome, TaskOutcome::Failed | TaskOutcome::Unreachable);
        let changes = (outcome == TaskOutcome::Changed).into();
        Self { fails, changes, is_free: Guard::ALWAYS, is_assumed: true, reason: None }
    }
}

impl World<'_> {
    pub(crate) fn verdict(&self, state: &State, host: &str) -> Verdict {
        let (fails, changes) = match state.calls() {
            ("test", "succeed_with_changes") => (false, true),
            ("test", "fail_with_changes") => (true, true),
            ("test", "fail_without_changes") => (true, false),
            ("test", "configurable_test_state") => {
                (state.flag("result") == Some(false), state.flag("changes") != Some(false))
            }
            ("test", _) => (false, false),
            calls => match self.assumption(state, host) {
                Some(outcome) => return Verdict::assumed(outcome),
                None => (false, calls != ("service", "running") && !effects::waits(state)),
            },
        };
        let is_free = self.is_free(state);
        let reason = is_free.is_never().then_some(Reason::HeldBack);
        // An undecided failure counts as a success.
        let fails = fails && is_free.is_always();
        let changes = self.logic.and(changes.into(), is_free);
        Verdict { fails, changes, is_free, is_assumed: false, reason }
    }

    /// The outcome of the last assumption that names the state's ID or line.
    pub(crate) fn assumption(&self, state: &State, host: &str) -> Option<TaskOutcome> {
        let assumptions = &self.scenario.assumptions;
        let place = (!assumptions.is_empty()).then(|| state.at.to_string())?;
        let matching = assumptions.iter().enumerate();
        let matching = matching
            .filter(|it| [&*state.id, &place, "*"].iter().any(|name| it.1.matches(name, host)));
        let (places, outcomes): (Vec<_>, Vec<_>) = matching.map(|it| (it.0, it.1.outcome)).unzip();
        self.notes.used_assumptions.borrow_mut().extend(places);
        outcomes.last().copied()
    }

    pub(crate) fn is_free(&self, state: &State) -> Guard {
        self.is_free_by(state, &|keyword, test| self.passes(keyword, test))
    }

    /// Every `onlyif` must hold, and not every `unless` or `creates`.
    pub(crate) fn is_free_by(
        &self,
        state: &State,
        passes: &dyn Fn(&str, &Value) -> Guard,
    ) -> Guard {
        let logic = &self.logic;
        CHECKS.iter().fold(Guard::ALWAYS, |is_free, (keyword, holds_back)| {
            let tests = state.list(keyword);
            let all =
                tests.iter().fold(Guard::ALWAYS, |all, test| logic.and(all, passes(keyword, test)));
            if *holds_back && !tests.is_empty() {
                logic.without(is_free, all)
            } else {
                logic.and(is_free, all)
            }
        })
    }

    /// When a call whose result is unknown, such as `exists('/etc/app')`, is true.
    pub(crate) fn unknown_call(&self, name: &str, argument: &str) -> Guard {
        self.logic.truthy(Unknown::call(name, &Args::new([argument.into()])).subject(&self.logic))
    }

    fn passes(&self, keyword: &str, test: &Value) -> Guard {
        let text = self.placeholders.reveal(&python::str(test));
        match (keyword, constant_test(text.trim())) {
            ("creates", _) => self.unknown_call("exists", text.trim()),
            (_, Some(answer)) => answer.into(),
            (_, None) => self.unknown_call("succeeds", text.trim()),
        }
    }
}

/// Whether a command succeeds, if it is `true` or `false`.
pub(crate) fn constant_test(command: &str) -> Option<bool> {
    match command.trim_start_matches("/usr").trim_start_matches("/bin/") {
        "true" | "True" => Some(true),
        "false" | "False" => Some(false),
        _ => None,
    }
}
