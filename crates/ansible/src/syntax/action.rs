//! The ways to spell a task's action and its arguments.

use std::rc::Rc;
use std::sync::Arc;

use flushline_host::catalogue::Module;
use flushline_jinja::{Value, is_template, python};
use flushline_source::yaml::Node;
use flushline_source::{Location, Note};

use super::task::{Block, Task};
use super::{Condition, Keywords, Refusal, Vars, at, key_values, short_name};
use crate::names::ModuleName;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Module,
    Meta,
    ImportTasks,
    IncludeTasks,
    ImportRole,
    IncludeRole,
    BareInclude,
}

impl Action {
    pub(super) fn of(module: &str) -> Self {
        match module {
            "meta" => Self::Meta,
            "import_tasks" => Self::ImportTasks,
            "include_tasks" => Self::IncludeTasks,
            "import_role" => Self::ImportRole,
            "include_role" => Self::IncludeRole,
            "include" => Self::BareInclude,
            _ => Self::Module,
        }
    }
}

impl Task {
    pub(super) fn take_action(
        &mut self,
        key: &str,
        value: &Node,
        file: &Arc<str>,
    ) -> Result<(), Note> {
        if !matches!(key, "action" | "local_action") {
            self.name_module(key);
            return self.take_arguments(value, file);
        }
        let line = value.get("module").unwrap_or(value).as_text().map(str::trim);
        let line = line.ok_or_else(|| at(file, value).note(format!("{key} must name a module")))?;
        // A templated module name may hold spaces of its own.
        let name_end = if line.starts_with("{{") { line.find("}}").unwrap_or(0) } else { 0 };
        let split =
            line[name_end..].find(char::is_whitespace).map_or(line.len(), |at| at + name_end);
        self.name_module(&line[..split]);
        self.is_resolved_late = true;
        if value.as_map().is_some() {
            self.take_arguments(value, file)?;
            self.args.remove("module");
        }
        self.take_inline(&line[split..], at(file, value))
    }

    fn name_module(&mut self, written: &str) {
        self.module = short_name(written).into();
        self.module_name = ModuleName::of(written);
    }

    pub(super) fn take_arguments(&mut self, node: &Node, file: &Arc<str>) -> Result<(), Note> {
        match node.as_text() {
            Some(text) => self.take_inline(text, at(file, node)),
            None if node.as_map().is_none() && !node.is_null() => Err(at(file, node)
                .note(format!("arguments must be a mapping or text, not {}", node.describe()))),
            None => {
                self.args.extend(&Vars::parse(node, file)?);
                if let Some(that) = node.get("that") {
                    self.assertions = Condition::list(that, file);
                }
                if let Some(apply) = node.get("apply").filter(|apply| apply.as_map().is_some()) {
                    // Ansible reads these keywords only when the include runs.
                    let keywords = Block::keywords(apply, file)
                        .unwrap_or_else(|error| Keywords::refused(Refusal::always(error)).into());
                    self.apply = Some(keywords);
                }
                Ok(())
            }
        }
    }

    fn take_inline(&mut self, text: &str, at: Location) -> Result<(), Note> {
        let module = self.module.rsplit('.').next().unwrap_or_default();
        let is_command = is_command_module(module);
        let (pairs, rest) = key_values(text, is_command).ok_or_else(|| {
            at.note("the arguments have a quote or a Jinja block that is never closed")
        })?;
        let takes_free_form = takes_free_form(module);
        for (key, value) in pairs {
            let value = Value::written(value.into());
            if key == "that" {
                self.assertions = vec![Rc::new(Condition::new(value.clone(), at.clone()))];
            }
            self.args.set(&key, value, Some(at.clone()));
        }
        if is_template(&rest) && !takes_free_form {
            self.computed_args.push(Value::written(rest.into()));
        } else if !rest.is_empty() {
            self.free_form = Some(Value::written(rest.into()));
        }
        Ok(())
    }

    /// Ansible passes its own options to a module under names that start with `_ansible_`.
    pub(super) fn reserved_argument(&self) -> Option<Note> {
        let (name, var) = self.args.iter().find(|arg| arg.0.starts_with("_ansible_"))?;
        let why =
            format!("'{name}' cannot be an argument, because '_ansible_' is a reserved prefix");
        (!is_command_module(&self.module)).then(|| var.at.as_ref().unwrap_or(&self.at).note(why))
    }

    /// The error for free text after a module that takes none.
    pub(crate) fn stray_text(&self) -> Option<String> {
        let (text, module) = (self.free_form.as_ref()?, self.module.rsplit('.').next()?);
        let is_stray = !takes_free_form(module)
            && !matches!(module, "add_host" | "group_by" | "set_fact")
            && !is_template(&self.module);
        is_stray.then(|| {
            format!("{module} takes only key=value arguments, not {}", python::excerpt(text, 60))
        })
    }
}

fn takes_free_form(module: &str) -> bool {
    is_command_module(module)
        || module == "meta"
        || ["include", "import"].iter().any(|it| module.starts_with(it))
}

/// Ansible matches these by their short names only.
fn is_command_module(module: &str) -> bool {
    !module.contains('.') && Module::named(module).is_command()
}
