//! A simulator of ansible-core, tested against recorded runs of the real one.
//!
//! `syntax` parses the files, `compile` expands them, `run` steps through the tasks, and `task`
//! computes each result. This crate is internal to flushline and has no stable API.

mod classes;
mod compile;
mod config;
mod effects;
mod entry;
mod explore;
mod folders;
mod inventory;
mod names;
mod outline;
mod parsed;
mod plugins;
mod project;
mod release;
mod run;
mod search;
mod state;
mod survey;
mod syntax;
mod task;
mod vars;
mod vault;
mod world;

use std::cell::RefCell;
use std::rc::Rc;

use flushline_jinja::Template;
use flushline_source::{Files, Note};
use flushline_state::{Deploy, Deployed, Start};
use flushline_trace::oracle::{RecordedResults, StepOracle};
use flushline_trace::{
    AnalysisOptions, Engine, EngineKind, Error, Gap, GapKind, RunCost, RunExtent, RunMode,
    Scenario, SymbolicTrace, Trace,
};
use itertools::Itertools;

pub use config::{
    configured_fact_cache, configured_inventories, outside_settings, pin_before_all_releases,
    portable_config,
};
pub use entry::GENERATED_PLAYBOOK;
pub use inventory::{bare_host, expand_hosts};
pub use outline::outline;
pub use parsed::ParsedFiles;
pub use release::{Difference, Release};
pub use survey::{EntryKind, Imports, count_tasks, entry_kind, folders_up_from, imports_of};
pub use task::fault_in_condition;
pub use vars::extra_var_names;

use classes::Partition;
use project::Project;
use run::{Finished, RunRequest};
use world::{MismatchPolicy, VersionMismatch};

/// A playbook, a role or a task file, together with its project.
pub struct Ansible<'a> {
    project: Project<'a>,
    playbook: String,
    /// The host classes that earlier runs have found. Later runs start from them and save rounds.
    partition: RefCell<Partition>,
}

impl<'a> Ansible<'a> {
    pub fn open(files: &'a dyn Files, entry: &str, parsed: Rc<ParsedFiles>) -> Result<Self, Error> {
        let mut project = Project::open(files, parsed)?;
        let playbook = entry::playbook_for(&mut project, entry)?;
        Ok(Self { project, playbook, partition: RefCell::default() })
    }

    /// Makes runs record each variable that they read. Only the verification of a fix needs this.
    pub fn note_reads(&mut self, is_on: bool) {
        self.project.notes_reads = is_on;
    }

    /// States which variables the project's vaults hold, as patterns. No other name is then unknown
    /// because of a vault.
    pub fn limit_vaults_to(&mut self, names: Option<Vec<String>>) {
        self.project.vault_variables = names;
    }

    /// Sets the options that control what symbolic traces record.
    #[must_use]
    pub fn asking(mut self, options: AnalysisOptions) -> Self {
        let expressions = options.conditions.iter().map(|it| Template::expression((**it).into()));
        self.project.asked = expressions.collect();
        self.project.options = options;
        self
    }

    /// Runs the scenario with results from `oracle` instead of the scenario's recorded results.
    pub fn run_with(
        &self,
        scenario: &Scenario,
        oracle: &mut dyn StepOracle,
    ) -> Result<Trace, Error> {
        Ok(self.steered(self.request(scenario, None), Some(oracle))?.run.trace)
    }

    /// Like [`Deploy::deploy`], with results from `oracle`.
    pub fn deploy_with(
        &self,
        scenario: &Scenario,
        start: Start<'_>,
        oracle: &mut dyn StepOracle,
    ) -> Result<Deployed, Error> {
        let request = RunRequest { start: Some(start), ..self.request(scenario, None) };
        Ok(self.steered(request, Some(oracle))?.deployed(start))
    }

    fn request<'e>(&'e self, scenario: &'e Scenario, mode: Option<RunMode>) -> RunRequest<'e> {
        let Self { playbook, partition, .. } = self;
        RunRequest { playbook, scenario, mode, extent: RunExtent::WHOLE, partition, start: None }
    }

    fn simulate(&self, request: RunRequest<'_>) -> Result<Finished, Error> {
        let Scenario { seen, stand_ins, leftovers, .. } = request.scenario;
        if seen.is_empty() && stand_ins.is_empty() && leftovers.is_empty() {
            return self.steered(request, None);
        }
        let mut script = RecordedResults::new(request.scenario);
        let mut finished = self.steered(request, Some(&mut script))?;
        script.leftovers().into_iter().for_each(|it| finished.run.trace.warn(it));
        Ok(finished)
    }

    fn steered(
        &self,
        request: RunRequest<'_>,
        mut oracle: Option<&mut dyn StepOracle>,
    ) -> Result<Finished, Error> {
        let RunRequest { scenario, mode, start, .. } = request;
        let mut attempt = |release, mismatch_policy| {
            run::run(&self.project, request, release, mismatch_policy, oracle.as_deref_mut())
        };
        let Some(version) = &scenario.ansible_version else {
            // Both revisions run on one release if they can, so that only the edit makes a change.
            if let Some(earlier) = start.and_then(|it| it.earlier).map(|it| &it.run.trace.engine) {
                let release = Release::parse(&earlier.version).map_err(Error::new)?;
                if let (mut finished, None) = attempt(release, MismatchPolicy::Stop)? {
                    finished.run.trace.engine.because.clone_from(&earlier.because);
                    return Ok(finished);
                }
            }
            return newest_accepting(&mut attempt, config::pinned_release(self.project.files));
        };
        let explores = mode == Some(RunMode::Explore);
        let mismatch_policy =
            if explores { MismatchPolicy::Ignore } else { MismatchPolicy::Enforce };
        Ok(attempt(Release::parse(version).map_err(Error::new)?, mismatch_policy)?.0)
    }
}

type Attempt<'a> =
    dyn FnMut(Release, MismatchPolicy) -> Result<(Finished, Option<VersionMismatch>), Error> + 'a;

/// Runs the newest release that accepts the project, or failing that the newest that loads it. The
/// releases that a pin allows come first.
fn newest_accepting(
    attempt: &mut Attempt<'_>,
    pin: Option<(Release, Note)>,
) -> Result<Finished, Error> {
    let allows = |release: &Release| pin.as_ref().is_none_or(|it| *release <= it.0);
    let mut refusals: Vec<(Release, VersionMismatch)> = Vec::new();
    for release in Release::all().rev().sorted_by_key(|it| !allows(it)) {
        if refusals.iter().any(|(refuser, mismatch)| mismatch.holds_for_both(*refuser, release)) {
            continue;
        }
        match attempt(release, MismatchPolicy::Stop)? {
            (_, Some(mismatch)) => refusals.push((release, mismatch)),
            (mut finished, None) => {
                finished.run.trace.engine.because =
                    refusals.pop().map(|refusal| refusal.1.note).or(pin.map(|it| it.1));
                return Ok(finished);
            }
        }
    }
    let loading = refusals.iter().find(|refusal| !refusal.1.at_load).or(refusals.first());
    let (release, mismatch) = loading.ok_or_else(|| Error::new("no release is supported"))?;
    let (mut finished, _) = attempt(*release, MismatchPolicy::Ignore)?;
    let text =
        format!("no release accepts the project, so this error is ignored: {}", mismatch.note.text);
    finished.run.trace.gaps.insert(0, Gap::new(GapKind::Unsupported, mismatch.note.at.note(text)));
    Ok(finished)
}

impl Engine for Ansible<'_> {
    fn kind(&self) -> EngineKind {
        EngineKind::Ansible
    }

    fn run(&self, scenario: &Scenario) -> Result<Trace, Error> {
        Ok(self.simulate(self.request(scenario, None))?.run.trace)
    }

    fn inspect(&self, scenario: &Scenario, mode: RunMode) -> Result<SymbolicTrace, Error> {
        Ok(self.simulate(self.request(scenario, Some(mode)))?.run)
    }

    fn effort(&self) -> RunCost {
        self.project.effort.borrow().clone()
    }

    fn inspect_start(
        &self,
        scenario: &Scenario,
        mode: RunMode,
        extent: RunExtent,
    ) -> Result<SymbolicTrace, Error> {
        Ok(self.simulate(RunRequest { extent, ..self.request(scenario, Some(mode)) })?.run)
    }
}

impl Deploy for Ansible<'_> {
    fn deploy(&self, scenario: &Scenario, start: Start<'_>) -> Result<Deployed, Error> {
        let request = RunRequest { start: Some(start), ..self.request(scenario, None) };
        Ok(self.simulate(request)?.deployed(start))
    }
}
