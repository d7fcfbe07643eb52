//! Parses a template file under its own [`Syntax`], with blocks and `extends`.

use std::rc::Rc;

use minijinja::machinery::{self, Token, ast as theirs};
use minijinja::syntax::SyntaxConfig;

use super::{Form, Lowering, Template, depth, differences, respell, syntax_error};
use crate::ast::{Block, Statement};
use crate::{Error, Place, Result, Syntax};

/// Parts of our parser's messages for code that Jinja may accept.
const ONLY_OUR_ERRORS: [&str; 3] =
    ["unknown statement print", "reserved variable name", "`,`, expected end of block"];

impl Lowering {
    /// `start` is the place of the source's first line.
    pub(super) fn file(
        &mut self,
        source: &str,
        start: &Place,
        syntax: &Syntax,
    ) -> Result<Vec<Statement>> {
        let config = config_of(syntax)?;
        let mut source = source.replace("\r\n", "\n").replace('\r', "\n");
        if syntax.has_usual_tags() {
            source = respell::for_parser(&source, false, false).0.into_owned();
            differences::check_numbers(&source, false)?;
        }
        let source = keeping_raw_newlines(&source, &syntax.block);
        let source = with_python_escapes(&source, config.clone())?;
        let source: Rc<str> = with_tuples_in_brackets(&source, config.clone()).into();
        depth::check(&source, false, config.clone())?;
        self.document = Some((start.file.clone(), source.clone()));
        self.lines_before = start.line.saturating_sub(1);
        self.newline = Some(syntax.newline.clone());
        let tree = machinery::parse(&source, "", config).map_err(|error| {
            let detail = error.detail().unwrap_or_default();
            if ONLY_OUR_ERRORS.iter().any(|words| detail.contains(words)) {
                return Error::undecided();
            }
            let line = self.lines_before + error.line().unwrap_or(1) as u32;
            syntax_error(error).at(&Place { line, ..start.clone() })
        })?;
        self.body(&[tree])
    }

    pub(super) fn block(&mut self, block: &theirs::Block<'_>, written: &str) -> Result<Statement> {
        // The parser accepts `scoped` and forgets it.
        let is_scoped =
            written.split_whitespace().nth(2).is_some_and(|it| it.starts_with("scoped"));
        let block = Rc::new(Block { name: block.name.into(), body: self.body(&block.body)? });
        self.parsed.blocks.push(block.clone());
        Ok(Statement::Block { block, is_scoped })
    }
}

impl Template {
    /// Every word inside its tags. Unlike [`names`](Self::names), this needs no successful parse.
    pub(crate) fn words(&self) -> Vec<Rc<str>> {
        let config = match &self.form {
            Form::Whole(_, syntax) => config_of(syntax).unwrap_or_default(),
            _ => SyntaxConfig::default(),
        };
        let tokens = machinery::tokenize(&self.source, self.is_expression(), config);
        let words = tokens.map_while(std::result::Result::ok).filter_map(|token| match token.0 {
            Token::Ident(word) => Some(word.into()),
            _ => None,
        });
        words.collect()
    }
}

fn config_of(syntax: &Syntax) -> Result<SyntaxConfig> {
    let mut builder = SyntaxConfig::builder();
    builder
        .block_delimiters(syntax.block[0].to_string(), syntax.block[1].to_string())
        .variable_delimiters(syntax.variable[0].to_string(), syntax.variable[1].to_string())
        .comment_delimiters(syntax.comment[0].to_string(), syntax.comment[1].to_string())
        .trim_blocks(syntax.trim_blocks)
        .lstrip_blocks(syntax.lstrip_blocks)
        .keep_trailing_newline(syntax.keep_trailing_newline);
    let mut marks = [&syntax.block, &syntax.variable, &syntax.comment].into_iter().flatten();
    // The two lexers differ in the white space around line statements.
    let has_line_tags =
        syntax.line_statement_prefix.is_some() || syntax.line_comment_prefix.is_some();
    if has_line_tags || marks.any(|mark| mark.is_empty()) {
        return Err(Error::undecided());
    }
    builder.build().map_err(|_| Error::undecided())
}

/// Jinja keeps the line break after `{% raw %}` under `trim_blocks`. Our parser needs a `+` for it.
fn keeping_raw_newlines(source: &str, [start, end]: &[Rc<str>; 2]) -> String {
    let mut respelt = String::with_capacity(source.len());
    let mut is_raw = false;
    for piece in source.split_inclusive(&**end) {
        let before_end = piece.strip_suffix(&**end).unwrap_or_default();
        let tag = before_end.rsplit_once(&**start).map_or("", |it| it.1);
        let word = tag.trim_matches(['-', '+']).trim();
        if word == "raw" && !is_raw && !tag.ends_with(['-', '+']) {
            respelt.extend([before_end, "+", end]);
        } else {
            respelt.push_str(piece);
        }
        is_raw = word == "raw" || (is_raw && word != "endraw");
    }
    respelt
}

/// Puts brackets around the items of `{% for x in a, b %}`, which our parser needs.
fn with_tuples_in_brackets(source: &str, config: SyntaxConfig) -> String {
    let (mut respelt, mut copied) = (String::with_capacity(source.len()), 0);
    let (mut starts_tag, mut is_loop, mut depth) = (false, false, 0_usize);
    // Where the loop's items start, and whether they have a comma outside all brackets.
    let mut items: Option<(usize, bool)> = None;
    let tokens = machinery::tokenize(source, false, config);
    for (token, span) in tokens.map_while(std::result::Result::ok) {
        match (&token, depth) {
            (Token::Ident("for"), 0) if starts_tag => is_loop = true,
            (Token::Ident("in"), 0) if is_loop => {
                (is_loop, items) = (false, Some((span.end_offset as usize, false)));
            }
            (Token::ParenOpen | Token::BracketOpen | Token::BraceOpen, _) => depth += 1,
            (Token::ParenClose | Token::BracketClose | Token::BraceClose, 1..) => depth -= 1,
            (Token::Comma, 0) => items = items.map(|it| (it.0, true)),
            (Token::BlockEnd | Token::Ident("if" | "recursive"), 0) => {
                let end = span.start_offset as usize;
                if let Some((start, true)) = items.take()
                    && let (Some(before), Some(tuple)) =
                        (source.get(copied..start), source.get(start..end))
                {
                    respelt.extend([before, " (", tuple, ") "]);
                    copied = end;
                }
            }
            _ => {}
        }
        starts_tag = matches!(token, Token::BlockStart);
    }
    respelt + &source[copied..]
}

/// Respells the escapes in strings that our parser reads differently from Python.
fn with_python_escapes(source: &str, config: SyntaxConfig) -> Result<String> {
    let (mut respelt, mut copied) = (String::with_capacity(source.len()), 0);
    let tokens = machinery::tokenize(source, false, config).map_while(std::result::Result::ok);
    for (_, span) in tokens.filter(|token| matches!(token.0, Token::String(_))) {
        let (start, end) = (span.start_offset as usize, span.end_offset as usize);
        respelt.push_str(source.get(copied..start).ok_or_else(Error::undecided)?);
        let mut is_escaped = false;
        for c in source.get(start..end).ok_or_else(Error::undecided)?.chars() {
            match (is_escaped, c) {
                (true, '/') => respelt.push_str("\\/"),
                (true, 'a') => respelt.push_str("x07"),
                (true, 'v') => respelt.push_str("x0b"),
                (true, 'N' | 'U') => return Err(Error::undecided()),
                _ => respelt.push(c),
            }
            is_escaped = c == '\\' && !is_escaped;
        }
        copied = end;
    }
    Ok(respelt + &source[copied..])
}
