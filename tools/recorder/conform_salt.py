#!/usr/bin/env python3
"""Record what real Salt does with a case, or check a flushline binary against the record.

    conform_salt.py record --venv DIR [--venv DIR] CASE...    DIR/bin/salt-call, one venv a release
    conform_salt.py check --binary PATH [--quiet] CASE...     on each recorded release

Salt runs masterless in a scratch folder. No grain is detected, and the only real state module
loaded is `test`. tests/README.md describes how a Salt result becomes an event.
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

from conform import PLUGINS, Case, comparable, find

STAND_INS = "cmd file module pkg salt service".split()
CALLABLE = "cmd config cp defaults event grains log match pillar saltutil slsutil state".split()
NOT_RUN = (
    "One or more requisite failed",
    "The following requisites were not found",
    "No changes detected",
)


def render(events: list[dict[str, str]], outcome: str, why: str = "") -> str:
    """One line a result, in run order. The name is shown only where it is not the ID."""
    lines = [
        f"{e['kind']} {e['status']} {e['function']} {e['id']}"
        + (f" name={e['name']}" if e["name"] != e["id"] else "")
        + (f"  # {e['note']}" if e.get("note") else "")
        for e in events
    ]
    return "\n".join([*lines, f"{outcome}  # {why}" if why else outcome]) + "\n"


def to_event(tag: str, result: dict[str, Any]) -> dict[str, str]:
    module, state_id, name, function = tag.split("_|-")
    comment = " ".join(str(result["comment"]).split())
    dry_run_only = result["result"] is None  # the target of a prereq state that failed
    skipped = dry_run_only or result.get("__state_ran__") is False or comment.startswith(NOT_RUN)
    if function == "mod_watch":
        state_id = state_id.removeprefix("listener_")
    elif comment == "Watch statement fired.":
        function = "mod_watch"
    status = "failed" if result["result"] is False else "changed" if result["changes"] else "ok"
    return {
        "kind": "handler" if function == "mod_watch" else "task",
        "status": "skipped" if skipped else status,
        "function": f"{module}.{function}",
        "id": state_id,
        "name": name,
        "note": comment.split(":")[0] if skipped or "not found" in comment else "",
    }


def run_salt(case: Case, venv: Path) -> str:
    parser = argparse.ArgumentParser(prog=str(case.path), allow_abbrev=False)
    parser.add_argument("entry", type=Path)
    parser.add_argument("--salt-root", type=Path, default=Path())
    parser.add_argument("--pillar", type=json.loads, default={})
    parser.add_argument("--grains", type=json.loads, default={})
    parser.add_argument("--assume", action="append", default=[])
    args = parser.parse_args(case.args)
    sls = ".".join(args.entry.relative_to(args.salt_root).with_suffix("").parts).removesuffix(
        ".init"
    )
    package = next(venv.glob("lib/*/site-packages/salt"))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        case.unpack(scratch / "project")
        for folder in ("states", "pillar"):
            (scratch / folder).mkdir()
        for module in STAND_INS:
            shutil.copy(PLUGINS / "salt_stand_in.py", scratch / f"states/stand_in_{module}.py")
        (scratch / "pillar/top.sls").write_text("base: {'*': [given]}\n")
        (scratch / "pillar/given.sls").write_text(f"#!json\n{json.dumps(args.pillar)}\n")
        grains = {"id": "minion"} | args.grains
        (scratch / "minion").write_text(
            json.dumps(
                {
                    "id": grains["id"],
                    "grains": grains,
                    "file_client": "local",
                    "root_dir": str(scratch),
                    "file_roots": {"base": [str(scratch / "project" / args.salt_root)]},
                    "pillar_roots": {"base": [str(scratch / "pillar")]},
                    "states_dirs": [str(scratch / "states")],
                    "autoload_dynamic_modules": False,
                    "disable_grains": [p.stem for p in package.glob("grains/*")],
                    "enable_fqdns_grains": False,
                    "disable_states": [
                        p.stem for p in package.glob("states/*") if p.stem != "test"
                    ],
                    "whitelist_modules": CALLABLE,
                }
            )
        )
        done = subprocess.run(
            [
                venv / "bin/salt-call",
                "--local",
                "--config-dir",
                scratch,
                "--out",
                "json",
                *(["state.highstate"] if sls == "top" else ["state.sls", sls]),
            ],
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
            env={
                "PATH": os.environ["PATH"],
                "HOME": str(scratch),
                "LC_ALL": "C.UTF-8",
                "CONFORM_ASSUME": json.dumps(args.assume),
            },
        )
    if os.environ.get("CONFORM_VERBOSE"):
        print(f"--- {case.path.name} on {venv.name}\n{done.stdout}{done.stderr}")
    try:
        answer = json.loads(done.stdout)["local"]
    except ValueError:
        sys.exit(f"{case.path}: salt-call gave no answer\n{done.stderr}")
    if isinstance(answer, list):
        return render(
            [], "aborted", " ".join(answer[0].replace(str(scratch), "").split())[:100].strip()
        )
    for result in answer.values():
        if re.search(
            r"State '\w+\.(?!mod_watch)\w+' was not found|An exception occurred",
            str(result["comment"]),
        ):
            sys.exit(
                f"{case.path}: only test and stand-ins for {STAND_INS} can run\n{result['comment']}"
            )
    ordered = sorted(answer.items(), key=lambda item: item[1]["__run_num__"])
    return render([to_event(*item) for item in ordered], "completed")


def release_of(venv: Path) -> str:
    return (
        next(venv.glob("lib/*/site-packages/salt-[0-9]*-info")).name[len("salt-") :].split(".")[0]
    )


def record(cases: list[Case], venvs: list[Path]) -> int:
    for case in cases:
        groups: dict[tuple[str, ...], dict[str, str]] = {}
        for venv in sorted(venvs, key=release_of):
            trace = run_salt(case, venv)
            groups.setdefault(tuple(comparable(trace)), {})[release_of(venv)] = trace
        case.expected = {",".join(same): same[max(same)] for same in groups.values()}
        case.write()
        print(case.path.name, *case.expected, flush=True)
    return 0


def run_flushline(case: Case, binary: Path, release: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        case.unpack(Path(folder))
        command = [str(binary), "trace", "--format", "json", "--salt-version", release, *case.args]
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=20)
        except subprocess.TimeoutExpired:
            return "no answer in 20 s\n"
    try:
        trace = json.loads(done.stdout)
        return render(
            [e for e in trace["events"] if e["kind"] in ("task", "handler")], trace["outcome"]
        )
    except (ValueError, KeyError, TypeError) as error:
        return f"unreadable trace ({error!r}): {done.stderr.strip()[:300]}\n"


def check(cases: list[Case], binary: Path, quiet: bool) -> int:
    passed = failed = 0
    for case in cases:
        if not case.expected:
            sys.exit(f"{case.path}: nothing recorded")
        records = {one: text for span, text in case.expected.items() for one in span.split(",")}
        for release, text in records.items():
            expected, actual = comparable(text), comparable(run_flushline(case, binary, release))
            if actual == expected:
                passed += 1
                continue
            failed += 1
            if not quiet:
                diff = difflib.unified_diff(expected, actual, "salt", "flushline", lineterm="")
                print(f"\n{case.path.name} on {release}", *diff, sep="\n")
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    verbs = parser.add_subparsers(dest="verb", required=True)
    recording = verbs.add_parser("record")
    recording.add_argument("--venv", type=Path, action="append", required=True)
    recording.add_argument("cases", type=Path, nargs="+")
    checking = verbs.add_parser("check")
    checking.add_argument("--binary", type=Path, required=True)
    checking.add_argument("--quiet", action="store_true")
    checking.add_argument("cases", type=Path, nargs="+")
    args = parser.parse_args()
    if args.verb == "record":
        return record(find(args.cases), [venv.resolve() for venv in args.venv])
    return check(find(args.cases), args.binary.resolve(), args.quiet)


if __name__ == "__main__":
    sys.exit(main())
