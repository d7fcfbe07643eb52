#!/usr/bin/env python3
"""Compare what each command costs on a project, and on one of ten times the size.

    growth.py BINARY [--shape NAME]... [--command NAME]...

Each cell has the ratio of processor times, and the time and memory on the larger project. The
script fails if a ratio is above 15.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from shapes import SHAPES, Project
from timing import Cost, measure, write

MAX_RATIO = 15
CAP_BYTES = 8 << 30
# A command that ends sooner than this is run again, and its best time counts.
MIN_SECONDS = 0.5

COMMANDS = {
    "trace": ["trace", "site.yml"],
    "check": ["check", "."],
    "fixes": ["check", ".", "--show-fixes"],
    "plan": ["plan", "site.yml", "--against", "../old"],
    "diff": ["diff", "site.yml", "--against", "../old"],
    "why": ["why", "app0"],
    "share": ["share", "site.yml"],
    "log": ["trace", "site.yml", "--from-log", "../run.log"],
}


def log_of(project: Project) -> str:
    """The log of a run in which the tasks of site.yml are all `ok`, so that no handler runs."""
    tasks = project["site.yml"].partition("  handlers:\n")[0].splitlines()
    names = [line.partition("- name: ")[2] for line in tasks if "- name: " in line]
    hosts = project.get("hosts", "[web]\nweb0\n").splitlines()[1:]
    results = "".join(f"ok: [{host}]\n" for host in hosts)
    steps = "".join(f"\nTASK [{name}] ***\n{results}" for name in ["Gathering Facts", *names])
    return f"PLAY [all] ***\n{steps}"


def cost_of(binary: str, arguments: list[str], project: Project, folder: Path) -> Cost:
    command = [binary, *arguments, *(["-i", "hosts"] if "hosts" in project else [])]
    costs = [measure(command, folder / "new", CAP_BYTES)]
    while sum(it.seconds for it in costs) < MIN_SECONDS and len(costs) < 5:
        costs.append(measure(command, folder / "new", CAP_BYTES))
    return min(costs, key=lambda it: it.cpu_seconds)


def prepare(project: Project, folder: Path) -> Path:
    """The old revision has another text in the first file that is written."""
    write(folder / "new", project)
    old = {name: text.replace("content: x", "content: y", 1) for name, text in project.items()}
    write(folder / "old", old)
    return write(folder, {"run.log": log_of(project)})


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("binary", type=lambda text: str(Path(text).resolve()))
    parser.add_argument("--shape", action="append", choices=SHAPES)
    parser.add_argument("--command", action="append", choices=COMMANDS)
    args = parser.parse_args()
    faults = 0
    for shape in args.shape or SHAPES:
        make, size = SHAPES[shape]
        with tempfile.TemporaryDirectory() as scratch:
            projects = [make(size), make(size * 10)]
            both = [(it, prepare(it, Path(scratch, str(n)))) for n, it in enumerate(projects)]
            for command in args.command or COMMANDS:
                if command == "log" and shape == "serial":
                    continue
                small, large = (cost_of(args.binary, COMMANDS[command], *it) for it in both)
                ratio = large.cpu_seconds / small.cpu_seconds
                is_fault = ratio > MAX_RATIO or large.status < 0
                faults += is_fault
                print(
                    f"{shape:10} {command:6} {ratio:5.1f} {large.cpu_seconds:6.2f} s "
                    f"{large.megabytes:5.0f} MB  status {large.status}{'  FAULT' * is_fault}",
                    flush=True,
                )
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
