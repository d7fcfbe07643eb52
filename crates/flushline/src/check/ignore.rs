//! `# flushline: ignore[rule]`.

use crate::{Files, Location};

/// Whether a comment on the task that starts at `at` silences this rule.
pub(super) fn is_ignored(_files: &dyn Files, _at: &Location, _rule: &str) -> bool {
    false
}
