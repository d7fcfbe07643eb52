//! Commands that tell the init system what to do.

use flushline_guard::Guard;
use flushline_trace::EffectKind::{
    self, DaemonReload, Masks, Reboots, Reloads, Restarts, Starts, Stops, Unmasks,
};

use super::Line;
use crate::effects::{Call, among, base_name};

const WITH_VALUES: &str = "-t --type -p --property -P -s --signal -n --lines -o --output --state \
    --job-mode --kill-who --kill-whom --preset-mode --message --when";
/// With one of these it does not act on the running system of this host.
const ELSEWHERE: &str = "--user --global --root --image -H --host -M --machine --dry-run";
const RELOAD_BY_THEMSELVES: &str = "enable disable reenable preset mask unmask";

/// The verb and the units of a `systemctl` or `service` line that is about this host's system.
pub(super) fn verb_and_units(line: &Line) -> Option<(&str, Vec<&str>)> {
    let operands = line.operands(WITH_VALUES);
    let (verb, mut units) = match (line.program.as_str(), &operands[..]) {
        ("systemctl", [verb, units @ ..]) if !line.has(ELSEWHERE) => (*verb, units.to_vec()),
        ("service" | "invoke-rc.d" | "rc-service", [unit, verb, ..]) => (*verb, vec![*unit]),
        _ => return None,
    };
    // Only the shell knows what these are.
    units.retain(|unit| !unit.contains(['$', '*']));
    Some((verb, units.into_iter().map(base_name).collect()))
}

pub(super) fn systemctl(call: &mut Call<'_>, line: &Line) {
    let Some((verb, units)) = verb_and_units(line) else { return };
    let on_units = |call: &mut Call<'_>, kind| units.iter().for_each(|it| _ = call.add(kind, it));
    let names_signal = |word: &String| word.starts_with("-s") || word.starts_with("--signal");
    match verb {
        "daemon-reload" | "daemon-reexec" => call.does(DaemonReload, Guard::ALWAYS),
        "reboot" => call.does(Reboots, Guard::ALWAYS),
        "kill" if !line.arguments.iter().any(names_signal) => on_units(call, Stops),
        "mask" => on_units(call, Masks),
        "unmask" => on_units(call, Unmasks),
        _ => change_of(verb).into_iter().for_each(|kind| on_units(call, kind)),
    }
    call.does(DaemonReload, (among(verb, RELOAD_BY_THEMSELVES) && !line.has("--no-reload")).into());
    match verb {
        "enable" if line.has("--now") => on_units(call, Starts),
        "disable" | "mask" if line.has("--now") => on_units(call, Stops),
        _ => {}
    }
}

pub(super) fn service(call: &mut Call<'_>, line: &Line) {
    if let Some((verb, units)) = verb_and_units(line)
        && let (Some(kind), [unit]) = (change_of(verb), &units[..])
    {
        call.add(kind, unit);
    }
}

pub(super) fn reboot(call: &mut Call<'_>, line: &Line) {
    let reboots = match line.program.as_str() {
        "shutdown" => line.has("-r --reboot /r") && !line.has("-c -k"),
        _ => !line.has("-p --poweroff --halt -w --wtmp-only --help"),
    };
    call.does(Reboots, reboots.into());
}

/// Where a verb may reload or restart, it counts as the lesser.
fn change_of(verb: &str) -> Option<EffectKind> {
    Some(match verb {
        "start" => Starts,
        "stop" => Stops,
        "restart" | "try-restart" | "condrestart" => Restarts,
        "reload"
        | "force-reload"
        | "reload-or-restart"
        | "try-reload-or-restart"
        | "reload-or-try-restart" => Reloads,
        _ => return None,
    })
}
