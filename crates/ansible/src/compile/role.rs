//! A loaded role, and the variables that it gives its tasks.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::Guard;
use flushline_source::path;

use super::Origin;
use super::ancestor::Application;
use crate::project::BARE_LAST;
use crate::release::Switch;
use crate::syntax::{Keywords, Statement, Vars};
use crate::world::World;

/// Roles, each with the condition under which it is the one that is meant.
pub(super) type Roles = Vec<(Guard, Rc<Role>)>;

/// A role as one entry, import or include has loaded it. Variables are listed strongest first.
pub(crate) struct Role {
    pub(crate) name: Arc<str>,
    pub(crate) collection: Option<Rc<str>>,
    pub(crate) folder: Rc<str>,
    /// Equal for duplicate applications of a role, of which Ansible runs only the first.
    pub(crate) identity: u64,
    pub(crate) allows_duplicates: Cell<Guard>,
    pub(crate) origin: Rc<Origin>,
    /// The keywords of its role entry. Those of an import or include stay on that task.
    pub(super) keywords: Rc<Keywords>,
    pub(super) collections: Vec<String>,
    pub(super) dependencies: Roles,
    pub(super) handlers: Rc<[Statement]>,
    pub(super) exported_vars: Vec<Rc<Vars>>,
    pub(super) exported_defaults: Vec<Rc<Vars>>,
    pub(super) tasks: Rc<[Statement]>,
    pub(super) parameters: Rc<Vars>,
    pub(super) entry_vars: Rc<Vars>,
    pub(super) own_vars: Vec<Rc<Vars>>,
    pub(super) own_defaults: Vec<Rc<Vars>>,
    /// The guard under which it was already expanded. A shared role loads its imports only once.
    pub(super) was_expanded: Cell<Guard>,
}

impl Role {
    pub(crate) fn full_name(&self) -> String {
        self.collection.as_ref().map_or(self.name.to_string(), |it| format!("{it}.{}", self.name))
    }

    pub(crate) fn all_dependencies(&self) -> Vec<&Role> {
        let direct = self.dependencies.iter().map(|dependency| &*dependency.1);
        direct.flat_map(|role| role.all_dependencies().into_iter().chain([role])).collect()
    }

    pub(super) fn has_main(&self, world: &World<'_>, part: &str) -> bool {
        let folder = path::join(&self.folder, part);
        !world.project.find_named(&folder, "main", &BARE_LAST, false).is_empty()
    }

    /// The paths that the role's own entry points have if they exist.
    pub(crate) fn main_files(&self) -> impl Iterator<Item = Arc<str>> {
        let files = ["tasks/main.yml", "tasks/main.yaml", "vars/main.yml", "vars/main.yaml"];
        files.map(|file| path::join(&self.folder, file).into()).into_iter()
    }

    /// Applies the role below `dependents`, and collects the variables that its tasks see.
    pub(super) fn under(
        self: &Rc<Self>,
        dependents: &[Rc<Role>],
        world: &World<'_>,
    ) -> Application {
        let inward = || dependents.iter().rev();
        let entry = (!world.has(Switch::RoleEntryVarsLeak)).then_some(&self.entry_vars);
        let inherited = inward().flat_map(|role| role.own_vars.iter().chain([&role.entry_vars]));
        let defaults = self.own_defaults.iter().chain(inward().flat_map(|role| &role.own_defaults));
        Application {
            edition: world.new_edition(),
            role: self.clone(),
            dependents: dependents.to_vec(),
            parameters: distinct(
                std::iter::once(self).chain(inward()).map(|role| &role.parameters),
            ),
            vars: distinct(entry.into_iter().chain(&self.exported_vars).chain(inherited)),
            defaults: distinct(defaults.chain(&self.exported_defaults)),
        }
    }
}

pub(super) fn distinct<'a>(layers: impl Iterator<Item = &'a Rc<Vars>>) -> Vec<Rc<Vars>> {
    let mut kept: Vec<Rc<Vars>> = Vec::new();
    for vars in layers {
        if !vars.is_empty() && !kept.iter().any(|known| Rc::ptr_eq(known, vars)) {
            kept.push(vars.clone());
        }
    }
    kept
}
