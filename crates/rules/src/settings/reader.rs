//! Reads the nodes of a settings file. It keeps the source lines, which show what parsing loses.

use flushline_source::yaml::{Kind, Node};
use flushline_source::{Location, Note};

use super::choose;

pub struct SettingsReader<'a> {
    file: &'a str,
    lines: Vec<&'a str>,
}

impl<'a> SettingsReader<'a> {
    pub fn new(file: &'a str, text: &'a str) -> Self {
        Self { file, lines: text.lines().collect() }
    }

    pub fn place(&self, node: &Node) -> Location {
        Location::new(self.file, node.line)
    }

    pub fn mistake(&self, node: &Node, text: String) -> Note {
        self.place(node).note(text)
    }

    pub fn line(&self, number: u32) -> &str {
        self.lines.get((number as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }

    pub fn choice<T: Copy>(
        &self,
        node: &Node,
        noun: &str,
        choices: &[(&str, T)],
    ) -> Result<T, Note> {
        choose(noun, word(node).trim(), choices).map_err(|text| self.mistake(node, text))
    }

    pub fn mapping<'n>(
        &self,
        node: &'n Node,
        name: &str,
        example: &str,
    ) -> Result<&'n [(Node, Node)], Note> {
        let entries = node.as_map().or(node.is_null().then_some(&[])).ok_or_else(|| {
            let found = node.describe();
            self.mistake(node, format!("{name} must be a mapping such as `{example}`, not {found}"))
        })?;
        // The parser keeps only the last of two equal keys, which would silently drop settings.
        for (key, _) in entries {
            // The dash of a list item takes the place of the indentation that its other keys have.
            let head = |number| Some(self.line(number).split_once(':')?.0.replacen("- ", "  ", 1));
            let own = head(key.line).filter(|head| head.trim() == word(key));
            if let Some(first) = (node.line..key.line).find(|it| own.is_some() && head(*it) == own)
            {
                let text = format!("{} is already set on line {first}", word(key));
                return Err(self.mistake(key, text));
            }
        }
        Ok(entries)
    }

    /// A value as it was typed, because YAML reads 2.20 as the number 2.2.
    pub fn as_typed(&self, key: &Node, value: &Node) -> String {
        let Kind::Float(number) = value.kind else { return word(value).trim().to_owned() };
        let line = self.line(value.line);
        let rest = line.split_once(&word(key)).filter(|_| key.line == value.line).map(|it| it.1);
        let mut numbers = rest.unwrap_or(line).split(|c: char| !c.is_ascii_digit() && c != '.');
        numbers.find(|text| text.parse() == Ok(number)).map_or_else(|| word(value), str::to_owned)
    }
}

pub fn word(node: &Node) -> String {
    node.to_text().unwrap_or_default()
}
