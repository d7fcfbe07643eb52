//! What `flushline trace` prints where real Ansible cannot be the judge: unknowns, gaps and errors.
#![cfg(test)]

mod support;

use support::Case;

#[test]
fn output_is_as_in_the_snapshots() {
    for case in Case::all("tests/trace") {
        let mut transcript = case.text.clone();
        for arguments in case.argument_lines() {
            let output = case.trace(arguments);
            let printed = match serde_json::from_slice::<serde_json::Value>(&output.stdout) {
                Ok(json) => format!("{json:#}\n"),
                Err(_) => String::from_utf8(output.stdout).unwrap(),
            };
            let (errors, status) =
                (String::from_utf8(output.stderr).unwrap(), output.status.code().unwrap());
            transcript +=
                &format!("\n$ flushline trace {arguments}\n{printed}{errors}[status {status}]\n");
        }
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(case.name, transcript);
        });
    }
}
