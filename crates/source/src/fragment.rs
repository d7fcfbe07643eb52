//! The names of pasted files that may be only a part of what their author has.
//!
//! What such a file uses but lacks was probably left out, so it is a gap and not a mistake.

use crate::path;

pub const PLAYBOOK: &str = "pasted.yml";
pub const STATES: &str = "pasted.sls";
pub const STDIN: &str = "<stdin>";
pub const STDIN_OF_SALT: &str = "<stdin>.sls";

pub fn is_fragment(file: &str) -> bool {
    [PLAYBOOK, STATES, STDIN, STDIN_OF_SALT].contains(&path::file_name(file))
}
