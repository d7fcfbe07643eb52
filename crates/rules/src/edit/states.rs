//! Fixes for Salt's states. An SLS file is a template, so it may not be YAML until it is rendered.

use flushline_source::Location;
use flushline_source::yaml::change::{Action, Change, Path, Value};
use flushline_source::yaml::{Form, Style, quote};
use flushline_trace::{Edit, Fix};

use crate::Project;

/// Puts a requisite on the state `module: id` before the first argument of the state at `state`.
pub(crate) fn add_requisite(
    project: &Project<'_>,
    state: &Location,
    keyword: &str,
    (module, id): (&str, &str),
) -> Option<Fix> {
    let (text, title) = (project.files.read(&state.file).ok()?, format!("add {keyword}"));
    let has_jinja_statements = text.contains("{%") || text.contains("{#");
    let Some(file) = project.yaml(&state.file).filter(|_| !has_jinja_statements) else {
        // The arguments start under the state's ID, or under its function.
        let mut lines = (1..).zip(text.lines()).skip(state.line as usize).take(2);
        let (line, first) = lines.find(|(_, line)| line.trim_start().starts_with("- "))?;
        let margin = &first[..first.find('-')?];
        let lines = vec![
            format!("{margin}- {keyword}:"),
            format!("{margin}  - {module}: {}", quote(id, Style::Block)),
        ];
        let edit = Edit { at: Location { line, ..state.clone() }, removed: 0, lines };
        return Some(
            Fix::new(title, vec![edit])
                .for_review("the file is a Jinja template, so the edit cannot be verified as YAML"),
        );
    };
    let lines = &file.document.lines;
    let declaration = file
        .document
        .root
        .members()
        .iter()
        .find(|entry| lines.lines_of(&entry.span).contains(&state.line))?;
    let call = match declaration.value.members() {
        [only] => only,
        calls => calls.iter().find(|call| lines.line_at(call.span.start) == state.line)?,
    };
    matches!(call.value.form, Form::List(..)).then_some(())?;
    let entry = |key: &str, value| Value::Map(vec![(key.to_owned(), value)]);
    let requisite = entry(keyword, Value::List(vec![entry(module, id.into())]));
    let path = Path::default().key(declaration.key_text()?).key(call.key_text()?).index(0);
    file.fix(title, vec![Change { path, action: Action::InsertBefore(requisite) }])
}
