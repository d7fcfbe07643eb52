use flushline_guard::Guard;
use flushline_source::Location;
use flushline_source::yaml::change::Action;
use flushline_trace::Severity::Error;
use flushline_trace::{EngineKind, Fix, Gap, HandlerRef, Placement};

use crate::edit::Mapping;
use crate::names::{is_templated, may_equal};
use crate::{Candidate, Project, Rule, Run, fixed};

const FAILING: &str = "\
The `notify` is indented with the module's arguments.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  tasks:
    - name: Configure sshd
      lineinfile:
        path: /etc/ssh/sshd_config
        line: PermitRootLogin no
        notify: restart sshd
  handlers:
    - name: restart sshd
      service: {name: sshd, state: restarted}
";

const FIXED: &str = fixed! {FAILING, "\
The `notify` has the same indentation as the module.
-        notify: restart sshd
+      notify: restart sshd
"};

pub(crate) static RULE: Rule = Rule {
    name: "misplaced-notify",
    levels: &[Error],
    engines: &[EngineKind::Ansible],
    summary: "A `notify` or `listen` is in a place where Ansible ignores or rejects it.",
    explanation: "\
`notify` and `listen` are keywords of a task, and have the same indentation as its module. Indented further, they are \
arguments of the module, which notifies nothing and in most cases fails on the host.

Ansible ignores `listen` on `import_tasks`, `notify` on `meta`, and either on a role's entry, where it becomes a \
variable. It refuses to load `notify` on `include_tasks`, `include_role` or a play, and `listen` on a block or on \
anything but a handler.

For a module that we do not know, the rule fires only if the text is one that the project uses for a handler.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
These modules have such arguments.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - community.general.hipchat: {room: ops, msg: deployed, notify: true}
    - acme.web.site: {listen: '0.0.0.0:80'}
      notify: restart a
  handlers:
    - {name: restart a, service: {name: a, state: restarted}}
",
        "\
An import and `apply` pass a `notify` down, and the role takes its variable on purpose.
args: site.yml
-- site.yml --
- hosts: all
  roles:
    - {role: deploy, notify: restart a}
  tasks:
    - {import_tasks: copy.yml, notify: restart a}
    - include_tasks: {file: copy.yml, apply: {notify: restart a}}
  handlers:
    - {name: restart a, service: {name: a, state: restarted}}
-- copy.yml --
- copy: {src: a, dest: /etc/a}
-- roles/deploy/tasks/main.yml --
- {copy: {src: a, dest: /etc/a}, notify: '{{ notify }}'}
",
    ],
    check,
};

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let outlines = run.outlines();
    let references: Vec<&HandlerRef> =
        outlines.iter().flat_map(|outline| &outline.references).collect();
    references.iter().filter_map(|reference| suspect(run, reference, &references)).collect()
}

fn suspect(run: &Run<'_>, reference: &HandlerRef, all: &[&HandlerRef]) -> Option<Candidate> {
    let keyword = reference.keyword;
    let level_with = "make it a key of the task, level with the module";
    let (why, advice) = match &reference.placement {
        Placement::Keyword => (
            refusal(run, reference)?,
            match keyword {
                "notify" => "put it on a task, a block or an import, or under an include's `apply`",
                _ => "put it on each handler that should listen",
            },
        ),
        Placement::IgnoredOn(statement) => (
            format!("Ansible ignores `{keyword}` on {statement}"),
            match keyword {
                "notify" => "put it on the task that makes the change",
                _ => "use include_tasks, which is one handler and can listen",
            },
        ),
        Placement::ArgumentOf(module) => {
            (format!("here it is an argument of {module}, which has no such argument"), level_with)
        }
        Placement::Under(key) if is_meant_as_keyword(run, reference, all) => {
            (format!("under {key} it is only a value, not a keyword"), level_with)
        }
        Placement::Under(_) => return None,
    };
    let text = reference.texts.first().map_or("", |text| &text.0);
    let message = match (&reference.placement, keyword) {
        (Placement::Keyword, _) => format!("Ansible refuses to load this `{keyword}`"),
        (_, "notify") => format!("'{text}' is never notified, because this `notify` is misplaced"),
        _ => format!("this handler does not listen to '{text}', because its `listen` is misplaced"),
    };
    let runs = run.events().filter(|it| it.at == reference.owner).map(|it| it.step.happens);
    let when = Some(run.logic.any(runs)).filter(|it| !it.is_never()).unwrap_or(Guard::ALWAYS);
    let owner = reference.owner.clone();
    let is_ignored = matches!(reference.placement, Placement::IgnoredOn(_));
    let doubt = match &reference.placement {
        Placement::Under(key) => Some(format!("`{keyword}` may be meant as a value of {key}")),
        _ => None,
    };
    let candidate = Candidate::new(&RULE, Error, &text.into(), &reference.owner, when)
        .message(message)
        .because(reference.at.note(why))
        .advice(advice);
    Some(candidate.fix(move |project| {
        if is_ignored {
            use_include(project, &owner)
        } else {
            Some(outdent(project, &owner, keyword)?.for_review_if(doubt.as_ref()))
        }
    }))
}

/// The engine's error message about this keyword, if there is one.
fn refusal(run: &Run<'_>, reference: &HandlerRef) -> Option<String> {
    let lines =
        reference.at.line..=reference.texts.first().map_or(0, |text| text.1).max(reference.at.line);
    let invalid =
        run.trace.gaps.iter().filter(|gap| gap.kind == flushline_trace::GapKind::InvalidFile);
    let mut complaints = run.trace.error.iter().cloned().chain(invalid.map(Gap::to_note));
    let found =
        complaints.find(|it| it.at.file == reference.at.file && lines.contains(&it.at.line));
    found.map(|complaint| complaint.text.clone())
}

/// Whether a matching handler or `notify` exists, and no template reads this key as a variable.
fn is_meant_as_keyword(run: &Run<'_>, reference: &HandlerRef, all: &[&HandlerRef]) -> bool {
    let proper = || all.iter().filter(|it| it.placement == Placement::Keyword);
    let others = proper().filter(|it| it.keyword != reference.keyword);
    let mut ends: Vec<&str> = others.flat_map(|it| &it.texts).map(|text| &*text.0).collect();
    if reference.keyword == "notify" {
        ends.extend(run.trace.handlers.iter().map(|handler| &*handler.name));
    }
    let is_read = proper()
        .flat_map(|it| &it.texts)
        .any(|it| is_templated(&it.0) && it.0.contains(reference.keyword));
    let is_plain = |text: &str| !is_templated(text);
    !is_read
        && reference.texts.iter().any(|(text, _)| {
            is_plain(text) && ends.iter().any(|end| is_plain(end) && may_equal(end, text))
        })
}

/// Moves the key out of the nested mapping that holds it, to just after that mapping.
fn outdent(project: &Project<'_>, owner: &Location, keyword: &str) -> Option<Fix> {
    let task = Mapping::at(project, owner)?;
    let holds_it = |key| Some((key, task.child(key).filter(|child| child.get(keyword).is_some())?));
    let (key, holder) = task.keys().find_map(holds_it)?;
    let changes = vec![
        holder.change_key(keyword, Action::Remove),
        task.add_after(key, keyword, holder.copy_of(keyword)),
    ];
    task.fix("indent it level with the module", changes)
}

fn use_include(project: &Project<'_>, import: &Location) -> Option<Fix> {
    let task = Mapping::at(project, import)?;
    let module = task.module_key("import_tasks")?;
    let rename = task.change_key(module, Action::Rename(module.replace("import_", "include_")));
    let why = "the tasks of an included file cannot be notified by their own names, and do not inherit the include's keywords";
    Some(task.fix("use include_tasks", vec![rename])?.for_review(why))
}
