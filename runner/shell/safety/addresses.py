"""Which hosts a command addresses, and whether items may address them."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from runner.app.hosts import is_app_host
from runner.shell.invocations import Invocation, flattened
from runner.shell.tools import READERS, is_test_runner
from runner.shell.wrappers import INTERPRETERS, names, operands

WEB_CLIENTS = names("curl wget http https xh")

_CURL_VALUED = names(
    "--request --header --data --data-raw --data-binary --data-urlencode --data-ascii --json --form --form-string"
    " --output --output-dir --write-out --user --user-agent --referer --cookie --cookie-jar --dump-header --max-time"
    " --connect-timeout --retry --retry-delay --retry-max-time --upload-file --range --cacert --cert --key --config"
    " --max-redirs --limit-rate --oauth2-bearer --noproxy --proto --trace --trace-ascii --url-query --stderr --resolve"
    " --unix-socket --time-cond"
)
_CURL_VALUED_LETTERS = "XHdFowuAebcDmTrEKzCYy"
_OTHERS_VALUED = names(
    "-O -o -P -T -t -U -a -A -p --output --output-document --header --timeout --tries --post-data --method --auth"
)
_URL = re.compile(r"\b[a-z][a-z0-9+]{1,20}://[^\s'\"`<>)]+", re.IGNORECASE)
_FETCH_IN_CODE = re.compile(
    r"\b(?:fetch|urlopen|Request|axios|got|goto|(?:requests|httpx|axios|https?)\.\w+)\(\s*(?:['\"][A-Z]+['\"],\s*)?"
    r"f?['\"`](https?://[^'\"`\s{$]+)"
)
_OF_THE_APP = re.compile(r"\$\{?BASE_URL\b")
_TARGET_SETTING = re.compile(r"(?:(?:E2E_|TEST_|PLAYWRIGHT_|CYPRESS_)+BASE_URL|DATABASE_URL)=(\w+://\S+)")
_HOST_OPTIONS = names("-h --host --hostname")
_DATABASE_CLIENTS = names("psql pg_dump pg_restore mysql mysqldump redis-cli mongosh")
_NETWORK_TOOLS = names("ping nc ncat telnet dig nslookup traceroute nmap grpcurl")
_GIT_TRANSFERS = names("clone fetch pull ls-remote submodule")


def foreign_host(address: str, allowed: Sequence[str], base_url: str | None = None) -> str | None:
    """The host of a URL, with or without its scheme, unless it is the app's or an allowed one."""
    if address.startswith(("/", ":")) or _OF_THE_APP.match(address):
        return None
    try:
        parts = urlsplit(address if "://" in address else f"http://{address}")
    except ValueError:
        return address
    host, place = parts.hostname or "", parts.netloc.rpartition("@")[2].lower()
    if not host or parts.scheme.startswith(("file", "sqlite")) or is_app_host(host):
        return None
    if base_url and host == urlsplit(base_url).hostname:
        return None
    if "." not in host and not parts.scheme.startswith(("http", "ws", "ssh", "s3", "gs")):
        return None  # A service of the job, as in postgres://db:5432.
    patterns = (entry.lower().rpartition("://")[2].rstrip("/") for entry in allowed)
    return None if any(fnmatchcase(name, pattern) for pattern in patterns for name in (host, place)) else place


def addresses_of(invocation: Invocation) -> Iterator[str]:
    """What it would connect to. Text that merely holds a URL, such as a pattern or a request's body, is left out."""
    words, program = invocation.words, invocation.program
    if program in WEB_CLIENTS:
        yield from web_addresses(invocation)
    elif program in _NETWORK_TOOLS:
        yield from [word for word in operands(words) if not word.isdigit()][:1]
    elif program == "git":
        if _GIT_TRANSFERS & set(words):
            yield from (word for word in words if "://" in word or re.match(r"\w+@[\w.-]+:", word))
    elif program in INTERPRETERS and {"-c", "-e"} & set(words[1:2]):
        yield from addresses_in_code(" ".join(words[2:]))
    elif invocation.origin == "item" and program not in READERS | {"test", "[", "[["}:
        yield from _given_urls(invocation)
    if program in _DATABASE_CLIENTS:
        yield from (f"db://{words[at + 1]}" for at in range(len(words) - 1) if words[at] in _HOST_OPTIONS)
    if invocation.origin == "task":
        yield from (found[1] for text in invocation.call.assignments if (found := _TARGET_SETTING.match(text)))


def web_addresses(invocation: Invocation) -> list[str]:
    if invocation.program == "curl":
        return curl_addresses(invocation.words)
    given = operands(invocation.words, _OTHERS_VALUED)
    return given if invocation.program == "wget" else [word for word in given if not word.isupper() or "$" in word][:1]


def addresses_in_code(code: str) -> list[str]:
    return _FETCH_IN_CODE.findall(code)


def curl_options(words: Sequence[str]) -> dict[str, str]:
    """Each option with its value, if it takes one. Clusters such as `-sSo FILE` are taken apart."""
    return {option: value for option, value in _curl_arguments(words) if option}


def curl_addresses(words: Sequence[str]) -> list[str]:
    return [value for option, value in _curl_arguments(words) if not option]


def _curl_arguments(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    rest = iter(words[1:])
    for word in rest:
        if word.startswith("--"):
            yield word, next(rest, "") if word in _CURL_VALUED else ""
        elif word.startswith("-"):
            for at, letter in enumerate(word[1:], start=2):
                if letter in _CURL_VALUED_LETTERS:
                    yield f"-{letter}", word[at:] or next(rest, "")
                    break
                yield f"-{letter}", ""
        else:
            yield "", word


def _given_urls(invocation: Invocation) -> Iterator[str]:
    words = invocation.words
    runs_tests = any(map(is_test_runner, flattened([invocation])))
    for before, word in zip(("", *words), words, strict=False):
        is_filter = runs_tests and (before in ("-k", "-t", "-g", "--grep") or "::" in word)
        yield from () if is_filter else _URL.findall(word)
    for text in (*invocation.call.assignments, *(word for layer in invocation.layers[:-1] for word in layer)):
        yield from _URL.findall(text) if re.match(r"\w+=", text) else ()
