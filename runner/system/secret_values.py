"""Which values, and which parts of a value, are secret."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, unquote_plus

_CREDENTIAL = (
    r"TOKEN|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIALS?|SIGNATURE"
    r"|(?:API|ACCESS|ACCOUNT|PRIVATE|SECRET|SIGNING|ENCRYPTION|MASTER|LICENSE)[-_]?KEY|[-_]PWD"
    r"|(?<![A-Z])(?:PASS|PAT|PIN|SALT)"
)
_IS_CREDENTIAL = re.compile(rf"(?:{_CREDENTIAL})[-_]?\d*$", re.IGNORECASE)
_MAY_BE_CREDENTIAL = re.compile(
    r"TOKEN|SECRET|PASSW(OR)?D|CREDENTIAL|WEBHOOK|(API|ACCESS|PRIVATE)[-_]?KEY|(^|[-_])(KEY|AUTH|DSN|COOKIE)$",
    re.IGNORECASE,
)
_ABOUT_A_CREDENTIAL = re.compile(r"[-_](FILE|PATH|DIR|TOKENS|PARALLELISM|ENABLED|NAME|TTL|LENGTH|TYPE)$", re.IGNORECASE)
_SWITCH = re.compile(r"true|false|yes|no|on|off|none|null|\d\d?", re.IGNORECASE)
# Passwords are often pasted into URLs unescaped, so this one runs to the last "@".
_USER_AND_PASSWORD = re.compile(r"://([^/:@\s]*)(?::(?!\d+/)([^\s,]+))?@")
_PARAMETER = re.compile(r"""(?<![\w-])([\w-]+)=("[^"]*"|'[^']*'|[^&;#\s]+)""")
_RANDOM = re.compile(r"[a-z]\d|\d[a-z]|(?-i:[a-z][A-Z].*[a-z][A-Z]|[A-Z]{2}[a-z])|[b-df-hj-np-tv-xz]{5}", re.IGNORECASE)
_LOCAL_URL = re.compile(r"\w+://(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|/)", re.IGNORECASE)


def looks_random(text: str) -> bool:
    """Unlike words, paths and numbers."""
    return _RANDOM.search(text) is not None


def is_credential(name: str, value: str) -> bool:
    """Whether a variable holds a password, token or key."""
    if _SWITCH.fullmatch(value) or _ABOUT_A_CREDENTIAL.search(name):
        return False
    if _IS_CREDENTIAL.search(name):
        return True
    return bool(_MAY_BE_CREDENTIAL.search(name)) and len(value) >= 8 and looks_random(value)


def may_be_credential(name: str, value: str) -> bool:
    """As `CACHE_KEY=storefront` or `SECRET_WORD=bluebird` may."""
    is_named = _MAY_BE_CREDENTIAL.search(name) and not _ABOUT_A_CREDENTIAL.search(name)
    return bool(is_named) and len(value) >= 6 and not value.isdigit()


def is_plain_setting(value: str) -> bool:
    """Whether a value of a `.env` file is a port, a word, a path or a local address, which gives nothing away."""
    if len(value) < 8 or value.startswith(("/", "./", "../", "~/")) or _LOCAL_URL.match(value):
        return True
    return not (looks_random(value) or "@" in value or "://" in value or (len(value) >= 16 and " " not in value))


def credentials_in(value: str) -> Iterator[str]:
    """Those inside a URL, a connection string or a JSON object, as they are written and as a program decodes them."""
    for user, password in _USER_AND_PASSWORD.findall(value):
        yield from (password, unquote(password))
        if len(user) >= 16 and looks_random(user):  # A token in the place of the user's name.
            yield from (user, unquote(user))
    for name, quoted in _PARAMETER.findall(value):
        given = quoted.strip("\"'")
        if is_credential(name, given) or (name.lower() in ("pwd", "key", "sig", "auth") and len(given) >= 6):
            yield from (given, unquote(given), unquote_plus(given))
    if value.startswith("{"):
        try:
            yield from _in_json(json.loads(value))
        except (ValueError, RecursionError):
            return


def _in_json(data: Any, name: str = "") -> Iterator[str]:
    if isinstance(data, dict):
        for key, value in data.items():
            yield from _in_json(value, key)
    elif isinstance(data, list):
        for value in data:
            yield from _in_json(value, name)
    elif isinstance(data, str) and is_credential(name, data):
        yield data
