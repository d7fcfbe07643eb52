"""Salt modules for a minion that is only a folder: they remember what they were asked to do.

Copied as scratch_<module>.py. `cmd` and `service` are execution modules, which Salt's real states
call. `pkg` is a state module. None of them starts a process.
"""

import json
import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

# Salt puts this into the module as it loads it.
if TYPE_CHECKING:
    __opts__: dict[str, Any] = {}

MODULE = __name__.rpartition("scratch_")[2]
ROOT = Path(os.environ["CONFORM_ROOT"])


def __virtual__() -> str:
    return MODULE


@contextmanager
def _memory() -> Iterator[dict[str, Any]]:
    file = Path(os.environ["CONFORM_MEMORY"])
    memory = json.loads(file.read_text())
    yield memory
    file.write_text(json.dumps(memory))


def _control(verb: str, name: str) -> bool:
    with _memory() as memory:
        memory["running"][name] = verb != "stop"
        memory["log"].append(f"{verb} {name}")
    return True


def _switch(name: str, is_enabled: bool) -> bool:
    with _memory() as memory:
        memory["enabled"][name] = is_enabled
    return True


def _recall(kind: str, name: str) -> bool:
    with _memory() as memory:
        return bool(memory[kind].get(name))


def _retcode(cmd: str, **kwargs: object) -> int:
    words = shlex.split(cmd)
    if words == ["false"]:
        return 1
    if words[:-1] in (["test", "-e"], ["test", "-f"]):
        return int(not Path(words[-1]).exists())
    if words[:-1] == ["mkdir"] and Path(words[-1]).resolve().is_relative_to(ROOT):
        Path(words[-1]).mkdir(parents=True, exist_ok=True)
    if words[:-1] in (["systemctl", "restart"], ["systemctl", "reload"]):
        _control(*words[1:])
    return 0


def _run_all(cmd: str, **kwargs: object) -> dict[str, object]:
    return {"pid": 1, "retcode": _retcode(cmd), "stdout": "", "stderr": ""}


def _packages(name: str, wanted: dict[str, str | None], removes: bool) -> dict[str, object]:
    changes = {}
    with _memory() as memory:
        for package, version in wanted.items():
            old = memory["packages"].get(package, "")
            new = "" if removes else str(version or old or "1")
            if old != new:
                changes[package] = {"old": old, "new": new}
            if not __opts__["test"]:
                memory["packages"][package] = new
    result = None if changes and __opts__["test"] else True
    return {"name": name, "result": result, "changes": changes, "comment": ""}


def _installed(
    name: str, version: str | None = None, pkgs: list[Any] | None = None, **kwargs: object
) -> dict[str, object]:
    wanted: dict[str, str | None] = {}
    for item in pkgs or [{name: version}]:
        wanted |= item if isinstance(item, dict) else {item: None}
    return _packages(name, wanted, removes=False)


FUNCTIONS: dict[str, dict[str, Any]] = {
    "cmd": {"retcode": _retcode, "run_all": _run_all},
    "pkg": {
        "installed": _installed,
        "removed": lambda name, **_: _packages(name, {name: None}, removes=True),
    },
    "service": {
        "available": lambda name: True,
        "status": lambda name, sig=None: _recall("running", name),
        "enabled": lambda name, **_: _recall("enabled", name),
        "disabled": lambda name, **_: not _recall("enabled", name),
        "enable": lambda name, **_: _switch(name, True),
        "disable": lambda name, **_: _switch(name, False),
        "start": lambda name: _control("start", name),
        "stop": lambda name: _control("stop", name),
        "restart": lambda name: _control("restart", name),
        "reload": lambda name: _control("reload", name),
    },
}
globals().update(FUNCTIONS[MODULE])
