//! Parses files and checks their structure. A file is parsed once for all releases and variables,
//! so a mistake that only some releases reject is kept as a [`Refusal`].

mod action;
mod arguments;
mod include_options;
mod keywords;
mod loops;
mod play;
mod refusal;
mod task;
mod value_type;
mod vars;

use std::sync::Arc;

use flushline_source::yaml::Node;
use flushline_source::{Location, Note};

pub(crate) use action::Action;
pub(crate) use arguments::key_values;
pub(crate) use keywords::{Condition, ConditionForm, Keywords, Setting};
pub(crate) use loops::Loop;
pub(crate) use play::{
    InlineParameters, Play, PlaybookEntry, RoleEntry, RoleMeta, inline_parameters, playbook,
};
pub(crate) use refusal::{Refusal, fault_in_name};
pub(crate) use task::{Statement, Task, is_task_keyword, statements};
pub(crate) use value_type::ValueType;
pub(crate) use vars::{Marks, Name, Var, Vars, one_or_many, value_of};

/// Parses a boolean as Ansible does in a keyword or a setting.
pub(crate) fn boolean(text: &str) -> Option<bool> {
    match text.trim().to_lowercase().as_str() {
        "y" | "yes" | "on" | "1" | "true" | "t" => Some(true),
        "n" | "no" | "off" | "0" | "false" | "f" => Some(false),
        _ => None,
    }
}

/// A module's or plugin's name without the prefixes that change nothing.
pub(crate) fn short_name(name: &str) -> &str {
    name.strip_prefix("ansible.builtin.").or(name.strip_prefix("ansible.legacy.")).unwrap_or(name)
}

pub(crate) fn at(file: &Arc<str>, node: &Node) -> Location {
    Location::new(file.clone(), node.line)
}

/// The entries of a mapping, each with its key as text.
fn entries<'a>(
    node: &'a Node,
    file: &Arc<str>,
    what: &str,
) -> Result<Vec<(&'a str, &'a Node, &'a Node)>, Note> {
    let found = node.describe();
    let map = node
        .as_map()
        .ok_or_else(|| at(file, node).note(format!("{what} must be a mapping, not {found}")))?;
    let keyed = map.iter().map(|(key, value)| {
        let why = || format!("a key of {what} must be text, not {}", key.describe());
        Ok((key.as_text().ok_or_else(|| at(file, key).note(why()))?, key, value))
    });
    keyed.collect()
}

/// The items of a list. Null counts as an empty one.
fn items<'a>(node: &'a Node, file: &Arc<str>, what: &str) -> Result<&'a [Node], Note> {
    match node.as_list() {
        Some(items) => Ok(items),
        None if node.is_null() => Ok(&[]),
        None => {
            Err(at(file, node).note(format!("expected a list of {what}, not {}", node.describe())))
        }
    }
}

/// The error for a key that does not belong, with the valid key that it is nearest to.
fn invalid_key(file: &Arc<str>, key: &Node, owner: &str, valid: &[&[&str]]) -> Note {
    let name = key.as_text().unwrap_or_default();
    at(file, key).note(match replacement(name) {
        Some(new) => format!("'{name}' was removed from Ansible; use {new}"),
        None => format!("'{name}' is not a valid keyword for {owner}{}", suggestion(name, valid)),
    })
}

/// What replaced a keyword that no supported release accepts.
fn replacement(keyword: &str) -> Option<&'static str> {
    Some(match keyword {
        "sudo" => "'become'",
        "su" => "'become' with 'become_method: su'",
        "sudo_user" | "su_user" => "'become_user'",
        "sudo_exe" | "su_exe" => "'become_exe'",
        "sudo_flags" | "su_flags" => "'become_flags'",
        "sudo_pass" | "su_pass" => "the variable 'ansible_become_password'",
        "always_run" => "'check_mode: false'",
        "only_if" => "'when'",
        "first_available_file" => "'with_first_found'",
        "static" => "'import_tasks' or 'include_tasks'",
        "accelerate" | "accelerate_port" => "the setting 'pipelining'",
        _ => return None,
    })
}

/// The entries of a mapping whose keys must all be among the valid ones.
fn valid_entries<'a>(
    node: &'a Node,
    file: &Arc<str>,
    owner: &str,
    valid: &[&[&str]],
) -> Result<Vec<(&'a str, &'a Node, &'a Node)>, Note> {
    let entries = entries(node, file, owner)?;
    match entries.iter().find(|entry| !valid.iter().any(|list| list.contains(&entry.0))) {
        Some(invalid) => Err(invalid_key(file, invalid.1, owner, valid)),
        None => Ok(entries),
    }
}

/// The end of a message about an invalid word. It is empty if no valid word is near.
pub(crate) fn suggestion(word: &str, valid: &[&[&str]]) -> String {
    nearest(word, valid).map(|near| format!("; did you mean '{near}'?")).unwrap_or_default()
}

const MAX_COMPARED_BYTES: usize = 200;

pub(crate) fn nearest<'a>(name: &str, valid: &[&[&'a str]]) -> Option<&'a str> {
    // Computing the distance takes quadratic time, so long names are skipped.
    let is_comparable = |key: &&&str| name.len().max(key.len()) <= MAX_COMPARED_BYTES;
    let comparable = valid.iter().copied().flatten().filter(is_comparable);
    let scored = comparable.map(|key| (strsim::damerau_levenshtein(name, key), *key));
    scored
        .filter(|(distance, key)| (1..=key.len().div_ceil(4)).contains(distance))
        .min()
        .map(|best| best.1)
}
