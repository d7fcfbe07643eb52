//! Examines entry after entry, and keeps the best finding for each cause.

use std::collections::BTreeSet;
use std::mem::take;
use std::sync::{Arc, Mutex};

use flushline_ansible::count_tasks;
use flushline_rules::{Analysis, Analyzer, Cause, Policy, Project, Proven, Rank};
use flushline_source::{Files, lookalike, path};
use flushline_trace::{AnalysisOptions, Error, Gap, GapKind, Location, Note, Scenario};
use indexmap::IndexMap;
use itertools::Itertools;

use super::changed::{self, Unreached};
use super::contract_coverage::unmatched_contracts;
use super::entries::{self, Sources};
use super::harmless::Harmless;
use super::refusals::Reviewed;
use super::trial;
use super::worker_pool::WorkerPool;
use super::{
    Coverage, Finding, Report, Request, Session, Severity, ignore, refusals, repeats,
    unused_ignores,
};
use crate::salt;

/// Whether an entry still needs analysis, given the entries analyzed so far.
pub(super) type IsDue = fn(&Checker<'_>, &str) -> bool;

/// The runs load their files through `runs`, which has the same files as `session`.
pub(super) fn check(
    session: &Session<'_>,
    runs: &Session<'_>,
    pool: Option<WorkerPool<'_>>,
    request: &Request,
    emit: &mut dyn FnMut(&Finding),
) -> Result<Report, Error> {
    let mut found = entries::discover(session.files(), &request.paths, &request.config)?;
    let unreached = changed::leave_out_unreached(&mut found, session, pool, request);
    let mut checker = Checker::new(session, request, &found.sources);
    checker.unreached = unreached;
    (checker.runs, checker.pool, checker.tests) = (runs, pool, &found.tests);
    checker.gaps.extend(found.gaps.iter().cloned().map(|gap| (gap, None)));
    let first_test = found.entries.iter().position(|it| found.tests.contains(it));
    let (entries, tests) = found.entries.split_at(first_test.unwrap_or(found.entries.len()));
    checker.analyze_all(entries, |_, _| true, emit)?;
    // This saves the replays for findings that would end as unwanted hints.
    checker.harmless = Harmless::of(&checker, &found).into();
    checker.analyze_all(tests, |_, _| true, emit)?;
    let is_due: IsDue = |checker, role| {
        !checker.has_checked_role(role)
            && changed::may_reach(checker.request, role, &checker.unreached)
    };
    checker.analyze_all(&found.roles, is_due, emit)?;
    checker.analyze_tree(&found.states, emit)?;
    Ok(checker.report(&found.task_files))
}

pub(super) fn first_error(session: &Session<'_>, request: &Request) -> Option<Finding> {
    let found = entries::discover(session.files(), &request.paths, &request.config).ok()?;
    let checker = Checker::new(session, request, &found.sources);
    found.entries.iter().find_map(|entry| {
        checker.with_analyzer(entry, &mut |it| Ok(it.first_error(&request.scenario))).ok()?
    })
}

pub(super) struct Checker<'a> {
    pub(super) files: &'a dyn Files,
    pub(super) session: &'a Session<'a>,
    pub(super) runs: &'a Session<'a>,
    pub(super) request: &'a Request,
    pub(super) sources: &'a Sources,
    project: Project<'a>,
    /// The best finding for each cause. The flag is set if an `ignore` comment covers it.
    pub(super) proven: IndexMap<(Cause, bool), Proven>,
    /// The ranks of `proven`, shared with the worker threads.
    pub(super) known: Arc<Mutex<IndexMap<(Cause, bool), Rank>>>,
    pub(super) pool: Option<WorkerPool<'a>>,
    /// Each gap, with the first entry that has it. A gap from the search for entries has `None`.
    pub(super) gaps: IndexMap<Gap, Option<String>>,
    /// The entries that were loaded, each with the files that it read.
    pub(super) entries: Vec<(String, BTreeSet<Arc<str>>)>,
    /// The entries that a check of an edit has left out.
    pub(super) unreached: Vec<Unreached>,
    /// Each `ignore` comment and rule that has covered a candidate, shared with the worker threads.
    pub(super) used_comments: Arc<Mutex<BTreeSet<(Location, String)>>>,
    /// Each candidate of a finding, shared with the worker threads. Only fixes need them.
    pub(super) suspects: Arc<Mutex<BTreeSet<trial::Suspect>>>,
    /// The files of the entries that could not be loaded.
    unloaded: BTreeSet<Arc<str>>,
    /// The tasks, handlers, reads and secrets of all entries so far.
    pub(super) totals: Analysis,
    pub(super) state_trees: super::states::StateTrees,
    /// Selects the findings to prove. The trial of a fix needs only some.
    pub(super) is_in_focus: &'a dyn Fn(&Finding) -> bool,
    /// The playbooks that are tests or examples.
    tests: &'a [String],
    /// It lowers nothing until all playbooks other than tests are analyzed.
    pub(super) harmless: Arc<Harmless>,
}

impl<'a> Checker<'a> {
    pub(super) fn new(
        session: &'a Session<'a>,
        request: &'a Request,
        sources: &'a Sources,
    ) -> Self {
        let files = session.files();
        let project = project(files, request, sources);
        let (proven, gaps, entries, unloaded, totals) = Default::default();
        Self {
            files,
            session,
            runs: session,
            request,
            sources,
            project,
            proven,
            known: Arc::default(),
            pool: None,
            gaps,
            entries,
            unreached: Vec::new(),
            used_comments: Arc::default(),
            suspects: Arc::default(),
            unloaded,
            totals,
            state_trees: Vec::new(),
            is_in_focus: &|_| true,
            tests: &[],
            harmless: Arc::default(),
        }
    }

    /// Analyzes the entries in order, and skips each one that is no longer due.
    pub(super) fn analyze_all(
        &mut self,
        entries: &[String],
        is_due: IsDue,
        emit: &mut dyn FnMut(&Finding),
    ) -> Result<(), Error> {
        match self.pool {
            Some(pool) => pool.analyze_all(self, entries, is_due, emit),
            None => self.analyze_in_turn(entries, is_due, emit),
        }
    }

    pub(super) fn analyze_in_turn(
        &mut self,
        entries: &[String],
        is_due: IsDue,
        emit: &mut dyn FnMut(&Finding),
    ) -> Result<(), Error> {
        for entry in entries {
            if is_due(self, entry) {
                self.analyze(entry, emit)?;
            }
        }
        Ok(())
    }

    pub(super) fn analyze(
        &mut self,
        entry: &str,
        emit: &mut dyn FnMut(&Finding),
    ) -> Result<(), Error> {
        let emit = &mut |it: &Proven| {
            if !it.is_ignored {
                emit(&it.finding);
            }
        };
        let analysis = self.analysis(entry, emit)?;
        self.merge(entry, analysis, &mut |_| {});
        Ok(())
    }

    pub(super) fn analysis(
        &mut self,
        entry: &str,
        emit: &mut dyn FnMut(&Proven),
    ) -> Result<Analysis, Error> {
        if salt::is_entry(entry) {
            return self.analyze_states(entry, emit);
        }
        self.with_analyzer(entry, &mut |analyzer| analyzer.analyze(&self.request.scenario, emit))
    }

    pub(super) fn with_analyzer<T>(
        &self,
        entry: &str,
        work: &mut dyn FnMut(&Analyzer<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut engine = self.runs.open_ansible(entry, "this")?;
        engine.limit_vaults_to(self.request.config.vault_variables.clone());
        let keeps_to_inventory = !self.request.scenario.no_inventory;
        let users_extra_vars = Some(self.request.scenario.extra_vars.len());
        let explored_files = match self.request.level {
            Severity::Hint => BTreeSet::new(),
            _ => self.harmless.files_covered_for(entry),
        };
        let mut engine = engine.asking(AnalysisOptions {
            explored_files,
            keeps_to_inventory,
            users_extra_vars,
            ..self.request.config.options()
        });
        engine.note_reads(self.request.fixes);
        work(&Analyzer { engine: &engine, project: &self.project, policy: self, entry })
    }

    pub(super) fn merge(
        &mut self,
        entry: &str,
        mut analysis: Analysis,
        emit: &mut dyn FnMut(&Finding),
    ) {
        let (mut proven, files) = (take(&mut analysis.proven), take(&mut analysis.files));
        // A witness from a real playbook says more than a simpler one from a test.
        let is_test = |entry: &str| self.tests.iter().any(|it| it == entry);
        let has_real_witness = |it: &Proven| {
            self.proven.get(&it.key()).is_some_and(|known| {
                !is_test(&known.finding.entry) && known.finding.severity <= it.finding.severity
            })
        };
        proven.retain(|it| {
            !(self.knows(&it.cause, it.is_ignored, it.rank)
                || is_test(entry) && has_real_witness(it))
        });
        if analysis.has_loaded || !proven.is_empty() {
            self.entries.push((entry.to_owned(), files));
        } else {
            self.unloaded.extend(files);
        }
        proven.iter().filter(|it| !it.is_ignored).for_each(|it| emit(&it.finding));
        if let Ok(mut known) = self.known.lock() {
            known.extend(proven.iter().map(|it| (it.key(), it.rank)));
        }
        self.proven.extend(proven.into_iter().map(|it| (it.key(), it)));
        for gap in take(&mut analysis.gaps) {
            self.gaps.entry(gap).or_insert_with(|| Some(entry.to_owned()));
        }
        self.totals.absorb(analysis);
    }

    pub(super) fn has_no_run_of(&self, entry: &str) -> bool {
        self.entries.iter().all(|it| it.0 != entry)
    }

    /// Whether a host reached a task of the role. For a role without tasks, whether it was read.
    pub(super) fn has_checked_role(&self, role: &str) -> bool {
        let role = self.files.real_path(&path::normalize(role));
        let folder = |part| path::join(&role, part) + "/";
        let has_tasks_among = |places: &BTreeSet<Location>| {
            let next = places.range(Location::new(folder("tasks"), 0)..).next();
            next.is_some_and(|at| at.file.starts_with(&folder("tasks")))
        };
        if has_tasks_among(&self.totals.tasks) {
            return has_tasks_among(&self.totals.reached);
        }
        let has_part = |files: &BTreeSet<Arc<str>>, part: &String| {
            files.range(Arc::from(&**part)..).next().is_some_and(|file| file.starts_with(part))
        };
        let parts = ["tasks", "handlers", "meta"].map(folder);
        self.entries.iter().any(|(_, files)| parts.iter().any(|part| has_part(files, part)))
    }

    pub(super) fn report(self, task_files: &[String]) -> Report {
        let proven = self.proven.values().filter(|it| !it.is_ignored);
        let proposed = proven.map(|it| (&it.finding, it.proposal.as_ref())).collect_vec();
        let mut report = Report::default();
        for ((finding, _), fix) in proposed.iter().zip(trial::judge(&self, &proposed)) {
            let mut finding = Finding::clone(finding);
            finding.fix = fix;
            report.findings.push(finding);
        }
        report.ignored = self.proven.len() - report.findings.len();
        let has_own_level = |it: &Finding| self.request.config.levels.contains_key(&*it.rule);
        report
            .findings
            .iter_mut()
            .filter(|it| !has_own_level(it))
            .for_each(|it| self.harmless.lower(it));
        report.findings.retain(|it| it.severity <= self.request.level);
        let (mut refusals, mut gaps) = (Vec::new(), Vec::new());
        for (gap, entry) in self.gaps.iter().filter(|it| self.is_still_open(it.0)) {
            match entry.as_ref().map(|entry| refusals::review(&self, gap, entry)) {
                Some(Reviewed::Finding(finding)) => refusals.push(*finding),
                Some(Reviewed::Gap(gap)) => gaps.push(gap),
                Some(Reviewed::Nothing) => {}
                None => gaps.push(gap.clone()),
            }
        }
        let (ignored, kept): (Vec<_>, Vec<_>) = (refusals.into_iter())
            .chain(unmatched_contracts(&self))
            .partition(|it| self.ignores(&it.rule, &it.at));
        report.ignored += ignored.len();
        report.findings.extend(kept);
        if !self.request.each_task {
            report.findings = repeats::merge(report.findings);
        }
        let Request { paths, scenario, changed, .. } = self.request;
        let is_whole = paths.iter().all(|it| path::normalize(it).is_empty()) && changed.is_none();
        let has_seen_all =
            is_whole && *scenario == Scenario::default() && !gaps.iter().any(Gap::fails_check);
        report.findings.extend(unused_ignores::findings(&self, has_seen_all));
        report.findings.sort_by_key(|it| (it.severity, !it.by_default, it.at.clone()));
        let files = self.entries.iter().flat_map(|entry| &entry.1).sorted().dedup().collect_vec();
        gaps.extend(self.lookalikes(&files));
        let mut tasks_not_loaded = 0;
        for file in task_files.iter().filter(|file| self.is_left_out(file, &files)) {
            match count_tasks(self.files, file) {
                Ok(count) => tasks_not_loaded += count,
                Err(note) => gaps.push(Gap::new(GapKind::InvalidFile, note).hiding_tasks()),
            }
        }
        (report.accepted_gaps, report.gaps) =
            gaps.into_iter().partition(|gap| self.request.config.accepts(gap));
        report.read = self.coverage(files.len(), tasks_not_loaded);
        report.files =
            files.into_iter().chain(&self.unloaded).cloned().sorted().dedup().collect_vec();
        if report.read.entries > report.read.sls_entries {
            report.settings = flushline_ansible::outside_settings(self.files);
        }
        report.secrets = self.totals.secrets.iter().cloned().collect();
        report
    }

    /// Whether a gap from one run still applies after all runs.
    fn is_still_open(&self, gap: &Gap) -> bool {
        let is_closed = match gap.kind {
            // Another run has given the play a host.
            GapKind::NoHosts => self.totals.reached.contains(&gap.at),
            // A path from the playbook's folder fits only some playbooks, and one of those has loaded it.
            GapKind::MissingFile => gap.name.as_ref().is_some_and(|name| {
                self.entries.iter().any(|(entry, files)| {
                    files.contains(&gap.at.file)
                        && files.contains(&*path::join(path::parent(entry), name))
                })
            }),
            // The finding of a more specific rule quotes the refusal.
            GapKind::InvalidFile => {
                let mut links = self.proven.values().flat_map(|it| &it.finding.because);
                links.any(|link| link.at.file == gap.at.file && link.text == gap.text)
            }
            // A playbook can supply the handler, or a finding says that it is misspelt.
            GapKind::MissingHandler => gap.name.as_ref().is_some_and(|name| {
                let mut findings = self.proven.values().map(|it| &it.finding);
                self.project.has_handler(name)
                    || findings.any(|it| it.name == *name && it.severity != Severity::Hint)
            }),
            _ => false,
        };
        !is_closed && !self.excludes(&gap.at)
    }

    /// Whether a task file belongs to the project but no run loaded it. `loaded` is sorted.
    fn is_left_out(&self, file: &str, loaded: &[&Arc<str>]) -> bool {
        let is_named_in = |other: &&Arc<str>| {
            self.files.read(other).is_ok_and(|text| text.contains(path::file_name(file)))
        };
        loaded.binary_search_by(|it| str::cmp(it, file)).is_err()
            && !self.unloaded.contains(file)
            && (path::parent(file).split('/').any(|it| it == "tasks")
                || loaded.iter().any(is_named_in))
    }

    fn coverage(&self, files: usize, tasks_not_loaded: usize) -> Coverage {
        let mut read = Coverage::default();
        read.entries = self.entries.len();
        read.entries_unchanged = self.unreached.len();
        read.sls_entries = self.entries.iter().filter(|it| salt::is_entry(&it.0)).count();
        read.files = files;
        read.tasks = self.totals.tasks.len();
        read.tasks_reached = self.totals.tasks.intersection(&self.totals.reached).count();
        read.tasks_not_loaded = tasks_not_loaded;
        read.handlers = self.totals.handlers.len();
        read
    }

    /// A gap for each lookalike character, because the file may not say what its author meant.
    fn lookalikes(&self, loaded: &[&Arc<str>]) -> Vec<Gap> {
        let config = &self.request.config;
        let others = self.unloaded.iter().filter(|file| loaded.binary_search(file).is_err());
        let names = loaded.iter().copied().chain(others).map(|file| &**file);
        let mut names = names.chain(config.file.as_deref());
        let told: Vec<Note> = self.gaps.keys().map(Gap::to_note).collect();
        let mut notes = lookalike::in_files(self.files, &mut names, &told);
        notes.retain(|note| !self.excludes(&note.at));
        notes.into_iter().map(|note| Gap::new(GapKind::Lookalike, note)).collect()
    }
}

pub(super) fn project<'a>(
    files: &'a dyn Files,
    request: &'a Request,
    sources: &'a Sources,
) -> Project<'a> {
    Project::new(files, sources, &request.config.releases, flushline_ansible::outline)
        .bound_by(&request.config.contracts)
        .proposing_fixes(request.fixes)
}

impl Policy for Checker<'_> {
    fn level(&self, rule: &str, level: Severity) -> Option<Severity> {
        let level = self.request.config.levels.get(rule).copied().unwrap_or(Some(level));
        level.filter(|level| *level <= self.request.level)
    }

    fn excludes(&self, at: &Location) -> bool {
        self.request.config.excludes(&at.file)
    }

    fn is_unwanted(&self, entry: &str, finding: &Finding, level: Severity) -> bool {
        if self.request.fixes
            && let Ok(mut suspects) = self.suspects.lock()
        {
            suspects.insert(trial::suspect(finding));
        }
        let ends_as_hint = !self.request.config.levels.contains_key(&*finding.rule)
            && self.harmless.reason(entry, &finding.at, level).is_some();
        !(self.is_in_focus)(finding)
            || (ends_as_hint && self.request.level < Severity::Hint)
            || self.request.only_about.as_ref().is_some_and(|name| *name != *finding.name)
    }

    fn ignores(&self, rule: &str, at: &Location) -> bool {
        let lines = ignore::silencing_lines(self.files, at, rule);
        if let Ok(mut used) = self.used_comments.lock() {
            used.extend(
                lines.iter().map(|line| (Location::new(at.file.clone(), *line), rule.to_owned())),
            );
        }
        !lines.is_empty()
    }

    fn reports_each_task(&self) -> bool {
        self.request.each_task
    }

    fn knows(&self, cause: &Cause, is_ignored: bool, rank: Rank) -> bool {
        let key = (cause.clone(), is_ignored);
        self.known.lock().is_ok_and(|known| known.get(&key).is_some_and(|known| *known <= rank))
    }
}
