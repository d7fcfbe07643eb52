//! Writes new values as YAML text, in the style of the file that they go into.

use flushline_source::yaml::change::Value;
use flushline_source::yaml::{Form, Kind, Member, Node, Span, Style, Syntax, quote};

use super::YamlFile;

const USUAL_INDENT: usize = 2;

impl YamlFile {
    /// A value on one line, inside a collection of this style.
    pub(super) fn inline(&self, value: &Value, style: Style) -> Option<String> {
        let entry = |(key, value): &(String, Value)| self.inline_entry(key, value);
        Some(match value {
            Value::Bool(value) => value.to_string(),
            Value::Text(text) => quote(text, style).into_owned(),
            Value::List(items) => {
                format!("[{}]", joined(items, |item| self.inline(item, Style::Flow))?)
            }
            Value::Map(entries) => format!("{{{}}}", joined(entries, entry)?),
            Value::Copy(path) => match self.member(path) {
                Some((member, parent)) if parent.style() == Some(Style::Flow) => {
                    self.text[member.value.span.clone()].to_owned()
                }
                _ => inline_data(path.find_in(&self.data)?, style)?,
            },
        })
    }

    pub(super) fn inline_entry(&self, key: &str, value: &Value) -> Option<String> {
        Some(format!("{}: {}", quote(key, Style::Flow), self.inline(value, Style::Flow)?))
    }

    /// The lines of an entry of a block mapping whose keys are at `column`.
    pub(super) fn block_entry(&self, key: &str, value: &Value, column: usize) -> Option<String> {
        let head = format!("{:column$}{}", "", quote(key, Style::Block));
        if let Value::Map(entries) = value {
            let step = indent_step(self, &self.document.root).unwrap_or(USUAL_INDENT);
            return Some(format!("{head}:\n{}", self.block_entries(entries, column + step)?));
        }
        if let Value::List(items) = value
            && items.iter().any(|item| matches!(item, Value::Map(_)))
        {
            let items = items.iter().map(|item| self.item_at(item, column, column + USUAL_INDENT));
            return Some(format!("{head}:\n{}", items.collect::<Option<String>>()?));
        }
        match self.copied_block_member(value) {
            // The text is copied, so that the value keeps its comments and its layout.
            Some(Member { span, key: Some(old_key), .. }) => {
                let text = &self.text[old_key.span.end..self.line_after(span.end)];
                let (first, rest) = text.split_once('\n')?;
                Some(format!("{head}{first}\n{}", shifted(rest, self.column(span), column)))
            }
            _ => Some(format!("{head}: {}\n", self.inline(value, Style::Block)?)),
        }
    }

    fn block_entries(&self, entries: &[(String, Value)], column: usize) -> Option<String> {
        entries.iter().map(|(key, value)| self.block_entry(key, value, column)).collect()
    }

    /// The lines of a new item next to `neighbour` in a block list.
    pub(super) fn block_item(&self, value: &Value, neighbour: &Member) -> Option<String> {
        let dash = self.column(&neighbour.span);
        self.item_at(value, dash, self.column(&neighbour.value.span).max(dash + USUAL_INDENT))
    }

    /// The lines of an item whose dash and keys are at these columns.
    fn item_at(&self, value: &Value, dash: usize, column: usize) -> Option<String> {
        if let Some(item) = self.copied_block_member(value) {
            return Some(shifted(
                &self.text[self.lines_with_comments(item)],
                self.column(&item.span),
                dash,
            ));
        }
        let Value::Map(entries) = value else {
            return Some(format!("{:dash$}- {}\n", "", self.inline(value, Style::Block)?));
        };
        let mut text = self.block_entries(entries, column)?;
        text.replace_range(dash..=dash, "-");
        Some(text)
    }

    fn copied_block_member(&self, value: &Value) -> Option<&Member> {
        let Value::Copy(path) = value else { return None };
        let (member, parent) = self.member(path)?;
        (parent.style() == Some(Style::Block)).then_some(member)
    }

    /// The whole lines of an item of a block list, with the comments directly above it and the
    /// indented comments directly under it.
    pub(super) fn lines_with_comments(&self, item: &Member) -> Span {
        let (lines, dash) = (&self.document.lines, self.column(&item.span));
        let (first, last) = lines.lines_of(&item.span).into_inner();
        let comment_column = |line: &u32| {
            self.document.comment_filling(*line, &self.text).map(|span| self.column(span))
        };
        let top = (1..first).rev().take_while(|line| comment_column(line) == Some(dash)).last();
        // A comment that opens the file is about the file.
        let opens_file = |line: &u32| {
            matches!(self.text[..lines.start_of(*line)].trim_end_matches('\n'), "" | "---")
        };
        let bottom = (last + 1..).take_while(|line| comment_column(line) > Some(dash)).last();
        let top = top.filter(|line| !opens_file(line)).unwrap_or(first);
        lines.start_of(top)..lines.start_of(bottom.unwrap_or(last) + 1)
    }

    pub(super) fn column(&self, span: &Span) -> usize {
        self.document.lines.column_at(span.start)
    }

    pub(super) fn line_start(&self, offset: usize) -> usize {
        offset - self.document.lines.column_at(offset)
    }

    /// Where the line after the one with this offset starts.
    pub(super) fn line_after(&self, offset: usize) -> usize {
        self.document.lines.start_of(self.document.lines.line_at(offset) + 1)
    }
}

/// Renders a value whose text cannot be copied, because it is merged in or is in block style.
fn inline_data(node: &Node, style: Style) -> Option<String> {
    let inner = |node: &Node| inline_data(node, Style::Flow);
    Some(match &node.kind {
        Kind::Null => "null".into(),
        Kind::Bool(value) => value.to_string(),
        Kind::Int(_) | Kind::Float(_) => node.to_text()?,
        Kind::Text(text) => quote(text, style).into_owned(),
        Kind::Verbatim(_) | Kind::Encrypted(_) => return None,
        Kind::List(items) => format!("[{}]", joined(items, inner)?),
        Kind::Map(entries) => {
            let entry =
                |(key, value): &(Node, Node)| Some(format!("{}: {}", inner(key)?, inner(value)?));
            format!("{{{}}}", joined(entries, entry)?)
        }
    })
}

fn joined<T>(members: &[T], write: impl Fn(&T) -> Option<String>) -> Option<String> {
    Some(members.iter().map(write).collect::<Option<Vec<_>>>()?.join(", "))
}

/// By how much the first nested block mapping under `node` is indented.
fn indent_step(file: &YamlFile, node: &Syntax) -> Option<usize> {
    node.members().iter().find_map(|member| match (&member.key, &member.value.form) {
        (Some(key), Form::Map(Style::Block, entries)) => {
            file.column(&entries.first()?.span).checked_sub(file.column(&key.span))
        }
        _ => indent_step(file, &member.value),
    })
}

/// The lines, moved sideways by the distance between two columns.
fn shifted(lines: &str, from: usize, to: usize) -> String {
    let shift = |line: &str| {
        let text = line.trim_start_matches(' ');
        let indent = (line.len() - text.len() + to).saturating_sub(from);
        if line == "\n" { line.to_owned() } else { format!("{:indent$}{text}", "") }
    };
    lines.split_inclusive('\n').map(shift).collect()
}
