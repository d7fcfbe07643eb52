use flushline_guard::Guard;
use flushline_host::units::unit_defined_by;
use flushline_source::Location;
use flushline_source::yaml::change::{Action, Value};
use flushline_trace::EffectKind::{DaemonReload, Writes};
use flushline_trace::Severity::Warning;
use flushline_trace::{EngineKind, Fix};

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
    levels: &[Warning],
    engines: &[EngineKind::Ansible],
    summary: "A unit's file is written, and the unit is then started or restarted with no daemon-reload in between.",
    explanation: "\
systemd works from the copy of a unit that it has loaded. After a unit file or a drop-in has changed, a start or \
restart uses the old command line and environment until `systemctl daemon-reload` has run. Neither the `service` \
nor the `systemd` module does that by itself. A unit that systemd has never seen is loaded when it is first \
started, so a fresh host hides the fault.

A reload counts only if it really runs before the start: not one in a handler that is still pending, or that is \
skipped.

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
    let writes =
        run.events().flat_map(|step| step.doing(&[Writes]).map(move |write| (step, write)));
    let units =
        writes.filter_map(|(step, (path, when))| Some((step, unit_defined_by(path)?, when)));
    units.flat_map(|(writer, unit, when)| suspect(run, writer, unit, when)).collect()
}

fn suspect<'a>(
    run: &Run<'a>,
    writer: EventRef<'a>,
    unit: &str,
    mut unloaded: Guard,
) -> Vec<Candidate> {
    let mut found = Vec::new();
    for step in run.after(writer) {
        unloaded = run.logic.without(unloaded, run.when_reloading(step));
        if unloaded.is_never() {
            break;
        }
        for (started, starts) in step.doing(BRINGS_UP).filter(|it| **it.0 == *unit) {
            let at = step.at.clone();
            let when = run.logic.and(unloaded, starts);
            let candidate = Candidate::new(&RULE, Warning, started, &at, when)
                .settled_in_play_of(step.id)
                .caused_by(first_name(run, step, started, starts))
                .affecting_service_if(step.handler.is_some())
                .message(format!(
                    "{unit} is started from its old unit file, because no daemon-reload runs first"
                ))
                .because(writer.at.note(format!("'{}' changes the unit {unit}", writer.name)))
                .pointing_to(idle_reload(run, writer, step).map(|at| {
                    at.note("this handler would reload the daemon, but has not run by then")
                }))
                .because(at.note(format!("'{}' uses the unit as systemd has it loaded", step.name)))
                .also_seen_as(at.note(format!("'{}' does too", step.name)))
                .advice("use the systemd module with `daemon_reload: true` here");
            found.extend(
                (!is_reloaded_later(run, step))
                    .then(|| candidate.fix(move |project| reload_in(project, &at))),
            );
        }
    }
    found
}

/// The first of the unit's alternative names, so that all distributions share one cause.
fn first_name<'a>(run: &Run<'a>, start: EventRef<'a>, unit: &'a str, when: Guard) -> &'a str {
    let others = start.doing(BRINGS_UP).filter(|it| !run.logic.compatible(it.1, when));
    others.fold(unit, |first, it| first.min(it.0))
}

fn idle_reload<'a>(
    run: &Run<'a>,
    writer: EventRef<'a>,
    start: EventRef<'a>,
) -> Option<&'a Location> {
    let mut meant = run.sent_by(writer).flat_map(|it| &it.step.handler_effects);
    meant.find(|(at, effect)| effect.kind == DaemonReload && *at != start.at).map(|it| &it.0)
}

/// If the reload comes later in the same flush, the fault is in the order of the handlers.
fn is_reloaded_later<'a>(run: &Run<'a>, start: EventRef<'a>) -> bool {
    let mut rest = run.rest_of_flush(start);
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
