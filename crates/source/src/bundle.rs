//! Many files in one text, each under a `-- path --` line.

use crate::MemoryFiles;

/// A text split at its headers.
#[derive(Debug, PartialEq, Eq)]
pub struct Bundle<'a> {
    /// The text before the first header.
    pub preamble: &'a str,
    pub files: Vec<(&'a str, &'a str)>,
}

impl<'a> Bundle<'a> {
    /// Splits at `-- path --` lines, or at the `==> path <==` that `tail -n+1` writes.
    pub fn parse(text: &'a str) -> Option<Self> {
        Self::split(text, |line| {
            let path = between(line, "-- ", " --").or_else(|| between(line, "==> ", " <=="))?;
            Some(path.trim()).filter(|path| !path.is_empty())
        })
    }

    /// Splits at comments that hold only a path, such as `# handlers/main.yml`, which is how blog
    /// posts quote roles. The text needs at least two such comments.
    pub fn parse_commented(text: &'a str) -> Option<Self> {
        let bundle = Self::split(text, |line| {
            let comment = line.strip_prefix('#')?.trim();
            let path = comment.strip_prefix("file:").map_or(comment, str::trim);
            let is_yaml = path.ends_with(".yml") || path.ends_with(".yaml");
            (is_yaml && !path.contains([' ', ':'])).then_some(path)
        })?;
        let only_markers = bundle.preamble.lines().all(|line| matches!(line.trim(), "" | "---"));
        (bundle.files.len() > 1 && only_markers).then_some(bundle)
    }

    fn split(text: &'a str, header: impl Fn(&'a str) -> Option<&'a str>) -> Option<Self> {
        let mut headers = Vec::new();
        let mut offset = 0;
        for line in text.split_inclusive('\n') {
            if let Some(path) = header(line.trim_end()) {
                headers.push((path, offset, offset + line.len()));
            }
            offset += line.len();
        }
        let preamble = &text[..headers.first()?.1];
        let ends = headers.iter().skip(1).map(|next| next.1).chain([text.len()]);
        let files = headers.iter().zip(ends).map(|(&(path, _, at), end)| (path, &text[at..end]));
        Some(Self { preamble, files: files.collect() })
    }

    /// The first path that appears twice, if any. One of its two texts would be lost.
    pub fn repeated_path(&self) -> Option<&'a str> {
        let mut seen = rustc_hash::FxHashSet::default();
        self.files.iter().map(|file| file.0).find(|path| !seen.insert(crate::path::normalize(path)))
    }

    pub fn to_files(&self) -> MemoryFiles {
        self.files.iter().copied().collect()
    }
}

fn between<'a>(line: &'a str, opening: &str, closing: &str) -> Option<&'a str> {
    line.strip_prefix(opening)?.strip_suffix(closing)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_at_headers() {
        let bundle = Bundle::parse("about\n-- a.yml --\r\n---\n- x\n==> b/c <==\n-- d --").unwrap();
        assert_eq!(bundle.preamble, "about\n");
        assert_eq!(bundle.files, [("a.yml", "---\n- x\n"), ("b/c", ""), ("d", "")]);
        assert_eq!(Bundle::parse("---\n- x\n--  --\n"), None);
    }

    #[test]
    fn comments_split_only_when_they_head_every_part() {
        let role = "---\n# tasks/main.yml\n- a\n# handlers/main.yml\n- b\n";
        assert_eq!(Bundle::parse_commented(role).unwrap().files.len(), 2);
        assert_eq!(Bundle::parse_commented("# tasks/main.yml\n- a\n"), None);
        assert_eq!(Bundle::parse_commented("- a\n# b.yml\n- b\n# c.yml\n- c\n"), None);
    }
}
