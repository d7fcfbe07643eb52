use flushline_source::Location;
use flushline_source::yaml::Node;
use flushline_source::yaml::change::{Action, Change};
use flushline_trace::Severity::Hint;
use flushline_trace::{EngineKind, Fix, PlayHandler};

use crate::edit::{Mapping, one_or_list};
use crate::names::is_templated;
use crate::work::is_idle;
use crate::{Candidate, Project, Rule, Run, fixed};

const FAILING: &str = "\
The first handler only passes the notification on.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  tasks:
    - name: Install the binary
      copy: {src: app, dest: /usr/bin/app}
      notify: restart app
  handlers:
    - name: restart app
      command: /bin/true
      notify:
        - restart the service
        - warm the cache
    - name: restart the service
      service: {name: app, state: restarted}
    - name: warm the cache
      command: app warm
";

const FIXED: &str = fixed! {FAILING, "\
The other handlers use `listen`.
-    - name: restart app
-      command: /bin/true
-      notify:
-        - restart the service
-        - warm the cache
       service: {name: app, state: restarted}
+      listen: restart app
       command: app warm
+      listen: restart app
"};

pub(crate) static RULE: Rule = Rule {
    name: "relay-handler",
    levels: &[Hint],
    engines: &[EngineKind::Ansible],
    summary: "A handler does nothing but notify others.",
    explanation: "\
A handler that runs `/bin/true` in order to notify several others is a habit from before `listen` existed. It is one \
more link that can break: if it is skipped or shadowed, or the run is in check mode, the handlers that it notifies do \
not run, and a handler that is defined before it has to wait for the next flush.

Let the others `listen` to its name, and remove it. The tasks that notify it need no change.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
It has a condition, which holds for all that it notifies.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/a}, notify: app changed}
  handlers:
    - {name: app changed, command: /bin/true, when: may_restart, notify: restart app}
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
It does some work of its own.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/a}, notify: app changed}
  handlers:
    - {name: app changed, shell: echo 1 > /run/app/draining, notify: restart app}
    - {name: restart app, service: {name: app, state: restarted}}
",
    ],
    check,
};

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let is_relay = |it: &&PlayHandler| {
        is_idle(&it.work)
            && it.always_changes
            && !it.is_conditional
            && it.registers.is_none()
            && !it.work.notifies.is_empty()
            && !it.work.notifies.iter().any(|text| is_templated(text))
    };
    let lists = run.listings.iter().map(|listing| &listing.handlers);
    lists
        .flat_map(|all| all.iter().filter(is_relay).map(|relay| suspect(run, relay, all)))
        .collect()
}

fn suspect(run: &Run<'_>, relay: &PlayHandler, all: &[PlayHandler]) -> Candidate {
    let (handler, texts) = (run.handler(relay.handler), &relay.work.notifies);
    let answers = |it: &&PlayHandler| {
        texts.iter().any(|text| {
            it.name.as_ref() == Some(text) || it.topics.iter().any(|topic| **topic == *text)
        })
    };
    let mut targets: Vec<Location> =
        all.iter().filter(answers).map(|it| run.handler(it.handler).at.clone()).collect();
    targets.sort();
    targets.dedup();
    let topics: Vec<String> =
        relay.name.iter().cloned().chain(relay.topics.iter().map(|it| it.to_string())).collect();
    let (at, texts_sent) = (handler.at.clone(), texts.clone());
    Candidate::new(&RULE, Hint, &handler.name, &at, relay.present)
        .message(format!("'{}' does nothing but notify other handlers", handler.name))
        .pointing_to([at.note(format!("all that it does is notify '{}'", texts.join("', '")))])
        .advice(format!("remove it, and give the others `listen: {}`", handler.name))
        .fix(move |project| {
            let fix = use_listen(project, &at, &targets, &topics)?;
            Some(fix.for_review_if(difference(project, &at, &targets, &texts_sent)))
        })
}

/// Edits only one file, because a handler in another file may serve plays without the relay.
fn use_listen(
    project: &Project<'_>,
    relay: &Location,
    targets: &[Location],
    topics: &[String],
) -> Option<Fix> {
    if targets.is_empty()
        || targets.iter().any(|it| it.file != relay.file)
        || topics.iter().any(|it| is_templated(it))
    {
        return None;
    }
    let relay = Mapping::at(project, relay)?;
    let mut changes = vec![relay.change(Action::Remove)];
    for target in targets {
        changes.push(listen(&Mapping::at(project, target)?, topics));
    }
    relay.fix("use listen", changes)
}

fn listen(handler: &Mapping, topics: &[String]) -> Change {
    let old =
        handler.get("listen").map_or(&[][..], Node::one_or_many).iter().filter_map(Node::as_text);
    handler.set("listen", one_or_list(old.chain(topics.iter().map(String::as_str))))
}

/// Why listeners would not do the same as the relay, which notifies `texts`.
fn difference(
    project: &Project<'_>,
    relay: &Location,
    targets: &[Location],
    texts: &[String],
) -> Option<String> {
    if targets.iter().any(|target| target.line < relay.line) {
        return Some(
            "a handler that is defined before the relay would run one flush earlier".into(),
        );
    }
    if Mapping::at(project, relay)?.module_key("debug").is_some() {
        return Some("the relay prints a message, which would be lost".into());
    }
    let mut answering = project.handler_names();
    let (text, at) = answering.find(|(text, at)| texts.contains(text) && !targets.contains(at))?;
    Some(format!("the handler at {at} also matches '{text}', and would no longer be notified"))
}
