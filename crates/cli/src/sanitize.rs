//! Escapes whatever a terminal or a CI runner would interpret. All output passes through here.

use std::borrow::Cow;
use std::fmt::Write;

use flushline_view::steers_the_terminal;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    Text,
    /// Text with our own colour codes. The renderer has already escaped the project's codes.
    Styled,
    /// Lines that are meant as a runner's commands.
    Commands,
    /// Escapes are JSON escapes, so a parser gets the original text.
    Json,
    Markup,
}

pub(crate) fn is_sanitized(text: &str) -> bool {
    matches!(sanitize(text, Syntax::Text), Cow::Borrowed(_))
}

pub(crate) fn sanitize(text: &str, syntax: Syntax) -> Cow<'_, str> {
    let (mut safe, mut done) = (String::new(), 0);
    // Only these bytes can start an unsafe character. None is a UTF-8 continuation byte.
    let is_suspect = |byte: &u8| matches!(byte, ..b' ' | b'#' | b':' | 0x7f | 0xc2 | 0xd8 | 0xe2);
    for (at, _) in text.bytes().enumerate().filter(|it| is_suspect(&it.1)) {
        let (before, rest) = text.split_at(at);
        let Some(character) = rest.chars().next().filter(|_| is_interpreted(before, rest, syntax))
        else {
            continue;
        };
        safe.push_str(&text[done..at]);
        done = at + character.len_utf8();
        let code = u32::from(character);
        _ = match syntax {
            Syntax::Json => write!(safe, "\\u{code:04x}"),
            Syntax::Markup if character.is_ascii_graphic() => write!(safe, "&#{code};"),
            _ if character.is_ascii_graphic() => write!(safe, "{character} "),
            _ => write!(safe, "{}", character.escape_default()),
        };
    }
    if done == 0 { text.into() } else { (safe + &text[done..]).into() }
}

/// Whether the first character of `rest` starts a control code or a command.
fn is_interpreted(before: &str, rest: &str, syntax: Syntax) -> bool {
    let starts_line = || {
        let indent = |it: char| it != '\n' && it.is_whitespace();
        before.trim_end_matches(indent).chars().next_back().is_none_or(|it| it == '\n')
    };
    let follows = |prefix, is_skipped: fn(char) -> bool, end: char| {
        rest.strip_prefix(prefix)
            .is_some_and(|it| it.trim_start_matches(is_skipped).starts_with(end))
    };
    match rest.as_bytes() {
        [b'\n' | b'\t', ..] | [b'\r', b'\n', ..] => false,
        // `##[error]` counts anywhere in a line, as do Azure's `##vso[` and TeamCity's own.
        [b'#', ..] => follows("##", |it| it.is_ascii_alphabetic(), '['),
        // `::1` is an address.
        [b':', b':', next, ..] => {
            !matches!(syntax, Syntax::Commands | Syntax::Json)
                && !next.is_ascii_digit()
                && starts_line()
        }
        [0x1b, ..] if syntax == Syntax::Styled => !follows("\x1b[", |it| it.is_ascii_digit(), 'm'),
        _ => rest.starts_with(steers_the_terminal),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_syntax_has_its_own_spelling() {
        for (syntax, text, expected) in [
            (Syntax::Text, "a\x1b[2J\r\u{9b}\u{202e}é\r\n", "a\\u{1b}[2J\\r\\u{9b}\\u{202e}é\r\n"),
            (
                Syntax::Text,
                "::error::a\n  ::add-mask::b\n::1 c::d",
                ": :error::a\n  : :add-mask::b\n::1 c::d",
            ),
            (Syntax::Text, "a ###[error] ##vso[b] ## [c]", "a ## #[error] # #vso[b] ## [c]"),
            (Syntax::Styled, "\x1b[1ma\x1b[0m\x1b[2J", "\x1b[1ma\x1b[0m\\u{1b}[2J"),
            (Syntax::Commands, "::error::a\x07\n", "::error::a\\u{7}\n"),
            (Syntax::Json, "\"##[a]\u{7f}\u{2066}\"", r#""\u0023#[a]\u007f\u2066""#),
            (Syntax::Markup, "<p>\n::a::##[b]", "<p>\n&#58;:a::&#35;#[b]"),
        ] {
            assert_eq!(sanitize(text, syntax), expected);
        }
    }
}
