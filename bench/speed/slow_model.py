"""A plan that only a model can read, when the model, the set-up and the app's start are all slow."""

import re
import time
from dataclasses import dataclass

from bench.speed.contenders import Timing, footprint, pull_request
from tests.agent.drafts import entry, sees, visit
from tests.support.job import plan
from tests.support.model import ScriptedModel, ToolCall, answer, approve, call

CALL, SET_UP, START = 10, 6, 4
"""Seconds."""
_NUMBERS = range(1, 13)
_EXPLORED = range(9, 13)


@dataclass(frozen=True)
class Overlap:
    slow: Timing
    in_turn: Timing
    """A run in which nothing sleeps, and every sleep of the slow run."""
    calls: int
    first_call: float


def run() -> Overlap:
    quick, _ = _run(0, 0, 0)
    slow, calls = _run(CALL, SET_UP, START)
    return Overlap(slow, Timing(quick.seconds + SET_UP + START + CALL * len(calls)), len(calls), calls[0])


def loose_item(number: int) -> str:
    return f"Whoever follows a link to book {number} ends up at the right one"


def reply(request: str) -> ToolCall:
    """A draft settles eight items. Each of the others takes one trial, and then an answer."""
    if "You review checks" in request:
        return approve(request)
    if not (explored := re.search(r"# Now only this item\nItem (\d+):", request)):
        asked = map(int, re.findall(r"(?m)^Item (\d+):", request))
        return answer(items=[_entry(n) | ({"steps": [], "explore": True} if n in _EXPLORED else {}) for n in asked])
    found = _entry(int(explored[1]))
    return answer(items=[found]) if "expect_text: ok" in request else call("try", steps=found["steps"])


def _entry(number: int) -> dict[str, object]:
    return dict(entry(number, loose_item(number), visit(f"/book?number={number}"), sees(f"Book {number}")))


def _run(call_seconds: int, set_up: int, start: int) -> tuple[Timing, list[float]]:
    """Also gives the second at which each call began."""
    calls = []

    def slowly(request: str) -> ToolCall:
        calls.append(time.perf_counter() - began)
        time.sleep(call_seconds)
        return reply(request)

    server = {"command": f"sleep {start} && python3 server.py"}
    opening = pull_request(plan(*map(loose_item, _NUMBERS)), setup=f"sleep {set_up}", server=server)
    with opening as job, ScriptedModel(slowly) as model:
        began = time.perf_counter()
        return footprint(job, *model.options), calls
