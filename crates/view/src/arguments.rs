//! Reads the arguments that an example or an embed is run with.

use flushline_trace::Scenario;
use flushline_trace::flag::Flag;

use crate::Setup;

/// The arguments in a bundle's preamble: an `args:` line, or a `flushline trace` or `check`
/// command.
pub fn in_preamble(preamble: &str) -> Option<&str> {
    let leads = ["args: ", "flushline trace ", "flushline check "];
    let mut lines = preamble.lines().map(|line| line.trim_start_matches([' ', '#', '$']));
    lines.find_map(|line| leads.iter().find_map(|lead| line.strip_prefix(lead)))
}

/// Parses the scenario flags of `flushline trace`. The entry is empty if the line names none.
pub fn parse(line: &str) -> Result<Setup, String> {
    let mut words = shlex::split(line).ok_or("a quote is left open")?.into_iter();
    let (mut entry, mut scenario) = (String::new(), Scenario::default());
    while let Some(word) = words.next() {
        let (name, attached) = match word.split_once('=').filter(|_| word.starts_with('-')) {
            Some((name, value)) => (name, Some(value.to_owned())),
            None => (&*word, None),
        };
        let value = || attached.or_else(|| words.next()).ok_or(format!("{name} needs a value"));
        if let Some(flag) = Flag::named(name) {
            flag.add(&mut scenario, &if flag.is_switch() { String::new() } else { value()? })?;
            continue;
        }
        match name {
            "--entry" => entry = value()?,
            // A bundle is replayed from standard input.
            "-" => {}
            _ if name.starts_with('-') => return Err(format!("there is no flag {name}")),
            _ if entry.is_empty() => entry = word,
            _ => return Err(format!("both {entry} and {word} are named as what to run")),
        }
    }
    Ok(Setup { entry, scenario })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell_command;

    const EVERY_FLAG: &str = r#"site.yml -i a -i web1, -e '{"tls": true}' -l web1 -t one
        --skip-tags two --start-at-task 'Go on' -u ops --ansible-version 2.14 --assume '*=ok'
        --assume site.yml:3@web1=failed --given 'a > 1' --play-hosts a,b -C --force-handlers -b"#;

    #[test]
    fn a_command_reads_back() {
        let setup = parse(EVERY_FLAG).unwrap();
        let command = shell_command(&setup.command("trace"));
        assert_eq!(shlex::split(in_preamble(&command).unwrap()), shlex::split(EVERY_FLAG));
    }

    #[test]
    fn a_mistake_is_named() {
        let mistakes = [
            ("a.yml --limt web", "there is no flag --limt"),
            ("a.yml -e", "-e needs a value"),
            ("a.yml -e 'a", "a quote is left open"),
            ("a.yml b.yml", "both a.yml and b.yml are named as what to run"),
        ];
        for (line, message) in mistakes {
            assert_eq!(parse(line).unwrap_err(), message);
        }
    }
}
