//! Guesses, from a finding's chain and the run that shows it, which steps and variables it needs.

use flushline_check::Finding;
use flushline_source::path;
use flushline_source::words::{among, names_in, unqualified};
use flushline_trace::{EventKind, Location, TaskOutcome, Trace};
use indexmap::IndexSet;

use super::tree::{Id, Part, ProjectTree, Purpose};
use super::vocabulary::READ_VARIABLES;

/// In a variable with more parts than this, only the entries that are mentioned are kept.
const TABLE: usize = 100;

/// How much a guess keeps. Each level includes the previous one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    /// The steps of the chain, their imports, and the variables and handlers that they mention.
    Chain,
    /// Also the flushes, the neighbours of those steps, and the tasks that set what they name.
    Neighbours,
    /// Every step of the plays in which the chain lies.
    Plays,
}

/// The steps and variables that lie beyond `reach`.
pub(super) fn surplus(
    tree: &ProjectTree,
    finding: &Finding,
    witness: &Trace,
    reach: Reach,
) -> Vec<Id> {
    let mut guess = Guess {
        tree,
        witness,
        reach,
        wanted: vec![false; tree.parts.len()],
        plays: IndexSet::new(),
    };
    let failures = finding.scenario.assumptions.iter().filter(|it| it.outcome != TaskOutcome::Ok);
    let failures = failures.filter_map(|it| {
        let (file, line) = it.target.rsplit_once(':')?;
        Some(Location::new(file, line.split('@').next()?.parse().ok()?))
    });
    let notes = finding.because.iter().map(|it| &it.at);
    let chain: Vec<Location> = notes.chain([&finding.at]).cloned().chain(failures).collect();
    chain.iter().for_each(|at| guess.want_at(at));
    first_task_of(&finding.at, witness).into_iter().for_each(|at| guess.want_at(at));
    guess.follow_run(true);
    if guess.plays.is_empty() {
        // No step of the chain runs, so keep one step of its role to make the role load.
        let role = role_folder(&finding.at.file);
        let step =
            witness.events.iter().find(|it| role.is_some() && role_folder(&it.at.file) == role);
        step.into_iter().for_each(|it| guess.want_at(&it.at));
        guess.follow_run(true);
    }
    if reach > Reach::Chain {
        for (play, event) in in_plays(witness) {
            let is_near =
                event.kind == EventKind::Meta || chain.iter().any(|it| it.file == event.at.file);
            if guess.plays.contains(&play) && (is_near || reach == Reach::Plays) {
                guess.want_at(&event.at);
            }
        }
    }
    let roots = tree.documents.iter().map(|it| it.root);
    let documents: Vec<Id> =
        roots.filter(|it| !tree.path(*it).is_some_and(|it| guess.is_elsewhere(it))).collect();
    let mut before = 0;
    while std::mem::replace(&mut before, guess.count()) < before {
        guess.follow_names(&documents);
        guess.follow_run(false);
    }
    (0..tree.parts.len()).filter(|id| guess.is_unit(*id) && !guess.wanted[*id]).collect()
}

/// The first task of an import. A timeline shows an import only if it has such a task.
pub(super) fn first_task_of<'a>(import: &Location, run: &'a Trace) -> Option<&'a Location> {
    let mut tasks = run.events.iter().filter(|it| it.kind == EventKind::Task);
    tasks.find(|it| run.chain(it.via).any(|origin| origin.at == *import)).map(|it| &it.at)
}

/// The folder of the role that contains `file`, with a trailing `/`.
fn role_folder(file: &str) -> Option<&str> {
    let parts = ["/defaults/", "/vars/", "/tasks/", "/handlers/", "/meta/"];
    parts.iter().find_map(|it| file.rfind(it)).map(|end| &file[..=end])
}

/// Each event with the line of its play.
fn in_plays(trace: &Trace) -> impl Iterator<Item = (Option<&Location>, &flushline_trace::Event)> {
    trace.events.iter().scan(None, |play, event| {
        *play = if event.kind == EventKind::Play { Some(&event.at) } else { *play };
        Some((*play, event))
    })
}

struct Guess<'a> {
    tree: &'a ProjectTree,
    witness: &'a Trace,
    reach: Reach,
    /// For each part, whether it is kept. The ancestors of a wanted part are wanted too.
    wanted: Vec<bool>,
    plays: IndexSet<Option<&'a Location>>,
}

impl<'a> Guess<'a> {
    fn is_unit(&self, id: Id) -> bool {
        let part = &self.tree.parts[id];
        // Some projects keep all settings in one mapping. Keeping it whole would keep everything.
        let is_in_table = |above: &Part| {
            above.role == Purpose::Variable
                && part.key.is_some()
                && self.tree.span(part.parent.unwrap_or(id)).len() > TABLE
        };
        matches!(part.role, Purpose::Step | Purpose::Variable)
            || (self.reach < Reach::Plays
                && part.parent.is_some_and(|it| is_in_table(&self.tree.parts[it])))
    }

    fn count(&self) -> usize {
        self.wanted.iter().filter(|it| **it).count()
    }

    fn want(&mut self, id: Id) {
        for id in std::iter::successors(Some(id), |id| self.tree.parts[*id].parent) {
            self.wanted[id] = true;
        }
    }

    fn parts_at(&self, at: &Location) -> Vec<Id> {
        let parts = self.tree.find(&at.file).flat_map(|it| self.tree.span(it.root));
        parts.filter(|id| self.tree.parts[*id].lines.contains(&at.line)).collect()
    }

    fn want_at(&mut self, at: &Location) {
        self.parts_at(at).into_iter().for_each(|id| self.want(id));
    }

    /// Whether all steps that enclose a part are wanted.
    fn is_within_reach(&self, id: Id) -> bool {
        let mut above =
            std::iter::successors(self.tree.parts[id].parent, |id| self.tree.parts[*id].parent);
        above.all(|id| self.wanted[id] || self.tree.parts[id].role != Purpose::Step)
    }

    /// Keeps the imports and roles that loaded the wanted steps. `adds_plays` allows new plays.
    fn follow_run(&mut self, adds_plays: bool) {
        let (mut seen, mut origins) = (IndexSet::new(), IndexSet::new());
        for (play, event) in in_plays(self.witness) {
            let is_step =
                !matches!(event.kind, EventKind::Play | EventKind::Facts | EventKind::Import);
            if !(adds_plays || self.plays.contains(&play))
                || !seen.insert((play, &event.at, event.via, is_step))
            {
                continue;
            }
            if is_step
                && self.parts_at(&event.at).iter().any(|id| self.wanted[*id] && self.is_unit(*id))
            {
                self.plays.insert(play);
                let copy = event.handler.and_then(|id| self.witness.handlers.get(id.0));
                let vias = [event.via, copy.and_then(|it| it.via)];
                let imports = vias.into_iter().flat_map(|via| self.witness.chain(via));
                origins.extend(imports.map(|it| &it.at).chain(play));
            }
        }
        origins.into_iter().for_each(|at| self.want_at(at));
    }

    /// The names and the notifications in the wanted parts.
    fn mentions(&self) -> (IndexSet<&'a str>, IndexSet<&'a str>) {
        let tree = self.tree;
        let (mut names, mut notified, mut id) = (IndexSet::new(), IndexSet::new(), 0);
        // On a stand-in host an unset variable is unknown, so arguments need no definitions.
        let skips_arguments = self.witness.stand_in && self.reach == Reach::Chain;
        while let Some(part) = tree.parts.get(id) {
            if (self.is_unit(id) && !self.wanted[id])
                || (skips_arguments && part.role == Purpose::Unread)
            {
                id = part.end;
                continue;
            }
            if let Some(text) = part.value() {
                names
                    .extend(names_in(text).filter(|_| text.contains('{') || tree.is_condition(id)));
                notified.extend((tree.key_of(id) == "notify").then_some(text));
            }
            id += 1;
        }
        (names, notified)
    }

    /// Whether a file belongs to a role that runs, but in none of the wanted plays.
    fn is_elsewhere(&self, file: &str) -> bool {
        let Some(role) = role_folder(file) else { return false };
        let events = in_plays(self.witness).filter(|it| it.1.at.file.starts_with(role));
        let mut plays = events.map(|it| it.0).peekable();
        plays.peek().is_some() && !plays.any(|it| self.plays.contains(&it))
    }

    /// Keeps what the wanted parts mention, and the statements that load their files.
    fn follow_names(&mut self, documents: &[Id]) {
        let (tree, (names, notified)) = (self.tree, self.mentions());
        let in_use = tree.documents.iter().filter(|it| self.wanted[it.root]);
        let files: Vec<&str> = in_use.filter_map(|it| tree.path(it.root)).collect();
        let (follows_setters, is_widest) = (self.reach > Reach::Chain, self.reach == Reach::Plays);
        for id in documents.iter().flat_map(|root| tree.span(*root)) {
            let (part, file) = (&tree.parts[id], tree.path(id).unwrap_or_default());
            let (text, key) = (part.value().unwrap_or_default(), unqualified(tree.key_of(id)));
            let is_set =
                part.parent.is_some_and(|it| unqualified(tree.parts[it].name()) == "set_fact");
            let is_defined = part.role != Purpose::Step && self.is_unit(id);
            let is_named = match key {
                _ if is_defined && part.role != Purpose::Variable => {
                    names.contains(part.name()) && part.parent.is_some_and(|it| self.wanted[it])
                }
                _ if is_defined => {
                    names.contains(part.name()) || among(part.name(), READ_VARIABLES)
                }
                "register" => follows_setters && names.contains(text),
                "include_vars" => follows_setters,
                "import_playbook" => {
                    let target = tree.text(id);
                    let is_it = |it: &&str| {
                        **it == path::join(path::parent(file), &target)
                            || (target.contains('{') && target.contains(path::file_name(it)))
                    };
                    files.iter().any(is_it)
                }
                "role" | "roles" | "dependencies" if !text.is_empty() => {
                    let folder = format!("/{}/", text.trim_start_matches(['.', '/']));
                    files.iter().any(|it| it.contains(&folder))
                }
                "name" | "listen" => {
                    notified.contains(text) || (is_widest && file.contains("handlers/"))
                }
                _ => false,
            };
            if !is_named {
                continue;
            }
            let brings_its_step = !is_defined || (is_set && follows_setters);
            let mut above = std::iter::successors(Some(id), |id| tree.parts[*id].parent);
            let step =
                above.find(|id| tree.parts[*id].role == Purpose::Step).filter(|_| brings_its_step);
            // Keep the blocks that enclose a task, but do not add another play.
            let is_in_role = file.contains("tasks/") || file.contains("handlers/");
            if self.is_within_reach(step.unwrap_or(id)) || (step.is_some() && is_in_role) {
                self.want(id);
            }
        }
    }
}
