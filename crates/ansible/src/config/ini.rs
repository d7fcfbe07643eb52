//! `ansible.cfg` as Python's configparser reads it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use flushline_source::{Location, Note, lookalike};

use super::sources::Key;

/// Each value with its line, by section and key.
#[derive(Default)]
pub(super) struct Ini(BTreeMap<(String, String), (String, u32)>);

impl Ini {
    pub(super) fn parse(text: &str, file: &str) -> Result<Self, Note> {
        let text = text.trim_start_matches('\u{feff}');
        let mut entries = Self::default().0;
        let (mut section, mut sections) = (None, BTreeSet::new());
        // The last key, with its indentation. Lines that are indented further continue its value.
        let mut open: Option<((String, String), usize)> = None;
        for (number, raw) in (1..).zip(text.lines()) {
            let line = raw.split(" ;").next().unwrap_or(raw).trim();
            let indent = raw.len() - raw.trim_start().len();
            let refuse =
                |why: &str| lookalike::explain(Location::new(file, number).note(why), text);
            if line.is_empty() || line.starts_with(['#', ';']) {
                continue;
            }
            if let Some((key, _)) = open.as_ref().filter(|open| indent > open.1) {
                entries.entry(key.clone()).or_default().0.push_str(line);
            } else if let Some((name, _)) = line.strip_prefix('[').and_then(|it| it.split_once(']'))
            {
                if !sections.insert(name) {
                    return Err(refuse(&format!("the section [{name}] appears twice")));
                }
                (section, open) = (Some(name), None);
            } else {
                let section = section.ok_or_else(|| {
                    refuse("a setting needs a header such as [defaults] above it")
                })?;
                let (key, value) =
                    line.split_once(['=', ':']).ok_or_else(|| refuse("expected key = value"))?;
                let key = (section.to_owned(), key.trim().to_lowercase());
                if let Some((_, first)) =
                    entries.insert(key.clone(), (value.trim().to_owned(), number))
                {
                    return Err(refuse(&format!("'{}' is already set on line {first}", key.1)));
                }
                open = Some((key, indent));
            }
        }
        Ok(Self(entries))
    }

    /// The value of a setting, and its line.
    pub(super) fn find(&self, key: Key) -> Option<(&str, u32)> {
        let mut entries = key.entries.iter();
        let (value, line) = entries.find_map(|it| self.0.get(&(it.0.into(), it.1.into())))?;
        Some((value.trim_matches(['"', '\'']), *line))
    }

    pub(super) fn set(&mut self, (section, key): (&str, &str), value: String) {
        self.0.insert((section.into(), key.into()), (value, 1));
    }
}

impl fmt::Display for Ini {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut open = None;
        for ((section, key), (value, _)) in &self.0 {
            if open.replace(section) != Some(section) {
                writeln!(f, "[{section}]")?;
            }
            writeln!(f, "{key} = {}", value.replace(['\n', '\r'], " "))?;
        }
        Ok(())
    }
}
