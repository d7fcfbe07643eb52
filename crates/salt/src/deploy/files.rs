//! The states that put one file or link on a minion.

use flushline_jinja::python;
use flushline_state::{Content, Property, Text, Thing, Visit};

use super::Call;
use super::contents::File;
use crate::render::has_placeholder;

/// Where a path keeps the identity of [`File::unseen`].
const UNSEEN: Property = Property::Call(0);

impl Call<'_> {
    /// `file.managed`, `file.serialize` and `file.copy`.
    pub(super) fn managed(&self, visit: &mut Visit<'_>) {
        let (args, logic, path) = (self.args, visit.logic, self.args.path());
        let label = format!("({} exists)", path.name());
        let applies = if args.is_off("create") { visit.exists(&path, &label) } else { true.into() };
        let keeps = match &*args.state.function {
            "copy" => !args.is_on("force"),
            _ => args.is_off("replace"),
        };
        let present = visit.existence(&path).present;
        visit.under(applies, |visit| {
            visit.under(logic.not(logic.and(present, keeps.into())), |visit| {
                for file in &self.payload.files {
                    match args.is_on("merge_if_exists") {
                        true => visit.edit(&path, Property::edit(&"dataset".into()), &file.content),
                        false => self.place(visit, &path, file),
                    }
                }
            });
            // Without content, the state makes an empty file or leaves the one that is there.
            if self.payload.files.is_empty() {
                let is_missing = logic.not(visit.exists(&path, &label));
                visit.under(logic.not(present), |it| {
                    it.ensure(&path, Property::Content, &Content::unknown(&path), |_| is_missing);
                });
            }
            self.set_attributes(visit, &path, &["mode"]);
        });
    }

    pub(super) fn place(&self, visit: &mut Visit<'_>, path: &Thing, file: &File) {
        let logic = visit.logic;
        visit.under(file.when, |visit| {
            visit.write(path, &file.content);
            if let Some(unseen) = file.unseen {
                let differs =
                    visit.ensure(path, UNSEEN, &Content::Unknown(unseen), |_| false.into());
                let content_changed = visit.action.content_changed.unwrap_or_default();
                visit.action.content_changed = Some(logic.or(content_changed, differs));
            }
        });
    }

    pub(super) fn symlink(&self, visit: &mut Visit<'_>) {
        let (path, target) = (self.args.path(), self.args.text(&["target"]));
        visit.write(&path, &Content::Link(target.unwrap_or_else(|| "".into())));
        self.set_attributes(visit, &path, &[]);
    }

    /// `modes` are the arguments that may give the mode.
    pub(super) fn set_attributes(&self, visit: &mut Visit<'_>, path: &Thing, modes: &[&str]) {
        for (key, property) in [("user", Property::Owner), ("group", Property::Group)] {
            if let Some(name) = self.args.text(&[key]) {
                let is_usual = name.known().is_none_or(|it| matches!(it, "root" | "0"));
                visit.set_attribute(path, property, &Content::Text(name), is_usual);
            }
        }
        if let Some(mode) = self.args.get(modes).map(python::str) {
            // Salt reads the digits as octal, with or without a leading zero.
            let (wanted, is_usual) = match u32::from_str_radix(mode.trim_start_matches("0o"), 8) {
                Ok(mode) => (Content::text(&format!("{mode:04o}")), matches!(mode, 0o644 | 0o755)),
                Err(_) if has_placeholder(&mode) => {
                    (Content::Text(self.args.with_holes(&mode)), true)
                }
                Err(_) => (Content::unknown(Text::from(&*mode)), true),
            };
            visit.set_attribute(path, Property::Mode, &wanted, is_usual);
        }
    }
}
