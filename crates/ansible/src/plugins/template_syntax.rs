//! The syntax of a template file, from the task's arguments and the file's `#jinja2:` header.

use std::rc::Rc;

use flushline_jinja::{Error, Result, Syntax, Value, python};

use super::Behaviour;
use super::lookups::is_yes;
use crate::release::Release;

pub(super) const HEADER: &str = "#jinja2:";

const OPTIONS: &str = "block_start_string block_end_string variable_start_string \
    variable_end_string comment_start_string comment_end_string trim_blocks lstrip_blocks \
    newline_sequence";

/// It fails as undecided if an option is unknown, or is one that releases treat differently.
pub(super) fn of(
    source: &str,
    release: Release,
    mut option: impl FnMut(&str) -> Option<Value>,
) -> Result<Syntax> {
    let mut syntax = Syntax::default();
    let exists =
        |it: &&str| !it.starts_with("comment_") || Behaviour::CommentOptions.is_in(release);
    let given: Vec<_> =
        OPTIONS.split(' ').filter(exists).filter_map(|it| Some((it, option(it)?))).collect();
    for (name, value) in given {
        let value = match (name, value.as_text()) {
            _ if !value.is_known() => return Err(Error::undecided()),
            ("trim_blocks" | "lstrip_blocks", _) => is_yes(&value).into(),
            ("newline_sequence", Some(text)) => {
                text.replace("\\n", "\n").replace("\\r", "\r").into()
            }
            _ => value,
        };
        set(&mut syntax, name, &value)?;
    }
    let Some(header) = source.strip_prefix(HEADER) else { return Ok(syntax) };
    for pair in header.split_once('\n').ok_or_else(Error::undecided)?.0.split(',') {
        let invalid =
            || Error::failed(format!("'{}' in the #jinja2: header is not KEY:VALUE", pair.trim()));
        let (name, value) = pair.split_once(':').ok_or_else(invalid)?;
        let (name, value) =
            (name.trim(), python::literal(value.trim()).ok_or_else(Error::undecided)?);
        let is_flag = matches!(name, "trim_blocks" | "lstrip_blocks" | "keep_trailing_newline");
        if is_flag && !matches!(value, Value::Bool(_)) && Behaviour::HeaderIsTyped.is_in(release) {
            return Err(Error::failed(format!(
                "{name} in the #jinja2: header must be True or False"
            )));
        }
        set(&mut syntax, name, &value)?;
    }
    Ok(syntax)
}

fn set(syntax: &mut Syntax, name: &str, value: &Value) -> Result<()> {
    let text = || value.as_text().map(Rc::<str>::from).ok_or_else(Error::undecided);
    match name {
        "block_start_string" => syntax.block[0] = text()?,
        "block_end_string" => syntax.block[1] = text()?,
        "variable_start_string" => syntax.variable[0] = text()?,
        "variable_end_string" => syntax.variable[1] = text()?,
        "comment_start_string" => syntax.comment[0] = text()?,
        "comment_end_string" => syntax.comment[1] = text()?,
        "trim_blocks" => syntax.trim_blocks = value.is_truthy()?,
        "lstrip_blocks" => syntax.lstrip_blocks = value.is_truthy()?,
        "keep_trailing_newline" => syntax.keep_trailing_newline = value.is_truthy()?,
        "newline_sequence" if matches!(&*text()?, "\n" | "\r" | "\r\n") => syntax.newline = text()?,
        "newline_sequence" => {
            return Err(Error::failed("newline_sequence must be \\n, \\r or \\r\\n"));
        }
        _ => return Err(Error::undecided()),
    }
    Ok(())
}
