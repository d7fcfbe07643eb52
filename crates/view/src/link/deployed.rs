//! The deployed revision in a link. Each of its files is stored as edits of the new one.

use flushline_source::MemoryFiles;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::Fault;
use crate::patch::common_ends;

/// The alignment of lines takes quadratic time. Past this many, the middle is stored as a whole.
const MAX_ALIGNED_LINES: usize = 5_000;

/// What the hosts have, and what else a plan needs besides the files and the setup of a link.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deployed {
    pub files: MemoryFiles,
    /// What it was deployed with, if that is not the entry of the link.
    pub entry: Option<String>,
    /// The values of `--set`.
    pub set: Vec<String>,
}

/// The fields that turn `new` into `old`, in threes: lines to keep, lines to drop, text to insert.
pub(super) fn edits(new: &str, old: &str) -> Vec<String> {
    let [new, old] = [new, old].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let (head, tail) = common_ends(&new, &old);
    let (new, old) = (&new[head..new.len() - tail], &old[head..old.len() - tail]);
    if new.len().max(old.len()) > MAX_ALIGNED_LINES {
        return vec![head.to_string(), new.len().to_string(), old.concat()];
    }
    let (mut fields, mut kept) = (Vec::new(), head);
    for operation in capture_diff_slices(Algorithm::Myers, new, old) {
        match operation.as_tag_tuple() {
            (DiffTag::Equal, lines, _) => kept += lines.len(),
            (_, dropped, inserted) => {
                let kept = std::mem::take(&mut kept);
                fields.extend([
                    kept.to_string(),
                    dropped.len().to_string(),
                    old[inserted].concat(),
                ]);
            }
        }
    }
    fields
}

/// Reverses [`edits`].
pub(super) fn edited(new: &str, fields: &[&str]) -> Result<String, Fault> {
    let (mut lines, mut old) = (new.split_inclusive('\n'), String::new());
    for edit in fields.chunks(3) {
        let [kept, dropped, inserted] = edit else { return Err(Fault::Damaged) };
        for (count, is_kept) in [(kept, true), (dropped, false)] {
            for _ in 0..count.parse::<usize>().map_err(|_| Fault::Damaged)? {
                let line = lines.next().ok_or(Fault::Damaged)?;
                old.push_str(if is_kept { line } else { "" });
            }
        }
        old.push_str(inserted);
    }
    old.extend(lines);
    Ok(old)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_read_back_and_hold_only_the_lines_that_differ() {
        let texts = ["", "a", "a\n", "a\nb\nc\nd\n", "x\nb\nc\ny", "b\r\n\n\nd\n"];
        for (new, old) in texts.iter().flat_map(|new| texts.map(|old| (new, old))) {
            let fields = edits(new, old);
            let fields: Vec<&str> = fields.iter().map(String::as_str).collect();
            assert_eq!(edited(new, &fields).unwrap(), old);
        }
        assert_eq!(edits(texts[3], texts[4]), ["0", "1", "x\n", "2", "1", "y"]);
    }

    #[test]
    fn edits_that_do_not_fit_are_refused() {
        for fields in [&["2", "0", ""][..], &["0", "2", ""], &["0", "1"], &["x", "0", ""]] {
            assert_eq!(edited("a\n", fields), Err(Fault::Damaged));
        }
    }
}
