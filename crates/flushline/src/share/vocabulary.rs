//! The words of Ansible from which a first guess is made. A replay corrects a wrong guess, so a
//! word that is missing here costs time, and never changes an answer.

/// The keys whose values list steps.
pub(super) const STEP_LISTS: &str =
    "always block dependencies handlers post_tasks pre_tasks rescue roles tasks";

pub(super) const CONDITIONS: &str = "changed_when failed_when that until when";

/// Keywords whose values steer a run or name its steps.
pub(super) const KEYWORDS: &str = "any_errors_fatal async become become_method changed_when \
    check_mode collections connection debugger delay delegate_facts delegate_to diff failed_when \
    force_handlers gather_facts gather_subset gather_timeout hosts ignore_errors \
    ignore_unreachable listen loop_control max_fail_percentage name no_log notify order poll \
    register retries run_once serial static strategy tags throttle timeout until vars_files when";

/// Keywords whose values are the user's data.
pub(super) const READ_KEYWORDS: &str =
    "become_exe become_flags become_user fact_path loop module_defaults port remote_user";

pub(super) const CONTROLS: &str = "import_playbook import_role import_tasks include include_role \
    include_tasks include_vars group_by meta";

pub(super) const COMMANDS: &str = "command raw script shell win_command win_shell";

pub(super) const COMMAND_OPTIONS: &str = "chdir creates executable removes stdin warn";

/// The words of a command that say what it does, and nothing of whose it is.
pub(super) const VERBS: &str = "apply daemon-reload delete disable drain enable get install mask reload remove \
    restart service start status stop sudo systemctl uncordon unmask update upgrade";

/// The arguments that stay if they are plain names or paths.
pub(super) const PLAIN_ARGUMENTS: &str = "dest mode name path src state";

/// The arguments without which a reader cannot tell what a task is about.
pub(super) const TELLING_ARGUMENTS: &str =
    "cmd content dest line name path repo src state that url";

/// The arguments from which effects are worked out.
pub(super) const READ_ARGUMENTS: &str = "argv atomic cmd creates daemon_reload daemon-reload deb \
    dest destfile download_only enabled file filename groups host hostname kind masked mode name package \
    path pkg port release_state remote_src removes replicas scope service src state status_code \
    unit unix_socket update_cache upgrade url use wait";

/// The variables that the engine itself looks up.
pub(super) const READ_VARIABLES: &str = "ansible_become ansible_connection ansible_group_priority";

/// The settings of `ansible.cfg` that bear on a run.
pub(super) const READ_SETTINGS: &str = "allow_broken_conditionals any_errors_fatal become \
    collections_path collections_paths error_on_missing_handler filter_plugins force_handlers \
    gathering hash_behaviour ignore_extensions ignore_patterns inventory \
    inventory_ignore_extensions inventory_ignore_patterns jinja2_native private_role_vars \
    roles_path run skip strategy test_plugins";

pub(super) fn among(word: &str, words: &str) -> bool {
    !word.is_empty() && words.contains(word) && words.split(' ').any(|it| it == word)
}

/// Without its collection.
pub(super) fn short_name(module: &str) -> &str {
    module.rsplit('.').next().unwrap_or(module)
}

/// Whatever in a text could be the name of a variable.
pub(super) fn names_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| !it.is_empty())
}

/// The pieces of a text that are written out: those outside Jinja, and those quoted inside it.
/// A condition is an `expression`, and so starts inside.
pub(super) fn literals(text: &str, is_expression: bool) -> Vec<&str> {
    let (mut pieces, mut rest, mut is_inside) = (Vec::new(), text, is_expression);
    while !rest.is_empty() {
        let marks: &[&str] = if is_inside { &["}}", "%}", "'", "\""] } else { &["{{", "{%"] };
        let mut places = rest.char_indices().map(|it| it.0);
        let next = places
            .find_map(|at| Some((at, *marks.iter().find(|it| rest[at..].starts_with(**it))?)));
        let (at, mark) = next.unwrap_or((rest.len(), ""));
        pieces.extend((!is_inside).then_some(&rest[..at]));
        rest = &rest[at + mark.len()..];
        if mark.len() == 1 {
            let quoted;
            (quoted, rest) = rest.split_once(mark).unwrap_or((rest, ""));
            pieces.push(quoted);
        } else {
            is_inside = !is_inside;
        }
    }
    pieces.retain(|it| it.contains(char::is_alphanumeric));
    pieces
}
