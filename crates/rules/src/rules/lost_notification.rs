use flushline_trace::Severity::{Error, Warning};
use flushline_trace::{EngineKind, EventKind, FateKind};

use crate::edit::{flush_before, move_behind};
use crate::run::{Delivery, EventRef};
use crate::{Candidate, Rule, Run, fixed};

const FAILING: &str = "\
The host leaves the play with its restart pending.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  vars:
    is_standby: true
  tasks:
    - name: Configure the database
      template: {src: db.conf.j2, dest: /etc/db.conf}
      notify: restart db
    - name: Leave the rest to the primary
      meta: end_host
      when: is_standby
    - name: Migrate
      command: db migrate
  handlers:
    - name: restart db
      service: {name: db, state: restarted}
";

const FIXED: &str = fixed! {FAILING, "\
It runs its handlers before it leaves.
       notify: restart db
+    - name: Run pending handlers
+      meta: flush_handlers
+      when: is_standby
"};

pub(crate) static RULE: Rule = Rule {
    name: "lost-notification",
    levels: &[Error, Warning],
    engines: &[EngineKind::Ansible],
    summary: "Nothing fails, and yet the play ends with a notification still pending.",
    explanation: "\
Ansible silently drops the notifications that are pending when a play ends, and the next run changes nothing and so \
notifies nothing. There are three ways to get there:

- `meta: end_play`, `end_batch` or `end_host` ends the play before the next flush.
- A flush walks the list of handlers once. A handler that notifies an earlier one leaves it for the next flush, and \
after the last there is none.
- From ansible-core 2.19, `--skip-tags always` drops the flushes that end each section.

It is an error if the notification is lost whenever it is sent, and a warning if it can be.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
The play ends only if nothing was notified.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/a}, notify: restart a, register: copied}
    - {meta: end_host, when: copied is not changed}
  handlers:
    - {name: restart a, service: {name: a, state: restarted}}
",
        "\
The earlier handler is picked up by the flush after `post_tasks`.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/a}, notify: check a}
  handlers:
    - {name: restart a, service: {name: a, state: restarted}}
    - {name: check a, command: a --check, notify: restart a}
",
        "\
This release has one more flush at the end of the play.
args: site.yml --ansible-version 2.13
-- site.yml --
- hosts: all
  post_tasks:
    - {copy: {src: a, dest: /etc/a}, notify: check a}
  handlers:
    - {name: restart a, service: {name: a, state: restarted}}
    - {name: check a, command: a --check, notify: restart a}
",
    ],
    check,
};

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let losses = run.deliveries().filter(|it| it.fate.fate == FateKind::Lost);
    losses.filter_map(|loss| suspect(run, &loss)).collect()
}

fn suspect(run: &Run<'_>, loss: &Delivery<'_>) -> Option<Candidate> {
    let lost = loss.result.filter(|it| !it.step.is_in_doubt)?;
    let exit = lost.source.map(|id| run.event_ref(id));
    if exit.is_some_and(|it| it.kind != EventKind::Meta) {
        return None;
    }
    let (subject, words) = loss.subject();
    let (name, sent) = (&lost.name, loss.notification.step.happens);
    let (level, message) = match run.logic.implies(sent, loss.when) {
        true => (Error, format!("{words} is notified, but the play ends before it runs")),
        false => (Warning, format!("{words} is notified, but the play can end before it runs")),
    };
    let (at, handler) = (exit.unwrap_or(loss.sender).at.clone(), lost.at.clone());
    let why = lost.reason.as_deref().unwrap_or_default();
    let candidate = Candidate::new(&RULE, level, &subject, &at, loss.when)
        .settled_in_play_of(lost.id)
        .affecting_service_if(run.restarts(loss))
        .given(sent)
        .message(message)
        .because(loss.sending());
    let review = exit.filter(|exit| depends_on_earlier_task(run, *exit)).map(|_| {
        "the play ends because of what an earlier task found, which may be a reason not to run the handlers"
    });
    Some(match exit {
        Some(_) => candidate
            .pointing_to([at.note(why)])
            .because(handler.note(format!("'{name}' is still pending, and is dropped")))
            .also_seen_as(handler.note(format!("'{name}' is lost in the same way")))
            .advice("flush the handlers before the play is ended")
            // The flush copies the exit's condition, so it does not affect hosts that continue.
            .fix(move |project| {
                Some(flush_before(project, &at, &["when", "vars", "tags"])?.for_review_if(review))
            }),
        None if loss.sender.handler.is_some() => candidate
            .because(handler.note(why))
            .advice(format!("put '{name}' after the handler that notifies it"))
            .fix(move |project| move_behind(project, &handler, &at)),
        None => candidate
            .caused_by(&run.event_ref(run.listings.iter().rfind(|it| it.play < lost.id)?.play).at)
            .because(handler.note(why))
            .advice(
                "do not skip the tag `always`, or end the play with a flush that the tags select",
            ),
    })
}

/// Whether the step's condition reads a result or a fact that an earlier task has set.
fn depends_on_earlier_task<'a>(run: &Run<'a>, step: EventRef<'a>) -> bool {
    let Some(own) = step.traits() else { return true };
    let earlier = run.before(step).filter_map(EventRef::traits);
    let mut set = earlier.flat_map(|task| task.registers.iter().chain(&task.sets));
    set.any(|name| own.mentions.contains(name))
}
