//! Loads a playbook with all that it imports, as Ansible does before it runs anything.

use std::rc::Rc;

use flushline_guard::Guard;
use flushline_jinja::{Value, python};
use flushline_source::{Location, path};
use flushline_trace::{Gap, GapKind};

use super::ancestor::check_depth;
use super::role_search::collection_folder;
use super::{Ancestor, Block, Node, Origin, Planner, Stage, Task};
use crate::project::{BARE_FIRST, LoadError};
use crate::release::Switch;
use crate::syntax::{self, Keywords, PlaybookEntry, Vars};
use crate::task::flag;
use crate::vars::Variables;
use crate::world::{Stop, TASKS_PER_LOAD, World};

pub(crate) struct Play {
    pub(crate) folder: Rc<str>,
    pub(crate) stage: Stage,
    pub(crate) gather_facts: Option<Rc<Task>>,
    pub(crate) body: Rc<Block>,
    pub(crate) forces_handlers: bool,
    pub(crate) lacks_handlers: bool,
}

/// An `import_playbook` that leads to the playbook at hand.
#[derive(Clone)]
struct Import {
    keywords: Rc<Keywords>,
    origin: Rc<Origin>,
}

pub(crate) fn load(world: &mut World<'_>, file: &str) -> Result<Vec<Play>, Stop> {
    let mut plays = Vec::new();
    load_into(world, file, &[], &mut plays)?;
    Ok(plays)
}

fn load_into(
    world: &mut World<'_>,
    file: &str,
    imports: &[Import],
    plays: &mut Vec<Play>,
) -> Result<(), Stop> {
    let entries = match world.project.playbook(file) {
        Ok(entries) => entries,
        Err(LoadError::Refused(note)) => return Err(note.into()),
        Err(LoadError::Gap(gap)) => {
            world.gaps.missing_variables(gap.hiding_tasks());
            return Ok(());
        }
    };
    if entries.is_empty() && !world.has(Switch::EmptyPlaybookTolerated) {
        return Err(Location::new(file, 1).note("the playbook has no plays").into());
    }
    for entry in entries.iter().cloned() {
        world.folder = path::parent(file).into();
        world.plugin_homes.borrow_mut().insert(world.folder.clone());
        world.budget.charge(TASKS_PER_LOAD);
        match entry {
            PlaybookEntry::Play(play) => {
                world.spend(&play.at)?;
                plays.push(Play::load(world, play, imports)?);
            }
            PlaybookEntry::Import { at, file, keywords, is_bare_include } => {
                world.spend(&at)?;
                check_depth(imports.len(), &at)?;
                if is_bare_include {
                    world.require_bare_include(&at)?;
                }
                let mut refusals = keywords.refusals.iter();
                if let Some(refusal) = refusals.find(|it| world.upholds(it, Guard::ALWAYS)) {
                    return Err(refusal.note.clone().into());
                }
                let mut locals = Vars::default();
                imports
                    .iter()
                    .map(|it| &it.keywords)
                    .chain([&keywords])
                    .for_each(|it| locals.extend(&it.vars));
                let Some(target) = find_playbook(world, &file, &locals, &at)? else { continue };
                let holders = imports.iter().map(|import| &import.origin.at).chain([&at]);
                let holders: Vec<&str> =
                    holders.map(|at| &*at.file).skip_while(|file| *file != target).collect();
                if !holders.is_empty() {
                    let cycle = holders.join(" → ");
                    return Err(at
                        .note(format!("playbooks import each other: {cycle} → {target}"))
                        .into());
                }
                let via = imports.last().map(|import| import.origin.clone());
                let origin = Origin {
                    keyword: "import_playbook".into(),
                    target: Some((*target).into()),
                    at,
                    role: None,
                    via,
                };
                let import = Import { keywords, origin: Rc::new(origin) };
                load_into(world, &target, &[imports, &[import]].concat(), plays)?;
            }
        }
    }
    Ok(())
}

/// Gives nothing, and records a gap, if the playbook is not for us to find.
fn find_playbook(
    world: &World<'_>,
    name: &Value,
    locals: &Vars,
    at: &Location,
) -> Result<Option<String>, Stop> {
    let variables = Variables { locals: Some(locals), ..Variables::new(world) };
    let name = variables
        .evaluator(Guard::ALWAYS)
        .resolve(name)
        .map_err(|error| at.note(error.to_string()))?;
    let Some(name) = name.as_text().map(str::trim) else {
        let note =
            at.note(format!("the playbook's name depends on {}", python::excerpt(&name, 80)));
        world.gaps.missing_variables(Gap::new(GapKind::UnknownValue, note).hiding_tasks());
        return Ok(None);
    };
    let file = world.project.join(&world.folder, name);
    if world.project.files.is_file(&file) {
        return Ok(Some(file));
    }
    let parts: Vec<&str> = name.splitn(3, '.').collect();
    let ([namespace, collection, rest], false) =
        (parts.as_slice().try_into().unwrap_or([""; 3]), name.contains('/'))
    else {
        return Err(at.note(format!("the playbook {name} was not found")).into());
    };
    if matches!(rest, "" | "yml" | "yaml") {
        return Err(at.note(format!("the playbook {name} was not found")).into());
    }
    let found = collection_folder(world, &format!("{namespace}.{collection}")).and_then(|folder| {
        let inside = format!("playbooks/{}", rest.trim_end_matches(".yml").replace('.', "/"));
        world.project.find_named(&folder, &inside, &BARE_FIRST, false).pop()
    });
    if found.is_none() {
        let note = at.note(format!("playbook {name} was not found in any collection"));
        world
            .gaps
            .missing_variables(Gap::new(GapKind::MissingFile, note).named(name).hiding_tasks());
    }
    Ok(found)
}

impl Play {
    fn load(world: &World<'_>, play: Rc<syntax::Play>, imports: &[Import]) -> Result<Self, Stop> {
        // The playbook that a lone role is really used from may define more.
        world.gaps.lacks_handlers.set(world.project.generated.is_some());
        let passed = imports.iter().map(|import| import.keywords.vars.clone());
        let vars = passed.chain([Rc::new(play.prompts.clone()), play.keywords.vars.clone()]);
        let mut stage = Stage::new(
            play.clone(),
            vars.filter(|vars| !vars.is_empty()).collect(),
            world.new_edition(),
        );
        stage.read_vars_files(world, None)?;
        let own = Ancestor::play(play.keywords.clone());
        let top = imports
            .iter()
            .fold(own.clone(), |top, it| top.playbook_import(&it.keywords, it.origin.clone()));

        let mut planner = Planner::new(world, &mut stage, Guard::ALWAYS);
        planner.check_keywords(&play.keywords)?;
        let (roles, mut main) = planner.listed_roles(&play.roles, &top)?;
        let play_handlers = planner.handler_groups(&play.handlers, &own)?;
        // The order of loading decides whose imported handlers win a name.
        let pre = planner.blocks(&play.pre_tasks, &top)?;
        let post = planner.blocks(&play.post_tasks, &top)?;
        main.extend(planner.blocks(&play.tasks, &top)?);
        planner.order_handlers(&roles, play_handlers, &top)?;

        let variables = planner.variables(&top, None);
        let evaluator = variables.evaluator(Guard::ALWAYS);
        let option = |name| play.option(name).and_then(|it| flag(it.0, &evaluator).ok().flatten());
        let config = &world.project.config;
        let forces_handlers = option("force_handlers")
            .map_or(world.scenario.force_handlers || config.force_handlers, Guard::is_always);
        let gathers =
            option("gather_facts").map_or(config.gathers_by_default, |guard| !guard.is_never());
        let gather_facts =
            (gathers && (top.tags.is_empty() || planner.selects(&[], &top))).then(|| {
                let syntax = Rc::new(syntax::Task::implicit(
                    "Gathering Facts",
                    "gather_facts",
                    play.at.clone(),
                ));
                Rc::new(Task { syntax, parent: top.clone() })
            });

        let mut body = Vec::new();
        for (section, name) in
            [(pre, "end of pre_tasks"), (main, "end of tasks"), (post, "end of post_tasks")]
        {
            let flush = planner.selects_implicit(&top).then_some(Node::Flush(name));
            let flush = Block::of(flush.into_iter().collect()).into_node();
            if forces_handlers && world.has(Switch::FlushIsPerHost) {
                body.extend(
                    Block { always: flush.into_iter().collect(), ..Block::of(section) }.into_node(),
                );
            } else {
                body.extend(section.into_iter().chain(flush));
            }
        }
        Ok(Self {
            folder: world.folder.clone(),
            stage,
            gather_facts,
            body: Rc::new(Block::of(body)),
            forces_handlers,
            lacks_handlers: world.gaps.lacks_handlers.get(),
        })
    }
}
