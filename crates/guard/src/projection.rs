//! Existential quantification: removes subjects from a guard.

use rustc_hash::FxHashMap;

use crate::{Guard, Logic, Subject};

impl Logic {
    /// The condition under which some values of the `free` subjects make `guard` hold.
    pub fn for_some(&self, guard: Guard, free: &dyn Fn(Subject) -> bool) -> Guard {
        self.project(guard, free, &mut FxHashMap::default())
    }

    fn project(
        &self,
        guard: Guard,
        free: &dyn Fn(Subject) -> bool,
        done: &mut FxHashMap<Guard, Guard>,
    ) -> Guard {
        let Some(node) = self.node(guard) else { return guard };
        if let Some(known) = done.get(&guard) {
            return *known;
        }
        let is_free = free(node.subject);
        let mut children: Vec<Guard> = node.children().collect();
        children.sort();
        children.dedup();
        let ways = children.into_iter().map(|child| {
            let rest = self.project(child, free, done);
            let question = node.map(|other| (is_free || other == child).into());
            let leads_there = self.diagram.borrow_mut().intern(question);
            self.and(leads_there, rest)
        });
        let projected = self.any(ways);
        done.insert(guard, projected);
        projected
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_free_subject_takes_whichever_answer_helps() {
        let logic = Logic::default();
        let [a, host, b] = ["a", "host", "b"].map(|label| logic.fresh(label));
        let is_host = |subject| &*logic.label(subject) == "host";
        let either = logic.or(logic.and(host, a), logic.without(b, host));
        assert_eq!(logic.for_some(either, &is_host), logic.or(a, b));
        assert_eq!(logic.for_some(logic.and(a, b), &is_host), logic.and(a, b));
        assert_eq!(logic.for_some(host, &is_host), Guard::ALWAYS);
    }
}
