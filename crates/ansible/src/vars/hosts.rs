//! The variables that come from the inventory: a host's own, `groups` and `hostvars`.

use crate::inventory::LOCALHOST;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use flushline_guard::Guard;
use flushline_jinja::{Error, Evaluator, Proxy, Result, Unknown, Value, python};
use flushline_source::{Note, path};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::identity::Identity;
use super::own::OwnVariables;
use super::task_folders::LayersByFolders;
use super::{Layer, Variables};
use crate::classes::Input;
use crate::config::GroupVarsSource;
use crate::inventory::{HostId, is_group_name};
use crate::syntax::Vars;
use crate::world::World;

/// Values cached from the inventory. The view is replaced when the inventory or the play changes.
#[derive(Default)]
pub(crate) struct InventoryView {
    /// A number that is unique to this view within the run.
    pub(super) edition: u64,
    pub(super) own: OwnVariables,
    pub(super) by_task_folders: LayersByFolders,
    pub(super) identity: Identity,
    /// Keyed by the representative of each class.
    group_layers: RefCell<FxHashMap<HostId, Rc<[Layer]>>>,
    /// By the path that was looked for, without an ending.
    files: RefCell<FxHashMap<String, Vec<Rc<Vars>>>>,
    groups: OnceCell<Value>,
    /// By group: the premises of the cached entry, and the guard of the stand-in's membership.
    memberships: RefCell<FxHashMap<Rc<str>, (Guard, Guard)>>,
    /// The group that the play is for, which the stand-in host is therefore in.
    pub(crate) play_group: Option<Rc<str>>,
    /// Whether the play is for `localhost` alone, whose name is known without an inventory.
    pub(crate) is_for_localhost: bool,
    /// Whether the play's hosts do not wait for each other. `run_once` then has no effect.
    pub(crate) is_free: bool,
    /// A file of variables that Ansible would refuse.
    pub(crate) refusal: OnceCell<Note>,
}

impl InventoryView {
    pub(crate) fn for_play(
        play_group: Option<Rc<str>>,
        hosts: Rc<[HostId]>,
        world: &World<'_>,
    ) -> Self {
        let (edition, own) = (world.new_edition(), OwnVariables::of(hosts));
        Self { edition, own, play_group, ..Self::default() }
    }
}

impl World<'_> {
    /// The variables of a host's groups, from the inventory and `group_vars`, the weakest first.
    pub(super) fn group_layers(&self, host: HostId) -> Rc<[Layer]> {
        if let Some(layers) = self.inventory_view.group_layers.borrow().get(&host) {
            return layers.clone();
        }
        let folders = Vec::from_iter(self.playbook_home().map(str::to_owned));
        let layers: Rc<[Layer]> = self.group_layers_beside(host, &folders).into();
        self.inventory_view.group_layers.borrow_mut().insert(host, layers.clone());
        layers
    }

    /// The same, with `folders` in the place of the playbook's folder.
    pub(super) fn group_layers_beside(&self, host: HostId, folders: &[String]) -> Vec<Layer> {
        let inventory = &self.inventory;
        let certain = inventory.groups_of(host);
        let possible = self.possible_groups(host, &certain);
        let groups: Vec<(Guard, Rc<str>)> =
            certain.into_iter().map(|it| (Guard::ALWAYS, it)).chain(possible).collect();
        let all = [(Guard::ALWAYS, Rc::from("all"))];
        let of = |is_all| if is_all { &all[..] } else { &groups[..] };
        let inline = |(guard, name): &(Guard, Rc<str>)| {
            Some(Layer { guard: *guard, vars: inventory.group(name)?.vars.clone() })
        };
        let mut layers = Vec::new();
        for source in &self.project.config.precedence {
            layers.extend(match *source {
                GroupVarsSource::Inventory { all } => of(all).iter().filter_map(inline).collect(),
                GroupVarsSource::BesideInventory { all } => {
                    self.group_files(&inventory.folders, of(all))
                }
                GroupVarsSource::BesidePlaybook { all } => self.group_files(folders, of(all)),
            });
        }
        layers.retain(|layer| !layer.vars.is_empty());
        layers
    }

    /// The folders that may hold `group_vars` and `host_vars`.
    pub(super) fn homes(&self) -> impl Iterator<Item = &str> {
        self.inventory.folders.iter().map(String::as_str).chain(self.playbook_home())
    }

    fn playbook_home(&self) -> Option<&str> {
        (!self.is_building_inventory).then_some(&self.folder)
    }

    /// The groups with variables that the host may be in, but is not certain to be.
    fn possible_groups(&self, host: HostId, certain: &[Rc<str>]) -> Vec<(Guard, Rc<str>)> {
        if !self.inventory.is_stand_in && !self.inventory.has_undecided(Some(host)) {
            return Vec::new();
        }
        let listed =
            self.homes().flat_map(|home| self.project.files.list(&path::join(home, "group_vars")));
        let named = listed.map(|file| Rc::from(&file[..file.len() - path::extension(&file).len()]));
        let mut names =
            named.chain(self.inventory.group_names().cloned()).sorted().dedup().collect_vec();
        names
            .retain(|name| !matches!(&**name, "all" | "ungrouped" | "") && !certain.contains(name));
        let variables = Variables::new(self);
        let evaluator = variables.evaluator(Guard::ALWAYS);
        let guarded =
            names.into_iter().map(|name| (self.membership(host, &name, &evaluator), name));
        guarded.filter(|group| !group.0.is_never()).collect()
    }

    fn membership(&self, host: HostId, group: &str, evaluator: &Evaluator<'_>) -> Guard {
        if self.inventory.is_stand_in {
            return self.stand_in_is_in(group, evaluator);
        }
        let members = self.inventory.possible_members(group, evaluator).into_iter();
        self.logic.any(members.filter(|member| member.0 == host).map(|member| member.1))
    }

    pub(super) fn stand_in_is_in(&self, group: &str, evaluator: &Evaluator<'_>) -> Guard {
        if group == "all" || self.inventory_view.play_group.as_deref() == Some(group) {
            return Guard::ALWAYS;
        }
        let (known, premises) = (&self.inventory_view.memberships, self.logic.premises());
        if let Some((_, guard)) = known.borrow().get(group).filter(|it| it.0 == premises) {
            return *guard;
        }
        let guard = evaluator.membership(&Unknown::named("group_names", ()).into(), &group.into());
        known.borrow_mut().insert(group.into(), (premises, guard));
        self.allowed_hosts().inspect(|hosts| hosts.note_membership(group, guard));
        guard
    }

    /// The files that these groups have in the `group_vars` of each home.
    fn group_files(&self, homes: &[String], groups: &[(Guard, Rc<str>)]) -> Vec<Layer> {
        let mut layers = Vec::new();
        for folder in homes.iter().map(|home| path::join(home, "group_vars")) {
            for (guard, name) in groups {
                let mut cache = self.inventory_view.files.borrow_mut();
                let found = cache
                    .entry(format!("{folder}/{name}"))
                    .or_insert_with(|| self.read_named(&folder, name));
                layers.extend(found.iter().map(|vars| Layer { guard: *guard, vars: vars.clone() }));
            }
        }
        layers
    }

    pub(super) fn read_named(&self, folder: &str, name: &str) -> Vec<Rc<Vars>> {
        let endings: Vec<&str> = self.project.config.vars_endings.iter().map(|it| &**it).collect();
        let files = self.project.find_named(folder, name, &endings, true);
        let read = files
            .iter()
            .map(|file| self.vars_file(file).map_err(|note| self.inventory_view.refusal.set(note)));
        read.flatten().collect()
    }
}

impl Variables<'_> {
    pub(crate) fn host_name(&self, host: HostId) -> Value {
        match self.world.inventory.is_stand_in {
            true if self.world.inventory_view.is_for_localhost => LOCALHOST[0].into(),
            true => Unknown::named("inventory_hostname", ()).into(),
            false => (*self.world.inventory.name(host)).into(),
        }
    }

    pub(super) fn group_names(&self, host: HostId) -> Value {
        let inventory = &self.world.inventory;
        if inventory.is_stand_in || inventory.has_undecided(Some(host)) {
            return Unknown::named("group_names", ()).into();
        }
        let mut names = inventory.groups_of(host);
        names.sort();
        Value::list(names.into_iter().map(Value::Text))
    }

    pub(super) fn groups(&self, evaluator: &Evaluator<'_>) -> Value {
        let inventory = &self.world.inventory;
        let unknown = Rc::new(Unknown::named("groups", ()));
        if inventory.is_stand_in {
            return Value::Unknown(unknown);
        }
        let build = || {
            let settled = inventory
                .group_names()
                .filter(|name| inventory.possible_members(name, evaluator).is_empty());
            let members = |name| {
                Value::list(inventory.members(name).into_iter().map(|host| self.host_name(host)))
            };
            let rest = inventory.has_undecided(None).then_some(unknown);
            Value::open_map(settled.map(|name| (&**name, members(name))), rest)
        };
        self.world.inventory_view.groups.get_or_init(build).clone()
    }

    pub(crate) fn hosts_matching(
        &self,
        patterns: &[Value],
        evaluator: &Evaluator<'_>,
    ) -> Result<Vec<Value>> {
        let patterns =
            patterns.iter().map(|it| it.text().map(str::to_owned)).collect::<Result<Vec<_>>>()?;
        let selection =
            self.world.inventory.select(&patterns, evaluator).map_err(|_| Error::undecided())?;
        if self.world.inventory.is_stand_in || selection.values().any(|guard| !guard.is_always()) {
            return Err(Error::undecided());
        }
        Ok(selection.into_keys().map(|host| self.host_name(host)).collect())
    }

    /// `hostvars[host]`, or a variable inside it.
    pub(super) fn hostvars(
        &self,
        proxy: &Proxy,
        key: &Value,
        evaluator: &Evaluator<'_>,
    ) -> Result<Value> {
        let inventory = &self.world.inventory;
        let this = Value::proxy(proxy.name, proxy.key.clone());
        let unknown = || Ok(evaluator.admit(Unknown::member(&this, key)));
        let Some(owner) = &proxy.key else {
            let own =
                self.host.filter(|host| self.host_name(*host).fingerprint() == key.fingerprint());
            let listed = || inventory.find(key.as_text().filter(|_| !inventory.is_stand_in)?);
            let is_incomplete = inventory.is_stand_in || inventory.has_undecided(None);
            return match own.or_else(listed) {
                Some(host) => Ok(Value::proxy("hostvars", Some((*inventory.name(host)).into()))),
                None if is_incomplete || !key.is_known() => unknown(),
                None => Ok(Value::missing(format!("there is no host {}", python::repr(key)))),
            };
        };
        let (Some(host), Some(name)) = (inventory.find(owner), key.as_text()) else {
            return unknown();
        };
        let theirs = Variables {
            host: Some(host),
            overridable: self.overridable,
            ..Variables::new(self.world)
        };
        let value = evaluator.nested(&theirs, |evaluator| evaluator.variable(name));
        self.world.classes.note_read_of(host);
        let value = value?;
        // A host's own unknowns keep their names, but other members of its class see them renamed.
        let is_same_class = |asker: &HostId| inventory.actor(*asker) == inventory.actor(host);
        if let Some(asker) =
            self.host_in_class().filter(|it| is_same_class(it) && !value.is_known())
        {
            self.world.depends_on(asker, Input::Is(host));
        }
        if self.host == Some(host) {
            return Ok(value);
        }
        Ok(foreign(&value, &format!("hostvars['{owner}'].{name}"), evaluator))
    }
}

/// The group in `'web' in group_names` or in `inventory_hostname in groups.web`.
pub(super) fn group_asked_about<'a>(container: &'a Unknown, item: &'a Value) -> Option<&'a str> {
    match item {
        Value::Text(group) if container.label() == "group_names" && &**group != "all" => {
            Some(group)
        }
        Value::Unknown(host) if host.label() == "inventory_hostname" => {
            let key = container.label().strip_prefix("groups")?;
            let group =
                key.strip_prefix('.').or_else(|| key.strip_prefix("['")?.strip_suffix("']"))?;
            Some(group).filter(|group| is_group_name(group))
        }
        _ => None,
    }
}

/// A value as another host sees it. An unknown such as `ansible_hostname` always refers to the
/// current host, so it must be renamed when it moves to another host.
pub(crate) fn foreign(value: &Value, label: &str, evaluator: &Evaluator<'_>) -> Value {
    let renamed = || Unknown::named(label, ("foreign", value.fingerprint())).as_volatile_as(value);
    match value {
        _ if value.is_known() => value.clone(),
        Value::List(items) => {
            let item = |(index, it)| foreign(it, &format!("{label}[{index}]"), evaluator);
            Value::list(items.iter().enumerate().map(item))
        }
        Value::Map(map) => {
            let member =
                |key: &flushline_jinja::Key| format!("{label}.{}", python::str(&key.to_value()));
            let entries =
                map.iter().map(|(key, it)| (key.clone(), foreign(it, &member(key), evaluator)));
            Value::open_map(entries, map.rest.as_ref().map(|_| Rc::new(renamed())))
        }
        Value::Proxy(proxy) if proxy.name == "hostvars" => value.clone(),
        _ if evaluator.logic.implies(evaluator.care(), evaluator.definedness(value)) => {
            evaluator.admit(renamed())
        }
        _ => evaluator.admit(renamed().optional()),
    }
}
