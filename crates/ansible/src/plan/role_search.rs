//! Where roles and collections are found.

use std::rc::Rc;

use flushline_jinja::Value;
use flushline_source::{FileKind, path};

use super::Ancestor;
use crate::search::Search;
use crate::syntax::{self, Setting};
use crate::world::World;

pub(super) struct FoundRole {
    pub(super) name: String,
    pub(super) collection: Option<Rc<str>>,
    pub(super) folder: String,
}

/// The folders that hold roles. `beside` is the folder of the role that depends on the one sought.
pub(super) fn role_search<'a>(world: &World<'a>, beside: Option<&str>) -> Search<'a> {
    let first = std::iter::once(path::join(&world.folder, "roles"))
        .chain(world.project.config.roles_path.clone());
    let last = beside
        .map(|folder| world.project.join(folder, ".."))
        .into_iter()
        .chain([world.folder.to_string(), String::new()]);
    Search::new(world.project, first.chain(last).collect(), Some(FileKind::Folder))
}

pub(super) fn find_role(
    world: &World<'_>,
    name: &str,
    collections: &[String],
    beside: Option<&str>,
) -> Option<FoundRole> {
    let qualified = name.match_indices('.').nth(1).filter(|_| !name.contains('/'));
    let candidates: Vec<(&str, &str)> = match qualified {
        Some((dot, _)) => vec![(&name[..dot], &name[dot + 1..])],
        None => collections.iter().map(|collection| (collection.as_str(), name)).collect(),
    };
    let in_collection = candidates.into_iter().find_map(|(collection, role)| {
        let folder = path::join(
            &collection_folder(world, collection)?,
            &format!("roles/{}", role.replace('.', "/")),
        );
        let found =
            FoundRole { name: role.to_owned(), collection: Some(collection.into()), folder };
        world.project.files.is_folder(&found.folder).then_some(found)
    });
    let mut found = in_collection.or_else(|| {
        let folder = role_search(world, beside).find(name)?;
        let is_path = name.starts_with(['.', '/']);
        let name = if is_path {
            path::file_name(&world.project.absolute(&folder)).to_owned()
        } else {
            name.to_owned()
        };
        Some(FoundRole { name, collection: None, folder })
    })?;
    found.folder = world.project.files.real_path(&found.folder);
    Some(found)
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
    if let Some(list) = lists.first() {
        let items = if let Value::List(items) = list { items.to_vec() } else { vec![list.clone()] };
        names.extend(items.iter().filter_map(|item| item.as_text().map(str::to_owned)));
    }
    names
}

pub(super) fn collection_folder(world: &World<'_>, name: &str) -> Option<String> {
    let inside = name.replacen('.', "/", 1);
    let roots = std::iter::once(path::join(&world.folder, "collections"))
        .chain(world.project.config.collections_path.clone());
    let mut places =
        roots.chain(["collections".to_owned()]).map(|root| match path::file_name(&root) {
            "ansible_collections" => path::join(&root, &inside),
            _ => path::join(&root, &format!("ansible_collections/{inside}")),
        });
    let installed = places.find(|place| world.project.files.is_folder(place));
    installed.or_else(|| {
        enclosing_collections(world).find(|collection| collection.0 == name).map(|it| it.1)
    })
}

/// The collections that the playbook is part of, by name and folder: installed ones, or a checkout
/// with a `galaxy.yml`.
fn enclosing_collections<'w>(world: &'w World<'_>) -> impl Iterator<Item = (String, String)> + 'w {
    let above = |folder: &&'w str| (!matches!(*folder, "" | "/")).then(|| path::parent(folder));
    std::iter::successors(Some(&*world.folder), above).filter_map(|folder| {
        let (namespace, galaxy) = (path::parent(folder), path::join(folder, "galaxy.yml"));
        let name = if path::file_name(path::parent(namespace)) == "ansible_collections" {
            format!("{}.{}", path::file_name(namespace), path::file_name(folder))
        } else {
            let tree = world
                .project
                .files
                .is_file(&galaxy)
                .then(|| world.project.yaml(&galaxy).ok())??;
            format!("{}.{}", tree.get("namespace")?.as_text()?, tree.get("name")?.as_text()?)
        };
        Some((name, folder.to_owned()))
    })
}
