//! The mistakes in a task that Ansible finds only when it runs the task.

use flushline_host::catalogue::{Effects, Module};
use flushline_jinja::{Error, ErrorKind, Evaluator, Value};
use flushline_source::Note;
use flushline_trace::{Gap, GapKind};

use super::Executor;
use crate::names::near_miss;
use crate::plugins::OMIT;
use crate::release::Switch;
use crate::syntax::{Action, Setting, ValueType, fault_in_name};

impl Executor<'_> {
    /// Why the task fails before its module runs, if it does.
    pub(super) fn fault(&self, evaluator: &Evaluator<'_>) -> Option<String> {
        let why = self
            .fault_in_values(evaluator)
            .or_else(|| self.fault_in_text().map(|it| self.report_invalid(it)));
        why.filter(|_| evaluator.care().is_always())
    }

    /// Records a gap for a mistake that no variable can fix, and returns its text. The run may
    /// continue, so the task's failure alone would not show that the project is invalid.
    fn report_invalid(&self, note: Note) -> String {
        let text = note.text.clone();
        self.world.gaps.add(Gap::new(GapKind::InvalidFile, note));
        text
    }

    /// Records a syntax error, even under an undecided condition. A rule reports those in handlers.
    pub(super) fn report_syntax_error(&self, error: &Error) {
        if error.kind == ErrorKind::Syntax && !self.is_handler {
            self.report_invalid(self.task.syntax.at.note(&*error.message));
        }
    }

    /// A `state` that the service modules refuse, or an option that is one letter from a valid one.
    fn invalid_service_argument(&self) -> Option<Note> {
        const STATES: &[&str] = &["reloaded", "restarted", "started", "stopped"];
        const OPTIONS: &str = "args arguments daemon-reexec daemon-reload daemon_reexec daemon_reload \
            enabled force masked name no_block pattern runlevel scope service sleep state unit use user";
        let syntax = &self.task.syntax;
        if Module::named(&syntax.module).effects != Effects::Systemd {
            return None;
        }
        let state = syntax.arg("state").and_then(Value::as_text).filter(|it| !STATES.contains(it));
        let in_state = state.map(|state| {
            format!("'{state}' is not a state of {}; use {}", syntax.module, STATES.join(", "))
        });
        let in_option = || {
            syntax.args.iter().find_map(|(name, _)| {
                let meant = near_miss(name, &OPTIONS.split(' ').collect::<Vec<_>>())?;
                Some(format!("{} has no option '{name}'; did you mean '{meant}'?", syntax.module))
            })
        };
        in_state.or_else(in_option).map(|why| syntax.at.note(why))
    }

    fn fault_in_values(&self, evaluator: &Evaluator<'_>) -> Option<String> {
        let (keywords, parent) = (&self.task.syntax.keywords, &self.task.parent);
        let doubtful = keywords.doubtful_bits() | parent.in_scope.doubtful_settings;
        let mut typed = Setting::TYPED.iter().filter(|typed| doubtful & typed.0.bit() != 0);
        typed.find_map(|&(setting, keyword, value_type)| {
            let written = self.task.settings(setting).into_iter().next()?;
            if !matches!(written, Value::Template(_)) {
                return Some(
                    self.report_invalid(self.invalid_literal(setting, keyword, value_type)?),
                );
            }
            let value =
                evaluator.care().is_always().then(|| evaluator.resolve(&written).ok())??;
            (value.as_text() != Some(OMIT) && !value_type.accepts(&value))
                .then(|| value_type.complaint(keyword, &value))
        })
    }

    fn invalid_literal(
        &self,
        setting: Setting,
        keyword: &str,
        value_type: ValueType,
    ) -> Option<Note> {
        let (keywords, parent) = (&self.task.syntax.keywords, &self.task.parent);
        let value = self.task.settings(setting).into_iter().next()?;
        if matches!(value, Value::Template(_)) || value_type.accepts(&value) {
            return None;
        }
        let at = keywords.line_of_doubtful(setting).or_else(|| parent.line_of_doubtful(setting))?;
        Some(at.note(value_type.complaint(keyword, &value)))
    }

    /// A mistake that shows in the task as it is written.
    fn fault_in_text(&self) -> Option<Note> {
        let (world, syntax) = (self.world, &self.task.syntax);
        let in_name = |name: &str| fault_in_name(name, world.release);
        let in_loop = || {
            let repeat = syntax.repeat.as_ref()?;
            let index =
                repeat.index_variable.iter().filter(|_| world.has(Switch::IndexVariableChecked));
            let why = index.chain([&repeat.variable]).find_map(|name| in_name(name.as_text()?))?;
            Some(repeat.at.note(why))
        };
        let in_facts = || {
            let has_none = syntax.args.is_empty() && syntax.computed_args.is_empty();
            let empty = has_none.then(|| syntax.at.note("set_fact needs at least one variable"));
            let mut written =
                syntax.args.iter().filter(|fact| !flushline_jinja::is_template(fact.0));
            empty.or_else(|| {
                written.find_map(|(name, var)| Some(var.at.as_ref()?.note(in_name(name)?)))
            })
        };
        let in_module = || world.fault_in_module(syntax, &self.task.parent);
        (syntax.register.as_ref().and_then(|_| syntax.fault_in_register(world.release)))
            .or_else(in_loop)
            .or_else(|| syntax.misplaced_playbook_import())
            .or_else(|| self.invalid_option())
            .or_else(|| self.invalid_service_argument())
            .or_else(|| (&*syntax.module == "set_fact").then(in_facts)?)
            .or_else(|| syntax.is_resolved_late.then(in_module)?)
    }

    /// A `pause` of the loop, or a `public` of an include, that has the wrong type.
    fn invalid_option(&self) -> Option<Note> {
        let syntax = &self.task.syntax;
        let (name, value_type, value) = match syntax.action {
            _ if !self.world.has(Switch::OptionTypesChecked) => return None,
            Action::IncludeRole => ("public", ValueType::Boolean, syntax.arg("public")?),
            _ => ("pause", ValueType::Number, syntax.repeat.as_ref()?.pause.as_ref()?),
        };
        let is_invalid = !matches!(value, Value::Template(_)) && !value_type.accepts(value);
        is_invalid.then(|| syntax.at.note(value_type.complaint(name, value)))
    }

    /// Whether `ignore_errors` is on only because its value is not a boolean.
    pub(super) fn ignores_by_mistake(&self) -> bool {
        self.world.has(Switch::InvalidIgnoreErrorsIgnores)
            && self
                .invalid_literal(Setting::IgnoreErrors, "ignore_errors", ValueType::Boolean)
                .is_some()
    }

    /// Checks the values that the strategy reads. A bad one aborts the run, not just the task.
    pub(crate) fn check_strategy_values(&self) -> Result<(), Note> {
        let reads_public = self.task.syntax.action == Action::IncludeRole
            && self.world.has(Switch::InvalidPublicAborts);
        let fault = self.invalid_literal(Setting::Throttle, "throttle", ValueType::Number);
        let fault = fault.or_else(|| reads_public.then(|| self.invalid_option())?);
        fault.filter(|_| self.guard.is_always()).map_or(Ok(()), Err)
    }

    /// Some releases abort the run when they store a result under an invalid name.
    pub(crate) fn check_register(&self) -> Result<(), Note> {
        let aborts = self.world.has(Switch::InvalidRegisterAborts) && self.guard.is_always();
        let fault = aborts.then(|| self.task.syntax.fault_in_register(self.world.release));
        fault.flatten().map_or(Ok(()), Err)
    }
}
