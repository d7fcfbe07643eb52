//! Reduction and redaction, from a project as text to what goes out.
#![cfg(test)]

mod secrets;

use flushline::check::{self, Config, Finding, RULES, Severity};
use flushline::share::{Link, Request, Scope, Shared};
use flushline::{Files, MemoryFiles, Scenario};
use flushline_source::bundle::Bundle;

/// A bundle with an `args:` line, as the rules have them.
struct Case {
    files: MemoryFiles,
    request: Request,
}

impl Case {
    fn new(text: &str) -> Self {
        let bundle = Bundle::parse(text).unwrap();
        let line = bundle.preamble.lines().find_map(|it| it.strip_prefix("args: ")).unwrap();
        let (words, mut scenario) = (shlex::split(line).unwrap(), Scenario::default());
        for pair in words[1..].chunks(2) {
            let value = pair[1].clone();
            match &*pair[0] {
                "-i" => scenario.inventories.push(value),
                "-e" => scenario.extra_vars.push(value),
                "-l" => scenario.limit = Some(value),
                "--assume" => scenario.assumptions.push(value.parse().unwrap()),
                "--pillar" => scenario.pillar = Some(value),
                "--given" => scenario.givens.push(value),
                "--seen" => scenario.seen.push(value.parse().unwrap()),
                "--play-hosts" => {
                    scenario.stand_ins.push(value.split(',').map(Into::into).collect())
                }
                "--ansible-version" => scenario.ansible_version = Some(value),
                other => panic!("{other}"),
            }
        }
        Self { files: bundle.to_files(), request: Request::new(&words[0], scenario) }
    }

    fn findings(&self) -> Vec<Finding> {
        findings(&self.files, &self.request.entry, &self.request.scenario)
    }

    fn run(&self) -> Shared {
        flushline::share(&self.files, &self.request).unwrap()
    }

    fn reduced(&self, finding: &Finding) -> Shared {
        let mut request = self.request.clone();
        (request.finding, request.scope) = (Some(finding.clone()), Scope::Finding);
        flushline::share(&self.files, &request).unwrap()
    }
}

fn findings(files: &dyn Files, entry: &str, scenario: &Scenario) -> Vec<Finding> {
    let mut request = check::Request::default();
    (request.paths, request.scenario) = (vec![entry.into()], scenario.clone());
    request.config = Config::load(files, &request.paths, None).unwrap();
    request.level = Severity::Hint;
    flushline::check(files, &request).unwrap().findings
}

/// Its warnings, but for the one that every template of Salt gets.
fn surprises(shared: &Shared) -> Vec<&str> {
    let is_salt = flushline::salt::is_entry(&shared.entry);
    let texts = shared.warnings.iter().map(|it| it.text.as_str());
    texts.filter(|it| !(is_salt && it.ends_with("goes out as it is written"))).collect()
}

fn told(shared: &Shared) -> String {
    let place = |at: &Option<flushline::Location>| {
        at.as_ref().map_or_else(String::new, |at| format!("{at}: "))
    };
    let warnings =
        shared.warnings.iter().map(|it| format!("warning: {}{}\n", place(&it.at), it.text));
    format!(
        "{:?}\n{}\n{}",
        shared.left_behind,
        warnings.collect::<String>(),
        shared.bundle().unwrap()
    )
}

#[test]
fn the_example_of_each_rule_keeps_its_finding() {
    for rule in RULES {
        let case = Case::new(rule.failing);
        let old = case.findings().into_iter().find(|it| it.rule == rule.name).unwrap();
        let shared = case.reduced(&old);
        assert_eq!(surprises(&shared), [""; 0], "{}", rule.name);

        let fragment = shared.link().fragment().unwrap();
        assert!(fragment.len() < 1_000, "{}", rule.name);
        let link = Link::read(&fragment).unwrap();
        let found = findings(&link.files, &link.setup.entry, &link.setup.scenario);
        let new = &found[link.selection.finding.unwrap().find(&found).unwrap()];
        let gist = |it: &Finding| {
            let files: Vec<_> = it.because.iter().map(|it| it.at.file.clone()).collect();
            (it.rule.clone(), it.severity, it.name.clone(), files)
        };
        assert_eq!(gist(new), gist(&old));
    }
}

#[test]
fn a_whole_run_keeps_its_findings_on_their_lines() {
    for rule in RULES {
        let case = Case::new(rule.failing);
        let (shared, places) = (case.run(), |all: &[Finding]| {
            all.iter().map(|it| (it.rule.clone(), it.at.clone())).collect::<Vec<_>>()
        });
        assert_eq!(places(&shared.findings), places(&case.findings()), "{}", rule.name);
        assert_eq!(surprises(&shared), [""; 0], "{}", rule.name);
    }
}

/// Each case is shared whole, and then cut down to its first finding.
#[test]
fn cases() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/share/cases");
    for file in std::fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()) {
        let case = Case::new(&std::fs::read_to_string(&file).unwrap());
        let reduced = case.findings().first().map(|it| told(&case.reduced(it))).unwrap_or_default();
        let text = format!("{}\n======== the first finding\n{reduced}", told(&case.run()));
        let text = text.replace(env!("CARGO_PKG_VERSION"), "VERSION");
        insta::assert_snapshot!(file.file_stem().unwrap().to_str(), text);
    }
}
