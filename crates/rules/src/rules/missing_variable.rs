use flushline_guard::Guard;
use flushline_source::{Location, Note, path};
use flushline_trace::Severity::Warning;
use flushline_trace::{EngineKind, RunMode, ScenarioPatch};

use crate::names::is_renamed;
use crate::run::EventRef;
use crate::{Candidate, Rule, Run, fixed};

const FAILING: &str = "\
One of the two files of variables lacks the name of the unit.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  tasks:
    - include_role: {name: app}
-- roles/app/vars/staging.yml --
app_port: 8080
app_unit: app-staging
-- roles/app/vars/production.yml --
app_port: 80
-- roles/app/tasks/main.yml --
- include_vars: \"{{ stage | default('production') }}.yml\"
- name: Start it
  service: {name: \"{{ app_unit }}\", state: started}
";

const FIXED: &str = fixed! {FAILING, "\
Both files have it.
 app_port: 80
+app_unit: app
"};

pub(crate) static RULE: Rule = Rule {
    name: "missing-variable",
    levels: &[Warning],
    engines: &[EngineKind::Ansible],
    summary: "A restart needs a variable that the project sets for some platforms or callers, but not for all.",
    explanation: "\
An undefined variable fails the task, and a handler fails only on the day that it is notified. Most variables \
may come from an inventory that flushline cannot see, so the rule wants a sign that the project means to set \
this one itself:

- One file of variables has it, and the file for another platform does not.
- Nothing else mentions it, and the role's defaults have nearly the same name. It was probably renamed.
- A shared task has it in its `notify`, and only some callers pass it.

The rule looks at handlers, at tasks that manage a service, and at `notify`. It is silent if the variable has a \
default, or if an assertion or the role's argument specification asks for it.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
The variable is set nowhere and has no similar name, so it may come from the inventory.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/a}, notify: restart app}
  handlers:
    - {name: restart app, service: {name: '{{ app_service }}', state: restarted}}
",
        "\
One variable has a default, one is tested, an assertion asks for one, and the argument specification for one.
args: roles/app
-- roles/app/meta/argument_specs.yml --
main: {options: {d_unit: {type: str}}}
-- roles/app/vars/Debian.yml --
{port: 81, a_unit: a, b_unit: b, c_unit: c, d_unit: d}
-- roles/app/vars/Suse.yml --
port: 80
-- roles/app/tasks/main.yml --
- include_vars: '{{ ansible_os_family }}.yml'
- assert: {that: c_unit is defined}
- {copy: {src: a, dest: /etc/a}, notify: restart}
-- roles/app/handlers/main.yml --
- {listen: restart, service: {name: \"{{ a_unit | default('a') }}\", state: restarted}}
- {listen: restart, service: {name: '{{ b_unit }}', state: restarted}, when: b_unit is defined}
- {listen: restart, service: {name: '{{ c_unit }}', state: restarted}}
- {listen: restart, service: {name: '{{ d_unit }}', state: restarted}}
",
        "\
The handler is not notified on the platform whose file lacks the variable.
args: roles/app
-- roles/app/vars/Debian.yml --
app_port: 81
app_unit: app
-- roles/app/vars/Darwin.yml --
app_port: 80
-- roles/app/tasks/main.yml --
- include_vars: '{{ ansible_os_family }}.yml'
- {copy: {src: a, dest: /etc/a}, notify: restart app, when: ansible_os_family == 'Debian'}
-- roles/app/handlers/main.yml --
- {name: restart app, service: {name: '{{ app_unit }}', state: restarted}}
",
    ],
    check,
};

/// Why the project seems to mean to set a variable itself.
struct Sign {
    /// The line to edit.
    at: Location,
    when: Guard,
    notes: Vec<Note>,
    advice: String,
}

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let uses = run.events().flat_map(|step| {
        let of_handler = step.as_handler().map(|it| &it.reads);
        let unset = of_handler.or(step.traits().map(|it| &it.unset)).into_iter().flatten();
        unset.map(move |(name, unset)| (step, name, *unset))
    });
    let unset = uses.filter(|it| !it.2.is_never() && !it.1.starts_with("ansible_"));
    unset.flat_map(|(step, name, unset)| suspect(run, step, name, unset)).collect()
}

fn suspect<'a>(run: &Run<'a>, step: EventRef<'a>, name: &str, unset: Guard) -> Vec<Candidate> {
    let when = run.logic.and(unset, step.step.happens);
    if when.is_never() || !run.project.tasks_registering(name).is_empty() {
        return Vec::new();
    }
    let mut signs = lacking_files(run, step, name, when);
    if signs.is_empty() && unset.is_always() {
        signs.extend(
            lacking_caller(run, step, name, when)
                .or_else(|| similar_default(run, step, name, when)),
        );
    }
    signs.retain(|_| !is_asked_for(run, step, name));
    signs.into_iter().map(|sign| describe(run, step, name, sign)).collect()
}

fn describe(run: &Run<'_>, step: EventRef<'_>, name: &str, sign: Sign) -> Candidate {
    let has_failed = step.traits().is_some_and(|it| it.failed_without.as_deref() == Some(name));
    let givens = run.trace.stand_in.then(|| format!("{name} is not defined"));
    let needs = ScenarioPatch { givens: givens.into_iter().collect(), ..ScenarioPatch::default() };
    let mut candidate = Candidate::new(&RULE, Warning, &name.into(), &step.at, sign.when)
        .settled_in_play_of(step.id)
        .on_host_of(&step)
        .caused_by(format!("{} {name}", sign.at))
        .needing((!has_failed).then_some(needs))
        .message(format!("'{}' fails, because `{name}` is not set when it runs", step.name))
        .pointing_to(sign.notes)
        .pointing_to([step.at.note(format!("'{}' reads `{name}`", step.name))])
        .advice(sign.advice);
    candidate.fingerprint.push(sign.at);
    candidate
}

/// Whether the role tells its users to set the variable.
fn is_asked_for<'a>(run: &Run<'a>, step: EventRef<'a>, name: &str) -> bool {
    let mut checks = run.before(step).filter_map(|it| it.traits()).filter(|it| it.is_gate);
    checks.any(|it| it.mentions.iter().any(|it| **it == *name))
        || role_folder(step).is_some_and(|role| {
            let files = run.project.files_under(&path::join(role, "meta"));
            files.iter().any(|file| run.project.keys_in(file).iter().any(|it| it.0 == name))
        })
}

fn role_folder(step: EventRef<'_>) -> Option<&str> {
    let file: &str = &step.at.file;
    step.role.as_ref()?;
    Some(&file[..file.rfind("handlers/").or_else(|| file.rfind("tasks/"))?])
}

/// Each file of variables that may be chosen for this host, with an alternative that has the variable.
fn lacking_files<'a>(run: &Run<'a>, step: EventRef<'a>, name: &str, when: Guard) -> Vec<Sign> {
    let choices = run.before(step).filter_map(|it| it.traits()).map(|it| &it.variable_files);
    let loaded = choices.flat_map(|files| files.iter().map(move |it| (&it.0, &it.1, files)));
    let signs = loaded.filter(|it| run.logic.compatible(*it.1, when)).filter_map(
        |(file, is_loaded, choice)| {
            let others = run.project.files_under(path::parent(file));
            let own = run.project.keys_in(file);
            let has_it = |other: &String| {
                let keys = run.project.keys_in(other);
                // A replay has made the choice, and only has to show what the exploration has found.
                let is_other_choice =
                    run.mode == RunMode::Replay || choice.iter().any(|it| *it.0 == **other);
                let has_common_key = keys.iter().any(|key| own.iter().any(|it| it.0 == key.0));
                // An empty file is the fallback for the platforms that the role does not support.
                let is_alternative = has_common_key || (is_other_choice && !own.is_empty());
                keys.iter().find(|it| it.0 == name && is_alternative).map(|it| it.1.clone())
            };
            let (definition, at) =
                (others.iter().find_map(has_it)?, Location::new(file.clone(), 1));
            let notes = vec![
                definition.note(format!("this file sets `{name}`")),
                at.note("this file is loaded instead, and does not set it"),
            ];
            let advice = format!("set `{name}` in {file}, or give it a default");
            Some(Sign { at, when: run.logic.and(when, *is_loaded), notes, advice })
        },
    );
    signs.collect()
}

/// The include that leads to a task which notifies the variable, and another that passes it.
fn lacking_caller<'a>(run: &Run<'a>, step: EventRef<'a>, name: &str, when: Guard) -> Option<Sign> {
    let (_, texts) = step.traits()?.notify.as_ref()?;
    let caller =
        run.trace.chain(step.via).next().filter(|_| texts.iter().any(|it| it.contains(name)))?;
    let other = run
        .project
        .task_key(name)
        .filter(|_| run.trace.generated.is_none() || caller.role.is_some())?;
    let notes = vec![
        other.note(format!("this caller passes `{name}`")),
        caller.at.note("this caller does not"),
    ];
    Some(Sign {
        at: caller.at.clone(),
        when,
        notes,
        advice: format!("pass `{name}` in this caller too"),
    })
}

fn similar_default<'a>(run: &Run<'a>, step: EventRef<'a>, name: &str, when: Guard) -> Option<Sign> {
    let role = role_folder(step)?;
    let files =
        ["defaults", "vars"].iter().flat_map(|it| run.project.files_under(&path::join(role, it)));
    let (similar, at) = files.into_iter().find_map(|file| {
        run.project.keys_in(&file).iter().find(|it| is_renamed(name, &it.0)).cloned()
    })?;
    let notes =
        vec![at.note(format!("the role sets `{similar}`, and nothing else mentions `{name}`"))];
    let sign = Sign {
        at: step.at.clone(),
        when,
        notes,
        advice: format!("use `{similar}`, if that is meant"),
    };
    run.project.is_mentioned_only_in(name, &step.at.file, role).then_some(sign)
}
