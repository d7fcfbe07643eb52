//! The format of links: those that are out there, and seeded properties.
#![cfg(test)]

mod properties;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use flushline::check::Request;
use flushline_view::link::{
    Deployed, Fault, FindingMark, Link, MAX_BYTES, Site, StepMark, Verdict,
};
use flushline_view::{StepId, Timeline};

/// Written from the crate's README with another zlib. Links are only ever added to this file.
const RELEASED: &str = include_str!("released.txt");
const EXAMPLE: &str = include_str!("../../../../www/examples/inherited-condition.txt");

fn released(name: &str) -> &'static str {
    RELEASED.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')).unwrap()
}

/// A link with any body, in which `|` parts the fields and `;` ends a record.
fn forged(body: &str) -> String {
    let byte = |it| match it {
        b'|' => 0xFE,
        b';' => 0xFF,
        other => other,
    };
    let body: Vec<u8> = body.bytes().map(byte).collect();
    let stream = miniz_oxide::deflate::compress_to_vec_zlib(&body, 1);
    let frame = [&(stream.len() as u32).to_be_bytes()[1..], &stream, &[0; 3]].concat();
    format!("v1.{}", URL_SAFE_NO_PAD.encode(frame))
}

#[test]
fn released_links_stay_readable() {
    for (name, link) in RELEASED.lines().filter_map(|line| line.split_once(' ')) {
        insta::assert_debug_snapshot!(name, Link::read(link).unwrap());
    }
}

#[test]
fn what_chats_do_is_undone() {
    let link = released("v1-everything");
    let in_lines: Vec<_> = link.as_bytes().chunks(72).map(String::from_utf8_lossy).collect();
    for mangled in [
        format!("https://docs.example/a/#{link}."),
        format!("(<https://docs.example/#{link}>),\n"),
        format!("https://docs.example/%23{link}"),
        in_lines.join("\r\n  "),
        link.replace('-', "%2D").replace('_', "%5f").replace('.', "%2E"),
        link.replace('%', "%25").replace('&', "%26").replace('=', "%3D").replace(':', "%3A"),
        link.replace('&', "&amp;"),
        link.replace("%20", "%20\n") + "&theme=dark&utm",
    ] {
        assert_eq!(Link::read(&mangled), Link::read(link), "{mangled}");
    }
}

#[test]
fn each_fault_has_its_own_message() {
    let link = released("v1-everything");
    let links = [
        "https://docs.example/#install".to_owned(),
        link[..5].to_owned(),
        link[..link.find('&').unwrap() - 20].to_owned(),
        link.replacen(&link[40..44], "AAAA", 1),
        link.replacen("v1", "v2", 1),
        forged("file|a|b;colour|red;"),
        forged(&format!("file|a|b;file|bomb|{};", "0".repeat(MAX_BYTES))),
        forged(&"tags|a;".repeat(200_000)),
        forged("file|a|b;file|a|c;"),
    ];
    let told = links.map(|link| Link::read(&link).unwrap_err());
    let told = told.map(|error| format!("{error} ({} saved)", error.saved.len()));
    insta::assert_snapshot!(told.join("\n"));
}

/// Had it been inflated to its end, the checksum there would have called it damaged.
#[test]
fn a_bomb_is_refused_at_the_cap() {
    let mut link = forged(&format!("file|bomb|{};", "0".repeat(MAX_BYTES + 100_000)));
    link.replace_range(link.len() - 16..link.len() - 4, "B0mbB0mbB0mb");
    assert_eq!(Link::read(&link).unwrap_err().fault, Fault::Oversized);
}

#[test]
fn paths_stay_in_the_project() {
    for path in ["", "/etc/passwd", "../a", "a/../../b", "a/./b", "a//b", "a/", "..\\a", "a\nb"] {
        let fault = Link::read(&forged(&format!("file|{path}|x;"))).unwrap_err().fault;
        assert_eq!(fault, Fault::BadPath(path.into()));
    }
    let link = Link { files: [("../a", "")].into_iter().collect(), ..Link::default() };
    assert_eq!(link.fragment().unwrap_err().fault, Fault::BadPath("../a".into()));
}

#[test]
fn marks_and_verdicts_find_their_way_back() {
    let files = flushline::unpack(EXAMPLE).unwrap();
    let findings = flushline::check(&files, &Request::default()).unwrap().findings;
    let trace = flushline::trace(&files, &findings[0].entry, &findings[0].scenario).unwrap();
    let twice = [findings[0].clone(), {
        let mut other = findings[0].clone();
        other.name = "b".into();
        other
    }];
    assert_eq!(FindingMark::new(&twice[1], &twice).find(&twice), Some(1));

    let then = Verdict { version: "0.0.1".into(), ..Verdict::new(&trace, &findings[..1]) };
    let today = Verdict { version: "0.0.2".into(), ..then.clone() };
    assert_eq!(then.change(&today), None);
    let clean = Verdict { findings: Vec::new(), missed: Vec::new(), ..today.clone() };
    let mut other = Verdict { engine: "ansible-core 3.0".into(), ..today };
    other.findings[0].at.line += 1;
    let changes = [then.change(&clean), clean.change(&then), then.change(&other)];
    insta::assert_snapshot!(changes.map(|it| it.unwrap().to_string()).join("\n"));

    let timeline = Timeline::new(trace);
    for id in (0..timeline.steps().len()).map(StepId) {
        assert_eq!(StepMark::new(&timeline, id).find(&timeline), Some(id));
    }
}

#[test]
fn a_site_is_a_plain_address() {
    let site = |address: &str| address.parse::<Site>();
    assert_eq!(site("https://a.example/b").unwrap().link("v1.A"), "https://a.example/b/#v1.A");
    assert_eq!(site("http://a.example/b.html").unwrap().page("c/"), "http://a.example/c/");
    for wrong in ["a.example", "javascript:alert(1)", "https://", "https://a.example/#b"] {
        assert!(site(wrong).is_err(), "{wrong}");
    }
}

#[test]
fn a_deployed_revision_costs_little_more_than_its_edits() {
    let mut rng = fastrand::Rng::with_seed(0);
    // It is longer than the window of the compressor, and does not compress.
    let lines: String = (0..4_000).map(|it| format!("key_{it}: {}\n", rng.u64(..))).collect();
    let files = |first, last| {
        [("vars.yml", format!("a: {first}\n{lines}z: {last}\n"))].into_iter().collect()
    };
    let alone = Link { files: files(1, 1), ..Link::default() };
    let deployed = Some(Deployed { files: files(2, 2), ..Deployed::default() });
    let both = Link { deployed, ..alone.clone() };
    let [alone, fragment] = [&alone, &both].map(|it| it.fragment().unwrap());
    assert!(fragment.len() < alone.len() + 100, "{} and {}", fragment.len(), alone.len());
    assert_eq!(Link::read(&fragment), Ok(both));
}

#[test]
fn a_deployed_revision_that_does_not_fit_is_refused() {
    let fault = |records: &str| Link::read(&forged(records)).unwrap_err().fault;
    assert_eq!(fault("file|a|x;was|a|0|1|y;"), Fault::Damaged);
    assert_eq!(fault("set|a=1;"), Fault::Damaged);
    assert_eq!(fault("deployed;file|a|x;was|a|5|0|y;"), Fault::Damaged);
    assert_eq!(fault("deployed;was|../a|0|0|y;"), Fault::BadPath("../a".into()));
    assert_eq!(fault("deployed;file|a|x;was|a;added|a;"), Fault::BadPath("a".into()));
    assert_eq!(fault("deployed;planned|splendid;"), Fault::Newer);
}
