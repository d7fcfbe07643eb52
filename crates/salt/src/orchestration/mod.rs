//! The minions of an orchestration, and what its steps do on them.

mod fleet;
mod step;

pub(crate) use fleet::{Fleet, note_grains};
pub(crate) use step::{Visit, target_of};

use crate::compile::Plan;

pub(crate) const MASTER: &str = "master";

impl Plan {
    pub(crate) fn is_orchestration(&self) -> bool {
        self.states.iter().any(|state| &*state.module == "salt")
    }
}
