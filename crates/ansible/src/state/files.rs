//! The modules that put whole files, folders and links on a host.

use flushline_guard::Guard;
use flushline_host::shell::is_usual_folder;
use flushline_jinja::{Evaluator, Unknown, Value, digest};
use flushline_source::path;
use flushline_state::{Content, Property, Text, Thing, Visit};

use super::{Arguments, Call, modes};

pub(super) const PATH: &[&str] = &["path", "dest", "destfile", "name"];

impl Call<'_> {
    /// `copy` and `template`.
    pub(super) fn copy(&self, visit: &mut Visit<'_>) -> bool {
        for file in &self.source.files {
            visit.under(file.guard, |it| {
                self.place(it, &file.name, file.is_from_folder, &file.content)
            });
        }
        let sources = self.args.options(&["src"]);
        for (guard, source) in sources.into_iter().filter(|_| self.source.files.is_empty()) {
            let source = Text::of(source);
            let name = path::file_name(Thing::path(&source).name()).to_owned();
            let lead = if source.brief().ends_with('/') { "" } else { &name };
            for (guard, source) in visit.follow(vec![(guard, Thing::path(&source))]) {
                visit.under(guard, |it| match it.state().paths_below(&source).is_empty() {
                    true => self.copy_on_host(it, &source, &name, false),
                    false => self.copy_folder_on_host(it, &source, lead),
                });
            }
        }
        self.args.has("dest") && (self.args.has("src") || self.args.has("content"))
    }

    fn copy_on_host(&self, visit: &mut Visit<'_>, source: &Thing, name: &str, is_member: bool) {
        for (guard, content) in visit.read(source) {
            visit.asks_for(&content);
            visit.under(guard, |it| self.place(it, name, is_member, &content));
        }
    }

    /// The files that tasks have written are copied one by one, and all others as if in an archive.
    /// `lead` is the folder that they get inside `dest`.
    fn copy_folder_on_host(&self, visit: &mut Visit<'_>, folder: &Thing, lead: &str) {
        let logic = visit.logic;
        for member in visit.state().paths_below(folder) {
            let name = path::join(lead, &member.name()[folder.name().len() + 1..]);
            let held = visit.state().slot(&member, Property::Content);
            let is_written =
                held.when(logic, |it| !matches!(it, Content::Absent | Content::Folder));
            let edits = visit.state().properties(&member);
            let is_edited = edits.into_iter().any(|it| matches!(it.0, Property::Edit(_)));
            visit.under(logic.or(is_written, is_edited.into()), |it| {
                self.copy_on_host(it, &member, &name, true);
            });
        }
        let rest = visit.read_rest_of(folder);
        visit.asks_for(&rest);
        for (guard, destination) in self.args.options(&["dest"]) {
            let copy =
                Thing::path(&Text::join([&Text::of(destination), &"/".into(), &lead.into()]));
            for (guard, copy) in visit.follow(vec![(guard, copy)]) {
                visit.under(guard, |it| it.unpack(&copy, "", &rest));
            }
        }
    }

    pub(super) fn download(&self, visit: &mut Visit<'_>) -> bool {
        for (guard, url) in self.args.options(&["url"]) {
            let url = Text::of(url);
            let checksum =
                self.args.text(&["checksum", "sha256sum"]).filter(|it| it.known() != Some(""));
            let address = url.brief();
            let name = path::file_name(address.split('?').next().unwrap_or_default());
            visit.under(guard, |it| {
                self.place(it, name, false, &Content::Download { url, checksum })
            });
        }
        self.args.has("dest") && self.args.has("url")
    }

    /// `unarchive`, and the modules that check out a repository.
    pub(super) fn fill_folder(&self, visit: &mut Visit<'_>) -> bool {
        let is_missing = self.when_creates_and_removes_allow(visit);
        visit.is_held_back_if(visit.logic.not(is_missing));
        visit.under(is_missing, |visit| {
            for (guard, name, content) in self.archives(visit) {
                visit.asks_for(&content);
                for (case, folder) in visit.follow(self.args.paths(&["dest"])) {
                    visit.under(visit.logic.and(guard, case), |visit| {
                        visit.unpack(&folder, &name, &content);
                    });
                }
            }
            self.note_creates_and_removes(visit);
        });
        self.args.has("dest")
    }

    /// What the call may unpack: each archive's guard, name and content.
    fn archives(&self, visit: &Visit<'_>) -> Vec<(Guard, String, Content)> {
        if let Some(repository) = self.args.text(&["repo", "name"]) {
            let version = self.args.text(&["version", "revision"]).unwrap_or_else(|| "HEAD".into());
            let url = Text::join([&repository, &" at ".into(), &version]);
            return vec![(
                Guard::ALWAYS,
                repository.brief(),
                Content::Download { url, checksum: None },
            )];
        }
        if !self.source.files.is_empty() {
            return self
                .source
                .files
                .iter()
                .map(|it| (it.guard, it.name.clone(), it.content.clone()))
                .collect();
        }
        let mut archives = Vec::new();
        for (guard, source) in self.args.options(&["src"]) {
            let (source, name) = (Text::of(source), Text::of(source).brief());
            let contents = match name.contains("://") {
                true => vec![(Guard::ALWAYS, Content::Download { url: source, checksum: None })],
                false => visit.read(&Thing::path(&source)),
            };
            archives.extend(
                contents.into_iter().map(|it| (visit.logic.and(guard, it.0), name.clone(), it.1)),
            );
        }
        archives
    }

    pub(super) fn file(&self, visit: &mut Visit<'_>) -> bool {
        let logic = visit.logic;
        let is = |states: &[&str]| self.args.is("state", states);
        let (is_absent, is_link) = (is(&["absent"]), is(&["link", "hard"]));
        for (guard, path) in visit.locate(self.args.paths(PATH)) {
            visit.under(guard, |visit| {
                visit.under(is_absent, |it| it.remove(&path));
                for (guard, target) in self.args.options(&["src"]) {
                    let link = Content::Link(Text::of(target));
                    visit.under(logic.and(is(&["link"]), guard), |it| it.write(&path, &link));
                    // The modules replace a file that they write, which a hard link does not follow.
                    visit.under(logic.and(is(&["hard"]), guard), |visit| {
                        for (guard, content) in visit.read(&Thing::path(&Text::of(target))) {
                            visit.under(guard, |it| it.write(&path, &content));
                        }
                    });
                }
            });
        }
        for (guard, path) in visit.follow(self.args.paths(PATH)) {
            visit.under(logic.without(guard, logic.or(is_absent, is_link)), |visit| {
                visit.under(is(&["directory"]), |it| it.make_folder(&path));
                visit.under(is(&["touch"]), |it| self.touch(it, &path));
                self.set_attributes(visit, &path, &|_, _| Guard::ALWAYS);
                visit.under(self.args.flag("recurse", false), |it| {
                    self.set_attributes_below(it, &path)
                });
            });
        }
        self.args.get(PATH).is_some()
    }

    fn touch(&self, visit: &mut Visit<'_>, path: &Thing) {
        let logic = visit.logic;
        let [keeps_one, keeps_other] =
            ["access_time", "modification_time"].map(|it| self.args.is(it, &["preserve"]));
        let finds_nothing_to_do =
            logic.and(logic.and(keeps_one, keeps_other), visit.existence(path).present);
        visit.changes(logic.not(finds_nothing_to_do));
        visit.create(path, &Content::unknown(path));
    }

    /// Writes `content` to `dest`, or to `name` inside it if `dest` is a folder.
    fn place(&self, visit: &mut Visit<'_>, name: &str, is_from_folder: bool, content: &Content) {
        let logic = visit.logic;
        for (guard, destination) in self.args.options(&["dest"]) {
            let destination = Text::of(destination);
            let (written, path) = (destination.brief(), Thing::path(&destination));
            let is_folder = is_from_folder
                || written.ends_with(['/', '\\'])
                || is_usual_folder(&written)
                || (visit.follow(vec![(guard, path.clone())]).iter())
                    .any(|it| logic.compatible(visit.when(), visit.is_folder(&it.1)));
            let path = match is_folder && !name.is_empty() {
                true => {
                    Thing::path(&Text::join([&destination, &format!("/{name}").as_str().into()]))
                }
                false => path,
            };
            let overwrites =
                if self.name == "get_url" { Guard::ALWAYS } else { self.args.flag("force", true) };
            for (guard, path) in as_far_as_followed(self.args, visit, vec![(guard, path)]) {
                let is_kept = logic.without(visit.existence(&path).present, overwrites);
                visit.under(guard, |it| it.leaves_alone(&path));
                visit.is_held_back_if(is_kept);
                visit.under(logic.without(guard, is_kept), |visit| {
                    visit.write(&path, content);
                    self.set_attributes(visit, &path, &|_, _| Guard::ALWAYS);
                });
            }
        }
    }

    /// A recursive change is followed only for the paths whose attribute some task has set, and for
    /// new ones. Any other has had the change in the deploys before.
    fn set_attributes_below(&self, visit: &mut Visit<'_>, folder: &Thing) {
        for path in visit.state().paths_below(folder) {
            let is_set = |visit: &Visit<'_>, property| {
                let (logic, slot) = (visit.logic, visit.state().slot(&path, property));
                logic.or(logic.not(slot.unset(logic)), visit.is_added(&path))
            };
            self.set_attributes(visit, &path, &is_set);
        }
    }

    pub(super) fn set_attributes(
        &self,
        visit: &mut Visit<'_>,
        path: &Thing,
        applies: &dyn Fn(&Visit<'_>, Property) -> Guard,
    ) {
        let attributes =
            [("mode", Property::Mode), ("owner", Property::Owner), ("group", Property::Group)];
        for (name, property) in attributes {
            for (guard, value) in self.args.options(&[name]) {
                let guard = visit.logic.and(guard, applies(visit, property));
                visit.under(guard, |it| {
                    if property == Property::Mode {
                        return set_mode(it, path, value);
                    }
                    let text = Text::of(value);
                    let is_usual = text.known().is_none_or(|it| matches!(it, "root" | "0"));
                    it.set_attribute(path, property, &Content::Text(text), is_usual);
                });
            }
        }
    }
}

/// What `u+x` gives depends on the mode that the path has.
fn set_mode(visit: &mut Visit<'_>, path: &Thing, value: &Value) {
    let (logic, text) = (visit.logic, Text::of(value));
    let content = visit.state().slot(path, Property::Content);
    let is_sure =
        |test: fn(&Content) -> bool| logic.implies(visit.when(), content.when(logic, test));
    let is_file = is_sure(|it| matches!(it, Content::Text(_) | Content::Bytes(_)));
    let is_folder =
        is_sure(|it| *it == Content::Folder).then_some(true).or(is_file.then_some(false));
    let slot = visit.state().slot(path, Property::Mode);
    let bits = |held: &Content| modes::octal(held.to_text().known()?);
    let held = slot.values().iter().map(|it| (it.0, bits(&it.1)));
    for (guard, held) in held.chain([(slot.unset(logic), None)]).collect::<Vec<_>>() {
        let (wanted, is_usual) = match modes::after(value, held, is_folder) {
            Some(mode) => (Content::text(&format!("{mode:04o}")), matches!(mode, 0o644 | 0o755)),
            None if text.known().is_some() => (Content::unknown(&text), true),
            None => (Content::Text(text.clone()), true),
        };
        visit.under(guard, |it| it.set_attribute(path, Property::Mode, &wanted, is_usual));
    }
}

/// `copy` and `stat` take a link for what it leads to only if they are told to.
fn as_far_as_followed(
    args: &Arguments<'_>,
    visit: &Visit<'_>,
    paths: Vec<(Guard, Thing)>,
) -> Vec<(Guard, Thing)> {
    if args.flag("follow", false).is_always() { visit.follow(paths) } else { visit.locate(paths) }
}

/// The `stat` member of that module's result. `label` is how a condition refers to it.
pub(crate) fn stat(
    args: &Arguments<'_>,
    label: &str,
    visit: &mut Visit<'_>,
    evaluator: &Evaluator<'_>,
) -> Option<Value> {
    let logic = visit.logic;
    let paths = as_far_as_followed(args, visit, args.paths(PATH));
    let results = paths.into_iter().map(|(guard, path)| {
        let exists = visit.exists(&path, &format!("{label}.exists"));
        visit.look_at(&path);
        let slot = visit.state().slot(&path, Property::Content);
        let mut fields = vec![("exists", evaluator.boolean(exists))];
        let mut possible = slot.values().iter().filter(|it| logic.implies(visit.when(), it.0));
        // Equal content has an equal checksum, at whichever path it is.
        let content = possible.next().map(|it| &it.1);
        let identity = content.map_or_else(|| digest((&path, slot)), digest);
        let edits: Vec<_> = visit
            .state()
            .properties(&path)
            .filter(|it| matches!(it.0, Property::Edit(_)))
            .collect();
        let kind = match content {
            Some(Content::Absent) => return (guard, Value::map(fields)),
            Some(Content::Link(_)) => Some("islnk"),
            Some(Content::Folder) => Some("isdir"),
            Some(Content::Unknown(_)) | None => None,
            Some(_) => Some("isreg"),
        };
        match kind {
            Some(kind) => {
                fields.extend(["isdir", "isreg", "islnk"].map(|it| (it, (it == kind).into())))
            }
            None if logic.implies(visit.when(), visit.is_folder(&path)) => {
                // It may also be a link to a folder, but few hosts have such a link unasked.
                fields.extend([("isdir", true.into()), ("isreg", false.into())]);
            }
            None => {}
        }
        let modes = visit.state().slot(&path, Property::Mode).values().iter();
        let mode =
            modes.filter(|it| logic.implies(visit.when(), it.0)).map(|it| it.1.to_text()).next();
        fields.extend(mode.as_ref().and_then(Text::known).map(|it| ("mode", it.into())));
        let checksum =
            Unknown::identified(&format!("{label}.checksum"), ("checksum", identity, &edits));
        fields.push(("checksum", checksum.optional().into()));
        let properties: Vec<_> = visit.state().properties(&path).collect();
        let rest = Unknown::identified(label, ("stat", &path, properties));
        (guard, Value::open_map(fields, Some(rest.into())))
    });
    let results: Vec<_> = results.collect();
    (!results.is_empty()).then(|| evaluator.choose(results))
}
