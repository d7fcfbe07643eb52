use flushline_host::daemons::Daemon;
use flushline_host::paths::unit_defined_by;
use flushline_host::references::is_compose_file;
use flushline_trace::EffectKind::{DaemonReload, Probes, Reboots, Reloads, Restarts, Starts};
use flushline_trace::EngineKind;
use flushline_trace::Severity::{Hint, Warning};
use flushline_trace::units::{Evidence, Remedy};

use crate::changes::SilentChange;
use crate::edit::{Mapping, one_or_list};
use crate::names::is_templated;
use crate::run::EventRef;
use crate::{Candidate, Rule, Run, fixed};

const FAILING: &str = "\
One of two settings in the same file notifies.
args: site.yml -i web1,
-- site.yml --
- hosts: all
  tasks:
    - name: Forbid root
      lineinfile: {path: /etc/ssh/sshd_config, line: PermitRootLogin no}
      notify: restart sshd
    - name: Forbid passwords
      lineinfile: {path: /etc/ssh/sshd_config, line: PasswordAuthentication no}
  handlers:
    - name: restart sshd
      service: {name: sshd, state: restarted}
";

const FIXED: &str = fixed! {FAILING, "\
Both tasks notify the handler.
       lineinfile: {path: /etc/ssh/sshd_config, line: PasswordAuthentication no}
+      notify: restart sshd
"};

pub(crate) static RULE: Rule = Rule {
    name: "missing-notify",
    levels: &[Warning, Hint],
    engines: &[EngineKind::Ansible],
    summary: "A task changes a file that a running service has loaded, and notifies no restart.",
    explanation: "\
On a fresh host every task changes, so another task notifies the restart and nothing looks wrong. On the day that \
only this one file changes, the run is green and the service goes on with its old settings, certificate or program. \
Deleting a file that the service has loaded is such a change too.

Many writes need no restart, so the rule wants evidence that the service reads the file, and the finding names it. \
The file is the service's unit, or its unit or settings name the file, or a container mounts it. Or the file is \
where that daemon is known to look, such as `/etc/SERVICE/`, or beside similar files whose tasks do notify.

The rule is silent if the service is restarted anyway, if a condition reads the task's result, or if the file is \
only written when it is missing. If nothing in the run starts or restarts the daemon, the finding is a hint, \
unless the daemon is one that hosts run anyway, such as sshd. It is also a hint if the evidence is weak, as for a \
key in a mounted folder. So it is if the role restores the file from a backup, removes a leftover that no task \
creates, or writes a oneshot unit.

A handler that only reloads does not count for a program, an environment file or a unit. A restart does not count for a \
Compose file, because only `up` applies that.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
The other file is read on every request.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {template: {src: a, dest: /etc/nginx/nginx.conf}, notify: reload nginx}
    - template: {src: b, dest: /etc/nginx/htpasswd}
  handlers:
    - {name: reload nginx, service: {name: nginx, state: reloaded}}
",
        "\
containerd reads the settings of a registry at each pull.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {template: {src: a, dest: /etc/containerd/config.toml}, notify: restart containerd}
    - template: {src: b, dest: /etc/containerd/certs.d/docker.io/hosts.toml}
  handlers:
    - {name: restart containerd, service: {name: containerd, state: restarted}}
",
        "\
A restart follows anyway.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {template: {src: a, dest: /etc/app/a.conf}, notify: restart app}
    - template: {src: b, dest: /etc/app/b.conf}
    - service: {name: app, state: restarted}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
The result is registered and used.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {template: {src: a, dest: /etc/app/a.conf}, notify: restart app}
    - {template: {src: b, dest: /etc/app/b.conf}, register: users}
    - {command: appctl load-users, when: users is changed}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
The files are a README, an example, a script and a client's settings.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {template: {src: a, dest: /etc/app/app.conf}, notify: restart app}
    - copy: {src: '{{ item }}', dest: '/etc/app/{{ item }}'}
      loop: [README, app.conf.example, backup.sh, client.conf]
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
The project never starts or restarts this service.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - copy: {src: node.crt, dest: /etc/app/tls/node.crt}
",
        "\
The settings name one file in a comment and one as a log, and one is only written when missing.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - copy:
        content: \"# key = /srv/old/a.pem\\nlog = /srv/out/a.out\\nseed = /srv/seed/a.db\\n\"
        dest: /etc/app/app.conf
      notify: restart app
    - copy: {src: a, dest: /srv/old/a.pem}
    - copy: {src: a, dest: /srv/out/a.out}
    - copy: {src: a, dest: /srv/seed/a.db, force: false}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
A file that restarts nothing names one path, and the other is the program of a oneshot unit.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/app/app.conf}, notify: restart app}
    - copy: {content: \"key = /srv/keys/a.pem\\n\", dest: /srv/tool/tool.conf}
    - copy: {src: a, dest: /srv/keys/a.pem}
    - copy:
        content: \"[Service]\\nType=oneshot\\nExecStart=/opt/jobs/tidy\\n\"
        dest: /etc/systemd/system/tidy.service
    - copy: {src: tidy, dest: /opt/jobs/tidy}
    - systemd: {name: tidy, state: started, daemon_reload: true}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
The deleted files are a backup, a log, one that is written again, and those of a stopped service.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - file: {path: '/etc/app/conf.d/{{ item }}', state: absent}
      loop: [a.conf.bak, a.tmp, a.log, a.conf]
    - {copy: {src: a, dest: /etc/app/conf.d/a.conf}, notify: restart app}
    - service: {name: old, state: started}
    - service: {name: old, state: stopped}
    - file: {path: /etc/old/old.conf, state: absent}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
The service's package has been removed.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/app/a.conf}, notify: restart app, when: wanted}
    - {dnf: {name: app, state: absent}, when: not wanted}
    - {file: {path: /etc/app/b.conf, state: absent}, when: not wanted}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
        "\
The link changes only together with its file, whose task notifies.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/nginx/sites-available/shop}, notify: reload nginx}
    - file: {src: /etc/nginx/sites-available/shop, path: /etc/nginx/sites-enabled/shop, state: link}
  handlers:
    - {name: reload nginx, service: {name: nginx, state: reloaded}}
",
        "\
Patroni restarts the PostgreSQL that it runs.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/postgresql/16/main/postgresql.conf}, notify: reload postgresql}
    - copy: {src: b, dest: /etc/postgresql/16/main/pg_hba.conf}
    - service: {name: patroni, state: restarted}
  handlers:
    - {name: reload postgresql, service: {name: postgresql, state: reloaded}}
",
        "\
Another unit loads the file, although it lies in this service's folder.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: a, dest: /etc/app/backup.json}, notify: restart backup}
    - copy:
        content: \"[Service]\\nExecStart=/usr/bin/backup --config /etc/app/backup.json\\n\"
        dest: /etc/systemd/system/backup.service
      notify: restart backup
    - service: {name: app, state: started}
  handlers:
    - {name: restart backup, systemd: {name: backup, state: restarted, daemon_reload: true}}
",
        "\
The program is installed only where it is missing.
args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {stat: {path: /usr/local/bin/app}, register: program}
    - {copy: {src: app, dest: /usr/local/bin/app}, when: not program.stat.exists}
    - {copy: {src: a, dest: /etc/app/a.conf}, notify: restart app}
  handlers:
    - {name: restart app, service: {name: app, state: restarted}}
",
    ],
    check,
};

fn check(run: &Run<'_>) -> Vec<Candidate> {
    // Other rules report these two kinds, with other advice.
    let is_plain = |it: &SilentChange<'_>| it.gate(run).is_none() && it.misdirection(run).is_none();
    run.silent_changes().filter(is_plain).map(|change| suspect(run, change)).collect()
}

/// The `notify` that the task should have.
struct Proposal {
    texts: Vec<String>,
    /// Why a person must decide.
    caveat: Option<String>,
}

fn suspect<'a>(run: &Run<'a>, change: SilentChange<'a>) -> Candidate {
    let SilentChange { task, reader, .. } = change;
    let (unit, at) = (&reader.unit, task.at.clone());
    let is_silent = task.traits().is_some_and(|it| it.notify.is_none());
    let lack = match (is_silent, is_compose_file(&reader.path)) {
        (true, _) => "notifies nothing",
        (false, true) => "notifies nothing that runs `up`",
        (false, false) => "notifies nothing that restarts it",
    };
    let message = match reader.is_managed {
        true => format!("{unit} is left stale when only this task changes, because it {lack}"),
        false => format!(
            "a running {unit} is left stale by this task, because nothing in the run restarts it"
        ),
    };
    let proposal = like_another_task(run, change).or_else(|| by_handler(run, change));
    let proposal = proposal.filter(|_| !is_compose_file(&reader.path));
    let advice = match &proposal {
        Some(proposal) => format!("notify '{}' here", proposal.texts.join("', '")),
        None if is_compose_file(&reader.path) => {
            "run `docker compose up -d` after this task, because a restart keeps the old containers"
                .to_owned()
        }
        None if reader.needs == Remedy::Reload => {
            format!("notify a handler that reloads or restarts {unit}")
        }
        None => format!("notify a handler that restarts {unit}"),
    };
    let surely_runs =
        !run.lacks_steps && Daemon::of_unit(unit).is_some_and(|it| it.starts_by_itself);
    let is_sure = (reader.is_managed || surely_runs) && change.is_worth_a_warning(run);
    let mut candidate = change.candidate(&RULE, if is_sure { Warning } else { Hint }, run);
    if proposal.is_none() {
        // The cause is that the service has no handler at all.
        candidate = candidate
            .caused_by(format!("{} {unit}", at.file))
            .also_seen_as(change.note("and leaves it stale too"));
    }
    let candidate = candidate
        .message(message)
        .because(change.note(&format!("and {lack}")))
        .pointing_to([reader.explain(task.id, &run.trace)])
        .advice(advice);
    candidate.fix(move |project| {
        let Proposal { texts, caveat } = proposal.as_ref().filter(|_| is_silent)?;
        let task =
            Mapping::at(project, &at).filter(|_| !texts.iter().any(|text| is_templated(text)))?;
        let change = task.add("notify", one_or_list(texts.iter().map(String::as_str)));
        Some(
            task.fix(format!("notify '{}'", texts.join("', '")), vec![change])?
                .for_review_if(caveat.as_ref()),
        )
    })
}

/// The `notify` of a task of the same role whose file needs the same of the unit.
fn like_another_task<'a>(run: &Run<'a>, change: SilentChange<'a>) -> Option<Proposal> {
    let SilentChange { task, reader, .. } = change;
    let is_near = |it: &EventRef<'_>| {
        it.is_task() && it.role == task.role && (it.role.is_some() || it.at.file == task.at.file)
    };
    let is_enough = |other: &EventRef<'a>| {
        let mut meant = run.sent_by(*other).chain([*other]).flat_map(|it| &it.step.handler_effects);
        match reader.needs {
            Remedy::Reload => other.step.paths().any(|it| unit_defined_by(it).is_none()),
            Remedy::Restart => meant.any(|it| it.1.kind == Restarts),
            Remedy::DaemonReload => meant.any(|it| it.1.kind == DaemonReload),
        }
    };
    let named = match reader.evidence {
        Evidence::SameFile(id) | Evidence::Sibling(id) => Some(run.event_ref(id)),
        _ => None,
    };
    let others = named
        .into_iter()
        .chain(run.active_before(task))
        .chain(run.active_after(task))
        .filter(is_near);
    let sibling =
        others.filter(|it| run.renewed_by(*it).any(|it| *it == reader.unit)).find(is_enough)?;
    let texts = sibling.traits()?.notify.as_ref()?.1.clone();
    let caveat =
        side_effect(run, sibling, &reader.unit).or_else(|| foreign_handler(run, task, sibling));
    Some(Proposal { texts, caveat })
}

/// A role or a task file can be used where a handler from outside it is missing, and a notify then
/// ends the run.
fn foreign_handler<'a>(run: &Run<'a>, task: EventRef<'a>, sibling: EventRef<'a>) -> Option<String> {
    let file = &*sibling.at.file;
    let (home, noun) = match file.rsplit_once("tasks/").filter(|_| sibling.role.is_some()) {
        Some((role, _)) => (role, "role"),
        // The similar task always runs too, so each user of the file already needs that handler.
        None if run.logic.implies(task.step.happens, sibling.step.happens) => return None,
        None => (file, "file"),
    };
    let mut handlers = run.sent_by(sibling).flat_map(|it| &it.step.handler_effects);
    handlers
        .any(|(at, _)| !at.file.starts_with(home))
        .then(|| format!("the handler is not in this {noun}, so another playbook may not have it"))
}

/// The gentlest handler that makes the unit load the change.
fn by_handler<'a>(run: &Run<'a>, change: SilentChange<'a>) -> Option<Proposal> {
    let reader = change.reader;
    let enough = run.handlers_at(change.task).filter(|it| {
        it.effect.target.as_ref() == Some(&reader.unit)
            && (it.effect.kind == Restarts
                || (it.effect.kind == Reloads && reader.needs == Remedy::Reload))
    });
    let name = enough.min_by_key(|it| it.effect.kind == Restarts)?.notified_as.as_ref()?;
    let caveat =
        "no similar task notifies this handler, so the service may be restarted by hand on purpose";
    Some(Proposal { texts: vec![name.to_string()], caveat: Some(caveat.into()) })
}

/// What the sibling's handlers do to the host beyond this unit, which the write may not call for.
fn side_effect<'a>(run: &Run<'a>, sibling: EventRef<'a>, unit: &str) -> Option<String> {
    let mut host_effects =
        run.sent_by(sibling).chain([sibling]).flat_map(|step| &step.step.handler_effects);
    if host_effects.any(|(_, effect)| effect.kind == Reboots) {
        return Some("the similar task's handlers also reboot the host".into());
    }
    if let Some(other) = run.renewed_by(sibling).find(|other| ***other != *unit) {
        return Some(format!("the similar task's handlers also restart or reload {other}"));
    }
    let does_more = |notification: &EventRef<'_>| {
        let mut kinds = notification.step.handler_effects.iter().map(|(_, effect)| effect.kind);
        notification.step.handler_effects.is_empty()
            || kinds
                .any(|kind| !matches!(kind, DaemonReload | Probes | Reloads | Restarts | Starts))
    };
    let other = run.sent_by(sibling).find(does_more)?;
    Some(format!(
        "the similar task also notifies '{}', which does more than restart {unit}",
        other.name
    ))
}
