//! Only reads and parses the files that are named: the least that any run of them must do.

use std::{env, fs, io};

use flushline_source::yaml;

fn main() -> io::Result<()> {
    for file in env::args().skip(1) {
        _ = std::hint::black_box(yaml::parse(&fs::read_to_string(file)?));
    }
    Ok(())
}
