//! A project tree as it was written out, with a record of where each line went.

use std::collections::{BTreeMap, BTreeSet};

use flushline_source::MemoryFiles;
use flushline_trace::{Location, Scenario};
use flushline_view::Setup;
use indexmap::IndexMap;

use crate::stand_ins::StandIns;

/// A self-contained copy of a project.
pub(crate) struct RenderedProject {
    pub(crate) files: MemoryFiles,
    pub(crate) setup: Setup,
    /// The line map of each file, by its new path.
    line_maps: IndexMap<String, LineMap>,
}

struct LineMap {
    /// The path as the run spells it, and the path with its links resolved.
    old_paths: [String; 2],
    /// The old and the new number of each line.
    moves: BTreeSet<(u32, u32)>,
    /// For each new line, the first old line that went there.
    origins: BTreeMap<u32, u32>,
    /// For each old line, the first new line that it went to.
    destinations: BTreeMap<u32, u32>,
}

impl LineMap {
    fn is_of(&self, old_path: &str) -> bool {
        self.old_paths.iter().any(|it| it == old_path)
    }
}

impl RenderedProject {
    /// A copy in which no line has moved.
    pub(crate) fn verbatim(files: MemoryFiles, setup: Setup) -> Self {
        Self { files, setup, line_maps: IndexMap::new() }
    }

    pub(super) fn add(
        &mut self,
        old_paths: [String; 2],
        path: String,
        text: String,
        moves: Vec<(u32, u32)>,
    ) {
        self.files.insert(&path, text);
        let origins = moves.iter().rev().map(|&(old, new)| (new, old)).collect();
        let destinations = moves.iter().rev().copied().collect();
        let moves = moves.into_iter().collect();
        self.line_maps.insert(path, LineMap { old_paths, moves, origins, destinations });
    }

    /// Whether the line `old` of the project is the line `new` of this copy.
    pub(crate) fn has_moved(&self, old: &Location, new: &Location) -> bool {
        // A file that is not here is the playbook that was made up for a lone role.
        let Some(map) = self.line_maps.get(&*new.file) else { return old.line == new.line };
        map.is_of(&old.file)
            && (map.moves.contains(&(old.line, new.line)) || new.line == old.line && new.line == 1)
    }

    pub(crate) fn origin(&self, new: &Location) -> Location {
        let Some(map) = self.line_maps.get(&*new.file) else { return new.clone() };
        let line = map.origins.get(&new.line).copied().unwrap_or(new.line);
        Location::new(&*map.old_paths[0], line)
    }

    /// The location of a project line in this copy, or `None` if the line was cut.
    pub(crate) fn destination(&self, old: &Location) -> Option<Location> {
        let (path, map) = self.line_maps.iter().find(|it| it.1.is_of(&old.file))?;
        Some(Location::new(&**path, *map.destinations.get(&old.line)?))
    }

    /// Rewrites an assumption about `FILE:LINE` for this copy. Returns `None` if its task was cut.
    pub(super) fn follow(&self, assumption: &str, stand_ins: Option<&StandIns>) -> Option<String> {
        let mask =
            |text: &str| stand_ins.map_or_else(|| text.to_owned(), |it| it.mask_target(text));
        let place = assumption.match_indices(':').find_map(|(colon, _)| {
            let (file, rest) = (&assumption[..colon], &assumption[colon + 1..]);
            let (line, rest) = rest.split_at(rest.find(['@', '='])?);
            Some((Location::new(file, line.parse().ok()?), rest))
                .filter(|_| !file.contains(' ') || self.line_maps.values().any(|it| it.is_of(file)))
        });
        match place {
            Some((at, rest)) => Some(format!("{}{}", self.destination(&at)?, mask(rest))),
            None => Some(mask(assumption)),
        }
    }

    /// Translates a witness of the project to the stand-ins and the line numbers of this copy.
    pub(crate) fn translate(&self, witness: &Scenario, stand_ins: &StandIns) -> Scenario {
        let mut scenario = stand_ins.mask_scenario(witness);
        let assumptions = witness.assumptions.iter().map(ToString::to_string);
        let assumptions =
            assumptions.filter_map(|it| self.follow(&it, Some(stand_ins))?.parse().ok());
        scenario.assumptions = assumptions.collect();
        scenario.limit.clone_from(&self.setup.scenario.limit);
        scenario
    }
}
