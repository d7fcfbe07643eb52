//! Keeps a project's choices in step with its files, as those are renamed, deleted and restored.

use std::mem::replace;

use flushline_source::{Files, MemoryFiles};
use flushline_view::WhatIf;
use flushline_web::{Choices, Inventory};

use super::{Change, Project};

/// The choices that were dropped because their files were deleted. Undo restores them.
#[derive(Clone, Debug, Default)]
pub(crate) struct DroppedChoices {
    entry: Option<String>,
    inventory: Option<String>,
    /// The what-ifs as they were before they fell back to the task's name.
    what_ifs: Vec<WhatIf>,
}

impl Project {
    /// Applies a change and returns its reverse. A choice moves or is dropped with its file.
    pub(crate) fn make(&mut self, change: &Change) -> Change {
        if let Change::Deploy(deployed, entry) = change {
            let entry = replace(&mut self.choices.deployed_with, entry.clone());
            return Change::Deploy(replace(&mut self.deployed, deployed.clone()), entry);
        }
        let (old_files, old_entry) = (self.files.clone(), self.choices.entry.clone());
        let mut reverse = change.apply(&mut self.files);
        match (change, &mut reverse) {
            (Change::Write(_, restored), Change::Write(_, dropped)) => {
                restored.restore(&mut self.choices);
                let is_deleted = |file: &str| old_files.get(file).is_some() && !self.has(file);
                let what_ifs = self.choices.what_ifs.iter();
                let what_ifs = what_ifs.filter(|it| file_of(it).is_some_and(is_deleted));
                *dropped = DroppedChoices {
                    what_ifs: what_ifs.cloned().collect(),
                    ..DroppedChoices::default()
                };
                self.drop_missing_paths(&old_files, dropped);
            }
            _ => {
                follow_move(&mut self.choices, change);
                self.keep_deployed_entry(old_entry);
            }
        }
        reverse
    }

    /// The hosts were deployed with the entry under the name that it had then.
    fn keep_deployed_entry(&mut self, old_entry: Option<String>) {
        let Choices { entry, deployed_with, .. } = &mut self.choices;
        if self.deployed.is_some() && *entry != old_entry {
            *deployed_with =
                deployed_with.take().or(old_entry).filter(|it| Some(it) != entry.as_ref());
        }
    }

    fn drop_missing_paths(&mut self, old_files: &MemoryFiles, dropped: &mut DroppedChoices) {
        // An inventory may also be a list of hosts, which was never a file.
        let is_deleted = |path: &&String| old_files.kind(path).is_some() && !self.has(path);
        dropped.entry = self.choices.entry.as_ref().filter(is_deleted).cloned();
        if let Some(Inventory::Path(path)) = &self.choices.inventory {
            dropped.inventory = Some(path).filter(is_deleted).cloned();
        }
        self.choices.entry.take_if(|_| dropped.entry.is_some());
        self.choices.inventory.take_if(|_| dropped.inventory.is_some());
    }
}

impl DroppedChoices {
    fn restore(&self, choices: &mut Choices) {
        if let Some(entry) = &self.entry {
            choices.entry = Some(entry.clone());
        }
        if let Some(path) = &self.inventory {
            choices.inventory = Some(Inventory::Path(path.clone()));
        }
        for placed in &self.what_ifs {
            let waiting = placed.by_name();
            if let Some(what_if) = choices.what_ifs.iter_mut().find(|it| **it == waiting) {
                what_if.clone_from(placed);
            }
        }
    }
}

fn file_of(what_if: &WhatIf) -> Option<&str> {
    let WhatIf::Outcome { task, .. } = what_if else { return None };
    Some(task.rsplit_once(':')?.0)
}

fn follow_move(choices: &mut Choices, change: &Change) {
    let Choices { entry, inventory, what_ifs, rest, .. } = choices;
    let inventory = match inventory {
        Some(Inventory::Path(path)) => Some(path),
        _ => None,
    };
    let settings = [entry, &mut rest.roster, &mut rest.pillar_root, &mut rest.salt_root];
    for path in settings.into_iter().flatten().chain(inventory).chain(&mut rest.inventories) {
        if let Some(moved) = change.moved(path) {
            *path = moved;
        }
    }
    for argument in &mut rest.extra_vars {
        if let Some(moved) = argument.strip_prefix('@').and_then(|file| change.moved(file)) {
            *argument = format!("@{moved}");
        }
    }
    for what_if in what_ifs {
        if let WhatIf::Outcome { task, .. } = what_if
            && let Some((file, line)) = task.rsplit_once(':')
            && let Some(file) = change.moved(file)
        {
            *task = format!("{file}:{line}");
        }
    }
}
