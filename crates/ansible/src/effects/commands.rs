//! What plain commands do.

use flushline_guard::Guard;
use flushline_trace::EffectKind::{
    DaemonReload, Masks, Probes, Reloads, Restarts, Starts, Stops, Unmasks,
};

use super::Call;
use crate::task::spelled;

pub(super) fn read(call: &mut Call<'_>) {
    if call.is_retried_read {
        call.does(Probes, Guard::ALWAYS);
    }
    let Some(text) = call.arg(&["_raw_params", "cmd"]).map(|it| spelled(&it)) else { return };
    let words: Vec<&str> = text.split_whitespace().collect();
    let (verb, unit) = match words[..] {
        ["systemctl", "daemon-reload"] => return call.does(DaemonReload, Guard::ALWAYS),
        ["systemctl", verb, unit] | ["service", unit, verb] => (verb, unit),
        _ => return,
    };
    let kind = match verb {
        "start" => Starts,
        "stop" => Stops,
        "restart" => Restarts,
        "reload" => Reloads,
        "mask" => Masks,
        "unmask" => Unmasks,
        _ => return,
    };
    call.does_to(kind, &unit.into(), Guard::ALWAYS);
}
