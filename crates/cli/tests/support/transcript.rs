//! A call of `flushline trace` as a snapshot shows it.

use crate::support::Case;

pub(crate) fn of(case: &Case, arguments: &str) -> String {
    let output = case.trace(arguments);
    let printed = match serde_json::from_slice::<serde_json::Value>(&output.stdout) {
        Ok(json) => format!("{json:#}\n"),
        Err(_) => String::from_utf8(output.stdout).unwrap(),
    };
    let (errors, status) =
        (String::from_utf8(output.stderr).unwrap(), output.status.code().unwrap());
    format!("\n$ flushline trace {arguments}\n{printed}{errors}[status {status}]\n")
}
