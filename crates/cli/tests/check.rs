//! What `flushline check` prints, what `--fix` leaves in the files, and that every replay runs.
#![cfg(test)]

mod support;

use std::fs;

use support::Case;

#[test]
fn output_is_as_in_the_snapshots() {
    for case in Case::all("tests/check") {
        let mut transcript = case.text.clone();
        let files = case.bundle().files.into_iter();
        let mut files: Vec<_> = files.map(|(path, text)| (path, text.to_owned())).collect();
        for arguments in case.argument_lines() {
            let mut command = case.command(&format!("check {arguments}"));
            let output = command.output().unwrap();
            let printed = match serde_json::from_slice::<serde_json::Value>(&output.stdout) {
                Ok(json) => format!("{json:#}\n"),
                Err(_) => String::from_utf8(output.stdout).unwrap(),
            };
            replay(&case, &printed);
            let (errors, status) =
                (String::from_utf8(output.stderr).unwrap(), output.status.code().unwrap());
            transcript +=
                &format!("\n$ flushline check {arguments}\n{printed}{errors}[status {status}]\n");
            for (path, text) in &mut files {
                let now =
                    fs::read_to_string(command.get_current_dir().unwrap().join(&path)).unwrap();
                if now != *text {
                    transcript += &format!("-- {path}, changed --\n{now}");
                    *text = now;
                }
            }
        }
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(format!("check-{}", case.name), transcript);
        });
    }
}

fn replay(case: &Case, printed: &str) {
    for arguments in printed.lines().filter_map(|it| it.trim().strip_prefix("flushline trace ")) {
        let output = case.trace(arguments);
        assert!(output.status.success(), "{}: trace {arguments}: {output:?}", case.name);
    }
}
