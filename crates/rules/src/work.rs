//! Interprets and compares the module calls of handlers.

use flushline_host::catalogue::{Effects, Module};
use flushline_host::shell::{self, system};
use flushline_trace::ModuleCall;

/// A call to the service manager, whichever module or command makes it.
#[derive(PartialEq, Eq)]
pub(crate) struct ServiceCall {
    pub(crate) unit: Option<String>,
    /// `restart`, `reload`, `start`, `stop`, or a template.
    pub(crate) verb: Option<String>,
    pub(crate) reloads_daemon: bool,
}

pub(crate) fn service_call(work: &ModuleCall) -> Option<ServiceCall> {
    let arg =
        |names: &[&str]| names.iter().find_map(|name| work.args.get(*name)).map(String::as_str);
    let call = |unit: Option<&str>, verb: Option<&str>, reloads_daemon| ServiceCall {
        unit: unit.map(|it| it.trim_end_matches(".service").to_owned()),
        verb: verb.map(str::to_owned),
        reloads_daemon,
    };
    if Module::named(&work.module).manages_services() {
        let verb = arg(&["state"]).map(|it| it.trim_end_matches("ped").trim_end_matches("ed"));
        return Some(call(
            arg(&["name", "service", "unit"]),
            verb,
            arg(&["daemon_reload"]) == Some("true"),
        ));
    }
    let [line] = &shell::lines(script(work)?, true)[..] else { return None };
    match system::verb_and_units(line)? {
        ("daemon-reload", _) => Some(call(None, None, true)),
        (verb, units) => (units.len() == 1).then(|| call(Some(units[0]), Some(verb), false)),
    }
}

fn script(work: &ModuleCall) -> Option<&String> {
    work.args.get("cmd").filter(|_| Module::named(&work.module).effects == Effects::Command)
}

/// The words of a command, with the program's folder left out.
pub(crate) fn command(work: &ModuleCall) -> Option<Vec<&str>> {
    let mut words: Vec<&str> = script(work)?.split_whitespace().collect();
    let program = words.first_mut()?;
    *program = program.rsplit('/').next()?;
    Some(words)
}

/// Whether it does nothing to the host.
pub(crate) fn is_idle(work: &ModuleCall) -> bool {
    let is_plain = |word: &&str| !word.contains(['>', '|', ';', '&', '`', '$']);
    match command(work).as_deref() {
        Some(["true" | ":"] | ["exit", "0"]) => true,
        Some(["echo", rest @ ..]) => rest.iter().all(is_plain),
        _ => matches!(&*work.module, "debug" | "ping"),
    }
}

/// Whether the call restarts or reloads something, or notifies a handler whose name says so.
pub(crate) fn is_restart(work: &ModuleCall) -> bool {
    let says_so =
        |text: &str| ["restart", "reload"].iter().any(|it| text.to_lowercase().contains(it));
    match service_call(work) {
        Some(call) => call.verb.as_deref().is_some_and(says_so),
        None => work.args.get("cmd").into_iter().chain(&work.notifies).any(|it| says_so(it)),
    }
}

/// Whether running `one` leaves nothing for `other` to do. Messages and options such as a
/// timeout make no difference.
pub(crate) fn does_the_work_of(one: &ModuleCall, other: &ModuleCall) -> bool {
    let same_loop = one.args.get("loop") == other.args.get("loop");
    let same_call = match (service_call(one), service_call(other)) {
        (Some(one), Some(other)) => {
            (other.unit.is_none() || (&one.unit, &one.verb) == (&other.unit, &other.verb))
                && (one.reloads_daemon || !other.reloads_daemon)
                && same_loop
        }
        _ if is_idle(other) => true,
        _ if command(other).is_some() => command(one) == command(other) && same_loop,
        _ => (&one.module, &one.args) == (&other.module, &other.args),
    };
    same_call && other.notifies.iter().all(|text| one.notifies.contains(text))
}

/// For example, "`systemd: name=app state=restarted`".
pub(crate) fn describe(work: &ModuleCall) -> String {
    let args = work.args.iter().map(|(name, value)| match &**name {
        "cmd" => value.clone(),
        _ => format!("{name}={value}"),
    });
    let notifies = work.notifies.iter().map(|text| format!("notify='{text}'"));
    let words: Vec<String> = args.chain(notifies).collect();
    let text = words.join(" ").split_whitespace().collect::<Vec<_>>().join(" ");
    let cut = text.char_indices().nth(100).map(|(at, _)| format!("{}…", &text[..at]));
    format!("`{}: {}`", work.module, cut.unwrap_or(text))
}
