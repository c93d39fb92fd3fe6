"""What the source of a Vitest or Playwright file says: its tests, its functions, and its assertions that can fail.

It is read by brackets, with comments and strings blanked, which serves JavaScript, TypeScript and JSX alike.
"""

import bisect
import re
from collections.abc import Iterator
from dataclasses import dataclass

from runner.openspec.reports import task_in

Span = tuple[int, int]

_NOT_CODE = re.compile(
    r"//[^\n]*|/\*.*?\*/|'(?:\\.|[^'\\\n])*'|\"(?:\\.|[^\"\\\n])*\"|`(?:\\.|[^`\\])*`"
    r"|(?:(?<=[(,=:])|(?<=[(,=:] ))/(?:\\.|\[[^\]\n]*\]|[^/\\\n\[])+/",
    re.DOTALL,
)
_DECLARES = re.compile(r"(?<![\w.$])(?:it|test|describe|suite)((?:\.\w+)*)\s*\(")
_NO_TEST = re.compile(r"\.(?:step|use|extend|before|after|configure|setTimeout|info|slow)")
_FUNCTION = re.compile(
    r"\bfunction\s*\*?\s*(\w+)[^(\n]*\(|\b(\w+)\s*(?::[^=\n]+)?=\s*(?:async\s*)?(?:function\s*)?\("
    r"|^[ \t]*(?:(?:async|static|public|private)\s+)*(?!(?:if|for|while|switch|catch)\b)(\w+)\s*\(",
    re.MULTILINE,
)
_BODY = re.compile(r"\s*(?::[^=;{\n]+)?(?:(=>)\s*\{?|\{)")
_CALL = re.compile(r"(?<![\w$])(?:(expect(?:\.(?:soft|poll|element))?|assert(?:\.\w+)?|[\w$]+)\s*\(|throw\b)")
_MATCHER = re.compile(r"(?:\s*\.\s*(?:not|resolves|rejects))*\s*\.\s*(?:to[A-Z]\w*\s*(\()|to\.|should\b)")
_LITERAL = re.compile(
    r"""[!\s]*(?:true|false|null|undefined|-?[\d.]+|'[^']*'|"[^"]*"|`[^`$]*`|[\[{][\d\s,]*[\]}])\s*"""
)
_WAITS = re.compile(r"waitFor(?:Selector|Function|URL|Response|Request|Event)?")
_LOOP = re.compile(r"\bfor(?:\s+await)?\s*\(|\.\s*(forEach|map)\s*\(")
_COUNTS = re.compile(
    r"\.(?:hasA|a)ssertions\(|\btoHave(?:Length|Count)\(|\b(?:expect|assert).*\.(?:length|size|count)\b"
)
_NOT_EMPTY = r"(?:[1-9]|[\[{]\s*[^\s\]}.])"
_CALLS_BACK_LATER = re.compile(r"\b(?:setTimeout|setInterval|setImmediate|addEventListener|subscribe|on|once)\s*\(")
_AWAITS_CALLBACK = re.compile(r"\bnew Promise\b|\.(?:hasA|a)ssertions\(|Timers|\bwaitFor")
_SHORT_CIRCUITED = re.compile(r"(?:&&|\|\|)[\s(]*(?:await\s+)?(?:expect|assert)\b")
_FAILS = re.compile(r"\b(?:throw|expect|assert)\b")


@dataclass(frozen=True)
class JsTest:
    task: str
    title: str
    """Empty if it is computed."""
    body: Span


@dataclass(frozen=True)
class Call:
    line: int
    name: str
    assertion: str = ""
    """Its code, if it is one."""


class JsTests:
    def __init__(self, source: str) -> None:
        self._source = source
        self._code = _NOT_CODE.sub(lambda found: _blanked(found[0]), source)
        self._breaks = [found.start() for found in re.finditer("\n", source)]
        self._closing: dict[int, int] = {}
        opened: list[int] = []
        for bracket in re.finditer(r"[(){}\[\]]", self._code):
            if bracket[0] in "({[":
                opened.append(bracket.start())
            elif opened:
                self._closing[opened.pop()] = bracket.start()
        self.tests = list(self._tests())
        self.functions = dict(self._functions())
        self.imports: list[str] = re.findall(r"""(?:from|require\()\s*["'](\.[^"']*)["']""", source)
        self.whole: Span = (0, len(source))

    def calls_in(self, body: Span) -> Iterator[Call]:
        """Only those that surely run, and whose failure is not caught."""
        doubtful = [*self._doubtful(body), *self._loops_that_may_not_run(body), *self._callbacks(body)]
        doubtful += [found.span() for found in _SHORT_CIRCUITED.finditer(self._code, *body)]
        doubtful += self._meant_to_throw(body)
        for found in _CALL.finditer(self._code, *body):
            name, start, after = found[1], found.start(), self._end(found.end() - 1) + 1
            line = bisect.bisect_left(self._breaks, start) + 1
            if not name:  # A `throw` is behind a condition by nature, and asserts its opposite.
                yield Call(
                    line,
                    "throw",
                    self._source[max(body[0], start - 200) : start].replace("!==", "==").replace("!=", "=="),
                )
            elif not any(first <= start < last for first, last in doubtful):
                yield Call(line, name, self._assertion(name, start, found.end(), after))

    def _assertion(self, name: str, start: int, inside: int, after: int) -> str:
        subject, end = self._source[inside : after - 1].strip(), after
        if name.partition(".")[0] == "expect" and self._code[start - 1 : start] != ".":
            if not (matcher := _MATCHER.match(self._code, after)):
                return ""
            end = self._end(matcher.start(1)) + 1 if matcher[1] else self._line_end(after)
            wanted = self._source[matcher.end() : end - 1].strip() if matcher[1] else ""
            is_same = ("(" not in subject and subject == wanted) or self._was_just_bound(wanted, subject, start)
            if self._is_constant(subject, start) or is_same or re.search(r"\|\|\s*true$", subject):
                return ""
        elif name.partition(".")[0] in ("assert", "expect"):
            if all(self._is_constant(part.strip(), start) for part in subject.split(",")):
                return ""
        elif not _WAITS.fullmatch(name):
            return ""
        return "" if re.match(r"\s*\.catch\(", self._code[end : end + 80]) else self._source[start:end]

    def _is_constant(self, code: str, at: int) -> bool:
        """A literal, or a `const` that holds one which cannot be changed."""
        declared = rf"\b(const|let|var)\s+{re.escape(code)}\b(?::[^=\n]+)?\s*=([^;\n]*)"
        test = max((each.body[0] for each in self.tests if each.body[0] <= at < each.body[1]), default=at)
        kind, value = (re.findall(declared, self._source[test:at]) or [("", "")])[-1]
        is_bound = kind == "const" and _LITERAL.fullmatch(value) and value.strip()[0] not in "[{"
        return bool(_LITERAL.fullmatch(code) or is_bound)

    def _was_just_bound(self, name: str, code: str, at: int) -> bool:
        """To this code, with nothing in between that could change what the code gives."""
        bound = rf"\b(?:const|let)\s+{re.escape(name)}\s*=\s*{re.escape(code)}[;\s]*\Z"
        return name.isidentifier() and re.search(bound, self._source[max(0, at - 500) : at]) is not None

    def _meant_to_throw(self, body: Span) -> Iterator[Span]:
        """An assertion in `expect(() => …).toThrow()` passes the test by failing."""
        for found in re.compile(r"\bexpect\s*\(").finditer(self._code, *body):
            end = self._end(found.end() - 1) + 1
            is_caught = re.match(r"\s*\.\s*(?:toThrow|rejects)", self._code[end : end + 40])
            if is_caught and re.search(r"\b(?:expect|assert)[.(]", self._code[found.end() : end]):
                yield found.start(), end

    def _doubtful(self, body: Span) -> Iterator[Span]:
        """Branches with no alternative that asserts, `try` blocks that swallow, and all after an early `return`."""
        for found in re.finditer(r"\b(?:(if)\s*\(|(try)\s*\{|return\s*[;\n}])", self._code[: body[1]][body[0] :]):
            at = body[0] + found.end() - 1
            if not (found[1] or found[2]):
                inner = (
                    end
                    for start, end in self._closing.items()
                    if body[0] < start < at < end and self._is_function(start)
                )
                yield at, min(inner, default=body[1])
                continue
            start = self._end(at) + 1 if found[1] else at
            end = self._statement_end(start)
            other = re.compile(r"[\s;]*(?:else\b|catch\s*(?:\([^)]*\))?)").match(self._code, end)
            alternative = self._code[end : self._statement_end(other.end())] if other else ""
            if not _FAILS.search(alternative) and (found[1] or other):
                yield start, end

    def _loops_that_may_not_run(self, body: Span) -> Iterator[Span]:
        """Those over what the product gave, unless the test asserts how much that is."""
        if _COUNTS.search(self._code, *body):
            return
        for found in _LOOP.finditer(self._code, *body):
            opening, closing = found.end() - 1, self._end(found.end() - 1)
            line = self._code.rfind("\n", 0, found.start()) + 1
            over = self._code[line : found.start()] if found[1] else self._code[opening + 1 : closing]
            if not self._is_own_list(re.split(r"\b(?:of|in)\b|<=?", over)[-1].strip("; \t\n")):
                yield opening, closing if found[1] else self._statement_end(closing + 1)

    def _callbacks(self, body: Span) -> Iterator[Span]:
        """Those of timers and events, unless the test waits for one or counts its assertions."""
        if not _AWAITS_CALLBACK.search(self._code, *body):
            for found in _CALLS_BACK_LATER.finditer(self._code, *body):
                yield found.end(), self._end(found.end() - 1)

    def _is_own_list(self, code: str) -> bool:
        """A table or a bound that the test itself wrote down, or a constant."""
        name = re.split(r"[.;)]", re.sub(r"^(?:await |return |Promise\.all\(|Object\.\w+\()*", "", code))[0]
        is_table = name.isidentifier() and re.search(rf"\b{name}(?::[^=\n]+)?\s*=\s*{_NOT_EMPTY}", self._code)
        return bool(is_table or re.match(rf"{_NOT_EMPTY}|\]|[A-Z_]{{2,}}$", name))

    def _is_function(self, brace: int) -> bool:
        return (
            self._code[brace] == "{"
            and re.search(r"(?:=>|function[^{;]*\))\s*$", self._code[max(0, brace - 80) : brace]) is not None
        )

    def _tests(self) -> Iterator[JsTest]:
        groups: list[tuple[int, str]] = []
        for found in _DECLARES.finditer(self._code):
            opening = found.end() - 1
            if self._code[self._end(opening) + 1 :][:1] == "(":  # As in `it.each(rows)("title", …)`.
                opening = self._end(opening) + 1
            quoted = re.compile(r"""\s*(["'`])(.*?)(?<!\\)\1\s*([,)])?""").match(self._source, opening + 1)
            title, end = quoted[2] if quoted else "", self._end(opening)
            groups = [group for group in groups if group[0] > opening]
            if "describe" in found[0] or found[0].startswith("suite"):
                groups.append((end, title))
            elif not _NO_TEST.match(found[1]) and (quoted or not found[1] or "each" in found[1]):
                is_plain = quoted and quoted[3] and not re.search(r"[$%\\]", title)
                task = task_in([title, *(name for _, name in reversed(groups))])
                yield JsTest(task, title if is_plain else "", (opening + 1, end))

    def _functions(self) -> Iterator[tuple[str, Span]]:
        for found in _FUNCTION.finditer(self._code):
            if body := _BODY.match(self._code, self._end(found.end() - 1) + 1):
                start = body.end() - 1 if body[0].endswith("{") else body.end()
                yield found[1] or found[2] or found[3], (start, self._statement_end(start))

    def _end(self, opening: int) -> int:
        return self._closing.get(opening, opening)

    def _line_end(self, at: int) -> int:
        return end if (end := self._code.find("\n", at)) >= 0 else len(self._code)

    def _statement_end(self, at: int) -> int:
        """Of a block, or of a statement that ends with its line."""
        while self._code[at : at + 1].isspace():
            at += 1
        if self._code[at : at + 1] == "{":
            return self._end(at) + 1
        while at < len(self._code) and self._code[at] not in ";\n)}":
            at = self._end(at) + 1
        return at


def _blanked(text: str) -> str:
    return re.sub(r"[^\n]", " " if text.startswith(("//", "/*")) else "_", text)
