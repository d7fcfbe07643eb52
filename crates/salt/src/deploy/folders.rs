//! The states that make, fill and clean folders.

use flushline_guard::Guard;
use flushline_jinja::python::Pattern;
use flushline_jinja::{Value, digest};
use flushline_source::glob::fnmatch;
use flushline_state::{Content, Property, Thing, Visit};
use flushline_trace::GapKind;
use flushline_trace::states::Requisite;

use super::{Arguments, Call, Host};

impl Call<'_> {
    pub(super) fn directory(&self, visit: &mut Visit<'_>) {
        let (args, folder) = (self.args, self.args.path());
        visit.make_folder(&folder);
        if !args.is_on("children_only") {
            self.set_attributes(visit, &folder, &["dir_mode", "mode"]);
        }
        // Most of what lies below is not in the state.
        if args.is_on("recurse") {
            let keys = ["recurse", "user", "group", "mode", "dir_mode", "file_mode"];
            let values = keys.map(|key| args.get(&[key]).cloned().unwrap_or(Value::None));
            let all = Value::list(values.into_iter().chain([args.name().into()]));
            visit.call("file.directory", &args.text_of(&all), true);
        }
        self.clean(visit, &folder, Vec::new());
    }

    pub(super) fn recurse(&self, visit: &mut Visit<'_>) {
        let (args, folder) = (self.args, self.args.path());
        visit.make_folder(&folder);
        self.set_attributes(visit, &folder, &["dir_mode"]);
        let mut paths = Vec::new();
        for file in &self.payload.files {
            let path = args.path_at(&format!("{}/{}", args.name(), file.name));
            let is_kept =
                visit.logic.and(visit.existence(&path).present, args.is_off("replace").into());
            visit.leaves_alone(&path);
            visit.under(visit.logic.not(is_kept), |it| self.place(it, &path, file));
            visit.under(file.when, |it| self.set_attributes(it, &path, &["file_mode"]));
            paths.push((path, file.when));
        }
        self.clean(visit, &folder, paths);
    }

    /// `clean` removes what a run has put below the folder, unless the state requires its state.
    fn clean(&self, visit: &mut Visit<'_>, folder: &Thing, mut kept: Vec<(Thing, Guard)>) {
        if !self.args.is_on("clean") {
            return;
        }
        let (logic, plan) = (visit.logic, self.host.plan);
        let links = self.args.state.links.iter().map(|it| &plan.links[*it]);
        let required = links.filter(|it| it.requisite == Requisite::Require);
        let required =
            required.map(|it| &plan.states[it.target]).filter(|it| &*it.module == "file");
        let required: Vec<_> = required.map(|state| Arguments { state, ..self.args }).collect();
        kept.extend(required.iter().map(|it| (it.path(), it.state.present)));
        let is_below = |path: &Thing, folder: &Thing| {
            path.name().strip_prefix(folder.name()).is_some_and(|it| it.starts_with('/'))
        };
        for path in visit.state().paths_below(folder) {
            let keeps = |it: &&(Thing, Guard)| {
                it.0 == path || is_below(&it.0, &path) || is_below(&path, &it.0)
            };
            let is_kept = logic.any(kept.iter().filter(keeps).map(|it| it.1));
            let inside = &path.name()[folder.name().len() + 1..];
            if !self.host.matches_any("exclude_pat", inside, self.args) {
                let goes = logic.without(visit.existence(&path).present, is_kept);
                visit.under(goes, |it| it.remove(&path));
            }
        }
    }

    pub(super) fn extracted(&self, visit: &mut Visit<'_>) {
        let (args, logic, folder) = (self.args, visit.logic, self.args.path());
        let marker = args.words("if_missing").first().map(|it| args.path_at(it));
        let is_done = marker.as_ref().map_or(Guard::NEVER, |it| visit.existence(it).present);
        for file in &self.payload.files {
            let held = visit.state().properties(&folder).map(|it| it.0);
            let archives: Vec<_> = held.filter(|it| matches!(it, Property::Archive(_))).collect();
            let is_other = !archives.is_empty()
                && !archives.contains(&Property::Archive(digest(&file.content)));
            // Salt only looks whether the archive's members exist, unless it is told to do more.
            let is_forced =
                marker.is_some() || args.is_on("overwrite") || args.is_on("source_hash_update");
            let is_first = self.host.is_first;
            let unpacks = match is_other && !is_forced && !is_first {
                true => {
                    let label =
                        format!("(the new archive has a file that {} lacks)", folder.name());
                    visit.undecided(&label, (&folder, &file.content))
                }
                false => Guard::ALWAYS,
            };
            visit.under(logic.without(logic.and(file.when, unpacks), is_done), |visit| {
                visit.unpack(&folder, &args.with_holes(&file.name).brief(), &file.content);
                visit.changes(args.is_on("overwrite").into());
                marker.iter().for_each(|it| visit.create_from_command(it));
            });
        }
        for (key, property) in [("user", Property::Owner), ("group", Property::Group)] {
            // The owner is that of the members, which the folder itself need not have.
            let members = args.path_at(&format!("{}/*", args.name()));
            if let Some(name) = args.text(&[key]).filter(|_| is_done.is_never()) {
                let before = visit.state().slot(&members, property).clone();
                let wanted = Content::Text(name);
                visit.changes(before.differs(&wanted, members.name(), visit.when(), logic));
                visit.set(&members, property, Some(&wanted));
            }
        }
    }
}

impl Host<'_> {
    /// Whether `file.recurse` copies the file at this path inside its source.
    pub(super) fn is_selected(&self, inside: &str, args: Arguments<'_>) -> bool {
        let depth = args.get(&["maxdepth"]).and_then(|it| it.int().ok());
        depth.is_none_or(|most| inside.matches('/').count() as i64 <= most)
            && (args.words("include_pat").is_empty()
                || self.matches_any("include_pat", inside, args))
            && !self.matches_any("exclude_pat", inside, args)
    }

    /// Each pattern of the argument is a glob, or a regular expression after `E@`.
    fn matches_any(&self, key: &str, inside: &str, args: Arguments<'_>) -> bool {
        args.words(key).iter().any(|pattern| {
            let Some(regex) = pattern.strip_prefix("E@") else { return fnmatch(pattern, inside) };
            let found = Pattern::new(regex, false, false)
                .and_then(|it| Ok(!it.matches(inside)?.is_empty()));
            found.unwrap_or_else(|_| {
                self.cannot_tell(
                    args.state,
                    GapKind::Unsupported,
                    &format!("{pattern} is not evaluated"),
                );
                false
            })
        })
    }
}
