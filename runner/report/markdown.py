"""Keeps other people's text inert in a comment: it mentions nobody, embeds nothing and breaks no markup."""

import html
import re

_CODE_SPAN = re.compile(r"(?<![`\\])(`{1,3})(?!`)(.{1,2000}?)(?<!`)\1(?!`)")
_MARKUP = re.compile(r"[\\`*\[\]~|$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]|(?<=^\d)[.)]")
_REFERENCE = re.compile(r"@(?=\w)|#(?=\d)")
_WORD_JOINER = "\u2060"


def as_text(text: str, limit: int = 0) -> str:
    """One line. Its code spans stay code; everything else shows as it was typed."""
    line = " ".join(text.split())
    if limit and len(line) > limit:
        line = line[:limit] + "…"
    return "".join(as_code(part) if is_code else _escaped(part) for part, is_code in split_code(line))


def split_code(text: str) -> list[tuple[str, bool]]:
    """The text in parts, each with whether it is a code span."""
    parts, position = [], 0
    for span in _CODE_SPAN.finditer(text):
        parts += [(text[position : span.start()], False), (span[2], True)]
        position = span.end()
    return [*parts, (text[position:], False)]


def as_code(text: str) -> str:
    line = " ".join(text.split())
    ticks = "`" * (_longest_backtick_run(line) + 1)
    padding = " " if "`" in line or not line else ""
    return f"{ticks}{padding}{line}{padding}{ticks}"


def as_fence(text: str, language: str = "") -> str:
    ticks = "`" * max(3, _longest_backtick_run(text) + 1)
    return "\n".join([f"{ticks}{language}", *text.rstrip().splitlines(), ticks])


def as_image(url: str, caption: str, width: int) -> str:
    """Markdown's own images cannot be given a size."""
    words = html.escape(" ".join(caption.split())[:200]).replace("|", "&#124;").replace("`", "&#96;")
    return f'<img src="{html.escape(url)}" width="{width}" alt="{words}">'


def _escaped(text: str) -> str:
    text = _REFERENCE.sub(rf"\g<0>{_WORD_JOINER}", text)
    return _MARKUP.sub(r"\\\g<0>", text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _longest_backtick_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
