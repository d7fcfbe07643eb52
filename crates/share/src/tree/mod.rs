//! A project and its scenario as one tree of parts, each of which can be cut.

mod lines;
mod render;
mod rendered;
mod scenario;
mod yaml;

use std::ops::Range;

use flushline_source::words::among;
use flushline_source::yaml::parse;
use flushline_source::{Files, MemoryFiles, path};
use flushline_view::Setup;
use indexmap::{IndexMap, IndexSet};

use super::vocabulary::CONDITIONS;
pub(super) use flushline_trace::flag::Flag;
pub(super) use lines::without_jinja_comments;
pub(super) use rendered::RenderedProject;

pub(super) const VAULT_HEADER: &str = "$ANSIBLE_VAULT;1.1;AES256\n";

pub(super) fn is_vault(text: &str) -> bool {
    text.trim_start().starts_with("$ANSIBLE_VAULT;")
}

/// An index into [`ProjectTree::parts`].
pub(super) type Id = usize;

pub(super) struct ProjectTree {
    pub(super) documents: Vec<Document>,
    /// The parts in pre-order: each is followed by its descendants.
    pub(super) parts: Vec<Part>,
    /// Texts that replace some values. They are written without masking.
    pub(super) replacements: IndexMap<Id, String>,
    /// The replaced values that get a comment, because their meaning has changed.
    pub(super) settled: IndexSet<Id>,
    /// What each [`Form::Vault`] stands for. It is never written.
    pub(super) ciphertexts: Vec<(Id, String)>,
    /// Whether blank lines keep each part on the line that it had.
    pub(super) keeps_lines: bool,
    /// The setup, without the flags that have become documents.
    pub(super) setup: Setup,
}

pub(super) struct Document {
    pub(super) home: Home,
    pub(super) root: Id,
    pub(super) syntax: Syntax,
    pub(super) comments: usize,
    /// The `# flushline: ignore[…]` comments, with their lines.
    directives: Vec<(u32, String)>,
}

pub(super) enum Home {
    /// A finding names a file by its `real` path, with the links followed.
    File {
        path: String,
        real: String,
    },
    Scenario(Flag),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Yaml,
    /// YAML on one line.
    Flow,
    Ini,
    /// Text of an unknown format.
    Text,
}

pub(super) struct Part {
    pub(super) document: usize,
    pub(super) parent: Option<Id>,
    /// The first part that is not among its descendants.
    pub(super) end: Id,
    /// The line of its key, and the line of its value.
    pub(super) lines: [u32; 2],
    /// For a child of [`Shape::Words`], the key is all the text before the value, such as ` name=`.
    pub(super) key: Option<Scalar>,
    pub(super) shape: Shape,
    pub(super) role: Purpose,
    pub(super) is_cut: bool,
}

pub(super) enum Shape {
    Scalar(Scalar),
    List,
    Map,
    /// A text whose pieces are parts.
    Words,
    /// A block of lines. The key, if there is one, is the first line.
    Lines,
}

pub(super) struct Scalar {
    pub(super) text: String,
    pub(super) form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Text,
    Unsafe,
    /// A number, a boolean or null, as it was spelled.
    Bare,
    /// A placeholder for an encrypted value.
    Vault,
}

/// What a part is for, which decides how it is redacted or cut.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Structure that controls the run or names its steps.
    Frame,
    /// A play, a block, a task or the entry of a role.
    Step,
    /// A definition, whose key is its name.
    Variable,
    /// A value that the analysis may look at.
    Read,
    /// A value that the analysis does not use. It is kept, with stand-ins.
    Unread,
    /// A setting that the analysis does not use. A redacted copy leaves it out.
    Dropped,
    /// Its key names a host.
    Host,
    /// Its key names a group.
    Group,
}

impl ProjectTree {
    /// `inventories` are the files and folders that list hosts.
    pub(super) fn new(
        texts: &MemoryFiles,
        origin: &dyn Files,
        setup: &Setup,
        inventories: &[String],
    ) -> Self {
        let (documents, parts, replacements, settled, ciphertexts) = Default::default();
        let setup = setup.clone();
        let mut tree =
            Self { documents, parts, replacements, settled, ciphertexts, keeps_lines: true, setup };
        for (file, text) in texts.iter() {
            let home = Home::File { path: file.to_owned(), real: origin.real_path(file) };
            let is_inventory = !file.split('/').any(|it| matches!(it, "group_vars" | "host_vars"))
                && inventories.iter().any(|it| file == it || file.starts_with(&format!("{it}/")));
            let syntax = tree.read(file, text, is_inventory);
            tree.finish(home, syntax);
            tree.note_comments(text);
        }
        tree.read_scenario();
        tree
    }

    fn read(&mut self, file: &str, text: &str, is_inventory: bool) -> Syntax {
        if is_vault(text) {
            let sign = Scalar { text: VAULT_HEADER.to_owned(), form: Form::Vault };
            let id = self.add(None, 1, None, Shape::Scalar(sign), Purpose::Frame);
            self.ciphertexts.push((id, text.to_owned()));
            return Syntax::Text;
        }
        let ending = path::extension(file);
        if path::file_name(file) == "ansible.cfg" {
            self.read_settings(text);
            return Syntax::Ini;
        }
        let is_named_yaml = matches!(ending, ".yml" | ".yaml" | ".json");
        let is_other = matches!(ending, ".j2" | ".py" | ".sls") || text.starts_with("#!");
        let tree = parse(text).ok().filter(|tree| match is_inventory {
            true => is_named_yaml || (ending.is_empty() && tree.as_map().is_some()),
            false => {
                !is_other
                    && (tree.as_map().is_some()
                        || tree.one_or_many().iter().all(|it| it.as_map().is_some()))
            }
        });
        match tree {
            Some(tree) => {
                self.read_yaml(file, text, &tree, is_inventory);
                Syntax::Yaml
            }
            None if is_inventory && !is_named_yaml && !is_other && ending != ".toml" => {
                self.read_inventory(text);
                Syntax::Ini
            }
            None => {
                self.read_text(text);
                Syntax::Text
            }
        }
    }

    /// Adds a part to the document that is being read.
    fn add(
        &mut self,
        parent: Option<Id>,
        line: u32,
        key: Option<Scalar>,
        shape: Shape,
        role: Purpose,
    ) -> Id {
        let (id, document) = (self.parts.len(), self.documents.len());
        let (lines, is_cut) = ([line; 2], false);
        self.parts.push(Part { document, parent, end: id + 1, lines, key, shape, role, is_cut });
        let mut above = parent;
        while let Some(ancestor) = above {
            self.parts[ancestor].end = id + 1;
            above = self.parts[ancestor].parent;
        }
        id
    }

    fn finish(&mut self, home: Home, syntax: Syntax) {
        let root = self.documents.last().map_or(0, |last| self.parts[last.root].end);
        self.documents.push(Document { home, root, syntax, comments: 0, directives: Vec::new() });
    }

    pub(super) fn span(&self, id: Id) -> Range<Id> {
        id..self.parts[id].end
    }

    /// The children that are not cut.
    pub(super) fn children(&self, id: Id) -> impl Iterator<Item = Id> {
        let inside = move |child: Id| Some(child).filter(|it| *it < self.parts[id].end);
        let all = std::iter::successors(inside(id + 1), move |it| inside(self.parts[*it].end));
        all.filter(|it| !self.parts[*it].is_cut)
    }

    /// The part itself, and then its ancestors.
    pub(super) fn lineage(&self, id: Id) -> impl Iterator<Item = &Part> {
        std::iter::successors(Some(&self.parts[id]), |part| Some(&self.parts[part.parent?]))
    }

    /// The parts of a span that are not cut, and are not inside a cut part of the span.
    pub(super) fn shown(&self, mut span: Range<Id>) -> impl Iterator<Item = Id> {
        std::iter::from_fn(move || {
            loop {
                let id = span.next()?;
                match self.parts[id] {
                    Part { is_cut: true, end, .. } => span.start = end,
                    _ => return Some(id),
                }
            }
        })
    }

    pub(super) fn all_shown(&self) -> impl Iterator<Item = Id> {
        self.shown(0..self.parts.len())
    }

    /// The text of a part's value, without the parts that are cut.
    pub(super) fn text(&self, id: Id) -> String {
        let mut text = String::new();
        for part in self.shown(self.span(id)).map(|it| &self.parts[it]) {
            let is_word =
                part.parent.is_some_and(|it| matches!(self.parts[it].shape, Shape::Words));
            if !std::ptr::eq(part, &self.parts[id]) {
                text.extend((!is_word).then_some("\n"));
                text.extend(part.key.as_ref().filter(|_| is_word).map(|key| &*key.text));
            }
            text.push_str(part.value().unwrap_or_default());
        }
        text
    }

    /// The part's key, or for a list item the key of its list.
    pub(super) fn key_of(&self, id: Id) -> &str {
        self.lineage(id).take(2).map(Part::name).find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// Whether its text is Jinja without braces.
    pub(super) fn is_condition(&self, id: Id) -> bool {
        matches!(self.documents[self.parts[id].document].home, Home::Scenario(Flag::Given))
            || among(self.key_of(id), CONDITIONS)
    }

    pub(super) fn path(&self, id: Id) -> Option<&str> {
        match &self.documents[self.parts[id].document].home {
            Home::File { path, .. } => Some(path),
            Home::Scenario(_) => None,
        }
    }

    pub(super) fn find(&self, file: &str) -> impl Iterator<Item = &Document> {
        self.documents.iter().filter(move |it| it.is(file))
    }
}

impl Document {
    fn is(&self, file: &str) -> bool {
        matches!(&self.home, Home::File { path, real } if path == file || real == file)
    }
}

impl Part {
    /// The key, without white space and `=` around it.
    pub(super) fn name(&self) -> &str {
        self.key
            .as_ref()
            .map_or("", |key| key.text.trim_matches(|it: char| it == '=' || it.is_whitespace()))
    }

    pub(super) fn value(&self) -> Option<&str> {
        match &self.shape {
            Shape::Scalar(scalar) => Some(&scalar.text),
            _ => None,
        }
    }

    pub(super) fn form(&self) -> Option<Form> {
        match &self.shape {
            Shape::Scalar(scalar) => Some(scalar.form),
            _ => None,
        }
    }
}

impl Scalar {
    fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), form: Form::Text }
    }
}
