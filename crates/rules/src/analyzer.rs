//! Explores one entry, asks the rules, and proves one candidate for each cause.

mod cases;
mod extra_scenario;
mod groups;
mod per_host;

use std::collections::BTreeSet;

use flushline_source::Location;
use flushline_trace::{
    Engine, EngineKind, Error, Finding, Gap, GapKind, RunMode, Scenario, Severity, SymbolicTrace,
};

use self::extra_scenario::ExtraScenario;
use self::groups::CandidateGroup;
use crate::candidate::{Candidate, Cause};
use crate::witness::Replayer;
use crate::{Analysis, Project, Proven, RULES, Rank, Rule};

/// Limits (causes + extra scenarios) × events in a run, because each may need its own replays.
const MAX_EFFORT: usize = 5_000_000;

/// Decides which findings are reported.
pub trait Policy {
    /// The level at which a rule's finding is reported, if it is reported at all.
    fn level(&self, rule: &str, level: Severity) -> Option<Severity>;

    fn excludes(&self, at: &Location) -> bool;

    /// Whether a finding of this entry and level would be left out in the end, and needs no proof.
    fn is_unwanted(&self, _entry: &str, _finding: &Finding, _level: Severity) -> bool {
        false
    }

    fn ignores(&self, rule: &str, at: &Location) -> bool;

    /// Whether each task gets its own finding, even where several share a cause.
    fn reports_each_task(&self) -> bool;

    /// Whether the cause is already proven by a finding of the same or a better rank.
    fn knows(&self, cause: &Cause, is_ignored: bool, rank: Rank) -> bool;
}

pub struct Analyzer<'a> {
    pub engine: &'a dyn Engine,
    pub project: &'a Project<'a>,
    pub policy: &'a dyn Policy,
    pub entry: &'a str,
}

#[derive(Clone)]
pub(crate) struct Start {
    /// The scenario that witnesses start from. It pins the release, unless that is the newest one,
    /// so that an override cannot move a replay to another release.
    pub(crate) base: Scenario,
    release: String,
    /// Whether the plain run is so large that two such runs at once could use too much memory.
    pub(crate) is_heavy: bool,
}

/// The work that remains after an exploration. Each group or extra scenario is one "piece".
pub(crate) struct WorkList {
    pub(crate) start: Start,
    groups: Vec<CandidateGroup>,
    extra_scenarios: Vec<ExtraScenario>,
    /// The tasks and plays that the exploration has reached.
    reached: BTreeSet<Location>,
}

impl Start {
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        (&self.base, &self.release) == (&other.base, &other.release)
    }

    fn with_base(&self, extra_scenario: &Scenario) -> Self {
        let mut base = extra_scenario.clone();
        base.ansible_version.clone_from(&self.base.ansible_version);
        Self { base, release: self.release.clone(), ..*self }
    }
}

impl WorkList {
    pub(crate) fn pieces(&self) -> usize {
        self.groups.len() + self.extra_scenarios.len()
    }

    /// Returns `None` if the piece is an extra scenario.
    pub(crate) fn cause(&self, piece: usize) -> Option<&(Cause, bool)> {
        self.groups.get(piece).map(|group| &group.key)
    }
}

impl Analyzer<'_> {
    /// Calls `emit` with each finding as soon as it is proven.
    pub fn analyze(
        &self,
        scenario: &Scenario,
        emit: &mut dyn FnMut(&Proven),
    ) -> Result<Analysis, Error> {
        match self.engine.kind() {
            EngineKind::Ansible => self.analyze_by_guards(scenario, emit),
            EngineKind::Salt => self.analyze_by_cases(scenario, emit),
        }
    }

    /// An error that the plain run shows with the project's defaults. It takes no exploration, so it
    /// is known long before [`Self::analyze`] has its first finding.
    pub fn first_error(&self, scenario: &Scenario) -> Option<Finding> {
        let replayer = Replayer::new(self.engine, self.project);
        let Start { base, .. } =
            self.settle(&replayer, scenario, None, &mut Analysis::default()).ok()??;
        replayer.start_from(&base);
        let plain = replayer.replay(&base, None).ok()?;
        let rules = self.rules().filter(|rule| rule.levels.contains(&Severity::Error));
        let groups = rules.flat_map(|rule| {
            self.by_cause(rule, replayer.apply_rule(rule, &plain, &base, RunMode::Replay), &plain)
        });
        let is_error = |group: &CandidateGroup| {
            !group.key.1 && group.rank().is_some_and(|it| it.severity == Severity::Error)
        };
        let proven = groups.filter(is_error).filter_map(|it| self.prove(&replayer, &it, &base));
        proven.map(|it| it.finding).find(|it| it.severity == Severity::Error && it.by_default)
    }

    /// The rules for this engine that the policy enables.
    pub(crate) fn rules(&self) -> impl Iterator<Item = &'static Rule> {
        RULES.iter().copied().filter(|rule| {
            rule.engines.contains(&self.engine.kind())
                && rule.levels.iter().any(|level| self.policy.level(rule.name, *level).is_some())
        })
    }

    /// One exploration covers all values of the unknowns, because each step has a guard.
    fn analyze_by_guards(
        &self,
        scenario: &Scenario,
        emit: &mut dyn FnMut(&Proven),
    ) -> Result<Analysis, Error> {
        let replayer = Replayer::new(self.engine, self.project);
        let mut analysis = Analysis::default();
        let Some(start) = self.settle(&replayer, scenario, None, &mut analysis)? else {
            return Ok(analysis);
        };
        replayer.start_from(&start.base);
        let (work_list, coverage) = self.work_list(&replayer, start, None)?;
        analysis.absorb(coverage);
        for piece in 0..work_list.pieces() {
            self.work_on(&replayer, &work_list, piece, &mut analysis, emit)?;
        }
        Ok(analysis)
    }

    pub(crate) fn work_on(
        &self,
        replayer: &Replayer<'_>,
        work_list: &WorkList,
        piece: usize,
        analysis: &mut Analysis,
        emit: &mut dyn FnMut(&Proven),
    ) -> Result<(), Error> {
        let Some(extra_scenario) = piece.checked_sub(work_list.groups.len()) else {
            let proven =
                self.follow(replayer, &work_list.groups[piece], &work_list.start, analysis);
            proven.into_iter().for_each(|proven| analysis.add(proven, piece, emit));
            return Ok(());
        };
        let extra = &work_list.extra_scenarios[extra_scenario];
        let start = work_list.start.with_base(&extra.scenario);
        let (further, coverage) = self.work_list(replayer, start, Some(extra))?;
        analysis.absorb(coverage);
        // A rescue is explored without the plays around it, so its other candidates are mostly wrong.
        let is_new =
            |group: &&CandidateGroup| !extra.is_rescue() || !group.lies_within(&work_list.reached);
        for group in further.groups.iter().filter(is_new) {
            let is_same = |it: &Proven| it.piece < piece && it.key() == group.key;
            if work_list.groups.iter().all(|it| it.key != group.key)
                && !analysis.proven.iter().any(is_same)
                && let Some(mut proven) = self.follow(replayer, group, &further.start, analysis)
            {
                proven.finding.by_default = false;
                analysis.add(proven, piece, emit);
            }
        }
        Ok(())
    }

    fn follow(
        &self,
        replayer: &Replayer<'_>,
        group: &CandidateGroup,
        start: &Start,
        analysis: &mut Analysis,
    ) -> Option<Proven> {
        replayer.has_run_out_of_rounds.set(false);
        let proven = self.prove(replayer, group, &start.base);
        analysis.secrets.extend(replayer.secrets.take());
        if proven.is_none() && replayer.has_run_out_of_rounds.get() {
            analysis.gaps.extend(group.given_up("too many earlier tasks fail"));
        }
        proven
    }

    /// Explores from `start`. Returns the work that remains, and the coverage of the exploration.
    pub(crate) fn work_list(
        &self,
        replayer: &Replayer<'_>,
        start: Start,
        extra: Option<&ExtraScenario>,
    ) -> Result<(WorkList, Analysis), Error> {
        let (pinned, is_main) = (start.base.on_release(&start.release), extra.is_none());
        // A rule compares the runs of several releases step by step, so they need the same plays.
        let part = extra.filter(|_| self.project.releases.is_empty());
        let exploration = match part.and_then(|it| it.explore_part(self.engine, &pinned)) {
            Some(exploration) => exploration,
            None => self.explore_for_all_releases(&pinned)?,
        };
        let mut analysis = Analysis::default();
        analysis.add_coverage(&exploration, is_main);
        if exploration.is_exhausted {
            let (groups, extra_scenarios, reached) = Default::default();
            return Ok((WorkList { start, groups, extra_scenarios, reached }, analysis));
        }
        let mut groups = self.groups(&exploration, &mut |rule| {
            replayer.apply_rule(rule, &exploration, &pinned, RunMode::Explore)
        });
        let most = MAX_EFFORT / (exploration.steps.len() + 1);
        if groups.len() > most {
            groups.sort_by_key(CandidateGroup::rank);
            let why = format!("a run this long allows only {most} replays");
            analysis.gaps.extend(groups.drain(most..).filter_map(|group| group.given_up(&why)));
        }
        let mut extra_scenarios = ExtraScenario::all_of(&exploration);
        if is_main && extra_scenarios.len() > most {
            let text = format!(
                "only {most} of {} rescues were checked, as the run is long",
                extra_scenarios.len()
            );
            let note = Location::new(self.entry, 1).note(text);
            analysis.gaps.insert(Gap::new(GapKind::Limit, note).hiding_tasks());
            extra_scenarios.truncate(most);
        }
        let reached = analysis.reached.clone();
        Ok((WorkList { start, groups, extra_scenarios, reached }, analysis))
    }

    /// A rule compares this run with runs on the other releases, host by host. The engine remembers
    /// which hosts behaved differently, so running those first gives all runs the same hosts.
    fn explore_for_all_releases(&self, scenario: &Scenario) -> Result<SymbolicTrace, Error> {
        let exploration = self.engine.inspect(scenario, RunMode::Explore)?;
        if exploration.trace.crowds.is_empty() || self.project.releases.is_empty() {
            return Ok(exploration);
        }
        drop(exploration);
        for release in self.project.releases.iter() {
            // A release that refuses the project is reported by the rule that compares them.
            _ = self.engine.inspect(&scenario.on_release(release), RunMode::Explore);
        }
        self.engine.inspect(scenario, RunMode::Explore)
    }

    /// Groups the candidates that `suspect` returns for each rule.
    pub(crate) fn groups(
        &self,
        run: &SymbolicTrace,
        suspect: &mut dyn FnMut(&Rule) -> Vec<Candidate>,
    ) -> Vec<CandidateGroup> {
        self.rules().flat_map(|rule| self.by_cause(rule, suspect(rule), run)).collect()
    }

    /// Chooses the release and the base scenario from a run of the first `plays` plays, or of all.
    /// Returns `None` if even the plain run exceeds the limits.
    pub(crate) fn settle(
        &self,
        replayer: &Replayer<'_>,
        scenario: &Scenario,
        plays: Option<usize>,
        analysis: &mut Analysis,
    ) -> Result<Option<Start>, Error> {
        let (_, newest) = replayer.furthest(scenario, plays)?;
        if newest.is_exhausted {
            // A stand-in host reaches every task that the inventory's hosts reach.
            if !newest.trace.stand_in && scenario.inventories.is_empty() && scenario.limit.is_none()
            {
                let mut without = scenario.clone();
                without.no_inventory = true;
                return self.settle(replayer, &without, plays, analysis);
            }
            analysis.add_coverage(&newest, true);
            analysis.secrets.extend(replayer.secrets.take());
            return Ok(None);
        }
        analysis.files.extend(newest.trace.files.iter().cloned());
        let start = |base: Scenario, release: &String| Start {
            base,
            release: release.clone(),
            is_heavy: newest.is_heavy,
        };
        if let Some(release) = &scenario.ansible_version {
            return Ok(Some(start(scenario.clone(), release)));
        }
        let gets_further = |release: &&String| {
            let older = replayer.furthest(&scenario.on_release(release), plays);
            older.is_ok_and(|(_, older)| {
                older.fallback_release.is_none() && older.steps.len() > newest.steps.len()
            })
        };
        let chosen = &newest.trace.engine;
        let limits =
            [self.project.releases.last(), newest.fallback_release.as_ref().filter(gets_further)];
        let release = limits.into_iter().flatten().fold(&chosen.version, Ord::min);
        let is_named = chosen.because.is_some() || *release != chosen.version;
        let base = if is_named { scenario.on_release(release) } else { scenario.clone() };
        Ok(Some(start(base, release)))
    }
}
