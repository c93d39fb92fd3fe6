"""The one place that knows the secrets, and removes them from text: whole, escaped, encoded or cut short."""

import base64
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote, urlsplit

from runner.system.secret_values import credentials_in, is_credential, is_plain_setting, looks_random, may_be_credential

MASK = "***"
SHORTEST_SECRET = 3
_LONGEST_TOKEN = 700
_TOKEN_SHAPES = re.compile(r"gh[pousr]_[A-Za-z0-9._-]{36,}|github_pat_\w{22,}|sk-(?:ant|proj)-[\w-]{20,}")
_ELLIPSIS = re.compile(r"\.{3,}|…")
_INSIDE_A_WORD = re.compile(r"(?<=\w)(?<!%[0-9A-Fa-f]{2})(?<!\\[nrt])(?<!\s-\w)")

# A piece of a secret is masked from _PIECE characters on if it looks random, and from _LONG_PIECE whatever it looks
# like. Every piece holds a _GRAM that starts at a multiple of _STRIDE, so only those places are looked up.
_PIECE, _LONG_PIECE, _GRAM, _STRIDE = 8, 16, 5, 4

Span = tuple[int, int]


class Redactor:
    """Credentials are always masked. Private values, such as a user name, are masked unless they are public anyway."""

    def __init__(self) -> None:
        self._credentials: set[str] = set()
        self._private: set[str] = set()
        self._public = ""
        self._finder: _Finder | None = None

    def add(self, credential: str | None) -> None:
        """A password, token or key."""
        credential = (credential or "").strip()
        if len(credential) >= SHORTEST_SECRET and credential not in self._credentials:
            self._credentials.add(credential)
            self._finder = None
            self.add_credentials_in(credential)

    def add_credentials_in(self, value: str | None) -> None:
        for credential in credentials_in(value or ""):
            self.add(credential)

    def add_private(self, value: str | None) -> None:
        if len(value := (value or "").strip()) >= SHORTEST_SECRET and value not in self._private:
            self._private.add(value)
            self._finder = None

    def add_url(self, url: str) -> None:
        """A URL that signs in: its secret may be any long part of the path, the query or the fragment."""
        parts = urlsplit(url)
        self.add(url)
        for pair in re.split("[&#]", f"{parts.query}#{parts.fragment}"):
            value = pair.rpartition("=")[2] or pair
            if len(value) >= 6 and not value.startswith(("/", "%2F")):
                (self.add if looks_random(value) or value.isdigit() else self.add_private)(value)
        for segment in parts.path.split("/"):
            if len(segment) >= 12 and re.search(r"\d", segment):
                self.add(segment)

    def add_environment(self, variables: Mapping[str, str | None], *, is_private: bool = False) -> None:
        """Goes by the variables' names. Of a `.env` file, which `is_private`, all but plain settings are masked."""
        for name, given in variables.items():
            value = (given or "").strip()
            self.add_credentials_in(value)
            if is_credential(name, value):
                (self.add_url if re.fullmatch(r"https?://[^\s\[\]]+", value, re.ASCII) else self.add)(value)
            elif may_be_credential(name, value) or (is_private and not is_plain_setting(value)):
                self.add_private(value)

    def add_public(self, text: str) -> None:
        """What readers of the results can see anyway, such as the PR's description."""
        self._public += f"\n{text}"
        self._finder = None

    @property
    def private_values(self) -> set[str]:
        """Those that are not known to be public."""
        return {value for value in self._private if not any(_whole_words(re.escape(value), self._public))}

    def __call__(self, text: str) -> str:
        self._finder = self._finder or _Finder(self._credentials | self.private_values, self._public)
        parts, done = list[str](), 0
        for start, end in sorted(self._finder.spans(text)):
            if start > done or not parts:
                parts += [text[done:start], MASK]
            done = max(done, end)
        # A file name that is not UTF-8 brings surrogates, which nothing could print or store.
        return "".join([*parts, text[done:]]).encode(errors="replace").decode()

    def around_gap(self, head: str, tail: str) -> tuple[str, str]:
        """Redacts the two ends of a text whose middle is lost, and drops whatever may be part of a cut secret."""
        return self(head)[:-_LONGEST_TOKEN], self(tail)[_LONGEST_TOKEN:]


class _Finder:
    def __init__(self, secrets: Iterable[str], public: str) -> None:
        self._public = public
        self._anywhere, self._words = [_TOKEN_SHAPES], list[re.Pattern[str]]()
        self._literals: set[str] = set()
        self._grams: dict[str, list[tuple[str, int]]] = {}
        self._heads: set[str] = set()
        self._tails: set[str] = set()
        for secret in secrets:
            self._learn(secret)

    def _learn(self, secret: str) -> None:
        pattern = re.compile("".join(map(_any_escape_of, secret)) if len(secret) <= 300 else re.escape(secret))
        # "test" as a password must not garble "pytest" and "latest".
        is_word = len(secret) < 4 or re.fullmatch(r"[A-Z]?[a-z]{1,11}|\d{1,7}", secret, re.ASCII)
        (self._words if is_word else self._anywhere).append(pattern)
        encoded = set(_encoded(secret))
        self._literals |= encoded
        if len(secret) < _PIECE or is_word:
            return
        self._literals |= {secret.upper(), secret.lower()}
        # Pieces of an address or a JSON object are ordinary text. The credentials in them are secrets of their own.
        if re.search(r"://|^\{\s*\"|^\S+@\S+\.[a-z]{2,}$", secret):
            return
        body = re.sub(r"-----[A-Z ]+-----", "", secret).strip()
        self._heads |= {body[:size] for size in range(4, _LONG_PIECE)}
        self._tails |= {body[-size:] for size in range(4, _LONG_PIECE)}
        for form in {body, quote(body, safe="", errors="replace"), *encoded}:
            for offset in range(len(form) - _GRAM + 1):
                self._grams.setdefault(form[offset : offset + _GRAM], []).append((form, offset))

    def spans(self, text: str) -> Iterator[Span]:
        for pattern in self._anywhere:
            yield from (found.span() for found in pattern.finditer(text))
        for pattern in self._words:
            yield from _whole_words(pattern, text)
        for literal in self._literals:
            if literal in text:
                yield from (found.span() for found in re.finditer(re.escape(literal), text))
        if self._grams:
            pieces = (*self._pieces(text), *self._ends_at_ellipses(text))
            yield from ((start, end) for start, end in pieces if text[start:end] not in self._public)

    def _pieces(self, text: str) -> Iterator[Span]:
        """What is left of a secret that a tool cut short or wrapped."""
        done = 0
        for at in [at for at in range(0, len(text), _STRIDE) if text[at : at + _GRAM] in self._grams]:
            for form, offset in self._grams[text[at : at + _GRAM]] if at + _GRAM > done else ():
                start, end, shift = at, at + _GRAM, offset - at
                while start > 0 and start + shift > 0 and text[start - 1] == form[start - 1 + shift]:
                    start -= 1
                while end < len(text) and end + shift < len(form) and text[end] == form[end + shift]:
                    end += 1
                if end - start >= _LONG_PIECE or (end - start >= _PIECE and looks_random(text[start:end])):
                    done = max(done, end)
                    yield start, end

    def _ends_at_ellipses(self, text: str) -> Iterator[Span]:
        """As in `'rk_4eC3...1LpXw'`, where even a short piece is known for what it is."""
        for dots in _ELLIPSIS.finditer(text):
            start, end = dots.span()
            for size in range(4, _LONG_PIECE):
                head = text[max(start - size, 0) : start]
                if head in self._heads and not _INSIDE_A_WORD.match(text, start - len(head)):
                    yield start - len(head), start
                if (tail := text[end : end + size]) in self._tails and not text[end + size : end + size + 1].isalnum():
                    yield end, end + len(tail)


def _whole_words(pattern: str | re.Pattern[str], text: str) -> Iterator[Span]:
    for found in re.finditer(pattern, text):
        if not _INSIDE_A_WORD.match(text, found.start()) and not re.match(r"\w", text[found.end() : found.end() + 1]):
            yield found.span()


def _any_escape_of(character: str) -> str:
    """A pattern for the character as it is, or as URLs, HTML, JSON, string literals and shells escape it."""
    if character.isascii() and character.isalnum():
        return character
    utf8, code = character.encode(errors="replace"), ord(character)
    units = re.findall("....", character.encode("utf-16-be", errors="replace").hex())
    escapes = [
        "".join(f"%(?:25)?{byte:02x}" for byte in utf8),
        "".join(rf"\\{{1,2}}(?:x{byte:02x}|{byte:03o})" for byte in utf8),
        "".join(rf"\\{{1,2}}u{unit}" for unit in units),
        rf"\\{{1,2}}[xu]0*{code:x}|&(?:amp;)?(?:#0*{code}|#x0*{code:x});",
    ]
    if named := _NAMED_ESCAPES.get(character):
        escapes.append(named)
    return rf"(?:(?i:{'|'.join(escapes)})|\\{{0,3}}{re.escape(character)})"


_NAMED_ESCAPES = {
    "&": "&(?:amp;)+",
    "<": "&(?:amp;)?lt;",
    ">": "&(?:amp;)?gt;",
    '"': '&(?:amp;)?quot;|""',
    "'": r"""&(?:amp;)?apos;|'"'"'|'\\''|''""",
    " ": r"\+",
    "\n": r"\\{1,2}n",
    "\t": r"\\{1,2}t",
}


def _encoded(secret: str) -> Iterator[str]:
    """In base64 and hex. Forms that are short enough to occur by chance are left out."""
    raw = secret.encode(errors="replace")
    forms = [raw.hex(), raw.hex().upper()] if len(raw) >= 6 else []
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        forms += [encode(raw).decode(), encode(raw + b"\n").decode()]
        # Inside a longer text, such as "user:secret", it encodes in one of three ways, by its offset.
        for offset in range(3):
            forms.append(encode(b"\0" * offset + raw).decode()[-(-offset * 8 // 6) : (offset + len(raw)) * 8 // 6])
    return (form for form in forms if len(form) >= 6)
