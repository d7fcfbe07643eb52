//! Modules that put content into files.

use flushline_guard::Guard;
use flushline_trace::EffectKind::{AddsRepository, Deletes, Writes};
use flushline_trace::detail::{Content, Detail, Extent};

use super::repositories::lists_sources;
use super::{Call, among, base_name, content};
use flushline_host::shell::is_usual_folder;

pub(super) fn copy(call: &mut Call<'_>) {
    write_from(call, "src");
}

pub(super) fn download(call: &mut Call<'_>) {
    write_from(call, "url");
}

/// Writes to `dest` itself, even if it is a folder.
pub(super) fn fill(call: &mut Call<'_>) {
    write_to(call, &["dest"]);
}

pub(super) fn edit(call: &mut Call<'_>) {
    let adds_text = match call.module {
        "replace" => Guard::NEVER,
        _ => call.state_is_not(&["absent"]),
    };
    let path = call.main_arg(&["path", "dest", "destfile", "name"]);
    call.for_each(&path, |call, path| write_content(call, path, adds_text, content::of_edit));
}

pub(super) fn xml(call: &mut Call<'_>) {
    let asks =
        [call.flag(&["count"], false), call.flag(&["print_match"], false), call.has(&["content"])];
    let edits = call.logic.not(call.logic.any(asks));
    call.only_if(edits, |call| write_to(call, &["path", "dest", "file"]));
}

pub(super) fn generate(call: &mut Call<'_>) {
    write_to(call, &["dest", "keystore_path"]);
}

/// Installs into a virtual environment. A package that is only named is installed once.
pub(super) fn pip(call: &mut Call<'_>) {
    let names = call.texts(&call.arg(&["name"]));
    let can_upgrade = names.iter().any(|it| it.1.contains(['=', '<', '>', '@', '/', '{']))
        || !call.has(&["version", "requirements"]).is_never()
        || !call.is(&call.arg(&["state"]), &["latest", "forcereinstall"], false).is_never();
    // No service runs the tools that install the others.
    let has_only_tools =
        !names.is_empty() && names.iter().all(|it| among(&it.1, "pip setuptools wheel"));
    let extent =
        if can_upgrade && !has_only_tools { Extent::Unknown } else { Extent::OnlyIfMissing };
    call.only_if(call.has(&["virtualenv"]), |call| {
        call.for_each(&call.arg(&["virtualenv"]), |call, folder| {
            write_content(call, folder, Guard::NEVER, |_, _| Content {
                extent,
                ..Content::default()
            });
        });
    });
}

pub(super) fn patch(call: &mut Call<'_>) {
    write_to(call, &["dest", "originalfile", "basedir"]);
}

pub(super) fn synchronize(call: &mut Call<'_>) {
    call.only_if(call.is(&call.arg(&["mode"]), &["push"], true), copy);
}

/// Creating a link counts as a write. Creating a folder, or changing a mode or a date, does not.
pub(super) fn file(call: &mut Call<'_>) {
    let (state, path) = (call.arg(&["state"]), ["path", "dest", "name"]);
    call.only_if(call.is(&state, &["link", "hard"], false), |call| {
        call.for_each(&call.main_arg(&path), |call, path| {
            write_content(call, path, Guard::ALWAYS, content::of_link);
        });
    });
    call.only_if(call.is(&state, &["absent"], false), |call| {
        call.for_each(&call.main_arg(&path), delete);
    });
}

pub(super) fn apache_module(call: &mut Call<'_>) {
    call.for_each(&call.main_arg(&["name"]), |call, name| {
        write(call, &format!("/etc/apache2/mods-enabled/{name}.conf"), Guard::ALWAYS);
    });
}

pub(super) fn delete(call: &mut Call<'_>, path: &str) {
    call.add(Deletes, &tidy(path));
}

fn write_to(call: &mut Call<'_>, names: &[&str]) {
    call.for_each(&call.main_arg(names), |call, path| write(call, path, Guard::ALWAYS));
}

/// Writes to `dest`. If that is a folder, the file keeps the name of its source.
fn write_from(call: &mut Call<'_>, source: &str) {
    let write = |call: &mut Call<'_>, path: &str| {
        write_content(call, path, Guard::ALWAYS, |call, path| {
            content::of_whole_file(call, path, source)
        });
    };
    call.for_each(&call.main_arg(&["dest"]), |call, destination| {
        let folder = match destination.ends_with(['/', '\\']) {
            true => destination.to_owned(),
            false if is_usual_folder(destination) && call.has(&[source]).is_always() => {
                format!("{destination}/")
            }
            false => return write(call, destination),
        };
        call.for_each(&call.main_arg(&[source]), |call, from| {
            let from = if source == "url" { from.split('?').next().unwrap_or(from) } else { from };
            write(call, &format!("{folder}{}", base_name(from)));
        });
    });
}

pub(super) fn write(call: &mut Call<'_>, path: &str, adds_text: Guard) {
    write_content(call, path, adds_text, |call, _| {
        // A command with `removes` consumes that file, so it too runs once.
        // In a folder such as `sites-enabled`, that one run switches a file on.
        let runs_once =
            call.has(&["creates", "removes"]).is_always() && !path.contains("-enabled/");
        let extent = if runs_once { Extent::OnlyIfMissing } else { Extent::Unknown };
        Content { extent, ..Content::default() }
    });
}

fn write_content(
    call: &mut Call<'_>,
    path: &str,
    adds_text: Guard,
    content: impl Fn(&Call<'_>, &str) -> Content,
) {
    let path = tidy(path);
    let content = content(call, &call.spell(&path));
    call.add_with(Writes, &path, Detail::Content(content.into()));
    if lists_sources(&path) {
        call.only_if(adds_text, |call| _ = call.add(AddsRepository, &path));
    }
}

/// Removes doubled and trailing slashes.
fn tidy(path: &str) -> String {
    let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
}
