//! What a task puts into a file, as far as the analysis of services needs it.

use std::sync::Arc;

use flushline_guard::Guard;
use flushline_host::daemons::Daemon;
use flushline_host::{paths, references};
use flushline_jinja::{Part, Value, python};
use flushline_source::path;
use flushline_trace::detail::{Content, Extent};

use super::sketch::is_mark;
use super::{Call, among, base_name};

const MAX_BRANCH_TEXT: usize = 100_000;

/// The content of a `copy`, a `template` or a download.
pub(super) fn of_whole_file(call: &Call<'_>, file: &str, source: &str) -> Content {
    let replaces = call.module.ends_with("get_url") || !call.flag(&["force"], true).is_never();
    let text = match call.arg(&["content"]) {
        Value::Undefined(_) => may_be_a_services(call, file).then(call.task.source_text).flatten(),
        inline => Some(inline),
    };
    let source_name = call.spelled_arg(&[source]).filter(|it| !it.ends_with('/'));
    let source_name = source_name.map(|it| base_name(&it).into());
    let extent = if replaces { Extent::Whole } else { Extent::OnlyIfMissing };
    Content { extent, source_name, ..of_text(file, text) }
}

/// The content of an edit that adds a line, a block or a setting.
pub(super) fn of_edit(call: &Call<'_>, file: &str) -> Content {
    let text = match call.module {
        "ini_file" => {
            let setting = call.spelled_arg(&["option"]).zip(call.spelled_arg(&["value"]));
            setting.map(|(option, value)| format!("{option} = {value}").into())
        }
        _ => {
            Some(call.arg(&["line", "block", "content", "replace"])).filter(|it| !it.is_undefined())
        }
    };
    let text = text.filter(|_| !call.state_is_not(&["absent"]).is_never());
    let adds_lines = among(call.module, "lineinfile blockinfile")
        && call.state_is_not(&["absent"]).is_always()
        && call.flag(&["backrefs"], false).is_never();
    let extent = if adds_lines { Extent::Lines } else { Extent::Unknown };
    Content { extent, section: call.spelled_arg(&["section"]), ..of_text(file, text) }
}

/// A link changes again only if its target has a version or an unknown part. In a folder such as
/// `sites-enabled`, its first creation matters too, because that switches a file on.
pub(super) fn of_link(call: &Call<'_>, link: &str) -> Content {
    let can_move = |target: &str| target.contains(|it: char| it.is_ascii_digit() || is_mark(it));
    let targets = call.texts(&call.arg(&["src"]));
    let folder = path::parent(link);
    let matters = folder.ends_with("-enabled")
        || folder.ends_with(".d")
        || targets.is_empty()
        || targets.iter().any(|it| {
            can_move(path::file_name(&it.1))
                || paths::has_version(&it.1)
                || it.1.contains("release")
        });
    let extent = if matters { Extent::Unknown } else { Extent::OnlyIfMissing };
    Content { extent, ..Content::default() }
}

/// Rendering takes time, and most templates that notify nothing are no files of a service.
fn may_be_a_services(call: &Call<'_>, file: &str) -> bool {
    let is_manifest = among(path::extension(file), ".yml .yaml .json");
    call.task.notifies
        || paths::unit_defined_by(file).is_some()
        || references::is_compose_file(file)
        || Daemon::reading(file).is_some()
        || (paths::is_settings(file) && !is_manifest && !paths::is_unread(file))
}

fn of_text(file: &str, value: Option<Value>) -> Content {
    let Some(value) = value else { return Content::default() };
    let (mut text, mut branches) = (String::new(), String::new());
    write_out(&value, &mut text, &mut branches);
    Content {
        references: references::in_file(file, &[&*text, &branches].join("\n")),
        text: Some(Arc::from(text)),
        is_volatile: value.is_volatile(),
        ..Content::default()
    }
}

/// Writes `{{ … }}` for each unknown part. The texts that an undecided `if` may put there go to
/// `branches`, because a path in any of them is named on some host.
fn write_out(value: &Value, text: &mut String, branches: &mut String) {
    let options = match value {
        Value::Unknown(unknown) if unknown.is_text() && unknown.options().is_none() => {
            for part in unknown.pattern().iter() {
                match part {
                    Part::Text(known) => text.push_str(known),
                    Part::Unknown(hole) => {
                        write_hole(hole.options().unwrap_or_default(), text, branches)
                    }
                }
            }
            return;
        }
        Value::Unknown(unknown) => unknown.options().unwrap_or_default(),
        Value::Choice(options) => options,
        known => return text.push_str(&python::str(known)),
    };
    write_hole(options, text, branches);
}

fn write_hole(options: &[(Guard, Value)], text: &mut String, branches: &mut String) {
    text.push_str("{{ … }}");
    for (_, option) in options {
        // Branches share their parts, so writing out all of them could take exponential time.
        if branches.len() < MAX_BRANCH_TEXT {
            let mut branch = String::new();
            branches.push('\n');
            write_out(option, &mut branch, branches);
            branches.extend(["\n", &branch]);
        }
    }
}
