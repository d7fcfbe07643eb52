//! Looks through what goes out for what should perhaps not.

use indexmap::IndexSet;

use super::Warning;
use super::credentials::{is_secret_name, suspects};
use super::draft::{Draft, Form, Home, Id, MASK, Replica, Role, Shape, State, Syntax};
use super::rename::Rename;
use super::vocabulary::{among, literals, names_in};

/// One for each line that has something. None repeats the text that it is about.
pub(super) fn remaining(draft: &Draft, replica: &Replica) -> Vec<Warning> {
    // A rename also misses a text that is part of a longer word.
    let is_distinct = |old: &str, it: &Rename| {
        old.len() > 5
            && !it.is_ambiguous
            && draft.renames.entries.values().all(|it| !it.new.contains(old))
    };
    let kept: Vec<_> = draft
        .renames
        .entries
        .iter()
        .filter(|(old, it)| !it.is_on || is_distinct(old, it))
        .collect();
    let (mut warnings, mut places) = (Vec::new(), IndexSet::new());
    for id in draft.all_shown() {
        let (part, text) = (&draft.parts[id], own_text(draft, id));
        let document = &draft.documents[part.document];
        let stays = kept.iter().find(|it| text.contains(it.0)).map(|(_, rename)| {
            let what = if rename.is_host {
                "a host's name or address"
            } else {
                "what looks like a credential"
            };
            let why = if rename.is_on {
                "as part of a longer word"
            } else {
                "because the verdict depends on it"
            };
            format!("{what} goes out, {why}")
        });
        let is_raw = document.syntax == Syntax::Text
            && part.role == Role::Frame
            && matches!(part.shape, Shape::Words);
        let raw = || {
            (is_raw && names_in(&draft.written(id)).any(|it| it != MASK))
                .then(|| "a part of this file goes out as it is written".to_owned())
        };
        let suspect =
            || suspicion(draft, id).map(|what| format!("this looks like {what}, and goes out"));
        let (text, line) = match stays.or_else(suspect) {
            Some(text) => (text, part.lines[0]),
            None => match raw() {
                Some(text) => (text, 0),
                None => continue,
            },
        };
        if places.insert((part.document, line)) {
            warnings.push(match &document.home {
                Home::File { path, .. } => {
                    Warning { at: replica.destination(path, part.lines[0]), text }
                }
                Home::Scenario(flag) => {
                    Warning { at: None, text: format!("in {}: {text}", flag.spelling()) }
                }
            });
        }
    }
    warnings
}

/// What a part looks like as it goes out, if that is a credential.
pub(super) fn suspicion(draft: &Draft, id: Id) -> Option<&'static str> {
    let (part, text) = (&draft.parts[id], own_text(draft, id));
    let is_value = part.can_be_masked()
        && part.state == State::Kept
        && part.form().is_some_and(|it| it != Form::Vault);
    if is_value
        && draft.lineage(id).take_while(|it| it.can_be_masked()).any(|it| is_secret_name(it.name()))
    {
        let written = draft.written(id);
        let is_telling = |it: &&str| {
            !it.contains(MASK)
                && !it.starts_with('/')
                && !among(&it.to_lowercase(), "true false yes no null")
        };
        if literals(&written, false).iter().any(is_telling) {
            return Some("a password or a key, by its name");
        }
    }
    Some(suspects_in(draft, id, &text).first()?.1)
}

/// What goes out of a part itself: its key and value, its words as one text, or its file's path.
pub(super) fn own_text(draft: &Draft, id: Id) -> String {
    let part = &draft.parts[id];
    let has_value =
        matches!(part.shape, Shape::Scalar(_) | Shape::Words) && part.form() != Some(Form::Vault);
    let file = draft.path(id).filter(|_| part.parent.is_none()).map(|it| draft.renames.in_path(it));
    let value = has_value.then(|| draft.written(id));
    [file, draft.written_key(id), value].map(Option::unwrap_or_default).join("\0")
}

/// What looks like a credential in that text, and is written out and not computed.
pub(super) fn suspects_in<'t>(
    draft: &Draft,
    id: Id,
    text: &'t str,
) -> Vec<(&'t str, &'static str)> {
    let mut fields = text.splitn(3, '\0');
    let names: Vec<&str> = fields.by_ref().take(2).collect();
    let value = fields.next().unwrap_or_default();
    let written = literals(value, draft.is_condition(id));
    // In `token == 'abc'`, only what stands outside the quotes tells what is inside.
    let named = suspects(value).into_iter().filter(|it| written.contains(&it.0));
    names.iter().chain(&written).flat_map(|it| suspects(it)).chain(named).collect()
}
