#!/usr/bin/env python3
"""Run trace and check on large inventories in which each host has its own variables.

    hosts.py BINARY [--hosts 5000]

Each project has 200 tasks and misspells a notification on one host. The script fails if a command
does not report that, or takes more than 500 MB.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from timing import measure, write

MAX_MEGABYTES = 500
TASKS = 200
HANDLERS = 10


@dataclass(frozen=True)
class Shape:
    """The path and the condition are those of every twentieth task."""

    keywords: str = ""
    path: str = "a.conf"
    condition: str = "true"
    unit_suffix: str = ""


SHAPES = {
    "host_vars": Shape(),
    "serial: 1": Shape(keywords="  serial: 1\n"),
    "own paths": Shape(path="{{ inventory_hostname }}-{{ server_id }}.conf"),
    "own units": Shape(unit_suffix="@{{ server_id }}"),
    "conditions": Shape(condition="server_id > threshold or inventory_hostname == primary"),
    "all under serial: 1": Shape("  serial: 1\n", "{{ server_id }}.conf", "server_id is odd"),
}


def task(number: int, shape: Shape) -> str:
    own = shape if number % 20 == 0 else Shape()
    return (
        f"    - copy: {{content: x, dest: '/etc/app/part_{number}/{own.path}'}}\n"
        f"      when: {own.condition}\n"
        f"      notify: restart {number % HANDLERS}\n"
    )


def handler(number: int, shape: Shape) -> str:
    unit = f"app{number}{shape.unit_suffix if number == 0 else ''}"
    return f"    - {{name: restart {number}, service: {{name: '{unit}', state: restarted}}}}\n"


def playbook(shape: Shape, hosts: int) -> str:
    tasks = "".join(task(number, shape) for number in range(TASKS))
    typo = f"{{command: x, notify: restart nothing, when: server_id == {hosts - 2}}}"
    handlers = "".join(handler(number, shape) for number in range(HANDLERS))
    return (
        f"- hosts: all\n{shape.keywords}  tasks:\n{tasks}  post_tasks:\n    - {typo}\n"
        f"  handlers:\n{handlers}"
    )


def inventory(hosts: int) -> dict[str, str]:
    own = {
        f"host_vars/web{n}.yml": f"ansible_host: 10.0.{n // 250}.{n % 250}\nserver_id: {n}\n"
        for n in range(hosts)
    }
    shared = "threshold: 20\nprimary: web3\n"
    return own | {"hosts": f"[web]\nweb[0:{hosts - 1}]\n", "group_vars/web.yml": shared}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("binary", type=lambda text: str(Path(text).resolve()))
    parser.add_argument("--hosts", type=int, default=5000)
    args = parser.parse_args()
    faults = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = write(Path(scratch), inventory(args.hosts))
        for name, shape in SHAPES.items():
            write(folder, {"site.yml": playbook(shape, args.hosts)})
            costs = [
                measure([args.binary, command, "site.yml", "-i", "hosts"], folder)
                for command in ["trace", "check"]
            ]
            is_sound = all(
                "restart nothing" in it.output and it.megabytes < MAX_MEGABYTES for it in costs
            )
            faults += not is_sound
            figures = "  ".join(f"{it.cpu_seconds:5.1f} s {it.megabytes:5.0f} MB" for it in costs)
            print(f"{name:20} {figures}  {'ok' if is_sound else 'FAULT'}", flush=True)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
