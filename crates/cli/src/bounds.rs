//! Where files may be read and written. The command line decides that, and never a project's file.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use flushline::{FileKind, Files, ReadError};
use flushline_source::path;

use crate::disk::with_slashes;

/// What the command line names, as it was typed.
#[derive(Default)]
pub(crate) struct Named {
    /// Each entry allows its whole project.
    pub(crate) entries: Vec<String>,
    /// Inventories, vars files and the like. Each allows only itself.
    pub(crate) data: Vec<String>,
    pub(crate) trusted: Vec<String>,
}

/// The allowed paths. All of them are canonical.
#[derive(Clone, Default)]
pub(crate) struct Bounds {
    projects: Vec<PathBuf>,
    others: Vec<PathBuf>,
}

impl Bounds {
    /// `here` is the real path of the working folder.
    pub(crate) fn new(here: &Path, named: &Named) -> Self {
        let spell = |typed: &String| PathBuf::from(path::join(&with_slashes(here), typed));
        let entries: Vec<PathBuf> = named.entries.iter().map(spell).collect();
        let own = top_of_project(here);
        let is_repository = |top: &Path| top.join(".git").exists();
        let holders: Vec<PathBuf> = entries.iter().map(|it| top_of_project(it)).collect();
        let is_checkout = |top: &PathBuf| {
            is_repository(top) && (!top.starts_with(&own) || real(top).as_ref() == Some(top))
        };
        // A folder of checkouts is not a project, and one checkout must not read the others.
        let is_aside =
            !is_repository(&own) && !holders.is_empty() && holders.iter().all(is_checkout);
        let mut projects = if is_aside { Vec::new() } else { vec![own] };
        for (entry, holder) in entries.iter().zip(&holders) {
            if !passes_through(entry, &projects) {
                projects.extend(real(holder));
            }
        }
        let data = named.data.iter().cloned().chain(named_by_environment());
        let data = data.map(|typed| spell(&typed)).flat_map(|place| {
            [place.with_file_name("group_vars"), place.with_file_name("host_vars"), place]
        });
        let settings = ["ansible.cfg", "flushline.yml", "flushline.yaml"].map(|it| here.join(it));
        let data = data.chain(settings).filter(|place| !passes_through(place, &projects));
        let others = data.chain(named.trusted.iter().map(spell)).chain(installed());
        Self { others: others.filter_map(|it| real(&it)).collect(), projects }
    }

    /// Adds the project that contains `folder`.
    pub(crate) fn with_project(mut self, folder: &Path) -> Self {
        self.projects.push(top_of_project(folder));
        self
    }

    pub(crate) fn lets_write(&self, real: &Path) -> bool {
        self.projects.iter().any(|top| holds(top, real))
    }

    pub(crate) fn lets_read(&self, real: &Path) -> bool {
        self.lets_write(real) || self.others.iter().any(|top| holds(top, real))
    }
}

fn real(place: &Path) -> Option<PathBuf> {
    fs::canonicalize(place).ok()
}

/// Whether the path goes through a project. It then allows nothing more, because the project may
/// have put a symbolic link there.
fn passes_through(place: &Path, projects: &[PathBuf]) -> bool {
    let is_inside = |place: &Path| projects.iter().any(|top| place.starts_with(top));
    is_inside(place) || place.ancestors().filter_map(real).any(|it| is_inside(&it))
}

/// Whether `real` is under `top` and outside `.git`, which in CI holds a token.
fn holds(top: &Path, real: &Path) -> bool {
    let is_git = |part: Component<'_>| part.as_os_str().eq_ignore_ascii_case(".git");
    real.strip_prefix(top).is_ok_and(|rest| !rest.components().any(is_git))
}

/// The paths in Ansible's environment variables. They are trusted like the command line.
fn named_by_environment() -> Vec<String> {
    const SEARCH_PATHS: [&str; 10] = [
        "ANSIBLE_ACTION_PLUGINS",
        "ANSIBLE_COLLECTIONS_PATH",
        "ANSIBLE_COLLECTIONS_PATHS",
        "ANSIBLE_CONFIG",
        "ANSIBLE_FILTER_PLUGINS",
        "ANSIBLE_LIBRARY",
        "ANSIBLE_LOOKUP_PLUGINS",
        "ANSIBLE_ROLES_PATH",
        "ANSIBLE_STRATEGY_PLUGINS",
        "ANSIBLE_TEST_PLUGINS",
    ];
    let variables =
        SEARCH_PATHS.map(|name| (name, ':')).into_iter().chain([("ANSIBLE_INVENTORY", ',')]);
    let mut paths = Vec::new();
    for (name, separator) in variables {
        let value = env::var(name).unwrap_or_default();
        paths.extend(
            value.split(separator).map(str::trim).filter(|it| !it.is_empty()).map(expand_home),
        );
    }
    paths
}

fn expand_home(place: &str) -> String {
    match place.strip_prefix("~/").zip(env::var("HOME").ok()) {
        Some((rest, home)) => path::join(&home, rest),
        None => place.to_owned(),
    }
}

/// Where roles, collections and the user's settings are installed, with the symbolic links that the
/// user has put there.
fn installed() -> Vec<PathBuf> {
    let under = |variable, name| env::var_os(variable).map(|it| Path::new(&it).join(name));
    let inside = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    let system = ["/usr/share/ansible", "/etc/ansible"].map(PathBuf::from);
    let mut places: Vec<PathBuf> =
        ["lib", "share"].iter().filter_map(|it| under("VIRTUAL_ENV", *it)).collect();
    places.extend(under("HOME", ".ansible.cfg"));
    places.push("/etc/ansible/ansible.cfg".into());
    let moved_home = env::var("ANSIBLE_HOME").ok().map(|it| PathBuf::from(expand_home(&it)));
    for base in under("HOME", ".ansible").into_iter().chain(moved_home).chain(system) {
        let namespaces = inside(base.join("collections/ansible_collections"));
        let members = namespaces.flat_map(|it| inside(it.path())).chain(inside(base.join("roles")));
        let links = members.filter(|it| it.file_type().is_ok_and(|it| it.is_symlink()));
        places.extend(links.map(|it| it.path()));
        places.extend(["roles", "collections"].map(|it| base.join(it)));
    }
    places
}

/// The top of the repository that holds `place`, or else of what looks like its project.
fn top_of_project(place: &Path) -> PathBuf {
    let folder = if place.is_dir() { place } else { place.parent().unwrap_or(place) };
    let shared = env::var_os("HOME").map(PathBuf::from).into_iter().chain([env::temp_dir()]);
    let shared = shared.flat_map(|it| real(&it).into_iter().chain([it]));
    let marks = Marks { start: with_slashes(folder), shared: shared.chain(["/".into()]).collect() };
    path::join(&marks.start, &flushline::top_of_project(&marks)).into()
}

/// A view of the disk for finding a project's top. It only reports which paths exist.
struct Marks {
    start: String,
    /// Folders that are never a project's top, such as a home folder that is kept in git.
    shared: Vec<PathBuf>,
}

impl Files for Marks {
    fn read(&self, _: &str) -> Result<Arc<str>, ReadError> {
        Err(ReadError::NotFound)
    }

    fn kind(&self, place: &str) -> Option<FileKind> {
        let place = PathBuf::from(path::join(&self.start, place));
        let is_shared = self.shared.iter().any(|it| Some(it.as_path()) == place.parent());
        (!is_shared && place.exists()).then_some(FileKind::File)
    }

    fn list(&self, _: &str) -> Vec<String> {
        Vec::new()
    }

    fn working_folder(&self) -> &str {
        &self.start
    }
}
