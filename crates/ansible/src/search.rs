//! Finds the files and roles that a name stands for, even a name that is partly unknown.

use std::sync::Arc;

use flushline_guard::Guard;
use flushline_jinja::{Evaluator, Part, Value, python};
use flushline_source::glob::fnmatch;
use flushline_source::{FileKind, path};

use crate::project::Project;
use crate::vars::could_be;

/// Folders to look in, in order.
pub(crate) struct Search<'a> {
    project: &'a Project<'a>,
    folders: Vec<String>,
    wanted: Option<FileKind>,
    /// Files that a partly unknown name never matches, such as the file that contains the name.
    unlikely: Vec<Arc<str>>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(
        project: &'a Project<'a>,
        folders: Vec<String>,
        wanted: Option<FileKind>,
    ) -> Self {
        Self { project, folders, wanted, unlikely: Vec::new() }
    }

    pub(crate) fn except(self, unlikely: Vec<Arc<str>>) -> Self {
        Self { unlikely, ..self }
    }

    pub(crate) fn folders(&self) -> &[String] {
        &self.folders
    }

    pub(crate) fn find(&self, name: &str) -> Option<String> {
        let is_wanted = |kind| self.wanted.is_none_or(|wanted| wanted == kind);
        let mut places = self.folders.iter().map(|folder| self.project.join(folder, name));
        places.find(|place| self.project.files.kind(place).is_some_and(is_wanted))
    }

    /// The places that a name may lead to, each with the condition under which it does.
    pub(crate) fn possible(
        &self,
        name: &Value,
        evaluator: &Evaluator<'_>,
    ) -> Option<Vec<(Guard, String)>> {
        let names = self.spellings(name, evaluator)?.into_iter();
        Some(names.filter_map(|(guard, name)| Some((guard, self.find(&name)?))).collect())
    }

    /// The strings that a name may be, with mutually exclusive guards. Unknown parts are filled in
    /// from existing files. Returns `None` for a completely unknown name.
    pub(crate) fn spellings(
        &self,
        name: &Value,
        evaluator: &Evaluator<'_>,
    ) -> Option<Vec<(Guard, String)>> {
        let logic = evaluator.logic;
        let mut spellings: Vec<(Guard, String)> = Vec::new();
        match name {
            Value::Choice(options) => {
                for (outer, option) in options.iter().filter(|option| !option.1.is_undefined()) {
                    let inner = self.spellings(option, evaluator)?.into_iter();
                    spellings.extend(inner.map(|(guard, text)| (logic.and(*outer, guard), text)));
                }
            }
            Value::Unknown(unknown) if unknown.is_text() => {
                let pattern = unknown.pattern();
                // The nearest folder with a match is taken to be the one that is meant.
                let mut by_folder =
                    self.folders.iter().map(|folder| self.fitting(folder, &pattern, evaluator));
                spellings = by_folder.find(|found| !found.is_empty()).unwrap_or_default();
            }
            // Assume that a custom lookup returns the existing file that an argument names.
            Value::Unknown(unknown)
                if unknown.label().starts_with("lookup(")
                    && self.wanted == Some(FileKind::File) =>
            {
                let mut terms = unknown.label().split('\'').skip(3).step_by(2);
                let file = terms.find(|term| self.find(term).is_some())?;
                spellings.push((evaluator.equals(name, &file.into()).ok()?, file.to_owned()));
            }
            _ if name.is_known() => spellings.push((Guard::ALWAYS, python::str(name))),
            _ => return None,
        }
        spellings.retain(|spelling| logic.compatible(spelling.0, evaluator.care()));
        Some(spellings)
    }

    /// The names in a folder that fit a pattern. An unknown part stays within one segment.
    fn fitting(
        &self,
        folder: &str,
        pattern: &[Part],
        evaluator: &Evaluator<'_>,
    ) -> Vec<(Guard, String)> {
        let glob = pattern.iter().map(|part| match part {
            Part::Text(text) => text,
            Part::Unknown(_) => "*",
        });
        let mut names = vec![String::new()];
        for segment in glob.collect::<String>().split_inclusive('/') {
            names = names.iter().flat_map(|head| self.extend(folder, head, segment)).collect();
        }
        let is_likely = |place: String| !self.unlikely.iter().any(|unlikely| **unlikely == *place);
        let mut none_yet = Guard::ALWAYS;
        let guarded =
            names.into_iter().filter(|name| self.find(name).is_some_and(is_likely)).map(|name| {
                let guard =
                    evaluator.logic.and(none_yet, evaluator.spells(pattern, &name, &could_be));
                none_yet = evaluator.logic.without(none_yet, guard);
                (guard, name)
            });
        guarded.filter(|found| !found.0.is_never()).collect()
    }

    /// `head` followed by each way to fill in the next segment.
    fn extend(&self, folder: &str, head: &str, segment: &str) -> Vec<String> {
        if !segment.contains('*') {
            return vec![format!("{head}{segment}")];
        }
        let (glob, slash) = segment.split_at(segment.trim_end_matches('/').len());
        let inside = self.project.join(folder, head);
        if path::is_outside(&inside) && !path::is_outside(folder) {
            return Vec::new();
        }
        let names = self.project.files.list(&inside).into_iter();
        let fitting = names.filter(|name| !name.starts_with('.') && fnmatch(glob, name));
        fitting.map(|name| format!("{head}{name}{slash}")).collect()
    }
}
