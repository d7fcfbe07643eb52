//! Checks Salt entries, each in the context of its state tree.

use std::sync::Arc;

use flushline_rules::{Analysis, Analyzer, Proven, StateTree};
use flushline_salt::{EXAMPLE_PILLAR, Salt, by_way_of, root_of, subject_of};
use flushline_source::path;
use flushline_trace::states::GivenSubject;
use flushline_trace::{Engine, Error, RunMode, Scenario};

use super::checker::{Checker, project};
use super::{Finding, entries};
use crate::salt;

/// The limit on the minions for which a top file is rendered. The check of a top file has the same
/// limit on cases, and reports a gap if there are more.
const MAX_MINIONS: usize = 200;

/// Each tree, with its root folder.
pub(super) type StateTrees = Vec<(String, Arc<StateTree>)>;

impl Checker<'_> {
    /// Checks SLS files. An included file is checked alone only if no earlier run has read it.
    pub(super) fn analyze_tree(
        &mut self,
        files: &[String],
        emit: &mut dyn FnMut(&Finding),
    ) -> Result<(), Error> {
        let mut ordered: Vec<String> = files.iter().map(|file| self.path_in_runs(file)).collect();
        ordered.sort_by_cached_key(|file| {
            (path::file_name(file) != "top.sls", self.state_tree(file).is_included(file))
        });
        // An orchestration explores only one branch of each condition in the files it applies.
        let is_due = |checker: &Checker<'_>, file: &str| {
            let mut readers = checker.entries.iter().filter(|it| it.1.contains(file));
            readers.all(|it| salt::is_orchestration(checker.files, &it.0))
        };
        self.analyze_all(&ordered, is_due, emit)
    }

    pub(super) fn analyze_states(
        &mut self,
        entry: &str,
        emit: &mut dyn FnMut(&Proven),
    ) -> Result<Analysis, Error> {
        let entry = &self.path_in_runs(entry);
        let engine = Salt::open(self.runs.files(), entry)?.asking(self.request.config.options());
        let state_tree = self.state_tree(entry);
        let project = project(self.files, self.request, self.sources).with_state_tree(state_tree);
        let analyzer = Analyzer { engine: &engine, project: &project, policy: self, entry };
        let mut analysis = analyzer.analyze(&self.request.scenario, emit)?;
        // The example may not be plain YAML, and may refer to files that only its users have. So it
        // adds findings, but no errors or gaps.
        let of_example =
            self.with_example_pillar(entry).and_then(|it| analyzer.analyze(&it, &mut |_| {}).ok());
        for mut proven in of_example.into_iter().flat_map(|it| it.proven) {
            let is_about_services = proven.finding.rule == "unwatched-config";
            if is_about_services && analysis.proven.iter().all(|it| it.key() != proven.key()) {
                proven.finding.by_default = false;
                emit(&proven);
                analysis.proven.push(proven);
            }
        }
        Ok(analysis)
    }

    /// The scenario with a formula's example as its pillar, if the user has given no pillar.
    fn with_example_pillar(&self, entry: &str) -> Option<Scenario> {
        let mut scenario = self.request.scenario.clone();
        let example = path::join(&self.root(entry), EXAMPLE_PILLAR);
        let has_own = scenario.pillar.is_some()
            || scenario.pillar_root.is_some()
            || scenario.roster.is_some();
        scenario.pillar = Some(format!("@{example}"));
        (!has_own && self.files.is_file(&example)).then_some(scenario)
    }

    fn root(&self, entry: &str) -> String {
        let spell = |typed: &str| path::relative_to(self.files.working_folder(), typed);
        let given = self.request.scenario.salt_root.as_deref();
        given.map_or_else(|| root_of(self.files, &spell(entry)), spell)
    }

    fn path_in_runs(&self, file: &str) -> String {
        by_way_of(self.files, &self.root(file), file).unwrap_or_else(|| file.to_owned())
    }

    fn state_tree(&mut self, entry: &str) -> Arc<StateTree> {
        let root = self.root(entry);
        let known = self.state_trees.iter().find(|it| it.0 == root).map(|it| it.1.clone());
        known.unwrap_or_else(|| {
            let state_tree = Arc::new(self.read_state_tree(&root));
            self.state_trees.push((root, state_tree.clone()));
            state_tree
        })
    }

    fn read_state_tree(&self, root: &str) -> StateTree {
        let mut sources = entries::files_under(self.files, root);
        sources.retain(|it| matches!(path::extension(it), ".sls" | ".jinja" | ".j2" | ".py"));
        let states = sources.iter().filter(|it| salt::is_entry(it));
        let runnable = salt::runnable(self.files, states.cloned().collect());
        let mut state_tree = StateTree::new(self.files, root, sources);
        // The user's data may leave parts of the tree out, or be for one entry only.
        let mut scenario = Scenario::default();
        (scenario.salt_root, scenario.roster) =
            (Some(root.to_owned()), self.request.scenario.roster.clone());
        for file in &runnable {
            let Ok(engine) = Salt::open(self.files, file) else { continue };
            let mode =
                if path::file_name(file) == "top.sls" { RunMode::Explore } else { RunMode::Replay };
            let Ok(run) = engine.inspect(&scenario, mode) else { continue };
            state_tree.add(&run);
            let minions = run
                .extra_scenarios
                .iter()
                .filter(|it| it.givens.iter().any(|it| subject_of(it) == GivenSubject::MinionId));
            minions
                .take(MAX_MINIONS)
                .flat_map(|it| engine.inspect(it, RunMode::Replay))
                .for_each(|it| state_tree.add(&it));
        }
        state_tree
    }
}
