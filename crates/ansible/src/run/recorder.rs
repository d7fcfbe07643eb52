//! Builds the trace, and keeps its tables free of repeats.

use flushline_trace::Reason;
use std::rc::Rc;
use std::sync::Arc;

use flushline_guard::{Guard, Logic};
use flushline_host::units;
use flushline_jinja::Template;
use flushline_source::Location;
use flushline_source::words::among;
use flushline_trace::units::UnitCondition;
use flushline_trace::{
    ConditionVariable, Effect, Event, EventId, EventKind, FalseCondition, Formula, GuardedEffect,
    Handler, HandlerId, OriginId, PlayHandlers, RunMode, Step, Trace,
};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::compile::{HandlerCopy, Origin, Task};
use crate::task::Skip;

/// The variables that `-e` cannot set.
const RESERVED: &str =
    "item group_names groups hostvars inventory_hostname ansible_facts ansible_check_mode";

pub(super) struct Recorder {
    pub(super) trace: Trace,
    mode: Option<RunMode>,
    /// One for each event.
    pub(super) steps: Vec<Step>,
    /// Where each play starts.
    pub(super) plays: Vec<EventId>,
    pub(super) listings: Vec<PlayHandlers>,
    /// The step that events are recorded for.
    pub(super) step: u32,
    hosts: FxHashSet<Arc<str>>,
    origins: FxHashMap<flushline_trace::Origin, OriginId>,
    /// A cache keyed by address. It holds the `Rc`, so that the address cannot be reused.
    seen_origins: FxHashMap<*const Origin, (Rc<Origin>, OriginId)>,
    handlers: FxHashMap<(Arc<str>, Location, Option<OriginId>), HandlerId>,
    condition_variables: IndexSet<ConditionVariable>,
}

impl Recorder {
    pub(super) fn new(trace: Trace, mode: Option<RunMode>) -> Self {
        let (steps, plays, listings, hosts, origins, seen_origins, handlers) = Default::default();
        Self {
            trace,
            mode,
            steps,
            plays,
            listings,
            step: 0,
            hosts,
            origins,
            seen_origins,
            handlers,
            condition_variables: IndexSet::new(),
        }
    }

    pub(super) fn reserve(&mut self, events: usize) {
        self.steps.reserve(events);
        self.trace.events.reserve(events);
    }

    /// The text of a guard, for plain traces only. It is expensive, and no rule needs it.
    pub(super) fn describe(&self, guard: Guard, logic: &Logic) -> Option<Arc<str>> {
        self.mode.is_none().then(|| logic.describe(guard)).flatten()
    }

    pub(super) fn step_of(&mut self, event: EventId) -> &mut Step {
        &mut self.steps[event.0]
    }

    pub(super) fn add_host_effects(
        &mut self,
        event: EventId,
        host_effects: &[GuardedEffect],
        ran: Guard,
        logic: &Logic,
    ) {
        // Most steps have one effect, but a `Vec` reserves four. That adds up in a large run.
        self.trace.events[event.0].effects.reserve_exact(host_effects.len());
        self.steps[event.0].host_effects.reserve_exact(host_effects.len());
        for effect in host_effects {
            let when = logic.decide(effect.when);
            if !when.is_never() {
                let guard = self.describe(logic.within(when, ran), logic);
                let mut shown = Effect::new(effect.kind, effect.target.clone(), guard);
                shown.delegate.clone_from(&effect.delegate);
                self.trace.events[event.0].effects.push(shown);
                let step = &mut self.steps[event.0];
                let list = match effect.delegate {
                    Some(_) => &mut step.hints_mut().delegated_effects,
                    None => &mut step.host_effects,
                };
                list.push(GuardedEffect { when, ..effect.clone() });
            } else if effect.delegate.is_none() {
                self.steps[event.0].effects_if_changed.push(effect.clone());
            }
        }
    }

    /// Adds what the handlers that a step notifies or names would do.
    pub(super) fn add_handler_effects(
        &mut self,
        event: EventId,
        effects: Vec<(Location, GuardedEffect)>,
    ) {
        let step = &mut self.steps[event.0];
        step.handler_effects.reserve_exact(effects.len());
        for effect in effects {
            match effect.1.delegate {
                Some(_) => step.hints_mut().delegated_handler_effects.push(effect),
                None => step.handler_effects.push(effect),
            }
        }
    }

    /// Fills in the trace's tables of conditions and of their variables.
    pub(super) fn list_conditions(&mut self, logic: &Logic) {
        if self.mode.is_some() {
            return;
        }
        self.trace.list_conditions(logic);
        let (mut labels, mut undecided) = (FxHashSet::default(), FxHashSet::default());
        for leaf in self.trace.conditions.iter().flat_map(|it| it.formula.leaves()) {
            if let Formula::Atom { subject, .. } = leaf
                && labels.insert(subject)
            {
                undecided.extend(Template::expression(subject.as_str().into()).names().to_vec());
            }
        }
        let variables = self.condition_variables.drain(..);
        self.trace.condition_variables =
            variables.filter(|it| !undecided.contains(&*it.name)).collect();
    }

    fn note_condition_variables(&mut self, Task { syntax, parent }: &Task) {
        let own = syntax.keywords.when.iter().map(|condition| (condition, &syntax.at));
        let inherited = parent.conditions.iter().map(|it| (&it.condition, &it.from.at));
        for (condition, at) in own.chain(inherited) {
            for name in condition.names().iter().filter(|it| !among(it, RESERVED)) {
                let false_if =
                    condition.template().and_then(|it| it.required_truth(name)).map(|it| !it);
                let (name, at) = (name.to_string(), at.clone());
                self.condition_variables.insert(ConditionVariable { name, false_if, at });
            }
        }
    }

    pub(super) fn note_skip(&mut self, event: EventId, skip: Option<&Skip>) {
        let Some(skip) = skip else { return };
        self.trace.events[event.0].skipped_by = Some(self.false_condition(skip));
        self.steps[event.0].skip_reads = skip.condition.reads();
    }

    pub(super) fn follow_units(&mut self, logic: &Logic) -> Vec<UnitCondition> {
        let is_worded = self.mode.is_none();
        let describe = |guard| is_worded.then(|| logic.describe(guard)).flatten();
        units::follow(&mut self.trace, &mut self.steps, logic, &describe)
    }

    fn push(&mut self, event: Event, guard: Guard) -> EventId {
        self.steps.push(Step::new(guard));
        self.trace.events.push(event);
        EventId(self.trace.events.len() - 1)
    }

    /// Starts a step, unless nothing was recorded for the last.
    pub(super) fn next_step(&mut self) {
        self.step = self.trace.events.last().map_or(0, |event| event.step) + 1;
    }

    pub(super) fn play(&mut self, name: &Arc<str>, at: &Location, reason: Option<Reason>) {
        self.next_step();
        let mut event = Event::new(EventKind::Play, self.step, name.clone(), at.clone());
        event.set_reason(reason.as_ref());
        self.push(event, Guard::ALWAYS);
    }

    pub(super) fn record(
        &mut self,
        mut event: Event,
        host: &Arc<str>,
        guard: Guard,
        logic: &Logic,
    ) -> EventId {
        if self.hosts.insert(host.clone()) {
            self.trace.hosts.push(host.clone());
        }
        (event.host, event.guard) = (Some(host.clone()), self.describe(guard, logic));
        self.push(event, guard)
    }

    pub(super) fn about_task(&mut self, kind: EventKind, task: &Task, name: Arc<str>) -> Event {
        // The hosts of a step share its task, so the first host is enough.
        if self.mode.is_none() && self.trace.events.last().is_none_or(|it| it.step != self.step) {
            self.note_condition_variables(task);
        }
        let mut event = Event::new(kind, self.step, name, task.syntax.at.clone());
        event.module = Some(task.syntax.module.clone());
        event.role = task.parent.role().map(|role| role.name.clone());
        event.via = task.parent.origin.as_ref().map(|origin| self.origin(origin));
        event
    }

    pub(super) fn about_origin(&mut self, kind: EventKind, origin: &Origin) -> Event {
        let keyword = if &*origin.keyword == "import_role" { "import_role" } else { "role" };
        let name = format!("{keyword}: {}", origin.target.as_deref().unwrap_or_default());
        let mut event = Event::new(kind, self.step, name.into(), origin.at.clone());
        (event.module, event.role) = (Some(origin.keyword.clone()), origin.role.clone());
        event.via = origin.via.as_ref().map(|via| self.origin(via));
        event
    }

    fn origin(&mut self, origin: &Rc<Origin>) -> OriginId {
        if let Some((_, id)) = self.seen_origins.get(&Rc::as_ptr(origin)) {
            return *id;
        }
        let Origin { keyword, target, at, role, via } = &**origin;
        let via = via.as_ref().map(|via| self.origin(via));
        let entry = flushline_trace::Origin {
            keyword: keyword.clone(),
            target: target.clone(),
            at: at.clone(),
            role: role.clone(),
            via,
        };
        let id = *self.origins.entry(entry).or_insert_with_key(|entry| {
            self.trace.origins.push(entry.clone());
            OriginId(self.trace.origins.len() - 1)
        });
        self.seen_origins.insert(Rc::as_ptr(origin), (origin.clone(), id));
        id
    }

    pub(super) fn handler(&mut self, copy: &HandlerCopy) -> HandlerId {
        let Task { syntax, parent } = &*copy.task;
        let via = parent.origin.as_ref().map(|origin| self.origin(origin));
        *self.handlers.entry((copy.label(), syntax.at.clone(), via)).or_insert_with(|| {
            let role = parent.role().map(|role| role.name.clone());
            let handler = Handler { name: copy.label(), at: syntax.at.clone(), role, via };
            self.trace.handlers.push(handler);
            HandlerId(self.trace.handlers.len() - 1)
        })
    }

    pub(super) fn false_condition(&mut self, skip: &Skip) -> Arc<FalseCondition> {
        Arc::new(FalseCondition {
            condition: skip.condition.text.clone(),
            at: skip.condition.at.clone(),
            inherited_from: skip.inherited_from.as_ref().map(|origin| self.origin(origin)),
            values: skip.values.clone(),
        })
    }
}
