//! `# flushline: ignore[rule]`.

use std::ops::RangeInclusive;

use flushline_source::Files;
use flushline_source::words::among;
use flushline_source::yaml::{Document, Form, Span, Syntax};
use flushline_trace::Location;

const OPENING: &str = "flushline:";
/// How people start a comment that is meant to silence a finding.
const ATTEMPTS: [&str; 5] = ["ign", "allow", "disable", "noqa", "skip"];
/// The keys whose values list tasks, handlers or roles.
const LISTS: &str = "always block dependencies handlers post_tasks pre_tasks rescue roles tasks";

/// The lines of the comments that silence this rule at `at`. They are on that task, or on a block
/// that contains it.
pub(super) fn silencing_lines(files: &dyn Files, at: &Location, rule: &str) -> Vec<u32> {
    let text = files.read(&at.file).unwrap_or_default();
    let names_rule = |it: &Directive| it.rules.iter().flatten().any(|name| name == rule);
    let mut lines: Vec<u32> =
        directives(&at.file, &text).into_iter().filter(names_rule).map(|it| it.line).collect();
    if lines.is_empty() {
        return lines;
    }
    if is_template(&at.file) {
        let state = lines_of_state(&text, at.line);
        lines.retain(|line| state.contains(line));
    } else if let Ok(document) = Document::parse(&text) {
        let items = Source { text: &text, document: &document }.items(&document.root);
        lines.retain(|line| items.iter().any(|item| item.silences(at.line, *line)));
    }
    lines
}

/// A comment for flushline.
pub(super) struct Directive {
    pub(super) line: u32,
    /// `None` if it lacks the form `ignore[…]`.
    pub(super) rules: Option<Vec<String>>,
}

pub(super) fn directives(file: &str, text: &str) -> Vec<Directive> {
    let directive = |line, comment: &str| {
        let mut before = comment.split(OPENING);
        let starts_comment = before.next()?.trim_end().trim_end_matches('-').ends_with('#');
        let rules: Vec<_> = before.filter_map(rules_in).collect();
        // Prose may mention flushline too, even at the start of a comment.
        let is_attempt = |text: &str| {
            text.contains('[') || ATTEMPTS.iter().any(|it| text.trim_start().starts_with(it))
        };
        let is_one = comment.split(OPENING).skip(1).any(is_attempt)
            && (starts_comment || (!rules.is_empty() && !is_template(file)));
        let rules = (!rules.is_empty()).then(|| rules.concat());
        (is_one || is_misspelt(comment)).then_some(Directive { line, rules })
    };
    if !text.contains("flushline") && !text.contains("Flushline") {
        return Vec::new();
    }
    if is_template(file) {
        return (1..).zip(text.lines()).filter_map(|(line, text)| directive(line, text)).collect();
    }
    let Ok(document) = Document::parse(text) else { return Vec::new() };
    let of_comment =
        |span: &Span| directive(document.lines.line_at(span.start), &text[span.clone()]);
    document.comments.iter().filter_map(of_comment).collect()
}

/// Whether a comment is `# flushline: ignore[…]` with a missing colon or with capital letters.
fn is_misspelt(comment: &str) -> bool {
    let words = comment.trim_start().trim_start_matches(['#', '{']).to_lowercase();
    let rest = words.trim_start().strip_prefix("flushline");
    rest.and_then(|it| rules_in(it.trim_start_matches([' ', ':', '-']))).is_some()
}

fn is_template(file: &str) -> bool {
    [".sls", ".jinja"].iter().any(|it| file.ends_with(it))
}

/// A template cannot be parsed as YAML, so a state runs from the comments above its ID to the next.
fn lines_of_state(text: &str, line: u32) -> RangeInclusive<u32> {
    let lines: Vec<&str> = text.lines().collect();
    let is_comment = |it: &str| it.starts_with('#') || it.starts_with("{#");
    let is_id = |it: &str| {
        !it.is_empty() && !it.starts_with([' ', '-']) && !it.starts_with("{%") && !is_comment(it)
    };
    let start_of =
        |id: usize| id - lines[..id].iter().rev().take_while(|it| is_comment(it)).count();
    let own = (line as usize).min(lines.len());
    let first = lines[..own].iter().rposition(|it| is_id(it)).map_or(0, start_of);
    let next =
        lines[own..].iter().position(|it| is_id(it)).map_or(lines.len(), |it| start_of(own + it));
    first as u32 + 1..=next as u32
}

/// The rules in the text after `flushline:`, if that is `ignore[…]`.
fn rules_in(text: &str) -> Option<Vec<String>> {
    let (list, _) = text
        .trim_start()
        .strip_prefix("ignore")?
        .trim_start()
        .strip_prefix('[')?
        .split_once(']')?;
    Some(list.split(',').map(|name| name.trim().to_owned()).collect())
}

/// A play, a block, a task or a role entry.
struct Item {
    /// The item's lines, including the comments directly above it.
    lines: RangeInclusive<u32>,
    is_block: bool,
    children: Vec<Item>,
}

impl Item {
    fn silences(&self, line: u32, comment: u32) -> bool {
        let is_own = |line: &u32| {
            self.lines.contains(line) && !self.children.iter().any(|it| it.lines.contains(line))
        };
        let is_reached = is_own(&line) || (self.is_block && self.lines.contains(&line));
        (is_reached && is_own(&comment))
            || self.children.iter().any(|child| child.silences(line, comment))
    }
}

struct Source<'a> {
    text: &'a str,
    document: &'a Document,
}

impl Source<'_> {
    /// The items of a list, or of the task lists in a mapping.
    fn items(&self, node: &Syntax) -> Vec<Item> {
        if let Form::Map(_, entries) = &node.form {
            let lists =
                entries.iter().filter(|it| it.key_text().is_some_and(|key| among(key, LISTS)));
            return lists.flat_map(|list| self.items(&list.value)).collect();
        }
        let mut items: Vec<Item> = Vec::new();
        for member in node.members() {
            let (first, last) = self.document.lines.lines_of(&member.span).into_inner();
            let column = self.document.lines.column_at(member.span.start);
            let floor = items.last().map_or(1, |previous| previous.lines.end() + 1);
            let above =
                (floor..first).rev().take_while(|line| self.comment_column(*line).is_some());
            // Comments right under an item are its own if they are indented.
            let under = (last + 1..).take_while(|line| self.comment_column(*line) > Some(column));
            let is_mapping = matches!(member.value.form, Form::Map(..));
            items.push(Item {
                lines: above.last().unwrap_or(first)..=under.last().unwrap_or(last),
                is_block: member.value.entry("block").is_some(),
                children: if is_mapping { self.items(&member.value) } else { Vec::new() },
            });
        }
        items
    }

    /// The column of the comment on this line, if the line holds nothing else.
    fn comment_column(&self, line: u32) -> Option<usize> {
        let comment = self.document.comment_filling(line, self.text)?;
        Some(self.document.lines.column_at(comment.start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use flushline_source::MemoryFiles;

    /// `@` stands for the comment. Every line with `yes` is silenced, and none with `no`.
    const CASES: [&str; 17] = [
        "- name: no\n- name: yes  @\n  when:\n    - yes\n- name: no",
        "- name: no\n@\n# why\n- name: yes\n- name: no",
        "@\n\n- name: no",
        "- name: yes\n  @\n- name: no",
        "- name: no\n\n  @\n- name: yes",
        "- name: yes\n@\n  when: yes\n- name: no",
        "- name: no\n-  @\n  name: yes\n- name: no",
        "- shell: |\n    @\n    no\n\n    @\n- name: no",
        "- name: 'a no @'\n- name: \"a no\n    @\"\n- name: no",
        "- name: 'a @ yes'  # why @\n- shell: >  @\n    yes",
        "- hosts: no\n  roles:\n  - yes  @\n  - no\n  tasks:\n  @\n  - name: yes\n  handlers:\n  - name: no",
        "- hosts: yes  @\n  tasks:\n    - name: no",
        "- block:  # yes\n    - name: yes\n  when: a  @\n- block:  # no\n    - name: yes  @\n    - name: no",
        "dependencies:\n  - {role: no}\n  - {role: yes}  @\n  - no",
        "- shell: |\n    no\n    @\n- name: no",
        "- name: yes\n  loop: [a,\nb]  @\n- name: no",
        "- &a {name: no}\n- name: no\n- *a  @",
    ];

    fn silenced(text: &str, line: u32, rule: &str) -> bool {
        let files: MemoryFiles = [("f.yml", text)].into_iter().collect();
        !silencing_lines(&files, &Location::new("f.yml", line), rule).is_empty()
    }

    #[test]
    fn a_comment_holds_for_its_own_task() {
        for (case, ending) in CASES.iter().flat_map(|case| [(case, "\n"), (case, "\r\n")]) {
            let text = case.replace('@', "# flushline: ignore[a-rule]").replace('\n', ending);
            Document::parse(&text).unwrap();
            let lines = (1..).zip(case.lines());
            for (number, line) in lines.filter(|it| it.1.contains("yes") || it.1.contains(" no")) {
                assert_eq!(
                    silenced(&text, number, "a-rule"),
                    line.contains("yes"),
                    "{number}:\n{case}"
                );
            }
        }
    }

    #[test]
    fn a_comment_holds_for_the_rules_that_it_names() {
        let text = "- name: a  # noqa: name #flushline:ignore [one , two-more] as it is meant";
        let answers = ["one", "two-more", "two", ""].map(|rule| silenced(text, 1, rule));
        assert_eq!(answers, [true, true, false, false]);
    }
}
