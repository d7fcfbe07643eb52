use flushline_trace::Severity::Hint;
use flushline_trace::{EngineKind, FateKind, Outline, Placement, PlayHandler};
use rustc_hash::FxHashSet;

use crate::names::{is_near_miss, is_templated, is_wholly_templated, may_equal};
use crate::{Candidate, Rule, Run, fixed};

const FAILING: &str = "\
The task does not notify the handler that was written for it.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  tasks:
    - name: Configure cron
      copy: {src: crontab, dest: /etc/crontab}
  handlers:
    - name: restart cron
      service: {name: cron, state: restarted}
";

const FIXED: &str = fixed! {FAILING, "\
The task notifies the handler.
       copy: {src: crontab, dest: /etc/crontab}
+      notify: restart cron
"};

pub(crate) static RULE: Rule = Rule {
    name: "unused-handler",
    levels: &[Hint],
    engines: &[EngineKind::Ansible],
    summary: "Nothing in the project can notify a handler.",
    explanation: "\
A handler that no `notify` names never runs. Often it is left over, and only misleads. Sometimes the task that \
should notify it has lost its `notify`, and a service is not restarted.

Every file of the project counts, whether a playbook loads it or not, and a templated `notify` counts for each \
name that it could give. A role that is published for others may have handlers that only they notify.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
A templated `notify` could name it, though with these values it does not.
args: site.yml
-- site.yml --
- hosts: all
  vars: {daemon: cron}
  tasks:
    - {copy: {src: a, dest: /etc/a}, notify: 'restart {{ daemon }}'}
  handlers:
    - {name: restart cron, service: {name: cron, state: restarted}}
    - {name: restart atd, service: {name: atd, state: restarted}}
",
        "\
A file that this playbook does not load notifies its topic, with the role's name in front.
args: site.yml
-- site.yml --
- {hosts: all, roles: [cron]}
-- roles/cron/tasks/main.yml --
- package: {name: cron}
-- roles/cron/tasks/jobs.yml --
- {copy: {src: a, dest: /etc/cron.d/a}, notify: 'cron : jobs changed'}
-- roles/cron/handlers/main.yml --
- {name: restart cron, listen: jobs changed, service: {name: cron, state: restarted}}
",
        "\
One file is imported both as tasks and as handlers.
args: site.yml
-- site.yml --
- hosts: all
  tasks: [import_tasks: restart.yml]
  handlers: [import_tasks: restart.yml]
-- restart.yml --
- {name: restart cron, service: {name: cron, state: restarted}}
",
    ],
    check,
};

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let fates = run.deliveries().filter_map(|it| it.fate.handler);
    let identity = |id| (&run.handler(id).at, &run.handler(id).name);
    let (used, tasks): (FxHashSet<_>, FxHashSet<_>) =
        (fates.map(identity).collect(), run.tasks.iter().collect());
    let listed = run.listings.iter().flat_map(|listing| &listing.handlers);
    let idle: Vec<&PlayHandler> = listed
        .filter(|it| {
            !used.contains(&identity(it.handler)) && !tasks.contains(&run.handler(it.handler).at)
        })
        .collect();
    if idle.is_empty() {
        return Vec::new();
    }
    // A `notify` that is entirely a template counts only for handlers in the same run.
    let near = run.outlines();
    let far = notified(run.project.outlines()).filter(|text| !is_wholly_templated(text));
    let (patterns, plain): (FxHashSet<&str>, FxHashSet<&str>) =
        notified(&near).chain(far).partition(|it| is_templated(it));
    // `unknown-handler` already reports a misspelt notification.
    let unmatched = run.deliveries().filter(|it| it.fate.fate == FateKind::Unmatched);
    let misspelt: Vec<&str> = unmatched.map(|it| &*it.notification.name).collect();
    let is_named = |word: &str| {
        let loose = is_templated(word).then_some(&plain).into_iter().flatten();
        plain.contains(word)
            || misspelt.iter().any(|text| is_near_miss(text, word) || text.contains(word))
            || patterns.iter().chain(loose).any(|text| may_equal(text, word))
    };
    let suspect = |listed: &PlayHandler| {
        let handler = run.handler(listed.handler);
        let origin = run.trace.chain(handler.via).next();
        let is_included =
            origin.is_some_and(|it| matches!(&*it.keyword, "include_tasks" | "include"));
        let is_miswired = near.iter().flat_map(|it| &it.references).any(|reference| {
            reference.placement != Placement::Keyword
                && (reference.owner == handler.at
                    || origin.is_some_and(|it| it.at == reference.owner))
        });
        let mut words =
            listed.name.iter().map(String::as_str).chain(listed.topics.iter().map(|it| &**it));
        (!is_included && !is_miswired && !words.any(is_named)).then(|| {
            Candidate::new(&RULE, Hint, &handler.name, &handler.at, listed.present)
                .message(format!("'{}' never runs, because nothing notifies it", handler.name))
                .pointing_to([handler
                    .at
                    .note("no `notify` in the project has its name or one of its topics")])
                .advice("notify it from the task that it belongs to, or remove it")
        })
    };
    idle.into_iter().filter_map(suspect).collect()
}

/// Each text as it is, and without a role's name in front.
fn notified(outlines: &[std::rc::Rc<Outline>]) -> impl Iterator<Item = &str> {
    let references =
        outlines.iter().flat_map(|it| &it.references).filter(|it| it.keyword == "notify");
    let texts = references.flat_map(|reference| &reference.texts).map(|text| text.0.as_str());
    texts.flat_map(|text| [text, text.split_once(" : ").map_or(text, |it| it.1)])
}
