//! What we know of modules by their names.

use flushline_jinja::Value;

use crate::catalogue::lacks_check_mode;
use crate::release::{Release, Switch};
use crate::syntax::Task;

/// These run on the controller, and are really simulated.
const ON_CONTROLLER: [&str; 11] = [
    "add_host",
    "assert",
    "debug",
    "fail",
    "gather_facts",
    "group_by",
    "include_vars",
    "pause",
    "set_fact",
    "set_stats",
    "validate_argument_spec",
];
const READ_ONLY: [&str; 13] = [
    "find",
    "getent",
    "ping",
    "setup",
    "slurp",
    "stat",
    "wait_for",
    "wait_for_connection",
    "win_find",
    "win_ping",
    "win_reg_stat",
    "win_stat",
    "win_wait_for",
];
const WITHOUT_CHECK_MODE: [&str; 7] =
    ["expect", "fetch", "raw", "tempfile", "uri", "wait_for", "wait_for_connection"];
const COMMANDS: [&str; 5] = ["command", "script", "shell", "win_command", "win_shell"];

pub(super) fn base_name(module: &str) -> &str {
    module.rsplit('.').next().unwrap_or(module)
}

pub(super) fn runs_on_host(module: &str) -> bool {
    !ON_CONTROLLER.contains(&module)
}

pub(super) fn can_change(task: &Task) -> bool {
    match base_name(&task.module) {
        "uri" | "win_uri" => task.arg("dest").is_some(),
        name if name.ends_with("_info") || name.ends_with("_facts") => false,
        name => runs_on_host(name) && !READ_ONLY.contains(&name),
    }
}

/// A name such as `*_facts` is only a convention, and the project's own modules may break it.
pub(super) fn never_changes(task: &Task) -> bool {
    let name = base_name(&task.module);
    let is_published = name != &*task.module || matches!(name, "package_facts" | "service_facts");
    let goes_by_name = name.ends_with("_info") || name.ends_with("_facts");
    !can_change(task) && (is_published || !goes_by_name) && !matches!(name, "add_host" | "group_by")
}

pub(super) fn always_changes(task: &Task) -> bool {
    match task.arg("state").and_then(|state| state.as_text()) {
        Some("restarted" | "reloaded") => true,
        Some("touch") => !["access_time", "modification_time"]
            .iter()
            .all(|time| task.arg(time).and_then(Value::as_text) == Some("preserve")),
        _ => is_blind_command(task) || &*task.module == "raw",
    }
}

/// A command that has no way to tell whether it needs to run.
fn is_blind_command(task: &Task) -> bool {
    COMMANDS.contains(&base_name(&task.module))
        && task.arg("creates").or(task.arg("removes")).is_none()
}

pub(crate) fn is_validation(task: &Task) -> bool {
    matches!(&*task.module, "assert" | "fail")
}

pub(super) fn asks_systemd_for_no_state(task: &Task) -> bool {
    matches!(&*task.module, "systemd" | "systemd_service")
        && task.computed_args.is_empty()
        && ["state", "enabled", "masked"].iter().all(|name| task.arg(name).is_none())
}

/// Whether the module fails for any `rc` but 0.
pub(super) fn fails_by_exit_code(task: &Task) -> bool {
    COMMANDS.contains(&base_name(&task.module)) || &*task.module == "raw"
}

pub(super) fn is_skipped_in_check_mode(task: &Task, release: Release) -> bool {
    match &*task.module {
        "command" | "shell" if release.has(Switch::CheckModeSkipsEveryCommand) => true,
        "script" if release.has(Switch::CheckModeCommandChanges) => false,
        module => {
            WITHOUT_CHECK_MODE.contains(&base_name(module))
                || is_blind_command(task)
                || lacks_check_mode(module)
        }
    }
}

/// What a module returns when check mode skips it, besides `skipped`.
pub(super) fn output_in_check_mode(task: &Task, release: Release) -> Vec<(&'static str, Value)> {
    if !matches!(&*task.module, "command" | "shell") {
        return Vec::new();
    }
    vec![
        ("changed", release.has(Switch::CheckModeCommandChanges).into()),
        ("rc", Value::Int(0)),
        ("stdout", "".into()),
        ("stderr", "".into()),
        ("stdout_lines", Value::list([])),
        ("stderr_lines", Value::list([])),
    ]
}

/// How the names start of the variables that a module sets, besides those of `ansible_`.
pub(super) fn fact_prefix(module: &str) -> Option<&'static str> {
    match base_name(module) {
        "getent" => Some("getent_"),
        "package_facts" => Some("packages"),
        "service_facts" => Some("services"),
        "gather_facts" | "mount_facts" => None,
        name => name.contains("facts").then_some(""),
    }
}
