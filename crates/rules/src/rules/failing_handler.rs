use flushline_trace::Severity::Error;
use flushline_trace::{EngineKind, EventKind, Gap, GapKind, ScenarioPatch, Status};

use super::handler_context;
use crate::run::EventRef;
use crate::{Candidate, Rule, Run, fixed};

const FAILING: &str = "\
The condition has one equals sign where it needs two.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  vars:
    stage: production
  tasks:
    - name: Configure the app
      template: {src: app.conf.j2, dest: /etc/app.conf}
      notify: restart app
  handlers:
    - name: restart app
      service: {name: app, state: restarted}
      when: stage = 'production'
";

const FIXED: &str = fixed! {FAILING, "\
The condition is a comparison.
-      when: stage = 'production'
+      when: stage == 'production'
"};

pub(crate) static RULE: Rule = Rule {
    name: "failing-handler",
    levels: &[Error],
    engines: &[EngineKind::Ansible],
    summary: "A handler is certain to fail when it runs.",
    explanation: "\
Ansible evaluates a handler's condition and arguments only when the handler has been notified. A mistake in them \
stays hidden until a task changes something. Then the host fails with the change in place and the restart not done, \
and the next run notifies nothing.

The rule reports a syntax error, a template that cannot be rendered, an undefined key, and an included file that \
does not exist. It is silent if an unknown value or a part that could not be read may supply what is missing, and \
for a handler that is meant to fail, such as `fail` or `assert`. `handler-context` reports undefined variables.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
The handler is meant to stop the play.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/a}, notify: ask for a reboot}
  handlers:
    - {name: ask for a reboot, fail: {msg: Reboot the host and run this again.}}
",
        "\
The condition keeps the handler from reading a key that is not there.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  vars: {app: {}}
  tasks:
    - {copy: {src: a, dest: /etc/a}, notify: restart app}
  handlers:
    - {name: restart app, service: {name: '{{ app.unit }}', state: restarted}, when: app.unit is defined}
",
    ],
    check,
};

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let is_handler = |step: &EventRef<'_>| {
        step.handler.is_some() && matches!(step.kind, EventKind::Handler | EventKind::Include)
    };
    run.events().filter(is_handler).filter_map(|step| suspect(run, step)).collect()
}

/// `step` is a handler, or a task of a file that a handler includes.
fn suspect<'a>(run: &Run<'a>, step: EventRef<'a>) -> Option<Candidate> {
    let traits = step.traits().filter(|traits| !traits.is_assumed && !traits.is_rescued)?;
    let has_failed = step.status == Some(Status::Failed);
    let is_missing_here = |gap: &Gap| gap.kind == GapKind::MissingFile && gap.at == step.at;
    let lacks_file =
        || step.kind == EventKind::Include && run.trace.gaps.iter().any(is_missing_here);
    let when = match &traits.certain_error {
        Some(error) => error.when,
        None if (has_failed && !traits.is_gate) || lacks_file() => step.step.happens,
        None => return None,
    };
    if handler_context::explains_failure(run, step) {
        return None;
    }
    let notified = run.before(step).flat_map(|earlier| run.deliveries_of(earlier));
    let sending = notified
        .filter(|delivery| delivery.fate.handler == step.handler)
        .map(|delivery| delivery.sending())
        .next();
    let candidate = Candidate::new(&RULE, Error, &step.name, &step.at, when)
        .settled_in_play_of(step.id)
        // Only a replay in which the handler fails is proof, and only that replay has the reason.
        .needing((!has_failed).then(ScenarioPatch::default))
        .worded_by_replay()
        .message(format!("'{}' fails when it is notified", step.name))
        .pointing_to(sending)
        .pointing_to(step.reason.as_deref().map(|reason| step.at.note(reason)))
        .advice("correct the handler; until then, a host that notifies it fails with the change half applied");
    Some(candidate)
}
