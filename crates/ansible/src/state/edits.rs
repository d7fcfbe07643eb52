//! The modules that edit a part of a file.
//!
//! If a task has written the whole text, the edit is made in that text. In any other file, only the
//! managed line or block is known, by the pattern or the marker that finds it.

use flushline_guard::Guard;
use flushline_state::{Content, Property, Sketch, Text, Thing, Visit};

use super::Call;
use super::files::PATH;
use super::lines::{self, Anchor, Block, Line, Selector};

/// The arguments that do not say what the text is.
const BESIDE_THE_TEXT: &[&str] =
    &["path", "dest", "destfile", "mode", "owner", "group", "backup", "create", "validate"];
pub(super) const REGEXP: &[&str] = &["regexp", "regex"];
pub(super) const LINE: &[&str] = &["line", "value"];
const BLOCK: &[&str] = &["block", "content"];

impl Call<'_> {
    pub(super) fn edit(&self, visit: &mut Visit<'_>) -> bool {
        let (logic, is_absent) = (visit.logic, self.args.is("state", &["absent"]));
        for (guard, path) in visit.follow(self.args.paths(PATH)) {
            visit.under(guard, |visit| {
                visit.under(is_absent, |it| self.edit_file(it, &path, false));
                visit.under(logic.not(is_absent), |it| self.edit_file(it, &path, true));
                self.set_attributes(visit, &path, &|_, _| Guard::ALWAYS);
            });
        }
        self.args.get(PATH).is_some()
    }

    /// A file that the call needs, although a task has certainly removed it.
    pub(crate) fn removed_file(&self, visit: &Visit<'_>) -> Option<Thing> {
        let is_absent = self.args.is("state", &["absent"]);
        let needs_file = match self.name {
            "replace" => true,
            "lineinfile" | "blockinfile" => {
                is_absent.is_never() && self.args.flag("create", false).is_never()
            }
            "file" if self.args.has("state") => self.args.is("state", &["file"]).is_always(),
            "file" => !self.args.has("src") && !self.args.has("recurse"),
            _ => false,
        };
        let paths = needs_file.then(|| visit.follow(self.args.paths(PATH)))?;
        let is_gone = |(guard, path): &(Guard, Thing)| {
            visit.logic.implies(visit.when(), visit.logic.and(*guard, visit.existence(path).absent))
        };
        paths.into_iter().find(is_gone).map(|it| it.1)
    }

    fn edit_file(&self, visit: &mut Visit<'_>, path: &Thing, adds: bool) {
        let mut rest = Guard::ALWAYS;
        let has_edits = visit.state().properties(path).any(|it| matches!(it.0, Property::Edit(_)));
        let held = visit.state().slot(path, Property::Content).clone();
        for (guard, content) in held.values().iter().filter(|_| !has_edits) {
            let edited = match content {
                Content::Text(text) => self.edited(text, adds).map(Content::Text),
                Content::Absent if !adds => Some(Content::Absent),
                // Without `create`, the task fails unless something else has made the file again.
                Content::Absent if self.args.flag("create", false).is_never() => None,
                Content::Absent => self.edited(&"".into(), adds).map(Content::Text),
                _ => None,
            };
            if let Some(edited) = edited {
                visit.under(*guard, |it| it.write(path, &edited));
                rest = visit.logic.without(rest, *guard);
            }
        }
        visit.under(rest, |it| self.edit_unknown_text(it, path, adds));
    }

    /// The text after the edit, if that can be worked out.
    pub(super) fn edited(&self, text: &Text, adds: bool) -> Option<Text> {
        let mut sketch = Sketch::default();
        let before = sketch.draw(text)?;
        let mut drawn = |names: &[&str]| {
            self.args.text(names).map(|it| sketch.draw(&it).ok_or(())).transpose().ok()
        };
        let is_on = |name: &str| {
            Some(self.args.flag(name, false)).filter(|it| it.is_decided()).map(Guard::is_always)
        };
        let after = match self.name {
            "lineinfile" => {
                let (selector, text) = (self.selector()?, drawn(LINE)?);
                let (anchor, first_match, backrefs) =
                    (self.anchor()?, is_on("firstmatch")?, is_on("backrefs")?);
                let line = Line { text, selector, anchor, first_match, backrefs };
                if adds { line.add_to(&before)? } else { line.remove_from(&before)? }
            }
            "blockinfile" => {
                let text = drawn(BLOCK)?.filter(|_| adds).unwrap_or_default();
                let is_set_apart =
                    [adds && is_on("prepend_newline")?, adds && is_on("append_newline")?];
                Block { text, markers: self.markers()?, is_set_apart, anchor: self.anchor()? }
                    .put_into(&before)?
            }
            "replace" => {
                let [start, end] =
                    ["after", "before"].map(|it| self.known(&[it]).map(Option::unwrap_or_default));
                let (pattern, replacement) =
                    (self.known(REGEXP)??, drawn(&["replace"])?.unwrap_or_default());
                let mut after = before.clone();
                if let Some(part) = lines::section(&before, &start?, &end?)? {
                    after.replace_range(
                        part.clone(),
                        &lines::replace(&before[part], &pattern, &replacement)?,
                    );
                }
                after
            }
            _ => return None,
        };
        sketch.restore(&after)
    }

    fn edit_unknown_text(&self, visit: &mut Visit<'_>, path: &Thing, adds: bool) {
        let args = self.args;
        let others = |names: &[&str]| args.without(&[BESIDE_THE_TEXT, names].concat());
        let (key, wanted) = match self.name {
            "lineinfile" => {
                let line = args.text(LINE);
                let key = args.text(REGEXP).or(args.text(&["search_string"])).or(line.clone());
                (key.unwrap_or_else(|| "".into()), line)
            }
            "blockinfile" => {
                let marker =
                    self.markers().map(|it| it[0].as_str().into()).or(args.text(&["marker"]));
                (
                    marker.unwrap_or_else(|| others(BLOCK)),
                    args.text(BLOCK).filter(|it| it.known() != Some("")),
                )
            }
            "replace" => (others(&["replace"]), None),
            "ini_file" if args.flag("exclusive", true).is_always() => {
                let [section, option, value] =
                    [&["section"][..], &["option"], &["value", "values"]]
                        .map(|it| args.text(it).unwrap_or_else(|| "".into()));
                let key = Text::join([&"[".into(), &section, &"] ".into(), &option]);
                (key.clone(), Some(Text::join([&key, &" = ".into(), &value])))
            }
            // These arguments may hold a password, so only their identity is kept.
            _ => {
                let key = Property::edit(&others(&["value", "password", "state"]));
                return visit.edit(
                    path,
                    key,
                    &Content::Bytes(flushline_jinja::digest(others(&[]))),
                );
            }
        };
        let wanted = wanted.filter(|_| adds).map_or(Content::Absent, Content::Text);
        // A pattern that removes lines need not match the line that the same pattern adds elsewhere.
        let is_removal = self.name == "lineinfile" && !adds;
        let key = Property::edit(&if is_removal { Text::join([&"no ".into(), &key]) } else { key });
        if self.is_substitution(adds) {
            return self.substitute(visit, path, key);
        }
        if self.name == "blockinfile" {
            return visit.edit_block(path, key, &wanted);
        }
        let mut is_in_block = Guard::NEVER;
        if let Some(selector) = self.selector().filter(|_| self.name == "lineinfile") {
            let own = args.text(LINE);
            let is_selected = |line: &str| {
                let is_own = own.as_ref().and_then(Text::known) == Some(line);
                selector.as_ref().map_or(is_own, |it| it.finds(line) == Some(true))
            };
            is_in_block = self.edit_line_in_blocks(visit, path, adds, &is_selected);
            let is_replaced = |line: &Text| match &selector {
                Some(selector) => {
                    line.known()
                        .is_some_and(|it| !it.contains('\n') && selector.finds(it) == Some(true))
                        && (!adds || own.as_ref() != Some(line))
                }
                None => own.as_ref() == Some(line),
            };
            // Only one of the selected lines is replaced, and it may be the task's own.
            let has_own =
                visit.state().slot(path, key).when(visit.logic, |it| adds && *it == wanted);
            let label = format!("(the task finds its own line in {})", path.name());
            let keeps_others = visit.logic.and(has_own, visit.undecided(&label, (path, key)));
            let keeps_others = visit.logic.or(keeps_others, args.flag("backrefs", false));
            if selector.is_some() || !adds {
                let replaces = visit.logic.not(keeps_others);
                visit.under(replaces, |it| it.remove_edits(path, key, &is_replaced));
            }
        }
        visit.under(visit.logic.not(is_in_block), |it| it.edit(path, key, &wanted));
    }

    /// Edits the managed blocks that have a selected line, and returns the guard under which one has.
    fn edit_line_in_blocks(
        &self,
        visit: &mut Visit<'_>,
        path: &Thing,
        adds: bool,
        is_selected: &dyn Fn(&str) -> bool,
    ) -> Guard {
        if !visit.state().may_have_blocks(path) {
            return Guard::NEVER;
        }
        let has_line = |block: &Text| {
            block.known().is_some_and(|it| it.contains('\n') && it.lines().any(is_selected))
        };
        let edits = visit.state().properties(path).filter(|it| matches!(it.0, Property::Edit(_)));
        let is_edited = |block: &Text| has_line(block) && self.rewritten(block, adds).is_some();
        let found = visit.logic.any(edits.map(|it| {
            it.1.when(visit.logic, |held| matches!(held, Content::Text(block) if is_edited(block)))
        }));
        visit.rewrite_edits(path, &|block| {
            has_line(block).then(|| self.rewritten(block, adds))?.filter(|it| it != block)
        });
        // The host may have more lines to remove.
        if adds { found } else { Guard::NEVER }
    }

    /// An argument that must be known if it is passed. The outer `None` means that it is unknown.
    fn known(&self, names: &[&str]) -> Option<Option<String>> {
        self.args.text(names).map_or(Some(None), |text| Some(Some(text.known()?.to_owned())))
    }

    fn selector(&self) -> Option<Option<Selector>> {
        let pattern = self.known(REGEXP)?.map(Selector::Pattern);
        Some(pattern.or(self.known(&["search_string"])?.map(Selector::Substring)))
    }

    fn anchor(&self) -> Option<Anchor> {
        Some(match (self.known(&["insertafter"])?, self.known(&["insertbefore"])?) {
            (Some(place), _) | (_, Some(place)) if place == "BOF" => Anchor::Start,
            (Some(pattern), _) if pattern != "EOF" => Anchor::After(Selector::Pattern(pattern)),
            (None, Some(pattern)) => Anchor::Before(Selector::Pattern(pattern)),
            _ => Anchor::End,
        })
    }

    fn markers(&self) -> Option<[String; 2]> {
        let marker = self.known(&["marker"])?.unwrap_or("# {mark} ANSIBLE MANAGED BLOCK".into());
        let marked = |name, default: &str| {
            Some(marker.replace("{mark}", &self.known(&[name])?.unwrap_or(default.into())) + "\n")
        };
        Some([marked("marker_begin", "BEGIN")?, marked("marker_end", "END")?])
    }
}
