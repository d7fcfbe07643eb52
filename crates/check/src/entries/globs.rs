//! Patterns in `.gitignore` syntax.

use flushline_source::glob::{self, Dialect, Token};

/// The patterns of one file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Globs {
    /// The absolute path of the folder that they start from.
    base: String,
    patterns: Vec<Pattern>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Pattern {
    segments: Vec<Segment>,
    is_exception: bool,
    only_folders: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Segment {
    /// `**`
    AnyFolders,
    Name(Vec<Token>),
}

impl Globs {
    pub(crate) fn new(base: &str) -> Self {
        Self { base: base.trim_end_matches('/').to_owned(), patterns: Vec::new() }
    }

    /// Skips comments and invalid lines, as git does.
    pub(super) fn of_file(base: &str, text: &str) -> Self {
        let lines = text.lines().filter(|line| !line.starts_with('#'));
        let patterns = lines.filter_map(|line| Pattern::parse(line).ok()).collect();
        Self { patterns, ..Self::new(base) }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub(crate) fn add(&mut self, pattern: &str) -> Result<(), &'static str> {
        self.patterns.push(Pattern::parse(pattern)?);
        Ok(())
    }

    /// Whether the last pattern that matches an absolute path excludes it. Parents are not tested.
    pub(super) fn verdict(&self, path: &str, is_folder: bool) -> Option<bool> {
        let inside = path.strip_prefix(&self.base)?.strip_prefix('/')?;
        let last = self.patterns.iter().rev().find(|pattern| pattern.matches(inside, is_folder))?;
        Some(!last.is_exception)
    }

    /// Whether an absolute path, or any folder above it, is excluded.
    pub(crate) fn covers(&self, path: &str, is_folder: bool) -> bool {
        let above = path.match_indices('/').map(|(end, _)| (&path[..end], true));
        !self.patterns.is_empty()
            && above.chain([(path, is_folder)]).any(|it| self.verdict(it.0, it.1) == Some(true))
    }
}

impl Pattern {
    fn parse(line: &str) -> Result<Self, &'static str> {
        let trimmed = line.trim_end_matches([' ', '\r']);
        let escaped_space = usize::from(trimmed.ends_with('\\') && trimmed.len() < line.len());
        let line = &line[..trimmed.len() + escaped_space];
        let (is_exception, line) = line.strip_prefix('!').map_or((false, line), |it| (true, it));
        let (only_folders, line) = (line.ends_with('/'), line.trim_end_matches('/'));
        let names = line.split('/').filter(|name| !name.is_empty()).map(|name| match name {
            "**" => Ok(Segment::AnyFolders),
            _ => glob::tokens(name, Dialect::Git).collect::<Result<_, _>>().map(Segment::Name),
        });
        let mut segments = names.collect::<Result<Vec<_>, _>>()?;
        match segments.last() {
            None => return Err("it is empty"),
            // `a/**` is what lies in `a`, and not `a` itself.
            Some(Segment::AnyFolders) => segments.push(Segment::Name(vec![Token::AnyText])),
            Some(Segment::Name(_)) => {}
        }
        if !line.contains('/') {
            segments.insert(0, Segment::AnyFolders);
        }
        Ok(Self { segments, is_exception, only_folders })
    }

    fn matches(&self, path: &str, is_folder: bool) -> bool {
        let is_star = |segment: &&Segment| **segment == Segment::AnyFolders;
        (is_folder || !self.only_folders)
            && glob::matches(self.segments.iter(), path.split('/'), is_star, |it, name| {
                it.fits(name)
            })
    }
}

impl Segment {
    fn fits(&self, name: &str) -> bool {
        let Self::Name(tokens) = self else { return true };
        let accepts = |token: &&Token, found: &char| token.accepts(*found);
        glob::matches(tokens.iter(), name.chars(), |it| it.is_any_text(), accepts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_do_to_git() {
        // The patterns, a file that they leave out, and one that they do not.
        let cases = [
            ("*.retry", "a/b.retry", "a/b.retry.yml"),
            ("/site.yml", "site.yml", "a/site.yml"),
            ("a/b", "a/b/c", "x/a/b"),
            ("build/", "x/build/a", "x/build"),
            ("a/*.yml", "a/b.yml", "a/b/c.yml"),
            ("a/**/z", "a/z", "a/bz"),
            ("**/b/c", "x/b/y/b/c", "b/x/c"),
            ("a/**", "a/b/c", "a"),
            ("v[0-9]?", "v1é", "vx1"),
            ("[!a-c]x", "dx", "bx"),
            ("[]-]", "-", "a"),
            ("\\#a\n#b", "#a", "#b"),
            ("a  \r\nb\\ ", "b ", "a "),
            ("roles/*\n!roles/own", "roles/theirs/x", "roles/own/x"),
            ("roles\n!roles/own", "roles/own/x", "own"),
            ("[a\nb", "b", "[a"),
        ];
        for (patterns, left_out, kept) in cases {
            let globs = Globs::of_file("/p", patterns);
            assert!(globs.covers(&format!("/p/{left_out}"), false), "{patterns} {left_out}");
            assert!(!globs.covers(&format!("/p/{kept}"), false), "{patterns} {kept}");
            assert!(!globs.covers(&format!("/pp/{left_out}"), false), "{patterns} {left_out}");
        }
    }

    #[test]
    fn many_stars_take_no_time() {
        let globs = Globs::of_file("/", &format!("{}b", "**/*a*a*a/".repeat(20)));
        assert!(!globs.covers(&"/aaaaaaaaaaaaaaaa".repeat(60), false));
    }
}
