//! Finds what a `source` names: a file of the tree, a download, or a path on the minion.

use flushline_guard::Guard;
use flushline_jinja::{Value, python};
use flushline_source::glob::fnmatch;
use flushline_source::path;
use flushline_state::Content;
use flushline_trace::GapKind;
use indexmap::IndexMap;

use super::contents::{File, Payload};
use super::{Arguments, Fault, Host};
use crate::render::{as_glob, has_placeholder};

const SCHEME: &str = "salt://";

impl Host<'_> {
    /// The first source of the list that exists. A download and a path on the minion are taken to.
    pub(super) fn of_source(&self, args: Arguments<'_>) -> Result<Payload, Fault> {
        let (logic, sources) = (&self.world.logic, listed(args));
        let (mut payload, mut of_tree) = (Payload::default(), IndexMap::<String, Guard>::new());
        let mut rest = Guard::from(!sources.is_empty());
        for (address, checksum) in &sources {
            if rest.is_never() {
                break;
            }
            match inside_tree(address) {
                Some(inside) => {
                    let found = self.places(inside).into_iter();
                    for (file, when) in found.filter(|it| self.world.tree.files.is_file(&it.0)) {
                        let known = of_tree.entry(file).or_default();
                        *known = logic.or(*known, logic.and(rest, when));
                        rest = logic.without(rest, when);
                    }
                }
                None => {
                    self.add_outside(&mut payload, (address, checksum.as_deref()), rest, args);
                    rest = Guard::NEVER;
                }
            }
        }
        for (file, when) in of_tree.into_iter().filter(|it| !it.1.is_never()) {
            payload.files.push(File { when, ..self.file_of_tree(&file, args)? });
        }
        if !rest.is_never() {
            let content = self.not_found(&sources, args)?;
            payload.files.push(File { when: rest, ..File::new("", content) });
        }
        Ok(payload)
    }

    /// The files below the first source folder that exists.
    pub(super) fn folder_of_source(&self, args: Arguments<'_>) -> Result<Payload, Fault> {
        let (logic, tree, sources) = (&self.world.logic, self.world.tree, listed(args));
        let (mut payload, mut rest) = (Payload::default(), Guard::ALWAYS);
        let places = sources.iter().filter_map(|it| inside_tree(&it.0));
        let places = places.flat_map(|it| self.places(it)).filter(|it| tree.files.is_folder(&it.0));
        let mut folders = IndexMap::<String, Guard>::new();
        for (folder, when) in places {
            let known = folders.entry(folder).or_default();
            *known = logic.or(*known, logic.and(rest, when));
            rest = logic.without(rest, when);
        }
        for (folder, when) in folders.into_iter().filter(|it| !it.1.is_never()) {
            for name in tree.files_below(&folder) {
                if self.is_selected(&name, args) {
                    let file = self.file_of_tree(&path::join(&folder, &name), args)?;
                    payload.files.push(File { name, when, ..file });
                }
            }
        }
        if !rest.is_never() {
            self.not_found(&sources, args)?;
        }
        Ok(payload)
    }

    /// The files of the tree that the arguments of any other state name.
    pub(super) fn mentioned_files(&self, args: Arguments<'_>) -> Payload {
        let (tree, all) = (self.world.tree, args.all().brief());
        let addresses =
            all.split_whitespace().filter_map(|it| inside_tree(it.trim_matches(['"', '\''])));
        let files = addresses.filter_map(|it| tree.file(it)).map(|file| {
            self.file_of_tree(&file, args).unwrap_or_else(|fault| {
                self.cannot_tell(args.state, fault.kind, &fault.to_string());
                File::new(&file, Content::unknown(&file))
            })
        });
        Payload { files: files.collect(), paths: Vec::new() }
    }

    /// Fails if no source exists for certain, and otherwise stands for the one that may.
    fn not_found(&self, sources: &[Source], args: Arguments<'_>) -> Result<Content, Fault> {
        let last = sources.last().map_or("", |it| &it.0);
        if !has_placeholder(last) {
            return Err(Fault::missing(match sources.len() {
                1 => format!("the source {last} was not found"),
                _ => format!("none of its sources was found, not even {last}"),
            }));
        }
        self.cannot_tell(
            args.state,
            GapKind::UnknownValue,
            &format!("the source {last} is unknown"),
        );
        Ok(Content::unknown(args.all()))
    }

    fn add_outside(
        &self,
        payload: &mut Payload,
        (address, checksum): (&str, Option<&str>),
        when: Guard,
        args: Arguments<'_>,
    ) {
        let local = address.strip_prefix("file://").unwrap_or(address);
        let contents = if local.starts_with('/') {
            let path = args.path_at(local);
            let contents = self.look(|visit| visit.read(&path));
            payload.paths.push(path);
            contents
        } else {
            if !address.contains("://") || address.starts_with(SCHEME) {
                let why = format!("the source {address} may be a file of the project");
                self.cannot_tell(args.state, GapKind::UnknownValue, &why);
            }
            // A file of checksums may keep its address when the download does not.
            let sum = checksum.filter(|it| !it.is_empty() && !it.contains('/'));
            let checksum = sum.map(|it| args.with_holes(it.rsplit('=').next().unwrap_or(it)));
            vec![(Guard::ALWAYS, Content::Download { url: args.with_holes(address), checksum })]
        };
        for (guard, mut content) in contents {
            if args.get(&["template"]).is_some() {
                let why = format!("the template {address} is not in the project");
                self.cannot_tell(args.state, GapKind::MissingFile, &why);
                content = Content::unknown((content, args.all()));
            }
            let when = self.world.logic.and(when, guard);
            payload.files.push(File { when, ..File::new(address, content) });
        }
    }

    fn file_of_tree(&self, file: &str, args: Arguments<'_>) -> Result<File, Fault> {
        let files = self.world.tree.files;
        self.world.has_read(file);
        // The line editors take a source for a template unless they are told otherwise.
        let is_template = match args.state.calls() {
            ("archive", _) => false,
            ("file", "append" | "prepend" | "blockreplace") => {
                args.state.flag("template") != Some(false)
            }
            _ => args.state.flag("template") == Some(true),
        };
        let content = match (files.read(file), files.checksum(file)) {
            (Ok(_), _) if is_template => return self.render_source(file, args),
            (Ok(text), _) => Content::text(&text),
            (Err(_), Some(checksum)) => Content::Bytes(checksum),
            (Err(error), None) => {
                let why = format!("{file} was not read: {error}");
                self.cannot_tell(args.state, GapKind::UnreadableFile, &why);
                Content::unknown(file)
            }
        };
        Ok(File::new(file, content))
    }

    /// The paths that a path from the root may stand for. An unknown stays within one name.
    fn places(&self, inside: &str) -> Vec<(String, Guard)> {
        let (logic, tree, context) = (&self.world.logic, self.world.tree, self.context());
        let inside = path::normalize(inside.trim_start_matches('/'));
        let mut places = Vec::from_iter(
            (!path::is_outside(&inside)).then(|| (tree.root.clone(), Guard::ALWAYS)),
        );
        for step in inside.split('/') {
            if !has_placeholder(step) {
                places.iter_mut().for_each(|it| it.0 = path::join(&it.0, step));
                continue;
            }
            let (unknown, glob) = (context.revived(&step.into()), as_glob(step));
            let mut members = Vec::new();
            for (folder, when) in places {
                for name in tree.files.list(&folder).iter().filter(|it| fnmatch(&glob, it)) {
                    let is_it = context.evaluator().equals(&unknown, &name.as_str().into());
                    members
                        .extend(is_it.map(|it| (path::join(&folder, name), logic.and(when, it))));
                }
            }
            places = members;
        }
        places
    }
}

/// An address with its checksum. Both may hold placeholders.
type Source = (String, Option<String>);

fn listed(args: Arguments<'_>) -> Vec<Source> {
    let shared = args.get(&["source_hash"]).map(python::str);
    let source = |item: &Value| match item.closed_map().ok().and_then(|it| it.first()) {
        Some((address, sum)) => (python::str(&address.to_value()), Some(python::str(sum))),
        None => (python::str(item), shared.clone()),
    };
    let mut sources: Vec<Source> = args.state.list("source").iter().map(source).collect();
    sources.retain(|it| !it.0.is_empty());
    if sources.is_empty() && &*args.state.module == "cmd" {
        sources.extend(args.name().split_whitespace().next().map(|it| (it.to_owned(), None)));
    }
    sources
}

/// The path from the root of the tree, unless the address is elsewhere or in another environment.
fn inside_tree(address: &str) -> Option<&str> {
    let inside = address.strip_prefix(SCHEME)?;
    let inside = inside.strip_suffix("?saltenv=base").unwrap_or(inside);
    (!inside.contains("?saltenv=")).then_some(inside)
}
