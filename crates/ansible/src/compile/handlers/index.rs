//! Finds the few handlers that a known text can reach, without a pass over all of them.

use std::cell::OnceCell;
use std::rc::Rc;

use flushline_guard::Guard;
use flushline_jinja::Value;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{CopyId, Group, HandlerCopy, HandlerList};
use crate::compile::{Block, Node};

/// A copy, and when its group is in the list.
type Place = (CopyId, Guard);

/// Each list of numbers has indexes into `order`.
#[derive(Default)]
pub(super) struct Index {
    /// How many groups it covers. Their number only grows.
    groups: usize,
    /// The order of a search: the last group first, but each group from its front.
    order: Vec<Place>,
    by_fixed_name: FxHashMap<Rc<str>, Vec<usize>>,
    with_computed_name: Vec<usize>,
    listeners: Vec<usize>,
    block: OnceCell<Rc<Block>>,
}

impl HandlerCopy {
    pub(super) fn fixed_name(&self) -> Option<&Rc<str>> {
        match &self.task.syntax.name {
            Some(Value::Text(name)) => Some(name),
            _ => None,
        }
    }
}

impl HandlerList {
    pub(super) fn index(&self) -> Rc<Index> {
        let mut index = self.index.borrow_mut();
        if index.groups != self.groups.len() {
            *index = self.build_index().into();
        }
        index.clone()
    }

    /// The list as the block that a flush goes through.
    pub(crate) fn as_block(&self) -> Rc<Block> {
        let nodes = || self.places().map(|(copy, listed)| Node::Handler(copy, listed)).collect();
        self.index().block.get_or_init(|| Block::of(nodes()).into()).clone()
    }

    fn build_index(&self) -> Index {
        let order = self.groups.iter().rev().flat_map(Group::places).collect_vec();
        let mut index = Index { groups: self.groups.len(), ..Index::default() };
        for (place, (id, _)) in order.iter().enumerate() {
            let copy = self.copy(*id);
            match copy.fixed_name() {
                Some(name) => index.by_fixed_name.entry(name.clone()).or_default().push(place),
                None => {
                    index.with_computed_name.extend(copy.task.syntax.name.as_ref().map(|_| place))
                }
            }
            index.listeners.extend(copy.task.syntax.listen.as_ref().map(|_| place));
        }
        Index { order, ..index }
    }
}

impl Index {
    /// The copies whose name may be `text`, or may follow `role : ` in it, in the order of a search.
    pub(super) fn may_be_named(&self, text: &Value) -> Vec<Place> {
        let Some(text) = text.as_text() else { return self.order.clone() };
        let unqualified = text.match_indices(" : ").map(|(at, mark)| &text[at + mark.len()..]);
        let fixed =
            [text].into_iter().chain(unqualified).filter_map(|it| self.by_fixed_name.get(it));
        let places = fixed.flatten().chain(&self.with_computed_name).sorted();
        places.map(|it| self.order[*it]).collect()
    }

    pub(super) fn listeners(&self) -> impl Iterator<Item = Place> {
        self.listeners.iter().map(|it| self.order[*it])
    }
}
