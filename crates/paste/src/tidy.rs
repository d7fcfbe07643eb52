//! Turns the lines of a block into the text of a file. Each line keeps its number.

use flushline_source::words::among;
use flushline_source::{indent, tidy_paste};

use crate::line::{is_blank, is_content, is_elision, is_marker};

/// The lines without their margin, and with each elision turned into a comment.
pub(crate) fn code(lines: &[String]) -> String {
    let is_measured = |line: &&String| is_content(line) && !is_elision(line);
    let margin = lines.iter().filter(is_measured).map(|it| indent(it)).min().unwrap_or(0);
    let last = lines.iter().rposition(|it| is_content(it));
    let mut text = String::new();
    // The indentation of the key that has opened a block scalar, where dots are only text.
    let mut scalar: Option<usize> = None;
    for (index, line) in lines.iter().enumerate() {
        let line = &line[indent(line).min(margin)..];
        scalar = scalar.filter(|key| is_blank(line) || indent(line) > *key);
        let ends_document = line.trim_end() == "..." && Some(index) == last;
        if scalar.is_none() && is_elision(line) && !ends_document {
            text += &format!("{}# {}", &line[..indent(line)], line.trim());
        } else if let Some((kept, dots)) = elided_arguments(line).filter(|_| scalar.is_none()) {
            text += &format!("{kept} # {dots}");
        } else if is_marker(line) && text.lines().all(|it| !is_content(it)) {
            text += line.trim_start();
        } else {
            text += line;
        }
        text.push('\n');
        if scalar.is_none() && opens_scalar(line) {
            scalar = Some(line.len() - line.trim_start_matches([' ', '-']).len());
        }
    }
    // `tidy_paste` aligns the later items with the first, which would make plays of a play's keys.
    let is_one_play = text.matches("hosts:").count() == 1;
    if is_one_play { text } else { tidy_paste(&text) }
}

/// The lines without their margin, and with no other change.
pub(crate) fn verbatim(lines: &[String]) -> String {
    let margin = lines.iter().filter(|it| !is_blank(it)).map(|it| indent(it)).min().unwrap_or(0);
    lines.iter().flat_map(|it| [&it[indent(it).min(margin)..], "\n"]).collect()
}

/// Splits `template: ...` or `template: src=a ...` before its dots, which Ansible would refuse.
fn elided_arguments(line: &str) -> Option<(&str, &str)> {
    /// Without its value, each of these would say something else than its author meant.
    const NEEDS_VALUE: &str = "when changed_when failed_when until hosts notify command shell raw";
    let (kept, dots) = line.trim_end().rsplit_once(' ').filter(|it| is_elision(it.1))?;
    let (key, value) = kept.split_once(':')?;
    let key = key.rsplit([' ', '.']).next()?;
    let is_arguments =
        value.trim().is_empty() || value.split_whitespace().all(|it| it.contains('='));
    (is_arguments && !among(key, NEEDS_VALUE)).then_some((kept, dots))
}

fn opens_scalar(line: &str) -> bool {
    let line = line.trim_end().trim_end_matches(['-', '+']);
    line.ends_with(" |") || line.ends_with(" >")
}

/// Indents a mapping into the one item of a list.
pub(crate) fn as_list_item(text: &str) -> String {
    let mut marker = "- ";
    let indented = text.lines().map(|line| match line.trim_end() {
        "" | "---" | "..." => format!("{line}\n"),
        _ if !is_content(line) && marker == "- " => format!("{line}\n"),
        _ => format!("{}{line}\n", std::mem::replace(&mut marker, "  ")),
    });
    indented.collect()
}

/// One document that has the lines of both. The markers between them become comments.
pub(crate) fn concatenated(first: &str, second: &str) -> String {
    let mut text = String::new();
    for line in first.lines() {
        text += &format!("{}{line}\n", if line.trim_end() == "..." { "# " } else { "" });
    }
    for line in second.lines() {
        let is_start = is_marker(line) && indent(line) == 0;
        text += &format!("{}{line}\n", if is_start { "# " } else { "" });
    }
    text
}
