#!/usr/bin/env python3
"""Keep what real Ansible prints for a case, beside the record of what it did in that run.

    logs.py --venvs DIR [--collections DIR] CASE...

A case lists its runs as `logs: 2.11 2.22+colour+v`: each is a release and any of the styles below.
"""

from __future__ import annotations

import argparse
import dataclasses
import re
import sys
from datetime import datetime, timedelta
from pathlib import Path

from conform import STAND_INS, Case, Run, find, play

LOGS = "logs/"
STYLES: dict[str, dict[str, str]] = {
    "colour": {"ANSIBLE_FORCE_COLOR": "1"},
    "v": {"ANSIBLE_VERBOSITY": "1"},
    "vv": {"ANSIBLE_VERBOSITY": "2"},
    "vvv": {"ANSIBLE_VERBOSITY": "3"},
    "log_path": {"ANSIBLE_LOG_PATH": "ansible.log", "LOGNAME": "deploy"},
    "profile": {"ANSIBLE_CALLBACKS_ENABLED": "ansible.posix.profile_tasks"},
    "no_ok": {"ANSIBLE_DISPLAY_OK_HOSTS": "0"},
    "no_skipped": {"ANSIBLE_DISPLAY_SKIPPED_HOSTS": "0"},
    "yaml": {"ANSIBLE_CALLBACK_RESULT_FORMAT": "yaml"},
    "args": {"ANSIBLE_DISPLAY_ARGS_TO_STDOUT": "1"},
    "markers": {"ANSIBLE_CHECK_MODE_MARKERS": "1"},
    "stdout": {"ANSIBLE_DISPLAY_FAILED_STDERR": "1"},  # Standard error is left out.
    "ci": {},  # Ansible knows nothing of it: see `stamped`.
}


def stamped(output: str) -> str:
    """Puts the time before each line, as GitHub Actions does."""
    start = datetime(2025, 1, 1, 3)
    return "".join(
        f"{start + timedelta(seconds=index):%Y-%m-%dT%H:%M:%S}.0000000Z {line}"
        for index, line in enumerate(output.splitlines(keepends=True))
    )


def run(case: Case, name: str, venvs: Path, collections: Path | None) -> Run:
    release, *styles = name.split("+")
    if unknown := set(styles) - set(STYLES):
        sys.exit(f"{case.path}: {sorted(unknown)} is not among the styles {list(STYLES)}")
    settings = {key: value for style in styles for key, value in STYLES[style].items()}
    settings["PYTHONWARNINGS"] = "ignore"  # They tell of the venv, not of the run.
    if "profile" in styles:
        if not collections:
            sys.exit(f"{case.path}: {name} needs --collections, with ansible.posix in it")
        settings["ANSIBLE_COLLECTIONS_PATH"] = str(collections)
    done = play(case, venvs / release, settings, [*STAND_INS, "gather_facts"])
    output = done.output.replace(str(venvs / release), "/opt/ansible")
    if collections:
        output = output.replace(str(collections), "/opt/collections")
    return Run(done.trace, stamped(output) if "ci" in styles else output)


def record(case: Case, venvs: Path, collections: Path | None) -> None:
    line = re.search(r"^logs: (.*)$", case.header, flags=re.M)
    if not line:
        sys.exit(f"{case.path}: no 'logs:' line")
    project = {name: text for name, text in case.files.items() if not name.startswith(LOGS)}
    case = dataclasses.replace(case, files=project)
    runs = {name: run(case, name, venvs, collections) for name in line[1].split()}
    alike: dict[str, list[str]] = {}
    for name, done in runs.items():
        alike.setdefault(done.trace, []).append(name)
    case.files = project | {LOGS + name: done.output for name, done in runs.items()}
    case.expected = {",".join(names): trace for trace, names in alike.items()}
    case.write()
    print(case.path.name, *case.expected, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--venvs", type=Path, required=True)
    parser.add_argument("--collections", type=Path, help="holds ansible_collections/ansible/posix")
    parser.add_argument("cases", type=Path, nargs="+")
    args = parser.parse_args()
    for case in find(args.cases):
        record(case, args.venvs.resolve(), args.collections and args.collections.resolve())


if __name__ == "__main__":
    main()
