"""Where `read` and `expect` get values. A new source is a new module here, with a subclass of `Source`."""

import functools
import importlib
import operator
import pkgutil
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from runner.checks.source import Source

SOURCES: list[type[Source]] = [
    value
    for module in (importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__))
    for value in vars(module).values()
    if isinstance(value, type) and issubclass(value, Source) and value.__module__ == module.__name__
]

if TYPE_CHECKING:
    AnySource = Source
else:
    AnySource = Annotated[functools.reduce(operator.or_, SOURCES), Field(discriminator="of")]
