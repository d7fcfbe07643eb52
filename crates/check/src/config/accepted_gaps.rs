//! `accept-gaps`: the parts of a project that may go unchecked without failing the check.

use flushline_rules::settings::{SettingsReader, choices, word};
use flushline_source::path;
use flushline_source::yaml::Node;
use flushline_trace::{Gap, GapKind, Note};
use strum::{IntoStaticStr, VariantArray};

use super::Config;
use crate::entries::Globs;

#[derive(Clone, Copy, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Field {
    Kind,
    Name,
    File,
}

const EXAMPLE: &str = "{kind: missing-role, name: acme.web}";

/// One item of the list. It accepts the gaps that match all of its fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct AcceptedGap {
    kind: GapKind,
    names: Option<Globs>,
    files: Option<Globs>,
}

impl AcceptedGap {
    pub(super) fn matches(&self, gap: &Gap, working_folder: &str) -> bool {
        let has_name = |globs: &Globs| {
            gap.name.as_ref().is_some_and(|it| globs.covers(&format!("/{it}"), false))
        };
        let has_file =
            |globs: &Globs| globs.covers(&path::join(working_folder, &gap.at.file), false);
        self.kind == gap.kind
            && self.names.as_ref().is_none_or(has_name)
            && self.files.as_ref().is_none_or(has_file)
    }
}

pub(super) fn read(
    reader: &SettingsReader<'_>,
    section: &Node,
    config: &mut Config,
) -> Result<(), Note> {
    for item in section.one_or_many() {
        let (mut kind, mut names, mut files) = (None, None, None);
        for (key, value) in reader.mapping(item, "an accepted gap", EXAMPLE)? {
            match reader.choice(key, "accept-gaps key", &choices())? {
                Field::Kind => kind = Some(reader.choice(value, "gap kind", &choices())?),
                Field::Name => names = Some(patterns(reader, value, "")?),
                Field::File => files = Some(patterns(reader, value, &config.project)?),
            }
        }
        let kind = kind.ok_or_else(|| {
            reader.mistake(item, format!("an accepted gap needs a kind: {EXAMPLE}"))
        })?;
        config.accepted_gaps.push(AcceptedGap { kind, names, files });
    }
    Ok(())
}

fn patterns(reader: &SettingsReader<'_>, value: &Node, base: &str) -> Result<Globs, Note> {
    let mut globs = Globs::new(base);
    for item in value.one_or_many() {
        let pattern = word(item);
        globs.add(pattern.trim_start_matches("./")).map_err(|why| {
            reader.mistake(item, format!("the pattern '{pattern}' cannot be used: {why}"))
        })?;
    }
    Ok(globs)
}
