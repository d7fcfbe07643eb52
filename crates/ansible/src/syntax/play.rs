//! Playbooks, plays and the entries that apply a role.

use std::rc::Rc;
use std::sync::Arc;

use flushline_jinja::{Unknown, Value, is_template};
use flushline_source::yaml::Node;
use flushline_source::{Location, Note};

use super::keywords::{BELOW_PLAY, COMMON, TAGS};
use super::{
    Keywords, Refusal, Statement, Vars, at, boolean, entries, invalid_key, items, key_values,
    short_name, statements, valid_entries, value_of,
};
use crate::release::Switch;

const PLAY: &[&str] = &[
    "fact_path",
    "force_handlers",
    "gather_facts",
    "gather_subset",
    "gather_timeout",
    "handlers",
    "hosts",
    "max_fail_percentage",
    "order",
    "post_tasks",
    "pre_tasks",
    "roles",
    "serial",
    "strategy",
    "tasks",
    "user",
    "validate_argspec",
    "vars_files",
    "vars_prompt",
];
const PROMPT: &[&str] =
    &["confirm", "default", "encrypt", "name", "private", "prompt", "salt", "salt_size", "unsafe"];
const ROLE_META: &[&str] = &["allow_duplicates", "argument_specs", "dependencies", "galaxy_info"];

#[derive(Clone, Debug)]
pub(crate) enum PlaybookEntry {
    Play(Rc<Play>),
    Import {
        at: Location,
        file: Value,
        keywords: Rc<Keywords>,
        is_bare_include: bool,
        inline: Option<InlineParameters>,
    },
}

#[derive(Debug)]
pub(crate) struct Play {
    pub(crate) at: Location,
    pub(crate) keywords: Rc<Keywords>,
    /// The play's own keywords, such as `hosts` and `serial`.
    options: Vars,
    pub(crate) prompts: Vars,
    pub(crate) roles: Vec<Rc<RoleEntry>>,
    pub(crate) pre_tasks: Vec<Statement>,
    pub(crate) tasks: Vec<Statement>,
    pub(crate) post_tasks: Vec<Statement>,
    pub(crate) handlers: Vec<Statement>,
}

/// An item of `roles:` or `dependencies:`.
#[derive(Debug)]
pub(crate) struct RoleEntry {
    pub(crate) at: Location,
    pub(crate) name: Value,
    pub(crate) keywords: Rc<Keywords>,
    pub(crate) parameters: Rc<Vars>,
}

/// How older releases read `import_playbook: other.yml key=value`.
#[derive(Clone, Debug)]
pub(crate) struct InlineParameters {
    pub(crate) file: Value,
    /// The import's keywords, with the parameters as its variables and tags.
    pub(crate) keywords: Rc<Keywords>,
}

#[derive(Debug, Default)]
pub(crate) struct RoleMeta {
    pub(crate) dependencies: Vec<Rc<RoleEntry>>,
    pub(crate) allow_duplicates: bool,
    pub(crate) collections: Vec<String>,
}

pub(crate) fn playbook(node: &Node, file: &Arc<str>) -> Result<Vec<PlaybookEntry>, Note> {
    let plays = items(node, file, "plays")?;
    if node.is_null() {
        return Err(at(file, node).note("the playbook has no plays"));
    }
    plays.iter().map(|play| PlaybookEntry::parse(play, file)).collect()
}

impl PlaybookEntry {
    fn parse(node: &Node, file: &Arc<str>) -> Result<Self, Note> {
        let entries = entries(node, file, "a play")?;
        let read_keywords = || {
            let mut keywords = Keywords::default();
            let taken = entries.iter().try_for_each(|it| keywords.take(it.0, it.2, file));
            taken.map(|()| keywords)
        };
        let keywords = read_keywords()?;
        let is_import = |name| matches!(short_name(name), "import_playbook" | "include");
        let Some(&(name, _, target)) = entries.iter().find(|entry| is_import(entry.0)) else {
            return Play::parse(node, keywords, file).map(|play| Self::Play(Rc::new(play)));
        };
        let valid = [COMMON, TAGS, &["when", name]];
        let is_valid = |key| key != "collections" && valid.iter().any(|it| it.contains(&key));
        if let Some(invalid) = entries.iter().find(|entry| !is_valid(entry.0)) {
            return Err(invalid_key(file, invalid.1, short_name(name), &valid));
        }
        let inline = match target.as_text().and_then(inline_parameters) {
            Some((name, pairs)) => {
                Some(InlineParameters::new(&name, pairs, read_keywords()?, &at(file, target)))
            }
            None => None,
        };
        Ok(Self::Import {
            inline,
            at: at(file, node),
            file: value_of(target, file),
            keywords: Rc::new(keywords),
            is_bare_include: short_name(name) == "include",
        })
    }
}

/// Splits the argument of `import_playbook` into a file and `key=value` pairs, if it has any.
pub(crate) fn inline_parameters(text: &str) -> Option<(String, Vec<(String, String)>)> {
    let (pairs, file) = key_values(text, false)?;
    (!pairs.is_empty() && !file.is_empty()).then_some((file, pairs))
}

impl InlineParameters {
    fn new(
        file: &str,
        pairs: Vec<(String, String)>,
        mut keywords: Keywords,
        at: &Location,
    ) -> Self {
        for (name, value) in pairs {
            match &*name {
                "tags" => keywords.tags.extend(value.split(',').map(Value::from)),
                _ => Rc::make_mut(&mut keywords.vars).set(
                    &name,
                    Value::written(value.into()),
                    Some(at.clone()),
                ),
            }
        }
        Self { file: Value::written(file.into()), keywords: keywords.into() }
    }
}

impl Play {
    fn parse(node: &Node, mut keywords: Keywords, file: &Arc<str>) -> Result<Self, Note> {
        let mut options = Vars::default();
        for (name, key, value) in valid_entries(node, file, "a play", &[COMMON, TAGS, PLAY])? {
            match name {
                "hosts" => check_hosts(value, file)?,
                "user" if node.get("remote_user").is_some() => {
                    return Err(
                        at(file, key).note("a play cannot have both 'user' and 'remote_user'")
                    );
                }
                "user" => keywords.take("remote_user", value, file)?,
                "validate_argspec" => {
                    let note = at(file, key).note("'validate_argspec' needs ansible-core 2.20");
                    let refusal = Refusal::by(|it| !it.has(Switch::PlayArgumentSpec), note);
                    keywords.refusals.push(refusal);
                }
                _ => {}
            }
            if !value.is_null()
                && !name.ends_with("tasks")
                && !matches!(name, "handlers" | "roles" | "vars")
            {
                options.set(name, value_of(value, file), Some(at(file, key)));
            }
        }
        if options.get("hosts").is_none() {
            return Err(at(file, node).note("a play needs 'hosts'"));
        }
        let mut prompts = Vars::default();
        for prompt in node.get("vars_prompt").map_or(&[][..], Node::one_or_many) {
            valid_entries(prompt, file, "an entry of vars_prompt", &[PROMPT])?;
            let name = prompt.get("name").and_then(Node::to_text);
            let name = name.ok_or_else(|| at(file, prompt).note("a prompt needs a 'name'"))?;
            prompts.set(&name, Unknown::setting(&name).defined().into(), Some(at(file, prompt)));
        }
        let section = |key| node.get(key).map_or(Ok(Vec::new()), |list| statements(list, file));
        Ok(Self {
            at: at(file, node),
            keywords: Rc::new(keywords),
            options,
            prompts,
            roles: RoleEntry::list(node.get("roles"), &["role", "name"], file)?,
            pre_tasks: section("pre_tasks")?,
            tasks: section("tasks")?,
            post_tasks: section("post_tasks")?,
            handlers: section("handlers")?,
        })
    }

    /// One of the play's own keywords, with its line.
    pub(crate) fn option(&self, name: &str) -> Option<(&Value, &Location)> {
        self.options.get(name).map(|var| (&var.value, var.at.as_ref().unwrap_or(&self.at)))
    }
}

fn check_hosts(hosts: &Node, file: &Arc<str>) -> Result<(), Note> {
    if hosts.as_list().is_some_and(<[_]>::is_empty) || hosts.as_text() == Some("") {
        return Err(at(file, hosts).note("'hosts' cannot be empty"));
    }
    let is_pattern = |entry: &Node| !entry.is_null() && entry.as_map().is_none();
    let Some(entry) = hosts.one_or_many().iter().find(|it| !is_pattern(it)) else { return Ok(()) };
    Err(at(file, entry).note(format!("a host pattern must be text, not {}", entry.describe())))
}

impl RoleEntry {
    /// `naming` holds the keys that can give a role's name, the strongest first.
    fn list(node: Option<&Node>, naming: &[&str], file: &Arc<str>) -> Result<Vec<Rc<Self>>, Note> {
        let items = node.map_or(Ok(&[][..]), |node| items(node, file, "roles"))?;
        items.iter().map(|item| Self::parse(item, naming, file).map(Rc::new)).collect()
    }

    fn parse(node: &Node, naming: &[&str], file: &Arc<str>) -> Result<Self, Note> {
        if node.as_text().is_some_and(|text| text.contains(',') && !is_template(text)) {
            return Err(at(file, node)
                .note("a role's name cannot contain a comma; give each role an entry of its own"));
        }
        let name = naming.iter().find_map(|key| node.get(key)).unwrap_or(node).to_text();
        let name = name.ok_or_else(|| at(file, node).note("this entry names no role"))?;
        let (mut keywords, mut parameters) = (Keywords::default(), Vars::default());
        if node.as_map().is_some() {
            for (name, key, value) in entries(node, file, "a role")? {
                if [COMMON, TAGS, BELOW_PLAY].iter().any(|list| list.contains(&name)) {
                    keywords.take(name, value, file)?;
                } else if name != "role" {
                    parameters.set(name, value_of(value, file), Some(at(file, key)));
                }
            }
        }
        let name = Value::written(name.into());
        Ok(Self {
            at: at(file, node),
            name,
            keywords: Rc::new(keywords),
            parameters: Rc::new(parameters),
        })
    }
}

impl RoleMeta {
    pub(crate) fn parse(node: &Node, file: &Arc<str>) -> Result<Self, Note> {
        if !node.is_null() {
            valid_entries(node, file, "a role's meta file", &[COMMON, ROLE_META])?;
        }
        let collections = node.get("collections").map_or(&[][..], Node::one_or_many);
        let dependencies = node.get("dependencies");
        let dependencies = dependencies.filter(|it| value_of(it, file).is_truthy().unwrap_or(true));
        Ok(Self {
            dependencies: RoleEntry::list(dependencies, &["role", "name", "src"], file)?,
            allow_duplicates: node.get("allow_duplicates").and_then(|it| boolean(&it.to_text()?))
                == Some(true),
            collections: collections.iter().filter_map(Node::to_text).collect(),
        })
    }
}
