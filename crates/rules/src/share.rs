//! Lets two threads divide the work on one entry. They start from either end, and stop where they meet.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use crate::examiner::Start;

pub struct Share {
    pub(crate) is_helper: bool,
    common: Arc<Common>,
}

#[derive(Default)]
struct Common {
    /// What the helper waits for. It has nothing to do if this is none.
    start: OnceLock<Option<Start>>,
    taken: AtomicUsize,
}

impl Share {
    pub fn whole() -> Self {
        Self { is_helper: false, common: Arc::default() }
    }

    pub fn halves() -> [Self; 2] {
        let common = Arc::default();
        [false, true].map(|is_helper| Self { is_helper, common: Arc::clone(&common) })
    }

    pub(crate) fn invite(&self, start: Option<Start>) {
        _ = self.common.start.set(start);
    }

    pub(crate) fn invitation(&self) -> Option<Start> {
        self.common.start.wait().clone()
    }

    /// The places, among so many pieces of work, that fall to this share. Each is taken as it is asked for.
    pub(crate) fn of(&self, count: usize) -> impl Iterator<Item = usize> {
        let is_left = move |_: &usize| self.common.taken.fetch_add(1, Ordering::Relaxed) < count;
        let mine = (0..count).take_while(is_left);
        mine.map(move |index| if self.is_helper { count - 1 - index } else { index })
    }
}

/// An error must not leave the helper waiting.
impl Drop for Share {
    fn drop(&mut self) {
        if !self.is_helper {
            self.invite(None);
        }
    }
}
