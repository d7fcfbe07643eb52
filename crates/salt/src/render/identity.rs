//! What a deployment asks of its unknowns. Each must be the same in both revisions if its inputs
//! are, and another if they are not. What falls short of that leaves a gap.

use flushline_jinja::{Args, Evaluator, Unknown, Value, digest};
use flushline_source::{Location, path};
use flushline_trace::GapKind;

use super::{Context, location};
use crate::world::World;

/// How the evaluator labels an expression that it cannot follow. Only its line identifies it.
const UNFOLLOWED: &str = "(a value at ";
/// These modules read the pillar, or render files that may.
const READERS_OF_PILLAR: [&str; 6] = ["pillar", "config", "match", "defaults", "slsutil", "cp"];
const RANDOM_FUNCTIONS: [&str; 4] =
    ["random.get_str", "random.rand_int", "random.sample", "random.shuffle"];
const NO_PILLAR: &str = "the pillar is not known, so its look-ups take their defaults; give it with --pillar-root or --pillar, or say that there is none with --pillar '{}'";
const NO_GRAINS: &str = "the grains are not known, so their look-ups take their defaults; give them with --grains or --roster";

impl World<'_> {
    /// Whether a look-up of a deployment has done without data that the minion may have.
    pub(super) fn has_taken_default(&self) -> bool {
        self.has_gap(NO_PILLAR) || self.has_gap(NO_GRAINS)
    }

    fn has_gap(&self, text: &str) -> bool {
        self.notes.gaps.borrow().iter().any(|gap| gap.text == text)
    }

    /// Leaves a gap if a value or a condition with this label comes from such an expression.
    pub(crate) fn review_label(&self, label: &str, at: &Location) {
        if self.is_deploying() && label.contains(UNFOLLOWED) {
            let why = "an expression cannot be followed, so the plan cannot tell whether its value changes";
            self.missing_states(GapKind::UnknownValue, at, why);
        }
    }
}

impl Context<'_> {
    /// The result of a function that is not simulated.
    pub(super) fn unknown_result(
        &self,
        name: &str,
        args: &Args,
        evaluator: &Evaluator<'_>,
    ) -> Value {
        let result = Unknown::call(&format!("salt.{name}"), args);
        if !self.world.is_deploying() {
            return evaluator.admit(result);
        }
        if RANDOM_FUNCTIONS.contains(&name) && args.keyword("seed").is_none() {
            return evaluator.volatile(result, false);
        }
        let module = name.split('.').next().unwrap_or_default();
        let own = path::join(&self.world.tree.root, &format!("_modules/{module}.py"));
        let reads_pillar = READERS_OF_PILLAR.contains(&module)
            || self.tree.files.read(&own).is_ok_and(|code| code.contains("pillar"));
        let pillar = reads_pillar.then(|| self.whole_pillar());
        let addresses =
            args.all().into_iter().filter_map(|it| it.as_text()?.strip_prefix("salt://"));
        let files = addresses
            .filter_map(|it| self.world.tree.file(it))
            .inspect(|it| self.world.has_read(it));
        let texts: Vec<_> = files.map(|it| self.tree.files.read(&it).ok()).collect();
        if name == "defaults.get" {
            let why =
                "defaults.get is not followed, so the plan cannot tell whether its value changes";
            self.world.missing_states(GapKind::Unsupported, &location(&evaluator.place()), why);
        }
        // A given condition finds its call by the label, which stays as it is.
        evaluator.admit(result.depending_on((pillar, texts)))
    }

    /// The value of the pillar or the grains under a key that is unknown.
    pub(crate) fn unknown_member(&self, store: &str, key: &Value) -> Unknown {
        let owner = Value::from(self.minion.store(store).stand_in(&[]));
        let known = (store == "pillar").then(|| self.whole_pillar());
        Unknown::member(&owner, &self.revived(key)).depending_on(digest(known))
    }

    pub(super) fn whole_pillar(&self) -> Value {
        self.world.has_read_pillar(&[]);
        self.minion.pillar.whole()
    }

    /// A look-up takes its default, although the minion may have the key that `setting` stands for.
    pub(super) fn takes_default(&self, setting: &Unknown, evaluator: &Evaluator<'_>) {
        let advice = match setting.label().split(['.', '[']).next().unwrap_or_default() {
            "pillar" => NO_PILLAR,
            "grains" => NO_GRAINS,
            _ => return,
        };
        if self.world.is_deploying() && !self.world.has_gap(advice) {
            let at = location(&evaluator.place());
            self.world.missing_states(GapKind::UnknownValue, &at, advice);
        }
    }
}
