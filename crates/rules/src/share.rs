//! Lets two threads divide the work on one entry. They start from either end, and stop where they meet.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub struct Share {
    is_from_the_end: bool,
    taken: Arc<AtomicUsize>,
}

impl Share {
    pub fn whole() -> Self {
        Self { is_from_the_end: false, taken: Arc::default() }
    }

    pub fn halves() -> [Self; 2] {
        let taken = Arc::default();
        [false, true].map(|is_from_the_end| Self { is_from_the_end, taken: Arc::clone(&taken) })
    }

    /// The places, among so many pieces of work, that fall to this share. Each is taken as it is asked for.
    pub(crate) fn of(&self, count: usize) -> impl Iterator<Item = usize> {
        let mine =
            (0..count).take_while(move |_| self.taken.fetch_add(1, Ordering::Relaxed) < count);
        mine.map(move |index| if self.is_from_the_end { count - 1 - index } else { index })
    }
}
