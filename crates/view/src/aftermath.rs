//! The services that a run leaves stale, in sentences.

use std::sync::Arc;

use flushline_order::Order;
use flushline_trace::units::StaleUnit;

use crate::hosts::on_hosts;
use crate::prose::{code, name, prose};
use crate::{Remark, Timeline};

impl Timeline {
    /// The sure ones first. Nothing if the run touches no service that we know of.
    pub fn aftermath(&self) -> Option<Vec<Remark>> {
        let trace = self.trace();
        trace.events.iter().find(|event| !event.units.is_empty())?;
        let line = |it: &StaleUnit| self.event(Some(it.since)).map(|since| &since.at);
        let mut rest: Vec<&StaleUnit> = trace.stale.iter().collect();
        rest.order_by(|stale| stale.guard.is_some());
        let mut remarks = Vec::new();
        while let Some(&first) = rest.first() {
            let alike = rest.extract_if(.., |it| {
                (&it.unit, &it.guard, line(it)) == (&first.unit, &first.guard, line(first))
            });
            let hosts: Vec<_> = alike.map(|it| it.host.clone()).collect();
            remarks.extend(self.stale_remark(first, &hosts));
        }
        Some(remarks)
    }

    fn stale_remark(&self, stale: &StaleUnit, hosts: &[Arc<str>]) -> Option<Remark> {
        let since = self.event(Some(stale.since))?;
        let text = prose![
            name(&stale.unit),
            if stale.guard.is_some() { " may be left stale" } else { " is left stale" },
            on_hosts(hosts, self.trace().hosts.len()),
            match since.guard {
                Some(_) => format!(" if “{}” runs.", since.name),
                None => format!(" by “{}”.", since.name),
            },
            stale.guard.as_deref().map(|guard| prose![" Only if ", code(guard), "."]),
        ];
        Some(Remark::new(text).at(&since.at).on(self.step_of(Some(stale.since))))
    }
}
