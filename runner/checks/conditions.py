"""Steps that set the conditions under which a page runs. Only faults that they inject are excused."""

import re
from typing import Literal

from pydantic import Field

from runner.checks.actions import Action

MAX_WAIT_SECONDS = 60


def is_request(pattern: str, method: str, url: str) -> bool:
    """Whether a `request` field means this one. `url` begins at the path, if it is the app's own."""
    wanted_method, _, path = pattern.strip().rpartition(" ")
    expression = ".*".join(map(re.escape, path.split("*")))
    url = url.partition("#")[0] if "?" in path else re.split("[?#]", url)[0]
    return wanted_method.strip().upper() in ("", method.upper()) and re.fullmatch(expression, url) is not None


class _OnRequests(Action):
    arranges = True

    request: str
    """A path, in which `*` stands for anything, after an optional method: `POST /api/orders/*`."""


class Stub(_OnRequests):
    """The browser answers matching requests itself, until `release`. The app's server never sees them."""

    do: Literal["stub"] = "stub"
    status: int = 200
    body: str = ""
    content_type: str = "application/json"

    def describe(self) -> str:
        return f"stub {self.request} with {self.status}" + (f" and `{self.body}`" if self.body else "")


class FailRequests(_OnRequests):
    """Matching requests fail as if the network had dropped them, until `release`."""

    do: Literal["fail_requests"] = "fail_requests"

    def describe(self) -> str:
        return f"make {self.request} fail"


class Hold(_OnRequests):
    """Matching requests stay pending until `release`, so that the page can be read while it waits."""

    do: Literal["hold"] = "hold"

    def describe(self) -> str:
        return f"hold {self.request}"


class Release(Action):
    """Ends the `stub`, `fail_requests` or `hold` of that `request`, or all of them. Held requests go on."""

    do: Literal["release"] = "release"
    request: str = ""

    def describe(self) -> str:
        return f"release {self.request or 'all requests'}"


class Offline(Action):
    """Takes the browser off the network, or puts it back."""

    do: Literal["offline"] = "offline"
    offline: bool = True

    def describe(self) -> str:
        return "go offline" if self.offline else "go back online"


class AdvanceClock(Action):
    """Moves the page's clock ahead and fires the timers that fall due. The server's clock does not move."""

    do: Literal["advance_clock"] = "advance_clock"
    seconds: float = Field(gt=0)

    def describe(self) -> str:
        return f"advance the clock by {self.seconds:g} s"


class Wait(Action):
    """Lets real time pass. Assertions wait by themselves: this is for claims about what holds later."""

    arranges = True
    do: Literal["wait"] = "wait"
    seconds: float = Field(gt=0, le=MAX_WAIT_SECONDS)

    def describe(self) -> str:
        return f"wait {self.seconds:g} s"
