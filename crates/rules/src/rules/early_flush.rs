use std::sync::Arc;

use flushline_host::paths::{configures, defines, unit_defined_by};
use flushline_trace::EffectKind::Writes;
use flushline_trace::Severity::Warning;
use flushline_trace::{EngineKind, FateKind};
use indexmap::IndexSet;

use crate::effects::BRINGS_UP;
use crate::run::{Delivery, EventRef};
use crate::{Candidate, Rule, Run, fixed};

const FAILING: &str = "\
The flush was meant for the cache, but it restarts the new version on the old configuration.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  tasks:
    - name: Install the binary
      copy: {src: app, dest: /usr/bin/app}
      notify: restart app
    - name: Apply what is pending
      meta: flush_handlers
    - name: Configure it
      template: {src: app.conf.j2, dest: /etc/app/app.conf}
      notify: restart app
  handlers:
    - name: restart app
      service: {name: app, state: restarted}
";

const FIXED: &str = fixed! {FAILING, "\
The configuration comes first.
-    - name: Apply what is pending
-      meta: flush_handlers
       notify: restart app
+    - name: Apply what is pending
+      meta: flush_handlers
"};

pub(crate) static RULE: Rule = Rule {
    name: "early-flush",
    levels: &[Warning],
    engines: &[EngineKind::Ansible],
    summary: "A flush starts or restarts a service before its role has written any of its configuration.",
    explanation: "\
A flush runs every pending handler, not only those that it was added for. If a role installs a service, notifies its \
restart and flushes before it writes the configuration, the service comes up on the package's defaults, or on the \
configuration of the old version. It may fail and end the play, or listen for a while with settings that nobody \
meant.

Move the flush after the configuration. The rule does not report a role that writes some configuration before the \
flush and more after it.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
The main configuration is written before the flush, and only an addition after it.
args: roles/app
-- roles/app/tasks/main.yml --
- {template: {src: a, dest: /etc/app/app.conf}, notify: restart app}
- meta: flush_handlers
- {template: {src: b, dest: /etc/app/conf.d/cluster.conf}, notify: restart app}
-- roles/app/handlers/main.yml --
- {name: restart app, service: {name: app, state: restarted}}
",
        "\
The later configuration is another role's.
args: site.yml
-- site.yml --
- {hosts: all, roles: [nginx, site]}
-- roles/nginx/tasks/main.yml --
- {package: {name: nginx}, notify: restart nginx}
- meta: flush_handlers
-- roles/nginx/handlers/main.yml --
- {name: restart nginx, service: {name: nginx, state: restarted}}
-- roles/site/tasks/main.yml --
- {template: {src: a, dest: /etc/nginx/conf.d/site.conf}, notify: restart nginx}
",
    ],
    check,
};

fn check<'a>(run: &Run<'a>) -> Vec<Candidate> {
    let runs = run.deliveries().filter(|it| it.fate.fate == FateKind::Ran && it.sender.is_task());
    let explicit = runs.filter(|it| it.flush.is_some_and(|flush| flush.module.is_some()));
    let suspect_each_unit = |delivery: Delivery<'a>| {
        let meant = delivery.notification.step.handler_effects.iter().map(|(_, effect)| effect);
        let units: IndexSet<&Arc<str>> =
            crate::effects::targets(meant, BRINGS_UP).map(|(unit, _)| unit).collect();
        units.into_iter().filter_map(move |unit| suspect(run, &delivery, unit))
    };
    explicit.flat_map(suspect_each_unit).collect()
}

fn suspect<'a>(run: &Run<'a>, delivery: &Delivery<'a>, unit: &Arc<str>) -> Option<Candidate> {
    let (sender, flush) = (delivery.sender, delivery.flush?);
    let (restart, restarts) = run
        .rest_of_flush(flush)
        .flat_map(|turn| turn.doing(BRINGS_UP).map(move |it| (turn, it)))
        .find_map(|(turn, it)| (it.0 == unit).then_some((turn, it.1)))?;
    let application = sender.traits()?.application;
    let is_own = |it: &EventRef<'_>| {
        it.is_task() && it.traits().is_some_and(|it| it.application == application)
    };
    // Any file written for the unit counts, except its program and its unit file.
    let prepares = |task: EventRef<'a>| {
        task.doing(&[Writes]).any(|(path, _)| {
            let is_set_up =
                unit_defined_by(path).is_none() && !path.contains("bin/") && path.contains("etc/");
            configures(path, unit) || (is_set_up && run.renewed_by(task).any(|it| it == unit))
        })
    };
    let earlier = || run.before(flush).filter(|it| it.is_task() && it.role == sender.role);
    if earlier().any(prepares) || earlier().any(|it| waits_for_a_file(it, unit)) {
        return None;
    }
    let write = run.after(flush).filter(is_own).find(|it| prepares(*it))?;
    let when = run.logic.and(run.logic.and(delivery.when, restarts), run.when_doing(write, Writes));
    let candidate = Candidate::new(&RULE, Warning, &delivery.subject().0, &flush.at, when)
        .settled_in_play_of(flush.id)
        .on_host_of(&flush)
        .message(format!("this flush starts {unit} before its configuration is written"))
        .because(delivery.sending())
        .pointing_to([flush.at.note("this flush runs what is pending")])
        .because(restart.at.note(format!("'{}' starts {unit}", restart.name)))
        .because(
            write.at.note(format!("'{}' writes its configuration only afterwards", write.name)),
        )
        .advice("move the flush after the configuration tasks");
    Some(candidate)
}

/// Whether the task writes a unit that systemd does not start while some file is missing.
fn waits_for_a_file(task: EventRef<'_>, unit: &str) -> bool {
    let mut lines = task.contents().flat_map(|it| &it.text).flat_map(|it| it.lines());
    task.step.paths().any(|file| defines(file, unit))
        && lines
            .any(|it| it.starts_with("ConditionFile") || it.starts_with("ConditionPathExists=/"))
}
