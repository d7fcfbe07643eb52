//! Sets of variables that lie one on top of another.

use std::cell::RefCell;
use std::rc::Rc;

use flushline_guard::Guard;
use rustc_hash::FxHashMap;

use crate::syntax::{Name, Vars};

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

/// The weakest first. A play can have hundreds, of which few hold any one name.
#[derive(Clone, Default)]
pub(crate) struct Layers {
    all: Vec<Layer>,
    by_name: RefCell<FxHashMap<Rc<str>, Rc<[Layer]>>>,
}

impl Layers {
    /// Puts variables on top. If they are certain, their earlier place no longer matters.
    pub(crate) fn raise(&mut self, guard: Guard, vars: &Rc<Vars>) {
        if vars.is_empty() {
            return;
        }
        self.all.retain(|layer| !guard.is_always() || !Rc::ptr_eq(&layer.vars, vars));
        self.all.push(Layer { guard, vars: vars.clone() });
        self.by_name.get_mut().retain(|name, _| vars.get(name).is_none());
    }

    pub(crate) fn holding(&self, name: &str) -> Rc<[Layer]> {
        if let Some(known) = self.by_name.borrow().get(name) {
            return known.clone();
        }
        let key = Name::new(name);
        let holders = self.all.iter().filter(|layer| layer.vars.find(key).is_some());
        let holders: Rc<[Layer]> = holders.cloned().collect();
        self.by_name.borrow_mut().insert(name.into(), holders.clone());
        holders
    }
}
