//! Mistakes that are kept until loading, because the release or a setting decides what they cause.

use flushline_source::Note;
use flushline_source::words::{among, is_identifier};

use crate::release::{Release, Switch};

type Releases = fn(Release) -> bool;

#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub(crate) note: Note,
    pub(crate) refused_by: Releases,
    /// The releases that raise a parser error. In an included file, any other error only fails the
    /// hosts that include it.
    pub(crate) is_parser_error: Releases,
    /// Whether `invalid_task_attribute_failed = false` makes it a warning.
    pub(crate) is_tolerable: bool,
    /// Whether the releases that load it fail on it later, so that an older release would not help.
    pub(crate) fails_everywhere: bool,
}

impl Refusal {
    pub(crate) fn by(refused_by: Releases, note: Note) -> Self {
        let (is_tolerable, fails_everywhere) = (false, false);
        Self { note, refused_by, is_parser_error: |_| true, is_tolerable, fails_everywhere }
    }

    pub(crate) fn always(note: Note) -> Self {
        Self::by(|_| true, note)
    }

    pub(crate) fn tolerable(self) -> Self {
        Self { is_tolerable: true, ..self }
    }

    pub(crate) fn outside_parser(self) -> Self {
        Self { is_parser_error: |_| false, ..self }
    }

    /// The refusal of a variable's name, if any release refuses it.
    pub(super) fn of_name(name: &str, note: impl FnOnce(String) -> Note) -> Option<Self> {
        let refused_by: Releases =
            match (is_identifier(name), is_python_word(name), is_jinja_word(name)) {
                (false, ..) | (_, true, true) => |_| true,
                (_, true, false) => |release| !release.has(Switch::JinjaReservedNames),
                (_, false, true) => |release| release.has(Switch::JinjaReservedNames),
                (_, false, false) => return None,
            };
        let is_parser_error: Releases = |release| !release.has(Switch::JinjaReservedNames);
        Some(Self { is_parser_error, ..Self::by(refused_by, note(describe_invalid_name(name))) })
    }
}

/// The error if this release rejects `name` as the name of a variable.
pub(crate) fn fault_in_name(name: &str, release: Release) -> Option<String> {
    let is_reserved = match release.has(Switch::JinjaReservedNames) {
        true => is_jinja_word(name),
        false => is_python_word(name),
    };
    (is_reserved || !is_identifier(name)).then(|| describe_invalid_name(name))
}

fn describe_invalid_name(name: &str) -> String {
    let fixed = name.replace(['-', ' ', '.'], "_");
    let advice = if is_identifier(name) {
        ", because it is a reserved word".to_owned()
    } else if is_identifier(&fixed) {
        format!("; did you mean '{fixed}'?")
    } else {
        "; use ASCII letters, digits and underscores, and do not start with a digit".to_owned()
    };
    format!("'{name}' is not a valid name for a variable{advice}")
}

fn is_python_word(name: &str) -> bool {
    const WORDS: &str = "False None True and as assert async await break class continue def del elif \
        else except finally for from global if import in is lambda nonlocal not or pass raise return \
        try while with yield";
    among(name, WORDS)
}

fn is_jinja_word(name: &str) -> bool {
    matches!(name, "False" | "None" | "True" | "false" | "none" | "not" | "true")
}
