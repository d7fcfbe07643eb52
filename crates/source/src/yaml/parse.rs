//! Builds the data tree from granit-parser's events.

use std::rc::Rc;

use granit_parser::{Event, Options, Parser, ScalarStyle, Tag, options};
use rustc_hash::{FxHashMap, FxHashSet};

use super::advice::advice;
use super::{Error, Kind, Node, scalar};

/// Aliases share memory, but code that walks the tree visits every use of one.
const MAX_EXPANDED_NODES: usize = 2_000_000;
pub(super) const MAX_DEPTH: usize = 100;

/// Reads the one document of `text`. An empty text gives null.
pub fn parse(text: &str) -> Result<Node, Error> {
    read(text, Builder::default())
}

/// Like [`parse`], but a duplicate key is an error, and no number is octal.
pub fn parse_restricted(text: &str) -> Result<Node, Error> {
    read(text, Builder { is_restricted: true, ..Builder::default() })
}

fn read(text: &str, builder: Builder) -> Result<Node, Error> {
    let text = text.trim_start_matches('\u{feff}');
    build(text, builder).map_err(|Error { line, message }| {
        let line = line.clamp(1, text.lines().count().max(1) as u32);
        let is_limit = [too_deep(), too_large()].contains(&message);
        match advice(text, line).filter(|_| !is_limit) {
            Some((line, advice)) => Error { line, message: format!("{message} ({advice})") },
            None => Error { line, message },
        }
    })
}

pub(super) fn parser_options() -> Options {
    options! {
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
        emit_anchor_events: true,
    }
}

fn build(text: &str, mut builder: Builder) -> Result<Node, Error> {
    for event in Parser::new_from_str_with_options(text, parser_options()) {
        let (event, span) = event.map_err(|error| {
            // The parser reads ahead, so it can reach its own depth limit before we reach ours.
            let message = Some(error.info()).filter(|it| !it.contains("recursion limit"));
            Error { line: error.marker().line() as u32, message: message.unwrap_or_else(too_deep) }
        })?;
        let line = span.start.line() as u32;
        if matches!(event, Event::MappingEnd { .. }) && builder.is_restricted {
            builder.open.last().map_or(Ok(()), |open| refuse_repeats(&open.children))?;
        }
        builder.take(event, line).map_err(|message| Error { line, message })?;
    }
    Ok(builder.root.unwrap_or(Node { line: 1, kind: Kind::Null, is_plain: true }))
}

#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    anchors: FxHashMap<usize, Measured>,
    root: Option<Node>,
    is_restricted: bool,
}

/// A finished node, with its size and depth after expanding aliases.
#[derive(Clone)]
struct Measured {
    node: Node,
    size: usize,
    depth: usize,
}

/// A list or mapping whose end has not come yet.
struct Open {
    line: u32,
    anchor: usize,
    verbatim: bool,
    children: Vec<Node>,
    size: usize,
    depth: usize,
}

impl Builder {
    fn take(&mut self, event: Event<'_>, line: u32) -> Result<(), String> {
        match event {
            Event::DocumentStart { .. } if self.root.is_some() => {
                Err("a second YAML document starts here, and a file may hold only one".into())
            }
            // This event follows the start of the node that carries the anchor.
            Event::Anchor { anchor_id, .. } => {
                if let Some(open) = self.open.last_mut().filter(|open| open.anchor == anchor_id) {
                    open.line = line;
                }
                Ok(())
            }
            Event::Alias { anchor_id, .. } => {
                let target = self.anchors.get(&anchor_id).cloned();
                self.add(target.ok_or("this alias is inside the node that it refers to")?, 0)
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let kind = self.scalar(&value, style, tag.as_deref())?;
                let is_plain = style.is_plain() && tag.is_none();
                let node = Node { line, kind, is_plain };
                self.add(Measured { node, size: 1, depth: 0 }, anchor_id)
            }
            Event::SequenceStart { anchor_id, tag, .. }
            | Event::MappingStart { anchor_id, tag, .. } => {
                if self.open.len() == MAX_DEPTH {
                    return Err(too_deep());
                }
                self.open.push(Open {
                    line,
                    anchor: anchor_id,
                    verbatim: self.is_verbatim() || tag.is_some_and(|tag| tag.suffix() == "unsafe"),
                    children: Vec::new(),
                    size: 1,
                    depth: 1,
                });
                Ok(())
            }
            Event::SequenceEnd { .. } => self.close(|items| Ok(Kind::List(items.into()))),
            Event::MappingEnd { .. } => self.close(mapping),
            _ => Ok(()),
        }
    }

    fn is_verbatim(&self) -> bool {
        self.open.last().is_some_and(|open| open.verbatim)
    }

    fn scalar(&self, text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Kind, String> {
        let kind = match tag.map(Tag::suffix) {
            None if matches!(style, ScalarStyle::Plain { .. }) => scalar::resolve(text),
            Some("int" | "bool" | "null") => scalar::resolve(text),
            Some("float") => text.parse().map_or_else(|_| scalar::resolve(text), Kind::Float),
            Some("unsafe") => Kind::Verbatim(text.into()),
            Some("vault" | "vault-encrypted") => Kind::Encrypted(text.into()),
            None | Some("" | "!" | "str" | "binary" | "timestamp" | "python/unicode") => {
                Kind::Text(text.into())
            }
            Some(other) => {
                return Err(format!("!{other} is read as an unknown tag; quote the value"));
            }
        };
        Ok(match kind {
            Kind::Text(text) if self.is_verbatim() => Kind::Verbatim(text),
            Kind::Int(number) if self.is_restricted => Kind::Int(text.parse().unwrap_or(number)),
            other => other,
        })
    }

    fn close(&mut self, kind: fn(Vec<Node>) -> Result<Kind, String>) -> Result<(), String> {
        let Some(Open { line, anchor, children, size, depth, .. }) = self.open.pop() else {
            return Ok(());
        };
        let node = Node { line, kind: kind(children)?, is_plain: false };
        self.add(Measured { node, size, depth }, anchor)
    }

    fn add(&mut self, measured: Measured, anchor: usize) -> Result<(), String> {
        if anchor != 0 {
            self.anchors.insert(anchor, measured.clone());
        }
        let Some(parent) = self.open.last_mut() else {
            self.root = Some(measured.node);
            return Ok(());
        };
        parent.children.push(measured.node);
        parent.size += measured.size;
        parent.depth = parent.depth.max(measured.depth + 1);
        if parent.size > MAX_EXPANDED_NODES {
            return Err(too_large());
        }
        if parent.depth > MAX_DEPTH {
            return Err(too_deep());
        }
        Ok(())
    }
}

fn too_large() -> String {
    format!("the file has over {MAX_EXPANDED_NODES} nodes, with any aliases written out")
}

pub(super) fn too_deep() -> String {
    format!("the file is nested more than {MAX_DEPTH} levels deep")
}

fn refuse_repeats(children: &[Node]) -> Result<(), Error> {
    let mut seen = FxHashSet::<Rc<str>>::default();
    for key in children.iter().step_by(2) {
        if let Kind::Text(text) = &key.kind
            && &**text != "<<"
            && !seen.insert(text.clone())
        {
            return Err(Error {
                line: key.line,
                message: format!("the key '{text}' appears twice"),
            });
        }
    }
    Ok(())
}

/// Pairs keys with values. Own keys override merged ones, and the last duplicate key wins.
fn mapping(children: Vec<Node>) -> Result<Kind, String> {
    let mut merged = Vec::new();
    let mut own = Vec::with_capacity(children.len() / 2);
    let mut children = children.into_iter();
    while let (Some(key), Some(value)) = (children.next(), children.next()) {
        if matches!(key.kind, Kind::Map(_) | Kind::List(_)) {
            return Err(format!("{} cannot be a key", key.describe()));
        }
        if key.as_text() == Some("<<") {
            for source in value.one_or_many().iter().rev() {
                merged.extend_from_slice(source.as_map().ok_or("<< merges only mappings")?);
            }
        } else {
            own.push((key, value));
        }
    }
    let mut places = FxHashMap::<Rc<str>, usize>::default();
    let mut entries: Vec<(Node, Node)> = Vec::with_capacity(own.len());
    for (key, value) in merged.into_iter().chain(own) {
        let spelling = match &key.kind {
            Kind::Text(text) | Kind::Verbatim(text) => text.clone(),
            other => format!("\0{other:?}").into(),
        };
        let place = *places.entry(spelling).or_insert(entries.len());
        match entries.get_mut(place) {
            Some(entry) => *entry = (key, value),
            None => entries.push((key, value)),
        }
    }
    Ok(Kind::Map(entries.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> String {
        let Error { line, message } = parse(text).unwrap_err();
        format!("{line}: {message}")
    }

    #[test]
    fn an_alias_has_the_line_of_its_anchor() {
        let root = parse("- a: 1\n- &x\n  b: 2\n- *x\n- <<: *x\n  b: 3\n").unwrap();
        let items = root.as_list().unwrap();
        assert_eq!(items.iter().map(|item| item.line).collect::<Vec<_>>(), [1, 2, 2, 5]);
        assert_eq!(items[3].get("b").unwrap().kind, Kind::Int(3));
    }

    #[test]
    fn errors_name_the_mistake() {
        assert!(error("a:\n\tb: 1\n").contains("tab"));
        assert!(error("a: 1\nb: {{ x }}\n").starts_with("2: "));
        assert!(error("a: 1\nb: {{ x }}\n").contains("must be quoted"));
        assert!(error("a: 1\nb: echo a: b\n").contains("colon"));
        assert!(error("a: 1\n---\nb: 2\n").starts_with("2: a second YAML document"));
    }

    #[test]
    fn alias_bombs_are_refused() {
        let mut text = String::from("k0: &k0 [x, x]\n");
        for level in 1..40 {
            text += &format!("k{level}: &k{level} [*k{0}, *k{0}]\n", level - 1);
        }
        assert!(error(&text).contains("aliases written out"));
    }
}
