//! A sketch is a string with one placeholder character (a mark) for each unknown part. It can be
//! split and searched like any other string.

use std::cell::RefCell;
use std::rc::Rc;

pub(super) use flushline_host::shell::is_mark;
use flushline_jinja::{Part, Unknown, Value, python};

/// The start of a Unicode private-use plane, which real names and commands do not use.
const FIRST_MARK: u32 = 0xF0000;

/// Remembers which unknown each mark stands for.
#[derive(Default)]
pub(super) struct Sketcher(RefCell<Vec<Rc<Unknown>>>);

impl Sketcher {
    pub(super) fn sketch(&self, value: &Value) -> String {
        let Value::Unknown(unknown) = value else { return python::str(value) };
        let (mut text, mut unknowns) = (String::new(), self.0.borrow_mut());
        for part in unknown.pattern().iter() {
            match part {
                Part::Text(known) => text.push_str(known),
                Part::Unknown(unknown) => {
                    text.extend(char::from_u32(FIRST_MARK + unknowns.len() as u32));
                    unknowns.push(unknown.clone());
                }
            }
        }
        text
    }

    /// Replaces each mark with a template such as `{{ name }}`.
    pub(super) fn spell(&self, sketch: &str) -> String {
        let (mut text, unknowns) = (String::new(), self.0.borrow());
        for character in sketch.chars() {
            let index = u32::from(character).checked_sub(FIRST_MARK);
            match index.and_then(|index| unknowns.get(index as usize)) {
                Some(unknown) => text.extend(["{{ ", label(unknown), " }}"]),
                None => text.push(character),
            }
        }
        text
    }
}

/// The unknown's label, or `…` if braces or newlines in it would break the target's template.
fn label(unknown: &Unknown) -> &str {
    Some(unknown.label()).filter(|it| !it.contains(['{', '}', '\n'])).unwrap_or("…")
}

pub(super) fn is_wholly_unknown(sketch: &str) -> bool {
    !sketch.is_empty() && sketch.chars().all(is_mark)
}
