//! One program with its arguments, without wrappers such as `sudo` and `env`.

use super::{among, base_name, script};

/// Programs that run the rest of their line, each with its options that take a value.
const WRAPPERS: [(&str, &str); 9] = [
    ("env", "-u -C --unset --chdir"),
    ("exec", "-a"),
    ("k3s", ""),
    ("microk8s", ""),
    ("nice", "-n"),
    ("nohup", ""),
    ("sudo", "-u -g -C -D -p --user --group"),
    ("time", "-f -o"),
    ("timeout", "-k -s --kill-after --signal"),
];

/// One program call in a script, without wrappers such as `sudo`. `a; b` has two.
pub struct Line {
    /// The program's name, without its folder.
    pub program: String,
    pub arguments: Vec<String>,
    /// The files that its output is redirected to.
    pub outputs: Vec<String>,
    /// It runs whenever the task runs and succeeds.
    pub is_certain: bool,
}

impl Line {
    pub(super) fn new(program: &str, arguments: Vec<String>, is_certain: bool) -> Self {
        Self { program: program.into(), arguments, outputs: Vec::new(), is_certain }
    }

    /// The arguments other than options. `with_values` lists the options that take a value.
    pub fn operands(&self, with_values: &str) -> Vec<&str> {
        let (mut operands, mut rest) = (Vec::new(), &self.arguments[..]);
        while let [operand, later @ ..] = after_options(rest, with_values) {
            operands.push(operand.as_str());
            rest = later;
        }
        operands
    }

    /// Whether one of these options is given, and not as `--option=false`.
    pub fn has(&self, options: &str) -> bool {
        self.arguments.iter().any(|word| {
            let (option, value) = word.split_once('=').unwrap_or((word, ""));
            among(option, options) && !among(&value.to_lowercase(), "false 0 none")
        })
    }

    /// The value of one of these options, after a space or an equals sign.
    pub fn value(&self, options: &str) -> Option<&str> {
        self.arguments.iter().enumerate().find_map(|(at, word)| match word.split_once('=') {
            Some((option, value)) => among(option, options).then_some(value),
            None => self.arguments.get(at + 1).filter(|_| among(word, options)).map(String::as_str),
        })
    }
}

/// The commands that these words run. There can be several, as in `sh -c 'a; b'`.
pub fn unwrap(mut words: &[String], is_certain: bool) -> Vec<Line> {
    while let [first, rest @ ..] = words {
        let program = base_name(first).trim_start_matches("microk8s.");
        if is_assignment(first) {
            words = rest;
        } else if let Some((_, with_values)) = WRAPPERS.iter().find(|it| it.0 == program) {
            let duration = usize::from(program == "timeout");
            words = after_options(rest, with_values).get(duration..).unwrap_or_default();
        } else if let Some(text) = script_of(program, rest) {
            return script::lines(text, is_certain);
        } else if first.starts_with("/etc/init.d/") || first.starts_with("/etc/rc.d/") {
            let arguments = [&[program.to_owned()], rest].concat();
            return vec![Line::new("service", arguments, is_certain)];
        } else {
            return vec![Line::new(program, rest.to_vec(), is_certain)];
        }
    }
    Vec::new()
}

fn script_of<'w>(program: &str, arguments: &'w [String]) -> Option<&'w String> {
    let takes_script = |word: &String| word.starts_with('-') && word.ends_with('c');
    let at = arguments.iter().position(takes_script).filter(|_| among(program, "sh bash dash"))?;
    arguments.get(at + 1)
}

fn is_assignment(word: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    word.split_once('=').is_some_and(|parts| is_name(parts.0))
}

fn after_options<'w>(mut words: &'w [String], with_values: &str) -> &'w [String] {
    while let Some(option) = words.first().filter(|word| word.starts_with('-')) {
        words = words.get(1 + usize::from(among(option, with_values))..).unwrap_or_default();
    }
    words
}
