//! What the page sends for a plan, and how a worker makes it.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use flushline::plan::{self, Plan};
use flushline::{Error, FileKind, Files, Gap, GapKind, Location, MemoryFiles, ParseCache};
use flushline::{ReadError, Session};
use flushline_source::Overlay;
use flushline_view::Setup;
use flushline_view::difference::{Difference, written};
use serde::{Deserialize, Serialize};

thread_local! {
    /// A cache keeps one text for each path, so the two revisions would push each other out of one.
    static DEPLOYED_CACHE: ParseCache = ParseCache::default();
}

/// What a plan needs besides the files and the setup.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlanInput {
    /// What turns the files into the deployed revision.
    pub difference: Difference,
    /// The files that were left out of two separate folders, and so may differ between them.
    pub unread: Vec<String>,
    pub deployed_with: Option<String>,
    pub set: Vec<String>,
}

/// A plan, and the first file that it needs and that was left out.
pub(crate) struct Planned {
    pub plan: Plan,
    pub unread: Option<String>,
}

impl PlanInput {
    pub(crate) fn request(&self, setup: &Setup) -> plan::Request {
        let mut request = plan::Request::new(&setup.entry, setup.scenario.clone());
        (request.deployed_with, request.set) = (self.deployed_with.clone(), self.set.clone());
        request
    }

    pub(crate) fn plan(
        &self,
        files: &MemoryFiles,
        setup: &Setup,
        cache: ParseCache,
    ) -> Result<Planned, Error> {
        let old = written(files, &self.difference);
        let old_entry = self.deployed_with.as_ref().unwrap_or(&setup.entry);
        if old_entry != "." && old.kind(old_entry).is_none() {
            return Err(Error::new(format!(
                "the deployed revision has no {old_entry}; under Deployed, choose what it was deployed with"
            )));
        }
        let paths = self.unread.iter().map(|path| (path, "")).collect();
        let unread = Unread { paths, needed: RefCell::default() };
        let [old, new] = [&old, files].map(|top| Overlay { top, base: &unread });
        let old = Session::with_cache(&old, DEPLOYED_CACHE.with(ParseCache::clone));
        let new = Session::with_cache(&new, cache);
        let mut plan = plan::plan_in_sessions(&old, &new, &self.request(setup))?;
        let needed = unread.needed.take();
        plan.trace.gaps.extend(needed.iter().map(|path| {
            let why = "this file was left out, so it is not known whether it differs";
            Gap::new(GapKind::Unsupported, Location::new(&**path, 1).note(why)).hiding_tasks()
        }));
        Ok(Planned { plan, unread: needed.into_iter().next() })
    }
}

/// Files that exist but cannot be read. It records which of them a plan asks for.
struct Unread {
    paths: MemoryFiles,
    needed: RefCell<BTreeSet<String>>,
}

impl Files for Unread {
    fn read(&self, path: &str) -> Result<Arc<str>, ReadError> {
        self.paths.read(path)?;
        self.needed.borrow_mut().insert(path.to_owned());
        Err(ReadError::Unreadable("it is too large, or is not text".to_owned()))
    }

    fn kind(&self, path: &str) -> Option<FileKind> {
        self.paths.kind(path)
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.paths.list(folder)
    }
}
