//! The rules, one to a file, and the search for runs that prove what they suspect.
//!
//! A rule reads one run and says what it suspects, and under which guard. The [`Analyzer`] steers
//! a replay towards that guard, and reports the finding only if the same rule sees it there too.
//!
//! This crate is internal to flushline, which re-exports what is public.

mod analysis;
mod analyzer;
mod candidate;
mod contracts;
mod edit;
mod effects;
mod names;
mod pair;
mod project;
mod rules;
mod run;
pub mod settings;
mod states;
mod witness;
mod work;

use flushline_trace::{EngineKind, Severity};

pub use analysis::{Analysis, Proven, Rank};
pub use analyzer::{Analyzer, Policy};
pub use candidate::Cause;
pub use contracts::{Contract, ContractCoverage, language};
pub use pair::PairedWorker;
pub use project::{Project, Sources};
pub use rules::RULES;
pub use rules::invalid_file::{RULE as INVALID_FILE, finding as invalid_file};
pub use states::StateTree;

use candidate::Candidate;
use run::Run;

/// A rule with its manual page. Each example is a bundle whose preamble says what it shows, and
/// has an `args:` line with the arguments of `flushline check`.
pub struct Rule {
    /// Permanent.
    pub name: &'static str,
    /// The levels that its findings can have, the worst first.
    pub levels: &'static [Severity],
    /// The engines whose runs it is applied to.
    pub engines: &'static [EngineKind],
    /// One sentence.
    pub summary: &'static str,
    /// Paragraphs of Markdown.
    pub explanation: &'static str,
    pub failing: &'static str,
    pub fixed: &'static str,
    /// Projects that come close to the fault, and about which the rule stays silent.
    pub near_misses: &'static [&'static str],
    check: fn(&Run<'_>) -> Vec<Candidate>,
}
