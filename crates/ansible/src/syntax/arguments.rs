//! The `key=value` spelling of arguments.

/// The only keys that a free-form command does not keep as part of itself.
const COMMAND_OPTIONS: [&str; 8] = [
    "creates",
    "removes",
    "chdir",
    "executable",
    "warn",
    "stdin",
    "stdin_add_newline",
    "strip_empty_ends",
];

/// Splits text into its `key=value` pairs and the rest. Returns `None` if a quote or a Jinja block
/// is never closed.
pub(crate) fn key_values(text: &str, is_command: bool) -> Option<(Vec<(String, String)>, String)> {
    let mut pairs = Vec::new();
    let mut rest = Vec::new();
    for word in words(text)? {
        match word.split_once('=') {
            Some((key, value))
                if !key.is_empty()
                    && !key.contains(['{', '\\', '"', '\''])
                    && (!is_command || COMMAND_OPTIONS.contains(&key)) =>
            {
                pairs.push((key.to_owned(), unquote(&unescape(value)).to_owned()));
            }
            _ => rest.push(word),
        }
    }
    let rest = if pairs.is_empty() { text.trim().to_owned() } else { rest.join(" ") };
    Some((pairs, rest))
}

/// Splits at white space outside quotes and Jinja blocks.
fn words(text: &str) -> Option<Vec<&str>> {
    let bytes = text.as_bytes();
    let mut words = Vec::new();
    let (mut start, mut depth, mut quote) = (0, 0u32, None);
    let mut index = 0;
    while let Some(&byte) = bytes.get(index) {
        let escaped = index > 0 && bytes[index - 1] == b'\\';
        match (byte, bytes.get(index + 1)) {
            (b'{', Some(b'{' | b'%' | b'#')) if quote.is_none() => {
                (depth, index) = (depth + 1, index + 1)
            }
            (b'}' | b'%' | b'#', Some(b'}')) if depth > 0 && quote.is_none() => {
                (depth, index) = (depth - 1, index + 1);
            }
            (b'"' | b'\'', _) if !escaped && quote.is_none_or(|open| open == byte) => {
                quote = if quote.is_some() { None } else { Some(byte) };
            }
            (b' ' | b'\n', _) if depth == 0 && quote.is_none() => {
                words.push(&text[start..index]);
                start = index + 1;
            }
            _ => {}
        }
        index += 1;
    }
    words.push(&text[start..]);
    words.retain(|word| !matches!(word.trim(), "" | "\\"));
    (depth == 0 && quote.is_none()).then_some(words)
}

fn unescape(text: &str) -> String {
    let unescaped = text.split("\\\\").map(|part| {
        part.replace("\\n", "\n").replace("\\t", "\t").replace("\\\"", "\"").replace("\\'", "'")
    });
    unescaped.collect::<Vec<_>>().join("\\")
}

fn unquote(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str, is_command: bool) -> String {
        format!("{:?}", key_values(text, is_command).unwrap())
    }

    #[test]
    fn quotes_and_templates_hold_words_together() {
        assert_eq!(
            split("a='x y' b={{ c | d(e=1) }} {{ f == 1 }}", false),
            r#"([("a", "x y"), ("b", "{{ c | d(e=1) }}")], "{{ f == 1 }}")"#
        );
    }

    #[test]
    fn a_command_keeps_its_own_assignments() {
        assert_eq!(
            split("make CC=gcc chdir=/src", true),
            r#"([("chdir", "/src")], "make CC=gcc")"#
        );
    }

    #[test]
    fn an_open_quote_is_refused() {
        assert_eq!(key_values("echo it's", true), None);
    }
}
