//! What the formats of a plan share.

use flushline_trace::Trace;
use flushline_view::headline::describe_release;
use flushline_view::plan::{PlanSummary, verdict_of_all};
use flushline_view::{Prose, count, prose};

/// The plans of all entries that an edit reaches.
pub struct PlanReport<'a> {
    /// What the hosts have, worded to follow "against": "revision v1.2".
    pub against: &'a str,
    pub plans: Vec<(&'a Trace, PlanSummary)>,
    /// How many entries were looked at, if none was named.
    pub searched: Option<usize>,
}

impl PlanReport<'_> {
    pub(crate) fn verdict(&self) -> Prose {
        let plans: Vec<_> =
            self.plans.iter().map(|(trace, summary)| (&*trace.entry, summary)).collect();
        verdict_of_all(&plans).unwrap_or_else(|| match self.searched {
            Some(1) => prose!["The edit does not reach the only playbook, role or SLS file."],
            all => prose![format!(
                "The edit reaches none of the {} playbooks, roles or SLS files.",
                all.unwrap_or(0)
            )],
        })
    }
}

/// "ansible-core 2.19, the newest release; 6 hosts".
pub(crate) fn basis(trace: &Trace) -> String {
    let hosts = match trace.has_one_stand_in() {
        true => "no inventory, so one host stands in for all".to_owned(),
        false => count(trace.hosts.len(), "host"),
    };
    format!("{}; {hosts}", describe_release(&trace.engine))
}
