//! How templating differs between the releases of ansible-core.

use flushline_jinja::{Dialect, Parsing};

use crate::release::{Release, Switch};

/// A behaviour of templating that only some releases have.
#[derive(Clone, Copy)]
pub(crate) enum Behaviour {
    /// The `undef` function exists.
    UndefFunction,
    /// A condition is put into `{% if %}`, where `a if b else c` needs brackets.
    ConditionInIfTag,
    /// `vars['name']` renders the templates in the variable.
    VarsAreRendered,
    /// `union` and its relatives keep one of the items that differ only in letter case.
    SetFiltersIgnoreCase,
    /// The set filters use Python's sets, and so lose the order of their input.
    SetFiltersLoseOrder,
    /// `regex_replace` has the option `count`.
    RegexReplaceCounts,
    /// The `normpath` and `commonpath` filters exist.
    PathNormalisation,
    /// The `sequence` lookup reads keyword arguments beside its terms.
    SequenceTakesKeywords,
    /// `sequence` needs no term if it has keyword arguments.
    SequenceNeedsNoTerm,
    /// `nested` and `together` treat a string as one item, not as a list of characters.
    TextIsOneTerm,
    /// A lookup that meets an undefined variable is undefined, and `default` can replace it.
    LookupMayBeUndefined,
    /// A variable called `ansible_managed` comes before the setting.
    ManagedIsAVariable,
    /// The `template` module leaves the line breaks of a file without tags as they are.
    PlainTemplateIsCopied,
    /// The `template` lookup ignores `convert_data`, and takes `trim_blocks`.
    TemplateLookupKeepsTypes,
    /// A flag in a `#jinja2:` header must be `True` or `False`, without quotes.
    HeaderIsTyped,
    /// `to_yaml` uses libyaml, and not PyYAML's own emitter.
    LibyamlEmitter,
    /// The delimiters of comments are options of the `template` module and lookup.
    CommentOptions,
}

impl Behaviour {
    pub(crate) fn is_in(self, release: Release) -> bool {
        let minor = minor(release);
        match self {
            Self::SetFiltersIgnoreCase => minor == 11,
            Self::UndefFunction | Self::LibyamlEmitter | Self::CommentOptions => minor >= 12,
            Self::ConditionInIfTag => matches!(minor, 11..=15 | 17),
            Self::PathNormalisation => minor >= 15,
            Self::SetFiltersLoseOrder => minor >= 16,
            Self::SequenceTakesKeywords | Self::RegexReplaceCounts => minor >= 17,
            Self::TextIsOneTerm => minor <= 18,
            Self::HeaderIsTyped
            | Self::ManagedIsAVariable
            | Self::PlainTemplateIsCopied
            | Self::TemplateLookupKeepsTypes
            | Self::SequenceNeedsNoTerm
            | Self::VarsAreRendered
            | Self::LookupMayBeUndefined => minor >= 19,
        }
    }
}

/// The evaluator's rules for a release. `jinja2_native` is the setting of that name.
pub(crate) fn dialect(release: Release, jinja2_native: bool) -> Dialect {
    let minor = minor(release);
    Dialect {
        native_types: release.has(Switch::NativeTypes) || jinja2_native,
        parsing: match minor {
            ..=12 => Parsing::AfterNewlines,
            13..=18 => Parsing::BeforeNewlines,
            _ => Parsing::Never,
        },
        qualified_text_filters: minor == 13,
        checks_filters_first: matches!(minor, 14..=18),
        reads_variables_first: minor <= 18,
        copies_context: minor >= 15,
        extensions: false,
        lazy_containers: release.has(Switch::LazyContainers),
        strict_undefined: release.has(Switch::StrictUndefined),
        indirect_undefined: release.has(Switch::IndirectUndefined),
    }
}

fn minor(release: Release) -> i64 {
    release.numbers()[1]
}
