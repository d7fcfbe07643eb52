//! Finds the edited lines behind one action, by comparing its inputs with the old revision's.

use std::sync::Arc;

use flushline_jinja::{Value, python};
use flushline_source::Location;
use flushline_state::{Action, Inputs, Read, Text};
use flushline_trace::Status;
use itertools::Itertools;

use crate::causes::Causes;

/// An action is explained by this many edits at most.
const MAX_EDITS: usize = 4;
const MAX_VALUE_LENGTH: usize = 60;

pub(crate) enum Edit {
    Variable {
        /// With the path to the member that differs, if it is a list or a mapping.
        name: String,
        /// Absent for the command line and the engine.
        at: Option<Location>,
        /// Absent where it is not defined.
        before: Option<String>,
        after: Option<String>,
        /// The variables that pass it on to the task, in that order.
        through: Vec<(String, Location)>,
    },
    /// The first line that differs in a template or a copied file.
    Source(Location),
    Argument {
        name: String,
        before: Option<String>,
        after: Option<String>,
    },
    NewTask,
    NewHost,
}

pub(crate) fn behind(action: &Action, causes: &Causes<'_>) -> Vec<Edit> {
    if !causes
        .runs
        .first
        .run
        .trace
        .hosts
        .iter()
        .chain(causes.runs.first.hosts.keys())
        .contains(&action.host)
    {
        return vec![Edit::NewHost];
    }
    let Some(new) = &action.inputs else { return Vec::new() };
    let Some(old) = counterpart(action, causes).and_then(|it| it.inputs.as_ref()) else {
        return without_counterpart(action, new, causes);
    };
    let mut variables = variable_edits(old, new);
    // A task reaches many variables through a large mapping, but few of them show in its work.
    let [before, after] = changed_lines(old, new);
    let shows = |value: &Option<String>, lines: &str| {
        value.as_ref().is_none_or(|it| lines.contains(it.trim_matches('\'')))
    };
    let is_visible = |edit: &Edit| matches!(edit, Edit::Variable { before: old, after: new, .. } if shows(old, &before) && shows(new, &after));
    let others = source_edits(old, new).chain(argument_edits(old, new)).collect_vec();
    let is_set = |edit: &Edit| matches!(edit, Edit::Variable { name, at: None, .. } if causes.request.sets(name));
    if variables.iter().any(is_visible) {
        variables.retain(|it| is_visible(it) || is_set(it));
    }
    // A variable that a task sets mostly passes on an edit in a file of variables.
    let has_tasks = |at: &Location| causes.trace.events.iter().any(|it| it.at.file == at.file);
    variables.sort_by_cached_key(|edit| {
        (!is_set(edit), matches!(edit, Edit::Variable { at: Some(at), .. } if has_tasks(at)))
    });
    variables.truncate(MAX_EDITS - others.len().min(MAX_EDITS - 1));
    variables.into_iter().chain(others).take(MAX_EDITS).collect()
}

/// The old revision's action that this one takes the place of.
fn counterpart<'a>(action: &Action, causes: &Causes<'a>) -> Option<&'a Action> {
    let repeat = &causes.runs.repeat;
    let name = &causes.event(action.event).name;
    let shape = |it: &Action| {
        let rendered = it.inputs.as_ref().and_then(|it| it.rendered.first()).map(Text::brief);
        rendered
            .unwrap_or_default()
            .lines()
            .map(|line| line.replace(|it: char| it.is_ascii_digit(), ""))
            .collect_vec()
    };
    let own_shape = shape(action);
    let candidates =
        repeat.actions.iter().filter(|it| it.host == action.host && it.inputs.is_some());
    let scored = candidates.filter_map(|old| {
        let shares_thing =
            old.things.iter().any(|it| action.things.iter().any(|new| new.0 == it.0));
        let shares_name = repeat.run.trace.events[old.event.0].name == *name;
        (shares_thing || shares_name).then(|| {
            let shared_lines = shape(old).iter().filter(|line| own_shape.contains(line)).count();
            ((shares_thing && shares_name, shared_lines, shares_thing), old)
        })
    });
    scored.rev().max_by_key(|it| it.0).map(|it| it.1)
}

/// The old revision has skipped the task, or has not had it, or has had fewer items in its loop.
fn without_counterpart(action: &Action, new: &Inputs, causes: &Causes<'_>) -> Vec<Edit> {
    let event = causes.event(action.event);
    let old_events = causes.runs.repeat.run.trace.events.iter();
    let mut namesakes =
        old_events.filter(|it| it.host == event.host && it.name == event.name).peekable();
    if namesakes.peek().is_none() {
        return vec![Edit::NewTask];
    }
    let skips = namesakes
        .filter(|it| it.status == Some(Status::Skipped))
        .filter_map(|it| it.skipped_by.as_ref());
    let flipped = skips.flat_map(|it| &it.values).filter_map(|old| {
        let read = new.variables.iter().find(|it| *it.name == old.name)?;
        // The trace has the old value as Python prints it.
        let before = shown(&python::literal(&old.value)?)?;
        let after =
            shown(&read.written).filter(|it| *it != before && !read.written.is_deferred())?;
        let (name, at) = (old.name.clone(), read.at.clone());
        Some(Edit::Variable {
            name,
            at,
            before: Some(before),
            after: Some(after),
            through: Vec::new(),
        })
    });
    let item =
        new.variables.iter().filter(|it| it.is_local && !it.name.starts_with("ansible_")).map(
            |it| Edit::Argument {
                name: it.name.to_string(),
                before: None,
                after: shown(&it.written),
            },
        );
    let flipped = flipped.take(1).collect_vec();
    if flipped.is_empty() { item.take(1).collect() } else { flipped }
}

fn variable_edits(old: &Inputs, new: &Inputs) -> Vec<Edit> {
    let pairs = new.variables.iter().filter_map(|read| {
        let before = old.variables.iter().find(|it| it.name == read.name)?;
        let is_result = matches!(&read.written, Value::Map(map) if map.rest.is_some());
        (!is_result && before.written.identity() != read.written.identity())
            .then_some((before, read))
    });
    let (locals, defined): (Vec<_>, Vec<_>) = pairs.partition(|it| it.1.is_local);
    let mut edits = Vec::new();
    for (before, after) in if defined.is_empty() { locals } else { defined } {
        let mut members = Vec::new();
        differing_members(after.name.to_string(), &before.written, &after.written, &mut members);
        edits.extend(members.into_iter().map(|(name, old, new_value)| Edit::Variable {
            name,
            at: after.at.clone(),
            before: old,
            after: new_value,
            through: path_to_task(after, &new.variables),
        }));
    }
    edits
}

fn path_to_task(read: &Read, all: &[Read]) -> Vec<(String, Location)> {
    let users = std::iter::successors(Some(read), |it| all.get(it.through?)).skip(1);
    users
        .filter(|it| !it.is_local)
        .filter_map(|it| Some((it.name.to_string(), it.at.clone()?)))
        .collect()
}

type Member = (String, Option<String>, Option<String>);

fn differing_members(name: String, old: &Value, new: &Value, found: &mut Vec<Member>) {
    let undefined = Value::undefined("");
    match (old, new) {
        _ if old.identity() == new.identity() => {}
        (Value::Map(before), Value::Map(after)) => {
            let count = found.len();
            for key in after.keys().chain(before.keys().filter(|it| !after.contains_key(*it))) {
                let [old, new] = [before, after].map(|map| map.get(key).unwrap_or(&undefined));
                differing_members(
                    format!("{name}.{}", python::str(&key.to_value())),
                    old,
                    new,
                    found,
                );
            }
            // Only the order of the keys differs.
            found.extend((found.len() == count).then(|| (name, shown(old), shown(new))));
        }
        (Value::List(before), Value::List(after)) => {
            let only_in = |list: &[Value], other: &[Value]| {
                let is_shared =
                    |item: &Value| other.iter().any(|it| it.fingerprint() == item.fingerprint());
                list.iter().cloned().enumerate().filter(|it| !is_shared(&it.1)).collect_vec()
            };
            let pairs = only_in(before, after)
                .into_iter()
                .zip_longest(only_in(after, before))
                .collect_vec();
            found.extend(pairs.is_empty().then(|| (name.clone(), shown(old), shown(new))));
            for pair in pairs {
                let index = pair.as_ref().reduce(|_, new| new).0;
                let (old, new) =
                    pair.map_any(|it| it.1, |it| it.1).or(undefined.clone(), undefined.clone());
                differing_members(format!("{name}[{index}]"), &old, &new, found);
            }
        }
        (Value::Text(before), Value::Text(after))
            if before.contains('\n') || after.contains('\n') =>
        {
            let same_lines =
                before.lines().zip(after.lines()).take_while(|(old, new)| old == new).count();
            let [old, new] = [before, after]
                .map(|it| shown(&it.lines().nth(same_lines).unwrap_or_default().into()));
            found.push((name, old, new));
        }
        _ => found.push((name, shown(old), shown(new))),
    }
}

fn shown(value: &Value) -> Option<String> {
    let text = match value {
        Value::Undefined(_) => return None,
        Value::Unknown(unknown) if unknown.is_setting() => return None,
        Value::Bool(flag) => flag.to_string(),
        Value::Template(template) => template.source().trim().to_owned(),
        Value::Text(text) if !text.trim().is_empty() => text.to_string(),
        Value::Unknown(_) | Value::Choice(_) => Text::of(value).brief(),
        other => return Some(python::excerpt(other, MAX_VALUE_LENGTH)),
    };
    Some(flushline_view::prose::abridge(&text, MAX_VALUE_LENGTH))
}

/// The rendered lines that only the old inputs have, and those that only the new ones have.
fn changed_lines(old: &Inputs, new: &Inputs) -> [String; 2] {
    let [old, new] = [old, new].map(|it| it.rendered.iter().map(Text::brief).join("\n"));
    [(&old, &new), (&new, &old)].map(|(own, other)| {
        let shared: rustc_hash::FxHashSet<&str> = other.lines().collect();
        own.lines().filter(|line| !shared.contains(line)).join("\n")
    })
}

fn source_edits<'a>(old: &'a Inputs, new: &'a Inputs) -> impl Iterator<Item = Edit> + 'a {
    new.sources.iter().unique_by(|it| &it.0).filter_map(|(file, text)| {
        let before: &Arc<str> = &old.sources.iter().find(|it| it.0 == *file)?.1;
        let same_lines =
            before.lines().zip(text.lines()).take_while(|(old, new)| old == new).count();
        let line = (same_lines + 1).min(text.lines().count().max(1));
        (before != text).then(|| Edit::Source(Location::new(file.clone(), line as u32)))
    })
}

fn argument_edits<'a>(old: &'a Inputs, new: &'a Inputs) -> impl Iterator<Item = Edit> + 'a {
    let names = new.written.keys().chain(old.written.keys()).unique();
    names.filter(move |name| old.written.get(*name) != new.written.get(*name)).map(move |name| {
        let [before, after] = [old, new].map(|it| shown(&it.written.get(name)?.as_str().into()));
        Edit::Argument { name: name.clone(), before, after }
    })
}
