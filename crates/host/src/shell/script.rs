//! Finds the lines of a shell script, and which of them are sure to run.

use super::line::{self, Line};
use super::tokens::{Token, tokens};
use super::{among, system};

/// Splits a script into commands. If `is_certain` is false, no command is marked as certain.
pub fn lines(script: &str, is_certain: bool) -> Vec<Line> {
    let mut reader = ScriptReader { may_have_left: !is_certain, ..ScriptReader::default() };
    let (mut words, mut outputs) = (Vec::new(), Vec::new());
    for token in tokens(script).into_iter().chain([Token::End]) {
        match token {
            Token::Word(word) => words.push(word),
            Token::Output(file) => outputs.push(file),
            // A line that ends in an operator goes on in the next.
            Token::End if words.is_empty() && reader.awaits_operand => {}
            operator => {
                reader.command(&std::mem::take(&mut words));
                if let Some(line) = reader.lines.last_mut() {
                    line.outputs.append(&mut outputs);
                }
                reader.operator(&operator);
            }
        }
    }
    reader.lines
}

const TESTS: &str = "test [ [[ grep egrep which type command ls stat cmp diff getent id mountpoint";

/// Whether what follows this line after `&&` is meant to run only sometimes.
fn is_test(line: &Line) -> bool {
    among(&line.program, TESTS) || system::asks_about_service(line)
}

#[derive(Default)]
struct ScriptReader {
    lines: Vec<Line>,
    /// The word that closes each compound command that is open.
    open: Vec<&'static str>,
    /// The rest of this command list depends on the exit status of an earlier command.
    is_conditional: bool,
    /// The last command only asks a question.
    was_test: bool,
    awaits_operand: bool,
    may_have_left: bool,
}

impl ScriptReader {
    fn command(&mut self, mut words: &[String]) {
        while let [first, rest @ ..] = words {
            match first.as_str() {
                "if" => self.open.push("fi"),
                "case" => self.open.push("esac"),
                "for" | "select" | "until" | "while" => self.open.push("done"),
                "{" => self.open.push("}"),
                "function" if rest.last().is_some_and(|it| it == "{") => self.open.push("}"),
                word if self.open.last() == Some(&word) => _ = self.open.pop(),
                word if among(word, "then elif else do !") => {}
                _ => break,
            }
            words = rest;
        }
        // Only a successful exit makes the rest uncertain. A failing one fails the task.
        if let [exit, status @ ..] = words
            && exit == "exit"
        {
            let status = status.first().and_then(|it| it.parse::<u8>().ok());
            self.may_have_left |= status.is_none_or(|status| status == 0);
        }
        let is_certain = self.open.is_empty() && !self.is_conditional && !self.may_have_left;
        let lines = line::unwrap(words, is_certain);
        self.was_test = words.is_empty() || lines.last().is_some_and(is_test);
        self.lines.extend(lines);
    }

    fn operator(&mut self, operator: &Token) {
        self.awaits_operand = matches!(operator, Token::And | Token::Or | Token::Pipe);
        match operator {
            Token::Open => self.open.push(")"),
            // A pattern of `case` closes a bracket that nothing has opened.
            Token::Close => _ = self.open.pop_if(|closer| *closer == ")"),
            _ if !self.open.is_empty() => {}
            Token::Or => self.is_conditional = true,
            Token::And => self.is_conditional |= self.was_test,
            Token::End => self.is_conditional = false,
            Token::Pipe | Token::Word(_) | Token::Output(_) => {}
        }
    }
}
