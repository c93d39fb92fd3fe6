"""The scripts in js/, which run in every document as one library, and the ways to call it."""

import functools
import json
from pathlib import Path
from urllib.parse import quote

_EXPORTS = {
    "activity": "quiet, nextRedraw, hasNewPoll",
    "events": "",
    "sight": "isShown",
    "clip": "",
    "cover": "exposureOf",
    "ink": "",
    "text": "pageText, sourceText",
    "meaning": "contents",
    "names": "",
    "find": "noteComputed, matches, handles, revealers, similar",
    "facts": "read, condition, widths, outline",
    "pointer": "accessTo, answersClick, leaveField, returnToField",
    "marks": "legibleBoxes, markedBoxes",
    "describe": "describe, pathTo",
    "watch": "watch, inspectNow, isOnlyInNavigation",
    "press": "hasEarlierTimerFired, wasUnhandled",
    "scroll": "awaitsScrolling, startScrolling, scrollOn, scrollBack",
    "login": "loginForm, loginPart, besideLogin, complaints, signInLinks, offersSignIn",
}
"""The files, and the functions of each that Python calls."""
_KEY = 'Symbol.for("pr-test-runner")'

BINDING = "__prTestRunnerReport"
CALL = f"([name, ...rest]) => window[{_KEY}][name](...rest)"
CALL_ON_ELEMENT = f"(element, [name, ...rest]) => window[{_KEY}][name](element, ...rest)"

ENGINE_NAME = "ptr"
ENGINE = f"""{{
  queryAll: (root, call) => ({CALL})(JSON.parse(decodeURIComponent(call))),
  query(root, call) {{ return this.queryAll(root, call)[0]; }},
}}"""


@functools.cache
def source() -> str:
    parts = (Path(__file__).with_name("js").joinpath(f"{name}.js").read_text(encoding="utf-8") for name in _EXPORTS)
    once = f"if ({_KEY} in window) return;"  # A new tab keeps its window for its first two documents.
    names = ", ".join(filter(None, _EXPORTS.values()))
    publish = f"Object.defineProperty(window, {_KEY}, {{ value: {{ {names} }} }});"
    return "\n".join(["(() => {", once, f'const BINDING = "{BINDING}";', *parts, publish, "})()"])


def call_source(function: str, *arguments: object) -> str:
    """A script that calls a function of the library."""
    return f"({CALL})({json.dumps([function, *arguments])})"


def selector(function: str, *arguments: object) -> str:
    """A Playwright selector for the elements that a function of the library returns."""
    return f"{ENGINE_NAME}={quote(json.dumps([function, *arguments]), safe='')}"
