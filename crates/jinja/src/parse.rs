//! Parses with MiniJinja and converts its tree to ours. No other module uses that parser.

mod depth;
mod differences;
mod document;
mod file;
mod mentions;
mod respell;

use std::cell::OnceCell;
use std::rc::Rc;

use minijinja::machinery::{self, ast as theirs};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;

use crate::ast::{
    Argument, Block, CAPTURED, Comparison, Expr, ForLoop, Macro, Operator, Statement,
};
use crate::{Error, Place, Result, Syntax, Value, methods};
pub use mentions::{Mention, MentionKind, is_expression};

/// The parser bounds brackets but not chains such as `a + a + …`, and trees are walked recursively.
const MAX_DEPTH: u32 = 200;
const MAX_SOURCE_BYTES: usize = 256 * 1024;
/// A whole file may be a long manifest or dashboard, which is mostly plain text.
const MAX_FILE_BYTES: usize = 4 << 20;

pub fn is_template(text: &str) -> bool {
    text.as_bytes().windows(2).any(|pair| matches!(pair, [b'{', b'{' | b'%' | b'#']))
}

/// A template or a bare expression. It is parsed when it is first used.
#[derive(Debug)]
pub struct Template {
    source: Rc<str>,
    form: Form,
    parsed: OnceCell<Result<Parsed>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Form {
    Inline,
    File,
    Expression,
    /// With the name of its file.
    Document(Rc<str>),
    /// With the place of its first line.
    Whole(Place, Rc<Syntax>),
    /// With the name of its file.
    Unreadable(Rc<str>),
}

#[derive(Debug, Default)]
pub(crate) struct Parsed {
    pub(crate) body: Vec<Statement>,
    /// Whether it may change a container in place.
    pub(crate) mutates: bool,
    /// Whether it uses `do`, `break` or `continue`.
    pub(crate) needs_extensions: bool,
    /// Whether a literal backslash comes before the quote character of its string.
    pub(crate) escapes_a_quote: bool,
    /// Whether some of its names may be its own, from `set`, `for` or a macro.
    pub(crate) binds_names: bool,
    /// Whether it has a statement that was not read, so that some names are missing.
    pub(crate) is_incomplete: bool,
    pub(crate) filters: Vec<Rc<str>>,
    pub(crate) blocks: Vec<Rc<Block>>,
    names: Vec<Rc<str>>,
    mentions: Vec<Mention>,
}

impl Template {
    /// A template inside a YAML value, where a backslash between `{{` and `}}` is no escape.
    pub fn inline(source: Rc<str>) -> Self {
        Self { source, form: Form::Inline, parsed: OnceCell::new() }
    }

    /// A template as Jinja itself reads it.
    pub fn file(source: Rc<str>) -> Self {
        Self { source, form: Form::File, parsed: OnceCell::new() }
    }

    /// An expression without braces around it.
    pub fn expression(source: Rc<str>) -> Self {
        Self { source, form: Form::Expression, parsed: OnceCell::new() }
    }

    /// A whole file, for [`Evaluator::document`](crate::Evaluator::document).
    pub fn document(name: Rc<str>, source: Rc<str>) -> Self {
        Self { source, form: Form::Document(name), parsed: OnceCell::new() }
    }

    /// A file that starts at `start`, for [`Evaluator::render_file`](crate::Evaluator::render_file).
    pub fn whole(start: Place, source: Rc<str>, syntax: Rc<Syntax>) -> Self {
        Self { source, form: Form::Whole(start, syntax), parsed: OnceCell::new() }
    }

    /// A file that renders as an unknown, which depends on `source`. It may be a ciphertext.
    pub fn unreadable(name: Rc<str>, source: Rc<str>) -> Self {
        Self { source, form: Form::Unreadable(name), parsed: OnceCell::new() }
    }

    pub(crate) fn name(&self) -> &str {
        match &self.form {
            Form::Document(name) | Form::Unreadable(name) => name,
            Form::Whole(start, _) => &start.file,
            _ => "",
        }
    }

    pub(crate) fn newline(&self) -> &str {
        if let Form::Whole(_, syntax) = &self.form { &syntax.newline } else { "\n" }
    }

    /// How many line breaks its source ends in.
    pub(crate) fn final_newlines(&self) -> usize {
        self.source.len() - self.source.trim_end_matches('\n').len()
    }

    pub fn source(&self) -> &Rc<str> {
        &self.source
    }

    pub fn check_syntax(&self) -> Result<()> {
        self.parsed().map(drop)
    }

    /// The names that it mentions, in order.
    pub fn names(&self) -> &[Rc<str>] {
        self.parsed().map_or(&[], |parsed| &parsed.names)
    }

    /// The variable's name, if the template is exactly `{{ name }}` and at most one line break.
    pub(crate) fn lone_variable(&self) -> Option<&Rc<str>> {
        let source = self.source.strip_suffix('\n').unwrap_or(&self.source);
        let inside = source.strip_prefix("{{")?.strip_suffix("}}")?.trim();
        self.names().first().filter(|name| ***name == *inside)
    }

    pub(crate) fn is_expression(&self) -> bool {
        self.form == Form::Expression
    }

    pub(crate) fn parsed(&self) -> Result<&Parsed> {
        let parse = || match self.parse() {
            Err(error)
                if error.is_certain()
                    && differences::has_unsupported_syntax(&self.source, self.is_expression()) =>
            {
                Err(Error::undecided())
            }
            other => other,
        };
        self.parsed.get_or_init(parse).as_ref().map_err(Clone::clone)
    }

    fn parse(&self) -> Result<Parsed> {
        let most = if let Form::Whole(..) = self.form { MAX_FILE_BYTES } else { MAX_SOURCE_BYTES };
        if self.source.len() > most {
            return Err(Error::limit(format!("a template is over {most} bytes long")));
        }
        let mut lowering = Lowering::default();
        if let Form::Whole(start, syntax) = &self.form {
            let body = lowering.file(&self.source, start, syntax)?;
            return Ok(Parsed { body, ..lowering.parsed });
        }
        if self.source.starts_with("#jinja2:") && !matches!(self.form, Form::Document(_)) {
            // This header changes the syntax of all that follows.
            return Err(Error::undecided());
        }
        let (source, escapes_a_quote) =
            respell::for_parser(&self.source, self.is_expression(), self.form == Form::Inline);
        depth::check(&source, self.is_expression(), SyntaxConfig::default())?;
        if self.name().is_empty() {
            differences::check_numbers(&source, self.is_expression())?;
        }
        let body = match &self.form {
            Form::Document(name) => lowering.document(name, &source.as_ref().into())?,
            Form::Expression => {
                let tree = machinery::parse_expr(&source).map_err(syntax_error)?;
                vec![Statement::Print(lowering.expr(&tree)?)]
            }
            Form::Inline | Form::File => lowering.template(&source)?,
            Form::Whole(..) | Form::Unreadable(_) => return Err(Error::undecided()),
        };
        Ok(Parsed { body, escapes_a_quote, ..lowering.parsed })
    }
}

fn too_deep() -> Error {
    Error::limit(format!("an expression is over {MAX_DEPTH} levels deep"))
}

fn syntax_error(error: minijinja::Error) -> Error {
    let message = format!("Jinja syntax error: {}", error.detail().unwrap_or("bad escape"));
    Error::new(crate::ErrorKind::Syntax, message)
}

#[derive(Default)]
struct Lowering {
    /// The name and the text of the document or the whole file, if it is one.
    document: Option<(Rc<str>, Rc<str>)>,
    /// The lines of the file that come before that text.
    lines_before: u32,
    /// What a line break is printed as. It is set only in a whole file.
    newline: Option<Rc<str>>,
    /// Each use of a variable or a macro so far.
    used: Vec<Rc<str>>,
    depth: u32,
    parsed: Parsed,
    is_negated: bool,
    clause: u32,
}

impl Lowering {
    fn template(&mut self, source: &str) -> Result<Vec<Statement>> {
        let mut syntax = SyntaxConfig::builder();
        let syntax = syntax.trim_blocks(true).keep_trailing_newline(false).build();
        let tree = machinery::parse(source, "", syntax.map_err(syntax_error)?);
        self.body(&[tree.map_err(syntax_error)?])
    }

    fn body(&mut self, statements: &[theirs::Stmt<'_>]) -> Result<Vec<Statement>> {
        let mut body = Vec::with_capacity(statements.len());
        for statement in statements {
            if !self.in_document(statement, &mut body)? {
                self.statement(statement, &mut body)?;
            }
        }
        Ok(body)
    }

    fn statement(&mut self, statement: &theirs::Stmt<'_>, body: &mut Vec<Statement>) -> Result<()> {
        use theirs::Stmt;
        let (used_before, is_file) = (self.used.len(), self.newline.is_some());
        let lowered = match statement {
            Stmt::Template(template) => {
                body.extend(self.body(&template.children)?);
                return Ok(());
            }
            Stmt::EmitRaw(raw) if raw.raw.is_empty() => return Ok(()),
            Stmt::EmitRaw(raw) => Statement::Text(match self.newline.as_deref() {
                None | Some("\n") => raw.raw.into(),
                Some(newline) => raw.raw.replace('\n', newline).into(),
            }),
            Stmt::EmitExpr(emit) => Statement::Print(self.expr(&emit.expr)?),
            Stmt::IfCond(branch) => Statement::If {
                test: self.next_clause().expr(&branch.expr)?,
                then: self.body(&branch.true_body)?,
                otherwise: self.next_clause().body(&branch.false_body)?,
            },
            Stmt::ForLoop(each) if is_file || !each.recursive => Statement::For(Rc::new(ForLoop {
                target: self.expr(&each.target)?,
                items: self.expr(&each.iter)?,
                filter: each.filter_expr.as_ref().map(|filter| self.expr(filter)).transpose()?,
                body: self.body(&each.body)?,
                otherwise: self.body(&each.else_body)?,
                is_recursive: each.recursive,
                names: self.used_since(used_before),
            })),
            Stmt::Set(set) => self.assignment(&set.target, &set.expr)?,
            Stmt::SetBlock(set) => {
                body.push(Statement::Capture(self.body(&set.body)?));
                let value = self.or_captured(set.filter.as_ref())?;
                Statement::Set { target: self.expr(&set.target)?, value }
            }
            Stmt::FilterBlock(block) => {
                body.push(Statement::Capture(self.body(&block.body)?));
                Statement::Print(self.expr(&block.filter)?)
            }
            Stmt::WithBlock(with) => {
                let sets = with.assignments.iter().map(|set| self.assignment(&set.0, &set.1));
                let mut scoped = sets.collect::<Result<Vec<_>>>()?;
                scoped.extend(self.body(&with.body)?);
                Statement::Scoped(scoped)
            }
            Stmt::Macro(definition) => Statement::Macro(Rc::new(self.definition(definition)?)),
            Stmt::Do(call) => Statement::Do(self.call(&call.call)?),
            Stmt::Extends(parent) if is_file => Statement::Extends(self.expr(&parent.name)?),
            Stmt::Break(_) => Statement::Break,
            Stmt::Continue(_) => Statement::Continue,
            _ => Statement::Unsupported,
        };
        self.parsed.is_incomplete |= matches!(lowered, Statement::Unsupported);
        self.parsed.needs_extensions |=
            matches!(lowered, Statement::Do(_) | Statement::Break | Statement::Continue);
        self.parsed.binds_names |=
            !matches!(statement, Stmt::EmitRaw(_) | Stmt::EmitExpr(_) | Stmt::IfCond(_));
        body.push(lowered);
        Ok(())
    }

    fn assignment(
        &mut self,
        target: &theirs::Expr<'_>,
        to: &theirs::Expr<'_>,
    ) -> Result<Statement> {
        self.parsed.mutates |= matches!(target, theirs::Expr::GetAttr(_));
        Ok(Statement::Set { target: self.expr(target)?, value: self.expr(to)? })
    }

    fn definition(&mut self, definition: &theirs::Macro<'_>) -> Result<Macro> {
        let required = definition.args.len().saturating_sub(definition.defaults.len());
        let (mut parameters, used_before) = (Vec::new(), self.used.len());
        for (index, parameter) in definition.args.iter().enumerate() {
            let default = index.checked_sub(required).and_then(|at| definition.defaults.get(at));
            if let theirs::Expr::Var(name) = parameter {
                parameters.push((name.id.into(), default.map(|it| self.expr(it)).transpose()?));
            }
        }
        let (name, body) = (definition.name.into(), self.body(&definition.body)?.into());
        let names = self.used_since(used_before);
        Ok(Macro { name, parameters: parameters.into(), body, names, closure: None })
    }

    fn used_since(&self, count: usize) -> Rc<[Rc<str>]> {
        let mut names = self.used[count..].to_vec();
        names.sort();
        names.dedup();
        names.into()
    }

    fn expr(&mut self, expr: &theirs::Expr<'_>) -> Result<Expr> {
        if self.depth == MAX_DEPTH {
            return Err(too_deep());
        }
        self.depth += 1;
        let lowered = self.expr_unchecked(expr);
        self.depth -= 1;
        lowered
    }

    fn expr_unchecked(&mut self, expr: &theirs::Expr<'_>) -> Result<Expr> {
        use theirs::Expr as Theirs;
        Ok(match expr {
            Theirs::Const(constant) => Expr::Constant(constant_value(&constant.value)?),
            Theirs::Var(variable) => {
                Expr::Variable(self.mention(MentionKind::Variable, variable.id))
            }
            Theirs::List(list) => Expr::List(self.all(&list.items)?),
            Theirs::Tuple(tuple) => Expr::Tuple(self.all(&tuple.items)?),
            Theirs::Map(map) => {
                Expr::Map(self.all(&map.keys)?.into_iter().zip(self.all(&map.values)?).collect())
            }
            Theirs::GetAttr(get) => {
                Expr::Attribute(self.boxed(&get.expr)?, self.mention(MentionKind::Member, get.name))
            }
            Theirs::GetItem(get) => {
                let (target, key) = (self.boxed(&get.expr)?, self.boxed(&get.subscript_expr)?);
                if let Expr::Constant(Value::Text(name)) = &*key {
                    self.mention(MentionKind::Member, name);
                }
                Expr::Item(target, key)
            }
            Theirs::Slice(slice) => {
                let target = self.boxed(&slice.expr)?;
                let [start, stop, step] = [&slice.start, &slice.stop, &slice.step]
                    .map(|bound| self.or_constant(bound.as_ref(), Value::None));
                Expr::Slice(target, Box::new([start?, stop?, step?]))
            }
            Theirs::UnaryOp(unary) => match unary.op {
                theirs::UnaryOpKind::Not => {
                    self.is_negated ^= true;
                    let operand = self.boxed(&unary.expr)?;
                    self.is_negated ^= true;
                    Expr::Not(operand)
                }
                theirs::UnaryOpKind::Neg => {
                    let zero = Box::new(Expr::Constant(Value::Int(0)));
                    Expr::Binary(zero, Operator::Subtract, self.boxed(&unary.expr)?)
                }
            },
            Theirs::BinOp(it) => {
                let left = self.boxed(&it.left)?;
                match it.op {
                    theirs::BinOpKind::ScAnd | theirs::BinOpKind::ScOr => self.clause += 1,
                    theirs::BinOpKind::In => _ = self.mention(MentionKind::Membership, "in"),
                    _ => {}
                }
                binary(left, it.op, self.boxed(&it.right)?)
            }
            Theirs::Compare(chain) => {
                let first = self.boxed(&chain.expr)?;
                let links =
                    chain.ops.iter().map(|it| Ok((comparison(it.op), self.expr(&it.expr)?)));
                Expr::Compare(first, links.collect::<Result<_>>()?)
            }
            Theirs::IfExpr(branch) => Expr::If {
                then: self.boxed(&branch.true_expr)?,
                test: self.next_clause().boxed(&branch.test_expr)?,
                otherwise: Box::new(self.next_clause().or_constant(
                    branch.false_expr.as_ref(),
                    Value::Undefined(crate::Undefined::MissingElse),
                )?),
            },
            Theirs::Filter(filter) => {
                let subject = self.or_captured(filter.expr.as_ref())?;
                let name = self.mention(MentionKind::Plugin, filter.name);
                self.parsed.filters.push(name.clone());
                Expr::Filter(name, self.arguments(Some(subject), &filter.args)?)
            }
            Theirs::Test(test) => {
                let subject = self.expr(&test.expr)?;
                let name = self.mention(MentionKind::Plugin, test.name);
                Expr::Test(name, self.arguments(Some(subject), &test.args)?)
            }
            Theirs::Call(call) => self.call(call)?,
        })
    }

    fn call(&mut self, call: &theirs::Call<'_>) -> Result<Expr> {
        let callee = match &call.expr {
            // Not a mention: a function's name is no variable to show.
            theirs::Expr::Var(function) => {
                self.used.push(function.id.into());
                self.parsed.mutates |= function.id == "joiner";
                Box::new(Expr::Variable(function.id.into()))
            }
            other => self.boxed(other)?,
        };
        self.parsed.mutates |=
            matches!(&*callee, Expr::Attribute(_, name) if methods::mutates(name));
        Ok(Expr::Call(callee, self.arguments(None, &call.args)?))
    }

    fn arguments(
        &mut self,
        subject: Option<Expr>,
        arguments: &[theirs::CallArg<'_>],
    ) -> Result<Vec<Argument>> {
        let rest = arguments.iter().map(|argument| match argument {
            theirs::CallArg::Pos(value) => self.expr(value).map(Argument::Positional),
            theirs::CallArg::Kwarg(name, it) => Ok(Argument::Named((*name).into(), self.expr(it)?)),
            theirs::CallArg::PosSplat(value) => self.expr(value).map(Argument::Spread),
            theirs::CallArg::KwargSplat(value) => self.expr(value).map(Argument::SpreadNamed),
        });
        subject.map(|subject| Ok(Argument::Positional(subject))).into_iter().chain(rest).collect()
    }

    fn mention(&mut self, kind: MentionKind, name: &str) -> Rc<str> {
        let name: Rc<str> = name.into();
        if kind == MentionKind::Variable && !self.parsed.names.contains(&name) {
            self.parsed.names.push(name.clone());
        }
        self.used.extend((kind == MentionKind::Variable).then(|| name.clone()));
        let Self { is_negated, clause, .. } = *self;
        self.parsed.mentions.push(Mention { kind, name: name.clone(), is_negated, clause });
        name
    }

    fn next_clause(&mut self) -> &mut Self {
        self.clause += 1;
        self
    }

    fn boxed(&mut self, expr: &theirs::Expr<'_>) -> Result<Box<Expr>> {
        self.expr(expr).map(Box::new)
    }

    fn all(&mut self, exprs: &[theirs::Expr<'_>]) -> Result<Vec<Expr>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn or_constant(&mut self, expr: Option<&theirs::Expr<'_>>, absent: Value) -> Result<Expr> {
        expr.map_or(Ok(Expr::Constant(absent)), |expr| self.expr(expr))
    }

    fn or_captured(&mut self, expr: Option<&theirs::Expr<'_>>) -> Result<Expr> {
        expr.map_or_else(|| Ok(Expr::Variable(CAPTURED.into())), |expr| self.expr(expr))
    }
}

fn constant_value(value: &minijinja::Value) -> Result<Value> {
    match value.kind() {
        ValueKind::None => Some(Value::None),
        ValueKind::Bool => Some(value.is_true().into()),
        ValueKind::Number if value.is_integer() => value.as_i64().map(Value::Int),
        ValueKind::Number => f64::try_from(value.clone()).ok().map(Value::Float),
        _ => value.as_str().map(Value::from),
    }
    .ok_or_else(Error::undecided)
}

fn binary(left: Box<Expr>, kind: theirs::BinOpKind, right: Box<Expr>) -> Expr {
    use theirs::BinOpKind as Kind;
    let comparison = match kind {
        Kind::ScAnd => return Expr::And(left, right),
        Kind::ScOr => return Expr::Or(left, right),
        Kind::Add => return Expr::Binary(left, Operator::Add, right),
        Kind::Sub => return Expr::Binary(left, Operator::Subtract, right),
        Kind::Mul => return Expr::Binary(left, Operator::Multiply, right),
        Kind::Div => return Expr::Binary(left, Operator::Divide, right),
        Kind::FloorDiv => return Expr::Binary(left, Operator::FloorDivide, right),
        Kind::Rem => return Expr::Binary(left, Operator::Remainder, right),
        Kind::Pow => return Expr::Binary(left, Operator::Power, right),
        Kind::Concat => return Expr::Binary(left, Operator::Concatenate, right),
        Kind::Eq => Comparison::Equal,
        Kind::Ne => Comparison::NotEqual,
        Kind::Lt => Comparison::Less,
        Kind::Lte => Comparison::LessOrEqual,
        Kind::Gt => Comparison::Greater,
        Kind::Gte => Comparison::GreaterOrEqual,
        Kind::In => Comparison::In,
    };
    Expr::Compare(left, vec![(comparison, *right)])
}

fn comparison(kind: theirs::CompareOpKind) -> Comparison {
    use theirs::CompareOpKind as Kind;
    match kind {
        Kind::Eq => Comparison::Equal,
        Kind::Ne => Comparison::NotEqual,
        Kind::Lt => Comparison::Less,
        Kind::Lte => Comparison::LessOrEqual,
        Kind::Gt => Comparison::Greater,
        Kind::Gte => Comparison::GreaterOrEqual,
        Kind::In => Comparison::In,
        Kind::NotIn => Comparison::NotIn,
    }
}
