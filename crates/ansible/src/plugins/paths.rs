//! Ansible's filters on paths, which follow Python's `posixpath`.

use flushline_jinja::{Args, Error, Evaluator, Plugin, Result, Value};
use flushline_source::path;

use super::templating::Behaviour;
use crate::release::Release;

pub(super) fn filter(name: &str, release: Release) -> Option<Plugin> {
    Some(match name {
        "basename" => Plugin::known(|_, args| Ok(path::file_name(args.input().text()?).into())),
        "dirname" => Plugin::known(|_, args| Ok(dirname(args.input().text()?).into())),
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
