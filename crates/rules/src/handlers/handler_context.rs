use flushline_guard::Guard;
use flushline_source::{Location, Note};
use flushline_trace::Severity::Warning;
use flushline_trace::{Assumption, HandlerTraits, Status, Steering, TaskOutcome};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use crate::edit::{Item, fix};
use crate::run::{Delivery, Moment};
use crate::work::{command, is_idle, service_call};
use crate::{Rule, Run, Suspicion};

pub(crate) static RULE: Rule = Rule {
    name: "handler-context",
    levels: &[Warning],
    summary: "A handler counts on something that its notifier had and that it lacks.",
    explanation: "\
A handler runs later and elsewhere than the task that notified it, and takes nothing along from there.

- It does not see the notifier's `item`, or the `vars` of that task or of a block or include round it, or the \
result of another handler that was not notified. It fails on the undefined variable.
- It sees the last result that was registered under a name, and a skipped task registers one too.
- It does not get the `become` of a block or include round its notifier, so it runs as the login user.

A variable that nothing in the play sets may come from an inventory, and is not reported.",
    failing: "\
The block's `become` covers the task but not the handler.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  tasks:
    - name: Set up nginx
      become: true
      block:
        - name: Configure nginx
          template: {src: nginx.conf.j2, dest: /etc/nginx/nginx.conf}
          notify: reload nginx
  handlers:
    - name: reload nginx
      service: {name: nginx, state: reloaded}
",
    fixed: "\
The handler asks for privileges itself.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  tasks:
    - name: Set up nginx
      become: true
      block:
        - name: Configure nginx
          template: {src: nginx.conf.j2, dest: /etc/nginx/nginx.conf}
          notify: reload nginx
  handlers:
    - name: reload nginx
      become: true
      service: {name: nginx, state: reloaded}
",
    near_misses: crate::for_tests(&[
        "\
The variable may come from outside.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/a}, notify: restart app}
  handlers:
    - {name: restart app, service: {name: '{{ app_service }}', state: restarted}}
",
        "\
The handler has a default for the notifier's variable, and a loop of its own.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: '/etc/{{ item }}'}, loop: [a, b], vars: {verb: reloaded}, notify: restart}
  handlers:
    - name: restart
      service: {name: '{{ item }}', state: \"{{ verb | default('restarted') }}\"}
      loop: [a, b]
",
        "\
The import's `become` reaches the role's handlers as well as its tasks.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {import_role: {name: app}, become: true}
-- roles/app/tasks/main.yml --
- {copy: {src: a, dest: /etc/a}, notify: restart app}
-- roles/app/handlers/main.yml --
- {name: restart app, service: {name: app, state: restarted}}
",
        "\
The handler that registers the result is always notified with the one that reads it.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/a}, notify: [check app, restart app]}
  handlers:
    - {name: check app, command: app --check, register: checked}
    - {name: restart app, service: {name: app, state: restarted}, when: checked.rc == 0}
",
    ]),
    check,
};

const PRIVILEGED_MODULES: [&str; 8] =
    ["apt", "dnf", "mount", "package", "reboot", "supervisorctl", "sysctl", "yum"];

fn check(run: &Run<'_>) -> Vec<Suspicion> {
    let mut found = Vec::new();
    let registered: FxHashSet<&str> =
        run.moments().filter_map(|it| it.traits()?.registers.as_deref()).collect();
    for delivery in run.deliveries() {
        let Some((result, handler)) = delivery.result.and_then(|it| Some((it, it.as_handler()?)))
        else {
            continue;
        };
        found.extend(without_privileges(run, &delivery, result, handler));
        for (name, unset) in &handler.reads {
            found.extend(undefined(run, &delivery, result, name, *unset));
            if registered.contains(&**name) {
                found.extend(skipped_result(run, &delivery, result, name, *unset));
            }
        }
    }
    found
}

/// Only a failure of the handler shows that it cannot do without the variable.
fn undefined<'a>(
    run: &Run<'a>,
    delivery: &Delivery<'a>,
    result: Moment<'a>,
    name: &str,
    unset: Guard,
) -> Option<Suspicion> {
    let has_turn = run.logic.and(delivery.notification.behind.happens, result.behind.reached);
    let mut when = run.logic.and(has_turn, unset);
    let mut needs = Steering::default();
    let of_sender = delivery
        .notification
        .behind
        .sender_has
        .iter()
        .find(|it| *it.0 == *name && unset.is_always());
    let of_handler = run.listed_at(result).iter().find(|it| it.registers.as_deref() == Some(name));
    let sets = |it: &Moment<'_>| {
        registers(*it, name) || it.traits().is_some_and(|it| it.sets.iter().any(|it| **it == *name))
    };
    let has_failed = has_failed_with(result, &format!("'{name}' is undefined"));
    let (source, advice): (Option<Note>, _) = if let Some((_, at)) = of_sender {
        (
            Some(at.note(format!("`{name}` is set here, for the notifier only"))),
            "register the notifier's result and read that, or set the variable for the whole role or play",
        )
    } else if let Some(other) = of_handler.map(|it| run.handler(it.handler)) {
        if when.is_never() {
            (when, needs.assumptions) = (has_turn, keeping_idle(run, delivery, &other.at)?);
        }
        (
            Some(other.at.note(format!(
                "`{name}` is registered by {}, which has not run by then",
                other.name
            ))),
            "notify both handlers through one topic, or test that the variable is defined",
        )
    } else {
        // A replay in which the handler fails never gets as far as the task that comes too late.
        let late = unset.is_always().then(|| run.after(result).find(sets)).flatten();
        if late.is_none() && !has_failed {
            return None;
        }
        (
            late.map(|it| it.at.note(format!("`{name}` is set only here, after the flush"))),
            "set the variable before the flush",
        )
    };
    needs.givens.extend(needs.assumptions.is_empty().then(|| format!("{name} is not defined")));
    let suspicion = Suspicion::new(&RULE, Warning, &result.name, &result.at, when)
        .caused_by(format!("{} {name}", result.at))
        .needing((!has_failed).then_some(needs))
        .message(format!("{} fails, because `{name}` is not set when it runs", result.name))
        .because(delivery.sending())
        .pointing_to(source)
        .pointing_to([result.at.note(format!("the handler reads `{name}`"))])
        .advice(advice);
    Some(suspicion)
}

fn registers(task: Moment<'_>, name: &str) -> bool {
    task.traits().is_some_and(|it| it.registers.as_deref() == Some(name))
}

fn has_failed_with(result: Moment<'_>, words: &str) -> bool {
    matches!(result.status, Some(Status::Failed | Status::Ignored))
        && result.reason.as_ref().is_some_and(|it| it.contains(words))
}

/// The tasks that must find nothing to do for this delivery to be made without the handler at `idle`.
fn keeping_idle<'a>(
    run: &Run<'a>,
    delivery: &Delivery<'a>,
    idle: &Location,
) -> Option<Vec<Assumption>> {
    let earlier =
        run.before(delivery.result?).filter(|it| it.as_handler().is_some() && it.at == *idle);
    let theirs: IndexSet<&Location> = earlier.flat_map(|it| run.causes_of(it)).collect();
    let is_apart = run.causes_of(delivery.sender).iter().any(|task| !theirs.contains(task));
    (is_apart && !theirs.is_empty())
        .then(|| theirs.iter().map(|at| Assumption::at(at, TaskOutcome::Ok)).collect())
}

/// A skipped task registers a result too. That is a fault if it hides the notifier's own result,
/// or if the handler fails on it.
fn skipped_result<'a>(
    run: &Run<'a>,
    delivery: &Delivery<'a>,
    result: Moment<'a>,
    name: &str,
    unset: Guard,
) -> Option<Suspicion> {
    let (logic, sender) = (&run.logic, delivery.sender);
    let has_turn = logic.and(delivery.notification.behind.happens, result.behind.reached);
    // The last task that was reached decides, so go back from the handler until one may be skipped.
    let mut unreached = logic.without(has_turn, unset);
    let is_senders = registers(sender, name);
    let earlier = run.before(result).take_while(|it| !is_senders || it.id > sender.id);
    let mut skips = earlier.filter(|it| it.handler.is_none() && registers(*it, name)).map(|task| {
        let is_skipped =
            logic.and(unreached, logic.without(task.behind.reached, task.behind.happens));
        unreached = logic.without(unreached, task.behind.reached);
        (task, is_skipped)
    });
    let (skipped, when) = skips.find(|it| !it.1.is_never())?;
    let (message, advice, is_shown) = match is_senders {
        true => (
            "reads `{}` after a skipped task has overwritten it",
            "register each result under a name of its own",
            true,
        ),
        false => (
            "fails, because `{}` is the result of a task that was skipped",
            "give the handler that task's condition, or a default for what it reads",
            has_failed_with(result, "has no member"),
        ),
    };
    let suspicion = Suspicion::new(&RULE, Warning, &result.name, &skipped.at, when)
        .needing((!is_shown).then(Steering::default))
        .message(format!("{} {}", result.name, message.replace("{}", name)))
        .because(delivery.sending())
        .because(
            skipped.at.note(format!("{} is skipped, and registers that as `{name}`", skipped.name)),
        )
        .because(result.at.note("the handler sees the skipped result"))
        .advice(advice);
    Some(suspicion)
}

fn without_privileges(
    run: &Run<'_>,
    delivery: &Delivery<'_>,
    result: Moment<'_>,
    handler: &HandlerTraits,
) -> Option<Suspicion> {
    let (lender, work) = (delivery.sender.traits()?.privileged_by.as_ref()?, &handler.copy.work);
    let is_systems = match command(work) {
        Some(words) => !words.contains(&"sudo") && !words.contains(&"--user") && !is_idle(work),
        None => service_call(work).is_some() || PRIVILEGED_MODULES.contains(&&*work.module),
    };
    if !handler.is_unprivileged
        || !is_systems
        || work.args.get("scope").is_some_and(|it| it == "user")
    {
        return None;
    }
    let holder = lender.clone();
    let at = result.at.clone();
    let suspicion = Suspicion::new(
        &RULE,
        Warning,
        &result.name,
        &at,
        run.logic.and(delivery.when, result.behind.happens),
    )
    .message(format!("{} runs without the `become` that its notifier has", result.name))
    .because(lender.note("the `become` here covers the tasks below it, and no handler"))
    .because(delivery.sending())
    .pointing_to([at.note("the handler runs as the login user")])
    .advice("give the handler the same `become`");
    Some(suspicion.remedy(move |project| {
        // Another user or method would have to come along, and may stand anywhere above.
        let lender = Item::at(project, &holder)?;
        if lender.text(lender.span.clone()).iter().any(|line| line.contains("become_")) {
            return None;
        }
        fix("add `become: true`", vec![Item::at(project, &at)?.add_key("name", "become: true")])
    }))
}
