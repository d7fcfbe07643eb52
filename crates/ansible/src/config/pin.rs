//! The release of ansible-core that a project pins among its Python requirements.

use flushline_source::{Files, Location, Note, path};

use crate::release::{OLDEST, Release};
use crate::survey::folders_up_from;

const FILES: [&str; 3] = ["requirements.txt", "pyproject.toml", "Pipfile"];
/// The package `ansible` 4 has ansible-core 2.11, and each later major version has the next one.
const CORE_AHEAD_OF_PACKAGE: u8 = 7;

/// The newest release that the nearest pin allows, with the line that says so.
pub(crate) fn pinned_release(files: &dyn Files) -> Option<(Release, Note)> {
    let (minor, at) = nearest_pin(files)?;
    let release = Release::nearest_to(minor);
    (release != Release::newest())
        .then(|| (release, at.note("the project pins its version of Ansible")))
}

/// The line that pins a release which is older than any that can be simulated.
pub fn pin_before_all_releases(files: &dyn Files) -> Option<Location> {
    let (minor, at) = nearest_pin(files)?;
    (minor < OLDEST).then_some(at)
}

fn nearest_pin(files: &dyn Files) -> Option<(u8, Location)> {
    let folders = folders_up_from(files, "");
    let mut places = folders.iter().flat_map(|folder| FILES.map(|name| path::join(folder, name)));
    places.find_map(|file| {
        let text = files.read(&file).ok()?;
        let pins =
            (1..).zip(text.lines()).filter_map(|(line, text)| Some((newest_minor(text)?, line)));
        // Several lines are for several versions of Python.
        pins.max().map(|(minor, line)| (minor, Location::new(file, line)))
    })
}

/// The highest minor number of ansible-core that a line allows, if it has such a bound.
fn newest_minor(line: &str) -> Option<u8> {
    let line = line.split(['#', ';']).next()?.replace(['"', '\'', ' '], "").replace('_', "-");
    let (name, clauses) = line.split_at(line.find(['=', '<', '>', '~'])?);
    let is_core = match name.split('[').next()? {
        "ansible-core" => true,
        "ansible" => false,
        _ => return None,
    };
    // In TOML, a single `=` stands between the name and the clauses.
    let is_toml =
        clauses.starts_with('=') && (!clauses.starts_with("==") || clauses.starts_with("==="));
    let clauses = if is_toml { &clauses[1..] } else { clauses };
    clauses.split(',').filter_map(|clause| upper_bound(clause, is_core)).min()
}

fn upper_bound(clause: &str, is_core: bool) -> Option<u8> {
    let (operator, version) = clause.split_at(clause.find(|it: char| it.is_ascii_digit())?);
    let parts = version.trim_end_matches('\\').split('.');
    let numbers: Vec<u8> = parts.map_while(|it| it.parse().ok()).collect();
    let (minor, rest) = match numbers[..] {
        [2, minor, ref rest @ ..] => (minor, rest),
        [major @ (3..), ref rest @ ..] if !is_core => {
            (major.checked_add(CORE_AHEAD_OF_PACKAGE)?, rest)
        }
        _ => return None,
    };
    match operator {
        "<" if rest.iter().all(|it| *it == 0) => minor.checked_sub(1),
        "" | "==" | "<" | "<=" | "~" => Some(minor),
        "~=" => (!rest.is_empty()).then_some(minor),
        "^" => (!is_core).then_some(minor),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::newest_minor;

    #[test]
    fn a_requirement_gives_the_newest_release_that_it_allows() {
        for (line, expected) in [
            ("ansible-core==2.16.3 \\", Some(16)),
            ("ansible==9.5.1  # comment", Some(16)),
            ("ansible==2.9.27", Some(9)),
            ("ansible[azure]==2.8.4", Some(8)),
            ("    \"ansible-core>=2.15,<2.18\",", Some(17)),
            ("ansible-core<2.18.2; python_version > '3.10'", Some(18)),
            ("ansible-core~=2.16.0", Some(16)),
            ("ansible = \"==10.*\"", Some(17)),
            ("ansible = \"^9.1\"", Some(16)),
            ("ansible-core~=2.16", None),
            ("ansible-core>=2.16,<3", None),
            ("ansible-lint==6.0", None),
            ("# ansible==4.0", None),
        ] {
            assert_eq!(newest_minor(line), expected, "{line}");
        }
    }
}
