"""Ansible callback that turns each host into a folder under $CONFORM_HOSTS.

The file modules are the real ones, with their paths moved into that folder. Packages, services and
commands are stand-ins that remember what they were told. Any other module is refused.

With $CONFORM_UNPACKED, a real module runs in a fork of Ansible's worker. Packing it and starting a
Python for it would take most of a run's time.
"""

from __future__ import annotations

import importlib
import json
import os
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any, NoReturn

from ansible.errors import AnsibleError
from ansible.module_utils import basic
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.action import ActionBase
from ansible.plugins.callback import CallbackBase

Json = dict[str, Any]

REAL = {"blockinfile", "copy", "file", "lineinfile", "replace", "stat"}
FACTS = {
    "ansible_pkg_mgr": "apt",
    "ansible_service_mgr": "systemd",
    "ansible_os_family": "Debian",
    "ansible_processor_vcpus": 4,
    "ansible_default_ipv4": {"address": "192.0.2.10"},
}
HOSTS = Path(os.environ["CONFORM_HOSTS"])
IS_UNPACKED = "CONFORM_UNPACKED" in os.environ
MODULES = {name: importlib.import_module(f"ansible.modules.{name}") for name in REAL if IS_UNPACKED}
execute_packed = ActionBase._execute_module


def log(**event: object) -> None:
    with open(os.environ["CONFORM_LOG"], "a", encoding="utf-8") as out:
        out.write(json.dumps(event) + "\n")


def refuse(reason: str) -> NoReturn:
    log(refused=reason)
    raise AnsibleError(reason)


class Host:
    def __init__(self, name: str) -> None:
        self.name = name
        self.files = HOSTS / name / "files"
        self.memory = HOSTS / name / "state.json"
        if self.files.resolve().parent.parent != HOSTS:
            refuse(f"{name} cannot be the name of a folder")
        self.files.mkdir(parents=True, exist_ok=True)

    def state(self) -> Json:
        return json.loads(self.memory.read_text()) if self.memory.exists() else {}

    def remember(self, key: str, value: object) -> bool:
        """Stores a piece of the host's state, and says whether it was new."""
        state = self.state()
        self.memory.write_text(json.dumps(state | {key: value}))
        return bool(state.get(key, False) != value)

    def inside(self, path: object) -> str:
        """Where a path of the host is. An action may hand back a path that is already moved."""
        written = str(path).removeprefix(str(self.files))
        moved = str(self.files) + os.path.normpath("/" + written.lstrip("/"))
        # The modules expand variables in paths, and follow links.
        if "$" in moved or not Path(moved).resolve().is_relative_to(self.files):
            refuse(f"{path} may lead out of the scratch folder")
        return moved.rstrip("/") + "/" * written.endswith("/")


def package(host: Host, args: Json) -> bool:
    requests = args["name"] if isinstance(args["name"], list) else args["name"].split(",")
    changed = False
    for request in requests:
        name, _, version = request.strip().partition("=")
        key = f"package {name}"
        # As with apt, any version that is installed satisfies a request for none.
        wanted = args.get("state") != "absent" and (version or host.state().get(key) or True)
        changed |= host.remember(key, wanted)
    return changed


def service(host: Host, args: Json) -> bool:
    state, unit = args.get("state"), str(args.get("name")).removesuffix(".service")
    enabled = "enabled" in args and host.remember(f"enabled {unit}", boolean(args["enabled"]))
    running = state is not None and host.remember(f"running {unit}", state != "stopped")
    return enabled or running or state in ("restarted", "reloaded")


def command(host: Host, args: Json) -> bool:
    """Runs nothing, but leaves the file that `creates` names."""
    words = shlex.split(args.get("_raw_params") or args.get("cmd") or "")
    inline = (word.removeprefix("creates=") for word in words if word.startswith("creates="))
    creates = args.get("creates") or next(inline, None)
    if creates is None:
        return True
    made = Path(host.inside(creates))
    if made.exists():
        return False
    made.parent.mkdir(parents=True, exist_ok=True)
    made.touch()
    return True


STAND_INS = {
    "apt": package,
    "command": command,
    "service": service,
    "systemd": service,
    "systemd_service": service,
}


def move_paths(host: Host, module: str, args: Json) -> None:
    state = args.get("state")
    for key in ("dest", "path", "name", "destfile"):
        if args.get(key):
            args[key] = host.inside(args[key])
            # A case need not make the folders that a real host would have.
            if module != "stat" and state != "absent":
                Path(args[key]).parent.mkdir(parents=True, exist_ok=True)
    # Any other source is one that the action has just uploaded.
    if args.get("src") and (module == "file" or boolean(args.get("remote_src") or False)):
        args["src"] = host.inside(args["src"])


def execute_unpacked(action: Any, module: str, args: Json, task_vars: Json, options: Json) -> Json:
    leniency = {key: options[key] for key in options.keys() & {"ignore_unknown_opts"}}
    action._update_module_args(module, args, task_vars, **leniency)
    with tempfile.TemporaryFile("w+") as output:
        if (child := os.fork()) == 0:
            try:
                basic._ANSIBLE_ARGS = json.dumps({"ANSIBLE_MODULE_ARGS": args}).encode()
                basic._ANSIBLE_PROFILE = "legacy"
                sys.stdout = output
                MODULES[module].main()
            finally:
                output.flush()
                os._exit(0)
        os.waitpid(child, 0)
        output.seek(0)
        text = output.read()
    if not text:
        refuse(f"{module} gave no result")
    result: Json = json.loads(text)
    return {key: result[key] for key in result.keys() - {"warnings", "deprecations", "exception"}}


def execute(
    self: Any,
    module_name: str | None = None,
    module_args: Json | None = None,
    task_vars: Any = None,
    **options: Any,
) -> Json:
    module = (module_name or self._task.action).rsplit(".", 1)[-1]
    args = dict(self._task.args if module_args is None else module_args)
    host = Host(str(self._task.delegate_to or task_vars["inventory_hostname"]))
    if module == "setup":
        return {"changed": False, "ansible_facts": FACTS | {"ansible_hostname": host.name}}
    if module in STAND_INS:
        return {"changed": STAND_INS[module](host, args), "rc": 0, "stdout": "", "stderr": ""}
    if module not in REAL or args.get("validate"):
        refuse(f"{module}, or its `validate`, has no stand-in")
    move_paths(host, module, args)
    result: Json = (
        execute_unpacked(self, module, args, task_vars, options)
        if IS_UNPACKED
        else execute_packed(self, module_name, args, task_vars=task_vars, **options)
    )
    if (module == "copy" or args.get("state") == "hard") and "dest" in result:
        written = Path(result["dest"]).resolve()
        for file in [written, *written.rglob("*")]:
            log(whole=[host.name, f"/{file.relative_to(host.files)}"])
    return result


ActionBase._execute_module = execute


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "scratch_host"
    CALLBACK_NEEDS_ENABLED = False

    def v2_playbook_on_stats(self, stats: Any) -> None:
        if stats.failures or stats.dark:
            log(lost=[*stats.failures, *stats.dark])
