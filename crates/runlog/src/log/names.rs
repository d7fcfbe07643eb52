//! Finds the log headers that may belong to a step.

use std::collections::BTreeMap;
use std::rc::Rc;

use flushline_source::words::unqualified;
use flushline_trace::oracle::StepContext;
use flushline_trace::pattern::{is_templated, may_equal};
use flushline_trace::{EventKind, Location};

use super::record::{Record, Section};

pub(super) struct Headers<'a> {
    record: &'a Record,
    /// The sections under each name, with and without its role.
    by_name: BTreeMap<String, Vec<Title<'a>>>,
    found: BTreeMap<(Location, String), Rc<[usize]>>,
    pub(super) accepts_any_role: bool,
}

struct Title<'a> {
    section: usize,
    role: Option<&'a str>,
}

impl<'a> Headers<'a> {
    pub(super) fn new(record: &'a Record) -> Self {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for (section, Section { name, .. }) in record.sections.iter().enumerate() {
            by_name.entry(tidy(name)).or_default().push(Title { section, role: None });
            if let Some((role, name)) = name.split_once(" : ") {
                by_name.entry(tidy(name)).or_default().push(Title { section, role: Some(role) });
            }
        }
        Self { record, by_name, found: BTreeMap::new(), accepts_any_role: false }
    }

    /// The sections that may be about this step, in order.
    pub(super) fn fitting(&mut self, context: &StepContext<'_>) -> Rc<[usize]> {
        let key = (context.at.clone(), format!("{} {}", context.is_handler, context.task));
        if let Some(found) = self.found.get(&key) {
            return found.clone();
        }
        let mut found = self.titled(context);
        found.sort_unstable();
        found.dedup();
        let sections = &self.record.sections;
        found.retain(|it| {
            sections[*it].is_handler == context.is_handler || context.kind == EventKind::Meta
        });
        // Keep only the best matches by location, because the files may have been edited since.
        let place = |index: &usize| place_of(&sections[*index], context);
        let best = found.iter().filter_map(place).max().unwrap_or(Place::Line);
        found.retain(|it| place(it).is_none_or(|place| place == best && best != Place::Elsewhere));
        self.found.entry(key).or_insert(found.into()).clone()
    }

    fn titled(&self, context: &StepContext<'_>) -> Vec<usize> {
        let mut titles: Vec<&Title<'_>> = Vec::new();
        for name in spellings(context) {
            let with_args = self.by_name.range(name.clone()..);
            let with_args = with_args.take_while(|it| it.0.starts_with(&name));
            let plain = with_args.filter(|it| is_args(&it.0[name.len()..]));
            titles.extend(plain.flat_map(|it| it.1));
            // A header is rendered once, with the values of the first host.
            if is_templated(&name) {
                let fitting = self.by_name.iter().filter(|it| may_equal(&name, it.0));
                titles.extend(fitting.flat_map(|it| it.1));
            }
        }
        titles.retain(|title| match (title.role, context.role) {
            _ if self.accepts_any_role => true,
            (Some(printed), Some(role)) => unqualified(printed) == unqualified(role),
            (Some(_), None) => false,
            // Ansible leaves the role out of the header of an `include_role`.
            (None, Some(_)) => matches!(context.kind, EventKind::Include),
            (None, None) => true,
        });
        titles.iter().map(|title| title.section).collect()
    }
}

/// How well the `task path` that `-vv` prints agrees with a step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Elsewhere,
    File,
    Line,
}

fn place_of(section: &Section, context: &StepContext<'_>) -> Option<Place> {
    let (file, line) = section.path.as_ref().filter(|_| context.kind != EventKind::Facts)?;
    Some(match (is_same_file(file, &context.at.file), *line == context.at.line) {
        (true, true) => Place::Line,
        (true, false) => Place::File,
        // We choose the file names of a paste ourselves, so they cannot be compared.
        (false, _) if !context.at.file.contains('/') => Place::File,
        (false, _) => Place::Elsewhere,
    })
}

/// Compares file names only, because the project and its roles may have been in other folders.
pub(super) fn is_same_file(logged: &str, ours: &str) -> bool {
    logged.rsplit('/').next() == ours.rsplit('/').next()
}

pub(super) fn tidy(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The ways in which Ansible may print a step's name.
fn spellings(context: &StepContext<'_>) -> Vec<String> {
    let StepContext { module, written, .. } = *context;
    let mut names = vec![tidy(context.name), tidy(written)];
    // A step with no name is called by its module, as that was written.
    let target = written.strip_prefix(module).and_then(|rest| rest.strip_prefix(": "));
    if written == module || target.is_some() {
        for collection in ["", "ansible.builtin.", "ansible.legacy."] {
            names.push(format!("{collection}{module}"));
            names.extend(target.map(|role| format!("{collection}{module} : {}", tidy(role))));
        }
    }
    names.dedup();
    names
}

/// Whether what follows a name is nothing, or what `display_args_to_stdout` adds.
fn is_args(rest: &str) -> bool {
    let first = rest.strip_prefix(' ').and_then(|args| args.split_once('='));
    rest.is_empty() || first.is_some_and(|(key, _)| !key.contains(' '))
}
