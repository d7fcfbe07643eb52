//! Lists the variables that a task depends on, so that a plan can name the edited one.

use std::rc::Rc;

use flushline_jinja::{Evaluator, Value};
use flushline_state::Read;
use rustc_hash::FxHashSet;

use crate::task::names_in_value;
use crate::vars::Variables;

/// Real tasks reach a few hundred variables. The list only explains a change, so it may be cut.
const MAX_VARIABLES: usize = 2_000;

/// These variables, and those that their definitions mention. The nearest come first.
pub(crate) fn variables_behind(
    names: impl Iterator<Item = Rc<str>>,
    variables: &Variables<'_>,
    evaluator: &Evaluator<'_>,
) -> Vec<Read> {
    let (mut reads, mut seen) = (Vec::<Read>::new(), FxHashSet::default());
    let mut add = |reads: &mut Vec<Read>, name: Rc<str>, through: Option<usize>| {
        if reads.len() < MAX_VARIABLES && seen.insert(name.clone()) {
            let written = evaluator.as_written(&name).unwrap_or_else(|_| Value::undefined(&name));
            let (level, at) = variables.origin(&name, evaluator.care()).unwrap_or_default();
            let is_local = level == "the task";
            reads.push(Read { name, written, at, through, is_local });
        }
    };
    names.for_each(|name| add(&mut reads, name, None));
    let mut next = 0;
    while let Some(read) = reads.get(next) {
        names_in_value(&read.written).into_iter().for_each(|it| add(&mut reads, it, Some(next)));
        next += 1;
    }
    reads
}
