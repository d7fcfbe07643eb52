//! A direct-mapped cache of recent operations. A new result overwrites the old one in its slot, so
//! the table stays small enough for the processor's cache.

use crate::Guard;
use crate::diagram::Operator;

const MIN_PLACES: usize = 1 << 8;
const MAX_PLACES: usize = 1 << 14;

pub(crate) type Operation = (Operator, Guard, Guard);

#[derive(Default)]
pub(crate) struct Recent {
    places: Vec<Option<(Operation, Guard)>>,
    stored: usize,
}

impl Recent {
    fn place(&self, (operator, left, right): Operation) -> usize {
        let key = (u64::from(left.0) << 32 | u64::from(right.0) << 2) ^ operator as u64;
        (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as usize & self.places.len().wrapping_sub(1)
    }

    pub(crate) fn get(&self, operation: Operation) -> Option<Guard> {
        let (known, result) = (*self.places.get(self.place(operation))?)?;
        (known == operation).then_some(result)
    }

    pub(crate) fn insert(&mut self, operation: Operation, result: Guard) {
        if self.stored * 2 >= self.places.len() && self.places.len() < MAX_PLACES {
            let larger = vec![None; (self.places.len() * 4).max(MIN_PLACES)];
            let known = std::mem::replace(&mut self.places, larger);
            known.into_iter().flatten().for_each(|(operation, result)| self.put(operation, result));
        }
        self.stored += usize::from(self.places.len() < MAX_PLACES);
        self.put(operation, result);
    }

    fn put(&mut self, operation: Operation, result: Guard) {
        let place = self.place(operation);
        self.places[place] = Some((operation, result));
    }
}
