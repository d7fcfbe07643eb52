use flushline_guard::Guard;
use flushline_source::Note;
use flushline_trace::Severity::Warning;
use flushline_trace::{EngineKind, FateKind, HandlerPreview, ModuleCall};

use crate::edit::renotify;
use crate::run::{Delivery, EventRef};
use crate::work::{describe, does_the_work_of, is_idle, service_call};
use crate::{Candidate, Rule, Run, fixed};

const FAILING: &str = "\
Both roles call their handler `restart`, so only the later service is restarted.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  roles: [api, worker]
-- roles/api/tasks/main.yml --
- name: Configure the API
  template: {src: api.conf.j2, dest: /etc/api.conf}
  notify: restart
-- roles/api/handlers/main.yml --
- name: restart
  service: {name: api, state: restarted}
-- roles/worker/tasks/main.yml --
- name: Configure the worker
  template: {src: worker.conf.j2, dest: /etc/worker.conf}
  notify: restart
-- roles/worker/handlers/main.yml --
- name: restart
  service: {name: worker, state: restarted}
";

const FIXED: &str = fixed! {FAILING, "\
The first role notifies its own handler by its qualified name.
-  notify: restart
+  notify: 'api : restart'
"};

pub(crate) static RULE: Rule = Rule {
    name: "shadowed-handler",
    levels: &[Warning],
    engines: &[EngineKind::Ansible],
    summary: "Two handlers of a play share a name, and the wrong one gets the notification.",
    explanation: "\
All handlers of a play share one set of names, and a notification by name reaches one of them: that of the role that \
was loaded last, or within one file the first. The other is never run, and Ansible says nothing.

That does harm if the loser would have done something else, as when a role is applied once for each of two services \
and only the last is restarted. It is also harmful if both do the same but the winner is elsewhere in the list, so \
that a daemon-reload now follows the restart that needed it. An import cannot be notified at all, so if a task in \
its file has the same name, that task runs without the others.

Give each handler a name of its own, if necessary with the role's variables in it, or notify `ROLE : NAME`.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
Both do the same, with different modules.
args: site.yml
-- site.yml --
- {hosts: all, roles: [site, nginx]}
-- roles/site/tasks/main.yml --
- {copy: {src: a, dest: /etc/nginx/a}, notify: reload nginx}
-- roles/site/handlers/main.yml --
- {name: reload nginx, service: name=nginx state=reloaded}
-- roles/nginx/handlers/main.yml --
- {name: reload nginx, ansible.builtin.systemd: {name: nginx.service, state: reloaded}}
",
        "\
The role is applied twice, and its handler is named after the service.
args: site.yml
-- site.yml --
- hosts: all
  roles:
    - {role: app, service: api}
    - {role: app, service: worker}
-- roles/app/tasks/main.yml --
- {copy: {src: a, dest: '/etc/{{ service }}'}, notify: 'restart {{ service }}'}
-- roles/app/handlers/main.yml --
- {name: 'restart {{ service }}', service: {name: '{{ service }}', state: restarted}}
",
        "\
Only the winner's own role notifies the name.
args: site.yml
-- site.yml --
- {hosts: all, roles: [api, worker]}
-- roles/api/handlers/main.yml --
- {name: restart, service: {name: api, state: restarted}}
-- roles/worker/tasks/main.yml --
- {copy: {src: a, dest: /etc/a}, notify: restart}
-- roles/worker/handlers/main.yml --
- {name: restart, service: {name: worker, state: restarted}}
",
    ],
    check,
};

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let mut found = Vec::new();
    for delivery in
        run.deliveries().filter(|it| matches!(it.fate.fate, FateKind::Ran | FateKind::Skipped))
    {
        let Some((result, winner)) = delivery.result.and_then(|it| Some((it, it.as_handler()?)))
        else {
            continue;
        };
        found.extend(part_of_import(run, &delivery, result));
        let text = &delivery.notification.name;
        let answers = |it: &&HandlerPreview| {
            *text == result.name || it.topics.iter().any(|topic| **topic == **text)
        };
        let is_meant = |it: &&HandlerPreview| {
            affinity(run, delivery.sender, it) >= affinity(run, delivery.sender, &winner.copy)
        };
        // If the winner inherits a false condition, `inherited-condition` reports it.
        let inherited = run.logic.any(winner.inherited.iter().map(|it| it.1));
        // The winner may pass the notification on to a handler that does the same work.
        let is_relayed = |loser: &&HandlerPreview| {
            let relayed = run.sent_by(result).flat_map(|it| run.deliveries_of(it));
            let mut handlers = relayed.filter_map(|it| it.result?.as_handler());
            handlers.any(|it| does_the_work_of(&it.copy.work, &loser.work))
        };
        let losers = winner.namesakes.iter().filter(answers).filter(is_meant);
        for loser in losers.filter(|it| !is_relayed(it)) {
            let runs_anyway = run.runs_after(delivery.notification, |other| {
                other.as_handler().is_some_and(|other| other.copy.place == loser.place)
            });
            let passed_over = run.logic.without(
                run.logic.and(delivery.when, loser.would_run),
                run.logic.or(inherited, runs_anyway),
            );
            if !passed_over.is_never() {
                found.extend(suspect(run, &delivery, &winner.copy, loser, passed_over));
            }
        }
    }
    found
}

/// How likely it is that the task means this copy: (same role, same application of the role).
fn affinity(run: &Run<'_>, sender: EventRef<'_>, copy: &HandlerPreview) -> (bool, bool) {
    let same_application = sender.traits().is_some_and(|it| it.application == copy.application);
    (sender.role == run.handler(copy.handler).role, same_application)
}

fn suspect(
    run: &Run<'_>,
    delivery: &Delivery<'_>,
    winner: &HandlerPreview,
    loser: &HandlerPreview,
    passed_over: Guard,
) -> Option<Candidate> {
    let (won, lost) = (run.handler(winner.handler), run.handler(loser.handler));
    let name = &won.name;
    let instead = |what| format!("'{name}' is notified, but another handler of that name {what}");
    let (when, message, harm) = if !does_the_work_of(&winner.work, &loser.work) {
        let harm = format!("the shadowed handler would run {}", describe(&loser.work));
        (passed_over, instead("runs instead, and does something else"), lost.at.note(harm))
    } else if delivery.fate.fate == FateKind::Skipped {
        let harm = "that one is skipped by its own condition, while this one would run";
        // Conditions that read a loop's item cannot be previewed, and then both copies look alike.
        let when = run.logic.without(passed_over, winner.would_run);
        (when, instead("gets the notification and is skipped"), lost.at.note(harm))
    } else {
        let (overtaker, harm) = reordering(run, delivery, winner, loser)?;
        let message = format!(
            "'{name}' and '{}' run in the wrong order, because another handler has taken the name",
            overtaker.name
        );
        (run.logic.and(passed_over, overtaker.step.happens), message, harm)
    };
    let whose = match (&won.role, won.at == lost.at) {
        (_, true) => "the copy from another application of the role".to_owned(),
        (Some(role), _) if won.role != lost.role => format!("the handler of role {role}"),
        _ => "this handler".to_owned(),
    };
    let own_role =
        lost.role.clone().filter(|_| lost.role != won.role && lost.role == delivery.sender.role);
    let advice = match &own_role {
        Some(role) => format!("rename one of them, or notify '{role} : {name}'"),
        None if won.at == lost.at => {
            "put a variable that differs between the applications into the name and the `notify`"
                .to_owned()
        }
        None => {
            "give each a name of its own, and let them `listen` to one topic if both should run"
                .to_owned()
        }
    };
    let holder =
        delivery.sender.traits().and_then(|traits| Some(traits.notify.as_ref()?.0.clone()));
    let text = delivery.notification.name.clone();
    let candidate = Candidate::new(&RULE, Warning, name, &lost.at, when)
        .settled_in_play_of(delivery.sender.id)
        .message(message)
        .because(delivery.sending())
        .because(
            won.at.note(format!("{whose} gets the notification, with {}", describe(&winner.work))),
        )
        .because(harm)
        .advice(advice);
    Some(candidate.fix(move |project| {
        // A play's own handler of that name is an override, which a qualified name would bypass.
        let mut namesakes =
            project.outlines().iter().flat_map(|it| &it.handlers).filter(|it| *it.0 == *text);
        if namesakes.any(|(_, at)| !at.file.contains("/handlers/")) {
            return None;
        }
        let qualified = format!("{} : {text}", own_role.as_ref()?);
        renotify(project, holder.as_ref()?, &text, &qualified)
    }))
}

/// A handler from the loser's own file that runs in this flush, on the wrong side of the winner.
fn reordering<'a>(
    run: &Run<'a>,
    delivery: &Delivery<'a>,
    winner: &HandlerPreview,
    loser: &HandlerPreview,
) -> Option<(EventRef<'a>, Note)> {
    let lost = run.handler(loser.handler);
    let turns = run.rest_of_flush(delivery.flush?);
    turns.filter(|it| it.at.file == lost.at.file && !it.step.happens.is_never()).find_map(|other| {
        let copy = &other.as_handler()?.copy;
        let is_meant_first = loser.place < copy.place;
        let (first, second) = if is_meant_first { (loser, copy) } else { (copy, loser) };
        let is_swapped =
            copy.place != winner.place && is_meant_first != (winner.place < copy.place);
        let (meant, real) = if is_meant_first { ("before", "after") } else { ("after", "before") };
        let text = format!(
            "this one is defined {meant} '{}', but the one that takes its place runs {real} it",
            other.name
        );
        (is_swapped
            && copy.application == loser.application
            && is_needed_by(&first.work, &second.work))
        .then(|| (other, lost.at.note(text)))
    })
}

/// Whether order matters, as for a daemon-reload before a restart, or a restart before a check.
fn is_needed_by(first: &ModuleCall, second: &ModuleCall) -> bool {
    match (service_call(first), service_call(second)) {
        (Some(first), Some(second)) => {
            (first.reloads_daemon && !second.reloads_daemon)
                || (first.unit == second.unit && first.verb.as_deref() == Some("stop"))
        }
        (None, None) => false,
        _ => [first, second].into_iter().all(|it| !is_idle(it) && !is_unrelated(it)),
    }
}

/// Whether a handler neither prepares nor checks another service.
fn is_unrelated(work: &ModuleCall) -> bool {
    work.module == "meta" || work.module.ends_with("_container")
}

/// A task in an imported file may have the name of the import. Then only that task runs.
fn part_of_import<'a>(
    run: &Run<'a>,
    delivery: &Delivery<'a>,
    result: EventRef<'a>,
) -> Option<Candidate> {
    let (text, via) = (&delivery.notification.name, run.handler(delivery.fate.handler?).via);
    let import = run.trace.chain(via).next().filter(|_| *text == result.name)?;
    run.project
        .outline(&import.at.file)
        .handlers
        .iter()
        .find(|it| it.0 == **text && it.1 == import.at)?;
    let listed = run.listed_at(result).iter().map(|it| (it, run.handler(it.handler)));
    let (_, left_out) = listed.into_iter().find(|(listed, handler)| {
        handler.via == via
            && handler.name != *text
            && listed.topics.is_empty()
            && run.runs_after(delivery.notification, |it| it.at == handler.at).is_never()
    })?;
    let candidate = Candidate::new(&RULE, Warning, text, &import.at, delivery.when)
        .message(format!(
            "'{text}' runs only one task of the imported file, because an import cannot be notified"
        ))
        .because(delivery.sending())
        .pointing_to([import.at.note(format!(
            "a task in this file has the name too, so it runs without '{}'",
            left_out.name
        ))])
        .advice("use `include_tasks`, or let each task of the file `listen` to this name");
    Some(candidate)
}
