#!/usr/bin/env python3
"""Record how each release of Ansible answers the probes that have no answer yet.

A probe is a small change to a project. A file in tests/probes holds one project and then, under
`-- probes --`, its probes:

    tasks.yml: [{debug: {msg: x}, become: maybe}]
    => 2.11-2.22: ok failed completed

Each `PATH: TEXT` line replaces a file, or adds a line if the probe has named that file before.
`env: KEY=VALUE` sets a variable. The answer lists the status of each result, and then the outcome.
End a new probe with a bare `=>`. CONFORM_VERBOSE=1 shows Ansible's own output.
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
PLUGINS = HERE.parent / "recorder/plugins"
UNANSWERED = "=>"


@dataclass
class Probe:
    files: dict[str, str] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)

    def has_settings(self) -> bool:
        return bool(self.environment) or any(name.endswith(".cfg") for name in self.files)


def unanswered(lines: list[str]) -> dict[int, Probe]:
    """The probes that have no answer, by the index of the line that will hold it."""
    probes, probe = {}, Probe()
    for index, line in enumerate(lines):
        name, _, text = line.partition(": ")
        if line.startswith(UNANSWERED):
            if line == UNANSWERED:
                probes[index] = probe
            probe = Probe()
        elif name == "env":
            key, _, value = text.partition("=")
            probe.environment[key] = value
        elif line and not line.startswith("#"):
            probe.files[name] = probe.files.get(name, "") + text + "\n"
    return probes


def run(venv: Path, scratch: Path, folders: list[Path], environment: dict[str, str]) -> None:
    subprocess.run(
        [venv / "bin/python", HERE / "worker.py", *folders],
        cwd=folders[0],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=None if os.environ.get("CONFORM_VERBOSE") else subprocess.DEVNULL,
        env={
            "PATH": os.environ["PATH"],
            "HOME": str(scratch),
            "LC_ALL": "C.UTF-8",
            "ANSIBLE_CALLBACK_PLUGINS": str(scratch / "recorder"),
            "ANSIBLE_CONNECTION_PLUGINS": str(scratch / "nowhere"),
        }
        | environment,
    )


def answer(folder: Path) -> str:
    events = [json.loads(line) for line in (folder / "log").read_text("utf-8").splitlines()]
    if any("real_module" in event for event in events):
        raise SystemExit(f"a probe runs a module on a host:\n{(folder / 'output').read_text()}")
    outcome = "completed" if any("completed" in event for event in events) else "aborted"
    return " ".join([*(event["status"] for event in events if "status" in event), outcome])


def answers(venv: Path, project: dict[str, str], probes: list[Probe]) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        for plugin in ("recorder", "nowhere"):
            (scratch / plugin).mkdir()
            shutil.copy(PLUGINS / f"{plugin}.py", scratch / plugin)
        folders = [scratch / str(number) for number in range(len(probes))]
        together = []
        for folder, probe in zip(folders, probes, strict=True):
            for file, text in (project | probe.files | {"log": "", "output": ""}).items():
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                (folder / file).write_text(text, "utf-8")
            # Ansible reads its settings when it is loaded, so these need a process of their own.
            if probe.has_settings():
                run(venv, scratch, [folder], probe.environment)
            else:
                together.append(folder)
        if together:
            run(venv, scratch, together, {})
        if os.environ.get("CONFORM_VERBOSE"):
            for folder, probe in zip(folders, probes, strict=True):
                print(f"--- {probe} on {venv.name}\n{(folder / 'output').read_text('utf-8')}")
        return [answer(folder) for folder in folders]


def spans(releases: list[str], found: tuple[str, ...]) -> str:
    parts = []
    for text, group in itertools.groupby(zip(releases, found, strict=True), key=lambda it: it[1]):
        first, *rest = (release for release, _ in group)
        parts.append(f"{'-'.join([first, *rest[-1:]])}: {text}")
    return " | ".join(parts)


def record(path: Path, venvs: list[Path]) -> None:
    head, marker, tail = path.read_text("utf-8").partition("-- probes --\n")
    _, *sections = re.split(r"^-- (.+) --\n", head, flags=re.M)
    project = dict(zip(sections[::2], sections[1::2], strict=True))
    lines = tail.splitlines()
    probes = unanswered(lines)
    by_release = [answers(venv, project, list(probes.values())) for venv in venvs]
    for index, found in zip(probes, zip(*by_release, strict=True), strict=True):
        lines[index] = f"{UNANSWERED} {spans([venv.name for venv in venvs], found)}"
    path.write_text(head + marker + "\n".join(lines) + "\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--venvs", type=Path, required=True, help="one venv for each release")
    parser.add_argument("files", type=Path, nargs="+")
    args = parser.parse_args()
    for path in args.files:
        record(path, sorted(args.venvs.resolve().glob("2.*")))


if __name__ == "__main__":
    main()
