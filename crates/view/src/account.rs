//! Headlines and remarks for a run that follows a log or an earlier run.

use flushline_trace::units::ServiceVerdict;
use flushline_trace::{Debt, DebtKind, DebtState, LogRemark, Severity};

use crate::hosts::on_hosts;
use crate::prose::{marked_up, name, prose, sentence};
use crate::{Ending, Headline, Prose, Remark, Timeline, Tone};

impl Timeline {
    pub fn log_remark(&self, remark: &LogRemark) -> Remark {
        let on = on_hosts(&remark.hosts, self.trace().hosts.len());
        let said = marked_up(&sentence(&remark.text), &remark.name);
        let step = remark.step.and_then(|number| self.step_numbered(number));
        let text = prose![name(&remark.name), on, ": ", said];
        remark.at.iter().fold(Remark::new(text).on(step), Remark::at)
    }

    pub fn debt_remark(&self, debt: &Debt) -> Remark {
        let noun = if debt.kind == DebtKind::Service { "The service " } else { "" };
        let on = on_hosts(&debt.hosts, self.trace().hosts.len());
        let end = if debt.text.ends_with('.') { "" } else { "." };
        let text = prose![noun, name(&debt.name), on, " ", marked_up(&debt.text, &debt.name), end];
        Remark::new(text).at(&debt.since)
    }

    /// The headline of a second run. Its detail describes the worst debt.
    pub fn retry_headline(&self, verdict: &str, debts: &[Debt]) -> Headline {
        let worst = debts.iter().map(|debt| debt.state).max();
        let services = self.service_verdict();
        let alike = debts.iter().filter(|debt| Some(debt.state) == worst);
        let debt = alike.min_by_key(|debt| debt.kind);
        Headline {
            tone: match worst {
                Some(DebtState::Remains) => Tone::Finding(Severity::Error),
                Some(DebtState::Undecided) => Tone::Finding(Severity::Warning),
                _ if services.is_all_clear() => Tone::Handler(Ending::Ran),
                _ if services == ServiceVerdict::Stale => Tone::Finding(Severity::Warning),
                _ => Tone::NothingNotified,
            },
            undecided: worst <= Some(DebtState::Paid) && services == ServiceVerdict::Unproven,
            title: verdict.trim_end_matches('.').into(),
            detail: Prose::from(debt.map(|debt| self.debt_remark(debt).text)),
            at: debt.map(|debt| debt.since.clone()),
        }
    }
}

/// Whether the text has a banner of `ansible-playbook`, even behind a prefix such as a timestamp.
pub fn is_a_log(text: &str) -> bool {
    let is_banner = |line: &str| {
        let start = ["PLAY [", "TASK [", "RUNNING HANDLER ["].iter().find_map(|it| line.find(it));
        // A playbook may quote a banner, in a comment or a value.
        let is_quoted = |before: &str| {
            before.trim_start().starts_with(['#', '-'])
                || before.contains(['"', '\''])
                || (!before.is_empty() && before.trim().is_empty())
        };
        start.is_some_and(|start| !is_quoted(&line[..start]) && line[start..].contains("] ***"))
    };
    text.lines().any(is_banner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_is_told_from_a_playbook_that_quotes_one() {
        assert!(is_a_log("$ ansible-playbook site.yml\n\nPLAY [web] *****"));
        assert!(is_a_log("2025-01-02 10:00:00,1 p=7 u=me n=ansible | TASK [a : b] ***"));
        assert!(!is_a_log("# TASK [a] ***\n- debug:\n    msg: |\n      TASK [a] ***"));
        assert!(!is_a_log("- name: TASK [a]\n  shell: grep 'TASK [a] ***'"));
    }
}
