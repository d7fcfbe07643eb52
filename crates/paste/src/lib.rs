//! Reads pasted text: one file, a bundle, or a whole question with prose, code and a log.
//!
//! ```text
//! text ─▶ regions ─▶ blocks ─▶ pieces ─▶ layout ─▶ files
//!        (markdown)  (split)   (piece)   (place)
//! ```
//!
//! This crate is internal to flushline, which re-exports what is public.

mod alternatives;
mod attach;
mod command;
mod content;
mod join;
mod label;
mod layout;
mod line;
mod markdown;
mod model;
mod piece;
mod place;
mod split;
mod tidy;

use flushline_source::bundle::Bundle;
use flushline_source::{MemoryFiles, path, tidy_paste};
use flushline_trace::Error;

pub use join::join;
pub use model::{Basis, Correction, Joined, NOTES_FILE, Part, Paste, Use};

use content::Kind;
use layout::Layout;
use piece::Piece;

/// Where [`unpack`] keeps a log, because it returns only files.
const LOG_FILE: &str = "pasted.log";
const PREVIEW_LENGTH: usize = 60;
/// Placing a block compares it with all the others.
const MAX_UNNAMED_BLOCKS: usize = 300;

/// Turns pasted text into files. It may be a bundle, a playbook, tasks, Salt states, or a question
/// that has them. Broken YAML becomes a file too, so that running it shows the error at its line.
pub fn unpack(text: &str) -> Result<MemoryFiles, Error> {
    let Paste { parts, mut files, log, .. } = read(text, &[])?;
    if !parts.iter().any(|part| matches!(part.used_as, Use::File(_))) {
        return Err(Error::new("the text has no playbook, tasks or Salt states"));
    }
    if let Some(log) = log {
        files.insert(LOG_FILE, log);
    }
    // The text above the first header describes a bundle, and is not one of its files.
    let is_preamble =
        |part: &Part| part.basis == Basis::Prose && part.first_line == parts[0].first_line;
    let notes_are_preamble = parts.iter().filter(|it| it.used_as == Use::Notes).all(is_preamble);
    let lists_notes = parts.iter().any(|it| it.used_as == Use::File(NOTES_FILE.into()));
    if notes_are_preamble && !lists_notes && Bundle::parse(&tidy_paste(text)).is_some() {
        files = without(&files, NOTES_FILE);
    }
    Ok(files)
}

/// Splits a text into parts, decides what each part is, and makes files of them.
///
/// An [`Error`] means that the text is empty, that a bundle has two files with one name, or that a
/// correction is invalid.
pub fn read(text: &str, corrections: &[Correction]) -> Result<Paste, Error> {
    let text = text.trim_start_matches('\u{feff}');
    let lines: Vec<&str> = text.lines().collect();
    let mut pieces = piece::pieces(&lines)?;
    if pieces.iter().filter(|it| it.needs_a_place()).count() > MAX_UNNAMED_BLOCKS {
        return Err(Error::new(format!(
            "the text has over {MAX_UNNAMED_BLOCKS} blocks of code; put a line such as `-- tasks/main.yml --` above each file"
        )));
    }
    for correction in corrections {
        correct(&mut pieces, correction)?;
    }
    let mut layout = Layout::default();
    let mut uses = place::place(&mut layout, &pieces);
    choose_log(&pieces, &mut uses);

    let with_use = |wanted: Use| {
        let found = pieces.iter().zip(&uses).filter(move |it| it.1.0 == wanted);
        found.map(|it| it.0)
    };
    // An empty line stands for the opening fence, so that the log's lines count from the part's.
    let log: String = with_use(Use::Log)
        .map(|it| "\n".repeat(it.start.saturating_sub(it.span.start)) + &it.text)
        .collect();
    let notes = with_use(Use::Notes).filter(|piece| !piece.is_arguments);
    let notes: Vec<String> =
        notes.map(|piece| lines[piece.span.clone()].join("\n") + "\n").collect();
    if !notes.is_empty() {
        layout.append(NOTES_FILE, &notes.join("\n"));
    }
    let texts = pieces.iter().zip(&uses).filter(|it| !matches!(it.1.0, Use::File(_)));
    let scenario = command::scenario(texts.flat_map(|it| &lines[it.0.span.clone()]).copied());
    let choices = alternatives::choices(&layout, &pieces);
    let parts = pieces.iter().zip(uses).map(|(piece, (used_as, basis))| Part {
        first_line: piece.span.start as u32 + 1,
        last_line: piece.span.end as u32,
        preview: preview(piece, &lines),
        alternatives: choices.for_piece(piece, &used_as),
        used_as,
        basis,
    });
    Ok(Paste {
        parts: parts.collect(),
        files: layout.files(),
        log: (!log.is_empty()).then_some(log),
        scenario,
    })
}

fn correct(pieces: &mut [Piece], Correction { part, used_as }: &Correction) -> Result<(), Error> {
    let piece = pieces.get_mut(*part);
    let piece =
        piece.ok_or_else(|| Error::new(format!("the text has no part with index {part}")))?;
    piece.correction = Some(match used_as {
        Use::File(typed) => {
            let file = path::normalize(typed.trim());
            if file.is_empty() || path::is_outside(&file) {
                return Err(Error::new(format!("'{typed}' is not a path inside the project")));
            }
            Use::File(file)
        }
        other => other.clone(),
    });
    Ok(())
}

/// Keeps one log. A later log usually shows another version of the files, so the first one wins.
fn choose_log(pieces: &[Piece], uses: &mut [(Use, Basis)]) {
    let mut has_log = pieces.iter().any(|it| it.correction == Some(Use::Log));
    for it in uses.iter_mut().filter(|it| it.0 == Use::Log && it.1 != Basis::Corrected) {
        if std::mem::replace(&mut has_log, true) {
            *it = (Use::Notes, Basis::OtherVersion);
        }
    }
}

fn preview(piece: &Piece, lines: &[&str]) -> String {
    let is_code = piece.content.kind != Kind::Prose;
    let own = piece
        .text
        .lines()
        .find(|it| if is_code { line::is_content(it) } else { !line::is_blank(it) });
    let first = own.or(lines.get(piece.span.start).copied()).unwrap_or_default().trim();
    let first = first.trim_end_matches([' ', '*']).trim_start_matches('*');
    match first.char_indices().nth(PREVIEW_LENGTH) {
        Some((end, _)) => format!("{}…", first[..end].trim_end()),
        None => first.to_owned(),
    }
}

fn without(files: &MemoryFiles, unwanted: &str) -> MemoryFiles {
    files.iter().filter(|it| it.0 != unwanted).map(|(file, text)| (file, text.clone())).collect()
}
