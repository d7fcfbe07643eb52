"""Ansible action: evaluate each of `recorded_items`, and write the answers to $CONFORM_LOG."""

from __future__ import annotations

import datetime
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from ansible.plugins.action import ActionBase


def as_data(value: object) -> object:
    """What a module would receive for a value that JSON has no type for."""
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(type(value))


class ActionModule(ActionBase):
    def run(self, tmp: object = None, task_vars: Any = None) -> dict[str, object]:
        answers = [self.answer(item, task_vars) for item in task_vars["recorded_items"]]
        with open(os.environ["CONFORM_LOG"], "w", encoding="utf-8") as out:
            json.dump(answers, out)
        return {}

    def answer(self, item: Any, task_vars: Any) -> str:
        try:
            if isinstance(item, Mapping) and "when" in item:
                return json.dumps(self.holds(item["when"], task_vars))
            return json.dumps(self._templar.template(item), default=as_data)
        except Exception:
            return "fails"

    def holds(self, condition: Any, task_vars: Any) -> bool:
        if hasattr(self._templar, "evaluate_conditional"):  # From 2.19.
            return bool(self._templar.evaluate_conditional(condition))
        self._task.when = [condition]
        return bool(self._task.evaluate_conditional(self._templar, task_vars))
