//! The lines in which two versions of a file differ.

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices, group_diff_ops};

use crate::patch::{Sign, common_ends};

/// The unchanged lines that are shown on each side of a change.
const CONTEXT: usize = 2;
/// The alignment of lines takes quadratic time. Past this many, the middle is replaced as a whole.
const MAX_ALIGNED_LINES: usize = 5_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DiffLine {
    /// Without its line break.
    Line(Sign, String),
    /// Unchanged lines are left out here.
    Gap,
    /// The line above is the last, and has no line break.
    NoLineBreak,
}

impl DiffLine {
    pub(super) fn text_mut(&mut self) -> Option<&mut String> {
        if let Self::Line(_, text) = self { Some(text) } else { None }
    }

    pub fn is_change(&self) -> bool {
        matches!(self, Self::Line(Sign::Added | Sign::Removed, _))
    }

    /// The line as `diff -u` would print it.
    pub fn unified(&self) -> String {
        match self {
            Self::Line(sign, text) => format!("{} {text}", sign.symbol()),
            Self::Gap => "  …".to_owned(),
            Self::NoLineBreak => "\\ no line break at the end".to_owned(),
        }
    }
}

pub fn diff_lines(before: &str, after: &str) -> Vec<DiffLine> {
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let ends_differ =
        !before.is_empty() && !after.is_empty() && before.ends_with('\n') != after.ends_with('\n');
    let mut lines = Vec::new();
    for hunk in group_diff_ops(operations(&old, &new), CONTEXT) {
        lines.extend((!lines.is_empty()).then_some(DiffLine::Gap));
        for (tag, removed, added) in hunk.iter().map(DiffOp::as_tag_tuple) {
            let parts = match tag {
                DiffTag::Equal => [(Sign::Kept, &old[removed]), (Sign::Kept, &[][..])],
                _ => [(Sign::Removed, &old[removed]), (Sign::Added, &new[added])],
            };
            for (sign, line) in
                parts.into_iter().flat_map(|(sign, part)| part.iter().map(move |it| (sign, it)))
            {
                lines
                    .push(DiffLine::Line(sign, line.strip_suffix('\n').unwrap_or(line).to_owned()));
                lines.extend(
                    (ends_differ && !line.ends_with('\n')).then_some(DiffLine::NoLineBreak),
                );
            }
        }
    }
    lines
}

fn operations(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let (head, tail) = common_ends(old, new);
    let (old_len, new_len) = (old.len() - head - tail, new.len() - head - tail);
    if old_len.min(new_len) == 0 || old_len.max(new_len) <= MAX_ALIGNED_LINES {
        return capture_diff_slices(Algorithm::Myers, old, new);
    }
    vec![
        DiffOp::Equal { old_index: 0, new_index: 0, len: head },
        DiffOp::Replace { old_index: head, old_len, new_index: head, new_len },
        DiffOp::Equal { old_index: head + old_len, new_index: head + new_len, len: tail },
    ]
}
