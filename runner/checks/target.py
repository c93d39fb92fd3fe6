"""How a step names an element of a page."""

from runner.checks.data import Data


class Target(Data):
    """An element as a person names it. All given fields must match."""

    name: str = ""
    """Its accessible name, label, placeholder, title or own text."""
    role: str = ""
    """An ARIA role, such as button, link, textbox, row or dialog."""
    css: str = ""
    containing: str = ""
    """Text somewhere inside it."""
    near: str = ""
    """Text beside it: the closest match wins."""
    within: "Target | None" = None
    nth: int | None = None
    """Which of several matches: 0 is the first, -1 the last."""
    frame: str = ""
    """A CSS selector of the iframe that holds it."""
    ref: str = ""
    """A ref from the latest snapshot. It is replaced by a durable description once it has been used."""

    @property
    def has_ref(self) -> bool:
        return bool(self.ref) or (self.within is not None and self.within.has_ref)

    def __str__(self) -> str:
        if self == Target(name=self.name) and self.name:
            return f'"{self.name}"'
        position = {None: "", 0: "first", -1: "last"}.get(self.nth, f"number {(self.nth or 0) + 1}")
        parts = [
            "the",
            position,
            f'"{self.name}"' if self.name else "",
            self.role or (f"`{self.css}`" if self.css else "element"),
            f"`{self.css}`" if self.role and self.css else "",
            f"[{self.ref}]" if self.ref else "",
            f'containing "{self.containing}"' if self.containing else "",
            f'next to "{self.near}"' if self.near else "",
            f"in {self.within}" if self.within else "",
            f"in the frame `{self.frame}`" if self.frame else "",
        ]
        return " ".join(part for part in parts if part)
