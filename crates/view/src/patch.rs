//! A fix as the lines that change, as the new text of its files, and as a patch for `git apply`.

use std::fmt::{self, Write};
use std::sync::Arc;

use flushline_source::indent;
use flushline_trace::{Edit, Fix, Location};
use itertools::Itertools;

use crate::Texts;

const CONTEXT: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patch(pub Vec<PatchedFile>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PatchedFile {
    pub path: Arc<str>,
    /// The file's text after the fix.
    pub text: String,
    /// Every line of both versions, each with its ending.
    lines: Vec<(Sign, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    Kept,
    Removed,
    Added,
}

/// Lines that change together, without their common indentation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk<'a> {
    pub at: Location,
    pub lines: Vec<(Sign, &'a str)>,
}

impl Patch {
    /// Returns `None` if the edits do not fit the files.
    pub fn new(fix: &Fix, files: Texts<'_>) -> Option<Self> {
        let edits = fix.edits.iter().sorted().dedup().collect_vec();
        let by_file = edits.chunk_by(|one, next| one.at.file == next.at.file);
        by_file.map(|edits| PatchedFile::new(edits, files)).collect::<Option<_>>().map(Self)
    }

    pub fn hunks(&self) -> Vec<Hunk<'_>> {
        let mut hunks = Vec::new();
        for file in &self.0 {
            let mut line = 1;
            for run in file.lines.chunk_by(|a, b| (a.0 == Sign::Kept) == (b.0 == Sign::Kept)) {
                if run[0].0 != Sign::Kept {
                    let written = run.iter().filter(|it| !it.1.trim().is_empty());
                    let margin = written.map(|it| indent(&it.1)).min().unwrap_or(0);
                    let lines =
                        run.iter().map(|it| (it.0, it.1.get(margin..).unwrap_or("").trim_end()));
                    let at = Location::new(file.path.clone(), line as u32);
                    hunks.push(Hunk { at, lines: lines.collect() });
                }
                line += length(run, Sign::Added);
            }
        }
        hunks
    }
}

impl PatchedFile {
    fn new(edits: &[&Edit], files: Texts<'_>) -> Option<Self> {
        let path = edits.first()?.at.file.clone();
        let before = files(&path)?;
        let text = Edit::apply(&before, edits.iter().copied())?;
        let (mut old, mut new) = (before.split_inclusive('\n'), text.split_inclusive('\n'));
        let (mut lines, mut next) = (Vec::new(), 1);
        let mut advance = |removed, added| {
            let old: Vec<_> = old.by_ref().take(removed).collect();
            align(&old, &new.by_ref().take(added).collect::<Vec<_>>(), &mut lines);
        };
        for edit in edits {
            let kept = (edit.at.line - next) as usize;
            advance(kept, kept);
            advance(edit.removed as usize, edit.lines.len());
            next = edit.at.line + edit.removed;
        }
        advance(usize::MAX, usize::MAX);
        Some(Self { path, text, lines })
    }

    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // `patch` needs a tab after a file name that contains spaces.
        let end = if self.path.contains(' ') { "\t" } else { "" };
        writeln!(f, "--- a/{0}{end}\n+++ b/{0}{end}", self.path)?;
        let is_shown = |index: usize| {
            let near = index.saturating_sub(CONTEXT)..self.lines.len().min(index + CONTEXT + 1);
            self.lines[near].iter().any(|line| line.0 != Sign::Kept)
        };
        let indices: Vec<_> = (0..self.lines.len()).filter(|index| is_shown(*index)).collect();
        for run in indices.chunk_by(|one, next| one + 1 == *next) {
            let (above, hunk) = self.lines[..run[0] + run.len()].split_at(run[0]);
            let range = |other| {
                let lines = length(hunk, other);
                format!("{},{lines}", length(above, other) + usize::from(lines > 0))
            };
            writeln!(f, "@@ -{} +{} @@", range(Sign::Added), range(Sign::Removed))?;
            for (sign, line) in hunk {
                f.write_char(sign.symbol())?;
                f.write_str(line)?;
                if !line.ends_with('\n') {
                    f.write_str("\n\\ No newline at end of file\n")?;
                }
            }
        }
        Ok(())
    }
}

impl Sign {
    pub fn symbol(self) -> char {
        match self {
            Self::Kept => ' ',
            Self::Removed => '-',
            Self::Added => '+',
        }
    }
}

impl fmt::Display for Patch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|file| file.write(f))
    }
}

/// The number of lines in one version. `other` is the sign of the other version's own lines.
fn length(lines: &[(Sign, String)], other: Sign) -> usize {
    lines.iter().filter(|line| line.0 != other).count()
}

/// Appends the diff of one edit. Unchanged lines at both ends are kept, because an edit may rewrite
/// a whole task to change one line.
fn align(old: &[&str], new: &[&str], lines: &mut Vec<(Sign, String)>) {
    let (head, tail) = common_ends(old, new);
    let parts = [
        (Sign::Kept, &old[..head]),
        (Sign::Removed, &old[head..old.len() - tail]),
        (Sign::Added, &new[head..new.len() - tail]),
        (Sign::Kept, &old[old.len() - tail..]),
    ];
    for (sign, part) in parts {
        lines.extend(part.iter().map(|line| (sign, (*line).to_owned())));
    }
}

/// How many lines two texts share at their start, and how many more at their end.
pub(crate) fn common_ends(old: &[&str], new: &[&str]) -> (usize, usize) {
    let head = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let tails = old[head..].iter().rev().zip(new[head..].iter().rev());
    (head, tails.take_while(|(old, new)| old == new).count())
}
