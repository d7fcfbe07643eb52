//! Reports to [`Origins`](crate::Origins) what each expression reads and computes.

use super::Evaluator;
use crate::ast::{Argument, Expr};
use crate::origins::Derivation;
use crate::{Result, Value};

impl Evaluator<'_> {
    /// Evaluates `expr` by calling `evaluate`. The results of its sub-expressions are its operands.
    pub(super) fn tracking_origin(
        &self,
        expr: &Expr,
        evaluate: impl FnOnce() -> Result<Value>,
    ) -> Result<Value> {
        let start = self.operands.borrow().len();
        let result = evaluate();
        let mut operands = self.operands.borrow_mut();
        if let Ok(value) = &result {
            self.note_origin(expr, value, &operands[start..]);
        }
        operands.truncate(start);
        operands.extend(result.as_ref().ok().cloned());
        result
    }

    /// Renders the templates in an operand, and records the result because it may hold a secret.
    pub(super) fn settle_operand(&self, operand: &Value) -> Result<Value> {
        let settled = self.settle(operand)?;
        self.operands.borrow_mut().extend(operand.is_deferred().then(|| settled.clone()));
        Ok(settled)
    }

    fn note_origin(&self, expr: &Expr, result: &Value, operands: &[Value]) {
        let origins = &self.scope.memo().origins;
        match expr {
            Expr::Variable(name) | Expr::Attribute(_, name) => origins.mark_by_name(name, result),
            Expr::Item(..) => match operands {
                [Value::Text(_), ..] => origins.derive(result, operands, Derivation::Computed),
                [.., Value::Text(name)] => origins.mark_by_name(name, result),
                _ => {}
            },
            Expr::Call(_, arguments) => {
                // As in `lookup('vars', 'db_password')` and `salt['pillar.get']('db:password')`.
                for argument in arguments {
                    if let Argument::Positional(Expr::Constant(Value::Text(name))) = argument {
                        origins.mark_by_name(name, result);
                    }
                }
                origins.derive(result, operands, Derivation::Computed);
            }
            Expr::Slice(..) | Expr::Binary(..) | Expr::Filter(..) => {
                origins.derive(result, operands, Derivation::Computed);
            }
            _ => {}
        }
    }
}
