use flushline_trace::Severity::Hint;
use flushline_trace::{EngineKind, FateKind};

use crate::edit::flush_at_end_of;
use crate::run::Delivery;
use crate::{Candidate, Rule, Run, fixed};

const FAILING: &str = "\
The runtime is restarted only because the agent's role happens to flush.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  roles: [runtime, agent]
-- roles/runtime/tasks/main.yml --
- name: Configure the runtime
  template: {src: runtime.conf.j2, dest: /etc/runtime.conf}
  notify: restart runtime
-- roles/runtime/handlers/main.yml --
- name: restart runtime
  service: {name: runtime, state: restarted}
-- roles/agent/tasks/main.yml --
- name: Pull the agent's image
  command: runtime pull agent
- name: Apply what is pending
  meta: flush_handlers
";

const FIXED: &str = fixed! {FAILING, "\
The runtime's role flushes for itself.
   notify: restart runtime
+- name: Run pending handlers
+  meta: flush_handlers
"};

pub(crate) static RULE: Rule = Rule {
    name: "distant-flush",
    levels: &[Hint],
    engines: &[EngineKind::Ansible],
    summary: "A role's restart is run by a flush in another role.",
    explanation: "\
`meta: flush_handlers` runs everything that the host has pending, whichever role notified it. A role that does not \
flush for itself is then restarted at a point that another role has chosen, for reasons of its own. Leave that role \
out, by a tag or a condition, and the restart moves to a later flush.

The restart is late, not lost. But the tasks in between use the old process, and the order differs from one run to \
the next. A role that needs its restart should flush before it ends.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
The flush is the play's own.
args: site.yml
-- site.yml --
- hosts: all
  roles: [runtime]
  tasks: [meta: flush_handlers]
-- roles/runtime/tasks/main.yml --
- {copy: {src: a, dest: /etc/a}, notify: restart runtime}
-- roles/runtime/handlers/main.yml --
- {name: restart runtime, service: {name: runtime, state: restarted}}
",
        "\
The role that flushes is the one that has included the other.
args: roles/node
-- roles/node/tasks/main.yml --
- include_role: {name: runtime}
- meta: flush_handlers
-- roles/runtime/tasks/main.yml --
- {copy: {src: a, dest: /etc/a}, notify: restart runtime}
-- roles/runtime/handlers/main.yml --
- {name: restart runtime, service: {name: runtime, state: restarted}}
",
    ],
    check,
};

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let runs =
        run.deliveries().filter(|it| it.fate.fate == FateKind::Ran && it.sender.handler.is_none());
    runs.filter_map(|delivery| suspect(run, &delivery)).collect()
}

fn suspect<'a>(run: &Run<'a>, delivery: &Delivery<'a>) -> Option<Candidate> {
    let (sender, flush, result) = (delivery.sender, delivery.flush?, delivery.result?);
    let (role, other) = (sender.role.as_ref()?, flush.role.as_ref()?);
    let mut flushes = run.deliveries_of(delivery.notification).filter_map(|it| it.flush);
    if flushes.any(|it| run.is_in_role_of(it, sender) || run.is_in_role_of(sender, it))
        || !run.restarts(delivery)
    {
        return None;
    }
    let (own, file) = (role.clone(), run.first_file_of_role(sender).to_owned());
    let (subject, words) = delivery.subject();
    let candidate =
        Candidate::new(&RULE, Hint, &subject, &sender.at, delivery.when)
            .settled_in_play_of(sender.id)
            .caused_by(role)
            .message(format!("{words} runs late, when role {other} flushes in {}", flush.at.file))
            .because(delivery.sending())
            .because(flush.at.note(format!(
                "role {role} does not flush, so this flush in role {other} is the next one"
            )))
            .because(result.at.note(format!(
                "'{}' runs there, or later still if that role is left out",
                result.name
            )))
            .advice(format!("flush at the end of role {role}"));
    Some(candidate.fix(move |project| flush_at_end_of(project, &own, &file)))
}
