//! How the module of a task behaves, going by the catalogue and the task's arguments.

use flushline_host::catalogue::{Changes, Module, skips_check_mode};
use flushline_jinja::Value;

use crate::release::{Release, Switch};
use crate::syntax::Task;

pub(super) fn base_name(module: &str) -> &str {
    module.rsplit('.').next().unwrap_or(module)
}

pub(super) fn runs_on_host(module: &str) -> bool {
    Module::named(module).changes != Changes::OnController
}

pub(super) fn can_change(task: &Task) -> bool {
    match Module::named(base_name(&task.module)).changes {
        Changes::WithDest => task.arg("dest").is_some(),
        Changes::Never | Changes::OnController => false,
        _ => !task.module.ends_with("_info") && !task.module.ends_with("_facts"),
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
        _ => is_blind_command(task) || Module::named(&task.module).changes == Changes::Always,
    }
}

/// Whether this is a command without `creates` or `removes`, which always runs.
fn is_blind_command(task: &Task) -> bool {
    Module::named(&task.module).changes == Changes::AsCommand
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
    Module::named(&task.module).is_command()
}

pub(super) fn is_skipped_in_check_mode(task: &Task, release: Release) -> bool {
    match &*task.module {
        "command" | "shell" if release.has(Switch::CheckModeSkipsEveryCommand) => true,
        "script" if release.has(Switch::CheckModeCommandChanges) => false,
        module => skips_check_mode(module) || is_blind_command(task),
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

/// The name prefix of the variables that a module sets, apart from `ansible_`.
pub(super) fn fact_prefix(module: &str) -> Option<&'static str> {
    match base_name(module) {
        "getent" => Some("getent_"),
        "package_facts" => Some("packages"),
        "service_facts" => Some("services"),
        "gather_facts" | "mount_facts" => None,
        name => name.contains("facts").then_some(""),
    }
}
