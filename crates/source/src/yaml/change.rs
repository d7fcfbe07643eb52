//! Changes to a YAML file's data, and a check that a text edit makes exactly those changes.

use rustc_hash::FxHashMap;

use super::{Document, Kind, Node, parse};
use itertools::Itertools;

/// The path from the root to a node, in the tree before any change.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(pub Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    Key(String),
    Index(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    pub path: Path,
    pub action: Action,
}

/// What happens to the node at a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    /// The list gets a new item before this one.
    InsertBefore(Value),
    InsertAfter(Value),
    /// The mapping gets a key that it does not have. The order of keys is not data, so `after`
    /// only says which key the new one is best written after.
    Add {
        key: String,
        value: Value,
        after: Option<String>,
    },
    Replace(Value),
    /// The entry keeps its value under another key.
    Rename(String),
    Remove,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Bool(bool),
    Text(String),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
    /// What the file had at this path before any change.
    Copy(Path),
}

impl Path {
    #[must_use]
    pub fn key(&self, key: &str) -> Self {
        self.then(Step::Key(key.to_owned()))
    }

    #[must_use]
    pub fn index(&self, index: usize) -> Self {
        self.then(Step::Index(index))
    }

    fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub fn parent(&self) -> Option<Self> {
        self.0.split_last().map(|(_, steps)| Self(steps.to_vec()))
    }

    pub fn find_in<'a>(&self, root: &'a Node) -> Option<&'a Node> {
        self.0.iter().try_fold(root, |node, step| match step {
            Step::Key(key) => node.get(key),
            Step::Index(index) => node.as_list()?.get(*index),
        })
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

/// Whether the data of `new` is that of `old` with exactly these changes. Equal changes count once.
///
/// Aliases are expanded first, so an edit under an anchor fails if it reaches other places too.
pub fn differs_only_by<'c>(
    old: &str,
    new: &str,
    changes: impl IntoIterator<Item = &'c Change>,
) -> bool {
    let (Ok(root), Ok(found)) = (parse(old), parse(new)) else { return false };
    let mut actions = FxHashMap::<&Path, Vec<&Action>>::default();
    for change in changes.into_iter().sorted().dedup() {
        actions.entry(&change.path).or_default().push(&change.action);
    }
    let mut expectation = Expectation { root: &root, actions };
    let expected = expectation.changed(&root, &Path::default());
    // A leftover action names a node that does not exist, or that another action removes.
    expectation.actions.is_empty()
        && expected.is_some_and(|expected| has_same_data(&expected, &found))
        && repeated_anchors(new) <= repeated_anchors(old)
}

/// Counts duplicate anchors. PyYAML rejects them, and copying a node could create one.
fn repeated_anchors(text: &str) -> usize {
    let anchors = Document::parse(text).map(|document| document.anchors).unwrap_or_default();
    anchors.len() - anchors.iter().map(|span| &text[span.clone()]).unique().count()
}

/// Builds the tree that the changes should give.
struct Expectation<'a> {
    root: &'a Node,
    actions: FxHashMap<&'a Path, Vec<&'a Action>>,
}

impl<'a> Expectation<'a> {
    /// Returns `None` if the changes contradict each other or do not fit the tree.
    fn changed(&mut self, node: &Node, path: &Path) -> Option<Node> {
        let mut additions = Vec::new();
        let actions =
            self.take(path, |action| matches!(action, Action::Add { .. } | Action::Replace(_)));
        for action in &actions {
            match action {
                Action::Add { key, value, .. } => additions.push((text(key), self.node(value)?)),
                Action::Replace(value) if actions.len() == 1 => return self.node(value),
                _ => return None,
            }
        }
        let kind = match &node.kind {
            Kind::Map(entries) => self.changed_map(entries, additions, path)?,
            _ if !additions.is_empty() => return None,
            Kind::List(items) => self.changed_list(items, path)?,
            scalar => scalar.clone(),
        };
        Some(unplaced(kind))
    }

    fn changed_list(&mut self, old: &[Node], path: &Path) -> Option<Kind> {
        let mut items = Vec::new();
        for (index, item) in old.iter().enumerate() {
            let path = path.index(index);
            let mut later = Vec::new();
            let mut is_kept = true;
            for action in self.take(&path, |action| {
                matches!(action, Action::InsertBefore(_) | Action::InsertAfter(_) | Action::Remove)
            }) {
                match action {
                    Action::InsertBefore(value) => items.push(self.node(value)?),
                    Action::InsertAfter(value) => later.push(self.node(value)?),
                    _ => is_kept = false,
                }
            }
            if is_kept {
                items.push(self.changed(item, &path)?);
            }
            items.extend(later);
        }
        Some(Kind::List(items.into()))
    }

    fn changed_map(
        &mut self,
        old: &[(Node, Node)],
        mut entries: Vec<(Node, Node)>,
        path: &Path,
    ) -> Option<Kind> {
        for (key, value) in old {
            let Some(name) = key.as_text() else {
                entries.push((key.clone(), value.clone()));
                continue;
            };
            let path = path.key(name);
            match self.take(&path, |action| matches!(action, Action::Rename(_) | Action::Remove))[..]
            {
                [] => entries.push((key.clone(), self.changed(value, &path)?)),
                [Action::Rename(name)] => entries.push((text(name), self.changed(value, &path)?)),
                [Action::Remove] => {}
                _ => return None,
            }
        }
        let names: Vec<&str> = entries.iter().filter_map(|(key, _)| key.as_text()).collect();
        names.iter().all_unique().then(|| Kind::Map(entries.as_slice().into()))
    }

    /// Takes out the actions at a path that are of the wanted kinds.
    fn take(&mut self, path: &Path, is_wanted: fn(&Action) -> bool) -> Vec<&'a Action> {
        let Some((path, all)) = self.actions.remove_entry(path) else { return Vec::new() };
        let (wanted, rest): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|action| is_wanted(action));
        if !rest.is_empty() {
            self.actions.insert(path, rest);
        }
        wanted
    }

    fn node(&self, value: &Value) -> Option<Node> {
        let entry = |(key, value): &(String, Value)| Some((text(key), self.node(value)?));
        Some(unplaced(match value {
            Value::Bool(value) => Kind::Bool(*value),
            Value::Text(value) => return Some(text(value)),
            Value::List(items) => {
                Kind::List(items.iter().map(|item| self.node(item)).collect::<Option<_>>()?)
            }
            Value::Map(entries) => Kind::Map(entries.iter().map(entry).collect::<Option<_>>()?),
            Value::Copy(path) => return path.find_in(self.root).cloned(),
        }))
    }
}

fn unplaced(kind: Kind) -> Node {
    Node { line: 0, kind, is_plain: false }
}

fn text(text: &str) -> Node {
    unplaced(Kind::Text(text.into()))
}

/// Compares two trees, ignoring line numbers and the order of keys.
fn has_same_data(one: &Node, other: &Node) -> bool {
    match (&one.kind, &other.kind) {
        (Kind::List(one), Kind::List(other)) => {
            one.len() == other.len()
                && one.iter().zip(other.iter()).all(|(one, other)| has_same_data(one, other))
        }
        (Kind::Map(one), Kind::Map(other)) => {
            let is_in_other = |(key, value): &(Node, Node)| {
                other
                    .iter()
                    .any(|entry| has_same_data(key, &entry.0) && has_same_data(value, &entry.1))
            };
            one.len() == other.len() && one.iter().all(is_in_other)
        }
        // A block mapping that loses its last entry is read as null.
        (Kind::Map(entries), Kind::Null) => entries.is_empty(),
        (Kind::Float(one), Kind::Float(other)) => one.to_bits() == other.to_bits(),
        (one, other) => one == other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_stated_change_passes() {
        let action = Action::Add { key: "n".into(), value: "x".into(), after: None };
        let add = [Change { path: Path::default().index(0), action }];
        for (old, new, passes) in [
            ("- a: 1\n", "- n: x\n  a: 1  # why\n", true),
            ("- a: 1\n", "- a: 1\n", false),
            ("- a: 1\n", "- a: '1'\n  n: x\n", false),
            ("- n: y\n", "- n: y\n  n: x\n", false),
            ("- a: |\n    b\n    # c\n", "- a: |\n    b\n  n: x\n    # c\n", false),
            ("- a: |\n    b", "- a: |\n    b\n  n: x\n", false),
            ("- &t {a: 1}\n- *t\n", "- &t {a: 1, n: x}\n- *t\n", false),
            ("- &t {a: 1}\n- <<: *t\n", "- &t {a: 1, n: x}\n- <<: *t\n", false),
            ("- a: &t x\n", "- a: &t x\n  n: &t x\n", false),
            ("[]", "[]", false),
        ] {
            assert_eq!(differs_only_by(old, new, &add), passes, "{new}");
        }
    }
}
