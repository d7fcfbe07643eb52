//! Compares the texts of notifications with the names of handlers, as they are written.

/// Whether two texts can come out equal, whatever their templates give.
pub(crate) fn may_equal(one: &str, other: &str) -> bool {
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
pub(crate) fn is_wholly_templated(text: &str) -> bool {
    matches!(&literal_parts(text.trim())[..], ["", .., ""])
}

pub(crate) fn is_templated(text: &str) -> bool {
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

/// Whether `text` was probably meant to be `name`. Names of different services are often a letter
/// or two apart, so a likeness must be close to count.
pub(crate) fn is_near_miss(text: &str, name: &str) -> bool {
    let unprefixed = |it: &'_ str| words(it.rsplit(['|', ':']).next().unwrap_or(it));
    let (mut written, mut meant) = (words(text), words(name));
    if text == name || written.is_empty() {
        return false;
    }
    if written.concat() == meant.concat()
        || written == unprefixed(name)
        || unprefixed(text) == meant
    {
        return true;
    }
    let differing: Vec<_> = written.iter().zip(&meant).filter(|pair| pair.0 != pair.1).collect();
    if let ([(one, other)], true) = (&differing[..], written.len() == meant.len()) {
        return is_slip(one, other);
    }
    written.sort();
    meant.sort();
    written == meant
}

fn is_slip(one: &str, other: &str) -> bool {
    let letters = |word: &str| word.replace(char::is_numeric, "");
    let length = one.len().max(other.len());
    let allowed = usize::from(length > 3 || one.len() != other.len()) + usize::from(length > 8);
    letters(one) != letters(other) && strsim::damerau_levenshtein(one, other) <= allowed
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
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

    #[test]
    fn another_service_is_no_near_miss() {
        for (text, name, expected) in [
            ("restart ngnix", "restart nginx", true),
            ("Restart_Nginx", "restart nginx", true),
            ("nginx restart", "restart nginx", true),
            ("restart kubelet", "Node | restart kubelet", true),
            ("restart ap", "restart app", true),
            ("restart ftp", "restart ntp", false),
            ("reload nginx", "restart nginx", false),
            ("restart sshd", "restart ntpd", false),
            ("restart php7", "restart php8", false),
        ] {
            assert_eq!(is_near_miss(text, name), expected, "{text} / {name}");
        }
    }
}
