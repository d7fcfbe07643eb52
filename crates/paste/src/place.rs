//! Decides the path of each piece, from its name and from what the other pieces use.

use flushline_source::fragment::{PLAYBOOK, STATES};
use flushline_source::path;
use flushline_source::words::{among, names_in};
use flushline_source::yaml::{self, Style};

use crate::content::{Content, Kind, Need};
use crate::label::{ROLE_FOLDERS, Topic};
use crate::layout::{Layout, is_handlers_file, role_of};
use crate::model::{Basis, Use};
use crate::piece::{Name, Piece};
use crate::{attach, line};

pub(crate) const SITE: &str = "site.yml";
pub(crate) const TASKS: &str = "tasks/main.yml";
pub(crate) const HANDLERS: &str = "handlers/main.yml";

/// Adds the pieces to the layout, and returns the use of each.
pub(crate) fn place(layout: &mut Layout, pieces: &[Piece]) -> Vec<(Use, Basis)> {
    let as_handlers: Vec<_> =
        (0..pieces.len()).map(|it| why_handlers(layout, pieces, it)).collect();
    let mut order: Vec<usize> = (0..pieces.len()).collect();
    order.sort_by_key(|it| turn(&pieces[*it], as_handlers[*it].is_some()));
    let is_alone = pieces.len() == 1 && layout.contents().is_empty();
    let mut placer = Placer { layout, pieces, is_alone };
    let mut uses = vec![(Use::Notes, Basis::Prose); pieces.len()];
    for index in order {
        uses[index] = placer.add(&pieces[index], as_handlers[index]);
    }
    placer.connect(&mut uses);
    uses
}

/// A piece gets its place after the pieces that may use it.
fn turn(piece: &Piece, is_handlers: bool) -> u8 {
    let is_main = piece.path().map(|it| path::file_name(it).starts_with("main."));
    match piece.content.kind {
        _ if matches!(piece.name, Some(Name::Exact(_))) => 0,
        _ if piece.path().is_some_and(|it| it.ends_with("top.sls")) => 1,
        Kind::Playbook => 1,
        _ if piece.path().is_some_and(|it| it.contains("roles/")) => 2,
        Kind::Tasks if is_handlers => 6,
        Kind::Tasks | Kind::States if is_main.unwrap_or(!piece.content.needs.is_empty()) => 3,
        Kind::Tasks | Kind::States if piece.name.is_some() => 4,
        Kind::Tasks | Kind::States => 5,
        _ => 7,
    }
}

/// Why a list of tasks is taken as handlers, if it is.
fn why_handlers(layout: &Layout, pieces: &[Piece], index: usize) -> Option<Basis> {
    let (piece, own) = (&pieces[index], &pieces[index].content);
    if own.kind != Kind::Tasks {
        return None;
    }
    if let Some(Use::File(file)) = &piece.correction {
        return is_handlers_file(file).then_some(Basis::Corrected);
    }
    if piece.is_keyed {
        return (piece.topic == Some(Topic::Handlers)).then_some(Basis::Named);
    }
    let others = pieces.iter().enumerate().filter(|it| it.0 != index);
    let bundled: Vec<Content> = (others.clone().map(|it| it.1))
        .filter_map(|it| match &it.name {
            Some(Name::Exact(file)) => Some(Content::of_file(file, &it.text)),
            _ => None,
        })
        .collect();
    let others = others
        .map(|it| &it.1.content)
        .chain(&bundled)
        .chain(layout.contents().into_iter().map(|it| it.1));
    let sent: Vec<&String> = others.flat_map(|it| &it.notifies).collect();
    let is_notified = own.answers.iter().any(|it| sent.contains(&it) && !own.notifies.contains(it));
    let could_be = is_notified || own.notifies.is_empty();
    match (&piece.name, piece.path()) {
        (Some(Name::Stated(file)), _) if is_handlers_file(file) => Some(Basis::Named),
        (_, Some(file)) if is_handlers_file(file) && could_be => Some(Basis::Named),
        (Some(Name::Stated(file)), _) if file.contains("tasks/") => None,
        _ if is_notified => Some(Basis::NotifiedByOtherPart),
        _ if own.listens && could_be => Some(Basis::Content),
        _ if !could_be
            || sent.is_empty() && pieces.iter().any(|it| it.content.kind == Kind::Playbook) =>
        {
            None
        }
        _ if piece.topic == Some(Topic::Handlers)
            && (!sent.is_empty()
                || own.only_restarts
                || own.is_broken && !piece.text.contains("notify:")) =>
        {
            Some(Basis::Named)
        }
        _ => (own.only_restarts && !sent.is_empty() && piece.topic != Some(Topic::Tasks))
            .then_some(Basis::Content),
    }
}

struct Placer<'a> {
    layout: &'a mut Layout,
    pieces: &'a [Piece],
    is_alone: bool,
}

impl Placer<'_> {
    fn add(&mut self, piece: &Piece, as_handlers: Option<Basis>) -> (Use, Basis) {
        match (&piece.correction, &piece.name, piece.content.kind) {
            (Some(used_as), ..) => {
                if let Use::File(file) = used_as {
                    self.layout.append(file, &piece.text);
                }
                (used_as.clone(), Basis::Corrected)
            }
            (_, Some(Name::Exact(file)), _) => {
                self.write(piece, path::normalize(file), Basis::Named)
            }
            (.., Kind::Prose) => (Use::Notes, Basis::Prose),
            (.., Kind::Log) => {
                let is_run =
                    piece.text.lines().any(|it| line::is_log_heading(it) && !it.contains("PLAY"));
                let is_real = piece.topic != Some(Topic::Expected);
                if is_run && is_real {
                    (Use::Log, Basis::Content)
                } else {
                    (Use::Notes, Basis::Prose)
                }
            }
            _ => {
                match self.named(piece, as_handlers).or_else(|| self.unnamed(piece, as_handlers)) {
                    Some((file, basis)) => self.write(piece, file, basis),
                    None => (Use::Notes, Basis::NotUnderstood),
                }
            }
        }
    }

    /// Stores a piece. If the path is taken, the piece continues that file or is kept beside it.
    fn write(&mut self, piece: &Piece, file: String, basis: Basis) -> (Use, Basis) {
        let Some(text) = self.layout.text(&file) else {
            self.layout.set(&file, &*piece.text);
            return (Use::File(file), basis);
        };
        if text.trim() == piece.text.trim() {
            return (Use::File(file), basis);
        }
        if self.layout.content(&file).is_some_and(|old| continues(old, text, piece, &file)) {
            self.layout.append(&file, &piece.text);
            return (Use::File(file), basis);
        }
        let file = self.layout.free_path(&file);
        self.layout.set(&file, &*piece.text);
        (Use::File(file), Basis::OtherVersion)
    }

    fn named(&self, piece: &Piece, as_handlers: Option<Basis>) -> Option<(String, Basis)> {
        let typed = path::normalize(piece.path()?);
        let segments: Vec<&str> =
            typed.split('/').filter(|it| !matches!(*it, "" | ".." | "~" | "...")).collect();
        let (name, folders) = segments.split_last()?;
        let from = |at: usize| segments[at..].join("/");
        let last = |wanted: &str| folders.iter().rposition(|it| among(it, wanted));
        let (kind, is_main) = (piece.content.kind, name.starts_with("main."));
        // A folder such as `handler/` stays as it is, because that may be the very mistake.
        if let Some(folder) = folders.last().filter(|it| among(&format!("{it}s"), ROLE_FOLDERS))
            && last("roles").is_none()
            && is_main
        {
            let file = path::join(&self.home(piece, false), &format!("{folder}/{name}"));
            return Some((file, Basis::Named));
        }
        let is_mentioned = matches!(piece.name, Some(Name::Mentioned(_)));
        if is_mentioned
            && kind == Kind::Tasks
            && as_handlers.is_some() != is_handlers_file(&typed)
            && !(is_main && folders.is_empty())
        {
            return None;
        }
        let used = self.layout.missing().into_iter().find(|it| {
            it.need != Need::Role
                && (it.path.ends_with(&format!("/{}", from(0)))
                    || typed.ends_with(&format!("/{}", it.path))
                    || it.path == typed)
                && (!is_main || !folders.is_empty())
        });
        let file = if name.ends_with(".sls") {
            let relative = match last("pillar") {
                Some(at) => from(at),
                None if piece.topic == Some(Topic::Pillar) && kind != Kind::States => {
                    format!("pillar/{name}")
                }
                None => from(last("salt states base").map_or(
                    if typed.starts_with('/') { folders.len().saturating_sub(1) } else { 0 },
                    |at| at + 1,
                )),
            };
            let wanted = self.missing(Need::States).filter(|_| relative == "init.sls");
            wanted
                .map(|it| it.replace(".sls", "/init.sls"))
                .or(used.map(|it| it.path))
                .unwrap_or(relative)
        } else if let Some(at) = last("roles").filter(|at| at + 2 < segments.len()) {
            from(at)
        } else if let Some(used) = used {
            used.path
        } else if let Some(at) = last("group_vars host_vars") {
            from(at)
        } else if let Some(at) = last(ROLE_FOLDERS) {
            let above = at.checked_sub(1).map(|it| format!("roles/{}", folders[it]));
            let is_role = |role: &String| {
                !self.layout.has_kind(Kind::Playbook)
                    || self.layout.needed().iter().any(|it| role_of(&it.path) == Some(role))
            };
            let role = above
                .filter(is_role)
                .unwrap_or_else(|| self.home(piece, folders[at] == "tasks" && is_main));
            path::join(&role, &from(at))
        } else {
            match kind {
                Kind::Tasks if as_handlers.is_some() || is_main => {
                    return Some((
                        self.unnamed(piece, as_handlers)?.0,
                        as_handlers.unwrap_or(Basis::Named),
                    ));
                }
                Kind::Tasks if name.starts_with("task") => self.unnamed(piece, None)?.0,
                Kind::Tasks => path::join(&self.home(piece, false), &format!("tasks/{name}")),
                Kind::Variables if is_main => self.unnamed(piece, None)?.0,
                Kind::Inventory if !name.contains("hosts") && !name.contains("inventor") => {
                    return None;
                }
                _ if name.ends_with(".j2") => {
                    path::join(&self.home(piece, false), &format!("templates/{name}"))
                }
                _ => (*name).to_owned(),
            }
        };
        Some((file, Basis::Named))
    }

    fn unnamed(&self, piece: &Piece, as_handlers: Option<Basis>) -> Option<(String, Basis)> {
        let used = |need| self.missing(need).map(|file| (file, Basis::UsedByOtherPart));
        let own = |file: &str| {
            Some((file.to_owned(), if piece.is_keyed { Basis::Named } else { Basis::Content }))
        };
        let in_role = |file: &str| own(&path::join(&self.home(piece, false), file));
        match (piece.content.kind, as_handlers) {
            (Kind::Playbook, _) => used(Need::Playbook).or_else(|| own(SITE)),
            (Kind::Tasks, Some(basis)) => {
                let file = self.missing(Need::Handlers);
                Some((
                    file.unwrap_or_else(|| path::join(&self.home(piece, false), HANDLERS)),
                    basis,
                ))
            }
            (Kind::Tasks, None) if !self.is_alone && !piece.is_keyed && is_remark(piece) => None,
            (Kind::Tasks, None) if self.repeats_a_file(piece) => in_role(TASKS),
            (Kind::Tasks, None) => {
                let role = self
                    .missing_role(piece)
                    .map(|it| (path::join(&it, TASKS), Basis::UsedByOtherPart));
                role.or_else(|| used(Need::Tasks)).or_else(|| in_role(TASKS))
            }
            (Kind::States, _) => used(Need::States).or_else(|| own(STATES)),
            (Kind::Config, _) => own("ansible.cfg"),
            (Kind::Inventory, _) => own(inventory_name(piece)),
            // Running the text shows what is wrong with it.
            _ if self.is_alone && piece.name.is_none() => {
                own(if piece.content.is_broken { TASKS } else { SITE })
            }
            (Kind::Variables, _) if self.are_variables(piece) => match piece.topic {
                Some(Topic::Vars) if piece.is_keyed => in_role("vars/main.yml"),
                Some(Topic::Defaults) => in_role("defaults/main.yml"),
                _ => used(Need::Variables)
                    .or_else(|| own(&variables_path(self.layout, &self.home(piece, false)))),
            },
            _ => None,
        }
    }

    fn missing(&self, need: Need) -> Option<String> {
        self.layout.missing().into_iter().find(|it| it.need == need).map(|it| it.path)
    }

    /// A role that is used but has no tasks. The one that the label mentions comes first.
    fn missing_role(&self, piece: &Piece) -> Option<String> {
        let missing = self.layout.missing();
        let roles =
            missing.iter().filter(|it| it.need == Need::Role).filter_map(|it| role_of(&it.path));
        let is_own =
            |role: &&str| piece.content.needs.iter().any(|it| it.1 == path::file_name(role));
        let roles: Vec<&str> = roles.filter(|it| !is_own(it)).collect();
        // A role that has other files in the paste is the one that the question is about.
        let begun = self.layout.roles();
        let best = roles.iter().find(|it| mentions(&piece.label, it));
        let best = best.or_else(|| roles.iter().find(|it| begun.contains(it)));
        let best = best.or_else(|| roles.iter().find(|it| mentions(&piece.text, it)));
        best.or(roles.first()).map(|it| (*it).to_owned())
    }

    /// The folder of the role to which a piece belongs. The top folder is the empty path.
    fn home(&self, piece: &Piece, is_main_tasks: bool) -> String {
        let (roles, contents) = (self.layout.roles(), self.layout.contents());
        let missing = || self.missing_role(piece);
        if let Some(role) = missing().filter(|_| is_main_tasks) {
            return role;
        }
        let mentioned = roles.iter().copied().find(|it| mentions(&piece.label, it));
        let unanswered = self.layout.unanswered();
        let is_answered = |text: &str| piece.content.answers.iter().any(|it| it == text);
        let notifier = unanswered.iter().find(|it| is_answered(it.1)).map(|it| it.0);
        let notifier = notifier.or_else(|| {
            contents.iter().find(|it| it.1.notifies.iter().any(|it| is_answered(it))).map(|it| it.0)
        });
        let related = notifier.and_then(role_of).or_else(|| {
            let is_related = |it: &Content| {
                shares_a_name(it, &piece.content)
                    || it.answers.iter().any(|it| piece.content.notifies.contains(it))
            };
            contents.iter().filter(|it| is_related(it.1)).find_map(|it| role_of(it.0))
        });
        let waiting = unanswered.iter().find_map(|it| role_of(it.0));
        let known = mentioned.or(related).or(waiting).or(roles.last().copied());
        match notifier {
            // A play with roles may rely on their handlers, but any other play needs its own.
            Some(file)
                if mentioned.is_none() && role_of(file).is_none() && !self.applies_roles(file) =>
            {
                path::parent(file).to_owned()
            }
            _ => known.map(str::to_owned).or_else(missing).unwrap_or_default(),
        }
    }

    fn applies_roles(&self, file: &str) -> bool {
        self.layout.content(file).is_some_and(|it| it.needs.iter().any(|it| it.0 == Need::Role))
    }

    /// Whether the piece is another version of tasks that already have a place.
    fn repeats_a_file(&self, piece: &Piece) -> bool {
        self.layout
            .contents()
            .iter()
            .any(|it| it.1.kind == Kind::Tasks && shares_a_name(it.1, &piece.content))
            && self.missing_role(piece).is_none_or(|role| !mentions(&piece.label, &role))
    }

    /// Whether a mapping sets variables. Output and lists of versions are mappings too.
    fn are_variables(&self, piece: &Piece) -> bool {
        let contents = self.layout.contents();
        let code = contents.iter().filter(|it| matches!(it.1.kind, Kind::Playbook | Kind::Tasks));
        let lines = code.filter_map(|it| self.layout.text(it.0)).flat_map(str::lines);
        let expressions = lines.filter_map(|it| it.split_once("{{").or(it.split_once("when:")));
        let is_used = expressions
            .flat_map(|it| names_in(it.1))
            .any(|name| piece.content.names.iter().any(|it| it == name));
        let is_salt = self.layout.has_kind(Kind::States);
        is_used || (!is_salt && matches!(piece.topic, Some(Topic::Vars | Topic::Defaults)))
    }

    /// Adds what a run needs to reach the pieces, and marks a playbook that is not whole.
    fn connect(&mut self, uses: &mut [(Use, Basis)]) {
        for (piece, (used_as, basis)) in self.pieces.iter().zip(&*uses) {
            let Use::File(file) = used_as else { continue };
            if *basis == Basis::OtherVersion
                || (*basis == Basis::Named && matches!(piece.name, Some(Name::Exact(_))))
            {
                continue;
            }
            // If the author names the file, its absence from the play may be the very mistake.
            if is_handlers_file(file) && (piece.name.is_none() || *basis == Basis::Corrected) {
                self.load_in_play(file);
            } else if path::file_name(path::parent(file)) == "tasks" {
                self.load_in_role(file);
            }
        }
        let site = Use::File(SITE.into());
        let is_ours =
            self.pieces.iter().zip(&*uses).any(|(piece, it)| {
                it.0 == site && piece.name.is_none() && piece.correction.is_none()
            });
        if is_ours && self.is_incomplete(SITE) && self.layout.rename(SITE, PLAYBOOK) {
            uses.iter_mut()
                .filter(|it| it.0 == site)
                .for_each(|it| it.0 = Use::File(PLAYBOOK.into()));
        }
    }

    fn is_incomplete(&self, playbook: &str) -> bool {
        let contents = self.layout.contents();
        let has_handlers = contents
            .iter()
            .any(|it| is_handlers_file(it.0) || (it.0 == playbook && !it.1.answers.is_empty()));
        let lacks_file = self.layout.missing().iter().any(|it| it.need != Need::Role);
        self.layout.content(playbook).is_some_and(|it| it.kind == Kind::Playbook)
            && (lacks_file || (!has_handlers && !self.layout.unanswered().is_empty()))
    }

    fn load_in_play(&mut self, file: &str) {
        let folder = role_of(file).unwrap_or_default();
        let contents = self.layout.contents();
        let Some(own) = self.layout.content(file) else { return };
        let is_new = |it: &Content| !it.answers.iter().any(|it| own.answers.contains(it));
        let playbooks = contents
            .iter()
            .filter(|it| it.1.kind == Kind::Playbook && path::parent(it.0) == folder);
        let mut playbooks: Vec<_> = playbooks.collect();
        playbooks.sort_by_key(|it| !it.1.notifies.iter().any(|it| own.answers.contains(it)));
        let Some((playbook, _)) = playbooks.first().filter(|it| is_new(it.1)) else { return };
        if self.layout.needed().iter().any(|it| it.path == file) {
            return;
        }
        let relative = file[folder.len()..].trim_start_matches('/');
        let text = self
            .layout
            .text(playbook)
            .and_then(|it| attach::with_handlers(it, relative, &own.answers));
        if let (playbook, Some(text)) = ((*playbook).to_owned(), text) {
            self.layout.set(&playbook, text);
        }
    }

    /// Gives a role that has no `tasks/main.yml` one that imports this file.
    fn load_in_role(&mut self, file: &str) {
        const HEADING: &str =
            "# Added by flushline, because the paste has no main.yml for these tasks.\n";
        let main = path::join(path::parent(file), "main.yml");
        let is_used = self.layout.needed().iter().any(|it| it.path == file);
        let is_beside_play = role_of(file) == Some("") && self.layout.has_kind(Kind::Playbook);
        if is_used || is_beside_play || path::file_name(file).starts_with("main.") {
            return;
        }
        let import =
            format!("- import_tasks: {}\n", yaml::quote(path::file_name(file), Style::Flow));
        match self.layout.text(&main) {
            None => self.layout.set(&main, format!("{HEADING}{import}")),
            Some(text) if text.starts_with(HEADING) => self.layout.append(&main, &import),
            Some(_) => {}
        }
    }
}

/// Whether a piece adds to a file, and does not replace any of it.
fn continues(old: &Content, old_text: &str, piece: &Piece, file: &str) -> bool {
    let new = &piece.content;
    let is_block_style = |text: &str| {
        text.lines()
            .find(|it| line::is_content(it))
            .is_some_and(|it| !it.starts_with([' ', '[', '{']) || it.starts_with("{%"))
    };
    let repeats_notification = new.notifies.iter().any(|it| old.notifies.contains(it))
        && (old.names.is_empty() || new.names.is_empty());
    let is_whole_file =
        matches!(piece.name, Some(Name::Exact(_) | Name::Stated(_))) && !is_handlers_file(file);
    old.kind == new.kind
        && matches!(new.kind, Kind::Tasks | Kind::Variables | Kind::States)
        && !(old.is_broken
            || new.is_broken
            || is_whole_file
            || repeats_notification
            || shares_a_name(old, new))
        && is_block_style(old_text)
        && is_block_style(&piece.text)
}

fn shares_a_name(one: &Content, other: &Content) -> bool {
    one.names.iter().any(|name| other.names.iter().any(|it| it.eq_ignore_ascii_case(name)))
}

/// Whether a list is a remark in Markdown, such as `- ansible: 2.19`, and not tasks.
fn is_remark(piece: &Piece) -> bool {
    const MODULES: &str = "command shell service systemd template copy file meta debug include include_tasks import_tasks";
    let is_bullet = |it: &str| {
        line::item(it).and_then(line::key_and_value).is_some_and(|(key, value)| {
            !among(key, MODULES) && !key.contains(['.', '{']) && !value.contains(['=', '{'])
        })
    };
    piece.name.is_none() && piece.text.lines().filter(|it| line::is_content(it)).all(is_bullet)
}

fn mentions(text: &str, role: &str) -> bool {
    let name = path::file_name(role);
    let mut words = text.split(|it: char| !it.is_alphanumeric() && !"_-".contains(it));
    !name.is_empty() && words.any(|it| it.eq_ignore_ascii_case(name))
}

pub(crate) fn inventory_name(piece: &Piece) -> &'static str {
    let is_yaml = piece.text.lines().any(|it| it.trim_end().ends_with("hosts:"));
    if is_yaml { "inventory.yml" } else { "hosts" }
}

pub(crate) fn variables_path(layout: &Layout, role: &str) -> String {
    match layout.has_kind(Kind::Playbook) {
        true => "group_vars/all.yml".into(),
        false => path::join(role, "defaults/main.yml"),
    }
}
