//! Compares what one call asks for with the state of its minion, and updates that state.

use flushline_guard::Guard;
use flushline_host::catalogue::StateModule;
use flushline_state::{Property, Text, Thing, Visit};
use flushline_trace::EffectKind;

use super::checks::paths_in;
use super::contents::Payload;
use super::{Arguments, Host};
use crate::effects;

pub(super) struct Call<'a> {
    pub(super) host: &'a Host<'a>,
    pub(super) args: Arguments<'a>,
    pub(super) payload: &'a Payload,
    /// It is the state's `mod_watch`.
    pub(super) is_reaction: bool,
}

impl Call<'_> {
    /// A call that never `works` still manages its file, so that file is not reported as dropped.
    pub(super) fn apply(&self, visit: &mut Visit<'_>, works: Guard) {
        let calls = self.args.state.calls();
        visit.asks_for((calls, self.is_reaction, self.args.all(), self.payload));
        if matches!(calls, ("file", "managed" | "serialize" | "symlink" | "copy")) {
            visit.leaves_alone(&self.args.path());
        }
        visit.under(works, |visit| {
            if self.is_reaction {
                self.reaction(visit)
            } else {
                self.function(visit)
            }
            for path in self.args.words("creates") {
                visit.create_from_command(&self.args.path_at(&path));
            }
        });
    }

    fn function(&self, visit: &mut Visit<'_>) {
        match self.args.state.calls() {
            ("file", "managed" | "serialize" | "copy") => self.managed(visit),
            ("file", "symlink") => self.symlink(visit),
            ("file", "absent") => visit.remove(&self.args.path()),
            ("file", "directory") => self.directory(visit),
            ("file", "recurse") => self.recurse(visit),
            ("archive", "extracted") => self.extracted(visit),
            ("file", "exists" | "missing") | ("test", _) => {}
            ("file", "touch") => {
                visit.changes(Guard::ALWAYS);
                visit.create_from_command(&self.args.path());
            }
            ("pkg", "installed" | "latest" | "removed" | "purged") => self.packages(visit),
            ("service", _) => self.service(visit),
            ("cmd" | "module", _) | ("event", "send") => self.command(visit),
            _ if self.edit_lines(visit) => {}
            _ => self.by_arguments(visit),
        }
    }

    fn reaction(&self, visit: &mut Visit<'_>) {
        match &*self.args.state.module {
            "cmd" | "module" => self.command(visit),
            "service" => self.control_units(visit),
            _ => {
                visit.changes(Guard::ALWAYS);
                self.control_units(visit);
            }
        }
    }

    fn command(&self, visit: &mut Visit<'_>) {
        // The same command does something else if a file that it names has other content.
        let named = self.paths_read();
        let contents: Vec<_> =
            named.iter().map(|it| visit.state().slot(it, Property::Content).clone()).collect();
        visit.asks_for(contents);
        let changes = match self.args.is_on("stateful") {
            true => {
                let label = format!("('{}' reports a change)", self.args.state.id);
                visit.undecided(&label, ("stateful", visit.action.request))
            }
            false => Guard::ALWAYS,
        };
        visit.changes(changes);
        self.control_units(visit);
    }

    /// Any state is taken to find nothing to do if it has had the same arguments and sources.
    pub(super) fn by_arguments(&self, visit: &mut Visit<'_>) {
        let (module, function) = self.args.state.calls();
        let contents = self.payload.files.iter().map(|it| it.content.to_text());
        let parts: Vec<Text> = [self.args.all()].into_iter().chain(contents).collect();
        // What is to be absent has often never been there.
        let is_known = StateModule::named(module).is_some() && !function.ends_with("absent");
        visit.call(&format!("{module}.{function}"), &Text::join(&parts), is_known);
    }

    pub(super) fn control_units(&self, visit: &mut Visit<'_>) {
        use EffectKind::{Reboots, Reloads, Restarts, Starts, Stops};
        let Arguments { state, placeholders } = self.args;
        for effect in effects::of(state, self.is_reaction, placeholders).host_effects {
            match (effect.kind, &effect.target) {
                (Starts | Stops | Restarts | Reloads, Some(unit)) => {
                    visit.control(unit, effect.kind);
                }
                (Reboots, _) => visit.reboot(),
                _ => {}
            }
        }
    }

    /// The paths on the minion that the call takes content from.
    pub(super) fn paths_read(&self) -> Vec<Thing> {
        let command = (&*self.args.state.module == "cmd").then(|| self.args.name());
        let named = command.iter().flat_map(|it| paths_in(it)).map(|it| self.args.path_at(it));
        named.chain(self.payload.paths.iter().cloned()).collect()
    }
}
