//! The errors that the simulated release raises when it loads a task or starts a play.

use flushline_guard::Guard;
use flushline_jinja::Evaluator;
use flushline_source::{Location, Note};
use flushline_trace::{Gap, GapKind};

use super::plugin_search::Wanted;
use super::role_search::{collection_folder, collections_for};
use super::{Ancestor, Planner, Play};
use crate::config::{Origin, PluginKind};
use crate::names::{LOOKUPS, ModuleName, STRATEGIES, near_miss};
use crate::release::{Release, Switch};
use crate::syntax::{
    self, Keywords, Refusal, Setting, ValueType, one_or_many, short_name, suggestion,
};
use crate::world::{Stop, World};

const ORDERS: &[&str] = &["inventory", "reverse_inventory", "reverse_sorted", "shuffle", "sorted"];
/// The keywords whose values are converted when a play starts.
const TYPED_PLAY_KEYWORDS: [(&str, ValueType); 5] = [
    ("force_handlers", ValueType::Boolean),
    ("gather_facts", ValueType::Boolean),
    ("gather_timeout", ValueType::Number),
    ("max_fail_percentage", ValueType::Percentage),
    ("order", ValueType::OneOf(ORDERS)),
];

impl World<'_> {
    /// Whether a refusal applies to this run. The faulty statement is loaded where `guard` holds.
    pub(super) fn refuses(&self, refusal: &Refusal, guard: Guard) -> bool {
        let is_tolerated =
            refusal.is_tolerable && !self.project.config.invalid_task_attribute_failed;
        if is_tolerated || !(refusal.refused_by)(self.release) {
            return false;
        }
        let mut older = Release::all().filter(|release| *release < self.release);
        let suits_older = !refusal.fails_everywhere && older.any(|it| !(refusal.refused_by)(it));
        if !suits_older || self.scenario.ansible_version.is_some() {
            return true;
        }
        // If the run is certain to get here, the mismatch makes it retry with an older release.
        let is_certain = guard.is_always() && !self.explores();
        if is_certain {
            self.versions.report(refusal.note.clone(), None, true);
        }
        is_certain
    }

    /// Why Ansible cannot resolve the task's module, if that is certain.
    pub(crate) fn fault_in_module(&self, task: &syntax::Task, parent: &Ancestor) -> Option<Note> {
        let module = &*task.module;
        let may_exist = || {
            let kinds = &[PluginKind::Module, PluginKind::Action];
            let collections = &self.collections_of(task, parent);
            Wanted { name: module, kinds, collections, at: &task.at }.may_exist(self)
        };
        let why = match task.module_name {
            ModuleName::Builtin(since) if since > self.release && !may_exist() => {
                format!("the module '{module}' needs ansible-core {since}")
            }
            ModuleName::NotBuiltin(nearest) => {
                let hint = nearest.map(|it| format!("; did you mean '{it}'?")).unwrap_or_default();
                format!("ansible.builtin has no module '{module}'{hint}")
            }
            ModuleName::NearBuiltin(meant) if !may_exist() => {
                format!("there is no module '{module}'; did you mean '{meant}'?")
            }
            ModuleName::MetaAction(meant) if !may_exist() => {
                format!("there is no module '{module}'; did you mean 'meta: {meant}'?")
            }
            ModuleName::MisspeltPrefix(meant) => {
                let (collection, _) = module.rsplit_once('.')?;
                let why = format!(
                    "there is no module '{module}'; did you mean 'ansible.builtin.{meant}'?"
                );
                collection_folder(self, collection).is_none().then_some(why)?
            }
            _ => return None,
        };
        Some(task.module_at.note(why))
    }

    /// The error for a `with_` keyword whose lookup name is misspelt.
    pub(crate) fn fault_in_lookup(&self, task: &syntax::Task, parent: &Ancestor) -> Option<Note> {
        let repeat = task.repeat.as_ref()?;
        let name = repeat.lookup.as_deref()?;
        let meant = near_miss(name, LOOKUPS)?;
        let collections = &self.collections_of(task, parent);
        let wanted = Wanted { name, kinds: &[PluginKind::Lookup], collections, at: &task.at };
        let why = format!(
            "'with_{name}' is not a valid keyword for a task; did you mean 'with_{meant}'?"
        );
        (!wanted.may_exist(self)).then(|| repeat.at.note(why))
    }

    fn collections_of(&self, task: &syntax::Task, parent: &Ancestor) -> Vec<String> {
        let mut inherited = Vec::new();
        parent.settings(Setting::Collections, &mut inherited);
        let names = inherited.iter().flat_map(one_or_many);
        let names = names.filter_map(|name| name.as_text().map(str::to_owned));
        names.chain(collections_for(self, Some(task), parent)).collect()
    }
}

impl Planner<'_> {
    /// Reports the load errors that this release raises for these keywords.
    pub(super) fn check_keywords(&self, keywords: &Keywords) -> Result<(), Stop> {
        keywords.refusals.iter().try_for_each(|refusal| self.check(refusal))
    }

    /// The same for a task or a handler, with the plugins that it names.
    pub(super) fn check_task(&self, task: &syntax::Task, parent: &Ancestor) -> Result<(), Stop> {
        let world = self.world;
        let module =
            (!task.is_resolved_late).then(|| world.fault_in_module(task, parent)).flatten();
        let lookup = world.fault_in_lookup(task, parent);
        let register = task.fault_in_register(world.release).map(|note| Refusal {
            fails_everywhere: true,
            ..Refusal::by(|release| release.has(Switch::RegisterCheckedAtLoad), note)
        });
        let refusals = [
            module.map(Refusal::always),
            lookup.map(|it| Refusal::always(it).tolerable()),
            register,
        ];
        refusals.iter().flatten().try_for_each(|refusal| self.check(refusal))?;
        self.check_keywords(&task.keywords)
    }

    /// Fails the load. If it is undecided whether the statement is loaded, this only records a gap.
    pub(super) fn check(&self, refusal: &Refusal) -> Result<(), Stop> {
        if !self.world.refuses(refusal, self.guard) {
            return Ok(());
        }
        if !self.guard.is_always() {
            self.world.gaps.add(Gap::new(GapKind::InvalidFile, refusal.note.clone()));
            return Ok(());
        }
        self.is_parser_error.set((refusal.is_parser_error)(self.world.release));
        Err(refusal.note.clone().into())
    }
}

impl Play {
    /// Checks the values that Ansible converts when it starts the play.
    pub(crate) fn check_values(&self, evaluator: &Evaluator<'_>) -> Result<(), Note> {
        for (keyword, value_type) in TYPED_PLAY_KEYWORDS {
            if let Some((written, at)) = self.stage.play.option(keyword)
                && let Ok(value) = evaluator.resolve(written)
                && !value_type.accepts(&value)
            {
                return Err(at.note(value_type.complaint(keyword, &value)));
            }
        }
        Ok(())
    }

    /// Checks the strategy, which Ansible loads only for a play that has hosts.
    pub(crate) fn check_strategy(&self, world: &World<'_>, name: &str) -> Result<(), Note> {
        let play = &self.stage.play;
        let (at, source): (&Location, _) =
            match (play.option("strategy"), &world.project.config.strategy_origin) {
                (Some((_, at)), _) | (None, Some(Origin::File(at))) => (at, String::new()),
                (None, Some(Origin::Variable(variable))) => {
                    (&play.at, format!(" (from {variable})"))
                }
                (None, None) => return Ok(()),
            };
        let short = short_name(name);
        let wanted = Wanted { name: short, kinds: &[PluginKind::Strategy], collections: &[], at };
        let is_missing = match name.starts_with("ansible.builtin.") {
            true => !STRATEGIES.contains(&short),
            false => near_miss(short, STRATEGIES).is_some() && !wanted.may_exist(world),
        };
        if is_missing {
            let hint = suggestion(&short.to_lowercase(), &[STRATEGIES]);
            return Err(at.note(format!("there is no strategy '{name}'{source}{hint}")));
        }
        Ok(())
    }
}
