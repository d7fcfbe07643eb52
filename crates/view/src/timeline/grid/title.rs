//! A step's name as a narrow column shows it.

use std::borrow::Cow;

use flushline_source::words::unqualified;
use flushline_trace::EventKind;

use crate::{StepId, Timeline};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Title<'a> {
    /// "handler", or the last part of the role's name.
    pub owner: Option<&'a str>,
    pub name: Cow<'a, str>,
}

impl Timeline {
    /// The label of a flush's line.
    pub fn flush_caption(&self, id: StepId) -> String {
        let skipped = if self.is_skipped(id) { " skipped" } else { "" };
        format!("Flush{skipped}{}", if self.step(id).undecided { "?" } else { "" })
    }

    pub fn short_title(&self, id: StepId) -> Title<'_> {
        let step = self.step(id);
        let (title, role) = (&*step.title, step.role.as_deref().map(unqualified));
        let (owner, name) = match (step.kind, title.split_once(": ")) {
            (EventKind::Play | EventKind::Flush, _) => (None, title.into()),
            (EventKind::Import, Some((keyword, target))) => {
                (role, format!("{keyword}: {}", unqualified(target)).into())
            }
            (EventKind::Lost, _) => {
                let handler = self.results(id).next().map_or("", |loss| &loss.name);
                (None, format!("{title}: {handler}").into())
            }
            _ if step.in_handler => (Some(self.trace().terms().handler), title.into()),
            _ => (role, without_prefix(title, role.unwrap_or_default()).into()),
        };
        Title { owner, name }
    }
}

/// Strips the role from a task name such as `role | what it does`, because it is shown already.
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
