//! A project tree as it was written out, with a record of where each line went.

use flushline_view::Setup;
use indexmap::IndexMap;

use crate::stand_ins::StandIns;
use flushline_source::MemoryFiles;
use flushline_trace::{Location, Scenario};

/// A project that stands by itself.
pub(crate) struct RenderedProject {
    pub(crate) files: MemoryFiles,
    pub(crate) setup: Setup,
    /// By the file's new path.
    line_maps: IndexMap<String, LineMap>,
}

struct LineMap {
    /// As the run spells it, and with its links followed.
    old_paths: [String; 2],
    /// The old and the new number of each line.
    moves: Vec<(u32, u32)>,
}

impl LineMap {
    fn is_of(&self, old_path: &str) -> bool {
        self.old_paths.iter().any(|it| it == old_path)
    }
}

impl RenderedProject {
    /// One in which no line has moved.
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
        self.line_maps.insert(path, LineMap { old_paths, moves });
    }

    /// Whether what stood at `old` in the project stands at `new` here.
    pub(crate) fn has_moved(&self, old: &Location, new: &Location) -> bool {
        // A file that is not here is the playbook that was made up for a lone role.
        let Some(map) = self.line_maps.get(&*new.file) else { return old.line == new.line };
        map.is_of(&old.file)
            && (map.moves.contains(&(old.line, new.line)) || new.line == old.line && new.line == 1)
    }

    pub(crate) fn origin(&self, new: &Location) -> Location {
        let Some(map) = self.line_maps.get(&*new.file) else { return new.clone() };
        let line = map.moves.iter().find(|it| it.1 == new.line).map_or(new.line, |it| it.0);
        Location::new(&*map.old_paths[0], line)
    }

    /// Nothing if the line was cut.
    pub(crate) fn destination(&self, old: &Location) -> Option<Location> {
        let (path, map) = self.line_maps.iter().find(|it| it.1.is_of(&old.file))?;
        Some(Location::new(&**path, map.moves.iter().find(|it| it.0 == old.line)?.1))
    }

    /// An assumption about `FILE:LINE` goes where its task has gone, or is cut with it.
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

    /// The same run as `witness`, which adds to the project's own scenario, in the words and lines
    /// of this copy.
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
