//! Warns of an extra variable that no file mentions, because its name is probably misspelt.

use flushline_ansible::extra_var_names;
use flushline_source::Files;
use flushline_source::words::names_in;
use flushline_trace::{EngineKind, Scenario, Trace, Warning};

use crate::entries::files_under;

pub(crate) fn warn(files: &dyn Files, scenario: &Scenario, trace: &mut Trace) {
    // A part that was not read may use any variable.
    if trace.engine_kind() != EngineKind::Ansible || !trace.gaps.is_empty() {
        return;
    }
    let named = |argument| {
        extra_var_names(String::as_str(argument)).into_iter().map(move |name| (name, argument))
    };
    let mut unused: Vec<(String, &String)> = scenario.extra_vars.iter().flat_map(named).collect();
    unused.retain(|(name, _)| {
        let mentions =
            scenario.extra_vars.iter().flat_map(|it| names_in(it)).filter(|it| it == name);
        !name.starts_with("ansible_") && mentions.count() == 1
    });
    // Templates are not among the files that a run reads, so the whole project comes next.
    let read = trace.files.iter().map(|it| it.to_string());
    let others = std::iter::once_with(|| files_under(files, "")).flatten();
    let mut texts = read.chain(others).filter_map(|file| files.read(&file).ok());
    while !unused.is_empty()
        && let Some(text) = texts.next()
    {
        unused.retain(|(name, _)| !text.contains(name) || !names_in(&text).any(|it| it == name));
    }
    drop(texts);
    for (name, argument) in unused {
        trace.warn(Warning::UnusedVariable { name, argument: argument.clone() });
    }
}
