//! What each engine calls the parts of a run.

use crate::{EngineKind, Trace};

/// Nouns in the singular, as they stand inside a sentence.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    pub play: &'static str,
    pub task: &'static str,
    pub handler: &'static str,
    pub role: &'static str,
    pub host: &'static str,
    /// What happens to a handler when a task changes, as in "it is notified".
    pub notified: &'static str,
    pub notifies: &'static str,
    pub notification: &'static str,
    /// Why the hosts of a run are made up.
    pub no_inventory: &'static str,
}

impl Terms {
    pub const ANSIBLE: Self = Self {
        play: "play",
        task: "task",
        handler: "handler",
        role: "role",
        host: "host",
        notified: "notified",
        notifies: "notifies",
        notification: "notification",
        no_inventory: "no inventory, so one host stands in for all",
    };
    pub const SALT: Self = Self {
        play: "run",
        task: "state",
        handler: "reaction",
        role: "SLS file",
        host: "host",
        notified: "triggered",
        notifies: "triggers",
        notification: "trigger",
        no_inventory: "no roster, and no step has a target",
    };

    /// The JSON field `words`: each of Ansible's terms that differs, and the term to show instead.
    pub fn pairs(self) -> Vec<Vec<String>> {
        let list = |it: Self| [it.play, it.task, it.handler, it.role, it.no_inventory, it.host];
        let pairs =
            list(Self::ANSIBLE).into_iter().zip(list(self)).filter(|(usual, own)| usual != own);
        pairs.map(|(usual, own)| vec![usual.to_owned(), own.to_owned()]).collect()
    }
}

impl Trace {
    pub fn engine_kind(&self) -> EngineKind {
        match &*self.engine.name {
            EngineKind::SALT_NAME => EngineKind::Salt,
            _ => EngineKind::Ansible,
        }
    }

    pub fn terms(&self) -> Terms {
        match self.engine_kind() {
            EngineKind::Ansible => Terms::ANSIBLE,
            EngineKind::Salt if self.stand_in => Terms { host: "stand-in host", ..Terms::SALT },
            EngineKind::Salt => Terms::SALT,
        }
    }
}
