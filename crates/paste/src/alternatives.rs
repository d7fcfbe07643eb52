//! The other paths that a user may choose for a piece.

use flushline_source::fragment::STATES;
use flushline_source::path;

use crate::content::{Kind, Need};
use crate::layout::{Layout, role_of};
use crate::model::Use;
use crate::piece::{Name, Piece};
use crate::place::{HANDLERS, SITE, TASKS, inventory_name, variables_path};

/// The paths that a correction is likely to want.
pub(crate) struct Choices {
    tasks: Vec<String>,
    playbook: String,
    variables: String,
}

pub(crate) fn choices(layout: &Layout, pieces: &[Piece]) -> Choices {
    const MAX_ROLES: usize = 3;
    // The files of a bundle have their paths, so they are not parsed to find others.
    let empty = Layout::default();
    let layout = if pieces.iter().any(Piece::needs_a_place) { layout } else { &empty };
    let missing = layout.missing();
    let mut roles = layout.roles();
    for role in missing.iter().filter(|it| it.need == Need::Role).filter_map(|it| role_of(&it.path))
    {
        if !roles.contains(&role) {
            roles.push(role);
        }
    }
    roles.truncate(MAX_ROLES);
    if roles.is_empty() {
        roles.push("");
    }
    let tasks = roles.iter().flat_map(|role| [TASKS, HANDLERS].map(|it| path::join(role, it)));
    Choices {
        tasks: tasks.collect(),
        playbook: if layout.text(SITE).is_some() { layout.free_path(SITE) } else { SITE.into() },
        variables: variables_path(layout, roles[0]),
    }
}

impl Choices {
    pub(crate) fn for_piece(&self, piece: &Piece, used_as: &Use) -> Vec<Use> {
        let file = |path: &str| Use::File(path.to_owned());
        let tasks = self.tasks.iter().map(|it| file(it));
        let inventory = file(inventory_name(piece));
        let mut uses: Vec<Use> = match (piece.content.kind, &piece.name) {
            (_, Some(Name::Exact(own))) => vec![file(own)],
            (Kind::Tasks, _) => tasks.collect(),
            (Kind::Playbook, _) => vec![file(SITE)],
            (Kind::Variables, _) => vec![file(&self.variables), inventory],
            (Kind::Inventory, _) => vec![inventory, file(&self.variables)],
            (Kind::Config, _) => vec![file("ansible.cfg")],
            (Kind::States, _) => vec![file(STATES)],
            (Kind::Log, _) => vec![Use::Log],
            (Kind::Prose | Kind::Unknown, _) => tasks
                .chain([file(&self.playbook), file(&self.variables), inventory, Use::Log])
                .collect(),
        };
        uses.push(Use::Notes);
        uses.retain(|it| it != used_as);
        uses
    }
}
