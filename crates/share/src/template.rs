//! Splits a Jinja template into literal text and the variables that it uses.
//!
//! It only scans, so it also works on a template that does not parse.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Piece<'a> {
    /// Outside any tag.
    Text(&'a str),
    /// A string or a number in a tag.
    Literal { text: &'a str, is_assigned: bool },
    /// A string that selects from data, as in `pillar['app']` or `pillar.get('app')`.
    Key(&'a str),
    /// Attributes, filters and functions are not variables.
    Variable(&'a str),
}

/// Scans a template. With `is_expression`, the text is Jinja without braces, like a `when`.
pub(super) fn pieces(text: &str, is_expression: bool) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    if is_expression && !text.contains("{{") {
        scan_tag(text, "\0", &mut pieces);
        return pieces;
    }
    let mut rest = text;
    while let Some(start) = tag_start(rest) {
        let closing = if rest[start..].starts_with("{{") { "}}" } else { "%}" };
        let (inside, mut found) = (&rest[start + 2..], Vec::new());
        let Some(length) = scan_tag(inside, closing, &mut found) else { break };
        pieces.push(Piece::Text(&rest[..start]));
        rest = &inside[length..];
        if found == [Piece::Variable("raw")] && closing == "%}" {
            let (raw, after) = rest.split_once("endraw").unwrap_or((rest, ""));
            (found, rest) = (vec![Piece::Text(raw)], after);
        }
        pieces.extend(found);
    }
    pieces.push(Piece::Text(rest));
    pieces
}

fn tag_start(text: &str) -> Option<usize> {
    text.match_indices('{').map(|it| it.0).find(|at| text[at + 1..].starts_with(['{', '%']))
}

/// Returns the length of the tag with its `closing`, or nothing if it is never closed.
fn scan_tag<'a>(text: &'a str, closing: &str, pieces: &mut Vec<Piece<'a>>) -> Option<usize> {
    let is_assigned = text.trim_start_matches(['-', '+', ' ']).starts_with("set ");
    let is_in_name = |it: char| it.is_alphanumeric() || it == '_';
    let mut at = 0;
    while !text[at..].starts_with(closing) {
        let (before, rest) = (text[..at].trim_end(), &text[at..]);
        let first = rest.chars().next()?;
        at += if first == '"' || first == '\'' {
            let string = &rest[1..1 + string_length(&rest[1..], first)?];
            let is_subscript = (before.strip_suffix('['))
                .is_some_and(|it| it.ends_with(is_in_name) && !it.ends_with(" in"));
            pieces.push(match is_subscript || before.ends_with("get(") || before.ends_with("](") {
                true => Piece::Key(string),
                false => Piece::Literal { text: string, is_assigned },
            });
            string.len() + 2
        } else if is_in_name(first) {
            let (name, after) =
                rest.split_at(rest.find(|it| !is_in_name(it)).unwrap_or(rest.len()));
            if first.is_ascii_digit() {
                pieces.push(Piece::Literal { text: name, is_assigned });
            } else if !before.ends_with(['.', '|']) && !before.ends_with(" is") {
                let is_argument =
                    !is_assigned && after.starts_with('=') && !after.starts_with("==");
                pieces.extend(
                    (!is_argument && !after.starts_with('(')).then_some(Piece::Variable(name)),
                );
            }
            name.len()
        } else {
            first.len_utf8()
        };
    }
    Some(at + closing.len())
}

fn string_length(text: &str, quote: char) -> Option<usize> {
    let mut is_escaped = false;
    text.find(|it| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        is_escaped = it == '\\' && !was_escaped;
        it == quote && !was_escaped
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_variables_are_variables() {
        for (text, is_expression, expected) in [
            ("a {{ b.c | d(e, f='g }} \\' h') }} i", false, "b e"),
            ("a['b'] == 'c' and d is e", true, "a and d is"),
            ("{% raw %}{{ a }}{% endraw %}{{ b }}", false, "b"),
            ("pass{{word", false, ""),
            ("a == 'b c", true, "a"),
        ] {
            let variables = pieces(text, is_expression).into_iter().filter_map(|it| match it {
                Piece::Variable(name) => Some(name),
                _ => None,
            });
            assert_eq!(variables.collect::<Vec<_>>().join(" "), expected, "{text}");
        }
    }
}
