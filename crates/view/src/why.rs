//! The words for the answer of `why`, with the changes that restart nothing first.

use flushline_trace::Location;
use flushline_trace::why::{Answer, Involvement, Part, Sequel};
use itertools::Itertools;

use crate::{count, shell_command};

/// In the order of the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    NotApplied,
    Unknown,
    Applied,
    Unread,
    Actions,
    Uses,
}

impl Section {
    fn of(step: &Involvement) -> Self {
        match &step.part {
            Part::Action { .. } => Self::Actions,
            Part::Use => Self::Uses,
            Part::Change { sequel: Sequel::Triggers(_) | Sequel::RenewedAnyway(_), .. } => {
                Self::Applied
            }
            Part::Change { sequel: Sequel::Unknown | Sequel::Conditional(_), .. } => Self::Unknown,
            Part::Change { sequel: Sequel::Nothing, unit: None, .. } => Self::Unread,
            Part::Change { .. } => Self::NotApplied,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::NotApplied => "Changes that are not taken up",
            Self::Unknown => "Changes with an unknown result",
            Self::Applied => "Changes that are taken up",
            Self::Unread => "Changes that no known service reads",
            Self::Actions => "Starts, stops and restarts",
            Self::Uses => "Other uses",
        }
    }
}

pub fn sections(answer: &Answer) -> Vec<(Section, Vec<&Involvement>)> {
    let steps = answer.steps.iter().sorted_by_key(|it| Section::of(it));
    let sections = steps.chunk_by(|it| Section::of(it));
    sections.into_iter().map(|(section, steps)| (section, steps.collect())).collect()
}

/// The first sentence, in the two parts that stand before and after the subject.
pub fn summary(answer: &Answer) -> (&'static str, String) {
    let entries = answer.steps.iter().flat_map(|it| &it.entries).unique().count();
    let steps = count(answer.steps.iter().map(|it| &it.at).unique().count(), "step");
    let searched = match answer.searched {
        1 => "1 playbook or role".to_owned(),
        number => format!("{number} playbooks and roles"),
    };
    match entries {
        0 => ("No step has to do with ", format!(" in {searched}.")),
        _ if entries < answer.searched => ("", format!(": {steps} in {entries} of {searched}.")),
        _ => ("", format!(": {steps} in {searched}.")),
    }
}

/// Where a step runs. It names at most `shown` entries.
pub fn whereabouts(step: &Involvement, shown: usize) -> String {
    let mut text = format!("In {}", step.entries.iter().take(shown).join(", "));
    if step.entries.len() > shown {
        text += &format!(" and {} more", step.entries.len() - shown);
    }
    if step.needs_override {
        text += ", but not with the defaults";
    }
    if !step.tags.is_empty() {
        text += &format!(". Tags: {}", step.tags.join(", "));
    }
    text + "."
}

/// The command that shows the step.
pub fn command(step: &Involvement) -> String {
    shell_command(&[vec!["flushline".to_owned(), "trace".to_owned()], step.replay.clone()].concat())
}

/// What the step does, and the line of the step that follows from it.
pub fn sentence(part: &Part) -> Option<(String, Option<&Location>)> {
    let (path, unit, sequel) = match part {
        Part::Use => return None,
        Part::Action { effect, unit, is_handler } => {
            let subject = if *is_handler { "This handler" } else { "This task" };
            return Some((format!("{subject} {} {unit}.", effect.as_str()), None));
        }
        Part::Change { path, unit, sequel } => (path, unit, sequel),
    };
    let change = path.as_ref().map_or("A change".to_owned(), |it| format!("A change of {it}"));
    let (for_unit, unit) = match unit {
        Some(unit) => (format!(" for {unit}"), &**unit),
        None => (String::new(), "no service"),
    };
    let (text, step) = match sequel {
        Sequel::Triggers(it) => (format!("triggers '{}'{for_unit}", it.name), Some(it)),
        Sequel::RenewedAnyway(it) => {
            (format!("reaches {unit} through '{}', in every run", it.name), Some(it))
        }
        Sequel::NotEnough(it) => {
            (format!("triggers '{}', but {unit} is still left stale", it.name), Some(it))
        }
        Sequel::NotRun(it) => (format!("notifies '{}', which does not run", it.name), Some(it)),
        Sequel::Conditional(it) => (
            format!(
                "depends on '{}'{for_unit}, which runs only under a further condition",
                it.name
            ),
            Some(it),
        ),
        Sequel::Unknown => {
            ("notifies a handler whose effect on that host is not known".to_owned(), None)
        }
        Sequel::Nothing if for_unit.is_empty() => ("restarts nothing".to_owned(), None),
        Sequel::Nothing => (format!("restarts nothing, although {unit} reads it"), None),
    };
    Some((format!("{change} {text}."), step.map(|it| &it.at)))
}
