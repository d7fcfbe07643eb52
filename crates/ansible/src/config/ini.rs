//! `ansible.cfg` as Python's configparser reads it.

use flushline_source::{Location, Note, lookalike, unwrapped};
use rustc_hash::FxHashMap;

use super::FILE;

#[derive(Default)]
pub(super) struct Ini(FxHashMap<String, String>);

impl Ini {
    pub(super) fn parse(text: &str) -> Result<Self, Note> {
        let text = unwrapped(text);
        let mut entries = FxHashMap::<String, String>::default();
        let mut section = None;
        // The last key, with its indentation. Lines that are indented further continue its value.
        let mut open: Option<(String, usize)> = None;
        for (number, raw) in (1..).zip(text.lines()) {
            let line = raw.split(" ;").next().unwrap_or(raw).trim();
            let indent = raw.len() - raw.trim_start().len();
            let refuse = |why| lookalike::explain(Location::new(FILE, number).note(why), &text);
            if line.is_empty() || line.starts_with(['#', ';']) {
                continue;
            }
            if let Some((key, _)) = open.as_ref().filter(|open| indent > open.1) {
                entries.entry(key.clone()).or_default().push_str(line);
            } else if let Some((name, _)) = line.strip_prefix('[').and_then(|it| it.split_once(']'))
            {
                (section, open) = (Some(name), None);
            } else {
                let section = section.ok_or_else(|| {
                    refuse("a setting needs a header such as [defaults] above it")
                })?;
                let (key, value) =
                    line.split_once(['=', ':']).ok_or_else(|| refuse("expected key = value"))?;
                let key = format!("{section}.{}", key.trim().to_lowercase());
                entries.insert(key.clone(), value.trim().to_owned());
                open = Some((key, indent));
            }
        }
        Ok(Self(entries))
    }

    pub(super) fn get(&self, section: &str, key: &str) -> Option<&str> {
        self.0.get(&format!("{section}.{key}")).map(|value| value.trim_matches(['"', '\'']))
    }

    pub(super) fn collections_path(&self) -> Option<&str> {
        self.get("defaults", "collections_path").or(self.get("defaults", "collections_paths"))
    }
}
