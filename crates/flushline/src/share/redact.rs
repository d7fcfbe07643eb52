//! Takes out of a draft whatever its answer does not depend on.

use indexmap::IndexSet;

use super::credentials::{is_ordinary, is_password_name, is_secret_name};
use super::draft::{Draft, Form, Id, MASK, Replica, Role, Shape, State};
use super::outcome::{are_same_findings, is_same_run};
use super::rename::Rename;
use super::search::{Budget, Edit, Judge, Search, Tally};
use super::vocabulary::{PLAIN_ARGUMENTS, READ_VARIABLES, among, literals, names_in};
use super::{Warning, hosts, warnings};
use crate::check::Finding;
use crate::{Error, Trace};

/// For each round of edits.
const BUDGET: usize = 1_500_000;
/// A larger replica is held to its run alone, and is checked only at the end.
const SMALL: usize = 60_000;

/// What a project names and hides. Taken before anything is cut, as what is left may repeat it.
pub(super) struct Known {
    hosts: IndexSet<String>,
    secrets: IndexSet<String>,
}

impl Known {
    pub(super) fn new(draft: &Draft) -> Self {
        let secrets =
            draft.parts.iter().filter(|it| it.can_be_masked() && is_secret_name(it.name()));
        let secrets = secrets.filter_map(|part| {
            let value = part.value()?.trim().trim_matches(['"', '\'']);
            let is_distinct =
                !is_ordinary(value) || (is_password_name(part.name()) && !value.starts_with('/'));
            (is_distinct
                && value.len() > 5
                && !value.contains("{{")
                && part.form() != Some(Form::Vault))
            .then(|| value.to_owned())
        });
        Self { hosts: hosts::named(draft), secrets: secrets.collect() }
    }
}

/// Each round is tried by replay, and keeps what the answer depends on.
pub(super) fn redact(draft: &mut Draft, known: &Known) -> Result<Vec<Warning>, Error> {
    let mut judge = SameAnswer::new(draft)?;
    let mut rounds = Rounds { draft, judge: &mut judge };
    let idle =
        rounds.draft.all_shown().filter(|it| rounds.draft.parts[*it].role == Role::Idle).collect();
    rounds.insist(Edit::Cut, idle);
    let unread = unread(rounds.draft);
    rounds.insist(Edit::Mask, unread);

    rounds.judge.with_targets = false;
    let suspicious = rounds.draft.all_shown().filter(|it| {
        is_maskable(rounds.draft, *it) && warnings::suspicion(rounds.draft, *it).is_some()
    });
    let suspicious = suspicious.collect();
    let suspicious = rounds.run(Edit::Mask, suspicious);

    rounds.judge.with_targets = true;
    let mut others = dispensable(rounds.draft);
    others.retain(|it| !suspicious.refused.contains(it));
    let others = match rounds.judge.findings.is_some() {
        true => rounds.run(Edit::Mask, others).untried,
        false => others,
    };

    rounds.judge.with_targets = false;
    let mut renames = hosts::renames(rounds.draft, &rounds.judge.trace, &known.hosts);
    renames.extend(secret_renames(rounds.draft, known));
    let renames: IndexSet<usize> =
        renames.into_iter().map(|(old, new)| rounds.draft.renames.add(&old, new)).collect();
    rounds.insist(Edit::Rename, renames.into_iter().collect());

    let text = format!(
        "the project is too large to try each value that the run reads, so {} of them go out as they are",
        others.len()
    );
    Ok((!others.is_empty()).then_some(Warning { at: None, text }).into_iter().collect())
}

struct Rounds<'a> {
    draft: &'a mut Draft,
    judge: &'a mut SameAnswer,
}

impl Rounds<'_> {
    fn run(&mut self, edit: Edit, targets: Vec<usize>) -> Tally {
        let inside = |draft: &Draft, id| match edit {
            Edit::Rename => Vec::new(),
            Edit::Cut => draft.children(id).collect(),
            Edit::Mask => outermost(draft, draft.shown(id + 1..draft.parts[id].end)),
        };
        Search { draft: self.draft, judge: self.judge, budget: Budget(BUDGET) }
            .run(edit, targets, &inside)
    }

    /// What there is no time to try is done anyway. A changed verdict is told, and can be mended;
    /// a secret that has gone out cannot.
    fn insist(&mut self, edit: Edit, targets: Vec<usize>) {
        let untried = self.run(edit, targets).untried;
        edit.set(self.draft, &untried, true);
        if !untried.is_empty() {
            // Later rounds are held to what the answer has become.
            _ = SameAnswer::new(self.draft).map(|judge| *self.judge = judge);
        }
    }
}

/// Whether it is a value that may be masked, and has something of its own to hide.
fn is_maskable(draft: &Draft, id: Id) -> bool {
    let part = &draft.parts[id];
    let has_text = match &part.shape {
        Shape::Scalar(scalar) => match scalar.form {
            Form::Vault => false,
            Form::Bare => {
                scalar.text.len() > 2 && !among(&scalar.text, "true false null")
                    || is_secret_name(part.name())
                        && scalar.text.starts_with(|it: char| it.is_ascii_digit())
            }
            Form::Text | Form::Unsafe => {
                !among(&scalar.text.to_lowercase(), "true false yes no")
                    && !literals(&scalar.text, false).is_empty()
            }
        },
        _ => draft.children(id).next().is_some(),
    };
    part.state == State::Kept && part.can_be_masked() && has_text
}

/// Of some parts in order, the maskable ones that stand in no other of them.
fn outermost(draft: &Draft, parts: impl Iterator<Item = Id>) -> Vec<Id> {
    let mut found: Vec<Id> = Vec::new();
    for id in parts {
        if found.last().is_none_or(|last| id >= draft.parts[*last].end) && is_maskable(draft, id) {
            found.push(id);
        }
    }
    found
}

/// The arguments that no effect depends on, and the variables that nothing else names.
fn unread(draft: &Draft) -> Vec<Id> {
    let mut names: IndexSet<&str> = READ_VARIABLES.split(' ').collect();
    loop {
        let (before, mut unread, mut end) = (names.len(), Vec::new(), 0);
        for id in draft.all_shown() {
            let part = &draft.parts[id];
            let is_unread = part.role == Role::Unread
                || (part.role == Role::Variable && !names.contains(part.name()));
            if id >= end && is_unread {
                // A template that works on a masked variable might fail, unless it only passes it on.
                let computes =
                    part.value().is_some_and(|it| it.contains("{{") && names_in(it).count() > 1);
                unread.extend((computes || is_maskable(draft, id)).then_some(id));
                end = part.end;
            } else if id >= end {
                let text = part.value().filter(|it| {
                    it.contains('{') || part.role == Role::Frame || draft.is_condition(id)
                });
                names.extend(text.into_iter().flat_map(names_in));
            }
        }
        if names.len() == before {
            return unread;
        }
    }
}

/// The values that are read, save those by which a reader follows the story: plain names and paths
/// in arguments, and single words that go out anyway, as in a condition or a role's name.
fn dispensable(draft: &Draft) -> Vec<Id> {
    let frame = draft.all_shown().filter(|it| !draft.parts[*it].can_be_masked());
    let texts = frame.flat_map(|it| draft.parts[it].value().into_iter().chain(draft.path(it)));
    let public: IndexSet<&str> = texts.flat_map(names_in).collect();
    let is_plain = |text: &&str| {
        text.chars().all(|it| it.is_lowercase() || it.is_ascii_digit() || "/._-@~".contains(it))
    };
    let tells = |id: &Id| {
        let part = &draft.parts[*id];
        let is_argument = among(part.name(), PLAIN_ARGUMENTS)
            && part.role == Role::Read
            && part.parent.is_some_and(|it| draft.parts[it].role == Role::Frame);
        part.value().is_some_and(|it| {
            public.contains(it) || (is_argument && literals(it, false).iter().all(is_plain))
        })
    };
    outermost(draft, draft.all_shown().filter(|it| !tells(it)))
}

/// For the credentials in names, conditions and other texts that cannot be masked whole.
fn secret_renames(draft: &Draft, known: &Known) -> Vec<(String, Rename)> {
    let mut secrets = IndexSet::new();
    for id in draft.all_shown() {
        let text = warnings::own_text(draft, id);
        secrets.extend(known.secrets.iter().filter(|it| text.contains(&**it)).cloned());
        secrets.extend(warnings::suspects_in(draft, id, &text).iter().map(|it| it.0.to_owned()));
        let part = &draft.parts[id];
        if part.can_be_masked() && warnings::suspicion(draft, id).is_some() {
            secrets.extend(
                part.value()
                    .filter(|it| {
                        it.len() > 3
                            && !it.contains(['{', '/'])
                            && (!is_ordinary(it) || is_password_name(part.name()))
                    })
                    .map(str::to_owned),
            );
        }
    }
    let rename = |number| Rename {
        new: format!("{MASK}{number}"),
        is_host: false,
        is_ambiguous: false,
        is_on: false,
    };
    secrets.into_iter().zip((1..).map(rename)).collect()
}

/// The answer of the draft so far, in the lines of the project.
struct SameAnswer {
    trace: Trace,
    /// Only for a small project.
    findings: Option<Vec<Finding>>,
    with_targets: bool,
}

impl SameAnswer {
    fn new(draft: &Draft) -> Result<Self, Error> {
        let (replica, budget) = (draft.render(), &mut Budget(0));
        let mut trace = replica.trace(budget)?;
        let is_small = replica.size() + trace.events.len() * 20 <= SMALL;
        let mut findings =
            is_small.then(|| replica.check(None, 0, budget)).transpose()?.map(|it| it.findings);
        replica.trace_back(&mut trace, findings.as_deref_mut().unwrap_or_default());
        Ok(Self { trace, findings, with_targets: true })
    }
}

impl Judge for SameAnswer {
    fn accepts(&mut self, draft: &Draft, replica: &Replica, budget: &mut Budget) -> bool {
        // To choose the release anew would take a large project several runs.
        let (engine, scenario) = (&self.trace.engine, &replica.setup.scenario);
        let pinned = (self.findings.is_none() && engine.because.is_some())
            .then(|| scenario.on_release(&engine.version));
        let trace = replica.trace_in(pinned.as_ref().unwrap_or(scenario), budget).ok();
        let Some(mut trace) =
            trace.filter(|it| is_same_run(&self.trace, it, replica, self.with_targets))
        else {
            return false;
        };
        let is_accepted = self.findings.as_ref().is_none_or(|old| {
            let report = replica.check(None, trace.hosts.len(), budget);
            report.is_ok_and(|new| are_same_findings(old, &new.findings, draft, replica))
        });
        if is_accepted && !self.with_targets {
            for (old, new) in self.trace.events.iter_mut().zip(&mut trace.events) {
                old.effects = std::mem::take(&mut new.effects);
            }
        }
        is_accepted
    }
}
