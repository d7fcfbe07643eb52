//! What only documents and whole files have: the line of each statement, imports and `call` blocks.

use std::rc::Rc;

use minijinja::machinery::{self, Span, ast as theirs};
use minijinja::syntax::SyntaxConfig;

use super::{Lowering, syntax_error};
use crate::ast::{Argument, CAPTURED, Expr, ImportKind, Statement, TemplateImport};
use crate::{Error, Place, Result};

impl Lowering {
    /// A syntax error is kept as a statement, which gives it a line.
    pub(super) fn document(&mut self, name: &Rc<str>, source: &Rc<str>) -> Result<Vec<Statement>> {
        self.document = Some((name.clone(), source.clone()));
        match machinery::parse(source, "", SyntaxConfig::default()) {
            Ok(tree) => self.body(&[tree]),
            Err(error) => {
                let place = Place { file: name.clone(), line: error.line().unwrap_or(1) as u32 };
                Ok(vec![Statement::At(place), Statement::Refused(syntax_error(error))])
            }
        }
    }

    /// Marks the statement's line. Returns whether it has lowered the statement as well.
    pub(super) fn in_document(
        &mut self,
        statement: &theirs::Stmt<'_>,
        body: &mut Vec<Statement>,
    ) -> Result<bool> {
        use theirs::Stmt;
        let (Some((file, source)), Some(span)) = (self.document.clone(), span_of(statement)) else {
            return Ok(false);
        };
        let line = self.lines_before + u32::from(span.start_line);
        body.push(Statement::At(Place { file, line }));
        // The parser accepts `with context` and forgets it.
        let written = source.get(span.start_offset as usize..span.end_offset as usize);
        let says = |word| written.unwrap_or_default().split_whitespace().rev().nth(1) == Some(word);
        let (name, has_context, kind) = match statement {
            Stmt::Include(it) => {
                (&it.name, !says("without"), ImportKind::Text { ignore_missing: it.ignore_missing })
            }
            Stmt::Import(it) => (&it.expr, says("with"), ImportKind::Module(word(&it.name)?)),
            Stmt::FromImport(it) => {
                let names = it.names.iter();
                let names =
                    names.map(|(it, alias)| Ok((word(it)?, word(alias.as_ref().unwrap_or(it))?)));
                (&it.expr, says("with"), ImportKind::Names(names.collect::<Result<_>>()?))
            }
            Stmt::Block(block) if self.newline.is_some() => {
                body.push(self.block(block, written.unwrap_or_default())?);
                self.parsed.binds_names = true;
                return Ok(true);
            }
            Stmt::CallBlock(block) => {
                self.parsed.binds_names = true;
                let mut caller = self.definition(&block.macro_decl)?;
                caller.name = CAPTURED.into();
                let mut call = self.call(&block.call)?;
                if let Expr::Call(_, arguments) = &mut call {
                    arguments
                        .push(Argument::Named("caller".into(), Expr::Variable(CAPTURED.into())));
                }
                body.extend([Statement::Caller(caller.into()), Statement::Print(call)]);
                return Ok(true);
            }
            _ => return Ok(false),
        };
        self.parsed.binds_names = true;
        let import = TemplateImport { name: self.expr(name)?, has_context, kind };
        body.push(Statement::Import(Box::new(import)));
        Ok(true)
    }
}

fn span_of(statement: &theirs::Stmt<'_>) -> Option<Span> {
    use theirs::Stmt;
    Some(match statement {
        Stmt::EmitRaw(it) => it.span(),
        Stmt::EmitExpr(it) => it.span(),
        Stmt::IfCond(it) => it.span(),
        Stmt::ForLoop(it) => it.span(),
        Stmt::Set(it) => it.span(),
        Stmt::SetBlock(it) => it.span(),
        Stmt::FilterBlock(it) => it.span(),
        Stmt::WithBlock(it) => it.span(),
        Stmt::Do(it) => it.span(),
        Stmt::Include(it) => it.span(),
        Stmt::Import(it) => it.span(),
        Stmt::FromImport(it) => it.span(),
        Stmt::CallBlock(it) => it.span(),
        Stmt::Extends(it) => it.span(),
        Stmt::Block(it) => it.span(),
        _ => return None,
    })
}

fn word(name: &theirs::Expr<'_>) -> Result<Rc<str>> {
    match name {
        theirs::Expr::Var(variable) => Ok(variable.id.into()),
        _ => Err(Error::failed("only a name can be imported")),
    }
}
