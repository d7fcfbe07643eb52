//! How pastes are read and joined. `tests/stated/paste-*.txtar` check the runs that follow.
#![cfg(test)]

use flushline_paste::{Basis, Correction, Paste, Use, join, read, unpack};
use flushline_source::MemoryFiles;

const TASKS: &str = "- name: Configure\n  copy: {src: a, dest: /a}\n  notify: restart app\n";
const HANDLERS: &str = "- name: restart app\n  service: {name: app, state: restarted}\n";
const PLAY: &str = "- hosts: web\n  tasks:\n    - command: make\n      notify: restart app\n";
const ROLES: &str = "- hosts: web\n  roles: [app]\n";
const STATES: &str = "Start the app:\n  service.running:\n    - name: app\n";
const HOSTS: &str = "[web]\nweb1 ansible_port=22\n";
const LOG: &str = "PLAY [web] ***\n\nTASK [Configure] ***\nok: [web1]\n";

/// Reads a text in which each of the constants above is written as `$NAME`.
fn paste(template: &str) -> Paste {
    read(&expand(template), &[]).unwrap()
}

fn expand(template: &str) -> String {
    let blocks = [
        ("$TASKS", TASKS),
        ("$HANDLERS", HANDLERS),
        ("$PLAY", PLAY),
        ("$ROLES", ROLES),
        ("$STATES", STATES),
        ("$HOSTS", HOSTS),
        ("$LOG", LOG),
    ];
    blocks.iter().fold(template.to_owned(), |text, (name, block)| text.replace(name, block))
}

fn uses(paste: &Paste) -> String {
    paste.parts.iter().map(|it| it.used_as.to_string()).collect::<Vec<_>>().join(", ")
}

#[test]
fn each_part_gets_its_use() {
    for (text, expected) in [
        ("$TASKS", "tasks/main.yml"),
        ("```yaml\n$ROLES```\n", "site.yml"),
        ("$PLAY", "pasted.yml"),
        ("$STATES", "pasted.sls"),
        ("$STATESMount It:\n  mount:\n    - mounted\n", "pasted.sls"),
        ("{hosts: all, roles: [app]}", "site.yml"),
        ("$TASKS   when: a: b\n---\n$HANDLERS", "tasks/main.yml, handlers/main.yml"),
        ("---\n$HANDLERS---\n$TASKS", "handlers/main.yml, tasks/main.yml"),
        (
            "$ROLES---\n$TASKS---\n$HANDLERS",
            "site.yml, roles/app/tasks/main.yml, roles/app/handlers/main.yml",
        ),
        ("$TASKS# handlers\n$HANDLERS", "tasks/main.yml, handlers/main.yml"),
        ("$TASKS# setup.yml\n- command: make\n", "tasks/main.yml"),
        (
            "Task:\n```$TASKS```\nHandler:\n```\n$HANDLERS```",
            "notes, tasks/main.yml, notes, handlers/main.yml",
        ),
        (
            "The play\n\n$ROLES\nMy hosts\n\n$HOSTS\nI get this\n\n$LOG\nWhy?",
            "notes, site.yml, notes, hosts, notes, the log, notes",
        ),
        (
            "$ROLESExpected:\n```\n$LOG```\nActual:\n```\n$LOG```",
            "site.yml, notes, notes, notes, the log",
        ),
        ("## C:\\ops\\roles\\app\\tasks\\main.yml\n```\n$TASKS```", "roles/app/tasks/main.yml"),
        (
            "$ cat /srv/salt/app/init.sls\n$STATES$ cat motd.j2\nHello\n",
            "app/init.sls, templates/motd.j2",
        ),
        ("$ROLESVersions:\n\n- ansible: 2.19\n- python: 3.12\n", "site.yml, notes, notes"),
        ("- hosts: a\n  tasks:\n    - import_tasks: more.yml\n---\n$TASKS", "pasted.yml, more.yml"),
    ] {
        assert_eq!(uses(&paste(text)), expected, "{text}");
        let from_windows = expand(text).replace('\n', "\r\n").replace("  ", "\u{a0}\u{a0}");
        assert_eq!(uses(&read(&from_windows, &[]).unwrap()), expected, "{from_windows}");
    }
}

#[test]
fn a_plain_file_or_bundle_is_unchanged() {
    let text =
        expand("\n# The tasks\n\n$TASKS- copy:\n    content: |\n      ```\n      ...\n      ```\n");
    assert_eq!(unpack(&text).unwrap(), [("tasks/main.yml", &*text)].into_iter().collect());
    let expected: MemoryFiles = [("a.yml", ROLES)].into_iter().collect();
    assert_eq!(unpack(&expand("About it\n-- a.yml --\n$ROLES")).unwrap(), expected);
    assert_eq!(paste("args: a.yml\n-- a.yml --\n$ROLES").files, expected);
}

#[test]
fn a_correction_replaces_a_guess() {
    let text = expand("$TASKS---\n$HANDLERS");
    let correct = |part, used_as| read(&text, &[Correction { part, used_as }]);
    let as_tasks = Use::File("tasks/main.yml".into());
    assert!(paste(&text).parts[1].alternatives.contains(&as_tasks));
    let corrected = correct(1, as_tasks).unwrap();
    assert_eq!(corrected.parts[1].basis, Basis::Corrected);
    assert_eq!(**corrected.files.get("tasks/main.yml").unwrap(), expand("$TASKS# ---\n$HANDLERS"));
    assert!(correct(2, Use::Log).is_err());
    assert!(correct(0, Use::File("../a.yml".into())).is_err());
}

#[test]
fn a_second_paste_supplies_what_is_missing() {
    for (first, second, changed, supplies) in [
        ("$TASKS", "$HANDLERS", "handlers/main.yml", true),
        ("$HANDLERS", "$TASKS", "handlers/main.yml tasks/main.yml", true),
        ("$PLAY", "$HANDLERS", "handlers/main.yml pasted.yml", true),
        (
            "$ROLES",
            "$TASKS---\n$HANDLERS",
            "roles/app/handlers/main.yml roles/app/tasks/main.yml",
            true,
        ),
        ("$ROLES---\n$TASKS", "$HANDLERS", "roles/app/handlers/main.yml", true),
        ("$TASKS", "$ROLES", "pasted.yml roles/app/tasks/main.yml", true),
        ("$ROLES", "$HOSTS", "hosts", true),
        ("$ROLES", "- hosts: db\n  roles: [db]\n", "site-2.yml", false),
        ("$TASKS", "$TASKS", "", false),
    ] {
        let joined = join(&paste(first).files, &paste(second));
        let found = (&*joined.changed.join(" "), joined.supplies_what_is_missing);
        assert_eq!(found, (changed, supplies), "{first} and {second}");
    }
}

/// Joins blocks and stray lines at random. Each `@` becomes a word that occurs nowhere else.
fn random_text(random: &mut fastrand::Rng, words: &mut Vec<String>) -> String {
    const CHUNKS: [&str; 30] = [
        "- name: @\n  command: @\n  notify: restart app\n",
        "- name: restart app\n  command: @\n",
        "- hosts: @\n  roles: [app]\n",
        "- hosts: all\n  tasks:\n  - command: @\n    notify: restart app\n",
        "@:\n  pkg.installed: []\n",
        "[web]\n@ a=1\n",
        "TASK [@] ***\nok: [@]\n",
        "$ ls @\n",
        "Here is @, naïve as it is:\n",
        "# @\n",
        "@: 1\n",
        "- @\n",
        "{% if @\n",
        "... @\n",
        "> @\n",
        "```\n",
        "```\n",
        "```yaml\n",
        "~~~\n",
        "```- name: @\n",
        "a: @```\n",
        "---\n",
        "\n",
        "\u{a0}\n",
        "handlers:\n",
        "tasks: [{command: @}]\n",
        "**tasks/main.yml**\n",
        "# handlers/main.yml\n",
        "$ cat a.j2\n",
        "==> /a/b.yml <==\n",
    ];
    let mut text = String::new();
    for _ in 0..random.usize(1..12) {
        let margin = " ".repeat([0, 0, 0, 2, 4][random.usize(..5)]);
        for line in CHUNKS[random.usize(..CHUNKS.len())].lines() {
            let word = format!("w{}w", words.len());
            text += &format!("{margin}{}\n", line.replace('@', &word));
            words.extend(line.contains('@').then_some(word));
        }
    }
    text
}

fn all_text(files: &MemoryFiles) -> String {
    files.iter().map(|it| &**it.1).collect()
}

#[test]
fn no_line_is_lost() {
    for seed in 0..600 {
        let (mut random, mut words) = (fastrand::Rng::with_seed(seed), Vec::new());
        let (mut project, mut logs) = (MemoryFiles::default(), String::new());
        for _ in 0..2 {
            let text = random_text(&mut random, &mut words);
            let first = match read(&text, &[]) {
                Ok(paste) => paste,
                Err(error) => {
                    assert!(
                        error.text.contains("two files named") || !text.contains('w'),
                        "{error}: {text}"
                    );
                    break;
                }
            };
            for (number, line) in (1..).zip(text.lines()).filter(|it| !it.1.trim().is_empty()) {
                let parts = first
                    .parts
                    .iter()
                    .filter(|it| (it.first_line..=it.last_line).contains(&number));
                assert_eq!(parts.count(), 1, "seed {seed}, line {number} ({line}):\n{text}");
            }
            let part = random.usize(..first.parts.len());
            let used_as = random.choice(&first.parts[part].alternatives).filter(|_| seed % 2 == 0);
            let corrections =
                Vec::from_iter(used_as.map(|it| Correction { part, used_as: it.clone() }));
            let paste = read(&text, &corrections).unwrap();
            project = join(&project, &paste).files;
            logs += paste.log.as_deref().unwrap_or_default();
            let kept = all_text(&project) + &logs;
            for word in &words {
                assert!(kept.contains(word), "seed {seed} loses {word}:\n{text}");
            }
        }
    }
}
