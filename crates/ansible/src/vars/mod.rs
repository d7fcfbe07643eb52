//! The variables that a template sees, by Ansible's order of precedence.

mod facts;
mod ground;
mod hosts;
mod identity;
mod layers;
mod magic;
mod own;
mod own_plugins;
mod scenario;
mod stored_facts;
mod task_folders;

use std::ops::ControlFlow;
use std::rc::Rc;

use flushline_guard::Guard;
use flushline_jinja::{Args, Error, Evaluator, Memo, Plugin, Proxy, Result, Scope, Unknown, Value};
use flushline_source::{Location, path};

pub(crate) use facts::{FactLevel, Facts, could_be};
pub(crate) use hosts::{InventoryView, foreign};
pub(crate) use layers::{Layer, Layers};
pub use scenario::extra_var_names;
pub(crate) use scenario::{assume_givens, extra_vars};
pub(crate) use stored_facts::{FactsByHost, StoredFacts};

use crate::classes::Input;
use crate::compile::{Ancestor, Stage};
use crate::inventory::HostId;
use crate::plugins;
use crate::release::Switch;
use crate::search::Search;
use crate::syntax::{self, Action, Name, Var, Vars, short_name};
use crate::world::World;

/// A variable becomes unknown if the choice of its definition depends on more conditions than this.
const MAX_QUESTIONS: u32 = 8;

/// The two kinds of place whose values are there for users to change.
const DEFAULTS: &str = "role defaults";
const INVENTORY: &str = "the inventory";

const PLAY_VARS: &str = "play vars";
const VARS_FILES: &str = "vars_files";

/// The variables that are visible in one context. A field that is `None` adds no variables.
#[derive(Clone, Copy)]
pub(crate) struct Variables<'a> {
    pub(crate) world: &'a World<'a>,
    pub(crate) stage: Option<&'a Stage>,
    pub(crate) host: Option<HostId>,
    pub(crate) parent: Option<&'a Ancestor>,
    pub(crate) task: Option<&'a syntax::Task>,
    /// Loop variables, and the variables that the current task has set so far.
    pub(crate) locals: Option<&'a Vars>,
    pub(crate) overridable: Overridable,
}

/// The defaults that users may have overridden.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Overridable {
    Nothing,
    /// A list keeps its items, so that a loop over `usual + extra` can still be followed.
    AllButLists,
    All,
}

impl Overridable {
    fn includes(self, default: &Value) -> bool {
        self == Self::All || (self == Self::AllButLists && !matches!(default, Value::List(_)))
    }
}

/// A callback for each definition: its guard, the variable, and the kind of place that holds it.
type Visit<'v> = dyn FnMut(Guard, &Var, &'static str) -> ControlFlow<()> + 'v;

impl<'a> Variables<'a> {
    pub(crate) fn new(world: &'a World<'a>) -> Self {
        Self {
            world,
            stage: None,
            host: None,
            parent: None,
            task: None,
            locals: None,
            overridable: Overridable::Nothing,
        }
    }

    /// The variables that a task sees while the play loads, which are those of no host.
    pub(crate) fn without_host(
        world: &'a World<'a>,
        stage: &'a Stage,
        parent: &'a Ancestor,
        task: Option<&'a syntax::Task>,
    ) -> Self {
        Self { stage: Some(stage), parent: Some(parent), task, ..Self::new(world) }
    }

    pub(crate) fn evaluator(&self, care: Guard) -> Evaluator<'_> {
        Evaluator::new(self, &self.world.logic, self.world.dialect(), care)
    }

    fn facts(&self) -> Option<&'a Facts> {
        self.world.facts.get(&self.world.inventory.actor(self.host?))
    }

    fn fact(&self, name: &str) -> Option<&'a facts::Fact> {
        self.facts()?.get(name, self.host?)
    }

    /// Visits the definitions of a name, the strongest first.
    fn definitions(&self, name: &str, visit: &mut Visit<'_>) -> ControlFlow<()> {
        let key = Name::new(name);
        let mut look = |vars: &Vars, guard, level| {
            vars.find(key).map_or(ControlFlow::Continue(()), |it| visit(guard, it, level))
        };
        let above = self.parent.map(|parent| &parent.in_scope);
        let role = self.parent.and_then(Ancestor::application);
        let own = self.task.map(|task| &task.keywords.vars);
        let is_include = self.task.is_some_and(|task| {
            matches!(task.action, Action::IncludeTasks | Action::IncludeRole | Action::BareInclude)
        });
        look(&self.world.extra_vars, Guard::ALWAYS, "extra vars")?;
        self.locals.into_iter().try_for_each(|vars| look(vars, Guard::ALWAYS, "the task"))?;
        certain(own.filter(|_| is_include), "include vars", &mut look)?;
        certain(above.map_or(&[][..], |it| &it.parameters), "include vars", &mut look)?;
        certain(role.map_or(&[][..], |role| &role.parameters), "role parameters", &mut look)?;

        if let Some(fact) = self.fact(name) {
            for level in [FactLevel::Set, FactLevel::Included] {
                fact.values(level).try_for_each(|it| visit(it.0, &it.1, level.describe()))?;
            }
        }

        let mut look = |vars: &Vars, guard, level| {
            vars.find(key).map_or(ControlFlow::Continue(()), |it| visit(guard, it, level))
        };
        certain(own, "task vars", &mut look)?;
        certain(above.map_or(&[][..], |it| &it.vars), "block or import vars", &mut look)?;
        certain(role.map_or(&[][..], |role| &role.vars), "role vars", &mut look)?;
        let actor = self.host.map(|host| self.world.inventory.actor(host));
        if let Some(stage) = self.stage {
            guarded(stage.exposed_vars.that_may_hold(key), "role vars", &mut look)?;
            guarded(stage.vars_files(actor).iter(), VARS_FILES, &mut look)?;
            certain(&stage.vars, PLAY_VARS, &mut look)?;
        }
        if let Some((host, folders)) = self.host.zip(self.task_folders()) {
            guarded(self.layers_beside(host, folders).iter(), INVENTORY, &mut look)?;
        } else if let Some((host, actor)) = self.host.zip(actor) {
            certain(self.world.own_variables(host).iter().rev(), INVENTORY, &mut look)?;
            guarded(self.world.group_layers(actor).iter(), INVENTORY, &mut look)?;
        }
        certain(role.map_or(&[][..], |role| &role.defaults), DEFAULTS, &mut look)?;
        self.stage
            .into_iter()
            .try_for_each(|it| guarded(it.exposed_defaults.that_may_hold(key), DEFAULTS, &mut look))
    }

    /// Where a variable gets its value: the kind of place, and the line.
    pub(crate) fn origin(
        &self,
        name: &str,
        care: Guard,
    ) -> Option<(&'static str, Option<Location>)> {
        self.note_presence_read(name);
        let mut found = None;
        let _ = self.definitions(name, &mut |guard, var, level| {
            if !self.world.logic.compatible(guard, care) {
                return ControlFlow::Continue(());
            }
            found = Some((level, var.at.clone()));
            ControlFlow::Break(())
        });
        found
    }

    /// The values that a variable can have here, as they are written.
    pub(crate) fn written_values(&self, name: &str, care: Guard) -> Vec<Value> {
        self.note_value_read(name);
        let mut values = Vec::new();
        let _ = self.definitions(name, &mut |guard, var, _| {
            let guard = self.world.logic.within(guard, care);
            values.extend((!guard.is_never()).then(|| var.value.clone()));
            if guard.is_always() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        values
    }

    pub(crate) fn is_default(&self, name: &str, care: Guard) -> bool {
        matches!(self.origin(name, care), Some((DEFAULTS | INVENTORY, _)))
    }

    pub(crate) fn is_set_by_play(&self, name: &str, care: Guard) -> bool {
        matches!(self.origin(name, care), Some((PLAY_VARS | VARS_FILES, _)))
    }

    pub(crate) fn when_unset(&self, name: &str, evaluator: &Evaluator<'_>) -> Guard {
        self.note_presence_read(name);
        let mut unset = Guard::from(self.magic(name, evaluator).is_none());
        let _ = self.definitions(name, &mut |guard, _, _| {
            unset = evaluator.logic.without(unset, guard);
            if unset.is_never() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        evaluator.logic.decide(unset)
    }

    /// With `hash_behaviour = merge`, a mapping takes in the weaker definitions of its name.
    fn merged(&self, name: &str, strongest: Value) -> Value {
        let mut value = strongest;
        let _ = self.definitions(name, &mut |guard, var, _| {
            if !guard.is_always() || !matches!(var.value, Value::Map(_)) {
                return ControlFlow::Break(());
            }
            value = plugins::merge(&var.value, &value, true, "replace")
                .unwrap_or_else(|_| value.clone());
            ControlFlow::Continue(())
        });
        value
    }

    /// The guard of a definition. An exploration replaces a complex guard with a single unknown, so
    /// that the variable's other values can still be followed.
    fn simplified(&self, name: &str, guard: Guard, evaluator: &Evaluator<'_>) -> Guard {
        let logic = evaluator.logic;
        match logic.within(guard, evaluator.care()) {
            intricate if self.world.explores() && logic.height(intricate) > MAX_QUESTIONS / 2 => {
                logic
                    .truthy(Unknown::named(&format!("({name} has been set)"), guard).subject(logic))
            }
            plain => plain,
        }
    }

    /// One unknown for a variable, which stays the same until the variable is set again.
    fn as_unknown(&self, name: &str, evaluator: &Evaluator<'_>) -> Value {
        let mut history = Vec::new();
        let is_set = self.definitions(name, &mut |guard, var, _| {
            history.push((guard, var.value.fingerprint()));
            if guard.is_always() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let unknown = Unknown::named(name, history);
        evaluator.admit(if is_set.is_break() { unknown } else { unknown.optional() })
    }

    /// The value of a variable that no loaded file or task sets.
    fn unset(&self, name: &str, evaluator: &Evaluator<'_>) -> Value {
        let facts = self.facts();
        // A handler's name cannot see facts, so a variable that is set only as a fact is undefined.
        let is_out_of_sight = self.host.is_none()
            && self.task.is_some()
            && self.world.facts.values().any(|facts| facts.has(name));
        // A handler's name, for one, is rendered for no host.
        let lacks_host =
            name == "inventory_hostname" && self.host.is_none() && self.stage.is_some();
        if magic::is_set_by_run(name) || is_out_of_sight || lacks_host {
            Value::undefined(name)
        } else if let Some(fact) = name.strip_prefix("ansible_") {
            match self.host {
                Some(host) if fact == "host" && self.task.is_some() => {
                    self.world.depends_on(host, Input::Name);
                    self.host_name(host)
                }
                Some(_) if self.is_hidden_fact(fact) => Value::undefined(name),
                // Without a cache, no host has facts while the inventory is built.
                Some(_)
                    if self.world.is_building_inventory
                        && !self.world.project.config.caches_facts =>
                {
                    Value::undefined(name)
                }
                Some(_) => self.stored_fact(fact).unwrap_or_else(|| {
                    facts::unknown_fact(fact, facts, self.world.memo.run).into()
                }),
                None => Value::undefined(name),
            }
        } else if self.world.inventory.is_stand_in
            || self.world.gaps.lacks_variables.get()
            || self.world.vault_may_hold(name)
            || facts.is_some_and(|facts| facts.may_hold(name))
        {
            match self.world.edited_vaults.get() {
                0 => Unknown::setting(name).into(),
                edit => Unknown::overridable(name, &Value::Int(edit as i64)).optional().into(),
            }
        } else if self.world.explores()
            && (self.host.is_some() || self.task.is_none())
            && !self.world.is_taken_as_written(name, &Value::undefined(name))
        {
            self.open_unset(name, evaluator)
        } else {
            Value::undefined(name)
        }
    }

    /// Where a lookup or `include_vars` looks for a file, with `subfolder` tried first each time.
    pub(crate) fn search(&self, subfolder: &str) -> Search<'a> {
        let roles =
            self.parent.and_then(Ancestor::application).into_iter().flat_map(|it| it.roles().rev());
        let beside = self.task.map(|task| path::parent(&task.at.file));
        let homes = roles.map(|role| &*role.folder).chain(beside).chain([&*self.world.folder]);
        let folders = homes.flat_map(|home| [path::join(home, subfolder), home.to_owned()]);
        let mains =
            self.parent.and_then(Ancestor::role).into_iter().flat_map(|role| role.main_files());
        let unlikely = mains.chain(self.task.map(|task| task.at.file.clone()));
        Search::new(self.world.project, folders.collect(), None).except(unlikely.collect())
    }
}

/// Looks into sets of variables that are listed the strongest first.
fn certain<'v>(
    sets: impl IntoIterator<Item = &'v Rc<Vars>>,
    level: &'static str,
    look: &mut impl FnMut(&Vars, Guard, &'static str) -> ControlFlow<()>,
) -> ControlFlow<()> {
    sets.into_iter().try_for_each(|vars| look(vars, Guard::ALWAYS, level))
}

fn guarded<'v>(
    layers: impl DoubleEndedIterator<Item = &'v Layer>,
    level: &'static str,
    look: &mut impl FnMut(&Vars, Guard, &'static str) -> ControlFlow<()>,
) -> ControlFlow<()> {
    layers.rev().try_for_each(|layer| look(&layer.vars, layer.guard, level))
}

impl Scope for Variables<'_> {
    fn variable(&self, name: &str, evaluator: &Evaluator<'_>) -> Result<Value> {
        self.note_value_read(name);
        if let Some(value) = self.magic(name, evaluator).or_else(|| self.varied(name, evaluator)) {
            return Ok(value);
        }
        let logic = evaluator.logic;
        let (mut only, mut options) = (None, Vec::new());
        let mut unset = Guard::ALWAYS;
        let is_too_intricate = |unset| logic.height(unset) > MAX_QUESTIONS;
        let _ = self.definitions(name, &mut |guard, var, level| {
            let guard = self.simplified(name, guard, evaluator);
            self.world.note_comparisons_in_value(name, &var.value);
            let value = match level {
                DEFAULTS | INVENTORY
                    if self.overridable.includes(&var.value)
                        && !self.world.is_taken_as_written(name, &var.value) =>
                {
                    self.open(name, &var.value)
                }
                _ => var.value.clone(),
            };
            match logic.and(unset, guard) {
                Guard::ALWAYS => only = Some(value),
                guard => options.push((guard, value)),
            }
            unset = logic.without(unset, guard);
            let is_settled = unset.is_never() || is_too_intricate(unset);
            if is_settled { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        self.world.mark_decrypted_values();
        if is_too_intricate(unset) {
            return Ok(self.as_unknown(name, evaluator));
        }
        if !unset.is_never() {
            options.push((unset, self.unset(name, evaluator)));
        }
        if self.world.project.notes_reads {
            self.world.exploration.reads.borrow_mut().insert((name.into(), !unset.is_always()));
        }
        Ok(match only.unwrap_or_else(|| evaluator.choose(options)) {
            map @ Value::Map(_) if self.world.project.config.merges_hashes => {
                self.merged(name, map)
            }
            value => value,
        })
    }

    fn plugin_name<'n>(&self, name: &'n str) -> &'n str {
        short_name(name)
    }

    fn filter(&self, name: &str) -> Option<Plugin> {
        plugins::filter(name, self.world.release).or_else(|| self.test_as_filter(name))
    }

    fn test(&self, name: &str) -> Option<Plugin> {
        plugins::test(name)
    }

    fn may_have_plugin(&self, name: &str) -> bool {
        self.may_lack_plugins() || name.contains('.') || self.project_has_plugin(name)
    }

    fn call(&self, name: &str, args: &Args, evaluator: &Evaluator<'_>) -> Option<Result<Value>> {
        plugins::call(name, args, self, evaluator)
    }

    fn member(&self, proxy: &Proxy, key: &Value, evaluator: &Evaluator<'_>) -> Result<Value> {
        match (proxy.name, key.as_text()) {
            ("hostvars", _) => self.hostvars(proxy, key, evaluator),
            ("vars", Some(name)) => plugins::member_of_vars(name, self.world.release, evaluator),
            (_, Some(name)) => Ok(self.gathered(name, evaluator)),
            _ if key.is_known() => Err(Error::failed("a variable's name must be text")),
            _ => Ok(Unknown::member(&Unknown::named(proxy.name, ()).into(), key).into()),
        }
    }

    fn contains(
        &self,
        container: &Unknown,
        item: &Value,
        evaluator: &Evaluator<'_>,
    ) -> Option<Guard> {
        let group = hosts::group_asked_about(container, item)
            .filter(|_| self.world.inventory.is_stand_in)?;
        Some(self.world.stand_in_is_in(group, evaluator))
    }

    fn compares_variable(&self, name: &str) -> bool {
        let is_magic = || self.magic(name, &self.evaluator(Guard::ALWAYS)).is_some();
        name == "inventory_hostname" && self.host_in_class().is_some() && is_magic()
    }

    fn is_variable_among(&self, _: &str, names: &Value) -> Option<bool> {
        Some(self.world.is_named_by(self.host?, names))
    }

    fn memo(&self) -> &Memo {
        &self.world.memo
    }

    fn ground(&self) -> Option<u64> {
        self.own_sets().flat_map(Vars::iter).for_each(|(name, _)| self.world.memo.doubt(name));
        Some(self.shared_part())
    }

    fn is_steady(&self, name: &str) -> bool {
        self.is_certain_and_shared(name)
    }

    fn whole(&self, proxy: &Proxy, _: &Evaluator<'_>) -> Result<Value> {
        let inventory = &self.world.inventory;
        if proxy.name == "hostvars" && proxy.key.is_none() && !inventory.is_stand_in {
            let implicit = inventory
                .find("localhost")
                .filter(|_| self.world.has(Switch::HostvarsListLocalhost));
            let names: Vec<_> =
                inventory.listed().chain(implicit).map(|host| inventory.name(host)).collect();
            return Ok(Value::map(
                names.iter().map(|it| (&**it, Value::proxy("hostvars", Some((&**it).into())))),
            ));
        }
        let label = flushline_jinja::python::repr(&Value::proxy(proxy.name, proxy.key.clone()));
        Ok(Value::open_map::<&str>([], Some(Rc::new(Unknown::named(&label, ())))))
    }
}
