//! The rules, one to a file, and the search for runs that prove what they suspect.
//!
//! A rule reads one run and says what it suspects, and under which guard. The [`Examiner`] steers
//! a replay towards that guard, and reports the finding only if the same rule sees it there too.
//!
//! This crate is internal to flushline, which re-exports what is public.

mod contracts;
mod edit;
mod effects;
mod examination;
mod examiner;
mod handlers;
pub mod invalid_file;
mod names;
mod pair;
mod project;
mod run;
pub mod settings;
mod states;
mod suspicion;
mod witness;
mod work;

use flushline_trace::Severity;

pub use contracts::{Census, Contract, language};
pub use examination::{Examination, Proven, Rank};
pub use examiner::{Examiner, Policy};
pub use pair::Half;
pub use project::{Project, Sources};
pub use states::Survey;
pub use suspicion::Cause;

use run::Run;
use suspicion::Suspicion;

/// A rule with its manual page. Each example is a bundle whose preamble says what it shows, and
/// has an `args:` line with the arguments of `flushline check`.
pub struct Rule {
    /// Permanent.
    pub name: &'static str,
    /// The levels that its findings can have, the worst first.
    pub levels: &'static [Severity],
    /// One sentence.
    pub summary: &'static str,
    /// Paragraphs of Markdown.
    pub explanation: &'static str,
    pub failing: &'static str,
    pub fixed: &'static str,
    /// Projects that come close to the fault, and about which the rule stays silent.
    pub near_misses: &'static [&'static str],
    check: fn(&Run<'_>) -> Vec<Suspicion>,
}

/// Every rule, in the order of the manual.
pub static RULES: &[&Rule] = &[
    &handlers::inherited_condition::RULE,
    &handlers::unknown_handler::RULE,
    &handlers::lost_notification::RULE,
    &handlers::lost_on_failure::RULE,
    &handlers::notify_never_fires::RULE,
    &handlers::misplaced_notify::RULE,
    &handlers::shadowed_handler::RULE,
    &handlers::handler_context::RULE,
    &handlers::failing_handler::RULE,
    &handlers::unused_handler::RULE,
    &handlers::relay_handler::RULE,
    &handlers::distant_flush::RULE,
    &handlers::release_dependent::RULE,
    &effects::use_before_flush::RULE,
    &effects::early_flush::RULE,
    &effects::handler_order::RULE,
    &effects::missing_notify::RULE,
    &effects::missing_daemon_reload::RULE,
    &effects::masked_unit::RULE,
    &invalid_file::RULE,
    &contracts::wait_before_network::RULE,
    &contracts::broken_contract::RULE,
    &states::unknown_requisite::RULE,
    &states::requisite_cycle::RULE,
    &states::watch_without_reaction::RULE,
    &states::unwatched_config::RULE,
    &states::cleanup_skipped_on_failure::RULE,
    &states::unknown_target::RULE,
];
