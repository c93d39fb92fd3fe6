"""The base of everything that is stored, cached or read from a model."""

from collections.abc import Callable
from typing import Any, Literal, Self, get_origin

from pydantic import BaseModel, ConfigDict


class Data(BaseModel):
    # Validators are built on first use, so that a run with nothing to do starts quickly.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def map_text(self, change: Callable[[str], str]) -> Self:
        """A copy with `change` applied to all free text, at any depth. Fixed vocabulary is left alone."""
        free = (name for name, field in type(self).model_fields.items() if get_origin(field.annotation) is not Literal)
        return self.replace(**{name: _map_text(getattr(self, name), change) for name in free})


def _map_text(value: Any, change: Callable[[str], str]) -> Any:
    match value:
        case str():
            return change(value)
        case Data():
            return value.map_text(change)
        case tuple() | list():
            return type(value)(_map_text(entry, change) for entry in value)
        case dict():
            return {key: _map_text(entry, change) for key, entry in value.items()}
    return value
