//! What `flushline trace` prints where real Ansible cannot be the judge: unknowns, gaps and errors.
#![cfg(test)]

mod support;
#[path = "support/transcript.rs"]
mod transcript;

use support::Case;

#[test]
fn output_is_as_in_the_snapshots() {
    for case in Case::all("tests/trace") {
        let mut transcript = case.text.clone();
        for arguments in case.argument_lines() {
            transcript += &transcript::of(&case, arguments);
        }
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(case.name, transcript);
        });
    }
}
