//! The messages between the page (`app`) and its `worker`, which travel as JSON.
//!
//! Only the worker calls the engine, so the page loads without it and never waits for it.
//! This crate is internal to flushline and has no stable API.

use std::rc::Rc;

use flushline_source::MemoryFiles;
use flushline_trace::{Error, Trace};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Turn pasted text into files.
    Unpack(String),
    Trace(Rc<MemoryFiles>, Choices),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Response {
    Unpacked(Result<MemoryFiles, Error>),
    Traced(Menu, Box<Result<Trace, Error>>),
}

/// What the user has chosen. Whatever is absent is left to the worker.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choices {
    pub entry: Option<String>,
    pub inventory: Option<Inventory>,
    pub release: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Inventory {
    /// One host stands in for all.
    #[default]
    None,
    Path(String),
}

/// What there is to choose from, and what was used.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Menu {
    pub playbooks: Vec<String>,
    pub roles: Vec<String>,
    pub task_files: Vec<String>,
    pub inventories: Vec<String>,
    /// Oldest first.
    pub releases: Vec<String>,
    pub entry: Option<String>,
    pub inventory: Inventory,
}
