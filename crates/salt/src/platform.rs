//! The grains that name an operating system. They are chosen together, so that they fit each other.

use flushline_guard::{Formula, Logic, Test};
use flushline_jinja::{Value, python};
use flushline_source::words::among;

use crate::store::{Found, Store};

pub(crate) const GRAINS: [&str; 3] = ["os", "os_family", "kernel"];

/// Grains that every host has, and that are therefore always defined.
const ALWAYS_SET: &str = "osfinger oscodename osrelease osmajorrelease osarch cpuarch host fqdn \
    nodename kernelrelease saltversion saltversioninfo pythonversion num_cpus mem_total \
    server_id";

/// The values of [`GRAINS`]. The first that fits is taken.
pub(crate) const PLATFORMS: [[&str; 3]; 17] = [
    ["Debian", "Debian", "Linux"],
    ["Ubuntu", "Debian", "Linux"],
    ["RedHat", "RedHat", "Linux"],
    ["CentOS", "RedHat", "Linux"],
    ["Rocky", "RedHat", "Linux"],
    ["Fedora", "RedHat", "Linux"],
    ["Amazon", "RedHat", "Linux"],
    ["SUSE", "Suse", "Linux"],
    ["Arch", "Arch", "Linux"],
    ["Gentoo", "Gentoo", "Linux"],
    ["Alpine", "Alpine", "Linux"],
    ["FreeBSD", "FreeBSD", "FreeBSD"],
    ["OpenBSD", "OpenBSD", "OpenBSD"],
    ["Solaris", "Solaris", "SunOS"],
    ["AIX", "AIX", "AIX"],
    ["MacOS", "MacOS", "Darwin"],
    ["Windows", "Windows", "Windows"],
];

pub(crate) fn is_always_set(grain: &str) -> bool {
    GRAINS.contains(&grain) || among(grain, ALWAYS_SET)
}

/// Whether a condition is about the platform, or asks for a host without a grain that all have.
pub(crate) fn constrains(condition: &Formula) -> bool {
    if let Formula::Atom { subject, test, .. } = condition
        && subject.strip_prefix("grains.").is_some_and(is_always_set)
        && (matches!(test, Test::Falsy(_) | Test::Undefined)
            || matches!(test, Test::In(values) if values.iter().all(|it| !it.1)))
    {
        return true;
    }
    condition.leaves().into_iter().any(|leaf| match leaf {
        Formula::Atom { subject, .. } => is_named_in(subject),
        _ => matches!(leaf, Formula::Abridged(named, _) if named.iter().any(|it| is_named_in(it))),
    })
}

/// Whether a label mentions one of [`GRAINS`].
pub(crate) fn is_named_in(label: &str) -> bool {
    let mut keys = label.split("grains.").skip(1);
    keys.any(|rest| {
        let key = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next();
        key.is_some_and(|key| GRAINS.contains(&key))
    })
}

/// Whether the grains name the `os`, from which the rest follows.
pub(crate) fn is_hinted(grains: &Store) -> bool {
    ["os", "osfinger"].iter().any(|key| matches!(grains.find(&[key]), Found::Value(_)))
}

/// Fills in the first platform that fits what is known and assumed. Returns its `os`.
pub(crate) fn settle(grains: &mut Store, logic: &Logic) -> Option<&'static str> {
    let fits = |key: &str, wanted: &str| match grains.find(&[key]) {
        Found::Value(Value::Text(value)) => *value == *wanted,
        Found::Unknown(unknown) => {
            let constant = logic.constant(&python::repr(&wanted.into()), true);
            !logic.is(unknown.subject(logic), constant).is_never()
        }
        _ => true,
    };
    let fits_finger = |os: &str| match grains.find(&["osfinger"]) {
        Found::Value(Value::Text(finger)) => finger.starts_with(os),
        _ => true,
    };
    let platform = PLATFORMS.iter().find(|values| {
        fits_finger(values[0]) && GRAINS.iter().zip(*values).all(|(key, value)| fits(key, value))
    })?;
    GRAINS.iter().zip(platform).for_each(|(key, value)| grains.set(&[key], (*value).into()));
    Some(platform[0])
}

/// A value as Salt spells it, for a target that ignores case.
pub(crate) fn spelling<'v>(key: &str, value: &'v str) -> &'v str {
    let column = GRAINS.iter().position(|it| *it == key);
    let mut known = PLATFORMS.iter().filter_map(|values| Some(values[column?]));
    known.find(|it| it.eq_ignore_ascii_case(value)).unwrap_or(value)
}
