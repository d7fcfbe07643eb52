"""Run ansible-playbook in each folder that is named, and load Ansible only once for all of them.

record.py starts this with the Python of one release. Each run is a fork, so no run affects another.
"""

from __future__ import annotations

import importlib
import os
import sys
from pathlib import Path

from ansible.cli.playbook import PlaybookCLI
from ansible.plugins import loader

ARGUMENTS = ["ansible-playbook", "--connection", "nowhere", "-i", "hosts", "site.yml"]
PRELOADED = [
    "ansible_collections.ansible.builtin",
    "ansible.plugins.strategy.linear",
    "ansible.plugins.filter.core",
    "ansible.plugins.test.core",
]


def run_in(folder: Path) -> None:
    os.chdir(folder)
    os.environ["CONFORM_LOG"] = str(folder / "log")
    with (folder / "output").open("w", encoding="utf-8") as output:
        os.dup2(output.fileno(), sys.stdout.fileno())
        os.dup2(output.fileno(), sys.stderr.fileno())
    try:
        PlaybookCLI(ARGUMENTS).run()
    except Exception as error:
        print(f"ERROR! {error}", flush=True)


def main() -> None:
    if hasattr(loader, "init_plugin_loader"):
        loader.init_plugin_loader()
    for module in PRELOADED:
        importlib.import_module(module)
    for folder in sys.argv[1:]:
        if child := os.fork():
            os.waitpid(child, 0)
        else:
            run_in(Path(folder))
            # Exit handlers would delete the temporary folder that all forks share.
            os._exit(0)


if __name__ == "__main__":
    main()
