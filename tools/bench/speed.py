#!/usr/bin/env python3
"""Time flushline against its peers on one project, and against itself on larger input.

    speed.py PROJECT PLAYBOOK [--peers BIN] [--rounds 3]

PROJECT is a git checkout, whose last commit is the edit that is planned.
BIN is a folder with ansible-playbook and ansible-lint. Each round runs every command in turn, so
that all meet the same load, and the means are compared. It builds the release that it measures.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from timing import TOP, Cost, measure, write

BINARY = str(TOP / "target/release/flushline")
FLOOR = str(TOP / "target/release/examples/floor")
# A round repeats a command until it has had this long.
MIN_SECONDS = 2.0
KINDS = ["web", "db", "cache", "queue"]

TASKS = """\
- name: Configure {name} {number}
  template:
    src: app.j2
    dest: "/etc/{name}/{{{{ inventory_hostname }}}}-{number}.conf"
  when: {name}_enabled and ansible_os_family == 'Debian'
  notify: restart {name}
- name: Look at {name} {number}
  command: "{name} --check {{{{ ansible_host }}}}"
  register: {name}_state
  when: inventory_hostname in groups.web
"""


def project(roles: int, hosts: int) -> dict[str, str]:
    """Each role has 20 tasks and a handler. Each host has an address of its own."""
    names = [f"app{number}" for number in range(roles)]
    files = {"site.yml": f"- hosts: all\n  roles: [{', '.join(names)}]\n", "hosts": ""}
    for name in names:
        tasks = (TASKS.format(name=name, number=number) for number in range(10))
        files[f"roles/{name}/tasks/main.yml"] = "".join(tasks)
        files[f"roles/{name}/defaults/main.yml"] = f"{name}_enabled: true\n"
        files[f"roles/{name}/handlers/main.yml"] = (
            f"- name: restart {name}\n  service: {{name: {name}, state: restarted}}\n"
        )
    for place, kind in enumerate(KINDS):
        own = range(place, hosts, len(KINDS))
        lines = (f"{kind}{n} ansible_host=10.0.{n // 256}.{n % 256}\n" for n in own)
        files["hosts"] += f"[{kind}]\n" + "".join(lines)
    return files


def jobs(
    real: Path, playbook: str, peers: Path | None, scratch: Path
) -> dict[str, tuple[list[str], Path]]:
    traced = json.loads(measure([BINARY, "trace", playbook, "--format", "json"], real).output)
    read = [name for name in traced["files"] if name.endswith((".yml", ".yaml"))]
    found = {
        "floor": ([FLOOR, *read], real),
        "trace": ([BINARY, "trace", playbook], real),
        "plan": ([BINARY, "plan", playbook, "--against", "HEAD^"], real),
        "check": ([BINARY, "check", playbook], real),
        "check .": ([BINARY, "check", "."], real),
        "check . on one thread": ([BINARY, "check", ".", "--jobs", "1"], real),
    }
    if peers:
        found["--list-tasks"] = ([str(peers / "ansible-playbook"), "--list-tasks", playbook], real)
        found["ansible-lint"] = ([str(peers / "ansible-lint"), "--offline", playbook], real)
    sizes = {"1,000 tasks": (50, 4), "10,000 tasks": (500, 4)}
    sizes |= {"100 hosts": (10, 100), "10,000 hosts": (10, 10_000)}
    for size, (roles, hosts) in sizes.items():
        folder = write(scratch / size, project(roles, hosts))
        for command in ["trace", "check"]:
            found[f"{command} of {size}"] = ([BINARY, command, "site.yml", "-i", "hosts"], folder)
    return found


RATIOS = [
    ("--list-tasks", "trace"),
    ("ansible-lint", "check"),
    ("trace", "floor"),
    ("plan", "trace"),
    ("check . on one thread", "check ."),
    *(
        (f"{command} of {large}", f"{command} of {small}")
        for large, small in [("10,000 tasks", "1,000 tasks"), ("10,000 hosts", "100 hosts")]
        for command in ["trace", "check"]
    ),
]


def repeat(name: str, job: tuple[list[str], Path], seconds: float) -> list[Cost]:
    """Runs a command at least once, and until it has had this long."""
    costs: list[Cost] = []
    while sum(it.seconds for it in costs) <= seconds:
        cost = measure(*job)
        if cost.status not in (0, 1, 3):
            sys.exit(f"{name} ended with status {cost.status}:\n{cost.output}")
        # A child's peak starts from this process's size.
        costs.append(replace(cost, output=""))
    return costs


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("project", type=Path)
    parser.add_argument("playbook")
    parser.add_argument("--peers", type=lambda text: Path(text).resolve())
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    build = ["cargo", "build", "--release", "--locked", "--bin", "flushline", "--example", "floor"]
    packages = ["-p", "flushline-cli", "-p", "flushline-source"]
    subprocess.run([*build, *packages], cwd=TOP, check=True)
    if args.peers:
        os.environ["PATH"] = f"{args.peers}{os.pathsep}{os.environ['PATH']}"

    costs: dict[str, list[Cost]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        commands = jobs(args.project, args.playbook, args.peers, Path(scratch))
        for _ in range(args.rounds):
            for name, job in commands.items():
                costs.setdefault(name, []).extend(repeat(name, job, MIN_SECONDS))
                # A peer takes so long that it meets the machine's quick and slow spells alike.
                for quick in ["trace", "check"]:
                    costs.setdefault(quick, []).extend(repeat(quick, commands[quick], 0))

    means = {name: statistics.mean(it.seconds for it in own) for name, own in costs.items()}
    for name, own in costs.items():
        cores = statistics.median(it.cpu_seconds / it.seconds for it in own)
        memory = max(it.megabytes for it in own)
        print(f"{name:24} {means[name]:8.3f} s {memory:5.0f} MB {cores:4.1f} cores")
    for slow, fast in RATIOS:
        if slow in means:
            print(f"{slow} / {fast}: {means[slow] / means[fast]:.1f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
