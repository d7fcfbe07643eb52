"""Projects of any size, in the shapes that are likely to scale badly."""

from __future__ import annotations

from collections.abc import Callable
from textwrap import dedent

Project = dict[str, str]


def each(count: int, text: Callable[[int], str]) -> str:
    return "".join(text(number) for number in range(count))


def task(name: int | str, notified: int) -> str:
    return (
        f"    - name: Write {name}\n"
        f"      copy: {{content: x, dest: /etc/app{name}/a.conf}}\n"
        f"      notify: restart {notified}\n"
    )


def handler(number: int) -> str:
    return f"    - name: restart {number}\n      service: {{name: app{number}, state: restarted}}\n"


def site(tasks: str, handlers: str, keywords: str = "") -> Project:
    return {"site.yml": f"- hosts: all\n{keywords}  tasks:\n{tasks}  handlers:\n{handlers}"}


def role(number: int) -> Project:
    return {
        f"roles/r{number}/tasks/main.yml": dedent(
            each(10, lambda n: task(f"{number}_{n}", number))
        ),
        f"roles/r{number}/handlers/main.yml": dedent(handler(number)),
        f"roles/r{number}/defaults/main.yml": each(20, lambda n: f"r{number}_v{n}: {n}\n"),
    }


def all_roles(count: int) -> Project:
    return {name: text for number in range(count) for name, text in role(number).items()}


def playbook_of(numbers: list[int]) -> str:
    return "- hosts: all\n  roles:\n" + "".join(f"    - r{number}\n" for number in numbers)


def tasks(size: int, keywords: str = "") -> Project:
    return site(each(size, lambda n: task(n, n % 10)), each(10, handler), keywords)


def handlers(size: int) -> Project:
    return site(each(size, lambda n: task(n, n)), each(size, handler))


def roles(size: int) -> Project:
    return {"site.yml": playbook_of(list(range(size)))} | all_roles(size)


def playbooks(size: int) -> Project:
    names = ["site.yml", *(f"p{number}.yml" for number in range(1, size))]
    texts = (playbook_of([(first + n) % 50 for n in range(10)]) for first in range(size))
    return dict(zip(names, texts, strict=True)) | all_roles(50)


def never(size: int) -> Project:
    inert = each(size, lambda n: task(n, n % 10) + "      changed_when: false\n")
    return site(inert, each(10, handler))


def typos(size: int) -> Project:
    misspelt = each(size, lambda n: task(n, n).replace("notify: r", "notify: R"))
    return site(misspelt, each(size, handler))


def missing(size: int) -> Project:
    def line(number: int) -> str:
        notify = "      notify: restart sshd\n" if number == 0 else ""
        edit = f"lineinfile: {{path: /etc/ssh/sshd_config, line: l{number}}}"
        return f"    - name: Line {number}\n      {edit}\n{notify}"

    restart = "    - name: restart sshd\n      service: {name: sshd, state: restarted}\n"
    return site(each(size + 1, line), restart)


def inventory(size: int) -> Project:
    return {"hosts": "[web]\n" + each(size, lambda n: f"web{n}\n")}


def hosts(size: int) -> Project:
    return tasks(200) | inventory(size)


def hostvars(size: int) -> Project:
    own = {
        f"host_vars/web{n}.yml": f"ansible_host: 10.0.{n // 250}.{n % 250}\nserver_id: {n}\n"
        for n in range(size)
    }
    return hosts(size) | own


def serial(size: int) -> Project:
    return tasks(100, "  serial: 1\n") | inventory(size)


def deep(size: int) -> Project:
    def file(number: int) -> str:
        include = f"- include_tasks: t{number + 1}.yml\n" if number + 1 < size else ""
        return dedent(task(number, 0)) + include

    files = {f"t{number}.yml": file(number) for number in range(size)}
    return site("    - include_tasks: t0.yml\n", handler(0)) | files


def conds(size: int) -> Project:
    def pair(n: int) -> str:
        condition = f"      when: s{n}.stat.exists and ansible_facts.f{n} == 'x'\n"
        return f"    - stat: {{path: /a{n}}}\n      register: s{n}\n{task(n, 0)}{condition}"

    return site(each(size, pair), handler(0))


def flushes(size: int) -> Project:
    def pair(n: int) -> str:
        return f"{task(n, n)}      when: ansible_facts.f{n}\n    - meta: flush_handlers\n"

    return site(each(size, pair), each(size, handler))


# Each shape, with the smaller of the two sizes that are compared.
SHAPES: dict[str, tuple[Callable[[int], Project], int]] = {
    "tasks": (tasks, 500),
    "handlers": (handlers, 200),
    "roles": (roles, 50),
    "playbooks": (playbooks, 20),
    "never": (never, 200),
    "typos": (typos, 100),
    "missing": (missing, 200),
    "hosts": (hosts, 80),
    "hostvars": (hostvars, 80),
    "serial": (serial, 80),
    "deep": (deep, 9),
    "conds": (conds, 100),
    "flushes": (flushes, 100),
}
