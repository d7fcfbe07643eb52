//! Finds a task's lines in its file, and writes edits that fit its layout.
//!
//! Only block style is edited. A wrong edit does no harm, as each is tried before it is offered.

use std::ops::Range;
use std::sync::Arc;

use flushline_source::Location;
use flushline_trace::{Edit, Fix};

use crate::Project;

/// An item of a YAML list. Its line numbers count from 0.
pub(crate) struct Item {
    file: Arc<str>,
    lines: Vec<String>,
    pub(crate) span: Range<usize>,
    dash: usize,
    /// The column of its keys.
    pub(crate) indent: usize,
}

pub(crate) fn fix(title: impl Into<String>, edits: Vec<Edit>) -> Option<Fix> {
    Some(Fix { title: title.into(), edits })
}

pub(crate) fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn has_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

/// A text as a YAML value.
fn scalar(text: &str) -> String {
    let reads_back = flushline_source::yaml::parse(text).is_ok_and(|it| it.as_text() == Some(text));
    if reads_back && !text.contains(',') {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', "''"))
    }
}

/// One text as it is, and several as a list on one line.
pub(crate) fn scalars<'t>(texts: impl IntoIterator<Item = &'t String>) -> String {
    let values: Vec<String> = texts.into_iter().map(|text| scalar(text)).collect();
    if let [only] = &values[..] { only.clone() } else { format!("[{}]", values.join(", ")) }
}

impl Item {
    /// The item whose dash is on this line.
    pub(crate) fn at(project: &Project<'_>, at: &Location) -> Option<Self> {
        let text = project.files.read(&at.file).ok()?;
        let lines: Vec<String> =
            text.trim_start_matches('\u{feff}').lines().map(Into::into).collect();
        let start = (at.line as usize).checked_sub(1)?;
        let first = lines.get(start)?;
        let dash = indent_of(first);
        let rest =
            first[dash..].strip_prefix("- ").filter(|it| !it.trim_start().starts_with('{'))?;
        let indent = dash + 2 + indent_of(rest);
        let end = extent(&lines, start, |line| indent_of(line) > dash);
        Some(Self { file: at.file.clone(), lines, span: start..end, dash, indent })
    }

    /// The last item of a file that is one list.
    fn last_in(project: &Project<'_>, file: &str) -> Option<Self> {
        let tree = flushline_source::yaml::parse(&project.files.read(file).ok()?).ok()?;
        Self::at(project, &Location::new(file, tree.as_list()?.last()?.line))
    }

    pub(crate) fn line(&self, index: usize) -> &str {
        &self.lines[index]
    }

    /// The lines, with a blank in place of the item's dash.
    pub(crate) fn text(&self, span: Range<usize>) -> Vec<String> {
        let line = |index| match index == self.span.start {
            true => self.line(index).replacen('-', " ", 1),
            false => self.line(index).to_owned(),
        };
        span.map(line).collect()
    }

    /// The lines of one of its own keys, which may be written with a collection's name before it.
    pub(crate) fn key(&self, name: &str) -> Option<Range<usize>> {
        let lines = self.span.clone().zip(self.text(self.span.clone()));
        let mut own = lines.filter(|(_, line)| indent_of(line) == self.indent);
        let is_wanted = |line: &str| {
            line.split_once(':').is_some_and(|(key, _)| key.trim().rsplit('.').next() == Some(name))
        };
        own.find(|(_, line)| is_wanted(line)).map(|(index, _)| self.value_span(index, self.indent))
    }

    /// The lines of the key that stands on line `start` at this column.
    pub(crate) fn value_span(&self, start: usize, column: usize) -> Range<usize> {
        let is_inside = |line: &str| {
            indent_of(line) > column
                || (indent_of(line) == column && line.trim_start().starts_with("- "))
        };
        start..extent(&self.lines, start, is_inside).min(self.span.end)
    }

    pub(crate) fn replace(&self, span: Range<usize>, lines: Vec<String>) -> Edit {
        let at = Location::new(self.file.clone(), span.start as u32 + 1);
        Edit { at, removed: span.len() as u32, lines }
    }

    pub(crate) fn insert(&self, before: usize, lines: Vec<String>) -> Edit {
        self.replace(before..before, lines)
    }

    /// Adds `key: value` after the key `after`, or else at the end.
    pub(crate) fn add_key(&self, after: &str, entry: &str) -> Edit {
        let before = self.key(after).map_or(self.span.end, |span| span.end);
        self.insert(before, vec![format!("{:1$}{entry}", "", self.indent)])
    }

    /// Adds `key: value` to the mapping of arguments that these lines hold, unless it has that key.
    pub(crate) fn add_argument(&self, module: Range<usize>, entry: &str) -> Option<Edit> {
        let key = entry.split([':', '_']).next()?;
        let first = self.line(module.clone().nth(1)?);
        let is_mapping = self.line(module.start).trim_end().ends_with(':') && first.contains(": ");
        let is_new = module.clone().all(|it| !self.line(it).trim_start().starts_with(key));
        (is_mapping && is_new)
            .then(|| self.insert(module.end, vec![format!("{:1$}{entry}", "", indent_of(first))]))
    }

    /// Its lines with the comments directly above them.
    pub(crate) fn whole(&self) -> Range<usize> {
        let is_comment =
            |line: &&String| indent_of(line) == self.dash && line.trim_start().starts_with('#');
        let comments = self.lines[..self.span.start].iter().rev().take_while(is_comment).count();
        // A comment that opens the file is about the file.
        let is_header =
            self.lines[..self.span.start - comments].iter().all(|it| it.trim() == "---");
        self.span.start - if is_header { 0 } else { comments }..self.span.end
    }

    /// Takes its lines out, and with them a blank line that would be left over.
    pub(crate) fn remove(&self, span: Range<usize>) -> Edit {
        let is_blank = |index: usize| self.lines.get(index).is_some_and(|it| it.trim().is_empty());
        match (is_blank(span.end), span.start.checked_sub(1).is_some_and(is_blank)) {
            (true, _) => self.replace(span.start..span.end + 1, Vec::new()),
            (false, true) => self.replace(span.start - 1..span.end, Vec::new()),
            (false, false) => self.replace(span, Vec::new()),
        }
    }

    /// A blank line, if the file puts one between its items.
    pub(crate) fn gap(&self) -> Vec<String> {
        let parts_items = |pair: &[String]| {
            pair[0].trim().is_empty() && indent_of(&pair[1]) == self.dash && !pair[1].is_empty()
        };
        self.lines.windows(2).any(parts_items).then(String::new).into_iter().collect()
    }

    /// A flush to stand beside this item, in the file's style.
    pub(crate) fn flush(&self) -> Vec<String> {
        let prefix = if self.lines.iter().any(|it| it.contains("ansible.builtin.")) {
            "ansible.builtin."
        } else {
            ""
        };
        let (dash, indent) = (" ".repeat(self.dash), " ".repeat(self.indent));
        let padding = " ".repeat(self.indent - self.dash - 1);
        vec![
            format!("{dash}-{padding}name: Run pending handlers"),
            format!("{indent}{prefix}meta: flush_handlers"),
        ]
    }
}

/// Where the lines after `start` that are inside end, less the blanks and comments that trail them.
fn extent(lines: &[String], start: usize, is_inside: impl Fn(&str) -> bool) -> usize {
    let later = lines.iter().enumerate().skip(start + 1).filter(|(_, line)| has_content(line));
    later.take_while(|(_, line)| is_inside(line)).last().map_or(start, |last| last.0) + 1
}

pub(crate) fn flush_at_end_of(project: &Project<'_>, role: &str, file: &str) -> Option<Fix> {
    let last = Item::last_in(project, file)?;
    fix(
        format!("flush at the end of role {role}"),
        vec![last.insert(last.span.end, [last.gap(), last.flush()].concat())],
    )
}

/// Rewrites one text of the `notify` that is in force at `sender`.
pub(crate) fn renotify(
    project: &Project<'_>,
    sender: &Location,
    old: &str,
    new: &str,
) -> Option<Edit> {
    let outline = project.outline(&sender.file);
    let wires =
        outline.wires.iter().filter(|it| it.keyword == "notify" && it.owner.line <= sender.line);
    let texts = wires.flat_map(|wire| wire.texts.iter().map(|text| (wire.owner.line, text)));
    let (_, (_, number)) = texts.filter(|(_, text)| text.0 == old).max_by_key(|it| it.0)?;
    let text = project.files.read(&sender.file).ok()?;
    let line = text.lines().nth((*number as usize).checked_sub(1)?)?;
    let start = line.find("notify:").map_or(0, |at| at + "notify:".len());
    let at = start + line[start..].find(old)?;
    let is_quoted = line[..at].ends_with(['"', '\'']);
    let new = if is_quoted { new.to_owned() } else { scalar(new) };
    let lines = vec![format!("{}{new}{}", &line[..at], &line[at + old.len()..])];
    Some(Edit { at: Location::new(sender.file.clone(), *number), removed: 1, lines })
}

/// Puts a flush before a task, with the task's own values for the `shared` keys.
pub(crate) fn flush_before(project: &Project<'_>, task: &Location, shared: &[&str]) -> Option<Fix> {
    let task = Item::at(project, task)?;
    let shared = shared.iter().filter_map(|key| task.key(key)).flat_map(|it| task.text(it));
    let lines = task.flush().into_iter().chain(shared).chain(task.gap()).collect();
    fix("flush before this task", vec![task.insert(task.whole().start, lines)])
}

/// Moves a handler, with its comments, behind a later one of the same list.
pub(crate) fn move_behind(
    project: &Project<'_>,
    handler: &Location,
    later: &Location,
) -> Option<Fix> {
    let (moved, anchor) = (Item::at(project, handler)?, Item::at(project, later)?);
    if handler.file != later.file || handler.line >= later.line || moved.indent != anchor.indent {
        return None;
    }
    let lines = anchor.gap().into_iter().chain(moved.whole().map(|it| moved.line(it).to_owned()));
    let edits = vec![moved.remove(moved.whole()), anchor.insert(anchor.span.end, lines.collect())];
    fix("move the handler down", edits)
}
