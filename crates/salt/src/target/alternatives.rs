//! Expands a simple pattern, such as `web-(a|b)`, into the words that it matches.

use std::iter::Peekable;
use std::str::Chars;

use super::Syntax;
use crate::tree::is_glob;

const MAX_WORDS: usize = 64;
const MAX_DEPTH: usize = 8;

pub(super) fn of(pattern: &str, syntax: Syntax) -> Option<Vec<String>> {
    if syntax == Syntax::Glob {
        return (!is_glob(pattern)).then(|| vec![pattern.to_owned()]);
    }
    let mut characters = pattern.chars().peekable();
    choice(&mut characters, 0).filter(|_| characters.next().is_none())
}

fn choice(characters: &mut Peekable<Chars<'_>>, depth: usize) -> Option<Vec<String>> {
    let (mut done, mut words) = (Vec::new(), vec![String::new()]);
    while let Some(c) = characters.next_if(|c| *c != ')') {
        let endings = match c {
            '|' => {
                done.append(&mut std::mem::replace(&mut words, vec![String::new()]));
                continue;
            }
            '^' | '$' => continue,
            '(' if depth < MAX_DEPTH => {
                choice(characters, depth + 1).filter(|_| characters.next() == Some(')'))?
            }
            '\\' => vec![characters.next().filter(|it| !it.is_alphanumeric())?.to_string()],
            '(' | '.' | '*' | '+' | '?' | '[' | '{' => return None,
            _ => vec![c.to_string()],
        };
        words = words
            .iter()
            .flat_map(|word| endings.iter().map(move |end| format!("{word}{end}")))
            .collect();
        if words.len() + done.len() > MAX_WORDS {
            return None;
        }
    }
    done.extend(words);
    Some(done)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_choice_among_words_is_spelt_out() {
        let words = |pattern| of(pattern, Syntax::Regex).map(|it| it.join(" "));
        assert_eq!(words("^(db|web-(a|b))$").as_deref(), Some("db web-a web-b"));
        assert_eq!(words(r"a\.b|c").as_deref(), Some("a.b c"));
        for pattern in ["web.*", r"web\d", "(a|b", "a)", "(a|b)?"] {
            assert_eq!(words(pattern), None, "{pattern}");
        }
    }
}
