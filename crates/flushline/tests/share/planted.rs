//! Marked words are planted in every position of generated projects, and none may go out.
//!
//! `positions/` has the projects. In them `§` stands for a new secret, `§a` for the same secret
//! wherever it has that letter, `¤` for a secret number, and `¶a` for a name. A line that starts
//! with `?` is kept or dropped by chance. In a plan's project, a line that starts with `<` is only
//! in the old revision, and one that starts with `>` only in the new.

use fastrand::Rng;
use flushline::report::{self, Format};
use flushline::share::{Link, Redactor, Scope};

use super::Case;
use super::plans::Edit;

const PROJECTS: [&str; 2] =
    [include_str!("positions/ansible.txtar"), include_str!("positions/salt.txtar")];
const PLAN: &str = include_str!("positions/plan.txtar");
const SECRET: &str = "zq";
const NUMBER: &str = "4815";
const NAME: &str = "nmq";
/// Each generated project has one place for more variables, which is filled to this size.
const LARGE: usize = 64_000;

fn secret(rng: &mut Rng) -> String {
    let letters: String = (0..4).map(|_| rng.lowercase()).collect();
    match rng.u8(..5) {
        0 => format!("{SECRET}{letters}"),
        1 => format!("Z{}{}", &SECRET[1..], letters.to_uppercase()),
        2 => format!("{letters}{}{SECRET}", rng.u8(..)),
        3 => format!("{SECRET}{letters}_{SECRET}"),
        _ => format!("{letters}{SECRET}{}", rng.u8(..10)),
    }
}

fn generate(template: &str, seed: u64, size: usize) -> Case {
    Case::new(&plant(template, seed, size))
}

fn plant(template: &str, seed: u64, size: usize) -> String {
    let rng = &mut Rng::with_seed(seed);
    let mut text = String::new();
    for line in template.split_inclusive('\n') {
        match line.strip_prefix('?') {
            Some(line) => text.extend((seed == 0 || rng.bool()).then_some(line)),
            None => text += line,
        }
    }
    let more: String = (0..size / 40).map(|it| format!("more_{it}: § and ¤ or §\n")).collect();
    text = text.replace("MORE\n", &more);
    for letter in 'a'..='z' {
        text = text.replace(&format!("§{letter}"), &secret(rng));
        text = text.replace(&format!("¶{letter}"), &format!("{NAME}{letter}{}", rng.lowercase()));
    }
    let fill = |it: char| match it {
        '§' => secret(rng),
        '¤' => format!("{NUMBER}{}", rng.u16(..1000)),
        _ => it.to_string(),
    };
    text.chars().map(fill).collect()
}

/// Each link, bundle and report: of the whole run, and of the first finding.
fn all_that_goes_out(case: &Case, replaces_names: bool) -> Vec<String> {
    let first = case.findings().into_iter().next().expect("the project has a finding");
    let mut texts = Vec::new();
    for (finding, scope) in [(None, Scope::Run), (Some(first), Scope::Finding)] {
        let (mut request, mut redactor) = (case.request.clone(), Redactor::new(replaces_names));
        (request.finding, request.scope) = (finding.clone(), scope);
        let shared = redactor.share(&case.files, &request).unwrap();
        texts.push(format!("{:?}", Link::read(&shared.link().fragment().unwrap()).unwrap()));
        texts.push(shared.bundle().unwrap());
        let mut request = report::Request::new(&request.entry, request.scenario);
        (request.finding, request.all) = (finding, true);
        for format in [Format::Svg, Format::Html, Format::Markdown] {
            let report = redactor.report(&case.files, &request, format).unwrap();
            // The hashes of the style sheet and the script may have any letters.
            texts.push(report.lines().filter(|it| !it.contains("'sha256-")).collect());
        }
    }
    texts
}

fn found<'a>(text: &'a str, marks: &[&str]) -> Vec<&'a str> {
    let words = text.split(|it: char| !it.is_alphanumeric());
    words.filter(|word| marks.iter().any(|it| word.to_lowercase().contains(it))).collect()
}

#[test]
fn only_names_go_out() {
    for project in PROJECTS {
        for (seed, size) in [(0, 0), (1, 0), (2, 0), (3, LARGE)] {
            let case = generate(project, seed, size);
            assert!(case.files.iter().map(|it| it.1.len()).sum::<usize>() > size / 16 * 15);
            for text in all_that_goes_out(&case, false) {
                assert_eq!(found(&text, &[SECRET, NUMBER]), [""; 0], "seed {seed}: {text}");
                assert!(text.contains(NAME), "seed {seed}: {text}");
            }
        }
    }
}

#[test]
fn with_names_replaced_nothing_goes_out() {
    for project in PROJECTS {
        for (seed, size) in [(0, 0), (4, 0), (5, LARGE)] {
            for text in all_that_goes_out(&generate(project, seed, size), true) {
                assert_eq!(found(&text, &[SECRET, NUMBER, NAME]), [""; 0], "seed {seed}: {text}");
            }
        }
    }
}

/// This shows that the other tests would see a leak.
#[test]
fn without_redaction_it_all_goes_out() {
    for project in PROJECTS {
        let mut case = generate(project, 0, 0);
        case.request.redact = false;
        assert!(found(&case.run().bundle().unwrap(), &[SECRET, NUMBER]).len() > 30);
        let request = report::Request::new(&case.request.entry, case.request.scenario);
        assert!(found(&report::html(&case.files, &request).unwrap(), &[SECRET]).len() > 5);
    }
}

#[test]
fn nothing_of_either_revision_goes_out_with_a_plan() {
    for (seed, size) in [(0, 0), (1, 0), (2, 0), (3, LARGE)] {
        let mut edit = Edit::new(&plant(PLAN, seed, size));
        edit.request.set.push(format!("stage={SECRET}set"));
        for replaces_names in [false, true] {
            let marks = &[SECRET, NUMBER, NAME][..2 + usize::from(replaces_names)];
            for text in edit.all_that_goes_out(Some(Redactor::new(replaces_names))) {
                assert_eq!(found(&text, marks), [""; 0], "seed {seed}: {text}");
                assert_eq!(text.contains(NAME), !replaces_names, "seed {seed}: {text}");
            }
        }
        for text in edit.all_that_goes_out(None) {
            assert!(found(&text, &[SECRET, NUMBER]).len() > 10, "seed {seed}: {text}");
        }
    }
}

#[test]
fn nothing_goes_out_with_the_plan_of_a_project_that_has_every_position() {
    let Case { files, request } = generate(PROJECTS[0], 0, 0);
    let mut old = files.clone();
    for (path, text) in files.iter().filter(|it| it.0.ends_with(".j2") || it.0.ends_with(".key")) {
        old.insert(path, format!("{text}{SECRET}old\n"));
    }
    let request = flushline::plan::Request::new(&request.entry, request.scenario);
    for text in (Edit { old, new: files, request }).all_that_goes_out(Some(Redactor::new(true))) {
        assert_eq!(found(&text, &[SECRET, NUMBER, NAME]), [""; 0], "{text}");
    }
}
