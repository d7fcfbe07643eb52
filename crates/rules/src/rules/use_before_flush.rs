use flushline_guard::Guard;
use flushline_source::words::unqualified;
use flushline_trace::EffectKind::{AddsRepository, Installs, Probes, Reboots, RefreshesCache};
use flushline_trace::EngineKind;
use flushline_trace::Severity::{Hint, Warning};
use flushline_trace::detail::{Content, Detail};
use flushline_trace::units::UnitState;

use crate::edit::flush_before;
use crate::effects::{RENEWS, targets};
use crate::run::{Delivery, EventRef};
use crate::{Candidate, Rule, Run, fixed};

const FAILING: &str = "\
The check passes against the process that was running before.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  tasks:
    - name: Install the binary
      copy: {src: crio, dest: /usr/bin/crio}
      notify: restart crio
    - name: Make sure that it runs
      service: {name: crio, state: started}
    - name: Verify it
      command: crio status
      register: status
      until: status is succeeded
      changed_when: false
  handlers:
    - name: restart crio
      service: {name: crio, state: restarted}
";

const FIXED: &str = fixed! {FAILING, "\
The restart comes first.
       service: {name: crio, state: started}
+    - name: Run pending handlers
+      meta: flush_handlers
"};

pub(crate) static RULE: Rule = Rule {
    name: "use-before-flush",
    levels: &[Warning, Hint],
    engines: &[EngineKind::Ansible],
    summary: "A task depends on a handler that is still pending.",
    explanation: "\
`state: started` does nothing to a service that already runs. So on an upgrade, a health check that follows it tests \
the old process, and passes even if the new binary or configuration is broken. The restart comes later, and nothing \
checks it. On a fresh host the same tasks work, which is why this survives testing.

A check is a `wait_for` or `uri` aimed at the host, or a read-only command that is retried, after the role has \
started the service.

A module that logs in to a server, such as `postgresql_user`, meets the old access rules while the reload for the new \
ones is pending. That is a hint if the login is in another role. In the same way, a package is looked for in an old \
cache if the refresh for its new repository is still pending.

Flush the handlers before the task that relies on them.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
The service is only started and enabled.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/app.conf}, notify: restart app}
    - service: {name: app, state: started, enabled: true}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
What is checked is another role's service.
args: site.yml
-- site.yml --
- {hosts: all, roles: [app, db]}
-- roles/app/tasks/main.yml --
- {copy: {src: a, dest: /etc/app.conf}, notify: restart app}
- service: {name: app, state: started}
-- roles/app/handlers/main.yml --
- {name: restart app, service: {name: app, state: restarted}}
-- roles/db/tasks/main.yml --
- service: {name: db, state: started}
- wait_for: {port: 5432}
",
        "\
The service was stopped first, so the start brings up the new one.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - service: {name: app, state: stopped}
    - {copy: {src: a, dest: /usr/bin/app}, notify: restart app}
    - service: {name: app, state: started}
    - wait_for: {port: 80}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
The installation refreshes the cache itself.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/apt/sources.list.d/app.list}, notify: refresh}
    - apt: {name: app, update_cache: true}
  handlers:
    - {name: refresh, apt: {update_cache: true}}
",
        "\
A flush comes before the login, and the later change cannot affect one.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/postgresql/16/main/pg_hba.conf}, notify: reload db}
    - meta: flush_handlers
    - {copy: {src: b, dest: /etc/logrotate.d/postgresql}, notify: reload db}
    - community.postgresql.postgresql_user: {name: shop}
  handlers:
    - {name: reload db, service: {name: postgresql, state: reloaded}}
",
        "\
One login is to another machine, and a task reloads before the other.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/postgresql/16/main/pg_hba.conf}, notify: reload db}
    - community.postgresql.postgresql_user: {name: shop, login_host: db.example.org}
    - service: {name: postgresql, state: reloaded}
    - community.postgresql.postgresql_user: {name: shop}
  handlers:
    - {name: reload db, service: {name: postgresql, state: reloaded}}
",
    ],
    check,
};

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let tasks = run.events().filter(|it| it.is_task());
    tasks
        .flat_map(|task| stale_probes(run, task).into_iter().chain(stale_install(run, task)))
        .collect()
}

fn stale_probes<'a>(run: &Run<'a>, probe: EventRef<'a>) -> Vec<Candidate> {
    let mut found = Vec::new();
    // A task that runs only while some file is missing, or the service is down, meets no old process.
    if run.solver.needs_missing_file(probe.step.happens, &run.logic)
        || run.solver.needs_stopped_service(probe.step.happens, &run.logic)
    {
        return found;
    }
    for (_, stale) in
        probe.step.unit_states.iter().filter(|it| it.0 == Probes && it.1.state == UnitState::Stale)
    {
        let unit = &stale.unit;
        let renews = |it: &EventRef<'_>| {
            targets(it.step.handler_effects.iter().map(|it| &it.1), RENEWS).any(|it| it.0 == unit)
        };
        for notification in run.sent_by(run.event_ref(stale.since)).filter(renews) {
            let pending: Vec<Delivery<'_>> = run.pending_at(notification, probe).collect();
            let when = run.logic.and(stale.when, run.logic.any(pending.iter().map(|it| it.when)));
            let restarts =
                |it: &&Delivery<'_>| it.result.is_some_and(|it| it.doing(RENEWS).next().is_some());
            let logs_in =
                probe.step.host_effects.iter().any(|it| matches!(it.detail, Detail::Login));
            let (harm, message) = match logs_in {
                true => (
                    format!("logs in to {unit}, which still has its old settings"),
                    format!(
                        "'{}' logs in to {unit} before it has loaded its new settings",
                        probe.name
                    ),
                ),
                false => (
                    format!("checks {unit}, which is still the old process"),
                    format!(
                        "'{}' checks the old {unit}, because its restart is still pending",
                        probe.name
                    ),
                ),
            };
            let candidate = pending
                .iter()
                .find(restarts)
                .or(pending.first())
                .and_then(|it| describe(run, it, probe, when, &harm));
            found.extend(candidate.map(|mut it| {
                if logs_in && !may_need_change(probe, run.event_ref(stale.since)) {
                    it.finding.severity = Hint;
                }
                // Report only one check for each role and unit.
                let it = it.caused_by(format!(
                    "{} {unit}",
                    probe.role.as_deref().map_or(&*probe.at.file, unqualified)
                ));
                it.message(message)
            }));
        }
    }
    found
}

/// Whether a login may depend on a change of the server's settings. Another role logs in with what
/// the server allowed before, and a single rule for the network is meant for other clients.
fn may_need_change(login: EventRef<'_>, change: EventRef<'_>) -> bool {
    let is_for_network = |it: &Content| it.text.as_deref().is_some_and(|it| it.starts_with("host"));
    login.role == change.role && !(change.is_edit() && change.contents().any(is_for_network))
}

/// A candidate for the first package installation after `adder`, in the same role.
fn stale_install<'a>(run: &Run<'a>, adder: EventRef<'a>) -> Option<Candidate> {
    let mut is_stale = run.when_doing(adder, AddsRepository);
    let refreshes = |it: &EventRef<'_>| {
        it.step.handler_effects.iter().any(|meant| meant.1.kind == RefreshesCache)
    };
    let notification = run.sent_by(adder).find(refreshes).filter(|_| !is_stale.is_never())?;
    for step in std::iter::once(adder).chain(run.after(adder)) {
        // Trust the condition of a refresh to be true whenever the refresh is needed.
        if !run.when_doing(step, RefreshesCache).is_never() {
            is_stale = run.logic.without(is_stale, step.step.reached);
        }
        let when = run.logic.and(is_stale, run.when_doing(step, Installs));
        if step.is_task() && step.id != adder.id && step.role == adder.role && !when.is_never() {
            let pending = run
                .pending_at(notification, step)
                .find(|it| run.logic.compatible(it.when, when))?;
            let when = run.logic.and(when, pending.when);
            let harm = "looks for its packages in the old cache";
            let candidate = describe(run, &pending, step, when, harm)?;
            return Some(candidate.message(format!(
                "'{}' installs before the cache is refreshed for the new repository",
                step.name
            )));
        }
    }
    None
}

/// Whether a reboot is pending at `user`. A flush there would make it happen earlier.
fn has_pending_reboot<'a>(run: &Run<'a>, user: EventRef<'a>) -> bool {
    run.before(user).any(|sent| {
        sent.step.handler_effects.iter().any(|(_, effect)| effect.kind == Reboots)
            && run.pending_at(sent, user).next().is_some()
    })
}

fn describe<'a>(
    run: &Run<'a>,
    pending: &Delivery<'a>,
    user: EventRef<'a>,
    when: Guard,
    harm: &str,
) -> Option<Candidate> {
    let (flush, result, at) = (pending.flush?, pending.result?, user.at.clone());
    let mut callers = run.trace.chain(user.via).filter(|it| it.keyword.ends_with("_tasks"));
    let caller = callers.next().filter(|_| pending.sender.at.file != at.file);
    let candidate = Candidate::new(&RULE, Warning, &pending.subject().0, &at, when)
        .settled_in_play_of(user.id)
        .on_host_of(&user)
        .because(pending.sending())
        .because(at.note(format!("'{}' {harm}", user.name)))
        .pointing_to(caller.map(|it| it.at.note("this runs that task, and no flush comes first")))
        .pointing_to([match flush.module {
            Some(_) => flush.at.note(format!("'{}' runs only at this later flush", result.name)),
            None => result.at.note(format!("'{}' runs only at the {}", result.name, flush.name)),
        }])
        .advice("flush the handlers before this task");
    let reboot = has_pending_reboot(run, user)
        .then_some("the flush would also run a pending reboot earlier");
    Some(
        candidate
            .fix(move |project| Some(flush_before(project, &at, &["tags"])?.for_review_if(reboot))),
    )
}
