"""Loaded by the project's own pytest, to tell what its report does not: the tests that it collected, the lines of
test code that each one reached, and the plain values that it compared. It uses only the standard library, of
any Python that pytest runs on.
"""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from types import BuiltinMethodType, FrameType
from typing import Any

_MOST_STACKS = 5000
_MARGIN = 24
_LONGEST_VALUE = 500
_TESTS = (str(Path("tests").resolve()) + os.sep, str(Path("tests").absolute()) + os.sep)
_RE = vars(re)
_stacks: set[tuple[tuple[str, int], ...]] = set()
_finds: list[tuple[tuple[tuple[str, int], ...], str, str]] = []
_equal: set[tuple[tuple[tuple[str, int], ...], str]] = set()
_all_had_items: dict[tuple[tuple[str, int], ...], bool] = {}
_other_tracers: list[Any] = []

# Assertions that pytest compiled for an earlier run would not call its hooks when they pass.
if _rewrite := sys.modules.get("_pytest.assertion.rewrite"):
    vars(_rewrite)["PYC_TAIL"] = ".with-hooks.pyc"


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
    _finds.clear()
    _equal.clear()
    _all_had_items.clear()
    _other_tracers.append(sys.gettrace())
    sys.settrace(_trace)


def pytest_runtest_teardown(item: Any) -> None:
    if _other_tracers:
        sys.settrace(_other_tracers.pop())
        item.user_properties.append(("stacks", json.dumps(sorted(_stacks))))
        item.user_properties.append(("finds", json.dumps(_finds)))
        item.user_properties.append(("equal", json.dumps(sorted(_equal))))
        item.user_properties.append(("empty", json.dumps([at for at, had in _all_had_items.items() if not had])))


def pytest_assertion_pass() -> None:
    """That a plugin has this hook makes pytest call the next one for assertions that pass too."""
    frame: FrameType | None = sys._getframe()
    while frame and not frame.f_code.co_filename.startswith(_TESTS):
        frame = frame.f_back
    if frame:
        _note_ends(frame)


def pytest_assertrepr_compare(op: str, left: object, right: object) -> None:
    if op == "in":
        _note_find(sys._getframe(), left, right)
    elif op == "==" and {type(left), type(right)} <= {int, float, str} and left == right and len(_equal) < _MOST_STACKS:
        _equal.add((_stack_of(sys._getframe()), repr(left)[:_LONGEST_VALUE]))


def _note_find(frame: FrameType, part: object, whole: object) -> None:
    if isinstance(part, bytes) and isinstance(whole, bytes):
        part, whole = part.decode(errors="replace"), whole.decode(errors="replace")
    if isinstance(part, str) and isinstance(whole, str) and part and part in whole and len(_finds) < _MOST_STACKS:
        places = re.finditer(re.escape(part), whole)
        around = {whole[max(0, each.start() - _MARGIN) : each.end() + _MARGIN] for each in places}
        _finds.append((_stack_of(frame), part, "\n".join(sorted(around))))


def _note_ends(frame: FrameType) -> None:
    """A method of `str` cannot be traced, but pytest keeps each part of an assertion in a variable of the test."""
    parts = [value for name, value in frame.f_locals.items() if name.startswith("@py_assert")]
    for method in parts:
        if isinstance(method, BuiltinMethodType) and method.__name__ in ("startswith", "endswith"):
            for part in parts:
                if type(part) is type(method.__self__) and part is not method.__self__ and method(part):
                    _note_find(frame, part, method.__self__)


def _all(items: Iterable[object]) -> bool:
    """Stands in for `all` in test code, to tell whether it had anything to judge."""
    at = _stack_of(sys._getframe())
    _all_had_items.setdefault(at, False)
    for item in items:
        _all_had_items[at] = True
        if not item:
            return False
    return True


def _trace_match(frame: FrameType, event: str, argument: Any) -> Any:
    if event == "return" and isinstance(argument, re.Match):
        _note_find(frame, argument[0], argument.string)
    return _trace_match


def _trace(frame: FrameType, event: str, argument: Any) -> Any:
    if frame.f_code.co_name == "assertIn":
        _note_find(frame, frame.f_locals.get("member"), frame.f_locals.get("container"))
    if not frame.f_code.co_filename.startswith(_TESTS):
        is_search = frame.f_globals is _RE and frame.f_back and frame.f_back.f_code.co_filename.startswith(_TESTS)
        return _trace_match if is_search else None
    if event == "call":
        frame.f_globals.setdefault("all", _all)
    if event == "line" and len(_stacks) < _MOST_STACKS:
        _stacks.add(_stack_of(frame))
    return _trace


def _stack_of(frame: FrameType) -> tuple[tuple[str, int], ...]:
    """Its lines of test code, up to the hook that called the test."""
    stack: list[tuple[str, int]] = []
    caller: FrameType | None = frame
    while caller and not (stack and caller.f_code.co_name.startswith("pytest_")):
        if caller.f_code.co_filename.startswith(_TESTS):
            stack.append((caller.f_code.co_filename, caller.f_lineno))
        caller = caller.f_back
    return tuple(stack)
