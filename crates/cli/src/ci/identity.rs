//! Names a finding in a way that outlasts edits above it.

use flushline::Files;
use flushline::check::Finding;
use serde::{Deserialize, Serialize};

use super::Origin;

/// Baselines store it, and fingerprints are made of it, so nothing here may change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Identity {
    pub file: String,
    pub rule: String,
    pub name: String,
    /// A digest of the words on the finding's line. The line itself could hold a secret.
    pub task: String,
}

impl Identity {
    pub(super) fn of(finding: &Finding, files: &dyn Files, origin: &Origin<'_>) -> Self {
        let text = files.read(&finding.at.file).unwrap_or_default();
        let line = text.lines().nth(finding.at.line.saturating_sub(1) as usize);
        let code = line.and_then(|line| line.split(" #").next()).unwrap_or_default();
        let words = code.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
        Self {
            file: origin.spell(&finding.at.file),
            rule: finding.rule.clone(),
            name: finding.name.to_string(),
            task: format!("{:08x}", digest(words) >> 32),
        }
    }

    pub(super) fn fingerprint(&self) -> String {
        let parts = [&self.file, &self.rule, &self.name, &self.task];
        format!("{:016x}", digest(parts.into_iter().map(String::as_str)))
    }
}

/// FNV-1a, which unlike the standard library's hash is the same in every release.
fn digest<'a>(parts: impl Iterator<Item = &'a str>) -> u64 {
    let bytes = parts.flat_map(|part| part.bytes().chain([0]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}
