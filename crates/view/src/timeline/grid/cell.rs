//! How one lane's marks and arrow are arranged in a line.

use super::{GridModel, Line, Side, Slot};
use crate::{Ending, Mark, MarkKind, Track};

/// A cell has room for this many marks, each with a line of words.
const MAX_MARKS: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arrangement<'a> {
    pub marks: Vec<&'a Mark>,
    /// Whether a curve leaves the bar for the last mark.
    pub branches: bool,
    /// Whether the first mark is beside the bar rather than on it.
    pub aside: bool,
}

impl Track {
    pub fn arrangement(&self) -> Arrangement<'_> {
        // If the marks do not all fit, the first and the worst are kept.
        let mut marks: Vec<_> = self.marks.iter().collect();
        if marks.len() > MAX_MARKS {
            marks.drain(1..marks.len() - 1);
        }
        // The bar splits if it has two endings, or continues for other hosts. A loss also branches
        // off to the dotted line below it.
        let (branches, aside) = match marks.iter().map(|mark| mark.kind).collect::<Vec<_>>()[..] {
            [MarkKind::End(_), MarkKind::End(_)] => (self.above.is_some(), false),
            [MarkKind::End(ending)] => {
                let leaves = self.below.is_some() || (ending == Ending::Lost && self.lost_below);
                (leaves && self.above.is_some(), leaves)
            }
            [MarkKind::Dropped, ..] => (false, true),
            _ => (false, false),
        };
        Arrangement { marks, branches, aside }
    }

    /// The mark that an arrow leads to.
    pub fn sent(&self) -> Option<&Mark> {
        self.marks.iter().find(|it| it.is_notify() || it.kind == MarkKind::End(Ending::Unmatched))
    }
}

impl Mark {
    /// The text after the label: the mark's hosts and its undecided condition.
    pub fn small_print(&self) -> String {
        let unknown = self.depends_on.as_ref().map(|condition| format!("if {condition}"));
        self.hosts.iter().cloned().chain(unknown).collect::<Vec<_>>().join(", ")
    }
}

impl GridModel {
    /// The index of the slot whose handler runs in a line. Arrows start there.
    pub fn sender(&self, line: &Line, side: Side) -> Option<usize> {
        let is_run = |mark: &Mark| mark.kind == MarkKind::End(Ending::Ran);
        let has_run = |slot: Slot| self.track(line, slot).marks.iter().any(is_run);
        self.slots().position(|slot| slot.side == side && has_run(slot))
    }
}

/// "w12" for "web12.example.com", to head a host's cells.
pub fn initials(host: &str) -> String {
    let is_address = host.starts_with(|first: char| first.is_ascii_digit());
    let mut labels = host.split('.');
    let name = if is_address { labels.next_back() } else { labels.next() }.unwrap_or(host);
    let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
    let number = name[stem.len()..].trim_start_matches('0');
    let letters = if number.is_empty() { 2 } else { 1 };
    stem.chars().take(letters).chain(number.chars()).take(3).collect()
}

#[test]
fn initials_keep_what_tells_hosts_apart() {
    assert_eq!(["web012.example.com", "10.0.0.7", "über"].map(initials), ["w12", "7", "üb"]);
}
