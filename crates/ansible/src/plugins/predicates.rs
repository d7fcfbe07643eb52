//! Ansible's tests.

use flushline_guard::Guard;
use flushline_jinja::{Args, Error, Evaluator, Plugin, Result, Value};

use super::{regex, sets, version};
use crate::syntax::boolean;

/// These ask about the controller's disk, a background job or a vault.
const UNKNOWN: &[&str] = &[
    "directory",
    "exists",
    "file",
    "finished",
    "is_dir",
    "is_file",
    "is_link",
    "is_mount",
    "is_same_file",
    "link",
    "link_exists",
    "mount",
    "same_file",
    "started",
    "timedout",
    "uri",
    "url",
    "urn",
    "vault_encrypted",
    "vaulted_file",
];

pub(crate) fn test(name: &str) -> Option<Plugin> {
    Some(match name {
        "changed" | "change" => Plugin::partial(changed),
        "failed" | "failure" => {
            Plugin::partial(|ev, it| result_has(ev, it.input(), "failed", true))
        }
        "succeeded" | "success" | "successful" => {
            Plugin::partial(|ev, it| result_has(ev, it.input(), "failed", false))
        }
        "skipped" | "skip" => Plugin::partial(|ev, it| result_has(ev, it.input(), "skipped", true)),
        "unreachable" => Plugin::partial(|ev, it| result_has(ev, it.input(), "unreachable", true)),
        "reachable" => Plugin::partial(|ev, it| result_has(ev, it.input(), "unreachable", false)),
        "truthy" => Plugin::partial(|ev, args| Ok(ev.boolean(truthy(ev, args)?))),
        "falsy" => Plugin::partial(|ev, args| Ok(ev.boolean(ev.logic.not(truthy(ev, args)?)))),
        "match" => Plugin::known(|ev, args| regex::test(ev, args, "match")),
        "search" => Plugin::known(|ev, args| regex::test(ev, args, "search")),
        "regex" => Plugin::known(|ev, args| {
            regex::test(ev, args, args.text_or(4, "match_type", "search")?)
        }),
        "version" | "version_compare" => Plugin::known(version::test),
        "contains" => Plugin::partial(|ev, args| {
            Ok(ev.boolean(ev.contains(args.input(), args.required(1, "value")?)?))
        }),
        "subset" | "issubset" => {
            Plugin::partial(|ev, args| is_subset(ev, args.input(), args.required(1, "b")?))
        }
        "superset" | "issuperset" => {
            Plugin::partial(|ev, args| is_subset(ev, args.required(1, "b")?, args.input()))
        }
        "all" => Plugin::partial(|ev, args| every(ev, args.input(), |item| ev.truth(item))),
        "any" => Plugin::partial(|ev, args| {
            Ok(ev.boolean(ev.any(&ev.items(args.input())?, |item| ev.truth(item))?))
        }),
        "abs" | "is_abs" => {
            Plugin::known(|_, args| Ok(args.input().text()?.starts_with('/').into()))
        }
        "nan" | "isnan" => {
            Plugin::known(|_, args| Ok(args.input().float().is_ok_and(f64::is_nan).into()))
        }
        _ if UNKNOWN.contains(&name) => Plugin::UNKNOWN,
        _ => return None,
    })
}

/// A result without the key `changed` has changed if one of its `results` has.
fn changed(evaluator: &Evaluator<'_>, args: &Args) -> Result<Value> {
    let without_flag = args.input().closed_map().ok().filter(|it| it.field("changed").is_none());
    match without_flag.and_then(|result| result.field("results")) {
        Some(Value::List(results)) if results.is_empty() => {
            Err(Error::failed("the result has neither 'changed' nor any 'results'"))
        }
        Some(Value::List(results)) if matches!(results[0], Value::Map(_)) => {
            let has_changed =
                |item| evaluator.truth(&result_has(evaluator, item, "changed", true)?);
            Ok(evaluator.boolean(evaluator.any(results.iter(), has_changed)?))
        }
        Some(results) if !results.is_known() => Err(Error::undecided()),
        _ => result_has(evaluator, args.input(), "changed", true),
    }
}

/// Whether a task's result has a flag set. A result that lacks the flag does not.
fn result_has(evaluator: &Evaluator<'_>, result: &Value, key: &str, wanted: bool) -> Result<Value> {
    if !matches!(result, Value::Map(_) | Value::Unknown(_)) {
        let found = result.type_name();
        return Err(Error::failed(format!("'{key}' tests a task's result, not a {found}")));
    }
    let value = evaluator.item(result, &key.into())?;
    let is_set =
        evaluator.truth(&evaluator.filter("default", &Args::new([value, false.into()]))?)?;
    Ok(evaluator.boolean(if wanted { is_set } else { evaluator.logic.not(is_set) }))
}

fn truthy(evaluator: &Evaluator<'_>, args: &Args) -> Result<Guard> {
    match (args.input(), args.flag(1, "convert_bool")?) {
        (Value::Text(text), true) => Ok(boolean(text).unwrap_or(!text.is_empty()).into()),
        (Value::Unknown(unknown), true) if !unknown.is_setting() => Err(Error::undecided()),
        (input, _) => evaluator.truth(input),
    }
}

fn is_subset(evaluator: &Evaluator<'_>, part: &Value, whole: &Value) -> Result<Value> {
    let members = |side: &Value| match side {
        Value::Text(_) => evaluator.items(side).map(Value::list),
        Value::List(items) if !items.iter().all(sets::is_hashable) => {
            Err(Error::failed("a set cannot hold a list or a mapping"))
        }
        _ => Ok(side.clone()),
    };
    let whole = members(whole)?;
    every(evaluator, &members(part)?, |item| evaluator.contains(&whole, item))
}

fn every(
    evaluator: &Evaluator<'_>,
    list: &Value,
    holds: impl Fn(&Value) -> Result<Guard>,
) -> Result<Value> {
    Ok(evaluator.boolean(evaluator.all(&evaluator.items(list)?, holds)?))
}
