"""What the comparisons on random projects share: keeping Ansible's answers, and shrinking."""

from __future__ import annotations

import copy
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from conform import Case


def remembered(answers: Path, case: Case, release: str, ask: Callable[[], str]) -> str:
    question = repr((case.args, case.files, release)).encode()
    answer = answers / hashlib.sha256(question).hexdigest()
    if not answer.exists():
        answer.write_text(ask(), "utf-8")
    return answer.read_text("utf-8")


def shrink(tree: Any, is_fixed: Callable[[Any], bool], differs: Callable[[Any], bool]) -> Any:
    """Drops one part after another, for as long as the difference stays."""
    tried = 0
    while tried < len(places := list(parts(tree, is_fixed))):
        smaller = copy.deepcopy(tree)
        *path, last = places[tried]
        owner = smaller
        for step in path:
            owner = owner[step]
        del owner[last]
        if differs(smaller):
            tree = smaller
        else:
            tried += 1
    return tree


def parts(
    node: Any, is_fixed: Callable[[Any], bool], path: tuple[Any, ...] = ()
) -> Iterator[tuple[Any, ...]]:
    """The paths of all that can be taken away, larger parts before their own."""
    children = node.items() if isinstance(node, dict) else enumerate(node)
    for key, child in children:
        if path and not is_fixed(key):
            yield (*path, key)
        if isinstance(child, list) or (isinstance(child, dict) and not is_fixed(key)):
            yield from parts(child, is_fixed, (*path, key))
