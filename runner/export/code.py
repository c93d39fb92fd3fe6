"""Source code in both languages at once. Playwright's JavaScript and Python APIs differ only by rule."""

import json
import re
from dataclasses import dataclass

# A non-character, which marks the name of a variable inside a text.
_MARK = "\ufdd0"
_VARIABLE = re.compile(f"{_MARK}([A-Za-z_][A-Za-z0-9_]*){_MARK}")
# Python's regular expressions have these, and JavaScript's, which Playwright runs for both languages, do not.
_PYTHON_ONLY = re.compile(r"\(\?(?![:=!]|<[=!])|\\[AZz]|[*+?]\+")


class Inexpressible(Exception):
    """A step has no equivalent in a Playwright test. The message says why."""


@dataclass(frozen=True)
class Code:
    js: str
    py: str

    def call(self, method: str, /, *arguments: object, **options: object) -> "Code":
        """`method` and `options` have Python's spelling. Options that are None are left out."""
        return self.then(call(method, *arguments, **options))

    def then(self, member: "Code") -> "Code":
        return Code(f"{self.operand.js}.{member.js}", f"{self.py}.{member.py}")

    @property
    def awaited(self) -> "Code":
        return Code(f"await {self.js}", self.py)

    @property
    def operand(self) -> "Code":
        return Code(f"({self.js})", self.py) if self.js.startswith("await ") else self


def name(identifier: str) -> Code:
    return Code(identifier, identifier)


def call(function: str, /, *arguments: object, **options: object) -> Code:
    given = [literal(argument) for argument in arguments]
    named = {key: literal(value) for key, value in options.items() if value is not None}
    js, py = [one.js for one in given], [one.py for one in given]
    if named:
        js.append("{ " + ", ".join(f"{_camel(key)}: {value.js}" for key, value in named.items()) + " }")
        py += [f"{key}={value.py}" for key, value in named.items()]
    return Code(f"{_camel(function)}({', '.join(js)})", f"{function}({', '.join(py)})")


def form(js: str, py: str, /, *values: object) -> Code:
    """For what differs by more than spelling: a format string for each language."""
    given = [literal(value) for value in values]
    return Code(js.format(*(one.js for one in given)), py.format(*(one.py for one in given)))


def in_page(function: str) -> Code:
    """A JavaScript function for `evaluate`, to which Python passes its source."""
    return Code(function, literal(function).py)


def comment(text: str) -> Code:
    line = "".join(letter if letter.isprintable() else " " for letter in " ".join(text.split()))
    return Code(f"// {line}", f"# {line}")


def placeholder(variable: str) -> str:
    """Stands for the variable in a text that `literal` writes."""
    return f"{_MARK}{variable}{_MARK}"


def has_variable(text: str) -> bool:
    return _VARIABLE.search(text) is not None


def variable_in(value: object) -> str | None:
    """The variable that is the whole of the value, if one is."""
    found = _VARIABLE.fullmatch(value) if isinstance(value, str) else None
    return found[1] if found else None


def regex(source: str, *, ignore_case: bool = False) -> Code:
    if source.startswith("(?i)"):
        source, ignore_case = source.removeprefix("(?i)"), True
    if _PYTHON_ONLY.search(re.sub(r"\\[^AZz]", "x", source)):
        raise Inexpressible("JavaScript has no such regular expression")
    flags = "i" * ignore_case + "m" * bool(re.search(r"(?<![\\\[])[$^]", source))
    py_flags = "".join(f"{' |' if at else ','} re.{flag.upper()}" for at, flag in enumerate(flags))
    text = literal(source)
    if not re.fullmatch(r"[^*\['\"][^\['\"]*", source) or not source.isprintable() or source.endswith("\\"):
        return Code(f"new RegExp({text.js}, '{flags}')", f"re.compile({text.py}{py_flags})")
    escaped = re.sub(r"\\.|/", lambda found: r"\/" if found[0] == "/" else found[0], source)
    return Code(f"/{escaped}/{flags}", f're.compile(r"{source}"{py_flags})')


def escape(text: str) -> str:
    """For a regular expression. `re.escape` also escapes spaces and hyphens, which nobody would."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


def literal(value: object) -> Code:
    match value:
        case Code():
            return value
        case str():
            return _string(value)
        case list() | tuple():
            entries = [literal(entry) for entry in value]
            return Code(f"[{', '.join(one.js for one in entries)}]", f"[{', '.join(one.py for one in entries)}]")
        case dict():
            pairs = [(_key(key), literal(entry)) for key, entry in value.items()]
            js = ", ".join(f"{key.js}: {entry.js}" for key, entry in pairs)
            return Code(f"{{ {js} }}", "{" + ", ".join(f"{key.py}: {entry.py}" for key, entry in pairs) + "}")
        case float() if value.is_integer():
            return literal(int(value))
    return Code(json.dumps(value), repr(value))


def _key(key: str) -> Code:
    text = _string(key)
    is_plain = key.isascii() and key.isidentifier()
    return Code(key if is_plain else f"[{text.js}]" if _VARIABLE.search(key) else text.js, text.py)


def _string(text: str) -> Code:
    words, variables = (parts := _VARIABLE.split(text))[::2], [*parts[1::2], ""]
    if len(words) == 1:
        py_quote = "'" if '"' in text and "'" not in text else '"'
        return Code("'" + _escaped(text, "'") + "'", py_quote + _escaped(text, py_quote) + py_quote)
    js = py = ""
    for before, variable in zip(words, variables, strict=True):
        js += _escaped(before, "`").replace("${", r"\${") + (variable and f"${{{variable}}}")
        py += _escaped(before, '"').replace("{", "{{").replace("}", "}}") + (variable and f"{{{variable}}}")
    return Code(f"`{js}`", f'f"{py}"')


def _escaped(text: str, quote: str) -> str:
    """With only the escapes that both languages have."""
    known = {"\\": "\\\\", quote: f"\\{quote}", "\n": r"\n", "\t": r"\t"}
    return "".join(
        known.get(letter) or (letter if letter.isprintable() or ord(letter) > 0xFFFF else f"\\u{ord(letter):04x}")
        for letter in text
    )


def _camel(snake: str) -> str:
    spelt = re.sub(r"_([a-z])", lambda found: found[1].upper(), snake.rstrip("_"))
    return {"toHaveUrl": "toHaveURL", "toHaveCss": "toHaveCSS"}.get(spelt, spelt)
