//! Wraps and truncates text for SVG, which does neither. The reader's font is unknown, so widths
//! are those of the widest common font. Sizes are in pixels.

use unicode_width::UnicodeWidthChar;

use super::markup::{Element, class_if, tag};
use crate::text::one_line;

/// Combining accents have no width, so the number of characters needs its own limit.
const MAX_CHARACTERS: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Font {
    size: i32,
    face: Face,
    /// A CSS class, or empty for the default text colour.
    colour: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Face {
    Regular,
    Bold,
    Mono,
}

impl Font {
    pub(super) const CAPTION: Self = Self::regular(10).bold().colour("meant");

    pub(super) const fn regular(size: i32) -> Self {
        Self { size, face: Face::Regular, colour: "" }
    }

    pub(super) const fn mono(size: i32) -> Self {
        Self { size, face: Face::Mono, colour: "" }
    }

    pub(super) const fn bold(self) -> Self {
        Self { face: Face::Bold, ..self }
    }

    pub(super) const fn colour(self, colour: &'static str) -> Self {
        Self { colour, ..self }
    }

    pub(super) fn size(self) -> i32 {
        self.size
    }

    /// The width of a character, in hundredths of a pixel.
    pub(super) fn advance(self, character: char) -> i32 {
        let share = match (character.width().unwrap_or(0), self.face, character) {
            (0, ..) => 0,
            (2.., ..) => 122,
            (_, Face::Mono, _) => 61,
            (.., ' ' | 'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | '|') => 31,
            (.., 'f' | 'r' | 't' | '(' | ')' | '[' | ']' | '-' | '/' | '!') => 39,
            (.., 'm' | 'M' | 'W' | '@' | '%' | '…') => 98,
            (.., 'w' | '<' | '>' | '=' | '+' | '#' | '&' | '~' | '×') => 83,
            (.., 'c' | 's' | 'z' | '_' | '?') => 54,
            _ if character.is_uppercase() => 73,
            _ => 63,
        };
        self.size * if self.face == Face::Bold { share * 113 / 100 } else { share }
    }

    pub(super) fn width(self, text: &str) -> i32 {
        let characters = one_line(text);
        characters.chars().take(MAX_CHARACTERS).map(|it| self.advance(it)).sum::<i32>() / 100 + 1
    }

    /// The text, or as much of it as fits before an ellipsis.
    pub(super) fn fit(self, text: &str, room: i32) -> String {
        let text = one_line(text);
        if self.width(&text) <= room && text.chars().count() <= MAX_CHARACTERS {
            return text;
        }
        let mut left = room * 100 - self.advance('…');
        let fits = |character: &char| {
            left -= self.advance(*character);
            left >= 0
        };
        let kept: String = text.chars().take(MAX_CHARACTERS).take_while(fits).collect();
        format!("{}…", kept.trim_end())
    }

    /// One line whose middle is at `y`.
    pub(super) fn put(self, x: i32, y: i32, text: &str) -> Element {
        self.style(tag("text").attr("x", x).attr("y", self.baseline(y))).text(text)
    }

    pub(super) fn put_within(self, x: i32, y: i32, text: &str, room: i32) -> Element {
        self.put(x, y, &self.fit(text, room))
    }

    pub(super) fn put_centred(self, x: i32, y: i32, text: &str) -> Element {
        self.put(x, y, text).attr("text-anchor", "middle")
    }

    pub(super) fn baseline(self, middle: i32) -> i32 {
        middle + (self.size * 35 + 50) / 100
    }

    pub(super) fn style(self, element: Element) -> Element {
        let face = match self.face {
            Face::Regular => "",
            Face::Bold => "bold",
            Face::Mono => "mono",
        };
        let toned = class_if(!self.colour.is_empty(), "toned");
        element.attr("font-size", self.size).classes([face, toned, self.colour])
    }
}

/// Text in several fonts, broken into lines.
#[derive(Default)]
pub(super) struct Paragraph(Vec<(char, Font)>);

impl Paragraph {
    pub(super) fn add(mut self, font: Font, text: &str) -> Self {
        self.0.extend(one_line(text).chars().take(MAX_CHARACTERS * 4).map(|it| (it, font)));
        self
    }

    /// At most `limit` lines, the last with an ellipsis if there is more.
    pub(super) fn wrap(&self, room: i32, limit: usize) -> Vec<Self> {
        let (mut lines, mut rest) = (Vec::new(), &self.0[..]);
        while let Some(start) = rest.iter().position(|it| it.0 != ' ') {
            rest = &rest[start..];
            let end = fitting(rest, room);
            if end < rest.len() && lines.len() + 1 == limit {
                let font = rest[end].1;
                let kept = &rest[..fitting(rest, room - font.width("…"))];
                lines.push(Self(kept.to_vec()).add(font, "…"));
                break;
            }
            let space = rest.get(..=end).and_then(|it| it.iter().rposition(|it| it.0 == ' '));
            let (line, after) = rest.split_at(space.unwrap_or(end));
            lines.push(Self(line.to_vec()));
            rest = after;
        }
        lines
    }

    pub(super) fn put(&self, x: i32, baseline: i32) -> Element {
        let spans = self.0.chunk_by(|one, next| one.1 == next.1).map(|run| {
            run[0].1.style(tag("tspan")).text(run.iter().map(|it| it.0).collect::<String>())
        });
        tag("text").attr("x", x).attr("y", baseline).children(spans)
    }
}

/// How many characters fit, and at least one.
fn fitting(characters: &[(char, Font)], room: i32) -> usize {
    let mut left = room * 100;
    let fits = |(character, font): &&(char, Font)| {
        left -= font.advance(*character);
        left >= 0
    };
    characters.iter().take_while(fits).count().max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FONT: Font = Font::mono(10);

    #[test]
    fn a_name_is_cut_by_the_room_that_it_takes() {
        assert_eq!(FONT.fit("restart", 43), "restart");
        assert_eq!(FONT.fit("restart nginx", 43), "restar…");
        assert_eq!(FONT.fit("再起動する前に", 43), "再起動…");
        assert_eq!(FONT.fit("re\u{301}start", 43), "re\u{301}start");
    }

    #[test]
    fn lines_break_at_spaces_and_else_anywhere() {
        let lines = Paragraph::default().add(FONT, "ab cd efghijklmnopq").wrap(31, 3);
        let text = |line: &Paragraph| line.0.iter().map(|it| it.0).collect::<String>();
        assert_eq!(lines.iter().map(text).collect::<Vec<_>>(), ["ab cd", "efghi", "jkl…"]);
    }
}
