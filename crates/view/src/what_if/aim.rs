//! Writes one step of a run as a target of `--assume` that matches no other step.

use std::collections::HashMap;

use flushline_trace::{Event, EventKind, TaskOutcome, split_turn};

use crate::{StepId, Timeline, WhatIf};

impl WhatIf {
    /// An outcome of one step. With no `hosts`, it is for all the hosts of that step.
    pub fn outcome(run: &Timeline, id: StepId, hosts: Vec<String>, outcome: TaskOutcome) -> Self {
        let (task, hosts) = match run.results(id).find_map(|event| event.id.as_deref()) {
            Some(state) => (run.state_target(id, state), hosts),
            None => (run.step(id).at.to_string(), run.host_targets(id, hosts)),
        };
        Self::Outcome { task, name: run.step(id).title.to_string(), hosts, outcome }
    }
}

impl Timeline {
    /// The results, in any step, that an assumption about this step's line would affect.
    fn results_on_line_of(&self, id: StepId) -> impl Iterator<Item = &Event> {
        let at = &self.step(id).at;
        let has_outcome = |kind| matches!(kind, EventKind::Facts | EventKind::Include);
        let events = self.trace().events.iter().filter(move |event| event.at == *at);
        events.filter(move |event| event.kind.is_result() || has_outcome(event.kind))
    }

    /// Each host as `HOST`, or as `HOST#N` if it reaches the line more than once.
    fn host_targets(&self, id: StepId, mut hosts: Vec<String>) -> Vec<String> {
        let number = self.step(id).number;
        if self.results_on_line_of(id).all(|event| event.step == number) {
            return hosts;
        }
        let mut steps_by_host: HashMap<&str, Vec<u32>> = HashMap::new();
        for event in self.results_on_line_of(id) {
            let host = event.host.as_deref().unwrap_or_default();
            steps_by_host.entry(host).or_default().push(event.step);
        }
        if hosts.is_empty() {
            hosts.extend(self.results(id).filter_map(|it| Some(it.host.as_deref()?.to_owned())));
        }
        let with_turn = |host: String| match steps_by_host.get(&*host) {
            Some(steps) if steps.len() > 1 => {
                format!("{host}#{}", steps.partition_point(|step| *step <= number))
            }
            _ => host,
        };
        hosts.into_iter().map(with_turn).collect()
    }

    /// The state's line, or its ID if a template loop writes several states on that line.
    fn state_target(&self, id: StepId, state: &str) -> String {
        match self.results_on_line_of(id).all(|event| event.id.as_deref() == Some(state)) {
            true => self.step(id).at.to_string(),
            false => state.to_owned(),
        }
    }
}

/// " on web1, web2", " on web2 the 2nd time", or nothing if there are no hosts.
pub(crate) fn describe_hosts(hosts: &[impl AsRef<str>]) -> String {
    let hosts: Vec<_> = hosts.iter().map(|host| split_turn(host.as_ref())).collect();
    let group = |alike: &[(&str, Option<u32>)]| {
        let names: Vec<_> = alike.iter().map(|host| host.0).collect();
        let turn = alike[0].1.map(|turn| format!(" the {} time", ordinal(turn)));
        format!(" on {}{}", crate::hosts::list_names(&names), turn.unwrap_or_default())
    };
    hosts.chunk_by(|one, next| one.1 == next.1).map(group).collect::<Vec<_>>().join(" and")
}

fn ordinal(number: u32) -> String {
    let suffix = match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{number}{suffix}")
}

#[test]
fn hosts_are_grouped_by_their_turn() {
    let described = describe_hosts(&["a#2", "b#2", "c#11", "d"]);
    assert_eq!(described, " on a, b the 2nd time and on c the 11th time and on d");
}
