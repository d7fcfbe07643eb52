#!/usr/bin/env python3
"""Write the lists of module names in crates/host/catalogue/generated from Ansible's packages.

catalogue.py --venvs DIR --wheel ansible-12.0.0-py3-none-any.whl
"""

from __future__ import annotations

import argparse
import re
import zipfile
from pathlib import Path

OUTPUT = Path(__file__).resolve().parents[2] / "crates/host/catalogue/generated"
COMMON_COLLECTIONS = """
    ansible.posix ansible.windows community.crypto community.docker community.general
    community.libvirt community.mysql community.postgresql community.rabbitmq community.windows
    containers.podman kubernetes.core
""".split()
# Ansible uses these internally, and no task can name them.
INTERNAL = {"__init__", "async_wrapper", "normal"}


def builtin_names(package: Path) -> set[str]:
    names = {file.stem for file in package.glob("modules/*.py")} - INTERNAL
    return {name.removeprefix("_") for name in names}


def redirected_names(package: Path) -> set[str]:
    routing = (package / "config/ansible_builtin_runtime.yml").read_text("utf-8")
    sections = re.findall(r"^  (?:modules|action):\n((?:(?:    .*| *#.*|)\n)*)", routing, re.M)
    return {name for text in sections for name in re.findall(r"^    (\w+):", text, re.M)}


def lacks_check_mode(source: str) -> bool:
    documented = re.search(r"^ +check_mode:\n(?: +\w+:.*\n)*? +support: (\w+)", source, re.M)
    if documented:
        return documented[1] == "none" and "supports_check_mode=True" not in source
    declared = re.search(r"supports_check_mode\W+(\w+)", source)
    return declared[1] == "False" if declared else "= AnsibleModule(" in source


def without_check_mode(wheel: zipfile.ZipFile) -> list[str]:
    found = []
    files = set(wheel.namelist())
    for file in files:
        parts = re.fullmatch(r"ansible_collections/(\w+)/(\w+)/plugins/modules/(\w+)\.py", file)
        if not parts or f"{parts[1]}.{parts[2]}" not in COMMON_COLLECTIONS:
            continue
        # An action plugin decides for itself, whatever its module declares.
        has_action = file.replace("/modules/", "/action/") in files
        if not has_action and lacks_check_mode(wheel.read(file).decode()):
            found.append(".".join(parts.groups()))
    return found


def write(name: str, lines: list[str]) -> None:
    (OUTPUT / name).write_text("".join(f"{line}\n" for line in sorted(lines)), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--venvs", type=Path, required=True, help="one venv for each release")
    parser.add_argument("--wheel", type=Path, required=True, help="of the `ansible` package")
    args = parser.parse_args()
    first_release: dict[str, str] = {}
    redirected: set[str] = set()
    for venv in sorted(args.venvs.glob("2.*")):
        package = next(venv.glob("lib/*/site-packages/ansible"))
        first_release = dict.fromkeys(builtin_names(package), venv.name) | first_release
        redirected |= redirected_names(package)
    write("builtin.txt", [f"{name} {release}" for name, release in first_release.items()])
    write("redirected.txt", list(redirected - first_release.keys()))
    with zipfile.ZipFile(args.wheel) as wheel:
        write("without_check_mode.txt", without_check_mode(wheel))


if __name__ == "__main__":
    main()
