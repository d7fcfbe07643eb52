//! The project as a whole, for what no single run can tell.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use flushline_source::Files;
use flushline_trace::Outline;
use rustc_hash::FxHashMap;

use crate::Contract;

pub trait Sources {
    /// The files that may hold tasks or handlers, whether they are run or not.
    fn list(&self, files: &dyn Files) -> &[String];
}

pub struct Project<'a> {
    pub(crate) files: &'a dyn Files,
    /// The releases that it says it supports, oldest first.
    pub(crate) releases: &'a [String],
    pub(crate) contracts: &'a [Contract],
    pub(crate) survey: Rc<crate::Survey>,
    sources: &'a dyn Sources,
    read_outline: fn(&str, &str) -> Outline,
    outlines: RefCell<FxHashMap<String, Rc<Outline>>>,
    all: OnceCell<Vec<Rc<Outline>>>,
}

impl<'a> Project<'a> {
    /// `read_outline` is the engine's reader for a path and its text.
    pub fn new(
        files: &'a dyn Files,
        sources: &'a dyn Sources,
        releases: &'a [String],
        read_outline: fn(&str, &str) -> Outline,
    ) -> Self {
        let (outlines, all) = Default::default();
        Self {
            files,
            releases,
            contracts: &[],
            survey: Rc::default(),
            sources,
            read_outline,
            outlines,
            all,
        }
    }

    /// The engine must have been given the [`inquiry`](Contract::inquiry) of these contracts.
    #[must_use]
    pub fn bound_by(self, contracts: &'a [Contract]) -> Self {
        Self { contracts, ..self }
    }

    #[must_use]
    pub fn with_survey(self, survey: Rc<crate::Survey>) -> Self {
        Self { survey, ..self }
    }

    pub(crate) fn outline(&self, file: &str) -> Rc<Outline> {
        let read = || self.files.read(file).map(|text| (self.read_outline)(file, &text));
        let mut outlines = self.outlines.borrow_mut();
        outlines.entry(file.to_owned()).or_insert_with(|| read().unwrap_or_default().into()).clone()
    }

    pub(crate) fn has_text_under(&self, folder: &str, wanted: &str) -> bool {
        let mut inside =
            self.sources.list(self.files).iter().filter(|file| file.starts_with(folder));
        inside.any(|file| self.files.read(file).is_ok_and(|text| text.contains(wanted)))
    }

    /// Of every file, whether anything loads it or not.
    pub(crate) fn outlines(&self) -> &[Rc<Outline>] {
        self.all.get_or_init(|| {
            let all = self.sources.list(self.files).iter().map(|file| self.outline(file));
            all.filter(|it| !it.wires.is_empty() || !it.handlers.is_empty()).collect()
        })
    }
}
