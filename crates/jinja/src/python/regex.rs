//! Python's `re` on top of regex-lite. Where the two could differ, the answer is
//! unknown: look-around, back-references, and text that is not ASCII.

use std::cell::Cell;

use regex_lite::{Captures, Regex, RegexBuilder};

use crate::{Error, Evaluator, Result, Value};

/// A search takes at worst the size of its pattern times the length of its text.
const MAX_COMPARISONS: usize = 32_000_000;
const COMPARISONS_PER_STEP: usize = 16;
const MAX_COMPILED_BYTES: usize = 1 << 20;

pub struct Pattern {
    regex: Regex,
    size: usize,
    comparisons: Cell<usize>,
    /// Python's `$` also matches before a final newline.
    has_bare_dollar: bool,
}

impl Pattern {
    pub fn new(pattern: &str, ignore_case: bool, multiline: bool) -> Result<Self> {
        let translated = translate(pattern).ok_or_else(Error::undecided)?;
        let regex = RegexBuilder::new(&translated)
            .case_insensitive(ignore_case)
            .multi_line(multiline)
            .size_limit(MAX_COMPILED_BYTES)
            .build();
        let has_bare_dollar = !multiline && pattern.contains('$');
        let regex = regex.map_err(|_| Error::undecided())?;
        Ok(Self { regex, size: unrolled_size(pattern), comparisons: Cell::new(0), has_bare_dollar })
    }

    /// Charges the evaluator for the searches that have given `result`.
    pub fn charge<T>(&self, evaluator: &Evaluator<'_>, result: Result<T>) -> Result<T> {
        let result = result?;
        evaluator
            .spend((self.size + self.comparisons.take()) / COMPARISONS_PER_STEP)
            .map(|()| result)
    }

    fn search<'t>(&self, text: &'t str, from: usize) -> Result<Option<Captures<'t>>> {
        let more = self.size.saturating_mul(text.len() - from + 1);
        self.comparisons.update(|so_far| so_far.saturating_add(more));
        match self.comparisons.get() > MAX_COMPARISONS {
            true => {
                Err(Error::limit(format!("a pattern may take over {MAX_COMPARISONS} comparisons")))
            }
            false => Ok(self.regex.captures_at(text, from)),
        }
    }

    pub fn group_count(&self) -> usize {
        self.regex.captures_len() - 1
    }

    /// What the group with this number or name has matched, if anything.
    pub fn group<'t>(&self, captures: &Captures<'t>, group: &str) -> Result<Option<&'t str>> {
        let by_name = || self.regex.capture_names().position(|name| name == Some(group));
        match group.parse().ok().or_else(by_name).filter(|index| *index <= self.group_count()) {
            Some(index) => Ok(captures.get(index).map(|found| found.as_str())),
            None => Err(Error::failed(format!("the pattern has no group {group}"))),
        }
    }

    /// Every match, from left to right.
    pub fn matches<'t>(&self, text: &'t str) -> Result<Vec<Captures<'t>>> {
        if !text.is_ascii() || (self.has_bare_dollar && text.ends_with('\n')) {
            return Err(Error::undecided());
        }
        self.comparisons.set(0);
        // Not `captures_iter`: Python also finds an empty match right after one that is not.
        let mut found = Vec::new();
        let mut from = 0;
        while from <= text.len()
            && let Some(captures) = self.search(text, from)?
            && let Some(whole) = captures.get(0)
        {
            from = whole.end() + usize::from(whole.is_empty());
            found.push(captures);
        }
        Ok(found)
    }

    /// `re.sub`. A count of zero replaces every match.
    pub fn replace(&self, text: &str, replacement: &str, count: usize) -> Result<Value> {
        let mut replaced = String::new();
        let mut from = 0;
        for captures in self.matches(text)?.iter().take(if count == 0 { usize::MAX } else { count })
        {
            let range = captures.get(0).map_or(from..from, |whole| whole.range());
            replaced.push_str(&text[from..range.start]);
            self.expand(replacement, captures, &mut replaced)?;
            super::check_length(replaced.len())?;
            from = range.end;
        }
        Ok((replaced + &text[from..]).into())
    }

    fn expand(&self, replacement: &str, captures: &Captures<'_>, into: &mut String) -> Result<()> {
        let mut rest = replacement;
        while let Some((before, escape)) = rest.split_once('\\') {
            into.push_str(before);
            let digits = escape.bytes().take(2).take_while(u8::is_ascii_digit).count();
            let (group, after) = match escape.strip_prefix("g<").and_then(|it| it.split_once('>')) {
                Some(named) => named,
                None if digits > 0 && !escape.starts_with('0') => escape.split_at(digits),
                None => {
                    let mut characters = escape.chars();
                    match characters.next() {
                        Some('n') => into.push('\n'),
                        Some('t') => into.push('\t'),
                        Some('\\') => into.push('\\'),
                        Some(c) if !c.is_ascii_alphanumeric() => into.extend(['\\', c]),
                        _ => return Err(Error::undecided()),
                    }
                    rest = characters.as_str();
                    continue;
                }
            };
            let found = self.group(captures, group)?;
            into.push_str(found.unwrap_or(""));
            rest = after;
        }
        into.push_str(rest);
        Ok(())
    }
}

/// About how long a pattern is with its counted repetitions written out.
fn unrolled_size(pattern: &str) -> usize {
    let count = |braced: &str| braced.split('}').next()?.rsplit(',').find_map(|it| it.parse().ok());
    let counts = pattern.split('{').skip(1).filter_map(count);
    // Only counts on groups can multiply.
    let factor = match pattern.matches("){").count() {
        0 | 1 => counts.max().unwrap_or(1),
        _ => counts.fold(1, usize::saturating_mul),
    };
    pattern.len().saturating_mul(factor.max(1)).min(MAX_COMPILED_BYTES / 16)
}

/// Respells what regex-lite would read differently from Python.
fn translate(pattern: &str) -> Option<String> {
    let mut translated = String::with_capacity(pattern.len());
    let mut characters = pattern.chars();
    let mut class_start = None;
    while let Some(c) = characters.next() {
        match (c, class_start) {
            ('\\', _) => match characters.next()? {
                'Z' => translated.push_str("\\z"),
                plain @ ('<' | '>' | ' ') => translated.push(plain),
                escaped => translated.extend(['\\', escaped]),
            },
            ('[', None) => {
                translated.push('[');
                class_start =
                    Some(translated.len() + usize::from(characters.as_str().starts_with('^')));
            }
            (']', Some(start)) if translated.len() > start => {
                translated.push(']');
                class_start = None;
            }
            ('[' | ']' | '&' | '~', Some(_)) => translated.extend(['\\', c]),
            ('{', None) if characters.as_str().starts_with(',') => translated.push_str("{0"),
            _ => translated.push(c),
        }
    }
    Some(translated)
}
