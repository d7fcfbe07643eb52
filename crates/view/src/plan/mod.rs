//! A plan in words. The terminal, Markdown, the reports and the playground all show this summary.

mod diff;
mod glyph;
mod items;
mod timeline;
mod verdict;

use flushline_source::{Location, Note};
use flushline_trace::EventId;
use flushline_trace::plan::{Plan, PlanVerdict};

pub use diff::{DiffLine, diff_lines};
pub(crate) use timeline::{ItemFocus, PlanIndex};
pub use timeline::{ItemId, StepChange};
pub use verdict::verdict_of_all;

use crate::{Prose, Span};

/// What every plan takes for granted.
pub const ASSUMPTION: &str = "The plan assumes that the old revision was deployed to the end, and \
    that nobody has touched the hosts since.";

/// The flags of `flushline plan` besides the scenario. The reader must fill in the old revision.
pub fn plan_flags(deployed_with: Option<&str>, set: &[String]) -> Vec<String> {
    let entry = deployed_with.into_iter().flat_map(|it| ["--deployed-with", it]);
    let set = set.iter().flat_map(|it| ["--set", it]);
    ["--against", "DEPLOYED"].into_iter().chain(entry).chain(set).map(str::to_owned).collect()
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlanSummary {
    pub verdict: PlanVerdict,
    /// The verdict in one sentence, with the services first.
    pub headline: Prose,
    /// In the order of [`SectionKind`]. None is empty.
    pub sections: Vec<Section>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub kind: SectionKind,
    pub items: Vec<Item>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionKind {
    Failures,
    Services,
    Files,
    OtherChanges,
    EveryRun,
    Gaps,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub mark: Mark,
    pub title: Prose,
    /// The undecided condition under which it happens.
    pub condition: Option<String>,
    pub at: Option<Location>,
    /// From the edited line to the step.
    pub because: Vec<Note>,
    /// What changes besides the text, or why the text is not shown.
    pub details: Vec<Prose>,
    pub diff: Vec<DiffLine>,
    /// The results in the new run that it is about.
    pub events: Vec<EventId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Failure,
    Stale,
    Doubt,
    Restart,
    Start,
    Stop,
    Created,
    Changed,
    Removed,
}

impl PlanSummary {
    pub fn new(plan: &Plan) -> Self {
        Self {
            verdict: plan.verdict(),
            headline: verdict::headline(plan),
            sections: items::sections(plan),
        }
    }

    /// What a plan has found counts for more than what another plan cannot see.
    pub fn importance(&self) -> impl Ord + use<> {
        let has = |kind| self.sections.iter().any(|it| it.kind == kind);
        let changes = has(SectionKind::Files) || has(SectionKind::OtherChanges);
        let alarm = self.verdict.max(PlanVerdict::Unproven);
        (alarm, has(SectionKind::Failures), has(SectionKind::Services), changes, self.verdict)
    }

    /// The same summary with `mask` applied to each text that may come from the project. The diffs
    /// are worked out before, so that a changed secret still shows as a changed line.
    #[must_use]
    pub fn masked(mut self, mask: &dyn Fn(&str) -> String) -> Self {
        let mask_prose = |prose: &mut Prose| {
            for Span::Plain(text) | Span::Name(text) | Span::Code(text) | Span::Stress(text) in
                &mut prose.0
            {
                *text = mask(text);
            }
        };
        mask_prose(&mut self.headline);
        for item in self.sections.iter_mut().flat_map(|it| &mut it.items) {
            item.details.iter_mut().chain([&mut item.title]).for_each(mask_prose);
            let lines = item.diff.iter_mut().filter_map(DiffLine::text_mut);
            let texts = item.because.iter_mut().map(|it| &mut it.text).chain(&mut item.condition);
            texts.chain(lines).for_each(|text| *text = mask(text));
        }
        self
    }
}

impl SectionKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Failures => "Failures",
            Self::Services => "Services",
            Self::Files => "Files",
            Self::OtherChanges => "Other changes",
            Self::EveryRun => "In every run, whatever the change",
            Self::Gaps => "What the plan cannot see",
        }
    }
}

impl Mark {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Failure => "✗",
            Self::Stale => "!",
            Self::Doubt => "?",
            Self::Restart => "↻",
            Self::Start => "▶",
            Self::Stop => "■",
            Self::Created => "+",
            Self::Changed => "~",
            Self::Removed => "-",
        }
    }
}
