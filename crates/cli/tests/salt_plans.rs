//! What a Salt plan says where real Salt has no one answer, because grains or pillar data are unknown.
#![cfg(test)]

use flushline::plan::{self, Plan, PlanVerdict, Request};
use flushline::{Error, MemoryFiles, Scenario, Session};

const WATCHED: &str = "
/etc/app/app.conf:
  file.managed: [source: 'salt://app.j2', template: jinja]
app:
  service.running: [watch: [file: /etc/app/app.conf]]
";
const BRANCHES: &str = "\
host {{ grains.fqdn }}
{% if grains.mem_total > 8 %}big{% else %}small{% endif %}
limits
{% if pillar.tls %}secure{% endif %}
last
";

type Project<'a> = [(&'a str, &'a str)];

/// Plans the replacement of one text by another in all files.
fn plan_with(
    files: &Project<'_>,
    (from, to): (&str, &str),
    request: &Request,
) -> Result<Plan, Error> {
    let (old, mut new) = (MemoryFiles::from_iter(files.iter().copied()), MemoryFiles::default());
    for (path, text) in files {
        new.insert(path, text.replace(from, to));
    }
    plan::plan(&old, &new, request)
}

fn plan_of(files: &Project<'_>, edit: (&str, &str)) -> Plan {
    plan_with(files, edit, &Request::new(files[0].0, Scenario::default())).unwrap()
}

fn of_template(template: &str, edit: (&str, &str)) -> Plan {
    plan_of(&[("app.sls", WATCHED), ("app.j2", template)], edit)
}

/// What the edit does to services.
fn services(plan: &Plan) -> Vec<String> {
    let own = plan.changes.services.iter().filter(|it| !it.every_run);
    own.map(|it| {
        let guard = it.guard.as_ref().map(|guard| format!(" if {guard}")).unwrap_or_default();
        format!("{:?} {} on {}{guard}", it.action, it.unit, it.hosts.join(", "))
    })
    .collect()
}

#[test]
fn an_edit_in_a_branch_of_a_template_has_its_condition() {
    let restart = |edit| services(&of_template(BRANCHES, edit)).concat();
    assert_eq!(restart(("big", "huge")), "Restart app on minion if grains.mem_total > 8");
    assert_eq!(restart(("small", "tiny")), "Restart app on minion if grains.mem_total <= 8");
    assert_eq!(restart(("secure", "safe")), "Restart app on minion if pillar.tls");
    assert_eq!(restart(("last", "end")), "Restart app on minion");
}

#[test]
fn independent_branches_stay_apart() {
    let plan = of_template(BRANCHES, ("last", "end"));
    let after = plan.changes.files[0].after.as_deref().unwrap();
    assert_eq!((after.matches("big").count(), after.matches("secure").count()), (1, 1), "{after}");
}

#[test]
fn an_unknown_stays_the_same_when_lines_move_and_not_when_its_input_changes() {
    let template = "id {{ salt['cmd.run']('one') }} {{ pillar[grains.host] }}\n";
    assert_eq!(of_template(template, ("id ", "{#\n#}id ")).verdict(), PlanVerdict::NoChange);
    assert_eq!(
        services(&of_template(template, ("one", "two"))),
        ["Restart app on minion if (the value of salt.cmd.run('two') changes)"]
    );
}

#[test]
fn an_edit_that_no_rendered_case_shows_is_no_all_clear() {
    let many: String =
        (0..9).map(|it| format!("{{% if pillar.k{it} %}}{it}{{% endif %}}")).collect();
    let templates = [
        "{% for it in pillar.names %}{{ it }}{% if not loop.last %}one{% endif %}{% endfor %}",
        "{% set it = pillar.settings %}{% do it.update({'key': 'one'}) %}{{ it }}",
        "{% if salt['pillar.get']('tls', false) %}one{% endif %}",
        "{% if grains.get('roles', []) %}one{% endif %}",
        "{% if grains.id.startswith('web') %}one{% endif %}",
        &format!("{{% if not pillar.first %}}one{{% endif %}}{many}"),
    ];
    for template in templates {
        let verdict = of_template(template, ("one", "two")).verdict();
        assert_ne!(verdict, PlanVerdict::NoChange, "{template}");
    }
}

#[test]
fn the_other_side_of_a_branch_of_an_sls_file_is_a_gap_that_any_edit_reaches() {
    let sls = "{% if grains.small %}\nidle: test.nop\n{% else %}\n/etc/a:\n  file.managed: [source: 'salt://a']\n{% endif %}";
    let [old, new] = ["one", "two"].map(|it| MemoryFiles::from_iter([("app.sls", sls), ("a", it)]));
    let request = Request::new("app.sls", Scenario::default());
    assert!(plan::is_reached(
        &Session::new(&old),
        &Session::new(&new),
        "app.sls",
        &request.scenario
    ));
    assert_eq!(plan::plan(&old, &new, &request).unwrap().verdict(), PlanVerdict::Unproven);
}

#[test]
fn a_check_is_the_same_unknown_in_both_revisions() {
    let sls = WATCHED.replace("template: jinja", "unless: pgrep backup");
    let files = [("app.sls", &*sls), ("app.j2", "one")];
    assert_eq!(
        plan_of(&files, ("/etc/app/app.conf:", "\n\n/etc/app/app.conf:")).verdict(),
        PlanVerdict::NoChange
    );
    assert_eq!(
        services(&plan_of(&files, ("one", "two"))),
        ["Restart app on minion if not succeeds('pgrep backup')"]
    );
}

#[test]
fn a_new_archive_is_unpacked_for_certain_only_if_salt_is_told_to() {
    let sls = "
/opt/app:
  archive.extracted: [source: 'https://example.org/app-1.tgz', source_hash: sha256=1a]
app:
  service.running: [watch: [archive: /opt/app]]";
    let restart = |sls: &str| services(&plan_of(&[("app.sls", sls)], ("1", "2"))).concat();
    assert_eq!(
        restart(sls),
        "Restart app on minion if (the new archive has a file that /opt/app lacks)"
    );
    assert_eq!(
        restart(&sls.replace("1a]", "1a, source_hash_update: true]")),
        "Restart app on minion"
    );
}

#[test]
fn the_targets_of_top_files_stand_for_minions_and_the_chain_names_the_pillar_key() {
    let files = [
        ("salt/top.sls", "base: {'*': [base], 'web*': [app], db1: [app]}"),
        ("salt/base.sls", "vim: pkg.installed"),
        ("salt/app.sls", WATCHED),
        ("salt/app.j2", "{{ pillar.app.port }}"),
        ("pillar/top.sls", "base: {'*': [app]}"),
        ("pillar/app.sls", "app:\n  name: shop\n  port: 80"),
    ];
    assert_eq!(plan_of(&files, ("80", "81")).verdict(), PlanVerdict::Unproven);

    let mut request = Request::new("salt/top.sls", Scenario::default());
    request.scenario.pillar_root = Some("pillar".into());
    let plan = plan_with(&files, ("80", "81"), &request).unwrap();
    assert_eq!(services(&plan), ["Restart app on web*, db1"]);
    let restart = &plan.changes.services[0];
    assert_eq!(restart.at_once, 2);
    assert_eq!(restart.because[0].to_string(), "pillar/app.sls:3: pillar.app.port: 80 → 81");
    // The minion of a new target has had what `*` gives.
    let plan = plan_with(&files, ("db1:", "'mail*': [base], db1:"), &request).unwrap();
    assert_eq!(plan.verdict(), PlanVerdict::NoChange);
}

#[test]
fn show_changes_withholds_the_diff() {
    let sls = "/etc/a:\n  file.managed: [contents: sesame, show_changes: false]";
    let plan = plan_of(&[("app.sls", sls)], ("sesame", "barley"));
    assert!(plan.changes.files[0].withheld.is_some());
    assert!(!format!("{:?}", plan.changes).contains("barley"));
}

#[test]
fn an_orchestration_is_refused() {
    let files = [("deploy.sls", "web:\n  salt.state: [tgt: '*', sls: app]")];
    let error = plan_with(&files, ("", ""), &Request::new("deploy.sls", Scenario::default()));
    assert!(error.unwrap_err().to_string().starts_with("'deploy.sls' is an orchestration"));
}

#[test]
fn without_a_top_file_the_entries_are_the_files_that_no_other_includes() {
    let files = MemoryFiles::from_iter([
        ("app/init.sls", "include: [app.stop]\napp:\n  pkg.installed: []"),
        ("app/stop.sls", "old:\n  service.dead: []"),
        ("app/extra.sls", "extra:\n  pkg.installed: []"),
        ("app/rollout.sls", "web:\n  salt.state: [tgt: '*', sls: app]"),
        ("test/salt/top.sls", "base: {'*': [app]}"),
    ]);
    assert_eq!(plan::entries(&Session::new(&files)), ["app/init.sls", "app/extra.sls"]);
}
