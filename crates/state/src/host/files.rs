//! Files, folders and links.

use flushline_guard::Guard;
use itertools::Itertools;

use super::{Property, Thing, Visit};
use crate::{Content, Text};

/// Where neither guard holds, the state does not say whether the path exists.
pub struct Existence {
    pub present: Guard,
    pub absent: Guard,
}

impl Visit<'_> {
    /// Puts content at a path. A path that no run has managed is taken to be new.
    pub fn write(&mut self, path: &Thing, content: &Content) {
        let logic = self.logic;
        let mut differs = self.ensure(path, Property::Content, content, |it| it.is_new(path));
        // The whole text replaces the managed lines, but it may have them already.
        let edits = self.state.properties(path).filter(|it| matches!(it.0, Property::Edit(_)));
        let edited = logic.and(self.when, logic.any(edits.map(|it| logic.not(it.1.unset(logic)))));
        if !edited.is_never() {
            let label = format!("(another task has edited {})", path.name());
            differs = logic.or(differs, logic.and(edited, self.undecided(&label, (path, content))));
            self.manages(path, differs);
            self.under(differs, |it| it.unset(path, |it| matches!(it, Property::Edit(_))));
        }
        self.replaces_content(differs);
        self.make_parents(path);
        if let Content::Link(target) = content {
            self.move_behind_link(path, target);
        }
    }

    /// Sets one managed line or block of a file whose whole text is not known.
    pub fn edit(&mut self, path: &Thing, key: Property, wanted: &Content) {
        let is_edit = |property| matches!(property, Property::Edit(_));
        let differs = self.ensure(path, key, wanted, |it| match wanted {
            Content::Absent => it.finds_lines(path, key, wanted),
            _ if !it.state.things.get(path).is_some_and(|it| it.may_have_edit(wanted)) => it.when,
            // The line is there already if only the pattern that finds it is new.
            _ => it.differs_from_all(path, wanted, is_edit),
        });
        self.replaces_content(differs);
    }

    /// As [`Self::edit`], for a block. The same text between other markers is another block.
    pub fn edit_block(&mut self, path: &Thing, key: Property, wanted: &Content) {
        let is_new = self.state.slot(path, key).unset(self.logic);
        if *wanted != Content::Absent {
            self.under(is_new, |it| it.set(path, key, Some(&Content::Absent)));
        }
        self.edit(path, key, wanted);
    }

    /// As [`Self::edit`], for an edit that does nothing unless the file has lines that it looks for.
    pub fn edit_if_found(&mut self, path: &Thing, key: Property, wanted: &Content) {
        self.leaves_alone(path);
        self.under(self.finds_lines(path, key, wanted), |it| it.edit(path, key, wanted));
        self.set(path, key, Some(wanted));
    }

    fn finds_lines(&self, path: &Thing, key: Property, wanted: &Content) -> Guard {
        let label = format!("({} has the lines to edit)", path.name());
        self.undecided(&label, (path, key, wanted))
    }

    /// Changes each managed line or block for which `rewritten` has another text.
    pub fn rewrite_edits(&mut self, path: &Thing, rewritten: &dyn Fn(&Text) -> Option<Text>) {
        self.leaves_alone(path);
        let edits = self.state.properties(path).filter(|it| matches!(it.0, Property::Edit(_)));
        for (key, slot) in edits.map(|it| (it.0, it.1.clone())).collect::<Vec<_>>() {
            for (guard, held) in slot.values() {
                let Content::Text(held) = held else { continue };
                if let Some(text) = rewritten(held) {
                    self.under(*guard, |it| it.edit(path, key, &Content::Text(text)));
                }
            }
        }
    }

    /// Removes the managed lines and blocks that `is_removed` selects, other than the one at `except`.
    pub fn remove_edits(
        &mut self,
        path: &Thing,
        except: Property,
        is_removed: &dyn Fn(&Text) -> bool,
    ) {
        let logic = self.logic;
        let is_selected = |held: &Content| matches!(held, Content::Text(text) if is_removed(text));
        let edits = self.state.properties(path).filter(|it| matches!(it.0, Property::Edit(_)));
        let edits =
            edits.filter(|it| it.0 != except).map(|it| (it.0, it.1.when(logic, is_selected)));
        for (key, is_there) in edits.collect::<Vec<_>>() {
            self.under(is_there, |it| {
                it.manages(path, it.when);
                it.replaces_content(it.when);
                it.set(path, key, Some(&Content::Absent));
            });
        }
    }

    pub fn make_folder(&mut self, path: &Thing) {
        let exists = self.existence(path).present;
        let is_missing = |it: &Self| it.logic.without(it.is_new(path), exists);
        // Whatever else is there, such as a link to a folder, stays.
        let is_other = |it: &Content| !matches!(it, Content::Absent | Content::Folder);
        let other = self.state.slot(path, Property::Content).when(self.logic, is_other);
        self.under(self.logic.not(other), |it| {
            it.ensure(path, Property::Content, &Content::Folder, is_missing);
        });
        self.make_parents(path);
    }

    /// Removes a path with everything below it.
    pub fn remove(&mut self, path: &Thing) {
        let exists = self.exists(path, &format!("({} exists)", path.name()));
        let removes = self.logic.and(self.when, exists);
        self.manages(path, removes);
        self.replaces_content(removes);
        self.forget(path);
    }

    /// Notes that a path is gone, without reporting a change.
    pub fn forget(&mut self, path: &Thing) {
        for gone in self.state.paths_below(path).iter().chain([path]) {
            self.unset(gone, |_| true);
            self.set(gone, Property::Content, Some(&Content::Absent));
        }
    }

    /// Notes that a path exists, without reporting a change. What a run has put there stays.
    pub fn create(&mut self, path: &Thing, content: &Content) {
        let missing = self.logic.not(self.existence(path).present);
        self.under(missing, |it| it.set(path, Property::Content, Some(content)));
        self.make_parents(path);
    }

    /// Notes that a command or an archive has made a path. What kind of path it is stays unknown.
    pub fn create_from_command(&mut self, path: &Thing) {
        self.set(path, Property::Created, Some(&Content::Bytes(0)));
        self.make_parents(path);
    }

    /// Sets the mode, the owner or the group. If no run has set it and the value `is_usual`, the
    /// path may have it already.
    pub fn set_attribute(&mut self, path: &Thing, name: Property, value: &Content, is_usual: bool) {
        self.ensure(path, name, value, |it| {
            let word = match name {
                Property::Mode => "mode",
                Property::Owner => "owner",
                _ => "group",
            };
            let label = format!("({} has another {word})", path.name());
            if is_usual { it.undecided(&label, (path, name, value)) } else { Guard::ALWAYS }
        });
    }

    pub fn existence(&self, path: &Thing) -> Existence {
        let (logic, slot) = (self.logic, self.state.slot(path, Property::Content));
        let is_present = |it: &Content| *it != Content::Absent;
        let holds_something = |thing: &Thing| {
            let cases = self.state.properties(thing).map(|it| match it.0 {
                Property::Content => it.1.when(logic, is_present),
                _ => logic.not(it.1.unset(logic)),
            });
            logic.any(cases.take_while_inclusive(|it| !it.is_always()))
        };
        let mut present = holds_something(path);
        if !present.is_always() {
            present = logic
                .or(present, logic.any(self.state.paths_below(path).iter().map(holds_something)));
        }
        Existence {
            present,
            absent: logic.without(slot.when(logic, |it| !is_present(it)), present),
        }
    }

    /// The guard under which a task has made a path a folder, or has put something into it.
    pub fn is_folder(&self, path: &Thing) -> Guard {
        let logic = self.logic;
        let made =
            self.state.slot(path, Property::Content).when(logic, |it| *it == Content::Folder);
        if made.is_always() {
            return made;
        }
        let below = self.state.paths_below(path);
        logic.or(made, logic.any(below.iter().map(|it| self.existence(it).present)))
    }

    /// The guard under which this run has written a path that the earlier run did not know.
    pub fn is_added(&self, path: &Thing) -> Guard {
        match self.start.is_some_and(|start| !start.things.contains_key(path)) {
            true => self
                .state
                .slot(path, Property::Content)
                .when(self.logic, |it| *it != Content::Absent),
            false => Guard::NEVER,
        }
    }

    /// The guard under which a path exists. `label` names it where the state does not say.
    pub fn exists(&self, path: &Thing, label: &str) -> Guard {
        let (logic, Existence { present, absent }) = (self.logic, self.existence(path));
        let unknown = logic.not(logic.or(present, absent));
        if unknown.is_never() || self.is_of_new_version(path) {
            return present;
        }
        logic.or(present, logic.and(unknown, self.undecided(label, ("exists", path))))
    }

    /// Records that a task has looked at a path, for [`Self::is_of_new_version`].
    pub fn look_at(&mut self, path: &Thing) {
        if !self.state.things.contains_key(path) {
            self.undo.push((path.clone(), None));
            self.state.things.insert(path.clone(), Default::default());
        }
    }

    /// Whether the earlier run knew a path that differs from this one only in a number, and did not
    /// know this one. Such a path belongs to a version that the host does not have yet.
    fn is_of_new_version(&self, path: &Thing) -> bool {
        let without_numbers = |name: &str| name.replace(|it: char| it.is_ascii_digit(), "");
        let (name, shape) = (path.name(), without_numbers(path.name()));
        let Some(first_digit) = name.find(|it: char| it.is_ascii_digit()) else { return false };
        self.start.is_some_and(|start| {
            let mut alike = start.paths_from(&name[..first_digit]).map(Thing::name);
            start.paths_from(name).all(|it| it.name() != name)
                && alike.any(|it| without_numbers(it) == shape)
        })
    }

    /// The guard under which a path that no run has managed differs from what a task wants there.
    fn is_new(&self, path: &Thing) -> Guard {
        let name = path.name();
        let is_namesake = |it: &Thing| it != path && it.name() == name;
        match self.start.is_some_and(|start| start.paths_from(name).any(is_namesake)) {
            true => self.undecided(&format!("(the path {name} changes)"), path),
            false => Guard::ALWAYS,
        }
    }

    pub(super) fn replaces_content(&mut self, when: Guard) {
        let before = self.action.content_changed.unwrap_or(Guard::NEVER);
        self.action.content_changed = Some(self.logic.or(before, when));
    }

    fn unset(&mut self, path: &Thing, selects: impl Fn(Property) -> bool) {
        let properties = self.state.properties(path).map(|it| it.0).filter(|it| selects(*it));
        properties.collect::<Vec<_>>().into_iter().for_each(|it| self.set(path, it, None));
    }

    /// A folder that was removed exists again once something is put into it.
    pub(super) fn make_parents(&mut self, path: &Thing) {
        for parent in self.parents(path) {
            let slot = self.state.slot(&parent, Property::Content);
            let absent = slot.when(self.logic, |it| *it == Content::Absent);
            self.under(absent, |it| it.set(&parent, Property::Content, Some(&Content::Folder)));
        }
    }

    /// The folders above a path that the state knows.
    pub(super) fn parents(&self, path: &Thing) -> Vec<Thing> {
        let (name, Thing::Path { holes, .. }) = (path.name(), path) else { return Vec::new() };
        let parents = name.match_indices('/').map(|(end, _)| &name[..end]).map(|name| {
            Thing::Path { name: name.into(), holes: if name.contains("{{") { *holes } else { 0 } }
        });
        parents.filter(|it| self.state.things.contains_key(it)).collect()
    }
}
