//! Renders a template file into text with holes, with its includes, imports and parents.

use std::rc::Rc;

use flushline_guard::Guard;

use super::Evaluator;
use super::document::bound;
use super::statement::{Flow, Frame, Render};
use crate::ast::{Block, Expr, ImportKind, Macro, Statement, TemplateImport};
use crate::{Args, Error, Key, Result, Template, Unknown, Value, python};

/// A local of this name hides the engine's variables, as an import without context does.
pub(super) const NO_CONTEXT: &str = "(no context)";
/// Inside a block: its name, and how many of its overriders have been passed.
const BLOCK: &str = "(block)";

/// Finds the files that a template names.
pub trait Loader {
    /// The templates that a name may stand for, under guards that exclude each other. It fails as
    /// undecided if the file may be one that we cannot see.
    fn load(&self, name: &Value, evaluator: &Evaluator<'_>) -> Result<Vec<(Guard, Rc<Template>)>>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    /// Text, or an unknown with the known parts. It is never a choice.
    Text,
    /// What the dialect makes of an inline template, which may be a list or a mapping.
    Data,
}

/// The state of one file's rendering.
pub(super) struct FileState<'e> {
    loader: &'e dyn Loader,
    pub(super) output: Output,
    loaded: Vec<Rc<Template>>,
    pub(super) inheritance: Inheritance,
}

#[derive(Default)]
pub(super) struct Inheritance {
    /// The blocks of the template and of its ancestors so far, the child's first.
    blocks: Vec<Rc<Block>>,
    /// Once a template has named its parent, it prints nothing more itself.
    pub(super) parent: Option<Rc<Template>>,
}

impl Evaluator<'_> {
    /// Renders a [whole file](Template::whole).
    pub fn render_file(
        &self,
        template: &Rc<Template>,
        loader: &dyn Loader,
        output: Output,
    ) -> Result<Value> {
        let mutates = |template: &Rc<Template>| template.parsed().is_ok_and(|it| it.mutates);
        let attempt = |mutates| {
            let (loaded, inheritance) = (vec![template.clone()], Inheritance::default());
            let mut render = Render::new(self, mutates);
            render.file = Some(FileState { loader, output, loaded, inheritance });
            (self.as_template(|| render.whole_file(template)), render)
        };
        let (mut result, mut render) = attempt(mutates(template));
        // Only now is it known whether an included file changes containers, which needs cells.
        if !render.mutates && render.loaded().iter().any(mutates) {
            (result, render) = attempt(true);
        }
        match if render.has_lost_change { Err(Error::undecided()) } else { result } {
            Err(error) if !error.is_certain() => {
                let loaded = render.loaded().to_vec();
                let each = loaded.iter().map(|it| self.unknown_result(it, &error).into());
                Ok(Unknown::opaque(&Value::list(each)).into())
            }
            other => other,
        }
    }
}

impl Render<'_> {
    fn loaded(&self) -> &[Rc<Template>] {
        self.file.as_ref().map_or(&[], |file| &file.loaded)
    }

    fn inheritance(&mut self) -> Result<&mut Inheritance> {
        self.file.as_mut().map(|file| &mut file.inheritance).ok_or_else(Error::undecided)
    }

    fn whole_file(&mut self, template: &Rc<Template>) -> Result<Value> {
        let evaluator = self.evaluator;
        evaluator.check_before_rendering(template)?;
        let mut pieces = Vec::new();
        self.with_ancestors(template, &mut pieces)?;
        let pieces = self.gathered(pieces)?;
        if self.file.as_ref().is_some_and(|file| file.output == Output::Data) {
            return evaluator.finish(template, pieces);
        }
        let text = evaluator.each(&evaluator.printed(pieces)?, |value| {
            let text = evaluator.text_with_holes(std::slice::from_ref(value))?;
            // Newer releases keep the type of a lone value, and restore line breaks only to text.
            let is_text = matches!(value, Value::Text(_) | Value::Unknown(_));
            match is_text || !evaluator.dialect.lazy_containers {
                true => evaluator.ending_in(&text, template.final_newlines(), template.newline()),
                false => Ok(text),
            }
        })?;
        evaluator.text_with_holes(&[text])
    }

    /// Runs a template, and then each template that it extends.
    fn with_ancestors(&mut self, template: &Rc<Template>, output: &mut Vec<Value>) -> Result<()> {
        self.evaluator.step(|| {
            let parsed = template.parsed()?;
            self.inheritance()?.blocks.extend(parsed.blocks.iter().cloned());
            self.body(&parsed.body, output)?;
            match self.inheritance()?.parent.take() {
                Some(parent) => self.evaluator.as_template(|| self.with_ancestors(&parent, output)),
                None => Ok(()),
            }
        })
    }

    /// In a file, several pieces become one text with holes. A lone piece keeps its type.
    pub(super) fn gathered(&self, pieces: Vec<Value>) -> Result<Vec<Value>> {
        match self.file.is_some() && pieces.len() > 1 {
            true => Ok(vec![self.evaluator.text_with_holes(&pieces)?]),
            false => Ok(pieces),
        }
    }

    /// Runs a statement that behaves differently in a file. Returns `None` for any other.
    pub(super) fn in_file(
        &mut self,
        statement: &Statement,
        output: &mut Vec<Value>,
    ) -> Result<Option<Flow>> {
        let has_parent = self.inheritance()?.parent.is_some();
        match statement {
            Statement::At(_) => {}
            Statement::Text(_) | Statement::Print(_) | Statement::Block { .. } if has_parent => {}
            Statement::Print(expr) => {
                // An undefined value must fail here, where its line is known.
                let value = self.value(expr)?;
                self.note_risks(&value);
                output.push(self.evaluator.defined(&value)?.require_defined()?.clone());
            }
            // Older releases of Ansible fail on these in some cases.
            Statement::Block { is_scoped: true, .. } if !self.evaluator.dialect.lazy_containers => {
                return Err(Error::undecided());
            }
            Statement::Block { block, is_scoped } => {
                output.push(self.block(&block.name, 0, *is_scoped)?);
            }
            Statement::Extends(name) => {
                let name = self.value(name)?;
                let parent = match (&self.find(&name)?[..], self.path) {
                    ([], _) => return Err(not_found(&name)),
                    ([(Guard::ALWAYS, parent)], Guard::ALWAYS) => parent.clone(),
                    _ => return Err(Error::undecided()),
                };
                self.inheritance()?.parent = Some(parent);
            }
            Statement::Import(import) => self.import_file(import, output)?,
            Statement::Caller(it) => self.set(it.name.clone(), bound(it, &self.locals().into())),
            _ => return Ok(None),
        }
        Ok(Some(Flow::Onward))
    }

    /// The template of the first name that exists.
    fn find(&mut self, names: &Value) -> Result<Vec<(Guard, Rc<Template>)>> {
        let (evaluator, logic) = (self.evaluator, self.evaluator.logic);
        let file = self.file.as_mut().ok_or_else(Error::undecided)?;
        let names = match evaluator.defined(names)? {
            Value::List(names) => names.iter().filter(|it| !it.is_undefined()).cloned().collect(),
            name => vec![name],
        };
        let (mut found, mut none_yet) = (Vec::new(), Guard::ALWAYS);
        for name in &names {
            for (guard, template) in file.loader.load(name, evaluator)? {
                if !file.loaded.iter().any(|it| Rc::ptr_eq(it, &template)) {
                    file.loaded.push(template.clone());
                }
                found.push((logic.and(none_yet, guard), template));
                none_yet = logic.without(none_yet, guard);
            }
            if none_yet.is_never() {
                break;
            }
        }
        Ok(found)
    }

    fn import_file(&mut self, import: &TemplateImport, output: &mut Vec<Value>) -> Result<()> {
        let name = self.value(&import.name)?;
        let found = match self.find(&name) {
            Err(error) if !error.is_certain() => {
                return self.take_in(import, Unknown::opaque(&name).into(), None, output);
            }
            other => other?,
        };
        let guards: Vec<Guard> = found.iter().map(|it| it.0).collect();
        let flow = self.first_of(&guards, output, &mut |this, index, output| {
            match (found.get(index), &import.kind) {
                (Some((_, template)), _) => this.import_one(import, template, output)?,
                (None, ImportKind::Text { ignore_missing: true }) => {}
                (None, _) => return Err(not_found(&name)),
            }
            Ok(Flow::Onward)
        });
        flow.map(drop)
    }

    fn import_one(
        &mut self,
        import: &TemplateImport,
        template: &Rc<Template>,
        output: &mut Vec<Value>,
    ) -> Result<()> {
        let context = match import.has_context {
            true => self.locals(),
            false => Frame::from_iter([(NO_CONTEXT.into(), Value::None)]),
        };
        let may_be_copied =
            self.evaluator.dialect.copies_context && template.parsed().is_ok_and(|it| it.mutates);
        let lent = self.lend(context.values().filter(|_| may_be_copied))?;
        let outer = std::mem::take(self.inheritance()?);
        let mut pieces = Vec::new();
        let result = self.with_frames(vec![context, Frame::default()], |this| {
            if let Err(error) = template.parsed().map(drop) {
                return match error.is_certain() {
                    true => Err(error),
                    false => Ok(Err(this.unfollowed(template.source(), &template.words()))),
                };
            }
            this.evaluator.as_template(|| this.with_ancestors(template, &mut pieces))?;
            Ok(Ok(this.exports()))
        });
        *self.inheritance()? = outer;
        self.take_back(lent)?;
        match (result?, &import.kind) {
            (Ok(_), ImportKind::Text { .. }) => output.extend(pieces),
            (Ok(module), _) => self.take_in(import, module, Some(template), output)?,
            (Err(unknown), _) => self.take_in(import, unknown, None, output)?,
        }
        Ok(())
    }

    /// What the file that has just run has set, with each macro bound to that file's variables.
    fn exports(&self) -> Value {
        let closure = Rc::new(self.locals());
        let own = self.frames.last().into_iter().flatten();
        let exported = own.filter(|it| !it.0.starts_with(['_', '('])).map(|(name, value)| {
            let value = match value {
                Value::Macro(it) if it.closure.is_none() => bound(it, &closure),
                other => other.clone(),
            };
            (Key::Text(name.clone()), value)
        });
        Value::map(exported)
    }

    /// Binds the names of an import. Without `template`, the module is an unknown.
    fn take_in(
        &mut self,
        import: &TemplateImport,
        module: Value,
        template: Option<&Template>,
        output: &mut Vec<Value>,
    ) -> Result<()> {
        match &import.kind {
            ImportKind::Text { .. } => output.push(module),
            ImportKind::Module(alias) => self.set(alias.clone(), module),
            ImportKind::Names(names) => {
                for (name, alias) in names {
                    let value =
                        match (self.evaluator.item(&module, &name.clone().into())?, template) {
                            (Value::Undefined(_), Some(template)) => {
                                Value::missing(format!("{} does not set '{name}'", template.name()))
                            }
                            (value, _) => value,
                        };
                    self.set(alias.clone(), value);
                }
            }
        }
        Ok(())
    }

    /// The text of a block, after skipping `level` of the templates that define it.
    fn block(&mut self, name: &Rc<str>, level: usize, sees_loops: bool) -> Result<Value> {
        let block = self.inheritance()?.blocks.iter().filter(|it| it.name == *name).nth(level);
        let missing = || Error::undefined(format!("there is no parent block called '{name}'"));
        let block = block.cloned().ok_or_else(missing)?;
        let seen = if sees_loops { self.frames.len() } else { self.top_frames };
        let mut frames: Vec<Frame> = self.frames.iter().take(seen).cloned().collect();
        let position = Value::tuple([name.clone().into(), level.into()]);
        frames.push(Frame::from_iter([(BLOCK.into(), position)]));
        self.evaluator.spend(frames.iter().map(Frame::len).sum::<usize>() / 4)?;
        self.with_frames(frames, |this| this.evaluator.as_template(|| this.text_of(&block.body)))
    }

    /// Calls `super()`, `self.block()` or a macro of an imported file, if the callee is one.
    pub(super) fn call_in_file(&mut self, callee: &Expr, args: &Args) -> Result<Option<Value>> {
        match callee {
            Expr::Variable(name) if &**name == "super" => match self.local(BLOCK) {
                Some(Value::List(position)) => {
                    let [Value::Text(block), Value::Int(level)] = &position[..] else {
                        return Ok(None);
                    };
                    self.block(block, *level as usize + 1, true).map(Some)
                }
                _ => Ok(None),
            },
            Expr::Attribute(owner, name) => {
                let Expr::Variable(owner) = &**owner else { return Ok(None) };
                let Some(module) = self.local(owner) else {
                    return (&**owner == "self").then(|| self.block(name, 0, false)).transpose();
                };
                let module = self.evaluator.defined(&module).unwrap_or(module);
                match self.macro_of(&module, name) {
                    Some(Value::Macro(definition)) => self.call_bound(&definition, args).map(Some),
                    _ if matches!(module, Value::Choice(_)) && holds_macros(&module) => {
                        Err(Error::undecided())
                    }
                    _ => Ok(None),
                }
            }
            _ => Ok(None),
        }
    }

    /// Calls a macro among the variables that it was bound to, if any.
    pub(super) fn call_bound(&mut self, definition: &Macro, args: &Args) -> Result<Value> {
        let Some(closure) = &definition.closure else { return self.call_macro(definition, args) };
        self.evaluator.spend(closure.len() / 4)?;
        self.with_frames(vec![(**closure).clone()], |this| this.call_macro(definition, args))
    }

    /// Does `work` with other local variables, which count as those of a file's top level.
    fn with_frames<T>(&mut self, frames: Vec<Frame>, work: impl FnOnce(&mut Self) -> T) -> T {
        let top_frames = std::mem::replace(&mut self.top_frames, frames.len());
        let outer = std::mem::replace(&mut self.frames, frames);
        let result = work(self);
        (self.frames, self.top_frames) = (outer, top_frames);
        result
    }

    fn locals(&self) -> Frame {
        self.frames.iter().flatten().map(|(name, value)| (name.clone(), value.clone())).collect()
    }
}

fn holds_macros(value: &Value) -> bool {
    match value {
        Value::Choice(options) => options.iter().any(|option| holds_macros(&option.1)),
        Value::Map(map) => map.values().any(|member| matches!(member, Value::Macro(_))),
        _ => false,
    }
}

fn not_found(name: &Value) -> Error {
    Error::failed(format!("the template {} was not found", python::excerpt(name, 200)))
}
