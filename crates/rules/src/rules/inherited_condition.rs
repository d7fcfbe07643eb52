use flushline_guard::Guard;
use flushline_trace::EffectKind::Installs;
use flushline_trace::GuardedEffect;
use flushline_trace::Severity::{Error, Hint, Warning};
use flushline_trace::{EngineKind, FalseCondition, FateKind, Origin, ValueRead};

use crate::edit::use_include_role;
use crate::run::Delivery;
use crate::{Candidate, Rule, Run, fixed};

const FAILING: &str = "\
The import loads the last copy of the handler, and that copy inherits a false condition.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  vars:
    engine: containerd
  roles:
    - cleanup
    - role: containerd
      when: engine == 'containerd'
-- roles/cleanup/tasks/main.yml --
- name: Remove containerd where it is not wanted
  import_role:
    name: containerd
    tasks_from: reset
  when: engine != 'containerd'
-- roles/containerd/tasks/main.yml --
- name: Install the binary
  copy: {src: containerd, dest: /usr/bin/containerd}
  notify: restart containerd
-- roles/containerd/tasks/reset.yml --
- name: Delete the binary
  file: {path: /usr/bin/containerd, state: absent}
-- roles/containerd/handlers/main.yml --
- name: restart containerd
  service: {name: containerd, state: restarted}
";

const FIXED: &str = fixed! {FAILING, "\
A skipped include loads no handlers.
-  import_role:
+  include_role:
"};

pub(crate) static RULE: Rule = Rule {
    name: "inherited-condition",
    levels: &[Error, Warning, Hint],
    engines: &[EngineKind::Ansible],
    summary: "A handler is notified and then skipped, by a condition that is not its own.",
    explanation: "\
Each application of a role loads its own copy of the role's handlers, and that copy inherits the `when` of the \
`import_role`, of the entry in `roles:` or `dependencies:`, and of any block or role around those. An import is \
loaded even if its condition is false, and the copy that is loaded last takes the name. So a task that really ran can \
notify a copy that is skipped. The run stays green, and the service keeps its old binary or configuration.

It is an error if the condition is false whenever one of the notifiers has run, and a warning if it can be. It is \
a hint if the task applies its change itself, or only installs the service.

`include_role` loads nothing when it is skipped, and does not pass its own condition on. Nor does it pass on other \
keywords, which the fix moves under `apply`, and it hides the role's variables from the rest of the play.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
The notifier implies the condition, though it is spelled another way.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - import_role: {name: app}
      when: ansible_os_family in ['Debian', 'Suse']
    - copy: {src: app.conf, dest: /etc/app.conf}
      when: ansible_facts['os_family'] == 'Debian'
      notify: restart app
-- roles/app/handlers/main.yml --
- {name: restart app, service: {name: app, state: restarted}}
",
        "\
The condition is the handlers' own, on a block around them.
args: roles/app
-- roles/app/tasks/main.yml --
- {copy: {src: app.conf, dest: /etc/app.conf}, notify: restart app}
-- roles/app/defaults/main.yml --
app_restarts: false
-- roles/app/handlers/main.yml --
- when: app_restarts
  block:
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
Another copy listens too, and does the work.
args: site.yml
-- site.yml --
- hosts: all
  roles:
    - app
    - {role: app, when: ansible_os_family == 'Debian'}
-- roles/app/tasks/main.yml --
- {copy: {src: app.conf, dest: /etc/app.conf}, notify: app changed}
-- roles/app/handlers/main.yml --
- {listen: app changed, service: {name: app, state: restarted}}
",
        "\
One default follows from the other, so no override can make them differ.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - import_role: {name: app}
      when: app_is_wanted
    - copy: {src: app.conf, dest: /etc/app.conf}
      when: flavour == 'full'
      notify: restart app
-- roles/app/defaults/main.yml --
flavour: slim
app_is_wanted: \"{{ flavour != 'slim' }}\"
-- roles/app/handlers/main.yml --
- {name: restart app, service: {name: app, state: restarted}}
",
    ],
    check,
};

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let skips = run.deliveries().filter(|it| it.fate.fate == FateKind::Skipped);
    skips.flat_map(|skip| suspect(run, &skip)).flatten().collect()
}

/// Whether the task's notification ever runs this handler, in any application of its role.
fn is_ever_served(run: &Run<'_>, skip: &Delivery<'_>, name: &str) -> bool {
    let Delivery { notification, .. } = skip;
    let mut alike = run.events().filter(|it| {
        it.kind == notification.kind && it.at == notification.at && it.name == notification.name
    });
    alike.any(|sent| {
        run.logic.compatible(sent.step.happens, run.runs_after(sent, |it| *it.name == *name))
    })
}

fn suspect(run: &Run<'_>, skip: &Delivery<'_>) -> Option<Vec<Candidate>> {
    let (logic, result) = (&run.logic, skip.result?);
    let inherited = Some(&result.as_handler()?.inherited).filter(|it| !it.is_empty())?;
    let done = run.runs_after(skip.notification, |other| other.name == result.name);
    let undone = logic.without(skip.when, done);
    let culprits = inherited.iter().filter_map(|(condition, is_false)| {
        let origin = run.trace.origins.get(condition.inherited_from?.0)?;
        Some((condition, origin, logic.and(undone, *is_false))).filter(|it| !it.2.is_never())
    });
    let culprits: Vec<_> = culprits.collect();
    // If the handler never runs, blame the last condition, which rules out the remaining cases.
    let (last, last_origin, _) = *culprits.last()?;
    // In a large play the culprits' guards may outgrow their budget, so the small one is tried first.
    let excludes_notifier =
        !logic.compatible(skip.notification.step.happens, result.as_handler()?.inherited_hold);
    let is_always = (excludes_notifier
        || logic.implies(skip.when, logic.any(culprits.iter().map(|it| it.2))))
        && !is_ever_served(run, skip, &result.name);
    let candidates = culprits.iter().map(|&(condition, origin, when)| {
        let candidate = describe(skip, condition, origin, when, is_always && condition == last)?;
        let cause = if is_always { last_origin } else { origin };
        Some(candidate.affecting_service_if(run.restarts(skip)).caused_by(&cause.at))
    });
    candidates.collect()
}

/// Whether the service has the change anyway. The task applies it, or installs that very service.
fn is_needless(skip: &Delivery<'_>) -> bool {
    let Delivery { sender, notification, .. } = skip;
    let is_first_install = |effect: &GuardedEffect| {
        let mut meant = notification.step.handler_effects.iter();
        effect.kind == Installs
            && effect.upgrades.is_never()
            && meant.any(|it| it.1.target == effect.target)
    };
    sender.traits().is_some_and(|it| it.applies_own_change)
        || sender.step.host_effects.iter().any(is_first_install)
}

fn describe(
    skip: &Delivery<'_>,
    condition: &FalseCondition,
    origin: &Origin,
    when: Guard,
    is_always: bool,
) -> Option<Candidate> {
    let (result, text) = (skip.result?, &condition.condition);
    let (name, (subject, words), at) = (&result.name, skip.subject(), origin.at.clone());
    let (level, message) = match is_always {
        true => (Error, format!("{words} is notified but never runs")),
        false => (Warning, format!("{words} is notified but can be skipped")),
    };
    let level = if is_needless(skip) && !is_always { Hint } else { level };
    let target = origin.target.as_deref().unwrap_or_default();
    let (statement, advice) = match &*origin.keyword {
        "import_role" => (
            format!("the import of {target}"),
            "use include_role, which loads no handlers when it is skipped",
        ),
        "roles" | "dependencies" => (
            format!("the entry for {target}"),
            "apply the role with include_role under this condition, so that its handlers do not inherit it",
        ),
        keyword => (
            format!("this {keyword}"),
            "put the condition on an include_role itself, which does not pass it on",
        ),
    };
    let values = condition.values.iter().filter(|it| it.value != "unknown");
    let word = |ValueRead { name, value, from, .. }: &ValueRead| match value.as_str() {
        "undefined" => format!("; {name} is not set"),
        _ => format!("; {name} is {value}, from {from}"),
    };
    let values: String = values.map(word).collect();
    let candidate = Candidate::new(&RULE, level, &subject, &at, when)
        .settled_in_play_of(result.id)
        .given(skip.notification.step.happens)
        .message(message)
        .because(skip.sending())
        .pointing_to([
            at.note(format!("the notified copy of the handler was loaded through {statement}"))
        ])
        .because(condition.at.note(format!("so it inherits `{text}`, which is false{values}")))
        .because(result.at.note(format!("'{name}' is skipped, and the notification is discarded")))
        .also_seen_as(result.at.note(format!("'{name}' is skipped in the same way")))
        .advice(advice);
    let role = result.at.file.rsplit_once("/handlers/").map_or("", |parts| parts.0).to_owned();
    // The handler can also belong to a role that the imported role loads.
    let is_own = target.rsplit(['/', '.']).next().is_some_and(|name| role.ends_with(name));
    let why = "the imported role loads other roles, whose variables an include hides from the rest of the play";
    Some(candidate.fix(move |project| {
        Some(use_include_role(project, &at, &role)?.for_review_if((!is_own).then_some(why)))
    }))
}
