"""The apps, plans and seeded bugs, as apps/*/app.yml and plans/*.yml describe them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, model_validator

HERE = Path(__file__).parent
HEALTHY = "healthy"
Set = Literal["small", "large", "sealed"]


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Edit(_Record):
    """Replaces the only occurrence of `find`, or the first one that follows `after`."""

    file: str
    find: str
    replace: str
    after: str = ""

    def apply(self, tree: Path) -> None:
        text = (tree / self.file).read_text()
        start = self._start(text)
        (tree / self.file).write_text(text[:start] + self.replace + text[start + len(self.find) :])

    def line(self, healthy_text: str) -> int:
        return healthy_text.count("\n", 0, self._start(healthy_text)) + 1

    def _start(self, text: str) -> int:
        if not self.after and text.count(self.find) != 1:
            raise ValueError(f"{self.find!r} occurs {text.count(self.find)} times in {self.file}")
        return text.index(self.find, text.index(self.after))


class Item(_Record):
    exact: str = ""
    loose: str = ""
    bug: Edit

    @property
    def text(self) -> str:
        return self.exact or self.loose


class PythonPins(_Record):
    source: str
    requires: list[str]


class App(_Record):
    name: str
    python: PythonPins | None = None
    copies: dict[str, str]
    omit: list[str] = []
    ignored: list[str]
    environment: dict[str, str] = {}
    config: dict[str, Any]

    @property
    def project(self) -> Path:
        """Our own files, which turn the third-party package into a running app."""
        return HERE / "apps" / self.name / "project"


class Plan(_Record):
    """An item is false exactly in the variants that list it, since those activate its bug."""

    name: str
    app: App
    set: Set
    title: str
    description: str
    change: Edit
    new_files: list[str] = []
    items: dict[str, Item]
    variants: dict[str, list[str]]
    repair: list[str] = []

    @model_validator(mode="after")
    def _each_item_is_false_once(self) -> Self:
        if sorted(name for names in self.variants.values() for name in names) != sorted(self.items):
            raise ValueError("each item must be in exactly one variant")
        return self

    @property
    def bugs_by_variant(self) -> dict[str, list[str]]:
        return {HEALTHY: []} | self.variants

    def body(self, names: Iterable[str]) -> str:
        boxes = "".join(f"- [ ] {self.items[name].text}\n" for name in names)
        return f"# {self.title}\n\n{self.description}\n\n## Test plan\n{boxes}"


def load_plans() -> list[Plan]:
    return [_load_plan(path) for path in sorted(HERE.glob("plans/*.yml"))]


def joined(plans: list[Plan]) -> Plan:
    """One longer plan. It has only the healthy variant, since the bugs of two plans were never verified together."""
    whole = {
        "name": "+".join(plan.name for plan in plans),
        "items": {name: item for plan in plans for name, item in plan.items.items()},
        "new_files": [path for plan in plans for path in plan.new_files],
        "variants": {},
    }
    return plans[0].model_copy(update=whole)


def _load_plan(path: Path) -> Plan:
    plan = yaml.safe_load(path.read_text())
    app = yaml.safe_load((HERE / "apps" / plan["app"] / "app.yml").read_text())
    return Plan.model_validate(plan | {"name": path.stem, "app": app | {"name": plan["app"]}})
