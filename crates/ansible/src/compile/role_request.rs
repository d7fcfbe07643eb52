//! What an import or include asks of a role.

use flushline_guard::Guard;
use flushline_jinja::{Evaluator, Value};
use flushline_source::path;

use super::Ancestor;
use super::role_search::{collections_for, find_role, role_search};
use crate::plugins::OMIT;
use crate::search::Search;
use crate::syntax::{self, Action};
use crate::task::flag;
use crate::world::World;

pub(super) const PARTS: [&str; 4] = ["tasks", "handlers", "vars", "defaults"];

/// The role that an import or include asks for, with its options rendered.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RoleRequest {
    pub(crate) name: String,
    /// What replaces `main` in each of [`PARTS`].
    pub(super) files: [Option<String>; 4],
    pub(super) public: Option<bool>,
    pub(super) allows_duplicates: bool,
}

impl RoleRequest {
    pub(super) fn named(name: String) -> Self {
        Self { name, files: Default::default(), public: None, allows_duplicates: true }
    }

    /// Each role that the task may request, with its guard. An unknown name gives none.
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
        // Ansible reads a mapping here as it reads an entry of `roles`.
        let inner = name.closed_map().ok().and_then(|it| it.field("role").or(it.field("name")));
        let name = inner.unwrap_or(&name).clone();
        let names =
            role_search(world, None).spellings(&name, evaluator).unwrap_or_default().into_iter();
        let request = |name| Self { public, allows_duplicates, ..Self::named(name) };
        let mut requests: Vec<_> = names.map(|(guard, name)| (guard, request(name))).collect();
        for (index, part) in PARTS.iter().enumerate() {
            let Some(file) = task.arg(&format!("{part}_from")) else { continue };
            let file = evaluator.resolve(file)?;
            let with_file = |(guard, request): (Guard, Self)| {
                let collections = collections_for(world, Some(task), parent);
                let found = find_role(world, &request.name, &collections, None);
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
