//! What an unknown prints as: a word that YAML reads as text wherever it stands.

use std::cell::RefCell;
use std::rc::Rc;

use flushline_jinja::{Unknown, Value};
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
}

pub(crate) fn has_placeholder(text: &str) -> bool {
    text.contains(OPEN)
}

pub(super) fn is_one(text: &str) -> bool {
    text.strip_prefix(OPEN)
        .and_then(|it| it.strip_suffix(CLOSE))
        .is_some_and(|it| !it.contains(OPEN))
}

impl Placeholders {
    pub(crate) fn of(&self, unknown: &Rc<Unknown>) -> String {
        let (mut unknowns, value) = (self.unknowns.borrow_mut(), Value::Unknown(unknown.clone()));
        let entry = unknowns.entry(value.fingerprint());
        let number = entry.index();
        entry.or_insert_with(|| {
            let (mut namesakes, label) =
                (self.namesakes.borrow_mut(), unknown.label().replace("}}", "} }"));
            let count = namesakes.entry(label.clone()).or_default();
            *count += 1;
            (value, if *count == 1 { label } else { format!("{label} #{count}") })
        });
        format!("{OPEN}{number}{CLOSE}")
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
            let found = number.parse().ok().and_then(|index| unknowns.get_index(index));
            parts.extend(found.map(|it| unknown(it.1)).into_iter().chain([known(rest)]));
        }
        parts
    }
}
