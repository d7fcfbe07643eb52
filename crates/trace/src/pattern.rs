//! Compares texts of which some parts are templates, and so could be anything.

/// Whether two texts can come out equal, whatever their templates give.
pub fn may_equal(one: &str, other: &str) -> bool {
    if !one.contains('{') && !other.contains('{') {
        return one == other;
    }
    let (ones, others) = (literal_parts(one), literal_parts(other));
    match (&ones[..], &others[..]) {
        ([one], [other]) => one == other,
        ([text], pattern) | (pattern, [text]) => fits(pattern, text),
        ([head, .., tail], [other_head, .., other_tail]) => {
            (head.starts_with(other_head) || other_head.starts_with(head))
                && (tail.ends_with(other_tail) || other_tail.ends_with(tail))
        }
        _ => false,
    }
}

/// Whether nothing is known of how a text starts or ends.
pub fn is_wholly_templated(text: &str) -> bool {
    matches!(&literal_parts(text.trim())[..], ["", .., ""])
}

pub fn is_templated(text: &str) -> bool {
    literal_parts(text).len() > 1
}

/// The text round the templates. From a statement on, nothing is certain to be printed.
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

fn fits(pattern: &[&str], text: &str) -> bool {
    let [head, middle @ .., tail] = pattern else { return false };
    let inside = text.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
    inside.is_some_and(|inside| {
        middle.iter().try_fold(inside, |rest, part| Some(rest.split_once(part)?.1)).is_some()
    })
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
