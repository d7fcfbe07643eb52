//! Walks expressions.

use std::cell::RefCell;
use std::rc::Rc;

use flushline_guard::Guard;

use super::statement::Render;
use super::{Input, Parsing};
use crate::ast::{Argument, Comparison, Expr};
use crate::containers::Sequence;
use crate::{Args, Error, ErrorKind, Plugin, Result, Unknown, Value, filters, methods, operators};

impl Render<'_> {
    /// The value of an expression, with nothing left to render.
    pub(super) fn value(&mut self, expr: &Expr) -> Result<Value> {
        let value = self.reference(expr)?;
        Ok(self.after_untraced_changes(self.evaluator.settle_operand(&value)?))
    }

    pub(super) fn condition(&mut self, expr: &Expr) -> Result<Guard> {
        let value = self.value(expr)?;
        self.holds(&value)
    }

    fn holds(&self, value: &Value) -> Result<Guard> {
        let (logic, truth) = (self.evaluator.logic, self.evaluator.truth(value)?);
        if let Some(document) = self.evaluator.document {
            return Ok(document.pick(truth).into());
        }
        let possible = |guard| self.evaluator.is_possible(guard);
        Ok(match (possible(truth), possible(logic.not(truth))) {
            (true, true) => truth,
            (holds, _) => holds.into(),
        })
    }

    /// The value of an expression, which may be a cell or have members yet to be rendered.
    pub(super) fn reference(&mut self, expr: &Expr) -> Result<Value> {
        self.evaluator.tracking_origin(expr, || self.evaluate(expr))
    }

    fn evaluate(&mut self, expr: &Expr) -> Result<Value> {
        let evaluator = self.evaluator;
        let result = evaluator.step(|| match expr {
            Expr::Constant(value) => Ok(value.clone()),
            Expr::Variable(name) => self.variable(name),
            Expr::List(items) => self.sequence(items, Sequence::List),
            Expr::Tuple(items) => self.sequence(items, Sequence::Tuple),
            Expr::Map(entries) => self.mapping(entries),
            Expr::Attribute(target, name) => evaluator.attribute(&self.reference(target)?, name),
            Expr::Item(target, key) => {
                evaluator.subscript(&self.reference(target)?, &self.value(key)?)
            }
            Expr::Slice(target, bounds) => {
                let parts = std::iter::once(&**target).chain(bounds.iter());
                evaluator
                    .slice(&Args::new(parts.map(|it| self.value(it)).collect::<Result<Vec<_>>>()?))
            }
            Expr::Not(operand) => {
                Ok(evaluator.boolean(evaluator.logic.not(self.condition(operand)?)))
            }
            Expr::And(left, right) => self.short_circuit(left, true, right),
            Expr::Or(left, right) => self.short_circuit(left, false, right),
            Expr::Binary(left, operator, right) => {
                operators::apply(evaluator, &self.value(left)?, *operator, &self.value(right)?)
            }
            Expr::Compare(first, links) => self.chain(first, links),
            Expr::If { test, then, otherwise } => {
                let guard = self.condition(test)?;
                self.branch(guard, |this, holds| {
                    this.reference(if holds { then } else { otherwise })
                })
            }
            Expr::Filter(name, arguments) => self.filter(name, arguments),
            Expr::Test(name, arguments) => evaluator.test(name, &self.settled(arguments)?),
            Expr::Call(callee, arguments) => self.call(callee, arguments),
        });
        // Whatever uses a text is likely to scan, hash or copy it.
        if let Ok(text @ Value::Text(_)) = &result {
            evaluator.spend_on(&[text])?;
        }
        match (evaluator.document, result) {
            // The rest of a document still renders if one expression is undecided.
            (Some(document), Err(error)) if error.kind == ErrorKind::Undecided => {
                Ok(document.unknown_here())
            }
            (_, Err(error)) if error.kind == ErrorKind::Undecided && self.file.is_some() => {
                let mut names = Vec::new();
                expr.collect_names(&mut names);
                Ok(self.unfollowed(expr, &names))
            }
            (_, result) => result,
        }
    }

    /// Takes one side of a decided guard, or both sides of an undecided one.
    pub(super) fn branch(
        &mut self,
        guard: Guard,
        mut side: impl FnMut(&mut Self, bool) -> Result<Value>,
    ) -> Result<Value> {
        if guard.is_decided() {
            return side(self, guard.is_always());
        }
        let (logic, outer) = (self.evaluator.logic, self.path);
        let mut results = Vec::with_capacity(2);
        for (guard, holds) in [(guard, true), (logic.not(guard), false)] {
            self.path = logic.and(outer, guard);
            let result = side(self, holds);
            self.path = outer;
            match result {
                // Trying the other side too would double the work at each level of a cycle.
                Err(error) if error.kind == ErrorKind::Limit => return Err(error),
                result => results.push((guard, result)),
            }
        }
        self.evaluator.gather(results)
    }

    /// `and` and `or`, which give one of their operands.
    fn short_circuit(&mut self, left: &Expr, goes_on_if: bool, right: &Expr) -> Result<Value> {
        let left = self.value(left)?;
        let guard = self.holds(&left)?;
        self.branch(guard, |this, holds| match holds == goes_on_if {
            true => this.reference(right),
            false if left.is_undefined() => Ok(left.clone()),
            false => this.evaluator.defined(&left),
        })
    }

    fn chain(&mut self, first: &Expr, links: &[(Comparison, Expr)]) -> Result<Value> {
        let evaluator = self.evaluator;
        if let (Expr::Variable(name), [(how, right)]) = (first, links)
            && evaluator.scope.compares_variable(name)
            && self.local(name).is_none()
        {
            return self.compare_variable(name, *how, right);
        }
        let mut left = self.value(first)?;
        let mut all = Guard::ALWAYS;
        for (comparison, right) in links {
            let right = match (comparison, self.reference(right)?) {
                (Comparison::In | Comparison::NotIn, range @ Value::Range(_)) => range,
                (_, other) => evaluator.settle(&other)?,
            };
            let result = evaluator.compare(&left, *comparison, &right)?;
            if links.len() == 1 {
                return Ok(result);
            }
            all = evaluator.logic.and(all, evaluator.truth(&result)?);
            if all.is_never() {
                break;
            }
            left = right;
        }
        Ok(evaluator.boolean(all))
    }

    /// Lets the scope answer a comparison without handing out the variable's value.
    fn compare_variable(&mut self, name: &Rc<str>, how: Comparison, right: &Expr) -> Result<Value> {
        let (evaluator, right) = (self.evaluator, self.value(right)?);
        let is_plain = match how {
            Comparison::Equal | Comparison::NotEqual => right.as_text().is_some(),
            Comparison::In | Comparison::NotIn => {
                matches!(right, Value::List(_)) && right.is_known() && !right.holds().undefined
            }
            _ => false,
        };
        if is_plain && let Some(found) = evaluator.scope.is_variable_among(name, &right) {
            evaluator.depends_on(Input::Untracked);
            return Ok((found == matches!(how, Comparison::Equal | Comparison::In)).into());
        }
        evaluator.compare(&evaluator.settle(&self.variable(name)?)?, how, &right)
    }

    fn filter(&mut self, name: &str, arguments: &[Argument]) -> Result<Value> {
        let evaluator = self.evaluator;
        let mut args = self.arguments(arguments)?;
        if let Value::Range(range) = args.input() {
            match evaluator.scope.plugin_name(name) {
                "random" if range.len() > 0 => {
                    self.settle_all_after(1, &mut args)?;
                    return Ok(evaluator.drawn("random", &args, args.given(3, "seed")));
                }
                name if args.all().len() == 1 => {
                    if let Some(result) = range.filter(name) {
                        return Ok(result);
                    }
                }
                _ => {}
            }
        }
        self.settle_all(&mut args)?;
        evaluator.filter(name, &args)
    }

    fn sequence(&mut self, items: &[Expr], kind: Sequence) -> Result<Value> {
        let items = items.iter().map(|item| self.reference(item)).collect::<Result<_>>()?;
        self.changeable(Value::sequence(items, kind).within_limits()?)
    }

    fn mapping(&mut self, entries: &[(Expr, Expr)]) -> Result<Value> {
        let keys = entries.iter().map(|entry| self.value(&entry.0)).collect::<Result<Vec<_>>>()?;
        let values = entries.iter().map(|it| self.reference(&it.1)).collect::<Result<Vec<_>>>()?;
        let map = self.evaluator.each_way(&Args::new(keys), &|keys| {
            if !keys.positional.iter().all(Value::is_known) {
                let all = Value::list(keys.positional.iter().chain(&values).cloned());
                return Ok(Unknown::opaque(&self.evaluator.settle(&all)?).into());
            }
            let keys = keys.positional.iter().map(Value::to_key).collect::<Result<Vec<_>>>()?;
            Value::map(keys.into_iter().zip(values.iter().cloned())).within_limits()
        })?;
        self.changeable(map)
    }

    /// In a template that changes containers in place, puts each container into a cell of its own.
    pub(super) fn changeable(&self, value: Value) -> Result<Value> {
        if !self.mutates || !matches!(value, Value::List(_) | Value::Map(_)) {
            return Ok(value);
        }
        self.evaluator.spend(1)?;
        self.evaluator.spend_on(&[&value])?;
        let members = value.map_members(|member| self.changeable(member.clone()))?;
        Ok(Value::Cell(Rc::new(RefCell::new(members))))
    }

    fn arguments(&mut self, arguments: &[Argument]) -> Result<Args> {
        let mut args = Args::default();
        for argument in arguments {
            match argument {
                Argument::Positional(expr) => args.positional.push(self.reference(expr)?),
                Argument::Named(name, expr) => {
                    args.named.push((name.clone(), self.reference(expr)?))
                }
                Argument::Spread(expr) => {
                    let list = self.evaluator.by_position(&self.value(expr)?)?;
                    args.positional.extend(self.evaluator.items(&list)?);
                }
                Argument::SpreadNamed(expr) => {
                    for (key, value) in self.value(expr)?.closed_map()?.iter() {
                        args.named.push((key.to_value().text()?.into(), value.clone()));
                    }
                }
            }
        }
        Ok(args)
    }

    fn settled(&mut self, arguments: &[Argument]) -> Result<Args> {
        let mut args = self.arguments(arguments)?;
        self.settle_all(&mut args)?;
        Ok(args)
    }

    fn settle_all(&self, args: &mut Args) -> Result<()> {
        self.settle_all_after(0, args)
    }

    fn settle_all_after(&self, skipped: usize, args: &mut Args) -> Result<()> {
        args.all_mut()
            .skip(skipped)
            .try_for_each(|value| self.evaluator.settle_operand(value).map(|it| *value = it))
    }

    fn call(&mut self, callee: &Expr, arguments: &[Argument]) -> Result<Value> {
        if let Some(document) = self.evaluator.document {
            let args = self.arguments(arguments)?;
            return self.call_in_document(document, callee, args);
        }
        let args = self.arguments(arguments)?;
        if self.file.is_some()
            && let Some(result) = self.call_in_file(callee, &args)?
        {
            return Ok(result);
        }
        match callee {
            Expr::Attribute(target, name) => {
                let owner = self.reference(target)?;
                let is_copy = matches!(owner, Value::List(_) | Value::Map(_));
                let is_named =
                    matches!(**target, Expr::Variable(_) | Expr::Attribute(..) | Expr::Item(..));
                self.has_lost_change |= is_copy && is_named && methods::mutates(name);
                self.call_method(owner, name, args)
            }
            Expr::Variable(name) => {
                // A macro that is defined under an undecided `if` is called only where it exists.
                match self.local(name).map(|it| self.evaluator.defined(&it).unwrap_or(it)) {
                    Some(Value::Macro(definition)) => self.call_bound(&definition, &args),
                    Some(Value::Map(_)) if &**name == "loop" => self.repeat_again(args.input()),
                    Some(Value::Cell(joiner)) => self.call_joiner(&joiner),
                    Some(Value::Unknown(_) | Value::Choice(_) | Value::Method(_)) => {
                        Err(Error::undecided())
                    }
                    _ => self.call_function(name, args),
                }
            }
            _ => Err(Error::undecided()),
        }
    }

    pub(super) fn call_function(&mut self, name: &str, mut args: Args) -> Result<Value> {
        let evaluator = self.evaluator;
        self.settle_all(&mut args)?;
        self.has_namespace |= name == "namespace";
        let result = match filters::function(name) {
            Some(plugin) => {
                evaluator.apply(plugin, &args, &|it| evaluator.admit(Unknown::call(name, it)))
            }
            None => evaluator.call_scope(name, &args).unwrap_or_else(|| {
                evaluator.variable(name)?.require_defined()?;
                Ok(evaluator.admit(Unknown::call(name, &args)))
            }),
        };
        let result = self.changeable(result?)?;
        if let (Value::Cell(cell), "namespace" | "joiner") = (&result, name) {
            self.objects.insert(Rc::as_ptr(cell), cell.clone());
        }
        Ok(result)
    }

    pub(super) fn call_method(
        &mut self,
        target: Value,
        name: &Rc<str>,
        mut args: Args,
    ) -> Result<Value> {
        let evaluator = self.evaluator;
        // A special method such as `__setitem__` may change its owner.
        if name.starts_with("__") {
            return Err(Error::undecided());
        }
        if methods::mutates(name) {
            match (&target, evaluator.document) {
                (Value::Undefined(_), _) | (Value::Unknown(_), Some(_)) => {}
                _ => return self.mutate(&target, name, &args),
            }
        }
        // These hand out members, which must stay the cells that they are.
        if let (Value::Cell(cell), "items" | "values") = (&target, &**name)
            && matches!(&*cell.borrow(), Value::Map(it) if it.rest.is_none() || evaluator.document.is_some())
        {
            return methods::call(evaluator, name, &Args::new([cell.borrow().clone()]));
        }
        if &**name == "get" {
            return self.get(&target, args);
        }
        args.positional.insert(0, target);
        self.settle_all(&mut args)?;
        args.positional.insert(0, Value::Text(name.clone()));
        let dispatch = Plugin::anything(|evaluator, args| {
            methods::call(evaluator, args.input().text()?, &args.without_input())
        });
        evaluator.apply(dispatch, &args, &|args| {
            evaluator.admit(Unknown::applied(".", name, &args.without_input()))
        })
    }

    /// `mapping.get(key, default)`, which renders no more of the mapping than `mapping[key]` does.
    fn get(&self, target: &Value, args: Args) -> Result<Value> {
        let evaluator = self.evaluator;
        let key = evaluator.settle(args.required(0, "key")?)?;
        if !args.named.is_empty() && evaluator.dialect.parsing != Parsing::Never {
            return Err(Error::failed("get() takes no keyword arguments"));
        }
        evaluator.each(target, |target| {
            if target.is_undefined() && evaluator.dialect.strict_undefined {
                return Ok(target.clone());
            }
            if !matches!(
                target,
                Value::Map(_) | Value::Cell(_) | Value::Proxy(_) | Value::Unknown(_)
            ) {
                return Err(target.mismatch("a mapping"));
            }
            let found = evaluator.item(target, &key)?;
            let default = args.get(1, "default").cloned().unwrap_or(Value::None);
            evaluator.each(&found, |it| {
                Ok(evaluator.either(evaluator.definedness(it), it.clone(), default.clone()))
            })
        })
    }
}
