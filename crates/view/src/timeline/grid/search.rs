//! Text search over the steps.

use flushline_trace::EventKind;

use crate::{StepId, Timeline};

impl Timeline {
    /// The steps that have every word of the query, in any case, in their name, role, module or
    /// file, or in a name that they notify.
    pub fn search(&self, query: &str) -> Vec<StepId> {
        let query = query.to_lowercase();
        let words: Vec<_> = query.split_whitespace().collect();
        if words.is_empty() {
            return Vec::new();
        }
        let matches = |id: &StepId| {
            let text = self.searchable(*id);
            words.iter().all(|word| text.contains(word))
        };
        self.step_ids().filter(|id| self.has_row(*id)).filter(matches).collect()
    }

    fn searchable(&self, id: StepId) -> String {
        let step = self.step(id);
        let module = self.results(id).next().and_then(|event| event.module.as_deref());
        let notifies = self.events(id).filter(|(_, event)| event.kind == EventKind::Notify);
        let mut parts = vec![&*step.title, &step.at.file];
        parts.extend(step.role.as_deref().into_iter().chain(module));
        parts.extend(notifies.map(|(_, event)| &*event.name));
        parts.dedup();
        parts.join(" ").to_lowercase()
    }
}
