//! The arguments of a modelled module whose effect is not modelled, such as `setype`.

use flushline_state::{Text, Visit};

use super::Call;
use super::files::PATH;

/// These only say how a module works, and not what it leaves on the host.
const WITHOUT_EFFECT: &str = "accept_hostkey backup cache_valid_time ciphers client_cert \
    client_key daemon_reexec daemon_reload force_apt_get force_basic_auth headers http_agent \
    key_file lock_timeout no_block sleep ssh_opts timeout tmp_dest unredirected_headers \
    unsafe_writes update_cache update_cache_retries update_cache_retry_max_delay url_password \
    url_username use use_netrc use_proxy validate validate_certs";

/// The state follows these, or the rendered text shows their effect.
const MODELLED: &str = "access_time after append_newline backrefs before block block_end_string \
    block_start_string checksum comment_end_string comment_start_string content copy create creates \
    dest destfile enabled exclusive firstmatch follow force group insertafter insertbefore line \
    lstrip_blocks marker marker_begin marker_end masked mode modification_time name \
    newline_sequence option owner package path pkg prepend_newline regex regexp remote_src removes \
    replace repo revision search_string section service sha256sum src state trim_blocks unit url \
    value values variable_end_string variable_start_string version";

impl Call<'_> {
    /// A thing may change if it gets other such arguments than it has had.
    pub(super) fn other_options(&self, visit: &mut Visit<'_>) {
        let Some(options) = self.args.other_than(&[WITHOUT_EFFECT, MODELLED]) else { return };
        let mut names =
            visit.action.things.iter().map(|it| it.0.name().into()).collect::<Vec<Text>>();
        if names.is_empty() {
            names.extend(self.args.text(PATH));
        }
        for name in names {
            visit.call(self.name, &Text::join([&name, &options]), false);
        }
    }
}
