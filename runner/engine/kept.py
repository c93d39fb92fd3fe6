"""The values that one execution fills into its steps: `{{fresh}}`, test users' addresses, and what `read` kept."""

import contextlib
import copy
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from runner.checks.check import FRESH, LOGIN_EMAIL
from runner.checks.data import Data
from runner.checks.matcher import as_text
from runner.checks.outcome import StepFailed
from runner.checks.reading import Reading
from runner.checks.sources.kept import Kept
from runner.checks.values import Expect
from runner.config import Login
from runner.workspace import Workspace

_PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")
_CODE_FIELDS = ("command", "script")
# A kept value comes from the app, so it may not become syntax in a shell or a script.
_INERT = re.compile(r"\w[\w.@:/=+,-]*|/[\w./-]*")

AnyData = TypeVar("AnyData", bound=Data)


def login_emails(workspace: Workspace) -> dict[str, str]:
    """By the name of the placeholder. Empty where the job lacks the variable."""
    variables = (workspace.config.login or Login()).email_variables(LOGIN_EMAIL)
    return {name: workspace.environ.get(variable, "").strip() for name, variable in variables.items()}


class Values:
    def __init__(self, emails: Mapping[str, str]) -> None:
        self._emails = emails
        self.fresh = "x" + secrets.token_hex(3)
        self.kept: dict[str, Reading] = {}

    def fill(self, step: AnyData) -> AnyData:
        """Braces around any other name stay as they are: an item may well be about a template."""
        for name in (name for code in _code_in(step) for name in _PLACEHOLDER.findall(code) if name in self.kept):
            if not _INERT.fullmatch(as_text(self.kept[name].value)):
                raise StepFailed("unproven", f"the value kept as `{name}` is not a plain word, so it cannot go in code")
        filled = step.map_text(lambda text: _PLACEHOLDER.sub(self._text_for, text))
        whole = (
            _PLACEHOLDER.fullmatch(step.expected)
            if isinstance(step, Expect) and isinstance(step.expected, str)
            else None
        )
        if not (whole and whole[1] in self.kept):
            return filled
        if not self.kept[whole[1]].complete:
            raise StepFailed("unproven", f"only part of the value kept as `{whole[1]}` was read")
        return filled.replace(expected=self.kept[whole[1]].value)

    def fill_all(self, steps: Iterable[AnyData]) -> list[AnyData]:
        """For looking ahead. A step that cannot be filled is left out, and says why at its turn."""
        filled = []
        for step in steps:
            with contextlib.suppress(StepFailed):
                filled.append(self.fill(step))
        return filled

    def with_kept(self, kept: dict[str, Reading]) -> "Values":
        other = copy.copy(self)
        other.kept = kept
        return other

    def unfill(self, text: str) -> str:
        return text.replace(self.fresh, FRESH)

    def _text_for(self, placeholder: re.Match[str]) -> str:
        if placeholder[0] == FRESH:
            return self.fresh
        if (name := placeholder[1]) in self.kept:
            return as_text(self.kept[name].value)
        if not (self._emails and name.startswith(LOGIN_EMAIL)):
            return placeholder[0]
        if not self._emails.get(name):  # As it stands, it would be absent from any page.
            raise StepFailed("auth", f"no test user's address is set for {placeholder[0]}")
        return self._emails[name]


def names_in(step: Data) -> set[str]:
    """The kept values that a step would use, if there were any of those names."""
    names = set(_PLACEHOLDER.findall(step.model_dump_json()))
    return names | {value.name for _, value in step if isinstance(value, Kept)}


def _code_in(data: Data) -> Iterator[str]:
    for name, value in data:
        if name in _CODE_FIELDS:
            yield value
        elif isinstance(value, Data):
            yield from _code_in(value)
