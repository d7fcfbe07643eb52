//! Reads the arguments that an example or an embed is run with.

use flushline_trace::Scenario;

use crate::Setup;

/// Those of a bundle's preamble: its `args:` line, or a call of `flushline trace` or `check`.
pub fn in_preamble(preamble: &str) -> Option<&str> {
    let leads = ["args: ", "flushline trace ", "flushline check "];
    let mut lines = preamble.lines().map(|line| line.trim_start_matches([' ', '#', '$']));
    lines.find_map(|line| leads.iter().find_map(|lead| line.strip_prefix(lead)))
}

/// Takes the scenario flags of `flushline trace`. The entry is empty if none is named.
pub fn parse(line: &str) -> Result<Setup, String> {
    let mut words = shlex::split(line).ok_or("a quote is left open")?.into_iter();
    let (mut entry, mut it) = (String::new(), Scenario::default());
    while let Some(word) = words.next() {
        let (flag, attached) = match word.split_once('=').filter(|_| word.starts_with('-')) {
            Some((flag, value)) => (flag, Some(value.to_owned())),
            None => (&*word, None),
        };
        let value = || attached.or_else(|| words.next()).ok_or(format!("{flag} needs a value"));
        match flag {
            "-i" | "--inventory" => it.inventories.push(value()?),
            "-e" | "--extra-vars" => it.extra_vars.push(value()?),
            "-l" | "--limit" => it.limit = Some(value()?),
            "-t" | "--tags" => it.tags.push(value()?),
            "--skip-tags" => it.skip_tags.push(value()?),
            "--start-at-task" => it.start_at_task = Some(value()?),
            "--ansible-version" => it.ansible_version = Some(value()?),
            "--salt-version" => it.salt_version = Some(value()?),
            "--salt-root" => it.salt_root = Some(value()?),
            "--pillar" => it.pillar = Some(value()?),
            "--grains" => it.grains = Some(value()?),
            "--pillar-root" => it.pillar_root = Some(value()?),
            "--roster" => it.roster = Some(value()?),
            "--assume" => it.assumptions.push(value()?.parse()?),
            "--given" => it.givens.push(value()?),
            "--seen" => it.seen.push(value()?.parse()?),
            "--left-over" => it.leftovers.push(value()?.parse()?),
            "--play-hosts" => it.stand_ins.push(value()?.split(',').map(Into::into).collect()),
            "--entry" => entry = value()?,
            // A bundle is replayed from standard input.
            "-" => {}
            "--no-inventory" => it.no_inventory = true,
            "-C" | "--check" => it.check_mode = true,
            "--force-handlers" => it.force_handlers = true,
            _ if flag.starts_with('-') => return Err(format!("there is no flag {flag}")),
            _ if entry.is_empty() => entry = word,
            _ => return Err(format!("both {entry} and {word} are named as what to run")),
        }
    }
    Ok(Setup { entry, scenario: it })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell_command;

    const EVERY_FLAG: &str = r#"site.yml -i a -i web1, -e '{"tls": true}' -l web1 -t one
        --skip-tags two --start-at-task 'Go on' --ansible-version 2.14 --assume '*=ok'
        --assume site.yml:3@web1=failed --given 'a > 1' --play-hosts a,b -C --force-handlers"#;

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
