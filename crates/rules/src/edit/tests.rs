//! A seeded property: in any layout, each kind of change gives a fix that makes just that change.

use fastrand::Rng;
use flushline_source::yaml::change::{Action, Change, Path, Value};
use flushline_source::yaml::{self, Document, Kind, Node};
use flushline_trace::Edit;

use super::YamlFile;

const SEEDS: u64 = 400;

/// Each is the value of a key at column 0, and `#!` marks a real comment.
const BLOCK_VALUES: [&str; 12] = [
    " plain",
    " 'a # b'  #! after",
    " \"two\n  lines\"",
    " |\n  text\n  # not a comment",
    " >-  #! header\n  - name: not a task\n\n  notify: not a key",
    " |2\n    indented\n  less",
    " [a, {b: c}]",
    " [a,  #! inside\n  b]",
    "\n- a\n#! between\n- b",
    "\n    deep:\n      - é",
    " !unsafe '{{ x }}'",
    "",
];
const FLOW_VALUES: [&str; 4] = ["plain", "'a, b'", "[a, b]", "{c: \"d}\"}"];

fn indented(text: &str, width: usize) -> String {
    let line =
        |line: &str| if line.is_empty() { "\n".into() } else { format!("{:width$}{line}\n", "") };
    text.lines().map(line).collect()
}

/// A task with the keys `k0`, `k1` and `k2`, as an item at column 0.
fn task(random: &mut Rng) -> String {
    let above = ["", "", "#! above\n", "\n"][random.usize(..4)];
    if random.u8(..4) == 0 {
        let entries = [0, 1, 2].map(|key| format!("k{key}: {}", FLOW_VALUES[random.usize(..4)]));
        let (comma, end) =
            ([", ", ",\n   "][random.usize(..2)], ["}", ", }", "}  #! flow"][random.usize(..3)]);
        return format!("{above}- {{{}{end}\n", entries.join(comma));
    }
    let entries =
        [0, 1, 2].map(|key| format!("k{key}:{}\n", BLOCK_VALUES[random.usize(..12)])).concat();
    match random.u8(..4) {
        0 => format!("{above}-\n{}", indented(&entries, 2)),
        1 => format!("{above}-   {}", &indented(&entries, 4)[4..]),
        _ => format!("{above}- {}", &indented(&entries, 2)[2..]),
    }
}

/// A file with a list of three tasks, and the path of that list.
fn layout(random: &mut Rng) -> (String, Path) {
    let tasks = [(); 3].map(|()| task(random)).concat();
    let (mut text, path) = match random.u8(..3) {
        0 => (format!("---\n{tasks}"), Path::default()),
        depth => {
            let tasks = indented(&tasks, 2 * usize::from(depth));
            (
                format!("- hosts: all\n  tasks:\n{tasks}  vars: {{}}\n"),
                Path::default().index(0).key("tasks"),
            )
        }
    };
    for number in 0.. {
        let Some(offset) = text.find("#!") else { break };
        text.replace_range(offset..offset + 2, &format!("# {number}"));
    }
    if random.bool() {
        text.pop();
    }
    if random.u8(..3) == 0 {
        text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    }
    (text, path)
}

/// The tasks as sorted `key=value` texts. This model shares no code with the verifier.
type Model = Vec<Vec<String>>;

fn spell(node: &Node) -> String {
    match &node.kind {
        Kind::List(items) => format!("{:?}", items.iter().map(spell).collect::<Vec<_>>()),
        Kind::Map(_) => format!("{:?}", entries(node)),
        _ => node.to_text().unwrap_or_default(),
    }
}

fn entries(task: &Node) -> Vec<String> {
    let entries = task.as_map().unwrap().iter();
    let mut entries: Vec<_> =
        entries.map(|(key, value)| format!("{}={}", spell(key), spell(value))).collect();
    entries.sort();
    entries
}

fn model(text: &str, list: &Path) -> Model {
    list.find_in(&yaml::parse(text).unwrap())
        .unwrap()
        .as_list()
        .unwrap()
        .iter()
        .map(entries)
        .collect()
}

/// Picks changes, and makes them in the model.
fn changes(random: &mut Rng, list: &Path, model: &mut Model) -> Vec<Change> {
    let (index, key) = (random.usize(..2), random.usize(..3));
    let (task, name) = (list.index(index), format!("k{key}"));
    let change = |path: &Path, action| Change { path: path.clone(), action };
    let old = model[index][key].split_once('=').unwrap().1.to_owned();
    let new_task = Value::Map(vec![("new".into(), "a: b".into())]);
    match random.u8(..7) {
        0 => {
            model[index].push("new=it's #1".into());
            let after = random.bool().then_some(name);
            let last = list.index(2);
            model[2].push("new=True".into());
            vec![
                change(&task, Action::Add { key: "new".into(), value: "it's #1".into(), after }),
                change(
                    &last,
                    Action::Add { key: "new".into(), value: Value::Bool(true), after: None },
                ),
            ]
        }
        1 => {
            model[index][key] = format!("{name}=x : y");
            vec![change(&task.key(&name), Action::Replace("x : y".into()))]
        }
        2 => {
            model[index].remove(key);
            model[index].push(format!("new={old}"));
            vec![change(&task.key(&name), Action::Rename("new".into()))]
        }
        3 => {
            model.insert(index, vec![format!("new={old}")]);
            let copy = Value::Map(vec![("new".into(), Value::Copy(task.key(&name)))]);
            vec![change(&task, Action::InsertBefore(copy))]
        }
        4 => {
            model.insert(index + 1, vec!["new=a: b".into()]);
            vec![change(&task, Action::InsertAfter(new_task))]
        }
        5 => {
            model[index].remove(key);
            vec![change(&task.key(&name), Action::Remove)]
        }
        _ => {
            model.swap(0, 1);
            let moved = Action::InsertAfter(Value::Copy(list.index(0)));
            vec![change(&list.index(0), Action::Remove), change(&list.index(1), moved)]
        }
    }
}

#[test]
fn a_fix_makes_its_change_and_no_other_in_any_layout() {
    for seed in 0..SEEDS {
        let mut random = Rng::with_seed(seed);
        let (old, list) = layout(&mut random);
        let mut expected = model(&old, &list);
        let changes = changes(&mut random, &list, &mut expected);
        let drops_text =
            matches!(&changes[..], [Change { action: Action::Remove | Action::Replace(_), .. }]);
        let about = format!("seed {seed}: {changes:?}\n{old}");
        let file = YamlFile::new("f.yml".into(), old.as_str().into()).unwrap();
        let fix = file.fix("", changes).unwrap_or_else(|| panic!("no fix for {about}"));
        let new = Edit::apply(&old, &fix.edits).unwrap();
        assert_eq!(model(&new, &list), expected, "{about}\n{new}");

        let comments = Document::parse(&old).unwrap().comments;
        let keeps_comments = comments.into_iter().all(|span| new.contains(&old[span]));
        assert!(keeps_comments || drops_text, "{about}\n{new}");
        assert_eq!(fix.needs_review.is_none(), keeps_comments, "{about}\n{new}");
        let line_feeds = if old.contains('\r') { new.matches('\n').count() } else { 0 };
        assert_eq!(new.matches("\r\n").count(), line_feeds, "{about}");
    }
}

#[test]
fn an_edit_that_reaches_an_alias_is_only_shown() {
    let action = Action::Add { key: "notify".into(), value: "x".into(), after: None };
    let change = Change { path: Path::default().index(0), action };
    for (text, is_shown_only) in [
        ("- &a\n  ping:\n- *a\n", true),
        ("- &a\n  ping:\n- <<: *a\n  name: b\n", true),
        ("- &a\n  ping:\n- <<: *a\n  notify: y\n", false),
        ("- &unused\n  ping:\n", false),
    ] {
        let file = YamlFile::new("f.yml".into(), text.into()).unwrap();
        let fix = file.fix("", vec![change.clone()]).unwrap();
        assert_eq!(fix.needs_review.is_some(), is_shown_only, "{text}");
    }
}
