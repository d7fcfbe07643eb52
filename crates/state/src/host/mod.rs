//! The state of one host. It goes by the thing on the host, and never by the task that manages it.

mod archives;
mod files;
mod links;
mod properties;
mod slot;
mod software;
mod visit;

use std::collections::BTreeMap;
use std::rc::Rc;

use flushline_jinja::digest;

pub use files::Existence;
use properties::Properties;
pub use slot::Slot;
pub use software::PackageState;
pub(crate) use visit::UndoLog;
pub use visit::Visit;

use crate::Text;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Thing {
    /// `holes` tells apart two paths that read the same but have other unknown parts.
    Path {
        name: Rc<str>,
        holes: u64,
    },
    Package(Rc<str>),
    Unit(Rc<str>),
    /// The calls of a module whose work is not modelled, by the known text of their arguments.
    Calls(u64),
}

impl Thing {
    pub fn path(path: &Text) -> Self {
        let written = path.brief();
        let parts: Vec<&str> = written.split('/').filter(|it| !matches!(*it, "" | ".")).collect();
        let root = if written.starts_with('/') { "/" } else { "" };
        let holes = if path.known().is_some() { 0 } else { path.digest_of_holes() };
        Self::Path { name: format!("{root}{}", parts.join("/")).into(), holes }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Path { name, .. } | Self::Package(name) | Self::Unit(name) => name,
            Self::Calls(_) => "",
        }
    }

    fn holes(&self) -> u64 {
        if let Self::Path { holes, .. } = self { *holes } else { 0 }
    }

    pub fn is_path(&self) -> bool {
        matches!(self, Self::Path { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Property {
    /// What a path holds, or the version of a package.
    Content,
    /// A command has made the path, as its `creates` says.
    Created,
    Mode,
    Owner,
    Group,
    /// A managed line or block of a file whose whole text is not known.
    Edit(u64),
    /// An archive that was unpacked into a folder, by a digest of its content.
    Archive(u64),
    /// A call that was made, by a digest of its arguments.
    Call(u64),
    Running,
    Enabled,
    Masked,
}

impl Property {
    pub fn edit(key: &Text) -> Self {
        Self::Edit(digest(key))
    }
}

#[derive(Clone, Default)]
pub struct HostState {
    /// Each entry is shared with the earlier run's state until it changes.
    pub(crate) things: BTreeMap<Thing, Rc<Properties>>,
    /// The archives that were unpacked, the latest last.
    pub(crate) archives: Vec<archives::Archive>,
}

impl HostState {
    pub fn properties(&self, thing: &Thing) -> impl Iterator<Item = (Property, &Slot)> {
        self.things.get(thing).into_iter().flat_map(|it| &it.slots).map(|it| (*it.0, it.1))
    }

    pub fn slot(&self, thing: &Thing, property: Property) -> &Slot {
        const UNSET: &Slot = &Slot::UNSET;
        self.things.get(thing).and_then(|it| it.slots.get(&property)).unwrap_or(UNSET)
    }

    /// False if each edit of the file has managed a single known line.
    pub fn may_have_blocks(&self, path: &Thing) -> bool {
        self.things.get(path).is_some_and(|it| it.may_have_blocks())
    }

    pub(crate) fn undo(&mut self, log: UndoLog) {
        for (thing, before) in log.into_iter().rev() {
            match before {
                Some((property, slot)) => _ = self.properties_mut(thing).set(property, slot),
                None => _ = self.things.remove(&thing),
            }
        }
    }

    fn properties_mut(&mut self, thing: Thing) -> &mut Properties {
        Rc::make_mut(self.things.entry(thing).or_default())
    }

    /// The paths whose names start with `prefix`.
    fn paths_from<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a Thing> {
        let following = self.things.range(Thing::Path { name: prefix.into(), holes: 0 }..);
        following.map(|it| it.0).take_while(move |it| it.is_path() && it.name().starts_with(prefix))
    }

    /// The paths inside a folder, at any depth.
    pub fn paths_below(&self, folder: &Thing) -> Vec<Thing> {
        self.paths_from(&format!("{}/", folder.name())).cloned().collect()
    }
}
