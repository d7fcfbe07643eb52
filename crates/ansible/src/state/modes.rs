//! What the argument `mode` does to the bits of a file.

use flushline_jinja::Value;

const ALL_PERMISSIONS: u32 = 0o777;
const EXECUTE: u32 = 0o111;

/// The mode that a path ends with, if that can be worked out. `held` is its mode so far, and
/// `is_folder` its kind, where those are known.
pub(super) fn after(value: &Value, held: Option<u32>, is_folder: Option<bool>) -> Option<u32> {
    let Some(text) = value.as_text() else { return u32::try_from(value.int().ok()?).ok() };
    if let Some(mode) = octal(text) {
        return Some(mode);
    }
    // If the fewest and the most permissions give the same mode, so does any in between.
    let least = symbolic(text, held.unwrap_or(0), is_folder.unwrap_or(false))?;
    let most = symbolic(text, held.unwrap_or(ALL_PERMISSIONS), is_folder.unwrap_or(true))?;
    (least == most).then_some(least)
}

pub(super) fn octal(text: &str) -> Option<u32> {
    u32::from_str_radix(text.trim_start_matches("0o"), 8).ok()
}

/// Applies clauses such as `u=rwX,go-w`. Returns `None` for the special bits, and for a clause that
/// depends on the umask.
fn symbolic(text: &str, held: u32, is_folder: bool) -> Option<u32> {
    text.split(',').try_fold(Some(held).filter(|it| *it <= ALL_PERMISSIONS)?, |mode, clause| {
        let (classes, change) = clause.split_at(clause.find(['=', '+', '-'])?);
        let (operator, permissions) = change.split_at(1);
        let class = |letter| match letter {
            'a' => Some(ALL_PERMISSIONS),
            _ => "ogu".find(letter).map(|place| 0o7 << (3 * place)),
        };
        let permission = |letter| match letter {
            'X' => Some(if is_folder || mode & EXECUTE != 0 { EXECUTE } else { 0 }),
            _ => "xwr".find(letter).map(|place| EXECUTE << place),
        };
        let reach = union(classes, class).filter(|it| *it != 0)?;
        let bits = union(permissions, permission)? & reach;
        Some(match operator {
            "=" => mode & !reach | bits,
            "+" => mode | bits,
            _ => mode & !bits,
        })
    })
}

fn union(letters: &str, bits_of: impl Fn(char) -> Option<u32>) -> Option<u32> {
    letters.chars().try_fold(0, |bits, letter| Some(bits | bits_of(letter)?))
}
