//! Text with holes: known text in which each unknown or undecided part stays where it is printed.

use std::rc::Rc;

use flushline_guard::Guard;

use super::Evaluator;
use crate::origins::Derivation;
use crate::unknown::Hole;
use crate::{Error, Part, Result, Unknown, Value, python};

/// Text with more combinations of branches than this is not turned back into a choice.
const MAX_COMBINATIONS: usize = 16;
/// The first character of a private-use plane, and how many it has.
const FIRST_MASK: u32 = 0x10_0000;
const MAX_MASKS: usize = 0xFFFD;

impl Evaluator<'_> {
    /// The pieces as a template prints them. Unlike [`concatenate`](Self::concatenate), this never
    /// gives a choice: each choice is one hole, whose options are texts.
    pub fn text_with_holes(&self, pieces: &[Value]) -> Result<Value> {
        let texts = pieces.iter().map(|piece| self.piece_as_text(piece));
        let text = self.join(&"".into(), &texts.collect::<Result<Vec<_>>>()?)?;
        self.scope.memo().origins.derive(&text, pieces, Derivation::Joined);
        Ok(text)
    }

    fn piece_as_text(&self, piece: &Value) -> Result<Value> {
        let alone = |option: &Value| self.text_with_holes(std::slice::from_ref(option));
        match piece {
            Value::Choice(_) => Ok(match self.each(&self.defined(piece)?, alone)? {
                texts @ Value::Choice(_) => {
                    Unknown { hole: Some(Hole::Branch), ..Unknown::opaque(&texts) }.into()
                }
                only => only,
            }),
            // A choice that was too complex to follow is still one unknown, but with texts.
            Value::Unknown(unknown) if unknown.options.is_some() && unknown.hole.is_none() => {
                let options = unknown.options().unwrap_or_default().iter();
                let texts = options.filter_map(|it| Some((it.0, alone(&it.1).ok()?)));
                let (options, hole) = (Some(texts.collect()), Some(Hole::Summary));
                Ok(Unknown { options, hole, ..(**unknown).clone() }.into())
            }
            Value::Method(_) | Value::Macro(_) => Ok(Unknown::opaque(piece).into()),
            Value::List(_) | Value::Map(_) if !piece.is_known() && !piece.holds_unordered() => {
                self.container_as_text(&self.as_printed(piece.require_defined()?)?)
            }
            _ => self.as_printed(piece),
        }
    }

    /// Python's `repr` of a container, with a hole for each member that is not known.
    fn container_as_text(&self, container: &Value) -> Result<Value> {
        fn masked(value: &Value, masks: &mut Masks) -> Result<Value> {
            match value {
                _ if value.is_known() => Ok(value.clone()),
                Value::List(_) => value.map_members(|member| masked(member, masks)),
                Value::Map(map) if map.rest.is_none() => value.map_members(|it| masked(it, masks)),
                _ => {
                    let hole =
                        Unknown::applied(" | ", "pprint", &crate::Args::new([value.clone()]));
                    // An unknown is printed as its label, without quotes.
                    Ok(Unknown::named(&masks.mask(hole.into())?.to_string(), ()).into())
                }
            }
        }
        let mut masks = Masks::default();
        let text = python::repr(&masked(container, &mut masks)?);
        masks.unmask(&text, self)
    }

    /// Text whose only holes are a few branches, as a choice of known texts. Parsers need that.
    pub(super) fn branches_as_choice(&self, value: &Value) -> Result<Value> {
        let Value::Unknown(unknown) = value else { return Ok(value.clone()) };
        if combinations(value) > MAX_COMBINATIONS {
            return Ok(value.clone());
        }
        let pieces = unknown
            .pattern()
            .iter()
            .map(|part| match part {
                Part::Text(text) => Ok(Value::Text(text.clone())),
                Part::Unknown(hole) => {
                    let options = Value::Choice(hole.options().unwrap_or_default().into());
                    self.each(&options, |option| self.branches_as_choice(option))
                }
            })
            .collect::<Result<Vec<_>>>()?;
        self.concatenate(&pieces)
    }

    /// Adds `newline` until the text ends in `wanted` line breaks. A hole without options is taken
    /// to end in none.
    pub(super) fn ending_in(&self, text: &Value, wanted: usize, newline: &str) -> Result<Value> {
        let missing = self.missing_newlines(&parts_of(text), wanted, newline)?;
        match missing.as_text() {
            Some("") => Ok(text.clone()),
            _ => self.text_with_holes(&[text.clone(), missing]),
        }
    }

    fn missing_newlines(&self, parts: &[Part], wanted: usize, newline: &str) -> Result<Value> {
        let (Some((last, before)), 1..) = (parts.split_last(), wanted) else {
            return Ok(newline.repeat(wanted).into());
        };
        self.step(|| match last {
            Part::Text(text) => {
                let words = text.trim_end_matches('\n');
                let wanted = wanted.saturating_sub(text.len() - words.len());
                self.missing_newlines(if words.is_empty() { before } else { &[] }, wanted, newline)
            }
            Part::Unknown(unknown) => match (&unknown.options, unknown.hole) {
                (Some(options), Some(_)) => self.each(&Value::Choice(options.clone()), |option| {
                    self.spend(before.len() / 8)?;
                    self.missing_newlines(&[before, &parts_of(option)].concat(), wanted, newline)
                }),
                _ => Ok(newline.repeat(wanted).into()),
            },
        })
    }
}

/// The parts of a text, of an unknown, or of any known value as it is printed.
pub(crate) fn parts_of(text: &Value) -> Rc<[Part]> {
    match text {
        Value::Unknown(unknown) => unknown.pattern(),
        _ => Rc::new([Part::Text(python::str(text).into())]),
    }
}

/// The hole with other texts as its options.
pub(crate) fn with_options(hole: &Unknown, options: Vec<(Guard, Value)>) -> Value {
    let changed = Unknown::opaque(&Value::Choice(options.into()));
    Unknown { hole: hole.hole, ..changed.depending_on(hole.id) }.into()
}

/// How many known texts it can be. A hole that is no branch makes that unbounded.
fn combinations(text: &Value) -> usize {
    let Value::Unknown(unknown) = text else { return 1 };
    let of_part = |part: &Part| match part {
        Part::Text(_) => 1,
        Part::Unknown(it) if it.hole == Some(Hole::Branch) => {
            let options = it.options().unwrap_or_default().iter();
            options.map(|option| combinations(&option.1)).fold(0, usize::saturating_add)
        }
        Part::Unknown(_) => usize::MAX,
    };
    let mut product = 1_usize;
    for part in unknown.pattern().iter() {
        product = product.saturating_mul(of_part(part));
        if product > MAX_COMBINATIONS {
            return usize::MAX;
        }
    }
    product
}

/// Lets code that is written for known text carry holes along, each as one private-use character.
#[derive(Default)]
pub struct Masks(Vec<Value>);

impl Masks {
    /// The character that stands for this hole.
    pub fn mask(&mut self, hole: Value) -> Result<char> {
        let index = Some(self.0.len()).filter(|it| *it < MAX_MASKS).ok_or_else(Error::undecided)?;
        self.0.push(hole);
        char::from_u32(FIRST_MASK + index as u32).ok_or_else(Error::undecided)
    }

    /// The text with a mask for each hole. `change` gives what the hole becomes in the result.
    pub fn mask_text(&mut self, text: &Value, change: &dyn Fn(Value) -> Value) -> Result<String> {
        if !matches!(text, Value::Unknown(_)) && (!text.is_known() || text.holds_unordered()) {
            return Err(Error::undecided());
        }
        let mut masked = String::new();
        for part in parts_of(text).iter() {
            match part {
                Part::Text(text) => masked.push_str(text),
                Part::Unknown(_) => masked.push(self.mask(change(part.to_value()))?),
            }
        }
        Ok(masked)
    }

    /// The text with its holes again. Each mask must occur once, which also proves that the known
    /// text had no such character of its own.
    pub fn unmask(self, text: &str, evaluator: &Evaluator<'_>) -> Result<Value> {
        if self.0.is_empty() {
            return Ok(text.into());
        }
        let mut holes: Vec<Option<Value>> = self.0.into_iter().map(Some).collect();
        let (mut pieces, mut start) = (Vec::new(), 0);
        for (at, mask) in text.char_indices().filter(|it| u32::from(it.1) >= FIRST_MASK) {
            let hole =
                holes.get_mut((u32::from(mask) - FIRST_MASK) as usize).and_then(Option::take);
            pieces.extend([text[start..at].into(), hole.ok_or_else(Error::undecided)?]);
            start = at + mask.len_utf8();
        }
        pieces.push(text[start..].into());
        match holes.iter().any(Option::is_some) {
            true => Err(Error::undecided()),
            false => evaluator.text_with_holes(&pieces),
        }
    }
}
