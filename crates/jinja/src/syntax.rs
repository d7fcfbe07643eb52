//! The settings of Jinja's lexer, which a template file may have of its own.

use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Syntax {
    /// Each pair is the start and the end of a tag.
    pub block: [Rc<str>; 2],
    pub variable: [Rc<str>; 2],
    pub comment: [Rc<str>; 2],
    pub line_statement_prefix: Option<Rc<str>>,
    pub line_comment_prefix: Option<Rc<str>>,
    pub trim_blocks: bool,
    pub lstrip_blocks: bool,
    pub keep_trailing_newline: bool,
    /// What each line break of the source is printed as.
    pub newline: Rc<str>,
}

impl Default for Syntax {
    /// Jinja's defaults, except that `trim_blocks` is on.
    fn default() -> Self {
        Self {
            block: ["{%", "%}"].map(Rc::from),
            variable: ["{{", "}}"].map(Rc::from),
            comment: ["{#", "#}"].map(Rc::from),
            line_statement_prefix: None,
            line_comment_prefix: None,
            trim_blocks: true,
            lstrip_blocks: false,
            keep_trailing_newline: false,
            newline: "\n".into(),
        }
    }
}

impl Syntax {
    /// Whether the text has the start of any tag.
    pub fn is_used_in(&self, text: &str) -> bool {
        let starts = [&self.block[0], &self.variable[0], &self.comment[0]];
        starts.iter().any(|start| text.contains(&***start))
    }

    pub(crate) fn has_usual_tags(&self) -> bool {
        let usual = Self::default();
        self.block == usual.block && self.variable == usual.variable
    }
}
