//! A step's name as a narrow column shows it.

use flushline_trace::EventKind;

use crate::{StepId, Timeline};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Title<'a> {
    /// "handler", or the last part of the role's name.
    pub owner: Option<&'a str>,
    pub name: &'a str,
}

impl Timeline {
    pub fn short_title(&self, id: StepId) -> Title<'_> {
        let step = self.step(id);
        let role = step.role.as_deref().and_then(|role| role.rsplit(['/', '.']).next());
        match step.kind {
            EventKind::Play | EventKind::Flush => Title { owner: None, name: &step.title },
            _ if step.in_handler => Title { owner: Some("handler"), name: &step.title },
            _ => Title { owner: role, name: without_prefix(&step.title, role.unwrap_or_default()) },
        }
    }
}

/// Many projects name tasks `role | what it does`, and the role is shown already.
fn without_prefix<'a>(name: &'a str, role: &str) -> &'a str {
    let letters = |text: &str| text.replace(['-', '_', ' '], "").to_ascii_lowercase();
    match name.split_once(" | ") {
        Some((prefix, rest)) if letters(prefix) == letters(role) && !rest.trim().is_empty() => rest,
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::without_prefix;

    #[test]
    fn only_a_prefix_that_repeats_the_role_is_dropped() {
        assert_eq!(without_prefix("Cri_O | Install", "cri-o"), "Install");
        assert_eq!(without_prefix("Backup | Install", "etcd"), "Backup | Install");
    }
}
