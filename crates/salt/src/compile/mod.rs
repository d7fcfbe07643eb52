//! Turns files into a plan: one state for each name, with the requisites between them.

mod declaration;
mod extend;
mod link;
mod load;
mod top;

use flushline_trace::Reason;
use std::sync::Arc;

use flushline_guard::Guard;
use flushline_jinja::Value;
use flushline_source::{Location, Note};
use flushline_trace::states::{Consequence, Link, UnresolvedTarget};
use flushline_trace::{GapKind, RunMode};
use indexmap::IndexMap;

pub(crate) use declaration::Argument;
use declaration::{Declaration, replace};
use load::High;

use crate::choices::OTHER_PLATFORM;
use crate::data::one_or_many;
use crate::deploy::Reads;
use crate::orchestration::Fleet;
use crate::platform;
use crate::render::{Context, Fault};
use crate::store::Minion;
use crate::tree::Sls;
use crate::world::World;

const MAX_STATES: usize = 20_000;

pub(crate) struct Plan {
    /// In the order written, a file's own before those that it includes.
    pub(crate) states: Vec<State>,
    pub(crate) links: Vec<Link>,
    pub(crate) unresolved_targets: Vec<UnresolvedTarget>,
    pub(crate) files: Vec<File>,
    /// The first reason why Salt would run none of it.
    pub(crate) refusal: Option<Note>,
    /// Some states may be missing.
    pub(crate) is_partial: bool,
    /// The minion as the files have seen it, with any platform that was chosen for it.
    pub(crate) minion: Minion,
}

pub(crate) struct State {
    pub(crate) id: Arc<str>,
    pub(crate) name: Arc<str>,
    pub(crate) module: Arc<str>,
    pub(crate) function: Arc<str>,
    pub(crate) at: Location,
    pub(crate) file: usize,
    /// The condition under which the top file applies it.
    pub(crate) present: Guard,
    /// Its place among `names`, from 1.
    pub(crate) position: usize,
    pub(crate) args: Vec<Argument>,
    /// The links that it holds, in the order written.
    pub(crate) links: Vec<usize>,
    pub(crate) unresolved_targets: Vec<usize>,
}

pub(crate) struct File {
    pub(crate) path: Arc<str>,
    pub(crate) sls: Arc<str>,
    pub(crate) present: Guard,
    /// The first file that included it.
    pub(crate) parent: Option<usize>,
    /// Where it was first asked for.
    pub(crate) at: Location,
    pub(crate) is_read: bool,
    pub(crate) reads: Reads,
    depth: usize,
    includes: Vec<usize>,
}

/// What a run is asked to apply.
pub(crate) enum Request {
    Files(Vec<Wanted>),
    Top(Sls),
}

#[derive(Clone)]
pub(crate) struct Wanted {
    name: String,
    /// The file, if it is already known and need not be found by name.
    file: Option<Sls>,
    at: Location,
    when: Guard,
}

impl Wanted {
    pub(crate) fn new(name: String, at: Location, when: Guard) -> Self {
        Self { name, file: None, at, when }
    }

    pub(crate) fn file(sls: Sls) -> Self {
        let wanted = Self::new(sls.name.clone(), Location::new(&*sls.file, 1), Guard::ALWAYS);
        Self { file: Some(sls), ..wanted }
    }
}

impl State {
    pub(crate) fn argument(&self, key: &str) -> Option<&Argument> {
        self.args.iter().find(|arg| *arg.key == *key)
    }

    pub(crate) fn arg(&self, key: &str) -> Option<&Value> {
        self.argument(key).map(|arg| &arg.value)
    }

    /// An argument that may be a list or a single value.
    pub(crate) fn list(&self, key: &str) -> &[Value] {
        self.arg(key).map_or(&[], one_or_many)
    }

    pub(crate) fn flag(&self, key: &str) -> Option<bool> {
        self.arg(key)?.is_truthy().ok()
    }

    pub(crate) fn calls(&self) -> (&str, &str) {
        (&self.module, &self.function)
    }
}

impl Plan {
    /// Renders and compiles for a minion, assuming `known`. The premises are restored afterwards.
    pub(crate) fn build(
        world: &World<'_>,
        minion: &Minion,
        known: Guard,
        fleet: &Fleet,
        request: &Request,
    ) -> Self {
        let (logic, choices, mut minion) = (&world.logic, &world.choices, minion.clone());
        let (outer, gaps) = (logic.premises(), world.notes.gaps.borrow().len());
        logic.assume(known);
        let premises = logic.premises();
        choices.platform_asked_at.take();
        if !minion.grains.is_complete && platform::is_hinted(&minion.grains) {
            platform::settle(&mut minion.grains, logic);
        }
        let mut high = load(&Context::bare(world, &minion).among(fleet), request);
        let mut taken = Vec::new();
        // A default platform is kept unless it causes an error, which no real host would hit.
        let read_at = choices.platform_read_at.take().filter(|_| high.is_partial);
        let mut default_entry_at = choices.default_entry_at.take();
        if let Some(at) = choices.platform_asked_at.take().or(read_at) {
            logic.replace_premises(premises);
            if let Some(os) = platform::settle(&mut minion.grains, logic) {
                // Output from before the choice may be inconsistent with it, so render again.
                choices.made.take();
                world.notes.gaps.borrow_mut().truncate(gaps);
                taken.push((at, format!("grains.os == '{os}'").into()));
                high = load(&Context::bare(world, &minion).among(fleet), request);
                default_entry_at = None;
            }
        }
        taken.extend(default_entry_at.map(|at| (at, OTHER_PLATFORM.into())));
        logic.replace_premises(outer);
        let made = choices.made.take().into_iter();
        taken.extend(made.filter_map(|it| Some((it.at, logic.describe(it.taken)?))));
        // A check renders the other sides too.
        for (at, condition) in taken.iter().filter(|_| world.mode != Some(RunMode::Explore)) {
            world.renders_only(condition, at);
        }
        Self::compile(world, high, minion)
    }

    fn compile(world: &World<'_>, mut high: High, minion: Minion) -> Self {
        let (mut unresolved_targets, mut states) = (Vec::new(), Vec::new());
        high.apply_extensions(world, &mut unresolved_targets);
        if let Some(it) = high.declarations.iter().find(|it| it.function.is_none()) {
            high.refuse(
                it.at.note(format!("the state '{}' names no function of {}", it.id, it.module)),
            );
        }
        high.reverse_in_forms(world, &mut unresolved_targets);
        let mut is_partial = high.is_partial;
        for declaration in high.remaining() {
            expand(world, declaration, high.presence(declaration, &world.logic), &mut states);
            if states.len() > MAX_STATES {
                let why = format!("states are missing: a run may have at most {MAX_STATES}");
                world.missing_states(GapKind::Limit, &declaration.at, why);
                states.truncate(MAX_STATES);
                is_partial = true;
                break;
            }
        }
        let High { files, refusal, .. } = high;
        let mut plan = Self {
            states,
            links: Vec::new(),
            unresolved_targets,
            files,
            refusal,
            is_partial,
            minion,
        };
        link::link(&mut plan, world);
        let is_fatal = |it: &&UnresolvedTarget| {
            it.consequence == Consequence::RunIsRefused
                && world.logic.decide(it.present).is_always()
        };
        let fatal = plan.unresolved_targets.iter().find(is_fatal);
        let fatal = fatal.map(|it| it.mention.at.note(unmatched(it).to_string()));
        Self { refusal: plan.refusal.or(fatal), ..plan }
    }

    /// A file and the chain of files that included it.
    pub(crate) fn lineage(&self, file: usize) -> impl Iterator<Item = &File> {
        std::iter::successors(self.files.get(file), |it| self.files.get(it.parent?))
    }
}

pub(crate) fn unmatched(UnresolvedTarget { mention, .. }: &UnresolvedTarget) -> Reason {
    Reason::UnmatchedTarget { target: mention.to_string(), requisite: mention.keyword.to_string() }
}

fn load(context: &Context<'_>, request: &Request) -> High {
    let mut high = High::default();
    let wanted = match request {
        Request::Files(wanted) => Ok(wanted.clone()),
        Request::Top(top) => context.top(top),
    };
    match wanted {
        Ok(wanted) => wanted.iter().for_each(|it| drop(high.load(context, it, None))),
        Err(Fault::Refused(note)) => high.refuse(note),
        Err(fault) => high.fault(context, fault, Guard::ALWAYS),
    }
    high
}

/// Adds one state for each name.
fn expand(world: &World<'_>, declaration: &Declaration, present: Guard, states: &mut Vec<State>) {
    let Declaration { id, module, function, at, files, .. } = declaration;
    let name = declaration.arg("name").and_then(|it| it.value.as_text());
    let name = name.map_or_else(|| id.clone(), |it| world.placeholders.reveal(it).into());
    let listed = declaration.arg("names").into_iter().flat_map(|it| &it.names);
    let mut names: IndexMap<&Arc<str>, &[Argument]> = listed.map(|it| (&it.0, &it.1[..])).collect();
    let first = usize::from(!names.is_empty());
    names.extend(names.is_empty().then_some((&name, &[][..])));
    let shared: Vec<&Argument> = declaration.args.iter().filter(|it| &*it.key != "names").collect();
    for (index, (name, own)) in names.into_iter().enumerate().take(MAX_STATES) {
        let mut args: Vec<Argument> = shared.iter().copied().cloned().collect();
        own.iter().for_each(|arg| replace(&mut args, arg.clone()));
        states.push(State {
            id: id.clone(),
            name: name.clone(),
            module: module.clone(),
            function: function.clone().unwrap_or_default(),
            at: at.clone(),
            file: files[0],
            present,
            position: first + index,
            args,
            links: Vec::new(),
            unresolved_targets: Vec::new(),
        });
    }
}
