//! Finds syntax that Jinja accepts and our parser does not, so that it is not called an error.

use minijinja::machinery::{self, Token};
use minijinja::syntax::SyntaxConfig;

/// Whether the source has a unary `+`, or a tuple without brackets in `{{ }}`.
pub(super) fn is_in(source: &str, is_expression: bool) -> bool {
    let (mut depth, mut is_printing, mut expects_operand) = (0_usize, is_expression, true);
    let tokens = machinery::tokenize(source, is_expression, SyntaxConfig::default());
    for (token, _) in tokens.map_while(Result::ok) {
        match token {
            Token::Plus if expects_operand => return true,
            Token::Comma if is_printing && depth == 0 && !expects_operand => return true,
            Token::VariableStart => is_printing = true,
            Token::VariableEnd => is_printing = false,
            Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => depth += 1,
            Token::ParenClose | Token::BracketClose | Token::BraceClose => {
                depth = depth.saturating_sub(1);
            }
            _ => {}
        }
        expects_operand = matches!(
            token,
            Token::VariableStart
                | Token::ParenOpen
                | Token::BracketOpen
                | Token::Comma
                | Token::Assign
                | Token::Plus
                | Token::Minus
                | Token::Mul
                | Token::Tilde
        );
    }
    false
}
