//! Information about a whole Salt state tree that a single run does not provide.

use std::sync::Arc;

use flushline_source::{Files, Location, path};
use flushline_trace::SymbolicTrace;
use flushline_trace::pattern::{is_wholly_templated, may_equal};
use flushline_trace::states::GrainValue;
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct StateTree {
    /// Every file of the tree that may hold states, templates or modules.
    sources: Vec<String>,
    pub(crate) states: IndexSet<StateDefinition>,
    pub(crate) grains: Vec<GrainValue>,
    groups: Vec<FileGroup>,
    /// Patterns for the files that an `include` with a computed name may load.
    computed_includes: Vec<String>,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct StateDefinition {
    pub(crate) id: Arc<str>,
    pub(crate) name: Arc<str>,
    pub(crate) module: Arc<str>,
    pub(crate) sls: Arc<str>,
    pub(crate) at: Location,
}

/// Files that are run together.
struct FileGroup {
    entry: Arc<str>,
    files: FxHashSet<Arc<str>>,
    unresolved_targets: FxHashSet<Location>,
}

impl StateTree {
    pub fn new(files: &dyn Files, root: &str, sources: Vec<String>) -> Self {
        let texts = sources.iter().filter_map(|file| Some((file, files.read(file).ok()?)));
        let computed_includes =
            texts.flat_map(|(file, text)| computed_includes(root, file, &text)).collect();
        Self { sources, computed_includes, ..Self::default() }
    }

    /// Whether an `include` may load this file for some unknown pillar data.
    pub(crate) fn may_be_included(&self, file: &str) -> bool {
        let stem = file.trim_end_matches(".sls").trim_end_matches("/init");
        self.computed_includes.iter().any(|pattern| may_equal(pattern, stem))
    }

    pub fn add(&mut self, run: &SymbolicTrace) {
        self.grains.extend(run.states.grains.iter().cloned());
        for graph in &run.states.graphs {
            self.states.extend(graph.states.iter().map(|it| StateDefinition {
                id: it.id.clone(),
                name: it.name.clone(),
                module: it.module.clone(),
                sls: it.sls.clone(),
                at: it.at.clone(),
            }));
            let unresolved = graph.unresolved_targets.iter();
            self.groups.push(FileGroup {
                entry: run.trace.entry.clone(),
                files: graph.files.iter().cloned().collect(),
                unresolved_targets: unresolved.map(|it| it.mention.at.clone()).collect(),
            });
        }
    }

    fn groups_with(&self, file: &str) -> impl Iterator<Item = &FileGroup> {
        self.groups.iter().filter(move |it| *it.entry != *file && it.files.contains(file))
    }

    /// Whether the run of another entry loads this file.
    pub fn is_included(&self, file: &str) -> bool {
        self.groups_with(file).next().is_some()
    }

    /// Whether other entries load the file, and all of them resolve the target on this line.
    pub(crate) fn is_resolved_when_included(&self, file: &str, target: &Location) -> bool {
        self.is_included(file)
            && self.groups_with(file).all(|it| !it.unresolved_targets.contains(target))
    }

    /// The lines of the tree that contain `word`, except comments.
    pub(crate) fn lines_with(&self, files: &dyn Files, word: &str) -> Vec<(Location, String)> {
        let mut found = Vec::new();
        for (file, text) in self.sources.iter().filter_map(|it| Some((it, files.read(it).ok()?))) {
            let lines = (1..).zip(text.lines()).filter(|it| it.1.contains(word));
            let code =
                lines.filter(|it| !it.1.trim_start().trim_start_matches('{').starts_with('#'));
            found.extend(
                code.map(|(number, line)| (Location::new(&**file, number), line.to_owned())),
            );
        }
        found
    }
}

/// The paths, without `.sls`, of the items of `include` whose last part is a template. They are
/// read from the text, because a loop over an empty default renders none of them.
fn computed_includes(root: &str, file: &str, text: &str) -> Vec<String> {
    let (mut found, mut is_inside) = (Vec::new(), false);
    for line in text.lines().map(str::trim) {
        if let Some(item) = line.strip_prefix("- ").filter(|_| is_inside) {
            let name = item.trim_matches([' ', '"', '\'']);
            if name.ends_with("}}") && !is_wholly_templated(name) {
                found.push(path_of(name, root, file));
            }
        } else if !line.is_empty() && !["{%", "{#", "#"].iter().any(|it| line.starts_with(it)) {
            is_inside = line == "include:";
        }
    }
    found
}

/// Each dot at the start of a name leads one folder up from the file.
fn path_of(name: &str, root: &str, file: &str) -> String {
    let rest = name.trim_start_matches('.');
    let folder = match name.len() - rest.len() {
        0 => root,
        dots => (0..dots).fold(file, |place, _| path::parent(place)),
    };
    path::join(folder, &rest.replace('.', "/"))
}
