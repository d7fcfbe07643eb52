//! The rules, one to a file, and the search for runs that prove what they suspect.
//!
//! This crate is internal to flushline, which re-exports what is public.

use flushline_trace::Severity;

/// A rule with its manual page. Each example is a bundle whose preamble says what it shows, and
/// has an `args:` line with the arguments of `flushline check`.
#[non_exhaustive]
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
}

/// Every rule, in the order of the manual.
pub static RULES: &[&Rule] = &[];
