#!/usr/bin/env python3
"""Record what real Ansible changes when it deploys one revision over another, or check a binary.

    conform_plan.py record --venvs DIR [--only 2.16,2.22] CASE...
    conform_plan.py check --binary PATH CASE...
    conform_plan.py unpack CASE DIR              DIR/old and DIR/new

tests/README.md describes the case format and what is compared.
"""

from __future__ import annotations

import argparse
import difflib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from conform import PLUGINS, Case, command_line, comparable, find, render, write_files

# These would run a program without asking the plugin `scratch_host`, or leave this machine.
UNSAFE = re.compile(
    r"\b(raw|script|reboot|synchronize|fetch|expect|local_action|become\w*|\w*connection)['\"]?[:=]"
    r"|['\"](pipe|lines|url)['\"] *,|\bwith_(pipe|lines|url)\b"
)
REMOVED = "(removed)\n"
SECOND_RUN_FLAGS = {
    "--set": "-e",
    "--tags": "--tags",
    "--skip-tags": "--skip-tags",
    "--limit": "-l",
}

Files = dict[str, str]
Log = list[dict[str, Any]]


class Unrecordable(Exception):
    """The case cannot be run safely, or its old revision does not deploy."""


def under(case: Case, prefix: str) -> Files:
    files = case.files.items()
    return {name.removeprefix(prefix): text for name, text in files if name.startswith(prefix)}


def revisions(case: Case) -> tuple[Files, Files]:
    old = {
        name: text for name, text in case.files.items() if not name.startswith(("new/", "host/"))
    }
    return old, {
        name: text for name, text in (old | under(case, "new/")).items() if text != REMOVED
    }


def unpack(case: Case, folder: Path) -> None:
    for side, files in zip(("old", "new"), revisions(case), strict=True):
        write_files(folder / side, files)


def arguments(case: Case) -> tuple[list[str], list[str]]:
    """What each of the two runs is given."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for ours, theirs in SECOND_RUN_FLAGS.items():
        parser.add_argument(ours, dest=theirs, action="append", default=[])
    second, both = parser.parse_known_args(case.args)
    pairs = ((flag, value) for flag, values in vars(second).items() for value in values)
    return both, both + [word for pair in pairs for word in pair]


def deploy(scratch: Path, venv: Path, files: Files, args: list[str], settings: Files) -> Log:
    shutil.rmtree(scratch / "project", ignore_errors=True)
    write_files(scratch / "project", files)
    log = scratch / "log"
    log.write_text("")
    done = subprocess.run(
        [venv / "bin/ansible-playbook", "--connection", "local", *args],
        cwd=scratch / "project",
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
        umask=0o022,
        env={
            "PATH": os.environ["PATH"],
            "HOME": str(scratch),
            "TMPDIR": str(scratch),
            "LC_ALL": "C.UTF-8",
            "ANSIBLE_CALLBACK_PLUGINS": str(scratch / "callback"),
            "ANSIBLE_GATHERING": "explicit",
            "ANSIBLE_PYTHON_INTERPRETER": str(venv / "bin/python"),
            "ANSIBLE_PIPELINING": "true",
            "ANSIBLE_NO_TARGET_SYSLOG": "true",
            "ANSIBLE_REMOTE_TEMP": str(scratch / "tmp"),
            "CONFORM_LOG": str(log),
            "CONFORM_HOSTS": str(scratch / "hosts"),
        }
        | settings,
    )
    if os.environ.get("CONFORM_VERBOSE"):
        print(done.stdout, done.stderr)
    return [json.loads(line) for line in log.read_text("utf-8").splitlines()]


def contents(hosts: Path) -> dict[tuple[str, str], str]:
    """The text of each file, by its host and path."""
    return {
        (root.parent.name, f"/{file.relative_to(root)}"): file.read_bytes().decode()
        for root in hosts.glob("*/files")
        for file in root.rglob("*")
        if file.is_file() and not file.is_symlink()
    }


def file_line(host: str, path: str, text: str) -> str:
    return f"{host} file {path} {json.dumps(text, ensure_ascii=False)}\n"


def run_ansible(case: Case, venv: Path, settings: Files | None = None) -> str:
    if any(UNSAFE.search(text) for text in [*case.args, *case.files.values()]):
        raise Unrecordable(f"{case.path}: uses something that would act on this machine")
    (old, new), (old_args, new_args) = revisions(case), arguments(case)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        for folder in ("hosts", "callback"):
            (scratch / folder).mkdir()
        for plugin in ("recorder", "scratch_host"):
            shutil.copy(PLUGINS / f"{plugin}.py", scratch / "callback")
        held = under(case, "host/").items()
        write_files(scratch / "hosts", {at.replace("/", "/files/", 1): text for at, text in held})
        first = deploy(scratch, venv, old, old_args, settings or {})
        before = contents(scratch / "hosts")
        second = deploy(scratch, venv, new, new_args, settings or {})
        after = contents(scratch / "hosts")
    for line in first + second:
        if "refused" in line:
            raise Unrecordable(f"{case.path}: {line['refused']}")
    if not any(line.get("completed") for line in first) or any("lost" in line for line in first):
        raise Unrecordable(f"{case.path}: the old revision does not deploy on {venv.name}")
    outcome = "completed" if any("completed" in line for line in second) else "aborted"
    whole = {tuple(line["whole"]) for line in first + second if "whole" in line}
    changed = sorted(key for key in after if key in whole and before.get(key) != after[key])
    results = render([line for line in second if "host" in line], outcome)
    return results + "".join(file_line(*key, after[key]) for key in changed)


def record(cases: list[Case], venvs: Path, releases: list[str]) -> int:
    for case in cases:
        same: dict[str, list[str]] = {}
        for release in releases:
            try:
                same.setdefault(run_ansible(case, venvs / release), []).append(release)
            except Unrecordable as error:
                sys.exit(str(error))
        case.expected = {",".join(group): trace for trace, group in same.items()}
        case.write()
        print(case.path.name, *case.expected, flush=True)
    return 0


def run_flushline(case: Case, binary: Path, release: str, expected: str) -> str:
    """The plan in the form of a record. A `?` marks what is undecided, so that it matches none."""
    with tempfile.TemporaryDirectory() as name:
        unpack(case, Path(name))
        command = [str(binary), "plan", "--against", "../old", "--format", "json", "--no-redact"]
        command += ["--ansible-version", release, *case.args]
        try:
            done = subprocess.run(
                command, cwd=Path(name) / "new", capture_output=True, text=True, timeout=20
            )
        except subprocess.TimeoutExpired:
            return "no answer in 20 s\n"
    try:
        plan = json.loads(done.stdout)
        events = [
            event
            | {"at": f"{event['file']}:{event['line']}", "status": event["status"] + doubt(event)}
            for event in plan["events"]
            if event["kind"] in ("task", "handler")
        ]
        files = sorted(
            (host, file["path"] + doubt(file), file["after"])
            for file in plan["files"]
            if file["after"] not in (None, file["before"])
            for host in file["hosts"]
        )
    except (ValueError, KeyError, TypeError) as error:
        return f"unreadable plan ({error!r}): {done.stderr.strip()[:300]}\n"
    lines = [file_line(*file) for file in files]
    if any("gather_facts: true" in text for text in case.files.values()):
        lines = [fill_in_facts(line, expected) for line in lines]
    return render(events, plan["outcome"]) + "".join(lines)


def doubt(entry: dict[str, Any]) -> str:
    return "?" if entry.get("if") else ""


def fill_in_facts(line: str, expected: str) -> str:
    """A fact is unknown to flushline, so its `{{ ansible_… }}` stands for whatever the host had."""
    pattern = r"[^\\]*".join(map(re.escape, re.split(r"\{\{[^}]*ansible_[^}]*\}\}", line)))
    real_lines = expected.splitlines(keepends=True)
    return next((real for real in real_lines if re.fullmatch(pattern, real)), line)


def check(cases: list[Case], binary: Path, quiet: bool) -> int:
    passed = failed = 0
    for case in cases:
        if not case.expected:
            sys.exit(f"{case.path}: nothing recorded")
        for releases, expected in case.expected.items():
            for release in releases.split(","):
                wanted = comparable(expected)
                actual = comparable(run_flushline(case, binary, release, expected))
                passed, failed = passed + (wanted == actual), failed + (wanted != actual)
                if wanted != actual and not quiet:
                    diff = difflib.unified_diff(wanted, actual, "ansible", "flushline", lineterm="")
                    print(f"\n{case.path.name} on {release}", *diff, sep="\n")
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


def main() -> int:
    args = command_line(__doc__).parse_args()
    if args.verb == "record":
        return record(find(args.cases), args.venvs.resolve(), args.only or ["2.16", "2.22"])
    if args.verb == "check":
        return check(find(args.cases), args.binary.resolve(), args.quiet)
    unpack(Case.read(args.case), args.folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
