use std::rc::Rc;

use flushline_source::MemoryFiles;
use flushline_source::bundle::Bundle;
use flushline_web::Choices;

/// Each is a bundle whose first line is its title. The page opens on the first.
const EXAMPLES: [&str; 8] = [
    include_str!("../../../../www/examples/inherited-condition.txt"),
    include_str!("../../../../www/examples/checked-before-restart.txt"),
    include_str!("../../../../www/examples/masked-unit.txt"),
    include_str!("../../../../www/examples/wait-before-network.txt"),
    include_str!("../../../../www/examples/lost-on-failure.txt"),
    include_str!("../../../../www/examples/misspelt-handler.txt"),
    include_str!("../../../../www/examples/depends-on-facts.txt"),
    include_str!("../../../../www/examples/clean-run.txt"),
];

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
        let bundles = EXAMPLES.into_iter().filter_map(Bundle::parse);
        bundles
            .map(|it| Self::new(it.preamble.trim().into(), Kind::Example, it.to_files()))
            .collect()
    }

    /// Whether it holds text that may exist nowhere else.
    pub(crate) fn is_unsaved(&self) -> bool {
        self.edited || self.kind == Kind::Paste
    }
}
