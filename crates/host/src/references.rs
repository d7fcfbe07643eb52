//! Finds the paths that a service is told to load, in the text of a unit or of a settings file.

use flushline_source::path;
use flushline_source::words::among;
use flushline_trace::detail::{Reference, Usage};
use itertools::Itertools;

use crate::paths::{is_shared_folder, is_unread, shape, unit_defined_by};

/// With one of these in the name of a setting, its file is read at each use, watched, run, or only
/// passed on to another program.
const READ_AT_EACH_USE: &str = "authorized userfile user_file groupfile htpasswd banner script \
    command exec notify hook watch emperor _param argv";
/// With one of these, and none of the above, the file is loaded.
const LOADED: &str = "cert key include conf store ssl tls pem rule secret";
/// With one of these, and none of the above, the path is for the service's own data, or is served.
const DATA: &str = "log pid sock data cache tmp temp spool root home work alias location directory \
    state lock dump backup storage journal output url uri proxy static media upload files filename \
    basedir chdir";
/// These services guard or watch the files of others, and load none of them.
const ABOUT_OTHER_FILES: [&str; 6] =
    ["/etc/aide", "/etc/apparmor", "/etc/audit/", "/etc/fapolicyd/", "/etc/monit", "/etc/selinux/"];
const INTERPRETERS: &str = "bash env java node perl php python python3 ruby sh";

/// `text` may have `{{ … }}` for unknown parts.
pub fn in_file(file: &str, text: &str) -> Vec<Reference> {
    if !text.contains('/') || ABOUT_OTHER_FILES.iter().any(|place| file.starts_with(place)) {
        return Vec::new();
    }
    let text = shape(text).replace("\\\n", " ");
    let is_comment = |line: &&str| ["#", ";", "//", "<!--"].iter().any(|it| line.starts_with(it));
    let lines = text.lines().map(str::trim).filter(|line| !is_comment(line));
    let lines = lines.map(|line| line.split_once(" #").map_or(line, |it| it.0));
    let found = match unit_defined_by(file) {
        Some(_) if runs_once(&text) => Vec::new(),
        Some(_) => lines.flat_map(in_unit_line).collect(),
        None if is_compose_file(file) => {
            lines.filter_map(|it| volume(it, path::parent(file))).collect()
        }
        None => in_settings(lines),
    };
    found.into_iter().filter(|it| is_specific(&it.path)).collect()
}

/// Whether a unit's program ends by itself, so that each start reads all files anew.
pub fn runs_once(unit_text: &str) -> bool {
    let settings = unit_text.lines().filter_map(|line| line.split_once('='));
    let settings = settings.map(|(key, value)| (key.trim(), value.trim())).collect_vec();
    let remains = |it: &(&str, &str)| it.0 == "RemainAfterExit" && among(it.1, "yes true on 1");
    settings.contains(&("Type", "oneshot")) && !settings.iter().any(remains)
}

pub fn is_compose_file(file: &str) -> bool {
    let name = path::file_name(file).trim_start_matches("docker-");
    name.starts_with("compose.") && among(path::extension(name), ".yml .yaml")
}

/// The path on the host in a volume such as `/srv/a.yml:/etc/a.yml:ro`.
pub fn mounted_by(volume: &str) -> Option<&str> {
    Some(volume.split_once(':')?.0.trim_end_matches('/')).filter(|it| is_specific(it))
}

fn reference(path: &str, usage: Usage) -> Reference {
    Reference { path: path::normalize(path).into(), usage }
}

fn is_specific(path: &str) -> bool {
    let known = path.split('*').next().unwrap_or(path);
    let folder = if known == path { path } else { path::parent(known) };
    let has_known_name = !path::file_name(path).starts_with('*');
    path.starts_with('/')
        && !is_unread(path)
        && (!is_shared_folder(folder) || known != path && has_known_name)
}

fn in_unit_line(line: &str) -> Vec<Reference> {
    let Some((key, value)) = line.split_once('=') else { return Vec::new() };
    let value = value.trim().trim_start_matches(['-', '@', '+', '!', ':']);
    match key.trim() {
        "EnvironmentFile" => vec![reference(value, Usage::Environment)],
        "WorkingDirectory" => vec![reference(value, Usage::WorkingFolder)],
        "Volume" => mounted_by(value).map(|it| reference(it, Usage::Mount)).into_iter().collect(),
        "Environment" | "LoadCredential" | "Yaml" => in_settings([value].into_iter()),
        "ExecStart" => {
            let words = tokens(value).collect_vec();
            let is_interpreted =
                words.first().is_some_and(|it| among(path::file_name(it), INTERPRETERS));
            let paths = words.iter().filter(|word| word.starts_with('/'));
            let programs = paths.take(1 + usize::from(is_interpreted));
            let mounts =
                words.iter().tuple_windows().filter(|(option, _)| among(option, "-v --volume"));
            let mounts = mounts.filter_map(|(_, volume)| mounted_by(volume));
            (programs.map(|it| reference(it, Usage::Program)))
                .chain(mounts.map(|it| reference(it, Usage::Mount)))
                .chain(words.iter().tuple_windows().filter_map(|(key, value)| setting(key, value)))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// A line of a Compose file that mounts a path. A relative one starts at the file's folder.
fn volume(line: &str, folder: &str) -> Option<Reference> {
    let item = line.strip_prefix("- ")?.trim().trim_matches(['"', '\'']);
    let source = item.split_once(':').map(|it| it.0).filter(|it| it.starts_with(['/', '.']))?;
    Some(reference(&path::join(folder, source), Usage::Mount))
}

fn in_settings<'t>(lines: impl Iterator<Item = &'t str>) -> Vec<Reference> {
    let (mut found, mut key) = (Vec::new(), "");
    for line in lines {
        // An item of a list belongs to the key on an earlier line.
        let words = || tokens(line).filter(|word| *word != "-");
        key = words().next().filter(|it| !it.starts_with('/')).unwrap_or(key);
        let mut nearest = key;
        for word in line.contains('/').then(words).into_iter().flatten() {
            match word.starts_with('/') || word.starts_with("file:") {
                true => found.extend(setting(&format!("{key} {nearest}"), word)),
                false => nearest = word,
            }
        }
    }
    found
}

fn tokens(line: &str) -> impl Iterator<Item = &str> {
    line.split(|it: char| it.is_whitespace() || "=\"',;()[]<>".contains(it))
        .filter(|it| !it.is_empty())
}

fn setting(key: &str, value: &str) -> Option<Reference> {
    let value = value.strip_prefix("file://").or(value.strip_prefix("file:")).unwrap_or(value);
    if !value.starts_with('/') || value.contains([':', '$', '%']) {
        return None;
    }
    let key = key.to_lowercase();
    let has = |words: &str| words.split_whitespace().any(|word| key.contains(word));
    let is_loaded = !has(READ_AT_EACH_USE) && (has(LOADED) || !has(DATA));
    is_loaded.then(|| reference(value, Usage::Setting))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_paths_that_are_loaded_count() {
        let (unit, settings) = ("/etc/systemd/system/a.service", "/etc/a/a.conf");
        for (file, text, expected) in [
            (
                unit,
                "ExecStart=-/opt/a/run \\\n --config=/srv/a/a.ini --log /srv/a/out",
                "/opt/a/run /srv/a/a.ini",
            ),
            (unit, "ExecStartPre=/opt/a/prepare\nEnvironmentFile=-/etc/a/env", "/etc/a/env"),
            (unit, "Type=oneshot\nExecStart=/opt/a/run", ""),
            (unit, "ExecStart=/usr/bin/podman run -v /srv/a:/data a", "/usr/bin/podman /srv/a"),
            (settings, "# key = /srv/old.pem\nkey = \"/srv/a/{{ name }}.pem\"", "/srv/a/*.pem"),
            (settings, "root /srv/www/a;\nerror_log /srv/a/error;\npid /srv/a/pid;", ""),
            (
                settings,
                "rule_files:\n  - /etc/a/rules/*.yml\nfiles:\n  - /etc/a/targets",
                "/etc/a/rules/*.yml",
            ),
            (settings, "emperor = /etc/a/vassals\nuwsgi_param CONFIG /etc/b/brc;", ""),
            (settings, "auth_basic_user_file /etc/a/users;\ninclude /etc/{{ name }};", ""),
            (
                "/srv/a/compose.yaml",
                "volumes:\n  - ./a.yml:/a.yml:ro\n  - data:/data",
                "/srv/a/a.yml",
            ),
        ] {
            assert_eq!(in_file(file, text).iter().map(|it| &it.path).join(" "), expected, "{text}");
        }
    }
}
