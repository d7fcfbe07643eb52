//! Rewrites the tags that Salt adds to Jinja as plain ones, on the same lines.

pub(crate) fn in_plain_jinja(source: &str) -> String {
    let (mut plain, mut rest) = (String::with_capacity(source.len()), source);
    let mut is_raw = false;
    while let Some(start) = rest.find('{') {
        let (before, from_brace) = rest.split_at(start);
        plain.push_str(before);
        let length = match from_brace.as_bytes().get(1) {
            Some(b'#') if !is_raw => from_brace.find("#}").map(|end| end + 2),
            Some(b'{') if !is_raw => length_up_to(from_brace, "}}"),
            Some(b'%') if is_raw => from_brace.find("%}").map(|end| end + 2),
            Some(b'%') => length_up_to(from_brace, "%}"),
            _ => Some(1),
        };
        let (whole, after) = from_brace.split_at(length.unwrap_or(from_brace.len()));
        let tag = Tag::read(whole);
        let name = tag.as_ref().map(|tag| tag.name);
        plain.push_str(
            tag.filter(|_| !is_raw).and_then(|it| it.rewritten()).as_deref().unwrap_or(whole),
        );
        is_raw = name == Some("raw") || (is_raw && name != Some("endraw"));
        rest = after;
    }
    plain + rest
}

/// The length of `text` through the first `mark` outside quotes.
fn length_up_to(text: &str, mark: &str) -> Option<usize> {
    let (mut quote, mut is_escaped) = (None, false);
    for (index, c) in text.char_indices().skip(2) {
        match quote {
            None if text[index..].starts_with(mark) => return Some(index + mark.len()),
            None => quote = matches!(c, '"' | '\'').then_some(c),
            Some(open) if c == open && !is_escaped => quote = None,
            Some(_) => {}
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    None
}

struct Tag<'t> {
    /// The text before the name, such as `{%- `.
    open: &'t str,
    name: &'t str,
    body: &'t str,
    close: &'t str,
}

impl<'t> Tag<'t> {
    fn read(text: &'t str) -> Option<Self> {
        let inner = text.strip_prefix("{%")?.strip_suffix("%}")?;
        let from_name = inner.strip_prefix(['-', '+']).unwrap_or(inner).trim_start();
        let words = from_name.strip_suffix(['-', '+']).unwrap_or(from_name);
        let end = words.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(words.len());
        let start = 2 + inner.len() - from_name.len();
        let (name, body) = words.split_at(end);
        Some(Self { open: &text[..start], name, body, close: &text[start + words.len()..] })
    }

    fn rewritten(&self) -> Option<String> {
        let Self { open, name, body, close } = self;
        let alias = || body.split_whitespace().skip_while(|word| *word != "as").nth(1);
        let breaks = "\n".repeat(body.matches('\n').count());
        let words = match *name {
            "import_yaml" | "import_json" | "import_text" => {
                let (alias, filter) = (alias()?, name.replace("import", "load"));
                format!("import{body}%}}{{% set {alias} = {alias} | {filter} ")
            }
            "load_yaml" | "load_json" | "load_text" => {
                format!("set {} | {name} {breaks}", alias()?)
            }
            "endload" => format!("endset{body}"),
            // The parser takes only a call after `do`.
            "do" => format!("set _ = {body}"),
            "profile" => format!("if true {breaks}"),
            "endprofile" => format!("endif{body}"),
            _ => return None,
        };
        Some(format!("{open}{words}{close}"))
    }
}
