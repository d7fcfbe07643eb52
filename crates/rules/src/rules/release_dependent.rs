use std::sync::Arc;

use flushline_source::Location;
use flushline_trace::Severity::Warning;
use flushline_trace::{EngineKind, EventKind, FateKind};
use indexmap::IndexMap;

use crate::run::{Delivery, EventRef};
use crate::work::describe;
use crate::{Candidate, Rule, Run, fixed};

const FAILING: &str = "\
From 2.15 on, only one of the listeners that share a name is run.
args: site.yml -i web1,
-- flushline.yml --
ansible: {min: '2.14', max: '2.19'}
-- site.yml --
- hosts: all
  tasks:
    - name: Renew the certificate
      copy: {src: site.pem, dest: /etc/ssl/site.pem}
      notify: certificate changed
  handlers:
    - name: reload
      listen: certificate changed
      service: {name: nginx, state: reloaded}
    - name: reload
      listen: certificate changed
      service: {name: postfix, state: reloaded}
";

const FIXED: &str = fixed! {FAILING, "\
With names of their own, both run in every release.
-    - name: reload
+    - name: reload nginx
-    - name: reload
+    - name: reload postfix
"};

pub(crate) static RULE: Rule = Rule {
    name: "release-dependent",
    levels: &[Warning],
    engines: &[EngineKind::Ansible],
    summary: "A handler's fate differs among the releases that the project supports.",
    explanation: "\
The handling of handlers was rebuilt in ansible-core 2.14 and 2.15, and has changed in smaller ways since. Whether \
a flush obeys its `when`, which of several listeners with one name is run, and which copy a notification reaches \
all depend on the release. The same playbook then restarts a service for one colleague and not for another.

The rule runs only if `flushline.yml` states the range of releases. `flushline diff --against-version` shows the \
whole difference between two of them.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
A flush obeys its `when` in all of the releases that are supported.
args: site.yml
-- flushline.yml --
ansible: {min: '2.14', max: '2.22'}
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/a}, notify: restart a}
    - {meta: flush_handlers, when: false}
  handlers:
    - {name: restart a, service: {name: a, state: restarted}}
",
        "\
No range is stated.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/a}, notify: restart a}
    - {meta: flush_handlers, when: false}
  handlers:
    - {name: restart a, service: {name: a, state: restarted}}
",
    ],
    check,
};

/// Identifies a notification across runs: its host, location, text and occurrence number.
type Identity = (Option<Arc<str>>, Location, Arc<str>, usize);

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let (own, mut found) = (&run.trace.engine.version, Vec::new());
    let mut unexplained = notifications(run);
    // Go from new to old, so that the finding names the nearest release that differs.
    for release in run.project.releases.iter().rev().filter(|release| *release != own) {
        let Some(symbolic) = (run.on_release)(release) else { continue };
        let other = Run { symbolic: &symbolic, ..*run };
        let theirs = notifications(&other);
        unexplained.retain(|identity, ours| {
            let is_mute = |task: EventRef<'_>| {
                task.at == ours.at && task.traits().is_some_and(|it| it.inert.is_some())
            };
            let there = match theirs.get(identity) {
                Some(theirs) => fates(&other, *theirs),
                None => other
                    .events()
                    .any(is_mute)
                    .then(|| vec![worded(*ours, "the task notifies nothing")]),
            };
            let candidate = there.and_then(|there| suspect(run, *ours, release, there));
            let is_alike = candidate.is_none();
            found.extend(candidate);
            is_alike
        });
    }
    found
}

fn notifications<'a>(run: &Run<'a>) -> IndexMap<Identity, EventRef<'a>> {
    let mut found = IndexMap::new();
    for sent in run.events().filter(|it| it.kind == EventKind::Notify) {
        let mut identity = (sent.host.clone(), sent.at.clone(), sent.name.clone(), 0);
        while found.contains_key(&identity) {
            identity.3 += 1;
        }
        found.insert(identity, sent);
    }
    found
}

/// A handler's location and name, and a description of its fate.
type Worded = (Location, Arc<str>, String);

fn worded(event: EventRef<'_>, text: impl Into<String>) -> Worded {
    (event.at.clone(), event.name.clone(), text.into())
}

fn suspect<'a>(
    run: &Run<'a>,
    ours: EventRef<'a>,
    release: &str,
    there: Vec<Worded>,
) -> Option<Candidate> {
    let here = fates(run, ours)?;
    if here == there {
        return None;
    }
    let odd = here.iter().chain(&there).find(|it| !here.contains(it) || !there.contains(it));
    let (at, name, _) = odd.or(here.first())?;
    let own = &run.trace.engine.version;
    let summary = |release: &str, fates: &[Worded]| {
        let texts: Vec<&str> = fates.iter().map(|fate| fate.2.as_str()).collect();
        at.note(format!("in {release}, {}", texts.join(", and ")))
    };
    let candidate = Candidate::new(&RULE, Warning, name, at, ours.step.happens)
        .message(format!("'{name}' behaves differently in ansible-core {release} and {own}"))
        .because(run.deliveries_of(ours).next()?.sending())
        .pointing_to([summary(release, &there), summary(own, &here)])
        .advice(format!("see the whole difference with `flushline diff --against-version {release}`, or narrow the range"));
    Some(candidate)
}

/// The fate of each notified handler, or `None` if the run stops before a fate is known.
fn fates<'a>(run: &Run<'a>, notification: EventRef<'a>) -> Option<Vec<Worded>> {
    let word = |delivery: Delivery<'_>| {
        let Some(result) = delivery.result else {
            return Some(worded(notification, "no handler matches"));
        };
        let flush = delivery.flush.map_or(String::new(), |flush| match flush.module {
            Some(_) => format!("the flush at {}", flush.at),
            None => format!("the {}", flush.name),
        });
        let work = result.as_handler().map_or(String::new(), |it| describe(&it.copy.work));
        let fate = match delivery.fate.fate {
            FateKind::Pending => return None,
            FateKind::Lost if result.step.is_in_doubt => return None,
            FateKind::Ran | FateKind::RanElsewhere => format!("runs {work} at {flush}"),
            FateKind::Skipped => "is skipped".to_owned(),
            FateKind::Failed => "fails".to_owned(),
            FateKind::Lost | FateKind::Unmatched => "is lost".to_owned(),
        };
        Some(worded(result, format!("'{}' {fate}", result.name)))
    };
    let mut fates: Vec<_> = run.deliveries_of(notification).map(word).collect::<Option<_>>()?;
    fates.sort();
    Some(fates)
}
