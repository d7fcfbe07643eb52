//! Whatever a user calls a play, a task, a handler or a file, it stays text.

use std::collections::BTreeSet;

use flushline::MemoryFiles;
use flushline::report::{Format, Request, html, markdown, svg};
use flushline::share::Deploy;
use pulldown_cmark::{Event, Options, Parser, Tag};
use roxmltree::Document;

use super::{findings, markup, open, words};

/// Each as YAML has it between double quotes, and as a reader must see it.
const NAMES: [(&str, &str); 14] = [
    ("<script>x()</script>", "<script>x()</script>"),
    (r#"\"><img onerror=x()>"#, "\"><img onerror=x()>"),
    ("]]> <!-- &amp;", "]]> <!-- &amp;"),
    ("</style></title>", "</style></title>"),
    ("`a` ``` b`", "`a` ``` b`"),
    ("a | b | c", "a | b | c"),
    ("![a](b) [c](d)", "![a](b) [c](d)"),
    ("**a** _b_ ~~c~~ $d$", "**a** _b_ ~~c~~ $d$"),
    ("# 1. > - a", "# 1. > - a"),
    (r"a\n\n# b\\", r"a  # b\"),
    (r"\e[2J\0\a", r"\u{1b}[2J\u{0}\u{7}"),
    (r"a\r\x9b", r"a\r\u{9b}"),
    (r"\u202eabc", r"\u{202e}abc"),
    (r"a\uffff", r"a\u{ffff}"),
];

/// The run and its findings, with the name wherever a report may tell of it.
fn requests(name: &str) -> (MemoryFiles, Vec<Request>) {
    let (files, mut run) = open(&format!(
        r#"-- <b>`a|*b*.yml --
- name: "{name}"
  hosts: all
  gather_facts: false
  vars: {{value: "{name}"}}
  tasks:
    - {{name: "{name}", command: x, notify: ["{name}"]}}
    - {{name: Stop, service: {{name: "{name}", state: stopped}}}}
  roles: [{{role: app, when: "value == '<i>`'"}}]
-- roles/app/handlers/main.yml --
- {{name: "{name}", command: x}}
-- hosts --
<u>`_h_
"#
    ));
    run.link = Some("https://example.org/\"><a (b)".to_owned());
    let mut requests = findings(&files, &run);
    assert!(!requests.is_empty(), "{name}");
    requests.push(run);
    (files, requests)
}

/// Each element, and each attribute of one.
fn vocabulary(markup: &str) -> BTreeSet<String> {
    let document = Document::parse(markup).unwrap();
    let elements = document.descendants().filter(|node| !node.is_text());
    let names = elements.flat_map(|node| {
        let attributes = node.attributes().map(|it| it.name().to_owned());
        attributes.chain([format!("{:?} {}", node.node_type(), node.tag_name().name())])
    });
    names.collect()
}

fn assert_printable(report: &str) {
    assert!(!report.contains(|it: char| (it.is_control() && it != '\n') || it == '\u{202e}'));
}

#[test]
fn in_a_picture() {
    let (files, tame) = requests("tame");
    let known = tame.iter().flat_map(|it| vocabulary(&svg(&files, it).unwrap())).collect();
    for (name, shown) in NAMES {
        let (files, requests) = requests(name);
        for picture in requests.iter().map(|it| svg(&files, it).unwrap()) {
            assert_printable(&picture);
            assert_eq!(vocabulary(&picture).difference(&known).next(), None, "{name}");
            assert!(words(&picture).contains(shown), "{name}: {}", words(&picture));
        }
    }
    assert!(!known.iter().any(|it| it.ends_with("script") || it.starts_with("on")));
}

#[test]
fn in_a_page() {
    let (files, tame) = requests("tame");
    let known = tame.iter().flat_map(|it| vocabulary(&markup(&html(&files, it).unwrap())));
    let known = known.collect();
    for (name, shown) in NAMES {
        let (files, requests) = requests(name);
        for page in requests.iter().map(|it| markup(&html(&files, it).unwrap())) {
            assert_printable(&page);
            assert_eq!(vocabulary(&page).difference(&known).next(), None, "{name}");
            let page = Document::parse(&page).unwrap();
            let names = page.descendants().filter(|it| it.attribute("class") == Some("name"));
            assert_eq!(names.filter(|it| it.text() == Some(shown)).count(), 3, "{name}");
        }
    }
}

#[test]
fn in_markdown() {
    for (name, shown) in NAMES {
        let (files, requests) = requests(name);
        for mut request in requests {
            request.bundle = Some(format!("```\n</details>\n{shown}\u{1b}"));
            let report = markdown(&files, &request).unwrap();
            assert_printable(&report);
            let (mut text, mut structure) = (String::new(), Vec::new());
            for event in Parser::new_ext(&report, Options::all()) {
                match event {
                    Event::Code(piece) => text += &piece,
                    Event::Text(_) | Event::End(_) => {}
                    Event::Start(Tag::Paragraph | Tag::Item | Tag::HtmlBlock) => {}
                    Event::Start(Tag::Heading { .. }) => structure.push("heading".to_owned()),
                    Event::Start(Tag::Strong) => structure.push("caption".to_owned()),
                    Event::Start(Tag::List(_)) => structure.push("list".to_owned()),
                    Event::Start(Tag::CodeBlock(_)) => structure.push("code".to_owned()),
                    Event::Start(Tag::Link { dest_url, .. }) => structure.push(dest_url.into()),
                    Event::Html(piece) => structure.push(piece.trim().to_owned()),
                    other => panic!("{other:?} in {report}"),
                }
            }
            assert!(text.contains(shown), "{name}: {report}");
            assert_eq!(
                structure.join(" "),
                "heading caption list caption list caption list code https://example.org/\"%3E%3Ca%20%28b%29 \
                 <details><summary>Files</summary> code </details>",
                "{report}"
            );
        }
    }
}

#[test]
fn in_a_plan() {
    let reports = |name: &str| {
        let [old, new] = ["old", name].map(|value| {
            let play = format!(
                r#"- hosts: all
  vars: {{value: "{value}"}}
  tasks: [{{name: "{name}", copy: {{content: "{{{{ value }}}}", dest: "/etc/{name}"}}, notify: h}}]
  handlers: [{{name: h, service: {{name: "{name}", state: restarted}}}}]"#
            );
            MemoryFiles::from_iter([("site.yml", play)])
        });
        let request = flushline::plan::Request::new("site.yml", flushline::Scenario::default());
        let plan = flushline::plan(&old, &new, &request).unwrap();
        let deploy = Deploy { old: &old, new: &new, request: &request };
        [Format::Svg, Format::Html]
            .map(|it| markup(&deploy.report(&plan, None, None, false, it).unwrap()))
    };
    // A chain marks up what stands between backticks.
    let known: BTreeSet<_> = reports("`tame`").iter().flat_map(|it| vocabulary(it)).collect();
    assert!(known.contains("Element ins"));
    for (name, _) in NAMES {
        for report in reports(name) {
            assert_printable(&report);
            assert_eq!(vocabulary(&report).difference(&known).next(), None, "{name}");
        }
    }
}
