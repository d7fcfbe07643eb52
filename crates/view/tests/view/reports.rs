//! Reports as SVG, HTML and Markdown.

mod hostile;

use flushline::check::{self, Config, RULES, Severity};
use flushline::report::{Request, html, markdown, svg};
use flushline::{MemoryFiles, Scenario};
use roxmltree::Document;

use crate::OPENING_EXAMPLE;
use crate::findings::scenario_of;

/// A bundle's best entry, with its `hosts` file if it has one.
fn open(bundle: &str) -> (MemoryFiles, Request) {
    let files = flushline::unpack(bundle).unwrap();
    let mut scenario = Scenario::default();
    scenario.inventories.extend(files.get("hosts").map(|_| "hosts".to_owned()));
    let request = Request::new(&crate::findings::entry_of(bundle, &files), scenario);
    (files, request)
}

/// One request for each finding.
fn findings(files: &MemoryFiles, run: &Request) -> Vec<Request> {
    let mut request = check::Request::default();
    request.paths.push(run.entry.clone());
    request.scenario = run.scenario.clone();
    request.level = Severity::Hint;
    request.config = Config::load(files, &[], None).unwrap();
    let about = |finding| {
        let mut request = run.clone();
        request.finding = Some(finding);
        request
    };
    flushline::check(files, &request).unwrap().findings.into_iter().map(about).collect()
}

/// Without our own style sheet and script, a page is XML too.
fn markup(report: &str) -> String {
    let mut text = report.trim_start_matches("<!doctype html>\n").to_owned();
    for (start, end) in [("<style>", "</style>"), ("<script type=\"module\">", "</script>")] {
        if let Some(from) = text.find(start) {
            text.replace_range(from..text.find(end).unwrap() + end.len(), "");
        }
    }
    text
}

/// What the picture writes, which leaves out its description.
fn words(picture: &str) -> String {
    let picture = Document::parse(picture).unwrap();
    let texts = picture.descendants().filter(|node| node.has_tag_name("text"));
    let words = texts.flat_map(|text| text.descendants().filter(|it| it.is_text()));
    words.filter_map(|node| node.text()).collect::<Vec<_>>().join(" ")
}

/// A fault at the end of a long run, in which every tenth task notifies.
fn long_run() -> String {
    let task = |number| {
        let notify = if number % 10 == 0 { ", notify: reload" } else { "" };
        format!("    - {{name: Task {number}, command: x{notify}}}\n")
    };
    let tasks: String = (1..=700).map(task).collect();
    format!(
        "- hosts: all\n  tasks:\n{tasks}    - {{name: Last, command: x, notify: restart}}\n    \
         - meta: end_play\n  handlers: [{{name: reload, command: x}}, {{name: restart, command: x}}]"
    )
}

#[test]
fn the_picture_of_the_opening_example() {
    let (files, request) = open(OPENING_EXAMPLE);
    insta::assert_snapshot!(markup(&svg(&files, &request).unwrap()));
}

#[test]
fn the_page_of_an_undecided_flush() {
    let (files, request) = open(include_str!("cases/undecided-flush.txt"));
    let page = markup(&html(&files, &request).unwrap());
    // The policy changes with every edit of the style sheet, and a browser is the judge of it.
    let lines: Vec<_> = page.lines().filter(|line| !line.contains("sha256-")).collect();
    insta::assert_snapshot!(lines.join("\n"));
}

#[test]
fn the_markdown_of_runs_and_findings() {
    let (files, run) = open(OPENING_EXAMPLE);
    let mut reports = vec![markdown(&files, &run).unwrap()];
    reports.push(markdown(&files, &findings(&files, &run)[0]).unwrap());
    for case in [include_str!("cases/hosts-disagree.txt"), include_str!("cases/broken-yaml.txt")] {
        let (files, mut request) = open(case);
        request.bundle = Some(case.to_owned());
        request.link = Some("https://example.org/(play)/#v1.abc".to_owned());
        reports.push(markdown(&files, &request).unwrap());
    }
    insta::assert_snapshot!(reports.join("\n════════\n\n"));
}

#[test]
fn every_rule_has_a_report_in_every_format() {
    for rule in RULES {
        let (files, mut run) = open(rule.failing);
        run.scenario = scenario_of(rule.failing);
        let is_own = |it: &Request| it.finding.as_ref().is_some_and(|it| it.rule == rule.name);
        let request = findings(&files, &run).into_iter().find(is_own).expect(rule.name);
        let page = markup(&html(&files, &request).unwrap());
        let page = Document::parse(&page).unwrap();
        let ids: Vec<_> = page.descendants().filter_map(|it| it.attribute("id")).collect();
        for target in page.descendants().filter_map(|it| it.attribute("href")) {
            assert_eq!(ids.iter().filter(|id| **id == &target[1..]).count(), 1, "{target}");
        }
        assert!(page.input_text().contains(rule.name));
        assert!(words(&svg(&files, &request).unwrap()).contains(rule.name));
        assert!(markdown(&files, &request).unwrap().contains(rule.name));
    }
}

#[test]
fn a_long_run_stays_small_and_keeps_its_fault_unless_all_is_asked_for() {
    let (files, mut request) = open(&long_run());
    let picture = svg(&files, &request).unwrap();
    assert!(picture.len() < 60_000, "{}", picture.len());
    assert!(words(&picture).contains("meta: end_play"));
    let page = html(&files, &request).unwrap();
    assert!(page.matches("<details").count() < 510);
    assert!(page.contains("left out to keep this file small"));

    request.all = true;
    assert!(words(&svg(&files, &request).unwrap()).contains("Task 351"));
    assert!(!html(&files, &request).unwrap().contains("left out to keep this file small"));
}

#[test]
fn a_link_must_be_a_web_address() {
    let (files, mut request) = open(OPENING_EXAMPLE);
    request.link = Some("javascript:alert(1)".to_owned());
    for write in [svg, html, markdown] {
        assert!(write(&files, &request).unwrap_err().to_string().contains("https://"));
    }
}
