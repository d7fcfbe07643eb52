//! Tasks and blocks.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use flushline_jinja::{Value, python};
use flushline_source::yaml::Node;
use flushline_source::{Location, Note};
use flushline_trace::Work;

use super::Action;
use super::keywords::{BELOW_PLAY, COMMON};
use super::{
    Condition, Keywords, Setting, Vars, at, entries, invalid_key, items, nearest, value_of,
};

const TASK: &[&str] = &[
    "action",
    "args",
    "async",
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
    pub(crate) action: Action,
    pub(crate) args: Vars,
    /// The text that is no `key=value` pair: a command, a file's name, a `meta` action.
    pub(crate) free_form: Option<Value>,
    /// Templates that give mappings of further arguments.
    pub(crate) computed_args: Vec<Value>,
    pub(crate) keywords: Rc<Keywords>,
    /// What an include passes down to the tasks that it brings.
    pub(crate) apply: Option<Rc<Keywords>>,
    pub(crate) repeat: Option<Loop>,
    pub(crate) register: Option<Rc<str>>,
    pub(crate) changed_when: Vec<Rc<Condition>>,
    pub(crate) failed_when: Vec<Rc<Condition>>,
    pub(crate) until: Vec<Rc<Condition>>,
    pub(crate) retries: Option<Value>,
    pub(crate) assertions: Vec<Rc<Condition>>,
    pub(crate) listen: Option<(Location, Vec<Rc<str>>)>,
    /// The variables that it mentions, once they have been asked for.
    pub(crate) mentioned: OnceCell<Vec<Rc<str>>>,
    /// The same for its module's call.
    pub(crate) work: OnceCell<Work>,
}

#[derive(Debug)]
pub(crate) struct Loop {
    /// The look-up of a `with_` keyword.
    pub(crate) lookup: Option<Rc<str>>,
    pub(crate) items: Value,
    pub(crate) variable: Value,
    pub(crate) index_variable: Option<Value>,
    pub(crate) extended: Option<Value>,
    pub(crate) break_when: Vec<Rc<Condition>>,
}

pub(crate) fn is_task_keyword(name: &str) -> bool {
    name.starts_with("with_") || [COMMON, BELOW_PLAY, TASK].iter().any(|list| list.contains(&name))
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
        let section = |key| node.get(key).map_or(Ok(Vec::new()), |list| statements(list, file));
        let (body, rescue, always) = (section("block")?, section("rescue")?, section("always")?);
        if body.is_empty() && !(rescue.is_empty() && always.is_empty()) {
            return Err(
                at(file, node).note("'rescue' and 'always' need a 'block' with tasks beside them")
            );
        }
        Ok(Self { at: at(file, node), keywords: Self::keywords(node, file)?, body, rescue, always })
    }

    pub(super) fn keywords(node: &Node, file: &Arc<str>) -> Result<Rc<Keywords>, Note> {
        let valid = [COMMON, BELOW_PLAY, BLOCK];
        let mut keywords = Keywords::default();
        for (name, key, value) in entries(node, file, "a block")? {
            if !valid.iter().any(|list| list.contains(&name)) {
                return Err(invalid_key(file, key, "a block", &valid));
            }
            keywords.take(name, value, file)?;
        }
        Ok(Rc::new(keywords))
    }
}

impl Task {
    /// A task that nobody wrote.
    pub(crate) fn implicit(name: &str, module: &str, at: Location) -> Self {
        Self {
            at,
            name: None,
            label: name.into(),
            module: module.into(),
            action: Action::Module,
            args: Vars::default(),
            free_form: None,
            computed_args: Vec::new(),
            keywords: Rc::default(),
            apply: None,
            repeat: None,
            register: None,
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
            task.take_arguments(args, file)?;
        }
        let mut action_key: Option<&Node> = None;
        for &(name, key, value) in &entries {
            if name == "loop" || name.starts_with("with_") {
                task.take_loop(name, value, node.get("loop_control"), file)?;
            } else if is_task_keyword(name) && !name.ends_with("action") {
                task.take_keyword(name, value, file);
                keywords.take(name, value, file)?;
            } else if let Some(first) = action_key.replace(key) {
                return Err(two_actions(first, key, file));
            } else {
                task.take_action(name, value, file)?;
            }
            if name == "local_action" {
                keywords.set(Setting::DelegateTo, "localhost".into());
            }
        }
        let action_key =
            action_key.ok_or_else(|| task.at.note("this task names no module or action"))?;
        task.action = Action::of(&task.module);
        if matches!(task.action, Action::IncludeTasks | Action::IncludeRole) {
            let misplaced = entries.iter().find(|&&(name, key, _)| {
                !std::ptr::eq(key, action_key)
                    && !name.starts_with("with_")
                    && !DYNAMIC_INCLUDE.contains(&name)
            });
            if let Some(&(name, key, _)) = misplaced {
                let module = &task.module;
                return Err(at(file, key)
                    .note(format!("'{name}' is not valid on {module}; put it under 'apply'")));
            }
        }
        if task.action == Action::BareInclude {
            Rc::make_mut(&mut keywords.vars).extend(&task.args);
        }
        task.keywords = Rc::new(keywords);
        task.finish()
    }

    fn take_keyword(&mut self, name: &str, value: &Node, file: &Arc<str>) {
        match name {
            "name" => {
                let name = value.to_text().filter(|name| !name.is_empty());
                self.label = name.as_deref().unwrap_or_default().trim().into();
                self.name = name.map(|name| Value::written(name.into()));
            }
            "register" => self.register = value.as_text().map(Rc::from),
            "changed_when" => self.changed_when = Condition::list(value, file),
            "failed_when" => self.failed_when = Condition::list(value, file),
            "until" => self.until = Condition::list(value, file),
            "retries" if !value.is_null() => self.retries = Some(value_of(value, file)),
            "listen" => {
                let topics = value.one_or_many().iter().filter_map(Node::to_text).map(Rc::from);
                self.listen = Some((at(file, value), topics.collect()));
            }
            _ => {}
        }
    }

    fn take_loop(
        &mut self,
        name: &str,
        items: &Node,
        control: Option<&Node>,
        file: &Arc<str>,
    ) -> Result<(), Note> {
        match (items.is_null(), name) {
            (true, "loop") => return Ok(()),
            (true, _) => return Err(at(file, items).note(format!("{name} needs a value"))),
            _ if self.repeat.is_some() => {
                return Err(at(file, items).note("a task can have only one loop"));
            }
            _ => {}
        }
        let option = |key| control?.get(key);
        self.repeat = Some(Loop {
            lookup: name.strip_prefix("with_").map(Rc::from),
            items: value_of(items, file),
            variable: option("loop_var").map_or_else(|| "item".into(), |it| value_of(it, file)),
            index_variable: option("index_var").map(|it| value_of(it, file)),
            extended: option("extended").map(|it| value_of(it, file)),
            break_when: option("break_when")
                .map(|it| Condition::list(it, file))
                .unwrap_or_default(),
        });
        Ok(())
    }

    /// Checks what can be checked only once every key has been read.
    fn finish(mut self) -> Result<Self, Note> {
        if self.label.is_empty() {
            let target = self.target().filter(|_| self.action != Action::Module);
            let target = target.map(|it| match it {
                Value::Template(template) => template.source().to_string(),
                other => python::str(other),
            });
            self.label =
                target.map_or(self.module.clone(), |it| format!("{}: {it}", self.module).into());
        }
        match self.action {
            Action::ImportTasks | Action::ImportRole if self.repeat.is_some() => {
                let include = self.module.replace("import", "include");
                Err(self.at.note(format!("{} cannot have a loop; use {include}", self.module)))
            }
            Action::Module if &*self.module == "import_playbook" => {
                Err(self.at.note("import_playbook belongs among plays, not among tasks"))
            }
            Action::Module | Action::Meta => Ok(self),
            _ if self.target().is_none() => {
                Err(self.at.note(format!("{} names nothing to load", self.module)))
            }
            _ => Ok(self),
        }
    }

    pub(crate) fn arg(&self, name: &str) -> Option<&Value> {
        self.args.get(name).map(|var| &var.value)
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

/// Two keys that are no keywords. Usually one of them was meant to be.
fn two_actions(first: &Node, second: &Node, file: &Arc<str>) -> Note {
    let valid = [COMMON, BELOW_PLAY, TASK];
    let name = |key: &Node| key.to_text().unwrap_or_default();
    match [second, first].into_iter().find(|key| nearest(&name(key), &valid).is_some()) {
        Some(misspelt) => invalid_key(file, misspelt, "a task", &valid),
        None => at(file, second).note(format!(
            "a task has one module, but this one has '{}' and '{}'; check the indentation",
            name(first),
            name(second)
        )),
    }
}
