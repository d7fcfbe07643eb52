//! The `include_vars` action.

use std::sync::Arc;

use flushline_guard::Guard;
use flushline_jinja::{Error, Evaluator, Result, Value};
use flushline_source::path;
use flushline_trace::{Gap, GapKind};
use indexmap::IndexMap;

use super::report::Report;
use super::{Effect, Execution, Executor};
use crate::compile::Sought;
use crate::folders::Walk;
use crate::plugins::regex_finds;
use crate::syntax::{Var, Vars, one_or_many};
use crate::vars::{FactLevel, Variables};

impl Executor<'_> {
    pub(super) fn include_vars(
        &self,
        args: &Vars,
        variables: &Variables<'_>,
        evaluator: &Evaluator<'_>,
    ) -> Result<Report> {
        let (world, logic) = (self.world, evaluator.logic);
        let arg = |name| args.value(name);
        let Some(name) = arg("dir").or(arg("file")).or(arg("_raw_params")) else {
            return Ok(Report::failure("include_vars needs a file or a dir"));
        };
        let places = variables.search("vars").possible(name, evaluator).unwrap_or_default();
        if places.is_empty() {
            let gap = world.not_found(Sought::Variables, name, &self.task.syntax.at);
            if world.is_certainly_missing(name) && evaluator.care().is_always() {
                return Ok(Report::failure(gap.text));
            }
            world.gaps.missing_variables(gap);
        }
        if self.deployment().is_some() && !places.is_empty() {
            let is_missing =
                logic.without(evaluator.care(), logic.any(places.iter().map(|it| it.0)));
            world.may_fail(is_missing, || Error::failed("the file of variables does not exist"));
        }
        let mut report = Report::default();
        let mut loaded = Vec::new();
        for (guard, place) in places {
            let mut vars = Vars::default();
            for file in &self.files_at(&place, args) {
                let read = world.vars_file(file).map_err(|note| Error::failed(note.to_string()));
                match read {
                    Ok(read) => vars.extend(&read),
                    Err(error) if guard.is_always() && evaluator.care().is_always() => {
                        return Ok(Report::failure(error));
                    }
                    Err(error) => {
                        let note = self.task.syntax.at.note(error.to_string());
                        world.gaps.missing_variables(Gap::new(GapKind::InvalidFile, note));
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

    /// The files that an `include_vars` has chosen between, each with when it is loaded.
    pub(crate) fn variable_files(&self, execution: &Execution) -> Vec<(Arc<str>, Guard)> {
        let syntax = &self.task.syntax;
        let is_chosen = syntax.repeat.is_some() || syntax.argument_values().any(Value::is_deferred);
        if &*syntax.module != "include_vars" || !is_chosen {
            return Vec::new();
        }
        let mut files = IndexMap::new();
        for (guard, effect) in &execution.effects {
            if let Effect::Set { var: Var { at: Some(at), .. }, .. } = effect {
                files.entry(at.file.clone()).or_insert(*guard);
            }
        }
        files.into_iter().collect()
    }

    /// The file at `place`, or those under it that the arguments let through.
    fn files_at(&self, place: &str, args: &Vars) -> Vec<String> {
        let project = self.world.project;
        if !project.files.is_folder(place) {
            return vec![place.to_owned()];
        }
        let list = |name| args.value(name).map(one_or_many);
        let any_finds = |patterns: &[Value], suffix: &str, name: &str| {
            let mut patterns = patterns.iter().filter_map(Value::as_text);
            patterns.any(|pattern| regex_finds(&format!("{pattern}{suffix}"), name))
        };
        let usual_endings = ["yml", "yaml", "json"].map(Value::from);
        let endings = list("extensions").unwrap_or(&usual_endings);
        let deepest = args.value("depth").and_then(|it| it.int().ok()).filter(|depth| *depth > 0);
        let takes = |name: &str, is_folder, depth: usize| match is_folder {
            true => deepest.is_none_or(|deepest| (depth as i64) < deepest),
            false => {
                endings.iter().any(|ending| ending.as_text() == path::extension(name).get(1..))
                    && list("files_matching").is_none_or(|patterns| any_finds(patterns, "", name))
                    && !any_finds(list("ignore_files").unwrap_or_default(), "$", name)
            }
        };
        let role_main =
            self.task.parent.role().map(|role| path::join(&role.folder, "vars/main.yml"));
        let mut found = Walk { takes: &takes, has_files_first: true }.files_under(project, place);
        found.retain(|file| role_main.as_ref() != Some(file));
        found
    }
}
