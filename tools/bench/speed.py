#!/usr/bin/env python3
"""Time flushline against its peers on one project.

    speed.py PROJECT PLAYBOOK [--peers BIN] [--estate FOLDER] [--rounds 3]

PROJECT is a git checkout, whose last commit is the edit that is planned.
BIN is a folder with ansible-playbook and ansible-lint. FOLDER is a second repository to check.
Each round runs every command in turn, so that all meet the same load, and the means are compared.
It builds the release that it measures.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from timing import TOP, Cost, measure

BINARY = str(TOP / "target/release/flushline")
FLOOR = str(TOP / "target/release/examples/floor")
# A round repeats a command until it has had this long.
MIN_SECONDS = 2.0


def jobs(
    real: Path, playbook: str, peers: Path | None, estate: Path | None
) -> dict[str, tuple[list[str], Path]]:
    traced = json.loads(measure([BINARY, "trace", playbook, "--format", "json"], real).output)
    read = [name for name in traced["files"] if name.endswith((".yml", ".yaml"))]
    found = {
        "floor": ([FLOOR, *read], real),
        "trace": ([BINARY, "trace", playbook], real),
        "plan": ([BINARY, "plan", playbook, "--against", "HEAD^"], real),
        "check": ([BINARY, "check", playbook], real),
        "fixes": ([BINARY, "check", playbook, "--show-fixes"], real),
        "check .": ([BINARY, "check", "."], real),
        "check . on one thread": ([BINARY, "check", ".", "--jobs", "1"], real),
    }
    if peers:
        found["--list-tasks"] = ([str(peers / "ansible-playbook"), "--list-tasks", playbook], real)
        found["ansible-lint"] = ([str(peers / "ansible-lint"), "--offline", playbook], real)
    if estate:
        found["check . of the estate"] = ([BINARY, "check", "."], estate)
    return found


RATIOS = [
    ("--list-tasks", "trace"),
    ("ansible-lint", "check"),
    ("trace", "floor"),
    ("plan", "trace"),
    ("check . on one thread", "check ."),
    ("fixes", "check"),
    ("check . of the estate", "check ."),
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
    parser.add_argument("--estate", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    build = ["cargo", "build", "--release", "--locked", "--bin", "flushline", "--example", "floor"]
    packages = ["-p", "flushline-cli", "-p", "flushline-source"]
    subprocess.run([*build, *packages], cwd=TOP, check=True)
    if args.peers:
        os.environ["PATH"] = f"{args.peers}{os.pathsep}{os.environ['PATH']}"

    costs: dict[str, list[Cost]] = {}
    commands = jobs(args.project, args.playbook, args.peers, args.estate)
    for number in range(args.rounds):
        print(f"round {number + 1} of {args.rounds}", file=sys.stderr)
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
