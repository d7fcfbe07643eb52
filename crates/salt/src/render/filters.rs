//! The filters and tests that Salt adds to Jinja's. Those that are not here give unknowns.

use flushline_jinja::python::{self, Pattern};
use flushline_jinja::{Args, Error, Evaluator, PRINTED, Plugin, Result, Unknown, Value};
use flushline_source::yaml;

use super::dump;
use crate::data;

pub(super) fn filter(name: &str) -> Option<Plugin> {
    Some(match name {
        "yaml" => Plugin::partial(|ev, args| {
            let is_flow = args.get(1, "flow_style").map_or(Ok(true), Value::is_truthy)?;
            Ok(dump::yaml(&printable(ev, args)?, is_flow).into())
        }),
        "json" => Plugin::partial(|ev, args| {
            let sort_keys = args.get(1, "sort_keys").map_or(Ok(true), Value::is_truthy)?;
            let indent = args.given(2, "indent").map(Value::int).transpose()?;
            Ok(dump::json(&printable(ev, args)?, indent, sort_keys)?.into())
        }),
        "tojson" => Plugin::partial(|ev, args| {
            let indent = args.given(1, "indent").map(Value::int).transpose()?;
            Ok(dump::json(&printable(ev, args)?, indent, false)?.into())
        }),
        "python" => Plugin::partial(|ev, args| Ok(python::repr(&printable(ev, args)?).into())),
        "yaml_encode" => Plugin::partial(|ev, args| match printable(ev, args)? {
            Value::List(_) | Value::Map(_) => {
                Err(Error::failed("yaml_encode takes no list or mapping"))
            }
            scalar => Ok(dump::scalar(&scalar).into()),
        }),
        "yaml_dquote" => Plugin::partial(|ev, args| {
            Ok(yaml::double_quoted(&python::str(&printable(ev, args)?)).into())
        }),
        "yaml_squote" => Plugin::partial(|ev, args| {
            Ok(yaml::single_quoted(&python::str(&printable(ev, args)?)).into())
        }),
        "load_yaml" | "load_json" => Plugin::partial(load),
        "load_text" => Plugin::partial(|_, args| Ok(printed(args).clone())),
        "traverse" => Plugin::partial(traverse),
        "path_join" => Plugin::partial(path_join),
        "to_bool" => Plugin::partial(|ev, args| match args.input() {
            Value::Text(text) => Ok(matches!(&*text.to_lowercase(), "yes" | "1" | "true").into()),
            Value::Int(number) => Ok((*number > 0).into()),
            other => Ok(ev.boolean(ev.truth(other)?)),
        }),
        "is_list" => Plugin::partial(|_, args| is_list(args)),
        "sequence" => Plugin::known(|_, args| match args.input() {
            many @ (Value::List(_) | Value::Map(_)) => Ok(many.clone()),
            one => Ok(Value::list([one.clone()])),
        }),
        "regex_replace" => Plugin::known(|ev, args| {
            let (pattern, replacement) = (pattern(args, 3)?, args.required(2, "val")?.text()?);
            pattern.charge(ev, pattern.replace(args.input().text()?, replacement, 0))
        }),
        "regex_search" => Plugin::known(|ev, args| groups(ev, args, false)),
        "regex_match" => Plugin::known(|ev, args| groups(ev, args, true)),
        "unique" => Plugin::known(|_, args| set_operation(args.input().items()?, |_| true)),
        "union" => Plugin::known(|_, args| {
            let both = [args.input().items()?, args.required(1, "other")?.items()?];
            set_operation(both.concat(), |_| true)
        }),
        "intersect" => Plugin::known(|_, args| compare_sets(args, true)),
        "difference" => Plugin::known(|_, args| compare_sets(args, false)),
        _ => return None,
    })
}

pub(super) fn test(name: &str) -> Option<Plugin> {
    Some(match name {
        "list" => Plugin::partial(|_, args| is_list(args)),
        "match" => {
            Plugin::known(|ev, args| Ok((!matches!(groups(ev, args, true)?, Value::None)).into()))
        }
        _ => return None,
    })
}

fn is_list(args: &Args) -> Result<Value> {
    match args.input() {
        Value::Unknown(unknown) if !unknown.is_text() => Err(Error::undecided()),
        other => Ok(matches!(other, Value::List(_)).into()),
    }
}

fn printable(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    let value = evaluator.masked(args.input().require_defined()?)?;
    evaluator.spend(python::repr(&value).len() / 16)?;
    Ok(value)
}

/// The input, or the text of the file that it stands for.
fn printed(args: &Args) -> &Value {
    data::field(args.input(), PRINTED).unwrap_or(args.input())
}

fn load(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    let text = match evaluator.masked(printed(args))? {
        Value::Text(text) => text,
        other => return Err(other.mismatch("text")),
    };
    evaluator.spend(text.len() / 8)?;
    match super::has_placeholder(&text) {
        true => evaluator.revived(&evaluator.read_data(&text).map_err(|_| Error::undecided())?),
        false => evaluator.read_data(&text),
    }
}

fn traverse(_: &Evaluator<'_>, args: &Args) -> Result<Value> {
    let (key, default) = (args.required(1, "key")?.text()?, args.get(2, "default"));
    let mut value = args.input().clone();
    for key in key.split(args.text_or(3, "delimiter", ":")?) {
        value = match (data::step_into(&value, key), &value, default) {
            (Some(member), ..) => member.clone(),
            (None, Value::Unknown(_), None) => Unknown::member(&value, &key.into()).into(),
            _ => return Ok(default.cloned().unwrap_or(Value::None)),
        };
    }
    Ok(value)
}

pub(super) fn path_join(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    let parts = args.positional.iter().map(|it| Ok(python::str(&evaluator.masked(it)?)));
    let joined = parts.collect::<Result<Vec<_>>>()?.join("/");
    evaluator.revived(&flushline_source::path::normalize(&joined).into())
}

fn pattern(args: &Args, first_flag: usize) -> Result<Pattern> {
    let (ignore_case, multiline) =
        (args.flag(first_flag, "ignorecase")?, args.flag(first_flag + 1, "multiline")?);
    Pattern::new(args.required(1, "rgx")?.text()?, ignore_case, multiline)
}

fn groups(evaluator: &Evaluator<'_>, args: &Args, from_start: bool) -> Result<Value> {
    let pattern = pattern(args, 2)?;
    let found = pattern.charge(evaluator, pattern.matches(args.input().text()?))?;
    let first =
        found.first().filter(|it| !from_start || it.get(0).is_some_and(|it| it.start() == 0));
    Ok(first.map_or(Value::None, |captures| {
        let groups = captures.iter().skip(usize::from(captures.len() > 1));
        Value::tuple(groups.map(|it| it.map_or(Value::None, |it| it.as_str().into())))
    }))
}

fn compare_sets(args: &Args, keeps_shared: bool) -> Result<Value> {
    let others: rustc_hash::FxHashSet<u64> =
        args.required(1, "other")?.items()?.iter().map(python::equality_hash).collect();
    set_operation(args.input().items()?, |hash| others.contains(&hash) == keeps_shared)
}

/// The items that are wanted, each once.
fn set_operation(items: Vec<Value>, is_wanted: impl Fn(u64) -> bool) -> Result<Value> {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut is_kept = |hash| is_wanted(hash) && seen.insert(hash);
    Ok(Value::list(items.into_iter().filter(|it| is_kept(python::equality_hash(it)))))
}
