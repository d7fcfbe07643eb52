#!/usr/bin/env python3
"""Run trace and check on input that is past a limit on work, with 2 GB of address space.

    limits.py BINARY

It fails if a command crashes, or if trace does not name the limit. The limits that are quickly met
are tested in crates/flushline/tests/limits.rs.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

from timing import measure, write

CAP_BYTES = 2 << 30
WORK = "more work than 500000 tasks"
NOTIFY = "{command: x, notify: h}"


def play(tasks: list[str], keywords: str = "") -> dict[str, str]:
    listed = "".join(f"    - {task}\n" for task in tasks)
    handlers = "  handlers:\n    - {name: h, command: x}\n"
    return {"site.yml": f"- hosts: all\n{keywords}  tasks:\n{listed}{handlers}"}


def doubling(keyword: str, last: str) -> dict[str, str]:
    files = {f"{level}.yml": f"- {keyword}: {level + 1}.yml\n" * 2 for level in range(40)}
    return files | {"40.yml": last}


def looping(task: str) -> dict[str, str]:
    return play([f"{{{task}, loop: '{{{{ range(9999) | list }}}}'}}"] * 20)


def cases() -> dict[str, tuple[dict[str, str], str]]:
    many_hosts = {"ansible.cfg": "[defaults]\ninventory = hosts\n", "hosts": "a[1:99999]\n"}
    chain = "".join(f"    - {{name: h{n}, command: x, notify: h{n + 1}}}\n" for n in range(5000))
    dependencies = "dependencies: [{{role: r{0}, a: 1}}, {{role: r{0}, a: 2}}]"
    by_name = "{command: x, when: inventory_hostname == ansible_hostname}"
    watchers = (
        "{% for n in range(5000) %}\ns{{ n }}: {file.managed: []}\n"
        "t{{ n }}: {service.running: [{watch: [{file: 's*'}]}]}\n{% endfor %}"
    )
    return {
        "a large file": ({"site.yml": "#" * (40 << 20)}, "larger than 32 MiB"),
        "tasks": (play([NOTIFY] * 200_000), WORK),
        "plays": ({"site.yml": play([NOTIFY])["site.yml"] * 30_000}, WORK),
        "imports": (play(["import_tasks: 0.yml"]) | doubling("import_tasks", f"- {NOTIFY}"), WORK),
        "includes": (
            play(["include_tasks: 0.yml"]) | doubling("include_tasks", f"- {NOTIFY}"),
            WORK,
        ),
        "playbooks": (
            {"site.yml": "- import_playbook: 0.yml"} | doubling("import_playbook", "- hosts: all"),
            WORK,
        ),
        "dependencies": (
            {"site.yml": "- {hosts: all, roles: [r0]}", "roles/r40/tasks/main.yml": "- command: x"}
            | {f"roles/r{n}/meta/main.yml": dependencies.format(n + 1) for n in range(40)},
            WORK,
        ),
        "a chain of handlers": (
            {"site.yml": play(["{command: x, notify: h0}"])["site.yml"] + chain},
            WORK,
        ),
        "retries": (looping("command: x, until: false, retries: 999, ignore_errors: true"), WORK),
        "templates": (looping("debug: {msg: '{{ range(900000) | list | length }}'}"), WORK),
        "patterns": (
            looping("debug: {msg: \"{{ ('ab' * 9999) is search('(a|b){90}c') }}\"}"),
            WORK,
        ),
        "facts": (
            play([f"set_fact: {{v{n}: '{{{{ range(900000) | list }}}}'}}" for n in range(99)]),
            WORK,
        ),
        "hosts that differ": (play([by_name] * 200) | many_hosts, WORK),
        "batches": (play([by_name] * 9, "  serial: 1\n") | many_hosts, WORK),
        "requisites": ({"site.sls": watchers}, "over 300000 requisites"),
    }


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    binary, faults = str(Path(sys.argv[1]).resolve()), 0
    for name, (files, limit) in cases().items():
        with tempfile.TemporaryDirectory() as scratch:
            folder, entry = write(Path(scratch), files), next(iter(files))
            trace, check = (
                measure([binary, it, entry], folder, CAP_BYTES) for it in ["trace", "check"]
            )
        is_sound = limit in trace.output and {trace.status, check.status} <= {0, 1, 2, 3}
        faults += not is_sound
        costs = "  ".join(f"{it.seconds:5.1f} s {it.megabytes:5.0f} MB" for it in [trace, check])
        print(f"{name:20} {costs}  {'ok' if is_sound else 'FAULT'}", flush=True)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
