//! Cuts a shell script into words and operators. Comments and here-documents are left out.

use std::iter::Peekable;
use std::str::Chars;

use itertools::Itertools;

pub(super) enum Token {
    /// Without its quotes. What the shell would expand is left as it is written.
    Word(String),
    /// The file after `>` or `>>`.
    Output(String),
    And,
    Or,
    Pipe,
    Open,
    Close,
    /// A semicolon, an ampersand or the end of a line.
    End,
}

type Input<'a> = Peekable<Chars<'a>>;

pub(super) fn tokens(script: &str) -> Vec<Token> {
    let (mut tokens, mut documents) = (Vec::new(), Vec::new());
    let input = &mut script.chars().peekable();
    while let Some(&next) = input.peek() {
        if !ends_word(next) && next != '#' {
            let word = word(input);
            let is_descriptor =
                word.parse::<u8>().is_ok() && matches!(input.peek(), Some('<' | '>'));
            if !is_descriptor && !word.is_empty() {
                tokens.push(Token::Word(word));
            }
            continue;
        }
        input.next();
        match next {
            '#' => while input.next_if(|it| *it != '\n').is_some() {},
            '&' if input.next_if_eq(&'&').is_some() => tokens.push(Token::And),
            '&' if input.peek() == Some(&'>') => {}
            '|' if input.next_if_eq(&'|').is_some() => tokens.push(Token::Or),
            '|' => tokens.push(Token::Pipe),
            '(' => tokens.push(Token::Open),
            ')' => tokens.push(Token::Close),
            ';' | '&' => tokens.push(Token::End),
            '<' | '>' => match redirection(next, input) {
                (operator, end) if operator == "<<" || operator == "<<-" => documents.push(end),
                (operator, file) if operator == ">" || operator == ">>" => {
                    tokens.push(Token::Output(file));
                }
                _ => {}
            },
            '\n' => {
                tokens.push(Token::End);
                documents.drain(..).for_each(|end| skip_document(&end, input));
            }
            _ => {}
        }
    }
    tokens
}

fn ends_word(character: char) -> bool {
    character.is_whitespace() || ";&|()<>".contains(character)
}

fn word(input: &mut Input<'_>) -> String {
    let (mut word, mut quote) = (String::new(), None);
    while let Some(next) = input.next_if(|it| quote.is_some() || !ends_word(*it)) {
        match (next, quote) {
            _ if quote == Some(next) => quote = None,
            (_, Some('\'')) => word.push(next),
            ('\'' | '"', None) => quote = Some(next),
            ('\\', _) => word.extend(input.next().filter(|it| *it != '\n')),
            ('`', _) => {
                word.push('$');
                input.find(|it| *it == '`');
            }
            ('$', _) if input.next_if_eq(&'(').is_some() => {
                word.push('$');
                skip_substitution(input);
            }
            // A template that was not rendered stays in one piece, with its spaces.
            ('{', _) if input.peek() == Some(&'{') => {
                word.push(next);
                word.extend(input.take_while_inclusive(|it| *it != '}'));
            }
            _ => word.push(next),
        }
    }
    word
}

fn skip_substitution(input: &mut Input<'_>) {
    let mut depth = 1;
    input.find(|character| {
        depth += i32::from(*character == '(') - i32::from(*character == ')');
        depth == 0
    });
}

/// Reads the operator of a redirection, and the word after it.
fn redirection(first: char, input: &mut Input<'_>) -> (String, String) {
    let mut operator = String::from(first);
    operator.extend(std::iter::from_fn(|| input.next_if(|it| "<>&-".contains(*it))));
    while input.next_if_eq(&' ').is_some() {}
    (operator, word(input))
}

fn skip_document(end: &str, input: &mut Input<'_>) {
    while input.peek().is_some() {
        let line: String = input.take_while(|it| *it != '\n').collect();
        if line.trim() == end {
            break;
        }
    }
}
