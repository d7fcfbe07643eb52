//! Finds the sources of an inventory and hands each to its reader.

use std::cell::RefCell;
use std::sync::Arc;

use flushline_source::{Location, Note, lookalike, path};
use flushline_trace::{Error, Gap, GapKind, Scenario};

use super::{Inventory, LOCALHOST, ini, ranges, yaml};
use crate::config::{Config, Origin};
use crate::folders::Walk;
use crate::plugins::regex_finds;
use crate::project::{LoadError, Project};
use crate::release::{Release, Switch};

const MAX_GROUP_DEPTH: usize = 100;
const IGNORED_ENDINGS: [&str; 12] =
    [".pyc", ".pyo", ".swp", ".bak", "~", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry"];

impl Inventory {
    /// Reads the scenario's inventories, or else those in `ansible.cfg`, and returns the gaps too.
    /// If none can be read, the inventory has only a stand-in host.
    pub(crate) fn load(
        project: &Project<'_>,
        release: Release,
        scenario: &Scenario,
    ) -> Result<(Self, Vec<Gap>), Error> {
        // A role without its playbook lacks variables. On a stand-in host, those are unknown
        // instead of undefined.
        let is_wanted = project.generated.is_none() && !scenario.no_inventory;
        let is_usable = |source: &&String| is_wanted && project.files.kind(source).is_some();
        let sources = &scenario.inventories;
        let configured = project.config.inventories.iter().filter(is_usable);
        let sources: Vec<&String> =
            if sources.is_empty() { configured.collect() } else { sources.iter().collect() };
        let mut parts = Vec::new();
        for source in &sources {
            find_parts(project, release, source, &mut parts)?;
        }
        let (mut inventory, mut gaps) = project.parsed.inventories.get_or_read(project, parts)?;
        if is_wanted && scenario.inventories.is_empty() {
            gaps.splice(..0, missing_configured(project));
        }
        if sources.is_empty() || (inventory.hosts.is_empty() && !gaps.is_empty()) {
            let stand_in = Self::stand_in(&scenario.stand_ins);
            return Ok((Self { folders: inventory.folders, ..stand_in }, gaps));
        }
        if let Some(group) = inventory.group_at_depth(MAX_GROUP_DEPTH + 1) {
            let why =
                format!("the group '{group}' is nested more than {MAX_GROUP_DEPTH} levels deep");
            return Err(Location::new(sources[0].as_str(), 1).note(why).into());
        }
        if LOCALHOST.iter().all(|name| inventory.find(name).is_none()) {
            let localhost = inventory.add_host(LOCALHOST[0]);
            inventory.hosts[localhost.0].is_unlisted = true;
            inventory.host_vars_mut(localhost).set("ansible_connection", "local".into(), None);
        }
        Ok((inventory, gaps))
    }

    /// Adds and returns the hosts of a name such as `web[1:3]:22`.
    pub(super) fn add_named(
        &mut self,
        name: &str,
        group: &str,
        at: &Location,
    ) -> Result<Vec<super::HostId>, Note> {
        let (pattern, port) = ranges::split_port(name);
        let names = ranges::expand(pattern).map_err(|why| at.note(why))?;
        let added = names.iter().map(|name| {
            let id = self.add_host(name);
            self.hosts[id.0].source.get_or_insert_with(|| at.file.clone());
            self.add_member(group, id);
            if let Some(port) = port {
                self.host_vars_mut(id).set("ansible_port", port.into(), Some(at.clone()));
            }
            id
        });
        let added = added.collect();
        if self.hosts.len() > ranges::MAX_HOSTS {
            return Err(at.note(format!("the inventory has more than {} hosts", ranges::MAX_HOSTS)));
        }
        Ok(added)
    }
}

/// A gap for each inventory that the settings name, but that does not exist. Ansible only warns.
fn missing_configured(project: &Project<'_>) -> Vec<Gap> {
    let config = &project.config;
    let gap = |source: &String| {
        let note = match config.inventories_origin.as_ref()? {
            Origin::File(at) if source.contains(" #") => at.note(format!(
                "the inventory '{source}' does not exist; a comment after a value must start with ';', not '#'"
            )),
            Origin::File(at) => at.note(format!("the inventory '{source}' does not exist")),
            Origin::Variable(name) => Location::new(source.as_str(), 1)
                .note(format!("{name} names this inventory, but it does not exist")),
        };
        Some(Gap::new(GapKind::MissingFile, note).named(source.as_str()))
    };
    let missing = config.inventories.iter().filter(|it| project.files.kind(it).is_none());
    missing.filter_map(gap).collect()
}

/// One of the things that an inventory is read from.
#[derive(Clone, PartialEq)]
enum Part {
    /// A folder that may contain `group_vars` and `host_vars`.
    Folder(String),
    File(String, Result<Arc<str>, LoadError>),
    HostList(String),
}

fn find_parts(
    project: &Project<'_>,
    release: Release,
    source: &str,
    parts: &mut Vec<Part>,
) -> Result<(), Error> {
    let (files, place) = (project.files, project.join("", source));
    let file = |file: &str| Part::File(file.to_owned(), project.text(file));
    if files.is_folder(&place) {
        let takes = |name: &str, _, _| !is_ignored(name, &project.config, release);
        let inside = Walk { takes: &takes, has_files_first: false }.files_under(project, &place);
        parts.push(Part::Folder(place));
        parts.extend(inside.iter().map(|it| file(it)));
    } else if files.is_file(&place) {
        parts.extend([Part::Folder(path::parent(&place).to_owned()), file(&place)]);
    } else if source.contains(',') {
        parts.push(Part::HostList(source.to_owned()));
    } else {
        return Err(Error::new(format!(
            "the inventory '{source}' does not exist; for a list of hosts, end it with a comma"
        )));
    }
    Ok(())
}

fn is_ignored(name: &str, config: &Config, release: Release) -> bool {
    let by_ending = match &config.ignored_inventory_endings {
        Some(endings) => endings.iter().any(|ending| name.ends_with(ending)),
        None if name.ends_with(".ini") => !release.has(Switch::ReadsIniInDirectory),
        None => IGNORED_ENDINGS.iter().any(|ending| name.ends_with(ending)),
    };
    let by_pattern = config.ignored_inventory_patterns.iter().any(|it| regex_finds(it, name));
    by_ending
        || by_pattern
        || name.starts_with('.')
        || ["group_vars", "host_vars", "vars_plugins"].contains(&name)
}

/// The inventory that was read last. Runs without an inventory leave it in place.
#[derive(Default)]
pub(crate) struct InventoryCache(RefCell<Option<(CacheKey, Loaded)>>);

/// The parts, and the setting `force_valid_group_names`.
type CacheKey = (Vec<Part>, bool);
type Loaded = (Inventory, Vec<Gap>);

impl InventoryCache {
    fn get_or_read(&self, project: &Project<'_>, parts: Vec<Part>) -> Result<Loaded, Error> {
        let key = (parts, project.config.force_valid_group_names);
        if let Some((_, loaded)) = self.0.borrow().as_ref().filter(|(known, _)| *known == key) {
            return Ok(loaded.clone());
        }
        let mut loader = Loader { project, inventory: Inventory::new(), gaps: Vec::new() };
        key.0.iter().try_for_each(|part| loader.read(part))?;
        loader.inventory.reconcile();
        let loaded = (loader.inventory, loader.gaps);
        if !key.0.is_empty() {
            self.0.replace(Some((key, loaded.clone())));
        }
        Ok(loaded)
    }
}

struct Loader<'a> {
    project: &'a Project<'a>,
    inventory: Inventory,
    gaps: Vec<Gap>,
}

impl Loader<'_> {
    fn read(&mut self, part: &Part) -> Result<(), Error> {
        match part {
            Part::Folder(folder) => self.inventory.folders.push(folder.clone()),
            Part::File(file, text) => self.file(file, text.clone())?,
            Part::HostList(list) => {
                for name in list.split(',').map(str::trim).filter(|name| !name.is_empty()) {
                    let added =
                        self.inventory.add_named(name, "ungrouped", &Location::new(&**list, 1));
                    added.map_err(|note| Error::new(note.text))?;
                }
            }
        }
        Ok(())
    }

    fn file(&mut self, file: &str, text: Result<Arc<str>, LoadError>) -> Result<(), Note> {
        let text = match text {
            Ok(text) => text,
            Err(error) => {
                self.gaps.push(error.unless_refused()?);
                return Ok(());
            }
        };
        let (ending, name): (_, Arc<str>) = (path::extension(file), file.into());
        let tree = match ending {
            ".yml" | ".yaml" | ".json" => {
                Some(self.project.yaml(file).map_err(LoadError::into_note)?)
            }
            "" => self.project.yaml(file).ok().filter(|tree| tree.as_map().is_some()),
            _ => None,
        };
        if text.starts_with("#!")
            || ending == ".toml"
            || tree.as_ref().is_some_and(|it| it.get("plugin").is_some())
        {
            let why =
                "flushline never runs inventory scripts or plugins, so these hosts are missing";
            self.gaps.push(Gap::new(GapKind::Unsupported, Location::new(name, 1).note(why)));
            return Ok(());
        }
        let read = match tree {
            Some(tree) => yaml::read(&mut self.inventory, &tree, &name, &self.project.config),
            None => ini::read(&mut self.inventory, &text, &name, &self.project.config),
        };
        read.map_err(|error| lookalike::explain(error, &text))
    }
}
