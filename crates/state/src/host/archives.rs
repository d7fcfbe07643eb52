//! Follows content from a download through an archive to the files that are copied out of it.

use std::rc::Rc;

use flushline_guard::Guard;
use flushline_jinja::digest;
use flushline_source::path;
use itertools::Itertools;

use super::{Property, Slot, Thing, Visit};
use crate::Content;

#[derive(Clone)]
pub(crate) struct Archive {
    folder: Thing,
    name: Rc<str>,
    property: Property,
    /// A task of the current run has unpacked it, or has found that it need not.
    pub(crate) is_current: bool,
}

impl Visit<'_> {
    /// Unpacks an archive into a folder. That is a change unless the folder has had this content.
    pub fn unpack(&mut self, folder: &Thing, archive_name: &str, archive: &Content) {
        let (wanted, property) =
            (Content::Unpacked(Rc::new(archive.clone())), Property::Archive(digest(archive)));
        let name: Rc<str> = path::file_name(archive_name).into();
        // An archive with another name is other content, even if neither content is known.
        let namesakes =
            self.state.archives.iter().filter(|it| it.folder == *folder && it.name == name);
        let namesakes = namesakes.map(|it| it.property).collect_vec();
        let differs =
            self.differs_from_all(folder, &wanted, |it| it == property || namesakes.contains(&it));
        self.manages(folder, differs);
        self.replaces_content(differs);
        self.create(folder, &Content::Folder);
        self.set(folder, property, Some(&wanted));
        self.state.archives.retain(|it| (&it.folder, it.property) != (folder, property));
        self.state.archives.push(Archive {
            folder: folder.clone(),
            name,
            property,
            is_current: true,
        });
    }

    /// What a path holds, for a task that reads it. The guards cover every case.
    pub fn read(&self, path: &Thing) -> Vec<(Guard, Content)> {
        let targets = self.follow(vec![(Guard::ALWAYS, path.clone())]);
        let contents = targets.iter().flat_map(|(case, target)| {
            self.read_at(target).into_iter().map(|it| (self.logic.and(*case, it.0), it.1))
        });
        contents.collect()
    }

    /// What a folder holds apart from the files that tasks have written there.
    pub fn read_rest_of(&self, folder: &Thing) -> Content {
        let is_archive = |it: &(Property, &Slot)| matches!(it.0, Property::Archive(_));
        let below = self.state.paths_below(folder);
        let inner = below.iter().flat_map(|it| self.state.properties(it).filter(is_archive));
        let outer = self.unpacked_at(folder);
        match (&outer[..], &inner.collect_vec()[..]) {
            ([(guard, archive)], []) if guard.is_always() => archive.clone(),
            (_, inner) => Content::unknown((folder, &outer, inner, self.unknown_changes)),
        }
    }

    fn read_at(&self, path: &Thing) -> Vec<(Guard, Content)> {
        let slot = self.state.slot(path, Property::Content);
        let edits = self.state.properties(path).filter(|it| matches!(it.0, Property::Edit(_)));
        let edits = edits.collect_vec();
        let is_content =
            |it: &&(Guard, Content)| !matches!(it.1, Content::Absent | Content::Folder);
        let mut found = self.cases(slot.values().iter().filter(is_content).cloned());
        if found.is_empty() {
            found = self.unpacked_at(path);
        }
        if found.is_empty() {
            found.push((Guard::ALWAYS, self.unmanaged_content(path)));
        }
        if !edits.is_empty() {
            found.iter_mut().for_each(|it| it.1 = Content::unknown((&it.1, &edits)));
        }
        found
    }

    /// The contents that are possible now, of which the first that applies wins. A task fails if
    /// its source is missing, so the guards keep only what tells the contents apart.
    fn cases(&self, values: impl Iterator<Item = (Guard, Content)>) -> Vec<(Guard, Content)> {
        let logic = self.logic;
        let mut values = values.filter(|it| logic.compatible(it.0, self.when)).collect_vec();
        let written = logic.any(values.iter().map(|it| it.0));
        let (mut rest, last) = (Guard::ALWAYS, values.len().saturating_sub(1));
        for (index, (guard, _)) in values.iter_mut().enumerate() {
            let own = if index == last { Guard::ALWAYS } else { logic.within(*guard, written) };
            (*guard, rest) = (logic.and(rest, own), logic.without(rest, own));
        }
        values.retain(|it| !it.0.is_never());
        values
    }

    /// A folder has the content of its files. A command or a package may have made any other path.
    fn unmanaged_content(&self, path: &Thing) -> Content {
        let below = self.state.paths_below(path);
        let below =
            below.iter().map(|it| (it, self.state.slot(it, Property::Content))).collect_vec();
        Content::unknown((path, below, self.unknown_changes))
    }

    /// The content of the archives that a path may come from, the likeliest first.
    fn unpacked_at(&self, path: &Thing) -> Vec<(Guard, Content)> {
        let candidates = self.state.archives.iter().rev().filter_map(|archive| {
            let inside = path.name().strip_prefix(archive.folder.name())?;
            let slot = self.state.slot(&archive.folder, archive.property);
            let is_there = slot.values().iter().any(|it| self.logic.compatible(it.0, self.when));
            (is_there && (inside.is_empty() || inside.starts_with('/')))
                .then_some((inside, archive, slot))
        });
        let candidates = candidates.collect_vec();
        // Archives that share a folder are told apart by their names, as `app-1.2.tar.gz` holds
        // `app-1.2/app`.
        let score = |(inside, Archive { name, .. }, _): &(&str, &Archive, &Slot)| {
            let first = inside.split('/').find(|it| !it.is_empty()).unwrap_or_default();
            let shared = first.bytes().zip(name.bytes()).take_while(|(one, other)| one == other);
            let is_related = !stem(first).is_empty() && stem(first) == stem(name);
            if is_related { shared.count() } else { 0 }
        };
        let best = candidates.iter().map(score).max().unwrap_or(0);
        let nearest = candidates.iter().map(|it| it.0.len()).min();
        let likely = candidates.iter().filter(|it| match best {
            0 => Some(it.0.len()) == nearest,
            _ => score(it) == best,
        });
        let mut likely = likely.collect_vec();
        // What this run has unpacked lies on top of the earlier run's versions.
        let current =
            likely.iter().filter(|it| it.1.is_current).map(|it| stem(&it.1.name)).collect_vec();
        likely.retain(|it| it.1.is_current || !current.contains(&stem(&it.1.name)));
        let values = likely.iter().flat_map(|it| it.2.values());
        match likely.iter().map(|it| stem(&it.1.name)).all_equal() {
            true => self.cases(values.cloned()),
            false => {
                let contents = values.map(|it| digest(&it.1)).sorted().collect_vec();
                vec![(Guard::ALWAYS, Content::unknown((path, contents)))]
            }
        }
    }
}

/// The leading letters of a file name, which are the program's name without its version.
fn stem(name: &str) -> &str {
    name.split(|it: char| !it.is_ascii_alphabetic()).next().unwrap_or(name)
}
