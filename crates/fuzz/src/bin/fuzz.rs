//! libFuzzer on the target that `FUZZ_TARGET` names. Its seeds are first written to `FUZZ_SEEDS`.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs, process};

use flushline_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).unwrap_or_else(|| process::exit(2))
});

fn write_seeds() {
    let Some(folder) = env::var_os("FUZZ_SEEDS") else { return };
    for (number, seed) in (TARGET.seeds)().iter().enumerate() {
        _ = fs::write(Path::new(&folder).join(format!("seed-{number}")), seed);
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |bytes: &[u8]| {
    (TARGET.feed)(bytes);
});
