//! What is known of one version of a project: its plain run, its findings and their witnesses.

use std::rc::Rc;

use flushline_source::MemoryFiles;
use flushline_trace::{Error, Finding, Note, Report};
use flushline_view::{Setup, Stepper, Timeline};
use flushline_web::{Checked, Traced};

use super::Run;

#[derive(Clone, Debug)]
pub(crate) struct Analysis {
    /// As they were analysed. The project's own may have been edited since.
    pub files: Rc<MemoryFiles>,
    pub plain: Rc<Timeline>,
    pub report: Rc<Report>,
    pub progress: Progress,
    /// The mistake in `flushline.yml`, for which the check went by the defaults.
    pub config_error: Option<Error>,
    /// Why the check, or the last replay, gave no answer.
    pub failure: Option<Error>,
    setup: Setup,
    witnesses: Vec<(Setup, Rc<Timeline>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Checking,
    /// Errors and warnings are in.
    SeekingHints,
    Done,
    Failed,
}

impl Analysis {
    pub(super) fn new(files: Rc<MemoryFiles>, Traced { setup, trace }: Traced) -> Self {
        let (report, config_error, failure, witnesses) = Default::default();
        let (plain, progress) = (Rc::new(Timeline::new(trace)), Progress::Checking);
        Self { files, plain, report, progress, config_error, failure, setup, witnesses }
    }

    pub(super) fn add_check(&mut self, checked: Checked) {
        let Checked { report, witness, config_error, is_last } = checked;
        self.config_error = config_error;
        self.progress = if is_last { Progress::Done } else { Progress::SeekingHints };
        witness.into_iter().for_each(|witness| self.add_witness(witness));
        match report {
            Ok(report) => self.report = Rc::new(report),
            Err(error) => self.give_up(error),
        }
    }

    pub(super) fn give_up(&mut self, error: Error) {
        (self.progress, self.failure) = (Progress::Failed, Some(error));
    }

    pub(super) fn add_witness(&mut self, Traced { setup, trace }: Traced) {
        self.witnesses.push((setup, Rc::new(Timeline::new(trace))));
    }

    /// The finding that the page opens on, unless the plain run has more to tell.
    pub(crate) fn lead(&self) -> Option<&Finding> {
        self.report.findings.first().filter(|worst| self.plain.is_outranked_by(worst.severity))
    }

    /// What the check could not read, besides the gaps of the plain run.
    pub(crate) fn unchecked(&self) -> impl Iterator<Item = &Note> {
        let trace = self.plain.trace();
        let is_told = |gap: &Note| trace.gaps.iter().chain(&trace.error).any(|it| it.at == gap.at);
        self.report.gaps.iter().filter(move |gap| !is_told(gap))
    }

    pub(super) fn plain_run(&self) -> Run {
        let (timeline, stepper) = (self.plain.clone(), Stepper::new(&self.plain));
        Run { timeline, stepper, departures: Rc::default(), baseline: None }
    }

    /// The run that shows a finding, or else what has to be replayed for it.
    pub(super) fn run_of(&self, finding: &Finding) -> Result<Run, Box<Setup>> {
        let setup = self.setup.witness(self.plain.trace(), finding);
        let replayed = self.witnesses.iter().find(|it| it.0 == setup).map(|it| &it.1);
        let Some(timeline) = replayed.or((setup == self.setup).then_some(&self.plain)) else {
            return Err(Box::new(setup));
        };
        Ok(Run {
            timeline: timeline.clone(),
            stepper: Stepper::on_finding(timeline, finding),
            departures: timeline.departures(&setup, &self.setup, self.plain.trace()).into(),
            baseline: None,
        })
    }
}
