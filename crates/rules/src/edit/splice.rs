//! Turns changes to a file's data into replacements of spans, and those into edits of whole lines.

use flushline_source::Location;
use flushline_source::yaml::change::{Action, Change, Path, Value};
use flushline_source::yaml::{Member, Span, Style, Syntax, double_quoted, quote, single_quoted};
use flushline_trace::Edit;

use super::YamlFile;

/// Where a new key goes in a block mapping.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Placement {
    AfterKey,
    /// A line after a block scalar can change its value, as when the file has no final line break.
    BeforeKey,
}

struct Splice {
    span: Span,
    text: String,
}

impl Splice {
    fn insert(offset: usize, text: String) -> Self {
        Self { span: offset..offset, text }
    }

    fn delete(span: Span) -> Self {
        Self { span, text: String::new() }
    }
}

/// Returns `None` if a changed node is reached through an alias, or if two changes overlap.
pub(super) fn line_edits(
    file: &YamlFile,
    changes: &[Change],
    placement: Placement,
) -> Option<Vec<Edit>> {
    let planner = Planner { file, changes, placement };
    let mut splices: Vec<Splice> =
        changes.iter().map(|change| planner.splice(change)).collect::<Option<_>>()?;
    splices.sort_by_key(|splice| (splice.span.start, splice.span.end));
    let mut edits = Vec::new();
    let mut splices = splices.iter().peekable();
    while let Some(first) = splices.next() {
        let mut lines = whole_lines(file, first);
        let mut text = file.text[lines.start..first.span.start].to_owned() + &first.text;
        let mut done = first.span.end;
        while let Some(next) = splices.next_if(|next| file.line_start(next.span.start) <= lines.end)
        {
            text.extend([file.text.get(done..next.span.start)?, &next.text]);
            (done, lines.end) = (next.span.end, lines.end.max(whole_lines(file, next).end));
        }
        text.push_str(&file.text[done..lines.end]);
        edits.push(Edit {
            at: Location::new(file.name.clone(), file.document.lines.line_at(lines.start)),
            removed: file.text[lines].lines().count() as u32,
            lines: text.lines().map(Into::into).collect(),
        });
    }
    Some(edits)
}

/// The lines that a splice rewrites. One that inserts whole lines rewrites none.
fn whole_lines(file: &YamlFile, Splice { span, text }: &Splice) -> Span {
    let start = file.line_start(span.start);
    let is_whole = start == span.start
        && file.line_start(span.end) == span.end
        && (text.is_empty() || text.ends_with('\n'));
    start..if is_whole { span.end } else { file.line_after(span.end) }
}

struct Planner<'a> {
    file: &'a YamlFile,
    changes: &'a [Change],
    placement: Placement,
}

impl Planner<'_> {
    fn splice(&self, Change { path, action }: &Change) -> Option<Splice> {
        let file = self.file;
        let (member, parent) = file.member(path)?;
        let style = parent.style()?;
        Some(match (action, style) {
            (Action::Add { key, value, after }, _) => {
                self.add(&member.value, key, value, after.as_deref())?
            }
            (Action::Replace(value), _) => self.replace(member, value, style)?,
            (Action::Rename(key), _) => Splice {
                span: member.key.as_ref()?.span.clone(),
                text: quote(key, style).into_owned(),
            },
            (Action::InsertBefore(value), Style::Flow) => {
                Splice::insert(member.span.start, file.inline(value, style)? + ", ")
            }
            (Action::InsertAfter(value), Style::Flow) => {
                Splice::insert(member.span.end, format!(", {}", file.inline(value, style)?))
            }
            (Action::InsertBefore(value), Style::Block) => Splice::insert(
                file.lines_with_comments(member).start,
                file.block_item(value, member)? + self.separator(parent),
            ),
            (Action::InsertAfter(value), Style::Block) => Splice::insert(
                file.lines_with_comments(member).end,
                self.separator(parent).to_owned() + &file.block_item(value, member)?,
            ),
            (Action::Remove, Style::Flow) => Splice::delete(self.with_comma(path, member, parent)),
            (Action::Remove, Style::Block) => Splice::delete(self.with_lines(path, member)),
        })
    }

    fn add(
        &self,
        mapping: &Syntax,
        key: &str,
        value: &Value,
        after: Option<&str>,
    ) -> Option<Splice> {
        let file = self.file;
        let neighbour = after.and_then(|key| mapping.entry(key)).or(mapping.members().last());
        Some(match (mapping.style()?, neighbour) {
            (_, None) => {
                Splice::insert(mapping.span.end - "}".len(), file.inline_entry(key, value)?)
            }
            (Style::Flow, Some(entry)) => {
                Splice::insert(entry.span.end, format!(", {}", file.inline_entry(key, value)?))
            }
            (Style::Block, Some(entry)) => {
                let column = file.column(&entry.span);
                let text = file.block_entry(key, value, column)?;
                match self.placement {
                    Placement::AfterKey => Splice::insert(file.line_after(entry.span.end), text),
                    // The neighbour may share its line with a dash, so its margin is left in place.
                    Placement::BeforeKey => Splice::insert(
                        entry.span.start,
                        format!("{}{:column$}", &text[column..], ""),
                    ),
                }
            }
        })
    }

    /// A new string keeps the quote style of the value that it replaces.
    fn replace(&self, member: &Member, value: &Value, style: Style) -> Option<Splice> {
        let (file, span) = (self.file, member.value.span.clone());
        let text = match (value, file.text[span.clone()].chars().next()) {
            (Value::Text(text), Some('"')) => double_quoted(text),
            (Value::Text(text), Some('\'')) => single_quoted(text),
            _ => file.inline(value, style)?,
        };
        Some(match &member.key {
            Some(key) if span.is_empty() || member.value.style() == Some(Style::Block) => {
                Splice { span: key.span.end..member.span.end, text: format!(": {text}") }
            }
            _ => Splice { span, text },
        })
    }

    /// A blank line if the list has one between items. For a list of one, the text above decides.
    fn separator(&self, list: &Syntax) -> &'static str {
        let text = &self.file.text;
        let is_spaced = match list.members() {
            [only] => text[..only.span.start].trim_start_matches("---\n").contains("\n\n"),
            items => items
                .windows(2)
                .any(|pair| text[pair[0].span.end..pair[1].span.start].contains("\n\n")),
        };
        if is_spaced { "\n" } else { "" }
    }

    /// A flow member with the comma before it, or after it if all earlier members are removed.
    fn with_comma(&self, path: &Path, member: &Member, parent: &Syntax) -> Span {
        let members = parent.members();
        let place = members.partition_point(|other| other.span.start < member.span.start);
        let removals = self.changes.iter().filter(|change| change.action == Action::Remove);
        let removed_before = removals
            .filter(|change| change.path.parent() == path.parent())
            .filter_map(|change| self.file.member(&change.path))
            .filter(|(other, _)| other.span.start < member.span.start);
        match members.get(place + 1) {
            _ if removed_before.count() < place => members[place - 1].span.end..member.span.end,
            Some(next) => member.span.start..next.span.start,
            None => member.span.clone(),
        }
    }

    /// The lines of a member of a block collection. For a list item, one blank line is included.
    fn with_lines(&self, path: &Path, member: &Member) -> Span {
        let file = self.file;
        let mut lines = file.line_start(member.span.start)..file.line_after(member.span.end);
        if !file.text[lines.start..member.span.start].trim_start().is_empty() {
            // It shares its line with a dash, which the next key moves up to.
            return member.span.start..file.text.len() - file.text[lines.end..].trim_start().len();
        }
        if member.key.is_some() {
            return lines;
        }
        let moved = Action::InsertAfter(Value::Copy(path.clone()));
        if self.changes.iter().any(|change| change.action == moved) {
            lines = file.lines_with_comments(member);
        }
        if file.text[lines.end..].starts_with('\n') {
            lines.end += 1;
        } else if file.text[..lines.start].ends_with("\n\n") {
            lines.start -= 1;
        }
        lines
    }
}
