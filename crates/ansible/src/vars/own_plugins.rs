//! The filters and tests that ansible-core lacks, and that the project may bring.

use flushline_jinja::Plugin;
use flushline_source::path;
use flushline_source::words::among;
use flushline_trace::{Gap, GapKind};

use super::Variables;
use crate::plugins;

/// The tests that old projects use as filters. Jinja has filters with the names of some others.
const OLD_FILTERS: &str =
    "changed failed issubset issuperset match search skipped succeeded success version_compare";

impl Variables<'_> {
    /// Whether the run sees only a part of the project, and so perhaps not its plugins.
    pub(super) fn may_lack_plugins(&self) -> bool {
        self.world.inventory.is_stand_in || self.world.gaps.lacks_plugins.get()
    }

    pub(super) fn project_has_plugin(&self, name: &str) -> bool {
        let project = self.world.project;
        let is_in = |folder: &str| {
            let sources = project.files.list(folder).into_iter().filter(|it| it.ends_with(".py"));
            let mut texts = sources.flat_map(|file| project.text(&path::join(folder, &file)));
            // A plugin with no mapping of its own takes its names from a package.
            texts.any(|text| {
                text.contains(name) || (text.contains("def filters") && !text.contains(['{', '=']))
            })
        };
        let homes = self.world.plugin_homes.borrow();
        let mut folders = homes
            .iter()
            .flat_map(|home| ["filter_plugins", "test_plugins"].map(|it| path::join(home, it)));
        project.config.plugin_folders.iter().any(|folder| is_in(folder))
            || folders.any(|folder| is_in(&folder))
    }

    /// Before Ansible 2.9, `result | changed` meant `result is changed`. Where an unread plugin could
    /// still supply that filter, the run goes on with the old meaning and has a gap.
    pub(super) fn test_as_filter(&self, name: &str) -> Option<Plugin> {
        let is_old_form = among(name, OLD_FILTERS) && self.may_lack_plugins();
        let test = plugins::test(name).filter(|_| is_old_form && !self.project_has_plugin(name))?;
        let text = format!(
            "the filter '{name}' was removed in Ansible 2.9, so this task fails unless a plugin adds it; \
            write `is {name}`"
        );
        self.world.gaps.add(Gap::new(GapKind::Failure, self.task?.at.note(text)).hiding_tasks());
        Some(test)
    }
}
