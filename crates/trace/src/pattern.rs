//! Compares texts of which some parts are templates, and so could be anything.

use flushline_source::glob::{self, Token};

/// Whether two texts can come out equal, whatever their templates give.
pub fn may_equal(one: &str, other: &str) -> bool {
    if !one.contains('{') && !other.contains('{') {
        return one == other;
    }
    // Most pairs differ in their first character, which saves the work of splitting them.
    let first = |text: &str| text.chars().next().filter(|first| *first != '{');
    first(one).zip(first(other)).is_none_or(|(one, other)| one == other)
        && glob::overlap(&tokens(one), &tokens(other))
}

/// Whether nothing is known of how a text starts or ends.
pub fn is_wholly_templated(text: &str) -> bool {
    matches!(&literal_parts(text.trim())[..], ["", .., ""])
}

pub fn is_templated(text: &str) -> bool {
    literal_parts(text).len() > 1
}

/// The literal text between the templates. Everything after a `{%` counts as unknown.
fn literal_parts(text: &str) -> Vec<&str> {
    let (mut rest, has_statement) = text.split_once("{%").map_or((text, false), |it| (it.0, true));
    let mut parts = Vec::new();
    while let Some((before, inside)) = rest.split_once("{{") {
        parts.push(before);
        rest = inside.split_once("}}").map_or("", |it| it.1);
    }
    parts.push(rest);
    parts.extend(has_statement.then_some(""));
    parts
}

/// The text as a pattern, with a wildcard for each template.
pub fn tokens(text: &str) -> Vec<Token> {
    let mut tokens = Vec::with_capacity(text.len() + 1);
    for part in literal_parts(text) {
        tokens.extend(part.chars().map(Token::Literal).chain([Token::AnyText]));
    }
    tokens.pop();
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn templates_stand_for_any_text() {
        for (one, other, expected) in [
            ("restart a", "restart a", true),
            ("restart {{ x }}", "restart a", true),
            ("restart {{ x }}", "reload a", false),
            ("a {{ x }} b {{ y }} c", "a 1 c", false),
            ("restart {{ x }} container", "restart {{ y }}", true),
            ("reload {{ x }}", "restart {{ y }}", false),
            ("{% if x %}a{% endif %}", "b", true),
        ] {
            assert_eq!(may_equal(one, other), expected, "{one} / {other}");
        }
    }
}
