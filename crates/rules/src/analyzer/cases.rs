//! Renders one entry in each of its cases, asks the rules, and proves one candidate for each cause.
//!
//! A template branch changes the text, so a guard cannot represent it. Each branch is a case.

use flushline_source::Location;
use flushline_trace::Severity::{Error, Hint, Warning};
use flushline_trace::states::GivenSubject;
use flushline_trace::{Gap, GapKind, RunMode, Scenario, SymbolicTrace};
use indexmap::{IndexMap, IndexSet};

use super::CandidateGroup;
use crate::candidate::Cause;
use crate::witness::Replayer;
use crate::{Analysis, Analyzer, Proven};

const MAX_CASES: usize = 200;
/// The files that the cases of one entry may read in all, counting each every time.
const MAX_FILES: usize = 8_000;
/// The limit on the total number of events and unknowns in the cases of one entry.
const MAX_SIZE: usize = 100_000;

#[derive(Default)]
struct CaseCounts {
    /// The cases that were rendered. The first is the user's scenario.
    cases: Vec<Scenario>,
    /// For each cause, the first case that has it and how many do.
    causes: IndexMap<Cause, (usize, usize)>,
    /// How many cases were read as completely as the first. Only these can lower a severity.
    whole: usize,
}

impl Analyzer<'_> {
    pub(super) fn analyze_by_cases(
        &self,
        scenario: &Scenario,
        emit: &mut dyn FnMut(&Proven),
    ) -> Result<Analysis, flushline_trace::Error> {
        let replayer = Replayer::new(self.engine, self.project);
        let mut analysis = Analysis::default();
        let counts = self.explore(&replayer, scenario, &mut analysis)?;
        let telling: IndexSet<usize> = counts.causes.values().map(|it| it.0).collect();
        for index in telling {
            let case = &counts.cases[index];
            let exploration = replayer.inspect(case, RunMode::Explore)?;
            for rule in self.rules() {
                let mut candidates =
                    replayer.apply_rule(rule, &exploration, case, RunMode::Explore);
                candidates.retain_mut(|it| {
                    let (first, count) = counts.causes.get(&it.cause).copied().unwrap_or_default();
                    let is_in_some =
                        first > 0 || (count < counts.whole && !it.applies_only_where_reached);
                    if is_in_some && it.finding.severity == Error && rule.levels.contains(&Warning)
                    {
                        it.finding.severity = Warning;
                    }
                    // The case may be impossible if it assumes a function's result.
                    let may_be_impossible = exploration.states.givens[scenario.givens.len()..]
                        .contains(&GivenSubject::FunctionResult);
                    if may_be_impossible && it.needs_possible_case {
                        it.finding.severity = Hint;
                    }
                    first == index
                });
                for group in self.by_cause(rule, candidates, &exploration) {
                    let prove = |base: &Scenario| self.prove(&replayer, &group, base);
                    let bases = witness_bases(&group, case, &exploration, index == 0);
                    analysis.proven.extend(bases.iter().find_map(prove).map(|mut proven| {
                        proven.finding.by_default &= index == 0;
                        emit(&proven);
                        proven
                    }));
                }
            }
        }
        analysis.secrets = replayer.secrets.take();
        Ok(analysis)
    }

    /// Each further condition is tried once, on top of the first case that offers it.
    fn explore(
        &self,
        replayer: &Replayer<'_>,
        scenario: &Scenario,
        analysis: &mut Analysis,
    ) -> Result<CaseCounts, flushline_trace::Error> {
        let (mut counts, mut queue) =
            (CaseCounts::default(), IndexMap::from([(None, scenario.clone())]));
        let (mut next, mut files, mut size, mut base_is_partial) = (0, 0, 0, false);
        while let Some((_, case)) = queue
            .get_index(next)
            .filter(|_| next < MAX_CASES && files < MAX_FILES && size < MAX_SIZE)
        {
            let (case, is_base) = (case.clone(), next == 0);
            next += 1;
            // A condition may contradict those before it.
            let run = match replayer.inspect(&case, RunMode::Explore) {
                Err(error) if is_base => return Err(error),
                Err(_) => continue,
                Ok(run) => run,
            };
            files += run.trace.files.len();
            size += run.steps.len() + run.logic.subject_count();
            add_coverage(analysis, &run, is_base);
            for extra_scenario in &run.extra_scenarios {
                queue
                    .entry(extra_scenario.givens.last().cloned())
                    .or_insert_with(|| extra_scenario.clone());
            }
            base_is_partial |= is_base && run.lacks_steps;
            let is_whole = base_is_partial || !run.lacks_steps;
            let candidates = self
                .rules()
                .flat_map(|rule| replayer.apply_rule(rule, &run, &case, RunMode::Explore));
            for cause in candidates.map(|it| it.cause).collect::<IndexSet<_>>() {
                counts.causes.entry(cause).or_insert((counts.cases.len(), 0)).1 +=
                    usize::from(is_whole);
            }
            counts.whole += usize::from(is_whole);
            counts.cases.push(case);
        }
        if let Some(left) = queue.len().checked_sub(next).filter(|left| *left > 0) {
            let text = format!(
                "{next} combinations of its conditions were checked, and at least {left} were not"
            );
            analysis.gaps.insert(
                Gap::new(GapKind::Limit, Location::new(self.entry, 1).note(text)).hiding_tasks(),
            );
        }
        Ok(counts)
    }
}

/// The scenarios that a witness may start from, best first. Real pillar and grain data is better
/// than `--given`, and a release that runs the states is better than one that rejects them.
fn witness_bases(
    group: &CandidateGroup,
    case: &Scenario,
    exploration: &SymbolicTrace,
    is_base: bool,
) -> Vec<Scenario> {
    let literal = exploration.states.literal.iter().filter(|_| !is_base);
    let cases: Vec<Scenario> = literal.chain([case]).cloned().collect();
    let older = exploration
        .fallback_release
        .as_ref()
        .filter(|_| !group.is_about_refusal() && case.salt_version.is_none());
    let on_older = cases.iter().filter_map(|case| {
        let mut case = case.clone();
        case.salt_version = Some(older?.clone());
        Some(case)
    });
    on_older.chain(cases.iter().cloned()).collect()
}

/// An extra case may match no real minion, so only its `Limit` gaps are reported.
fn add_coverage(analysis: &mut Analysis, run: &SymbolicTrace, is_base: bool) {
    let (trace, graphs) = (&run.trace, &run.states.graphs);
    let states = graphs.iter().flat_map(|graph| &graph.states);
    analysis.has_loaded |= trace.error.is_none() || states.clone().next().is_some();
    analysis.files.extend(trace.files.iter().cloned());
    analysis.tasks.extend(states.map(|state| state.at.clone()));
    analysis.reached.extend(trace.events.iter().map(|event| event.at.clone()));
    analysis.handlers.extend(trace.handlers.iter().map(|handler| handler.at.clone()));
    if is_base {
        // The rules decide whether to report unresolved targets and cycles.
        let is_for_a_rule = |at: &Location| {
            let Some(graph) = graphs.first() else { return false };
            let cycles = graph.cycles.iter().flatten().map(|link| &graph.links[*link].mention);
            let unresolved = graph.unresolved_targets.iter().map(|end| &end.mention);
            unresolved.chain(cycles).any(|it| it.at == *at)
        };
        let refusal = trace.error.iter().filter(|it| !is_for_a_rule(&it.at));
        let refusal = refusal.map(|it| {
            Gap::new(GapKind::InvalidFile, it.at.note(format!("Salt stops here: {}", it.text)))
                .hiding_tasks()
        });
        analysis.gaps.extend(trace.gaps.iter().cloned().chain(refusal));
    } else {
        analysis.gaps.extend(trace.gaps.iter().filter(|it| it.kind == GapKind::Limit).cloned());
    }
}
