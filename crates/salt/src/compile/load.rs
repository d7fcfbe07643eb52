//! Reads files and what they include into one set of declarations.

use std::sync::Arc;

use flushline_guard::Guard;
use flushline_source::yaml::Node;
use flushline_source::{Location, Note};
use flushline_trace::GapKind;
use flushline_trace::pattern::is_templated;
use rustc_hash::FxHashMap;

use super::declaration::{Argument, Declaration, DeclarationReader};
use super::{File, Wanted};
use crate::render::{Context, Fault};
use crate::tree::Sls;

const FIRST_NUMBER: i64 = 10_000;
const MAX_DEPTH: usize = 60;
const MAX_DECLARATIONS: usize = 20_000;

/// Salt's high data.
#[derive(Default)]
pub(super) struct High {
    pub(super) declarations: Vec<Declaration>,
    pub(super) by_id: FxHashMap<Arc<str>, Vec<usize>>,
    /// The bodies of `extend`, each with the modules under one ID.
    pub(super) extensions: Vec<Vec<Declaration>>,
    /// The `exclude` entries: whether each names an SLS rather than an ID, and the name.
    pub(super) exclusions: Vec<(bool, Arc<str>)>,
    pub(super) files: Vec<File>,
    pub(super) refusal: Option<Note>,
    /// Some states may be missing.
    pub(super) is_partial: bool,
    numbered: i64,
}

impl High {
    pub(super) fn refuse(&mut self, why: Note) {
        self.refusal.get_or_insert(why);
    }

    pub(super) fn add(&mut self, declaration: Declaration) {
        self.by_id.entry(declaration.id.clone()).or_default().push(self.declarations.len());
        self.declarations.push(declaration);
    }

    pub(super) fn under(&self, id: &str) -> &[usize] {
        self.by_id.get(id).map_or(&[], Vec::as_slice)
    }

    /// Loads what a top file, a step or an `include` asks for. Returns the files.
    pub(super) fn load(
        &mut self,
        context: &Context<'_>,
        wanted: &Wanted,
        parent: Option<usize>,
    ) -> Vec<usize> {
        let Wanted { name, at, when, .. } = wanted;
        let found = wanted.file.clone().map_or_else(|| context.tree.matching(name), |it| vec![it]);
        if is_templated(name) {
            let note = at.note(format!("the SLS name {name} depends on an unknown value"));
            self.fault(context, Fault::Unfollowed(GapKind::UnknownValue, note), *when);
        } else if found.is_empty() {
            let root = if context.tree.root.is_empty() {
                "the working folder"
            } else {
                &context.tree.root
            };
            let note = at.note(format!("no SLS '{name}' was found in {root}"));
            self.fault(context, Fault::Refused(note), *when);
        }
        let mut places = Vec::new();
        for sls in found {
            let known = self.files.iter().position(|it| *it.sls == sls.name);
            places.push(known.unwrap_or(self.files.len()));
            match known {
                Some(index) => self.widen(context, index, *when),
                None => self.load_file(context, &sls, wanted, parent),
            }
        }
        places
    }

    /// Makes a file, and all that it includes, also present under `when`.
    fn widen(&mut self, context: &Context<'_>, index: usize, when: Guard) {
        let (logic, mut open) = (&context.world.logic, vec![index]);
        while let Some(index) = open.pop() {
            let file = &mut self.files[index];
            let present = logic.or(file.present, when);
            if std::mem::replace(&mut file.present, present) != present && logic.overflows() == 0 {
                open.extend(&file.includes);
            }
        }
    }

    /// Records a fault. It rejects the run only if the file is certain to be loaded.
    pub(super) fn fault(&mut self, context: &Context<'_>, fault: Fault, when: Guard) {
        self.is_partial = true;
        match fault {
            Fault::Refused(note) if context.world.logic.decide(when).is_always() => {
                self.refuse(note)
            }
            other => {
                let kind = other.kind();
                let Note { at, text } = other.into_note();
                context.world.missing_states(kind, &at, format!("states are missing: {text}"));
            }
        }
    }

    fn load_file(
        &mut self,
        context: &Context<'_>,
        sls: &Sls,
        wanted: &Wanted,
        parent: Option<usize>,
    ) {
        let (index, at) = (self.files.len(), wanted.at.clone());
        let depth = parent.map_or(0, |it| self.files[it].depth + 1);
        let (name, present) = (sls.name.as_str().into(), wanted.when);
        self.files.push(File {
            path: sls.file.as_str().into(),
            sls: name,
            present,
            parent,
            depth,
            at,
            includes: Vec::new(),
            is_read: false,
            reads: Default::default(),
        });
        let is_too_much = depth > MAX_DEPTH || self.declarations.len() > MAX_DECLARATIONS;
        let result = match context.world.is_exhausted(&wanted.at) {
            true => return self.is_partial = true,
            false if is_too_much => Err(Fault::Unfollowed(
                GapKind::Limit,
                wanted.at.note(format!(
                    "a run may nest {MAX_DEPTH} includes and have {MAX_DECLARATIONS} states"
                )),
            )),
            false => self.read(context, sls, index),
        };
        let (own, includes) = match result {
            Ok(read) => read,
            Err(fault) => return self.fault(context, fault, present),
        };
        self.files[index].is_read = true;
        for (name, at) in includes {
            let places = self.load(context, &Wanted::new(name, at, present), Some(index));
            self.files[index].includes.extend(places);
        }
        for declaration in self.declarations[own].iter_mut().filter(|it| it.arg("order").is_none())
        {
            let number = (FIRST_NUMBER + self.numbered).into();
            declaration.args.push(Argument::new("order", declaration.at.clone(), number));
            self.numbered += 1;
        }
    }

    /// Adds a file's own states. Returns their indexes and the file's includes.
    fn read(
        &mut self,
        context: &Context<'_>,
        sls: &Sls,
        file: usize,
    ) -> Result<(std::ops::Range<usize>, Vec<Include>), Fault> {
        let (rendered, reads) = context.world.reading(|| context.render(sls));
        self.files[file].reads = reads;
        let rendered = rendered?;
        let reader = DeclarationReader {
            rendered: &rendered,
            placeholders: &context.world.placeholders,
            file,
        };
        let wrong_type = |node: &Node, what: &str, shape: &str| {
            let note = rendered
                .at(node)
                .note(format!("{what} must be {shape}, but is {}", node.describe()));
            let is_unknown = reader.text(node).is_some_and(|it| is_templated(&it));
            if is_unknown {
                Fault::Unfollowed(GapKind::UnknownValue, note)
            } else {
                Fault::Refused(note)
            }
        };
        let tree = &rendered.tree;
        let is_empty = tree.is_null() || tree.as_list().is_some_and(<[_]>::is_empty);
        let entries = tree.as_map().or(is_empty.then_some(&[]));
        let (start, mut includes) = (self.declarations.len(), Vec::new());
        for (key, body) in
            entries.ok_or_else(|| wrong_type(tree, "an SLS file", "a mapping of IDs"))?
        {
            let list = |what| body.as_list().ok_or_else(|| wrong_type(body, what, "a list"));
            match key.as_text() {
                Some("include") => {
                    for item in list("include")? {
                        let item =
                            item.as_map().and_then(<[_]>::first).map_or(item, |in_env| &in_env.1);
                        let name = reader
                            .text(item)
                            .ok_or_else(|| wrong_type(item, "an include", "a name"))?;
                        includes.push((absolute(&name, sls), rendered.at(item)));
                    }
                }
                Some("exclude") => {
                    self.exclusions.extend(list("exclude")?.iter().filter_map(|item| {
                        let name = item.get("sls").or(item.get("id")).unwrap_or(item);
                        Some((item.get("id").is_none(), reader.text(name)?))
                    }))
                }
                Some("extend") => {
                    for (id, body) in
                        body.as_map().ok_or_else(|| wrong_type(body, "extend", "a mapping"))?
                    {
                        self.extensions.push(reader.states(id, body).map_err(Fault::Refused)?);
                    }
                }
                Some(id) if id.starts_with("__") => {}
                _ => self.declare(context, reader.states(key, body).map_err(Fault::Refused)?, file),
            }
        }
        Ok((start..self.declarations.len(), includes))
    }

    fn declare(&mut self, context: &Context<'_>, states: Vec<Declaration>, file: usize) {
        let Some(new) = states.first() else { return };
        let others = self.under(&new.id).to_vec();
        let Some(old) = others.first().map(|it| &self.declarations[*it]) else {
            return states.into_iter().for_each(|state| self.add(state));
        };
        let is_certain = |it: usize| context.world.logic.decide(self.files[it].present).is_always();
        if is_certain(file) && is_certain(old.files[0]) {
            self.refuse(
                new.at.note(format!("the ID '{}' is already declared at {}", new.id, old.at)),
            );
            self.is_partial = true;
        }
        for state in states {
            match others.iter().find(|it| self.declarations[**it].module == state.module) {
                Some(other) => {
                    if context.world.is_deploying() && self.refusal.is_none() {
                        let why = format!(
                            "another file that may apply has the ID '{}' too, and only that state is planned",
                            state.id
                        );
                        context.world.missing_states(GapKind::UnknownValue, &state.at, why);
                    }
                    self.declarations[*other].files.push(file);
                }
                None => self.add(state),
            }
        }
    }
}

type Include = (String, Location);

/// One leading dot is the file's folder, and each further dot a level up.
pub(super) fn absolute(name: &str, from: &Sls) -> String {
    let rest = name.trim_start_matches('.');
    let mut parts: Vec<&str> = from.name.split('.').collect();
    parts.extend(from.file.ends_with("/init.sls").then_some("init"));
    match parts.len().checked_sub(name.len() - rest.len()) {
        Some(kept) if rest != name => {
            [&parts[..kept], &[rest]].concat().join(".").trim_end_matches('.').to_owned()
        }
        _ => name.to_owned(),
    }
}
