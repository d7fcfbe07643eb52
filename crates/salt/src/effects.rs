//! The one table from states and functions to what they do to a minion.

use flushline_guard::Guard;
use flushline_host::units::is_harmless_command;
use flushline_jinja::{Value, python};
use flushline_trace::EffectKind::{
    self, AddsRepository, ClearsFlag, DaemonReload, Deletes, Installs, Masks, Reboots,
    RefreshesCache, Reloads, Removes, Restarts, SetsFlag, Starts, Stops, Unmasks, Writes,
};
use flushline_trace::GuardedEffect;

use crate::compile::State;
use crate::data::{self, one_or_many};
use crate::render::Placeholders;

const WRITING: &str = "managed serialize append prepend replace blockreplace line comment \
    uncomment keyvalue copy patch decode recurse";

/// What one call does.
#[derive(Default)]
pub(crate) struct CallEffects {
    pub(crate) host_effects: Vec<GuardedEffect>,
    pub(crate) writes: Vec<GrainWrite>,
}

#[derive(Clone)]
pub(crate) struct GrainWrite {
    pub(crate) key: String,
    pub(crate) change: Change,
}

#[derive(Clone)]
pub(crate) enum Change {
    Set(Value),
    Append(Value),
    Remove(Value),
    Delete,
}

/// What a state does in its own place, or in its `mod_watch`.
pub(crate) fn of(state: &State, is_reaction: bool, placeholders: &Placeholders) -> CallEffects {
    let mut table = Table { effects: CallEffects::default(), placeholders };
    if is_reaction {
        table.reaction(state)
    } else {
        table.state(state)
    }
    table.effects
}

/// Whether it does nothing in its own place, and all in its `mod_watch`.
pub(crate) fn waits(state: &State) -> bool {
    matches!(
        state.calls(),
        ("cmd" | "module" | "event", "wait" | "watch" | "wait_script" | "wait_call")
    )
}

/// Whether its `mod_watch` fails. That of `service` knows only `running` and `dead`.
pub(crate) fn cannot_be_triggered(state: &State) -> bool {
    matches!(state.calls(), ("service", function) if !matches!(function, "running" | "dead"))
}

/// Whether a change of this state can only mean that it has started a stopped service.
pub(crate) fn changes_only_by_starting(state: &State) -> bool {
    state.calls() == ("service", "running") && state.arg("enable").is_none()
}

/// The call of a state that has no known effect, if it may still restart a service.
pub(crate) fn opaque_call(
    state: &State,
    is_builtin: bool,
    placeholders: &Placeholders,
) -> Option<String> {
    let is_opaque = match state.calls() {
        ("cmd", _) => !is_harmless_command(&state.name),
        ("module" | "supervisord" | "docker_container" | "tomcat" | "process", _) => true,
        _ => !is_builtin,
    };
    let functions = state.args.iter().map(|it| &*it.key).filter(|key| key.contains('.'));
    let words = [&*state.module, &state.function, &state.name].into_iter().chain(functions);
    is_opaque.then(|| placeholders.reveal(&words.collect::<Vec<_>>().join(" ")))
}

struct Table<'a> {
    effects: CallEffects,
    placeholders: &'a Placeholders,
}

impl Table<'_> {
    fn add(&mut self, kind: EffectKind, target: &str) {
        let target = if kind.is_on_unit() { target.trim_end_matches(".service") } else { target };
        let target =
            Some(target).filter(|it| !it.is_empty()).map(|it| self.placeholders.reveal(it).into());
        self.effects.host_effects.push(GuardedEffect::new(kind, target, Guard::ALWAYS));
    }

    /// Salt's `service` functions first reload systemd, if the unit's file has changed.
    fn service(&mut self, kind: EffectKind, unit: &str) {
        if matches!(kind, Starts | Restarts | Reloads) {
            self.add(DaemonReload, "");
        }
        self.add(kind, unit);
    }

    fn write(&mut self, key: &str, change: Change) {
        match &change {
            Change::Set(Value::Bool(true)) => self.add(SetsFlag, key),
            Change::Set(Value::Text(text)) if text.eq_ignore_ascii_case("true") => {
                self.add(SetsFlag, key)
            }
            Change::Set(Value::Text(text)) if text.eq_ignore_ascii_case("false") => {
                self.add(ClearsFlag, key)
            }
            Change::Set(Value::Bool(false) | Value::None) | Change::Delete => {
                self.add(ClearsFlag, key)
            }
            _ => {}
        }
        self.effects.writes.push(GrainWrite { key: key.to_owned(), change });
    }

    fn state(&mut self, state: &State) {
        let (name, value) = (&*state.name, || state.arg("value").cloned().unwrap_or(Value::None));
        match state.calls() {
            _ if waits(state) => {}
            ("file", function) if WRITING.split_whitespace().any(|it| it == function) => {
                self.add(Writes, name)
            }
            ("ini", _) => self.add(Writes, name),
            ("file", "absent") => self.add(Deletes, name),
            ("pkg", "installed" | "latest") => self.packages(Installs, state),
            ("pkg", "uptodate") => self.package(Installs, "", true),
            ("pkg", "removed" | "purged") => self.packages(Removes, state),
            ("pkgrepo", "managed") => self.add(
                AddsRepository,
                state.arg("file").and_then(Value::as_text).unwrap_or_default(),
            ),
            ("service", "running") => self.service(Starts, name),
            ("service", "dead") => self.add(Stops, name),
            ("service", "masked") => self.add(Masks, name),
            ("service", "unmasked") => self.add(Unmasks, name),
            ("grains", "present") => self.write(name, Change::Set(value())),
            ("grains", "absent") => self.write(name, Change::Delete),
            ("grains", "append" | "list_present") => self.write(name, Change::Append(value())),
            ("grains", "list_absent") => self.write(name, Change::Remove(value())),
            ("cmd", "run") => self.script(name),
            ("module", "run") => self.module_run(state),
            ("salt", "function") => {
                let named = |key: &str| data::field(state.arg("kwarg")?, key).cloned();
                self.function(name, state.arg("arg").map_or(&[], one_or_many), &named);
            }
            _ => {}
        }
    }

    fn reaction(&mut self, state: &State) {
        let kind = if state.flag("reload") == Some(true) { Reloads } else { Restarts };
        match state.calls() {
            ("service" | "supervisord", "dead") => self.add(Stops, &state.name),
            ("service", "running") => self.service(kind, &state.name),
            ("supervisord", _) => self.add(kind, &state.name),
            ("docker_container", _) => self.add(Restarts, &state.name),
            ("cmd", _) => self.script(&state.name),
            ("module", _) => self.module_run(state),
            _ => {}
        }
    }

    fn packages(&mut self, kind: EffectKind, state: &State) {
        let upgrades = state.calls().1 == "latest"
            || ["version", "sources"].iter().any(|it| state.arg(it).is_some());
        let Some(listed) = state.arg("pkgs") else {
            return self.package(kind, &state.name, upgrades);
        };
        for package in one_or_many(listed) {
            let with_version =
                package.closed_map().ok().and_then(|it| Some(it.keys().next()?.to_value()));
            let name = python::str(with_version.as_ref().unwrap_or(package));
            self.package(kind, &name, upgrades || with_version.is_some());
        }
    }

    fn package(&mut self, kind: EffectKind, name: &str, upgrades: bool) {
        self.add(kind, name);
        if let Some(effect) = self.effects.host_effects.last_mut() {
            effect.upgrades = upgrades.into();
        }
    }

    /// In the old style the name is the function, and in the new each function is an argument.
    fn module_run(&mut self, state: &State) {
        let old_style = |key: &str| {
            state.arg(&format!("m_{key}")).or(state.arg(key).filter(|_| key != "name")).cloned()
        };
        let mut calls = state.args.iter().filter(|arg| arg.key.contains('.')).peekable();
        if calls.peek().is_none() {
            self.function(&state.name, &[], &old_style);
        }
        for call in calls {
            let items = one_or_many(&call.value);
            let positional: Vec<Value> =
                items.iter().filter(|it| !matches!(it, Value::Map(_))).cloned().collect();
            self.function(&call.key, &positional, &|key| {
                items.iter().find_map(|it| data::field(it, key)).cloned()
            });
        }
    }

    fn function(
        &mut self,
        name: &str,
        positional: &[Value],
        named: &dyn Fn(&str) -> Option<Value>,
    ) {
        let arg = |index: usize, key: &str| positional.get(index).cloned().or_else(|| named(key));
        let text = |key: &str| arg(0, key).map(|it| python::str(&it)).unwrap_or_default();
        let value = || arg(1, "val").unwrap_or(Value::None);
        match name.split_once('.').unwrap_or_default() {
            ("grains", "setval" | "set") => self.write(&text("key"), Change::Set(value())),
            ("grains", "delval" | "delkey") => self.write(&text("key"), Change::Delete),
            ("grains", "append") => self.write(&text("key"), Change::Append(value())),
            ("grains", "remove") => self.write(&text("key"), Change::Remove(value())),
            ("grains", "setvals") => {
                let Some(Value::Map(grains)) = arg(0, "grains") else { return };
                grains.iter().for_each(|it| {
                    self.write(&python::str(&it.0.to_value()), Change::Set(it.1.clone()))
                });
            }
            ("system", "reboot") => self.add(Reboots, ""),
            ("service", "systemctl_reload") => self.add(DaemonReload, ""),
            ("service", verb) => {
                on_unit(verb).into_iter().for_each(|kind| self.service(kind, &text("name")))
            }
            ("pkg", "install") => self.package(Installs, &text("name"), true),
            ("pkg", "remove" | "purge") => self.add(Removes, &text("name")),
            ("pkg", "refresh_db") => self.add(RefreshesCache, ""),
            ("cmd", "run" | "run_all" | "run_bg" | "shell") => self.script(&text("cmd")),
            _ => {}
        }
    }

    fn script(&mut self, script: &str) {
        // The spaces in `{{ … }}` must not end a word.
        let mut depth = 0_usize;
        let joined = script.replace("{{ ", "{{").replace(" }}", "}}");
        let mut ends_word = |c: char| {
            depth = match c {
                '{' => depth + 1,
                '}' => depth.saturating_sub(1),
                _ => depth,
            };
            c.is_whitespace() && depth < 2
        };
        for command in joined.split([';', '&', '|', '\n']) {
            let words =
                command.split(&mut ends_word).map(|it| it.trim_matches(['(', ')', '"', '\'']));
            let words = words
                .filter(|it| !it.is_empty())
                .skip_while(|it| matches!(*it, "sudo" | "nohup" | "exec" | "then"));
            self.command(&words.collect::<Vec<_>>());
        }
    }

    fn command(&mut self, words: &[&str]) {
        let Some((program, rest)) = words.split_first() else { return };
        let operands: Vec<&str> = rest.iter().copied().filter(|it| !it.starts_with('-')).collect();
        let (verb, units) = match (program.rsplit('/').next().unwrap_or(program), &operands[..]) {
            ("reboot", _) | ("systemctl", ["reboot", ..]) => return self.add(Reboots, ""),
            ("shutdown", _) if rest.contains(&"-r") => return self.add(Reboots, ""),
            ("systemctl", ["daemon-reload"]) => return self.add(DaemonReload, ""),
            ("systemctl", ["disable", units @ ..]) if rest.contains(&"--now") => ("stop", units),
            ("systemctl", ["enable", units @ ..]) if rest.contains(&"--now") => ("start", units),
            ("systemctl", [verb, units @ ..]) => (*verb, units),
            ("service", [unit, verb, ..]) => (*verb, std::slice::from_ref(unit)),
            _ => return,
        };
        for (kind, unit) in
            on_unit(verb).into_iter().flat_map(|kind| units.iter().map(move |it| (kind, it)))
        {
            self.add(kind, &unit.replace("{{", "{{ ").replace("}}", " }}"));
        }
    }
}

fn on_unit(verb: &str) -> Option<EffectKind> {
    Some(match verb {
        "start" => Starts,
        "stop" => Stops,
        "restart" | "try-restart" | "condrestart" => Restarts,
        "reload" | "force-reload" | "force_reload" | "reload-or-restart" => Reloads,
        "mask" => Masks,
        "unmask" => Unmasks,
        _ => return None,
    })
}
