use std::sync::Arc;

use flushline_guard::Guard;
use flushline_host::catalogue::Module;
use flushline_host::paths::defines;
use flushline_source::Location;
use flushline_trace::EffectKind::{DaemonReload, Restarts, Writes};
use flushline_trace::Severity::{Hint, Warning};
use flushline_trace::detail::{Content, Extent};
use flushline_trace::{EngineKind, ScenarioPatch};
use itertools::Itertools;

use crate::changes::no_change;
use crate::effects::{RENEWS, targets};
use crate::names::is_templated;
use crate::run::EventRef;
use crate::{Candidate, Rule, Run, fixed};

const FAILING: &str = "\
The task restarts the service, although the handler already does that after a change.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  tasks:
    - name: Write the settings
      copy: {src: app.conf, dest: /etc/app/app.conf}
      notify: restart app
    - name: Make sure that it runs
      service: {name: app, state: restarted}
  handlers:
    - name: restart app
      service: {name: app, state: restarted}
";

const FIXED: &str = fixed! {FAILING, "\
The task only starts the service.
     - name: Make sure that it runs
-      service: {name: app, state: restarted}
+      service: {name: app, state: started}
"};

pub(crate) static RULE: Rule = Rule {
    name: "restart-on-every-run",
    levels: &[Warning, Hint],
    engines: &[EngineKind::Ansible],
    summary: "A service is restarted in every run, even when nothing has changed.",
    explanation: "\
A run that has nothing to change should not interrupt a service. These three mistakes make it do so:

- A task restarts the service with no condition, in a run that also writes its settings. This is a warning if a \
handler could do the restart. It is a hint if there is none, or if the restart looks intended: it applies a unit \
file that the role has written, the role writes one file twice, or a comment above it speaks of handlers.
- A file has the time or a random value in it, so its task changes and notifies in every run.
- Two tasks write different content to one file, so each undoes the other and notifies.

A reload is not reported, because it interrupts nothing. Neither is a restart in a playbook that writes no \
settings, or after a command that runs every time: such a playbook is meant to restart.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
The restarts depend on a change, on a switch that is off, and on the tag `never`.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/app/app.conf}, register: config, notify: restart app}
    - {service: {name: app, state: restarted}, when: config is changed}
    - {service: {name: app, state: restarted}, when: force_restart | default(false)}
    - {service: {name: app, state: restarted}, tags: [never, restart]}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
The playbook writes no settings, so its purpose is the restart.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - service: {name: app, state: restarted}
",
        "\
A reload interrupts nothing, and the restart follows a command that runs every time.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/app/app.conf}, notify: restart app}
    - service: {name: app, state: reloaded}
    - command: /opt/app/migrate
    - service: {name: app, state: restarted}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
The two flushes follow writes to different files.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {content: a, dest: /etc/app/a.conf}, notify: restart app}
    - meta: flush_handlers
    - command: appctl init
    - {copy: {content: b, dest: /etc/app/b.conf}, notify: restart app}
    - meta: flush_handlers
    - service: {name: app, state: started}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
The file already has the line that the second task wants.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {content: \"port 80\\nworkers 4\\n\", dest: /etc/app/app.conf}, notify: restart app}
    - {lineinfile: {path: /etc/app/app.conf, line: workers 4}, notify: restart app}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
The file with the time in it is written only once.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - copy: {content: 'since {{ now() }}', dest: /etc/app/app.conf, force: false}
      notify: restart app
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
    ],
    check,
};

/// One file that a task writes.
#[derive(Clone, Copy)]
struct Write<'a> {
    task: EventRef<'a>,
    path: &'a Arc<str>,
    content: &'a Content,
    when: Guard,
}

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let tasks = || run.events().filter(|it| it.is_task());
    let restarts = tasks().flat_map(|task| task.doing(&[Restarts]).map(move |it| (task, it)));
    let mut found = restarts
        .filter_map(|(task, (unit, when))| bare_restart(run, task, unit, when))
        .collect_vec();
    let writes = tasks().flat_map(|task| {
        let writes = task.step.host_effects.iter().filter(|it| it.kind == Writes);
        writes.filter_map(move |it| {
            let when = task.step.happens;
            Some(Write { task, path: it.target.as_ref()?, content: it.content()?, when })
        })
    });
    let writes = writes.filter(|it| it.content.text.is_some()).collect_vec();
    found.extend(writes.iter().filter_map(|write| volatile(run, *write)));
    let by_file = writes.iter().sorted_by_key(|it| (&it.task.host, it.path)).collect_vec();
    for of_file in
        by_file.chunk_by(|one, next| (&one.task.host, one.path) == (&next.task.host, next.path))
    {
        let whole = of_file.iter().enumerate().filter(|it| it.1.content.extent == Extent::Whole);
        let neighbours = whole.flat_map(|(place, it)| {
            let before = place.checked_sub(1).map(|before| (of_file[before], *it));
            before.into_iter().chain(of_file.get(place + 1).map(|next| (*it, *next)))
        });
        found.extend(neighbours.filter_map(|(first, second)| conflict(run, *first, *second)));
    }
    found
}

/// Whether `when` can hold in each run with the project's defaults, whatever is on the host.
fn is_in_every_run(run: &Run<'_>, when: Guard) -> bool {
    !run.solver.depends_on_results(when, &run.logic)
        && run.solver.holds_by_default(when, &run.logic)
}

fn bare_restart<'a>(
    run: &Run<'a>,
    task: EventRef<'a>,
    unit: &Arc<str>,
    when: Guard,
) -> Option<Candidate> {
    let traits = task.traits()?;
    if traits.tests_for_change || !is_in_every_run(run, when) {
        return None;
    }
    let is_command = |it: &EventRef<'_>| {
        it.traits().is_some_and(|it| it.always_changes)
            && it.step.host_effects.iter().all(|effect| !effect.kind.is_on_unit())
            && it.module.as_deref().is_some_and(|it| Module::named(it).is_command())
    };
    let mut earlier = run.before(task).take_while(|it| it.step.next.is_some());
    if earlier
        .any(|it| it.role == task.role && is_command(&it) && is_in_every_run(run, it.step.happens))
    {
        return None;
    }
    let writer = run
        .before(task)
        .find(|it| it.is_task() && it.step.readers.iter().any(|it| it.unit == *unit));
    let is_idle = |it: EventRef<'a>| it.step.effects_if_changed.iter().any(|it| it.kind == Writes);
    let handler = run.before(task).chain([task]).chain(run.after(task)).find_map(|step| {
        let mut handlers = step.step.hints.iter().flat_map(|it| &it.unrun);
        handlers.find(|it| {
            it.notified_as.is_some()
                && RENEWS.contains(&it.effect.kind)
                && it.effect.target.as_ref() == Some(unit)
        })
    });
    // In the witness no task changes, so no step has readers.
    let is_witness = writer.is_none() && traits.is_assumed && run.before(task).any(is_idle);
    if writer.is_none() && !is_witness {
        return None;
    }
    // A daemon-reload and a restart after a new unit file are how a service is installed.
    let installs = !run.when_doing(task, DaemonReload).is_never()
        && run.before(task).take_while(|it| it.role == task.role).any(|it| {
            it.step.paths().any(|file| defines(file, unit)) && run.renewed_by(it).next().is_none()
        });
    // A role that writes one file twice, as to create the first user, needs a restart after each.
    let is_staged = writer.is_some_and(|writer| {
        let others = run.before(writer).chain(run.after(writer));
        let mut others = others.filter(|it| it.role == task.role && it.module == writer.module);
        !writer.is_edit()
            && others.any(|it| {
                it.step.happens == writer.step.happens && it.step.paths().eq(writer.step.paths())
            })
    });
    let is_meant = installs || is_staged || is_explained(run, &task.at);
    let level = if handler.is_some() && !is_meant { Warning } else { Hint };
    let candidate = Candidate::new(&RULE, level, unit, &task.at, when)
        .settled_in_play_of(task.id)
        .on_host_of(&task)
        .assuming((!is_witness).then(|| vec![no_change()]))
        .message(format!("{unit} is restarted in every run, even when nothing has changed"))
        .pointing_to([task.at.note(format!("'{}' restarts {unit}, and no condition asks for a change", task.name))])
        .pointing_to(handler.map(|it| it.at.note("this handler can do it only after a change")))
        .advice("use `state: started` here, and notify a handler from the tasks that change the service's files");
    Some(candidate)
}

/// Whether the comment above a task speaks of handlers, and so says why none is used.
fn is_explained(run: &Run<'_>, at: &Location) -> bool {
    let text = run.project.files.read(&at.file).unwrap_or_default();
    let above = text.lines().take((at.line as usize).saturating_sub(1)).collect_vec();
    let mut comment = above.iter().rev().take_while(|it| it.trim_start().starts_with('#'));
    comment.any(|line| line.contains("notify") || line.contains("handler"))
}

/// The unit that a change of this task has restarted, by a handler or by a condition.
fn restarted_by<'a>(run: &Run<'a>, task: EventRef<'a>) -> Option<&'a Arc<str>> {
    let meant = run.sent_by(task).flat_map(|it| &it.step.handler_effects);
    let gated = task.step.hints.iter().flat_map(|it| &it.gated_restarts);
    targets(meant.chain(gated).map(|it| &it.1), &[Restarts]).map(|it| it.0).next()
}

fn volatile<'a>(run: &Run<'a>, write: Write<'a>) -> Option<Candidate> {
    let Write { task, path, content, when } = write;
    let is_rewritten =
        content.is_volatile && matches!(content.extent, Extent::Whole | Extent::Lines);
    let unit = restarted_by(run, task).filter(|_| is_rewritten && is_in_every_run(run, when))?;
    let candidate = Candidate::new(&RULE, Warning, unit, &task.at, when)
        .message(format!("{unit} is restarted in every run, because {path} differs each time"))
        .pointing_to([task
            .at
            .note(format!("'{}' writes the time or a random value into the file", task.name))])
        .advice("remove that value from the file, or give the random value a seed");
    Some(candidate)
}

fn conflict<'a>(run: &Run<'a>, first: Write<'a>, second: Write<'a>) -> Option<Candidate> {
    let when = run.logic.and(first.when, second.when);
    // Tasks under two unrelated switches are probably alternatives.
    let is_nested = [first.when, second.when].contains(&when)
        && !run.solver.depends_on_results(when, &run.logic);
    let is_by_default = is_in_every_run(run, when);
    // Two plays may be for different hosts, and one template's unknown parts may have the same values.
    let has_holes =
        [first, second].iter().any(|it| it.content.text.as_deref().is_some_and(is_templated));
    if run.plays_through(first.task.id) != run.plays_through(second.task.id)
        || (first.task.at == second.task.at && has_holes)
    {
        return None;
    }
    let differ = undo_each_other(first.content, second.content)?;
    // An exploration renders with the defaults, so only a replay has the texts for an override.
    if is_templated(first.path) || !(if is_by_default { differ } else { is_nested }) {
        return None;
    }
    let (notifier, unit) =
        [second, first].iter().find_map(|it| Some((it.task, restarted_by(run, it.task)?)))?;
    let candidate = Candidate::new(&RULE, Warning, unit, &second.task.at, when)
        .message(format!(
            "{unit} is restarted in every run, because two tasks write different content to {}",
            first.path
        ))
        .needing((!differ).then(ScenarioPatch::default))
        .because(first.task.at.note(format!("'{}' writes the file", first.task.name)))
        .pointing_to([second.task.at.note(format!(
            "'{}' changes it again, so both report a change in every run",
            second.task.name
        ))])
        .pointing_to(
            run.sent_by(notifier)
                .flat_map(|it| run.deliveries_of(it))
                .map(|it| it.sending())
                .take(1),
        )
        .advice("write the file in one task");
    Some(candidate)
}

/// Returns `None` if the texts do not show it.
fn undo_each_other(one: &Content, other: &Content) -> Option<bool> {
    let (whole, part) = if one.extent == Extent::Whole { (one, other) } else { (other, one) };
    let (text, wanted) = (whole.text.as_deref()?, part.text.as_deref()?);
    match part.extent {
        Extent::Whole => Some(text != wanted),
        Extent::Lines if !is_templated(text) => {
            Some(wanted.lines().any(|line| !text.lines().contains(&line)))
        }
        _ => None,
    }
}
