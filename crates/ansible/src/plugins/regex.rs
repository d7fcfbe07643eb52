//! Ansible's filters and tests with regular expressions.

use flushline_jinja::python::{self, Pattern};
use flushline_jinja::{Args, Error, Evaluator, Plugin, Result, Value};

use super::Behaviour;
use crate::release::Release;

pub(super) fn filter(name: &str, release: Release) -> Option<Plugin> {
    Some(match name {
        "regex_replace" if !Behaviour::RegexReplaceCounts.is_in(release) => {
            Plugin::known(|evaluator, args| match args.get(5, "count") {
                Some(_) => Err(Error::failed("regex_replace takes a count from ansible-core 2.17")),
                None => replace(evaluator, args),
            })
        }
        "regex_replace" => Plugin::known(replace),
        "regex_search" => Plugin::known(search),
        "regex_findall" => Plugin::known(find_all),
        "regex_escape" => Plugin::known(|_, args| {
            if args.text_or(1, "re_type", "python")? != "python" {
                return Err(Error::undecided());
            }
            let is_special = |c: char| c.is_ascii_whitespace() || "()[]{}?*+-|^$\\.&~#".contains(c);
            let text = python::str(args.input());
            let escaped =
                text.chars().flat_map(|c| is_special(c).then_some('\\').into_iter().chain([c]));
            Ok(escaped.collect::<String>().into())
        }),
        _ => return None,
    })
}

/// Whether a regular expression matches anywhere in `text`. An invalid one matches nothing.
pub(crate) fn regex_finds(regex: &str, text: &str) -> bool {
    Pattern::new(regex, false, false).and_then(|it| it.matches(text)).is_ok_and(|it| !it.is_empty())
}

fn find_all(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    let regex = args.required(1, "regex")?.text()?;
    let pattern = Pattern::new(regex, args.flag(3, "ignorecase")?, args.flag(2, "multiline")?)?;
    let text = python::str(args.input());
    Ok(Value::list(pattern.charge(evaluator, pattern.matches(&text))?.iter().map(|captures| {
        let group = |index| Value::from(captures.get(index).map_or("", |found| found.as_str()));
        match pattern.group_count() {
            only @ (0 | 1) => group(only),
            several => Value::tuple((1..=several).map(group)),
        }
    })))
}

fn replace(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    if args.int_or(6, "mandatory_count", 0)? != 0 {
        return Err(Error::undecided());
    }
    let pattern = Pattern::new(
        args.text_or(1, "pattern", "")?,
        args.flag(3, "ignorecase")?,
        args.flag(4, "multiline")?,
    )?;
    let count = usize::try_from(args.int_or(5, "count", 0)?).unwrap_or(0);
    let (text, replacement) = (python::str(args.input()), args.text_or(2, "replacement", "")?);
    pattern.charge(evaluator, pattern.replace(&text, replacement, count))
}

fn search(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    let flag = |name| args.keyword(name).map_or(Ok(false), Value::is_truthy);
    let pattern =
        Pattern::new(args.required(1, "regex")?.text()?, flag("ignorecase")?, flag("multiline")?)?;
    let text = python::str(args.input());
    let Some(captures) = pattern.charge(evaluator, pattern.matches(&text))?.into_iter().next()
    else {
        return Ok(Value::None);
    };
    if args.from(2).is_empty() {
        return Ok(captures.get(0).map_or("", |whole| whole.as_str()).into());
    }
    let groups = args.from(2).iter().map(|reference| {
        let name = reference.text()?.strip_prefix('\\');
        let name = name.ok_or_else(|| Error::failed("expected a group such as \\1"))?;
        let name = name.strip_prefix("g<").map_or(name, |name| name.trim_end_matches('>'));
        Ok(pattern.group(&captures, name)?.map_or(Value::None, Value::from))
    });
    groups.collect::<Result<Vec<_>>>().map(Value::list)
}

/// The `match`, `search` and `regex` tests.
pub(super) fn test(evaluator: &Evaluator<'_>, args: &Args, match_type: &str) -> Result<Value> {
    let written = args.text_or(1, "pattern", "")?;
    let pattern = Pattern::new(written, args.flag(2, "ignorecase")?, args.flag(3, "multiline")?)?;
    let text = python::str(args.input());
    let found = pattern.charge(evaluator, pattern.matches(&text))?;
    let start = found.first().and_then(|captures| captures.get(0)).map(|whole| whole.start());
    match match_type {
        "search" => Ok(start.is_some().into()),
        "match" => Ok((start == Some(0)).into()),
        _ => Err(Error::undecided()),
    }
}
