//! A run's verdict on services. Text, JSON and drawings all show this same verdict.

use std::sync::Arc;

use flushline_source::Location;
use serde::{Deserialize, Serialize};

use crate::{Event, EventId, Trace};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Services {
    pub verdict: ServiceVerdict,
    /// Why an all-clear cannot be given, apart from the units in [`Trace::stale`].
    pub doubts: Vec<Doubt>,
}

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ServiceVerdict {
    /// The whole run was followed, and it acts on no service.
    Untouched,
    /// The whole run was followed, and every service has loaded its changes.
    UpToDate,
    /// No service is known to be stale, but there are doubts.
    #[default]
    Unproven,
    /// A service is stale, or is stale under some condition.
    Stale,
}

impl ServiceVerdict {
    /// Whether it is proven that no service is left stale.
    pub fn is_all_clear(self) -> bool {
        self <= Self::UpToDate
    }
}

/// One reason why it is not known whether a service is left stale.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Doubt {
    pub kind: DoubtKind,
    /// Absent if it is about the whole run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<Arc<str>>,
    /// The unit, or for [`DoubtKind::HandlerNotRun`] the handler.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<Arc<str>>,
    /// The step that causes the doubt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub event: Option<EventId>,
    #[serde(flatten)]
    pub at: Location,
    /// The undecided condition under which it arises.
    #[serde(rename = "if")]
    pub guard: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DoubtKind {
    /// The engine aborts the run.
    Aborted,
    /// The simulation stopped at a limit.
    Limit,
    /// A gap hides tasks or handlers.
    MissingTasks,
    /// A play has no host.
    NoHosts,
    /// A change notified a handler that was then skipped, failed, lost or not found.
    HandlerNotRun,
    /// A command, script or module whose effect is not known may be the restart.
    OpaqueStep,
    /// A restart names a unit that is not known in full.
    UnknownUnit,
    /// A change asked for a restart, and the unit was only reloaded.
    OnlyReloaded,
    /// A change notified a handler that only starts the unit.
    OnlyStarted,
    /// A package was installed, and its scripts may have restarted the unit.
    PackageScripts,
    /// A unit's file was written, but nothing in the run starts or restarts the unit.
    NeverRestarted,
    /// A file in the unit's own folder was written, and the unit may read it only at its start.
    OwnFolder,
    /// A role writes settings or a program, notifies nothing, and does not restart its own unit.
    UnknownReader,
    /// A file that the unit reads was deleted, and no restart or reload follows.
    DeletedFile,
    /// The unit's package may have been upgraded, and no restart follows.
    Upgraded,
    /// A task changes a file, and delegation puts the change and its handler on different hosts.
    Delegated,
    /// A unit is started while it may be masked.
    Masked,
    /// The condition under which a unit is stale grew too large to follow.
    TooComplex,
    /// An earlier run may have left the unit stale.
    EarlierRun,
}

impl DoubtKind {
    /// Whether a part of the run itself is missing.
    pub fn cuts_run_short(self) -> bool {
        self <= Self::NoHosts
    }
}

impl Doubt {
    #[doc(hidden)]
    pub fn about_run(kind: DoubtKind, at: &Location) -> Self {
        Self { kind, host: None, name: None, event: None, at: at.clone(), guard: None }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn on_host(self, host: Arc<str>, name: Option<Arc<str>>) -> Self {
        Self { host: Some(host), name, ..self }
    }
}

impl Trace {
    /// The verdict on the services of one host, or of all.
    pub fn service_verdict(&self, host: Option<&str>) -> ServiceVerdict {
        let is_meant = |it: Option<&str>| host.is_none() || it.is_none() || it == host;
        let acts_on_unit = |event: &Event| {
            is_meant(event.host.as_deref())
                && (!event.units.is_empty() || event.effects.iter().any(|it| it.effect.renews()))
        };
        if self.stale.iter().any(|it| is_meant(Some(&it.host))) {
            ServiceVerdict::Stale
        } else if self.services.doubts.iter().any(|it| is_meant(it.host.as_deref())) {
            ServiceVerdict::Unproven
        } else if self.events.iter().any(acts_on_unit) {
            ServiceVerdict::UpToDate
        } else {
            ServiceVerdict::Untouched
        }
    }
}
