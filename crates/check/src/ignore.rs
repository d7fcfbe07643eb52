//! `# flushline: ignore[rule]`.

use std::ops::RangeInclusive;

use flushline_source::Files;
use flushline_source::words::among;
use flushline_source::yaml::{Document, Form, Span, Syntax};
use flushline_trace::Location;

const OPENING: &str = "flushline:";
/// The keys whose values list tasks, handlers or roles.
const LISTS: &str = "always block dependencies handlers post_tasks pre_tasks rescue roles tasks";

/// Whether a comment on the task at `at`, or on a block that contains it, silences this rule.
pub(super) fn is_ignored(files: &dyn Files, at: &Location, rule: &str) -> bool {
    let Ok(text) = files.read(&at.file) else { return false };
    if !text.contains(OPENING) {
        return false;
    }
    if [".sls", ".jinja"].iter().any(|it| at.file.ends_with(it)) {
        return is_ignored_in_template(&text, at.line, rule);
    }
    let Ok(document) = Document::parse(&text) else { return false };
    let names_rule = |comment: &&Span| {
        text[(*comment).clone()].split(OPENING).skip(1).any(|rest| names(rest, rule))
    };
    let comments = document.comments.iter().filter(names_rule);
    let comments: Vec<u32> =
        comments.map(|comment| document.lines.line_at(comment.start)).collect();
    let items = Source { text: &text, document: &document }.items(&document.root);
    items.iter().any(|item| item.silences(at.line, &comments))
}

/// A template cannot be parsed as YAML, so a state runs from the comments above its ID to the next.
fn is_ignored_in_template(text: &str, line: u32, rule: &str) -> bool {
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
    let mut mentions = lines[first..next.max(first)].iter().filter_map(|it| it.split_once(OPENING));
    mentions.any(|(before, rest)| {
        before.trim_end().trim_end_matches('-').ends_with('#') && names(rest, rule)
    })
}

/// Whether the text after `flushline:` is `ignore[…]` with this rule in it.
fn names(text: &str, rule: &str) -> bool {
    let list = text.trim_start().strip_prefix("ignore").map(str::trim_start);
    let list = list.and_then(|it| it.strip_prefix('[')?.split_once(']'));
    list.is_some_and(|(list, _)| list.split(',').any(|name| name.trim() == rule))
}

/// A play, a block, a task or a role entry.
struct Item {
    /// The item's lines, including the comments directly above it.
    lines: RangeInclusive<u32>,
    is_block: bool,
    children: Vec<Item>,
}

impl Item {
    fn silences(&self, line: u32, comments: &[u32]) -> bool {
        let is_own = |line: &u32| {
            self.lines.contains(line) && !self.children.iter().any(|it| it.lines.contains(line))
        };
        let is_reached = is_own(&line) || (self.is_block && self.lines.contains(&line));
        (is_reached && comments.iter().any(is_own))
            || self.children.iter().any(|child| child.silences(line, comments))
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
        is_ignored(&files, &Location::new("f.yml", line), rule)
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
