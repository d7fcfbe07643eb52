//! Keeps the manual true: its examples print what it shows, and its links lead somewhere.
//!
//! Each page gets an empty folder. The test then goes through the page from top to bottom:
//!
//! | In the page | What the test does |
//! | --- | --- |
//! | `<!-- project: PATH -->` | Replaces the folder's files with those of the bundle at PATH |
//! | `<!-- file: NAME -->` | Writes the next code block to that file |
//! | `<!-- commit -->` | Commits the folder's files to git |
//! | A `console` block | Runs each `$ flushline …` or `$ echo $?`, and compares the output |
//!
//! The output is standard output followed by standard error. A line that holds only `…` stands for
//! any number of lines. `WRITE_MANUAL=1` writes the real output into the pages, and keeps each `…`.
#![cfg(test)]

#[allow(dead_code, reason = "the pages take the place of case files")]
mod support;

use std::cmp::Reverse;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use flushline_source::bundle::Bundle;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use support::Case;
use tempfile::TempDir;

const OMITTED: &str = "…";

#[test]
fn examples_print_what_the_manual_shows() {
    let mut differences = Vec::new();
    for page in manual() {
        let mut text = fs::read_to_string(&page).unwrap();
        for (range, actual) in run_examples(&text).into_iter().rev() {
            let shown = &text[range.clone()];
            if shown != actual {
                differences.push(format!("{}\nshows:\n{shown}but gets:\n{actual}", page.display()));
                text.replace_range(range, &actual);
                if is_rewriting() {
                    fs::write(&page, &text).unwrap();
                }
            }
        }
    }
    assert!(
        differences.is_empty() || is_rewriting(),
        "{}\nRun this test with WRITE_MANUAL=1, and check the text around each changed example.",
        differences.join("\n")
    );
}

#[test]
fn links_lead_somewhere() {
    let crates = fs::read_dir(root().join("crates")).unwrap().map(|entry| entry.unwrap().path());
    let folders = crates.chain(["tests", "tools"].map(|folder| root().join(folder)));
    let readmes = folders.map(|folder| folder.join("README.md")).filter(|path| path.exists());
    let mut broken = Vec::new();
    for page in manual()
        .into_iter()
        .chain(readmes)
        .chain(["ARCHITECTURE.md", "CHANGELOG.md"].map(|it| root().join(it)))
    {
        for event in parse(&fs::read_to_string(&page).unwrap()) {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
                && !dest_url.contains("://")
                && !leads_somewhere(&page, &dest_url)
            {
                broken.push(format!("{}: {dest_url}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "these links lead nowhere:\n{}", broken.join("\n"));
}

#[test]
fn the_reference_names_every_flag_and_rule() {
    let read = |page| fs::read_to_string(root().join("docs/reference").join(page)).unwrap();
    let (commands, rules) = (read("commands.md"), read("rules.md"));
    let mut project = Project::default();
    let mut missing = Vec::new();
    for command in ["trace", "check", "diff", "share"] {
        let help = project.run(&format!("flushline {command} --help"));
        let documented = flags(&commands);
        missing.extend(flags(&help).into_iter().filter(|flag| !documented.contains(flag)));
    }
    let names = flushline::check::RULES.iter().map(|rule| format!("`{}`", rule.name));
    missing.extend(names.filter(|name| !rules.contains(name)));
    assert!(missing.is_empty(), "docs/reference lacks {missing:?}");
}

#[test]
fn an_outdated_example_keeps_its_omissions() {
    let output = ["head", "", "A", "one new thing", "two", "B", "tail"];
    let current = ["…", "A", "one new thing", "…", "tail"];
    assert_eq!(abridge(&output, &current), current);
    assert_eq!(abridge(&output, &["…", "A", "one old thing", "…", "tail"]), current);
    assert_eq!(abridge(&output, &["head"]), output);
}

fn is_rewriting() -> bool {
    std::env::var_os("WRITE_MANUAL").is_some()
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The README and every page under `docs/`.
fn manual() -> Vec<PathBuf> {
    let (mut pages, mut folders) = (vec![root().join("README.md")], vec![root().join("docs")]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "md") {
                pages.push(path);
            }
        }
    }
    pages
}

fn parse(page: &str) -> Parser<'_> {
    Parser::new_ext(page, Options::ENABLE_TABLES)
}

fn flags(text: &str) -> Vec<String> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
    words.filter(|word| word.starts_with("--") && word.len() > 2).map(str::to_owned).collect()
}

/// For each `console` block of a page, where its text is and what that text should be.
fn run_examples(page: &str) -> Vec<(Range<usize>, String)> {
    let mut project = Project::default();
    let mut next_file = None;
    let mut examples = Vec::new();
    for (event, range) in parse(page).into_offset_iter() {
        match event {
            Event::Html(html) => {
                let comment = html.trim().trim_start_matches("<!-- ").trim_end_matches(" -->");
                match comment.split_once(": ") {
                    Some(("project", bundle)) => project = Project::unpack(&root().join(bundle)),
                    Some(("file", name)) => next_file = Some(name.to_owned()),
                    None if comment == "commit" => project.commit(),
                    _ => {}
                }
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                let block = &page[range.clone()];
                let (start, end) = (block.find('\n').unwrap(), block.rfind("\n```").unwrap());
                let body = range.start + start + 1..range.start + end + 1;
                if let Some(name) = next_file.take() {
                    project.write(&name, &page[body]);
                } else if &*language == "console" {
                    examples.push((body.clone(), project.transcript(&page[body])));
                }
            }
            _ => {}
        }
    }
    examples
}

/// The folder in which a page's commands run.
struct Project {
    folder: TempDir,
    last_status: i32,
}

impl Default for Project {
    fn default() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), last_status: 0 }
    }
}

impl Project {
    fn unpack(bundle: &Path) -> Self {
        let (project, text) = (Self::default(), fs::read_to_string(bundle).unwrap());
        for (name, content) in Bundle::parse(&text).unwrap().files {
            project.write(name, content);
        }
        project
    }

    fn write(&self, name: &str, content: &str) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn commit(&self) {
        for arguments in ["init -q", "add -A", "commit -qm example"] {
            let mut git = Command::new("git");
            git.args(["-c", "user.name=Example", "-c", "user.email=example@example.org"]);
            git.args(arguments.split(' ')).current_dir(self.folder.path());
            // A git hook that runs the tests sets these to the real repository.
            git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
            assert!(git.env("GIT_CONFIG_GLOBAL", "/dev/null").status().unwrap().success());
        }
    }

    /// The commands of a `console` block, each followed by its real output.
    fn transcript(&mut self, block: &str) -> String {
        let lines: Vec<&str> = block.lines().collect();
        let mut transcript = String::new();
        for example in lines.chunk_by(|_, next| !next.starts_with("$ ")) {
            let command = example[0].strip_prefix("$ ").expect("a console block starts with `$ `");
            let output = self.run(command);
            let output: Vec<&str> = output.trim_end().lines().map(str::trim_end).collect();
            for line in [example[0]].into_iter().chain(abridge(&output, &example[1..])) {
                transcript.extend([line, "\n"]);
            }
        }
        transcript
    }

    fn run(&mut self, command: &str) -> String {
        if command == "echo $?" {
            return self.last_status.to_string();
        }
        let Some(arguments) = command.strip_prefix("flushline ") else {
            panic!("`{command}` cannot be run here; put it in an `sh` block");
        };
        let folder = self.folder.path().to_owned();
        let case = Case { name: String::new(), text: String::new(), folder };
        let output = case.command(arguments).output().unwrap();
        self.last_status = output.status.code().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }
}

/// The lines of `output` that correspond to `shown`, with `…` where `shown` has it. The result
/// equals `shown` if the example is up to date.
fn abridge<'a>(output: &[&'a str], shown: &[&str]) -> Vec<&'a str> {
    let parts: Vec<&[&str]> = shown.split(|line| *line == OMITTED).collect();
    let (mut abridged, mut rest) = (Vec::new(), output);
    for (index, part) in parts.iter().enumerate() {
        let (is_first, is_last) = (index == 0, index + 1 == parts.len());
        if !is_first {
            abridged.push(OMITTED);
        }
        if part.is_empty() && parts.len() > 1 {
            continue;
        }
        if !is_first {
            let exact = rest.windows(part.len()).position(|window| window == *part);
            rest = &rest[exact.unwrap_or_else(|| most_similar(rest, part[0]))..];
        }
        let length = if is_last {
            rest.len()
        } else if rest.starts_with(part) {
            part.len()
        } else {
            rest.len().min(most_similar(rest, part[part.len() - 1]) + 1)
        };
        abridged.extend(&rest[..length]);
        rest = &rest[length..];
    }
    abridged
}

/// The index of the first line that has the most words in common with `wanted`.
fn most_similar(lines: &[&str], wanted: &str) -> usize {
    let wanted: Vec<&str> = wanted.split_whitespace().collect();
    let common = |line: &str| line.split_whitespace().filter(|word| wanted.contains(word)).count();
    (0..lines.len()).min_by_key(|&index| Reverse(common(lines[index]))).unwrap_or(0)
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    if anchor.is_empty() {
        return target.exists();
    }
    fs::read_to_string(target).is_ok_and(|text| anchors(&text).iter().any(|name| name == anchor))
}

/// The anchors that GitHub gives the headings of a page.
fn anchors(page: &str) -> Vec<String> {
    let (mut anchors, mut heading) = (Vec::new(), String::new());
    for event in parse(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading.push_str(&text),
            Event::End(TagEnd::Heading(_)) => {
                let mut anchor = heading.to_lowercase().replace(' ', "-");
                anchor.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
                anchors.push(anchor);
            }
            _ => {}
        }
    }
    anchors
}
