//! Splits any text into words and the punctuation between them.

use std::net::Ipv4Addr;

use super::words::is_known;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Word(&'a str),
    /// White space, ASCII punctuation, or an escape such as `\n`.
    Punctuation(&'a str),
}

/// The tokens of `text`. Joined together, they give `text` again.
///
/// An underscore separates words, so that `calico_version` and the value `calico` share a word. A
/// name that the engines know, such as `ansible_os_family`, stays in one piece.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let length = match first {
            '\\' if rest[1..].starts_with(['\\', 'n', 'r', 't']) => 2,
            _ if !is_letter(first) => first.len_utf8(),
            _ => (digit_groups(rest).or_else(|| known_identifier(rest)))
                .unwrap_or_else(|| length_of(rest, is_letter)),
        };
        let token;
        (token, rest) = rest.split_at(length);
        Some(if is_letter(first) { Token::Word(token) } else { Token::Punctuation(token) })
    })
}

/// The words of `text`, in lower case.
pub(super) fn words(text: &str) -> impl Iterator<Item = String> {
    tokens(text).filter_map(|token| match token {
        Token::Word(word) => Some(word.to_lowercase()),
        Token::Punctuation(_) => None,
    })
}

/// Non-ASCII symbols count as letters, because no syntax uses them. `…` marks shortened text, and
/// `→` stands between an old value and a new one.
pub(super) fn is_letter(it: char) -> bool {
    it.is_ascii_alphanumeric() || !(it.is_ascii() || it.is_whitespace() || it == '…' || it == '→')
}

pub(super) fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|it| it.is_ascii_digit())
}

fn length_of(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|it| !belongs(it)).unwrap_or(text.len())
}

fn known_identifier(text: &str) -> Option<usize> {
    let identifier = &text[..length_of(text, |it| is_letter(it) || it == '_')];
    (identifier.contains('_') && is_known(&identifier.to_lowercase())).then_some(identifier.len())
}

/// An IP address, a date or a code such as `12-34-56` is one word, because its short numbers would
/// otherwise be shared unchanged. A version such as `2.19.0` is several words.
fn digit_groups(text: &str) -> Option<usize> {
    let number = |text: &str| Some(length_of(text, is_letter)).filter(|it| is_number(&text[..*it]));
    let mut end = number(text)?;
    let separator = text[end..].chars().next().filter(|it| ".:-/ ".contains(*it))?;
    let mut groups = 1;
    while let Some(length) = text[end..].strip_prefix(separator).and_then(number) {
        (end, groups) = (end + 1 + length, groups + 1);
        if groups == 4 && text[..end].parse::<Ipv4Addr>().is_ok() {
            break;
        }
    }
    let is_date = text[..end].split(separator).all(|group| group.len() >= 2);
    (groups >= if ". ".contains(separator) && !is_date { 4 } else { 3 }).then_some(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_end_where_a_reader_would_end_them() {
        for (text, expected) in [
            ("calico_version: v3.20", "calico|version|v3|20"),
            ("ansible_os_family == 'Ünï€'", "ansible_os_family|ünï€"),
            ("with_first_found", "with|first_found"),
            ("10.1.1.1:636/24 2.19.0", "10.1.1.1|636|24|2|19|0"),
            ("born 1985-04-12, tel 06 12 34 56", "born|1985-04-12|tel|06 12 34 56"),
            (r"one\ntwo CORP\\nina \d", "one|two|corp|nina|d"),
        ] {
            assert_eq!(words(text).collect::<Vec<_>>().join("|"), expected);
            let spell = |(Token::Word(it) | Token::Punctuation(it))| it;
            assert_eq!(tokens(text).map(spell).collect::<String>(), text);
        }
    }
}
