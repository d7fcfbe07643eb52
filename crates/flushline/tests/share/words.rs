//! A masked report keeps the words of flushline's messages only if they are on a list.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex_lite::Regex;

/// The crates whose sentences stand in traces and findings.
const CRATES: [&str; 12] = [
    "ansible", "check", "guard", "host", "jinja", "plan", "rules", "runlog", "salt", "source",
    "state", "trace",
];
const HEADER: &str =
    "# The words of flushline's own messages. The test `words` writes this file.\n";

fn sources(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|it| sources(&it.unwrap().path())).collect();
    }
    let is_code = path.extension().is_some_and(|it| it == "rs") && !path.ends_with("tests.rs");
    let text = if is_code { fs::read_to_string(path).unwrap() } else { String::new() };
    text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned()
}

#[test]
fn the_list_has_each_word_of_each_message() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let code = CRATES.map(|name| sources(&crates.join(name).join("src"))).concat();
    let token = Regex::new(r#"(?s)//[^\n]*|'\\?"'|"((?:[^"\\]|\\.)*)""#).unwrap();
    let word = Regex::new(r"\{[^}]*\}|\\.|([A-Za-z][A-Za-z0-9]+)").unwrap();
    let literals = token.captures_iter(&code).filter_map(|it| it.get(1)).map(|it| it.as_str());
    // The explanations and the examples of rules start on a line of their own, and no report has them.
    let messages = literals.filter(|it| !it.starts_with("\\\n"));
    let words = messages.flat_map(|it| word.captures_iter(it)).filter_map(|it| it.get(1));
    let lists = crates.join("share/src/words");
    let [engines, listed] =
        ["engines.txt", "messages.txt"].map(|it| fs::read_to_string(lists.join(it)).unwrap());
    let read = |list: &str| -> BTreeSet<String> {
        let lines = list.lines().filter(|it| !it.starts_with('#'));
        lines.flat_map(str::split_whitespace).map(str::to_owned).collect()
    };
    let words = &words.map(|it| it.as_str().to_lowercase()).collect() - &read(&engines);
    if std::env::var_os("WRITE_WORDS").is_some() {
        let lines: String = words.iter().map(|it| format!("{it}\n")).collect();
        return fs::write(lists.join("messages.txt"), HEADER.to_owned() + &lines).unwrap();
    }
    let missing = &words - &read(&listed);
    assert!(missing.is_empty(), "run this test with WRITE_WORDS=1 to add {missing:?}");
}
