//! The commands that write or delete files.

use flushline_guard::Guard;

use super::Line;
use crate::effects::files::{delete, is_usual_folder, write};
use crate::effects::{Call, base_name};

pub(super) fn read(call: &mut Call<'_>, line: &Line) {
    let (mut written, mut deleted) = (line.outputs.clone(), Vec::new());
    match line.program.as_str() {
        "tee" => written.extend(line.operands("").into_iter().map(String::from)),
        "sed" if edits_in_place(line) => {
            let scripts = "-e -f --expression --file";
            let files = line.operands(scripts).into_iter().skip(usize::from(!line.has(scripts)));
            written.extend(files.map(String::from));
        }
        "curl" => written.extend(line.value("-o --output").map(String::from)),
        "wget" => written.extend(line.value("-O --output-document").map(String::from)),
        "install" if line.has("-d --directory") => {}
        "cp" | "install" | "ln" | "mv" => written.extend(destinations(line)),
        "rm" | "unlink" => deleted = line.operands(""),
        _ => {}
    }
    written.iter().filter(|it| names_file(it)).for_each(|it| write(call, it, Guard::ALWAYS));
    deleted.iter().filter(|it| names_file(it)).for_each(|it| delete(call, it));
}

/// A relative path depends on the working folder, and a shell variable is not known.
fn names_file(path: &str) -> bool {
    !path.contains('$')
        && !path.starts_with("/dev/")
        && path.starts_with(|first| first == '/' || crate::effects::sketch::is_mark(first))
}

fn edits_in_place(line: &Line) -> bool {
    line.arguments.iter().any(|word| match word.strip_prefix("--") {
        Some(long) => long.starts_with("in-place"),
        None => word.starts_with('-') && word.split('.').next().is_some_and(|it| it.contains('i')),
    })
}

/// The files that a command of the form `cp SOURCE… DESTINATION` creates.
fn destinations(line: &Line) -> Vec<String> {
    let mut sources = line.operands("-t -m -o -g -S --target-directory --mode --owner --group");
    let folder = line.value("-t --target-directory");
    let Some(destination) = folder.or_else(|| sources.pop()) else { return Vec::new() };
    let is_folder = folder.is_some()
        || sources.len() > 1
        || destination.ends_with('/')
        || is_usual_folder(destination);
    match is_folder {
        true => sources.iter().map(|it| format!("{destination}/{}", base_name(it))).collect(),
        false => sources.iter().map(|_| destination.to_owned()).collect(),
    }
}
