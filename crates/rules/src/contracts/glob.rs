//! Holds a glob against a text that may have unknown parts.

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
    let (pattern, pieces): (Vec<char>, _) = (glob.chars().collect(), pieces(text));
    if lines_up(&pattern, &pieces, false) {
        return Fit::Certain;
    }
    if !lines_up(&pattern, &pieces, true) {
        return Fit::No;
    }
    let known: String = pieces.iter().map(|piece| piece.unwrap_or(' ')).collect();
    let shares_a_word = words(&known).any(|word| words(glob).any(|other| other == word));
    if shares_a_word { Fit::Likely } else { Fit::Conceivable }
}

/// A star always takes in an unknown part. With `guesses`, that part can be any of the glob.
fn lines_up(glob: &[char], pieces: &[Option<char>], guesses: bool) -> bool {
    let pass_stars = |row: &mut [bool]| {
        (0..glob.len()).filter(|at| glob[*at] == '*').for_each(|at| row[at + 1] |= row[at]);
    };
    // For each length of the glob's start, whether it fits the text so far.
    let mut row = vec![false; glob.len() + 1];
    row[0] = true;
    pass_stars(&mut row);
    for &piece in pieces {
        let Some(first) = row.iter().position(|fits| *fits) else { return false };
        let mut next = vec![false; row.len()];
        for (at, &wanted) in glob.iter().enumerate().filter(|it| row[it.0]) {
            next[at] |= wanted == '*';
            next[at + 1] |= piece.is_some_and(|found| wanted == '?' || wanted == found);
        }
        if guesses && piece.is_none() {
            next[first..].fill(true);
        }
        pass_stars(&mut next);
        row = next;
    }
    row[glob.len()]
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The characters, with nothing in the place of each unknown part.
fn pieces(text: &str) -> Vec<Option<char>> {
    let (mut pieces, mut rest) = (Vec::new(), text);
    while let Some((known, inside)) = rest.split_once("{{") {
        pieces.extend(known.chars().map(Some).chain([None]));
        rest = inside.split_once("}}").map_or("", |it| it.1);
    }
    pieces.extend(rest.chars().map(Some));
    pieces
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
