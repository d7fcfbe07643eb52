//! Modules that start and stop services.

use flushline_guard::Guard;
use flushline_jinja::Value;
use flushline_trace::EffectKind::{
    self, DaemonReload, Masks, Probes, Reloads, Restarts, Starts, Stops, Unmasks,
};

use super::Call;

const UNIT: &[&str] = &["name", "service", "unit"];
const DAEMON_RELOAD: &[&str] = &["daemon_reload", "daemon-reload"];
const DAEMON_REEXEC: &[&str] = &["daemon_reexec", "daemon-reexec"];

/// Adds the effects in the module's own order. On systemd hosts, `service` calls this module.
pub(super) fn systemd(call: &mut Call<'_>) {
    let of_user = call.is(&call.arg(&["scope"]), &["user", "global"], false);
    call.only_if(call.logic.not(of_user), |call| {
        let reloads =
            call.logic.or(call.flag(DAEMON_RELOAD, false), call.flag(DAEMON_REEXEC, false));
        call.does(DaemonReload, reloads);
        let unit = call.main_arg(UNIT);
        acts_on(call, &unit, Masks, call.flag(&["masked"], false));
        acts_on(call, &unit, Unmasks, call.logic.not(call.flag(&["masked"], true)));
        change_state(call, &unit);
        // With only a name it reports the unit's status.
        if call.task.is_retried && call.host_effects.is_empty() {
            let acts = call.has(&["state", "enabled"]);
            acts_on(call, &unit, Probes, call.logic.without(call.task.runs_here, acts));
        }
    });
}

pub(super) fn other(call: &mut Call<'_>) {
    change_state(call, &call.main_arg(UNIT));
}

fn change_state(call: &mut Call<'_>, unit: &Value) {
    let state = call.main_arg(&["state"]);
    let stopped: &[&str] = match call.module {
        "win_service" => &["stopped", "absent"],
        "launchd" => &["stopped", "unloaded"],
        _ => &["stopped"],
    };
    for (words, kind) in [
        (&["started"][..], Starts),
        (stopped, Stops),
        (&["restarted"], Restarts),
        (&["reloaded"], Reloads),
    ] {
        acts_on(call, unit, kind, call.is(&state, words, false));
    }
}

fn acts_on(call: &mut Call<'_>, unit: &Value, kind: EffectKind, when: Guard) {
    call.only_if(when, |call| call.for_each(unit, |call, unit| _ = call.add(kind, unit)));
}
