use std::fs;

use flushline::Files;
use flushline::check::Severity;
use flushline_source::yaml::change::{Action, Path};

use super::*;
use crate::disk::Disk;

const OLD: &str = "- a\n- b\n";

/// A file, a line of it, whether that line is replaced or the new one goes before it, and the new item.
type Row<'a> = (&'a str, u32, bool, &'a str);

fn finding(rows: &[Row<'_>]) -> Finding {
    let mut fix = Fix::new("fix", Vec::new());
    for &(file, line, replaces, item) in rows {
        let (at, lines) = (Location::new(file, line), vec![format!("- {item}")]);
        fix.edits.push(Edit { at, removed: replaces.into(), lines });
        let action = if replaces { Action::Replace } else { Action::InsertBefore };
        let path = Path::default().index(line as usize - 1);
        fix.changes.push((file.into(), Change { path, action: action(item.into()) }));
    }
    let mut finding = Finding::new("rule", Severity::Error, "name".into(), Location::new("x", 1));
    finding.fix = Some(fix);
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
    let first = [("x", 2, true, "A")];
    let (reasons, texts) =
        outcome(&[&first, &[("y", 1, true, "B"), ("x", 2, true, "B")], &first], OLD);
    assert_eq!(reasons, ["", OVERLAP, ""]);
    assert_eq!(texts, ["- a\n- A\n", OLD]);
}

#[test]
fn two_insertions_at_one_place_overlap() {
    let fixes: [&[Row<'_>]; 3] =
        [&[("x", 2, false, "A")], &[("x", 2, false, "B")], &[("x", 1, false, "C")]];
    let (reasons, texts) = outcome(&fixes, OLD);
    assert_eq!(reasons, ["", OVERLAP, ""]);
    assert_eq!(texts[0], "- C\n- a\n- A\n- b\n");
}

#[test]
fn a_file_that_was_edited_meanwhile_is_not_overwritten() {
    let (reasons, texts) = outcome(&[&[("x", 1, true, "A"), ("y", 1, true, "A")]], "- mine\n");
    assert_eq!(reasons, ["y has changed since it was checked"]);
    assert_eq!(texts, [OLD, "- mine\n"]);
}

#[test]
fn an_edit_that_does_not_give_its_stated_change_is_left() {
    let (reasons, texts) = outcome(&[&[("x", 1, true, "A: b")]], OLD);
    assert_eq!(reasons, ["it would change more of x than it states"]);
    assert_eq!(texts, [OLD, OLD]);
}
