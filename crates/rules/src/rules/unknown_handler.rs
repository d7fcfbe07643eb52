use std::cell::LazyCell;
use std::sync::Arc;

use flushline_guard::Guard;
use flushline_source::{Location, Note};
use flushline_trace::Severity::{Error, Hint, Warning};
use flushline_trace::{
    Assumption, EngineKind, FateKind, GapKind, Placement, PlayHandler, TaskOutcome,
};

use flushline_trace::{RunMode, TaskTraits};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::edit::{Mapping, renotify};
use crate::names::{extends, is_near_miss, is_templated, may_equal};
use crate::run::EventRef;
use crate::{Candidate, Rule, Run, fixed};
use flushline_source::yaml::Node;

const FAILING: &str = "\
The names differ in a capital letter.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  tasks:
    - name: Configure nginx
      template: {src: nginx.conf.j2, dest: /etc/nginx/nginx.conf}
      notify: restart nginx
  handlers:
    - name: Restart nginx
      service: {name: nginx, state: restarted}
";

const FIXED: &str = fixed! {FAILING, "\
The names are equal.
-      notify: restart nginx
+      notify: Restart nginx
"};

pub(crate) static RULE: Rule = Rule {
    name: "unknown-handler",
    levels: &[Error, Warning, Hint],
    engines: &[EngineKind::Ansible],
    summary: "A task notifies a name or topic that no handler of its play has at that point.",
    explanation: "\
Ansible looks a notification up only when its task has changed something. If no handler matches, it aborts the whole \
run, for every host and in spite of `ignore_errors`. The change has been made by then, so the next run is green and \
never notifies at all.

Names are compared exactly. A play sees only its own handlers and those of its roles, an included role's only once it \
has been included, and a handler's name cannot use facts or inventory variables.

It is a warning if the handler is there in some runs. It is a hint if a part of the play could not be read, because \
that part may hold the handler. In a role that is checked on its own it is a hint too, unless a handler has nearly \
that name.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
A templated name could match.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/a}, notify: restart nginx}
  handlers:
    - {name: 'restart {{ web_server }}', service: {name: '{{ web_server }}', state: restarted}}
",
        "\
A templated notification could match.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/a}, notify: 'restart {{ item }}', loop: '{{ services }}'}
  handlers:
    - {name: restart nginx, service: {name: nginx, state: restarted}}
",
        "\
The handler comes with a role that is included under the notifier's own condition.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {include_role: {name: nginx}, when: serves_web | bool}
    - {copy: {src: a, dest: /etc/a}, notify: ['nginx : restart', web changed], when: serves_web}
-- roles/nginx/handlers/main.yml --
- {name: restart, listen: web changed, service: {name: nginx, state: restarted}}
",
    ],
    check,
};

/// For each play, its handlers' names and topics in lower case, with their spelling and line.
type Names<'a> = FxHashMap<(usize, String), (&'a str, &'a Location)>;

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let names = LazyCell::new(|| names_by_play(run));
    let unmatched = run.deliveries().filter(|it| it.fate.fate == FateKind::Unmatched);
    let sent = unmatched.map(|it| Candidate {
        needs_no_change: it.sender.is_task()
            && it.sender.traits().is_some_and(|it| it.heeds_assumptions),
        ..suspect(run, it.notification, &it.notification.name, it.when, &names)
    });
    // A task that does not change would abort the run as soon as it does.
    let is_held_back =
        |it: &TaskTraits| run.mode == RunMode::Replay && it.is_assumed && it.heeds_assumptions;
    let unchanged = run
        .events()
        .filter(|it| it.traits().is_some_and(|it| it.inert.is_some() || is_held_back(it)));
    let unsent = unchanged.flat_map(|task| task.step.unsent.iter().map(move |it| (task, it)));
    let unsent = unsent.filter(|(_, it)| !it.1.is_never()).map(|(task, (text, when))| {
        let candidate = suspect(run, task, text, *when, &names);
        let change = Assumption::at(&task.at, TaskOutcome::Changed);
        match task.traits().filter(|it| it.heeds_assumptions) {
            Some(traits) if traits.inert.is_some() => candidate.assuming(Some(vec![change])),
            Some(_) => Candidate { implied: Some(change), ..candidate },
            None => candidate,
        }
    });
    let mut found: Vec<Candidate> = sent.chain(unsent).collect();
    // If a task has a candidate with a known text, drop its candidates with a templated text.
    let known: Vec<Location> = found
        .iter()
        .filter(|it| !is_templated(&it.finding.name))
        .map(|it| it.finding.at.clone())
        .collect();
    found.retain(|it| !is_templated(&it.finding.name) || !known.contains(&it.finding.at));
    let misplaced = LazyCell::new(|| misplaced_topics(run));
    found.retain(|it| !misplaced.contains(&*it.finding.name));
    found
}

fn names_by_play<'a>(run: &Run<'a>) -> Names<'a> {
    let mut names = Names::default();
    for listing in &run.symbolic.listings {
        for listed in &listing.handlers {
            let (play, at) = (run.play_of(listing.play), &run.handler(listed.handler).at);
            words(run, listed).for_each(|word| {
                _ = names.entry((play, word.to_lowercase())).or_insert((word, at))
            });
        }
    }
    names
}

/// The texts of each misplaced `listen`. `misplaced-notify` reports those.
fn misplaced_topics(run: &Run<'_>) -> FxHashSet<String> {
    let outlines = run.outlines();
    let references = outlines.iter().flat_map(|outline| &outline.references);
    let misplaced =
        references.filter(|it| it.keyword == "listen" && it.placement != Placement::Keyword);
    misplaced.flat_map(|it| &it.texts).map(|it| it.0.clone()).collect()
}

/// `notification` is the task itself if it sends none.
fn suspect<'a>(
    run: &Run<'a>,
    notification: EventRef<'a>,
    text: &Arc<str>,
    when: Guard,
    names: &Names<'a>,
) -> Candidate {
    let task = notification.source.map_or(notification, |id| run.event_ref(id));
    let at = task.traits().and_then(|it| it.notify.as_ref()).map_or(&task.at, |holder| &holder.0);
    let (listed, sent) = (run.listed_at(notification), notification.step.happens);
    let namesake = namesake(run, text, listed);
    let is_lone = run.trace.generated.is_some();
    // The real play of a role that is checked alone may load the handler from another role.
    let is_answered =
        namesake.is_some() || (is_lone && unloaded(run, notification, text).is_some());
    let other_case = names.get(&(run.play_of(notification.id), text.to_lowercase()));
    let near =
        other_case.copied().or_else(|| near_miss(run, text, listed)).filter(|_| !is_answered);
    let near =
        near.map(|(word, at)| (word.to_owned(), at.note(format!("this handler matches '{word}'"))));
    let may_be_unread = notification.step.is_in_doubt && (!is_lone || lacks_a_part(run));
    let level = match &near {
        _ if may_be_unread => Hint,
        None if notification.step.is_in_doubt => Hint,
        _ if run.logic.implies(sent, when) => Error,
        _ => Warning,
    };
    let effect =
        if run.aborts_if_unmatched { "the run aborts" } else { "the notification is dropped" };
    let message = match level {
        Hint => {
            format!(
                "no handler that flushline could read matches '{text}'; unless another handler does, {effect}"
            )
        }
        Warning => format!("in some runs no handler matches '{text}', and then {effect}"),
        Error => {
            format!("no handler matches '{text}', so {effect} once this task reports a change")
        }
    };
    let elsewhere =
        namesake.or_else(|| unloaded(run, notification, text).filter(|_| near.is_none()));
    let advice = match (&near, &elsewhere) {
        (Some((meant, _)), _) => format!("notify '{meant}'"),
        (None, Some((_, advice))) => advice.to_string(),
        _ if text.contains(',') => {
            "write several notifications as a list; a comma does not separate them".to_owned()
        }
        _ => "add a handler of that name, or remove the notification".to_owned(),
    };
    let candidate = Candidate::new(&RULE, level, text, &task.at, when)
        .settled_in_play_of(notification.id)
        .on_host_of(&notification)
        .placed_on(at)
        .given(sent)
        .caused_by(format!("{} {text}", notification.role.as_ref().unwrap_or(&at.file)))
        .message(message)
        .pointing_to([match *at == task.at {
            true => at.note(format!("this task notifies '{text}'")),
            false => at.note(format!("the tasks under this notify '{text}'")),
        }])
        .pointing_to(nameless_include(run, listed))
        .pointing_to(caller(run, task, text))
        .pointing_to(elsewhere.map(|it| it.0).into_iter().chain(near.clone().map(|near| near.1)))
        .also_seen_as(at.note("this notifies it too"))
        .advice(advice);
    let (text, at) = (text.clone(), at.clone());
    candidate.fix(move |project| {
        let meant = &near.as_ref().filter(|_| !may_be_unread)?.0;
        let why =
            format!("'{meant}' is only a similar name, and may not be the handler that was meant");
        Some(renotify(project, &at, &text, meant)?.for_review(why))
    })
}

fn nameless_include(run: &Run<'_>, listed: &[PlayHandler]) -> Option<Note> {
    let include = listed.iter().find(|it| {
        it.work.module == "include_tasks" && it.name.is_none() && it.topics.is_empty()
    })?;
    Some(
        run.handler(include.handler).at.note(
            "this include has no name, so neither it nor the tasks in its file can be notified",
        ),
    )
}

/// The include or import that passes the text to a shared task, whose `notify` is a variable.
fn caller(run: &Run<'_>, task: EventRef<'_>, text: &str) -> Option<Note> {
    task.traits()?.notify.as_ref()?.1.iter().find(|written| is_templated(written))?;
    let passes_it = |at: &&Location| {
        let vars = Mapping::at(run.project, at).and_then(|it| it.child("vars"));
        vars.is_some_and(|vars| {
            vars.keys().any(|key| vars.get(key).and_then(Node::as_text) == Some(text))
        })
    };
    let at = run.trace.chain(task.via).map(|origin| &origin.at).find(passes_it)?;
    Some(at.note(format!("this passes '{text}' to that task")))
}

/// Whether a role or a task file could not be read.
fn lacks_a_part(run: &Run<'_>) -> bool {
    let mut kinds = run.trace.gaps.iter().filter(|gap| gap.hides_tasks).map(|gap| gap.kind);
    kinds.any(|kind| !matches!(kind, GapKind::MissingHandler | GapKind::NoHosts | GapKind::Failure))
}

/// The name and the topics of a handler.
fn words<'a>(run: &Run<'a>, listed: &'a PlayHandler) -> impl Iterator<Item = &'a str> + use<'a> {
    let name = listed.name.as_ref().map(|_| &*run.handler(listed.handler).name);
    name.into_iter().chain(listed.topics.iter().map(|topic| &**topic))
}

/// A note that points to the handler that was probably meant, and the advice for it.
type Suggestion = (Note, &'static str);

const LOAD_IT: &str = "have the play load that handler before this task runs";

fn namesake(run: &Run<'_>, text: &str, listed: &[PlayHandler]) -> Option<Suggestion> {
    listed.iter().find_map(|handler| {
        let word = words(run, handler).find(|word| may_equal(word, text))?;
        let at = &run.handler(handler.handler).at;
        Some(match is_templated(word) {
            true => (
                at.note("this name cannot see a host's variables, and a topic is never a template"),
                "give the handler a fixed name, and keep the variable in its arguments",
            ),
            false => (
                at.note("this handler would match, but its role has not been included by then"),
                LOAD_IT,
            ),
        })
    })
}

fn near_miss<'a>(
    run: &Run<'a>,
    text: &str,
    listed: &'a [PlayHandler],
) -> Option<(&'a str, &'a Location)> {
    let all =
        listed.iter().flat_map(|it| words(run, it).map(|word| (word, &run.handler(it.handler).at)));
    // A handler that nothing notifies may have been renamed.
    let is_unused = |word: &str| {
        let references = run.project.outlines().iter().flat_map(|it| &it.references);
        !references
            .filter(|it| it.keyword == "notify")
            .flat_map(|it| &it.texts)
            .any(|it| may_equal(&it.0, word))
    };
    let near = all
        .filter(|(word, _)| is_near_miss(text, word) || (extends(word, text) && is_unused(word)));
    near.min_by_key(|(word, _)| crate::names::distance(text, word))
}

/// An import of that name, or a handler of that name in another play, or in a file that this play does not load.
fn unloaded<'a>(run: &Run<'a>, notification: EventRef<'a>, text: &str) -> Option<Suggestion> {
    // An import that this play has loaded is a likelier meaning than another play's handler.
    let imports = run.listed_at(notification).iter().flat_map(|it| {
        let handler = run.handler(it.handler);
        run.trace.chain(handler.via).next().map(|origin| (&origin.at, &handler.at))
    });
    let is_named = |at: &Location| {
        run.project.outline(&at.file).handlers.iter().any(|it| it.0 == text && it.1 == *at)
    };
    if let Some((import, first)) = imports.into_iter().find(|it| is_named(it.0)) {
        return Some((
            first.note(format!("the import at {import} has the name, but only the tasks that it brings, such as this one, can be notified")),
            "use `include_tasks` there, or let each handler that should run `listen` to this name",
        ));
    }
    let mut listed = run.listings.iter().flat_map(|listing| &listing.handlers);
    if let Some(other) = listed.find(|it| words(run, it).any(|word| word == text)) {
        return Some((
            run.handler(other.handler).at.note("a handler of that name belongs to another play"),
            LOAD_IT,
        ));
    }
    let handlers = run.project.outlines().iter().flat_map(|outline| &outline.handlers);
    let was_read = |at: &Location| run.trace.files.contains(&at.file);
    let (_, at) = handlers.filter(|it| it.0 == text).max_by_key(|it| was_read(&it.1))?;
    Some(match was_read(at) {
        true => (
            at.note("this has the name, but a block, an import or a task in an included file cannot be notified"),
            "let each handler that should run `listen` to this name",
        ),
        false => (at.note("a handler of that name is in this file, which the play never loads"), LOAD_IT),
    })
}
