//! Adds a second paste to an open project.

use flushline_source::{MemoryFiles, path};

use crate::content::{Content, Kind, Need};
use crate::label::Topic;
use crate::layout::{Layout, is_handlers_file, role_of};
use crate::model::{Basis, Joined, NOTES_FILE, Paste, Use};
use crate::piece::{Name, Piece};
use crate::place::{HANDLERS, TASKS, place};

/// Adds a paste to a project. No text of either is lost.
///
/// Handlers go to the role or play that notifies them, and tasks go to a role or file that the
/// project uses but lacks. Another version of a file is kept beside it. A file of the project moves
/// only if the paste shows that it was misplaced, as handlers are that were taken for tasks.
pub fn join(project: &MemoryFiles, paste: &Paste) -> Joined {
    let pieces = pieces_of(paste);
    let has = |kind| pieces.iter().any(|it| it.content.kind == kind);
    let mut layout = Layout::of(project);
    let had_playbook = layout.has_kind(Kind::Playbook);
    let was_moved =
        !had_playbook && (move_handlers(&mut layout, &pieces) | move_role(&mut layout, &pieces));
    let missing = layout.missing();
    let unanswered: Vec<String> = layout.unanswered().iter().map(|it| it.1.to_owned()).collect();
    let had_inventory = layout.has_kind(Kind::Inventory);
    let had_tasks = had_playbook
        || layout.contents().iter().any(|it| it.1.kind == Kind::Tasks && !is_handlers_file(it.0));

    let uses = place(&mut layout, &pieces);
    let unplaced = pieces.iter().zip(&uses).filter(|it| !matches!(it.1.0, Use::File(_)));
    let notes = paste.files.get(NOTES_FILE).map(|it| &**it);
    for text in notes.into_iter().chain(unplaced.map(|it| &*it.0.text)) {
        if !layout.text(NOTES_FILE).is_some_and(|old| old.contains(text)) {
            layout.append(NOTES_FILE, text);
        }
    }

    let placed = || {
        uses.iter().filter(|it| it.1 != Basis::OtherVersion).filter_map(|it| match &it.0 {
            Use::File(file) => Some(&**file),
            _ => None,
        })
    };
    let fills_a_hole = placed().any(|file| missing.iter().any(|it| it.path == file));
    let only_handlers = placed().any(is_handlers_file)
        && placed().all(|file| {
            is_handlers_file(file) || layout.content(file).is_none_or(|it| it.notifies.is_empty())
        });
    let only_data = !(has(Kind::Playbook) || has(Kind::Tasks) || has(Kind::States));
    let adds_data = (has(Kind::Inventory) && !had_inventory)
        || (has(Kind::Variables) && placed().next().is_some());
    let notifies_project = !had_tasks
        && pieces.iter().flat_map(|it| &it.content.notifies).any(|text| {
            project
                .iter()
                .any(|(file, _)| layout.content(file).is_some_and(|it| it.answers.contains(text)))
        });
    // A paste with its own playbook is another project, even if the names of its roles fit.
    let is_other_project =
        had_playbook && has(Kind::Playbook) && !missing.iter().any(|it| it.need == Need::Playbook);
    let supplies_what_is_missing = !project.is_empty()
        && !is_other_project
        && (was_moved
            || fills_a_hole
            || notifies_project
            || (only_handlers && !unanswered.is_empty())
            || (only_data && adds_data));

    let files = layout.files();
    let changed = files.iter().filter(|(file, text)| project.get(file) != Some(text));
    let changed = changed.map(|it| it.0.to_owned()).collect();
    Joined { files, changed, supplies_what_is_missing }
}

/// The pasted files as pieces. A path that was only a guess is guessed again, with the project in view.
fn pieces_of(paste: &Paste) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let mut seen = std::collections::BTreeSet::new();
    let is_whole =
        paste.files.iter().any(|(file, text)| Content::of_file(file, text).kind == Kind::Playbook);
    for part in &paste.parts {
        let Use::File(file) = &part.used_as else { continue };
        let Some(text) = paste.files.get(file).filter(|_| file != NOTES_FILE && seen.insert(file))
        else {
            continue;
        };
        let content = Content::of_file(file, text);
        let is_named = matches!(part.basis, Basis::Named | Basis::Corrected);
        let is_at_top = role_of(file) == Some("");
        let name = match content.kind {
            Kind::Playbook if !is_named => None,
            _ if is_whole || part.basis == Basis::OtherVersion => Some(Name::Exact(file.clone())),
            Kind::Tasks if file == TASKS || file == HANDLERS => None,
            _ if is_named && is_at_top => Some(Name::Stated(file.clone())),
            _ => (is_named || part.basis == Basis::UsedByOtherPart)
                .then(|| Name::Exact(file.clone())),
        };
        let topic = match &**file {
            HANDLERS => Some(Topic::Handlers),
            TASKS if is_named => Some(Topic::Tasks),
            _ => None,
        };
        pieces.push(Piece {
            text: text.to_string(),
            content,
            name,
            topic,
            is_keyed: topic.is_some(),
            ..Piece::default()
        });
    }
    pieces
}

/// Handlers that are pasted alone look like tasks, until the tasks that notify them arrive.
fn move_handlers(layout: &mut Layout, pieces: &[Piece]) -> bool {
    let sent = || pieces.iter().flat_map(|it| &it.content.notifies);
    let are_handlers = layout.content(TASKS).is_some_and(|own| {
        own.answers.iter().any(|name| sent().any(|it| it == name) && !own.notifies.contains(name))
    });
    are_handlers && layout.rename(TASKS, HANDLERS)
}

/// A role that was pasted alone has no name, until a playbook that lacks a role arrives.
fn move_role(layout: &mut Layout, pieces: &[Piece]) -> bool {
    let mut pasted = Layout::default();
    for piece in pieces {
        pasted.set(piece.path().unwrap_or("site.yml"), &*piece.text);
    }
    let missing = pasted.missing();
    let roles =
        missing.iter().filter(|it| it.need == Need::Role).filter_map(|it| role_of(&it.path));
    let roles: Vec<&str> = roles.collect();
    if !pasted.has_kind(Kind::Playbook) || roles.iter().any(|it| layout.roles().contains(it)) {
        return !roles.is_empty() && pasted.has_kind(Kind::Playbook);
    }
    let Some(role) = roles.first() else { return false };
    let files = layout.files();
    let own = files.iter().map(|it| it.0).filter(|it| role_of(it) == Some(""));
    own.fold(false, |moved, file| layout.rename(file, &path::join(role, file)) | moved)
}
