//! Ansible's filters on paths, which follow Python's `posixpath`.

use flushline_jinja::{Args, Error, Evaluator, Part, Plugin, Result, Value};
use flushline_source::path;

use super::templating::Behaviour;
use crate::release::Release;

pub(super) fn filter(name: &str, release: Release) -> Option<Plugin> {
    Some(match name {
        "basename" => Plugin::partial(|evaluator, args| Ok(split(args.input(), evaluator)?.1)),
        "dirname" => Plugin::partial(|evaluator, args| Ok(split(args.input(), evaluator)?.0)),
        "normpath" | "commonpath" if !Behaviour::PathNormalisation.is_in(release) => {
            Plugin::known(|_, _| Err(Error::failed("this filter exists from ansible-core 2.15")))
        }
        "normpath" => Plugin::known(|_, args| Ok(normpath(args.input().text()?).into())),
        "commonpath" => Plugin::UNKNOWN,
        "splitext" => Plugin::known(|_, args| {
            let text = args.input().text()?;
            let (stem, ending) = text.split_at(text.len() - path::extension(text).len());
            Ok(Value::tuple([stem.into(), ending.into()]))
        }),
        "path_join" => Plugin::known(path_join),
        _ => return None,
    })
}

/// The folder and the name of a path. An unknown part of a longer name is taken to have no slash.
fn split(path: &Value, evaluator: &Evaluator<'_>) -> Result<(Value, Value)> {
    let Value::Unknown(path) = path else {
        return Ok((dirname(path.text()?).into(), path::file_name(path.text()?).into()));
    };
    let pattern = path.pattern();
    let last_slash = pattern.iter().enumerate().rev().find_map(|(index, part)| match part {
        Part::Text(text) => Some((index, text.rsplit_once('/')?)),
        Part::Unknown(_) => None,
    });
    let (index, (folder, name)) = last_slash.ok_or_else(Error::undecided)?;
    let (before, after) = (&pattern[..index], &pattern[index + 1..]);
    // A part that stands alone after the slash, as in `/opt/{{ path }}`, may well be a longer path.
    if name.is_empty() && after.len() == 1 {
        return Err(Error::undecided());
    }
    let value = |part: &Part| match part {
        Part::Text(text) => Value::Text(text.clone()),
        Part::Unknown(unknown) => Value::Unknown(unknown.clone()),
    };
    let folder = if before.is_empty() {
        dirname(&format!("{folder}/")).into()
    } else {
        folder.trim_end_matches('/').into()
    };
    let folder: Vec<Value> = before.iter().map(value).chain([folder]).collect();
    let name: Vec<Value> = [name.into()].into_iter().chain(after.iter().map(value)).collect();
    Ok((evaluator.concatenate(&folder)?, evaluator.concatenate(&name)?))
}

fn dirname(text: &str) -> &str {
    let head = &text[..text.len() - path::file_name(text).len()];
    Some(head.trim_end_matches('/')).filter(|it| !it.is_empty()).unwrap_or(head)
}

fn normpath(text: &str) -> String {
    match path::normalize(text) {
        empty if empty.is_empty() => ".".into(),
        // POSIX lets exactly two leading slashes have a meaning of their own.
        normal if text.starts_with("//") && !text.starts_with("///") => format!("/{normal}"),
        normal => normal,
    }
}

fn path_join(_: &Evaluator<'_>, args: &Args) -> Result<Value> {
    let Value::List(segments) = args.input() else { return args.input().text().map(Value::from) };
    let mut joined = String::new();
    for segment in segments.iter() {
        match segment.text()? {
            absolute if absolute.starts_with('/') => joined = absolute.to_owned(),
            relative if joined.is_empty() || joined.ends_with('/') => joined += relative,
            relative => joined = format!("{joined}/{relative}"),
        }
    }
    Ok(joined.into())
}
