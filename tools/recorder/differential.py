#!/usr/bin/env python3
"""Run seeded random projects on real Ansible and on flushline, and keep each one that differs.

    differential.py --venvs DIR --binary PATH --out DIR [--seeds 0:300] [--releases 2.11,2.22]

Without --releases, each seed runs on one release of its own. A difference is shrunk and written as
a case with no record, ready for `conform.py record`. Ansible's answers are kept in the folder of
--out, so the same seeds take only seconds on a mended binary.

With --logs, flushline is given what Ansible printed, in a style that the seed picks, and none of
the assumptions. It must then also report no conflict. Such a case is ready for `logs.py`.
"""

from __future__ import annotations

import argparse
import os
import random
import re
import shlex
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import logs
from conform import Case, comparable, run_ansible, run_flushline
from projects import Project, generate
from trials import remembered, shrink

# Taking these away would only make the project invalid.
NEEDED = {"hosts", "role", "block", "name", "command", "debug", "fail", "meta", "set_fact"}
LOG_STYLES = ["", "+colour+v", "+log_path", "+vv+ci", "+no_skipped", "+no_ok+no_skipped"]


@dataclass
class Rig:
    venvs: Path
    binary: Path
    answers: Path
    reads_logs: bool

    def differs(self, project: Project, release: str) -> bool:
        case = project.case()
        if self.reads_logs:
            return self.misreads(case, release)
        ours = run_flushline(case, self.binary, ["--ansible-version", release])
        return comparable(ours) != comparable(self.real_trace(case, release))

    def real_trace(self, case: Case, release: str) -> str:
        venv = self.venvs / release
        return remembered(self.answers, case, release, lambda: run_ansible(case, venv))

    def misreads(self, case: Case, run: str) -> bool:
        real = logs.run(case, run, self.venvs, None)
        flags = re.sub(r" --assume ('[^']*'|\S+)", "", shlex.join(case.args))
        told = replace(case, header=f"args: {flags}\n", files=case.files | {"log": real.output})
        extra = ["--ansible-version", run.split("+")[0], "--from-log", "log"]
        return comparable(run_flushline(told, self.binary, extra)) != comparable(real.trace)

    def still_differs(self, project: Project, release: str) -> bool:
        try:
            return self.differs(project, release)
        except subprocess.TimeoutExpired:
            # Ansible itself never ends on some projects.
            return False

    def shrink(self, project: Project, release: str) -> Project:
        def keeps_difference(tree: object) -> bool:
            return Project(tree).is_valid() and self.still_differs(Project(tree), release)

        return Project(shrink(project.tree, is_fixed, keeps_difference))


def is_fixed(key: object) -> bool:
    return key in NEEDED or str(key).startswith(("import_", "include_"))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--venvs", type=Path, required=True)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seeds", default="0:300")
    parser.add_argument("--releases", type=lambda text: text.split(","))
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--no-shrink", action="store_true")
    parser.add_argument("--logs", action="store_true")
    args = parser.parse_args()
    rig = Rig(args.venvs.resolve(), args.binary.resolve(), args.out / "answers", args.logs)
    rig.answers.mkdir(parents=True, exist_ok=True)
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
        if args.logs:
            release += random.Random(seed).choice(LOG_STYLES)
        if not rig.differs(project, release):
            return True
        case = (project if args.no_shrink else rig.shrink(project, release)).case()
        if args.logs:
            case.header += f"logs: {release}\n"
        case.path = args.out / f"seed-{seed}-on-{release}.txtar"
        case.write()
        print(case.path, flush=True)
        return False

    with ThreadPoolExecutor(args.jobs) as pool:
        verdicts = list(pool.map(agrees, runs))
    tried = Counter(release for _, release in runs)
    agreed = Counter(release for (_, release), same in zip(runs, verdicts, strict=True) if same)
    for release in sorted(tried):
        print(f"{release}: {agreed[release]} of {tried[release]} agree")
    print(f"{sum(verdicts)} of {len(runs)} runs agree")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
