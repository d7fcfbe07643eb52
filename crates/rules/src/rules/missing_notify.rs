use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::Guard;
use flushline_host::units::{are_of_a_kind, configures, unit_defined_by};
use flushline_source::path;
use flushline_trace::EffectKind::{
    DaemonReload, Probes, Reboots, Reloads, Restarts, Starts, Writes,
};
use flushline_trace::Severity::Warning;
use flushline_trace::units::UnitState;
use flushline_trace::{Assumption, EngineKind, TaskOutcome};

use crate::edit::{Mapping, one_or_list};
use crate::effects::RENEWS;
use crate::names::is_templated;
use crate::run::EventRef;
use crate::{Candidate, Rule, Run, fixed};

const FAILING: &str = "\
One of two settings in the same file notifies.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  tasks:
    - name: Forbid root
      lineinfile: {path: /etc/ssh/sshd_config, line: PermitRootLogin no}
      notify: restart sshd
    - name: Forbid passwords
      lineinfile: {path: /etc/ssh/sshd_config, line: PasswordAuthentication no}
  handlers:
    - name: restart sshd
      service: {name: sshd, state: restarted}
";

const FIXED: &str = fixed! {FAILING, "\
Both tasks notify the handler.
       lineinfile: {path: /etc/ssh/sshd_config, line: PasswordAuthentication no}
+      notify: restart sshd
"};

pub(crate) static RULE: Rule = Rule {
    name: "missing-notify",
    levels: &[Warning],
    engines: &[EngineKind::Ansible],
    summary: "A write to a service's configuration notifies nothing, although similar tasks do.",
    explanation: "\
On a fresh host every task changes, so another task notifies the restart and nothing looks wrong. On the day that \
only this one file changes, the run is green and the service goes on with its old settings.

Many writes need no restart, so the rule wants evidence from the same role: a task that does notify, and that writes \
the same file, or one of the same kind in the same folder of that service, or the same unit's file. For a file \
directly in `/etc/SERVICE`, any other configuration file of the service counts. It is silent if the service is \
restarted anyway, or if the task's result is registered and a condition reads it.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
No similar task notifies: the other file is read on every request.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {template: {src: a, dest: /etc/nginx/nginx.conf}, notify: reload nginx}
    - template: {src: b, dest: /etc/nginx/htpasswd}
  handlers:
    - {name: reload nginx, service: {name: nginx, state: reloaded}}
",
        "\
The file that notifies nothing is in a subfolder of the service's settings.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {template: {src: a, dest: /etc/app/config.toml}, notify: restart app}
    - template: {src: b, dest: /etc/app/registries.d/hosts.toml}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
A restart follows anyway.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {template: {src: a, dest: /etc/app/a.conf}, notify: restart app}
    - template: {src: b, dest: /etc/app/b.conf}
    - service: {name: app, state: restarted}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
The result is registered and used.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {template: {src: a, dest: /etc/app/a.conf}, notify: restart app}
    - {template: {src: b, dest: /etc/app/b.conf}, register: users}
    - {command: appctl load-users, when: users is changed}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
    ],
    check,
};

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let is_silent = |it: &EventRef<'_>| {
        it.is_task() && it.traits().is_some_and(|it| it.notify.is_none() && !it.always_changes)
    };
    let outdating = run
        .events()
        .filter(|task| is_silent(task) && run.is_in_focus(&task.at))
        .flat_map(|task| task.units.iter().map(move |it| (task, it)));
    outdating
        .filter(|it| it.1.state == UnitState::Stale)
        .filter_map(|(task, it)| suspect(run, task, &it.unit))
        .collect()
}

fn suspect<'a>(run: &Run<'a>, task: EventRef<'a>, unit: &Arc<str>) -> Option<Candidate> {
    let (sibling, writes) = sibling(run, task, unit)?;
    let is_read = |name: &Rc<str>| {
        run.after(task).any(|it| it.traits().is_some_and(|it| it.mentions.contains(name)))
    };
    if task.traits()?.registers.as_ref().is_some_and(is_read) {
        return None;
    }
    if is_special_case(run, task) {
        return None;
    }
    // The fault shows only in a run in which no sibling changes.
    let left =
        run.left_stale.iter().find(|it| it.since == task.id && it.unit == *unit).map(|it| it.when);
    let is_shown = left.is_some_and(|left| run.logic.implies(writes, left));
    let only_this =
        [("*".to_owned(), TaskOutcome::Ok), (task.at.to_string(), TaskOutcome::Changed)];
    let assumptions = only_this.map(|(target, outcome)| Assumption { target, outcome }).into();
    let (texts, at) = (sibling.traits()?.notify.as_ref()?.1.clone(), task.at.clone());
    let listed = texts.join("', '");
    let when = run.logic.without(writes, is_renewed_anyway(run, task, unit));
    let candidate = Candidate::new(&RULE, Warning, unit, &at, when)
        .assuming((!is_shown).then_some(assumptions))
        .message(format!(
            "{unit} is left stale when only this task changes, because it notifies nothing"
        ))
        .because(at.note(format!("'{}' writes a file of {unit}, and notifies nothing", task.name)))
        .pointing_to([sibling
            .at
            .note(format!("'{}' writes one too, and notifies '{listed}'", sibling.name))])
        .advice(format!("notify '{listed}' here as well"));
    let side_effect = side_effect(run, sibling, unit);
    Some(candidate.fix(move |project| {
        let task =
            Mapping::at(project, &at).filter(|_| !texts.iter().any(|text| is_templated(text)))?;
        let change = task.add("notify", one_or_list(texts.iter().map(String::as_str)));
        Some(
            task.fix("notify the same handlers as the similar task", vec![change])?
                .for_review_if(side_effect.as_ref()),
        )
    }))
}

/// What the sibling's handlers do to the host beyond this unit, which the write may not call for.
fn side_effect<'a>(run: &Run<'a>, sibling: EventRef<'a>, unit: &str) -> Option<String> {
    let mut host_effects =
        run.sent_by(sibling).chain([sibling]).flat_map(|step| &step.step.handler_effects);
    if host_effects.any(|(_, effect)| effect.kind == Reboots) {
        return Some("the similar task's handlers also reboot the host".into());
    }
    if let Some(other) = run.renewed_by(sibling).find(|other| ***other != *unit) {
        return Some(format!("the similar task's handlers also restart or reload {other}"));
    }
    let does_more = |notification: &EventRef<'_>| {
        let mut kinds = notification.step.handler_effects.iter().map(|(_, effect)| effect.kind);
        notification.step.handler_effects.is_empty()
            || kinds
                .any(|kind| !matches!(kind, DaemonReload | Probes | Reloads | Restarts | Starts))
    };
    let other = run.sent_by(sibling).find(does_more)?;
    Some(format!(
        "the similar task also notifies '{}', which does more than restart {unit}",
        other.name
    ))
}

/// A task of the same role that writes a similar file and notifies, and when `task` writes.
fn sibling<'a>(run: &Run<'a>, task: EventRef<'a>, unit: &str) -> Option<(EventRef<'a>, Guard)> {
    let is_near = |it: &EventRef<'_>| {
        it.is_task() && it.role == task.role && (it.role.is_some() || it.at.file == task.at.file)
    };
    // A service may read the files in subfolders at any time, without a restart.
    let is_main_setting =
        |own: &str| configures(own, unit) && path::parent(own).ends_with(&format!("etc/{unit}"));
    let are_alike = |own: &str, theirs: &str| {
        own == theirs
            || (is_main_setting(own) && configures(theirs, unit))
            || unit_defined_by(own).map_or_else(
                || are_of_a_kind(own, theirs) && !own.contains("bin/"),
                |it| it == unit,
            )
    };
    run.before(task).chain(run.after(task)).filter(is_near).find_map(|other| {
        let (_, when) =
            task.doing(&[Writes]).find(|own| other.step.paths().any(|it| are_alike(own.0, it)))?;
        run.renewed_by(other).any(|it| **it == *unit).then_some((other, when))
    })
}

/// Whether another task, under a different condition, copies or templates the same file.
fn is_special_case<'a>(run: &Run<'a>, task: EventRef<'a>) -> bool {
    let mut others = run.before(task).chain(run.after(task)).filter(|it| it.role == task.role);
    others.any(|other| {
        matches!(other.module.as_deref(), Some("copy" | "template"))
            && other.step.happens != task.step.happens
            && other.step.paths().any(|path| task.step.paths().any(|own| own == path))
    })
}

/// When a later task restarts or reloads the unit, directly or by a notification on every run.
fn is_renewed_anyway<'a>(run: &Run<'a>, task: EventRef<'a>, unit: &str) -> Guard {
    let direct = run
        .after(task)
        .filter(|it| it.is_task())
        .flat_map(|it| it.doing(RENEWS).filter(|it| **it.0 == *unit).map(move |_| it.step.reached));
    let is_constant =
        |it: &EventRef<'_>| it.is_task() && it.traits().is_some_and(|it| it.always_changes);
    let constant = run
        .after(task)
        .filter(is_constant)
        .filter(|it| run.renewed_by(*it).any(|it| **it == *unit));
    run.logic.any(direct.chain(constant.map(|it| it.step.happens)))
}
