use std::rc::Rc;

use flushline_source::MemoryFiles;
use flushline_web::Choices;

use crate::gallery::{self, Example};

/// An example, a paste or a folder. Opening one never closes another, so no text is lost.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Project {
    pub name: String,
    pub kind: Kind,
    pub files: Rc<MemoryFiles>,
    /// Files of a folder that are binary, too large or unreadable.
    pub left_out: Rc<[String]>,
    pub choices: Choices,
    pub edited: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Example,
    Paste,
    Folder,
}

impl Project {
    pub(crate) fn new(name: String, kind: Kind, files: MemoryFiles) -> Self {
        let (files, left_out) = (Rc::new(files), Rc::default());
        Self { name, kind, files, left_out, choices: Choices::default(), edited: false }
    }

    pub(crate) fn examples() -> Vec<Self> {
        let open = |it: Example| Self {
            choices: it.choices,
            ..Self::new(it.title, Kind::Example, it.files)
        };
        gallery::examples().into_iter().map(open).collect()
    }

    /// Whether it holds text that may exist nowhere else.
    pub(crate) fn is_unsaved(&self) -> bool {
        self.edited || self.kind == Kind::Paste
    }
}
