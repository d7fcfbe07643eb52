//! What a run leaves on its hosts, and whether a task of the next run finds something to change.
//!
//! An engine describes each module call to a [`Visit`], which compares it with the host's state and
//! updates that state. All runs on the same hosts share one [`Logic`](flushline_guard::Logic), so a
//! file that was written under a condition is found under the same condition.
//!
//! This crate is internal to flushline and has no stable API.

mod action;
mod content;
mod deployment;
mod host;
mod text;

pub use action::{Action, Inputs, Read, Risk, UnitAction};
pub use content::Content;
pub use deployment::{Deploy, Deployed, Deployment, Start};
pub use host::{Existence, HostState, PackageState, Property, Slot, Thing, Visit};
pub use text::{Sketch, Text};
