//! The lookups that only rearrange values or read the project. All others are unknown.

use flushline_guard::Guard;
use flushline_jinja::{Args, Error, ErrorKind, Evaluator, Result, Unknown, Value, python};
use flushline_source::glob::fnmatch;
use flushline_source::path;
use itertools::Itertools;

use super::collections::{entries, flatten, flattens_unordered, product, subelements, zip};
use super::templating::Behaviour;
use super::{sequence, template_file, volatile};
use crate::config::Molecule;
use crate::release::Switch;
use crate::syntax::{boolean, one_or_many, short_name};
use crate::vars::Variables;

/// `lookup()`, `query()` and `q()`.
pub(super) fn call_lookup(
    function: &str,
    args: &Args,
    variables: &Variables<'_>,
    evaluator: &Evaluator<'_>,
) -> Result<Value> {
    evaluator.each_way(args, &|args| {
        // A term is rendered once more, which makes `lookup('file', '{{ name }}')` work.
        let rendered = args.from(1).iter().map(|term| match term {
            Value::Text(text) => evaluator.resolve_keeping_types(&Value::written(text.clone())),
            other => Ok(other.clone()),
        });
        let terms =
            Args { positional: rendered.collect::<Result<_>>()?, named: args.named.clone() };
        let world = variables.world;
        let plain = if world.has(Switch::LookupSearchesFiles) { "files" } else { "" };
        let subfolder =
            if world.has(Switch::LookupFollowsAction) { subfolder_for(variables) } else { plain };
        let wants_list =
            function != "lookup" || args.keyword("wantlist").map_or(Ok(false), Value::is_truthy)?;
        let forgives =
            args.keyword("errors").is_some_and(|errors| errors.as_text() != Some("strict"));
        let name = args.input().text();
        match name.and_then(|name| lookup(name, &terms, subfolder, variables, evaluator)) {
            Err(error) if !error.is_certain() => {
                let name = short_name(args.input().as_text().unwrap_or_default());
                let inputs = hidden_inputs(name, &terms, variables, evaluator);
                let all = Value::list(args.all().into_iter().chain([&inputs]).cloned());
                let unknown =
                    Unknown::call(function, args).depending_on(inputs).as_volatile_as(&all);
                Ok(match volatile::is_random_lookup(name, &terms) {
                    true => evaluator.volatile(unknown, false),
                    false => evaluator.admit(unknown),
                })
            }
            // The `errors` option does not cover undefined variables.
            Err(error) if error.kind == ErrorKind::Undefined => {
                match Behaviour::LookupMayBeUndefined.is_in(world.release) {
                    true => Ok(Value::Undefined(error.into())),
                    false => Err(error),
                }
            }
            Err(_) if forgives => Ok(if wants_list { Value::list([]) } else { Value::None }),
            found if wants_list => found,
            found => evaluator.each(&found?, |list| joined(list, evaluator)),
        }
    })
}

/// What an unknown lookup depends on beside its written arguments: its terms as they were rendered,
/// and the project's files that they may name.
fn hidden_inputs(
    name: &str,
    args: &Args,
    variables: &Variables<'_>,
    evaluator: &Evaluator<'_>,
) -> Value {
    let mut inputs = args.positional.clone();
    if !matches!(name, "file" | "template" | "unvault" | "ini" | "csvfile" | "password") {
        return Value::list(inputs);
    }
    let search = variables.search(if name == "template" { "templates" } else { "files" });
    // `ini` and `csvfile` take `file=NAME` inside a term too, and `password` has options there.
    let words = args.positional.iter().filter_map(Value::as_text).flat_map(|it| it.split(' '));
    let words: Vec<Value> = words.map(|it| it.trim_start_matches("file=").into()).collect();
    let names = args.positional.iter().chain(args.keyword("file")).chain(&words);
    let found = names.flat_map(|name| search.possible(name, evaluator).unwrap_or_default());
    for file in found.map(|it| it.1).filter(|file| !path::is_outside(file)).unique() {
        let Ok(text) = variables.world.project.files.read(&file) else { continue };
        inputs.push((*text).into());
        if name == "template" {
            inputs.push(template_file::variables_read(&file, variables, evaluator));
        }
    }
    Value::list(inputs)
}

/// Where `first_found` looks first, going by the name of the task's action.
pub(crate) fn subfolder_for(variables: &Variables<'_>) -> &'static str {
    let module = variables.task.map_or("", |task| &task.module);
    ["templates", "vars"]
        .into_iter()
        .find(|it| module.contains(it.trim_end_matches('s')))
        .unwrap_or("files")
}

/// Converts a list as `lookup()` does: to its only item, or to its strings joined by commas.
fn joined(list: &Value, evaluator: &Evaluator<'_>) -> Result<Value> {
    match list.items()?.as_slice() {
        [only] => Ok(only.clone()),
        many if !many.is_empty() && many.iter().all(|item| item.as_text().is_some()) => {
            evaluator.filter("join", &Args::new([list.clone(), ",".into()]))
        }
        // It is text if each item is, and a list otherwise.
        many if !many.is_empty() && many.iter().all(may_be_text) => {
            Ok(evaluator.filtered("join", &Args::new([list.clone(), ",".into()])))
        }
        _ => Ok(list.clone()),
    }
}

/// The text of a file after the options `lstrip` and `rstrip`.
fn stripped<'t>(text: &'t str, args: &Args) -> Result<&'t str> {
    let is_known = |name: &str| matches!(name, "errors" | "wantlist" | "lstrip" | "rstrip");
    if !args.named.iter().all(|option| is_known(&option.0) && option.1.is_known()) {
        return Err(Error::undecided());
    }
    let text = if args.keyword("lstrip").is_some_and(is_yes) { text.trim_start() } else { text };
    Ok(if args.keyword("rstrip").is_none_or(is_yes) { text.trim_end() } else { text })
}

pub(super) fn is_yes(value: &Value) -> bool {
    boolean(&python::str(value)) == Some(true)
}

fn may_be_text(value: &Value) -> bool {
    matches!(value, Value::Text(_) | Value::Unknown(_) | Value::Choice(_))
}

/// Runs a lookup, which gives a list. `subfolder` is where `first_found` looks first.
pub(crate) fn lookup(
    name: &str,
    args: &Args,
    subfolder: &str,
    variables: &Variables<'_>,
    evaluator: &Evaluator<'_>,
) -> Result<Value> {
    let terms = &args.positional;
    let name = short_name(name);
    if name == "first_found" {
        return first_found(args, subfolder, variables, evaluator);
    }
    terms.iter().try_for_each(|term| term.require_defined().map(drop))?;
    let each = |work: &dyn Fn(&Value) -> Result<Vec<Value>>| -> Result<Vec<Value>> {
        terms.iter().map(work).flatten_ok().collect()
    };
    let release = variables.world.release;
    let lists = || -> Vec<Value> {
        let is_one_item = |term: &Value| {
            Behaviour::TextIsOneTerm.is_in(release)
                && term.is_known()
                && !matches!(term, Value::List(_) | Value::Map(_))
        };
        terms
            .iter()
            .map(|it| if is_one_item(it) { Value::list([it.clone()]) } else { it.clone() })
            .collect()
    };
    let flat_row = |row: &[Value]| Value::list(row.iter().flat_map(one_or_many).cloned());
    let is_unordered =
        flattens_unordered(terms, if name.ends_with("flattened") { i64::MAX } else { 1 });
    let items = match name {
        "indexed_items" | "together" if is_unordered => return Err(Error::undecided()),
        "together" | "nested" if terms.is_empty() => {
            return Err(Error::failed(format!("the look-up '{name}' needs at least one list")));
        }
        "random_choice" if terms.len() > 1 => {
            vec![evaluator.volatile(Unknown::call("random_choice", args), false)]
        }
        "random_choice" | "list" => terms.clone(),
        "items" if terms.iter().any(|term| matches!(term, Value::Choice(_))) => {
            return evaluator
                .each_way(args, &|args| lookup(name, args, subfolder, variables, evaluator));
        }
        // An unknown term counts as one item, just as a loop over an unknown list runs once.
        "items" => terms.iter().flat_map(one_or_many).cloned().collect(),
        "flattened" | "community.general.flattened" => flatten(terms, i64::MAX, true)?,
        "indexed_items" => {
            let numbered = flatten(terms, 1, false)?.into_iter().enumerate();
            numbered.map(|(index, item)| Value::tuple([index.into(), item])).collect()
        }
        "dict" => each(&|term| entries(term, "key", "value"))?,
        "together" => {
            let rows = zip(evaluator, &lists(), Some(&Value::None))?;
            rows.iter().map(|row| flat_row(one_or_many(row))).collect()
        }
        "nested" | "cartesian" | "community.general.cartesian" => {
            product(evaluator, &lists())?.iter().map(|row| flat_row(row)).collect()
        }
        "subelements" => {
            let flag = terms.get(2).map(|flags| evaluator.item(flags, &"skip_missing".into()));
            let skip_missing = flag.transpose()?.is_some_and(|it| is_yes(&it));
            return without_subkey(args, skip_missing, evaluator);
        }
        "sequence" => sequence::run(args, release, evaluator)?,
        "vars" => each(&|term| {
            let name = term.text()?;
            let Some(default) = args.given(usize::MAX, "default") else {
                return Ok(vec![evaluator.defined(&evaluator.variable(name)?)?]);
            };
            let found = match evaluator.variable(name) {
                Err(error) if error.kind == ErrorKind::Undefined => Value::Undefined(error.into()),
                other => other?,
            };
            // From 2.19 the default is only for a variable that does not exist.
            if found.is_undefined()
                && Behaviour::LookupMayBeUndefined.is_in(release)
                && evaluator.as_written(&name.into())?.is_deferred()
            {
                return Ok(vec![evaluator.defined(&found)?]);
            }
            Ok(vec![evaluator.filter("default", &Args::new([found, default.clone()]))?])
        })?,
        "inventory_hostnames" => variables.hosts_matching(terms, evaluator)?,
        "file" => each(&|term| {
            let text = variables.world.project.text(&find(term, "files", variables)?);
            Ok(vec![stripped(&text.map_err(|_| Error::undecided())?, args)?.into()])
        })?,
        "template" => each(&|term| {
            let file = find(term, "templates", variables)?;
            Ok(vec![template_file::look_up(&file, term, args, variables, evaluator)?])
        })?,
        "env" => each(&|term| {
            let (name, world) = (term.text()?, variables.world);
            let molecule = || Molecule::at(world.project.files, &world.folder)?.variable(name);
            let value = name.starts_with("MOLECULE_").then(molecule).flatten();
            Ok(vec![value.ok_or_else(Error::undecided)?.into()])
        })?,
        // Files come in the order of the file system.
        "fileglob" => {
            return Ok(Value::list(each(&|term| file_glob(term.text()?, variables))?).unordered());
        }
        _ => return Err(Error::undecided()),
    };
    let items = Value::list(items);
    Ok(if is_unordered { items.unordered() } else { items })
}

/// The `subelements` lookup. Unlike the filter, it ignores skipped results and removes the sublist
/// from each parent item.
fn without_subkey(args: &Args, skip_missing: bool, evaluator: &Evaluator<'_>) -> Result<Value> {
    let is_skipped = |owner: &Value| match owner {
        Value::Map(map) => map.field("skipped").is_some_and(|it| matches!(it, Value::Bool(true))),
        _ => false,
    };
    let owners = match args.input() {
        owners if is_skipped(owners) => Value::list([]),
        Value::List(owners) => Value::list(owners.iter().filter(|it| !is_skipped(it)).cloned()),
        other => other.clone(),
    };
    let path = args.required(1, "subkey")?;
    let steps: Vec<&str> = path.text()?.split('.').collect();
    subelements(evaluator, &owners, path, skip_missing)?.map_members(|pair| {
        let pair = pair.items()?;
        Ok(Value::tuple([without(&pair[0], &steps), pair[1].clone()]))
    })
}

fn without(owner: &Value, path: &[&str]) -> Value {
    let (Value::Map(map), [first, rest @ ..]) = (owner, path) else { return owner.clone() };
    let entries = map.iter().filter_map(|(key, value)| match *key == (*first).into() {
        true if rest.is_empty() => None,
        true => Some((key.clone(), without(value, rest))),
        false => Some((key.clone(), value.clone())),
    });
    Value::open_map(entries, map.rest.clone())
}

/// Finds a project file. A missing file is unknown, because the run may create it.
fn find(term: &Value, subfolder: &str, variables: &Variables<'_>) -> Result<String> {
    let is_readable =
        |file: &String| !path::is_outside(file) && variables.world.project.files.read(file).is_ok();
    variables.search(subfolder).find(term.text()?).filter(is_readable).ok_or_else(Error::undecided)
}

fn file_glob(glob: &str, variables: &Variables<'_>) -> Result<Vec<Value>> {
    let project = variables.world.project;
    let search = variables.search("files");
    let folders = search.folders().iter().map(|folder| project.join(folder, path::parent(glob)));
    let folders: Vec<String> =
        folders.filter(|it| !path::is_outside(it) && project.files.is_folder(it)).collect();
    let pattern = path::file_name(glob);
    let matches = folders.iter().map(|folder| {
        let names = project.files.list(folder).into_iter();
        let names = names
            .filter(|it| fnmatch(pattern, it) && it.starts_with('.') == pattern.starts_with('.'));
        let files =
            names.map(|name| path::join(folder, &name)).filter(|file| project.files.is_file(file));
        files.map(|file| project.absolute(&file).into()).collect::<Vec<Value>>()
    });
    matches
        .reduce(|first, next| if first.is_empty() { next } else { first })
        .ok_or_else(Error::undecided)
}

/// The first file that exists. A partly unknown name gives a choice of all files that match it.
fn first_found(
    args: &Args,
    subfolder: &str,
    variables: &Variables<'_>,
    evaluator: &Evaluator<'_>,
) -> Result<Value> {
    let (logic, project) = (evaluator.logic, variables.world.project);
    let mut wanted = Wanted::default();
    wanted.take_options(&|name| args.keyword(name), evaluator)?;
    args.positional.iter().try_for_each(|term| wanted.take(term, evaluator))?;
    let search = variables.search(subfolder);
    let mut options = Vec::new();
    let mut none_yet = Guard::ALWAYS;
    for name in &wanted.names {
        for (guard, file) in search.possible(name, evaluator).ok_or_else(Error::undecided)? {
            options
                .push((logic.and(none_yet, guard), Value::list([project.absolute(&file).into()])));
            none_yet = logic.without(none_yet, guard);
        }
        if none_yet.is_never() {
            break;
        }
    }
    let is_elsewhere = |name: &Value| {
        name.as_text()
            .is_some_and(|it| it.starts_with('~') || project.join("", it).starts_with('/'))
    };
    let nothing = "first_found found none of its files";
    match wanted.skip {
        true => options.push((none_yet, Value::list([]))),
        // The user's own files, as under `/etc`, are on a machine that we cannot see.
        false if none_yet.is_always() && wanted.names.iter().any(is_elsewhere) => {
            return Err(Error::undecided());
        }
        false if none_yet.is_always() => return Err(Error::failed(nothing)),
        false => options.push((none_yet, Value::missing(nothing))),
    }
    Ok(evaluator.choose(options))
}

#[derive(Default)]
struct Wanted {
    names: Vec<Value>,
    paths: Vec<Value>,
    skip: bool,
}

impl Wanted {
    fn take(&mut self, term: &Value, evaluator: &Evaluator<'_>) -> Result<()> {
        match term {
            Value::List(terms) => terms.iter().try_for_each(|term| self.take(term, evaluator)),
            Value::Map(options) => self.take_options(&|name| options.field(name), evaluator),
            Value::Undefined(_) => Ok(()),
            name if self.paths.is_empty() => {
                self.names.extend(split(name, &[',', ';']));
                Ok(())
            }
            _ => self.take_options(&|option| Some(term).filter(|_| option == "files"), evaluator),
        }
    }

    fn take_options<'a>(
        &mut self,
        option: &dyn Fn(&str) -> Option<&'a Value>,
        evaluator: &Evaluator<'_>,
    ) -> Result<()> {
        if let Some(skip) = option("skip") {
            self.skip = is_yes(skip);
        }
        if let Some(paths) = option("paths") {
            self.paths = split(paths, &[',', ':', ';']);
        }
        let files = option("files").map(|files| split(files, &[',', ';'])).unwrap_or_default();
        if self.paths.is_empty() {
            self.names.extend(files.iter().cloned());
        }
        for folder in &self.paths {
            for file in &files {
                self.names.push(match file.as_text() {
                    Some(absolute) if absolute.starts_with('/') => file.clone(),
                    _ => evaluator.concatenate(&[folder.clone(), "/".into(), file.clone()])?,
                });
            }
        }
        Ok(())
    }
}

/// The defined items of a list, with each text cut at the separators.
fn split(value: &Value, separators: &[char]) -> Vec<Value> {
    match value {
        Value::List(items) => items.iter().flat_map(|item| split(item, separators)).collect(),
        Value::Text(text) => text.split(separators).map(Value::from).collect(),
        Value::Undefined(_) | Value::None => Vec::new(),
        other => vec![other.clone()],
    }
}
