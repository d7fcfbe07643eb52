//! The one table from modules to what they do to a host.

mod call;
mod commands;

use flushline_guard::Guard;
use flushline_trace::EffectKind::{
    AddsRepository, DaemonReload, Installs, Masks, Probes, Reboots, RefreshesCache, Reloads,
    Removes, Restarts, Starts, Stops, Unmasks, Writes,
};

pub(crate) use call::Call;

type Reader = fn(&mut Call<'_>);

/// By the module's name without its collection.
pub(crate) fn reader(module: &str) -> Option<Reader> {
    Some(match module {
        "service" | "systemd" | "systemd_service" | "sysvinit" => service,
        "apt" | "dnf" | "package" | "yum" => package,
        "apt_repository" | "yum_repository" => repository,
        "blockinfile" | "copy" | "lineinfile" | "replace" | "template" => file,
        "uri" | "wait_for" => |call| call.does(Probes, Guard::ALWAYS),
        "reboot" => |call| call.does(Reboots, Guard::ALWAYS),
        "command" | "raw" | "shell" => commands::read,
        _ => return None,
    })
}

/// In the order in which the systemd module works.
fn service(call: &mut Call<'_>) {
    call.does(DaemonReload, call.flag(&["daemon_reload", "daemon-reload"], false));
    let Some(unit) = call.arg(&["name", "service", "unit"]) else { return };
    call.does_to(Masks, &unit, call.flag(&["masked"], false));
    call.does_to(Unmasks, &unit, call.logic().not(call.flag(&["masked"], true)));
    for (state, kind) in
        [("started", Starts), ("stopped", Stops), ("restarted", Restarts), ("reloaded", Reloads)]
    {
        call.does_to(kind, &unit, call.is(&["state"], &[state], false));
    }
}

fn package(call: &mut Call<'_>) {
    call.does(RefreshesCache, call.flag(&["update_cache", "update-cache"], false));
    let Some(packages) = call.arg(&["name", "pkg", "package"]) else { return };
    let removes = call.is(&["state"], &["absent", "removed"], false);
    call.does_to(Installs, &packages, call.logic().not(removes));
    let on_debian = match call.module {
        "apt" => Guard::ALWAYS,
        "package" => call.holds("ansible_os_family == 'Debian'"),
        _ => Guard::NEVER,
    };
    let masks = call.logic().without(on_debian, call.flag(&["purge"], false));
    call.does_to(Removes, &packages, removes).iter_mut().for_each(|deed| deed.masks = masks);
}

fn repository(call: &mut Call<'_>) {
    call.does(AddsRepository, call.is(&["state"], &["present"], true));
    call.does(
        RefreshesCache,
        call.flag(&["update_cache", "update-cache"], call.module == "apt_repository"),
    );
}

fn file(call: &mut Call<'_>) {
    if let Some(path) = call.arg(&["dest", "path", "destfile", "name"]) {
        call.does_to(Writes, &path, Guard::ALWAYS);
    }
}
