//! What the text of a call suggests, where the table of effects does not know what it does.

use itertools::Itertools;

/// Programs that finish their own work, and leave every service as it is.
const HARMLESS_PROGRAMS: &str = "chmod chown cp depmod dracut echo exportfs fc-cache grub-mkconfig \
    grub2-mkconfig ldconfig ln locale-gen mandb mkdir mv newaliases postalias postmap restorecon \
    rm sleep sysctl systemd-sysusers systemd-tmpfiles touch true udevadm update-alternatives \
    update-ca-certificates update-ca-trust update-grub update-initramfs update-locale";

/// The starts of the words with which commands and task names speak of a restart.
const RESTART_WORDS: [&str; 8] =
    ["restart", "reload", "reboot", "condrestart", "graceful", "hup", "sighup", "bounce"];

/// Whether a command line is sure to restart no service.
pub fn is_harmless_command(line: &str) -> bool {
    let is_harmless = |command: &str| {
        let program = command.split_whitespace().find(|word| *word != "sudo");
        program.is_none_or(|path| {
            let name = path.rsplit('/').next().unwrap_or(path);
            HARMLESS_PROGRAMS.split_whitespace().any(|it| it == name)
        })
    };
    !line.trim().is_empty()
        && !line.contains(['`', '('])
        && line.split([';', '&', '|', '\n']).all(is_harmless)
}

pub(super) fn speaks_of_restart(text: &str) -> bool {
    let text = text.to_lowercase();
    let mut words = text.split(|it: char| !it.is_alphanumeric());
    words.any(|word| RESTART_WORDS.iter().any(|it| word.starts_with(it)))
}

/// The absolute paths in a call, other than the program of a command.
pub(super) fn paths_among_arguments(call: &str) -> impl Iterator<Item = &str> {
    let words = call.split(|it: char| it.is_whitespace() || "=\"';".contains(it));
    let arguments = words.tuple_windows().filter(|(before, _)| *before != "cmd");
    arguments.map(|(_, word)| word).filter(|word| word.starts_with('/'))
}

/// Whether a word of the text starts with the unit's name, as `nginxctl` does with `nginx`.
pub(super) fn names_unit(text: &str, unit: &str) -> bool {
    let (text, unit) = (text.to_lowercase(), unit.to_lowercase());
    text.match_indices(&unit).any(|(start, _)| !text[..start].ends_with(char::is_alphanumeric))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_harmless_only_if_each_of_its_commands_is() {
        for (line, expected) in [
            ("/usr/sbin/update-ca-certificates --fresh", true),
            ("postmap /etc/a && sudo newaliases", true),
            ("ldconfig; /opt/bounce.sh", false),
            ("echo $(pkill app)", false),
            ("{{ command }}", false),
            ("", false),
        ] {
            assert_eq!(is_harmless_command(line), expected, "{line}");
        }
    }
}
