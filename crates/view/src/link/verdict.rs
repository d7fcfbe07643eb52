//! What flushline answered when a link was made, so that no other answer is swapped in silently.

use std::sync::Arc;

use flushline_trace::{FateKind, Finding, Location, Severity, Trace};
use serde::{Deserialize, Serialize};

use crate::Prose;
use crate::prose::{code, name, prose};

/// How many differences a sentence spells out on each side.
const MAX_NAMED: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    /// Of flushline.
    pub version: String,
    /// With its release: "ansible-core 2.19".
    pub engine: String,
    pub findings: Vec<Found>,
    pub missed: Vec<Missed>,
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
    /// From the plain run of a setup, and the findings of its check at every level.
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
        }
    }

    /// Two sentences on how today's answer differs, if it does.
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
        findings.map(Found::describe).chain(missed.map(Missed::describe)).collect()
    }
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
    let (last, mut list) = (items.len() - 1, Prose::default());
    for (index, item) in items.into_iter().enumerate() {
        let joint = (index > 0).then_some(if index == last { " and " } else { ", " });
        list = prose![list, joint, item];
    }
    list
}
