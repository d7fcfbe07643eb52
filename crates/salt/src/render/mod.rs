//! Turns a file into YAML, through Jinja.

mod cases;
mod context;
pub(crate) mod dump;
mod filters;
mod functions;
mod identity;
mod lookup;
mod placeholders;
mod tags;

use std::sync::Arc;

use flushline_jinja::{Document, DocumentState, ErrorKind, Place, Template};
use flushline_source::yaml::{self, Node};
use flushline_source::{Location, Note};
use flushline_trace::GapKind;
use rustc_hash::FxHashMap;

pub(crate) use cases::Cases;
pub(crate) use context::Context;
pub(crate) use placeholders::{Placeholders, as_glob, has_placeholder};
pub(crate) use tags::in_plain_jinja;

use crate::tree::Sls;

/// After an error, this many of a file's latest choices are retried with the other side.
const MAX_SECOND_TRIES: usize = 8;

pub(crate) struct Rendered {
    pub(crate) tree: Node,
    /// The source location of each line of the YAML.
    lines: Vec<Location>,
}

pub(crate) enum Fault {
    /// Salt would refuse the file.
    Refused(Note),
    /// We cannot tell what Salt would make of it.
    Unfollowed(GapKind, Note),
}

impl Rendered {
    pub(crate) fn at(&self, node: &Node) -> Location {
        at_line(&self.lines, node.line)
    }
}

impl Fault {
    /// The kind of gap that it leaves when the run goes on without the file.
    pub(crate) fn kind(&self) -> GapKind {
        match self {
            Self::Refused(_) => GapKind::InvalidFile,
            Self::Unfollowed(kind, _) => *kind,
        }
    }

    pub(crate) fn into_note(self) -> Note {
        let (Self::Refused(note) | Self::Unfollowed(_, note)) = self;
        note
    }
}

impl Context<'_> {
    pub(crate) fn render(&self, sls: &Sls) -> Result<Rendered, Fault> {
        let (world, start) = (self.world, Location::new(&*sls.file, 1));
        let unfollowed = |why: String| Fault::Unfollowed(GapKind::Unsupported, start.note(why));
        world.has_read(&sls.file);
        let template = self
            .tree
            .template(&sls.file)
            .map_err(|it| unfollowed(format!("the file was not read: {it}")))?;
        if !uses_jinja(template.source()).map_err(unfollowed)? {
            let text = self.tree.files.read(&sls.file).unwrap_or_default();
            let lines = (1..=text.lines().count() as u32 + 1)
                .map(|it| Location { line: it, ..start.clone() });
            return self.parse(&text, lines.collect());
        }
        let context = Context { sls: Some(sls), ..*self };
        let (premises, before) = (world.logic.premises(), world.choices.made.borrow().len());
        let fault = match context.attempt(&template) {
            Ok(rendered) => return Ok(rendered),
            Err(fault) => fault,
        };
        let made = world.choices.made.borrow()[before..].to_vec();
        let is_worth_it = matches!(fault, Fault::Refused(_)) && !world.choices.is_probing.get();
        for choice in made.iter().rev().take(MAX_SECOND_TRIES).filter(|_| is_worth_it) {
            world.logic.replace_premises(premises);
            world.choices.made.borrow_mut().truncate(before);
            world.choices.second_try.set(Some(world.logic.not(choice.taken)));
            let result = context.attempt(&template);
            world.choices.second_try.set(None);
            if result.is_ok() {
                return result;
            }
        }
        // Sides that were taken in earlier files hold here too.
        Err(if before + made.len() == 0 {
            fault
        } else {
            Fault::Unfollowed(GapKind::UnknownValue, fault.into_note())
        })
    }

    fn print(&self, template: &Template) -> Result<Document, Fault> {
        let state = DocumentState::new(self);
        let evaluator = self.evaluator().printing_on(&state);
        let result = evaluator.document(template);
        self.world.spend(evaluator.steps_taken() as usize + 100);
        let here = || match state.place() {
            Place { line: 0, .. } => Location::new(self.sls.map_or("", |it| &it.file), 1),
            place => location(&place),
        };
        if let Some(limit) = evaluator.limit_hit() {
            let why = format!("a value is taken as unknown: {limit}");
            self.world.missing_values(GapKind::Limit, &here(), why);
        }
        let mut document = result.map_err(|error| match error.kind {
            // The missing value may be in the data that a look-up has done without.
            ErrorKind::Undefined if self.world.has_taken_default() => {
                Fault::Unfollowed(GapKind::UnknownValue, here().note(&*error.message))
            }
            ErrorKind::Undefined | ErrorKind::Syntax | ErrorKind::Failed => {
                Fault::Refused(here().note(&*error.message))
            }
            ErrorKind::Limit => Fault::Unfollowed(GapKind::Limit, here().note(&*error.message)),
            ErrorKind::Undecided => Fault::Unfollowed(
                GapKind::Unsupported,
                here().note("this statement cannot be followed"),
            ),
        })?;
        if document.lines.is_empty() {
            let Location { file, line } = here();
            document.lines.push(Place { file: (*file).into(), line });
        }
        if self.world.is_deploying() {
            for (line, place) in
                document.text.lines().zip(&document.lines).filter(|it| has_placeholder(it.0))
            {
                self.world.review_label(&self.world.placeholders.reveal(line), &location(place));
            }
        }
        Ok(document)
    }

    fn attempt(&self, template: &Template) -> Result<Rendered, Fault> {
        let Document { text, lines, .. } = self.print(template)?;
        let mut files = FxHashMap::<&str, Arc<str>>::default();
        let lines = lines.iter().map(|Place { file, line }| {
            Location::new(files.entry(file).or_insert_with(|| (**file).into()).clone(), *line)
        });
        self.parse(&text, lines.collect())
    }

    fn parse(&self, text: &str, lines: Vec<Location>) -> Result<Rendered, Fault> {
        let is_unknown_block = |line: &str| placeholders::is_one(line.trim());
        let error = match yaml::parse_restricted(text) {
            Ok(tree) => return Ok(Rendered { tree, lines }),
            Err(error) => error,
        };
        if text.lines().any(is_unknown_block) {
            let kept = text.lines().map(|line| if is_unknown_block(line) { "" } else { line });
            if let Ok(tree) = yaml::parse_restricted(&kept.collect::<Vec<_>>().join("\n")) {
                for (line, at) in text.lines().zip(&lines).filter(|it| is_unknown_block(it.0)) {
                    let why = format!("the YAML that {} prints is unknown", line.trim());
                    self.world.missing_states(GapKind::UnknownValue, at, why);
                }
                return Ok(Rendered { tree, lines });
            }
        }
        let message = self.world.placeholders.reveal(&error.message);
        let note =
            at_line(&lines, error.line).note(format!("the rendered YAML is invalid: {message}"));
        let mut near = text.lines().skip((error.line as usize).saturating_sub(2)).take(3);
        Err(if near.any(has_placeholder) {
            Fault::Unfollowed(GapKind::UnknownValue, note)
        } else {
            Fault::Refused(note)
        })
    }
}

/// Reads a first line such as `#!jinja|yaml`. Fails if it picks a renderer that we lack.
fn uses_jinja(text: &str) -> Result<bool, String> {
    let line = text.lines().next().and_then(|line| line.strip_prefix("#!"));
    let Some(line) = line.filter(|it| !it.starts_with('/')) else { return Ok(true) };
    let mut names = line.split('|').filter_map(|it| it.split_whitespace().next());
    match names.find(|name| !matches!(*name, "jinja" | "yaml" | "json" | "gpg" | "yaml_jinja")) {
        Some(other) => {
            Err(format!("the file needs the renderer {other}, which flushline does not run"))
        }
        None => Ok(line.contains("jinja")),
    }
}

fn at_line(lines: &[Location], line: u32) -> Location {
    let found = lines.get((line as usize).saturating_sub(1)).or(lines.last());
    found.cloned().unwrap_or_else(|| Location::new("", line))
}

fn location(place: &Place) -> Location {
    Location::new(&*place.file, place.line)
}
