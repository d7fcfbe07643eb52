//! Finds the `ansible-playbook` command in a question, because its flags may be the answer.

use flushline_trace::Scenario;

const PROGRAM: &str = "ansible-playbook ";

/// The flags of the first command that has any which decide what runs.
///
/// A flag that names a file or a host is left out, because the paste seldom has that file or host.
pub(crate) fn scenario<'a>(lines: impl Iterator<Item = &'a str>) -> Scenario {
    let commands = lines.filter_map(|line| line.split_once(PROGRAM)?.1.split('`').next());
    let mut scenarios =
        commands.filter_map(|it| Some(from_words(&shlex::split(it.trim_end_matches(['.', ' ']))?)));
    scenarios.find(|it| *it != Scenario::default()).unwrap_or_default()
}

fn from_words(words: &[String]) -> Scenario {
    let mut scenario = Scenario::default();
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        let (flag, attached) = word.split_once('=').map_or((word, None), |it| (it.0, Some(it.1)));
        let mut value = || attached.or_else(|| words.next()).map(str::to_owned);
        match flag {
            "-t" | "--tags" => scenario.tags.extend(value()),
            "--skip-tags" => scenario.skip_tags.extend(value()),
            "-e" | "--extra-vars" => {
                scenario.extra_vars.extend(value().filter(|it| !it.starts_with('@')));
            }
            "--start-at-task" => scenario.start_at_task = value(),
            "-C" | "--check" => scenario.check_mode = true,
            "--force-handlers" => scenario.force_handlers = true,
            _ => {}
        }
    }
    scenario
}
