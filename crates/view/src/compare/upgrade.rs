//! What an upgrade of Ansible changes in a whole project. The serialised form is JSON format 1.

use std::collections::BTreeMap;
use std::sync::Arc;

use flushline_source::origin::Secret;
use flushline_trace::{Location, Note};
use serde::{Deserialize, Serialize};

use super::{ChangeKind, Failure, Shift, compare};
use crate::Timeline;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Upgrade {
    pub format: u32,
    pub before: String,
    pub after: String,
    /// How many playbooks and roles were compared.
    pub compared: usize,
    /// The entries whose runs are aborted, fail or have gaps, so that more may change in them.
    pub incomplete: Vec<String>,
    /// In the order of their releases.
    pub causes: Vec<UpgradeCause>,
    /// For each entry, the flags of its runs. They include what it takes to pass its assertions.
    #[serde(default)]
    pub arguments: BTreeMap<String, Vec<String>>,
    /// The files that were read, for `flushline::mask`.
    #[serde(skip)]
    pub files: Vec<Arc<str>>,
    #[serde(skip)]
    pub secrets: Vec<Secret>,
}

/// One change of Ansible, with all that it does to the project.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UpgradeCause {
    /// The first release on the way that behaves in the new way.
    pub release: String,
    /// What the releases differ in, if one known behaviour explains the effects.
    pub behaviour: Option<String>,
    /// Whether that release has the behaviour, or is the first to lack it.
    pub is_added: bool,
    pub effects: Vec<UpgradeEffect>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UpgradeEffect {
    #[serde(flatten)]
    pub at: Location,
    pub text: String,
    pub entries: Vec<String>,
}

/// Each handler, abort and failure in which two runs differ, and whether both runs are whole.
pub fn differences(before: &Timeline, after: &Timeline) -> (Vec<Note>, bool) {
    let diff = compare(("", before), ("", after));
    let changed = diff
        .handlers
        .iter()
        .filter(|it| it.changes.iter().any(|it| it.kind != ChangeKind::Unreached));
    let handlers = changed.filter_map(|handler| {
        let turns = handler.changes.iter().flat_map(|it| [&it.after, &it.before]).flatten();
        let at = handler.at.clone().or(turns.map(|it| it.notifier.at.clone()).next())?;
        Some(at.note(Shift::new(handler, before, after).sentence().to_string()))
    });
    let abort = match (&diff.before.error, &diff.after.error) {
        (old, Some(new)) if old.as_ref().is_none_or(|it| it.at != new.at) => {
            Some(new.at.note(format!("the run is aborted: {}", new.text)))
        }
        (Some(old), None) => {
            Some(old.at.note(format!("the run is no longer aborted: {}", old.text)))
        }
        _ => None,
    };
    let failures = diff.new_failures().map(|Failure { step, reason, .. }| {
        let reason = reason.map(|it| format!(": {it}")).unwrap_or_default();
        step.at.note(format!("'{}' fails{reason}", step.name))
    });
    (abort.into_iter().chain(failures).chain(handlers).collect(), diff.complete)
}
