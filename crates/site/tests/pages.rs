//! Runs the generator, and reads what it has written.
#![cfg(test)]

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use flushline::check::RULES;
use roxmltree::Document;

/// What the rest of the site's build brings.
const NEIGHBOURS: [&str; 4] = ["index.html", "embed.js", "logo.svg", "assets/BUILD/rules.js"];

fn generate(site: &Path) -> Output {
    Command::new(env!("CARGO_BIN_EXE_flushline-site")).arg(site).output().unwrap()
}

fn assert_stands_alone(folder: &Path) {
    let text = fs::read_to_string(folder.join("index.html")).unwrap();
    let page = Document::parse(text.strip_prefix("<!doctype html>").unwrap()).unwrap();
    for element in page.descendants() {
        assert!(!element.has_tag_name("style") && !element.has_attribute("style"));
        assert!(!element.has_tag_name("script") || !element.has_children());
        for address in ["href", "src"].iter().filter_map(|name| element.attribute(*name)) {
            let index = if address.ends_with('/') { "index.html" } else { "" };
            let file = folder.join(format!("{address}{index}"));
            assert!(!address.starts_with('/') && file.is_file(), "{}", file.display());
        }
        if element.parent().is_some_and(|it| it.has_tag_name("flushline-trace")) {
            let picture =
                fs::read_to_string(folder.join(element.attribute("src").unwrap())).unwrap();
            let picture = Document::parse(&picture).unwrap();
            for side in ["width", "height"] {
                assert_eq!(element.attribute(side), picture.root_element().attribute(side));
            }
        }
    }
}

#[test]
fn each_rule_has_a_page_whose_addresses_all_lead_somewhere() {
    let site = tempfile::tempdir().unwrap();
    fs::create_dir_all(site.path().join("assets/BUILD")).unwrap();
    NEIGHBOURS.iter().for_each(|name| fs::write(site.path().join(name), "").unwrap());
    let output = generate(site.path());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let rules = site.path().join("rules");
    let read = |path: &str| fs::read_to_string(rules.join(path)).unwrap();
    assert_stands_alone(&rules);
    for rule in RULES {
        let name = rule.name;
        assert_stands_alone(&rules.join(name));
        assert!(read("index.html").contains(&format!("href=\"{name}/\"")));
        assert_eq!(read(&format!("{name}/failing.txt")), rule.failing);
        assert_eq!(read(&format!("{name}/fixed.txt")), rule.fixed);
        assert!(read(&format!("{name}/failing.svg")).contains(name));
    }
    insta::assert_snapshot!(read("lost-notification/index.html"));
}

#[test]
fn a_folder_that_cannot_be_written_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let output = generate(file.path());
    assert_eq!(output.status.code(), Some(2));
    let expected = format!("error: cannot write {}", file.path().display());
    assert!(String::from_utf8(output.stderr).unwrap().starts_with(&expected));
}
