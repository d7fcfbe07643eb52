//! Wildcard patterns.
//!
//! Existing glob crates read the disk, match bytes instead of characters, or need a full regex
//! engine. They also cannot match a text that has unknown parts.

use std::str::Chars;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token {
    /// `*`, or an unknown part of a text.
    AnyText,
    /// `?`
    AnyCharacter,
    Literal(char),
    /// `[a-z]`
    Class {
        ranges: Box<[(char, char)]>,
        negated: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Python's `fnmatch`. It has no escapes, and takes an unclosed `[` literally.
    Python,
    /// One name in a `.gitignore` pattern. It has backslash escapes, and `[^a]` for `[!a]`.
    Git,
}

impl Token {
    pub fn is_any_text(&self) -> bool {
        *self == Self::AnyText
    }

    pub fn accepts(&self, character: char) -> bool {
        match self {
            Self::AnyText | Self::AnyCharacter => true,
            Self::Literal(literal) => *literal == character,
            Self::Class { ranges, negated } => {
                ranges.iter().any(|range| (range.0..=range.1).contains(&character)) != *negated
            }
        }
    }
}

/// Python's `fnmatch.fnmatchcase`, which Ansible and Salt use.
pub fn fnmatch(pattern: &str, text: &str) -> bool {
    let tokens = tokens(pattern, Dialect::Python).flatten();
    matches(tokens, text.chars(), Token::is_any_text, |token, found| token.accepts(*found))
}

/// Only a pattern in git's dialect can be invalid.
pub fn tokens(
    pattern: &str,
    dialect: Dialect,
) -> impl Iterator<Item = Result<Token, &'static str>> + Clone {
    let mut rest = pattern.chars();
    std::iter::from_fn(move || {
        Some(match (rest.next()?, dialect) {
            ('*', _) => Ok(Token::AnyText),
            ('?', _) => Ok(Token::AnyCharacter),
            ('[', Dialect::Python) => Ok(class(&mut rest, dialect).unwrap_or(Token::Literal('['))),
            ('[', Dialect::Git) => class(&mut rest, dialect).ok_or("its [ is never closed"),
            ('\\', Dialect::Git) => {
                rest.next().map(Token::Literal).ok_or("nothing follows its backslash")
            }
            (character, _) => Ok(Token::Literal(character)),
        })
    })
}

/// Parses the class after a `[`. If the class is never closed, `pattern` is not advanced.
fn class(pattern: &mut Chars<'_>, dialect: Dialect) -> Option<Token> {
    let (mut rest, mut ranges) = (pattern.clone(), Vec::new());
    let negates = |first| first == '!' || (first == '^' && dialect == Dialect::Git);
    let negated = rest.as_str().starts_with(negates) && rest.next().is_some();
    loop {
        let first = match rest.next()? {
            ']' if !ranges.is_empty() => break,
            '\\' if dialect == Dialect::Git => rest.next()?,
            other => other,
        };
        let is_range = rest.as_str().starts_with('-') && !rest.as_str().starts_with("-]");
        ranges.push((first, if is_range { rest.nth(1)? } else { first }));
    }
    *pattern = rest;
    Some(Token::Class { ranges: ranges.into(), negated })
}

/// Matches any sequence, such as the characters of a name or the names of a path. A star stands for
/// any run of items, and every other part for one item that it `fits`.
///
/// Only the latest star is ever retried, so the cost is at most the product of the two lengths.
pub fn matches<P, T>(
    mut parts: impl Iterator<Item = P> + Clone,
    mut items: impl Iterator<Item = T> + Clone,
    is_star: impl Fn(&P) -> bool,
    fits: impl Fn(&P, &T) -> bool,
) -> bool {
    let mut after_star = None;
    loop {
        let part = parts.next();
        if part.as_ref().is_some_and(&is_star) {
            after_star = Some((parts.clone(), items.clone()));
            continue;
        }
        match (part, items.next(), &mut after_star) {
            (None, None, _) => return true,
            (Some(part), Some(item), _) if fits(&part, &item) => {}
            (_, _, None) => return false,
            (_, _, Some(retry)) => match retry.1.next() {
                Some(_) => (parts, items) = retry.clone(),
                None => return false,
            },
        }
    }
}

/// Whether some text matches both patterns. Two classes are assumed to share a character.
pub fn overlap(one: &[Token], other: &[Token]) -> bool {
    let agree = |a: &&Token, b: &&Token| match (*a, *b) {
        (token, Token::Literal(literal)) | (Token::Literal(literal), token) => {
            token.accepts(*literal)
        }
        _ => true,
    };
    let is_star = |token: &&Token| token.is_any_text();
    match (one.contains(&Token::AnyText), other.contains(&Token::AnyText)) {
        (_, false) => matches(one.iter(), other.iter(), is_star, agree),
        (false, true) => overlap(other, one),
        // Each pattern's star can match the middle of the other, so only the ends can conflict.
        (true, true) => {
            let is_fixed = |(a, b): &(&Token, &Token)| !is_star(a) && !is_star(b);
            let heads = one.iter().zip(other).take_while(is_fixed);
            let tails = one.iter().rev().zip(other.iter().rev()).take_while(is_fixed);
            heads.chain(tails).all(|(a, b)| agree(&a, &b))
        }
    }
}

#[test]
fn patterns_mean_what_they_do_to_python() {
    // A pattern, a text that it matches, and one that it does not.
    for (pattern, matched, unmatched) in [
        ("a*c", "a/b/c", "a/c/b"),
        ("[^a]?", "^é", "bé"),
        ("[!]a-c]", "d", "]"),
        ("a[\\", "a[\\", "a"),
    ] {
        assert!(fnmatch(pattern, matched) && !fnmatch(pattern, unmatched), "{pattern}");
    }
}
