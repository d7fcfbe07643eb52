//! Reads a role's files, with those of its dependencies.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::Guard;
use flushline_jinja::{Value, digest, python};
use flushline_source::{Note, path};
use flushline_trace::MissingRole;

use super::role_search::{FoundRole, RoleNotFound, collections_for, find_role, role_search};
use super::{Ancestor, Node, Origin, Planner, Sought};
use crate::project::{BARE_FIRST, BARE_LAST};
use crate::release::Switch;
use crate::syntax::{RoleEntry, RoleMeta, Vars};
use crate::world::{Stop, TASKS_PER_LOAD, World};

use super::role::{Roles, distinct};
use super::role_request::PARTS;
use super::{Role, RoleRequest};

/// What asks for a role: an entry, or an import or include with these variables.
pub(super) enum RoleCaller<'a> {
    Entry(&'a RoleEntry),
    Task(Rc<Vars>),
}

impl Planner<'_> {
    /// Loads a play's `roles:`. Their handlers are left for [`Planner::order_handlers`].
    pub(super) fn listed_roles(
        &mut self,
        entries: &[Rc<RoleEntry>],
        top: &Rc<Ancestor>,
    ) -> Result<(Roles, Vec<Node>), Stop> {
        let collections = collections_for(self.world, None, top);
        let mut roles = Vec::new();
        for entry in entries {
            let origin = |name: &str| top.origin_of("roles", Some(name), &entry.at);
            roles.extend(self.entry(entry, &origin, &collections, &[], top)?);
        }
        roles.iter().for_each(|(guard, role)| self.stage.add_role(self.world, role, *guard, None));
        let mut nodes = Vec::new();
        for (guard, role) in &roles {
            nodes.extend(self.guarded(*guard, |this| this.expand(role, &[], top))?);
        }
        Ok((roles, nodes))
    }

    /// The roles that an entry may name. `dependents` has the folders of the roles above it.
    fn entry(
        &mut self,
        entry: &RoleEntry,
        origin: &dyn Fn(&str) -> Rc<Origin>,
        collections: &[String],
        dependents: &[Rc<str>],
        top: &Ancestor,
    ) -> Result<Roles, Stop> {
        self.check_keywords(&entry.keywords)?;
        let beside = dependents.last().map(|folder| &**folder);
        let variables = self.variables(top, None);
        let evaluator = variables.evaluator(self.guard);
        let name = match evaluator.resolve(&entry.name) {
            Ok(name) => name,
            Err(error) => {
                return self
                    .refuse(&entry.at, format!("the role's name cannot be rendered: {error}"));
            }
        };
        let names =
            role_search(self.world, beside).spellings(&name, &evaluator).unwrap_or_default();
        if names.is_empty() {
            self.world.gaps.missing_tasks(self.world.not_found(Sought::Role, &name, &entry.at));
        }
        let mut roles = Vec::new();
        for (guard, name) in names {
            let (origin, found) =
                (origin(&name), find_role(self.world, &name, collections, beside));
            let request = RoleRequest::named(name);
            let role = self.under(guard, |it| {
                it.load_role(found, &request, RoleCaller::Entry(entry), origin, dependents, top)
            })?;
            roles.extend(role.map(|role| (guard, role)));
        }
        Ok(roles)
    }

    pub(super) fn load_role(
        &mut self,
        found: Result<FoundRole, RoleNotFound>,
        request: &RoleRequest,
        caller: RoleCaller<'_>,
        origin: Rc<Origin>,
        dependents: &[Rc<str>],
        top: &Ancestor,
    ) -> Result<Option<Rc<Role>>, Stop> {
        let (world, at) = (self.world, &origin.at);
        world.budget.charge(TASKS_PER_LOAD);
        world.spend(at)?;
        let FoundRole { name, collection, folder } = match found {
            Ok(found) => found,
            Err(RoleNotFound { folder, collections }) => {
                let name = request.name.to_string();
                world.missing_role(MissingRole { name, at: at.clone(), folder }, &collections);
                return Ok(None);
            }
        };
        let folder: Rc<str> = folder.into();
        if let Some(start) = dependents.iter().position(|dependent| *dependent == folder) {
            let cycle = dependents[start..].join(" → ");
            return self.refuse(at, format!("roles depend on each other: {cycle} → {folder}"));
        }
        let is_entry = matches!(caller, RoleCaller::Entry(_));
        let (keywords, parameters, entry_vars) = match caller {
            RoleCaller::Entry(entry) => {
                (entry.keywords.clone(), entry.parameters.clone(), entry.keywords.vars.clone())
            }
            RoleCaller::Task(vars) => (Rc::default(), Rc::default(), vars),
        };
        let values =
            [parameters.to_value(), entry_vars.to_value(), Value::list(keywords.tags.clone())];
        let conditions: Vec<&str> =
            keywords.when.iter().map(|condition| &*condition.text).collect();
        let values = values.map(|it| it.fingerprint());
        let identity = digest((&name, &folder, is_entry, values, conditions, &request.files));
        if let Some(shared) = self.stage.shared_roles.get(&identity) {
            return Ok(Some(shared.clone()));
        }

        world.plugin_homes.borrow_mut().insert(folder.clone());
        let files = PARTS
            .iter()
            .zip(&request.files)
            .map(|(part, file)| part_files(world, &folder, part, file.as_deref()));
        let files = match files.collect::<Result<Vec<_>, _>>() {
            Ok(files) => files,
            Err(missing) => {
                if self.guard.is_always() && world.has(Switch::RescuableRoles) {
                    self.is_parser_error.set(false);
                }
                return self.refuse(at, format!("role {name} has no {missing}"));
            }
        };
        let statements = |index: usize| {
            files[index].first().map_or(Ok(Rc::from([])), |it| self.read_tasks(it, Guard::ALWAYS))
        };
        let (tasks, handlers) = (statements(0)?, statements(1)?);
        let read = |index: usize| -> Result<Vec<_>, Note> {
            files[index].iter().rev().map(|it| world.vars_file(it)).collect()
        };
        let (own_vars, own_defaults) = (read(2)?, read(3)?);
        let meta = role_meta(world, &folder)?;
        let mut collections = match &collection {
            Some(own) => vec![own.to_string()],
            None => collections_for(world, None, top),
        };
        collections.extend_from_slice(&meta.collections);

        let name: Arc<str> = name.into();
        let chain = [dependents, std::slice::from_ref(&folder)].concat();
        let mut dependencies = Vec::new();
        for entry in &meta.dependencies {
            let origin = |target: &str| {
                let (at, role, via) = (entry.at.clone(), Some(name.clone()), Some(origin.clone()));
                let (keyword, target) = ("dependencies".into(), Some(target.into()));
                Rc::new(Origin { keyword, target, at, role, via })
            };
            dependencies.extend(self.entry(entry, &origin, &collections, &chain, top)?);
        }
        let inward = || dependencies.iter().rev().map(|dependency| &dependency.1);
        let leaked = world.has(Switch::RoleEntryVarsLeak).then_some(&entry_vars);
        let role = Rc::new(Role {
            exported_vars: distinct(
                own_vars.iter().chain(leaked).chain(inward().flat_map(|it| &it.exported_vars)),
            ),
            exported_defaults: distinct(
                own_defaults.iter().chain(inward().flat_map(|it| &it.exported_defaults)),
            ),
            allows_duplicates: Cell::new(meta.allow_duplicates.into()),
            was_expanded: Cell::new(Guard::NEVER),
            name,
            collection,
            folder,
            identity,
            origin,
            keywords,
            collections,
            dependencies,
            handlers,
            tasks,
            parameters,
            entry_vars,
            own_vars,
            own_defaults,
        });
        if world.has(Switch::SharedRoleInstances) {
            self.stage.shared_roles.insert(identity, role.clone());
        }
        Ok(Some(role))
    }
}

/// The files of one part of a role. A file that was asked for by name must be there.
fn part_files(
    world: &World<'_>,
    folder: &str,
    part: &str,
    name: Option<&str>,
) -> Result<Vec<String>, String> {
    let (folder, takes_folders) = (path::join(folder, part), matches!(part, "vars" | "defaults"));
    let Some(name) = name else {
        return Ok(world.project.find_named(&folder, "main", &BARE_LAST, takes_folders));
    };
    let found = world.project.find_named(&folder, name, &BARE_FIRST, takes_folders);
    if found.is_empty() && world.project.files.is_folder(&folder) {
        return Err(format!("{part} file {}", python::repr(&name.into())));
    }
    Ok(found)
}

fn role_meta(world: &World<'_>, folder: &str) -> Result<Rc<RoleMeta>, Note> {
    let file =
        world.project.find_named(&path::join(folder, "meta"), "main", &BARE_LAST, false).pop();
    let Some(file) = file else { return Ok(Rc::default()) };
    world.project.role_meta(&file).or_else(|error| {
        world.gaps.missing_tasks(error.unless_refused()?);
        Ok(Rc::default())
    })
}
