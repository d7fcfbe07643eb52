//! `to_yaml` and `to_nice_yaml`: the layout of lists and mappings.
//!
//! The text is that of PyYAML with libyaml, which Ansible uses where it can and which PyYAML's
//! wheels include. A member that is not known is one hole.

mod output;
mod scalar;

use flushline_jinja::{Args, Error, Evaluator, Key, Masks, Result, Unknown, Value, python};
use rustc_hash::FxHashMap;

use super::OMIT;
use output::Output;
use scalar::{Quoting, Scalar};

#[derive(Clone, Copy, Hash)]
struct Options {
    indent: usize,
    width: usize,
    sort_keys: bool,
    /// Without it, only a collection of plain scalars is in flow style.
    flow: Option<bool>,
    quoting: Option<Quoting>,
}

pub(super) fn dump(evaluator: &Evaluator<'_>, args: &Args, is_nice: bool) -> Result<Value> {
    let value = args.input().require_defined()?;
    let options = Options::read(args, is_nice, evaluator)?;
    let flag = |name| args.keyword(name).map_or(Ok(false), Value::is_truthy);
    evaluator.spend_on(&[value])?;
    let mut occurrences = FxHashMap::default();
    count_objects(value, &mut occurrences);
    let mut emitter = Emitter {
        evaluator,
        options,
        occurrences: &occurrences,
        out: Output::new(options.indent, options.width),
        masks: Masks::default(),
    };
    if emitter.is_hole(value) {
        return Err(Error::undecided());
    }
    if flag("explicit_start")? {
        emitter.out.indicator("---", true);
    }
    emitter.node(value, Context::Root)?;
    let text = emitter.out.finish(flag("explicit_end")?);
    emitter.masks.unmask(&text, evaluator)
}

/// Like [`dump`], but unknown wherever PyYAML's own emitter may write something else.
pub(super) fn dump_without_libyaml(
    evaluator: &Evaluator<'_>,
    args: &Args,
    is_nice: bool,
) -> Result<Value> {
    fn is_alike(value: &Value) -> bool {
        let is_usual_key = |key: Value| Scalar::of(&key).is_ok_and(|it| it.is_usual_key());
        let has_usual_keys = match value {
            Value::Map(map) => map.keys().map(Key::to_value).all(is_usual_key),
            _ => true,
        };
        has_usual_keys
            && !Scalar::of(value).is_ok_and(|it| it.needs_double_quotes())
            && members(value).all(is_alike)
    }
    let value = args.input();
    evaluator.spend_on(&[value])?;
    let is_collection = matches!(value, Value::List(_) | Value::Map(_));
    let is_unbounded = matches!(args.keyword("width"), Some(Value::Int(..0)));
    match is_collection
        && !is_unbounded
        && args.keyword("default_style").is_none()
        && is_alike(value)
    {
        true => dump(evaluator, args, is_nice),
        false => Err(Error::undecided()),
    }
}

impl Options {
    fn read(args: &Args, is_nice: bool, evaluator: &Evaluator<'_>) -> Result<Self> {
        const KNOWN: [&str; 6] =
            ["indent", "width", "sort_keys", "default_style", "explicit_start", "explicit_end"];
        // Older releases refuse a flow style for `to_nice_yaml`.
        let takes_flow = !is_nice || evaluator.dialect.lazy_containers;
        let is_known = |name| KNOWN.contains(&name) || (takes_flow && name == "default_flow_style");
        if !args.named.iter().all(|option| is_known(&*option.0)) {
            return Err(Error::undecided());
        }
        let number = |value: Option<&Value>, default| match value {
            None => Ok(default),
            Some(Value::Int(number)) => Ok(*number),
            Some(_) => Err(Error::undecided()),
        };
        let indent = args.get(if is_nice { 1 } else { usize::MAX }, "indent");
        let indent = number(indent, if is_nice { 4 } else { 2 })?;
        let indent = if (2..=9).contains(&indent) { indent } else { 2 };
        let width = match number(args.given(usize::MAX, "width"), 80)? {
            ..0 => usize::MAX,
            narrow if narrow <= indent * 2 => 80,
            width => i32::try_from(width).map_err(|_| Error::undecided())? as usize,
        };
        let flow = match args.keyword("default_flow_style") {
            None => is_nice.then_some(false),
            Some(Value::None) => None,
            Some(Value::Bool(flag)) => Some(*flag),
            Some(_) => return Err(Error::undecided()),
        };
        let quoting = match args.text_or(usize::MAX, "default_style", "")? {
            "" => None,
            "'" => Some(Quoting::Single),
            "\"" => Some(Quoting::Double),
            "|" if args.input().is_known() => Some(Quoting::Literal),
            _ => return Err(Error::undecided()),
        };
        let sort_keys = args.keyword("sort_keys").map_or(Ok(true), Value::is_truthy)?;
        Ok(Self { indent: indent as usize, width, sort_keys, flow, quoting })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Context {
    Root,
    Sequence,
    Mapping,
    SimpleKey,
}

struct Emitter<'a> {
    evaluator: &'a Evaluator<'a>,
    options: Options,
    /// How often each object occurs. PyYAML may write a repeated one as an alias.
    occurrences: &'a FxHashMap<u64, usize>,
    out: Output,
    masks: Masks,
}

impl Emitter<'_> {
    fn node(&mut self, value: &Value, context: Context) -> Result<()> {
        python::check_length(self.out.text.len())?;
        match value {
            Value::Choice(_) => self.choice(value, context),
            _ if self.is_hole(value) => {
                let hole = Unknown::applied(" | ", "to_yaml", &Args::new([value.clone()]));
                // The first of a repeated object has an anchor, and the others are aliases.
                let offset = self.is_repeated(value).then_some(self.out.text.len());
                let hole = hole.depending_on((self.options, context, self.out.position(), offset));
                self.out.indicator(&self.masks.mask(hole.into())?.to_string(), true);
                Ok(())
            }
            Value::List(items) if matches!(value.type_name(), "list" | "tuple") => {
                self.sequence(items, self.is_flow(value), context)
            }
            Value::Map(map) => {
                let mut entries: Vec<_> = map.iter().map(|it| (it.0.to_value(), it.1)).collect();
                // Keys that cannot be compared stay in their order.
                let is_text = |key: &Key| matches!(key, Key::Text(_));
                let is_number = |key: &Key| key.to_value().float().is_ok_and(f64::is_finite);
                if self.options.sort_keys && (map.keys().all(is_text) || map.keys().all(is_number))
                {
                    entries.sort_by(|a, b| {
                        python::order(&a.0, &b.0).unwrap_or(std::cmp::Ordering::Equal)
                    });
                }
                self.mapping(&entries, self.is_flow(value))
            }
            Value::Text(text) if text.contains(OMIT) => Err(Error::undecided()),
            _ => {
                let is_key = context == Context::SimpleKey;
                Scalar::of(value)?.write(self.options.quoting, is_key, &mut self.out);
                Ok(())
            }
        }
    }

    /// Whether its text is unknown from its first character on.
    fn is_hole(&self, value: &Value) -> bool {
        match value {
            Value::Unknown(_) | Value::Proxy(_) => true,
            Value::Map(map) if map.rest.is_some() => true,
            _ if value.is_unordered() || self.is_repeated(value) => true,
            // Where a line of flow style is folded depends on the length of each member.
            Value::List(_) | Value::Map(_) if self.is_flow(value) => {
                members(value).any(|it| matches!(it, Value::Choice(_)) || self.is_hole(it))
            }
            _ => false,
        }
    }

    fn is_repeated(&self, value: &Value) -> bool {
        object_id(value).is_some_and(|id| self.occurrences.get(&id) > Some(&1))
    }

    fn is_flow(&self, collection: &Value) -> bool {
        let is_collection = |it: &Value| matches!(it, Value::List(_) | Value::Map(_));
        let is_best = || self.options.quoting.is_none() && !members(collection).any(is_collection);
        members(collection).next().is_none() || self.options.flow.unwrap_or_else(is_best)
    }

    fn choice(&mut self, choice: &Value, context: Context) -> Result<()> {
        let is_scalar = |it: &Value| !matches!(it, Value::List(_) | Value::Map(_));
        // The space before a scalar is known text. A collection may start on the next line.
        if members(choice).all(is_scalar) {
            self.out.space();
        }
        let texts = self.evaluator.each(choice, |option| {
            let (out, masks) = (self.out.continuation(), Masks::default());
            let mut inner = Emitter { out, masks, ..*self };
            inner.node(option.require_defined()?, context)?;
            inner.masks.unmask(&inner.out.text, self.evaluator)
        })?;
        self.out.indicator(&self.masks.mask(texts)?.to_string(), false);
        Ok(())
    }

    fn sequence(&mut self, items: &[Value], is_flow: bool, context: Context) -> Result<()> {
        let outer = match is_flow {
            true => self.out.open_flow("["),
            // A list that is a mapping's value is not indented.
            false => self.out.open_block(context == Context::Mapping && !self.out.is_in_margin),
        };
        for (index, item) in items.iter().enumerate() {
            self.out.start_member(index);
            if !is_flow {
                self.out.block_indicator("-");
            }
            self.node(item, Context::Sequence)?;
        }
        self.out.close(outer, is_flow.then_some("]"));
        Ok(())
    }

    fn mapping(&mut self, entries: &[(Value, &Value)], is_flow: bool) -> Result<()> {
        let outer = if is_flow { self.out.open_flow("{") } else { self.out.open_block(false) };
        for (index, (key, value)) in entries.iter().enumerate() {
            self.out.start_member(index);
            if Scalar::of(key)?.is_simple_key() {
                self.node(key, Context::SimpleKey)?;
                self.out.indicator(":", false);
            } else {
                self.out.block_indicator("?");
                self.node(key, Context::Mapping)?;
                self.out.start_member(0);
                self.out.block_indicator(":");
            }
            self.node(value, Context::Mapping)?;
        }
        self.out.close(outer, is_flow.then_some("}"));
        Ok(())
    }
}

fn members(value: &Value) -> Box<dyn Iterator<Item = &Value> + '_> {
    match value {
        Value::List(items) => Box::new(items.iter()),
        Value::Map(map) => Box::new(map.values()),
        Value::Choice(options) => Box::new(options.iter().map(|option| &option.1)),
        _ => Box::new(std::iter::empty()),
    }
}

/// Equal for values that may be one object in Python, if it is of a kind that can get an alias.
fn object_id(value: &Value) -> Option<u64> {
    match value {
        Value::List(_) | Value::Map(_) => Some(value.address().addr() as u64),
        Value::Date(_) => Some(value.fingerprint()),
        _ => None,
    }
}

fn count_objects(value: &Value, counts: &mut FxHashMap<u64, usize>) {
    let count = object_id(value).map(|id| *counts.entry(id).and_modify(|it| *it += 1).or_insert(1));
    if count.is_none_or(|count| count == 1) {
        members(value).for_each(|member| count_objects(member, counts));
    }
}
