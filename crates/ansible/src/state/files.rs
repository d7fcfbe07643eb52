//! The modules that put whole files, folders and links on a host.

use flushline_guard::Guard;
use flushline_host::shell::is_usual_folder;
use flushline_jinja::{Evaluator, Unknown, Value, digest};
use flushline_source::path;
use flushline_state::{Content, Property, Text, Thing, Visit};

use super::{Arguments, Call};

pub(super) const PATH: &[&str] = &["path", "dest", "destfile", "name"];

impl Call<'_> {
    /// `copy` and `template`.
    pub(super) fn copy(&self, visit: &mut Visit<'_>) -> bool {
        for file in &self.source.files {
            visit.under(file.guard, |it| {
                self.place(it, &file.name, file.is_from_folder, &file.content)
            });
        }
        for (guard, source) in
            self.args.paths(&["src"]).iter().filter(|_| self.source.files.is_empty())
        {
            visit.under(*guard, |visit| {
                for (guard, content) in visit.read(source) {
                    visit.asks_for(&content);
                    visit.under(guard, |it| {
                        self.place(it, path::file_name(source.name()), false, &content)
                    });
                }
            });
        }
        self.args.has("dest") && (self.args.has("src") || self.args.has("content"))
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
        visit.under(is_missing, |visit| {
            for (guard, name, content) in self.archives(visit) {
                visit.asks_for(&content);
                for (case, folder) in self.args.paths(&["dest"]) {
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
        for (guard, path) in self.args.paths(PATH) {
            visit.under(guard, |visit| {
                visit.under(is_absent, |it| it.remove(&path));
                visit.under(is(&["directory"]), |it| it.make_folder(&path));
                visit.under(is(&["touch"]), |it| self.touch(it, &path));
                for (guard, target) in self.args.options(&["src"]) {
                    let link = Content::Link(Text::of(target));
                    visit.under(logic.and(is_link, guard), |it| it.write(&path, &link));
                }
                visit.under(logic.not(logic.or(is_absent, is_link)), |visit| {
                    self.set_attributes(visit, &path, &|_, _| Guard::ALWAYS);
                    visit.under(self.args.flag("recurse", false), |it| {
                        self.set_attributes_below(it, &path)
                    });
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
                || logic.compatible(
                    visit.when(),
                    visit
                        .state()
                        .slot(&path, Property::Content)
                        .when(logic, |it| *it == Content::Folder),
                );
            let path = match is_folder && !name.is_empty() {
                true => {
                    Thing::path(&Text::join([&destination, &format!("/{name}").as_str().into()]))
                }
                false => path,
            };
            let overwrites =
                if self.name == "get_url" { Guard::ALWAYS } else { self.args.flag("force", true) };
            let is_kept = logic.without(visit.existence(&path).present, overwrites);
            visit.under(guard, |it| it.leaves_alone(&path));
            visit.under(logic.without(guard, is_kept), |visit| {
                visit.write(&path, content);
                self.set_attributes(visit, &path, &|_, _| Guard::ALWAYS);
            });
        }
    }

    /// A recursive change is followed only for the paths whose attribute some task has set.
    fn set_attributes_below(&self, visit: &mut Visit<'_>, folder: &Thing) {
        for path in visit.state().paths_below(folder) {
            let is_set = |visit: &Visit<'_>, property| {
                visit.logic.not(visit.state().slot(&path, property).unset(visit.logic))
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
                let text = Text::of(value);
                let (wanted, is_usual) = match (property, octal_mode(value)) {
                    (Property::Mode, Some(mode)) => {
                        (Content::text(&format!("{mode:04o}")), matches!(mode, 0o644 | 0o755))
                    }
                    // What `u+x` or `preserve` gives depends on the mode that the file has.
                    (Property::Mode, None) if text.known().is_some() => {
                        (Content::unknown(text), true)
                    }
                    _ => (
                        Content::Text(text.clone()),
                        text.known().is_none_or(|it| matches!(it, "root" | "0")),
                    ),
                };
                let guard = visit.logic.and(guard, applies(visit, property));
                visit.under(guard, |it| it.set_attribute(path, property, &wanted, is_usual));
            }
        }
    }
}

/// A mode that is a number, or that sets all bits as `u=rw,g=r,o=` does.
fn octal_mode(value: &Value) -> Option<u32> {
    let Some(text) = value.as_text() else { return u32::try_from(value.int().ok()?).ok() };
    if let Ok(mode) = u32::from_str_radix(text.trim_start_matches("0o"), 8) {
        return Some(mode);
    }
    let mut digits = [None; 3];
    for clause in text.split(',') {
        let (classes, permissions) = clause.split_once('=')?;
        let digit = permissions
            .chars()
            .map(|it| "xwr".find(it).map(|bit| 1 << bit))
            .sum::<Option<u32>>()?;
        for class in classes.replace('a', "ugo").chars() {
            digits["ugo".find(class)?] = Some(digit);
        }
    }
    digits.into_iter().try_fold(0, |mode, digit| Some(mode * 8 + digit?))
}

/// The `stat` member of that module's result. `label` is how a condition refers to it.
pub(crate) fn stat(
    args: &Arguments<'_>,
    label: &str,
    visit: &mut Visit<'_>,
    evaluator: &Evaluator<'_>,
) -> Option<Value> {
    let logic = visit.logic;
    let results = args.paths(PATH).into_iter().map(|(guard, path)| {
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
        match content {
            Some(Content::Absent) => return (guard, Value::map(fields)),
            Some(Content::Folder) => {
                fields.extend([("isdir", true.into()), ("isreg", false.into())])
            }
            Some(Content::Link(_) | Content::Unknown(_)) | None => {}
            Some(_) => fields.extend([("isdir", false.into()), ("isreg", true.into())]),
        }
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
