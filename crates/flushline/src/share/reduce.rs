//! Cuts a draft down to what one finding needs.

use indexmap::IndexSet;

use super::draft::{Draft, Flag, Home, Id, Replica, Role, Shape, Syntax};
use super::first_cut::{self, Reach};
use super::outcome::{is_same_finding, levers};
use super::search::{Budget, Judge, Search};
use super::vocabulary::{TELLING_ARGUMENTS, among, names_in};
use crate::check::{Finding, Severity};
use crate::{Location, Scenario, Trace};

const BUDGET: usize = 3_000_000;
/// One cut can make way for another.
const MAX_PASSES: usize = 5;
/// Of a larger replica, only the finding's own rule is asked.
const SMALL: usize = 8_000;

pub(super) enum Reduction {
    /// Nothing more can go by itself.
    Whole,
    OutOfBudget,
    /// Not even the draft as it stands has the finding.
    Unconfirmed,
}

/// `witness` is the run that shows the finding in the project.
pub(super) fn reduce(draft: &mut Draft, finding: &Finding, witness: &Trace) -> Reduction {
    let mut judge = SameFinding {
        finding,
        gaps: usize::MAX,
        others: None,
        witness: None,
        is_stand_in: witness.stand_in,
        brings_a_task: first_cut::first_brought_by(&finding.at, witness).is_some(),
    };
    draft.keeps_lines = false;
    let mut search = Search { draft, judge: &mut judge, budget: Budget(BUDGET) };
    let is_cut = [Reach::Chain, Reach::Neighbours, Reach::Plays].into_iter().any(|reach| {
        let surplus = first_cut::surplus(search.draft, finding, witness, reach);
        // A stand-in is in every play, so it spares the inventory and the tasks that add to it.
        let without_hosts = [&surplus[..], &inventories(search.draft)].concat();
        (!witness.stand_in && search.attempt(&without_hosts)) || search.attempt(&surplus)
    });
    if !is_cut && !search.attempt(&[]) {
        return Reduction::Unconfirmed;
    }
    for _ in 0..MAX_PASSES {
        let unread = unread_files(search.draft, &mut search.budget);
        search.run(unread, &|_, _| Vec::new());
        let roots = search.draft.documents.iter().map(|it| it.root);
        let roots = roots.filter(|it| !search.draft.parts[*it].is_cut).collect();
        let tally = search.run(roots, &cuttable_in);
        if tally.is_out_of_budget {
            return Reduction::OutOfBudget;
        }
        if tally.cuts == 0 {
            break;
        }
    }
    Reduction::Whole
}

/// The flags and the setting that name an inventory or its hosts.
fn inventories(draft: &Draft) -> Vec<Id> {
    let is_one = |id: &Id| match &draft.documents[draft.parts[*id].document].home {
        Home::Scenario(flag) => matches!(flag, Flag::Inventory | Flag::Limit),
        Home::File { path, .. } => path == "ansible.cfg" && draft.parts[*id].name() == "inventory",
    };
    draft.all_shown().filter(is_one).collect()
}

fn unread_files(draft: &Draft, budget: &mut Budget) -> Vec<Id> {
    let replica = draft.render();
    let read = replica.files_loaded(budget);
    let roots = draft.documents.iter().map(|it| it.root).filter(|it| !draft.parts[*it].is_cut);
    roots.filter(|root| draft.path(*root).is_some_and(|it| !read.contains_key(it))).collect()
}

/// The outermost parts of a part that it can do without and still be understood.
fn cuttable_in(draft: &Draft, id: Id) -> Vec<Id> {
    let (mut found, mut open) = (Vec::new(), vec![id]);
    while let Some(parent) = open.pop() {
        for child in draft.children(parent) {
            if is_cuttable(draft, parent, child) { found.push(child) } else { open.push(child) }
        }
    }
    found
}

fn is_cuttable(draft: &Draft, parent: Id, id: Id) -> bool {
    let (above, part) = (&draft.parts[parent], &draft.parts[id]);
    let name = part.name();
    let sets = match name {
        "register" => part.value(),
        _ => (name == "loop" || name.starts_with("with_")).then_some("item"),
    };
    let is_used = |set| {
        let mut others = draft.children(parent).filter(|it| *it != id);
        others.any(|it| names_in(&draft.text(it)).any(|it| it == set))
    };
    match (&above.shape, part.role) {
        (Shape::Words, _) if draft.documents[part.document].syntax == Syntax::Text => false,
        (Shape::Lines, Role::Frame | Role::Group) => {
            draft.documents[part.document].syntax != Syntax::Text
        }
        (_, Role::Variable | Role::Host) => true,
        (Shape::Words, _) if name.is_empty() => false,
        _ if above.role == Role::Step => name != "name" && !sets.is_some_and(is_used),
        _ => !(above.role == Role::Frame && among(name, TELLING_ARGUMENTS)),
    }
}

struct SameFinding<'a> {
    finding: &'a Finding,
    /// How many there are now. A cut must not add to them.
    gaps: usize,
    /// The errors and warnings that there are now. A cut must not be the cause of another.
    others: Option<IndexSet<(String, Location)>>,
    /// As it is now. A cut must not call for another override.
    witness: Option<Scenario>,
    is_stand_in: bool,
    /// Whether the finding sits on an import that brings a task.
    brings_a_task: bool,
}

impl Judge for SameFinding<'_> {
    fn accepts(&mut self, draft: &Draft, replica: &Replica, budget: &mut Budget) -> bool {
        let only = (replica.size() > SMALL).then_some(&*self.finding.rule);
        let hosts = draft.all_shown().filter(|it| draft.parts[*it].role == Role::Host).count();
        let Ok(report) = replica.check(only, hosts + usize::from(self.is_stand_in), budget) else {
            return false;
        };
        let is_it = |new: &&Finding| {
            let is_known = |old| levers(&new.scenario).all(|name| levers(old).any(|it| it == name));
            is_same_finding(self.finding, new, draft, replica)
                && self.witness.as_ref().is_none_or(is_known)
        };
        let found = report.findings.iter().find(is_it);
        let grave = report.findings.iter().filter(|it| it.severity < Severity::Hint);
        let others: IndexSet<_> =
            grave.map(|it| (it.rule.clone(), replica.origin(&it.at))).collect();
        let is_accepted = report.gaps.len() <= self.gaps
            && self.others.as_ref().is_none_or(|known| others.is_subset(known))
            && found.is_some_and(|new| {
                let brings = |run: Trace| first_cut::first_brought_by(&new.at, &run).is_some();
                !self.brings_a_task || replica.trace_in(&new.scenario, budget).is_ok_and(brings)
            });
        if is_accepted {
            self.witness = found.map(|it| it.scenario.clone());
            (self.gaps, self.others) = (report.gaps.len(), only.is_none().then_some(others));
        }
        is_accepted
    }
}
