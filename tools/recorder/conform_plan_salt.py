#!/usr/bin/env python3
"""Record what real Salt changes when it applies one revision over another.

    conform_plan_salt.py --venv DIR [--venv DIR] CASE...    DIR/bin/salt-call, one venv a release

Salt runs masterless. Its `file`, `service` and `cmd` states are real, but a case's paths are moved
into a scratch folder, and the modules that would start a process are stand-ins. tests/README.md
describes the case format.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conform import PLUGINS, Case, comparable, find, write_files
from conform_plan import Files, Unrecordable, revisions, under
from conform_salt import release_of, render, to_event

HOST_PATH = re.compile(r"(?<![\w/.}])/(?=(etc|opt|srv|usr|var)/)")
REAL_STATES = "cmd file service test".split()
REAL_MODULES = (
    "config cp defaults event file grains log match pillar saltutil slsutil state".split()
)
STAND_INS = {"modules": ["cmd", "service"], "states": ["pkg"]}
FILE_STATES = (
    "absent append blockreplace comment copy directory line managed recurse replace serialize symlink"
).split()
# A template can call a module before any state is checked, and these reach past the scratch folder.
UNSAFE = re.compile(
    r"salt(\[['\"]|\.)(cp|event|file|saltutil|state)\.|://(?<!salt://)|\.\./|^#!(?!/)|/_\w+/.*\.py",
    flags=re.M,
)


def options(case: Case) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=str(case.path), allow_abbrev=False)
    parser.add_argument("entry", type=Path)
    parser.add_argument("--salt-root", type=Path, default=Path())
    parser.add_argument("--pillar-root", type=Path, default=Path("no-pillar"))
    parser.add_argument("--pillar", type=json.loads, default={})
    parser.add_argument("--grains", type=json.loads, default={})
    parser.add_argument("--roster", help="a file of the case, in JSON")
    parser.add_argument("--set", action="append", default=[])
    return parser.parse_args(case.args)


def overridden(pillar: dict[str, Any], settings: list[str]) -> dict[str, Any]:
    """The pillar with each `a:b=value`. A value is JSON if it can be."""
    result: dict[str, Any] = json.loads(json.dumps(pillar))
    for setting in settings:
        path, _, text = setting.partition("=")
        *outer, last = path.split(":")
        mapping = result
        for key in outer:
            mapping = mapping.setdefault(key, {})
        try:
            mapping[last] = json.loads(text)
        except ValueError:
            mapping[last] = text
    return result


def event_of(tag: str, result: dict[str, Any]) -> dict[str, str]:
    """Salt files the result of a `mod_watch` under the state's own function."""
    event = to_event(tag, result)
    of_service = re.fullmatch(r"Service (is already )?\w+ed", str(result["comment"]))
    if of_service or (event["function"] == "cmd.wait" and result["changes"]):
        event |= {"kind": "handler", "function": event["function"].split(".")[0] + ".mod_watch"}
    return event


@dataclass
class Minion:
    scratch: Path
    venv: Path
    args: argparse.Namespace

    @property
    def root(self) -> Path:
        return self.scratch / "host"

    def set_up(self, grains: dict[str, Any], files: Files) -> None:
        self.root.mkdir()
        write_files(self.root, files)
        for kind, modules in STAND_INS.items():
            (self.scratch / kind).mkdir()
            for module in modules:
                copy = self.scratch / kind / f"scratch_{module}.py"
                shutil.copy(PLUGINS / "salt_scratch_host.py", copy)
        memory: dict[str, object] = {"running": {}, "enabled": {}, "packages": {}, "log": []}
        (self.scratch / "memory").write_text(json.dumps(memory))
        package, project = (
            next(self.venv.glob("lib/*/site-packages/salt")),
            self.scratch / "project",
        )

        def all_but(kind: str, kept: list[str]) -> list[str]:
            return [path.stem for path in package.glob(f"{kind}/*") if path.stem not in kept]

        config = {
            "id": grains["id"],
            "grains": {"shell": "/bin/false"} | grains,
            "file_client": "local",
            "root_dir": str(self.scratch),
            "file_roots": {"base": [str(project / self.args.salt_root)]},
            "pillar_roots": {"base": [str(project / self.args.pillar_root)]},
            "module_dirs": [str(self.scratch / "modules")],
            "states_dirs": [str(self.scratch / "states")],
            "autoload_dynamic_modules": False,
            "enable_fqdns_grains": False,
            "disable_grains": all_but("grains", []),
            "disable_modules": all_but("modules", REAL_MODULES),
            "disable_states": all_but("states", REAL_STATES),
        }
        (self.scratch / "minion").write_text(json.dumps(config))

    def call(self, *words: str) -> Any:
        done = subprocess.run(
            [self.venv / "bin/salt-call", "--local", "-c", self.scratch, "--out", "json", *words],
            cwd=self.scratch,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
            env={
                "PATH": os.environ["PATH"],
                "HOME": str(self.scratch),
                "LC_ALL": "C.UTF-8",
                "CONFORM_ROOT": str(self.root),
                "CONFORM_MEMORY": str(self.scratch / "memory"),
            },
        )
        if os.environ.get("CONFORM_VERBOSE"):
            print(done.stdout, done.stderr)
        try:
            return json.loads(done.stdout)["local"]
        except ValueError:
            raise Unrecordable(f"salt-call gave no answer\n{done.stderr}") from None

    def apply(self, files: Files, pillar: dict[str, Any]) -> list[dict[str, str]]:
        """The results of one revision, in order."""
        shutil.rmtree(self.scratch / "project", ignore_errors=True)
        shutil.rmtree(self.scratch / "var/cache", ignore_errors=True)
        moved = {name: HOST_PATH.sub(f"{self.root}/", text) for name, text in files.items()}
        write_files(self.scratch / "project", moved)
        entry = self.args.entry.relative_to(self.args.salt_root).with_suffix("")
        sls = ".".join(entry.parts).removesuffix(".init")
        words = [*([] if sls == "top" else [sls]), f"pillar={json.dumps(pillar)}"]
        self.review(self.call(f"state.show_{'lowstate' if sls == 'top' else 'low_sls'}", *words))
        answer = json.loads(self.unmoved(json.dumps(self.call("state.apply", *words))))
        if isinstance(answer, list):
            raise Unrecordable(f"Salt refuses the run: {answer}")
        for result in answer.values():
            if re.search(r"State '.*' was not found|An exception occurred", str(result["comment"])):
                raise Unrecordable(result["comment"])
        ordered = sorted(answer.items(), key=lambda item: item[1]["__run_num__"])
        return [event_of(*item) for item in ordered]

    def review(self, states: list[Any]) -> None:
        """Refuses a `file` state that could write outside the scratch folder."""
        for state in states:
            if not isinstance(state, dict):
                raise Unrecordable(f"Salt refuses the run: {state}")
            if state["state"] == "file":
                paths = [state["name"], state.get("target", state["name"])]
                is_inside = all(Path(it).resolve().is_relative_to(self.root) for it in paths)
                if not is_inside or state["fun"] not in FILE_STATES or "backup" in state:
                    raise Unrecordable(f"'{state['__id__']}' could act on this machine")

    def unmoved(self, text: str) -> str:
        return text.replace(str(self.root), "")

    def snapshot(self) -> dict[str, tuple[str, int]]:
        """The text and the mode of each file. The text of a link is its target."""
        paths = (path for path in self.root.rglob("*") if path.is_symlink() or path.is_file())
        return {
            self.unmoved(str(path)): (
                self.unmoved(str(path.readlink()) if path.is_symlink() else path.read_text()),
                path.lstat().st_mode,
            )
            for path in paths
            if path.suffix != ".bak"
        }

    def service_log(self) -> list[str]:
        return list(json.loads((self.scratch / "memory").read_text())["log"])


def run_minion(case: Case, venv: Path, grains: dict[str, Any]) -> list[str]:
    args, (old, new) = options(case), revisions(case)
    with tempfile.TemporaryDirectory() as name:
        minion = Minion(Path(name).resolve(), venv, args)
        minion.set_up(grains, under(case, f"host/{grains['id']}/"))
        if any(event["status"] == "failed" for event in minion.apply(old, args.pillar)):
            raise Unrecordable(f"the old revision does not deploy on {venv.name}")
        before, logged = minion.snapshot(), len(minion.service_log())
        events = minion.apply(new, overridden(args.pillar, args.set))
        after, services = minion.snapshot(), set(minion.service_log()[logged:])
    changed = (path for path in sorted(before | after) if before.get(path) != after.get(path))
    lines = [
        *render(events, "").splitlines()[:-1],
        *(f"service {action}" for action in sorted(services)),
        *(
            f"file {path} {json.dumps(after[path][0] if path in after else None)}"
            for path in changed
        ),
    ]
    return [f"{grains['id']} {line}\n" for line in lines]


def run_salt(case: Case, venv: Path) -> str:
    if any(UNSAFE.search(f"/{name}\n{text}") for name, text in case.files.items()):
        raise Unrecordable("it uses something that could act on this machine")
    args = options(case)
    roster = json.loads(case.files[args.roster]) if args.roster else {}
    minions = [{"id": name} | it.get("grains", {}) for name, it in sorted(roster.items())]
    minions = minions or [{"id": "minion"} | args.grains]
    return "".join(line for grains in minions for line in run_minion(case, venv, grains))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--venv", type=Path, action="append", required=True)
    parser.add_argument("cases", type=Path, nargs="+")
    args = parser.parse_args()
    for case in find(args.cases):
        groups: dict[tuple[str, ...], dict[str, str]] = {}
        for venv in sorted((it.resolve() for it in args.venv), key=release_of):
            try:
                record = run_salt(case, venv)
            except Unrecordable as why:
                sys.exit(f"{case.path}: {why}")
            groups.setdefault(tuple(comparable(record)), {})[release_of(venv)] = record
        case.expected = {",".join(same): same[max(same)] for same in groups.values()}
        case.write()
        print(case.path.name, *case.expected, flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
