//! Modules that install and remove packages.

use flushline_guard::Guard;
use flushline_jinja::Value;
use flushline_trace::EffectKind::{Installs, RefreshesCache, Removes};
use flushline_trace::detail::Detail;

use super::Call;
use super::package_name::{self, Style};

pub(super) fn read(call: &mut Call<'_>) {
    call.does(RefreshesCache, refreshes(call));
    call.only_if(call.logic.not(call.flag(&["download_only"], false)), |call| {
        let (logic, style) = (call.logic, Style::of(call.module));
        let (packages, state) =
            (call.main_arg(&["name", "pkg", "package", "formula"]), call.main_arg(&["state"]));
        let (removing, neither) = states(call.module);
        let removes_by_default = matches!(call.module, "dnf" | "dnf5" | "yum")
            && call.flag(&["autoremove"], false).is_always();
        let removes = call.is(&state, removing, removes_by_default);
        let installs = logic.not(logic.or(removes, call.is(&state, neither, false)));
        call.only_if(installs, |call| {
            let wants_latest = call.is(&state, &["latest"], false);
            for source in [&packages, &call.arg(&["deb"])] {
                call.for_each(source, |call, list| {
                    for request in list.split(',') {
                        for name in package_name::all_in(request, style) {
                            let has_version = name != request.trim();
                            install(call, name, logic.or(wants_latest, has_version.into()));
                        }
                    }
                });
            }
            let upgrades = ["dist", "full", "safe"];
            let upgrades = call.is(&call.arg(&["upgrade"]), &upgrades, false);
            let upgrades = logic.or(upgrades, call.flag(&["upgrade"], false));
            call.only_if(upgrades, |call| install(call, "", Guard::ALWAYS));
        });
        call.only_if(removes, |call| {
            // An unknown `state` could be `absent`, but that is no evidence of a removal.
            let is_open = call.when(&state, false, &|it| matches!(it, Value::Unknown(_)).into());
            let masks =
                logic.without(uses_apt(call), logic.or(is_open, call.flag(&["purge"], false)));
            // Only RPM distributions name their packages like this.
            let is_rpm = |name: &str| name.ends_with("-libs") || name.ends_with("-devel");
            let has_rpm_names = call.texts(&packages).iter().any(|it| is_rpm(&it.1));
            let masks = if has_rpm_names { Guard::NEVER } else { where_removal_masks(call, masks) };
            call.for_each(&packages, |call, list| {
                package_name::all_in(list, style).for_each(|it| remove(call, it, masks));
            });
        });
    });
}

/// An empty name stands for every package that has a newer version.
pub(super) fn install(call: &mut Call<'_>, package: &str, upgrades: Guard) {
    let by_apt = if upgrades.is_never() { Guard::NEVER } else { uses_apt(call) };
    if let Some(effect) = call.add(Installs, package) {
        (effect.upgrades, effect.detail) = (upgrades, Detail::ByApt(by_apt));
    }
}

fn remove(call: &mut Call<'_>, package: &str, masks: Guard) {
    if let Some(effect) = call.add(Removes, package) {
        effect.masks = masks;
    }
}

/// Restricts `masks` to the releases whose packages mask their units. debhelper 13.10 stopped that.
pub(super) fn where_removal_masks(call: &Call<'_>, masks: Guard) -> Guard {
    // Debian 12 and Ubuntu 23.04 were the first with it. Derived distributions mostly follow Ubuntu.
    const IS_OLDER: &str = "ansible_distribution_major_version | int < 12 \
        or (ansible_distribution != 'Debian' and ansible_distribution_major_version | int < 23)";
    if masks.is_never() {
        return masks;
    }
    let has_systemd = call.holds("ansible_service_mgr == 'systemd'");
    call.logic.and(masks, call.logic.and(call.holds(IS_OLDER), has_systemd))
}

/// The states that remove the named packages, and those that neither remove nor install them.
fn states(module: &str) -> (&'static [&'static str], &'static [&'static str]) {
    match module {
        "apt" => (&["absent"], &["build-dep"]),
        "homebrew" => (&["absent", "removed", "uninstalled"], &["linked", "unlinked"]),
        "portage" => (&["absent", "removed", "unmerged"], &[]),
        "snap" => (&["absent"], &["enabled", "disabled"]),
        _ => (&["absent", "removed"], &[]),
    }
}

fn refreshes(call: &Call<'_>) -> Guard {
    let names = ["update_cache", "update-cache", "expire-cache", "refresh"];
    // For apt, any age but zero asks for a refresh by itself.
    let has_age = call.when(&call.arg(&["cache_valid_time"]), false, &|age| {
        call.texts(age).iter().any(|it| it.1 != "0").into()
    });
    call.logic.or(call.flag(&names, call.module == "xbps"), has_age)
}

fn uses_apt(call: &Call<'_>) -> Guard {
    if call.module != "package" {
        return (call.module == "apt").into();
    }
    let manager = call.arg(&["use"]);
    let is_detected = call.is(&manager, &["auto"], true);
    let on_debian = call.logic.and(is_detected, call.holds("ansible_os_family == 'Debian'"));
    call.logic.or(on_debian, call.is(&manager, &["apt", "ansible.builtin.apt"], false))
}
