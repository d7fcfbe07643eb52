//! Builds a rule's fixed example from its failing example, at compile time.

/// The text of `$failing` with a new caption and a few changed lines.
///
/// The first line of `$diff` is the caption. The other lines start with `-`, `+` or a space, as in
/// a unified diff. The build fails if a `-` line or a context line is not found.
macro_rules! fixed {
    ($failing:expr, $diff:literal) => {{
        const TEXT: ([u8; $failing.len() + $diff.len()], usize) =
            $crate::example::apply($failing.as_bytes(), $diff.as_bytes());
        match str::from_utf8(TEXT.0.split_at(TEXT.1).0) {
            Ok(text) => text,
            Err(_) => panic!("whole lines of UTF-8 are UTF-8"),
        }
    }};
}
pub(crate) use fixed;

/// Returns a buffer with the patched text, and the length of that text.
pub(crate) const fn apply<const N: usize>(failing: &[u8], diff: &[u8]) -> ([u8; N], usize) {
    let mut text = ([0; N], 0);
    let ((_, mut old), (caption, mut diff)) = (split_line(failing), split_line(diff));
    push(&mut text, caption);
    while let ([sign, line @ ..], rest) = split_line(diff) {
        diff = rest;
        let mut is_found = *sign == b'+';
        while !is_found {
            assert!(!old.is_empty(), "a line of the diff is not in the failing example");
            let next;
            (next, old) = split_line(old);
            is_found = are_equal(next, line);
            if !is_found {
                push(&mut text, next);
            }
        }
        if *sign != b'-' {
            push(&mut text, line);
        }
    }
    push(&mut text, old);
    text
}

const fn push<const N: usize>((buffer, length): &mut ([u8; N], usize), bytes: &[u8]) {
    buffer.split_at_mut(*length).1.split_at_mut(bytes.len()).0.copy_from_slice(bytes);
    *length += bytes.len();
}

/// The first line with its line break, and the rest.
const fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    let mut end = 0;
    while end < text.len() && (end == 0 || text[end - 1] != b'\n') {
        end += 1;
    }
    text.split_at(end)
}

const fn are_equal(mut one: &[u8], mut other: &[u8]) -> bool {
    while let ([a, one_rest @ ..], [b, other_rest @ ..]) = (one, other)
        && *a == *b
    {
        (one, other) = (one_rest, other_rest);
    }
    one.is_empty() && other.is_empty()
}
