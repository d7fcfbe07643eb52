//! Ansible's tests.

use flushline_guard::Guard;
use flushline_jinja::{Args, Error, Evaluator, Plugin, Result, Value};

use super::{regex, version};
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
        "changed" | "change" => Plugin::partial(|ev, args| result_has(ev, args, "changed", true)),
        "failed" | "failure" => Plugin::partial(|ev, args| result_has(ev, args, "failed", true)),
        "succeeded" | "success" | "successful" => {
            Plugin::partial(|ev, args| result_has(ev, args, "failed", false))
        }
        "skipped" | "skip" => Plugin::partial(|ev, args| result_has(ev, args, "skipped", true)),
        "unreachable" => Plugin::partial(|ev, args| result_has(ev, args, "unreachable", true)),
        "reachable" => Plugin::partial(|ev, args| result_has(ev, args, "unreachable", false)),
        "truthy" => Plugin::partial(|ev, args| Ok(ev.boolean(truthy(ev, args)?))),
        "falsy" => Plugin::partial(|ev, args| Ok(ev.boolean(ev.logic.not(truthy(ev, args)?)))),
        "match" => Plugin::known(|ev, args| regex::test(ev, args, "match")),
        "search" => Plugin::known(|ev, args| regex::test(ev, args, "search")),
        "regex" => Plugin::known(|ev, args| {
            regex::test(ev, args, args.text_or(4, "match_type", "search")?)
        }),
        "version" | "version_compare" => Plugin::known(|_, args| version::test(args)),
        "contains" => Plugin::partial(|ev, args| {
            Ok(ev.boolean(ev.contains(args.input(), args.required(1, "value")?)?))
        }),
        "subset" | "issubset" => Plugin::partial(|ev, args| {
            every(ev, args.input(), |item| ev.contains(args.required(1, "b")?, item))
        }),
        "superset" | "issuperset" => Plugin::partial(|ev, args| {
            every(ev, args.required(1, "b")?, |item| ev.contains(args.input(), item))
        }),
        "all" => Plugin::partial(|ev, args| every(ev, args.input(), |item| ev.truth(item))),
        "any" => Plugin::partial(|ev, args| {
            let truths = args
                .input()
                .items()?
                .iter()
                .map(|item| ev.truth(item))
                .collect::<Result<Vec<_>>>()?;
            Ok(ev.boolean(ev.logic.any(truths)))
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

/// Whether a task's result has a flag set. A result that lacks the flag does not.
fn result_has(evaluator: &Evaluator<'_>, args: &Args, flag: &str, wanted: bool) -> Result<Value> {
    if !matches!(args.input(), Value::Map(_) | Value::Unknown(_)) {
        return Err(Error::failed(format!(
            "'{flag}' tests a task's result, not a {}",
            args.input().type_name()
        )));
    }
    let value = evaluator.item(args.input(), &flag.into())?;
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

fn every(
    evaluator: &Evaluator<'_>,
    list: &Value,
    holds: impl Fn(&Value) -> Result<Guard>,
) -> Result<Value> {
    let all = list
        .items()?
        .iter()
        .try_fold(Guard::ALWAYS, |all, item| Ok(evaluator.logic.and(all, holds(item)?)));
    Ok(evaluator.boolean(all?))
}
