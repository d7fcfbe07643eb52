//! The states that edit a part of a file. Only the managed line or block is known, by the pattern
//! or the marker that finds it.

use flushline_jinja::{Value, python};
use flushline_state::{Content, Property, Text, Visit};

use super::Call;

/// The text that finds a line, and what the line is to be. `None` removes it.
type Edit = (Text, Option<Text>);

impl Call<'_> {
    /// Returns false if the state is no editor of lines.
    pub(super) fn edit_lines(&self, visit: &mut Visit<'_>) -> bool {
        let Some(edits) = self.edits() else { return false };
        let path = self.args.path();
        for (key, wanted) in edits {
            visit.edit(&path, Property::edit(&key), &wanted.map_or(Content::Absent, Content::Text));
        }
        true
    }

    fn edits(&self) -> Option<Vec<Edit>> {
        let args = self.args;
        let text = |keys: &[&str]| args.text(keys).unwrap_or_else(|| "".into());
        let sources = self.payload.files.iter().map(|it| it.content.to_text());
        Some(match args.state.calls() {
            // These take several files, which are not followed.
            ("file", _) if args.get(&["sources"]).is_some() => return None,
            ("file", "append" | "prepend") => {
                let chunks = args.words("text");
                let chunks = chunks.iter().map(|it| args.with_holes(it.trim_end_matches('\n')));
                chunks.chain(sources).map(|it| (it.clone(), Some(it))).collect()
            }
            ("file", "replace") => {
                let (pattern, replacement) = (text(&["pattern"]), text(&["repl"]));
                vec![(pattern.clone(), Some(Text::join([&pattern, &" → ".into(), &replacement])))]
            }
            ("file", "line") => {
                let removes = text(&["mode"]).known() == Some("delete");
                vec![(text(&["match", "content"]), (!removes).then(|| text(&["content"])))]
            }
            ("file", "blockreplace") => {
                let collected = self.host.accumulated(args).map(|it| Text::of(&it.into()));
                let parts: Vec<Text> =
                    sources.chain([text(&["content"])]).chain(collected).collect();
                vec![(text(&["marker_start"]), Some(Text::join(&parts)))]
            }
            ("file", function @ ("comment" | "uncomment")) => {
                let (regex, verb) = (text(&["regex"]), Text::from(&*format!("{function} ")));
                vec![(regex.clone(), Some(Text::join([&verb, &regex])))]
            }
            ("file", "keyvalue") => match args.get(&["key_values"]) {
                Some(pairs) => self.settings("", pairs)?,
                None => vec![setting(text(&["key"]), &text(&["value"]))],
            },
            // With `strict`, an option that is dropped from the state goes from the file too.
            ("ini", "options_present") if !args.is_on("strict") => {
                self.settings("", args.get(&["sections"])?)?
            }
            _ => return None,
        })
    }

    /// One edit for each key of a mapping. A mapping inside it is a section.
    fn settings(&self, section: &str, pairs: &Value) -> Option<Vec<Edit>> {
        let mut edits = Vec::new();
        for (key, value) in pairs.closed_map().ok()?.iter() {
            let key = python::str(&key.to_value());
            match value {
                Value::Map(_) => edits.extend(self.settings(&format!("[{key}] "), value)?),
                _ => {
                    let key = self.args.with_holes(&format!("{section}{key}"));
                    edits.push(setting(key, &self.args.text_of(value)));
                }
            }
        }
        Some(edits)
    }
}

fn setting(key: Text, value: &Text) -> Edit {
    let line = Text::join([&key, &" = ".into(), value]);
    (key, Some(line))
}
