//! What the rules need to know of a task, beyond its result.

use std::rc::Rc;

use flushline_guard::Guard;
use flushline_host::catalogue::Module;
use flushline_jinja::{Evaluator, Template, Unknown, Value, python};
use flushline_source::{Location, Note};
use flushline_trace::{ModuleCall, TaskTraits};
use indexmap::IndexSet;

use super::condition::{Skip, values_read};
use super::{Executor, modules};
use crate::compile::Task;
use crate::explore::MADE_UP;
use crate::syntax::{self, Action, Setting, Vars, one_or_many};
use crate::vars::Variables;

impl Executor<'_> {
    pub(crate) fn traits(&self, is_rescued: bool) -> TaskTraits {
        let Task { syntax, parent } = self.task;
        let holder = |setting| match syntax.keywords.get(setting) {
            Some(_) => Some(syntax.at.clone()),
            None => parent.holder_of(setting),
        };
        let texts =
            self.task.settings(Setting::Notify).first().map(written_texts).unwrap_or_default();
        let notifies = syntax.action == Action::Module && !texts.is_empty();
        let inherited = parent.conditions.iter().map(|it| &it.condition);
        let names = inherited
            .chain(&syntax.changed_when)
            .chain(&syntax.assertions)
            .flat_map(|it| it.names());
        let facts = syntax.args.iter().filter(|_| &*syntax.module == "set_fact");
        let module = Module::named(&syntax.module);
        TaskTraits {
            application: parent.application_id(),
            registers: syntax.register.clone(),
            mentions: names.chain(mentioned(syntax)).cloned().collect(),
            has_computed_loop: syntax.repeat.as_ref().is_some_and(|it| it.items.is_deferred()),
            sets: facts.map(|it| it.0.clone()).collect(),
            notify: holder(Setting::Notify).filter(|_| notifies).map(|at| (at, texts)),
            inert: notifies.then(|| self.inert()).flatten(),
            is_gate: modules::is_validation(syntax) || !syntax.until.is_empty(),
            always_changes: always_changes(syntax),
            applies_own_change: notifies && applies_own_change(syntax),
            heeds_assumptions: syntax.changed_when.is_empty() && self.can_notify(),
            is_assumed: self.assumption().is_some(),
            is_rescued,
            can_fail: syntax.action == Action::Module
                && (modules::runs_on_host(&syntax.module) || modules::is_validation(syntax))
                && syntax.failed_when.iter().all(|it| it.literal() != Some(false))
                && (self.task.settings(Setting::IgnoreErrors).is_empty()
                    || self.setting(Setting::IgnoreErrors) == Some(Guard::NEVER)),
            certain_error: self.certain_error(),
            refuses: self.when_refusing(),
            validates_platform: self.validates_platform(),
            is_let_through: self.world.explores() && modules::is_validation(syntax),
            answers: self.answers(),
            privileged_by: holder(Setting::Become).filter(|_| notifies && self.becomes_root()),
            needs_root_login: !self.is_handler
                && (module.needs_root || module.manages_services())
                && self.is_unprivileged(),
            tests_for_change: self.task.conditions().any(|it| it.reads().change),
            unset: self.unset_variables(module.manages_services()),
            failed_without: None,
            variable_files: Vec::new(),
            tags: self.tags(),
            has_delegate: !self.task.settings(Setting::DelegateTo).is_empty(),
            is_in_partial_run: self.world.selects_only_tagged_tasks(),
            most_at_once: (self.world.project.options.wants_every_step)
                .then(|| self.evaluate(None, self.guard, |_, it| self.most_at_once(it)))
                .flatten(),
            has_unknown_serial: self.world.project.options.wants_every_step
                && self.evaluate(None, self.guard, |_, it| self.has_unknown_serial(it)),
            watched_read: self.watched_read(),
        }
    }

    fn tags(&self) -> Vec<Rc<str>> {
        let Task { syntax, parent } = self.task;
        let written = syntax.keywords.tags.iter().chain(&parent.tags).flat_map(one_or_many);
        written
            .filter_map(|tag| if let Value::Text(tag) = tag { Some(tag.clone()) } else { None })
            .collect()
    }

    /// The most hosts that can be at the task together, or `None` if nothing limits that.
    pub(super) fn most_at_once(&self, evaluator: &Evaluator<'_>) -> Option<usize> {
        let number = |value: &Value| python::str(value).parse().ok().filter(|it: &usize| *it > 0);
        let throttle = self.task.settings(Setting::Throttle);
        let throttle = throttle.first().and_then(|it| number(&evaluator.resolve(it).ok()?));
        // Ansible does not wait for a task with `poll: 0`, so `throttle` keeps no hosts apart.
        let poll = self.task.settings(Setting::Poll);
        let is_awaited = poll
            .first()
            .and_then(|it| evaluator.resolve(it).ok())
            .is_none_or(|it| number(&it).is_some());
        let throttle = throttle.filter(|_| is_awaited);
        let serial = || {
            let sizes = evaluator.resolve(self.stage.play.option("serial")?.0).ok()?;
            one_or_many(&sizes).iter().map(number).collect::<Option<Vec<_>>>()?.into_iter().max()
        };
        let view = &self.world.inventory_view;
        let batch = match self.world.inventory.is_stand_in {
            _ if (self.runs_once() && !view.is_free) || view.is_for_localhost => Some(1),
            true => serial(),
            false => Some(self.stage.roster.batch.len()),
        };
        batch.into_iter().chain(throttle).min()
    }

    pub(super) fn has_unknown_serial(&self, evaluator: &Evaluator<'_>) -> bool {
        let serial = self.stage.play.option("serial");
        serial.is_some_and(|it| !evaluator.resolve(it.0).is_ok_and(|it| it.is_known()))
    }

    fn becomes_root(&self) -> bool {
        let user = self.task.settings(Setting::BecomeUser).into_iter().next();
        self.setting(Setting::Become) == Some(Guard::ALWAYS)
            && (self.task.syntax.keywords.get(Setting::Become).is_none()
                || user.is_none_or(|it| it.as_text() == Some("root")))
    }

    /// The variables in the task's `notify`, and in its arguments if it manages a service.
    fn unset_variables(&self, manages_service: bool) -> Vec<(Rc<str>, Guard)> {
        let syntax = &self.task.syntax;
        let arguments = syntax.argument_values().filter(|_| manages_service);
        let values = arguments.chain(syntax.keywords.get(Setting::Notify));
        let names = values.flat_map(names_in_value).filter(|it| loop_variable(syntax) != Some(it));
        let when_unset = |name: Rc<str>| {
            let unset =
                self.evaluate(None, self.guard, |variables, it| variables.when_unset(&name, it));
            (!unset.is_never()).then_some((name, unset))
        };
        names.filter_map(when_unset).collect()
    }

    pub(crate) fn inert(&self) -> Option<Note> {
        let Task { syntax, .. } = self.task;
        let module = &syntax.module;
        if let Some(never) = syntax.changed_when.iter().find(|it| it.literal() == Some(false)) {
            Some(never.at.note("`changed_when: false` makes its result ok, whatever it does"))
        } else if !self.can_notify() {
            let release = self.world.release;
            Some(syntax.at.note(format!("in ansible-core {release}, {module} notifies nothing")))
        } else if let Some(condition) = syntax.changed_when.first() {
            let why = "this condition is true only when the task fails, and a failed task notifies nothing";
            self.changes_only_by_failing().then(|| condition.at.note(why))
        } else if self.only_reloads_systemd() {
            let why =
                format!("without `state`, `enabled` or `masked`, {module} never reports a change");
            Some(syntax.at.note(why))
        } else {
            modules::never_changes(syntax)
                .then(|| syntax.at.note(format!("the module {module} never reports a change")))
        }
    }

    fn changes_only_by_failing(&self) -> bool {
        let syntax = &self.task.syntax;
        let output = Rc::new(Unknown::named("result", self.step));
        let mut locals = Vars::default();
        self.expose_result(&Value::open_map::<&str>([], Some(output.clone())), &mut locals);
        modules::runs_on_host(&syntax.module)
            && self.evaluate(Some(&locals), self.guard, |variables, evaluator| {
                self.with_overrides(variables, evaluator, |variables, evaluator| {
                    self.changes_on_success(output, variables, evaluator) == Some(Guard::NEVER)
                        && self.all_hold(&syntax.changed_when, evaluator) != Ok(Guard::NEVER)
                })
            })
    }

    /// The conditions that a handler inherits from outside its role. Each comes with the guard
    /// under which it is the first false one, and with its own guard.
    pub(crate) fn inherited_conditions(&self) -> Vec<(Skip, Guard, Guard)> {
        self.evaluate(None, self.guard, |variables, evaluator| {
            self.with_overrides(variables, evaluator, |variables, evaluator| {
                let mut found = Vec::new();
                for inherited in self.task.parent.conditions_of_application() {
                    let (condition, from) = (inherited.condition.clone(), inherited.from.clone());
                    let Ok(holds) = self.holds(&condition, evaluator) else { break };
                    let fails =
                        evaluator.logic.decide(evaluator.logic.without(evaluator.care(), holds));
                    if !fails.is_never() {
                        let values = values_read(&condition, variables, evaluator);
                        found.push((
                            Skip { condition, inherited_from: Some(from), values },
                            fails,
                            holds,
                        ));
                    }
                    if !evaluator.logic.compatible(evaluator.care(), holds) {
                        break;
                    }
                    evaluator.narrow(holds);
                }
                found
            })
        })
    }

    /// The module's call, rendered as far as it can be.
    pub(crate) fn work(&self) -> ModuleCall {
        self.evaluate(None, self.guard, |_, evaluator| {
            work_of(&self.task.syntax, &|written| match evaluator.resolve(written) {
                Ok(Value::Choice(_)) | Err(_) => source_of(written),
                Ok(value) => python::str(&value),
            })
        })
    }

    /// The variables that the task mentions, each with the guard under which it is unset.
    pub(crate) fn reads(&self) -> Vec<(Rc<str>, Guard)> {
        self.evaluate(None, self.guard, |variables, evaluator| {
            let names = mentioned(&self.task.syntax).iter();
            names.map(|name| (name.clone(), variables.when_unset(name, evaluator))).collect()
        })
    }

    /// Where this task gets each of the variables that the handler mentions.
    pub(crate) fn sources_for(&self, handler: &syntax::Task) -> Vec<(Rc<str>, Location)> {
        let (syntax, variables) = (&self.task.syntax, self.variables(None));
        let place = |name: &str| match loop_variable(syntax) == Some(name) {
            true => Some(syntax.at.clone()),
            false => variables.origin(name, self.guard)?.1,
        };
        mentioned(handler).iter().filter_map(|it| Some((it.clone(), place(it)?))).collect()
    }

    /// Notes the variables that the task and its template would read, without rendering them.
    pub(super) fn note_reads(&self, variables: &Variables<'_>, evaluator: &Evaluator<'_>) {
        let mut names = mentioned(&self.task.syntax).to_vec();
        if &*self.task.syntax.module == "template" {
            names.extend(self.names_in_template(variables, evaluator).unwrap_or_default());
        }
        let is_set = |name: &str| variables.origin(name, evaluator.care()).is_some();
        let reads: Vec<_> = names.into_iter().map(|name| ((*name).into(), is_set(&name))).collect();
        self.world.exploration.reads.borrow_mut().extend(reads);
    }

    fn names_in_template(
        &self,
        variables: &Variables<'_>,
        evaluator: &Evaluator<'_>,
    ) -> Option<Vec<Rc<str>>> {
        let name = evaluator.resolve(self.task.syntax.arg("src")?).ok()?;
        let file = variables.search("templates").find(name.as_text()?)?;
        let text = self.world.project.files.read(&file).ok()?;
        Some(Template::file((*text).into()).names().to_vec())
    }

    /// Whether a condition of the task mentions a variable to which a witness gave a made-up value.
    pub(crate) fn judges_made_up_value(&self) -> bool {
        let syntax = &self.task.syntax;
        let mut names =
            syntax.keywords.when.iter().chain(&syntax.assertions).flat_map(|it| it.names());
        names.any(|name| {
            self.world.extra_vars.get(name).is_some_and(|it| it.value.as_text() == Some(MADE_UP))
        })
    }

    /// Whether this is a validation that is about the host's platform, and reads nothing but facts.
    pub(super) fn validates_platform(&self) -> bool {
        let syntax = &self.task.syntax;
        let conditions = || syntax.keywords.when.iter().chain(&syntax.assertions);
        modules::is_validation(syntax)
            && conditions().any(|it| it.reads().platform)
            && conditions().flat_map(|it| it.names()).all(|name| name.starts_with("ansible_"))
    }

    pub(crate) fn is_unprivileged(&self) -> bool {
        let Task { syntax, parent } = self.task;
        let is_stated = |at: Location| at.file == syntax.at.file && at != self.stage.play.at;
        let becomes = self.world.scenario.becomes || self.world.project.config.becomes;
        syntax.action == Action::Module
            && !self.may_log_in_as_root()
            && syntax.keywords.get(Setting::Become).is_none()
            && !parent.holder_of(Setting::Become).is_some_and(is_stated)
            && self.setting(Setting::Become).map_or(!becomes, Guard::is_never)
            && self.task.settings(Setting::DelegateTo).is_empty()
            && self.variables(None).origin("ansible_become", self.guard).is_none()
    }

    /// The login comes from a variable, the keyword, `-u` or the settings, in this order.
    fn may_log_in_as_root(&self) -> bool {
        let (scenario, config) = (self.world.scenario, &self.world.project.config);
        self.evaluate(None, self.guard, |variables, evaluator| {
            let is_set = |name: &&str| variables.origin(name, self.guard).is_some();
            let variable = ["ansible_ssh_user", "ansible_user"].into_iter().find(is_set);
            let keyword = || self.task.settings(Setting::RemoteUser).into_iter().next();
            let login = match variable {
                Some(name) => Some(evaluator.variable(name)),
                None => keyword().map(|written| evaluator.resolve(&written)),
            };
            let Some(login) = login else {
                let user = scenario.remote_user.as_ref().or(config.remote_user.as_ref());
                return user.is_some_and(|it| it == "root");
            };
            login.and_then(|login| evaluator.equals(&login, &"root".into())) != Ok(Guard::NEVER)
        })
    }
}

pub(crate) fn always_changes(task: &syntax::Task) -> bool {
    match task.changed_when.is_empty() {
        true => modules::always_changes(task),
        false => task.changed_when.iter().all(|it| it.literal() == Some(true)),
    }
}

fn applies_own_change(task: &syntax::Task) -> bool {
    let ModuleCall { module, args, .. } = written_work(task);
    module == "firewalld" && args.get("immediate").is_some_and(|it| it == "true")
}

pub(crate) fn written_work(task: &syntax::Task) -> &ModuleCall {
    task.work.get_or_init(|| work_of(task, &source_of))
}

fn work_of(task: &syntax::Task, spell: &dyn Fn(&Value) -> String) -> ModuleCall {
    let plain = |text: &str| match text.to_lowercase().as_str() {
        "yes" | "true" => "true".to_owned(),
        "no" | "false" => "false".to_owned(),
        _ => text.to_owned(),
    };
    let named = task.args.iter().map(|(name, var)| (&**name, &var.value));
    let args = named
        .chain(task.free_form.iter().map(|text| ("cmd", text)))
        .chain(task.computed_args.iter().map(|text| ("args", text)))
        .chain(task.repeat.iter().map(|repeat| ("loop", &repeat.items)));
    ModuleCall {
        module: modules::base_name(&task.module).to_owned(),
        args: args
            .map(|(name, value)| (name.replace('-', "_"), plain(spell(value).trim())))
            .collect(),
        notifies: task.keywords.get(Setting::Notify).map(written_texts).unwrap_or_default(),
    }
}

pub(crate) fn source_of(value: &Value) -> String {
    match value {
        Value::Template(template) => template.source().to_string(),
        other => python::str(other),
    }
}

fn written_texts(notify: &Value) -> Vec<String> {
    match notify {
        Value::None => Vec::new(),
        Value::List(items) => items.iter().flat_map(written_texts).collect(),
        one => vec![source_of(one)],
    }
}

fn loop_variable(task: &syntax::Task) -> Option<&str> {
    task.repeat.as_ref()?.variable.as_text()
}

/// The names in a task's conditions, loop and arguments, other than those that it sets itself.
pub(super) fn mentioned(task: &syntax::Task) -> &[Rc<str>] {
    task.mentioned.get_or_init(|| names_in(task).into_iter().collect())
}

/// The names that the templates inside a value mention.
pub(crate) fn names_in_value(value: &Value) -> Vec<Rc<str>> {
    match value {
        Value::Template(template) => template.names().to_vec(),
        _ if !value.is_deferred() => Vec::new(),
        Value::List(items) => items.iter().flat_map(names_in_value).collect(),
        Value::Map(map) => map.values().flat_map(names_in_value).collect(),
        Value::Choice(options) => options.iter().flat_map(|it| names_in_value(&it.1)).collect(),
        _ => Vec::new(),
    }
}

fn names_in(task: &syntax::Task) -> IndexSet<Rc<str>> {
    let mut names: IndexSet<_> =
        task.keywords.when.iter().flat_map(|it| it.names()).cloned().collect();
    let values = task.argument_values();
    names.extend(values.chain(task.repeat.iter().map(|it| &it.items)).flat_map(names_in_value));
    names.retain(|name| {
        Some(&**name) != loop_variable(task) && Some(name) != task.register.as_ref()
    });
    names
}
