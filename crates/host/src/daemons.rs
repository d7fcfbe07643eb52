//! What is known of common daemons. The rows are in `catalogue/daemons.yml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use flushline_source::glob::fnmatch;
use flushline_source::path;
use flushline_trace::EffectKind;

use crate::shell::Line;

static DAEMONS: &[Daemon] = include!(concat!(env!("OUT_DIR"), "/daemons.rs"));

/// Every effect on a unit looks it up, so this is indexed.
static UNITS: LazyLock<UnitIndex> = LazyLock::new(|| {
    let all = DAEMONS.iter().flat_map(|row| row.units.iter().map(move |unit| (*unit, row)));
    let (patterns, names): (Vec<_>, Vec<_>) = all.partition(|it| it.0.contains('*'));
    UnitIndex { names: names.into_iter().collect(), patterns }
});

/// The rows by the start of each path that they read. Every write looks its path up.
static READERS: LazyLock<BTreeMap<&str, Vec<usize>>> = LazyLock::new(|| {
    let mut readers = BTreeMap::from([(ANYWHERE, Vec::new())]);
    for (row, pattern) in
        DAEMONS.iter().enumerate().flat_map(|(row, it)| it.reads.iter().map(move |it| (row, it)))
    {
        let start =
            Some(first_parts(pattern)).filter(|it| it.starts_with('/') && !it.contains('*'));
        readers.entry(start.unwrap_or(ANYWHERE)).or_default().push(row);
    }
    readers
});
const ANYWHERE: &str = "";

/// `/etc/nginx` for `/etc/nginx/conf.d/a.conf`.
fn first_parts(file: &str) -> &str {
    file.match_indices('/').nth(2).map_or(file, |(end, _)| &file[..end])
}

struct UnitIndex {
    names: BTreeMap<&'static str, &'static Daemon>,
    patterns: Vec<(&'static str, &'static Daemon)>,
}

type Patterns = &'static [&'static str];

/// In a name, `*` matches any text. In a path it matches within one part, a final slash stands for
/// everything below a folder, and a pattern without a slash matches the name of the file.
#[derive(Debug)]
pub struct Daemon {
    pub name: &'static str,
    /// Its unit on each distribution, the most usual first.
    units: Patterns,
    /// The packages that hold its program.
    packages: Patterns,
    /// The files that it reads only when it starts or reloads.
    reads: Patterns,
    /// The files that it watches or reads at each use, and those that only its clients read.
    ignores: Patterns,
    /// The files that a reload never takes up.
    restart_for: Patterns,
    /// The files of which a reload takes up only some settings.
    reloads_partly: Patterns,
    /// Each is a program, and words that must be among its arguments.
    reload_commands: Patterns,
    restart_commands: Patterns,
    reload_signals: Patterns,
    processes: Patterns,
    /// The Ansible modules that log in to it, less `not_clients`.
    clients: Patterns,
    not_clients: Patterns,
    /// The files that decide whether a client can log in.
    login_files: Patterns,
    /// The sections of its INI files that only clients read.
    client_sections: Patterns,
    ports: Patterns,
    /// The units whose daemons it runs as its own child processes, and so restarts with itself.
    children: Patterns,
    /// Debian's package restarts it after an upgrade.
    pub restarted_by_deb: bool,
    /// A host that has its settings probably runs it, even if no task starts it.
    pub starts_by_itself: bool,
}

impl Daemon {
    const DEFAULT: Self = Self {
        name: "",
        units: &[],
        packages: &[],
        reads: &[],
        ignores: &[],
        restart_for: &[],
        reloads_partly: &[],
        reload_commands: &[],
        restart_commands: &[],
        reload_signals: &[],
        processes: &[],
        clients: &[],
        not_clients: &[],
        login_files: &[],
        client_sections: &[],
        ports: &[],
        children: &[],
        restarted_by_deb: false,
        starts_by_itself: false,
    };

    pub fn of_unit(unit: &str) -> Option<&'static Self> {
        let by_pattern = || UNITS.patterns.iter().find(|it| is_like(it.0, unit)).map(|it| it.1);
        UNITS.names.get(unit).copied().or_else(by_pattern)
    }

    pub fn of_process(process: &str) -> Option<&'static Self> {
        DAEMONS.iter().find(|row| has_name(row.processes, process))
    }

    /// `module` has no collection.
    pub fn of_client(module: &str) -> Option<&'static Self> {
        DAEMONS
            .iter()
            .find(|row| has_name(row.clients, module) && !has_name(row.not_clients, module))
    }

    pub fn reading(file: &str) -> Option<&'static Self> {
        let rows = READERS.get(first_parts(file)).into_iter().flatten().chain(&READERS[ANYWHERE]);
        rows.copied().filter(|row| DAEMONS[*row].reads(file)).min().map(|row| &DAEMONS[row])
    }

    /// The daemon that a line reloads or restarts through its own program.
    pub fn commanded_by(line: &Line) -> Option<(&'static Self, EffectKind)> {
        let is_line = |command: &&str| {
            let mut words = command.split(' ');
            words.next() == Some(&line.program)
                && words.all(|word| {
                    line.arguments.iter().any(|it| it.split([' ', '(']).any(|it| it == word))
                })
        };
        DAEMONS.iter().find_map(|row| {
            let reloads = row.reload_commands.iter().any(is_line).then_some(EffectKind::Reloads);
            let restarts = row.restart_commands.iter().any(is_line).then_some(EffectKind::Restarts);
            Some((row, reloads.or(restarts)?))
        })
    }

    pub fn usual_unit(&self) -> &'static str {
        self.units[0]
    }

    pub fn reads(&self, file: &str) -> bool {
        has_path(self.reads, file) && !self.ignores(file)
    }

    pub fn ignores(&self, file: &str) -> bool {
        has_path(self.ignores, file) && !self.reads.contains(&file)
    }

    /// Whether the row says which files of this folder in `/etc` the daemon reads.
    pub fn describes_folder_of(&self, file: &str) -> bool {
        let top = |path| str::strip_prefix(path, "/etc/")?.split_once('/').map(|it| it.0);
        top(file).is_some_and(|own| self.reads.iter().any(|it| top(it) == Some(own)))
    }

    pub fn needs_restart_for(&self, file: &str) -> bool {
        has_path(self.restart_for, file)
    }

    pub fn reloads_part_of(&self, file: &str) -> bool {
        has_path(self.reloads_partly, file)
    }

    /// Whether writing `text` to a file can decide if a client on the same host gets in. Most of a
    /// main settings file is about other things.
    pub fn affects_logins(&self, file: &str, text: Option<&str>) -> bool {
        const WORDS: [&str; 11] = [
            "acl",
            "auth",
            "cookie",
            "grant",
            "hba",
            "ident",
            "networking",
            "pass",
            "secure",
            "ssl",
            "tls",
        ];
        let decides = |line: &str| {
            let line = line.to_lowercase();
            let is_another_port =
                line.starts_with("port") && !self.ports.iter().any(|it| line.contains(it));
            !line.starts_with(['#', ';'])
                && (is_another_port || WORDS.iter().any(|it| line.contains(it)))
        };
        has_path(self.login_files, file)
            && (decides(path::file_name(file))
                || text.is_none_or(|it| it.lines().map(str::trim).any(decides)))
    }

    pub fn is_client_section(&self, section: &str) -> bool {
        self.client_sections.contains(&section)
    }

    pub fn is_in_package(&self, package: &str) -> bool {
        has_name(self.packages, package)
    }

    /// `signal` has no `SIG`.
    pub fn reloads_on(&self, signal: &str) -> bool {
        self.reload_signals.contains(&signal)
    }

    pub fn listens_on(&self, port: &str) -> bool {
        self.ports.contains(&port)
    }
}

/// Whether two names are of one unit, as `ssh` and `sshd` are. Names with a version or an instance
/// are not, because a host can run several of those.
pub fn is_same_unit(one: &str, other: &str) -> bool {
    one == other || UNITS.names.get(one).is_some_and(|row| row.units.contains(&other))
}

/// Whether a restart of `parent` also restarts the daemon of `unit`.
pub fn runs_as_child(parent: &str, unit: &str) -> bool {
    children_of(parent).contains(&unit)
}

pub fn children_of(parent: &str) -> Patterns {
    Daemon::of_unit(parent).map_or(&[], |it| it.children)
}

fn has_name(patterns: Patterns, name: &str) -> bool {
    patterns.iter().any(|pattern| is_like(pattern, name))
}

fn is_like(pattern: &str, text: &str) -> bool {
    let difference = pattern.bytes().zip(text.bytes().chain([0])).find(|it| it.0 != it.1);
    match difference {
        Some((b'*', _)) => fnmatch(pattern, text),
        Some(_) => false,
        None => pattern.len() == text.len(),
    }
}

fn has_path(patterns: Patterns, file: &str) -> bool {
    patterns.iter().any(|pattern| {
        if !pattern.starts_with('/') {
            return is_like(pattern, path::file_name(file));
        }
        // Most patterns differ from the path within their first folders.
        let mut known = pattern.bytes().zip(file.bytes()).take_while(|it| it.0 != b'*');
        if known.any(|(wanted, found)| wanted != found) {
            return false;
        }
        let mut parts = file.split('/');
        let mut wanted = pattern.trim_end_matches('/').split('/');
        wanted.all(|it| parts.next().is_some_and(|part| is_like(it, part)))
            && (pattern.ends_with('/') || parts.next().is_none())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_has_the_daemon_that_reads_it() {
        for (file, expected) in [
            ("/etc/nginx/conf.d/shop.conf", Some("nginx")),
            ("/etc/nginx/.htpasswd", None),
            ("/etc/nginx-exporter/a.conf", None),
            ("/etc/postgresql/16/main/pg_hba.conf", Some("postgresql")),
            ("/etc/postgresql/16/pg_hba.conf", None),
            ("/etc/ssh/ssh_config", None),
            ("/etc/traefik/traefik.yml", Some("traefik")),
            ("/etc/traefik/routes.yml", None),
        ] {
            assert_eq!(Daemon::reading(file).map(|it| it.name), expected, "{file}");
        }
    }

    #[test]
    fn each_unit_is_in_one_row() {
        for row in DAEMONS {
            assert!(!row.usual_unit().contains('*') && !row.reads.is_empty(), "{}", row.name);
            for unit in row.units {
                assert_eq!(Daemon::of_unit(unit).map(|it| it.name), Some(row.name), "{unit}");
            }
        }
    }
}
