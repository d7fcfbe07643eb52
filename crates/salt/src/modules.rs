//! Which state modules react to a watch.

use std::cell::RefCell;

use flushline_source::path;
use rustc_hash::FxHashMap;

use crate::world::World;

/// From `docker_container` on, later releases get them from extensions.
const REACTING: &str = "at cmd etcd event module mount pkg service test \
    docker_container docker_image kernelpkg supervisord tomcat";

/// Those of Salt's own that have no `mod_watch`. A final `_` stands for a family.
const INERT: &str = "acl alias alternatives apache apache_ archive augeas beacon blockdev chocolatey \
    composer cron debconf disk docker_network docker_volume environ file firewalld gem git gpg grains \
    group hg host http ini ipset iptables keyboard kmod locale logrotate loop lvm mongodb_ mysql_ \
    network nftables npm ntp pip pkgrepo postgres_ process rabbitmq_ raid reg salt saltutil schedule \
    selinux ssh_auth ssh_known_hosts svn sysctl sysfs timezone user virtualenv win_ x509";

/// What is known of the tree's own modules.
#[derive(Default)]
pub(crate) struct Modules(RefCell<FxHashMap<String, Option<bool>>>);

impl World<'_> {
    /// Whether a module has a `mod_watch`, if that is known.
    pub(crate) fn can_react(&self, module: &str) -> Option<bool> {
        let mut known = self.modules.0.borrow_mut();
        *known.entry(module.to_owned()).or_insert_with(|| {
            self.own_module(module)
                .map(|text| text.contains("mod_watch"))
                .or_else(|| self.shipped(module))
        })
    }

    /// Whether it is known to be one of Salt's own.
    pub(crate) fn is_builtin(&self, module: &str) -> bool {
        self.shipped(module).is_some()
    }

    fn own_module(&self, module: &str) -> Option<std::sync::Arc<str>> {
        let (files, folder) = (self.tree.files, path::join(&self.tree.root, "_states"));
        files.list(&folder).iter().filter(|name| name.ends_with(".py")).find_map(|name| {
            let file = path::join(&folder, name);
            let text = files.read(&file).ok()?;
            let alias = text.lines().find_map(|line| line.strip_prefix("__virtualname__"));
            let own = alias.and_then(|it| it.split(['"', '\'']).nth(1));
            (own.unwrap_or(name.trim_end_matches(".py")) == module)
                .then(|| self.has_read(&file))?;
            Some(text.clone())
        })
    }

    fn shipped(&self, module: &str) -> Option<bool> {
        let is_inert = |it: &str| it == module || (it.ends_with('_') && module.starts_with(it));
        match REACTING.split_whitespace().any(|it| it == module) {
            true => Some(true),
            false => INERT.split_whitespace().any(is_inert).then_some(false),
        }
    }
}
