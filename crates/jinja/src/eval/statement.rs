//! Walks statements, and holds the variables that a template sets.

use std::rc::Rc;

use flushline_guard::Guard;
use rustc_hash::FxHashMap;

use super::Evaluator;
use crate::ast::{CAPTURED, Expr, ForLoop, Macro, Statement};
use crate::parse::Parsed;
use crate::{Args, Error, Key, Result, Template, Unknown, Value};

pub(super) type Frame = FxHashMap<Rc<str>, Value>;

/// One rendering of one template.
pub(super) struct Render<'e> {
    pub(super) evaluator: &'e Evaluator<'e>,
    /// The guard of the undecided branches that lead to the current statement.
    pub(super) path: Guard,
    pub(super) mutates: bool,
    /// Whether it has made a namespace, which is a mapping whose attributes can be set.
    pub(super) has_namespace: bool,
    pub(super) frames: Vec<Frame>,
    /// Private copies of the scope's containers, so that a change ends with the template.
    pub(super) copies: Frame,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Onward,
    Break,
    Continue,
}

impl<'e> Render<'e> {
    pub(super) fn new(evaluator: &'e Evaluator<'e>, mutates: bool) -> Self {
        Self { frames: vec![Frame::default()], ..Self::without_frames(evaluator, mutates) }
    }

    /// For an expression, which sets nothing.
    fn without_frames(evaluator: &'e Evaluator<'e>, mutates: bool) -> Self {
        let (frames, copies) = Default::default();
        Self { evaluator, path: Guard::ALWAYS, mutates, has_namespace: false, frames, copies }
    }

    pub(super) fn run(
        evaluator: &'e Evaluator<'e>,
        template: &Template,
        parsed: &Parsed,
    ) -> Result<Value> {
        if evaluator.dialect.checks_filters_first {
            parsed.filters.iter().try_for_each(|name| evaluator.find_filter(name).map(drop))?;
        }
        if evaluator.dialect.reads_variables_first && !parsed.binds_names {
            template.names().iter().try_for_each(|name| evaluator.check_variable(name))?;
        }
        // Before lazy containers, Ansible doubled such a backslash, which ends the string early.
        let is_misread = parsed.escapes_a_quote && !evaluator.dialect.lazy_containers;
        if is_misread || (parsed.needs_extensions && !evaluator.dialect.extensions) {
            return Err(Error::undecided());
        }
        if let (true, [Statement::Print(expr)]) = (template.is_expression(), parsed.body.as_slice())
        {
            return Self::without_frames(evaluator, parsed.mutates).value(expr);
        }
        let mut output = Vec::new();
        Self::new(evaluator, parsed.mutates).body(&parsed.body, &mut output)?;
        evaluator.finish(template, output)
    }

    pub(super) fn local(&self, name: &str) -> Option<Value> {
        self.frames.iter().rev().chain([&self.copies]).find_map(|frame| frame.get(name)).cloned()
    }

    pub(super) fn variable(&mut self, name: &Rc<str>) -> Result<Value> {
        if let Some(value) = self.local(name) {
            return Ok(value);
        }
        if !self.mutates {
            return self.evaluator.read(name);
        }
        let copy = self.changeable(self.evaluator.variable(name)?)?;
        self.copies.insert(name.clone(), copy.clone());
        Ok(copy)
    }

    pub(super) fn set(&mut self, name: Rc<str>, value: Value) {
        if let Some(frame) = self.frames.last_mut() {
            frame.insert(name, value);
        }
    }

    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.frames.push(Frame::default());
        let result = self.evaluator.step(|| work(self));
        self.frames.pop();
        result
    }

    pub(super) fn body(
        &mut self,
        statements: &[Statement],
        output: &mut Vec<Value>,
    ) -> Result<Flow> {
        for statement in statements {
            match self.statement(statement, output)? {
                Flow::Onward => {}
                jump => return Ok(jump),
            }
        }
        Ok(Flow::Onward)
    }

    fn statement(&mut self, statement: &Statement, output: &mut Vec<Value>) -> Result<Flow> {
        if let Some(document) = self.evaluator.document
            && let Some(flow) = self.in_document(document, statement)?
        {
            return Ok(flow);
        }
        match statement {
            Statement::Text(text) => output.push(Value::Text(text.clone())),
            Statement::Print(expr) => output.push(self.value(expr)?),
            Statement::If { test, then, otherwise } => match self.condition(test)? {
                Guard::ALWAYS => return self.body(then, output),
                Guard::NEVER => return self.body(otherwise, output),
                guard => output.extend(self.both_ways(guard, then, otherwise)?),
            },
            Statement::For(each) => self.repeat(each, output)?,
            Statement::Set { target, value } => {
                let value = self.reference(value)?;
                self.assign(target, self.changeable(value)?)?;
            }
            Statement::Capture(body) => {
                let text = self.text_of(body)?;
                self.set(CAPTURED.into(), text);
            }
            Statement::Scoped(body) => return self.scoped(|this| this.body(body, output)),
            Statement::Macro(it) => self.set(it.name.clone(), Value::Macro(it.clone())),
            Statement::Do(expr) => drop(self.reference(expr)?),
            Statement::Break => return Ok(Flow::Break),
            Statement::Continue => return Ok(Flow::Continue),
            Statement::Unsupported
            | Statement::At(_)
            | Statement::Import(_)
            | Statement::Caller(_)
            | Statement::Refused(_) => return Err(Error::undecided()),
        }
        Ok(Flow::Onward)
    }

    /// Runs both sides of an undecided `if`. What they print and set becomes a choice.
    fn both_ways(
        &mut self,
        guard: Guard,
        then: &[Statement],
        otherwise: &[Statement],
    ) -> Result<Option<Value>> {
        let mut assigned = [Frame::default(), Frame::default()];
        let mut silent = true;
        let printed = self.branch(guard, |this, holds| {
            this.scoped(|this| {
                let mut output = Vec::new();
                if this.body(if holds { then } else { otherwise }, &mut output)? != Flow::Onward {
                    return Err(Error::undecided());
                }
                assigned[usize::from(holds)] = this.frames.last().cloned().unwrap_or_default();
                silent &= output.is_empty();
                this.evaluator.printed(output)
            })
        })?;
        let mut names: Vec<_> = assigned.iter().flat_map(Frame::keys).cloned().collect();
        names.sort();
        names.dedup();
        for name in names {
            let [otherwise, then] = assigned.each_ref().map(|frame| match frame.get(&name) {
                Some(value) => Ok(value.clone()),
                None => self.variable(&name),
            });
            self.set(name, self.evaluator.either(guard, then?, otherwise?));
        }
        Ok((!silent).then_some(printed))
    }

    fn repeat(&mut self, each: &ForLoop, output: &mut Vec<Value>) -> Result<()> {
        let reference = self.reference(&each.items)?;
        let source = match &reference {
            Value::Cell(cell) => cell.borrow().clone(),
            other => self.evaluator.settle(other)?,
        };
        let length = |list: &Value| if let Value::List(list) = list { list.len() } else { 0 };
        let length_before = length(&source);
        let source = self.evaluator.whole(&self.evaluator.defined(&source)?)?;
        let source = self.evaluator.by_position(&source)?;
        let items = match self.evaluator.document {
            Some(document) => self.items_in_document(document, &source),
            None => self.evaluator.items(&source),
        };
        match items.and_then(|items| self.selected(each, items)) {
            Ok(items) if items.is_empty() => self.body(&each.otherwise, output).map(drop),
            Ok(items) => self.passes(each, &items, output).and_then(|()| match &reference {
                // Python would have gone on with the changed list.
                Value::Cell(cell)
                    if length(&cell.borrow()) != length_before
                        && self.evaluator.document.is_none() =>
                {
                    Err(Error::undecided())
                }
                _ => Ok(()),
            }),
            // With nothing to change in place, a loop that cannot be followed only prints.
            Err(error) if !error.is_certain() && !self.mutates => {
                self.evaluator.note(&error);
                let place = Value::from(std::ptr::from_ref(each).addr());
                output.push(Unknown::opaque(&Value::list([source, place])).into());
                Ok(())
            }
            Err(error) => Err(error),
        }
    }

    fn selected(&mut self, each: &ForLoop, items: Vec<Value>) -> Result<Vec<Value>> {
        let Some(filter) = &each.filter else { return Ok(items) };
        let mut selected = Vec::new();
        for item in items {
            let keep = self.scoped(|this| {
                this.assign(&each.target, item.clone())?;
                this.condition(filter)
            });
            match keep? {
                Guard::ALWAYS => selected.push(item),
                Guard::NEVER => {}
                _ => return Err(Error::undecided()),
            }
        }
        Ok(selected)
    }

    fn passes(&mut self, each: &ForLoop, items: &[Value], output: &mut Vec<Value>) -> Result<()> {
        let depth = [("depth", Value::Int(1)), ("depth0", Value::Int(0))];
        for (index, item) in items.iter().enumerate() {
            let flow = self.scoped(|this| {
                this.assign(&each.target, item.clone())?;
                this.set("loop".into(), loop_state(items, index, depth.clone()));
                this.body(&each.body, output)
            })?;
            if flow == Flow::Break {
                break;
            }
        }
        Ok(())
    }

    fn assign(&mut self, target: &Expr, value: Value) -> Result<()> {
        match target {
            Expr::Variable(name) if self.evaluator.document.is_some() => {
                self.set(name.clone(), self.changeable(value)?);
            }
            Expr::Variable(name) => self.set(name.clone(), value),
            Expr::List(targets) | Expr::Tuple(targets) => {
                let length = match &value {
                    Value::List(list) => Some(list.len()),
                    Value::Text(text) => Some(text.chars().count()),
                    _ => None,
                };
                if length.is_some_and(|length| length != targets.len()) {
                    return Err(Error::failed(format!(
                        "expected {} values to unpack",
                        targets.len()
                    )));
                }
                for (index, target) in targets.iter().enumerate() {
                    self.assign(target, self.evaluator.item(&value, &index.into())?)?;
                }
            }
            Expr::Attribute(owner, name) => {
                let may_be_namespace = self.has_namespace || self.evaluator.document.is_some();
                let (Value::Cell(cell), true) = (self.reference(owner)?, may_be_namespace) else {
                    return Err(Error::failed("only a namespace's attribute can be set"));
                };
                let mut entries = (**cell.borrow().closed_map()?).clone();
                let key = Key::Text(name.clone());
                let before = entries.get(&key).cloned().unwrap_or_else(|| Value::undefined(name));
                entries.insert(key, self.evaluator.either(self.path, value, before));
                cell.replace(Value::map(entries));
            }
            _ => return Err(Error::failed("this cannot be assigned to")),
        }
        Ok(())
    }

    fn text_of(&mut self, body: &[Statement]) -> Result<Value> {
        let mut output = Vec::new();
        if let Some(document) = self.evaluator.document {
            let evaluator = self.evaluator;
            return document
                .capture(evaluator, || self.scoped(|it| it.body(body, &mut output)).map(drop));
        }
        self.scoped(|this| this.body(body, &mut output))?;
        self.evaluator.captured(output)
    }

    pub(super) fn call_macro(&mut self, definition: &Macro, args: &Args) -> Result<Value> {
        // A macro sees the template's variables, but not those of the loops around its caller.
        let callers = self.frames.split_off(1);
        let result = self.scoped(|this| {
            let is_parameter = |name: &str| definition.parameters.iter().any(|it| *it.0 == *name);
            let named = args.named.iter().filter(|it| !is_parameter(&it.0) && &*it.0 != "caller");
            let kwargs = Value::map(named.map(|it| (Key::Text(it.0.clone()), it.1.clone())));
            this.set("kwargs".into(), this.changeable(kwargs)?);
            let varargs = args.from(definition.parameters.len()).iter().cloned();
            this.set("varargs".into(), Value::tuple(varargs));
            for (index, (name, default)) in definition.parameters.iter().enumerate() {
                let value = match (args.get(index, name), default) {
                    (Some(given), _) => given.clone(),
                    (None, Some(default)) => this.reference(default)?,
                    (None, None) => Value::undefined(name),
                };
                this.set(name.clone(), value);
            }
            this.text_of(&definition.body)
        });
        self.frames.extend(callers);
        result
    }
}

/// What the `loop` variable holds for one item, with any further entries.
pub fn loop_state<const N: usize>(
    items: &[Value],
    index: usize,
    more: [(&str, Value); N],
) -> Value {
    let length = items.len();
    let neighbours = [("previtem", index.checked_sub(1)), ("nextitem", Some(index + 1))];
    let neighbours =
        neighbours.into_iter().filter_map(|(name, at)| Some((name, items.get(at?)?.clone())));
    let counts = [
        ("index", Value::from(index + 1)),
        ("index0", index.into()),
        ("revindex", (length - index).into()),
        ("revindex0", (length - index - 1).into()),
        ("first", (index == 0).into()),
        ("last", (index + 1 == length).into()),
        ("length", length.into()),
    ];
    Value::map(counts.into_iter().chain(neighbours).chain(more))
}
