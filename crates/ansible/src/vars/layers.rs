//! Sets of variables that override each other.

use std::rc::Rc;

use flushline_guard::Guard;

use crate::syntax::{Marks, Name, Vars};

/// Variables from one file or keyword, which count where the guard holds.
#[derive(Clone, Debug)]
pub(crate) struct Layer {
    pub(crate) guard: Guard,
    pub(crate) vars: Rc<Vars>,
}

impl From<Rc<Vars>> for Layer {
    fn from(vars: Rc<Vars>) -> Self {
        Self { guard: Guard::ALWAYS, vars }
    }
}

impl PartialEq for Layer {
    fn eq(&self, other: &Self) -> bool {
        self.guard == other.guard && Rc::ptr_eq(&self.vars, &other.vars)
    }
}

/// Layers, the weakest first. A play can have hundreds, but few of them define any one name.
#[derive(Clone, Default)]
pub(crate) struct Layers(Vec<(Marks, Layer)>);

impl Layers {
    /// Adds variables as the strongest layer. If `guard` always holds, earlier copies are removed.
    pub(crate) fn raise(&mut self, guard: Guard, vars: &Rc<Vars>) {
        if vars.is_empty() {
            return;
        }
        self.0.retain(|(_, layer)| !guard.is_always() || !Rc::ptr_eq(&layer.vars, vars));
        self.0.push((vars.marks(), Layer { guard, vars: vars.clone() }));
    }

    pub(crate) fn that_may_hold(&self, name: Name<'_>) -> impl DoubleEndedIterator<Item = &Layer> {
        self.0.iter().filter(move |(marks, _)| marks.allow(name)).map(|(_, layer)| layer)
    }
}
