//! Where roles and collections are found.

use std::rc::Rc;

use flushline_jinja::Value;
use flushline_source::{FileKind, path};

use super::Ancestor;
use crate::config::collection_in;
use crate::search::Search;
use crate::syntax::{self, Setting, one_or_many};
use crate::world::World;

pub(super) struct FoundRole {
    pub(super) name: String,
    pub(super) collection: Option<Rc<str>>,
    pub(super) folder: String,
}

pub(super) struct RoleNotFound {
    /// The folder inside the working folder in which the role could be put.
    pub(super) folder: Option<String>,
    /// The collections in which its short name was looked for.
    pub(super) collections: Vec<String>,
}

/// The folders that hold roles. `beside` is the folder of the role that depends on the one sought.
pub(super) fn role_search<'a>(world: &World<'a>, beside: Option<&str>) -> Search<'a> {
    let mut folders = searched_by_ansible(world, beside);
    let nearby = &world.project.config.nearby;
    folders.extend(nearby.role_folders(world.project.files, &starting_points(world, beside)));
    Search::new(world.project, folders, Some(FileKind::Folder))
}

fn searched_by_ansible(world: &World<'_>, beside: Option<&str>) -> Vec<String> {
    let first = std::iter::once(path::join(&world.folder, "roles"))
        .chain(world.project.config.roles_path.clone());
    let last = beside
        .map(|folder| world.project.join(folder, ".."))
        .into_iter()
        .chain([world.folder.to_string(), String::new()]);
    first.chain(last).collect()
}

/// Where the fallback search starts: the folders of the current playbook, of the entry playbook,
/// and of the requesting role.
fn starting_points(world: &World<'_>, beside: Option<&str>) -> Vec<String> {
    let started = world.plugin_homes.borrow().first().cloned();
    let playbooks = [Some(&*world.folder), started.as_deref()].into_iter().flatten();
    let mut folders: Vec<String> = playbooks.chain(beside).map(str::to_owned).collect();
    if world.project.generated.is_some() {
        // A generated playbook has no folder, so the search starts at its role.
        folders.extend(world.plugin_homes.borrow().get_index(1).map(|role| role.to_string()));
        folders.reverse();
    }
    folders.dedup();
    folders
}

pub(super) fn find_role(
    world: &World<'_>,
    name: &str,
    collections: &[String],
    beside: Option<&str>,
) -> Result<FoundRole, RoleNotFound> {
    let project = world.project;
    let qualified = name.match_indices('.').nth(1).filter(|_| !name.contains('/'));
    let candidates: Vec<(&str, &str)> = match qualified {
        Some((dot, _)) => vec![(&name[..dot], &name[dot + 1..])],
        None => collections.iter().map(|collection| (collection.as_str(), name)).collect(),
    };
    let in_collection = |find_collection: &dyn Fn(&str) -> Option<String>| {
        candidates.iter().find_map(|&(collection, role)| {
            let inside = format!("roles/{}", role.replace('.', "/"));
            let folder = path::join(&find_collection(collection)?, &inside);
            let found =
                FoundRole { name: role.to_owned(), collection: Some(collection.into()), folder };
            project.files.is_folder(&found.folder).then_some(found)
        })
    };
    let at = |folder: String| {
        let name = match name.starts_with(['.', '/']) {
            true => path::file_name(&project.absolute(&folder)).to_owned(),
            false => name.to_owned(),
        };
        FoundRole { name, collection: None, folder }
    };
    let not_found = |folder: String| RoleNotFound {
        folder: Some(folder).filter(|it| !path::is_outside(it)),
        collections: if qualified.is_some() { Vec::new() } else { collections.to_vec() },
    };
    let (nearby, starts) = (&project.config.nearby, || starting_points(world, beside));
    let own_search =
        || Search::new(project, searched_by_ansible(world, beside), Some(FileKind::Folder));
    // Ansible tries a relative path under each folder of roles first, where `./` is that folder.
    let is_entry = beside.is_none() && project.entry_role.as_deref() == Some(name);
    let mut found = (is_entry.then(|| at(project.join("", name))))
        .or_else(|| in_collection(&|collection| installed_collection(world, collection)))
        .or_else(|| own_search().find(name).map(at))
        .or_else(|| in_collection(&|collection| nearby.collection(project, &starts(), collection)))
        .or_else(|| nearby.role(project, &starts(), name).map(at))
        .ok_or_else(|| {
            not_found(place_for(world, name, qualified.and(candidates.first().copied()), beside))
        })?;
    // Ansible runs an empty folder as an empty role, but it is probably an unfetched submodule.
    let is_empty = project.files.list(&found.folder).iter().all(|name| name.starts_with('.'));
    if is_empty && project.files.why_closed(&found.folder).is_none() {
        return Err(not_found(found.folder));
    }
    found.folder = project.files.real_path(&found.folder);
    Ok(found)
}

/// Where a missing role belongs: in its collection if it names one, or else with the other roles.
fn place_for(
    world: &World<'_>,
    name: &str,
    qualified: Option<(&str, &str)>,
    beside: Option<&str>,
) -> String {
    let project = world.project;
    if let Some((collection, role)) = qualified {
        let installed = format!("collections/ansible_collections/{}", collection.replace('.', "/"));
        let home = collection_folder(world, collection);
        let home = home.unwrap_or_else(|| path::join(&world.folder, &installed));
        project.join(&home, &format!("roles/{}", role.replace('.', "/")))
    } else {
        let own = path::join(&world.folder, "roles");
        let nearby =
            project.config.nearby.role_folders(project.files, &starting_points(world, beside));
        let homes = [&own].into_iter().chain(&project.config.roles_path).chain(&nearby);
        let mut homes = homes.filter(|it| !path::is_outside(it) && project.files.is_folder(it));
        project.join(homes.next().unwrap_or(&own), name)
    }
}

/// The collections in which a short name is looked for under `parent`.
pub(super) fn collections_for(
    world: &World<'_>,
    task: Option<&syntax::Task>,
    parent: &Ancestor,
) -> Vec<String> {
    let mut lists: Vec<Value> =
        task.and_then(|it| it.keywords.get(Setting::Collections)).cloned().into_iter().collect();
    let mut names = match parent.role() {
        Some(role) => role.collections.clone(),
        None => {
            parent.settings(Setting::Collections, &mut lists);
            enclosing_collections(world).map(|collection| collection.0).take(1).collect()
        }
    };
    let items = lists.first().into_iter().flat_map(one_or_many);
    names.extend(items.filter_map(|item| item.as_text().map(str::to_owned)));
    names
}

pub(super) fn collection_folder(world: &World<'_>, name: &str) -> Option<String> {
    let nearby = &world.project.config.nearby;
    installed_collection(world, name)
        .or_else(|| nearby.collection(world.project, &starting_points(world, None), name))
}

fn installed_collection(world: &World<'_>, name: &str) -> Option<String> {
    let mut roots = std::iter::once(path::join(&world.folder, "collections"))
        .chain(world.project.config.collections_path.clone())
        .chain(["collections".to_owned()]);
    let installed = roots.find_map(|root| collection_in(world.project.files, &root, name));
    installed.or_else(|| {
        enclosing_collections(world).find(|collection| collection.0 == name).map(|it| it.1)
    })
}

/// The collections that the playbook is part of, by name and folder: installed ones, or a checkout
/// with a `galaxy.yml`.
fn enclosing_collections<'w>(world: &'w World<'_>) -> impl Iterator<Item = (String, String)> + 'w {
    let above = |folder: &&'w str| (!matches!(*folder, "" | "/")).then(|| path::parent(folder));
    std::iter::successors(Some(&*world.folder), above).filter_map(|folder| {
        let namespace = path::parent(folder);
        let name = match path::file_name(path::parent(namespace)) {
            "ansible_collections" => {
                format!("{}.{}", path::file_name(namespace), path::file_name(folder))
            }
            _ => world.project.galaxy_name(&path::join(folder, "galaxy.yml"))?,
        };
        Some((name, folder.to_owned()))
    })
}
