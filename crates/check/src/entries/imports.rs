//! Chooses the playbooks to run, so that each play runs in its context without needless repeats.

use std::collections::{BTreeMap, BTreeSet};

use flushline_ansible::imports_of;
use flushline_source::{Files, path};
use itertools::Itertools;

use super::likelihood;

/// A playbook that only imports others is split if it reaches more playbooks than this, because
/// every witness is replayed from the start of its entry.
const MAX_REACH: usize = 20;

/// The playbooks that none of the others imports, in the order given.
pub(crate) fn outermost(files: &dyn Files, playbooks: &[String]) -> Vec<String> {
    let graph = Graph::of(files, playbooks);
    let roots = graph.roots(&graph.split(&graph.roots(playbooks)));
    // A renamed playbook often leaves a copy that only imports the same playbooks.
    let content =
        |playbook: &String| match graph.0.get(playbook).is_some_and(|it| it.is_only_a_list) {
            true => (path::parent(playbook).to_owned(), files.read(playbook).ok()),
            false => (playbook.clone(), None),
        };
    roots.into_iter().unique_by(content).collect()
}

/// `playbooks`, with each long list of imports replaced by its pieces.
pub(super) fn in_pieces(files: &dyn Files, playbooks: &[String]) -> Vec<String> {
    Graph::of(files, playbooks).split(playbooks)
}

/// These playbooks, and all that they import.
pub(super) fn reached(files: &dyn Files, playbooks: &[String]) -> BTreeSet<String> {
    Graph::of(files, playbooks).0.into_keys().collect()
}

/// Whether a playbook only imports some of the `reached` ones, and changes nothing about them.
pub(super) fn only_repeats(files: &dyn Files, playbook: &str, reached: &BTreeSet<String>) -> bool {
    let imports = imports_of(files, playbook);
    let has_variables = |name| files.is_folder(&path::join(path::parent(playbook), name));
    imports.are_all_there_is
        && imports.are_all_found
        && imports.narrowed.is_empty()
        && imports.playbooks.iter().all(|it| reached.contains(it))
        && !["group_vars", "host_vars"].into_iter().any(has_variables)
}

struct Graph(BTreeMap<String, Node>);

struct Node {
    children: Vec<String>,
    is_only_a_list: bool,
}

impl Graph {
    fn of(files: &dyn Files, playbooks: &[String]) -> Self {
        let (mut nodes, mut open) = (BTreeMap::new(), playbooks.to_vec());
        while let Some(playbook) = open.pop() {
            nodes.entry(playbook).or_insert_with_key(|playbook| {
                let imports = imports_of(files, playbook);
                // Ansible rejects a playbook with a missing import, so it covers no other playbook.
                let mut children =
                    if imports.are_all_found { imports.playbooks } else { Vec::new() };
                // A wrapper that imports the main playbook with its own settings does not cover it.
                children.retain(|child| {
                    !imports.narrowed.contains(child) || likelihood(child) >= likelihood(playbook)
                });
                open.extend(children.iter().cloned());
                Node { children, is_only_a_list: imports.are_all_there_is }
            });
        }
        Self(nodes)
    }

    fn children(&self, playbook: &str) -> &[String] {
        self.0.get(playbook).map_or(&[], |node| &node.children)
    }

    /// Everything that a playbook imports, at any depth.
    fn below(&self, playbook: &str) -> BTreeSet<&String> {
        let (mut below, mut open) = (BTreeSet::new(), Vec::from_iter(self.children(playbook)));
        while let Some(next) = open.pop() {
            if below.insert(next) {
                open.extend(self.children(next));
            }
        }
        below
    }

    /// If playbooks import each other, the first is kept, and its run shows the error.
    fn roots(&self, playbooks: &[String]) -> Vec<String> {
        let (mut roots, mut covered) = (Vec::<String>::new(), BTreeSet::new());
        for playbook in playbooks {
            if covered.insert(playbook) {
                let below = self.below(playbook);
                roots.retain(|root| !below.contains(root));
                roots.push(playbook.clone());
                covered.extend(below);
            }
        }
        roots
    }

    fn split(&self, playbooks: &[String]) -> Vec<String> {
        let (mut pieces, mut seen) = (Vec::new(), BTreeSet::new());
        let mut open: Vec<&String> = playbooks.iter().rev().collect();
        while let Some(playbook) = open.pop() {
            if !seen.insert(playbook) {
                continue;
            }
            let is_long_list = self.0.get(playbook).is_some_and(|node| node.is_only_a_list) && {
                let below = self.below(playbook);
                below.len() > MAX_REACH && !below.contains(playbook)
            };
            match is_long_list {
                true => open.extend(self.children(playbook).iter().rev()),
                false => pieces.push(playbook.clone()),
            }
        }
        pieces
    }
}
