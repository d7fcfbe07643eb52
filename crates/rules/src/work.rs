//! What a handler's call of a module amounts to.

use flushline_trace::ModuleCall;

const SERVICE_MODULES: [&str; 5] =
    ["service", "systemd", "systemd_service", "sysvinit", "win_service"];
const COMMAND_MODULES: [&str; 3] = ["command", "raw", "shell"];

/// A call to the service manager, whichever module or command makes it.
#[derive(PartialEq, Eq)]
pub(crate) struct ServiceCall<'a> {
    pub(crate) unit: Option<&'a str>,
    /// `restart`, `reload`, `start` or `stop`.
    pub(crate) verb: Option<&'a str>,
    pub(crate) reloads_daemon: bool,
}

pub(crate) fn service_call(work: &ModuleCall) -> Option<ServiceCall<'_>> {
    let arg =
        |names: &[&str]| names.iter().find_map(|name| work.args.get(*name)).map(String::as_str);
    let (unit, verb, reloads_daemon) = if SERVICE_MODULES.contains(&&*work.module) {
        let verb = arg(&["state"]).map(|it| it.trim_end_matches("ped").trim_end_matches("ed"));
        (arg(&["name", "service", "unit"]), verb, arg(&["daemon_reload"]) == Some("true"))
    } else {
        match command(work)?[..] {
            ["systemctl", "daemon-reload"] => (None, None, true),
            ["systemctl", verb, unit] | ["service", unit, verb] => (Some(unit), Some(verb), false),
            _ => return None,
        }
    };
    Some(ServiceCall { unit: unit.map(|it| it.trim_end_matches(".service")), verb, reloads_daemon })
}

/// The words of a command, with the program's folder left out.
pub(crate) fn command(work: &ModuleCall) -> Option<Vec<&str>> {
    let text = work.args.get("cmd").filter(|_| COMMAND_MODULES.contains(&&*work.module))?;
    let mut words: Vec<&str> = text.split_whitespace().collect();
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

/// Whether it makes a service take up what has changed, or has other handlers do so.
pub(crate) fn is_restart(work: &ModuleCall) -> bool {
    let says_so =
        |text: &str| ["restart", "reload"].iter().any(|it| text.to_lowercase().contains(it));
    match service_call(work) {
        Some(call) => call.verb.is_some_and(says_so),
        None => work.args.get("cmd").into_iter().chain(&work.notifies).any(|it| says_so(it)),
    }
}

/// Whether running `one` leaves nothing for `other` to do. Messages and options such as a
/// timeout make no difference.
pub(crate) fn does_the_work_of(one: &ModuleCall, other: &ModuleCall) -> bool {
    let same_loop = one.args.get("loop") == other.args.get("loop");
    let same_call = match (service_call(one), service_call(other)) {
        (Some(one), Some(other)) => {
            (other.unit.is_none() || (one.unit, one.verb) == (other.unit, other.verb))
                && (one.reloads_daemon || !other.reloads_daemon)
                && same_loop
        }
        _ if is_idle(other) => true,
        _ if command(other).is_some() => command(one) == command(other) && same_loop,
        _ => (&one.module, &one.args) == (&other.module, &other.args),
    };
    same_call && other.notifies.iter().all(|text| one.notifies.contains(text))
}

/// As in "it would run `systemd: name=app state=restarted`".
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
