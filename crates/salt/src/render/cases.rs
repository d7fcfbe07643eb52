//! Renders a file template once for each way through its undecided branches.

use flushline_guard::Guard;
use flushline_jinja::{Template, Value};
use flushline_source::Location;

use super::{Context, Fault};
use crate::tree::Sls;

/// Independent branches multiply, so this allows for six of them.
const MAX_CASES: usize = 64;

pub(crate) struct Cases {
    /// Each text has placeholders. The guards exclude each other.
    pub(crate) rendered: Vec<(Guard, Result<String, Fault>)>,
    /// The guard of the cases that are past the limit.
    pub(crate) unexplored: Guard,
}

impl Context<'_> {
    pub(crate) fn render_cases(&self, template: &Template, file: &Sls, variables: &Value) -> Cases {
        let (world, logic) = (self.world, &self.world.logic);
        let context = Context { sls: Some(file), variables: Some(variables), ..*self };
        let (premises, start) = (logic.premises(), Location::new(&*file.file, 1));
        // Jinja drops the last line break, and Salt puts it back.
        let ending = if template.source().ends_with('\n') { "\n" } else { "" };
        let (mut rendered, mut rest) = (Vec::new(), premises);
        while !rest.is_never() && rendered.len() < MAX_CASES && !world.is_exhausted(&start) {
            logic.replace_premises(rest);
            let text = context.print(template).map(|it| it.text + ending);
            // Each choice has become a premise, so the premises now describe this case.
            let case = logic.replace_premises(premises);
            for choice in world.choices.made.take() {
                world.review_label(&logic.describe(choice.taken).unwrap_or_default(), &choice.at);
            }
            rendered.push((logic.decide(case), text));
            rest = logic.without(rest, case);
        }
        if let Some(at) = world.choices.default_entry_at.take() {
            world.renders_only(crate::choices::OTHER_PLATFORM, &at);
        }
        Cases { rendered, unexplored: logic.decide(rest) }
    }
}
