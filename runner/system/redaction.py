"""The one place that knows the secrets, and removes them from text."""

import base64
import html
import json
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, quote_plus, urlsplit

MASK = "***"
SHORTEST_SECRET = 4
SHORTEST_GUESSED_SECRET = 6
_LONGEST_TOKEN = 700

_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE|SIGNING|LICENSE)[-_]?KEY"
    r"|(^|[-_])(KEY|PASS|PAT|AUTH|DSN|COOKIE)$|_PWD$|WEBHOOK",
    re.IGNORECASE,
)
_NOT_THE_VALUE = re.compile(r"[-_](FILE|PATH|DIR|TOKENS|PARALLELISM|ENABLED|NAME)$", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
_TOKEN_SHAPES = r"gh[pousr]_[A-Za-z0-9._-]{36,}|github_pat_\w{22,}|sk-(?:ant|proj)-[\w-]{20,}"


class Redactor:
    def __init__(self) -> None:
        self._forms: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def add(self, secret: str | None) -> None:
        secret = (secret or "").strip()
        if len(secret) >= SHORTEST_SECRET and secret not in self._forms:
            self._forms.update(form for form in _forms(secret) if len(form) >= SHORTEST_SECRET)
            self._pattern = None

    def add_url(self, url: str) -> None:
        """A URL that signs in: its secret may be any long part of the path, the query or the fragment."""
        parts = urlsplit(url)
        values = (pair.rpartition("=")[2] or pair for pair in re.split("[&#]", f"{parts.query}#{parts.fragment}"))
        self.add(url)
        self.add(parts.query)
        for value in values:
            if len(value) >= SHORTEST_GUESSED_SECRET and not value.startswith(("/", "%2F")):
                self.add(value)
        for segment in parts.path.split("/"):
            if len(segment) >= 12 and re.search(r"\d", segment):
                self.add(segment)

    def add_environment(self, environ: Mapping[str, str]) -> None:
        for name, value in environ.items():
            named = _SECRET_NAME.search(name) and not _NOT_THE_VALUE.search(name)
            for secret in [value] if named else _URL_PASSWORD.findall(value):
                if len(secret) >= SHORTEST_GUESSED_SECRET:
                    self.add(secret)

    def __call__(self, text: str) -> str:
        if self._pattern is None:
            longest_first = sorted(self._forms, key=len, reverse=True)
            self._pattern = re.compile("|".join([_TOKEN_SHAPES, *map(re.escape, longest_first)]))
        # A file name that is not UTF-8 brings surrogates, which nothing could print or store.
        return self._pattern.sub(MASK, text).encode(errors="replace").decode()

    def around_gap(self, head: str, tail: str) -> tuple[str, str]:
        """Redacts the two ends of a text whose middle is lost, and drops whatever may be part of a cut secret."""
        margin = max([_LONGEST_TOKEN, *map(len, self._forms)])
        return self(head)[:-margin], self(tail)[margin:]


def _forms(secret: str) -> Iterator[str]:
    yield from (secret, quote(secret), quote(secret, safe=""), quote_plus(secret), html.escape(secret))
    yield from (quote(secret, safe="!*'()"), json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1])
    yield from (line.strip() for line in secret.splitlines() if len(line.strip()) >= 16)
    raw = secret.encode(errors="replace")
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(raw).decode()
        # `base64` and `openssl` wrap their lines.
        for width in (64, 76):
            yield from re.findall(f".{{{width}}}", encode(raw).decode())
        # Inside a longer text, such as "user:secret", it encodes in one of three ways, by its offset.
        for offset in range(3):
            stable = encode(b"\0" * offset + raw).decode()[-(-offset * 8 // 6) : (offset + len(raw)) * 8 // 6]
            if len(stable) >= SHORTEST_GUESSED_SECRET:
                yield stable
