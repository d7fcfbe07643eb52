//! Rejects templates that could overflow a browser's small stack. The parser limits brackets, but
//! it recurses for each `not` and `elif`, and dropping its tree recurses along each chain.

use minijinja::machinery::{self, Token};
use minijinja::syntax::SyntaxConfig;

use super::too_deep;
use crate::{Error, Result};

/// The most tokens in one term plus its enclosing terms. No accepted tree has this many.
const MAX_TOKENS: usize = 1_000;
const MAX_BRANCHES: usize = 200;

pub(super) fn check(source: &str, is_expression: bool, syntax: SyntaxConfig) -> Result<()> {
    if source.len() <= MAX_TOKENS {
        return Ok(());
    }
    let (mut tokens, mut before_brackets) = (0, Vec::new());
    let (mut branches, mut before_ifs, mut starts_tag) = (0, Vec::new(), false);
    let all = machinery::tokenize(source, is_expression, syntax);
    for (token, _) in all.map_while(std::result::Result::ok) {
        tokens += 1;
        match token {
            Token::VariableStart | Token::BlockStart => tokens = 0,
            Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => {
                before_brackets.push(tokens)
            }
            Token::ParenClose | Token::BracketClose | Token::BraceClose => {
                tokens = before_brackets.pop().unwrap_or(tokens);
            }
            Token::Comma => tokens = before_brackets.last().copied().unwrap_or(0),
            Token::Ident("if") if starts_tag => before_ifs.push(branches),
            Token::Ident("elif") if starts_tag => branches += 1,
            Token::Ident("endif") if starts_tag => branches = before_ifs.pop().unwrap_or(0),
            _ => {}
        }
        starts_tag = matches!(token, Token::BlockStart);
        if tokens > MAX_TOKENS {
            return Err(too_deep());
        }
        if branches > MAX_BRANCHES {
            return Err(Error::limit(format!("an `if` has over {MAX_BRANCHES} branches")));
        }
    }
    Ok(())
}
