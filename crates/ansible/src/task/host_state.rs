//! Runs a module against the state of its host, in a run that has one.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::Guard;
use flushline_host::catalogue::Module;
use flushline_jinja::{Error, ErrorKind, Evaluator, Result, Unknown, Value, digest, python};
use flushline_state::{Action, Deployment, Inputs, Property, Risk, Text, Thing};
use flushline_trace::plan::Withheld;
use flushline_trace::{EffectKind, EventId, Gap, GapKind, GuardedEffect};
use itertools::Itertools;

use super::report::Report;
use super::traits::mentioned;
use super::{Executor, modules, spelled, written_work};
use crate::inventory::LOCALHOST;
use crate::state::{self, Arguments, Call, Fault, Source};
use crate::syntax::{Setting, Vars};
use crate::vars::Variables;

impl<'a> Executor<'a> {
    /// The hosts' state, unless the task is only previewed.
    pub(super) fn deployment(&self) -> Option<&'a RefCell<Deployment>> {
        self.world.deployment.as_ref().filter(|_| !self.is_preview || self.sight.is_some())
    }

    /// Tells this step's unknowns from those of other steps. With a state, they must also be the
    /// same in a later run, where the step has another number.
    pub(super) fn identity(&self) -> u64 {
        match self.world.deployment {
            Some(_) => digest((&self.task.syntax.label, &written_work(&self.task.syntax).args)),
            None => self.step.into(),
        }
    }

    /// Replaces the assumption that a module changes by what it finds on the host. `is_dry` keeps
    /// the host as it is. Fails if a template is certain to.
    pub(super) fn against_state(
        &self,
        mut report: Report,
        (args, is_dry): (&Vars, bool),
        variables: &Variables<'_>,
        evaluator: &Evaluator<'_>,
    ) -> Result<Report> {
        let Some(deployment) = self.deployment() else { return Ok(report) };
        let syntax = &self.task.syntax;
        let (name, logic, ran) =
            (modules::base_name(&syntax.module), &self.world.logic, evaluator.care());
        let (args, host) = (self.all_arguments(args, evaluator), self.target(evaluator));
        let label = syntax.register.as_deref().unwrap_or("result");
        let mut call = digest((name, &args.text));
        if modules::can_change(syntax) {
            let source = Source::load(name, &args, variables, evaluator);
            let fault = source.fault.as_ref().map(|it| self.judge_fault(it, &host, evaluator));
            let fault = fault.transpose()?;
            let is_there = |it: &&GuardedEffect| it.delegate.as_ref().is_none_or(|it| *it == host);
            let effects: Vec<_> = report.host_effects.iter().filter(is_there).collect();
            let module = Module::named(&syntax.module);
            let surroundings = self.surroundings(module.is_command(), evaluator);
            let call = Call {
                name,
                module,
                args: &args,
                surroundings,
                source: &source,
                effects: &effects,
            };
            let (removed, mut action) = deployment.borrow_mut().visit(&host, ran, logic, |it| {
                let removed = call.removed_file(it);
                call.apply(it);
                removed
            });
            action.simplify(&format!("('{}' finds something to change)", syntax.label), logic);
            action.fault = fault.flatten().or_else(|| self.lacks_file(&host, &removed?));
            action.withheld = self.withheld(evaluator);
            action.paths_read = call.paths_read();
            action.most_at_once = self.most_at_once(evaluator);
            action.has_unknown_serial = self.has_unknown_serial(evaluator);
            if deployment.borrow().wants_inputs(&action) {
                action.inputs = Some(self.inputs(&call, variables, evaluator).into());
            }
            let mut deployment = deployment.borrow_mut();
            if is_dry {
                deployment.undo_visit();
                action.units.clear();
            }
            // Even a first deploy may find that an earlier task has left nothing to do.
            if !deployment.is_first() || action.changed.is_never() {
                report.differs = Some(logic.within(action.changed, ran));
                self.narrow_effects(&mut report.host_effects, &action);
            }
            // A task that the earlier run had with other arguments may build or install any file.
            let is_new_task = deployment.meets(digest((&host, &syntax.label)));
            let is_edited = deployment.meets(digest((&host, name, &args.text))) && !is_new_task;
            let may_do_anything = action.things.iter().all(|it| matches!(it.0, Thing::Package(_)));
            if is_edited && may_do_anything && !is_dry && !action.changed.is_never() {
                deployment.note_unknown_change(&action);
            }
            deployment.add(action);
        } else if name == "stat" {
            let look = |it: &mut flushline_state::Visit<'_>| {
                state::stat(&args, &format!("{label}.stat"), it, evaluator)
            };
            let (stat, _) = deployment.borrow_mut().visit(&host, ran, logic, look);
            report.fields.extend(stat.map(|it| ("stat", it)));
        } else if name == "slurp" {
            let paths = args.paths(&["src", "path"]);
            (call, _) = deployment.borrow_mut().visit(&host, ran, logic, |visit| {
                let contents = paths.iter().map(|it| visit.state().slot(&it.1, Property::Content));
                contents.fold(call, |sum, content| digest((sum, content)))
            });
        }
        let output = deployment.borrow_mut().output_of(&self.world.inventory.name(self.host), call);
        report.output = Some(Rc::new(Unknown::identified(label, output)));
        Ok(report)
    }

    /// The task's own arguments on top of its `module_defaults`.
    fn all_arguments<'e>(&self, own: &Vars, evaluator: &'e Evaluator<'e>) -> Arguments<'e> {
        let syntax = &self.task.syntax;
        let defaults = self.module_defaults(Module::named(&syntax.module).name);
        let defaults = defaults.and_then(|it| evaluator.resolve(&it).ok());
        let defaults =
            defaults.iter().filter_map(|it| it.closed_map().ok()).flat_map(|it| it.iter());
        let defaults = defaults.map(|(name, value)| (python::str(&name.to_value()), value.clone()));
        let own = own.iter().map(|(name, var)| (name.to_string(), var.value.clone()));
        let computed = syntax.computed_args.iter().filter_map(|it| evaluator.resolve(it).ok());
        let hidden = computed.filter(|it| it.closed_map().is_err() && !it.is_known());
        Arguments::new(defaults.chain(own), hidden.collect(), evaluator)
    }

    /// The host that the module runs on.
    fn target(&self, evaluator: &Evaluator<'_>) -> Arc<str> {
        match self.other_host(evaluator).as_ref().map(spelled) {
            Some(delegate) if LOCALHOST.contains(&&*delegate) => LOCALHOST[0].into(),
            Some(delegate) => delegate,
            None if self.is_moved_to_controller() => LOCALHOST[0].into(),
            None => self.world.inventory.name(self.host),
        }
    }

    /// Fails if the fault is certain and new. The hosts are known to have the old revision, so a
    /// fault that it has too is a sign of a missing variable or file, and only leaves a gap. Returns
    /// a new fault that is not certain.
    fn judge_fault(
        &self,
        fault: &Fault,
        host: &str,
        evaluator: &Evaluator<'_>,
    ) -> Result<Option<flushline_source::Note>> {
        let (Fault { guard, at, error }, ran) = (fault, evaluator.care());
        let meets =
            |it: &RefCell<Deployment>| it.borrow_mut().meets(digest((host, &error.message)));
        let (is_new, is_certain) =
            (self.deployment().is_some_and(meets), ran.is_always() && guard.is_always());
        let message = match at {
            Some(at) if self.withheld(evaluator) == Some(Withheld::NoLog) => {
                format!("the template fails at {at}, and no_log hides the error")
            }
            Some(at) => format!("the template fails at {at}: {error}"),
            None => error.to_string(),
        };
        let note = self.task.syntax.at.note(&*message);
        if is_new && is_certain {
            return Err(Error { message: message.into(), ..error.clone() });
        }
        if is_certain {
            let kind = if at.is_some() { GapKind::InvalidFile } else { GapKind::MissingFile };
            let text = format!("{message}, so the plan cannot tell whether this task changes");
            self.world.gaps.add(Gap::new(kind, note.at.note(text)).hiding_tasks());
        }
        if !guard.is_always() {
            self.world.may_fail(self.world.logic.and(ran, *guard), || error.clone());
        }
        Ok((is_new && guard.is_always()).then_some(note))
    }

    /// Takes the errors that the task has met under undecided conditions, unless it ignores them.
    /// Their event is not known yet.
    pub(crate) fn take_risks(&self) -> Vec<Risk> {
        let errors = self.world.memo.risks.as_ref().map(|it| it.take()).unwrap_or_default();
        let is_ignored = || {
            !self.task.syntax.failed_when.is_empty()
                || self.setting(Setting::IgnoreErrors).is_some_and(|it| !it.is_never())
        };
        if errors.is_empty() || is_ignored() {
            return Vec::new();
        }
        let withheld = self.evaluate(None, self.guard, |_, evaluator| self.withheld(evaluator));
        let risk = |(when, error): (Guard, Error)| Risk {
            event: EventId(0),
            when,
            reason: match withheld {
                Some(Withheld::NoLog) => "no_log hides the error".into(),
                _ => (*error.message).into(),
            },
            is_about_variable: error.kind == ErrorKind::Undefined,
        };
        errors.into_iter().unique().map(risk).collect()
    }

    /// What decides the work of a module besides its arguments: its user, and a command's environment.
    fn surroundings(&self, is_command: bool, evaluator: &Evaluator<'_>) -> Option<Text> {
        let users = self.task.settings(Setting::BecomeUser).into_iter().take(1);
        let environments = is_command.then(|| self.task.settings(Setting::Environment));
        let values = users.chain(environments.into_iter().flatten());
        let values = values.filter_map(|it| evaluator.resolve(&it).ok());
        let values = values.filter(|it| it.as_text() != Some("root")).collect_vec();
        (!values.is_empty()).then(|| Text::of(&Value::list(values)))
    }

    /// A command may have made the file again, so this never stops the simulation. If the old
    /// revision met the same, something has.
    fn lacks_file(&self, host: &str, path: &Thing) -> Option<flushline_source::Note> {
        let is_new = self.deployment()?.borrow_mut().meets(digest((host, "removed", path)));
        let text = format!(
            "{} is missing, unless something has made it since it was removed",
            path.name()
        );
        is_new.then(|| self.task.syntax.at.note(text))
    }

    /// A new mode is no new content, and a package that stays as it is has no scripts to run.
    fn narrow_effects(&self, effects: &mut [GuardedEffect], action: &Action) {
        let logic = &self.world.logic;
        let changes =
            |name: &str| action.things.iter().find(|it| it.0.name() == name).map(|it| it.1);
        for effect in effects {
            let changed = match effect.kind {
                EffectKind::Writes | EffectKind::Deletes => action.content_changed,
                EffectKind::Installs | EffectKind::Removes => {
                    effect.target.as_deref().and_then(changes)
                }
                _ => None,
            };
            effect.when = logic.and(effect.when, changed.unwrap_or(Guard::ALWAYS));
        }
    }

    fn withheld(&self, evaluator: &Evaluator<'_>) -> Option<Withheld> {
        let no_log = self.setting_in(Setting::NoLog, evaluator);
        if no_log.map_or(self.world.project.config.no_log, |it| !it.is_never()) {
            return Some(Withheld::NoLog);
        }
        self.setting_in(Setting::Diff, evaluator)
            .filter(|it| !it.is_always())
            .map(|_| Withheld::NoDiff)
    }

    fn inputs(
        &self,
        call: &Call<'_>,
        variables: &Variables<'_>,
        evaluator: &Evaluator<'_>,
    ) -> Inputs {
        let conditions = self.task.conditions().flat_map(|it| it.names());
        let item = variables.locals.into_iter().flat_map(Vars::iter).map(|it| it.0);
        let names = call
            .source
            .names
            .iter()
            .chain(mentioned(&self.task.syntax))
            .chain(conditions)
            .chain(item);
        Inputs {
            written: written_work(&self.task.syntax).args.clone(),
            rendered: [call.args.text.clone()].into_iter().chain(call.source.contents()).collect(),
            sources: call.source.texts.clone(),
            variables: state::variables_behind(names.cloned(), variables, evaluator),
        }
    }
}
