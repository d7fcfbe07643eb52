//! `FILE:LINE[@HOST]`, and where that line is after an edit.

use flushline_trace::Location;

use crate::Texts;

/// A project before and after some edits.
#[derive(Clone, Copy)]
pub struct Revision<'a> {
    pub old: Texts<'a>,
    pub new: Texts<'a>,
}

impl Revision<'_> {
    /// The same task in the new files, unless its line is gone.
    pub(crate) fn target(self, target: &str) -> Option<String> {
        let Some((at, host)) = parse_target(target) else { return Some(target.to_owned()) };
        // A generated playbook is in neither version of the files.
        let Some(old) = (self.old)(&at.file) else { return Some(target.to_owned()) };
        let index = moved(&old, &(self.new)(&at.file)?, (at.line as usize).checked_sub(1)?)?;
        let host = host.map(|host| format!("@{host}")).unwrap_or_default();
        Some(format!("{}:{}{host}", at.file, index + 1))
    }
}

/// Parses `FILE:LINE[@HOST]`. A file name may contain `@`, and a host name a colon.
pub(crate) fn parse_target(target: &str) -> Option<(Location, Option<&str>)> {
    target.match_indices(':').find_map(|(colon, _)| {
        let rest = &target[colon + 1..];
        let (line, host) = rest.split_once('@').map_or((rest, None), |it| (it.0, Some(it.1)));
        Some((Location::new(&target[..colon], line.parse().ok()?), host))
    })
}

/// The new position of a line, counted from 0. `None` if the line is deleted.
fn moved(old: &str, new: &str, line: usize) -> Option<usize> {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let text = *old.get(line)?;
    let (head, tail) = crate::patch::common_ends(&old, &new);
    if line < head {
        return Some(line);
    }
    if line >= old.len() - tail {
        return Some(line + new.len() - old.len());
    }
    let copies = |lines: &[&str]| -> Vec<usize> {
        (head..lines.len() - tail).filter(|index| lines[*index].trim() == text.trim()).collect()
    };
    let (before, after) = (copies(&old), copies(&new));
    if before.len() == after.len() {
        return before.iter().position(|index| *index == line).map(|rank| after[rank]);
    }
    // The user is editing this very line.
    (old.len() - tail - head == 1 && new.len() - tail > head).then_some(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_followed_through_edits_but_not_past_its_deletion() {
        let follow = |new: &str| moved("a\nb\nc\nd", &new.replace(' ', "\n"), 2);
        assert_eq!(follow("a b c d e"), Some(2));
        assert_eq!(follow("x a b c d"), Some(3));
        assert_eq!(follow("a c d"), Some(1));
        assert_eq!(follow("x y b c z"), Some(3));
        assert_eq!(follow("a b cc d"), Some(2));
        assert_eq!(follow("a b d"), None);
        assert_eq!(follow("x y z w"), None);
    }

    #[test]
    fn files_and_hosts_may_hold_the_separators() {
        let parsed = parse_target("getty@.yml:3@fe80::1");
        assert_eq!(parsed, Some((Location::new("getty@.yml", 3), Some("fe80::1"))));
        assert_eq!(parse_target("role : task"), None);
    }
}
