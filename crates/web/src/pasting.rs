//! What the Paste dialog asks for and gets.

use std::rc::Rc;

use flushline::paste::{self, Correction, Joined, NOTES_FILE, Paste};
use flushline::{Error, MemoryFiles};
use flushline_view::is_a_log;
use serde::{Deserialize, Serialize};

use crate::Response;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PasteRequest {
    pub text: Rc<str>,
    pub corrections: Vec<Correction>,
    /// The files of the project that the paste can join.
    pub project: Option<Rc<MemoryFiles>>,
    /// Whether the paste joins that project even if the project lacks nothing.
    pub must_join: bool,
}

/// Both results are worked out at once, so that the user can switch between them without waiting.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PasteResult {
    pub paste: Paste,
    pub joined: Option<Joined>,
}

pub(crate) fn read(request: &PasteRequest) -> Response {
    let read: Result<Paste, Error> = paste::read(&request.text, &request.corrections);
    let is_only_a_log = match &read {
        Ok(paste) => paste.log.is_some() && paste.files.iter().all(|it| it.0 == NOTES_FILE),
        Err(_) => is_a_log(&request.text),
    };
    if is_only_a_log && request.corrections.is_empty() {
        return Response::IsLog;
    }
    Response::Pasted(Box::new(read.map(|paste| {
        let joined = request.project.as_ref().map(|project| paste::join(project, &paste));
        PasteResult { paste, joined }
    })))
}
