//! Decides when two texts differ.
//!
//! Equal text with equal holes is the same, and an edit outside the holes is a difference. If only
//! a hole is another, or if a hole could stand for the edited text, the answer is an undecided
//! condition.

use std::rc::Rc;

use flushline_guard::{Guard, Logic};
use flushline_jinja::{Unknown, digest};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Builder, Piece, Text};
use crate::content::undecided;

/// How many combinations of edited branches are compared one by one.
const MAX_CASES: usize = 64;
/// The alignment of lines takes quadratic time. Past this many, lines are paired by position.
const MAX_ALIGNED_LINES: usize = 5_000;

impl Text {
    /// The guard under which `new` is not this text. It is exact only where `context` holds.
    pub fn differs(&self, new: &Self, context: Guard, logic: &Logic) -> Guard {
        self.differs_within(new, context, MAX_CASES, logic)
    }

    fn differs_within(&self, new: &Self, context: Guard, cases: usize, logic: &Logic) -> Guard {
        if self == new {
            return Guard::NEVER;
        }
        if self.known().is_some() && new.known().is_some() {
            return Guard::ALWAYS;
        }
        let edited = self.edited_branches(new).or_else(|| new.edited_branches(self));
        let Some(branches) = edited else { return compare_lines(self, new, logic) };
        let guards = branches.iter().map(|it| it.0).filter(|it| logic.compatible(*it, context));
        let guards = guards.collect_vec();
        if guards.len() > cases {
            return compare_lines(self, new, logic);
        }
        let mut differs = Guard::NEVER;
        let mut agrees = Guard::NEVER;
        for &guard in &guards {
            let context = logic.and(context, guard);
            let [old, new] = [self, new].map(|it| it.decided(branches, context, logic));
            let in_case = old.differs_within(&new, context, cases / guards.len(), logic);
            differs = logic.or(differs, logic.and(guard, in_case));
            agrees = logic.or(agrees, logic.without(guard, in_case));
        }
        // The branches may leave out cases that cannot occur, which must not remain as a condition.
        if agrees.is_never() && !differs.is_never() { Guard::ALWAYS } else { differs }
    }

    /// The first branches that `other` does not have.
    fn edited_branches(&self, other: &Self) -> Option<&Rc<[(Guard, Text)]>> {
        let is_branches = |piece: &&Piece| matches!(piece, Piece::Branches(_));
        let theirs: FxHashSet<u64> =
            other.pieces.iter().filter(is_branches).map(Piece::digest).collect();
        self.pieces.iter().find_map(|piece| match piece {
            Piece::Branches(branches) if !theirs.contains(&piece.digest()) => Some(branches),
            _ => None,
        })
    }

    /// The text with each branch that `context` selects in place of its piece.
    fn decided(&self, tried: &Rc<[(Guard, Text)]>, context: Guard, logic: &Logic) -> Self {
        let mut builder = Builder::default();
        for piece in self.pieces.iter() {
            let selected = match piece {
                Piece::Branches(branches) => {
                    let mut possible = branches.iter().filter(|it| logic.compatible(it.0, context));
                    // A guard that is too large to follow excludes nothing, but the search must end.
                    match Rc::ptr_eq(branches, tried) {
                        true => possible.next(),
                        false => possible.exactly_one().ok(),
                    }
                }
                _ => None,
            };
            match selected {
                Some((_, text)) => text.pieces.iter().for_each(|it| builder.piece(it)),
                None => builder.piece(piece),
            }
        }
        builder.finish()
    }
}

#[derive(Clone, Copy)]
enum Token<'a> {
    Known(&'a str),
    Hole(&'a Piece),
}

/// One position of a pattern.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Symbol {
    Character(char),
    /// A hole that both texts have.
    Shared(u64),
    /// A hole that may stand for any text.
    Anything,
}

fn lines(text: &Text) -> Vec<Vec<Token<'_>>> {
    let (mut lines, mut line) = (Vec::new(), Vec::new());
    for piece in text.pieces.iter() {
        let Piece::Known(known) = piece else {
            line.push(Token::Hole(piece));
            continue;
        };
        for part in known.split_inclusive('\n') {
            line.push(Token::Known(part));
            if part.ends_with('\n') {
                lines.push(std::mem::take(&mut line));
            }
        }
    }
    lines.extend((!line.is_empty()).then_some(line));
    lines
}

fn holes<'a>(lines: &[Vec<Token<'a>>]) -> impl Iterator<Item = &'a Piece> {
    lines
        .iter()
        .flatten()
        .filter_map(|it| if let Token::Hole(hole) = it { Some(*hole) } else { None })
}

/// Pairs the lines that have the same known text, and then compares their holes and the rest.
fn compare_lines(old_text: &Text, new_text: &Text, logic: &Logic) -> Guard {
    let (old, new) = (lines(old_text), lines(new_text));
    let (mut old_pattern, mut new_pattern) = (Vec::new(), Vec::new());
    let (mut old_edits, mut new_edits) = (Vec::new(), Vec::new());
    let mut replaced = Vec::new();
    let alignment = align(&old, &new);
    for (_, before, after) in alignment.iter().filter(|it| it.0 != DiffTag::Equal) {
        old_edits.extend(holes(&old[before.clone()]));
        new_edits.extend(holes(&new[after.clone()]));
    }
    let ids = |holes: &[&Piece]| holes.iter().map(|it| it.digest()).collect::<FxHashSet<_>>();
    let moved = &ids(&old_edits) & &ids(&new_edits);
    for (tag, before, after) in alignment {
        let (before, after) = (&old[before], &new[after]);
        let symbol = |hole: &Piece| match hole.digest() {
            _ if tag == DiffTag::Equal => Symbol::Shared(0),
            id if moved.contains(&id) => Symbol::Shared(id),
            _ => Symbol::Anything,
        };
        extend_pattern(&mut old_pattern, before, symbol);
        extend_pattern(&mut new_pattern, after, symbol);
        if tag == DiffTag::Equal {
            let pairs = holes(before).zip(holes(after));
            replaced.extend(pairs.filter(|(old, new)| old.digest() != new.digest()).map(|it| it.1));
        }
    }
    replaced.extend(new_edits.iter().chain(&old_edits).filter(|it| !moved.contains(&it.digest())));
    let unknowns: Vec<&Unknown> = replaced
        .iter()
        .filter_map(|it| if let Piece::Hole(unknown) = it { Some(&**unknown) } else { None })
        .collect();
    if !can_be_equal(&old_pattern, &new_pattern) || unknowns.iter().any(|it| it.is_volatile()) {
        return Guard::ALWAYS;
    }
    let label = match unknowns.iter().map(|it| it.label()).find(|label| *label != "…") {
        Some(label) => format!("(the value of {label} changes)"),
        None => "(a part that cannot be rendered changes)".to_owned(),
    };
    undecided(&label, (old_text, new_text), logic)
}

type Alignment = Vec<(DiffTag, std::ops::Range<usize>, std::ops::Range<usize>)>;

fn align(old: &[Vec<Token<'_>>], new: &[Vec<Token<'_>>]) -> Alignment {
    let outline = |line: &Vec<Token<'_>>| {
        let known = |token: &Token<'_>| if let Token::Known(it) = token { digest(it) } else { 0 };
        line.iter().fold(0, |sum, token| digest((sum, known(token))))
    };
    let [old, new] = [old, new].map(|lines| lines.iter().map(outline).collect_vec());
    if old.len().max(new.len()) <= MAX_ALIGNED_LINES {
        let operations = capture_diff_slices(Algorithm::Myers, &old, &new);
        return operations.iter().map(|it| it.as_tag_tuple()).collect();
    }
    let head = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let tails = old[head..].iter().rev().zip(new[head..].iter().rev());
    let tail = tails.take_while(|(old, new)| old == new).count();
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);
    vec![
        (DiffTag::Equal, 0..head, 0..head),
        (DiffTag::Replace, head..old_end, head..new_end),
        (DiffTag::Equal, old_end..old.len(), new_end..new.len()),
    ]
}

fn extend_pattern(
    pattern: &mut Vec<Symbol>,
    lines: &[Vec<Token<'_>>],
    symbol: impl Fn(&Piece) -> Symbol,
) {
    for token in lines.iter().flatten() {
        match token {
            Token::Known(text) => pattern.extend(text.chars().map(Symbol::Character)),
            Token::Hole(hole) => pattern.push(symbol(hole)),
        }
    }
}

/// Whether some text fits both patterns.
fn can_be_equal(one: &[Symbol], other: &[Symbol]) -> bool {
    let [one, other] = [one, other].map(|it| it.split(|it| *it == Symbol::Anything).collect_vec());
    match (&one[..], &other[..]) {
        ([one], [other]) => one == other,
        ([whole], pattern) | (pattern, [whole]) => fits(whole, pattern),
        ([head, .., tail], [other_head, .., other_tail]) => {
            (head.starts_with(other_head) || other_head.starts_with(head))
                && (tail.ends_with(other_tail) || other_tail.ends_with(tail))
        }
        _ => true,
    }
}

/// Whether `whole` is made of these parts, with any text between them.
fn fits(whole: &[Symbol], parts: &[&[Symbol]]) -> bool {
    let [head, middle @ .., tail] = parts else { return false };
    let rest = whole.strip_prefix(*head).and_then(|it| it.strip_suffix(*tail));
    let mut middle = middle.iter().filter(|part| !part.is_empty());
    rest.and_then(|rest| {
        middle.try_fold(rest, |rest, part| {
            let start = rest.windows(part.len()).position(|window| window == *part)?;
            Some(&rest[start + part.len()..])
        })
    })
    .is_some()
}

#[cfg(test)]
mod tests {
    use flushline_jinja::Value;

    use super::*;

    /// `<x>` is a hole. `(one|other)` is a branch on the unknown `c`.
    fn text(written: &str, logic: &Logic) -> Text {
        if let Some((before, rest)) = written.split_once('(') {
            let (inside, after) = rest.split_once(')').unwrap();
            let (then, otherwise) = inside.split_once('|').unwrap();
            let guard = undecided("c", "c", logic);
            let branches = [(guard, text(then, logic)), (logic.not(guard), text(otherwise, logic))];
            let mut builder = Builder::default();
            builder.piece(&Piece::Branches(branches.into()));
            return Text::join([&text(before, logic), &builder.finish(), &text(after, logic)]);
        }
        let parts = written.split(['<', '>']).enumerate().map(|(index, part)| match index % 2 {
            0 => Text::from(part),
            _ => Text::of(&Value::from(Unknown::named(part, ()))),
        });
        Text::join(&parts.collect_vec())
    }

    #[test]
    fn texts_differ_as_far_as_their_holes_allow() {
        let cases = [
            ("a <x>\n", "a <x>\n", "never"),
            ("a <x>\nb 1\n", "a <x>\nb 2\n", "always"),
            ("a <x> 1\n", "a <x> 2\n", "always"),
            ("a <x>\n", "a <y>\n", "(the value of y changes)"),
            ("a <x>\n", "a <y>\nb\n", "always"),
            ("a <x>\n", "a 5\n", "(the value of x changes)"),
            ("a <x>\n", "b 5\n", "always"),
            ("a\n", "a\nb <x>\n", "always"),
            ("a\nb\n", "a\n<x>b\n", "(the value of x changes)"),
            ("<x>\nend\n", "a\nend\nb\nend\n", "(the value of x changes)"),
            ("a <x>\nb <y>\n", "b <y>\na <x>\n", "always"),
            ("a\n(b\n|)", "a\n(B\n|)", "c"),
            ("a\n(b\n|)", "A\n(b\n|)", "always"),
            ("a\n(b\n|)", "A\n(B\n|)", "always"),
            ("a\n(b\n|)", "a\nb\n", "not c"),
            ("(a\nb\n|a\nc\n)", "a\n(b\n|c\n)", "never"),
        ];
        for (old, new, expected) in cases {
            let logic = Logic::default();
            let guard = text(old, &logic).differs(&text(new, &logic), Guard::ALWAYS, &logic);
            let answer = match guard {
                Guard::ALWAYS => "always".into(),
                Guard::NEVER => "never".into(),
                _ => logic.describe(guard).unwrap(),
            };
            assert_eq!(&*answer, expected, "{old:?} against {new:?}");
        }
    }
}
