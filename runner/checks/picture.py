"""A picture of a page, for reviewers. No verdict rests on one."""

from typing import Literal

from runner.checks.data import Data


class Picture(Data):
    path: str
    """Relative to the results folder."""
    caption: str
    page: str = ""
    """The page's address, from its path on if it is the app's."""
    step: int | None = None
    """The index of the observation that it belongs to."""
    side: Literal["", "base", "head"] = ""
    """For an item that needs a person: the commit that it shows."""
