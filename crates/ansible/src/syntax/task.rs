//! Tasks and blocks.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use flushline_jinja::{Value, is_template};
use flushline_source::yaml::Node;
use flushline_source::{Location, Note};
use flushline_trace::ModuleCall;

use super::keywords::{BELOW_PLAY, COMMON, TAGS};
use super::loops::check_control;
use super::{
    Action, Condition, Keywords, Loop, Refusal, Setting, Vars, at, entries, fault_in_name,
    invalid_key, items, nearest, valid_entries, value_of,
};
use crate::names::ModuleName;
use crate::release::{Release, Switch};
use crate::task::source_of;

const TASK: &[&str] = &[
    "action",
    "args",
    "async",
    "async_val",
    "changed_when",
    "delay",
    "failed_when",
    "listen",
    "local_action",
    "loop",
    "loop_control",
    "notify",
    "poll",
    "register",
    "retries",
    "static",
    "until",
];
const BLOCK: &[&str] = &["always", "block", "notify", "rescue"];
const DYNAMIC_INCLUDE: &[&str] = &[
    "action",
    "args",
    "collections",
    "debugger",
    "ignore_errors",
    "listen",
    "loop",
    "loop_control",
    "name",
    "no_log",
    "register",
    "run_once",
    "tags",
    "timeout",
    "vars",
    "when",
];
#[derive(Clone, Debug)]
pub(crate) enum Statement {
    Task(Rc<Task>),
    Block(Rc<Block>),
}

#[derive(Debug)]
pub(crate) struct Block {
    pub(crate) at: Location,
    pub(crate) keywords: Rc<Keywords>,
    pub(crate) body: Vec<Statement>,
    pub(crate) rescue: Vec<Statement>,
    pub(crate) always: Vec<Statement>,
}

#[derive(Debug)]
pub(crate) struct Task {
    pub(crate) at: Location,
    /// Text or a template.
    pub(crate) name: Option<Value>,
    /// The name as written, or else the module.
    pub(crate) label: Arc<str>,
    /// Without `ansible.builtin.`.
    pub(crate) module: Arc<str>,
    pub(crate) module_name: ModuleName,
    pub(crate) module_at: Location,
    /// Whether the module is named through `action`, and so is looked for only when the task runs.
    pub(crate) is_resolved_late: bool,
    pub(crate) action: Action,
    pub(crate) args: Vars,
    /// The text that is not a `key=value` pair: a command, a file name or a `meta` action.
    pub(crate) free_form: Option<Value>,
    /// Templates that give mappings of further arguments.
    pub(crate) computed_args: Vec<Value>,
    pub(crate) keywords: Rc<Keywords>,
    /// The `apply` keywords, which an include passes to the included tasks.
    pub(crate) apply: Option<Rc<Keywords>>,
    pub(crate) repeat: Option<Loop>,
    pub(crate) register: Option<Rc<str>>,
    register_at: Option<Location>,
    /// What a mapping for `register` stores: each name with the template of its expression.
    pub(crate) projections: Vars,
    pub(crate) changed_when: Vec<Rc<Condition>>,
    pub(crate) failed_when: Vec<Rc<Condition>>,
    pub(crate) until: Vec<Rc<Condition>>,
    pub(crate) retries: Option<Value>,
    pub(crate) assertions: Vec<Rc<Condition>>,
    pub(crate) listen: Option<(Location, Vec<Rc<str>>)>,
    /// A cache of the variables that the task mentions.
    pub(crate) mentioned: OnceCell<Vec<Rc<str>>>,
    /// A cache of the task's unrendered module call.
    pub(crate) work: OnceCell<ModuleCall>,
}

pub(crate) fn is_task_keyword(name: &str) -> bool {
    name.starts_with("with_")
        || [COMMON, TAGS, BELOW_PLAY, TASK].iter().any(|list| list.contains(&name))
}

pub(crate) fn statements(node: &Node, file: &Arc<str>) -> Result<Vec<Statement>, Note> {
    let statement =
        |item: &Node| match ["block", "rescue", "always"].iter().any(|key| item.get(key).is_some())
        {
            true => Block::parse(item, file).map(|block| Statement::Block(Rc::new(block))),
            false => Task::parse(item, file).map(|task| Statement::Task(Rc::new(task))),
        };
    items(node, file, "tasks")?.iter().filter(|item| !item.is_null()).map(statement).collect()
}

impl Block {
    fn parse(node: &Node, file: &Arc<str>) -> Result<Self, Note> {
        let section = |key| match node.get(key) {
            Some(list) if list.is_null() => {
                Err(at(file, list).note(format!("'{key}' has no tasks; check the indentation")))
            }
            list => list.map_or(Ok(Vec::new()), |list| statements(list, file)),
        };
        let (body, rescue, always) = (section("block")?, section("rescue")?, section("always")?);
        if body.is_empty() && !(rescue.is_empty() && always.is_empty()) {
            let why = "'rescue' and 'always' need a 'block' with tasks beside them";
            return Err(at(file, node).note(why));
        }
        Ok(Self { at: at(file, node), keywords: Self::keywords(node, file)?, body, rescue, always })
    }

    pub(super) fn keywords(node: &Node, file: &Arc<str>) -> Result<Rc<Keywords>, Note> {
        let valid = [COMMON, TAGS, BELOW_PLAY, BLOCK];
        let mut keywords = Keywords::default();
        for (name, _, value) in valid_entries(node, file, "a block", &valid)? {
            keywords.take(name, value, file)?;
        }
        Ok(Rc::new(keywords))
    }
}

impl Task {
    /// A task that Ansible adds itself, such as `Gathering Facts`.
    pub(crate) fn implicit(name: &str, module: &str, at: Location) -> Self {
        Self {
            module_at: at.clone(),
            at,
            name: None,
            label: name.into(),
            module: module.into(),
            module_name: ModuleName::External,
            is_resolved_late: false,
            action: Action::Module,
            args: Vars::default(),
            free_form: None,
            computed_args: Vec::new(),
            keywords: Rc::default(),
            apply: None,
            repeat: None,
            register: None,
            register_at: None,
            projections: Vars::default(),
            changed_when: Vec::new(),
            failed_when: Vec::new(),
            until: Vec::new(),
            retries: None,
            assertions: Vec::new(),
            mentioned: OnceCell::new(),
            work: OnceCell::new(),
            listen: None,
        }
    }

    fn parse(node: &Node, file: &Arc<str>) -> Result<Self, Note> {
        let mut task = Self::implicit("", "", at(file, node));
        let mut keywords = Keywords::default();
        let entries = entries(node, file, "a task")?;
        if let Some(args) = node.get("args") {
            if args.as_text().is_some_and(|text| !is_template(text)) {
                let why = "'args' must be a mapping, or a template that gives one";
                return Err(at(file, args).note(why));
            }
            task.take_arguments(args, file)?;
        }
        let mut action_key: Option<&Node> = None;
        for &(name, key, value) in &entries {
            if name == "loop" || name.starts_with("with_") {
                let fault = task.take_loop(key, value, node.get("loop_control"), file).err();
                keywords.refusals.extend(fault.map(|it| Refusal::always(it).outside_parser()));
            } else if is_task_keyword(name) && !name.ends_with("action") {
                keywords.refusals.extend(task.take_keyword(name, value, file)?);
                keywords.take(name, value, file)?;
            } else if let Some(first) = action_key.replace(key) {
                return Err(two_actions(first, key, file));
            } else {
                task.take_action(name, value, file)?;
                task.module_at = at(file, key);
            }
            if name == "local_action" {
                keywords.set(Setting::DelegateTo, "localhost".into());
            }
        }
        let action_key =
            action_key.ok_or_else(|| task.at.note("this task names no module or action"))?;
        task.action = Action::of(&task.module);
        let others = entries.iter().filter(|entry| !std::ptr::eq(entry.1, action_key));
        keywords.refusals.extend(others.filter_map(|it| task.misplaced(it.0, at(file, it.1))));
        keywords.refusals.extend(task.check_options()?);
        let reserved = task.reserved_argument();
        keywords.refusals.extend(reserved.map(|it| Refusal::always(it).outside_parser()));
        keywords.refusals.extend(task.misplaced_playbook_import().map(|note| Refusal {
            fails_everywhere: true,
            ..Refusal::by(|it| !it.has(Switch::MisplacedPlaybookImportFails), note)
        }));
        if task.action == Action::BareInclude {
            Rc::make_mut(&mut keywords.vars).extend(&task.args);
        }
        task.keywords = Rc::new(keywords);
        task.finish()
    }

    pub(crate) fn misplaced_playbook_import(&self) -> Option<Note> {
        (&*self.module == "import_playbook")
            .then(|| self.at.note("import_playbook belongs among plays, not among tasks"))
    }

    /// The refusal of a keyword that other kinds of task have, but this kind does not.
    fn misplaced(&self, keyword: &str, at: Location) -> Option<Refusal> {
        let module = &self.module;
        let is_include = matches!(self.action, Action::IncludeTasks | Action::IncludeRole);
        let refusal = if keyword == "static" {
            let note =
                at.note("'static' is not a valid keyword; use import_tasks or include_tasks");
            match self.action {
                Action::BareInclude | Action::ImportTasks | Action::ImportRole => {
                    Refusal::by(|it| !it.has(Switch::StaticKeyword), note)
                }
                _ => Refusal::always(note),
            }
        } else if is_include && !keyword.starts_with("with_") && !DYNAMIC_INCLUDE.contains(&keyword)
        {
            Refusal::always(
                at.note(format!("'{keyword}' is not valid on {module}; put it under 'apply'")),
            )
        } else {
            return None;
        };
        Some(refusal.tolerable())
    }

    fn take_keyword(
        &mut self,
        name: &str,
        value: &Node,
        file: &Arc<str>,
    ) -> Result<Vec<Refusal>, Note> {
        match name {
            "name" => {
                let name = value.to_text().filter(|name| !name.is_empty());
                self.label = name.as_deref().unwrap_or_default().trim().into();
                self.name = name.map(|name| Value::written(name.into()));
            }
            "register" => return self.take_register(value, file),
            "loop_control" => return check_control(value, file),
            "changed_when" => self.changed_when = Condition::list(value, file),
            "failed_when" => self.failed_when = Condition::list(value, file),
            "until" => self.until = Condition::list(value, file),
            "retries" if !value.is_null() => self.retries = Some(value_of(value, file)),
            "listen" => {
                let topics = value.one_or_many().iter().filter_map(Node::to_text).map(Rc::from);
                self.listen = Some((at(file, value), topics.collect()));
                let others = value.one_or_many().iter().filter(|topic| topic.as_text().is_none());
                let refuse = |topic: &Node| {
                    let why = format!("a topic of 'listen' must be text, not {}", topic.describe());
                    Refusal::by(|it| it.has(Switch::TopicsMustBeText), at(file, topic).note(why))
                };
                return Ok(others.map(refuse).collect());
            }
            _ => {}
        }
        Ok(Vec::new())
    }

    fn take_register(&mut self, value: &Node, file: &Arc<str>) -> Result<Vec<Refusal>, Note> {
        let place = at(file, value);
        if value.as_list().is_some() {
            return Err(place.note("'register' must be the name of a variable, not a list"));
        }
        if value.as_map().is_none() {
            self.register = value.to_text().map(Rc::from).filter(|name: &Rc<str>| !name.is_empty());
            self.register_at = value.to_text().map(|_| place);
            return Ok(Vec::new());
        }
        let note = place.note("a mapping for 'register' needs ansible-core 2.21");
        let mut refusals = vec![Refusal::by(|it| !it.has(Switch::RegisterMapping), note)];
        for (name, key, expression) in entries(value, file, "'register'")? {
            refusals.extend(Refusal::of_name(name, |why| at(file, key).note(why)));
            let template = format!("{{{{ {} }}}}", expression.to_text().unwrap_or_default());
            self.projections.set(name, Value::written(template.into()), Some(at(file, key)));
        }
        Ok(refusals)
    }

    /// Why this release cannot store the result under the name that `register` gives.
    pub(crate) fn fault_in_register(&self, release: Release) -> Option<Note> {
        let why = fault_in_name(self.register.as_deref().unwrap_or_default(), release);
        Some(self.register_at.as_ref()?.note(why?))
    }

    fn take_loop(
        &mut self,
        key: &Node,
        items: &Node,
        control: Option<&Node>,
        file: &Arc<str>,
    ) -> Result<(), Note> {
        match (items.is_null(), key.as_text().unwrap_or_default()) {
            (true, "loop") => Ok(()),
            (true, name) => Err(at(file, items).note(format!("{name} needs a value"))),
            _ if self.repeat.is_some() => {
                Err(at(file, items).note("a task can have only one loop"))
            }
            _ => {
                self.repeat = Some(Loop::parse(key, items, control, file));
                Ok(())
            }
        }
    }

    /// Checks what can be checked only once every key has been read.
    fn finish(mut self) -> Result<Self, Note> {
        if self.label.is_empty() {
            let target = self.target().filter(|_| self.action != Action::Module);
            let target = target.map(source_of);
            self.label =
                target.map_or(self.module.clone(), |it| format!("{}: {it}", self.module).into());
        }
        match self.action {
            Action::ImportTasks | Action::ImportRole if self.repeat.is_some() => {
                let include = self.module.replace("import", "include");
                Err(self.at.note(format!("{} cannot have a loop; use {include}", self.module)))
            }
            Action::Module | Action::Meta => Ok(self),
            _ if self.target().is_none() => {
                Err(self.at.note(format!("{} needs the name of a file or role", self.module)))
            }
            _ => Ok(self),
        }
    }

    pub(crate) fn arg(&self, name: &str) -> Option<&Value> {
        self.args.value(name)
    }

    /// The unrendered arguments in all three forms: named, free-form and computed.
    pub(crate) fn argument_values(&self) -> impl Iterator<Item = &Value> {
        self.args.iter().map(|arg| &arg.1.value).chain(&self.free_form).chain(&self.computed_args)
    }

    pub(crate) fn topics(&self) -> &[Rc<str>] {
        self.listen.as_ref().map_or(&[], |listen| &listen.1)
    }

    /// The file or role that an import or include names, or the action of a `meta`.
    pub(crate) fn target(&self) -> Option<&Value> {
        match self.action {
            Action::ImportRole | Action::IncludeRole => self.arg("name").or(self.arg("role")),
            _ => self.free_form.as_ref().or(self.arg("file")),
        }
    }
}

/// The error for a task with two keys that are not keywords. Often one is a misspelt keyword.
fn two_actions(first: &Node, second: &Node, file: &Arc<str>) -> Note {
    let valid = [COMMON, TAGS, BELOW_PLAY, TASK];
    let name = |key: &Node| key.to_text().unwrap_or_default();
    let removed = [second, first].into_iter().find(|key| super::replacement(&name(key)).is_some());
    // A removed keyword is not suggested, so the module `stat` is not taken for `static`.
    let is_misspelt = |key: &&Node| {
        nearest(&name(key), &valid).is_some_and(|it| super::replacement(it).is_none())
    };
    let misspelt = || [second, first].into_iter().find(is_misspelt);
    match removed.or_else(misspelt) {
        Some(key) => invalid_key(file, key, "a task", &valid),
        None => at(file, second).note(format!(
            "a task has one module, but this one has '{}' and '{}'; check the indentation",
            name(first),
            name(second)
        )),
    }
}
