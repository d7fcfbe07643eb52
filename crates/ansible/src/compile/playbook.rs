//! Loads a playbook with all that it imports, as Ansible does before it runs anything.

use std::rc::Rc;

use flushline_guard::Guard;
use flushline_jinja::Value;
use flushline_source::{Location, path};
use flushline_trace::{Gap, GapKind};
use itertools::Itertools;

use super::ancestor::check_depth;
use super::role_search::collection_folder;
use super::{Ancestor, Block, Node, Origin, Planner, Stage, Task};
use crate::project::BARE_FIRST;
use crate::release::Switch;
use crate::syntax::{self, InlineParameters, Keywords, PlaybookEntry, Vars};
use crate::task::{flag, source_of};
use crate::vars::Variables;
use crate::world::{Stop, TASKS_PER_LOAD, World};

pub(crate) struct Play {
    pub(crate) folder: Rc<str>,
    pub(crate) stage: Stage,
    pub(crate) gather_facts: Option<Rc<Task>>,
    pub(crate) body: Rc<Block>,
    pub(crate) forces_handlers: bool,
    pub(crate) lacks_handlers: bool,
    /// Whether another entry has explored it with the same variables, conditions and tags.
    pub(crate) is_explored: bool,
}

/// An `import_playbook` that leads to the current playbook.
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
        Err(error) => {
            world.gaps.missing_variables(error.unless_refused()?.hiding_tasks());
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
            PlaybookEntry::Import { at, file, keywords, is_bare_include, inline } => {
                world.spend(&at)?;
                check_depth(imports.len(), &at)?;
                if is_bare_include {
                    world.require_bare_include(&at)?;
                }
                let (file, keywords) = match inline {
                    Some(inline) => with_parameters(world, inline, keywords, &at)?,
                    None => (file, keywords),
                };
                let mut refusals = keywords.refusals.iter();
                if let Some(refusal) = refusals.find(|it| world.refuses(it, Guard::ALWAYS)) {
                    return Err(refusal.note.clone().into());
                }
                let mut locals = Vars::default();
                imports.iter().for_each(|it| locals.extend(&it.keywords.vars));
                locals.extend(&keywords.vars);
                let Some(target) = find_playbook(world, &file, &locals, &at)? else { continue };
                let holders = imports.iter().map(|import| &import.origin.at).chain([&at]);
                let holders: Vec<&str> =
                    holders.map(|at| &*at.file).skip_while(|file| *file != target).collect();
                if !holders.is_empty() {
                    let cycle = holders.join(" → ");
                    let why = format!("playbooks import each other: {cycle} → {target}");
                    return Err(at.note(why).into());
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

/// The file and the keywords of `import_playbook: other.yml key=value` in this release.
fn with_parameters(
    world: &World<'_>,
    inline: InlineParameters,
    own: Rc<Keywords>,
    at: &Location,
) -> Result<(Value, Rc<Keywords>), Stop> {
    if !world.has(Switch::PlaybookImportAcceptsParameters) && !world.explores() {
        let why = "from ansible-core 2.19, `key=value` counts as a part of the playbook's name";
        let note = at.note(format!("{why}, so the file is not found; put it under `vars`"));
        world.versions.report(note.clone(), Some(Switch::PlaybookImportAcceptsParameters), true);
        return Err(note.into());
    }
    let passes_them = world.has(Switch::PlaybookImportPassesParameters);
    Ok((inline.file, if passes_them { inline.keywords } else { own }))
}

/// The path of an imported playbook. An unknown name or a missing collection gives a gap.
fn find_playbook(
    world: &World<'_>,
    name: &Value,
    locals: &Vars,
    at: &Location,
) -> Result<Option<String>, Stop> {
    let variables = Variables { locals: Some(locals), ..Variables::new(world) };
    let written = source_of(name);
    let name = variables.evaluator(Guard::ALWAYS).resolve(name);
    let name = name.map_err(|error| at.note(error.to_string()))?;
    let Some(name) = name.as_text().map(str::trim) else {
        let note = at.note(format!("the playbook's name depends on an unknown value: {written}"));
        world.gaps.missing_variables(Gap::new(GapKind::UnknownValue, note).hiding_tasks());
        return Ok(None);
    };
    let file = world.project.join(&world.folder, name);
    if world.project.files.is_file(&file) {
        return Ok(Some(file));
    }
    let (namespace, collection, rest) = name.splitn(3, '.').collect_tuple().unwrap_or_default();
    if name.contains('/') || matches!(rest, "" | "yml" | "yaml") {
        return Err(at.note(format!("the playbook {name} was not found")).into());
    }
    let found = collection_folder(world, &format!("{namespace}.{collection}")).and_then(|folder| {
        let inside = format!("playbooks/{}", rest.trim_end_matches(".yml").replace('.', "/"));
        world.project.find_named(&folder, &inside, &BARE_FIRST, false).pop()
    });
    if found.is_none() {
        let note = at.note(format!("playbook {name} was not found in any collection"));
        let gap = Gap::new(GapKind::MissingFile, note).named(name);
        world.gaps.missing_variables(gap.hiding_tasks());
    }
    Ok(found)
}

impl Import {
    fn is_plain(&self) -> bool {
        let Keywords { when, tags, vars, .. } = &*self.keywords;
        when.is_empty() && tags.is_empty() && vars.is_empty()
    }
}

impl Play {
    fn load(world: &World<'_>, play: Rc<syntax::Play>, imports: &[Import]) -> Result<Self, Stop> {
        // The real playbook of a standalone role may define more handlers.
        world.gaps.lacks_handlers.set(world.project.generated.is_some());
        let explored = &world.project.options.explored_files;
        let is_explored = imports
            .iter()
            .take_while(|it| it.is_plain())
            .any(|import| import.origin.target.as_ref().is_some_and(|it| explored.contains(&**it)));
        let passed = imports.iter().map(|import| import.keywords.vars.clone());
        let vars = passed.chain([Rc::new(play.prompts.clone()), play.keywords.vars.clone()]);
        let vars = vars.filter(|vars| !vars.is_empty()).collect();
        let mut stage = Stage::new(play.clone(), vars, world.new_edition());
        stage.read_vars_files(world, None)?;
        let own = Ancestor::play(play.keywords.clone());
        let top = imports
            .iter()
            .fold(own.clone(), |top, it| top.playbook_import(&it.keywords, it.origin.clone()));

        let mut planner = Planner::new(world, &mut stage, Guard::ALWAYS);
        planner.check_keywords(&play.keywords)?;
        let (roles, mut main) = planner.listed_roles(&play.roles, &top)?;
        let play_handlers = planner.handler_groups(&play.handlers, &own)?;
        // If imported handlers share a name, the order of loading decides which one wins.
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
        let gathers = gathers && (top.tags.is_empty() || planner.selects(&[], &top));
        let gather_facts = gathers.then(|| {
            let task = syntax::Task::implicit("Gathering Facts", "gather_facts", play.at.clone());
            Rc::new(Task { syntax: Rc::new(task), parent: top.clone() })
        });

        let mut body = Vec::new();
        for (section, name) in
            [(pre, "end of pre_tasks"), (main, "end of tasks"), (post, "end of post_tasks")]
        {
            let flush = planner.selects_implicit(&top).then_some(Node::Flush(name));
            let flush = Block::of(flush.into_iter().collect()).into_node();
            if forces_handlers && world.has(Switch::FlushIsPerHost) {
                let block = Block { always: Vec::from_iter(flush), ..Block::of(section) };
                body.extend(block.into_node());
            } else {
                body.extend(section.into_iter().chain(flush));
            }
        }
        if world.project.is_fragment && stage.handlers.places().next().is_none() {
            world.gaps.lacks_handlers.set(true);
        }
        Ok(Self {
            folder: world.folder.clone(),
            stage,
            gather_facts,
            body: Rc::new(Block::of(body)),
            is_explored,
            forces_handlers,
            lacks_handlers: world.gaps.lacks_handlers.get(),
        })
    }
}
