//! An example, a link or a draft: its files and choices, their history and their stored form.

mod arrival;
mod deployed;
mod following;
mod history;
mod stored;

use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};

use flushline_source::{Files, MemoryFiles};
use flushline_web::Choices;
use serde::{Deserialize, Serialize};

use crate::gallery;
pub(crate) use arrival::Arrival;
pub(crate) use deployed::{Deployed, FileEdit};
pub(crate) use history::{Change, History, free_path, is_within};
pub(crate) use stored::{Record, Saved, StorageOp, StorageResult, Version, json};

/// One open project. Opening a project never closes another, so no text is lost.
#[derive(Clone, Debug)]
pub(crate) struct Project {
    pub key: Key,
    pub name: String,
    pub kind: Kind,
    pub files: Rc<MemoryFiles>,
    /// The files as they came in.
    pub original: Rc<MemoryFiles>,
    /// The files of a folder or an archive that were skipped, each as a path and the reason.
    pub left_out: Rc<[String]>,
    pub choices: Choices,
    pub deployed: Option<Rc<Deployed>>,
    /// The lesson of the example that this is, or was made from.
    pub lesson: Option<Rc<Lesson>>,
    /// The link or example that this is, or was made from.
    pub arrival: Option<Rc<Arrival>>,
    pub history: History,
    /// The version in the browser's storage.
    pub saved: Option<Rc<Saved>>,
    /// The version that the storage last refused, and why.
    pub refused: Option<Rc<(Version, String)>>,
}

/// Identifies a project within a tab, independently of its position in the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Key(pub u32);

/// All but examples and links are drafts. These names are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    Example,
    /// A link, or the content of an embed.
    Link,
    EditedExample,
    EditedLink,
    Paste,
    /// A folder, an archive or loose files.
    Folder,
}

#[derive(Debug)]
pub(crate) struct Lesson {
    pub group: &'static str,
    pub text: String,
    /// The example's index in the gallery.
    pub number: usize,
    /// The indexes of its broken and its fixed form, if it has both.
    pub pair: Option<[usize; 2]>,
}

impl Project {
    pub(crate) fn new(name: String, kind: Kind, files: MemoryFiles) -> Self {
        let files = Rc::new(files);
        let (key, original) = (Key::fresh(), files.clone());
        let (left_out, choices, lesson, arrival, history, saved, refused) = Default::default();
        Self {
            key,
            name,
            kind,
            files,
            original,
            left_out,
            choices,
            deployed: None,
            lesson,
            arrival,
            history,
            saved,
            refused,
        }
    }

    pub(crate) fn examples() -> Vec<Self> {
        let mut projects: Vec<Self> = Vec::new();
        let mut examples = gallery::examples().into_iter().enumerate().peekable();
        while let Some((number, example)) = examples.next() {
            let broken = match example.is_fixed {
                true => number.checked_sub(1),
                false => examples.peek().filter(|next| next.1.is_fixed).map(|_| number),
            };
            let lesson = Lesson {
                group: example.group,
                text: example.lesson,
                number,
                pair: broken.map(|broken| [broken, broken + 1]),
            };
            let mut name = example.title;
            if projects.last().is_some_and(|last| last.name == name) {
                name.push_str(" (fixed)");
            }
            let project = Self::new(name, Kind::Example, example.files);
            let (rule, choices) = (Some(example.name.into()), example.choices);
            let deployed = example.deployed.map(Deployed::of);
            let project =
                project.arriving(Arrival { rule, choices, deployed, ..Arrival::default() });
            projects.push(Self { lesson: Some(Rc::new(lesson)), ..project });
        }
        projects
    }

    pub(crate) fn is_draft(&self) -> bool {
        !matches!(self.kind, Kind::Example | Kind::Link)
    }

    /// Whether there is such a file or folder. `.` is the project itself.
    pub(crate) fn has(&self, path: &str) -> bool {
        path == "." || self.files.kind(path).is_some()
    }

    /// Makes a draft of an example or a link, and resets the original. The draft takes over the
    /// key, so that the editor keeps its state.
    pub(crate) fn split_off(&mut self, name: String) -> Self {
        let kind = if self.kind == Kind::Link { Kind::EditedLink } else { Kind::EditedExample };
        let draft = Self { name, kind, ..self.clone() };
        self.key = Key::fresh();
        self.choices = self.arrival.as_ref().map(|it| it.choices.clone()).unwrap_or_default();
        draft
    }
}

impl Key {
    fn fresh() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Lesson {
    pub(crate) fn is_fixed(&self) -> bool {
        self.pair.is_some_and(|[_, fixed]| fixed == self.number)
    }
}
