//! The `include_vars` action.

use flushline_guard::Guard;
use flushline_jinja::python::Pattern;
use flushline_jinja::{Error, Evaluator, Result, Value};
use flushline_source::path;

use super::report::Report;
use super::{Effect, Executor};
use crate::syntax::Vars;
use crate::vars::{FactLevel, Variables};

const MAX_FOLDER_DEPTH: i64 = 16;

impl Executor<'_> {
    pub(super) fn include_vars(
        &self,
        args: &Vars,
        variables: &Variables<'_>,
        evaluator: &Evaluator<'_>,
    ) -> Result<Report> {
        let (world, logic) = (self.world, evaluator.logic);
        let arg = |name| args.get(name).map(|var| &var.value);
        let Some(name) = arg("dir").or(arg("file")).or(arg("_raw_params")) else {
            return Ok(Report::failure("include_vars needs a file or a dir"));
        };
        let places = variables.search("vars").possible(name, evaluator).unwrap_or_default();
        if places.is_empty() {
            let why = world.describe_missing("vars file", name);
            if world.is_certainly_missing(name) && evaluator.care().is_always() {
                return Ok(Report::failure(why));
            }
            world.missing_variables(self.task.syntax.at.note(why));
        }
        let mut report = Report::default();
        let mut loaded = Vec::new();
        for (guard, place) in places {
            let mut vars = Vars::default();
            let mut files = Vec::new();
            self.collect_files(&place, args, 1, &mut files);
            for file in &files {
                let read = world.vars_file(file).map_err(|note| Error::failed(note.to_string()));
                match read {
                    Ok(read) => vars.extend(&read),
                    Err(error) if guard.is_always() && evaluator.care().is_always() => {
                        return Ok(Report::failure(error));
                    }
                    Err(error) => {
                        world.missing_variables(self.task.syntax.at.note(error.to_string()))
                    }
                }
            }
            if let Some(name) = arg("name").and_then(Value::as_text) {
                let whole = std::mem::take(&mut vars).to_value();
                vars.set(name, whole, Some(self.task.syntax.at.clone()));
            }
            let (when, delegate) = (logic.and(evaluator.care(), guard), self.delegate(evaluator));
            report.effects.extend(vars.iter().map(|(name, var)| {
                let (name, var, delegate) = (name.clone(), var.clone(), delegate.clone());
                (when, Effect::Set { level: FactLevel::Included, name, var, delegate })
            }));
            loaded.push((guard, vars.to_value()));
        }
        if loaded.iter().all(|entry| entry.0 == Guard::ALWAYS) {
            report.fields.extend(loaded.pop().map(|entry| ("ansible_facts", entry.1)));
        }
        Ok(report)
    }

    /// The file at `place`, or those under it that the arguments let through.
    fn collect_files(&self, place: &str, args: &Vars, depth: i64, found: &mut Vec<String>) {
        let files = self.world.project.files;
        if !files.is_folder(place) {
            return found.push(place.to_owned());
        }
        let list = |name| {
            args.get(name).map(|var| var.value.clone()).map(|value| match value {
                Value::List(items) => items.to_vec(),
                one => vec![one],
            })
        };
        let any_finds = |patterns: Vec<Value>, suffix: &str, name: &str| {
            let compiled = patterns.iter().filter_map(|it| {
                Pattern::new(&format!("{}{suffix}", it.as_text()?), false, false).ok()
            });
            compiled
                .into_iter()
                .any(|pattern| pattern.matches(name).is_ok_and(|found| !found.is_empty()))
        };
        let endings =
            list("extensions").unwrap_or_else(|| ["yml", "yaml", "json"].map(Value::from).into());
        let deepest =
            args.get("depth").and_then(|var| var.value.int().ok()).filter(|depth| *depth > 0);
        let (folders, names): (Vec<_>, Vec<_>) =
            files.list(place).into_iter().partition(|it| files.is_folder(&path::join(place, it)));
        let role_main =
            self.task.parent.role().map(|role| path::join(&role.folder, "vars/main.yml"));
        for name in names {
            let file = path::join(place, &name);
            if endings.iter().any(|ending| ending.as_text() == path::extension(&name).get(1..))
                && list("files_matching").is_none_or(|patterns| any_finds(patterns, "", &name))
                && !any_finds(list("ignore_files").unwrap_or_default(), "$", &name)
                && role_main.as_ref() != Some(&file)
            {
                found.push(file);
            }
        }
        if depth < deepest.unwrap_or(MAX_FOLDER_DEPTH).min(MAX_FOLDER_DEPTH) {
            folders.iter().for_each(|name| {
                self.collect_files(&path::join(place, name), args, depth + 1, found)
            });
        }
    }
}
