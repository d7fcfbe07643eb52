#!/usr/bin/env python3
"""Record what real Ansible makes of each template and condition in a batch.

    expressions.py --venvs DIR [--only 2.16,2.22] BATCH...

A batch is a YAML list in tests/expressions. The answers are written into it, as comments below
each item. One Ansible process for each release answers all the batches.
`cargo test -p flushline-ansible --test expressions` compares flushline with the answers.
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PLUGIN = Path(__file__).resolve().parent / "plugins" / "evaluate.py"
ANSWER = "#= "
PLAYBOOK = """\
- hosts: web1
  gather_facts: false
  vars_files: [vars.yml, items.yml]
  tasks:
    - evaluate:
"""


def split(batch: Path) -> list[str]:
    """The batch's items, comments and blank lines, without the answers of an earlier recording."""
    text = re.sub(f"^{ANSWER}.*\n", "", batch.read_text("utf-8"), flags=re.M)
    return re.findall(r"^- .*\n(?:\n* .*\n)*|^.*\n", text, flags=re.M)


def is_item(part: str) -> bool:
    return part.startswith("- ")


def ask(items: list[str], project: Path, venv: Path) -> list[str]:
    """Ansible's answer to each item: its value as JSON, or `fails`."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        shutil.copytree(project, scratch, dirs_exist_ok=True)
        (scratch / "action_plugins").mkdir()
        shutil.copy(PLUGIN, scratch / "action_plugins")
        (scratch / "site.yml").write_text(PLAYBOOK, "utf-8")
        (scratch / "items.yml").write_text("recorded_items:\n" + "".join(items), "utf-8")
        answers = scratch / "answers.json"
        done = subprocess.run(
            [venv / "bin/ansible-playbook", "--connection", "local", "-i", "hosts", "site.yml"],
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
            env={
                "PATH": os.environ["PATH"],
                "HOME": name,
                "LC_ALL": "C.UTF-8",
                "CONFORM_LOG": str(answers),
                # Sets are ordered differently on each release, so no fixed order can agree with all.
                "PYTHONHASHSEED": venv.name.split(".")[1],
            },
        )
        if not answers.exists():
            sys.exit(f"ansible-core {venv.name} gave no answers:\n{done.stdout}{done.stderr}")
        return [str(answer) for answer in json.loads(answers.read_text("utf-8"))]


def comments(releases: list[str], answers: tuple[str, ...]) -> str:
    """One line for each span of releases that give the same answer."""
    lines = []
    # Only consecutive releases have the same distance between their number and their position.
    keys = [(answers[at], int(release.split(".")[1]) - at) for at, release in enumerate(releases)]
    for (answer, _), group in itertools.groupby(zip(releases, keys, strict=True), lambda p: p[1]):
        same = [release for release, _ in group]
        span = same[0] if len(same) == 1 else f"{same[0]}-{same[-1]}"
        lines.append(f"{ANSWER}{span} {answer}\n")
    return "".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--venvs", type=Path, required=True)
    parser.add_argument("--only", type=lambda text: text.split(","))
    parser.add_argument("batches", type=Path, nargs="+")
    args = parser.parse_args()
    releases = args.only or sorted(venv.name for venv in args.venvs.glob("2.*"))
    batches = {batch: split(batch) for batch in args.batches}
    items = [part for parts in batches.values() for part in parts if is_item(part)]
    project = args.batches[0].parent / "project"
    columns = [ask(items, project, args.venvs.resolve() / release) for release in releases]
    rows = zip(*columns, strict=True)
    for batch, parts in batches.items():
        answered = [p + comments(releases, next(rows)) if is_item(p) else p for p in parts]
        batch.write_text("".join(answered), "utf-8")
    print(f"{len(items)} items on {len(releases)} releases")
    return 0


if __name__ == "__main__":
    sys.exit(main())
