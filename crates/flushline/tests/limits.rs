//! Past a limit the answer names it, with a line. `tools/bench/limits.py` has the cases that take long.
#![cfg(test)]

use flushline::{MemoryFiles, Scenario};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

fn play(task: &str) -> String {
    format!("-- site.yml --\n- hosts: all\n  tasks:\n    - {task}\n")
}

fn printing(expression: &str, vars: &str) -> String {
    let task = format!("debug: {{msg: \"{{{{ {expression} }}}}\"}}");
    play(&task) + "-- group_vars/all.yml --\n" + vars
}

fn on_hosts(inventory: &str) -> String {
    play("command: x")
        + "-- ansible.cfg --\n[defaults]\ninventory = hosts\n-- hosts --\n"
        + inventory
}

/// Each file brings the next in with this keyword.
fn chain(keyword: &str) -> String {
    lines(500, |it| format!("-- {it}.yml --\n- {keyword}: {}.yml", it + 1))
}

fn cases() -> Vec<(String, &'static str)> {
    let doubling = |first: &str, next: fn(usize) -> String| first.to_owned() + &lines(40, next);
    vec![
        (play(&"[".repeat(5_000)), "site.yml:3: invalid YAML: the file is nested more than 100"),
        (
            printing(
                "k0",
                &doubling("k0: &k0 [x]\n", |it| format!("k{0}: &k{0} [*k{it}, *k{it}]", it + 1)),
            ),
            "all.yml:20: invalid YAML: the file has over 2000000 nodes",
        ),
        (
            printing(
                "k40",
                &doubling("k0: a\n", |it| {
                    format!("k{}: ['{{{{ k{it} }}}}', '{{{{ k{it} }}}}']", it + 1)
                }),
            ),
            "site.yml:3: a value is taken as unknown, because a value has more than 1000000 parts",
        ),
        (
            printing("k0", &lines(500, |it| format!("k{it}: '{{{{ k{} }}}}'", it + 1))),
            "site.yml:3: a value is taken as unknown, because templates nest more than 400",
        ),
        (
            printing(&"1 + ".repeat(500).chars().chain(['1']).collect::<String>(), ""),
            "over 200 levels deep",
        ),
        (printing(&("not ".repeat(9_000) + "1"), ""), "over 200 levels deep"),
        (
            printing(
                &format!("1 }}}}{{% if a %}}{}{{% endif %}}{{{{ 1", "{% elif a %}".repeat(201)),
                "",
            ),
            "200 branches",
        ),
        (printing("range(10 ** 12) | list", ""), "templates take over 2000000 steps"),
        (printing("range(999) | join('a' * 10 ** 5)", ""), "a text is over 16 MiB long"),
        (printing("('ab' * 99999) is search('(a|b){900}c')", ""), "over 32000000 comparisons"),
        (
            play("{command: x, loop: '{{ range(10001) | list }}', when: false}"),
            "site.yml:3: only the first 10000 items",
        ),
        (
            play("import_tasks: 0.yml") + &chain("import_tasks"),
            "400.yml:1: blocks, imports, includes and roles nest",
        ),
        (
            play("include_tasks: 0.yml") + &chain("include_tasks"),
            "400.yml:1: blocks, imports, includes and roles nest",
        ),
        (
            "-- site.yml --\n- import_playbook: 0.yml\n".to_owned() + &chain("import_playbook"),
            "400.yml:1: blocks, imports",
        ),
        (on_hosts("a[1:99999]\nb[1:9]\n"), "hosts:2: the inventory has more than 100000 hosts"),
        (
            on_hosts(&lines(200, |it| format!("[g{it}:children]\ng{}", it + 1))),
            "more than 100 levels deep",
        ),
        (
            on_hosts("[a:children]\nb\n[b:children]\nc\n[c:children]\na\n"),
            "hosts:6: this makes group 'a' its own descendant: a → b → c → a",
        ),
        (
            printing("a", "a: '{{ b }}'\nb: 'x{{ c }}'\nc: '{{ b }}'\n"),
            "site.yml:3: a variable refers to itself: b → c → b",
        ),
        (
            play("include_tasks: a.yml")
                + "-- a.yml --\n- include_tasks: b.yml\n-- b.yml --\n- include_tasks: a.yml\n",
            "a.yml:1: this include leads back to itself (a.yml → b.yml → a.yml)",
        ),
        (
            play("import_tasks: a.yml")
                + "-- a.yml --\n- import_tasks: b.yml\n-- b.yml --\n- import_tasks: a.yml\n",
            "b.yml:1: files import each other without end: a.yml → b.yml → a.yml",
        ),
        (
            play("import_role: {name: a}")
                + "-- roles/a/meta/main.yml --\ndependencies: [b]\n-- roles/b/meta/main.yml --\ndependencies: [a]\n",
            "roles/b/meta/main.yml:1: roles depend on each other: roles/a → roles/b → roles/a",
        ),
    ]
}

/// All that a run says has gone wrong.
fn complaints(files: &MemoryFiles) -> String {
    let trace = match flushline::trace(files, "site.yml", &Scenario::default()) {
        Ok(trace) => trace,
        Err(error) => return error.to_string(),
    };
    let reasons = trace.events.iter().filter_map(|it| Some(it.at.note(it.reason.as_deref()?)));
    let notes =
        trace.gaps.iter().map(flushline::Gap::to_note).chain(trace.error.clone()).chain(reasons);
    notes.map(|note| format!("{note}\n")).collect()
}

#[test]
fn each_limit_and_cycle_is_named() {
    let work = || {
        for (bundle, expected) in cases() {
            let said = complaints(&flushline::unpack(&bundle).unwrap());
            assert!(said.contains(expected), "'{expected}' is not in:\n{said}");
        }
    };
    std::thread::Builder::new()
        .stack_size(flushline::STACK_BYTES)
        .spawn(work)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn a_run_that_is_given_up_is_not_redacted() {
    let test = || {
        let files =
            flushline::unpack(&(play("import_tasks: 0.yml") + &chain("import_tasks"))).unwrap();
        let mut request = flushline::share::Request::new("site.yml", Scenario::default());
        let error = flushline::share(&files, &request).err().unwrap().to_string();
        assert!(
            error.contains(".yml:1: it cannot be redacted, because blocks, imports"),
            "{error}"
        );
        request.redact = false;
        assert!(flushline::share(&files, &request).is_ok());
    };
    std::thread::Builder::new()
        .stack_size(flushline::STACK_BYTES)
        .spawn(test)
        .unwrap()
        .join()
        .unwrap();
}
