//! Each target takes its seeds, and a slip in each.
#![cfg(test)]

use std::panic;

use fastrand::Rng;
use flushline_fuzz::{TARGETS, Target};

const SEEDS_PER_TARGET: usize = 25;

fn feed(target: &Target, bytes: &[u8]) -> bool {
    let shown = String::from_utf8_lossy(bytes);
    let fed = panic::catch_unwind(|| (target.feed)(bytes));
    fed.unwrap_or_else(|_| panic!("{} panics on:\n{shown}", target.name))
}

#[test]
fn seeds_get_through_and_slips_bring_no_panic() {
    for target in &TARGETS {
        let (mut seeds, mut random) = ((target.seeds)(), Rng::with_seed(1));
        random.shuffle(&mut seeds);
        seeds.truncate(SEEDS_PER_TARGET);
        let through = seeds.iter().filter(|seed| feed(target, seed)).count();
        assert!(through * 2 > seeds.len(), "only {through} seeds of {} get through", target.name);
        for mut seed in seeds.into_iter().filter(|seed| !seed.is_empty()) {
            let [from, to] = [(); 2].map(|()| random.usize(..seed.len()));
            seed.swap(from, to);
            feed(target, &seed);
        }
    }
}
