use flushline_guard::Guard;
use flushline_source::Location;
use flushline_trace::Severity::Error;
use flushline_trace::{Fix, Gap, Placement, Wire};

use crate::edit::{Item, fix, indent_of};
use crate::names::{is_templated, may_equal};
use crate::{Project, Rule, Run, Suspicion};

pub(crate) static RULE: Rule = Rule {
    name: "misplaced-notify",
    levels: &[Error],
    summary: "A `notify` or `listen` stands where Ansible does not take it as one.",
    explanation: "\
`notify` and `listen` are keywords of a task, and stand level with its module. Indented further, they are arguments \
of the module, which notifies nothing and in most cases fails on the host.

Ansible ignores `listen` on `import_tasks`, `notify` on `meta`, and either on a role's entry, where it becomes a \
variable. It refuses to load `notify` on `include_tasks`, `include_role` or a play, and `listen` on a block or on \
anything but a handler.

For a module that we do not know, the rule fires only if the text is one that the project uses for a handler.",
    failing: "\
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
",
    fixed: "\
It stands level with the module.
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
",
    near_misses: crate::for_tests(&[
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
    ]),
    check,
};

fn check(run: &Run<'_>) -> Vec<Suspicion> {
    let outlines = run.outlines();
    let wires: Vec<&Wire> = outlines.iter().flat_map(|outline| &outline.wires).collect();
    wires.iter().filter_map(|wire| suspect(run, wire, &wires)).collect()
}

fn suspect(run: &Run<'_>, wire: &Wire, all: &[&Wire]) -> Option<Suspicion> {
    let keyword = wire.keyword;
    let level_with = "make it a key of the task, level with the module";
    let (why, advice) = match &wire.placement {
        Placement::Keyword => (
            refusal(run, wire)?,
            match keyword {
                "notify" => "put it on a task, a block or an import, or under an include's `apply`",
                _ => "put it on each handler that is to listen",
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
        Placement::Under(key) if is_meant_as_keyword(run, wire, all) => {
            (format!("under {key} it is only a value, and no keyword"), level_with)
        }
        Placement::Under(_) => return None,
    };
    let text = wire.texts.first().map_or("", |text| &text.0);
    let message = match (&wire.placement, keyword) {
        (Placement::Keyword, _) => format!("Ansible refuses to load this `{keyword}`"),
        (_, "notify") => format!("'{text}' is never notified, because this `notify` is misplaced"),
        _ => format!("this handler does not listen to '{text}', because its `listen` is misplaced"),
    };
    let runs = run.moments().filter(|it| it.at == wire.owner).map(|it| it.behind.happens);
    let when = Some(run.logic.any(runs)).filter(|it| !it.is_never()).unwrap_or(Guard::ALWAYS);
    let (owner, at, is_ignored) =
        (wire.owner.clone(), wire.at.clone(), matches!(wire.placement, Placement::IgnoredOn(_)));
    let suspicion = Suspicion::new(&RULE, Error, &text.into(), &wire.owner, when)
        .message(message)
        .because(wire.at.note(why))
        .advice(advice);
    Some(suspicion.remedy(move |project| {
        if is_ignored {
            use_include(project, &owner)
        } else {
            outdent(project, &owner, keyword, &at)
        }
    }))
}

/// The engine's own complaint about this keyword, if it has one.
fn refusal(run: &Run<'_>, wire: &Wire) -> Option<String> {
    let lines = wire.at.line..=wire.texts.first().map_or(0, |text| text.1).max(wire.at.line);
    let mut complaints =
        run.trace.error.iter().cloned().chain(run.trace.gaps.iter().map(Gap::to_note));
    let found = complaints.find(|it| {
        it.at.file == wire.at.file
            && lines.contains(&it.at.line)
            && it.text.starts_with(&format!("'{}'", wire.keyword))
    });
    found.map(|complaint| complaint.text.clone())
}

/// Whether the other end of the wire exists, and nothing reads this end as a variable.
fn is_meant_as_keyword(run: &Run<'_>, wire: &Wire, all: &[&Wire]) -> bool {
    let proper = || all.iter().filter(|it| it.placement == Placement::Keyword);
    let texts_of =
        |wire: &'_ &&'_ Wire| wire.texts.iter().map(|text| text.0.clone()).collect::<Vec<_>>();
    let mut ends: Vec<String> =
        proper().filter(|it| it.keyword != wire.keyword).flat_map(|it| texts_of(&it)).collect();
    if wire.keyword == "notify" {
        ends.extend(run.trace.handlers.iter().map(|handler| handler.name.to_string()));
    }
    let is_read = proper()
        .flat_map(|it| &it.texts)
        .any(|it| is_templated(&it.0) && it.0.contains(wire.keyword));
    let is_plain = |text: &str| !is_templated(text);
    !is_read
        && wire.texts.iter().any(|(text, _)| {
            is_plain(text) && ends.iter().any(|end| is_plain(end) && may_equal(end, text))
        })
}

/// Moves the key out of the mapping that holds it, to just behind that mapping.
fn outdent(project: &Project<'_>, owner: &Location, keyword: &str, key: &Location) -> Option<Fix> {
    let (task, start) = (Item::at(project, owner)?, key.line as usize - 1);
    let column = indent_of(task.line(start));
    // Of two keys with one name, YAML would keep only the last.
    let excess =
        column.checked_sub(task.indent).filter(|it| *it > 0 && task.key(keyword).is_none())?;
    let span = task.value_span(start, column);
    let lines = span
        .clone()
        .map(|it| task.line(it))
        .map(|it| it[indent_of(it).min(excess)..].to_owned())
        .collect();
    let end = task.value_span(start, task.indent).end;
    let edits = match end == span.end {
        true => vec![task.replace(span, lines)],
        false => vec![task.replace(span, Vec::new()), task.insert(end, lines)],
    };
    fix("indent it level with the module", edits)
}

fn use_include(project: &Project<'_>, import: &Location) -> Option<Fix> {
    let task = Item::at(project, import)?;
    let line = task.key("import_tasks")?.start;
    let renamed = task.line(line).replacen("import_tasks:", "include_tasks:", 1);
    fix("use include_tasks", vec![task.replace(line..line + 1, vec![renamed])])
}
