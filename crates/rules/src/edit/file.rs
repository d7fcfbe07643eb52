//! A file that a fix may edit.

use std::sync::Arc;

use flushline_source::yaml::change::{Change, Path, Step};
use flushline_source::yaml::{self, Document, Member, Node, Syntax};
use flushline_trace::Fix;

use super::excerpt::Excerpt;
use super::splice::{Placement, line_edits};

pub(crate) struct YamlFile {
    pub(super) name: Arc<str>,
    /// The text as it was read. Edits are verified against it.
    pub(super) original: Arc<str>,
    /// With no byte-order mark, and with `\n` after every line. Spans refer to this text. It has
    /// the same lines as the original, and an [`Edit`] holds no line endings.
    pub(super) text: String,
    pub(super) document: Document,
    pub(super) data: Node,
}

impl YamlFile {
    /// Returns `None` if the text is not YAML.
    pub(crate) fn new(name: Arc<str>, original: Arc<str>) -> Option<Self> {
        let lines = original.trim_start_matches('\u{feff}').lines();
        let text: String = lines.flat_map(|line| [line, "\n"]).collect();
        let (data, document) = (yaml::parse(&original).ok()?, Document::parse(&text).ok()?);
        Some(Self { name, original, text, document, data })
    }

    /// The fix that makes these changes, or `None` if no text edit makes exactly these changes.
    pub(crate) fn fix(&self, title: impl Into<String>, changes: Vec<Change>) -> Option<Fix> {
        let attempts =
            [Placement::AfterKey, Placement::BeforeKey].into_iter().filter_map(|placement| {
                let edits =
                    line_edits(self, &changes, placement).filter(|edits| !edits.is_empty())?;
                Some((Excerpt::around(self, &changes, &edits)?, edits))
            });
        let mut attempts = attempts.filter(|(excerpt, _)| excerpt.is_yaml());
        let Some((excerpt, edits)) = attempts.clone().find(|it| it.0.has_only_its_changes()) else {
            let is_shared = changes.iter().any(|change| self.is_under_anchor(&change.path));
            let why =
                "the edit is under a YAML anchor, so it also changes each place that has its alias";
            return attempts
                .next()
                .filter(|_| is_shared)
                .map(|(_, edits)| Fix::new(title, edits).for_review(why));
        };
        let mut fix = Fix::new(title, edits);
        fix.changes = changes.into_iter().map(|change| (self.name.clone(), change)).collect();
        Some(fix.for_review_if((!excerpt.keeps_comments()).then_some("the edit removes a comment")))
    }

    /// The syntax node at a path, or `None` if the path goes through an alias or a merge key.
    pub(super) fn written(&self, path: &Path) -> Option<&Syntax> {
        path.0.iter().try_fold(&self.document.root, |node, step| Some(&member(node, step)?.value))
    }

    /// The item or entry that is written at a path, and the collection that holds it.
    pub(super) fn member(&self, path: &Path) -> Option<(&Member, &Syntax)> {
        let parent = self.written(&path.parent()?)?;
        Some((member(parent, path.0.last()?)?, parent))
    }

    fn is_under_anchor(&self, path: &Path) -> bool {
        std::iter::successors(Some(path.clone()), Path::parent)
            .any(|path| self.written(&path).is_some_and(|node| node.has_anchor))
    }
}

fn member<'a>(collection: &'a Syntax, step: &Step) -> Option<&'a Member> {
    match step {
        Step::Key(key) => collection.entry(key),
        Step::Index(index) => collection.members().get(*index),
    }
}
