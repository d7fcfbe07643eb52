//! `flushline-site OUT_DIR` writes `OUT_DIR/rules/`: a page for each rule, from the rule's own file.

mod example;
mod pages;

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

use flushline::check::RULES;
use flushline_report::theme;

use example::RenderedExample;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    let outcome = match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [site] if !site.to_string_lossy().starts_with('-') => {
            generate(&Path::new(site).join("rules"))
        }
        _ => Err("usage: flushline-site OUT_DIR".into()),
    };
    outcome
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(2.into(), |()| ExitCode::SUCCESS)
}

fn generate(folder: &Path) -> Result<()> {
    write(folder, "index.html", &pages::index(RULES))?;
    write(folder, pages::STYLE_SHEET, &format!("{}\n{}", theme(), include_str!("rules.css")))?;
    for rule in RULES {
        let folder = folder.join(rule.name);
        let blame = |error| format!("an example of {}: {error}", rule.name);
        let failing = RenderedExample::failing(rule).map_err(blame)?;
        let fixed = RenderedExample::fixed(rule).map_err(blame)?;
        write(&folder, "index.html", &pages::rule(rule, &failing, &fixed))?;
        for showpiece in [failing, fixed] {
            write(&folder, &showpiece.file("txt"), showpiece.bundle)?;
            write(&folder, &showpiece.file("svg"), &showpiece.picture.text)?;
        }
    }
    Ok(())
}

fn write(folder: &Path, name: &str, text: &str) -> Result<()> {
    let file = folder.join(name);
    let written = fs::create_dir_all(folder).and_then(|()| fs::write(&file, text));
    Ok(written.map_err(|error| format!("cannot write {}: {error}", file.display()))?)
}
