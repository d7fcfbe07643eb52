//! Cuts the repository's own cases into inputs for each target.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use flushline::check::RULES;
use flushline::share::Link;
use flushline_source::bundle::Bundle;

const RECORDS: [&str; 2] = ["tests/ansible", "tests/salt"];

fn cases(folders: &[&str]) -> Vec<String> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let entries = folders.iter().flat_map(|it| fs::read_dir(top.join(it))).flatten().flatten();
    let paths: BTreeSet<_> = entries.map(|entry| entry.path()).collect();
    paths.iter().flat_map(fs::read_to_string).collect()
}

fn files(is_wanted: fn(&str) -> bool) -> Vec<Vec<u8>> {
    let cases =
        cases(&[RECORDS[0], RECORDS[1], "crates/cli/tests/check", "crates/cli/tests/trace"]);
    let files = cases.iter().filter_map(|case| Bundle::parse(case)).flat_map(|it| it.files);
    let texts: BTreeSet<_> = files.filter(|file| is_wanted(file.0)).map(|file| file.1).collect();
    texts.into_iter().map(Vec::from).collect()
}

fn before<'a>(text: &'a str, header: &str) -> &'a str {
    text.split_once(header).map_or(text, |parts| parts.0)
}

pub(crate) fn files_of_yaml() -> Vec<Vec<u8>> {
    files(|path| path.ends_with(".yml"))
}

pub(crate) fn inventories() -> Vec<Vec<u8>> {
    files(|path| path.contains("hosts") || path.contains("inventory"))
}

pub(crate) fn settings() -> Vec<Vec<u8>> {
    files(|path| path.ends_with("ansible.cfg") || path.ends_with("flushline.yml"))
}

pub(crate) fn expressions() -> Vec<Vec<u8>> {
    let cases = cases(&RECORDS);
    let printed = cases.iter().flat_map(|it| it.split("{{").skip(1)).map(|it| before(it, "}}"));
    let lines = cases.iter().flat_map(|case| case.lines());
    let conditions = lines.filter_map(|line| {
        let listed = line.trim_start().strip_prefix("- ").filter(|it| it.contains(" == "));
        listed.or(line.split_once("when: ").map(|parts| parts.1))
    });
    let all: BTreeSet<_> = printed.chain(conditions).map(|it| it.trim_matches('"')).collect();
    all.into_iter().map(Vec::from).collect()
}

pub(crate) fn projects() -> Vec<Vec<u8>> {
    let cases = cases(&RECORDS);
    let recorded = cases.iter().map(|case| before(case, "-- expected/"));
    recorded.chain(RULES.iter().map(|rule| rule.failing)).map(Vec::from).collect()
}

pub(crate) fn logs() -> Vec<Vec<u8>> {
    let with_each_log = |case: &String| {
        let files = Bundle::parse(case).into_iter().flat_map(|bundle| bundle.files);
        let logs = files.filter(|file| file.0.starts_with("logs/"));
        let project = before(case, "-- logs/");
        logs.map(|file| format!("{project}-- log --\n{}", file.1).into()).collect::<Vec<_>>()
    };
    cases(&["tests/logs"]).iter().flat_map(with_each_log).collect()
}

/// The bodies of the links of the projects.
pub(crate) fn links() -> Vec<Vec<u8>> {
    let body = |case: &String| {
        let (files, setup) = crate::unbundled(before(case, "-- expected/"))?;
        let fragment = Link { files, setup, ..Link::default() }.fragment().ok()?;
        let frame = URL_SAFE_NO_PAD.decode(fragment.strip_prefix("v1.")?).ok()?;
        miniz_oxide::inflate::decompress_to_vec_zlib(frame.get(3..)?).ok()
    };
    cases(&RECORDS).iter().filter_map(body).collect()
}
