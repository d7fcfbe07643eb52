//! Turns texts into plain strings and back, so that string functions can edit them.

use std::rc::Rc;

use flushline_jinja::Unknown;

use super::{Builder, Piece, Text};

/// A hole is written as this many times its number, between two `EDGE` characters. Both are ASCII,
/// because our regular expressions refuse other text.
const TALLY: &str = "\u{2}";
const EDGE: char = '\u{1}';

/// Remembers which hole each placeholder stands for.
#[derive(Default)]
pub struct Sketch(Vec<Rc<Unknown>>);

impl Sketch {
    /// The text with a placeholder for each hole. Returns `None` if it has undecided branches,
    /// whose lines an edit would have to see.
    pub fn draw(&mut self, text: &Text) -> Option<String> {
        let mut drawn = String::new();
        for piece in text.pieces.iter() {
            match piece {
                Piece::Known(known) if !known.contains(EDGE) => drawn.push_str(known),
                Piece::Hole(hole) => {
                    let known = self.0.iter().position(|it| it.id() == hole.id());
                    let number = known.unwrap_or(self.0.len());
                    self.0.extend(known.is_none().then(|| hole.clone()));
                    drawn += &format!("{EDGE}{}{EDGE}", TALLY.repeat(number + 1));
                }
                _ => return None,
            }
        }
        Some(drawn)
    }

    /// The text with its holes again. Returns `None` if an edit has damaged a placeholder.
    pub fn restore(&self, drawn: &str) -> Option<Text> {
        let mut builder = Builder::default();
        for (index, part) in drawn.split(EDGE).enumerate() {
            if index % 2 == 0 {
                builder.known.push_str(part);
            } else {
                let number =
                    part.len().checked_sub(1).filter(|_| part.replace(TALLY, "").is_empty());
                builder.piece(&Piece::Hole(self.0.get(number?)?.clone()));
            }
        }
        Some(builder.finish())
    }
}
