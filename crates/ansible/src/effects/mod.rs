//! The one table from modules to what they do to a host.

mod call;
mod commands;
mod files;
mod kubernetes;
mod package_name;
mod packages;
mod probes;
mod repositories;
mod services;
mod sketch;

use flushline_guard::Guard;
use flushline_trace::EffectKind::Reboots;

pub(crate) use call::{Call, TaskContext, or_else};

type EffectReader = fn(&mut Call<'_>);

/// The collections that have published a module. A name without one is found through a redirect.
type Homes = &'static [&'static str];

const CORE: Homes = &[];
const GENERAL: Homes = &["community.general"];
const POSIX: Homes = &["ansible.posix"];
const WINDOWS: Homes = &["ansible.windows", "community.windows"];
const CHOCOLATEY: Homes = &["chocolatey.chocolatey"];
const KUBERNETES: Homes = &[
    "kubernetes.core",
    "community.kubernetes",
    "community.general",
    "community.okd",
    "redhat.openshift",
];

/// A module's short name, and how to read a call of it. `written` has no `ansible.builtin.`.
pub(crate) fn look_up(written: &str) -> Option<(&str, EffectReader)> {
    // `action: "{{ ansible_pkg_mgr }}"` is the old way to write `package`.
    let written = match written.strip_prefix("{{").map(|it| it.trim_matches([' ', '}'])) {
        Some("ansible_pkg_mgr" | "ansible_facts.pkg_mgr" | "ansible_facts['pkg_mgr']") => "package",
        _ => written,
    };
    let (collection, name) = written.rsplit_once('.').unwrap_or(("", written));
    let (homes, read) = entry(name)?;
    (collection.is_empty() || homes.contains(&collection)).then_some((name, read))
}

fn entry(name: &str) -> Option<(Homes, EffectReader)> {
    Some(match name {
        "service" | "systemd" | "systemd_service" => (CORE, services::systemd),
        "sysvinit" => (CORE, services::other),
        "launchd" | "nosh" | "openwrt_init" | "runit" | "svc" => (GENERAL, services::other),
        "win_service" => (WINDOWS, services::other),

        "apt" | "dnf" | "dnf5" | "package" | "yum" => (CORE, packages::read),
        "apk" | "apt_rpm" | "homebrew" | "openbsd_pkg" | "opkg" | "pacman" | "pkgin" | "pkgng"
        | "portage" | "slackpkg" | "snap" | "urpmi" | "xbps" | "zypper" => {
            (GENERAL, packages::read)
        }
        "win_chocolatey" => (CHOCOLATEY, packages::read),

        "apt_repository" => (CORE, repositories::apt),
        "apt_key" => (CORE, repositories::apt_key),
        "deb822_repository" | "yum_repository" => (CORE, repositories::named),
        "zypper_repository" => (GENERAL, repositories::zypper),
        "copr" | "rhsm_repository" => (GENERAL, repositories::switched),

        "copy" | "template" => (CORE, files::copy),
        "win_copy" | "win_template" => (WINDOWS, files::copy),
        "get_url" => (CORE, files::download),
        "win_get_url" => (WINDOWS, files::download),
        "assemble" | "git" | "subversion" | "unarchive" => (CORE, files::fill),
        "win_unzip" => (WINDOWS, files::fill),
        "blockinfile" | "lineinfile" | "replace" => (CORE, files::edit),
        "htpasswd" | "ini_file" => (GENERAL, files::edit),
        "win_lineinfile" => (WINDOWS, files::edit),
        "xml" => (GENERAL, files::xml),
        "win_xml" => (WINDOWS, files::xml),
        "patch" => (POSIX, files::patch),
        "synchronize" => (POSIX, files::synchronize),
        "apache2_module" => (GENERAL, files::apache_module),
        "file" => (CORE, files::file),

        "wait_for" => (CORE, probes::wait_for),
        "win_wait_for" => (WINDOWS, probes::wait_for),
        "uri" => (CORE, probes::uri),
        "win_uri" => (WINDOWS, probes::uri),
        "service_facts" => (CORE, probes::service_facts),

        "reboot" => (CORE, reboot),
        "win_reboot" => (WINDOWS, reboot),

        "helm" => (KUBERNETES, kubernetes::helm),
        "k8s" => (KUBERNETES, kubernetes::apply),
        "k8s_facts" | "k8s_info" => (KUBERNETES, kubernetes::info),
        "k8s_scale" => (KUBERNETES, kubernetes::scale),

        "command" | "raw" | "shell" => (CORE, commands::read),
        _ => return None,
    })
}

fn reboot(call: &mut Call<'_>) {
    call.does(Reboots, Guard::ALWAYS);
}

/// Whether a list of words, with white space between them, has this one.
fn among(word: &str, words: &str) -> bool {
    words.contains(word) && words.split_ascii_whitespace().any(|it| it == word)
}

fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
