use std::fs;

use flushline::check::Severity;
use flushline::{Files, Location};

use super::*;
use crate::disk::Disk;

const OLD: &str = "- a\n- b\n";

/// The file, the line, how many lines go, and the one that comes.
type Row<'a> = (&'a str, u32, u32, &'a str);

fn finding(rows: &[Row<'_>]) -> Finding {
    let edit = |&(file, line, removed, text): &Row<'_>| Edit {
        at: Location::new(file, line),
        removed,
        lines: vec![text.to_owned()],
    };
    let mut finding = Finding::new("rule", Severity::Error, "name".into(), Location::new("x", 1));
    finding.fix = Some(Fix { title: "fix".into(), edits: rows.iter().map(edit).collect() });
    finding
}

/// Applies fixes to the files `x` and `y`, of which `y` is given this text after the check has read
/// it. Gives the reason why each fix was left, and both texts.
fn outcome(fixes: &[&[Row<'_>]], later: &str) -> (Vec<String>, [String; 2]) {
    let folder = tempfile::tempdir().unwrap();
    let disk = Disk::open(folder.path().to_str().unwrap(), &Default::default()).unwrap();
    let watched = Watched::new(&disk);
    for file in ["x", "y"] {
        fs::write(folder.path().join(file), OLD).unwrap();
        watched.read(file).unwrap();
    }
    fs::write(folder.path().join("y"), later).unwrap();
    let findings: Vec<Finding> = fixes.iter().map(|rows| finding(rows)).collect();
    let repairs = apply(&findings, &watched, disk.bounds(), &Request::default());
    assert_eq!(disk.list(""), ["x", "y"]);
    let reasons = repairs.into_iter().map(|it| it.left_because.unwrap_or_default()).collect();
    (reasons, ["x", "y"].map(|file| disk.read(file).unwrap().to_string()))
}

#[test]
fn a_fix_that_overlaps_in_one_file_is_left_in_all() {
    let first = [("x", 1, 2, "- A")];
    let (reasons, texts) =
        outcome(&[&first, &[("y", 1, 1, "- B"), ("x", 2, 1, "- B")], &first], OLD);
    assert_eq!(reasons, ["", OVERLAP, ""]);
    assert_eq!(texts, ["- A\n", OLD]);
}

#[test]
fn two_insertions_at_one_place_overlap() {
    let fixes: [&[Row<'_>]; 3] =
        [&[("x", 2, 0, "- A")], &[("x", 2, 0, "- B")], &[("x", 3, 0, "- C")]];
    let (reasons, texts) = outcome(&fixes, OLD);
    assert_eq!(reasons, ["", OVERLAP, ""]);
    assert_eq!(texts[0], "- a\n- A\n- b\n- C\n");
}

#[test]
fn a_file_that_was_edited_meanwhile_is_not_overwritten() {
    let (reasons, texts) = outcome(&[&[("x", 1, 1, "- A"), ("y", 1, 1, "- A")]], "- mine\n");
    assert_eq!(reasons, ["y has changed since it was checked"]);
    assert_eq!(texts, [OLD, "- mine\n"]);
}
