//! Makes a redacted copy run as the project does.
//!
//! A condition such as `password | length > 8` depends on the exact text of a value, so a stand-in
//! may change its result. Where the two runs differ, the condition is "settled": it is replaced
//! with the result that it has in the real run.

use std::sync::Arc;

use flushline_source::words::among;
use flushline_trace::{Error, Event, FalseCondition, Location, Scenario, Status, Trace};
use indexmap::IndexSet;

use super::outcome::{Departure, departure};
use super::stand_ins::StandIns;
use super::tree::{Id, ProjectTree, Purpose, RenderedProject, Shape};

/// Each round takes one run.
const MAX_ROUNDS: usize = 200;

/// Settles conditions until the copy repeats `real`, which is the project's run under `witness`, or
/// else under the project tree's own scenario.
pub(super) fn settle(
    tree: &mut ProjectTree,
    stand_ins: &StandIns,
    real: &Trace,
    witness: Option<&Scenario>,
) -> Result<(RenderedProject, Trace), Error> {
    // Choosing a release takes several runs, and an unsettled condition could change the choice.
    let mut is_pinned = real.engine.because.is_some();
    for _ in 0..MAX_ROUNDS {
        let rendered = tree.render_with(Some(stand_ins));
        let mut scenario = witness.map_or_else(
            || rendered.setup.scenario.clone(),
            |it| rendered.translate(it, stand_ins),
        );
        if is_pinned {
            scenario = scenario.on_release(&real.engine.version);
        }
        let copy = flushline_check::trace(&rendered.files, &rendered.setup.entry, &scenario);
        let copy = copy.map_err(|_| refusal(None, "its flags would not be valid"))?;
        if copy.engine.version != real.engine.version {
            tree.setup.scenario.ansible_version = Some(real.engine.version.clone());
            is_pinned = true;
            continue;
        }
        let (real_event, copy_event) = match departure(real, &copy, &rendered) {
            None if !is_pinned || tree.setup.scenario.ansible_version.is_some() => {
                return Ok((rendered, copy));
            }
            None => {
                is_pinned = false;
                continue;
            }
            Some(Departure::Course(at)) => return Err(refusal(at, OTHER_COURSE)),
            Some(Departure::Result { real, copy }) => (real, copy),
        };
        let step = Step { tree, stand_ins, rendered: &rendered, run: real, real: real_event };
        let replacements = step.replacements(copy_event);
        if replacements.is_empty() {
            return Err(refusal(Some(&real_event.at), OTHER_RESULT));
        }
        tree.settled.extend(replacements.iter().map(|it| it.0));
        tree.replacements.extend(replacements);
    }
    Err(refusal(None, "too many conditions would have to be replaced with their results"))
}

pub(super) const OTHER_COURSE: &str = "it would take other steps, or leave other services stale";
pub(super) const OTHER_RESULT: &str = "this step would end differently";

/// `difference` says how the answer of the copy would differ.
pub(super) fn refusal(at: Option<&Location>, difference: &str) -> Error {
    let text = format!(
        "the result depends on the exact text of a value or a name, so a redacted copy cannot reproduce it: \
         {difference}"
    );
    at.map_or_else(|| Error::new(&*text), |at| at.note(&*text).into())
}

fn is_loop(key: &str) -> bool {
    key == "loop" || key.starts_with("with_")
}

/// A step that ends differently in the copy.
struct Step<'a> {
    tree: &'a ProjectTree,
    stand_ins: &'a StandIns,
    rendered: &'a RenderedProject,
    /// The real run, and the step's event in it.
    run: &'a Trace,
    real: &'a Event,
}

impl Step<'_> {
    /// The first remedy that has not been tried. Each is a list of values, with their new texts.
    fn replacements(&self, copy: &Event) -> Vec<(Id, String)> {
        let has_failed = |it: &Event| matches!(it.status, Some(Status::Failed | Status::Ignored));
        let (fails, is_changed) =
            (has_failed(self.real), self.real.status == Some(Status::Changed));
        let mut remedies = vec![self.skipping_condition(copy)];
        if self.real.status == Some(Status::Skipped) {
            remedies.push(self.empty_loop());
        }
        if fails != has_failed(copy) {
            remedies.push(self.keyword("that until", !fails));
            remedies.push(self.keyword("failed_when", fails));
            // In the copy, an expression may also fail to give any result.
            remedies.extend([self.arguments(), self.keyword("when", true)]);
        }
        remedies.push(self.keyword("changed_when", is_changed));
        let is_new = |it: &(Id, String)| !self.tree.settled.contains(&it.0);
        remedies.into_iter().find(|remedy| remedy.iter().any(is_new)).unwrap_or_default()
    }

    /// The `when` that skips the step, or may skip it, in only one of the runs.
    fn skipping_condition(&self, copy: &Event) -> Vec<(Id, String)> {
        let is_skipped = |it: &Event| it.status == Some(Status::Skipped);
        let (real, in_copy) = (self.real.skipped_by.as_deref(), copy.skipped_by.as_deref());
        let (parts, text) = match (real, in_copy) {
            (Some(real), _) if is_skipped(self.real) => (self.in_project(real), self.when(real)),
            (Some(_), Some(in_copy)) if is_skipped(copy) => {
                (self.in_copy(in_copy), self.undecided())
            }
            (Some(real), _) => (self.in_project(real), self.undecided()),
            (None, Some(in_copy)) => {
                let parts = self.in_copy(in_copy);
                let text = self.holds_except_where(|it| {
                    is_skipped(it)
                        && it.skipped_by.as_ref().is_some_and(|it| self.is_among(it, &parts))
                });
                (parts, text)
            }
            (None, None) => return Vec::new(),
        };
        parts.into_iter().map(|id| (id, text.clone())).collect()
    }

    fn is_among(&self, condition: &FalseCondition, parts: &[Id]) -> bool {
        parts.iter().any(|id| self.is_at(*id, &condition.at, &condition.condition))
    }

    fn is_at(&self, id: Id, at: &Location, text: &str) -> bool {
        let part = &self.tree.parts[id];
        part.lines.contains(&at.line) && part.value().is_some_and(|it| it.trim() == text.trim())
    }

    fn conditions_in(&self, file: &str) -> impl Iterator<Item = Id> {
        let parts = self.tree.find(file).flat_map(|it| self.tree.span(it.root));
        parts.filter(|id| self.tree.parts[*id].value().is_some() && self.tree.is_condition(*id))
    }

    fn in_project(&self, FalseCondition { condition, at, .. }: &FalseCondition) -> Vec<Id> {
        self.conditions_in(&at.file).filter(|id| self.is_at(*id, at, condition)).collect()
    }

    fn in_copy(&self, FalseCondition { condition, at, .. }: &FalseCondition) -> Vec<Id> {
        let file = self.rendered.origin(at).file;
        let is_it = |id: &Id| {
            let part = &self.tree.parts[*id];
            self.rendered.has_moved(&Location::new(file.clone(), part.lines[1]), at)
                && self.stand_ins.mask(part.value().unwrap_or_default()).trim() == condition.trim()
        };
        self.conditions_in(&file).filter(is_it).collect()
    }

    /// An expression that holds on every host but those with such an event in the real run.
    fn holds_except_where(&self, is_false: impl Fn(&Event) -> bool) -> String {
        let hosts = |wanted: &dyn Fn(&Event) -> bool| -> IndexSet<&Arc<str>> {
            self.run.events.iter().filter(|it| wanted(it)).flat_map(|it| &it.host).collect()
        };
        let exceptions = hosts(&is_false);
        if exceptions.is_empty() {
            return "true".to_owned();
        }
        if hosts(&|it| it.at == self.real.at).is_subset(&exceptions) {
            return "false".to_owned();
        }
        let names: Vec<_> =
            exceptions.iter().map(|it| format!("'{}'", self.stand_ins.mask(it))).collect();
        format!("inventory_hostname not in [{}]", names.join(", "))
    }

    fn when(&self, condition: &FalseCondition) -> String {
        let is_it =
            |it: &FalseCondition| (&it.at, &it.condition) == (&condition.at, &condition.condition);
        self.holds_except_where(|it| {
            it.status == Some(Status::Skipped) && it.skipped_by.as_deref().is_some_and(is_it)
        })
    }

    /// A new condition that is always undecided, because a fact is unknown on every host.
    fn undecided(&self) -> String {
        format!("ansible_local.undecided_{} is defined", self.tree.settled.len() + 1)
    }

    /// The values that the step itself has, without those of any steps inside it.
    fn own_values(&self) -> impl Iterator<Item = Id> {
        let (tree, at) = (self.tree, &self.real.at);
        let parts = tree.find(&at.file).flat_map(|it| tree.span(it.root));
        let is_it = |id: &Id| {
            tree.parts[*id].role == Purpose::Step && tree.parts[*id].lines.contains(&at.line)
        };
        let inside = parts.filter(is_it).last().into_iter().flat_map(|step| tree.span(step));
        inside.filter(|id| {
            let is_text = |id: Id| matches!(tree.parts[id].shape, Shape::Scalar(_) | Shape::Words);
            is_text(*id) && !tree.parts[*id].parent.is_some_and(is_text)
        })
    }

    /// Sets the step's conditions under `keys` to `holds` on the hosts where the step ends
    /// as it does here, and to the opposite on the others.
    fn keyword(&self, keys: &str, holds: bool) -> Vec<(Id, String)> {
        let text = self.holds_except_where(|it| {
            let is_alike = it.status == self.real.status;
            it.at == self.real.at
                && it.kind == self.real.kind
                && it.status != Some(Status::Skipped)
                && is_alike != holds
        });
        let conditions = self.own_values().filter(|id| among(self.tree.key_of(*id), keys));
        conditions.map(|id| (id, text.clone())).collect()
    }

    /// A `with_fileglob` that matches nothing in the project may be undecided in the copy.
    fn empty_loop(&self) -> Vec<(Id, String)> {
        let loops = self.own_values().filter(|id| is_loop(self.tree.key_of(*id)));
        loops.map(|id| (id, "{{ [] }}".to_owned())).collect()
    }

    /// Makes each template among the step's arguments a plain value.
    fn arguments(&self) -> Vec<(Id, String)> {
        let tree = self.tree;
        let is_argument =
            |id: &Id| tree.parts[*id].role != Purpose::Frame || tree.parts[*id].value().is_none();
        let templates =
            self.own_values().filter(|id| is_argument(id) && tree.text(*id).contains("{{"));
        let plain = |id: Id| {
            let (key, value) = (tree.key_of(id), self.stand_ins.stand_in(&tree.text(id)));
            let is_loop = tree.parts[id].key.is_some() && is_loop(key);
            (id, if is_loop { format!("{{{{ ['{value}'] }}}}") } else { value })
        };
        templates.map(plain).collect()
    }
}
