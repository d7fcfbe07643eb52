//! Cuts a project tree down to what one finding needs.

use flushline_check::{Finding, Severity};
use flushline_source::words::{among, names_in};
use flushline_trace::{Location, Scenario, Trace};
use indexmap::IndexSet;

use super::first_cut::{self, Reach};
use super::outcome::{is_same_finding, overridden_names};
use super::search::{Budget, Search};
use super::tree::{Flag, Home, Id, ProjectTree, Purpose, RenderedProject, Shape, Syntax};
use super::vocabulary::DESCRIPTIVE_ARGUMENTS;

const BUDGET: usize = 3_000_000;
/// One cut can make another possible.
const MAX_PASSES: usize = 5;
/// A copy that is larger than this is checked only with the finding's own rule.
const SMALL: usize = 8_000;

pub(super) enum Reduction {
    /// No further single part can be cut.
    Whole,
    OutOfBudget,
    /// The tree does not show the finding even without any cuts.
    Unconfirmed,
}

/// `witness` is the run that shows the finding in the project.
pub(super) fn reduce(tree: &mut ProjectTree, finding: &Finding, witness: &Trace) -> Reduction {
    let judge = SameFinding {
        finding,
        gaps: usize::MAX,
        others: None,
        witness: None,
        is_stand_in: witness.stand_in,
        brings_a_task: first_cut::first_task_of(&finding.at, witness).is_some(),
    };
    tree.keeps_lines = false;
    let mut search = Search { tree, judge, budget: Budget(BUDGET) };
    let is_cut = [Reach::Chain, Reach::Neighbours, Reach::Plays].into_iter().any(|reach| {
        let surplus = first_cut::surplus(search.tree, finding, witness, reach);
        // A stand-in host is in every play, so it needs no inventory and no `add_host` tasks.
        let without_hosts = [&surplus[..], &inventories(search.tree)].concat();
        (!witness.stand_in && search.attempt(&without_hosts)) || search.attempt(&surplus)
    });
    if !is_cut && !search.attempt(&[]) {
        return Reduction::Unconfirmed;
    }
    for _ in 0..MAX_PASSES {
        let unread = unread_files(search.tree, &mut search.budget);
        search.run(unread, &|_, _| Vec::new());
        let roots = search.tree.documents.iter().map(|it| it.root);
        let roots = roots.filter(|it| !search.tree.parts[*it].is_cut).collect();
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
fn inventories(tree: &ProjectTree) -> Vec<Id> {
    let is_one = |id: &Id| match &tree.documents[tree.parts[*id].document].home {
        Home::Scenario(flag) => matches!(flag, Flag::Inventory | Flag::Limit),
        Home::File { path, .. } => path == "ansible.cfg" && tree.parts[*id].name() == "inventory",
    };
    tree.all_shown().filter(is_one).collect()
}

fn unread_files(tree: &ProjectTree, budget: &mut Budget) -> Vec<Id> {
    let rendered = tree.render();
    let read = rendered.files_loaded(budget);
    let roots = tree.documents.iter().map(|it| it.root).filter(|it| !tree.parts[*it].is_cut);
    roots.filter(|root| tree.path(*root).is_some_and(|it| !read.contains_key(it))).collect()
}

/// The outermost descendants of a part that can be cut without making it unreadable.
fn cuttable_in(tree: &ProjectTree, id: Id) -> Vec<Id> {
    let (mut found, mut open) = (Vec::new(), vec![id]);
    while let Some(parent) = open.pop() {
        for child in tree.children(parent) {
            if is_cuttable(tree, parent, child) { found.push(child) } else { open.push(child) }
        }
    }
    found
}

fn is_cuttable(tree: &ProjectTree, parent: Id, id: Id) -> bool {
    let (above, part) = (&tree.parts[parent], &tree.parts[id]);
    let name = part.name();
    let sets = match name {
        "register" => part.value(),
        _ => (name == "loop" || name.starts_with("with_")).then_some("item"),
    };
    let is_used = |set| {
        let mut others = tree.children(parent).filter(|it| *it != id);
        others.any(|it| names_in(&tree.text(it)).any(|it| it == set))
    };
    match (&above.shape, part.role) {
        (Shape::Words, _) if tree.documents[part.document].syntax == Syntax::Text => false,
        (Shape::Lines, Purpose::Frame | Purpose::Group) => {
            tree.documents[part.document].syntax != Syntax::Text
        }
        (_, Purpose::Variable | Purpose::Host) => true,
        (Shape::Words, _) if name.is_empty() => false,
        _ if above.role == Purpose::Step => name != "name" && !sets.is_some_and(is_used),
        _ => !(above.role == Purpose::Frame && among(name, DESCRIPTIVE_ARGUMENTS)),
    }
}

/// Decides whether a copy still shows the finding.
pub(super) struct SameFinding<'a> {
    finding: &'a Finding,
    /// The current number of gaps. A cut must not add one.
    gaps: usize,
    /// The current errors and warnings. A cut must not add one.
    others: Option<IndexSet<(String, Location)>>,
    /// The current witness. A cut must not require another override.
    witness: Option<Scenario>,
    is_stand_in: bool,
    /// Whether the finding is on an import that loads a task.
    brings_a_task: bool,
}

impl SameFinding<'_> {
    /// Subtracts the work that it does from `budget`.
    pub(super) fn accepts(
        &mut self,
        tree: &ProjectTree,
        rendered: &RenderedProject,
        budget: &mut Budget,
    ) -> bool {
        let only = (rendered.size() > SMALL).then_some(&*self.finding.rule);
        let hosts = tree.all_shown().filter(|it| tree.parts[*it].role == Purpose::Host).count();
        let Ok(report) = rendered.check(only, hosts + usize::from(self.is_stand_in), budget) else {
            return false;
        };
        let is_it = |new: &&Finding| {
            let is_known = |old| {
                overridden_names(&new.scenario)
                    .all(|name| overridden_names(old).any(|it| it == name))
            };
            is_same_finding(self.finding, new, tree, rendered)
                && self.witness.as_ref().is_none_or(is_known)
        };
        let found = report.findings.iter().find(is_it);
        let grave = report.findings.iter().filter(|it| it.severity < Severity::Hint);
        let others: IndexSet<_> =
            grave.map(|it| (it.rule.clone(), rendered.origin(&it.at))).collect();
        let is_accepted = report.gaps.len() <= self.gaps
            && self.others.as_ref().is_none_or(|known| others.is_subset(known))
            && found.is_some_and(|new| {
                let brings = |run: Trace| first_cut::first_task_of(&new.at, &run).is_some();
                !self.brings_a_task || rendered.trace_in(&new.scenario, budget).is_ok_and(brings)
            });
        if is_accepted {
            self.witness = found.map(|it| it.scenario.clone());
            (self.gaps, self.others) = (report.gaps.len(), only.is_none().then_some(others));
        }
        is_accepted
    }
}
