//! Walks statements, and holds the variables that a template sets.

use std::cell::RefCell;
use std::rc::Rc;

use flushline_guard::Guard;
use rustc_hash::FxHashMap;

use super::Evaluator;
use super::changes::Slot;
use super::file::{FileState, NO_CONTEXT, Output};
use crate::ast::{CAPTURED, Expr, ForLoop, Macro, Statement};
use crate::{Args, Error, Key, Result, Template, Value};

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
    /// How many of the frames belong to the top level of the template, which macros can see.
    pub(super) top_frames: usize,
    /// Private copies of the scope's containers, so that a change ends with the template.
    pub(super) copies: Frame,
    /// It is set if the template is a whole file.
    pub(super) file: Option<FileState<'e>>,
    /// How many loops over an unknown enclose the current statement.
    pub(super) unknown_loops: usize,
    /// The innermost loop if it is recursive, with its depth and the `unknown_loops` at its start.
    pub(super) recursion: Option<(Rc<ForLoop>, usize, usize)>,
    /// Each change inside a loop over an unknown, with what the container held before.
    pub(super) changes: Vec<(Slot, Value)>,
    /// Stands for all changes so far to containers that are themselves unknown.
    pub(super) untraced_changes: Option<Value>,
    /// It has changed a container of which it has only a copy, such as an item from a filter.
    pub(super) has_lost_change: bool,
    /// Its namespaces and joiners by address. Unlike lists and mappings, they are never copied.
    pub(super) objects: FxHashMap<*const RefCell<Value>, Rc<RefCell<Value>>>,
    /// The running macros, each with the `path` and the `unknown_loops` at its call.
    calls: Vec<(Rc<Vec<Statement>>, Guard, usize)>,
}

/// Prints into the list that it is given.
type Work<'w, 'e> = dyn FnMut(&mut Render<'e>, &mut Vec<Value>) -> Result<Flow> + 'w;
/// The same for the case of this number.
type Case<'w, 'e> = dyn FnMut(&mut Render<'e>, usize, &mut Vec<Value>) -> Result<Flow> + 'w;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Onward,
    Break,
    Continue,
    /// It breaks under the first guard, and continues under the second.
    Undecided([Guard; 2]),
}

impl Flow {
    /// When it breaks, and when it continues.
    pub(super) fn guards(self) -> [Guard; 2] {
        match self {
            Self::Undecided(guards) => guards,
            _ => [Self::Break, Self::Continue].map(|jump| (self == jump).into()),
        }
    }

    fn under(guards: [Guard; 2]) -> Self {
        match guards {
            [Guard::NEVER, Guard::NEVER] => Self::Onward,
            _ => Self::Undecided(guards),
        }
    }
}

impl<'e> Render<'e> {
    pub(super) fn new(evaluator: &'e Evaluator<'e>, mutates: bool) -> Self {
        Self { frames: vec![Frame::default()], ..Self::without_frames(evaluator, mutates) }
    }

    /// For an expression, which sets nothing.
    fn without_frames(evaluator: &'e Evaluator<'e>, mutates: bool) -> Self {
        Self {
            evaluator,
            path: Guard::ALWAYS,
            mutates,
            has_namespace: false,
            frames: Vec::new(),
            top_frames: 1,
            copies: Frame::default(),
            file: None,
            unknown_loops: 0,
            recursion: None,
            changes: Vec::new(),
            untraced_changes: None,
            has_lost_change: false,
            objects: FxHashMap::default(),
            calls: Vec::new(),
        }
    }

    pub(super) fn run(evaluator: &'e Evaluator<'e>, template: &Template) -> Result<Value> {
        let parsed = template.parsed()?;
        evaluator.check_before_rendering(template)?;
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
        if self.file.is_some() && self.local(NO_CONTEXT).is_some() {
            let own = self.frames.iter().rev().find_map(|frame| frame.get(name));
            return Ok(own.cloned().unwrap_or_else(|| Value::undefined(name)));
        }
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

    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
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
        let mut place = None;
        for (index, statement) in statements.iter().enumerate() {
            if let (Statement::At(here), Some(_)) = (statement, &self.file) {
                place = Some(here);
            }
            match (self.statement(statement, output), place) {
                (Ok(Flow::Onward), _) => {}
                (Ok(Flow::Undecided(jumps)), _) => {
                    return self.unless_jumped(jumps, &statements[index + 1..], output);
                }
                (Err(error), Some(place)) => return Err(error.at(place)),
                (other, _) => return other,
            }
        }
        Ok(Flow::Onward)
    }

    /// Runs the rest of a loop's body in the cases that have not left it.
    fn unless_jumped(
        &mut self,
        jumps: [Guard; 2],
        rest: &[Statement],
        output: &mut Vec<Value>,
    ) -> Result<Flow> {
        let logic = self.evaluator.logic;
        let goes_on = logic.not(logic.any(jumps));
        let later = self.only_if(goes_on, output, &mut |this, output| this.body(rest, output))?;
        Ok(Flow::under([0, 1].map(|kind| logic.or(jumps[kind], later.guards()[kind]))))
    }

    fn statement(&mut self, statement: &Statement, output: &mut Vec<Value>) -> Result<Flow> {
        if let Some(document) = self.evaluator.document
            && let Some(flow) = self.in_document(document, statement)?
        {
            return Ok(flow);
        }
        if self.file.is_some()
            && let Some(flow) = self.in_file(statement, output)?
        {
            return Ok(flow);
        }
        match statement {
            Statement::Text(text) => output.push(Value::Text(text.clone())),
            Statement::Print(expr) => {
                let value = self.value(expr)?;
                self.note_risks(&value);
                output.push(value);
            }
            Statement::If { test, then, otherwise } => {
                let guard = self.condition(test)?;
                if guard.is_decided() {
                    return self.body(if guard.is_always() { then } else { otherwise }, output);
                }
                return self.first_of(&[guard], output, &mut |this, case, output| {
                    this.body(if case == 0 { then } else { otherwise }, output)
                });
            }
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
            | Statement::Extends(_)
            | Statement::Block { .. }
            | Statement::Refused(_) => return Err(Error::undecided()),
        }
        Ok(Flow::Onward)
    }

    pub(super) fn only_if(
        &mut self,
        guard: Guard,
        output: &mut Vec<Value>,
        work: &mut Work<'_, 'e>,
    ) -> Result<Flow> {
        self.first_of(&[guard], output, &mut |this, case, output| match case {
            0 => work(this, output),
            _ => Ok(Flow::Onward),
        })
    }

    /// Runs the case of the first guard that holds, or else the case after the last.
    pub(super) fn first_of(
        &mut self,
        guards: &[Guard],
        output: &mut Vec<Value>,
        run: &mut Case<'_, 'e>,
    ) -> Result<Flow> {
        let Some((&guard, rest)) = guards.split_first() else { return run(self, 0, output) };
        let mut side = |this: &mut Self, case, output: &mut Vec<Value>| match (case, rest) {
            (0, _) | (_, []) => run(this, case, output),
            _ => this.first_of(rest, output, &mut |this, case, output| run(this, case + 1, output)),
        };
        match guard {
            Guard::ALWAYS => side(self, 0, output),
            Guard::NEVER => side(self, 1, output),
            _ => self.both_ways(guard, output, &mut side),
        }
    }

    /// Runs case 0 under the guard and case 1 elsewhere. What they print and set becomes a choice.
    fn both_ways(
        &mut self,
        guard: Guard,
        output: &mut Vec<Value>,
        run: &mut Case<'_, 'e>,
    ) -> Result<Flow> {
        let logic = self.evaluator.logic;
        let mut assigned = [Frame::default(), Frame::default()];
        let (mut silent, mut jumps, top_frames) = (true, [Guard::NEVER; 2], self.top_frames);
        // An `if` has no scope of its own in Jinja, so at the top level its frame counts as that.
        self.top_frames += usize::from(self.frames.len() == top_frames);
        let printed = self.branch(guard, |this, holds| {
            this.scoped(|this| {
                let mut output = Vec::new();
                let own = run(this, usize::from(!holds), &mut output)?.guards();
                let side = if holds { guard } else { logic.not(guard) };
                jumps = [0, 1].map(|kind| logic.or(jumps[kind], logic.and(side, own[kind])));
                assigned[usize::from(holds)] = this.frames.last().cloned().unwrap_or_default();
                silent &= output.is_empty();
                this.evaluator.printed(this.gathered(output)?)
            })
        });
        self.top_frames = top_frames;
        let printed = printed?;
        self.note_risks(&printed);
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
        output.extend((!silent).then_some(printed));
        Ok(Flow::under(jumps))
    }

    pub(super) fn assign(&mut self, target: &Expr, value: Value) -> Result<()> {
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
                self.change(&Slot::attribute(&cell, name), value)?;
            }
            _ => return Err(Error::failed("this cannot be assigned to")),
        }
        Ok(())
    }

    pub(super) fn text_of(&mut self, body: &[Statement]) -> Result<Value> {
        let mut output = Vec::new();
        if let Some(document) = self.evaluator.document {
            let evaluator = self.evaluator;
            return document
                .capture(evaluator, || self.scoped(|it| it.body(body, &mut output)).map(drop));
        }
        // A template that has a parent prints nothing, but it can still capture text.
        let parent = self.file.as_mut().and_then(|file| file.inheritance.parent.take());
        let flow = self.scoped(|this| this.body(body, &mut output));
        if let Some(file) = &mut self.file {
            file.inheritance.parent = parent;
        }
        flow?;
        let (evaluator, output) = (self.evaluator, self.gathered(output)?);
        let is_text = self.file.as_ref().is_some_and(|file| file.output == Output::Text);
        match is_text && !evaluator.dialect.lazy_containers {
            true => evaluator.each(&evaluator.printed(output)?, |value| {
                evaluator.text_with_holes(std::slice::from_ref(value))
            }),
            false => evaluator.captured(output),
        }
    }

    pub(super) fn call_macro(&mut self, definition: &Macro, args: &Args) -> Result<Value> {
        if let Some(result) = self.endless_call(definition, args)? {
            return Ok(result);
        }
        let lent = match self.evaluator.dialect.lazy_containers {
            true => self.lend(args.all())?,
            false => Vec::new(),
        };
        self.calls.push((definition.body.clone(), self.path, self.unknown_loops));
        // A macro sees the template's variables, but not those of the loops around its caller.
        let callers = self.frames.split_off(self.top_frames.min(self.frames.len()));
        let result = self.scoped(|this| {
            if let Some(caller) = args.keyword("caller") {
                this.set("caller".into(), caller.clone());
            }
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
            this.evaluator.as_template(|| this.text_of(&definition.body))
        });
        self.frames.extend(callers);
        self.calls.pop();
        self.take_back(lent)?;
        result
    }

    /// A hole for a macro that calls itself on an unknown under an undecided condition. Following
    /// it would never end.
    fn endless_call(&mut self, definition: &Macro, args: &Args) -> Result<Option<Value>> {
        let outer = self.calls.iter().rfind(|call| Rc::ptr_eq(&call.0, &definition.body));
        let is_undecided = outer.is_some_and(|it| (it.1, it.2) != (self.path, self.unknown_loops));
        let has_unknown = || args.all().iter().any(|value| matches!(value, Value::Unknown(_)));
        if self.evaluator.document.is_some() || !is_undecided || !has_unknown() {
            return Ok(None);
        }
        let values = self.evaluator.settle(&Value::list(args.all().into_iter().cloned()))?;
        Ok(Some(self.unfollowed((definition, args.signature(""), values), &definition.names)))
    }
}
