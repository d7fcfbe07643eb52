//! The keywords that plays, role entries, blocks and tasks share, and that tasks inherit.

use std::rc::Rc;
use std::sync::Arc;

use flushline_jinja::{Template, Value, is_template, python};
use flushline_source::yaml::Node;
use flushline_source::{Location, Note};

use super::{Vars, at, value_of};

/// Valid everywhere.
pub(super) const COMMON: &[&str] = &[
    "any_errors_fatal",
    "become",
    "become_exe",
    "become_flags",
    "become_method",
    "become_user",
    "check_mode",
    "collections",
    "connection",
    "debugger",
    "diff",
    "environment",
    "ignore_errors",
    "ignore_unreachable",
    "module_defaults",
    "name",
    "no_log",
    "port",
    "remote_user",
    "run_once",
    "tags",
    "throttle",
    "timeout",
    "vars",
];
/// Valid everywhere but on a play.
pub(super) const BELOW_PLAY: &[&str] = &["delegate_facts", "delegate_to", "when"];

#[derive(Debug, Default)]
pub(crate) struct Keywords {
    pub(crate) when: Vec<Rc<Condition>>,
    pub(crate) tags: Vec<Value>,
    pub(crate) vars: Rc<Vars>,
    settings: Vec<(Setting, Value)>,
}

/// A keyword of which the nearest value counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    AnyErrorsFatal,
    Become,
    BecomeUser,
    CheckMode,
    Collections,
    DelegateFacts,
    DelegateTo,
    Environment,
    IgnoreErrors,
    IgnoreUnreachable,
    ModuleDefaults,
    Notify,
    RemoteUser,
    RunOnce,
}

impl Setting {
    pub(crate) fn bit(self) -> u32 {
        1 << self as u32
    }
}

impl Keywords {
    /// Those of the settings that it has.
    pub(crate) fn bits(&self) -> u32 {
        self.settings.iter().fold(0, |all, entry| all | entry.0.bit())
    }

    /// Takes one entry of a mapping. A key that has no bearing on a run is passed over.
    pub(super) fn take(&mut self, key: &str, node: &Node, file: &Arc<str>) -> Result<(), Note> {
        let setting = match key {
            "any_errors_fatal" => Setting::AnyErrorsFatal,
            "become" => Setting::Become,
            "become_user" => Setting::BecomeUser,
            "environment" => Setting::Environment,
            "check_mode" => Setting::CheckMode,
            "collections" => Setting::Collections,
            "delegate_facts" => Setting::DelegateFacts,
            "delegate_to" => Setting::DelegateTo,
            "ignore_errors" => Setting::IgnoreErrors,
            "ignore_unreachable" => Setting::IgnoreUnreachable,
            "module_defaults" => Setting::ModuleDefaults,
            "notify" => Setting::Notify,
            "remote_user" => Setting::RemoteUser,
            "run_once" => Setting::RunOnce,
            _ => return self.take_other(key, node, file),
        };
        self.set(setting, value_of(node, file));
        Ok(())
    }

    fn take_other(&mut self, key: &str, node: &Node, file: &Arc<str>) -> Result<(), Note> {
        match (key, node.as_text()) {
            ("when", _) => self.when = Condition::list(node, file),
            ("vars", _) => self.vars = Rc::new(Vars::parse(node, file)?),
            ("tags", Some(text)) if !is_template(text) => {
                self.tags = text.split(',').map(|tag| tag.trim().into()).collect();
            }
            ("tags", _) => {
                self.tags = node.one_or_many().iter().map(|tag| value_of(tag, file)).collect()
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn set(&mut self, setting: Setting, value: Value) {
        self.settings.push((setting, value));
    }

    pub(crate) fn get(&self, setting: Setting) -> Option<&Value> {
        self.settings.iter().rev().find(|entry| entry.0 == setting).map(|entry| &entry.1)
    }
}

/// One entry of `when`, `changed_when`, `failed_when`, `until` or an assertion.
#[derive(Debug)]
pub(crate) struct Condition {
    pub(crate) at: Location,
    pub(crate) text: Arc<str>,
    pub(crate) form: ConditionForm,
}

#[derive(Debug)]
pub(crate) enum ConditionForm {
    /// YAML that is not text, or is empty text.
    Literal(Value),
    Expression(Template),
    /// Text with braces in it: as a template, and as an expression.
    Braced(Template, Template),
}

impl Condition {
    pub(super) fn list(node: &Node, file: &Arc<str>) -> Vec<Rc<Self>> {
        let condition = |entry: &Node| Rc::new(Self::new(value_of(entry, file), at(file, entry)));
        node.one_or_many().iter().map(condition).collect()
    }

    pub(crate) fn new(written: Value, at: Location) -> Self {
        let (text, form) = match &written {
            Value::Template(template) => {
                let source = template.source();
                let forms =
                    (Template::inline(source.trim().into()), Template::expression(source.clone()));
                (source.to_string(), ConditionForm::Braced(forms.0, forms.1))
            }
            Value::Text(text) if !text.trim().is_empty() => {
                (text.to_string(), ConditionForm::Expression(Template::expression(text.clone())))
            }
            Value::Bool(flag) => (flag.to_string(), ConditionForm::Literal(written)),
            _ => (python::repr(&written), ConditionForm::Literal(written)),
        };
        Self { at, text: text.split_whitespace().collect::<Vec<_>>().join(" ").into(), form }
    }

    /// Its value, if it is written as a plain yes or no.
    pub(crate) fn literal(&self) -> Option<bool> {
        self.text.to_lowercase().parse().ok()
    }

    /// The variables that it mentions.
    pub(crate) fn names(&self) -> &[Rc<str>] {
        match &self.form {
            ConditionForm::Literal(_) => &[],
            ConditionForm::Expression(template) | ConditionForm::Braced(template, _) => {
                template.names()
            }
        }
    }
}
