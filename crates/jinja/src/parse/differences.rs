//! Finds syntax that only one of Jinja and our parser accepts.

use minijinja::machinery::{self, Token};
use minijinja::syntax::SyntaxConfig;

use crate::{Error, Result};

/// Whether the source has a unary `+`, or a tuple without round brackets in `{{ }}`, a subscript
/// or the items of a loop.
/// Jinja accepts these, but our parser does not.
pub(super) fn has_unsupported_syntax(source: &str, is_expression: bool) -> bool {
    // For each open bracket, whether it is a subscript.
    let mut brackets = Vec::new();
    let (mut is_printing, mut follows_operand) = (is_expression, false);
    let tokens = machinery::tokenize(source, is_expression, SyntaxConfig::default());
    for (token, _) in tokens.map_while(std::result::Result::ok) {
        match token {
            Token::Plus if !follows_operand => return true,
            Token::Comma if follows_operand && *brackets.last().unwrap_or(&is_printing) => {
                return true;
            }
            Token::VariableStart => is_printing = true,
            Token::Ident("in") if brackets.is_empty() => is_printing = true,
            Token::VariableEnd | Token::BlockEnd => is_printing = false,
            Token::BracketOpen => brackets.push(follows_operand),
            Token::ParenOpen | Token::BraceOpen => brackets.push(false),
            Token::ParenClose | Token::BracketClose | Token::BraceClose => drop(brackets.pop()),
            _ => {}
        }
        follows_operand = match token {
            Token::Ident(word) => !matches!(word, "and" | "or" | "not" | "in" | "if" | "else"),
            Token::Str(_) | Token::String(_) | Token::Int(_) | Token::Float(_) => true,
            _ => matches!(token, Token::ParenClose | Token::BracketClose | Token::BraceClose),
        };
    }
    false
}

/// Refuses numbers such as `0644` and `1.`, as Jinja does.
pub(super) fn check_numbers(source: &str, is_expression: bool) -> Result<()> {
    let is_suspect = |pair: &[u8]| matches!(pair, [b'0', b'0'..=b'9'] | [b'0'..=b'9', b'.']);
    if !source.as_bytes().windows(2).any(is_suspect) {
        return Ok(());
    }
    let tokens = machinery::tokenize(source, is_expression, SyntaxConfig::default());
    for (token, span) in tokens.map_while(std::result::Result::ok) {
        let text = source.get(span.start_offset as usize..span.end_offset as usize).unwrap_or("");
        let is_refused = match token {
            Token::Int(1..) => text.starts_with('0') && text.bytes().all(|it| it.is_ascii_digit()),
            Token::Float(_) => text.ends_with('.'),
            _ => false,
        };
        if is_refused {
            return Err(Error::failed(format!("Jinja syntax error: {text} is not a number")));
        }
    }
    Ok(())
}
