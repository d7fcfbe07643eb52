//! What a rendering has read, so that a plan can name the edited line.

use std::collections::BTreeMap;
use std::sync::Arc;

use flushline_jinja::{Value, digest, python};
use flushline_source::Location;
use flushline_source::yaml::Node;
use flushline_state::{Inputs, Read};
use indexmap::IndexSet;

use super::{Call, Host};
use crate::data;
use crate::render::Rendered;
use crate::store::Found;
use crate::world::World;

#[derive(Clone, Default)]
pub(crate) struct Reads {
    pub(crate) files: IndexSet<Arc<str>>,
    /// The paths of keys.
    pub(crate) pillar: IndexSet<Vec<String>>,
}

/// Where a pillar file sets a value that is no mapping.
#[derive(Clone)]
pub(crate) struct PillarLine {
    path: Vec<String>,
    at: Location,
    /// The earlier run did not have this value there.
    is_edited: bool,
}

impl World<'_> {
    /// Also returns what `work` reads. Outside a deployment, that is nothing.
    pub(crate) fn reading<T>(&self, work: impl FnOnce() -> T) -> (T, Reads) {
        let outer = self.reads.take();
        let result = work();
        let own = self.reads.replace(outer);
        let mut outer = self.reads.borrow_mut();
        outer.files.extend(own.files.iter().cloned());
        outer.pillar.extend(own.pillar.iter().cloned());
        (result, own)
    }

    pub(crate) fn has_read_pillar(&self, path: &[&str]) {
        if self.is_deploying() {
            self.reads.borrow_mut().pillar.insert(path.iter().map(|it| (*it).to_owned()).collect());
        }
    }

    /// The lines of one pillar file of a minion.
    pub(crate) fn pillar_lines(&self, minion: &str, file: &Rendered) -> Vec<PillarLine> {
        let Some(deployment) = &self.deployment else { return Vec::new() };
        let (mut lines, mut open) = (Vec::new(), Vec::<(Vec<String>, &Node)>::new());
        open.push((Vec::new(), &file.tree));
        while let Some((outer, node)) = open.pop() {
            for (key, value) in node.as_map().unwrap_or_default() {
                let path = [&outer[..], &[key.to_text().unwrap_or_default()]].concat();
                if value.as_map().is_some_and(|it| !it.is_empty()) {
                    open.push((path, value));
                    continue;
                }
                let identity = digest((minion, &path, data::from_yaml(value)));
                let is_edited = deployment.borrow_mut().meets(identity);
                lines.push(PillarLine { path, at: file.at(key), is_edited });
            }
        }
        lines
    }
}

impl Host<'_> {
    /// `own` is what the call itself has read. Its SLS file has read more.
    pub(super) fn inputs(&self, call: &Call<'_>, own: &Reads) -> Inputs {
        let (args, sls) = (call.args, &self.plan.files[call.args.state.file]);
        let mut reads = own.clone();
        // An edit of the SLS file itself shows in the arguments, which is more exact.
        reads.files.extend(sls.reads.files.iter().filter(|it| **it != sls.path).cloned());
        reads.pillar.extend(sls.reads.pillar.iter().cloned());
        let mut written = BTreeMap::from([("name".to_owned(), args.state.name.to_string())]);
        args.own().for_each(|it| self.flatten(it.key.to_string(), &it.value, &mut written));
        let contents = call.payload.files.iter().map(|it| it.content.to_text());
        Inputs {
            written,
            rendered: [args.all()].into_iter().chain(contents).collect(),
            sources: self.sources_of(&reads),
            variables: self.pillar_values(&reads),
        }
    }

    fn flatten(&self, name: String, value: &Value, written: &mut BTreeMap<String, String>) {
        match value {
            Value::Map(map) if !map.is_empty() => map.iter().for_each(|(key, member)| {
                self.flatten(format!("{name}.{}", python::str(&key.to_value())), member, written);
            }),
            _ => _ = written.insert(name, self.world.placeholders.reveal(&python::str(value))),
        }
    }

    pub(super) fn sources_of(&self, reads: &Reads) -> Vec<(Arc<str>, Arc<str>)> {
        let text = |file: &Arc<str>| Some((file.clone(), self.world.tree.files.read(file).ok()?));
        reads.files.iter().filter_map(text).collect()
    }

    pub(super) fn identity_of(&self, reads: &Reads) -> u64 {
        let values: Vec<Value> =
            self.pillar_values(reads).into_iter().map(|it| it.written).collect();
        digest((self.sources_of(reads), values))
    }

    fn pillar_values(&self, reads: &Reads) -> Vec<Read> {
        let minion = &self.plan.minion;
        let is_covered =
            |path: &[String]| (0..path.len()).any(|it| reads.pillar.contains(&path[..it]));
        let read = |path: &Vec<String>| {
            let keys: Vec<&str> = path.iter().map(String::as_str).collect();
            let name = ["pillar"].iter().chain(&keys).copied().collect::<Vec<_>>().join(".");
            let written = match minion.pillar.find(&keys) {
                Found::Value(value) => data::closed(&value),
                Found::Unset | Found::Unknown(_) => Value::undefined(&name),
            };
            // A later file overrides an earlier one.
            let mut lines = minion.pillar_lines.iter().rev();
            let lines =
                lines.by_ref().filter(|it| it.path.starts_with(path) || path.starts_with(&it.path));
            let at = lines.filter(|it| it.is_edited).map(|it| it.at.clone()).next();
            Read { name: name.into(), written, at, through: None, is_local: false }
        };
        reads.pillar.iter().filter(|it| !is_covered(it)).map(read).collect()
    }
}
