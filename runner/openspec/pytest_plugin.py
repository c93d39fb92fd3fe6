"""Loaded by the project's own pytest, to tell what its report does not: the tests that it collected, and the lines
of test code that each one reached. It uses only the standard library, of any Python that pytest runs on.
"""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from types import FrameType
from typing import Any

_MOST_STACKS = 5000
_TESTS = (str(Path("tests").resolve()) + os.sep, str(Path("tests").absolute()) + os.sep)
_stacks: set[tuple[tuple[str, int], ...]] = set()
_other_tracers: list[Any] = []


def pytest_sessionstart(session: Any) -> None:
    """A batch would miss the limit on coverage that is set for all tests."""
    if coverage := session.config.pluginmanager.getplugin("_cov"):
        coverage.options.cov_fail_under = 0


def pytest_itemcollected(item: Any) -> None:
    item.user_properties.append(("id", json.dumps(item.nodeid)))
    with Path(__file__).with_name("collected").open("a", encoding="utf-8") as file:
        file.write(json.dumps(item.nodeid) + "\n")


def pytest_runtest_call(item: Any) -> None:
    _stacks.clear()
    _other_tracers.append(sys.gettrace())
    sys.settrace(_trace)


def pytest_runtest_teardown(item: Any) -> None:
    if _other_tracers:
        sys.settrace(_other_tracers.pop())
        item.user_properties.append(("stacks", json.dumps(sorted(_stacks))))


def _trace(frame: FrameType, event: str, argument: Any) -> Any:
    if not frame.f_code.co_filename.startswith(_TESTS):
        return None
    if event == "line" and len(_stacks) < _MOST_STACKS:
        stack = []
        caller: FrameType | None = frame
        while caller and not caller.f_code.co_name.startswith("pytest_"):
            if caller.f_code.co_filename.startswith(_TESTS):
                stack.append((caller.f_code.co_filename, caller.f_lineno))
            caller = caller.f_back
        _stacks.add(tuple(stack))
    return _trace
