//! The states for packages and services.

use flushline_guard::Guard;
use flushline_jinja::{Unknown, Value, python};
use flushline_state::{Content, PackageState, Property, Text, Thing, Visit};

use super::Call;

impl Call<'_> {
    pub(super) fn packages(&self, visit: &mut Visit<'_>) {
        let args = self.args;
        let lone = (args.name(), args.get(&["version"]).cloned());
        let listed = ["pkgs", "sources"].iter().flat_map(|key| args.state.list(key));
        let listed = listed.map(|item| match item.closed_map().ok().and_then(|it| it.first()) {
            Some((name, version)) => (python::str(&name.to_value()), Some(version.clone())),
            None => (python::str(item), None),
        });
        let packages = listed.chain(args.get(&["pkgs", "sources"]).is_none().then_some(lone));
        for (name, version) in packages {
            let version =
                version.filter(|it| !matches!(it, Value::None)).map(|it| self.version(&it));
            let state = match (&*args.state.function, &version) {
                ("removed" | "purged", _) => PackageState::Absent,
                ("latest", _) => PackageState::Latest,
                (_, Some(version)) if version.known() == Some("latest") => PackageState::Latest,
                (_, Some(version)) => PackageState::Version(version),
                (_, None) => PackageState::Present,
            };
            let name = args.placeholders.reveal(&name);
            visit.package(&name, &state);
            if let Some(hold) = args.text(&["hold"]) {
                let is_held = args.is_on("hold");
                let (package, hold) = (Thing::Package(name.into()), Content::Text(hold));
                visit.ensure(&package, Property::Masked, &hold, |_| is_held.into());
            }
        }
    }

    /// What is installed may satisfy another range too, and may be what another file holds.
    fn version(&self, written: &Value) -> Text {
        let text = self.args.text_of(written);
        if !text.brief().contains(['*', '<', '>', '/']) {
            return text;
        }
        let files: Vec<&Content> = self.payload.files.iter().map(|it| &it.content).collect();
        Text::of(&Unknown::identified(&text.brief(), (&text, files)).into())
    }

    pub(super) fn service(&self, visit: &mut Visit<'_>) {
        let (args, name) = (self.args, self.args.state.name.trim_end_matches(".service"));
        let unit = Thing::Unit(name.into());
        // A unit that no run has enabled may be enabled by its package. That matters only where the
        // service runs already, as Salt then reports a change in place of the restart.
        let was_managed = !visit.state().slot(&unit, Property::Running).values().is_empty();
        let enable = match &*args.state.function {
            "running" | "dead" => {
                self.control_units(visit);
                args.text(&["enable"]).map(|it| match it.known() {
                    Some(word) => is_true(word).to_string().as_str().into(),
                    None => it,
                })
            }
            "enabled" => Some("true".into()),
            "disabled" => Some("false".into()),
            function @ ("masked" | "unmasked") => {
                return visit.switch(name, Property::Masked, function == "masked");
            }
            _ => return self.by_arguments(visit),
        };
        let Some(wanted) = enable else { return };
        let word = if wanted.known() == Some("false") { "enabled" } else { "not enabled" };
        visit.ensure(&unit, Property::Enabled, &Content::Text(wanted.clone()), |it| {
            match was_managed {
                true => it.undecided(&format!("({name} is {word} so far)"), (&unit, &wanted)),
                false => Guard::ALWAYS,
            }
        });
    }
}

fn is_true(word: &str) -> bool {
    word.eq_ignore_ascii_case("true") || word.parse().is_ok_and(|number: i64| number > 0)
}
