"""Seeded random projects that manage files, packages and services, each with a few random edits.

Both revisions are one tree, so that shrinking takes a part out of both. An edit is a mapping with
the keys OLD and NEW, and a revision whose key is missing lacks that part.
"""

from __future__ import annotations

import copy
import json
import random
import re
import shlex
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from conform import Case
from conform_plan import REMOVED
from projects import Yaml, dump

OLD, NEW = "(old)", "(new)"
MODULES = "apt blockinfile command copy fail file lineinfile meta replace service stat".split()
MODULES += ["systemd", "template"]
HANDLERS = ["restart app", "reload web"]
# A file that no run has given a mode may have 0644 or 0755 already, so these are left out.
MODES = ["0600", "0640", "0664", 0o600, "u=rw,g=r,o=", "{{ file_mode }}"]
HOST_FILE = "/etc/host.conf"
HOST_TEXT = "# Of the host\nport = 1\n[main]\nlevel = 0\nobsolete\n"

VALUES: dict[str, list[Any]] = {
    "port": [80, 81, "80", 8080],
    "level": ["info", "debug", "warn"],
    "tls": [True, False],
    "sites": [["a"], ["a", "b"], ["b", "a"], ["a", "c"], []],
    "limits": [{"soft": 1, "hard": 2}, {"hard": 2, "soft": 1}, {"soft": 3, "on": [True, None]}],
    "version": ["1.2", "1.3", "2.0"],
    "file_mode": ["0600", "0660"],
    "unused": [1, 2],
}
CONDITIONS = ["tls", "not tls", "port | int > 80", "'b' in sites", "inventory_hostname == 'n1'"]
CONDITIONS += ["level != 'debug'"]

# The spellings in one list are meant to render the same. Ansible is the judge of that.
LINES = [
    ["port = {{ port }}", "port = {{ port | string }}", "{{ 'port = %s' | format(port) }}"],
    ["level = {{ level }}", "{% set it = level %}\nlevel = {{ it }}"],
    ["[main]", "{{ '[main]' }}", "{# The section #}\n[main]"],
    ["[extra]\nport = 7", "{% raw %}[extra]{% endraw %}\n\nport = 7"],
    [
        "{% if tls %}\ntls = on\n{% else %}\ntls = off\n{% endif %}",
        "tls = {{ 'on' if tls else 'off' }}",
        "tls = {{ tls | ternary('on', 'off') }}",
    ],
    [
        "{% if port | int > 80 %}\nhigh\n{% endif %}",
        "  {% if port | int > 80 %}\nhigh\n{% endif %}",
    ],
    [
        "{% for site in sites %}\nsite {{ loop.index }} {{ site }}\n{% endfor %}",
        "{% for site in sites -%}\n  site {{ loop.index0 + 1 }} {{ site }}\n{% endfor %}",
    ],
    [
        "sites = {{ sites | sort | join(',') }};",
        "sites = {% for it in sites | sort %}{{ it }}{{ '' if loop.last else ',' }}{% endfor %};",
    ],
    [
        "{% for key, value in limits | dictsort %}\n{{ key }}: {{ value }}\n{% endfor %}",
        "{% for key in limits | sort %}\n{{ key }}: {{ limits[key] }}\n{% endfor %}",
    ],
    [
        "{% macro pair(key, value=level) %}\n{{ key }} = {{ value }}\n{%- endmacro %}\n"
        "{{ pair('log') }}",
        "{% from 'macros.j2' import entry %}\n{{ entry('log', level) }}",
    ],
    ["{% include 'part.j2' %}", "{% include 'part' ~ '.j2' %}"],
    ["json = {{ limits | to_json }}", "json = {{ limits | to_json(sort_keys=false) }}"],
    ["# JSON\n{{ limits | to_nice_json }}", "# JSON\n{{ limits | to_nice_json(indent=4) }}"],
    ["# YAML\n{{ limits | to_nice_yaml(indent=2) | indent(2) }}", "# YAML\n{{ limits | to_yaml }}"],
    ["{{ level | comment }}", "#\n# {{ level }}\n#"],
    ["peers = {{ groups['all'] | join(' ') }}", "peers = {{ groups.all | join(' ') }}"],
    ["me = {{ inventory_hostname }}", "me =   {{- ' ' ~ inventory_hostname }}"],
    ["extra = {{ extra | default('none') }}", "extra = none"],
]
BROKEN_LINES = ["{{ missing }}", "{% if tls %}", "{{ limits.missing }}", "{% include 'no.j2' %}"]
BROKEN_LINES += ["{% if tls %}{{ missing }}{% endif %}"]


def revision(node: Any, side: str) -> Any:
    """One side of each edit. A list of tasks inside another is a group that moves as one."""
    if isinstance(node, list):
        items = [revision(item, side) for item in node if exists(item, side)]
        return [task for item in items for task in (item if isinstance(item, list) else [item])]
    if is_edit(node):
        return revision(node[side], side)
    if isinstance(node, dict):
        return {key: revision(value, side) for key, value in node.items() if exists(value, side)}
    return node


def is_edit(node: Any) -> bool:
    return isinstance(node, dict) and (OLD in node or NEW in node)


def exists(node: Any, side: str) -> bool:
    return not is_edit(node) or (side in node and exists(node[side], side))


def is_fixed(key: object) -> bool:
    """Whether taking this away would only make the project invalid."""
    name = str(key).removeprefix("ansible.builtin.")
    return name in {*MODULES, OLD, NEW, "hosts", "name", "block", "site.yml", "gather_facts"}


def to_case(tree: Any) -> Case:
    def text(path: str, content: Any) -> str:
        return dump(content) if path.endswith(".yml") else "".join(f"{it}\n" for it in content)

    old, new = (
        {path: text(path, content) for path, content in revision(tree["files"], side).items()}
        for side in (OLD, NEW)
    )
    edited = [path for path in old | new if old.get(path) != new.get(path)]
    files = old | {f"new/{path}": new.get(path, REMOVED) for path in edited}
    if HOST_FILE in json.dumps(tree):
        files |= {f"host/{host}{HOST_FILE}": HOST_TEXT for host in new["hosts"].split()}
    flags = [word for flag in tree["flags"] for word in flag.split(" ", 1)]
    args = shlex.join(["site.yml", "-i", "hosts", *flags])
    return Case(Path("random"), f"A random project.\nargs: {args}\n", files, {})


def is_valid(tree: Any) -> bool:
    """A missing role or source is a gap to flushline, so it proves nothing."""
    for side in (OLD, NEW):
        files = revision(tree["files"], side)
        text = json.dumps(list(files.values()))
        named = re.findall(r'"(r\d|\w+\.j2|\w+\.txt|tree)/?"', text)
        present = {part for path in files for part in path.split("/")}
        if not (files["hosts"] and files["site.yml"] and present.issuperset(named)):
            return False
        if '"block": []' in text:
            return False
    return True


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.files: dict[str, Any] = {}
        self.flags: list[str] = []
        self.task_lists: list[list[Any]] = []
        # For each kind of edit, the edits that the project so far allows.
        self.edits: dict[str, list[Callable[[], None]]] = defaultdict(list)
        self.has_facts = self.chance(0.1)
        self.count = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def fresh(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def may_become(self, kind: str, owner: Any, key: Any, options: list[Any]) -> None:
        """Allows an edit that gives `owner[key]` one of the other options."""

        def edit() -> None:
            old = {OLD: owner[key]} if isinstance(owner, list) or key in owner else {}
            others = [it for it in options if repr(it) != repr(old.get(OLD))]
            owner[key] = old | ({NEW: copy.deepcopy(self.pick(others))} if others else {})

        self.edits[kind].append(edit)

    def may_gain(self, kind: str, items: list[Any], make: Callable[[], Any]) -> None:
        self.edits[kind].append(lambda: items.append({NEW: make()}))

    def varied(self, args: Yaml, **options: list[Any]) -> Yaml:
        """Adds arguments that each have one of their options. `None` leaves one out."""
        for key, values in options.items():
            if (value := self.pick(values)) is not None:
                args[key] = value
            self.may_become("argument", args, key, [it for it in values if it is not None])
        return args

    def with_mode(self, args: Yaml) -> Yaml:
        return self.varied(args, mode=MODES) if self.chance(0.4) else args

    def path(self) -> str:
        """Few enough that tasks sometimes meet on one."""
        return f"/etc/app/{self.pick('abcdef')}.conf"

    def template_file(self) -> str:
        name = self.fresh("t") + ".j2"
        spellings = self.random.sample(LINES, self.random.randint(1, 4))
        lines = self.files[f"templates/{name}"] = [self.pick(it) for it in spellings]
        for index, same in enumerate(spellings):
            self.may_become("refactoring", lines, index, same)
            self.may_become("template line", lines, index, self.pick([[], self.pick(LINES)]))
        if self.has_facts:
            lines.append("host = {{ ansible_facts.hostname }}")
        self.may_gain("template line", lines, lambda: self.pick(self.pick(LINES)))
        self.may_gain("broken template", lines, lambda: self.pick(BROKEN_LINES))
        return name

    def static_file(self, name: str) -> str:
        lines = self.files[f"files/{name}"] = ["[main]", f"port = {self.pick([2, 3])}"]
        self.may_become("static file", lines, 1, ["port = 4", "{{ port }}"])
        return name

    def text_edit(self, path: str) -> Yaml:
        args: Yaml = {"path": path}
        anchor = self.pick(["insertafter", "insertbefore"])
        place = {anchor: [None, r"^\[main\]", "^port", "EOF" if "after" in anchor else "BOF"]}
        kind = self.random.randrange(6)
        if kind < 2:
            key = self.pick(["port", "level", "added"])
            args |= self.pick([{"regexp": f"^{key} ="}, {"search_string": f"{key} ="}, {}])
            lines = [f"{key} = {{{{ {it} }}}}" for it in ("port", "level", "version")]
            self.varied(args, line=lines, firstmatch=[None, None, True], **place)
            return {"lineinfile": args}
        if kind == 2:
            args |= {"regexp": "^(port) = .*$", "backrefs": True}
            return {"lineinfile": self.varied(args, line=[r"\1 = {{ port }}", r"\1 = 9"])}
        if kind == 3:
            args |= self.pick([{"regexp": "^level"}, {"line": "[main]"}, {"regexp": "^obs"}])
            return {"lineinfile": args | {"state": "absent"}}
        if kind == 4:
            blocks = ["allow {{ sites | join(' ') }}", "one\ntwo {{ level }}\n"]
            markers = [None, "; {mark} extra"]
            return {"blockinfile": self.varied(args, block=blocks, marker=markers, **place)}
        args["regexp"] = r"^(port) = \d+$"
        return {"replace": self.varied(args, replace=[r"\1 = {{ port }}", "port = 5"])}

    def whole_file(self) -> list[Yaml]:
        path = self.path()
        args = self.with_mode({"dest": path})
        if self.chance(0.6):
            args["src"] = self.template_file()
            tasks = [{"template": args}]
        elif self.chance(0.5):
            args["src"] = self.static_file(self.fresh("f") + ".txt")
            tasks = [{"copy": args}]
        else:
            texts = [
                "port = {{ port }}\n",
                "[main]\nlevel = {{ level }}",
                "{{ limits | to_json }}\n",
            ]
            texts.append("{{ lookup('template', 'part.j2') }}")
            tasks = [{"copy": self.varied(args, content=texts)}]
        if self.chance(0.15):
            args["force"] = False
        if self.chance(0.35):
            tasks += [self.text_edit(path) for _ in range(self.random.randint(1, 3))]
        if self.chance(0.15):
            second = {"src": path, "dest": self.pick(["/opt/copy", "/opt/"]), "remote_src": True}
            tasks.append({"copy": self.with_mode(second)})
        if self.chance(0.1):
            modes = [*MODES, "u+x", "go-rwx"] if "mode" in args else MODES
            tasks.append({"file": self.varied({"path": path}, mode=modes)})
        if self.chance(0.1):
            tasks.append({"file": {"path": path, "state": "absent"}})
        return tasks

    def kept_file(self) -> list[Yaml]:
        args = {"dest": f"/etc/app/{self.fresh('once')}", "content": "port = {{ port }}\n"}
        return [{"copy": self.varied(args, force=[False, False, True])}]

    def looped_files(self) -> list[Yaml]:
        args = {"dest": "/etc/sites/{{ item }}", "content": "{{ item }} {{ level }}\n"}
        task: Yaml = {"copy": self.with_mode(args), "loop": self.pick(["{{ sites }}", ["a", "d"]])}
        self.may_become("loop item", task, "loop", [["a"], ["d", "a"], ["a", "d", "e"]])
        return [task]

    def folder(self) -> list[Yaml]:
        for name in ("one.txt", "sub/two.txt"):
            self.static_file(f"tree/{name}")
        self.may_become("static file", self.files, "files/tree/three.txt", [["three"]])
        self.may_become("static file", self.files, "files/tree/one.txt", [])
        args = self.varied({"dest": "/srv/www"}, src=["tree", "tree/"])
        tasks: list[Yaml] = [{"copy": self.with_mode(args)}]
        if self.chance(0.4):
            second = {"dest": "/srv/live", "remote_src": True}
            tasks.append({"copy": self.varied(second, src=["/srv/www", "/srv/www/"])})
        if self.chance(0.2):
            tasks.append({"file": {"path": "/srv/www", "state": "absent"}})
        return tasks

    def file_state(self) -> list[Yaml]:
        release = {"path": "/srv/app-{{ version }}", "state": "directory"}
        link = {"src": release["path"], "dest": "/srv/current", "state": "link"}
        if self.chance(0.5):
            inside = {"dest": "/srv/current/conf", "content": "{{ level }}\n"}
            build = {"cmd": "build", "creates": "/srv/current/built"}
            uses: list[Yaml] = [{"copy": inside}, {"command": build}]
            return [{"file": release}, {"file": link}, *uses[self.random.randrange(3) :]]
        state = self.pick(["directory", "touch"])
        args = {"path": f"/var/{self.fresh('p')}", "state": state}
        self.may_become("argument", args, "state", ["absent"])
        if state == "touch" and self.chance(0.5):
            args |= {"access_time": "preserve", "modification_time": "preserve"}
        return [{"file": self.varied(args, mode=[None, "0700", "0750"])}]

    def host_edits(self) -> list[Yaml]:
        return [self.text_edit(HOST_FILE) for _ in range(self.pick([1, 1, 2, 3]))]

    def gated_install(self) -> list[Yaml]:
        result, path = self.fresh("found"), "/opt/tool-{{ version }}"
        unpack: Yaml = {"command": {"cmd": "install", "creates": path}}
        install = self.pick([unpack, {"file": {"path": path, "state": "directory"}}])
        look = {"stat": {"path": path}, "register": result}
        return [look, install | {"when": [f"not {result}.stat.exists"]}]

    def software(self) -> list[Yaml]:
        if self.chance(0.5):
            spellings: list[Any] = ["web", ["web", "db"], "db,web"]
            names = self.pick([["app={{ version }}", "app=1.2"], spellings])
            return [{"apt": self.varied({}, name=names, state=[None, "present", "absent"])}]
        states = ["started", "started", "stopped", "restarted"]
        args = self.varied({"name": self.pick(["app", "web"])}, state=states)
        module = self.pick(["service", "systemd"])
        return [{module: self.varied(args, enabled=[None, True, False])}]

    def command(self) -> list[Yaml]:
        args = self.varied({"cmd": "build"}, creates=[None, "/opt/built", "/opt/built-{{ port }}"])
        return [self.varied({"command": args}, changed_when=[None, None, False, "tls"])]

    def group(self) -> list[Yaml]:
        """Tasks that need each other, and so have the same conditions and tags."""
        makers = [self.whole_file] * 5 + [self.software] * 2 + [self.kept_file, self.looped_files]
        makers += [self.folder, self.file_state, self.host_edits, self.gated_install, self.command]
        tasks = self.pick(makers)()
        for task in tasks:
            if self.chance(0.5):
                task["notify"] = self.pick(HANDLERS)
        if self.chance(0.2):
            result = tasks[-1]["register"] = self.fresh("result")
            gate = self.pick([f"{result} is changed", f"not {result}.changed"])
            tasks.append({"service": {"name": "worker", "state": "restarted"}, "when": [gate]})
        for index, task in enumerate(tasks):
            self.may_respell(tasks, index, task)
        if self.chance(0.6):
            return tasks
        block = self.varied({"block": tasks}, tags=[None, "one", "two"])
        if self.chance(0.6):
            block["when"] = self.pick(CONDITIONS)
        self.may_become("condition", block, "when", CONDITIONS)
        if self.chance(0.15):
            block |= {"delegate_to": "n1", "run_once": True}
        if self.chance(0.3):
            block["rescue"] = [{"copy": {"dest": "/etc/rescued", "content": "{{ level }}\n"}}]
        return [block]

    def may_respell(self, tasks: list[Any], index: int, task: Yaml) -> None:
        def respell() -> None:
            full = {"ansible.builtin." * (key in MODULES) + key: task[key] for key in task}
            tasks[index] = {OLD: task, NEW: {"name": "Respelt"} | full}

        self.edits["task respelt"].append(respell)

    def task_list(self, size: int) -> list[Any]:
        groups: list[Any] = [self.group() for _ in range(size)]
        if self.chance(0.2):
            groups.insert(self.random.randint(1, size), {"meta": "flush_handlers"})
        self.task_lists.append(groups)
        self.edits["task added"].append(lambda: self.insert(self.group()))
        self.edits["task removed"].append(lambda: self.take(groups))
        self.edits["task moved"].append(lambda: self.insert(self.take(groups)))
        return groups

    def take(self, groups: list[Any]) -> Any:
        index = self.random.randrange(len(groups))
        taken, groups[index] = groups[index], {OLD: groups[index]}
        return copy.deepcopy(taken)

    def insert(self, group: Any) -> None:
        groups = self.pick(self.task_lists)
        groups.insert(self.random.randint(0, len(groups)), {NEW: group})

    def variables(self) -> None:
        defaults = {name: copy.deepcopy(self.pick(VALUES[name])) for name in VALUES}
        overridden = self.random.sample(list(VALUES), 2)
        group = {name: copy.deepcopy(self.pick(VALUES[name])) for name in overridden}
        self.files |= {"roles/r1/defaults/main.yml": defaults, "group_vars/all.yml": group}
        text = json.dumps(list(self.files.values())[:-2])
        for name in (it for it in VALUES if it in text or it == "unused"):
            self.may_become("variable", defaults, name, VALUES[name])
            self.may_become("variable", group, name, VALUES[name])
            setting = "--set " + json.dumps({name: self.pick(VALUES[name])})
            self.edits["--set"].append(partial(self.flags.append, setting))

    def project(self) -> Any:
        roles = ["r1", "r2"][: self.pick([1, 1, 2])]
        for role in roles:
            self.files[f"roles/{role}/tasks/main.yml"] = self.task_list(4 - len(roles))
        self.files["roles/r1/handlers/main.yml"] = [
            {"name": "restart app", "service": {"name": "app", "state": "restarted"}},
            {"name": "reload web", "systemd": {"name": "web", "state": "reloaded"}},
        ]
        if self.chance(0.3):
            stamp = {"dest": "/etc/stamp", "content": "{{ port }} {{ level }}\n"}
            listener = {"copy": stamp, "listen": "restart app", "notify": "reload web"}
            self.files["roles/r1/handlers/main.yml"].insert(0, listener)
        part = self.files["templates/part.j2"] = ["part {{ version }}"]
        self.may_become("template line", part, 0, ["part {{ port }}"])
        self.files["templates/macros.j2"] = [
            "{% macro entry(a, b) %}{{ a }} = {{ b }}{% endmacro %}"
        ]
        hosts = self.files["hosts"] = ["n1", "n2"][: self.pick([1, 1, 2])]
        play: Yaml = {"hosts": "all", "gather_facts": self.has_facts, "roles": roles, "tasks": []}
        self.files["site.yml"] = [play | ({"serial": 1} if hosts[1:] and self.chance(0.5) else {})]
        self.variables()
        if self.chance(0.15):
            self.flags.append(self.pick(["--tags one", "--skip-tags one", "--limit n1"]))
        if not hosts[1:]:
            self.may_gain("new host", hosts, lambda: "n2")
        kinds = [*self.edits, "variable", "variable", "argument"]
        for kind in self.random.sample(kinds, self.random.randint(2, 4)):
            if self.edits[kind]:
                self.edits[kind].pop(self.random.randrange(len(self.edits[kind])))()
        # No two places may share a part, or shrinking one would shrink the other.
        return json.loads(json.dumps({"files": self.files, "flags": self.flags}))


def generate(seed: int) -> Any:
    return Generator(seed).project()
