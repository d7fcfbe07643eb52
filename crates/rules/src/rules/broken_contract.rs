use flushline_guard::Guard;
use flushline_source::Note;
use flushline_trace::Severity::{Error, Hint, Warning};
use flushline_trace::{Assumption, EngineKind, EventKind, Outcome, Severity, Status, TaskOutcome};

use crate::contracts::glob::Fit;
use crate::contracts::language::{Contract, Key, Scope, Selection};
use crate::contracts::limits::excesses;
use crate::contracts::matching::{Match, Matcher};
use crate::contracts::order::{Side, partnered};
use crate::run::EventRef;
use crate::{Candidate, Rule, Run, fixed};
use flushline_trace::plan::Excess;

const FAILING: &str = "\
The flush restarts the runtime before the next role has installed its plugin.
args: site.yml -i node1,
-- flushline.yml --
contracts:
  - why: The runtime drops a plugin whose binary is missing when it starts.
    step: {effect: restarts, unit: runtime}
    needs: {role: plugin}
-- site.yml --
- hosts: all
  roles: [runtime, plugin]
-- roles/runtime/tasks/main.yml --
- name: Configure the runtime
  copy: {content: plugin, dest: /etc/runtime.conf}
  notify: restart runtime
- meta: flush_handlers
-- roles/runtime/handlers/main.yml --
- name: restart runtime
  service: {name: runtime, state: restarted}
-- roles/plugin/tasks/main.yml --
- name: Install the plugin
  package: {name: plugin}
";

const FIXED: &str = fixed! {FAILING, "\
The plugin comes first.
-  roles: [runtime, plugin]
+  roles: [plugin, runtime]
"};

pub(crate) static RULE: Rule = Rule {
    name: "broken-contract",
    levels: &[Error, Warning, Hint],
    engines: &[EngineKind::Ansible, EngineKind::Salt],
    summary: "A step breaks an ordering or a limit that a contract in flushline.yml states.",
    explanation: "\
Some orderings are known only to a project's authors. They state each once, under `contracts` in `flushline.yml`, and \
every run is checked against it. `needs` requires that a matching step has run before. `then` requires that one runs \
afterwards, even if a step in between fails. `never` forbids the step, and `at-once` limits how many hosts are at it together.

It is an error if the contract is broken in every run that gets to the step, and a warning if that needs certain \
variables, facts or a failure, which the replay names.

A contract whose `step` matches nothing in the project could never be broken, so the contract itself gets a warning. \
That is only a hint if part of the project could not be read or evaluated.",
    failing: FAILING,
    fixed: FIXED,
    near_misses: &[
        "\
The step that must follow is in an always section.
args: site.yml
-- flushline.yml --
contracts:
  - {why: Monitoring must come back., step: {name: Silence alerts}, then: {name: Restore alerts}}
-- site.yml --
- hosts: all
  tasks:
    - {name: Silence alerts, command: alerts off}
    - block: [{command: app migrate}, {command: app warm-up}]
      always: [{name: Restore alerts, command: alerts on}]
",
        "\
What is needed is skipped only when the contract does not apply.
args: site.yml
-- flushline.yml --
contracts:
  - {why: The app loads its certificate., step: {unit: app}, needs: {path: '*.pem'}, if: use_tls}
-- site.yml --
- {hosts: all, roles: [app]}
-- roles/app/defaults/main.yml --
use_tls: false
-- roles/app/tasks/main.yml --
- {copy: {src: a, dest: /etc/app.pem}, when: use_tls}
- service: {name: app, state: started}
",
        "\
Validations first reject the hosts and the choices for which nothing is installed.
args: site.yml
-- flushline.yml --
contracts:
  - {why: The app needs a database., step: {unit: app}, needs: {effect: installs}}
-- site.yml --
- hosts: all
  tasks:
    - {fail: {msg: Only Debian is supported.}, when: ansible_os_family != 'Debian'}
    - assert:
        that: database in ['mysql', 'postgresql']
    - when: ansible_os_family == 'Debian'
      block:
        - {apt: {name: mysql}, when: database == 'mysql'}
        - {apt: {name: postgresql}, when: database == 'postgresql'}
    - service: {name: app, state: started}
-- group_vars/all.yml --
database: mysql
",
        "\
One host migrates for all, and the contract is about the run.
args: site.yml
-- flushline.yml --
contracts:
  - {why: The app needs its tables., step: {unit: app}, needs: {name: Migrate}, scope: run}
-- site.yml --
- hosts: web
  tasks:
    - {name: Migrate, command: app migrate, when: 'inventory_hostname == groups.web[0]'}
    - service: {name: app, state: started}
",
        "\
The unit that is started first is unknown, and may be the one that is needed.
args: site.yml
-- flushline.yml --
contracts:
  - {why: The app connects at once., step: {unit: app}, needs: {effect: starts, unit: postgresql}}
-- site.yml --
- hosts: all
  tasks:
    - service: {name: '{{ database }}', state: started}
    - service: {name: app, state: started}
",
        "\
The step is in another playbook, and even there it is switched off.
args: site.yml
-- flushline.yml --
contracts:
  - {why: Pods must move first., step: {effect: stops, unit: kubelet}, needs: {name: Drain}}
-- site.yml --
- {hosts: all, tasks: [{command: uptime}]}
-- retire.yml --
- hosts: all
  vars: {really: false}
  tasks:
    - {service: {name: kubelet, state: stopped}, when: really}
",
    ],
    check,
};

fn check(run: &Run<'_>) -> Vec<Candidate> {
    // A contract applies to a whole run, and not to an SLS file that another entry includes.
    if run.project.contracts.is_empty() || run.project.tree.is_included(&run.trace.entry) {
        return Vec::new();
    }
    let matcher = Matcher::new(run.symbolic, run.project.files);
    let failures = run.events().filter(|it| {
        matches!(it.status, Some(Status::Failed | Status::Unreachable)) && it.traits().is_some()
    });
    let failures: Vec<EventRef<'_>> = failures.collect();
    let gates = run.events().filter(|it| {
        it.traits().is_some_and(|it| !it.refuses.is_never() && it.can_fail && !it.is_rescued)
    });
    let gates: Vec<EventRef<'_>> = gates.collect();
    let mut found = Vec::new();
    for contract in run.project.contracts {
        let steps = matcher.find(&contract.step, Fit::Likely);
        found.extend(over_limit(run, contract, &steps));
        for (side, wanted) in [(Side::Before, &contract.needs), (Side::After, &contract.then)] {
            let Some(wanted) = wanted.as_ref().filter(|_| !steps.is_empty()) else { continue };
            let partners = matcher.find(wanted, Fit::Conceivable);
            if partners.is_empty() && run.lacks_steps {
                continue;
            }
            let demand = Requirement {
                run,
                contract,
                side,
                wanted,
                partners,
                failures: &failures,
                gates: &gates,
            };
            let met = partnered(run, &steps, &demand.partners, (side, contract.scope));
            found.extend(steps.iter().zip(met).flat_map(|(step, met)| demand.breaches(step, met)));
        }
    }
    found.into_iter().map(|it| Candidate { applies_only_where_reached: true, ..it }).collect()
}

/// The steps that break a `never` or an `at-once`.
fn over_limit(run: &Run<'_>, contract: &Contract, steps: &[Match]) -> Vec<Candidate> {
    // Only the command that applies a state says how many minions run it together.
    let is_checked = |it: &&(usize, _)| it.0 == 0 || run.engine == EngineKind::Ansible;
    let Some((allowed, clause)) = contract.limit.as_ref().filter(is_checked) else {
        return Vec::new();
    };
    let most_at_once = |id| run.event_ref(id).traits()?.most_at_once;
    let candidate = |(step, excess): (&Match, Excess)| {
        let (event, why) = (run.event_ref(step.id), &contract.why);
        let when = run.logic.and(step.when, when_applying(contract, event));
        let is_open = *allowed > 0 && event.traits().is_some_and(|it| it.has_unknown_serial);
        let is_sure = step.fit == Fit::Certain && run.logic.decide(when).is_always() && !is_open;
        let runs =
            if is_open { "is in a play whose `serial` is unknown, so it may run" } else { "runs" };
        let advice = match excess {
            Excess::Forbidden => "remove this step, or change the contract".to_owned(),
            Excess::TooManyHosts { .. } => format!(
                "set `serial: {allowed}` on the play, or `throttle: {allowed}` on this step"
            ),
        };
        Candidate::new(&RULE, if is_sure { Error } else { Warning }, event.label(), &event.at, when)
            .caused_by(format!("{clause} {}", event.at))
            .worded_by_replay()
            .message(format!("'{}' {runs} {excess}: \"{why}\"", event.label()))
            .because(clause.note(format!("the contract says this of {}", contract.step)))
            .advice(advice)
    };
    excesses(run.symbolic, steps, *allowed, &most_at_once).into_iter().map(candidate).collect()
}

/// When the contract's `if` holds at a step.
fn when_applying(contract: &Contract, step: EventRef<'_>) -> Guard {
    let Some((index, _)) = &contract.condition else { return Guard::ALWAYS };
    step.traits().and_then(|it| it.answers.get(*index).copied()).unwrap_or(Guard::NEVER)
}

/// The `needs` or the `then` of one contract, in one run.
struct Requirement<'a> {
    run: &'a Run<'a>,
    contract: &'a Contract,
    side: Side,
    wanted: &'a Selection,
    partners: Vec<Match>,
    failures: &'a [EventRef<'a>],
    /// The validations that can stop a host.
    gates: &'a [EventRef<'a>],
}

impl<'a> Requirement<'a> {
    fn breaches(&self, step: &Match, met: Guard) -> Vec<Candidate> {
        let (logic, event_ref) = (&self.run.logic, self.run.event_ref(step.id));
        let bound = logic.and(step.when, when_applying(self.contract, event_ref));
        let unmet = logic.decide(logic.without(bound, met));
        let (earlier, later) =
            self.failures.split_at(self.failures.partition_point(|it| it.id < step.id));
        let is_sure = step.fit == Fit::Certain
            && earlier.iter().all(|it| !is_assumed(*it))
            && logic.implies(logic.decide(step.when), unmet);
        let plain = || {
            let severity = if is_sure { Error } else { Warning };
            (!self.is_refused(event_ref, bound, unmet)).then(|| self.plain(step, severity, unmet))
        };
        if self.side == Side::Before || bound.is_never() {
            return plain().into_iter().collect();
        }
        // A run that stops because input is missing does not show what would have followed.
        let is_cut_short = self.run.trace.outcome == Outcome::Aborted
            || later.iter().any(|it| {
                it.id == step.id || it.traits().is_some_and(|it| !it.is_assumed && !it.is_rescued)
            });
        if is_cut_short {
            return Vec::new();
        }
        let assumed = later.iter().filter(|it| is_assumed(**it));
        if let Some(failure) = assumed.min_by_key(|it| it.host != event_ref.host) {
            return vec![self.after_failure(step, *failure, unmet)];
        }
        let foretold = self.risks(step).into_iter().map(|(risk, when)| {
            self.after_failure(step, risk, logic.and(bound, when))
                .assuming(Some(vec![Assumption::at(&risk.at, TaskOutcome::Failed)]))
        });
        plain().into_iter().chain(foretold).collect()
    }

    /// Whether earlier validations stop every run in which the requirement is unmet. A validation
    /// that stops all runs is ignored, because it only needs input that we do not have.
    fn is_refused(&self, step: EventRef<'_>, bound: Guard, mut unmet: Guard) -> bool {
        let logic = &self.run.logic;
        let earlier = self.gates.iter().filter(|it| it.id < step.id && it.host == step.host);
        for refuses in earlier.filter_map(|it| Some(it.traits()?.refuses)) {
            if !unmet.is_never() && !logic.implies(bound, refuses) {
                let rest = logic.without(unmet, refuses);
                unmet = if logic.is_unwieldy(rest) { unmet } else { rest };
            }
        }
        logic.decide(unmet).is_never()
    }

    /// Steps whose failure may skip the `then` step, each with its guard. Each needs a replay, so
    /// this picks the three that a block is least likely to cover.
    fn risks(&self, step: &Match) -> Vec<(EventRef<'a>, Guard)> {
        let (logic, own) = (&self.run.logic, self.run.event_ref(step.id));
        let (host, part_of) = (&own.host, own.step.part_of);
        let (mut open, mut between, mut risks) = (step.when, Vec::new(), Vec::new());
        for event_ref in self.run.events().skip(step.id.0) {
            let is_here = event_ref.host == *host;
            if let Ok(index) = self.partners.binary_search_by_key(&event_ref.id, |it| it.id) {
                if is_here || self.contract.scope == Scope::Run {
                    open = logic.without(open, self.partners[index].when);
                    risks.append(&mut between);
                }
            // For a step on a minion, the steps that can fail are those of the master.
            } else if (is_here || part_of.is_some())
                && event_ref.id != step.id
                && can_fail(event_ref)
            {
                let when = logic.and(open, event_ref.step.happens);
                between.extend((!when.is_never()).then_some((event_ref, when)));
            }
            if open.is_never() {
                break;
            }
        }
        let (rescued, bare): (Vec<_>, Vec<_>) =
            risks.into_iter().partition(|it| it.0.traits().is_some_and(|it| it.is_rescued));
        let last = bare.last().filter(|_| bare.len() > 1);
        [bare.first(), last, rescued.first()].into_iter().flatten().copied().collect()
    }

    fn plain(&self, step: &Match, severity: Severity, when: Guard) -> Candidate {
        let (wanted, place) = (self.wanted, self.place());
        let (side, advice) = match self.side {
            Side::Before => ("before", "run the required step first, or move this step after it"),
            Side::After => ("after", "add a matching step that runs whenever this one has run"),
        };
        let lack = format!(" with no {wanted} {side} it{place}");
        self.candidate(step, severity, when, &lack).pointing_to(self.nearest(step)).advice(advice)
    }

    fn after_failure(&self, step: &Match, failure: EventRef<'_>, when: Guard) -> Candidate {
        let name = failure.label();
        let lack = format!(", and if '{name}' fails, no {} follows{}", self.wanted, self.place());
        let advice = match failure.function {
            Some(_) => {
                "remove the requisites that can fail from the `then` step, or also run it with `onfail`"
            }
            None => "put the steps in between in a block, and the `then` step in its `always`",
        };
        self.candidate(step, Warning, when, &lack)
            .because(failure.at.note(format!("'{name}' fails in between")))
            .advice(advice)
    }

    fn candidate(&self, step: &Match, severity: Severity, when: Guard, lack: &str) -> Candidate {
        let (event_ref, Contract { why, condition, .. }) =
            (self.run.event_ref(step.id), self.contract);
        // Report a state on a minion at the orchestration step that applied it.
        let owner = event_ref.step.part_of.map_or(event_ref, |it| self.run.event_ref(it));
        let state = (owner.at != event_ref.at)
            .then(|| event_ref.at.note(format!("it applies '{}' there", event_ref.label())));
        let action = match &step.effect {
            Some((kind, Some(target))) => format!("runs ({} {target})", kind.as_str()),
            Some((kind, None)) => format!("runs ({})", kind.as_str()),
            None => "runs".to_owned(),
        };
        let side = if self.side == Side::Before { "before" } else { "after" };
        let condition = condition.as_ref().map(|it| format!(", if `{}`", it.1)).unwrap_or_default();
        let asked = format!("the contract asks for this {side} {}{condition}", self.contract.step);
        // A whole role that is out of place is one mistake, however many steps it has.
        let mut keys = self.contract.step.selectors.iter().flatten();
        let is_broad = keys.all(|it| matches!(it.0, Key::Role | Key::File));
        let subject = if is_broad { String::new() } else { owner.at.to_string() };
        Candidate::new(&RULE, severity, owner.label(), &owner.at, when)
            .caused_by(format!("{} {side} {why} {subject}", self.wanted.at))
            .worded_by_replay()
            .message(format!("'{}' {action}{lack}: \"{why}\"", owner.label()))
            .because(self.wanted.at.note(asked))
            .pointing_to(state)
    }

    fn place(&self) -> &'static str {
        if self.contract.scope == Scope::Host { " on its host" } else { " in the run" }
    }

    /// A note about the matching step that comes closest to meeting the requirement.
    fn nearest(&self, step: &Match) -> Option<Note> {
        let host = &self.run.event_ref(step.id).host;
        let fate = |partner: &Match| {
            let event_ref = self.run.event_ref(partner.id);
            let (rank, fate) = match (partner.when.is_never(), partner.id < step.id, self.side) {
                (true, ..) => (2, "is skipped"),
                _ if event_ref.host != *host && self.contract.scope == Scope::Host => {
                    (3, "runs on another host")
                }
                (_, false, Side::Before) => (0, "comes only later"),
                (_, true, Side::After) => (0, "has already run"),
                _ => (1, "does not always run"),
            };
            (rank, event_ref, fate)
        };
        let known = self.partners.iter().filter(|it| it.fit >= Fit::Likely);
        // A role's own task is more informative than a task of a helper role that it includes.
        let depth = |event_ref: EventRef<'_>| self.run.trace.chain(event_ref.via).count();
        let (_, event_ref, fate) = known.map(fate).min_by_key(|it| (it.0, depth(it.1)))?;
        let event_ref = event_ref.step.part_of.map_or(event_ref, |it| self.run.event_ref(it));
        Some(event_ref.at.note(format!("'{}' matches, but {fate}", event_ref.label())))
    }
}

fn is_assumed(failure: EventRef<'_>) -> bool {
    failure.traits().is_some_and(|it| it.is_assumed)
}

fn can_fail(event_ref: EventRef<'_>) -> bool {
    matches!(event_ref.kind, EventKind::Task | EventKind::Handler)
        && event_ref.traits().is_some_and(|it| it.can_fail && !it.is_assumed)
}
