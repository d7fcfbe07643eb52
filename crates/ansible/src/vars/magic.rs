//! The variables that Ansible itself provides.

use std::ops::ControlFlow;

use flushline_jinja::{Evaluator, Unknown, Value};
use flushline_source::path;
use itertools::Itertools;

use super::{DEFAULTS, INVENTORY, Variables};
use crate::compile::{Ancestor, Role};
use crate::inventory::HostId;
use crate::plugins::OMIT;
use crate::release::Switch;

/// Whether only Ansible ever sets this name, so that it is undefined, not unknown, until it does.
pub(super) fn is_set_by_run(name: &str) -> bool {
    ["ansible_failed_", "ansible_loop", "ansible_parent_role_", "ansible_role_name"]
        .iter()
        .any(|it| name.starts_with(it))
        || matches!(
            name,
            "ansible_index_var" | "ansible_limit" | "item" | "role_name" | "role_path"
        )
}

/// A quick prefix test that lets most names skip the comparisons in `magic`.
pub(super) fn may_be_magic(name: &str) -> bool {
    matches!(
        name.as_bytes().first_chunk(),
        Some(
            b"ansi" | b"envi" | b"grou" | b"host" | b"inve" | b"omit" | b"play" | b"role" | b"vars"
        )
    )
}

impl Variables<'_> {
    pub(super) fn magic(&self, name: &str, evaluator: &Evaluator<'_>) -> Option<Value> {
        if !may_be_magic(name) {
            return None;
        }
        let (world, scenario) = (self.world, self.world.scenario);
        let texts = |texts: &[String]| {
            let items = texts.iter().map(|text| Value::from(text.as_str()));
            if world.has(Switch::TagsAreTuples) { Value::tuple(items) } else { Value::list(items) }
        };
        Some(match name {
            "omit" => OMIT.into(),
            "hostvars" => Value::proxy("hostvars", None),
            "vars" => Value::proxy("vars", None),
            "groups" => self.groups(evaluator),
            "playbook_dir" => world.project.absolute(&world.folder).into(),
            "ansible_check_mode" => scenario.check_mode.into(),
            "ansible_limit" => scenario.limit.as_deref()?.into(),
            "ansible_run_tags" if world.tags().is_empty() => texts(&["all".into()]),
            "ansible_run_tags" => texts(&world.tags()),
            "ansible_skip_tags" => texts(&world.skip_tags()),
            "ansible_version" => {
                let [major, minor, revision] = world.release.numbers();
                let full = Value::from(format!("{major}.{minor}.{revision}"));
                let numbers = [("major", major), ("minor", minor), ("revision", revision)];
                let numbers = numbers.map(|(name, number)| (name, Value::Int(number)));
                Value::map([("string", full.clone()), ("full", full)].into_iter().chain(numbers))
            }
            "ansible_config_file"
            | "ansible_diff_mode"
            | "ansible_forks"
            | "ansible_inventory_sources"
            | "ansible_playbook_python"
            | "ansible_search_path"
            | "ansible_verbosity"
            | "environment" => Unknown::named(name, ()).into(),
            _ => {
                self.of_host(name).or_else(|| self.of_play(name)).or_else(|| self.of_role(name))?
            }
        })
    }

    /// Whether `ansible_FACT` is undefined because `inject_facts_as_vars` is off. A name that is
    /// not known to be a fact may be a connection variable, which the setting does not hide.
    pub(super) fn is_hidden_fact(&self, fact: &str) -> bool {
        const STARTS: &str = "all_ipv architecture bios_ date_time default_ipv devices distribution \
            dns domain effective_ env fqdn hostname interfaces kernel lsb machine mem mounts nodename \
            os_family pkg_mgr processor product_ python_version selinux service_mgr swap system \
            uptime_ user_ userspace_ virtualization_";
        !self.world.project.config.inject_facts_as_vars
            && (fact == "python" || STARTS.split(' ').any(|start| fact.starts_with(start)))
    }

    fn of_host(&self, name: &str) -> Option<Value> {
        let (host, inventory) = (self.host?, &self.world.inventory);
        if (name.starts_with("inventory_") || name == "group_names") && self.is_overridden(name) {
            return None;
        }
        let source =
            || inventory.host(host).source.as_deref().map(|file| self.world.project.absolute(file));
        Some(match name {
            "ansible_facts" => Value::proxy("ansible_facts", None),
            "inventory_hostname" => self.host_name(host),
            "group_names" => self.group_names(host),
            "inventory_hostname_short" | "inventory_file" | "inventory_dir"
                if inventory.is_stand_in =>
            {
                Unknown::named(name, ()).into()
            }
            "inventory_hostname_short" => match inventory.name(host) {
                address if address.parse::<std::net::IpAddr>().is_ok() => (*address).into(),
                full => full.split('.').next()?.into(),
            },
            "inventory_file" => source()?.into(),
            "inventory_dir" => path::parent(&source()?).into(),
            _ => return None,
        })
    }

    /// A host's name and groups rank with its variables in the inventory file, so `host_vars` and
    /// everything stronger can override them.
    fn is_overridden(&self, name: &str) -> bool {
        let mut is_overridden = false;
        _ = self.definitions(name, &mut |guard, var, level| {
            let is_of_host_vars =
                || var.at.as_ref().is_some_and(|at| at.file.split('/').any(|it| it == "host_vars"));
            is_overridden =
                guard.is_always() && level != DEFAULTS && (level != INVENTORY || is_of_host_vars());
            ControlFlow::Break(())
        });
        is_overridden
    }

    fn of_play(&self, name: &str) -> Option<Value> {
        let stage = self.stage?;
        let hosts = |hosts: &[HostId], only_active: bool| {
            if self.world.inventory.is_stand_in || stage.roster.is_undecided {
                return Unknown::named(name, ()).into();
            }
            let is_out = |host| stage.roster.out.contains(&self.world.inventory.actor(host));
            let shown = hosts.iter().filter(|host| !only_active || !is_out(**host));
            Value::list(shown.map(|host| self.host_name(*host)))
        };
        let own = || stage.roles.iter().map(|role| &**role);
        let dependencies = || own().flat_map(Role::all_dependencies);
        Some(match name {
            "ansible_play_name" => (*stage.name).into(),
            "ansible_play_hosts_all" => hosts(&stage.roster.all, false),
            "ansible_play_hosts" => hosts(&stage.roster.all, true),
            "ansible_play_batch" | "play_hosts" => hosts(&stage.roster.batch, true),
            "ansible_play_role_names" | "role_names" => {
                Value::list(own().map(|role| role.full_name().into()))
            }
            "ansible_dependent_role_names" => distinct_names(dependencies()),
            "ansible_role_names" => distinct_names(dependencies().chain(own())),
            _ => return None,
        })
    }

    fn of_role(&self, name: &str) -> Option<Value> {
        let role = self.parent?.role()?;
        let importers = || self.parent.into_iter().flat_map(Ancestor::importing_roles);
        let nonempty = |names: Vec<Value>| (!names.is_empty()).then(|| Value::list(names));
        match name {
            "role_name" => Some((*role.name).into()),
            "role_path" => Some(self.world.project.absolute(&role.folder).into()),
            "role_uuid" => Some(Unknown::named(name, role.identity).into()),
            "ansible_role_name" => Some(role.full_name().into()),
            "ansible_collection_name" => {
                Some(role.collection.as_deref().map_or(Value::None, Value::from))
            }
            "ansible_parent_role_names" => {
                nonempty(importers().map(|role| role.full_name().into()).collect())
            }
            "ansible_parent_role_paths" => nonempty(
                importers().map(|role| self.world.project.absolute(&role.folder).into()).collect(),
            ),
            _ => None,
        }
    }
}

fn distinct_names<'a>(roles: impl Iterator<Item = &'a Role>) -> Value {
    Value::list(roles.map(Role::full_name).unique().map(Value::from))
}
