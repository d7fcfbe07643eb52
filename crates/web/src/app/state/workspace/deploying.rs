//! Sets, replaces and drops the deployed revision. Each is a step that can be undone, because the
//! revision that it replaces may be the only copy of some text.

use std::rc::Rc;

use super::Folder;
use crate::project::{Change, Deployed, Key, Project};
use crate::state::{Pane, State};

impl State {
    pub(super) fn mark_deployed(&mut self) {
        let deployed = Deployed::of(self.project().files.clone());
        self.replace_deployed("Marked as deployed".into(), Some(deployed));
    }

    pub(super) fn drop_deployed(&mut self) {
        self.replace_deployed("Dropped the deployed revision".into(), None);
    }

    /// `key` is the project that was open when the user chose the folder.
    pub(super) fn accept_deployed(&mut self, key: Key, old: Project) {
        self.pane = Pane::Timeline;
        if key != self.project().key {
            let why = format!("{} was not used, because another project is open now.", old.name);
            self.workspace.folder = Folder::Refused(why);
            return;
        }
        self.workspace.folder = Folder::Idle;
        let label = format!("Opened {} as deployed", old.name);
        self.replace_deployed(label, Some(Deployed::opened(old, self.project())));
        self.source_follows = true;
    }

    fn replace_deployed(&mut self, label: String, deployed: Option<Rc<Deployed>>) {
        self.take_step(label, &Change::Deploy(deployed, None));
    }
}
