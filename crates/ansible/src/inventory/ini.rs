//! Inventories in INI form.

use std::sync::Arc;

use flushline_jinja::{Value, python};
use flushline_source::{Location, Note};

use super::Inventory;
use crate::config::Config;

pub(super) fn read(
    inventory: &mut Inventory,
    text: &str,
    file: &Arc<str>,
    config: &Config,
) -> Result<(), Note> {
    let (mut group, mut section) = ("ungrouped".to_owned(), "hosts");
    let text = text.trim_start_matches('\u{feff}');
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        let at = Location::new(file.clone(), number);
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        if let Some(header) = header(line) {
            let name;
            (name, section) = header.split_once(':').unwrap_or((header, "hosts"));
            if !matches!(section, "hosts" | "vars" | "children")
                || name.contains(char::is_whitespace)
            {
                return Err(at.note(
                    "a header must be [group], [group:vars] or [group:children], with no spaces",
                ));
            }
            group = config.group_name(name);
            inventory.group_mut(&group);
        } else if section == "hosts" {
            host_line(inventory, line, &group, &at)?;
        } else if section == "vars" {
            let (name, value) =
                line.split_once('=').ok_or_else(|| at.note("expected key=value"))?;
            inventory.group_vars_mut(&group).set(name.trim(), typed(value.trim()), Some(at));
        } else {
            let child = line.split('#').next().unwrap_or(line).trim();
            inventory.add_child(&group, &config.group_name(child)).map_err(|why| at.note(why))?;
        }
    }
    Ok(())
}

fn header(line: &str) -> Option<&str> {
    let (inside, after) = line.strip_prefix('[')?.split_once(']')?;
    (after.is_empty() || after.trim_start().starts_with('#')).then_some(inside)
}

fn host_line(
    inventory: &mut Inventory,
    line: &str,
    group: &str,
    at: &Location,
) -> Result<(), Note> {
    let words = shlex::split(line).ok_or_else(|| at.note("a quote is never closed"))?;
    let Some((name, assignments)) = words.split_first() else { return Ok(()) };
    if name == "---" || name.ends_with(':') {
        return Err(at.note("this looks like YAML; rename the file to *.yml"));
    }
    let hosts = inventory.add_named(name, group, at)?;
    for (index, assignment) in assignments.iter().enumerate() {
        let refuse = || match index.checked_sub(1).and_then(|it| assignments[it].split_once('=')) {
            // The word may be the second half of a password, so it is not quoted.
            Some((name, _)) => at.note(format!(
                "expected key=value after the value of {name}; a value with a space needs quotes"
            )),
            None => {
                at.note(format!("expected key=value after the host's name, not '{assignment}'"))
            }
        };
        let (name, value) = assignment.split_once('=').ok_or_else(refuse)?;
        for host in &hosts {
            inventory.host_vars_mut(*host).set(name, typed(value), Some(at.clone()));
        }
    }
    Ok(())
}

/// A Python literal, or else text.
fn typed(text: &str) -> Value {
    fn with_templates(value: &Value) -> flushline_jinja::Result<Value> {
        match value {
            Value::Text(text) => Ok(Value::written(text.clone())),
            other => other.map_members(with_templates),
        }
    }
    let value = python::literal(text).unwrap_or_else(|| text.into());
    with_templates(&value).unwrap_or(value)
}
