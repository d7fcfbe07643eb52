//! A snapshot of a project's files, with caches for what was found and parsed in them.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use flushline_ansible::{Ansible, ParsedFiles, entry_kind};
use flushline_salt::Salt;
use flushline_source::{Cached, Files, lookalike, path};
use flushline_state::Deploy;
use flushline_trace::{AnalysisOptions, Engine, Error, Gap, Note, RunCost, Scenario, Trace};
use itertools::Itertools;

use crate::entries::Contents;
use crate::{Config, Finding, Report, Request, Survey, salt};

/// Reads and parses each file of a project once, for any number of runs and checks.
///
/// ```
/// use flushline::{Scenario, Session};
///
/// let mut files = flushline::unpack("- {hosts: all, roles: [web]}")?;
/// files.insert("roles/web/tasks/main.yml", "- ping:");
/// let session = Session::new(&files);
/// let before = session.trace("site.yml", &Scenario::default())?;
///
/// let mut edited = files.clone();
/// edited.insert("roles/web/tasks/main.yml", "- ping:\n- ping:");
/// // Only the edited file is parsed again.
/// let session = Session::with_cache(&edited, session.cache());
/// let after = session.trace("site.yml", &Scenario::default())?;
/// assert_eq!(after.events.len(), before.events.len() + 1);
/// # Ok::<(), flushline::Error>(())
/// ```
pub struct Session<'a> {
    files: Cached<'a>,
    cache: ParseCache,
    contents: OnceCell<Contents>,
    settings: OnceCell<Config>,
}

/// The parsed files and inventories of a session. It is valid for any files, because each item is
/// used only while its text is unchanged.
#[derive(Clone, Default)]
pub struct ParseCache(Rc<ParsedFiles>);

impl<'a> Session<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        Self::with_cache(files, ParseCache::default())
    }

    pub fn with_cache(files: &'a dyn Files, cache: ParseCache) -> Self {
        Self {
            files: Cached::new(files),
            cache,
            contents: OnceCell::new(),
            settings: OnceCell::new(),
        }
    }

    pub fn cache(&self) -> ParseCache {
        self.cache.clone()
    }

    pub fn files(&self) -> &dyn Files {
        &self.files
    }

    /// Ansible's playbooks, roles, task files and inventories.
    pub fn survey(&self) -> Survey {
        Survey::of(&self.files, self.contents())
    }

    /// The SLS files that can be run, the likeliest first.
    pub fn sls_files(&self) -> Vec<String> {
        salt::runnable(&self.files, self.contents().states.clone())
    }

    fn contents(&self) -> &Contents {
        self.contents.get_or_init(|| Contents::of(&self.files, "", &Config::default()))
    }

    /// Simulates one run of `entry`, with each host on its own.
    pub fn trace(&self, entry: &str, scenario: &Scenario) -> Result<Trace, Error> {
        Ok(self.trace_with_cost(entry, scenario)?.0)
    }

    #[doc(hidden)]
    pub fn trace_with_cost(
        &self,
        entry: &str,
        scenario: &Scenario,
    ) -> Result<(Trace, RunCost), Error> {
        self.run(entry, scenario, AnalysisOptions::default())
    }

    /// Simulates one run of `entry`, and groups hosts that behave the same: see [`Trace::crowds`].
    pub fn trace_by_kind(&self, entry: &str, scenario: &Scenario) -> Result<Trace, Error> {
        let options = AnalysisOptions { takes_crowds: true, ..AnalysisOptions::default() };
        Ok(self.run(entry, scenario, options)?.0)
    }

    /// Like [`Self::trace`] up to this number of results, and like [`Self::trace_by_kind`] above it.
    #[doc(hidden)]
    pub fn trace_up_to(
        &self,
        results: usize,
        entry: &str,
        scenario: &Scenario,
    ) -> Result<Trace, Error> {
        let merged = self.trace_by_kind(entry, scenario)?;
        let sizes: HashMap<_, _> = merged.crowds.iter().map(|it| (it.first(), it.len())).collect();
        let steps = merged.events.iter().filter(|event| event.status.is_some());
        let count: usize = steps.map(|event| sizes.get(&event.host.as_ref()).unwrap_or(&1)).sum();
        match sizes.is_empty() || count > results {
            true => Ok(merged),
            false => self.trace(entry, scenario),
        }
    }

    /// Checks the project, and calls `emit` with each finding as soon as it is proven.
    pub fn check(
        &self,
        request: &Request,
        emit: &mut dyn FnMut(&Finding),
    ) -> Result<Report, Error> {
        crate::checker::check(self, self, None, request, emit)
    }

    /// An error that a plain run of a playbook shows. This takes a fraction of a check's time.
    #[doc(hidden)]
    pub fn first_error(&self, request: &Request) -> Option<Finding> {
        crate::checker::first_error(self, request)
    }

    fn run(
        &self,
        entry: &str,
        scenario: &Scenario,
        options: AnalysisOptions,
    ) -> Result<(Trace, RunCost), Error> {
        let engine = self.open(entry, options)?;
        let mut trace = engine.run(scenario)?;
        let told: Vec<Note> =
            trace.error.iter().cloned().chain(trace.gaps.iter().map(Gap::to_note)).collect();
        let lookalikes =
            lookalike::in_files(&self.files, &mut trace.files.iter().map(|it| &**it), &told);
        trace.warnings.extend(lookalikes.iter().map(Note::to_string));
        crate::unused_variables::warn(&self.files, scenario, &mut trace);
        Ok((trace, engine.effort()))
    }

    pub(crate) fn open(
        &self,
        entry: &str,
        options: AnalysisOptions,
    ) -> Result<Box<dyn Engine + '_>, Error> {
        Ok(match salt::is_entry(entry) {
            true => Box::new(Salt::open(&self.files, entry)?.asking(options)),
            false => Box::new(self.open_ansible(entry, "this")?.asking(options)),
        })
    }

    /// The engine of `entry`, for runs on hosts with a state.
    #[doc(hidden)]
    pub fn open_for_deploy(&self, entry: &str) -> Result<Box<dyn Deploy + '_>, Error> {
        Ok(match salt::is_entry(entry) {
            true => Box::new(Salt::open(&self.files, entry)?),
            false => Box::new(self.open_ansible(entry, "a plan")?),
        })
    }

    /// `purpose` names what the engine is needed for, in the error for a Salt entry.
    #[doc(hidden)]
    pub fn open_ansible(&self, entry: &str, purpose: &str) -> Result<Ansible<'_>, Error> {
        if salt::is_entry(entry) {
            return Err(Error::new(format!(
                "'{entry}' is Salt, and {purpose} is for Ansible only"
            )));
        }
        let place = path::relative_to(self.files.working_folder(), entry);
        if self.files.is_folder(&place) && entry_kind(&self.files, &place).is_none() {
            let others = self.survey().entries.into_iter().take(3).map(|it| it.path).join(", ");
            let hint = if others.is_empty() { others } else { format!("; try {others}") };
            return Err(Error::new(format!(
                "'{entry}' is a folder but not a role, as it has no tasks/main.yml{hint}"
            )));
        }
        let mut engine = Ansible::open(&self.files, entry, self.cache.0.clone())?;
        engine.limit_vaults_to(self.settings().vault_variables.clone());
        Ok(engine)
    }

    /// The `flushline.yml` of the working folder. A check reports any error in that file.
    fn settings(&self) -> &Config {
        self.settings.get_or_init(|| Config::load(&self.files, &[], None).unwrap_or_default())
    }

    /// Like [`Self::trace`], with one behaviour of the release switched to its opposite.
    #[doc(hidden)]
    pub fn trace_toggling(
        &self,
        entry: &str,
        scenario: &Scenario,
        behaviour: Option<&'static str>,
    ) -> Result<Trace, Error> {
        let options =
            AnalysisOptions { toggled_behaviour: behaviour, ..AnalysisOptions::default() };
        Ok(self.run(entry, scenario, options)?.0)
    }
}
