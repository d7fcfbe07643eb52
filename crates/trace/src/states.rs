//! Salt states and their requisites, as the rules see them before anything runs.

use std::sync::Arc;

use flushline_guard::Guard;
use flushline_source::Location;
use strum::EnumString;

use crate::{EventId, GuardedEffect, Scenario};

/// Empty for an engine that has no states.
#[derive(Default)]
pub struct StateGraphs {
    /// The entry's own first, and then one for each run on a minion.
    pub graphs: Vec<StateGraph>,
    pub grains: Vec<GrainValue>,
    /// The folder that names of files start from.
    pub root: Arc<str>,
    /// Whether an unknown target or a cycle makes Salt reject the whole run.
    pub refuses_faults: bool,
    /// The scenario with `--pillar` and `--grains` in place of `--given`, if that is possible.
    pub literal: Option<Scenario>,
    /// One for each given condition of the scenario.
    pub givens: Vec<GivenSubject>,
}

/// What a given condition is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GivenSubject {
    /// What a function returns, or a value that is too long to name.
    FunctionResult,
    MinionId,
    /// The value of a grain, such as the architecture, that names neither minion nor platform.
    TableKey,
    Other,
}

/// The states of one run on one host, in the order written.
#[derive(Default)]
pub struct StateGraph {
    pub states: Vec<StateNode>,
    /// The SLS files that were loaded.
    pub files: Vec<Arc<str>>,
    pub links: Vec<Link>,
    pub unresolved_targets: Vec<UnresolvedTarget>,
    /// Each is the links of one cycle, in order.
    pub cycles: Vec<Vec<usize>>,
    /// Some states could not be read.
    pub is_partial: bool,
}

pub struct StateNode {
    pub id: Arc<str>,
    pub name: Arc<str>,
    pub sls: Arc<str>,
    pub module: Arc<str>,
    pub function: Arc<str>,
    pub at: Location,
    /// The condition under which the top file applies it.
    pub present: Guard,
    /// Whether its module has a `mod_watch`, if that is known.
    pub can_react: Option<bool>,
    /// It has `unless`, `onlyif` or `creates`.
    pub is_gated: bool,
    pub fails_hard: bool,
    pub host_effects: Vec<GuardedEffect>,
    /// What its `mod_watch` does.
    pub reaction: Vec<GuardedEffect>,
    /// Its first result.
    pub event: Option<EventId>,
}

/// One state's requisite on another.
#[derive(Clone)]
pub struct Link {
    pub holder: usize,
    pub target: usize,
    pub requisite: Requisite,
    pub mention: Mention,
}

/// A target as it is written.
#[derive(Clone)]
pub struct Mention {
    /// Such as `watch_in` or `extend`.
    pub keyword: Arc<str>,
    /// The line of the keyword.
    pub keyword_at: Location,
    /// A module, or `sls`.
    pub module: Option<Arc<str>>,
    pub text: Arc<str>,
    pub at: Location,
}

/// A target that certainly matches nothing.
#[derive(Clone)]
pub struct UnresolvedTarget {
    /// The ID of the state that it is written in.
    pub owner: Arc<str>,
    pub mention: Mention,
    pub present: Guard,
    pub consequence: Consequence,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Consequence {
    RunIsRefused,
    StateFails,
    /// A failed result at the end of the run.
    ListenerFails,
    Dropped,
}

/// Ordered by rank. The rank decides which dependent's `order` moves a state forward.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Requisite {
    Onfail,
    OnfailAny,
    OnfailAll,
    Require,
    RequireAny,
    Onchanges,
    OnchangesAny,
    Watch,
    WatchAny,
    Prereq,
    Listen,
}

/// A grain value that a target matches on, or that a minion has.
#[derive(Clone)]
pub struct GrainValue {
    pub key: Arc<str>,
    pub value: Arc<str>,
    pub at: Location,
    /// The step that contains it, or `at` if there is none.
    pub owner: Location,
    /// A target asks for it. Otherwise a minion has it, or is given it.
    pub is_asked: bool,
    /// Any value that starts with it will do.
    pub is_prefix: bool,
}

impl Requisite {
    pub fn is_watch(self) -> bool {
        matches!(self, Self::Watch | Self::WatchAny)
    }

    pub fn is_onchanges(self) -> bool {
        matches!(self, Self::Onchanges | Self::OnchangesAny)
    }

    pub fn is_onfail(self) -> bool {
        matches!(self, Self::Onfail | Self::OnfailAny | Self::OnfailAll)
    }

    /// Whether a change of the target should trigger the state that has the requisite.
    pub fn follows_changes(self) -> bool {
        self.is_watch() || self.is_onchanges() || self == Self::Listen
    }
}

impl std::fmt::Display for Mention {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.module {
            Some(module) => write!(f, "{module}: {}", self.text),
            None => f.write_str(&self.text),
        }
    }
}
