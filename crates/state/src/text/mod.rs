//! Text with holes for the parts that are unknown.

mod compare;
mod sketch;

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use flushline_guard::{Guard, Logic};
use flushline_jinja::{Part, Unknown, Value, digest, python};
use itertools::Itertools;

pub use sketch::Sketch;

/// Two texts are equal if they have the same known parts and the same unknowns.
#[derive(Clone, Debug)]
pub struct Text {
    /// No known piece is empty, or follows another known piece.
    pieces: Rc<[Piece]>,
    digest: u64,
}

#[derive(Clone, Debug)]
enum Piece {
    Known(Rc<str>),
    Hole(Rc<Unknown>),
    /// One of several texts, under guards that exclude each other.
    Branches(Rc<[(Guard, Text)]>),
}

impl Piece {
    fn digest(&self) -> u64 {
        match self {
            Self::Known(text) => digest(text),
            Self::Hole(unknown) => unknown.id(),
            Self::Branches(branches) => digest(branches),
        }
    }
}

impl Text {
    /// The value as a module receives it. A list or a mapping has one line for each member, so that
    /// the members can be compared one by one.
    pub fn of(value: &Value) -> Self {
        let mut builder = Builder::default();
        builder.value(value);
        builder.finish()
    }

    pub fn join<'a>(texts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut builder = Builder::default();
        texts.into_iter().flat_map(|text| text.pieces.iter()).for_each(|it| builder.piece(it));
        builder.finish()
    }

    /// One of several texts, under guards that exclude each other.
    pub fn one_of(branches: Vec<(Guard, Self)>) -> Self {
        let mut builder = Builder::default();
        builder.piece(&Piece::Branches(branches.into()));
        builder.finish()
    }

    /// The text, if all of it is known.
    pub fn known(&self) -> Option<&str> {
        match &*self.pieces {
            [] => Some(""),
            [Piece::Known(text)] => Some(text),
            _ => None,
        }
    }

    /// A digest of the known parts alone.
    pub(crate) fn outline(&self) -> u64 {
        let known = |piece: &Piece| matches!(piece, Piece::Known(_)).then(|| piece.digest());
        digest(self.pieces.iter().map(known).collect_vec())
    }

    /// A digest of the unknown parts alone.
    pub(crate) fn digest_of_holes(&self) -> u64 {
        let holes = self.pieces.iter().filter(|piece| !matches!(piece, Piece::Known(_)));
        digest(holes.map(Piece::digest).collect_vec())
    }

    /// The text with `{{ label }}` for each hole, and `{{ … }}` for each undecided branch.
    pub fn brief(&self) -> String {
        let word = |piece: &Piece| match piece {
            Piece::Known(text) => text.to_string(),
            Piece::Hole(unknown) => format!("{{{{ {} }}}}", unknown.label()),
            Piece::Branches(_) => "{{ … }}".to_owned(),
        };
        self.pieces.iter().map(word).collect()
    }

    /// The text as a template, with an `if` for the branches that are possible where `context`
    /// holds.
    pub fn spelled(&self, context: Guard, logic: &Logic) -> String {
        let word = |piece: &Piece| match piece {
            Piece::Known(text) => text.to_string(),
            Piece::Hole(unknown) => format!("{{{{ {} }}}}", unknown.label()),
            Piece::Branches(branches) => spell_branches(branches, context, logic),
        };
        self.pieces.iter().map(word).collect()
    }
}

fn spell_branches(branches: &[(Guard, Text)], context: Guard, logic: &Logic) -> String {
    let possible = branches.iter().filter(|it| logic.compatible(it.0, context));
    let possible: Vec<(Guard, String)> = possible
        .map(|(guard, text)| (*guard, text.spelled(logic.and(context, *guard), logic)))
        .collect();
    if let [(_, only)] = &possible[..] {
        return only.clone();
    }
    let has_whole_lines = possible.iter().all(|it| it.1.is_empty() || it.1.ends_with('\n'));
    let end = if has_whole_lines { "\n" } else { "" };
    let mut spelled = String::new();
    for (index, (guard, text)) in possible.iter().filter(|it| !it.1.is_empty()).enumerate() {
        let condition = || logic.describe(logic.within(*guard, context)).unwrap_or("true".into());
        let tag = match index {
            0 => format!("if {}", condition()),
            _ if index + 1 == possible.len() => "else".to_owned(),
            _ => format!("elif {}", condition()),
        };
        spelled += &format!("{{% {tag} %}}{end}{text}");
    }
    if spelled.is_empty() { spelled } else { format!("{spelled}{{% endif %}}{end}") }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Builder { pieces: Vec::new(), known: text.to_owned() }.finish()
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

#[derive(Default)]
struct Builder {
    pieces: Vec<Piece>,
    /// The known text since the last hole.
    known: String,
}

impl Builder {
    fn value(&mut self, value: &Value) {
        match value {
            Value::Text(text) => self.known.push_str(text),
            Value::None | Value::Undefined(_) => {}
            Value::Unknown(unknown) => unknown.pattern().iter().for_each(|it| self.part(it)),
            Value::Choice(options) => self.branches(options),
            Value::List(items) => {
                self.known.push_str("[\n");
                for item in items.iter() {
                    self.value(item);
                    self.known.push('\n');
                }
                self.known.push(']');
            }
            Value::Map(map) => {
                self.known.push_str("{\n");
                let entries = map.iter().map(|(key, it)| (python::str(&key.to_value()), it));
                for (key, member) in entries.sorted_by(|one, other| one.0.cmp(&other.0)) {
                    self.known.extend([&key, ": "]);
                    self.value(member);
                    self.known.push('\n');
                }
                map.rest.iter().for_each(|rest| self.piece(&Piece::Hole(rest.clone())));
                self.known.push('}');
            }
            other => self.known.push_str(&python::str(other)),
        }
    }

    fn part(&mut self, part: &Part) {
        match part {
            Part::Text(text) => self.known.push_str(text),
            Part::Unknown(unknown) => match unknown.options() {
                Some(options) => self.branches(options),
                None => self.piece(&Piece::Hole(unknown.clone())),
            },
        }
    }

    fn branches(&mut self, options: &[(Guard, Value)]) {
        let branches = options.iter().map(|(guard, option)| (*guard, Text::of(option)));
        self.piece(&Piece::Branches(branches.collect()));
    }

    fn piece(&mut self, piece: &Piece) {
        if let Piece::Known(text) = piece {
            return self.known.push_str(text);
        }
        self.end_known();
        self.pieces.push(piece.clone());
    }

    fn end_known(&mut self) {
        if !self.known.is_empty() {
            self.pieces.push(Piece::Known(std::mem::take(&mut self.known).into()));
        }
    }

    fn finish(mut self) -> Text {
        self.end_known();
        let digest = self.pieces.iter().fold(0, |sum, piece| digest((sum, piece.digest())));
        Text { pieces: self.pieces.into(), digest }
    }
}
