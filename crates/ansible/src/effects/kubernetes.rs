//! Modules that wait for what Kubernetes runs.

use flushline_guard::Guard;
use flushline_jinja::Value;
use flushline_trace::EffectKind::WaitsForWorkload;

use super::sketch::is_mark;
use super::{Call, among};

/// The kinds for which `wait` checks readiness. For other kinds it checks only existence.
const WITH_READINESS: &str = "pod deployment daemonset statefulset";
const OTHER_WORKLOADS: &str = "job replicaset replicationcontroller deploymentconfig";
const SIGNS_OF_READINESS: [&str; 6] =
    ["ready", "running", "available", "complete", "phase", "status."];
const SHORT_NAMES: &str = "po deploy ds sts rs rc dc";

/// Whether a kind may be one that runs pods, in any spelling that `kubectl` takes.
pub(super) fn may_be_workload(kind: &str) -> bool {
    may_be_among(kind, &[WITH_READINESS, OTHER_WORKLOADS, SHORT_NAMES])
}

fn may_be_among(kind: &str, lists: &[&str]) -> bool {
    let kind = kind.split('.').next().unwrap_or(kind).to_lowercase();
    let singular = kind.strip_suffix('s').unwrap_or(&kind);
    kind.contains(is_mark) || lists.iter().any(|list| among(&kind, list) || among(singular, list))
}

/// Whether a retried query waits for readiness, judging by its `until` and its arguments.
pub(super) fn awaits_readiness(call: &Call<'_>, words: impl Iterator<Item = String>) -> bool {
    let conditions = call.task.until.iter().map(|it| it.text.to_string());
    let mut texts = conditions.chain(words).map(|it| it.to_lowercase());
    texts.any(|text| SIGNS_OF_READINESS.iter().any(|sign| text.contains(sign)))
}

/// `atomic` implies `wait`.
pub(super) fn helm(call: &mut Call<'_>) {
    let waits = call.logic.or(call.flag(&["wait"], false), call.flag(&["atomic"], false));
    call.only_if(waits, |call| {
        let removes = call.is(&call.arg(&["release_state", "state"]), &["absent"], false);
        call.only_if(call.logic.not(removes), |call| {
            call.does_to(WaitsForWorkload, &call.arg(&["release_name", "name"]));
        });
    });
}

/// `wait_condition` does nothing without `wait`.
pub(super) fn apply(call: &mut Call<'_>) {
    call.only_if(call.flag(&["wait"], false), |call| {
        call.only_if(call.state_is_not(&["absent"]), |call| {
            waits_for_resources(call, call.has(&["wait_condition"]));
        });
    });
}

pub(super) fn info(call: &mut Call<'_>) {
    let selectors = || call.texts(&call.arg(&["field_selectors"])).into_iter().map(|it| it.1);
    match call.task.is_retried && awaits_readiness(call, selectors()) {
        true => waits_for_resources(call, Guard::ALWAYS),
        false => apply(call),
    }
}

pub(super) fn scale(call: &mut Call<'_>) {
    let replicas = call.texts(&call.arg(&["replicas"]));
    let to_none = call.logic.any(replicas.iter().filter(|it| it.1 == "0").map(|it| it.0));
    let is_job = call.is(&call.arg(&["kind"]), &["Job", "job"], false);
    let waits = call.logic.without(call.flag(&["wait"], true), call.logic.or(to_none, is_job));
    call.only_if(waits, |call| waits_for_resources(call, Guard::ALWAYS));
}

/// `has_condition` is the guard under which the task states its own wait condition.
fn waits_for_resources(call: &mut Call<'_>, has_condition: Guard) {
    let definition = call.arg(&["resource_definition", "definition", "inline"]);
    waits_for_defined(call, &definition, has_condition);
}

fn waits_for_defined(call: &mut Call<'_>, definition: &Value, has_condition: Guard) {
    let or_argument =
        |field: Option<&Value>, name| field.cloned().unwrap_or_else(|| call.arg(&[name]));
    let (kind, name) = match definition {
        Value::Choice(options) => {
            return options.iter().for_each(|(guard, option)| {
                call.only_if(*guard, |call| waits_for_defined(call, option, has_condition));
            });
        }
        Value::List(items) => {
            return items.iter().for_each(|item| waits_for_defined(call, item, has_condition));
        }
        Value::Map(map) => {
            let name = match map.field("metadata") {
                Some(Value::Map(metadata)) => metadata.field("name"),
                _ => None,
            };
            (or_argument(map.field("kind"), "kind"), or_argument(name, "name"))
        }
        text => (or_argument(kinds_in(call, text).as_ref(), "kind"), or_argument(None, "name")),
    };
    let is_awaited = |kind: &str| match may_be_among(kind, &[WITH_READINESS]) {
        true => Guard::ALWAYS,
        false => call.logic.and(has_condition, may_be_workload(kind).into()),
    };
    let waits = call.when(&kind, true, &|kind| {
        call.logic.any(call.texts(kind).iter().map(|it| is_awaited(&it.1)))
    });
    call.only_if(waits, |call| call.does_to(WaitsForWorkload, &name));
}

/// The kinds that a manifest in YAML states.
fn kinds_in(call: &Call<'_>, manifest: &Value) -> Option<Value> {
    let (_, text) = call.texts(manifest).pop()?;
    let kinds = text.lines().filter_map(|line| line.strip_prefix("kind:"));
    let kinds: Vec<Value> = kinds.map(|it| it.trim().trim_matches(['"', '\'']).into()).collect();
    (!kinds.is_empty()).then(|| Value::list(kinds))
}
