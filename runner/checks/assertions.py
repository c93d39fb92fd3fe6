"""The named assertions: short forms of what people claim most often. `expect` is the general one."""

import json
from typing import Any, ClassVar, Literal

from pydantic import JsonValue

from runner.checks.assertion import Assertion
from runner.checks.data import Data
from runner.checks.matcher import as_number
from runner.checks.outcome import StepFailed
from runner.checks.source import Source
from runner.checks.sources.attribute import Attribute
from runner.checks.sources.count import Count
from runner.checks.sources.style import Style
from runner.checks.sources.text import Text
from runner.checks.sources.value import Value
from runner.checks.step import Medium
from runner.checks.target import Target
from runner.checks.values import Expect


class Comparison(Data):
    """What a text must be like. All given fields must hold. `contains` is about whole words."""

    equals: str | None = None
    contains: str | None = None
    lacks: str | None = None
    matches: str | None = None
    """A regular expression."""
    json_subset: JsonValue = None
    """The text is JSON. Objects may have more keys than these."""

    @property
    def is_absence(self) -> bool:
        """An empty text would satisfy it."""
        return not (self.equals or self.contains or self.matches or self.json_subset is not None)

    def __str__(self) -> str:
        parts = [
            None if self.equals is None else f'is "{self.equals}"' if self.equals else "is empty",
            None if self.contains is None else f'contains "{self.contains}"',
            None if self.lacks is None else f'does not contain "{self.lacks}"',
            None if self.matches is None else f"matches `{self.matches}`",
            None if self.json_subset is None else f"includes `{json.dumps(self.json_subset, ensure_ascii=False)}`",
        ]
        return " and ".join(part for part in parts if part)


class _OfCommand(Assertion):
    medium: ClassVar[Medium] = "command"
    lasting = False


class ExpectExit(_OfCommand):
    """`success` is status 0, and all that the tool's kind implies: tests ran, no file was rewritten, no HTTP error."""

    do: Literal["expect_exit"] = "expect_exit"
    outcome: Literal["success", "failure", "no_match"] | int = "success"

    def describe(self) -> str:
        words = {"success": "succeeds", "failure": "fails", "no_match": "finds nothing"}
        return "the command " + (f"exits with {self.outcome}" if isinstance(self.outcome, int) else words[self.outcome])


class ExpectOutput(_OfCommand):
    """What the last command printed; `output` is both streams."""

    do: Literal["expect_output"] = "expect_output"
    text: Comparison
    stream: Literal["output", "stdout", "stderr"] = "output"

    @property
    def is_absence(self) -> bool:
        return self.text.is_absence

    def describe(self) -> str:
        return f"its {self.stream} {self.text}"


class ExpectTests(_OfCommand):
    """The test runner's own report is complete, with at least `passed` tests, and at most the other figures."""

    do: Literal["expect_tests"] = "expect_tests"
    passed: int = 1
    failed: int = 0
    skipped: int | None = None
    warnings: int | None = None

    def describe(self) -> str:
        limits = [f"{self.failed} failed"]
        limits += [] if self.skipped is None else [f"{self.skipped} were skipped"]
        limits += [] if self.warnings is None else [f"there were {self.warnings} warnings"]
        return f"at least {self.passed} of its tests passed, and {' and '.join(limits)}"


class ExpectClean(_OfCommand):
    """The command left the files as they were; with `no_warnings`, it also reported no warning."""

    do: Literal["expect_clean"] = "expect_clean"
    no_warnings: bool = False

    def describe(self) -> str:
        return "it changes no file" + (" and reports no warning" if self.no_warnings else "")


class ExpectResponse(_OfCommand):
    """About the last `request`, or the last `curl` that was run."""

    do: Literal["expect_response"] = "expect_response"
    status: int | None = None
    header: str = ""
    """With it, the header must be present, and `text` is about its value instead of the body."""
    text: Comparison | None = None
    is_json: bool = False
    """Its body is strict JSON, and its content type says so."""
    redirects_to: str = ""
    """It is a redirect to this route of the app, or to this URL."""

    @property
    def is_absence(self) -> bool:
        return self.text is not None and self.text.is_absence

    def describe(self) -> str:
        part = f"its {self.header} header" if self.header else "its body"
        parts = [
            f"the response is {self.status}" if self.status else "",
            "the response is JSON" if self.is_json else "",
            f"it redirects to {self.redirects_to}" if self.redirects_to else "",
            f"{part} {self.text or 'is set'}" if self.text or self.header else "",
        ]
        return " and ".join(filter(None, parts)) or "the response is no error"


class ExpectFile(Assertion):
    """A file of the checkout exists, does not exist, or has such a text."""

    medium: ClassVar[Medium] = "command"
    do: Literal["expect_file"] = "expect_file"
    path: str
    exists: bool = True
    text: Comparison | None = None
    written: bool = False
    """The last command or request wrote it. One that was left from before does not count."""

    @property
    def lasting(self) -> bool:  # type: ignore[override]
        return not self.written

    @property
    def is_absence(self) -> bool:
        return not self.exists or (self.text is not None and self.text.is_absence)

    def describe(self) -> str:
        if self.written:
            return f"it wrote {self.path}" + (f", which {self.text}" if self.text else "")
        return f"{self.path} {self.text or ('exists' if self.exists else 'does not exist')}"


CiTask = Literal["test", "unit", "integration", "e2e", "lint", "typecheck", "build", "format", "docs"]


class ExpectCi(Assertion):
    """The named checks, or all checks, succeeded on the tested commit."""

    medium: ClassVar[Medium] = "ci"
    lasting = False
    do: Literal["expect_ci"] = "expect_ci"
    names: tuple[str, ...] = ()
    tasks: tuple[CiTask, ...] = ()
    """For each, a check that does it, by its name or its steps, ran and succeeded."""
    platforms: tuple[str, ...] = ()
    """Systems, versions or other values of a matrix. Each must be in the name of a check that succeeded."""
    every_leg: bool = False
    """No job of a matrix, for a platform or with tests was skipped."""

    def describe(self) -> str:
        where = ", ".join([*self.platforms, *["on every platform"] * self.every_leg])
        checks = ", ".join([*self.names, *(f"the {task} checks" for task in self.tasks)]) or "all other checks"
        return f"{checks} succeeded on this commit" + (f" ({where})" if where else "")


class ExpectScenario(Assertion):
    """Every step of the scenario file passes."""

    medium: ClassVar[Medium] = "scenario"
    lasting = False
    do: Literal["expect_scenario"] = "expect_scenario"
    path: str

    def describe(self) -> str:
        return f"every step of the scenario {self.path} passes"


class ExpectText(Assertion):
    """A person can see the text as whole words, or no trace of it, on the page or inside an element.

    What the Check itself typed into a field is not seen. A text in lower case matches any case.
    """

    do: Literal["expect_text"] = "expect_text"
    text: str
    shown: bool = True
    within: Target | None = None

    @property
    def is_absence(self) -> bool:
        return not self.shown

    def describe(self) -> str:
        return f'{self.within or "the page"} {"shows" if self.shown else "does not show"} "{self.text}"'


class ExpectElement(Assertion):
    """The element is in that state. `hidden` includes absent."""

    do: Literal["expect_element"] = "expect_element"
    target: Target
    state: Literal[
        "visible", "hidden", "enabled", "disabled", "checked", "unchecked", "focused", "invalid", "in the viewport"
    ] = "visible"

    @property
    def is_absence(self) -> bool:
        return self.state == "hidden"

    def describe(self) -> str:
        return f"{self.target} is {self.state}"


class ExpectProperty(Assertion):
    """An element's visible text, its value, or the attribute or computed style that `name` gives."""

    do: Literal["expect_property"] = "expect_property"
    target: Target
    of: Literal["text", "value", "attribute", "style"]
    name: str = ""
    text: Comparison

    @property
    def is_absence(self) -> bool:
        return self.text.is_absence

    def describe(self) -> str:
        return f"the {f'{self.name} ' if self.name else ''}{self.of} of {self.target} {self.text}"


class Relative(Assertion):
    """Short for a `read` before the last action and an assertion against what it kept."""

    needs_same_page: ClassVar[bool] = False
    """The earlier value counts only if it was read on the page where the assertion is evaluated."""

    @property
    def earlier(self) -> Source | None:
        """What to read; None if this step is not relative after all."""
        raise NotImplementedError

    @property
    def moves(self) -> bool:
        """Whether it is false of a value that stays as it was."""
        return True

    def against(self, earlier: JsonValue) -> "Expect | ExpectCount":
        raise NotImplementedError


class ExpectShift(Relative):
    """An element's text, value, attribute or style against what it was before the last action.

    `increases` and `decreases` are about the first number in it.
    """

    do: Literal["expect_shift"] = "expect_shift"
    target: Target
    how: Literal["differs", "increases", "decreases"]
    of: Literal["text", "value", "attribute", "style"] = "text"
    name: str = ""

    @property
    def earlier(self) -> Source:
        sources: dict[str, type[Source]] = {"text": Text, "value": Value, "attribute": Attribute, "style": Style}
        fields: dict[str, Any] = {"target": self.target}
        fields |= {"name": self.name} if self.of in ("attribute", "style") else {}
        fields |= {"all": True} if self.how == "differs" else {"take": "number"}
        return sources[self.of](**fields)

    def against(self, earlier: JsonValue) -> Expect:
        matcher = {"differs": "differs", "increases": "greater", "decreases": "less"}[self.how]
        shared = self.model_dump(include=set(Assertion.model_fields))
        return Expect(value=self.earlier, matcher=matcher, expected=earlier, **shared)

    def describe(self) -> str:
        about = f"the {f'{self.name} ' if self.name else ''}{self.of} of {self.target}"
        return f"{about} changes" if self.how == "differs" else f"the number in {about} {self.how}"


class ExpectCount(Relative):
    """How many visible elements match. `more` and `fewer` are relative to the count before the last action."""

    needs_same_page = True
    do: Literal["expect_count"] = "expect_count"
    target: Target
    count: int
    how: Literal["exactly", "at least", "at most", "more", "fewer"] = "exactly"

    @property
    def is_absence(self) -> bool:
        return self.how == "at most" or (self.how == "exactly" and self.count == 0)

    @property
    def earlier(self) -> Source | None:
        return Count(target=self.target) if self.how in ("more", "fewer") else None

    @property
    def moves(self) -> bool:
        return self.count != 0

    def against(self, earlier: JsonValue) -> "ExpectCount":
        count = int(as_number(earlier)) + (self.count if self.how == "more" else -self.count)
        if count < 0:
            raise StepFailed("unproven", f"there were only {earlier} of {self.target}")
        return self.replace(count=count, how="exactly")

    def describe(self) -> str:
        amount = f"{self.count} {self.how}" if self.how in ("more", "fewer") else f"{self.how} {self.count}"
        return f"there are {amount} of {self.target}"


class ExpectOrder(Assertion):
    """The visible matches of the target show `texts` in this order, with any others between; or are sorted."""

    do: Literal["expect_order"] = "expect_order"
    target: Target
    texts: tuple[str, ...] = ()
    sorted: Literal["ascending", "descending", ""] = ""

    def describe(self) -> str:
        return f"the matches of {self.target} are in {self.sorted or 'this'} order" + (
            ": " + ", ".join(f'"{text}"' for text in self.texts) if self.texts else ""
        )


class ExpectPage(Assertion):
    """The page's title, its URL (path, query and fragment), or the storage entry or cookie that `key` gives."""

    do: Literal["expect_page"] = "expect_page"
    of: Literal["url", "title", "localStorage", "sessionStorage", "cookie"]
    key: str = ""
    text: Comparison

    @property
    def is_absence(self) -> bool:
        return self.text.is_absence

    def describe(self) -> str:
        return f"the {self.of}{f' {self.key}' if self.key else ''} {self.text}"


class ExpectLoaded(Assertion):
    """The page answered well, shows content, ended its requests and logged no error."""

    do: Literal["expect_loaded"] = "expect_loaded"

    def describe(self) -> str:
        return "the page loads with content and without errors"


class ExpectFits(Assertion):
    """The page does not scroll sideways; or the target neither overflows nor leaves the viewport's width."""

    do: Literal["expect_fits"] = "expect_fits"
    target: Target | None = None

    @property
    def is_absence(self) -> bool:
        return True

    def describe(self) -> str:
        return f"{self.target or 'the page'} does not overflow"


class ExpectEvent(Assertion):
    """Since the last action began, something happened, or did not.

    `name` is about a request's "METHOD /path?query", a download's file name, a dialog's or console line's message,
    or a new tab's URL. `content` is about a request's body, a downloaded file or the clipboard.
    An expected request with an error `status` does not count as an error of the page.
    """

    lasting = False
    do: Literal["expect_event"] = "expect_event"
    event: Literal["request", "download", "dialog", "new tab", "console line", "clipboard write"]
    happened: bool = True
    name: Comparison | None = None
    content: Comparison | None = None
    status: int | None = None

    @property
    def is_absence(self) -> bool:
        return not self.happened

    def describe(self) -> str:
        traits = [
            f"that {self.name}" if self.name else "",
            f"whose content {self.content}" if self.content else "",
            f"answered with {self.status}" if self.status else "",
        ]
        return " ".join(filter(None, [f"there is {'a' if self.happened else 'no'} {self.event}", *traits]))
