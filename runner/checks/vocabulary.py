"""What a Check can say, taken from the classes that define it: for the model's prompt, and for the manual."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args, get_origin

from runner.checks.actions import Action
from runner.checks.assertion import Assertion
from runner.checks.assertions import Comparison
from runner.checks.check import Actor, Check, Claim, Step
from runner.checks.data import Data
from runner.checks.matchers import DESCRIPTIONS
from runner.checks.source import Source
from runner.checks.sources import SOURCES
from runner.checks.step import BaseStep
from runner.checks.target import Target
from runner.docstrings import field_docstring

_SHAPES: dict[type, str] = {Target: "TARGET", Comparison: "TEXT", Actor: "ACTOR", Claim: "CLAIM", Source: "SOURCE"}
_PLAIN: dict[type, str] = {bool: "true|false", int: "number", float: "number"}


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    """Empty for a text. Of several values, the default comes first."""
    required: bool
    description: str

    def __str__(self) -> str:
        return self.name + ("" if self.required else "?") + (f": {self.type}" if self.type else "")


@dataclass(frozen=True)
class Term:
    name: str
    description: str
    fields: tuple[Field, ...] = ()


def vocabulary(*, without: Collection[str] = ()) -> dict[str, list[Term]]:
    """By heading. `without` names steps and fields to leave out."""
    steps: tuple[type[BaseStep], ...] = get_args(get_args(Step)[0])
    shown: set[Field] = set()

    def term(name: str, kind: type[Data], base: type[Data] = Data, *, described: bool = True) -> Term:
        fields = [field for field in _fields(kind, base) if field.name not in without]
        # A field that several kinds inherit is described where it is first shown.
        fields = [replace(field, description="") if field in shown else field for field in fields]
        shown.update(fields)
        return Term(name, _one_line(kind.__doc__) if described else "", tuple(fields))

    def tagged(kinds: Collection[type[Data]], tag: str, base: type[Data]) -> list[Term]:
        terms = (term(kind.model_fields[tag].default, kind, base) for kind in kinds if issubclass(kind, base))
        return [one for one in terms if one.name not in without]

    return {
        "Shared fields": [
            term("the check", Check, described=False),
            term("CLAIM", Claim),
            term("ACTOR", Actor),
            term("any step", BaseStep, described=False),
            term("any assertion", Assertion, BaseStep, described=False),
            term("TARGET", Target),
            term("TEXT", Comparison),
            term("any SOURCE", Source, described=False),
        ],
        "Actions, by `do`": tagged(steps, "do", Action),
        "Assertions, by `do`": tagged(steps, "do", Assertion),
        "Sources, by `of`": tagged(SOURCES, "of", Source),
        "Matchers": [Term(name, _one_line(text)) for name, text in DESCRIPTIONS.items()],
    }


def _fields(kind: type[Data], base: type[Data]) -> list[Field]:
    """Those that it adds to `base`."""
    fields = []
    for name, info in kind.model_fields.items():
        is_tag = name in ("do", "of") and len(get_args(info.annotation)) == 1
        if name not in base.model_fields and not is_tag:
            description = field_docstring(kind, name)
            fields.append(Field(name, _type(info.annotation, info.default), info.is_required(), description))
    return fields


def _type(annotation: Any, default: object = None) -> str:
    arguments = [argument for argument in get_args(annotation) if argument not in (type(None), Ellipsis)]
    origin = get_origin(annotation)
    if origin is Literal:
        values = sorted(arguments, key=lambda value: value != default)
        return "|".join(value or '""' for value in values)
    if annotation is bool:
        return f"{json.dumps(bool(default))}|{json.dumps(not default)}"
    if origin is tuple:
        return f"[{_type(arguments[0]) or 'text'}, …]"
    if origin is dict:
        return f"{{name: {_type(arguments[1]) or 'text'}}}"
    if arguments:
        return "|".join(dict.fromkeys(filter(None, (_type(argument, default) for argument in arguments))))
    if not isinstance(annotation, type):
        return "TARGET" if "Target" in str(annotation) else "JSON" if "JsonValue" in str(annotation) else ""
    if issubclass(annotation, BaseStep):
        return "STEP"
    return next((name for kind, name in (_SHAPES | _PLAIN).items() if issubclass(annotation, kind)), "")


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split())
