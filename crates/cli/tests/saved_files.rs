//! Files as people save them give the result of clean ones, or a message that names the cause.
#![cfg(test)]

use std::fs;
use std::process::Command;

use flushline_source::bundle::Bundle;
use serde_json::Value;

/// The finding needs each of these files to have been read.
const PROJECT: &str = "\
-- ansible.cfg --
[defaults]
inventory = hôtes,more.yml
-- hôtes --
[web]
café état=prêt
-- more.yml --
all:
  vars:
    name_of: redémarrer
-- flushline.yml --
rules:
  notify-never-fires: error
-- site.yml --
- hosts: web
  tasks:
    - name: Vérifier {{ name_of }} {{ hostvars[inventory_hostname]['état'] }}
      stat: {path: /a}
      notify: redémarrer
  handlers:
    - name: redémarrer
      command: x
";

type Save = fn(&str) -> Vec<u8>;

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}\n")).collect()
}

const WAYS: [(&str, Save); 6] = [
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("a byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("UTF-16", |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes)),
    ("big-endian UTF-16", |text| utf16(text, u16::to_be_bytes)),
    ("no last line break", |text| text.trim_end().into()),
    ("a margin", |text| indented(text).into()),
];

fn run(changed: &str, save: &dyn Fn(&str) -> Vec<u8>, arguments: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in Bundle::parse(PROJECT).unwrap().files {
        let bytes = if name == changed { save(text) } else { text.into() };
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_flushline"));
    let output = command.args(arguments.split(' ')).current_dir(&folder).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn the_result_is_that_of_clean_files() {
    for (file, _) in Bundle::parse(PROJECT).unwrap().files {
        for (way, save) in WAYS {
            let json = |command| -> Value {
                let said = run(file, &save, &format!("{command} site.yml --format json"));
                serde_json::from_str(&said).unwrap_or_else(|_| panic!("{file} with {way}: {said}"))
            };
            let (report, trace) = (json("check"), json("trace"));
            let mut events = trace["events"].as_array().unwrap().iter();
            let task = events.find(|event| event["kind"] == "task").unwrap();
            assert_eq!(
                (&task["host"], &task["name"], &task["line"], &report["findings"][0]["severity"]),
                (&"café".into(), &"Vérifier redémarrer prêt".into(), &3.into(), &"error".into()),
                "{file} with {way}"
            );
            assert_eq!(report["gaps"], Value::Array(Vec::new()), "{file} with {way}");
        }
    }
}

#[test]
fn a_markdown_fence_is_named_as_the_mistake() {
    let fences: [Save; 2] = [
        |text| format!("```yaml\n{text}```\n").into(),
        |text| indented(&format!("~~~\n{text}~~~")).into(),
    ];
    for file in ["site.yml", "more.yml", "flushline.yml", "ansible.cfg"] {
        for fence in fences {
            let (said, place) = (run(file, &fence, "check site.yml"), format!("{file}:1"));
            assert!(said.contains(&place) && said.contains("Markdown fence"), "{said}");
        }
    }
}

#[test]
fn what_only_looks_right_is_named_with_its_line() {
    for (file, from, to, line, cause) in [
        ("site.yml", "  tasks", "\ttasks", 2, "tab"),
        ("site.yml", "notify: redémarrer", "notify: “redémarrer”", 5, "typographic quotes"),
        ("site.yml", "  tasks", "\u{a0} tasks", 2, "non-breaking space"),
        ("site.yml", "notify: r", "notify:\u{a0}r", 5, "non-breaking space"),
        ("more.yml", "    name_of", "\tname_of", 3, "tab"),
        ("more.yml", "redémarrer", "‘redémarrer’", 3, "typographic quotes"),
        ("hôtes", "café ", "café\u{a0}", 2, "non-breaking space"),
        ("hôtes", "prêt", "“prêt”", 2, "typographic quotes"),
        ("ansible.cfg", "hôtes,more.yml", "“hôtes”", 2, "typographic quotes"),
        ("flushline.yml", "  notify", "\tnotify", 2, "tab"),
        ("flushline.yml", "error", "“error”", 2, "typographic quotes"),
        ("flushline.yml", ": error", ":\u{a0}error", 2, "non-breaking space"),
    ] {
        let said = run(file, &|text| text.replace(from, to).into(), "check site.yml");
        let place = format!("{file}:{line}");
        assert!(said.contains(&place) && said.contains(cause), "{to}: {said}");
    }
}
