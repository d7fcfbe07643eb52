//! A simulator of ansible-core, held to records of the real one.
//!
//! Files are parsed into `syntax`, bound into a `plan` and stepped through by `run`, which has
//! `task` work out each result. This crate is internal to flushline and has no stable API.

mod catalogue;
mod classes;
mod config;
mod effects;
mod entry;
mod explore;
mod folders;
mod inventory;
mod outline;
mod paste;
mod plan;
mod plugins;
mod project;
mod release;
mod run;
mod search;
mod survey;
mod syntax;
mod task;
mod vars;
mod world;

use std::cell::RefCell;

use flushline_jinja::Template;
use flushline_source::Files;
use flushline_trace::testimony::{Script, Testimony};
use flushline_trace::{
    Effort, Engine, Error, Extent, Gap, GapKind, Inquiry, Inspection, Scenario, Stance, Trace,
};

pub use config::{configured_inventories, outside_settings, portable_config};
pub use inventory::{bare_host, expand_hosts};
pub use outline::outline;
pub use paste::unpack;
pub use release::Release;
pub use survey::{
    Entry, EntryKind, Imports, Survey, count_tasks, entry_kind, folders_up_from, imports_of, survey,
};
pub use task::fault_in_condition;

use classes::Partition;
use project::Project;
use run::Errand;
use world::{Objection, Objections};

/// A playbook, a role or a task file, with the project round it.
pub struct Ansible<'a> {
    project: Project<'a>,
    playbook: String,
    /// What earlier runs have learnt about which hosts differ. It spares later runs some rounds.
    partition: RefCell<Partition>,
}

impl<'a> Ansible<'a> {
    pub fn open(files: &'a dyn Files, entry: &str) -> Result<Self, Error> {
        let mut project = Project::open(files)?;
        let playbook = entry::playbook_for(&mut project, entry)?;
        Ok(Self { project, playbook, partition: RefCell::default() })
    }

    /// Has runs note each variable that they read, which only the trial of a fix needs.
    pub fn note_reads(&mut self, is_on: bool) {
        self.project.notes_reads = is_on;
    }

    /// The same project, with more asked of its inspections.
    #[must_use]
    pub fn asking(mut self, inquiry: Inquiry) -> Self {
        let expressions = inquiry.conditions.iter().map(|it| Template::expression((**it).into()));
        self.project.asked = expressions.collect();
        self.project.inquiry = inquiry;
        self
    }

    /// A run that a testimony steers, in place of what the scenario says was seen.
    pub fn run_with(
        &self,
        scenario: &Scenario,
        testimony: &mut dyn Testimony,
    ) -> Result<Trace, Error> {
        Ok(self.steered(self.errand(scenario, None), Some(testimony))?.trace)
    }

    fn errand<'e>(&'e self, scenario: &'e Scenario, stance: Option<Stance>) -> Errand<'e> {
        let Self { playbook, partition, .. } = self;
        Errand { playbook, scenario, stance, extent: Extent::WHOLE, partition }
    }

    fn simulate(&self, errand: Errand<'_>) -> Result<Inspection, Error> {
        let Scenario { seen, stand_ins, leftovers, .. } = errand.scenario;
        if seen.is_empty() && stand_ins.is_empty() && leftovers.is_empty() {
            return self.steered(errand, None);
        }
        let mut script = Script::new(errand.scenario);
        let mut run = self.steered(errand, Some(&mut script))?;
        run.trace.warnings.extend(script.leftovers());
        Ok(run)
    }

    fn steered(
        &self,
        errand: Errand<'_>,
        mut testimony: Option<&mut dyn Testimony>,
    ) -> Result<Inspection, Error> {
        let Errand { scenario, stance, .. } = errand;
        let mut attempt = |release, objections| {
            run::run(&self.project, errand, release, objections, testimony.as_deref_mut())
        };
        let Some(version) = &scenario.ansible_version else {
            return newest_accepting(&mut attempt);
        };
        let explores = stance == Some(Stance::Explore);
        let objections = if explores { Objections::LookPast } else { Objections::Enforce };
        Ok(attempt(Release::parse(version).map_err(Error::new)?, objections)?.0)
    }
}

type Attempt<'a> =
    dyn FnMut(Release, Objections) -> Result<(Inspection, Option<Objection>), Error> + 'a;

/// Runs the newest release that accepts the project, or failing that the newest that loads it.
fn newest_accepting(attempt: &mut Attempt<'_>) -> Result<Inspection, Error> {
    let mut refusals: Vec<(Release, Objection)> = Vec::new();
    for release in Release::all().rev() {
        if refusals.iter().any(|(refuser, objection)| objection.holds_for_both(*refuser, release)) {
            continue;
        }
        match attempt(release, Objections::Stop)? {
            (_, Some(objection)) => refusals.push((release, objection)),
            (mut run, None) => {
                run.trace.engine.because = refusals.pop().map(|refusal| refusal.1.note);
                return Ok(run);
            }
        }
    }
    let loading = refusals.iter().find(|refusal| !refusal.1.at_load).or(refusals.first());
    let (release, objection) = loading.ok_or_else(|| Error::new("no release is supported"))?;
    let (mut run, _) = attempt(*release, Objections::LookPast)?;
    let text =
        format!("no release accepts the project, so this is looked past: {}", objection.note.text);
    run.trace.gaps.insert(0, Gap::new(GapKind::Unsupported, objection.note.at.note(text)));
    Ok(run)
}

impl Engine for Ansible<'_> {
    fn run(&self, scenario: &Scenario) -> Result<Trace, Error> {
        Ok(self.simulate(self.errand(scenario, None))?.trace)
    }

    fn inspect(&self, scenario: &Scenario, stance: Stance) -> Result<Inspection, Error> {
        self.simulate(self.errand(scenario, Some(stance)))
    }

    fn effort(&self) -> Effort {
        self.project.effort.borrow().clone()
    }

    fn inspect_start(
        &self,
        scenario: &Scenario,
        stance: Stance,
        extent: Extent,
    ) -> Result<Inspection, Error> {
        self.simulate(Errand { extent, ..self.errand(scenario, Some(stance)) })
    }
}
