//! Stands in for the `wasm-bindgen` command, with only the flags that Trunk passes.
//!
//! The real command takes four times as many crates to build, and our lock file could not pin it.

use std::error::Error;
use std::io::{Write, stdout};

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let mut bindgen = Bindgen::new();
    bindgen.web(true)?.omit_default_module_path(false).typescript(false);
    let mut out_dir = None;
    for argument in std::env::args().skip(1) {
        match argument.split_once('=').unwrap_or((&argument, "")) {
            ("--version", _) => {
                return Ok(writeln!(stdout(), "wasm-bindgen {}", env!("CARGO_PKG_VERSION"))?);
            }
            ("--target", "web") | ("--no-typescript", _) => {}
            ("--out-dir", folder) => out_dir = Some(folder.to_owned()),
            ("--out-name", name) => _ = bindgen.out_name(name),
            _ if argument.starts_with('-') => return Err(format!("unknown flag {argument}").into()),
            _ => _ = bindgen.input_path(&argument),
        }
    }
    Ok(bindgen.generate(out_dir.ok_or("--out-dir is missing")?)?)
}
