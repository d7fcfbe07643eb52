//! What the conventions of Linux distributions say about a path.

use std::borrow::Cow;
use std::sync::LazyLock;

use flushline_source::path;
use flushline_source::words::{among, words};
use flushline_trace::pattern::is_wholly_templated;

const UNIT_ENDINGS: &str = ".automount .mount .path .service .slice .socket .swap .target .timer";
/// Podman makes a unit of each such file, and adds this to its name.
const QUADLETS: [(&str, &str); 5] = [
    (".container", ""),
    (".kube", ""),
    (".network", "-network"),
    (".pod", "-pod"),
    (".volume", "-volume"),
];
const SETTINGS_ENDINGS: &str =
    ".cf .cfg .cnf .conf .config .env .hcl .ini .json .properties .toml .yaml .yml";
const KEY_ENDINGS: &str = ".cer .cert .crt .jks .key .keytab .p12 .pem .pfx";
const CODE_ENDINGS: &str = ".jar .js .py .rb .so .war .xml";
const BACKUP_ENDINGS: &str =
    ".backup .bak .bkp .dpkg-dist .old .orig .original .rpmnew .rpmsave .tmp";
/// Documents, files of a running process, templates and web pages.
const UNLOADED_ENDINGS: &str = ".md .rst .dist .example .sample .disabled \
    .lock .log .pid .sock .csr .j2 .tmpl .tpl .sql \
    .html .htm .css .js .php .png .jpg .ico .svg .gz .tgz .zip .deb .rpm";
/// Files in these places are read anew on each use, or by no service.
const UNREAD_PLACES: &str = "/tmp/ /var/tmp/ /var/log/ /var/cache/ /usr/share/doc/ /usr/src/ /etc/apt/ \
    /etc/yum /etc/dnf/ /etc/cron /etc/logrotate /etc/modprobe.d/ /etc/modules-load.d/ /etc/pam.d/ \
    /etc/profile /etc/security/ /etc/sudoers /etc/sysctl /etc/tmpfiles.d/ /etc/ansible/ /root/. /run/ \
    /var/run/ /dev/ /proc/ /sys/";
/// These belong to the whole system, and to no one service.
const SYSTEM_FILES: &str = "/etc/environment /etc/fstab /etc/group /etc/hostname /etc/hosts \
    /etc/issue /etc/issue.net /etc/localtime /etc/motd /etc/nsswitch.conf /etc/passwd /etc/resolv.conf";
/// Many unrelated programs keep files in these folders.
const SHARED_FOLDERS: &str = "/ /bin /etc /etc/conf.d /etc/default /etc/init /etc/init.d /etc/pki \
    /etc/pki/tls /etc/pki/tls/certs /etc/pki/tls/private /etc/ssl /etc/ssl/certs /etc/ssl/private \
    /etc/sysconfig /etc/systemd /etc/systemd/system /home /lib/systemd/system /opt /root /sbin /srv /tmp \
    /usr /usr/bin /usr/lib /usr/lib/systemd/system /usr/local /usr/local/bin /usr/local/etc \
    /usr/lib64 /usr/local/lib /usr/local/share \
    /usr/local/sbin /usr/sbin /usr/share /var /var/lib /var/log /var/tmp /var/www";
const ENVIRONMENT_FOLDERS: [&str; 3] = ["/etc/default", "/etc/sysconfig", "/etc/conf.d"];

/// The target of a daemon-reload that is for a user's units.
pub const USER_MANAGER: &str = "user";
const OF_USER: &str = " (user)";

/// A user's unit may have the name of a system unit, so flushline marks it.
pub fn user_unit(unit: &str) -> String {
    format!("{}{OF_USER}", unit.strip_suffix(".service").unwrap_or(unit))
}

pub fn is_user_unit(unit: &str) -> bool {
    unit.ends_with(OF_USER)
}

/// The name without the mark of a user's unit.
pub fn plain_name(unit: &str) -> &str {
    unit.strip_suffix(OF_USER).unwrap_or(unit)
}

/// Whether a unit has a process of its own, unlike a timer or a socket.
pub fn is_service(unit: &str) -> bool {
    !among(path::extension(plain_name(unit)), UNIT_ENDINGS)
}

/// The unit that a unit file, a quadlet or a drop-in is for.
pub fn unit_defined_by(file: &str) -> Option<Cow<'_, str>> {
    let (before, after) = file.split_once("/systemd/")?;
    let is_quadlet = before.ends_with("/containers");
    let (is_of_user, inside) = match after.split_once('/') {
        Some(("users", inside)) if is_quadlet => (true, inside),
        _ if is_quadlet => (before.ends_with("/.config/containers"), after),
        Some(("system", inside)) => (false, inside),
        Some(("user", inside)) => (true, inside),
        _ => return None,
    };
    let name = match inside.split_once('/') {
        Some((folder, _)) if !is_quadlet || folder.ends_with(".d") => folder.strip_suffix(".d")?,
        _ => path::file_name(inside),
    };
    let unit: Cow<'_, str> = match is_quadlet {
        true => {
            QUADLETS.iter().find_map(|it| Some([name.strip_suffix(it.0)?, it.1].concat()))?.into()
        }
        false if is_service(name) => return None,
        false => name.strip_suffix(".service").unwrap_or(name).into(),
    };
    Some(if is_of_user { user_unit(&unit).into() } else { unit })
}

pub fn is_drop_in(file: &str) -> bool {
    unit_defined_by(file).is_some() && path::parent(file).ends_with(".d")
}

/// Whether a file defines this unit. `app@.service` defines `app@blue`.
pub fn defines(file: &str, unit: &str) -> bool {
    unit_defined_by(file).is_some_and(|own| {
        let is_instance = plain_name(&own).ends_with('@')
            && unit.starts_with(plain_name(&own))
            && is_user_unit(&own) == is_user_unit(unit)
            && is_service(unit);
        own == unit || is_instance
    })
}

pub fn is_settings(file: &str) -> bool {
    among(path::extension(file), SETTINGS_ENDINGS) || file.ends_with("_config")
}

/// Whether a file is a certificate, a key or a store of them.
pub fn is_key(file: &str) -> bool {
    among(path::extension(file), KEY_ENDINGS)
}

pub fn is_program(file: &str) -> bool {
    let places = [path::parent(file), file.trim_end_matches('/')];
    places.iter().any(|it| it.ends_with("/bin") || it.ends_with("/sbin"))
        || among(path::extension(file), ".jar .so")
}

pub fn is_environment(file: &str) -> bool {
    file.ends_with(".env") || ENVIRONMENT_FOLDERS.iter().any(|it| path::parent(file).ends_with(it))
}

pub fn is_shared_folder(folder: &str) -> bool {
    folder.is_empty() || among(folder, SHARED_FOLDERS)
}

/// Whether no service keeps a copy of this file in memory, wherever else it is named.
pub fn is_unread(file: &str) -> bool {
    static PLACES: LazyLock<Vec<&str>> =
        LazyLock::new(|| UNREAD_PLACES.split_whitespace().collect());
    among(file, SYSTEM_FILES) || PLACES.iter().any(|it| file.starts_with(it))
}

/// Whether a service that names this file runs it anew each time, and does not load it.
pub fn is_run(file: &str) -> bool {
    is_script(file) || (is_program(file) && path::extension(file).is_empty())
}

fn is_script(file: &str) -> bool {
    among(path::extension(file), ".bash .pl .py .sh")
}

/// Whether a path has the version of a release in it, as `/opt/app-1.2.3/app` does.
pub fn has_version(file: &str) -> bool {
    let mut numbers = file.split(|it: char| !it.is_ascii_digit() && it != '.');
    numbers.any(|it| it.split('.').filter(|part| !part.is_empty()).count() >= 3)
}

pub fn is_backup(file: &str) -> bool {
    among(path::extension(file), BACKUP_ENDINGS) || file.ends_with('~') || file.ends_with("backup")
}

/// Whether a file's name says that the server does not load it, although it lies in its folder.
pub fn is_bystander(file: &str) -> bool {
    let name = path::file_name(file).to_lowercase();
    among(path::extension(&name), UNLOADED_ENDINGS)
        || (name.starts_with('.') && !among(&name, ".env .erlang.cookie"))
        || is_backup(&name)
        || is_script(&name)
        || ["readme", "license", "htpasswd"].iter().any(|it| name.contains(it))
        || file.contains("openssl")
        || among(&name, "ssh_config ssh_known_hosts ldap.conf rndc.conf")
        || file.split('/').any(|part| among(part, "scripts bin examples tmp logs"))
        || words(path::parent(file)).any(|word| among(word, "backup backups"))
        || (name.split(['-', '_', '.']).any(|word| among(word, "client cli")) && is_settings(file))
}

/// Whether a file looks like settings, a key or a program that some service loads at its start.
pub fn may_be_loaded(file: &str) -> bool {
    let ending = path::extension(file);
    let is_of_a_loaded_kind = ((is_program(file) || is_environment(file)) && ending != ".sh")
        || is_wholly_templated(file)
        || is_settings(file)
        || is_key(file)
        || among(ending, CODE_ENDINGS);
    is_of_a_loaded_kind && unit_defined_by(file).is_none() && !is_unread(file)
}

/// The name of the service that a path belongs to, such as `app` for `/etc/app/tls/node.crt`.
pub fn owner_by_convention(file: &str) -> Option<&str> {
    let name = path::file_name(file);
    if is_program(file) {
        return Some(name);
    }
    if ENVIRONMENT_FOLDERS.iter().any(|it| path::parent(file).ends_with(it)) {
        return Some(name);
    }
    if is_bystander(file) {
        return None;
    }
    if let Some(inside) =
        ["/opt/", "/srv/", "/usr/local/"].iter().find_map(|it| file.strip_prefix(it))
        && let Some((owner, rest)) = inside.split_once('/').filter(|it| it.0 != "etc")
    {
        let is_in_place = rest.split_once('/').is_none_or(|it| among(it.0, "conf config etc"));
        return (is_in_place && is_settings(file)).then_some(owner);
    }
    match file.split_once("/etc/")?.1.split_once('/') {
        Some((top, _)) => Some(top.strip_suffix(".d").unwrap_or(top)),
        None => name.strip_suffix(path::extension(name)).filter(|_| is_settings(file)),
    }
}

/// Whether a unit reads this settings file when it starts, going by the path alone.
pub fn configures(file: &str, unit: &str) -> bool {
    let is_text = is_settings(file) || is_environment(file) || file.contains("/sites-");
    match crate::daemons::Daemon::of_unit(unit) {
        Some(daemon) if daemon.describes_folder_of(file) => daemon.reads(file),
        _ => is_text && owner_by_convention(file) == Some(unit),
    }
}

/// Whether two files lie in one folder and have one ending.
pub fn are_of_a_kind(one: &str, other: &str) -> bool {
    path::parent(one) == path::parent(other) && path::extension(one) == path::extension(other)
}

/// The path with `*` for each unknown part, so that two spellings of one unknown compare equal.
pub fn shape(path: &str) -> Cow<'_, str> {
    let Some((known, rest)) = path.split_once("{{") else { return path.into() };
    let later = rest.split("{{").map(|part| part.split_once("}}").map_or("", |it| it.1));
    later.fold(known.to_owned(), |shape, part| shape + "*" + part).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_file_names_its_unit() {
        for (file, expected) in [
            ("/etc/systemd/system/app.service", Some("app")),
            ("/usr/lib/systemd/system/app.service.d/proxy.conf", Some("app")),
            ("/etc/systemd/system/app.timer", Some("app.timer")),
            ("/etc/systemd/system/multi-user.target.wants/app.service", None),
            ("/etc/systemd/system/app.service.env", None),
            ("/etc/systemd/journald.conf", None),
            ("/home/a/.config/systemd/user/app.service", Some("app (user)")),
            ("/etc/containers/systemd/shop/db.container", Some("db")),
            ("/etc/containers/systemd/db.container.d/port.conf", Some("db")),
            ("/home/a/.config/containers/systemd/shop.pod", Some("shop-pod (user)")),
        ] {
            assert_eq!(unit_defined_by(file).as_deref(), expected, "{file}");
        }
    }

    #[test]
    fn a_path_has_its_owner_in_the_usual_places_only() {
        for (file, expected) in [
            ("{{ prefix }}/etc/app/conf.d/{{ item }}.conf", Some("app")),
            ("/etc/app.d/tls/server.key", Some("app")),
            ("/etc/app.conf", Some("app")),
            ("/etc/default/app", Some("app")),
            ("/usr/local/bin/app", Some("app")),
            ("/opt/app/conf/main.yml", Some("app")),
            ("/opt/app/data/state.json", None),
            ("/etc/app/README", None),
            ("/etc/app/client.conf", None),
            ("/etc/app/hook.sh", None),
        ] {
            assert_eq!(owner_by_convention(file), expected, "{file}");
        }
    }
}
