//! Follows the links that runs have made, so that a file has one state under all its names.

use flushline_guard::Guard;
use flushline_jinja::digest;
use flushline_source::path;
use itertools::Itertools;

use super::{Property, Thing, Visit};
use crate::{Content, Text};

/// A longer chain is taken for a loop.
const MAX_LINKS: usize = 8;

/// The paths that an argument may name, each with its guard.
type Paths = Vec<(Guard, Thing)>;

impl Visit<'_> {
    /// Where the paths are, given the links among their folders. A path may itself be a link.
    pub fn locate(&self, paths: Paths) -> Paths {
        self.resolve(paths, false)
    }

    /// What the paths lead to in the end.
    pub fn follow(&self, paths: Paths) -> Paths {
        self.resolve(paths, true)
    }

    /// What was noted below a path before it became a link is in the link's target. An archive's
    /// `creates` often names a link that a later task makes.
    pub(super) fn move_behind_link(&mut self, link: &Thing, target: &Text) {
        for path in self.state.paths_below(link) {
            let moved = through(&path, link.name().len(), target);
            let made = self.state.slot(&path, Property::Created).values().to_vec();
            for (guard, mark) in made {
                self.under(guard, |it| {
                    it.set(&path, Property::Created, None);
                    it.set(&moved, Property::Created, Some(&mark));
                });
            }
        }
    }

    fn resolve(&self, paths: Paths, follows_last: bool) -> Paths {
        let logic = self.logic;
        let mut pending = paths.into_iter().rev().map(|it| (it.0, it.1, 0)).collect_vec();
        let mut found = Paths::new();
        while let Some((mut rest, path, depth)) = pending.pop() {
            let last = follows_last.then(|| path.clone());
            for step in self.parents(&path).into_iter().chain(last).filter(|_| depth < MAX_LINKS) {
                for (guard, held) in self.state.slot(&step, Property::Content).values() {
                    let Content::Link(target) = held else { continue };
                    let case = logic.and(rest, *guard);
                    if logic.compatible(case, self.when) {
                        pending.push((case, through(&path, step.name().len(), target), depth + 1));
                        rest = logic.without(rest, *guard);
                    }
                }
            }
            found.extend(logic.compatible(rest, self.when).then_some((rest, path)));
        }
        found
    }
}

/// The path with the link that its first `length` bytes name replaced by `target`.
fn through(path: &Thing, length: usize, target: &Text) -> Thing {
    let (link, inside) = path.name().split_at(length);
    let target = Thing::path(target);
    let name = path::join(path::parent(link), target.name()) + inside;
    let has_own_holes = name.matches("{{").count() > target.name().matches("{{").count();
    let holes = match (has_own_holes, target.holes()) {
        (false, holes) => holes,
        (true, 0) => path.holes(),
        (true, holes) => digest((holes, path.holes())),
    };
    Thing::Path { name: name.into(), holes }
}
