//! The evaluator: variables, deferred templates and the budget.

mod branch;
mod changes;
mod compare;
mod document;
mod expression;
mod file;
mod holes;
mod loops;
mod member;
mod memo;
mod order;
mod output;
mod result;
mod risks;
mod statement;
mod tracking;
mod unfollowed;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use flushline_guard::{Constant, Guard, Logic};
use rustc_hash::FxHashMap;

use crate::containers::Sequence;
use crate::unknown::Binding;
use crate::{Args, Error, ErrorKind, Plugin, Proxy, Result, Template, Unknown, Value, python};
pub(crate) use changes::JOINER;
pub use document::{Document, DocumentState, Library, PRINTED, Place};
pub use file::{Loader, Output};
pub use holes::Masks;
pub(crate) use holes::{parts_of, with_options};
pub use loops::loop_state;
pub use memo::Memo;
use memo::{Input, Stamp};
pub use result::Parsing;
pub use risks::Risks;
use statement::Render;

/// The expressions and loop passes that one evaluator may work through.
const FUEL: u32 = 2_000_000;
/// Copying or comparing this many values costs about as much as evaluating one expression.
const PARTS_PER_STEP: usize = 32;
/// How deep expressions, macros and variables that refer to variables may nest in all.
const MAX_DEPTH: u32 = 400;
/// Each nested template takes as much stack as this many levels of an expression.
const LEVELS_PER_TEMPLATE: u32 = 5;

/// A smaller container is not cached in the [`Memo`]. Its members still are.
const MIN_REMEMBERED_WEIGHT: usize = 8;

/// What an engine supplies to templates.
pub trait Scope {
    /// A variable as it was written, or [`Value::undefined`].
    fn variable(&self, name: &str, evaluator: &Evaluator<'_>) -> Result<Value>;

    /// The name of a filter or test without a redundant prefix such as `ansible.builtin.`.
    fn plugin_name<'n>(&self, name: &'n str) -> &'n str;

    /// The engine's filter of this name. It comes before Jinja's own.
    fn filter(&self, name: &str) -> Option<Plugin>;

    fn test(&self, name: &str) -> Option<Plugin>;

    /// Whether the real engine may have a filter or test that we do not implement.
    fn may_have_plugin(&self, name: &str) -> bool;

    /// Calls one of the engine's functions, if it has one of this name.
    fn call(&self, name: &str, args: &Args, evaluator: &Evaluator<'_>) -> Option<Result<Value>>;

    fn member(&self, proxy: &Proxy, key: &Value, evaluator: &Evaluator<'_>) -> Result<Value>;

    /// The engine's normal form of `item in container`, if that test has several spellings.
    fn contains(
        &self,
        container: &Unknown,
        item: &Value,
        evaluator: &Evaluator<'_>,
    ) -> Option<Guard>;

    /// Whether a variable equals this text, or is in this list, if the engine can say so without
    /// handing out the variable's value.
    fn is_variable_among(&self, _name: &str, _values: &Value) -> Option<bool> {
        None
    }

    /// Whether [`is_variable_among`](Self::is_variable_among) may have an answer for this variable.
    fn compares_variable(&self, _name: &str) -> bool {
        false
    }

    fn memo(&self) -> &Memo;

    /// Identifies the base variables of this scope. Scopes with the same ground give a steady name
    /// the same value, until [`Memo::doubt`] invalidates it. An implementation must invalidate here
    /// the names that it overrides.
    fn ground(&self) -> Option<u64> {
        None
    }

    /// Whether the name has its value from the ground, in all cases.
    fn is_steady(&self, _name: &str) -> bool {
        false
    }

    /// The proxy as a mapping, for iteration and filters.
    fn whole(&self, proxy: &Proxy, evaluator: &Evaluator<'_>) -> Result<Value>;
}

/// How an engine's templating departs from plain Jinja.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    /// A template that prints one value gives that value. Otherwise it gives text.
    pub native_types: bool,
    /// Without native types, only a list, a mapping, `True` and `False` are parsed.
    pub parsing: Parsing,
    /// `ansible.builtin.to_json` keeps its text from being parsed, as `to_json` does.
    pub qualified_text_filters: bool,
    /// A filter that does not exist is an error even in a branch that is not taken.
    pub checks_filters_first: bool,
    /// A variable that cannot be rendered is an error even in a branch that is not taken.
    pub reads_variables_first: bool,
    /// `do`, `break` and `continue` are known to be enabled.
    pub extensions: bool,
    /// The members of a variable are rendered separately, so an error affects only one.
    pub lazy_containers: bool,
    /// A variable that refers to an undefined one is undefined rather than an error.
    pub indirect_undefined: bool,
    /// Type tests and `list` reject undefined values, and `default` keeps a missing `else`.
    pub strict_undefined: bool,
    /// An included file may get copies of the lists and mappings that its includer has set.
    pub copies_context: bool,
}

impl Dialect {
    /// Jinja with no departures.
    pub const PLAIN: Self = Self {
        native_types: true,
        parsing: Parsing::Never,
        qualified_text_filters: false,
        checks_filters_first: false,
        reads_variables_first: false,
        extensions: true,
        lazy_containers: false,
        indirect_undefined: false,
        strict_undefined: false,
        copies_context: false,
    };
}

/// A template and its value, which is `None` while it renders. Keeping it reserves its address.
type Rendered = (Rc<Template>, Option<Known>);

/// A value with the inputs that it depends on.
type Known = (Value, Input);

/// Evaluates templates against one unchanging set of variables.
pub struct Evaluator<'a> {
    scope: &'a dyn Scope,
    document: Option<&'a DocumentState<'a>>,
    pub logic: &'a Logic,
    pub dialect: Dialect,
    /// The evaluator ignores the cases in which this guard is false.
    care: Cell<Guard>,
    variables: RefCell<FxHashMap<Rc<str>, Known>>,
    rendered: RefCell<FxHashMap<*const Template, Rendered>>,
    /// The variables that are being read, the outermost first.
    reading: RefCell<Vec<Rc<str>>>,
    fuel: Cell<u32>,
    depth: Cell<u32>,
    limit_hit: RefCell<Option<Rc<str>>>,
    /// The inputs of the current rendering so far.
    pending: RefCell<Vec<Input>>,
    /// How many pieces of work are being tracked.
    tracked: Cell<u32>,
    has_lost_track: Cell<bool>,
    first_stamp: OnceCell<Stamp>,
    /// The results of the sub-expressions of each expression that is being evaluated.
    operands: RefCell<Vec<Value>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(scope: &'a dyn Scope, logic: &'a Logic, dialect: Dialect, care: Guard) -> Self {
        Self {
            scope,
            document: None,
            logic,
            dialect,
            care: Cell::new(care),
            variables: RefCell::default(),
            rendered: RefCell::default(),
            reading: RefCell::default(),
            fuel: Cell::new(FUEL),
            depth: Cell::new(0),
            limit_hit: RefCell::default(),
            pending: RefCell::default(),
            tracked: Cell::new(0),
            has_lost_track: Cell::new(false),
            first_stamp: OnceCell::new(),
            operands: RefCell::default(),
        }
    }

    /// An evaluator for other variables that draws on this one's budget.
    pub fn nested<T>(&self, scope: &dyn Scope, work: impl FnOnce(&Evaluator<'_>) -> T) -> T {
        let inner = Evaluator::new(scope, self.logic, self.dialect, self.care());
        inner.fuel.set(self.fuel.get());
        inner.depth.set(self.depth.get());
        let result = work(&inner);
        self.fuel.set(inner.fuel.get());
        if let Some(limit) = inner.limit_hit() {
            self.limit_hit.replace(Some(limit));
        }
        result
    }

    pub fn care(&self) -> Guard {
        self.care.get()
    }

    /// Narrows the `care` guard to the cases in which `guard` also holds.
    pub fn narrow(&self, guard: Guard) {
        self.care.set(self.logic.and(self.care(), guard));
    }

    /// Like [`narrow`](Self::narrow), for a guard that is known to imply the `care` guard.
    pub fn focus_on(&self, guard: Guard) {
        self.care.set(guard);
    }

    /// Whether `guard` is compatible with the `care` guard.
    fn is_possible(&self, guard: Guard) -> bool {
        let answer = self.logic.compatible(guard, self.care());
        if !guard.is_decided() {
            self.depends_on(Input::Possible(guard, answer));
        }
        answer
    }

    /// The steps that it has worked through.
    pub fn steps_taken(&self) -> u32 {
        FUEL - self.fuel.get()
    }

    /// The limit, if one turned a value into an unknown.
    pub fn limit_hit(&self) -> Option<Rc<str>> {
        self.limit_hit.borrow().clone()
    }

    /// Renders a template, or evaluates an expression. The result is never undefined.
    pub fn render(&self, template: &Template) -> Result<Value> {
        let value = self.run(template)?;
        self.defined(&value)
    }

    /// Renders every template inside a value, for a task. No part of the result is undefined.
    pub fn resolve(&self, value: &Value) -> Result<Value> {
        self.for_task(&self.resolve_keeping_types(value)?)
    }

    /// Like [`Evaluator::resolve`], but tuples and ranges stay what they are.
    pub fn resolve_keeping_types(&self, value: &Value) -> Result<Value> {
        let resolved = match value {
            Value::Template(template) => self.render(template)?,
            Value::List(_) | Value::Map(_) if value.is_deferred() => {
                value.map_members(|member| self.resolve_keeping_types(member))?
            }
            _ => self.defined(&self.settle(value)?)?,
        };
        resolved.require_defined()?;
        Ok(resolved)
    }

    /// Renders every template inside a value. One that needs an undefined value becomes undefined.
    pub fn resolve_leniently(&self, value: &Value) -> Result<Value> {
        match value {
            Value::List(_) | Value::Map(_) => value.map_members(|it| self.resolve_leniently(it)),
            _ => defer_undefined(self.settle(value), true),
        }
    }

    /// A variable's value, fully rendered. It may be undefined.
    pub fn variable(&self, name: &str) -> Result<Value> {
        self.settle(&self.read(&name.into())?)
    }

    /// A variable's value, if a template has read it.
    pub fn already_read(&self, name: &str) -> Option<Value> {
        self.variables.borrow().get(name).map(|known| self.prune(known.0.clone()))
    }

    /// A variable's value. With lazy containers its members may still be templates.
    fn read(&self, name: &Rc<str>) -> Result<Value> {
        if let Some(known) = self.variables.borrow().get(name) {
            return Ok(self.reuse(known));
        }
        let (value, input) = self.tracking(|| self.read_afresh(name));
        self.variables.borrow_mut().insert(name.clone(), (value.clone()?, input));
        value
    }

    /// Fails if the variable is certain to fail when it is read.
    fn check_variable(&self, name: &Rc<str>) -> Result<()> {
        if self.scope.compares_variable(name) || !self.as_written(name)?.is_deferred() {
            return Ok(());
        }
        match self.read(name) {
            Err(error) if error.is_certain() => Err(error),
            _ => Ok(()),
        }
    }

    fn read_afresh(&self, name: &Rc<str>) -> Result<Value> {
        let written = self.as_written(name)?;
        let depth = self.reading.borrow().len();
        self.reading.borrow_mut().extend(written.is_deferred().then(|| name.clone()));
        let rendered = self.each(&written, |option| match self.dialect.lazy_containers {
            true => self.force(option),
            false => self.settle(option),
        });
        self.reading.borrow_mut().truncate(depth);
        match rendered {
            Err(error) if error.kind == ErrorKind::Undefined && self.dialect.indirect_undefined => {
                Ok(Value::Undefined(error.into()))
            }
            other => Ok(self.named(self.blur_if_complex(other?), name)),
        }
    }

    fn reuse(&self, (value, input): &Known) -> Value {
        self.depends_on(input.clone());
        self.prune(value.clone())
    }

    fn call_scope(&self, name: &str, args: &Args) -> Option<Result<Value>> {
        let answer = self.ask(|| self.scope.call(name, args, self))?;
        let input = |result| Input::Call(Rc::new((name.into(), args.clone(), result)));
        self.depends_on(answer.clone().map_or(Input::Untracked, input));
        Some(answer)
    }

    fn scope_contains(&self, container: &Rc<Unknown>, item: &Value) -> Option<Guard> {
        let answer = self.ask(|| self.scope.contains(container, item, self));
        self.depends_on(Input::Contains(container.clone(), item.clone(), answer));
        answer
    }

    /// Gives a variable's name to a value that would not read well in a label.
    fn named(&self, value: Value, name: &str) -> Value {
        if let Some(slot) = value.name_slot() {
            slot.get_or_init(|| name.into());
        }
        match value {
            Value::Unknown(unknown) if unknown.vague => {
                self.admit(unknown.relabelled(name.to_owned(), Binding::Primary))
            }
            Value::Unknown(unknown) => self.forced(&unknown).unwrap_or(Value::Unknown(unknown)),
            other => other,
        }
    }

    /// The unknown as a value, or the constant that the scenario's premises give it.
    pub fn admit(&self, unknown: Unknown) -> Value {
        self.forced(&unknown).unwrap_or_else(|| unknown.into())
    }

    /// The unknown as a value that is another in each run. See [`Unknown::in_run`].
    pub fn volatile(&self, unknown: Unknown, is_coarse: bool) -> Value {
        self.admit(unknown.in_run(self.scope.memo().run, is_coarse))
    }

    /// The result of a filter that draws random numbers, unless it is given a `seed`.
    pub fn drawn(&self, filter: &str, args: &Args, seed: Option<&Value>) -> Value {
        match seed {
            Some(_) => self.filtered(filter, args),
            None => self.volatile(Unknown::applied(" | ", filter, args), false),
        }
    }

    fn forced(&self, unknown: &Unknown) -> Option<Value> {
        match self.logic.forced(&unknown.label)? {
            Constant::UNDEFINED => Some(Value::undefined(&unknown.label)),
            constant => python::literal(&self.logic.spelling(constant)),
        }
    }

    /// Renders a value if it is itself a template, and leaves its members alone.
    fn force(&self, value: &Value) -> Result<Value> {
        let Value::Template(template) = value else { return Ok(value.clone()) };
        let address = Rc::as_ptr(template);
        match self.rendered.borrow().get(&address) {
            Some((_, Some(known))) => return Ok(self.reuse(known)),
            Some((_, None)) => {
                self.depends_on(Input::Untracked);
                return Err(self.cycle_through(template));
            }
            None => {}
        }
        self.rendered.borrow_mut().insert(address, (template.clone(), None));
        let (result, input) = self.cached(value, || self.run(template));
        let result = defer_undefined(result, self.dialect.lazy_containers);
        let mut rendered = self.rendered.borrow_mut();
        match &result {
            Ok(it) => rendered.insert(address, (template.clone(), Some((it.clone(), input)))),
            Err(_) => rendered.remove(&address),
        };
        result
    }

    fn cycle_through(&self, template: &Template) -> Error {
        let reading = self.reading.borrow();
        let start = reading.iter().position(|name| Some(name) == reading.last());
        Error::failed(match &reading[start.unwrap_or(0)..] {
            cycle @ [_, _, ..] => format!("a variable refers to itself: {}", cycle.join(" → ")),
            _ => {
                let source = python::excerpt(&template.source().clone().into(), 60);
                format!("the template {source} refers to itself")
            }
        })
    }

    /// Renders every template in a value, and takes a snapshot of every cell.
    pub(crate) fn settle(&self, value: &Value) -> Result<Value> {
        if !value.is_deferred() {
            return Ok(value.clone());
        }
        self.step(|| match value {
            Value::Template(_) => self.force(value),
            Value::Cell(cell) => self.settle(&cell.borrow()),
            Value::Range(range) => {
                self.spend(usize::try_from(range.len()).unwrap_or(usize::MAX))?;
                Ok(Value::sequence(range.numbers().collect(), Sequence::Range(**range)))
            }
            Value::Choice(_) => self.each(value, |option| self.settle(option)),
            _ if value.holds().weight < MIN_REMEMBERED_WEIGHT || value.holds().cells => {
                self.settle_members(value)
            }
            _ => self.cached(value, || self.settle_members(value)).0,
        })
    }

    fn settle_members(&self, container: &Value) -> Result<Value> {
        let settled = container.map_members(|member| match self.settle(member) {
            Err(error) if error.is_certain() && self.dialect.lazy_containers => {
                Ok(Value::Undefined(error.into()))
            }
            other => other,
        });
        settled?.within_limits()
    }

    fn run(&self, template: &Template) -> Result<Value> {
        let operands = self.operands.borrow().len();
        let result = self.as_template(|| match Render::run(self, template) {
            Err(error) if !error.is_certain() => Ok(self.unknown_result(template, &error).into()),
            other => other,
        });
        self.operands.borrow_mut().truncate(operands);
        result
    }

    /// Does `work`, which takes the stack of one more nested template.
    fn as_template<T>(&self, work: impl FnOnce() -> T) -> T {
        self.depth.update(|depth| depth + LEVELS_PER_TEMPLATE);
        let result = work();
        self.depth.update(|depth| depth - LEVELS_PER_TEMPLATE);
        result
    }

    /// Raises the errors that some releases raise even for a branch that is not taken.
    fn check_before_rendering(&self, template: &Template) -> Result<()> {
        let parsed = template.parsed()?;
        if self.dialect.checks_filters_first {
            parsed.filters.iter().try_for_each(|name| self.find_filter(name).map(drop))?;
        }
        if self.dialect.reads_variables_first && !parsed.binds_names {
            template.names().iter().try_for_each(|name| self.check_variable(name))?;
        }
        Ok(())
    }

    fn note(&self, error: &Error) {
        if error.kind == ErrorKind::Limit {
            self.limit_hit.replace(Some(error.message.clone()));
            self.depends_on(Input::Untracked);
        }
    }

    /// Does one unit of nested work, if the budget allows.
    fn step<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.spend(1)?;
        if self.depth.get() >= MAX_DEPTH {
            return Err(Error::limit(format!("templates nest more than {MAX_DEPTH} levels deep")));
        }
        self.depth.set(self.depth.get() + 1);
        let result = work();
        self.depth.set(self.depth.get() - 1);
        result
    }

    /// Charges for one quick pass over all that these values hold.
    pub fn spend_on(&self, values: &[&Value]) -> Result<()> {
        self.spend(values.iter().map(|value| value.holds().weight / PARTS_PER_STEP).sum())
    }

    /// Charges for the items of a list that has just been built.
    pub(crate) fn charged_for(&self, built: Value) -> Result<Value> {
        if let Value::List(list) = &built {
            // The work is already done, so this uses up the remaining fuel instead of failing.
            self.spend((list.len() / 2).min(self.fuel.get() as usize))?;
        }
        Ok(built)
    }

    /// What a `for` loop would visit. Listing it is charged for.
    pub fn items(&self, value: &Value) -> Result<Vec<Value>> {
        self.spend(match value {
            Value::List(list) => list.len() / PARTS_PER_STEP,
            Value::Map(map) => map.len() / PARTS_PER_STEP,
            Value::Text(text) => text.len() / 2,
            _ => 0,
        })?;
        value.items()
    }

    /// Charges for work that is about to be done, such as building a list of this length.
    pub fn spend(&self, steps: usize) -> Result<()> {
        let left = u32::try_from(steps).ok().and_then(|steps| self.fuel.get().checked_sub(steps));
        let left = left.ok_or_else(|| Error::limit(format!("templates take over {FUEL} steps")))?;
        self.fuel.set(left);
        Ok(())
    }
}

/// If `is_enabled`, turns an "undefined" error into an undefined value, which fails only when used.
fn defer_undefined(result: Result<Value>, is_enabled: bool) -> Result<Value> {
    match result {
        Err(error) if is_enabled && error.kind == ErrorKind::Undefined => {
            Ok(Value::Undefined(error.into()))
        }
        other => other,
    }
}
