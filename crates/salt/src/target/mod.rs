//! Expressions that pick minions.

mod alternatives;
mod matching;

use std::iter::Peekable;
use std::str::SplitWhitespace;

use flushline_jinja::{Value, python};
use flushline_source::Location;
use flushline_trace::states::GrainValue;

use crate::render::has_placeholder;
use crate::tree::is_glob;
use crate::world::World;

const MAX_DEPTH: usize = 40;

/// Its texts may hold placeholders.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Id(String, Syntax),
    /// A test such as `roles:web` of the grains or the pillar.
    Data(&'static str, String, Syntax),
    /// A node group, an address range or the like.
    Opaque(String),
    Not(Box<Target>),
    All(Vec<Target>),
    Any(Vec<Target>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    Glob,
    Regex,
}

impl Target {
    /// From the value of `tgt`, which may be a list.
    pub(crate) fn of(value: &Value, kind: &str) -> Self {
        match value {
            Value::List(words) if kind == "compound" => {
                Self::read(&words.iter().map(python::str).collect::<Vec<_>>().join(" "), kind)
            }
            Value::List(ids) => {
                Self::Any(ids.iter().map(|id| Self::read(&python::str(id), "glob")).collect())
            }
            _ => Self::read(&python::str(value), kind),
        }
    }

    /// An expression that Salt cannot read matches nobody.
    pub(crate) fn read(text: &str, kind: &str) -> Self {
        match kind {
            "glob" => Self::Id(text.into(), Syntax::Glob),
            "pcre" => Self::Id(text.into(), Syntax::Regex),
            "list" => Self::Any(text.split(',').map(|id| Self::read(id.trim(), "glob")).collect()),
            "grain" => Self::Data("grains", text.into(), Syntax::Glob),
            "grain_pcre" => Self::Data("grains", text.into(), Syntax::Regex),
            "pillar" | "pillar_exact" => Self::Data("pillar", text.into(), Syntax::Glob),
            "pillar_pcre" => Self::Data("pillar", text.into(), Syntax::Regex),
            "compound" => {
                let mut words = text.split_whitespace().peekable();
                any(&mut words, 0)
                    .filter(|_| words.next().is_none())
                    .unwrap_or(Self::Any(Vec::new()))
            }
            _ => Self::Opaque(format!("{kind}:{text}")),
        }
    }

    /// The single tests, each with whether it stands under an even number of `not`.
    fn leaves(&self, is_positive: bool) -> Vec<(&Self, bool)> {
        match self {
            Self::Not(inner) => inner.leaves(!is_positive),
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().flat_map(|it| it.leaves(is_positive)).collect()
            }
            _ => vec![(self, is_positive)],
        }
    }

    fn globs(&self) -> impl Iterator<Item = &str> {
        self.leaves(true).into_iter().filter_map(|leaf| match leaf {
            (Self::Id(glob, Syntax::Glob), true) => Some(glob.as_str()),
            _ => None,
        })
    }

    /// The minions that it asks for by name.
    pub(crate) fn named_ids(&self) -> impl Iterator<Item = &str> {
        self.globs().filter(|glob| !is_glob(glob) && !glob.is_empty())
    }

    /// IDs that fit its globs.
    pub(crate) fn sample_ids(&self) -> impl Iterator<Item = String> {
        let simple =
            self.globs().filter(|glob| !glob.contains(['[', '\'', '\\']) && !has_placeholder(glob));
        simple.map(|glob| glob.replace(['*', '?'], "1"))
    }

    /// The globs on the ID that match their own text.
    pub(crate) fn plain_globs(&self) -> impl Iterator<Item = &str> {
        self.globs().filter(|glob| !glob.contains('[') && !has_placeholder(glob))
    }

    /// Whether it asks about the minion's ID.
    pub(crate) fn is_by_id(&self) -> bool {
        self.leaves(true).iter().any(|it| matches!(it.0, Self::Id(..)))
    }

    /// Each grain that it asks about, with the values that would match, where those can be listed,
    /// whether it wants them, and whether a longer value would match too.
    fn grain_values(&self) -> impl Iterator<Item = (&str, Vec<String>, bool, bool)> {
        self.leaves(true).into_iter().filter_map(|(leaf, is_positive)| {
            let Self::Data("grains", test, syntax) = leaf else { return None };
            let (key, pattern) = test.rsplit_once(':').filter(|_| !has_placeholder(test))?;
            Some((
                key,
                alternatives::of(pattern, *syntax)?,
                is_positive,
                *syntax == Syntax::Regex && !pattern.ends_with('$'),
            ))
        })
    }

    /// A short name for the minions that it selects, used in the IDs of stand-ins.
    pub(crate) fn short_name(&self) -> String {
        let values = self.grain_values().filter(|it| it.2).filter_map(|it| it.1.into_iter().next());
        let stem = || {
            self.globs()
                .map(|it| it.replace(|c: char| !c.is_alphanumeric(), ""))
                .find(|it| !it.is_empty())
        };
        values
            .filter(|it| !it.eq_ignore_ascii_case("true"))
            .last()
            .or_else(stem)
            .unwrap_or_else(|| "minion".into())
    }

    pub(crate) fn note_grains(&self, world: &World<'_>, at: &Location) {
        self.note_grains_of(world, at, at);
    }

    pub(crate) fn note_grains_of(&self, world: &World<'_>, owner: &Location, at: &Location) {
        for (key, values, _, is_prefix) in self.grain_values().filter(|_| world.mode.is_some()) {
            let asked = |value: String| GrainValue {
                key: key.into(),
                value: value.into(),
                at: at.clone(),
                owner: owner.clone(),
                is_asked: true,
                is_prefix,
            };
            world.notes.grains.borrow_mut().extend(values.into_iter().map(asked));
        }
    }
}

type Words<'t> = Peekable<SplitWhitespace<'t>>;

fn any(words: &mut Words<'_>, depth: usize) -> Option<Target> {
    let mut parts = vec![all(words, depth)?];
    while words.next_if_eq(&"or").is_some() {
        parts.push(all(words, depth)?);
    }
    Some(Target::Any(parts))
}

/// Salt reads `a not b` as `a and not b`.
fn all(words: &mut Words<'_>, depth: usize) -> Option<Target> {
    let mut parts = vec![single(words, depth)?];
    while words.next_if_eq(&"and").is_some() || words.peek() == Some(&"not") {
        parts.push(single(words, depth)?);
    }
    Some(Target::All(parts))
}

fn single(words: &mut Words<'_>, depth: usize) -> Option<Target> {
    let word = words.next().filter(|_| depth < MAX_DEPTH)?;
    let (kind, text) = match word.split_once('@') {
        Some(("G", text)) => ("grain", text),
        Some(("P", text)) => ("grain_pcre", text),
        Some(("I", text)) => ("pillar", text),
        Some(("J", text)) => ("pillar_pcre", text),
        Some(("L", text)) => ("list", text),
        Some(("E", text)) => ("pcre", text),
        Some(("N", text)) => ("nodegroup", text),
        Some(("S", text)) => ("ipcidr", text),
        Some(("R", text)) => ("range", text),
        _ => ("glob", word),
    };
    match word {
        "not" => Some(Target::Not(single(words, depth + 1)?.into())),
        "(" => any(words, depth + 1).filter(|_| words.next() == Some(")")),
        ")" | "and" | "or" => None,
        _ => Some(Target::read(text, kind)),
    }
}
