use flushline_report::text::{Options, render};

use crate::{OPENING_EXAMPLE, trace};

#[test]
fn control_characters_never_reach_the_terminal() {
    let trace = trace(
        r#"-- site.yml --
- name: "play\e[2J"
  hosts: all
  tasks: [{name: "task\r\x9b\u202e", command: x, notify: "h\a"}]
  handlers: [{name: "h\a", command: x, when: v == 1, vars: {v: "\e]0;"}}]
"#,
    );
    let text = render(&trace, &Options { colour: false, all: true });
    assert!(text.contains(r"task\r\u{9b}\u{202e}"), "{text}");
    assert!(!text.contains(|it: char| it.is_control() && it != '\n'), "{text}");
}

#[test]
fn colour_adds_only_escape_codes() {
    let trace = trace(OPENING_EXAMPLE);
    let coloured = render(&trace, &Options { colour: true, all: false });
    assert!(coloured.contains("\x1b[31mskipped\x1b[0m"));
    let uncoloured: String =
        format!("m{coloured}").split('\x1b').map(|part| part.split_once('m').unwrap().1).collect();
    assert_eq!(uncoloured, render(&trace, &Options::default()));
}

#[test]
fn all_unfolds_every_step() {
    let trace = trace(OPENING_EXAMPLE);
    assert!(!render(&trace, &Options::default()).contains("Create the data folder"));
    assert!(
        render(&trace, &Options { colour: false, all: true }).contains("Create the data folder")
    );
}
