//! Builds all SVG and HTML, and escapes text and attributes.

use std::fmt::{self, Display, Write};

use crate::text::one_line;

/// These never have content. HTML lets no other element close itself.
const EMPTY: [&str; 8] = ["circle", "img", "link", "meta", "path", "rect", "use", "wbr"];

#[derive(Clone, Debug)]
#[must_use]
pub struct Element {
    name: &'static str,
    attributes: String,
    content: String,
}

pub fn tag(name: &'static str) -> Element {
    Element { name, attributes: String::new(), content: String::new() }
}

impl Element {
    pub fn attr(mut self, name: &'static str, value: impl Display) -> Self {
        _ = write!(self.attributes, " {name}=\"{}\"", escape(&value.to_string()));
        self
    }

    pub fn attr_if(self, name: &'static str, value: Option<impl Display>) -> Self {
        value.into_iter().fold(self, |element, value| element.attr(name, value))
    }

    pub fn class(self, class: &str) -> Self {
        self.classes([class])
    }

    /// Sets the classes, leaving out empty ones.
    pub fn classes<const N: usize>(self, classes: [&str; N]) -> Self {
        let classes: Vec<_> = classes.into_iter().filter(|class| !class.is_empty()).collect();
        self.attr_if("class", (!classes.is_empty()).then(|| classes.join(" ")))
    }

    pub fn text(mut self, text: impl Display) -> Self {
        self.content += &escape(&text.to_string());
        self
    }

    pub fn child(self, child: Self) -> Self {
        self.children([child])
    }

    pub fn children(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        children.into_iter().for_each(|child| _ = write!(self.content, "{child}"));
        self
    }

    /// Children with a line each, which keeps the file readable and its diffs small.
    pub fn lines(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        children.into_iter().for_each(|child| _ = write!(self.content, "\n{child}"));
        self
    }

    /// Adds our own style sheet, script or markup without escaping. Never pass a user's text.
    pub fn trusted(mut self, source: &str) -> Self {
        self.content += source;
        self
    }
}

impl Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, attributes, content } = self;
        match EMPTY.contains(name) {
            true => write!(f, "<{name}{attributes}/>"),
            false => write!(f, "<{name}{attributes}>{content}</{name}>"),
        }
    }
}

/// The class if `holds`, or else an empty one, for [`Element::classes`].
pub(super) fn class_if(holds: bool, class: &'static str) -> &'static str {
    if holds { class } else { "" }
}

fn escape(text: &str) -> String {
    let text = one_line(text).replace('&', "&amp;");
    text.replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
