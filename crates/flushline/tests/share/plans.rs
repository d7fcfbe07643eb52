//! A plan in a link and in reports.

use flushline::plan::{Plan, PlanVerdict, Request};
use flushline::report::Format;
use flushline::share::{Deploy, Link, Redactor, Shared};
use flushline::{Error, MemoryFiles};
use flushline_view::plan::PlanSummary;

use super::Case;

/// Two revisions from one bundle. A line that starts with `<` is old, and one with `>` is new.
pub(super) struct Edit {
    pub old: MemoryFiles,
    pub new: MemoryFiles,
    pub request: Request,
}

impl Edit {
    pub(super) fn new(text: &str) -> Self {
        let side = |own, other| {
            let lines = text.split_inclusive('\n').filter(|it| !it.starts_with(other));
            Case::new(&lines.map(|it| it.strip_prefix(own).unwrap_or(it)).collect::<String>())
        };
        let (old, new) = (side('<', '>'), side('>', '<'));
        let request = Request::new(&new.request.entry, new.request.scenario);
        Self { old: old.files, new: new.files, request }
    }

    fn deploy(&self) -> Deploy<'_> {
        Deploy { old: &self.old, new: &self.new, request: &self.request }
    }

    fn redacted(&self) -> Result<Shared, Error> {
        self.deploy().share(Some(&mut Redactor::new(false)))
    }

    /// The link, and then each report.
    pub(super) fn all_that_goes_out(&self, mut redactor: Option<Redactor>) -> Vec<String> {
        let shared = self.deploy().share(redactor.as_mut()).unwrap();
        let link = format!("{:?}", Link::read(&shared.link().fragment().unwrap()).unwrap());
        [link].into_iter().chain(self.reports(redactor.as_ref())).collect()
    }

    fn reports(&self, redactor: Option<&Redactor>) -> [String; 3] {
        let plan = flushline::plan(&self.old, &self.new, &self.request).unwrap();
        [Format::Svg, Format::Html, Format::Markdown].map(|format| {
            let report = self.deploy().report(&plan, redactor, None, true, format).unwrap();
            // The hashes of the style sheet and the script may have any letters.
            report.lines().filter(|it| !it.contains("'sha256-")).collect()
        })
    }
}

fn plan_of(shared: &Shared) -> Plan {
    let link = Link::read(&shared.link().fragment().unwrap()).unwrap();
    let (deployed, mut request) =
        (link.deployed.unwrap(), Request::new(&link.setup.entry, link.setup.scenario));
    (request.deployed_with, request.set) = (deployed.entry, deployed.set);
    let plan = flushline::plan(&deployed.files, &link.files, &request).unwrap();
    assert_eq!(link.verdict.plan, Some(plan.verdict()));
    plan
}

/// A play that renders `app.j2` and restarts a service, with more files after it.
fn rendering(more: &str) -> Edit {
    Edit::new(&format!(
        "args: site.yml -i web1,web2
-- site.yml --
- hosts: all
  tasks:
    - {{name: Render, template: {{src: app.j2, dest: /etc/app/app.conf}}, notify: restart app}}
  handlers:
    - {{name: restart app, service: {{name: app, state: restarted}}}}
{more}"
    ))
}

#[test]
fn both_revisions_get_the_same_stand_ins_and_keep_their_template() {
    let edit = rendering(
        "-- group_vars/all.yml --
client: Contoso
<port: 4712
>port: 4711
-- templates/app.j2 --
client = {{ client }} Contoso
port = {{ port }}
-- templates/unread.j2 --
Fabrikam
",
    );
    let shared = edit.redacted().unwrap();
    let paths: Vec<_> = shared.files.iter().map(|it| it.0).collect();
    assert_eq!(paths, ["group_vars/all.yml", "site.yml", "templates/app.j2"]);
    let plan = plan_of(&shared);
    let file = &plan.changes.files[0];
    // Numbers keep their order across the two revisions.
    assert_eq!(file.before.as_deref(), Some("client = Word1 Word1\nport = 50002\n"));
    assert_eq!(file.after.as_deref(), Some("client = Word1 Word1\nport = 50001\n"));
    assert!(PlanSummary::new(&plan).headline.to_string().starts_with("app restarts on"));
    assert!(shared.bundle().unwrap_err().text.contains("only one revision"));
}

#[test]
fn an_edit_of_a_comment_counts_in_the_copy_as_it_does_on_the_hosts() {
    for (comment, verdict) in
        [("# NAME", PlanVerdict::Changes), ("{# NAME #}", PlanVerdict::NoChange)]
    {
        let [old, new] = ["Contoso", "Fabrikam"].map(|name| comment.replace("NAME", name));
        let edit = rendering(&format!("-- templates/app.j2 --\n<{old}\n>{new}\nport = 80\n"));
        assert_eq!(plan_of(&edit.redacted().unwrap()).verdict(), verdict, "{comment}");
    }
}

#[test]
fn a_copy_whose_plan_would_differ_is_refused_and_the_reports_show_the_real_plan() {
    // Both stand-ins have the same length.
    let edit = rendering(
        "-- group_vars/all.yml --\n<client: Contoso\n>client: Fabrikam
-- templates/app.j2 --\nsize = {{ client | length }}\n",
    );
    assert!(edit.redacted().unwrap_err().text.contains("a redacted copy cannot reproduce it"));
    let mut redactor = Redactor::new(false);
    edit.deploy().teach(&mut redactor).unwrap();
    for report in edit.reports(Some(&redactor)) {
        assert!(report.replace('\u{a0}', " ").contains("+ size = 8"), "{report}");
        assert!(!report.contains("Contoso") && !report.contains("Fabrikam"), "{report}");
    }
    assert_eq!(plan_of(&edit.deploy().share(None).unwrap()).verdict(), PlanVerdict::Changes);
}

#[test]
fn set_and_deployed_with_travel() {
    let mut edit = rendering("-- templates/app.j2 --\n{{ client | default('none') }}\n");
    edit.old.insert("install.yml", edit.old.get("site.yml").unwrap().clone());
    edit.request.deployed_with = Some("install.yml".into());
    edit.request.set.push("client=Contoso".into());
    let shared = edit.redacted().unwrap();
    let deployed = shared.deployed.as_ref().unwrap();
    assert_eq!(deployed.entry.as_deref(), Some("install.yml"));
    assert_eq!(deployed.set, ["client=Word1"]);
    assert_eq!(plan_of(&shared).changes.files[0].after.as_deref(), Some("Word1\n"));
}

#[test]
fn a_report_withholds_and_masks_what_the_terminal_does() {
    let edit = Edit::new(
        "args: site.yml
-- site.yml --
- hosts: all
  tasks:
<    - {name: Shown, copy: {content: 'password = nginx', dest: /etc/a}}
>    - {name: Shown, copy: {content: 'password = redis', dest: /etc/a}}
    - {name: Hidden, template: {src: b.j2, dest: /etc/b}, diff: false}
-- b.j2 --
<apache2
>haproxy
",
    );
    let mut redactor = Redactor::new(false);
    edit.deploy().teach(&mut redactor).unwrap();
    let [_, _, markdown] = edit.reports(Some(&redactor));
    assert!(markdown.contains(" → "), "{markdown}");
    assert!(markdown.contains("+ password = ***") && !markdown.contains("redis"), "{markdown}");
    for report in edit.reports(Some(&redactor)).into_iter().chain(edit.reports(None)) {
        assert!(report.contains("is not shown") && !report.contains("haproxy"), "{report}");
    }
}

#[test]
fn a_glob_that_matches_nothing_does_so_in_the_copy() {
    let edit = Edit::new(
        "args: site.yml
-- site.yml --
- hosts: all
  tasks:
    - {copy: {src: '{{ item }}', dest: /etc/keys/}, with_fileglob: 'keys/*.pub'}
-- keys/README --
Put the keys here.
",
    );
    for shared in [edit.redacted(), edit.deploy().share(None)] {
        assert_eq!(plan_of(&shared.unwrap()).verdict(), PlanVerdict::NoChange);
    }
}
