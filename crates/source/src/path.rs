//! Paths as text, with `/` on every platform. The working folder is the empty path.

/// Removes `.`, doubled slashes and every `..` that has a segment to cancel.
pub fn normalize(path: &str) -> String {
    if is_normal(path) {
        return path.to_owned();
    }
    let absolute = path.starts_with('/');
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." if segments.last().is_some_and(|last| *last != "..") => drop(segments.pop()),
            ".." if absolute => {}
            _ => segments.push(segment),
        }
    }
    let joined = segments.join("/");
    if absolute { format!("/{joined}") } else { joined }
}

/// `path` as seen from `folder`, normalised. An absolute `path` ignores the folder.
pub fn join(folder: &str, path: &str) -> String {
    if path.starts_with('/') || folder.is_empty() {
        normalize(path)
    } else {
        let joined = [folder, "/", path].concat();
        if is_normal(&joined) { joined } else { normalize(&joined) }
    }
}

/// A fast check that a path needs no normalising. It may return false for a normal path.
fn is_normal(path: &str) -> bool {
    let has_odd_segment = path.as_bytes().windows(2).any(|it| matches!(it, b"//" | b"/."));
    !(has_odd_segment || path.starts_with('.') || path.ends_with('/'))
}

pub fn parent(path: &str) -> &str {
    match path.rsplit_once('/') {
        Some(("", _)) => "/",
        Some((folder, _)) => folder,
        None => "",
    }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The extension with its dot, or `""`. A hidden file such as `.env` has no extension.
pub fn extension(path: &str) -> &str {
    let name = file_name(path).trim_start_matches('.');
    name.rfind('.').map_or("", |dot| &name[dot..])
}

/// Rewrites a path that leads into `root`, which is absolute, as relative to it.
pub fn relative_to(root: &str, path: &str) -> String {
    if !is_outside(path) {
        return normalize(path);
    }
    let absolute = join(root, path);
    match absolute.strip_prefix(root.trim_end_matches('/')) {
        Some("") => String::new(),
        Some(rest) if rest.starts_with('/') => rest[1..].to_owned(),
        _ => normalize(path),
    }
}

/// Whether a normalised path leaves the working folder.
pub fn is_outside(path: &str) -> bool {
    path.starts_with('/') || path == ".." || path.starts_with("../")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_and_normalises() {
        assert_eq!(join("roles/a/tasks", "../../b/./x.yml"), "roles/b/x.yml");
        assert_eq!(join("a", "../../b"), "../b");
        assert_eq!(join("a", "/../etc//x"), "/etc/x");
        assert_eq!(join("a", ".."), "");
    }

    #[test]
    fn paths_into_the_root_become_relative() {
        assert_eq!(relative_to("/srv/app", "/srv/app/roles/a"), "roles/a");
        assert_eq!(relative_to("/srv/app", "../app/site.yml"), "site.yml");
        assert_eq!(relative_to("/srv/app", "/srv/apple"), "/srv/apple");
        assert_eq!(relative_to("/srv/app", "../other"), "../other");
        assert_eq!(relative_to("/", "/srv"), "srv");
    }
}
