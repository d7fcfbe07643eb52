//! The variables that only a template file has, such as `ansible_managed`.

use flushline_jinja::{Evaluator, Unknown, Value};

use super::Behaviour;
use crate::syntax::Vars;
use crate::vars::Variables;

/// `written` is the file's name as the task has it.
pub(super) fn add(
    vars: &mut Vars,
    (file, source): (&str, &str),
    written: Value,
    destination: Value,
    variables: &Variables<'_>,
    evaluator: &Evaluator<'_>,
) {
    let world = variables.world;
    let same_in_each_run = |name| (name, Unknown::named(name, ()).into());
    let own = [
        same_in_each_run("template_host"),
        same_in_each_run("template_uid"),
        ("template_path", written),
        ("template_fullpath", world.project.absolute(file).into()),
        ("template_destpath", destination),
        // A checkout keeps the time of a file until the file is edited.
        ("template_mtime", Unknown::named("template_mtime", source).into()),
        ("template_run_date", evaluator.volatile(Unknown::named("template_run_date", ()), false)),
    ];
    for (name, value) in own {
        vars.set(name, value, None);
    }
    let is_set = Behaviour::ManagedIsAVariable.is_in(world.release)
        && variables.origin("ansible_managed", evaluator.care()).is_some();
    if !is_set {
        let setting = world.project.config.ansible_managed.as_deref().unwrap_or("Ansible managed");
        vars.set("ansible_managed", Value::written(as_template(setting).into()), None);
    }
}

/// The setting passes through `str.format` and then `strftime`, and the result is a template.
fn as_template(mut setting: &str) -> String {
    const FIELDS: [(&str, &str); 6] = [
        ("{{", "{"),
        ("}}", "}"),
        ("%%", "%"),
        ("{host}", "{{ template_host }}"),
        ("{uid}", "{{ template_uid }}"),
        ("{file}", "{{ template_path }}"),
    ];
    let mut template = String::new();
    while let Some(first) = setting.chars().next() {
        let field = FIELDS.iter().find(|field| setting.starts_with(field.0));
        let (length, text) = match (field, setting.as_bytes()) {
            (Some((written, text)), _) => (written.len(), (*text).to_owned()),
            (_, [b'%', code, ..]) if code.is_ascii_alphabetic() => {
                (2, format!("{{{{ template_mtime.strftime('{}') }}}}", &setting[..2]))
            }
            _ => (first.len_utf8(), first.into()),
        };
        template += &text;
        setting = &setting[length..];
    }
    template
}
