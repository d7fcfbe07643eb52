//! The state of a play that loading adds to and that variables are read from.

use flushline_source::Location;
use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::Guard;
use flushline_source::{FileKind, Note, path};
use flushline_trace::{Gap, GapKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{HandlerList, Role, Task};
use crate::inventory::HostId;
use crate::release::Switch;
use crate::search::Search;
use crate::syntax::{self, Vars, one_or_many};
use crate::vars::{Layer, Layers, Variables};
use crate::world::World;

/// Each batch of a play starts from its own copy of the stage as it was loaded.
#[derive(Clone)]
pub(crate) struct Stage {
    /// A version number that changes whenever the stage's variables change.
    pub(crate) edition: u64,
    pub(crate) play: Rc<syntax::Play>,
    pub(crate) name: Arc<str>,
    /// The play's variables, the strongest first.
    pub(crate) vars: Vec<Rc<Vars>>,
    /// The variables and defaults that roles expose to the whole play.
    pub(crate) exposed_vars: Layers,
    pub(crate) exposed_defaults: Layers,
    pub(crate) roles: Vec<Rc<Role>>,
    pub(crate) handlers: HandlerList,
    /// Every task that was loaded, including those that tags leave out.
    pub(crate) tasks: Vec<Rc<Task>>,
    pub(crate) left_out_by_tags: Vec<Rc<Task>>,
    /// Each block of handlers that has a `rescue` or an `always`, with its handlers' lines.
    pub(crate) handler_rescues: Vec<(Location, Vec<Location>)>,
    /// The roles loaded so far by identity, in releases that load each only once.
    pub(super) shared_roles: FxHashMap<u64, Rc<Role>>,
    pub(crate) roster: Roster,
    /// `vars_files` by host. The entry for `None` applies to any host that has no entry of its own.
    vars_files: FxHashMap<Option<HostId>, Vec<Layer>>,
}

#[derive(Clone, Default)]
pub(crate) struct Roster {
    pub(crate) all: Rc<[HostId]>,
    pub(crate) batch: Vec<HostId>,
    /// Failed, unreachable or ended.
    pub(crate) out: FxHashSet<HostId>,
    /// Whether some host takes part only under an undecided condition.
    pub(crate) is_undecided: bool,
}

impl Stage {
    pub(super) fn new(play: Rc<syntax::Play>, vars: Vec<Rc<Vars>>, edition: u64) -> Self {
        Self {
            edition,
            play,
            name: "".into(),
            vars,
            exposed_vars: Layers::default(),
            exposed_defaults: Layers::default(),
            roles: Vec::new(),
            handlers: HandlerList::default(),
            tasks: Vec::new(),
            left_out_by_tags: Vec::new(),
            handler_rescues: Vec::new(),
            shared_roles: FxHashMap::default(),
            roster: Roster::default(),
            vars_files: FxHashMap::default(),
        }
    }

    /// Adds a role to the play. `public` is the option of its import or include.
    pub(super) fn add_role(
        &mut self,
        world: &World<'_>,
        role: &Rc<Role>,
        guard: Guard,
        public: Option<bool>,
    ) {
        let private = world.project.config.private_role_vars;
        let is_public = match public {
            Some(public)
                if !world.has(Switch::PrivateBeatsPublic)
                    && world.has(Switch::PrivateHidesDefaults) =>
            {
                public
            }
            _ => public != Some(false) && !private,
        };
        let add = |layers: &mut Layers, strongest_first: &[Rc<Vars>]| {
            strongest_first.iter().rev().for_each(|vars| layers.raise(guard, vars));
        };
        if is_public {
            add(&mut self.exposed_vars, &role.exported_vars);
        }
        if is_public || (public != Some(false) && !world.has(Switch::PrivateHidesDefaults)) {
            add(&mut self.exposed_defaults, &role.exported_defaults);
        }
        self.roles.push(role.clone());
        self.edition = world.new_edition();
    }

    pub(crate) fn vars_files(&self, host: Option<HostId>) -> &[Layer] {
        self.vars_files.get(&host).or_else(|| self.vars_files.get(&None)).map_or(&[], Vec::as_slice)
    }

    /// Reads `vars_files` as a host sees them now. Ansible does so for every task.
    pub(crate) fn read_vars_files(
        &mut self,
        world: &World<'_>,
        host: Option<HostId>,
    ) -> Result<(), Note> {
        let play = self.play.clone();
        let Some((entries, at)) =
            play.option("vars_files").filter(|it| host.is_none() || it.0.is_deferred())
        else {
            return Ok(());
        };
        let subfolder =
            world.has(Switch::VarsFilesSearchVarsFolder).then(|| path::join(&world.folder, "vars"));
        let folders = subfolder.into_iter().chain([world.folder.to_string()]).collect();
        let search = Search::new(world.project, folders, Some(FileKind::File));
        let (before, edition) = (self.vars_files.insert(host, Vec::new()), self.edition);
        for entry in one_or_many(entries) {
            self.edition = world.new_edition();
            let variables = Variables { stage: Some(self), host, ..Variables::new(world) };
            let evaluator = variables.evaluator(Guard::ALWAYS);
            let mut layers = Vec::new();
            let mut none_yet = Guard::ALWAYS;
            let mut was_rendered = false;
            for name in one_or_many(entry).iter().map_while(|name| evaluator.resolve(name).ok()) {
                was_rendered = true;
                for (guard, file) in search.possible(&name, &evaluator).unwrap_or_default() {
                    let guard = world.logic.and(none_yet, guard);
                    none_yet = world.logic.without(none_yet, guard);
                    if !guard.is_never() {
                        layers.push(Layer { guard, vars: world.vars_file(&file)? });
                    }
                }
            }
            if layers.is_empty() && was_rendered && (host.is_some() || !entry.is_deferred()) {
                let name = flushline_jinja::python::excerpt(entry, 80);
                let place = entry.as_text().map(|it| world.project.join(&world.folder, it));
                let advice = place.map_or("", |it| world.submodule_advice(&it));
                let note = at.note(format!("the vars file {name} was not found{advice}"));
                world.gaps.missing_variables(Gap::new(GapKind::MissingFile, note));
            }
            self.vars_files.entry(host).or_default().extend(layers);
        }
        let is_same = before.is_some_and(|before| before == self.vars_files(host));
        self.edition = if is_same { edition } else { world.new_edition() };
        Ok(())
    }
}
