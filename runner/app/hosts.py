"""The host names that stand for the app under test, and their replacement by its real address."""

import ipaddress
import re
from collections.abc import Collection, Mapping
from urllib.parse import urlsplit

_PROXY_ENDINGS = (".local", ".test", ".localhost")
_ADDRESS = re.compile(
    r"(?<![\w./@:-])(?:(?P<scheme>https?|wss?)://)?(?P<host>\[[0-9a-f:]+\]|[a-z0-9][a-z0-9.-]*(?<!\.))"
    r"(?::(?P<port>\d{1,5}))?(?![\w@-]|:\S|\.\w)",
    re.IGNORECASE,
)
_FETCHES = re.compile(r"\b(curl|wget|http|xh) ")


def is_loopback(host: str) -> bool:
    host = host.lower().strip("[]")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def is_app_host(host: str) -> bool:
    """Loopback, or a name that a local proxy such as Caddy would route to some checkout of the app."""
    return is_loopback(host) or host.lower().endswith(_PROXY_ENDINGS)


def origin_of(url: str) -> tuple[str, str, int | None]:
    """Scheme, host and port, as a browser reads them."""
    try:
        parts = urlsplit(url.replace("\\", "/"))
        return parts.scheme, parts.hostname or "", parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:
        return "", "", None


def local_ports(text: str) -> list[int]:
    """The ports of this machine that a URL or a command addresses."""
    ports = (int(found["port"] or 0) for found in _ADDRESS.finditer(text) if is_loopback(found["host"]))
    return [port for port in ports if 0 < port < 65536]


def rewrite(text: str, main: str, origins: Mapping[int, str], kept: Collection[str] = ()) -> str:
    """In a URL or a command, replaces an address with the origin that its port stands for, or else with `main`."""
    may_be_bare = _FETCHES.search(text) is not None

    def replace(found: re.Match[str]) -> str:
        scheme, host, port = (found["scheme"] or "").lower(), found["host"].lower(), found["port"]
        if not is_app_host(host) or host in kept or f"{host}:{port}" in kept:
            return found[0]
        if is_loopback(host) and port and int(port) not in origins:
            return found[0]
        origin = origins.get(int(port or 0), main)
        if scheme:
            return origin.replace("http", "ws", 1) if scheme.startswith("ws") else origin
        # Without a scheme, `settings.local` is more likely a file, and `localhost` a word.
        has_path = text.startswith("/", found.end())
        if not (is_loopback(host) and port) and not ((may_be_bare or found.start() == 0) and (has_path or port)):
            return found[0]
        is_plain = origin.startswith("http://") and found.start() > 0
        return origin.removeprefix("http://") if is_plain else origin

    if urlsplit(main).path:  # an app below a path: its own URLs must not gain that path twice
        return main.join(_ADDRESS.sub(replace, part) for part in text.split(main))
    return _ADDRESS.sub(replace, text)
