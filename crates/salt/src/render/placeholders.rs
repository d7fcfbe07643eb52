//! What an unknown prints as: a word that YAML reads as text wherever it stands.

use std::cell::RefCell;
use std::rc::Rc;

use flushline_jinja::{Part, Unknown, Value};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

/// Characters for private use, with the unknown's number between them.
const OPEN: char = '\u{e000}';
const CLOSE: char = '\u{e001}';

#[derive(Default)]
pub(crate) struct Placeholders {
    /// By fingerprint, each with a label that no other has.
    unknowns: RefCell<IndexMap<u64, (Value, String)>>,
    namesakes: RefCell<FxHashMap<String, usize>>,
    /// Whether an unknown's number is its fingerprint, and not its position.
    are_lasting: bool,
}

pub(crate) fn has_placeholder(text: &str) -> bool {
    text.contains(OPEN)
}

pub(super) fn is_one(text: &str) -> bool {
    text.strip_prefix(OPEN)
        .and_then(|it| it.strip_suffix(CLOSE))
        .is_some_and(|it| !it.contains(OPEN))
}

/// The text with `*` for each placeholder.
pub(crate) fn as_glob(text: &str) -> String {
    let pieces = text.split(OPEN).map(|piece| piece.split_once(CLOSE).map_or(piece, |it| it.1));
    pieces.collect::<Vec<_>>().join("*")
}

impl Placeholders {
    /// Placeholders that are the same in each run, because unknowns are made from texts with them.
    pub(crate) fn for_several_runs() -> Self {
        Self { are_lasting: true, ..Self::default() }
    }

    pub(crate) fn of(&self, unknown: &Rc<Unknown>) -> String {
        let (mut unknowns, value) = (self.unknowns.borrow_mut(), Value::Unknown(unknown.clone()));
        let entry = unknowns.entry(value.fingerprint());
        let number = self.number(entry.index(), *entry.key());
        entry.or_insert_with(|| {
            let (mut namesakes, label) =
                (self.namesakes.borrow_mut(), unknown.label().replace("}}", "} }"));
            let count = namesakes.entry(label.clone()).or_default();
            *count += 1;
            (value, if *count == 1 { label } else { format!("{label} #{count}") })
        });
        format!("{OPEN}{number}{CLOSE}")
    }

    fn number(&self, position: usize, fingerprint: u64) -> u64 {
        if self.are_lasting { fingerprint } else { position as u64 }
    }

    /// The value with a placeholder for each unknown.
    pub(crate) fn mask(&self, value: &Value) -> Value {
        let Value::Unknown(unknown) = value else {
            return value.map_members(|it| Ok(self.mask(it))).unwrap_or_else(|_| value.clone());
        };
        let word = |part: &Part| match part {
            Part::Text(text) => text.to_string(),
            Part::Unknown(unknown) => self.of(unknown),
        };
        unknown.pattern().iter().map(word).collect::<String>().into()
    }

    /// The reverse of [`Self::reveal`].
    pub(crate) fn conceal(&self, revealed: &str) -> String {
        let unknowns = self.unknowns.borrow();
        let candidates = unknowns.iter().enumerate().take_while(|_| revealed.contains("{{"));
        candidates.fold(revealed.to_owned(), |text, (position, (fingerprint, (_, label)))| {
            let number = self.number(position, *fingerprint);
            text.replace(&format!("{{{{ {label} }}}}"), &format!("{OPEN}{number}{CLOSE}"))
        })
    }

    /// The text for people to read, with `{{ … }}` for each placeholder.
    pub(crate) fn reveal(&self, text: &str) -> String {
        self.split(text, str::to_owned, |(_, label)| format!("{{{{ {label} }}}}")).concat()
    }

    /// Its known and unknown parts.
    pub(crate) fn parts(&self, text: &str) -> Vec<Value> {
        self.split(text, |it| it.into(), |(value, _)| value.clone())
    }

    fn split<T>(
        &self,
        text: &str,
        known: fn(&str) -> T,
        unknown: fn(&(Value, String)) -> T,
    ) -> Vec<T> {
        let (unknowns, mut pieces) = (self.unknowns.borrow(), text.split(OPEN));
        let mut parts: Vec<T> = pieces.next().map(known).into_iter().collect();
        for piece in pieces {
            let (number, rest) = piece.split_once(CLOSE).unwrap_or(("", piece));
            let found = number.parse().ok().and_then(|number: u64| match self.are_lasting {
                true => unknowns.get(&number),
                false => Some(unknowns.get_index(usize::try_from(number).ok()?)?.1),
            });
            parts.extend(found.map(unknown).into_iter().chain([known(rest)]));
        }
        parts
    }
}
