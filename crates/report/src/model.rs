//! What a report is about, and the words that all its formats share.

use std::rc::Rc;

use flushline_trace::{Debt, Finding, Scenario, Trace};
use flushline_view::shell_command;

use flushline_view::prose::{and_list, prose};
use flushline_view::{Evidence, Headline, Prose, Setup, Stepper, Timeline, count};

/// The sentence lists at most this many assumptions. The command shows them all.
const MAX_ASSUMPTIONS: usize = 6;

/// One run, opened where the playground opens it.
pub struct ReportModel {
    pub(super) timeline: Rc<Timeline>,
    pub(super) stepper: Stepper,
    pub(super) setup: Setup,
    second_run: Option<SecondRun>,
    /// For a plan, the flags of its command that the setup lacks.
    plan_flags: Vec<String>,
}

/// The results of a run that follows another on the same hosts.
pub struct SecondRun {
    /// The scenario, including the results that follow from the first run.
    pub scenario: Scenario,
    pub debts: Vec<Debt>,
    pub verdict: String,
}

impl ReportModel {
    /// With a finding, `setup` and `trace` are those of its witness.
    pub fn new(setup: Setup, trace: Trace, finding: Option<&Finding>) -> Self {
        let timeline = Rc::new(Timeline::new(trace));
        let stepper = match finding {
            Some(finding) => Stepper::on_finding(&timeline, finding),
            None => Stepper::new(&timeline),
        };
        Self { timeline, stepper, setup, second_run: None, plan_flags: Vec::new() }
    }

    /// `timeline` is that of a plan, and `setup` that of its new run.
    pub fn of_plan(setup: Setup, plan_flags: Vec<String>, timeline: Timeline) -> Self {
        let stepper = Stepper::new(&timeline);
        Self { timeline: Rc::new(timeline), stepper, setup, second_run: None, plan_flags }
    }

    /// With a second run, the trace belongs to the second run and the setup to the first.
    #[must_use]
    pub fn with_second_run(self, second_run: Option<SecondRun>) -> Self {
        Self { second_run, ..self }
    }

    /// The scenario of the run that is shown.
    pub(super) fn scenario(&self) -> &Scenario {
        self.second_run.as_ref().map_or(&self.setup.scenario, |it| &it.scenario)
    }

    pub fn headline(&self) -> Headline {
        if let Some(SecondRun { debts, verdict, .. }) = &self.second_run {
            return self.timeline.retry_headline(verdict, debts);
        }
        let is_general = self.stepper.chain().is_empty() && self.evidence().is_none();
        let all_clear = self.timeline.all_clear(&self.setup.scenario).filter(|_| is_general);
        all_clear.unwrap_or_else(|| self.stepper.headline(&self.timeline))
    }

    pub(super) fn evidence(&self) -> Option<&Evidence> {
        self.stepper.evidence()
    }

    /// "error: inherited-condition, on all 3 hosts".
    pub(super) fn verdict(&self) -> Option<String> {
        let Evidence { finding, hosts, .. } = self.evidence()?;
        let hosts = hosts.as_ref().map(|hosts| format!(", {hosts}")).unwrap_or_default();
        Some(format!("{}: {}{hosts}", finding.severity, finding.rule))
    }

    pub(super) fn advice(&self) -> Option<Prose> {
        let evidence = self.evidence().filter(|it| !it.finding.advice.is_empty())?;
        Some(prose!["To fix it: ", evidence.advice.clone()])
    }

    /// The scenario's what-ifs as a sentence, so that a fault that needs them does not look
    /// certain.
    pub(super) fn assumptions(&self) -> Option<Prose> {
        let mut scenario = Scenario::default();
        scenario.no_inventory = self.setup.scenario.no_inventory;
        let plain = Setup { entry: self.setup.entry.clone(), scenario };
        let departures = self.timeline.departures(&self.setup, &plain, self.timeline.trace());
        let mut clauses: Vec<_> = departures.into_iter().map(|it| it.text).collect();
        if clauses.len() > MAX_ASSUMPTIONS {
            let rest = clauses.split_off(MAX_ASSUMPTIONS - 1).len();
            clauses.push(format!("{rest} more things hold").into());
        }
        let run = if self.second_run.is_some() { "The first run" } else { "This run" };
        (!clauses.is_empty())
            .then(|| prose![format!("{run} assumes that "), and_list(clauses), "."])
    }

    /// The release, the hosts, and how much of the project is missing from the run.
    pub(super) fn basis(&self) -> String {
        let trace = self.timeline.trace();
        let (engine, hosts) = (&trace.engine, self.timeline.describe_hosts());
        let gaps = match trace.gaps.len() {
            0 => String::new(),
            gaps => format!(" {} could not be read.", count(gaps, "part")),
        };
        format!("Simulated by flushline for {} {}; {hosts}.{gaps}", engine.name, engine.version)
    }

    pub(super) fn command(&self) -> String {
        let verb = if self.timeline.plan().is_some() { "plan" } else { "trace" };
        let mut words = [self.setup.command(verb), self.plan_flags.clone()].concat();
        words.extend(self.second_run.as_ref().map(|_| "--again".to_owned()));
        shell_command(&words)
    }
}
