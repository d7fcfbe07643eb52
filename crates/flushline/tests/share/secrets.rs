//! Every secret of `planted.txtar` has `zq` in it, and so has every host. Those that look like
//! ordinary words can stay behind only because nothing needs them.

use flushline::report;
use flushline::share::{Link, Shared};

use super::Case;

const PLANTED: &str = include_str!("cases/planted.txtar");

fn leaks(text: &str) -> Vec<&str> {
    let words = text.split(|it: char| !it.is_alphanumeric() && it != '.');
    words
        .filter(|it| {
            it.to_lowercase().contains("zq") || it.contains("10.77.") || it.contains("7788")
        })
        .collect()
}

fn decoded(shared: &Shared) -> String {
    format!("{:?}", Link::read(&shared.link().fragment().unwrap()).unwrap())
}

fn reports(shared: &Shared) -> [String; 3] {
    let mut request = report::Request::new(&shared.entry, shared.scenario.clone());
    request.finding = shared.finding.map(|it| shared.findings[it].clone());
    (request.bundle, request.all) = (shared.bundle().ok(), true);
    [report::svg, report::html, report::markdown]
        .map(|write| write(&shared.files, &request).unwrap())
}

#[test]
fn nothing_planted_goes_out() {
    let case = Case::new(PLANTED);
    let findings = case.findings();
    assert!(findings.len() >= 2);
    for shared in findings.iter().map(|it| case.reduced(it)).chain([case.run()]) {
        assert_eq!(shared.warnings, []);
        let texts = [decoded(&shared), shared.bundle().unwrap(), format!("{:?}", shared.findings)];
        for text in texts.into_iter().chain(reports(&shared)) {
            assert_eq!(leaks(&text), [""; 0], "{text}");
        }
    }
}

#[test]
fn without_redaction_it_goes_out_and_credentials_are_pointed_at() {
    let mut case = Case::new(PLANTED);
    case.request.redact = false;
    let shared = case.run();
    assert!(leaks(&decoded(&shared)).len() > 40);
    assert!(reports(&shared).iter().all(|it| !leaks(it).is_empty()));
    let lines = shared.warnings.iter().filter_map(|it| {
        let at = it.at.as_ref()?;
        shared.files.get(&at.file)?.lines().nth(at.line as usize - 1)
    });
    let lines: String = lines.collect();
    for secret in ["zqbecome", "zqurl", "Zq7taskname", "zqdefault"] {
        assert!(lines.contains(secret), "{secret}: {lines}");
    }
}
