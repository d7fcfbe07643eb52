//! Modules that give the package manager a new source.

use flushline_trace::EffectKind::{AddsRepository, RefreshesCache};

use super::Call;

const FOLDERS: [&str; 3] = ["/etc/apt/sources.list.d/", "/etc/yum.repos.d/", "/etc/zypp/repos.d/"];
const FILES: [&str; 2] = ["/etc/apt/sources.list", "/etc/apk/repositories"];

/// Whether a package manager reads its sources from this file.
pub(super) fn lists_sources(path: &str) -> bool {
    let is_in = |folder| path.strip_prefix(folder).is_some_and(is_read);
    FILES.contains(&path) || FOLDERS.into_iter().any(is_in)
}

/// Package managers ignore other files in those folders, such as backups.
fn is_read(file: &str) -> bool {
    file.ends_with(super::sketch::is_mark)
        || [".list", ".sources", ".repo"].iter().any(|suffix| file.ends_with(suffix))
}

pub(super) fn apt(call: &mut Call<'_>) {
    adds(call, &["repo"]);
    call.does(RefreshesCache, call.flag(&["update_cache", "update-cache"], true));
}

/// Adding a key counts as adding a repository: both need a cache refresh before an install.
pub(super) fn apt_key(call: &mut Call<'_>) {
    call.does(AddsRepository, call.state_is_not(&["absent"]));
}

pub(super) fn named(call: &mut Call<'_>) {
    adds(call, &["name"]);
}

pub(super) fn zypper(call: &mut Call<'_>) {
    adds(call, &["name", "repo"]);
    let asks = [call.flag(&["runrefresh"], false), call.flag(&["auto_import_keys"], false)];
    call.does(RefreshesCache, call.logic.and(call.logic.any(asks), call.state_is_not(&["absent"])));
}

/// A repository that is turned on and off by its state.
pub(super) fn switched(call: &mut Call<'_>) {
    call.only_if(call.state_is_not(&["disabled"]), named);
}

fn adds(call: &mut Call<'_>, names: &[&str]) {
    let adds = call.logic.and(call.state_is_not(&["absent"]), call.flag(&["enabled"], true));
    call.only_if(adds, |call| call.does_to(AddsRepository, &call.arg(names)));
}
