//! What a fuzzer calls: each target takes any bytes, and may do anything but panic or hang.
//!
//! This crate is internal to flushline and has no stable API.

mod seeds;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use flushline::check::{Config, Request, Severity};
use flushline::share::Link;
use flushline::{MemoryFiles, Scenario, report, share};
use flushline_report::text;
use flushline_source::bundle::Bundle;
use flushline_source::yaml;
use flushline_view::{Setup, arguments};

pub struct Target {
    pub name: &'static str,
    /// Says whether the input got as far as a result.
    pub feed: fn(&[u8]) -> bool,
    /// Inputs to start from, taken from the repository's own cases.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: [Target; 8] = [
    Target { name: "yaml", feed: yaml, seeds: seeds::files_of_yaml },
    Target { name: "expression", feed: expression, seeds: seeds::expressions },
    Target { name: "inventory", feed: inventory, seeds: seeds::inventories },
    Target { name: "settings", feed: settings, seeds: seeds::settings },
    Target { name: "log", feed: log, seeds: seeds::logs },
    Target { name: "link", feed: link, seeds: seeds::links },
    Target { name: "project", feed: project, seeds: seeds::projects },
    Target { name: "share", feed: sharing, seeds: seeds::projects },
];

const PLAY: &str =
    "- hosts: all\n  tasks: [{command: x, notify: h}]\n  handlers: [{name: h, command: x}]\n";

fn decoded(bytes: &[u8]) -> String {
    flushline::decode(bytes).unwrap_or_default()
}

fn is_traced(files: &MemoryFiles, Setup { entry, scenario }: &Setup) -> bool {
    let trace = flushline::trace_by_kind(files, entry, scenario);
    trace.is_ok_and(|trace| !text::render(&trace, &text::Options::default()).is_empty())
}

fn plain(entry: &str) -> Setup {
    Setup { entry: entry.into(), scenario: Scenario::default() }
}

/// The files of a case, and how its preamble says to run them.
fn unbundled(text: &str) -> Option<(MemoryFiles, Setup)> {
    let bundle = Bundle::parse(text)?;
    let setup = arguments::parse(&arguments::in_preamble(bundle.preamble)?.replace(" -f 1", ""));
    Some((bundle.files.into_iter().collect(), setup.ok()?))
}

fn yaml(bytes: &[u8]) -> bool {
    let text = decoded(bytes);
    _ = (flushline::unpack(&text), yaml::parse_restricted(&text));
    yaml::parse(&text).is_ok()
}

/// As a condition and as a template of Ansible, before and after 2.19, and as one of Salt.
fn expression(bytes: &[u8]) -> bool {
    let text = decoded(bytes);
    let vars = "{a: [1, b, {c: 2.5}], d: {e: f g, h: [3]}, s: '{{ d.e }}', u: '{{ ansible_x }}'}";
    let playbook = format!(
        "- hosts: all\n  vars: {vars}\n  tasks:\n  - ignore_errors: true\n    debug:\n      \
         msg: >-\n        {{{{ {0} }}}}\n  - command: x\n    when: >-\n      {0}\n",
        text.replace('\n', " ")
    );
    let states = format!("{{% set a = [1] %}}a: {{test.nop: [{{name: \"{{{{ {text} }}}}\"}}]}}");
    let files = [("site.yml", playbook), ("site.sls", states)].into_iter().collect();
    let on =
        |release| Setup { scenario: Scenario::default().on_release(release), ..plain("site.yml") };
    [on("2.18"), on("2.22"), plain("site.sls")].map(|setup| is_traced(&files, &setup))[0]
}

/// The first line is also taken as a pattern of hosts.
fn inventory(bytes: &[u8]) -> bool {
    let text = decoded(bytes);
    let files = [("site.yml", PLAY), ("hosts", &text)].into_iter().collect();
    let mut setup = plain("site.yml");
    setup.scenario.inventories.push("hosts".into());
    let is_read = is_traced(&files, &setup);
    setup.scenario.limit = text.lines().next().map(|line| line.trim_start_matches('#').into());
    is_traced(&files, &setup) || is_read
}

fn settings(bytes: &[u8]) -> bool {
    let text = decoded(bytes);
    let with = |name| [("site.yml", PLAY), (name, &text)].into_iter().collect::<MemoryFiles>();
    let (mut request, files) = (Request::default(), with("flushline.yml"));
    let is_checked = Config::load(&files, &[], None).is_ok_and(|config| {
        request.config = config;
        flushline::check(&files, &request).is_ok()
    });
    is_traced(&with("ansible.cfg"), &plain("site.yml")) || is_checked
}

fn log(bytes: &[u8]) -> bool {
    let Some((files, Setup { entry, scenario })) = unbundled(&decoded(bytes)) else { return false };
    let log = files.get("log").cloned().unwrap_or_default();
    let reading = flushline::read_log(&files, &entry, &scenario, &log);
    reading.is_ok_and(|reading| flushline::again(&files, &entry, &reading.scenario).is_ok())
}

/// As an address, and as the body of one, as no mutation gets past the checksum.
fn link(bytes: &[u8]) -> bool {
    _ = Link::read(&decoded(bytes));
    let stream = miniz_oxide::deflate::compress_to_vec_zlib(bytes, 0);
    let mut frame = [&(stream.len() as u32).to_be_bytes()[1..], &stream].concat();
    frame.resize((frame.len() + 1).next_multiple_of(3), 0);
    let Ok(link) = Link::read(&format!("v1.{}", URL_SAFE_NO_PAD.encode(frame))) else {
        return false;
    };
    _ = link.fragment().map(|again| assert_eq!(Link::read(&again).as_ref(), Ok(&link)));
    is_traced(&link.files, &link.setup)
}

fn project(bytes: &[u8]) -> bool {
    let Some((files, setup)) = unbundled(&decoded(bytes)) else { return false };
    let mut request = Request::default();
    (request.level, request.fixes) = (Severity::Hint, true);
    _ = flushline::check(&files, &request);
    let model = report::Request::new(&setup.entry, setup.scenario.clone());
    _ = [report::svg, report::html, report::markdown].map(|write| write(&files, &model));
    is_traced(&files, &setup)
}

fn sharing(bytes: &[u8]) -> bool {
    let Some((files, setup)) = unbundled(&decoded(bytes)) else { return false };
    flushline::share(&files, &share::Request::new(&setup.entry, setup.scenario)).is_ok()
}
