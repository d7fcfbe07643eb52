use std::sync::Arc;

use flushline_guard::Guard;
use flushline_host::paths::{defines, is_drop_in, is_user_unit, unit_defined_by};
use flushline_source::Location;
use flushline_source::yaml::change::{Action, Value};
use flushline_trace::EffectKind::{self, DaemonReload, Deletes, Restarts, Writes};
use flushline_trace::Severity::{self, Hint, Warning};
use flushline_trace::detail::Detail;
use flushline_trace::{EngineKind, Fix};

use crate::changes::only_change_at;
use crate::edit::Mapping;
use crate::effects::BRINGS_UP;
use crate::run::EventRef;
use crate::{Candidate, Project, Rule, Run, fixed};

const FAILING: &str = "\
The restart uses the unit as it was before the drop-in.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  tasks:
    - name: Raise the limit on open files
      copy: {src: limits.conf, dest: /etc/systemd/system/app.service.d/limits.conf}
      notify: restart app
  handlers:
    - name: restart app
      service:
        name: app
        state: restarted
";

const FIXED: &str = fixed! {FAILING, "\
The restart reloads the daemon first.
-      service:
+      systemd:
         state: restarted
+        daemon_reload: true
"};

pub(crate) static RULE: Rule = Rule {
    name: "missing-daemon-reload",
    levels: &[Warning, Hint],
    engines: &[EngineKind::Ansible],
    summary: "A unit's file is written, and the unit is then started or restarted with no daemon-reload in between.",
    explanation: "\
systemd works from the copy of a unit that it has loaded. After a unit file or a drop-in has changed, a start or \
restart uses the old command line and environment until `systemctl daemon-reload` has run. Neither the `service` \
nor the `systemd` module does that by itself. A unit that systemd has never seen is loaded when it is first \
started, so a fresh host hides the fault.

A reload counts only if it really runs: not one that is skipped, or that only another task notifies. A user's unit \
needs a reload in the user's scope. A plain start is not reported if a reload follows, and it is only a hint if it \
takes a variable that is not set by default. A restart is only a hint if a reload and another restart follow.

Give the task that starts the unit `daemon_reload: true`.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
A command reloads whenever the file has changed.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/systemd/system/app.service}, register: unit, notify: restart app}
    - {command: systemctl daemon-reload, when: unit is changed}
    - service: {name: app, state: started}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
A handler reloads first, on the hosts that have systemd.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/systemd/system/app.service}, notify: [reload systemd, restart app]}
  handlers:
    - {name: reload systemd, systemd: {daemon_reload: true}, when: ansible_service_mgr == 'systemd'}
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
The unit that is restarted is another.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/systemd/system/backup.service}, notify: restart app}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
    ],
    check,
};

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let writes = run.events().flat_map(|step| {
        let is_followed = || run.renewed_by(step).next().is_some();
        let removed = step.doing(&[Deletes]).filter(|it| is_drop_in(it.0) && is_followed());
        step.doing(&[Writes]).chain(removed.collect::<Vec<_>>()).map(move |write| (step, write))
    });
    let of_units = writes.filter(|(_, (file, _))| unit_defined_by(file).is_some());
    of_units.flat_map(|(writer, (file, when))| suspect(run, writer, file, when)).collect()
}

fn suspect<'a>(
    run: &Run<'a>,
    writer: EventRef<'a>,
    file: &str,
    mut unloaded: Guard,
) -> Vec<Candidate> {
    let (logic, mut found, mut relies_on_others) = (&run.logic, Vec::new(), false);
    let mut first_start = None;
    for step in run.after(writer) {
        let reloads = when_reloading_for(run, step, file);
        // The unit file may be the only thing that changes, and then no other task notifies.
        if !reloads.is_never() && is_for_other_tasks(run, step, writer) {
            relies_on_others = true;
            continue;
        }
        unloaded = logic.without(unloaded, reloads);
        if unloaded.is_never() {
            break;
        }
        let starts = step
            .step
            .host_effects
            .iter()
            .filter(|it| BRINGS_UP.contains(&it.kind) && matches!(it.detail, Detail::None));
        for start in starts.filter(|_| !is_reloaded_later(run, writer, step)) {
            let Some(unit) = start.target.as_ref().filter(|unit| defines(file, unit)) else {
                continue;
            };
            let when = logic.and(unloaded, start.when);
            let mut later =
                run.after(step).filter(|it| !when_reloading_for(run, *it, file).is_never());
            let relies_on_others =
                relies_on_others || later.any(|it| is_for_other_tasks(run, it, writer));
            let harm =
                logic.without(when, when_made_good(run, (writer, step), (file, unit), start.kind));
            // `started` does nothing to a running unit, and systemd reads a new one by itself.
            let (level, when) = match start.kind {
                Restarts if harm.is_never() => (Hint, when),
                Restarts => (Warning, harm),
                _ if is_switched_off(run, writer, step, harm) => continue,
                _ if !run.solver.holds_by_default(harm, logic) => (Hint, harm),
                _ => (Warning, harm),
            };
            let first = *first_start.get_or_insert(&step.at);
            let candidate = describe(run, writer, step, unit, (level, when))
                .caused_by(first)
                .affecting_service_if(step.handler.is_some() && !relies_on_others);
            found.push(candidate.assuming(relies_on_others.then(|| only_change_at(&writer.at))));
        }
    }
    found
}

fn describe<'a>(
    run: &Run<'a>,
    writer: EventRef<'a>,
    start: EventRef<'a>,
    unit: &Arc<str>,
    (level, when): (Severity, Guard),
) -> Candidate {
    let at = start.at.clone();
    let message = match start.doing(&[Restarts]).next() {
        Some(_) => format!(
            "{unit} is restarted from its old unit file, because no daemon-reload runs first"
        ),
        None => format!(
            "systemd keeps the old unit file of {unit}, because no daemon-reload follows its change"
        ),
    };
    Candidate::new(&RULE, level, unit, &at, when)
        .settled_in_play_of(start.id)
        .on_host_of(&start)
        .message(message)
        .because(writer.at.note(format!("'{}' changes the unit {unit}", writer.name)))
        .pointing_to(
            idle_reload(run, writer, start)
                .map(|at| at.note("this handler would reload the daemon, but has not run by then")),
        )
        .because(at.note(format!("'{}' uses the unit as systemd has it loaded", start.name)))
        .also_seen_as(at.note(format!("'{}' does too", start.name)))
        .advice("use the systemd module with `daemon_reload: true` here")
        .fix(move |project| reload_in(project, &at))
}

/// Whether the writer notifies a reload, and only a user's override keeps that from running.
fn is_switched_off<'a>(
    run: &Run<'a>,
    writer: EventRef<'a>,
    start: EventRef<'a>,
    harm: Guard,
) -> bool {
    let runs = run.logic.without(run.logic.and(writer.step.happens, start.step.happens), harm);
    idle_reload(run, writer, start).is_some()
        && !runs.is_never()
        && !run.solver.holds_by_default(harm, &run.logic)
}

/// When a step reloads the systemd that reads this file: the system's or the user's.
fn when_reloading_for<'a>(run: &Run<'a>, step: EventRef<'a>, file: &str) -> Guard {
    let is_for_user = unit_defined_by(file).is_some_and(|unit| is_user_unit(&unit));
    let mut reloads = step.step.host_effects.iter().filter(|it| it.kind == DaemonReload).peekable();
    let is_for_other =
        reloads.peek().is_some() && reloads.all(|it| it.target.is_some() != is_for_user);
    if is_for_other { Guard::NEVER } else { run.when_reloading(step) }
}

/// Whether a step is a handler that only the changes of other tasks trigger.
fn is_for_other_tasks<'a>(run: &Run<'a>, step: EventRef<'a>, writer: EventRef<'a>) -> bool {
    let causes = run.causes_of(step);
    let is_constant = |it: EventRef<'_>| {
        causes.contains(&it.at) && it.traits().is_some_and(|it| it.always_changes)
    };
    step.as_handler().is_some()
        && writer.is_task()
        && run.renewed_by(writer).next().is_some()
        && !causes.contains(&writer.at)
        && !run.before(step).any(is_constant)
}

/// When the run ends well after all. After a plain start that takes a daemon-reload, and after a
/// restart also another restart.
fn when_made_good<'a>(
    run: &Run<'a>,
    (writer, start): (EventRef<'a>, EventRef<'a>),
    (file, unit): (&str, &str),
    kind: EffectKind,
) -> Guard {
    let (logic, mut reloaded, mut restarted) = (&run.logic, Guard::NEVER, Guard::NEVER);
    for step in run.after(start) {
        let reloads = when_reloading_for(run, step, file);
        if !reloads.is_never() && !is_for_other_tasks(run, step, writer) {
            reloaded = logic.or(reloaded, reloads);
        }
        let restarts = step.doing(&[Restarts]).filter(|it| **it.0 == *unit).map(|it| it.1);
        restarted = logic.or(restarted, logic.and(reloaded, logic.any(restarts)));
    }
    if kind == Restarts { restarted } else { reloaded }
}

fn idle_reload<'a>(
    run: &Run<'a>,
    writer: EventRef<'a>,
    start: EventRef<'a>,
) -> Option<&'a Location> {
    let mut meant = run.sent_by(writer).flat_map(|it| &it.step.handler_effects);
    meant.find(|(at, effect)| effect.kind == DaemonReload && *at != start.at).map(|it| &it.0)
}

/// If the writer's own reload comes later in the same flush, the fault is in the order of the handlers.
fn is_reloaded_later<'a>(run: &Run<'a>, writer: EventRef<'a>, start: EventRef<'a>) -> bool {
    let is_own =
        |it: &EventRef<'a>| it.role == start.role || run.causes_of(*it).contains(&writer.at);
    let mut rest = run.rest_of_flush(start).filter(is_own);
    start.handler.is_some() && rest.any(|it| !run.when_doing(it, DaemonReload).is_never())
}

/// The arguments of the `service` module that the `systemd` module takes too.
const SHARED_ARGUMENTS: [&str; 3] = ["enabled", "name", "state"];

fn reload_in(project: &Project<'_>, start: &Location) -> Option<Fix> {
    const TITLE: &str = "reload the daemon first";
    let task = Mapping::at(project, start)?;
    let module =
        ["systemd", "systemd_service", "service"].iter().find_map(|name| task.module_key(name))?;
    let arguments =
        task.child(module).filter(|arguments| arguments.get("daemon-reload").is_none())?;
    let reload = arguments.add("daemon_reload", Value::Bool(true));
    if task.module_key("service").is_none() {
        return task.fix(TITLE, vec![reload]);
    }
    if task.get("args").is_some() || !arguments.keys().all(|key| SHARED_ARGUMENTS.contains(&key)) {
        return None;
    }
    let rename = task.change_key(module, Action::Rename(module.replace("service", "systemd")));
    let why = "it replaces the service module with the systemd module, which fails on hosts without systemd";
    Some(task.fix(TITLE, vec![rename, reload])?.for_review(why))
}
