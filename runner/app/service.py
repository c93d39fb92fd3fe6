"""One process of the app, as configured or detected."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from runner import config

FRONT_NAMES = ("web", "app", "frontend", "front", "client", "ui", "site", "www", "webapp")
BACK_NAMES = ("api", "server", "backend", "back")


@dataclass(frozen=True)
class Service:
    name: str
    command: str | None
    folder: str = ""
    """Where the command runs."""
    home: str = ""
    """Where its code lies, which differs from `folder` if the command is run from the top of a workspace."""
    role: Literal["front", "back", "worker", "unknown"] = "unknown"
    """A front end serves pages, a back end is called by one, and a worker listens on no port."""
    port: int | None = None
    """Where it is expected. None: on any free one, if it listens at all."""
    own_port: int | None = None
    """Where the command listens when it is told nothing, if that is known."""
    known_ports: frozenset[int] = frozenset()
    """The ports by which items and other services may refer to it."""
    routes: tuple[str, ...] = ()
    shared_routes: tuple[str, ...] = ()
    """Paths that it serves and the main service has pages for too. A request goes to it, and a browser does not."""
    needs: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    settings: config.Server = field(default_factory=config.Server)
    """What the config says of it."""
    is_guess: bool = False
    """The project does not give this command for a checkout, so another may take its place if it fails."""
    key: str = "server"
    """Where the config would say more."""

    @property
    def is_optional(self) -> bool:
        """A worker that was only detected may fail: most items can do without it."""
        return self.role == "worker" and not self.settings.command


def owner(services: Sequence[Service], route: str, is_page: bool) -> Service:
    """The one with the longest prefix of the route, or else the main one, which is the first."""
    path = "/" + route.lstrip("/").partition("?")[0].partition("#")[0]
    claims = [
        (len(prefix), service)
        for service in services
        for written in (*service.routes, *(() if is_page else service.shared_routes))
        if f"{path}/".startswith(prefix := written.rstrip("/*") + "/")
    ]
    return max(claims, key=lambda claim: claim[0])[1] if claims else services[0]
