//! Tells what one line looks like, without regard to the lines around it.

use flushline_source::words::among;

pub(crate) fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

pub(crate) fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

/// Whether the line is the `---` that starts a YAML document.
pub(crate) fn is_marker(line: &str) -> bool {
    let rest = line.trim().strip_prefix("---");
    rest.is_some_and(|rest| rest.is_empty() || (rest.starts_with(' ') && is_comment(rest)))
}

pub(crate) fn is_content(line: &str) -> bool {
    !is_blank(line) && !is_comment(line) && !is_marker(line)
}

pub(crate) fn is_fence(line: &str) -> bool {
    ["```", "~~~"].iter().any(|mark| line.trim_start().starts_with(mark))
}

/// Whether the line stands for something that was left out, such as `...` or `<snip>`.
pub(crate) fn is_elision(line: &str) -> bool {
    const WORDS: &str = "snip snipped cut omitted truncated redacted skipped etc";
    let line = line.trim();
    let line = line.strip_prefix("- ").unwrap_or(line);
    let inner = line.trim_matches(['[', ']', '(', ')', '<', '>', '{', '}', ' ']);
    let words = inner.trim_matches(['.', '…', '⋮', '-', '*', ' ']);
    let has_dots = |it: &str| it.starts_with("..") || it.starts_with(['…', '⋮']);
    let is_marked = words.len() < line.len();
    (words.is_empty() && inner.contains(['.', '…', '⋮']))
        || (has_dots(inner) && !inner.contains([':', '/']))
        || (is_marked && among(&words.to_lowercase(), WORDS))
        || (line.starts_with('<')
            && line.ends_with('>')
            && inner.contains(' ')
            && !inner.contains(['=', ':', '!', '<']))
}

/// The key and the rest of a line such as `state: started`.
pub(crate) fn key_and_value(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let (key, value) = line.split_once(": ").or_else(|| Some((line.strip_suffix(':')?, "")))?;
    let value = value.trim();
    Some((key.trim_end(), if value.starts_with('#') { "" } else { value }))
}

/// Whether a key could be a keyword, a module or a variable. A word of prose has a capital.
pub(crate) fn is_code_word(key: &str) -> bool {
    let key = key.trim_matches(['"', '\'']);
    key.starts_with(|it: char| it.is_ascii_lowercase() || it == '_')
        && key.chars().all(|it| it.is_ascii_alphanumeric() || "_.-".contains(it))
}

/// What follows the dash of a list item.
pub(crate) fn item(line: &str) -> Option<&str> {
    let rest = line.trim().strip_prefix('-')?;
    (rest.is_empty() || rest.starts_with([' ', '\t'])).then(|| rest.trim_start())
}

/// Whether the line starts a list item that is a mapping, as a task or a play is.
pub(crate) fn is_mapping_item(line: &str) -> bool {
    item(line).is_some_and(|rest| {
        rest.is_empty()
            || rest.starts_with(['{', '&'])
            || key_and_value(rest).is_some_and(|it| is_code_word(it.0))
    })
}

/// The name in a line such as `[webservers]`.
pub(crate) fn section(line: &str) -> Option<&str> {
    let name = line.trim().strip_prefix('[')?.strip_suffix(']')?;
    let is_name = name.chars().all(|it| it.is_ascii_alphanumeric() || "_-:.".contains(it));
    (is_name && name.starts_with(char::is_alphanumeric) && !is_elision(line)).then_some(name)
}

/// Whether the line could be a host of an INI inventory, with its variables.
pub(crate) fn is_host(line: &str) -> bool {
    let mut words = line.split_whitespace();
    let is_name = |it: &str| {
        it.chars().all(|it| it.is_ascii_alphanumeric() || "_-.:[]".contains(it))
            && it.starts_with(char::is_alphanumeric)
            && !it.ends_with([':', '.'])
    };
    // `EOF` ends the here-document that holds the inventory.
    words.next().is_some_and(|it| is_name(it) && it != "EOF")
        && words
            .next()
            .is_none_or(|it| it.starts_with('#') || it.find('=').is_some_and(|at| at > 0))
}

/// The command in a line such as `ops@ctl:~$ cat site.yml`. It is empty after a bare prompt.
pub(crate) fn command(line: &str) -> Option<&str> {
    const PROGRAMS: &str = "cat tree ansible ansible-playbook salt salt-call";
    let line = line.trim();
    let at = line.find(['$', '#', '%', '❯', '➜'])?;
    let (prompt, mut rest) = (&line[..at], line[at..].chars());
    let sign = rest.next()?;
    let rest = rest.as_str();
    if !(rest.is_empty() || rest.starts_with(' ')) {
        return None;
    }
    let mut words = rest.split_whitespace();
    let is_prompt = match prompt.trim_end() {
        // A comment starts in the same way, so the line must also look like a command.
        "" if sign == '#' => {
            words.next().is_some_and(|it| among(it, PROGRAMS))
                && words.next().is_some_and(|it| it.contains(['.', '/', '-']) || it == "hosts")
        }
        "" => true,
        prompt => {
            let has_place = prompt.contains(['@', '~']) || prompt.starts_with(['/', '[']);
            let is_yaml = prompt.contains(": ") || prompt.starts_with("- ") || prompt.contains('=');
            let is_short = prompt.split(' ').count() <= 3;
            has_place
                && !is_yaml
                && is_short
                && (sign != '#' || !line[..at].ends_with(' ') || prompt.contains('@'))
        }
    };
    is_prompt.then(|| rest.trim())
}

/// Whether the line is the heading of a play, a task or the recap in Ansible's output.
pub(crate) fn is_log_heading(line: &str) -> bool {
    const HEADINGS: [&str; 7] = [
        "PLAY [",
        "TASK [",
        "RUNNING HANDLER [",
        "PLAY RECAP",
        "PLAY **",
        "TASK: [",
        "NOTIFIED: [",
    ];
    // A timestamp or a colour may come first, but a sentence or a YAML value may not.
    let is_prefix = |it: &str| {
        it.is_empty()
            || (!it.contains(['"', '\'', '`', '#']) && line.contains("***") && item(it).is_none())
    };
    let line = line.trim_start();
    HEADINGS.iter().any(|heading| line.find(heading).is_some_and(|at| is_prefix(&line[..at])))
}

/// Whether the line is one that Ansible prints.
pub(crate) fn is_log(line: &str) -> bool {
    const STARTS: [&str; 12] = [
        "ok: [",
        "changed: [",
        "skipping: [",
        "fatal: [",
        "failed: [",
        "included: /",
        "task path: ",
        "...ignoring",
        "ERROR! ",
        "[ERROR]: ",
        "[WARNING]: ",
        "NO MORE HOSTS LEFT",
    ];
    is_log_heading(line)
        || STARTS.iter().any(|start| line.trim_start().starts_with(start))
        || (line.contains(" ok=") && line.contains(" changed="))
}
