//! Rewrites source text where Jinja, or Ansible, reads it differently from our parser.

use std::borrow::Cow;

/// What the current character is part of.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    Text,
    /// `{{ }}`, or a bare expression.
    Expression,
    Statement,
}

/// Makes each line break `\n`, and each kind of white space inside a tag a plain space.
/// Drops the colon of `{% if ready: %}`.
///
/// With `keeps_backslashes`, a backslash in a string between `{{` and `}}` is literal. The returned
/// flag says whether such a backslash comes before the string's quote character.
pub(super) fn for_parser(
    source: &str,
    is_expression: bool,
    keeps_backslashes: bool,
) -> (Cow<'_, str>, bool) {
    let is_odd_space = |c: char| c.is_whitespace() && !c.is_ascii();
    let has_colon = || source.split("%}").any(|before| colon_at_end(before).is_some());
    if !source.contains(|c| c == '\r' || is_odd_space(c) || (keeps_backslashes && c == '\\'))
        && !has_colon()
    {
        return (source.into(), false);
    }
    let mut respelt = String::with_capacity(source.len() + 8);
    let mut context = if is_expression { Context::Expression } else { Context::Text };
    let (mut quote, mut escaped, mut previous, mut open_braces) = (None, false, ' ', 0_usize);
    let mut escapes_a_quote = false;
    for c in source.replace("\r\n", "\n").chars() {
        match (quote, context, previous, c) {
            (Some(_), Context::Expression, _, '\\') if keeps_backslashes => respelt.push('\\'),
            (Some(open), ..) if c == open && !escaped => quote = None,
            (Some(open), Context::Expression, ..) if c == open && keeps_backslashes => {
                respelt.push('\\');
                escapes_a_quote = true;
            }
            (Some(_), ..) => {}
            (_, Context::Text, '{', '{') => context = Context::Expression,
            (_, Context::Text, '{', '%') => context = Context::Statement,
            (_, Context::Text, ..) => {}
            (.., '\'' | '"') => quote = Some(c),
            (.., '{') => open_braces += 1,
            (.., '}') if open_braces > 0 => open_braces -= 1,
            (_, Context::Statement, '%', '}') => {
                if let Some(at) = colon_at_end(&respelt[..respelt.len() - 1]) {
                    respelt.remove(at);
                }
                context = Context::Text;
            }
            (.., '}') if !is_expression => context = Context::Text,
            _ => {}
        }
        let is_code = context != Context::Text && quote.is_none();
        respelt.push(if is_code && is_odd_space(c) { ' ' } else { c });
        escaped = c == '\\' && !escaped;
        previous = c;
    }
    (respelt.into(), escapes_a_quote)
}

fn colon_at_end(tag: &str) -> Option<usize> {
    tag.trim_end_matches(['-', '+']).trim_end().strip_suffix(':').map(str::len)
}
