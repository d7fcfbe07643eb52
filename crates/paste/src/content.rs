//! Tells what a block is from its text, and what it defines and uses.

use flushline_source::sls::is_states;
use flushline_source::words::{among, unqualified};
use flushline_source::yaml::{self, Node};
use flushline_source::{indent, path};

use crate::line::{self, is_content, key_and_value};

const TASK_SECTIONS: [&str; 3] = ["pre_tasks", "tasks", "post_tasks"];
const PLAY_KEYS: &str = "hosts import_playbook roles tasks pre_tasks post_tasks handlers";
const CONFIG_SECTIONS: &str = "defaults privilege_escalation ssh_connection inventory";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    Playbook,
    /// Tasks or handlers, which have the same form.
    Tasks,
    Variables,
    Inventory,
    Config,
    States,
    Log,
    Prose,
    #[default]
    Unknown,
}

/// What another file must supply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    Role,
    Tasks,
    Handlers,
    Variables,
    Playbook,
    States,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Content {
    pub(crate) kind: Kind,
    pub(crate) is_broken: bool,
    /// The names of the outermost tasks, or the keys of a mapping.
    pub(crate) names: Vec<String>,
    /// The names and topics to which the tasks answer if they are handlers, in lower case.
    pub(crate) answers: Vec<String>,
    /// The notifications, in lower case. A difference in case is a common reason for a question.
    pub(crate) notifies: Vec<String>,
    pub(crate) needs: Vec<(Need, String)>,
    pub(crate) listens: bool,
    /// Whether every task restarts or reloads something.
    pub(crate) only_restarts: bool,
}

impl Content {
    pub(crate) fn of_kind(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    pub(crate) fn of(text: &str) -> Self {
        if let Some(kind) = ini_kind(text) {
            return Self::of_kind(kind);
        }
        let tree = yaml::parse(text);
        if tree.as_ref().is_ok_and(is_inventory) {
            return Self::of_kind(Kind::Inventory);
        }
        let is_ansible = |line: &str| {
            ["- ", "[{", "hosts:", "tasks:", "handlers:"].iter().any(|it| line.starts_with(it))
        };
        let is_salt_output = text.contains("Function: ") && text.contains("Result: ");
        if !text.lines().any(is_ansible) && !is_salt_output && is_states(text) {
            return Self::of_states(text);
        }
        match tree {
            Ok(tree) => Self::of_tree(&tree),
            Err(_) => Self::of_broken(text),
        }
    }

    fn of_tree(tree: &Node) -> Self {
        let mut content = Self::default();
        let items = tree.as_list().unwrap_or_default();
        let items = || items.iter().filter(|it| !it.is_null());
        if items().any(is_play) {
            content.kind = Kind::Playbook;
            items().for_each(|play| content.add_play(play));
        } else if items().next().is_some() && items().all(|it| it.as_map().is_some()) {
            content.kind = Kind::Tasks;
            content.names = items().filter_map(|it| it.get("name")?.to_text()).collect();
            content.only_restarts = items().all(restarts);
            content.add_tasks(tree, Need::Tasks, true, &mut Budget::default());
        } else if tree.as_map().is_some() {
            content.kind = Kind::Variables;
            content.names = keys(tree).map(str::to_owned).collect();
        }
        content
    }

    /// Invalid YAML has no tree, so its names and notifications are read line by line.
    fn of_broken(text: &str) -> Self {
        let mut content = Self { is_broken: true, ..Self::of_kind(broken_kind(text)) };
        let plain = |it: &str| it.trim_matches(['"', '\'']).to_lowercase();
        let mut is_in_notify = false;
        for line in text.lines().filter(|it| is_content(it)) {
            let entry = key_and_value(line::item(line).unwrap_or(line));
            match (entry, line::item(line)) {
                (Some(("notify", value)), _) if !value.is_empty() => {
                    content.notifies.push(plain(value))
                }
                (Some(("name", value)), Some(_)) if indent(line) == 0 => {
                    content.answers.push(plain(value))
                }
                (None, Some(value)) if is_in_notify => content.notifies.push(plain(value)),
                _ => {}
            }
            is_in_notify = entry.map_or(is_in_notify, |it| it.0 == "notify");
        }
        content
    }

    fn of_states(text: &str) -> Self {
        let mut content = Self::of_kind(Kind::States);
        let mut is_in_include = false;
        for line in text.lines().filter(|it| is_content(it)) {
            if let Some(name) = line::item(line).filter(|_| is_in_include) {
                content.needs.push((Need::States, name.to_owned()));
            } else if let Some((id, _)) = key_and_value(line).filter(|_| indent(line) == 0) {
                is_in_include = id == "include";
                content.names.push(id.to_owned());
            }
        }
        content
    }

    /// The content of a file whose path is known.
    pub(crate) fn of_file(file: &str, text: &str) -> Self {
        match path::extension(file) {
            ".sls" if path::file_name(file) == "top.sls" => {
                let names = text.lines().filter_map(line::item).filter(|it| !it.contains(':'));
                let needs = names.map(|it| (Need::States, it.to_owned())).collect();
                Self { needs, ..Self::of_kind(Kind::States) }
            }
            "" | ".yml" | ".yaml" | ".sls" | ".ini" | ".cfg" => Self::of(text),
            _ => Self::default(),
        }
    }

    pub(crate) fn of_play(play: &Node) -> Self {
        let mut content = Self::of_kind(Kind::Playbook);
        content.add_play(play);
        content
    }

    fn add_play(&mut self, play: &Node) {
        let list = |key| play.get(key).map_or(&[][..], Node::one_or_many);
        for role in list("roles") {
            self.need(Need::Role, role.get("role").or(role.get("name")).unwrap_or(role));
        }
        list("vars_files").iter().for_each(|file| self.need(Need::Variables, file));
        for (key, file) in play.as_map().unwrap_or_default() {
            if among(unqualified(key.as_text().unwrap_or_default()), "import_playbook include") {
                self.need(Need::Playbook, file);
            }
        }
        let budget = &mut Budget::default();
        for tasks in TASK_SECTIONS.iter().filter_map(|it| play.get(it)) {
            self.add_tasks(tasks, Need::Tasks, false, budget);
        }
        if let Some(handlers) = play.get("handlers") {
            self.add_tasks(handlers, Need::Handlers, true, budget);
        }
    }

    fn add_tasks(&mut self, tasks: &Node, included: Need, may_answer: bool, budget: &mut Budget) {
        let texts = |node: &Node| -> Vec<String> {
            node.one_or_many()
                .iter()
                .filter_map(Node::to_text)
                .map(|it| it.to_lowercase())
                .collect()
        };
        for (key, value) in tasks.as_list().into_iter().flatten().filter_map(Node::as_map).flatten()
        {
            if !budget.spend() {
                return;
            }
            match unqualified(key.as_text().unwrap_or_default()) {
                "name" if may_answer => self.answers.extend(texts(value)),
                "listen" if may_answer => {
                    self.listens = true;
                    self.answers.extend(texts(value));
                }
                // A handler's name may follow its role's, as in "web : restart".
                "notify" => self.notifies.extend(
                    texts(value).iter().map(|it| it.rsplit(" : ").next().unwrap_or(it).to_owned()),
                ),
                "block" | "rescue" | "always" => {
                    self.add_tasks(value, included, may_answer, budget)
                }
                "include" | "include_tasks" | "import_tasks" => {
                    self.need(included, value.get("file").unwrap_or(value))
                }
                "include_role" | "import_role" => {
                    self.need(Need::Role, value.get("name").unwrap_or(value))
                }
                "include_vars" => self.need(Need::Variables, value.get("file").unwrap_or(value)),
                _ => {}
            }
        }
    }

    fn need(&mut self, need: Need, name: &Node) {
        let Some(text) = name.as_text().filter(|it| !it.contains("{{")) else { return };
        let first = text.split(' ').next().unwrap_or(text);
        let name = first.strip_prefix("name=").or(first.strip_prefix("file=")).unwrap_or(first);
        if !name.is_empty() {
            self.needs.push((need, name.to_owned()));
        }
    }
}

/// Limits a walk, because aliases can make a short text into a huge tree.
struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(50_000)
    }
}

impl Budget {
    fn spend(&mut self) -> bool {
        self.0 = self.0.saturating_sub(1);
        self.0 > 0
    }
}

pub(crate) fn keys(node: &Node) -> impl Iterator<Item = &str> {
    node.as_map().into_iter().flatten().filter_map(|entry| entry.0.as_text())
}

pub(crate) fn is_play(node: &Node) -> bool {
    keys(node).any(|key| among(unqualified(key), PLAY_KEYS))
}

fn restarts(task: &Node) -> bool {
    let says_so = |node: &Node| {
        let text = node.as_text().unwrap_or_default().to_lowercase();
        text.contains("restart") || text.contains("reload")
    };
    let values = task.as_map().into_iter().flatten().filter(|it| it.0.as_text() != Some("notify"));
    values.map(|it| &it.1).any(|it| says_so(it) || it.get("state").is_some_and(says_so))
}

fn is_inventory(tree: &Node) -> bool {
    let is_group = |node: &Node| {
        ["hosts", "children"]
            .iter()
            .any(|key| node.get(key).is_some_and(|it| it.as_map().is_some()))
    };
    !is_play(tree) && tree.as_map().is_some_and(|groups| groups.iter().any(|it| is_group(&it.1)))
}

fn ini_kind(text: &str) -> Option<Kind> {
    let lines = || text.lines().filter(|it| is_content(it) && !it.starts_with(';'));
    let first = lines().next()?;
    if line::section(first).is_none() && !(line::is_host(first) && first.contains('=')) {
        return None;
    }
    if lines().filter_map(line::section).any(|it| among(it, CONFIG_SECTIONS)) {
        return Some(Kind::Config);
    }
    let mut is_in_vars = false;
    let is_inventory = lines().all(|line| match line::section(line) {
        Some(name) => {
            is_in_vars = name.ends_with(":vars");
            true
        }
        None => is_in_vars || line::is_host(line),
    });
    Some(if is_inventory { Kind::Inventory } else { Kind::Unknown })
}

/// The kind that invalid YAML most resembles.
fn broken_kind(text: &str) -> Kind {
    let key = |line| key_and_value(line::item(line).unwrap_or(line)).map(|it| it.0);
    let first = text.lines().find(|it| is_content(it)).unwrap_or_default();
    if text.lines().any(|line| key(line) == Some("hosts")) {
        Kind::Playbook
    } else if line::item(first).is_some() || text.lines().any(|line| key(line) == Some("notify")) {
        Kind::Tasks
    } else {
        Kind::Unknown
    }
}
