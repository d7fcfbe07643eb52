#!/usr/bin/env python3
"""Run seeded random projects on real Ansible and on flushline, and keep each one that differs.

    differential.py --venvs DIR --binary PATH --out DIR [--seeds 0:300] [--releases 2.11,2.22]

Without --releases, each seed runs on one release of its own. A difference is shrunk and written as
a case with no record, ready for `conform.py record`.
"""

from __future__ import annotations

import argparse
import copy
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conform import comparable, run_ansible, run_flushline
from projects import Project, generate

# Taking these away would only make the project invalid.
NEEDED = {"hosts", "role", "block", "name", "command", "debug", "fail", "meta", "set_fact"}


@dataclass
class Rig:
    venvs: Path
    binary: Path

    def differs(self, project: Project, release: str) -> bool:
        case = project.case()
        ours = run_flushline(case, self.binary, ["--ansible-version", release])
        return comparable(ours) != comparable(run_ansible(case, self.venvs / release))

    def shrink(self, project: Project, release: str) -> Project:
        """Drops one part after another, for as long as the difference stays."""
        tried = 0
        while tried < len(places := list(parts(project.tree))):
            smaller = copy.deepcopy(project)
            *path, last = places[tried]
            owner = smaller.tree
            for step in path:
                owner = owner[step]
            del owner[last]
            if smaller.is_valid() and self.differs(smaller, release):
                project = smaller
            else:
                tried += 1
        return project


def parts(node: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[Any, ...]]:
    """The paths of all that can be taken away, larger parts before their own."""
    children = node.items() if isinstance(node, dict) else enumerate(node)
    for key, child in children:
        is_fixed = key in NEEDED or str(key).startswith(("import_", "include_"))
        if path and not is_fixed:
            yield (*path, key)
        if isinstance(child, list) or (isinstance(child, dict) and not is_fixed):
            yield from parts(child, (*path, key))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--venvs", type=Path, required=True)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seeds", default="0:300")
    parser.add_argument("--releases", type=lambda text: text.split(","))
    parser.add_argument("--no-shrink", action="store_true")
    args = parser.parse_args()
    rig = Rig(args.venvs.resolve(), args.binary.resolve())
    installed = sorted(venv.name for venv in rig.venvs.iterdir())
    first, last = map(int, args.seeds.split(":"))
    runs = [
        (seed, release)
        for seed in range(first, last)
        for release in args.releases or [installed[seed % len(installed)]]
    ]

    def agrees(run: tuple[int, str]) -> bool:
        seed, release = run
        project = generate(seed)
        if not rig.differs(project, release):
            return True
        case = (project if args.no_shrink else rig.shrink(project, release)).case()
        args.out.mkdir(parents=True, exist_ok=True)
        case.path = args.out / f"seed-{seed}-on-{release}.txtar"
        case.write()
        print(case.path, flush=True)
        return False

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        agreed = sum(pool.map(agrees, runs))
    print(f"{agreed} of {len(runs)} runs agree")
    return 0 if agreed == len(runs) else 1


if __name__ == "__main__":
    sys.exit(main())
