//! Extracts a package's name from a request with a version, an architecture or a file name.

use super::{base_name, is_mark};

/// Whether `name-1.2` asks for a version.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// It is a name, as `postgresql-9.6` is on Debian.
    Apt,
    Rpm,
    /// It may be either.
    Any,
}

impl Style {
    pub fn of(manager: &str) -> Self {
        match manager {
            "apt" | "apt-get" | "aptitude" => Self::Apt,
            "dnf" | "dnf5" | "yum" | "zypper" | "urpmi" => Self::Rpm,
            _ => Self::Any,
        }
    }
}

/// The names in a comma-separated list. A name is empty if it is unknown, as for a URL.
pub fn all_in(list: &str, style: Style) -> impl Iterator<Item = &str> {
    // To zypper a leading minus means the opposite of the state.
    let requests =
        list.split(',').map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('-'));
    requests.map(move |it| name_of(it, style))
}

fn name_of(request: &str, style: Style) -> &str {
    if request.ends_with(".deb") {
        return base_name(request).split_once('_').map_or("", |parts| parts.0);
    }
    if let Some(file) = base_name(request).strip_suffix(".rpm") {
        return without_version(file, Style::Rpm).unwrap_or("");
    }
    if request == "*" || request.starts_with('/') || request.contains("://") {
        return "";
    }
    let name = request.split(['=', '<', '>', '~']).next().unwrap_or(request).trim_end();
    match style {
        Style::Apt => name.split([':', '/']).next().unwrap_or(name),
        _ => without_version(name, style).unwrap_or(name),
    }
}

/// Strips a version that runs to the end of the name. `java-1.8.0-openjdk` has no version.
fn without_version(name: &str, style: Style) -> Option<&str> {
    let has_version_at = |&at: &usize| {
        let rest = &name[at + 1..];
        let version = rest.split('-').next().unwrap_or(rest);
        let least_dots = if style == Style::Rpm { 1 } else { 2 };
        version.starts_with(|first: char| first.is_ascii_digit())
            && (version.contains(['*', ':']) || version.matches('.').count() >= least_dots)
            && rest.split('-').all(|part| {
                part.starts_with(|first: char| first.is_ascii_digit() || first == '*')
                    || part.starts_with(is_mark)
            })
    };
    name.match_indices('-').map(|it| it.0).find(has_version_at).map(|at| &name[..at])
}
