//! One module under one ID, as it is written.

use std::sync::Arc;

use flushline_jinja::Value;
use flushline_source::yaml::Node;
use flushline_source::{Location, Note};
use flushline_trace::states::{Mention, Requisite};

use crate::data;
use crate::render::{Placeholders, Rendered, has_placeholder};

#[derive(Clone)]
pub(super) struct Declaration {
    pub(super) id: Arc<str>,
    pub(super) module: Arc<str>,
    pub(super) function: Option<Arc<str>>,
    pub(super) at: Location,
    pub(super) args: Vec<Argument>,
    /// The files that declare it. There are several only if a top file picks among them.
    pub(super) files: Vec<usize>,
}

/// One `key: value` of a state declaration.
#[derive(Clone)]
pub(crate) struct Argument {
    pub(crate) key: Arc<str>,
    pub(crate) at: Location,
    /// Its texts may hold placeholders.
    pub(crate) value: Value,
    /// The states that it names, if it is a requisite.
    pub(super) targets: Vec<RequisiteTarget>,
    /// The entries of `names`, each with its own arguments.
    pub(super) names: Vec<(Arc<str>, Vec<Argument>)>,
}

/// A target of a requisite. For a reversed `_in` form, it differs from the written `mention`.
#[derive(Clone)]
pub(super) struct RequisiteTarget {
    pub(super) module: Option<Arc<str>>,
    pub(super) text: Arc<str>,
    pub(super) mention: Mention,
}

pub(super) fn requisite(key: &str) -> Option<Requisite> {
    key.parse().ok()
}

/// The forward form of an `_in` keyword: `watch` for `watch_in`.
pub(super) fn forward_form(key: &str) -> Option<&str> {
    const KEYWORDS: [&str; 7] =
        ["require", "watch", "onchanges", "onfail", "prereq", "listen", "use"];
    key.strip_suffix("_in").filter(|keyword| KEYWORDS.contains(keyword))
}

impl Argument {
    pub(super) fn new(key: &str, at: Location, value: Value) -> Self {
        Self { key: key.into(), at, value, targets: Vec::new(), names: Vec::new() }
    }
}

impl Declaration {
    pub(super) fn arg(&self, key: &str) -> Option<&Argument> {
        self.args.iter().find(|arg| *arg.key == *key)
    }
}

/// Puts an argument in place of any with its key.
pub(super) fn replace(args: &mut Vec<Argument>, new: Argument) {
    match args.iter_mut().find(|old| old.key == new.key) {
        Some(old) => *old = new,
        None => args.push(new),
    }
}

pub(super) struct DeclarationReader<'a> {
    pub(super) rendered: &'a Rendered,
    pub(super) placeholders: &'a Placeholders,
    pub(super) file: usize,
}

impl DeclarationReader<'_> {
    pub(super) fn text(&self, node: &Node) -> Option<Arc<str>> {
        Some(self.placeholders.reveal(&node.to_text()?).into())
    }

    fn refuse<T>(&self, node: &Node, why: String) -> Result<T, Note> {
        Err(self.rendered.at(node).note(why))
    }

    /// The states under one ID. Those written as `mod:` come before those written as `mod.fun:`.
    pub(super) fn states(&self, key: &Node, body: &Node) -> Result<Vec<Declaration>, Note> {
        let Some(id) = self.text(key).filter(|_| key.as_text().is_some()) else {
            let why = format!("an ID must be text, but this is {}; quote it", key.describe());
            return self.refuse(key, why);
        };
        let start = |name: &str, at: Location| {
            let (module, function) =
                name.split_once('.').map_or((name, None), |it| (it.0, it.1.split('.').next()));
            let (module, function) = (module.into(), function.map(Arc::from));
            Declaration {
                id: id.clone(),
                module,
                function,
                at,
                args: Vec::new(),
                files: vec![self.file],
            }
        };
        if let Some(name) = self.text(body).filter(|name| name.contains('.')) {
            return Ok(vec![start(&name, self.rendered.at(key))]);
        }
        let Some(entries) = body.as_map() else {
            let why = format!("the ID '{id}' must hold states, but is {}", body.describe());
            return self.refuse(key, why);
        };
        let (mut plain, mut dotted) = (Vec::<Declaration>::new(), Vec::new());
        for (index, (name, args)) in entries.iter().enumerate() {
            let text = self.text(name).unwrap_or_default();
            let mut state = start(&text, self.rendered.at(if index == 0 { key } else { name }));
            if plain.iter().chain(&dotted).any(|it| it.module == state.module) {
                let why = format!("the ID '{id}' has two states of the module {}", state.module);
                return self.refuse(name, why);
            }
            let is_dotted = state.function.is_some();
            self.fill(&mut state, name, args)?;
            if is_dotted { &mut dotted } else { &mut plain }.push(state);
        }
        plain.extend(dotted);
        Ok(plain)
    }

    fn fill(&self, state: &mut Declaration, name: &Node, args: &Node) -> Result<(), Note> {
        let items = match args.as_list() {
            Some(items) => items,
            None if args.as_text().is_some_and(has_placeholder) => &[],
            None if args.is_null() => {
                let why = format!("a state of '{}' has no arguments, so drop its colon", state.id);
                return self.refuse(name, why);
            }
            None => {
                let why = format!(
                    "the arguments of '{}' must be a list, not {}",
                    state.id,
                    args.describe()
                );
                return self.refuse(name, why);
            }
        };
        for item in items.iter().filter(|it| it.as_text().is_some_and(|it| !has_placeholder(it))) {
            let function = self.text(item).unwrap_or_default();
            if state.function.is_some() || function.contains(' ') {
                let why = format!(
                    "'{function}' is read as a second function of '{}'; is a colon missing?",
                    state.id
                );
                return self.refuse(item, why);
            }
            state.function = Some(function);
        }
        state.args = self.arguments(items)?;
        Ok(())
    }

    fn arguments(&self, items: &[Node]) -> Result<Vec<Argument>, Note> {
        let mut args = Vec::new();
        for entries in items.iter().filter_map(Node::as_map) {
            for (index, (key, value)) in entries.iter().enumerate() {
                let arg = self.argument(key, value)?;
                if index == 0 && entries.len() > 1 && requisite(&arg.key).is_some() {
                    return self
                        .refuse(key, format!("{} shares its list item with another key", arg.key));
                }
                match args.iter_mut().find(|old: &&mut Argument| old.key == arg.key) {
                    Some(old) if forward_form(&arg.key).is_some_and(|it| it != "listen") => {
                        old.targets.extend(arg.targets)
                    }
                    _ => replace(&mut args, arg),
                }
            }
        }
        Ok(args)
    }

    fn argument(&self, key: &Node, value: &Node) -> Result<Argument, Note> {
        let name = self.text(key).unwrap_or_default();
        let mut arg = Argument::new(&name, self.rendered.at(key), data::from_yaml(value));
        let is_unknown = value.as_text().is_some_and(has_placeholder);
        let must_be_list = requisite(&name).is_some() || &*name == "names";
        if must_be_list && value.as_list().is_none() && !is_unknown {
            return self.refuse(key, format!("{name} must be a list, but is {}", value.describe()));
        }
        if &*name == "names" {
            for item in value.one_or_many() {
                let (name, args) = item
                    .as_map()
                    .and_then(<[_]>::first)
                    .map_or((item, &[][..]), |it| (&it.0, it.1.one_or_many()));
                arg.names.push((self.text(name).unwrap_or_default(), self.arguments(args)?));
            }
        } else if must_be_list || forward_form(&name).is_some() || &*name == "use" {
            for item in value.one_or_many() {
                arg.targets.extend(self.target(&arg, item)?);
            }
        }
        Ok(arg)
    }

    fn target(&self, arg: &Argument, item: &Node) -> Result<Option<RequisiteTarget>, Note> {
        let (module, node) = match item.as_map() {
            Some([(module, node)]) => (self.text(module).filter(|it| &**it != "id"), node),
            Some([(module, node), ..]) if requisite(&arg.key).is_none() => {
                (self.text(module), node)
            }
            None if item.as_text().is_some() => (None, item),
            _ if requisite(&arg.key).is_none() => return Ok(None),
            _ => {
                let why = format!("a target of {} must be an ID or `module: ID`", arg.key);
                return self.refuse(item, why);
            }
        };
        if let Some(dotted) = module.as_ref().filter(|it| it.contains('.') && !it.contains("{{")) {
            let why =
                format!("a requisite takes a module without a function, so '{dotted}' is invalid");
            return self.refuse(item, why);
        }
        let text = match self.text(node) {
            Some(text) => text,
            None if node.is_null() => return Ok(None),
            None => {
                let why = format!("a target of {} must be text, not {}", arg.key, node.describe());
                return self.refuse(item, why);
            }
        };
        let (keyword, keyword_at, at) = (arg.key.clone(), arg.at.clone(), self.rendered.at(item));
        let mention =
            Mention { keyword, keyword_at, module: module.clone(), text: text.clone(), at };
        Ok(Some(RequisiteTarget { module, text, mention }))
    }
}
