//! Commands, which change in every run unless `creates` or `removes` stops them.

use flushline_guard::Guard;
use flushline_state::{Content, Property, Thing, Visit};
use flushline_trace::EffectKind;

use super::Call;

impl Call<'_> {
    pub(super) fn command(&self, visit: &mut Visit<'_>) -> bool {
        // The same command does something else if a file that it names has other content.
        for path in self.paths_in_command() {
            let content = visit.state().slot(&path, Property::Content).clone();
            visit.asks_for(content);
        }
        let runs = self.when_creates_and_removes_allow(visit);
        visit.is_held_back_if(visit.logic.not(runs));
        visit.under(runs, |visit| {
            visit.changes(Guard::ALWAYS);
            self.control_units(visit);
            self.follow_file_effects(visit);
            self.note_creates_and_removes(visit);
        });
        true
    }

    /// The absolute paths among the words of the command.
    pub(super) fn paths_in_command(&self) -> Vec<Thing> {
        let command = self.args.text(&["cmd", "argv"]).map(|it| it.brief()).unwrap_or_default();
        let words = command.split(|it: char| it.is_whitespace() || "=\"';<>|&".contains(it));
        words.filter(|it| it.starts_with('/')).map(|it| Thing::path(&it.into())).collect()
    }

    /// What a command does to a file that a task manages makes that task change again.
    fn follow_file_effects(&self, visit: &mut Visit<'_>) {
        for effect in self.effects.iter().filter(|it| it.kind.is_on_file()) {
            let Some(path) = effect.target.as_deref().map(|it| Thing::path(&it.into())) else {
                continue;
            };
            visit.under(visit.logic.and(effect.when, visit.existence(&path).present), |visit| {
                match effect.kind {
                    EffectKind::Deletes => visit.forget(&path),
                    _ => visit.set(
                        &path,
                        Property::Content,
                        Some(&Content::unknown(&self.args.text)),
                    ),
                }
            });
        }
    }

    /// A path that no run has made is taken to be missing, and one that no run has removed to exist.
    pub(super) fn when_creates_and_removes_allow(&self, visit: &Visit<'_>) -> Guard {
        let logic = visit.logic;
        let [creates, removes] =
            ["creates", "removes"].map(|it| visit.locate(self.args.paths(&[it])));
        let is_made =
            creates.iter().map(|(guard, path)| logic.and(*guard, visit.existence(path).present));
        let is_gone =
            removes.iter().map(|(guard, path)| logic.and(*guard, visit.existence(path).absent));
        logic.not(logic.any(is_made.chain(is_gone)))
    }

    pub(super) fn note_creates_and_removes(&self, visit: &mut Visit<'_>) {
        for (guard, path) in visit.locate(self.args.paths(&["creates"])) {
            visit.under(guard, |it| it.create_from_command(&path));
        }
        for (guard, path) in visit.locate(self.args.paths(&["removes"])) {
            visit.under(guard, |it| it.forget(&path));
        }
    }
}
