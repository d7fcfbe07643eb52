//! Reads what is not YAML into parts: INI files, `key=value` words, and any other text.

use flushline_ansible::expand_hosts;
use flushline_check::Config;
use flushline_source::words::among;

use super::{Id, ProjectTree, Purpose, Scalar, Shape, Syntax};
use crate::vocabulary::{COMMAND_OPTIONS, READ_ARGUMENTS};
use crate::words::is_engine_word;

/// What a line of words is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sentence {
    Command,
    Control,
    Arguments {
        are_read: bool,
    },
    Variables,
    /// Text of an unknown format.
    Text,
}

impl ProjectTree {
    pub(super) fn read_words(&mut self, parent: Id, text: &str, sentence: Sentence) {
        let line = self.parts[parent].lines[1];
        let script: String;
        let text = if sentence == Sentence::Command {
            script =
                text.split_inclusive('\n').filter(|it| !it.trim_start().starts_with('#')).collect();
            &script
        } else {
            text
        };
        let mut is_in_comment = false;
        for (space, word) in words(text) {
            let has_comments = matches!(sentence, Sentence::Command | Sentence::Text);
            is_in_comment &= !space.contains('\n');
            is_in_comment |= has_comments && !space.is_empty() && word.starts_with('#');
            // Jinja runs even in a comment, and a quote may have joined the next line to it.
            if is_in_comment && !word.contains(['{', '\n']) {
                continue;
            }
            let pair = word.split_once('=').filter(|(name, _)| match sentence {
                Sentence::Text => false,
                Sentence::Command => among(name, COMMAND_OPTIONS),
                _ => {
                    !name.is_empty()
                        && name.chars().all(|it| it.is_alphanumeric() || "_-.".contains(it))
                }
            });
            let role = match (sentence, pair) {
                _ if word.is_empty() => Purpose::Frame,
                (Sentence::Control, None) => Purpose::Frame,
                (Sentence::Variables, Some(_)) => Purpose::Variable,
                (Sentence::Arguments { are_read: false }, Some((name, _)))
                    if !among(name, READ_ARGUMENTS) =>
                {
                    Purpose::Unread
                }
                _ => Purpose::Read,
            };
            let value = pair.map_or(word, |pair| pair.1);
            let key = Scalar::text([space, &word[..word.len() - value.len()]].concat());
            self.add(Some(parent), line, Some(key), Shape::Scalar(Scalar::text(value)), role);
        }
    }

    pub(super) fn read_inventory(&mut self, text: &str) {
        let root = self.add(None, 1, None, Shape::Lines, Purpose::Frame);
        let (mut section, mut kind) = (root, "");
        for (number, line) in significant(text).map(|(number, line)| (number, line.trim())) {
            let header = line.strip_prefix('[').and_then(|it| it.split_once(']'));
            let header = header.filter(|it| it.1.is_empty() || it.1.trim_start().starts_with('#'));
            if let Some((name, _)) = header {
                kind = name.split_once(':').map_or("", |it| it.1);
                section = self.add_section(root, number, name, Purpose::Group);
            } else if kind == "vars" {
                self.add_assignment(section, number, line, Purpose::Variable);
            } else {
                let words = words(line);
                let mut words = words.iter().take_while(|it| !it.1.starts_with('#'));
                let name = words.next().map_or("", |it| it.1);
                let rest: String = words.flat_map(|it| [it.0, it.1]).collect();
                let role = if kind.is_empty() { Purpose::Host } else { Purpose::Group };
                for name in expand_hosts(name) {
                    let key = Some(Scalar::text(name));
                    let id = self.add(Some(section), number, key, Shape::Words, role);
                    self.read_words(id, &rest, Sentence::Variables);
                }
            }
        }
    }

    pub(super) fn read_settings(&mut self, text: &str) {
        let root = self.add(None, 1, None, Shape::Lines, Purpose::Frame);
        let (mut section, mut open) = (root, None);
        for (number, raw) in significant(text) {
            let line = raw.split(" ;").next().unwrap_or(raw).trim();
            let indent = raw.len() - raw.trim_start().len();
            if open.is_some_and(|open| indent > open) {
                if let Some(Shape::Scalar(value)) = self.parts.last_mut().map(|it| &mut it.shape) {
                    value.text.push_str(line);
                }
            } else if let Some((name, _)) = line.strip_prefix('[').and_then(|it| it.split_once(']'))
            {
                let is_read = among(name, "defaults inventory privilege_escalation tags");
                let role = if is_read { Purpose::Frame } else { Purpose::Dropped };
                (section, open) = (self.add_section(root, number, name, role), None);
            } else {
                let (name, value) = line.split_once(['=', ':']).unwrap_or(("", line));
                let is_read = is_engine_word(&name.trim().to_lowercase());
                let role = if is_read { Purpose::Frame } else { Purpose::Dropped };
                self.add_assignment(section, number, &format!("{name}={value}"), role);
                open = Some(indent);
            }
        }
    }

    /// Indented lines become children of the line above them, so that whole blocks can be cut.
    pub(super) fn read_text(&mut self, text: &str) {
        let root = self.add(None, 1, None, Shape::Lines, Purpose::Unread);
        if text.starts_with("#!") {
            self.add(Some(root), 1, None, Shape::Scalar(Scalar::text("#!")), Purpose::Frame);
        }
        let mut open: Vec<(usize, Id)> = Vec::new();
        for (number, line) in significant(&without_jinja_comments(text)) {
            const MAX_DEPTH: usize = 32;
            let indent = line.len() - line.trim_start().len();
            open.retain(|it| it.0 < indent);
            open.truncate(MAX_DEPTH);
            let parent = open.last().map_or(root, |it| it.1);
            let block = self.add(Some(parent), number, None, Shape::Lines, Purpose::Read);
            let words = self.add(Some(block), number, None, Shape::Words, Purpose::Frame);
            self.read_words(words, line, Sentence::Text);
            open.push((indent, block));
        }
    }

    fn add_section(&mut self, root: Id, line: u32, name: &str, role: Purpose) -> Id {
        self.add(Some(root), line, Some(Scalar::text(format!("[{name}]"))), Shape::Lines, role)
    }

    fn add_assignment(&mut self, section: Id, number: u32, line: &str, role: Purpose) {
        let value = line.split_once('=').map_or(line, |it| it.1).trim_start();
        let key = Scalar::text(&line[..line.len() - value.len()]);
        self.add(Some(section), number, Some(key), Shape::Scalar(Scalar::text(value)), role);
    }

    /// Counts the comments of the last document, and keeps those that silence a rule.
    pub(super) fn note_comments(&mut self, source: &str) {
        let Some(document) = self.documents.last() else { return };
        let is_ini = document.syntax == Syntax::Ini;
        let has_comment = |line: &&str| {
            let line = line.trim_start();
            line.starts_with('#')
                || line.contains(" #")
                || line.contains("{#")
                || (is_ini && line.starts_with(';'))
        };
        let count = |text: &str| text.lines().filter(has_comment).count();
        let comments = count(source).saturating_sub(count(&self.text(document.root)));
        let directives = (1..).zip(source.lines()).filter_map(|(number, line)| {
            let (_, rest) = line.split_once('#')?.1.split_once("flushline:")?;
            let list = rest.trim_start().strip_prefix("ignore")?.trim_start().strip_prefix('[')?;
            let names = list.split_once(']')?.0.split(',');
            let rules: Vec<_> =
                names.filter_map(|it| Some(Config::rule(it.trim()).ok()?.name)).collect();
            Some((number, format!("  # flushline: ignore[{}]", rules.join(", "))))
        });
        if let Some(document) = self.documents.last_mut() {
            document.directives.extend(directives.filter(|_| !is_ini));
            document.comments = comments.saturating_sub(document.directives.len());
        }
    }
}

/// The lines that are neither blank nor comments, with their numbers.
fn significant(text: &str) -> impl Iterator<Item = (u32, &str)> {
    (1..).zip(text.lines()).filter(|it| it.1.trim_start().starts_with(|it| it != '#' && it != ';'))
}

/// Keeps the line breaks, so that nothing moves.
pub(crate) fn without_jinja_comments(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some((before, rest)) = text.split_once("{#") {
        let Some((comment, after)) = rest.split_once("#}") else { break };
        kept.push_str(before);
        kept.extend(comment.matches('\n'));
        text = after;
    }
    kept + text
}

/// Each word with the white space before it. Quotes and Jinja's braces hold a word together.
fn words(text: &str) -> Vec<(&str, &str)> {
    let (mut words, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let (space, tail) = rest.split_at(rest.len() - rest.trim_start().len());
        let (mut depth, mut quote, mut previous) = (0u32, None, ' ');
        let end = tail.find(|it: char| {
            match (std::mem::replace(&mut previous, it), it) {
                ('\\', '"' | '\'') => {}
                (_, '"' | '\'') if quote.is_none_or(|open| open == it) => {
                    quote = quote.xor(Some(it))
                }
                ('{', '{' | '%') if quote.is_none() => depth += 1,
                ('}' | '%', '}') if quote.is_none() => depth = depth.saturating_sub(1),
                _ => {}
            }
            it.is_whitespace() && depth == 0 && quote.is_none()
        });
        let word;
        (word, rest) = tail.split_at(end.unwrap_or(tail.len()));
        words.push((space, word));
    }
    words
}
