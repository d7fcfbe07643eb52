"""Seeded random projects that mix roles, includes, blocks, tags, failures and handler chains."""

from __future__ import annotations

import json
import random
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conform import Case

Yaml = dict[str, Any]

ROLES = ["r1", "r2", "r3"]
NAMES = ["h1", "h2", "h3"]
TOPICS = ["t1", "t2"]
VALUES = ["a", "b", "c"]
NESTED = {"block", "rescue", "always", "pre_tasks", "tasks", "post_tasks", "handlers"}


@dataclass
class Project:
    # "files": path -> content, "hosts": names, "flags": lists of arguments.
    tree: Any

    def case(self) -> Case:
        files = {path: dump(content) for path, content in self.tree["files"].items()}
        files["hosts"] = "".join(f"{host}\n" for host in self.tree["hosts"])
        flags = [word for flag in self.tree["flags"] for word in flag.split(" ", 1)]
        # One fork, so that hosts notify in a fixed order.
        args = shlex.join(["site.yml", "-i", "hosts", "-f", "1", *flags])
        return Case(Path("random"), f"A random project.\nargs: {args}\n", files, {})

    def is_valid(self) -> bool:
        """A missing role is a gap to flushline and an error to Ansible, so it proves nothing."""
        files = self.tree["files"]
        named = re.findall(r'"(r\d|base)"', json.dumps(list(files.values())))
        present = {path.split("/")[1] for path in files if path.startswith("roles/")}
        has_empty_block = '"block": []' in json.dumps(files)
        return (
            not has_empty_block
            and bool(files.get("site.yml") and self.tree["hosts"])
            and present.issuperset(named)
        )


def dump(content: Any, indent: str = "") -> str:
    """YAML with each task on a line of its own, since results are told apart by their lines."""
    if not isinstance(content, list) or not content:
        return indent + json.dumps(content) + "\n"
    text = ""
    for item in content:
        if not NESTED.intersection(item):
            text += f"{indent}- {json.dumps(item)}\n"
            continue
        for index, (key, value) in enumerate(item.items()):
            lead = indent + ("  " if index else "- ")
            nested = key in NESTED and value
            rest = "\n" + dump(value, indent + "    ") if nested else f" {json.dumps(value)}\n"
            text += f"{lead}{key}:{rest}"
    return text


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.files: dict[str, Any] = {}
        self.commands: list[str] = []
        self.hosts = ["n1", "n2", "n3"][: self.random.choice([1, 2, 2, 3])]
        # Each project leans towards a few features, so that they meet each other often.
        self.lean = {
            topic: self.random.choice([0, 1, 2]) for topic in ["fail", "role", "meta", "tag"]
        }

    def chance(self, odds: float, topic: str | None = None) -> bool:
        return self.random.random() < odds * (self.lean[topic] if topic else 1)

    def condition(self) -> Any:
        host, value = self.random.choice(self.hosts), self.random.choice(VALUES)
        options = [f"inventory_hostname == '{host}'", f"inventory_hostname != '{host}'"]
        options += ["done is defined", "done is not defined", f"v | default('a') != '{value}'"]
        return self.random.choice([*options, False])

    def keywords(self, odds: float = 1) -> Yaml:
        keywords: Yaml = {}
        if self.chance(0.25 * odds):
            keywords["when"] = self.condition()
        if self.chance(0.15 * odds, "tag"):
            keywords["tags"] = self.random.choice(["x", "x", "y", "always", "never"])
        if self.chance(0.12 * odds):
            keywords["vars"] = {"v": self.random.choice(VALUES)}
        return keywords

    def inheritable(self, odds: float = 1) -> Yaml:
        """Keywords for a block or an import, which hands them down."""
        notify = {"notify": self.notify()} if self.chance(0.1) else {}
        return self.keywords(odds) | notify | self.failure_keywords("ignore_errors", "run_once")

    def failure_keywords(self, *names: str) -> Yaml:
        return {name: True for name in names if self.chance(0.05, "fail")}

    def notify(self) -> list[str]:
        texts = self.random.sample(NAMES + TOPICS, self.random.choice([1, 1, 2]))
        return [*texts, "base : h1"] if self.chance(0.05) else texts

    def command(self, name: str | None = None) -> Yaml:
        name = name or f"c{len(self.commands)}"
        self.commands.append(name)
        task: Yaml = {"name": name, "command": "x"}
        if self.chance(0.2):
            task["changed_when"] = f"v | default('a') == '{self.random.choice(VALUES)}'"
        if self.chance(0.08):
            task |= {
                "loop": self.random.choice([[], ["a", "b"]]),
                "loop_control": {"loop_var": "v"},
            }
        if self.chance(0.08):
            task["register"] = "done"
        if self.chance(0.04, "fail"):
            task["failed_when"] = self.condition()
        tolerance = ["ignore_errors", "ignore_unreachable", "run_once", "any_errors_fatal"]
        return task | self.failure_keywords(*tolerance)

    def tasks(self, role: int | None, depth: int = 0, most: int = 4) -> list[Yaml]:
        return [self.task(role, depth) for _ in range(self.random.randint(1, most))]

    def task(self, role: int | None, depth: int) -> Yaml:
        later_roles = ROLES[0 if role is None else role + 1 :]
        if depth < 2 and self.chance(0.1 + 0.08 * self.lean["fail"]):
            block: Yaml = {"block": self.tasks(role, depth + 1, 3)}
            for section in ["rescue", "always"]:
                if self.chance(0.5):
                    block[section] = self.tasks(role, depth + 1, 2)
            return block | self.inheritable() | self.failure_keywords("any_errors_fatal")
        if depth < 2 and self.chance(0.1):
            verb = self.random.choice(["import_tasks", "include_tasks"])
            folder = "" if role is None else f"roles/{ROLES[role]}/tasks/"
            name = f"f{len(self.files)}.yml"
            self.files[folder + name] = []
            self.files[folder + name] = self.tasks(role, depth + 1, 3)
            return self.loading(verb, {"file": name})
        if later_roles and self.chance(0.12, "role"):
            verb = self.random.choice(["import_role", "include_role"])
            options: Yaml = {"name": self.random.choice(later_roles)}
            if self.chance(0.2):
                options["allow_duplicates"] = False
            if verb == "include_role" and self.chance(0.2):
                options["public"] = True
            return self.loading(verb, options)
        if self.chance(0.12):
            return {"meta": "flush_handlers"} | self.keywords()
        if self.chance(0.05, "meta"):
            actions = ["end_host", "end_host", "end_play", "end_batch", "clear_host_errors"]
            action = self.random.choice(actions + ["end_role"] * 2 * (role is not None))
            return {"meta": action, "when": self.condition()}
        if self.chance(0.06, "fail"):
            return {
                "fail": None,
                "when": f"inventory_hostname == '{self.random.choice(self.hosts)}'",
            }
        if self.chance(0.12):
            return {
                "set_fact": self.random.choice([{"done": True}, {"v": self.random.choice(VALUES)}])
            }
        return (
            self.command()
            | self.keywords()
            | ({"notify": self.notify()} if self.chance(0.7) else {})
        )

    def loading(self, verb: str, options: Yaml) -> Yaml:
        keywords = self.inheritable if verb.startswith("import") else self.keywords
        task: Yaml = {verb: options} | keywords(1.5)
        if verb.startswith("include") and self.chance(0.2):
            task |= {"loop": ["a", "b"], "loop_control": {"loop_var": "v"}}
        if verb.startswith("include") and self.chance(0.2):
            options["apply"] = self.inheritable(3)
        return task

    def handlers(self, folder: str) -> list[Yaml]:
        handlers = []
        for name in self.random.choices(NAMES, k=self.random.randint(0, 3)):
            handler = self.command(name)
            if self.chance(0.1):
                file = f"f{len(self.files)}.yml"
                self.files[folder + file] = [
                    self.command(),
                    self.command() | {"notify": self.notify()},
                ]
                handler = {"name": name, "include_tasks": file}
            elif self.chance(0.25):
                handler["notify"] = self.notify()
            if self.chance(0.35):
                handler["listen"] = self.random.choice(TOPICS)
            if self.chance(0.1):
                handler = {"block": [handler]}
            elif self.chance(0.1):
                file = f"f{len(self.files)}.yml"
                self.files[folder + file] = [handler]
                handler = {"import_tasks": file}
            handlers.append(handler | ({"when": self.condition()} if self.chance(0.15) else {}))
        return handlers

    def entry(self, roles: list[str]) -> Yaml:
        parameters = {"v": self.random.choice(VALUES)} if self.chance(0.15) else {}
        return {"role": self.random.choice(roles)} | self.keywords() | parameters

    def role(self, index: int) -> None:
        folder = f"roles/{ROLES[index]}/"
        self.files[folder + "tasks/main.yml"] = self.tasks(index, 1, 3)
        self.files[folder + "handlers/main.yml"] = self.handlers(folder + "handlers/")
        meta: Yaml = {"allow_duplicates": True} if self.chance(0.15) else {}
        if index + 1 < len(ROLES) and self.chance(0.25, "role"):
            meta["dependencies"] = [self.entry(ROLES[index + 1 :])]
        if meta:
            self.files[folder + "meta/main.yml"] = meta
        for part in ["defaults", "vars"]:
            if self.chance(0.2):
                self.files[f"{folder}{part}/main.yml"] = {"v": self.random.choice(VALUES)}

    def play(self) -> Yaml:
        listed = [self.entry(ROLES) for _ in range(self.random.randint(0, 1 + self.lean["role"]))]
        play: Yaml = {"hosts": "all", "roles": ["base", *listed], "tasks": self.tasks(None)}
        for section in ["pre_tasks", "post_tasks"]:
            if self.chance(0.25):
                play[section] = self.tasks(None, most=2)
        play["handlers"] = self.handlers("")
        play |= {key: value for key, value in self.keywords().items() if key != "when"}
        if self.chance(0.15):
            play["serial"] = self.random.choice([1, 2])
        if self.chance(0.06, "fail"):
            play["max_fail_percentage"] = self.random.choice([0, 40, 60])
        switches = ["force_handlers", "any_errors_fatal"]
        return play | {name: True for name in switches if self.chance(0.12, "fail")}

    def project(self) -> Project:
        self.files["site.yml"] = []
        # This role answers to every text, so that no notification aborts the run.
        fallbacks = [self.command(name) for name in NAMES]
        fallbacks += [{"command": "x", "listen": topic} for topic in TOPICS]
        self.files["roles/base/handlers/main.yml"] = fallbacks
        for index in range(len(ROLES)):
            self.role(index)
        last = {"hosts": "all", "tasks": [{"debug": None, "tags": "always"}]}
        self.files["site.yml"] = [self.play(), self.play() if self.chance(0.2) else last]
        if self.chance(0.15):
            self.files["first.yml"] = [self.files["site.yml"][0]]
            self.files["site.yml"][0] = {"import_playbook": "first.yml"} | self.keywords(2)
        if self.chance(0.2):
            self.files["group_vars/all.yml"] = {"v": self.random.choice(VALUES)}
        flags = [f"--start-at-task c{self.random.randrange(20)}"] if self.chance(0.06) else []
        for name in self.random.sample(
            self.commands, min(len(self.commands), 2 * self.lean["fail"])
        ):
            outcome = self.random.choice(["failed", "failed", "failed", "unreachable", "ok"])
            flags.append(f"--assume {name}@{self.random.choice(self.hosts)}={outcome}")
        if self.chance(0.4, "tag"):
            flags.append(
                self.random.choice(["--tags x", "--skip-tags x", "--tags x,untagged", "--tags y"])
            )
        return Project({"files": self.files, "hosts": self.hosts, "flags": flags})


def generate(seed: int) -> Project:
    return Generator(seed).project()
