//! The minions: those of a roster, or else one for each kind that the orchestration asks about.

use flushline_trace::GapKind;
use std::cell::RefCell;
use std::rc::Rc;

use flushline_guard::Guard;
use flushline_jinja::{Value, python};
use flushline_source::yaml::{self, Node};
use flushline_source::{Location, path};
use flushline_trace::states::GrainValue;
use flushline_trace::{EffectKind, Error};

use super::step::target_of;
use crate::compile::Plan;
use crate::inputs::Inputs;
use crate::render::{Context, has_placeholder};
use crate::store::{Found, Minion};
use crate::target::Target;
use crate::world::World;
use crate::{data, effects};

const MAX_STAND_INS: usize = 64;
const OTHERS: &str = "any-other";

pub(crate) struct Fleet {
    pub(crate) has_roster: bool,
    pub(super) members: RefCell<Vec<Member>>,
}

#[derive(Clone)]
pub(super) struct Member {
    pub(super) minion: Minion,
    pub(super) is_down: bool,
    /// The query that it is known to match.
    query: Option<Target>,
    pub(super) known: Guard,
    /// What the roster gives it.
    own_pillar: Option<Value>,
}

impl Member {
    fn new(id: &str, is_stand_in: bool) -> Self {
        let minion = Minion { is_stand_in, ..Minion::unknown(id) };
        Self { minion, is_down: false, query: None, known: Guard::ALWAYS, own_pillar: None }
    }
}

impl Fleet {
    pub(crate) fn open(world: &World<'_>, inputs: &Inputs) -> Result<Self, Error> {
        let mut members =
            world.scenario.roster.as_deref().map(|it| roster(world, it)).transpose()?;
        members.iter_mut().flatten().for_each(|it| set_pillar(world, inputs, it));
        Ok(Self { has_roster: members.is_some(), members: members.unwrap_or_default().into() })
    }

    /// The minions that are not down.
    pub(crate) fn reachable(&self) -> Vec<Minion> {
        self.members.borrow().iter().filter(|it| !it.is_down).map(|it| it.minion.clone()).collect()
    }

    /// When a target matches a member, given what is known of it.
    pub(super) fn reaches(&self, world: &World<'_>, target: &Target, member: &Member) -> Guard {
        // A given condition is about the minions that we know nothing of.
        let premises = world.logic.replace_premises(Guard::ALWAYS);
        let guard = Context::bare(world, &member.minion).among(self).matches(target);
        world.logic.replace_premises(premises);
        world.logic.decide(world.logic.within(guard, member.known))
    }

    /// The minion IDs that a template's query, such as `mine.get`, returns.
    pub(crate) fn query(
        &self,
        world: &World<'_>,
        target: &Target,
        wants_down: bool,
    ) -> Vec<Rc<str>> {
        if !self.has_roster && !wants_down {
            self.add_named(target);
            self.add_stand_in(world, target);
        }
        let is_found = |it: &&Member| match &it.query {
            Some(query) => query == target,
            None => !it.minion.is_stand_in && self.reaches(world, target, it).is_always(),
        };
        let members = self.members.borrow();
        let found = members.iter().filter(|it| it.is_down == wants_down).filter(is_found);
        found.map(|it| it.minion.id.clone()).collect()
    }

    fn add_named(&self, target: &Target) {
        let mut members = self.members.borrow_mut();
        for id in target.named_ids() {
            if members.len() < MAX_STAND_INS && members.iter().all(|it| *it.minion.id != *id) {
                members.push(Member::new(id, has_placeholder(id)));
            }
        }
    }

    fn add_stand_in(&self, world: &World<'_>, target: &Target) {
        let members = self.members.borrow().clone();
        let short_name = target.short_name();
        let mut ids = (1..).map(|number| format!("{short_name}-{number}"));
        let id = ids.find(|id| members.iter().all(|it| *it.minion.id != **id)).unwrap_or_default();
        let mut member = Member { query: Some(target.clone()), ..Member::new(&id, true) };
        let premises = world.logic.replace_premises(Guard::ALWAYS);
        member.known = self.reaches(world, target, &member);
        world.logic.replace_premises(premises);
        let is_new = members.iter().all(|it| it.query.as_ref() != Some(target));
        if is_new && !member.known.is_never() && members.len() < MAX_STAND_INS {
            self.members.borrow_mut().push(member);
        }
    }

    /// Completes the list of minions once the steps are known. Flags that steps set start unset.
    pub(crate) fn complete(&self, world: &World<'_>, inputs: &Inputs, plan: &Plan) {
        if !self.has_roster {
            plan.states.iter().filter_map(target_of).for_each(|target| self.add_named(&target));
            let mut members = self.members.take();
            if let Some(step) = plan.states.first().filter(|_| members.len() >= MAX_STAND_INS) {
                let why = format!(
                    "at most {MAX_STAND_INS} minions stand in for a roster; give one with --roster"
                );
                world.missing_states(GapKind::Limit, &step.at, why);
            }
            members.push(Member::new(OTHERS, true));
            members.iter_mut().for_each(|it| set_pillar(world, inputs, it));
            self.members.replace(members);
        }
        let host_effects = plan
            .states
            .iter()
            .flat_map(|it| effects::of(it, false, &world.placeholders).host_effects);
        for flag in
            host_effects.filter(|it| it.kind == EffectKind::SetsFlag).filter_map(|it| it.target)
        {
            for Member { minion, .. } in self.members.borrow_mut().iter_mut() {
                if matches!(minion.grains.find(&[&flag]), Found::Unknown(_)) {
                    minion.grains.set(&[&flag], Value::undefined(&flag));
                }
            }
        }
    }
}

fn set_pillar(world: &World<'_>, inputs: &Inputs, Member { minion, own_pillar, .. }: &mut Member) {
    world.build_pillar(minion);
    minion.pillar.is_complete |= own_pillar.is_some() && world.pillar_tree.is_none();
    own_pillar.iter().chain(&inputs.pillar).for_each(|more| minion.pillar.merge(more));
    inputs.override_pillar(minion);
}

fn roster(world: &World<'_>, file: &str) -> Result<Vec<Member>, Error> {
    const FORM: &str = "write `ID: {grains: {…}, pillar: {…}, down: false}`";
    let files = world.tree.files;
    let file = path::relative_to(files.working_folder(), file);
    let text = files
        .read(&file)
        .map_err(|why| Error::new(format!("the roster '{file}' cannot be read: {why}")))?;
    world.has_read(&file);
    let refuse = |line: u32, why: String| Error::from(Location::new(&*file, line).note(why));
    let tree = yaml::parse_restricted(&text).map_err(|it| refuse(it.line, it.message))?;
    let entries = |node: &'_ Node, what: &str| match node.as_map() {
        None if !node.is_null() => Err(refuse(
            node.line,
            format!("{what} must be a mapping, not {}; {FORM}", node.describe()),
        )),
        entries => Ok(entries.unwrap_or_default().to_vec()),
    };
    let mut members = Vec::new();
    for (id, body) in entries(&tree, "a roster")? {
        let mut member = Member::new(&id.to_text().unwrap_or_default(), false);
        member.minion.grains.is_complete = true;
        for (key, value) in entries(&body, "a minion")? {
            let mapping = |what| {
                entries(&value, what).map(|it| {
                    if it.is_empty() { data::empty_map() } else { data::from_yaml(&value) }
                })
            };
            match key.to_text().unwrap_or_default().as_str() {
                "grains" => {
                    member.minion.grains.merge(&mapping("grains")?);
                    note_grains(world, &mapping("grains")?, &Location::new(&*file, key.line));
                }
                "pillar" => member.own_pillar = Some(mapping("pillar")?),
                "down" => member.is_down = data::from_yaml(&value).is_truthy() == Ok(true),
                other => {
                    return Err(refuse(key.line, format!("a minion has no key '{other}'; {FORM}")));
                }
            }
        }
        members.push(member);
    }
    Ok(members)
}

/// Notes that some minion has, or is given, these grains.
pub(crate) fn note_grains(world: &World<'_>, grains: &Value, at: &Location) {
    let Value::Map(grains) = grains else { return };
    for (key, values) in grains.iter().filter(|_| world.mode.is_some()) {
        let key = python::str(&key.to_value());
        let had = |value| GrainValue {
            key: key.as_str().into(),
            value: world.placeholders.reveal(&python::str(value)).into(),
            at: at.clone(),
            owner: at.clone(),
            is_asked: false,
            is_prefix: false,
        };
        world.notes.grains.borrow_mut().extend(data::one_or_many(values).iter().map(had));
    }
}
