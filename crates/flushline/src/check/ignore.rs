//! `# flushline: ignore[rule]`.

use std::ops::RangeInclusive;

use flushline_order::Order;
use flushline_source::yaml::{self, Kind, Node};

use crate::{Files, Location};

const OPENING: &str = "flushline:";
/// The keys whose values list tasks, handlers or roles.
const LISTS: [&str; 9] = [
    "always",
    "block",
    "dependencies",
    "handlers",
    "post_tasks",
    "pre_tasks",
    "rescue",
    "roles",
    "tasks",
];

/// Whether a comment on the task round `at`, or on a block that holds it, silences this rule.
pub(super) fn is_ignored(files: &dyn Files, at: &Location, rule: &str) -> bool {
    let Ok(text) = files.read(&at.file) else { return false };
    let text = flushline_source::unwrapped(&text);
    if crate::salt::IS_BUILT_IN && [".sls", ".jinja"].iter().any(|it| at.file.ends_with(it)) {
        return is_ignored_in_template(&text, at.line, rule);
    }
    let comments = comments_naming(rule, &text);
    if comments.is_empty() {
        return false;
    }
    let Ok(tree) = yaml::parse(&text) else { return false };
    let source = Source(text.lines().collect());
    let items = source.items(&tree, 1..=source.0.len() as u32);
    items.iter().any(|item| item.silences(at.line, &comments))
}

/// A template is no YAML yet. Its state is the lines from one ID to the next, with the comments above it.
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

/// The lines with a comment that names the rule. Only the parser knows where a scalar ends, so
/// each mention is given a mark, and those whose marks turn up in the tree are not comments.
fn comments_naming(rule: &str, text: &str) -> Vec<u32> {
    let mut marked = String::new();
    let mut mentions = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        for (index, piece) in line.split(OPENING).enumerate() {
            if index > 0 {
                if names(piece, rule) {
                    let mark = format!("flushline-mark-{}-", mentions.len());
                    marked.push_str(&mark);
                    mentions.push((number, mark));
                }
                marked.push_str(OPENING);
            }
            marked.push_str(piece);
        }
        marked.push('\n');
    }
    let tree = (!mentions.is_empty()).then(|| yaml::parse(&marked).ok()).flatten();
    let mut scalars = String::new();
    tree.iter().for_each(|tree| collect_marked_scalars(tree, &mut scalars));
    mentions.into_iter().filter(|it| !scalars.contains(&it.1)).map(|it| it.0).collect()
}

/// Whether the text after `flushline:` is `ignore[…]` with this rule in it.
fn names(text: &str, rule: &str) -> bool {
    let list = text.trim_start().strip_prefix("ignore").map(str::trim_start);
    let list = list.and_then(|it| it.strip_prefix('[')?.split_once(']'));
    list.is_some_and(|(list, _)| list.split(',').any(|name| name.trim() == rule))
}

fn collect_marked_scalars(node: &Node, scalars: &mut String) {
    match &node.kind {
        Kind::List(items) => items.iter().for_each(|it| collect_marked_scalars(it, scalars)),
        Kind::Map(entries) => (entries.iter().flat_map(|(key, value)| [key, value]))
            .for_each(|it| collect_marked_scalars(it, scalars)),
        _ => scalars.extend(node.as_text().filter(|text| text.contains(OPENING))),
    }
}

/// A play, a block, a task or a role entry.
struct Item {
    /// With the comments directly above it.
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

struct Source<'a>(Vec<&'a str>);

impl Source<'_> {
    /// The items of a list, or of the lists in a mapping, that stand within these lines.
    fn items(&self, node: &Node, within: RangeInclusive<u32>) -> Vec<Item> {
        let is_list = |key: &Node| key.as_text().is_some_and(|key| LISTS.contains(&key));
        let lists = node.as_map().into_iter().flatten().filter(|entry| is_list(&entry.0));
        let nodes = lists.map(|entry| &entry.1).chain([node]).filter_map(Node::as_list).flatten();
        // An alias has the line of its anchor, where the item has been seen already.
        let mut nodes: Vec<&Node> = nodes.filter(|it| within.contains(&it.line)).collect();
        nodes.order_by(|it| it.line);
        nodes.dedup_by_key(|it| it.line);
        let mut items: Vec<Item> = Vec::new();
        for (index, node) in nodes.iter().enumerate() {
            let floor = items.last().map_or(*within.start(), |it| it.lines.end() + 1);
            let ceiling = nodes.get(index + 1).map_or(*within.end(), |next| next.line - 1);
            let (first, last) = self.extent(node, ceiling);
            let comments_above = (floor..first).rev().take_while(|it| self.is_comment(*it));
            items.push(Item {
                lines: comments_above.last().unwrap_or(first)..=last,
                is_block: node.get("block").is_some(),
                children: node.as_map().map_or(Vec::new(), |_| self.items(node, first..=last)),
            });
        }
        items
    }

    /// An item's first and last line. Comments right under it are its own if they are indented.
    fn extent(&self, node: &Node, ceiling: u32) -> (u32, u32) {
        let is_content = |number: &u32| !self.is_comment(*number) && !self.text(*number).is_empty();
        let lone_dash = (1..node.line).rev().find(is_content).filter(|above| {
            self.text(*above).split(" #").next().map(str::trim) == Some("-")
                && self.indent(*above) < self.indent(node.line)
        });
        let first = lone_dash.unwrap_or(node.line);
        let is_inside = |number: &u32| self.indent(*number) > self.indent(first);
        let content = (node.line + 1..=ceiling).filter(is_content).take_while(is_inside);
        let last = content.last().unwrap_or(node.line);
        let under = (last + 1..=ceiling).take_while(|it| self.is_comment(*it) && is_inside(it));
        (first, under.last().unwrap_or(last))
    }

    fn line(&self, number: u32) -> &str {
        self.0.get((number as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }

    fn text(&self, number: u32) -> &str {
        self.line(number).trim()
    }

    fn indent(&self, number: u32) -> usize {
        self.line(number).len() - self.line(number).trim_start().len()
    }

    fn is_comment(&self, number: u32) -> bool {
        self.text(number).starts_with('#')
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::MemoryFiles;

    /// `@` stands for the comment. Every line with `yes` is silenced, and none with `no`.
    const CASES: [&str; 15] = [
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
            yaml::parse(&text).unwrap();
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
