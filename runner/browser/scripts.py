"""The scripts in js/, which run in every document, and the two ways to call them."""

import functools
import json
from pathlib import Path
from urllib.parse import quote

_FILES = ("activity", "sight", "names", "find", "facts", "describe", "login")
_EXPORTS = (
    "quiet, copiedSince, handles, revealers, similar, read, pageText, sourceText, condition, widths, stored, isShown, "
    "matches, "
    "legibleTexts, toCover, describe, pathTo, loginForm, loginPart, complaints, signInLinks, offersSignIn"
)
_KEY = 'Symbol.for("pr-test-runner")'

CALL = f"([name, ...rest]) => window[{_KEY}][name](...rest)"
CALL_ON_ELEMENT = f"(element, [name, ...rest]) => window[{_KEY}][name](element, ...rest)"

ENGINE_NAME = "ptr"
ENGINE = f"""{{
  queryAll: (root, call) => ({CALL})(JSON.parse(decodeURIComponent(call))),
  query(root, call) {{ return this.queryAll(root, call)[0]; }},
}}"""


@functools.cache
def source() -> str:
    parts = (Path(__file__).with_name("js").joinpath(f"{name}.js").read_text(encoding="utf-8") for name in _FILES)
    once = f"if ({_KEY} in window) return;"  # a new tab keeps its window for its first two documents
    publish = f"Object.defineProperty(window, {_KEY}, {{ value: {{ {_EXPORTS} }} }});"
    return "\n".join(["(() => {", once, *parts, publish, "})()"])


def selector(function: str, *arguments: object) -> str:
    """A Playwright selector for the elements that a function of the library returns."""
    return f"{ENGINE_NAME}={quote(json.dumps([function, *arguments]), safe='')}"
