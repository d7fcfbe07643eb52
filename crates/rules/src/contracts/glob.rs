//! Matches a glob against a text that may have unknown parts.

use flushline_source::glob::{Token, matches, overlap};
use flushline_source::words::words;
use flushline_trace::pattern;

/// Ordered from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    No,
    /// Only the unknown parts would make it fit.
    Conceivable,
    /// Known words fit, and the unknown parts may be the rest.
    Likely,
    Certain,
}

/// In `glob`, `*` is any text and `?` any character. In `text`, `{{ … }}` is unknown.
pub(crate) fn fit(glob: &str, text: &str) -> Fit {
    let longest = glob.split(['*', '?']).max_by_key(|part| part.len()).unwrap_or_default();
    if !text.contains("{{") && !text.contains(longest) {
        return Fit::No;
    }
    let token = |character| match character {
        '*' => Token::AnyText,
        '?' => Token::AnyCharacter,
        _ => Token::Literal(character),
    };
    let (wanted, found): (Vec<_>, _) = (glob.chars().map(token).collect(), pattern::tokens(text));
    let known = |token: &Token| if let Token::Literal(it) = token { Some(*it) } else { None };
    // Only `*` is certain to match an unknown part.
    let is_sure =
        |wanted: &&Token, found: &&Token| known(found).is_some_and(|it| wanted.accepts(it));
    if matches(wanted.iter(), found.iter(), |it| it.is_any_text(), is_sure) {
        return Fit::Certain;
    }
    if !overlap(&wanted, &found) {
        return Fit::No;
    }
    let known: String = found.iter().map(|token| known(token).unwrap_or(' ')).collect();
    let shares_a_word = words(&known).any(|word| words(glob).any(|other| other == word));
    if shares_a_word { Fit::Likely } else { Fit::Conceivable }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_part_counts_only_beside_known_words_that_fit() {
        for (glob, text, expected) in [
            ("crio", "crio", Fit::Certain),
            ("crio", "crio2", Fit::No),
            ("/etc/*.c?nf", "/etc/app/a.conf", Fit::Certain),
            ("/etc/*", "/etc/{{ name }}", Fit::Certain),
            ("*", "{{ name }}", Fit::Certain),
            ("/etc/app/app.conf", "{{ folder }}/app.conf", Fit::Likely),
            ("getty@tty1", "getty@{{ line }}", Fit::Likely),
            ("/etc/app/app.conf", "{{ folder }}/db.conf", Fit::No),
            ("/etc/nginx/*", "{{ folder }}/app.conf", Fit::Conceivable),
            ("/etc/app.conf", "{{ folder }}/{{ name }}", Fit::Conceivable),
            ("crio", "{{ name }}", Fit::Conceivable),
            ("*a*a*a*a*a*a*a*a*a*a*b*a", &"a".repeat(5000), Fit::No),
        ] {
            assert_eq!(fit(glob, text), expected, "{glob} / {text}");
        }
    }
}
