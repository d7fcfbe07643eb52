//! What we know of modules by their names.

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
const WITHOUT_CHECK_MODE: [&str; 6] =
    ["expect", "raw", "tempfile", "uri", "wait_for", "wait_for_connection"];
const COMMANDS: [&str; 5] = ["command", "script", "shell", "win_command", "win_shell"];

fn base_name(module: &str) -> &str {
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

pub(super) fn is_skipped_in_check_mode(task: &Task) -> bool {
    let name = base_name(&task.module);
    let can_tell = task.arg("creates").or(task.arg("removes")).is_some();
    WITHOUT_CHECK_MODE.contains(&name) || (COMMANDS.contains(&name) && !can_tell)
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
