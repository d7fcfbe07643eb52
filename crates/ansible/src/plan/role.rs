//! Loads roles, and expands each application of one into tasks and handlers.

use std::cell::Cell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::Guard;
use flushline_jinja::{Evaluator, Value, python};
use flushline_source::{Note, path};

use super::ancestor::Application;
use super::role_search::{FoundRole, collections_for, find_role, role_search};
use super::tasks::with_apply;
use super::{Ancestor, Block, Node, Origin, Planner, Task, guarded};
use crate::plugins::OMIT;
use crate::project::{BARE_FIRST, BARE_LAST, LoadError};
use crate::release::Switch;
use crate::search::Search;
use crate::syntax::{self, Action, Keywords, RoleEntry, RoleMeta, Statement, Vars};
use crate::task::flag;
use crate::world::{Stop, World};

const PARTS: [&str; 4] = ["tasks", "handlers", "vars", "defaults"];
/// Far more than any real chain of roles that apply each other.
const MAX_NESTING: usize = 64;

/// A role as one entry, import or include has loaded it. Variables are listed strongest first.
pub(crate) struct Role {
    pub(crate) name: Arc<str>,
    pub(crate) collection: Option<Rc<str>>,
    pub(crate) folder: Rc<str>,
    /// Equal for applications of which only the first runs.
    pub(crate) identity: u64,
    pub(crate) allows_duplicates: Cell<bool>,
    pub(crate) origin: Rc<Origin>,
    /// Those of its entry. An import or include keeps its own.
    pub(super) keywords: Rc<Keywords>,
    pub(super) collections: Vec<String>,
    pub(super) dependencies: Vec<(Guard, Rc<Role>)>,
    pub(super) handlers: Rc<[Statement]>,
    pub(super) exported_vars: Vec<Rc<Vars>>,
    pub(super) exported_defaults: Vec<Rc<Vars>>,
    tasks: Rc<[Statement]>,
    parameters: Rc<Vars>,
    entry_vars: Rc<Vars>,
    own_vars: Vec<Rc<Vars>>,
    own_defaults: Vec<Rc<Vars>>,
    was_expanded: Cell<bool>,
}

/// The role that an import or include asks for, with its options rendered.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RoleRequest {
    pub(crate) name: String,
    /// What replaces `main` in each of [`PARTS`].
    files: [Option<String>; 4],
    public: Option<bool>,
    allows_duplicates: bool,
}

impl Role {
    pub(crate) fn full_name(&self) -> String {
        self.collection
            .as_ref()
            .map_or(self.name.to_string(), |collection| format!("{collection}.{}", self.name))
    }

    pub(crate) fn all_dependencies(&self) -> Vec<&Role> {
        let direct = self.dependencies.iter().map(|dependency| &*dependency.1);
        direct.flat_map(|role| role.all_dependencies().into_iter().chain([role])).collect()
    }

    pub(super) fn has_main(&self, world: &World<'_>, part: &str) -> bool {
        !world
            .project
            .find_named(&path::join(&self.folder, part), "main", &BARE_LAST, false)
            .is_empty()
    }

    /// The paths that the role's own entry points have if they exist.
    pub(crate) fn main_files(&self) -> impl Iterator<Item = Arc<str>> {
        let files = ["tasks/main.yml", "tasks/main.yaml", "vars/main.yml", "vars/main.yaml"];
        files.map(|file| path::join(&self.folder, file).into()).into_iter()
    }

    /// The variables that its tasks see when these roles have led to it.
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

fn distinct<'a>(layers: impl Iterator<Item = &'a Rc<Vars>>) -> Vec<Rc<Vars>> {
    let mut kept: Vec<Rc<Vars>> = Vec::new();
    for vars in layers {
        if !vars.is_empty() && !kept.iter().any(|known| Rc::ptr_eq(known, vars)) {
            kept.push(vars.clone());
        }
    }
    kept
}

impl RoleRequest {
    fn named(name: String) -> Self {
        Self { name, files: Default::default(), public: None, allows_duplicates: true }
    }

    /// Each role that the task may ask for, with its guard. None if that cannot be told.
    pub(crate) fn possible(
        task: &syntax::Task,
        parent: &Ancestor,
        world: &World<'_>,
        evaluator: &Evaluator<'_>,
    ) -> flushline_jinja::Result<Vec<(Guard, Self)>> {
        let option = |name| {
            task.arg(name).map(|value| flag(value, evaluator)).transpose().map(Option::flatten)
        };
        let public = option("public")?.map(|guard| !guard.is_never());
        let public =
            if task.action == Action::IncludeRole { public.or(Some(false)) } else { public };
        let allows_duplicates = option("allow_duplicates")?.is_none_or(|guard| !guard.is_never());
        let name = evaluator.resolve(task.target().unwrap_or(&Value::None))?;
        let names =
            role_search(world, None).spellings(&name, evaluator).unwrap_or_default().into_iter();
        let request = |name| Self { public, allows_duplicates, ..Self::named(name) };
        let mut requests: Vec<_> = names.map(|(guard, name)| (guard, request(name))).collect();
        for (index, part) in PARTS.iter().enumerate() {
            let Some(file) = task.arg(&format!("{part}_from")) else { continue };
            let file = evaluator.resolve(file)?;
            let with_file = |(guard, request): (Guard, Self)| {
                let found = find_role(
                    world,
                    &request.name,
                    &collections_for(world, Some(task), parent),
                    None,
                );
                let folders =
                    found.map(|role| path::join(&role.folder, part)).into_iter().collect();
                let files = Search::new(world.project, folders, None).spellings(&file, evaluator);
                files.unwrap_or_default().into_iter().map(move |(when, file)| {
                    let mut request = request.clone();
                    request.files[index] = Some(file).filter(|file| file != OMIT);
                    (world.logic.and(guard, when), request)
                })
            };
            requests =
                requests.into_iter().flat_map(with_file).filter(|it| !it.0.is_never()).collect();
        }
        Ok(requests)
    }
}

/// What asks for a role: an entry, or an import or include with these variables.
enum Applicant<'a> {
    Entry(&'a RoleEntry),
    Task(Rc<Vars>),
}

impl Planner<'_> {
    /// Loads a play's `roles:`. Their handlers are left for [`Planner::order_handlers`].
    pub(super) fn listed_roles(
        &mut self,
        entries: &[Rc<RoleEntry>],
        top: &Rc<Ancestor>,
    ) -> Result<(Vec<(Guard, Rc<Role>)>, Vec<Node>), Stop> {
        let collections = collections_for(self.world, None, top);
        let mut roles = Vec::new();
        for entry in entries {
            let origin = |name: &str| top.origin_of("roles", Some(name), &entry.at);
            roles.extend(self.entry(entry, &origin, &collections, &[], top)?);
        }
        roles.iter().for_each(|(guard, role)| self.stage.add_role(self.world, role, *guard, None));
        let mut nodes = Vec::new();
        for (guard, role) in &roles {
            nodes.extend(guarded(*guard, self.under(*guard, |this| this.expand(role, &[], top))?));
        }
        Ok((roles, nodes))
    }

    /// The roles that an entry may name. `dependents` holds the folders of those that lead to it.
    fn entry(
        &mut self,
        entry: &RoleEntry,
        origin: &dyn Fn(&str) -> Rc<Origin>,
        collections: &[String],
        dependents: &[Rc<str>],
        top: &Ancestor,
    ) -> Result<Vec<(Guard, Rc<Role>)>, Stop> {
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
            self.world.missing_tasks(entry.at.note(self.world.describe_missing("role", &name)));
        }
        let mut roles = Vec::new();
        for (guard, name) in names {
            let (origin, found) =
                (origin(&name), find_role(self.world, &name, collections, beside));
            let request = RoleRequest::named(name);
            let role = self.under(guard, |it| {
                it.load_role(found, &request, Applicant::Entry(entry), origin, dependents, top)
            })?;
            roles.extend(role.map(|role| (guard, role)));
        }
        Ok(roles)
    }

    fn load_role(
        &mut self,
        found: Option<FoundRole>,
        request: &RoleRequest,
        applicant: Applicant<'_>,
        origin: Rc<Origin>,
        dependents: &[Rc<str>],
        top: &Ancestor,
    ) -> Result<Option<Rc<Role>>, Stop> {
        let (world, at) = (self.world, &origin.at);
        world.spend(at)?;
        let Some(FoundRole { name, collection, folder }) = found else {
            world.missing_tasks(at.note(format!("role {} was not found", request.name)));
            return Ok(None);
        };
        let folder: Rc<str> = folder.into();
        if let Some(start) = dependents.iter().position(|dependent| *dependent == folder) {
            return self.refuse(
                at,
                format!(
                    "roles depend on each other: {} → {folder}",
                    dependents[start..].join(" → ")
                ),
            );
        }
        let is_entry = matches!(applicant, Applicant::Entry(_));
        let (keywords, parameters, entry_vars) = match applicant {
            Applicant::Entry(entry) => {
                (entry.keywords.clone(), entry.parameters.clone(), entry.keywords.vars.clone())
            }
            Applicant::Task(vars) => (Rc::default(), Rc::default(), vars),
        };
        let values =
            [parameters.to_value(), entry_vars.to_value(), Value::list(keywords.tags.clone())];
        let conditions: Vec<&str> =
            keywords.when.iter().map(|condition| &*condition.text).collect();
        let identity = (
            &name,
            &folder,
            is_entry,
            values.map(|it| it.fingerprint()),
            conditions,
            &request.files,
        );
        let identity = BuildHasherDefault::<DefaultHasher>::default().hash_one(identity);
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
            Err(missing) => return self.refuse(at, format!("role {name} has no {missing}")),
        };
        let statements = |index: usize| {
            files[index].first().map_or(Ok(Rc::from([])), |it| self.read_tasks(it, Guard::ALWAYS))
        };
        let (tasks, handlers) = (statements(0)?, statements(1)?);
        let read = |index: usize| {
            files[index]
                .iter()
                .rev()
                .map(|it| world.vars_file(it))
                .collect::<Result<Vec<_>, Note>>()
        };
        let (own_vars, own_defaults) = (read(2)?, read(3)?);
        let meta = role_meta(world, &folder)?;
        let collections: Vec<String> = match &collection {
            Some(own) => std::iter::once(own.to_string()).chain(meta.collections.clone()).collect(),
            None => collections_for(world, None, top)
                .into_iter()
                .chain(meta.collections.clone())
                .collect(),
        };

        let name: Arc<str> = name.into();
        let chain = [dependents, std::slice::from_ref(&folder)].concat();
        let mut dependencies = Vec::new();
        for entry in &meta.dependencies {
            let origin = |target: &str| {
                let (at, role, via) = (entry.at.clone(), Some(name.clone()), Some(origin.clone()));
                Rc::new(Origin {
                    keyword: "dependencies".into(),
                    target: Some(target.into()),
                    at,
                    role,
                    via,
                })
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
            allows_duplicates: Cell::new(meta.allow_duplicates),
            was_expanded: Cell::new(false),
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

    /// The tasks of a role's dependencies, its own, and its hidden end.
    fn expand(
        &mut self,
        role: &Rc<Role>,
        dependents: &[Rc<Role>],
        parent: &Rc<Ancestor>,
    ) -> Result<Vec<Node>, Stop> {
        self.world.spend(&role.origin.at)?;
        let outer = self.is_repeat;
        self.is_repeat |= role.was_expanded.replace(true);
        let chain = [dependents, std::slice::from_ref(role)].concat();
        let mut nodes = Vec::new();
        for (guard, dependency) in &role.dependencies {
            nodes.extend(guarded(
                *guard,
                self.under(*guard, |this| this.expand(dependency, &chain, parent))?,
            ));
        }
        let parent = parent.apply(role.under(dependents, self.world));
        nodes.extend(self.blocks(&role.tasks, &parent)?);
        self.is_repeat = outer;
        if !role.keywords.when.is_empty() {
            mark_start(&mut nodes, &role.origin);
        }
        if self.selects_implicit(&parent) {
            nodes.extend(Block::of(vec![Node::RoleEnd(role.clone())]).into_node());
        }
        Ok(nodes)
    }

    pub(super) fn import_role(
        &mut self,
        task: &Rc<syntax::Task>,
        parent: &Rc<Ancestor>,
    ) -> Result<Vec<Node>, Stop> {
        let variables = self.variables(parent, Some(task));
        let requests =
            match RoleRequest::possible(task, parent, self.world, &variables.evaluator(self.guard))
            {
                Ok(requests) => requests,
                Err(error) => {
                    return self.refuse(
                        &task.at,
                        format!("an import cannot use facts or inventory variables: {error}"),
                    );
                }
            };
        if requests.is_empty() {
            self.world.missing_tasks(
                task.at.note(
                    self.world.describe_missing("role", task.target().unwrap_or(&Value::None)),
                ),
            );
        }
        let import = Task { syntax: task.clone(), parent: parent.clone() };
        let mut nodes = Vec::new();
        for (guard, request) in requests {
            let vars = task.keywords.vars.clone();
            nodes.extend(guarded(
                guard,
                self.under(guard, |this| this.apply_role(&import, &request, vars))?,
            ));
        }
        Ok(nodes)
    }

    /// What an `import_role`, or one pass of an `include_role`, brings.
    pub(crate) fn apply_role(
        &mut self,
        task: &Task,
        request: &RoleRequest,
        vars: Rc<Vars>,
    ) -> Result<Vec<Node>, Stop> {
        let (world, syntax, parent) = (self.world, &task.syntax, &task.parent);
        if parent.applications().count() > MAX_NESTING {
            let names: Vec<&str> = parent.applications().take(3).map(|it| &*it.role.name).collect();
            return self.refuse(
                &syntax.at,
                format!("roles apply each other without end: {} ← …", names.join(" ← ")),
            );
        }
        let origin = parent.origin_of(&syntax.module, Some(&request.name), &syntax.at);
        // A lone role's siblings would be found through the playbook that we were not given.
        let beside =
            parent.role().filter(|_| world.project.generated.is_some()).map(|role| &*role.folder);
        let found =
            find_role(world, &request.name, &collections_for(world, Some(syntax), parent), beside);
        let Some(role) = self.load_role(
            found,
            request,
            Applicant::Task(vars.clone()),
            origin.clone(),
            &[],
            parent,
        )?
        else {
            return Ok(Vec::new());
        };
        role.allows_duplicates.set(request.allows_duplicates);

        let is_import = syntax.action == Action::ImportRole;
        let importer = parent.role().map(|role| role.parameters.clone());
        let hang = |parent: &Rc<Ancestor>| match is_import {
            true => parent.import(
                &syntax.keywords,
                origin.clone(),
                None,
                importer.iter().cloned().collect(),
            ),
            false => with_apply(
                parent.include(
                    origin.clone(),
                    None,
                    importer.iter().chain([&vars]).cloned().collect(),
                ),
                syntax,
            ),
        };
        let dependents: Vec<Rc<Role>> =
            parent.application().into_iter().flat_map(Application::roles).cloned().collect();
        let mut nodes = self.expand(&role, &dependents, &hang(parent))?;
        if is_import && !syntax.keywords.when.is_empty() && nodes.len() > 1 {
            mark_start(&mut nodes, &origin);
        }
        if !self.is_repeat {
            self.stage.add_role(world, &role, self.guard, request.public);
            let home = if is_import {
                parent.while_loading(&|role| role.under(&[], world))
            } else {
                parent.clone()
            };
            let dependents =
                if world.has(Switch::ImportInheritsDependents) { &dependents[..] } else { &[] };
            self.contribute(&role, dependents, &hang(&home), true)?;
        }
        Ok(nodes)
    }
}

fn mark_start(nodes: &mut Vec<Node>, origin: &Rc<Origin>) {
    if !nodes.is_empty() {
        nodes.splice(..0, Block::of(vec![Node::RoleStart(origin.clone())]).into_node());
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
    match file.map(|file| world.project.role_meta(&file)) {
        Some(Ok(meta)) => Ok(meta),
        Some(Err(LoadError::Refused(note))) => Err(note),
        Some(Err(LoadError::Gap(note))) => {
            world.missing_tasks(note);
            Ok(Rc::default())
        }
        None => Ok(Rc::default()),
    }
}
