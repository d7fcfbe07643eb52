//! What is known of one version of a project: its plain run, its findings and their witnesses.

use std::rc::Rc;

use flushline::Gap;
use flushline_source::MemoryFiles;
use flushline_trace::plan::Plan;
use flushline_trace::{Error, Finding, LogReport, Report, Severity, Trace};
use flushline_view::link::Verdict;
use flushline_view::{Remark, Setup, Stepper, Timeline};
use flushline_web::{Checked, Plain, Retry};

use super::ShownRun;
use super::fix::FixResult;

#[derive(Clone, Debug)]
pub(crate) struct Analysis {
    /// The files as they were analysed. The project may have been edited since.
    pub files: Rc<MemoryFiles>,
    pub plain: Rc<Timeline>,
    pub account: Rc<Account>,
    pub report: Rc<Report>,
    pub progress: Progress,
    /// The error in `flushline.yml`, if the check had to use the defaults.
    pub config_error: Option<Error>,
    /// Why the check, or the last replay, gave no answer.
    pub failure: Option<Error>,
    /// The lowest severity for which the findings are complete.
    pub(super) checked: Option<Severity>,
    pub(super) is_malformed: bool,
    /// The setup that is checked. Witnesses are compared with it.
    pub(super) asked: Rc<Setup>,
    /// The setup of the plain run.
    setup: Rc<Setup>,
    pub(super) remedies: Vec<(Finding, FixResult)>,
    witnesses: Vec<(Setup, Rc<Timeline>)>,
}

/// The extra results of a plain run that follows a log, an earlier run or a deployed revision.
#[derive(Debug)]
pub(crate) struct Account {
    pub log: Option<Result<LogReport, Error>>,
    /// The handlers that nothing notifies in the logged run.
    pub unnotified: Vec<Remark>,
    pub retry: Option<Retry>,
    is_plan: bool,
}

impl Account {
    pub(crate) fn is_empty(&self) -> bool {
        !self.is_plan && self.retry.is_none() && !matches!(self.log, Some(Ok(_)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Checking,
    /// The errors and warnings are complete.
    SeekingHints,
    Done,
    Failed,
}

impl Analysis {
    pub(super) fn new(files: Rc<MemoryFiles>, plain: Plain) -> Self {
        let Plain { asked, run, is_malformed, log, retry, changes } = plain;
        let is_plan = changes.is_some();
        let timeline = match changes {
            Some(changes) => Timeline::of_plan(Plan::new(run.trace, changes)),
            None => Timeline::new(run.trace),
        };
        let follows_log = matches!(log, Some(Ok(_))) && retry.is_none();
        let lanes = timeline.lanes().filter(|_| follows_log);
        let unnotified = lanes.flat_map(|(_, lane)| timeline.unnotified_remarks(lane)).collect();
        Self {
            files,
            plain: Rc::new(timeline),
            account: Rc::new(Account { log, unnotified, retry, is_plan }),
            report: Rc::default(),
            progress: Progress::Checking,
            config_error: None,
            failure: None,
            checked: None,
            is_malformed,
            asked: Rc::new(asked),
            setup: Rc::new(run.setup),
            remedies: Vec::new(),
            witnesses: Vec::new(),
        }
    }

    pub(super) fn add_check(&mut self, checked: Checked) {
        let Checked { report, witness, config_error, level } = checked;
        self.config_error = config_error;
        self.progress = match level {
            Some(Severity::Hint) => Progress::Done,
            Some(_) => Progress::SeekingHints,
            None => Progress::Checking,
        };
        witness.into_iter().for_each(|it| self.add_witness(it.setup, it.trace));
        match report {
            Ok(report) => (self.report, self.checked) = (Rc::new(report), level),
            Err(error) => self.give_up(error),
        }
    }

    pub(super) fn give_up(&mut self, error: Error) {
        (self.progress, self.failure) = (Progress::Failed, Some(error));
    }

    pub(super) fn add_witness(&mut self, setup: Setup, trace: Trace) {
        self.witnesses.push((setup, Rc::new(Timeline::new(trace))));
    }

    /// The finding that the page opens on, unless the plain run's headline is more important.
    pub(crate) fn lead(&self) -> Option<&Finding> {
        self.lead_among(|_| true)
    }

    pub(super) fn lead_among(&self, may_lead: impl Fn(&Finding) -> bool) -> Option<&Finding> {
        let worst = self.report.findings.iter().find(|finding| may_lead(finding));
        worst.filter(|worst| self.account.is_empty() && self.plain.is_outranked_by(worst.severity))
    }

    /// Whether the check has run to its end, and neither it nor the plain run has left anything out.
    pub(crate) fn is_fully_checked(&self) -> bool {
        let Report { gaps, accepted_gaps, .. } = &*self.report;
        let mut gaps = gaps.iter().chain(accepted_gaps).chain(&self.plain.trace().gaps);
        let is_incomplete = self.report.is_incomplete() || gaps.any(|gap| gap.hides_tasks);
        self.progress == Progress::Done && !is_incomplete && !self.plain.trace().hosts.is_empty()
    }

    /// What the check could not read, besides the gaps of the plain run.
    pub(crate) fn unchecked(&self) -> impl Iterator<Item = &Gap> {
        let trace = self.plain.trace();
        let is_told = |gap: &Gap| {
            trace.gaps.iter().any(|it| it.at == gap.at)
                || trace.error.as_ref().is_some_and(|it| it.at == gap.at)
        };
        self.report.gaps.iter().chain(&self.report.accepted_gaps).filter(move |gap| !is_told(gap))
    }

    /// Whether the finding needs a variable, tag, pillar, grain or outcome that the plain run
    /// lacks.
    pub(crate) fn takes_an_override(&self, finding: &Finding) -> bool {
        let (own, plain) = (&finding.scenario, &self.asked.scenario);
        !finding.by_default
            && (own.extra_vars != plain.extra_vars
                || own.assumptions != plain.assumptions
                || own.tags != plain.tags
                || own.pillar != plain.pillar
                || own.grains != plain.grains)
    }

    pub(super) fn witness(&self, finding: &Finding) -> Setup {
        self.asked.witness(self.plain.trace(), finding)
    }

    /// What a link records of the answer.
    pub(crate) fn verdict(&self) -> Verdict {
        let plan = self.plain.plan().map(|plan| plan.verdict);
        Verdict { plan, ..Verdict::new(self.plain.trace(), &self.report.findings) }
    }

    /// Whether the plain run is the run of this setup. A plan never is, as its hosts have a past.
    pub(super) fn is_plain(&self, setup: &Setup) -> bool {
        *setup == *self.setup && !self.account.is_plan
    }

    pub(super) fn plain_run(&self) -> ShownRun {
        let mut run = self.open(&self.setup, &self.plain, None);
        if !self.account.is_empty() && !self.account.is_plan && run.stepper.story().is_none() {
            run.select_blamed();
        }
        run
    }

    /// The run for a setup, or `None` if it has not been replayed yet.
    pub(super) fn run_in(&self, setup: &Setup, finding: Option<&Finding>) -> Option<ShownRun> {
        let replayed = self.witnesses.iter().find(|it| it.0 == *setup).map(|it| &it.1);
        let timeline = replayed.or(self.is_plain(setup).then_some(&self.plain))?;
        Some(self.open(setup, timeline, finding))
    }

    fn open(&self, setup: &Setup, timeline: &Rc<Timeline>, finding: Option<&Finding>) -> ShownRun {
        let is_plain = self.is_plain(setup) || timeline.plan().is_some();
        ShownRun {
            timeline: timeline.clone(),
            stepper: match finding {
                Some(finding) => Stepper::on_finding(timeline, finding),
                None => Stepper::new(timeline),
            },
            setup: Rc::new(setup.clone()),
            departures: match is_plain {
                true => Rc::default(),
                false => timeline.departures(setup, &self.asked, self.plain.trace()).into(),
            },
            account: is_plain.then(|| self.account.clone()),
            baseline: None,
            comparison: None,
            new_failure: None,
        }
    }
}
