//! Ansible's keys, grouped by what their values are for. A key that is missing here makes a copy
//! larger or less readable. It never leaks a word, and never changes a result.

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

/// Keys whose values are names of tasks, handlers, roles, variables, tags or YAML files.
pub(super) const NAMING_KEYS: &str = "defaults_from handlers_from index_var listen loop_var name \
    notify register role tags tasks_from vars_from";

/// The folders whose files define variables.
pub(super) const VARIABLE_FOLDERS: &str = "defaults group_vars host_vars vars";

/// The arguments without which a reader cannot tell what a task is about.
pub(super) const DESCRIPTIVE_ARGUMENTS: &str =
    "cmd content dest line name path repo src state that url";

/// The arguments from which effects are worked out.
pub(super) const READ_ARGUMENTS: &str = "argv atomic cmd creates daemon_reload daemon-reload deb \
    dest destfile download_only enabled file filename groups host hostname kind masked mode name package \
    path pkg port release_state remote_src removes replicas scope service src state status_code \
    unit unix_socket update_cache upgrade url use wait";

/// The variables that the engine itself looks up.
pub(super) const READ_VARIABLES: &str = "ansible_become ansible_connection ansible_group_priority";
