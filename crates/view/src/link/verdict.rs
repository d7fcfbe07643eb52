//! The result at the time a link was made. It is stored so that a different result is noticed.

use std::sync::Arc;

use flushline_trace::plan::PlanVerdict;
use flushline_trace::{FateKind, Finding, Location, Severity, Trace};
use serde::{Deserialize, Serialize};

use crate::Prose;
use crate::prose::{and_list, code, name, prose};

/// How many differences a sentence lists for each side.
const MAX_NAMED: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    /// The version of flushline.
    pub version: String,
    /// The engine and its release: "ansible-core 2.19".
    pub engine: String,
    pub findings: Vec<Found>,
    pub missed: Vec<Missed>,
    /// Set if the link has a deployed revision. `missed` is then about the new run of its plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<PlanVerdict>,
}

/// A finding without its wording, which may improve from version to version.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Found {
    pub rule: String,
    pub severity: Severity,
    pub name: Arc<str>,
    pub at: Location,
}

/// A notification of the plain run whose handler does not, or may not, run to its end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Missed {
    pub name: Arc<str>,
    pub fate: FateKind,
}

impl Verdict {
    /// Builds a verdict from the plain run and its findings of all levels.
    pub fn new(trace: &Trace, findings: &[Finding]) -> Self {
        let mut missed = Vec::new();
        for event in &trace.events {
            for fate in event.fates.iter().filter(|it| it.fate > FateKind::RanElsewhere) {
                let miss = Missed { name: event.name.clone(), fate: fate.fate };
                missed.extend(Some(miss).filter(|it| !missed.contains(it)));
            }
        }
        Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            engine: format!("{} {}", trace.engine.name, trace.engine.version),
            findings: findings.iter().map(Found::from).collect(),
            missed,
            plan: None,
        }
    }

    /// Two sentences on how today's result differs, if it does.
    pub fn change(&self, today: &Self) -> Option<Prose> {
        // The project had not been checked when the link was made.
        if self.version.is_empty() {
            return None;
        }
        let (gone, new) = (self.beyond(today), today.beyond(self));
        let on = |it: &Self| (self.engine != today.engine).then(|| format!(" on {}", it.engine));
        let then = format!("When this link was made, flushline {}", self.version);
        let now = format!(". Today, flushline {}", today.version);
        let (found, finds) = match (gone.is_empty(), new.is_empty()) {
            (true, true) => return None,
            (false, true) => (prose![" found ", list(gone)], prose![" does not"]),
            (true, false) => (prose![" did not find ", list(new)], prose![" does"]),
            (false, false) => (prose![" found ", list(gone)], prose![" instead finds ", list(new)]),
        };
        Some(prose![then, on(self), found, now, on(today), finds, "."])
    }

    fn beyond(&self, other: &Self) -> Vec<Prose> {
        let findings = self.findings.iter().filter(|it| !other.findings.contains(it));
        let missed = self.missed.iter().filter(|it| !other.missed.contains(it));
        let plan = self.plan.filter(|_| self.plan != other.plan).map(describe_plan);
        let others = findings.map(Found::describe).chain(missed.map(Missed::describe));
        plan.into_iter().chain(others).collect()
    }
}

fn describe_plan(verdict: PlanVerdict) -> Prose {
    prose![match verdict {
        PlanVerdict::NoChange => "that the edit changes nothing",
        PlanVerdict::Changes => "that the edit leaves no service stale",
        PlanVerdict::Stale => "that the edit leaves a service stale",
        PlanVerdict::Fails => "that the edit makes the run fail",
        _ => "that the plan is not proven",
    }]
}

impl From<&Finding> for Found {
    fn from(finding: &Finding) -> Self {
        let Finding { rule, severity, name, at, .. } = finding;
        Self { rule: rule.clone(), severity: *severity, name: name.clone(), at: at.clone() }
    }
}

impl Found {
    fn describe(&self) -> Prose {
        let Self { rule, severity, name: handler, at } = self;
        prose![format!("the {severity} "), code(rule), " for ", name(handler), format!(" at {at}")]
    }
}

impl Missed {
    fn describe(&self) -> Prose {
        let fate = match self.fate {
            FateKind::Ran | FateKind::RanElsewhere => " runs",
            FateKind::Pending => " is still pending",
            FateKind::Skipped => " is skipped",
            FateKind::Failed => " fails",
            FateKind::Lost => " is lost",
            FateKind::Unmatched => " has no handler",
        };
        prose!["that ", name(&self.name), fate]
    }
}

fn list(mut items: Vec<Prose>) -> Prose {
    if items.len() > MAX_NAMED {
        let more = items.split_off(MAX_NAMED).len();
        items.push(format!("{more} more").into());
    }
    and_list(items)
}
