#!/usr/bin/env python3
"""Deploy seeded random edits with real Ansible, and keep each one that `flushline plan` gets wrong.

    differential_plan.py --venvs DIR --binary PATH --out DIR [--seeds 0:300] [--releases 2.16,2.22]

The seeds take the releases in turn. A difference is shrunk and written as a case with no record,
ready for `conform_plan.py record`. An undecided plan is written as it is. Ansible's answers are
kept in the folder of --out, so the same seeds take only seconds on a mended binary.
"""

from __future__ import annotations

import argparse
import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from conform import Case, comparable
from conform_plan import Unrecordable, run_ansible, run_flushline
from edited_projects import generate, is_fixed, is_valid, to_case
from trials import remembered, shrink

# No real host is waited for, so Ansible's own polling would only use up the processor.
SETTINGS = {"CONFORM_UNPACKED": "1", "ANSIBLE_INTERNAL_POLL_INTERVAL": "0.01"}


class Verdict(Enum):
    AGREES = "agree"
    UNDECIDED = "undecided"  # In part. All that it decides is right.
    DIFFERS = "differ"
    UNRECORDABLE = "unrecordable"


@dataclass
class Rig:
    venvs: Path
    binary: Path
    answers: Path

    def verdict(self, case: Case, release: str) -> Verdict:
        real = remembered(self.answers, case, release, lambda: self.ask_ansible(case, release))
        if not real:
            return Verdict.UNRECORDABLE
        theirs, ours = comparable(real), comparable(run_flushline(case, self.binary, release, real))
        if ours == theirs:
            return Verdict.AGREES
        return Verdict.UNDECIDED if allows(ours, theirs) else Verdict.DIFFERS

    def ask_ansible(self, case: Case, release: str) -> str:
        try:
            return run_ansible(case, self.venvs / release, SETTINGS)
        except Unrecordable:
            return ""

    def shrink(self, tree: Any, release: str) -> Any:
        def differs(smaller: Any) -> bool:
            return is_valid(smaller) and self.verdict(to_case(smaller), release) is Verdict.DIFFERS

        return shrink(tree, is_fixed, differs)


def allows(ours: list[str], theirs: list[str]) -> bool:
    """Whether a plan with undecided lines is the real run, for some outcome of each."""

    def pattern(line: str) -> str:
        if result := re.fullmatch(r"(\S+ (?:task|handler)) \w+\? (.*)", line):
            return rf"({re.escape(result[1])} \w+ {re.escape(result[2])}\n)?"
        if file := re.match(r"(\S+ file \S+)\? ", line):
            return rf"({re.escape(file[1])} .*\n)?"
        return re.escape(line + "\n")

    real = "".join(f"{line}\n" for line in theirs)
    return re.fullmatch("".join(map(pattern, ours)), real) is not None


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--venvs", type=Path, required=True)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seeds", default="0:300")
    parser.add_argument("--releases", type=lambda text: text.split(","), default=["2.16", "2.22"])
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--no-shrink", action="store_true")
    args = parser.parse_args()
    rig = Rig(args.venvs.resolve(), args.binary.resolve(), args.out / "answers")
    rig.answers.mkdir(parents=True, exist_ok=True)

    def judge(seed: int) -> tuple[str, Verdict]:
        tree, release = generate(seed), args.releases[seed % len(args.releases)]
        verdict = rig.verdict(to_case(tree), release)
        if verdict is Verdict.DIFFERS and not args.no_shrink:
            tree = rig.shrink(tree, release)
        if verdict is not Verdict.AGREES:
            case = to_case(tree)
            case.path = args.out / f"{verdict.value}-{seed}-on-{release}.txtar"
            case.write()
            print(case.path, flush=True)
        return release, verdict

    with ThreadPoolExecutor(args.jobs) as pool:
        counts = Counter(pool.map(judge, range(*map(int, args.seeds.split(":")))))
    for release in args.releases:
        print(f"{release}:", ", ".join(f"{counts[release, it]} {it.value}" for it in Verdict))
    return 1 if any(verdict is Verdict.DIFFERS for _, verdict in counts) else 0


if __name__ == "__main__":
    sys.exit(main())
