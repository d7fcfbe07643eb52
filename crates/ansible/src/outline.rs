//! Finds every `notify`, `listen` and handler in a file, wherever it stands.

use std::sync::Arc;

use flushline_host::catalogue::{Changes, Module, builtin_modules};
use flushline_source::Location;
use flushline_source::yaml::{self, Node};
use flushline_trace::{HandlerRef, Outline, Placement};

use crate::syntax::{is_task_keyword, key_values, short_name};

const KEYWORDS: [&str; 2] = ["notify", "listen"];
const SECTIONS: [&str; 6] = ["pre_tasks", "tasks", "post_tasks", "block", "rescue", "always"];

/// Text that is not YAML has an empty outline.
pub fn outline(file: &str, text: &str) -> Outline {
    let mut reader = OutlineReader { file: file.into(), outline: Outline::default() };
    let is_of_handlers = file.contains("handler");
    let may_matter = is_of_handlers
        || KEYWORDS.iter().chain(&["handlers", "register"]).any(|it| text.contains(it));
    if let Some(tree) = may_matter.then(|| yaml::parse(text).ok()).flatten() {
        reader.statements(&tree, is_of_handlers);
        reader.role_entries(tree.get("dependencies"));
    }
    reader.outline
}

struct OutlineReader {
    file: Arc<str>,
    outline: Outline,
}

impl OutlineReader {
    fn statements(&mut self, list: &Node, are_handlers: bool) {
        for item in list.as_list().unwrap_or_default() {
            let sections: Vec<&Node> = SECTIONS.iter().filter_map(|key| item.get(key)).collect();
            let is_play = item.get("hosts").is_some();
            if sections.is_empty() && !is_play {
                self.task(item, are_handlers);
                continue;
            }
            self.references(item, item, &|_| Placement::Keyword);
            self.role_entries(item.get("roles"));
            self.name(item, are_handlers && !is_play);
            sections.iter().for_each(|it| self.statements(it, are_handlers && !is_play));
            item.get("handlers").iter().for_each(|it| self.statements(it, true));
        }
    }

    /// Reads role entries, in which any key that is not a keyword becomes a role parameter.
    fn role_entries(&mut self, list: Option<&Node>) {
        for entry in list.and_then(Node::as_list).unwrap_or_default() {
            self.references(entry, entry, &|_| Placement::Under("a role's entry".into()));
        }
    }

    fn task(&mut self, task: &Node, is_handler: bool) {
        let entries = task.as_map().unwrap_or_default().iter();
        let entries: Vec<(&str, &Node)> =
            entries.filter_map(|(key, value)| Some((key.as_text()?, value))).collect();
        let action = entries.iter().find(|entry| !is_task_keyword(entry.0));
        let module = action.map_or("", |entry| short_name(entry.0));
        self.name(task, is_handler);
        if let Some(name) = task.get("register").and_then(Node::to_text) {
            self.outline.registers.push((name, Location::new(self.file.clone(), task.line)));
        }
        self.references(task, task, &|keyword| match (keyword, module) {
            ("listen", "import_tasks") | ("notify", "meta") => Placement::IgnoredOn(module.into()),
            _ => Placement::Keyword,
        });
        // No well-known module has an argument `notify` or `listen`, but `set_fact` takes any name.
        let row = Module::named(module);
        let is_known = row.is_known() || builtin_modules().any(|(name, _)| name == module);
        let takes_variables = row.changes == Changes::OnController && module != "debug";
        let as_argument = |_: &str| match is_known && !takes_variables {
            true => Placement::ArgumentOf(module.into()),
            false => Placement::Under(module.into()),
        };
        for &(key, value) in &entries {
            match key {
                "vars" | "loop_control" | "environment" => {
                    self.references(value, task, &|_| Placement::Under(key.into()))
                }
                _ if key == "args" || !is_task_keyword(key) => {
                    self.references(value, task, &as_argument);
                    self.inline(value, task, module, &as_argument);
                    value
                        .get("apply")
                        .iter()
                        .for_each(|it| self.references(it, task, &|_| Placement::Keyword));
                }
                _ => {}
            }
        }
    }

    fn name(&mut self, item: &Node, is_among_handlers: bool) {
        if let Some(name) = item.get("name").and_then(Node::to_text).filter(|_| is_among_handlers) {
            self.outline.handlers.push((name, Location::new(self.file.clone(), item.line)));
        }
    }

    fn references(&mut self, mapping: &Node, owner: &Node, placement: &dyn Fn(&str) -> Placement) {
        for (key, value) in mapping.as_map().unwrap_or_default() {
            if let Some(keyword) = KEYWORDS.into_iter().find(|it| key.as_text() == Some(it)) {
                let texts =
                    value.one_or_many().iter().filter_map(|it| Some((it.to_text()?, it.line)));
                self.add(keyword, key, owner, texts.collect(), placement(keyword));
            }
        }
    }

    /// Finds references in inline arguments, as in `copy: src=a dest=b notify=restart`.
    fn inline(
        &mut self,
        value: &Node,
        task: &Node,
        module: &str,
        placement: &dyn Fn(&str) -> Placement,
    ) {
        let is_command = Module::named(module).is_command();
        let pairs =
            value.as_text().filter(|_| !is_command).and_then(|text| key_values(text, false));
        for (key, text) in pairs.into_iter().flat_map(|found| found.0) {
            if let Some(keyword) = KEYWORDS.into_iter().find(|it| *it == key) {
                self.add(keyword, value, task, vec![(text, value.line)], placement(keyword));
            }
        }
    }

    fn add(
        &mut self,
        keyword: &'static str,
        key: &Node,
        owner: &Node,
        texts: Vec<(String, u32)>,
        placement: Placement,
    ) {
        let [at, owner] = [key, owner].map(|node| Location::new(self.file.clone(), node.line));
        self.outline.references.push(HandlerRef { keyword, at, owner, texts, placement });
    }
}
