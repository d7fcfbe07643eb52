use std::sync::Arc;

use flushline_source::{Location, Note};
use flushline_trace::EffectKind::{self, ClearsFlag, SetsFlag};
use flushline_trace::Severity::{Hint, Warning};
use flushline_trace::states::{Requisite, StateGraph, StateNode};
use flushline_trace::{Assumption, EngineKind, FateKind, Status, TaskOutcome};

use crate::run::Delivery;
use crate::states::{links_by, places_of, reachable, state_of};
use crate::{Candidate, Rule, Run, fixed};

const FAILING: &str = "\
If the upgrade fails, the nightly run never reaches these minions again.
args: upgrade.sls
-- upgrade.sls --
set-flag:
  salt.function:
    - name: grains.setval
    - tgt: '*'
    - arg: [upgrading, true]
upgrade:
  salt.function:
    - name: pkg.upgrade
    - tgt: '*'
    - require: [set-flag]
clear-flag:
  salt.function:
    - name: grains.delval
    - tgt: '*'
    - arg: [upgrading]
    - require: [upgrade]
-- nightly.sls --
refresh:
  salt.function:
    - name: mine.update
    - tgt: 'not G@upgrading:true'
    - tgt_type: compound
";

const FIXED: &str = fixed! {FAILING, "\
The flag is cleared even if the upgrade fails.
-    - require: [upgrade]
+    - order: last
"};

pub(crate) static RULE: Rule = Rule {
    name: "cleanup-skipped-on-failure",
    levels: &[Warning, Hint],
    engines: &[EngineKind::Salt],
    summary: "A failed step of a Salt orchestration leaves a flag set, because the step that clears it is skipped.",
    explanation: "\
An orchestration often marks its minions with a grain while it works, and deletes the grain in its last step. If that \
step requires the work, any failure on the way skips it, and so does `failhard`. The flag then stays until somebody \
clears it by hand.

It is a warning if something in the tree reads the flag, such as a target that leaves flagged minions out. Otherwise \
it is a hint. If the flag should stay after a failure, say so in a `# flushline: ignore` comment.

A clearing step with no requisite runs in any case, in the order written. So does a second one with `onfail`.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
A second step clears the flag after a failure.
args: upgrade.sls
-- upgrade.sls --
set-flag:
  salt.function: [{name: grains.setval}, {tgt: '*'}, {arg: [upgrading, true]}]
upgrade:
  salt.function: [{name: pkg.upgrade}, {tgt: '*'}]
clear-flag:
  salt.function: [{name: grains.delval}, {tgt: '*'}, {arg: [upgrading]}, {require: [upgrade]}]
give-up:
  salt.function: [{name: grains.delval}, {tgt: '*'}, {arg: [upgrading]}, {onfail: [upgrade]}]
",
        "\
The clearing step depends on nothing but the setter, which depends on an earlier step.
args: upgrade.sls
-- upgrade.sls --
ping:
  salt.function: [{name: test.ping}, {tgt: '*'}]
set-flag:
  salt.function: [{name: grains.setval}, {tgt: '*'}, {arg: [upgrading, true]}, {require: [ping]}]
upgrade:
  salt.function: [{name: pkg.upgrade}, {tgt: '*'}]
clear-flag:
  salt.function: [{name: grains.delval}, {tgt: '*'}, {arg: [upgrading]}, {require: [set-flag]}]
",
        "\
The flag was set by something else, and is rightly kept until the reboot has worked.
args: reboot.sls
-- reboot.sls --
reboot:
  salt.function: [{name: system.reboot}, {tgt: '*'}]
clear-flag:
  salt.function: [{name: grains.delval}, {tgt: '*'}, {arg: [needs_reboot]}, {require: [reboot]}]
",
    ],
    check,
};

/// A flag, with the step that sets it and the step that should clear it.
struct Span<'a> {
    graph: &'a StateGraph,
    flag: &'a Arc<str>,
    setter: usize,
    clearer: usize,
}

fn check(run: &Run<'_>) -> Vec<Candidate> {
    let Some(graph) = run.graphs().first() else { return Vec::new() };
    let mut found = Vec::new();
    for delivery in run.deliveries().filter(|it| it.sender.step.part_of.is_none()) {
        let Some(span) = Span::of(run, graph, &delivery).filter(|it| !it.has_standby()) else {
            continue;
        };
        let reader = span.reader(run);
        if delivery.fate.fate == FateKind::Ran {
            found.extend(span.risks().into_iter().map(|risk| {
                let assumptions =
                    vec![Assumption { target: risk.id.to_string(), outcome: TaskOutcome::Failed }];
                span.candidate(risk, &delivery, reader.clone()).assuming(Some(assumptions))
            }));
        } else {
            let has_failed = |state: &&StateNode| {
                state.event.is_some_and(|it| run.event_ref(it).status == Some(Status::Failed))
            };
            let culprit = span.between().filter(has_failed).min_by_key(|it| it.event);
            found.extend(culprit.map(|it| span.candidate(it, &delivery, reader)));
        }
    }
    found
}

fn flags(state: &StateNode, kind: EffectKind) -> impl Iterator<Item = &Arc<str>> {
    let effects = state.host_effects.iter().filter(move |effect| effect.kind == kind);
    effects.filter_map(|effect| effect.target.as_ref())
}

impl<'a> Span<'a> {
    fn of(run: &Run<'a>, graph: &'a StateGraph, delivery: &Delivery<'_>) -> Option<Self> {
        let (setter, receiver) =
            (state_of(graph, delivery.sender.id)?, run.handler(delivery.fate.handler?));
        flags(&graph.states[setter], SetsFlag).find_map(|flag| {
            let clears = |it: &StateNode| {
                it.at == receiver.at
                    && receiver.name.starts_with(&*it.id)
                    && flags(it, ClearsFlag).any(|it| it == flag)
            };
            Some(Self { graph, flag, setter, clearer: graph.states.iter().position(clears)? })
        })
    }

    fn clears(&self, state: &StateNode) -> bool {
        flags(state, ClearsFlag).any(|it| it == self.flag)
    }

    /// Whether an `onfail` state clears the flag. `failhard` would end the run before that state.
    fn has_standby(&self) -> bool {
        let StateGraph { states, links, .. } = self.graph;
        links.iter().any(|it| it.requisite.is_onfail() && self.clears(&states[it.holder]))
            && !self.between().any(|it| it.fails_hard)
    }

    /// The steps after the setter whose failure makes Salt skip the clearer.
    fn between(&self) -> impl Iterator<Item = &'a StateNode> {
        let (states, held) = (&self.graph.states, links_by(self.graph, |link| link.holder));
        let spreading = |state: usize| {
            let links = held[state]
                .iter()
                .filter(|it| !it.requisite.is_onfail() && it.requisite != Requisite::Listen);
            links.map(|link| link.target)
        };
        let needed = reachable(self.clearer, spreading);
        let (start, end) = (states[self.setter].event, states[self.clearer].event);
        let is_inside =
            move |it: &StateNode| it.event > start && end.is_none_or(|end| it.event < Some(end));
        let all = states
            .iter()
            .enumerate()
            .filter(move |(index, it)| is_inside(it) && (it.fails_hard || needed.contains(index)));
        all.map(|it| it.1)
    }

    /// The steps that may fail. `salt.state` steps come first, because they fail most often.
    fn risks(&self) -> Vec<&'a StateNode> {
        let mut risks: Vec<_> =
            self.between().filter(|it| &*it.module != "test" && !self.clears(it)).collect();
        risks.sort_by_key(|it| (&*it.function != "state", it.event));
        risks
    }

    fn candidate(
        &self,
        risk: &StateNode,
        delivery: &Delivery<'_>,
        reader: Option<Note>,
    ) -> Candidate {
        let flag = self.flag;
        let [setter, clearer] = [self.setter, self.clearer].map(|it| &self.graph.states[it]);
        Candidate::new(&RULE, if reader.is_some() { Warning } else { Hint }, flag, &clearer.at, delivery.when)
            .caused_by(format!("{flag} {}", clearer.at.file))
            .message(format!("the flag {flag} stays set if {} fails, as {} is then skipped", risk.id, clearer.id))
            .because(setter.at.note(format!("{} sets {flag}", setter.id)))
            .because(risk.at.note(format!("{} fails", risk.id)))
            .because(clearer.at.note(format!("{} would clear it, but does not run", clearer.id)))
            .pointing_to(reader)
            .advice("unless it is meant to stay, drop the requisites of the clearing step, or clear it with `onfail` too")
    }

    /// A target or a grain lookup that reads the flag, outside the steps that write it.
    fn reader(&self, run: &Run<'_>) -> Option<Note> {
        let (flag, states) = (&**self.flag, &self.graph.states);
        let is_in_a_writer = |at: &Location| {
            let above = states.iter().filter(|it| it.at.file == at.file && it.at.line <= at.line);
            above
                .max_by_key(|it| it.at.line)
                .is_some_and(|it| self.clears(it) || flags(it, SetsFlag).any(|it| **it == *flag))
        };
        let reads = |line: &str| {
            let is_lookup = line.contains("grains")
                && !["setval", "delval", "delkey"].iter().any(|it| line.contains(it));
            let is_test = |start: usize| {
                line[start + flag.len()..]
                    .strip_prefix(':')
                    .is_some_and(|it| !it.starts_with(' ') && !it.is_empty())
            };
            places_of(flag, line).any(|start| is_lookup || is_test(start))
        };
        let mut lines = run.project.tree.lines_with(run.project.files, flag).into_iter();
        let (at, _) = lines.find(|(at, line)| reads(line) && !is_in_a_writer(at))?;
        Some(at.note(format!("this reads {flag}, and still finds it set")))
    }
}
