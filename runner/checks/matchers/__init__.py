"""The ways in which `expect` compares. A new one is a new module here, named as it is in a Check."""

import importlib
import pkgutil

from runner.checks.matcher import Matcher

_MODULES = [importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)]

MATCHERS: dict[str, Matcher] = {module.__name__.rpartition(".")[2]: module.MATCHER for module in _MODULES}
DESCRIPTIONS = {name: module.__doc__ or "" for name, module in zip(MATCHERS, _MODULES, strict=True)}
