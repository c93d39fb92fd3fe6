"""Why a command must not be run. This guards against accidents; the trust gate guards against malice."""

import re
from collections.abc import Iterator, Sequence

from runner.checks.check import FRESH
from runner.project.detect.facts import Project
from runner.shell.invocations import Invocation, commands_in_code, flattened, unfold
from runner.shell.safety.addresses import WEB_CLIENTS, addresses_in_code, addresses_of, foreign_host, web_addresses
from runner.shell.safety.side_effects import harm_of, is_rehearsal, is_teardown, passes_rehearsal_on
from runner.shell.statuses import cannot_fail
from runner.shell.tools import READERS
from runner.shell.wrappers import INTERPRETERS, SHELLS, Words, layers, operands, program_of
from runner.system.shell_syntax import calls_in

__all__ = ["cannot_fail", "refusal", "refusal_of_code", "refusal_of_url"]

_QUOTED = re.compile(
    r"""'[^']*'|"(?:[^"\\]|\\.)*"|<<-?\s*['"]?(\w+)['"]?.*?(?:^\s*\1$|\Z)|(?<!\S)#[^\n]*""", re.S | re.M
)
_UNQUOTED_PLACEHOLDER = re.compile(
    r"<[A-Za-z](?:[\w .:/|-]{0,60}[\w.])?>|(?<!\S)(?:\.\.\.|…)(?!\S)|…|\$?\{\{ ?[\w.]+ ?\}\}(?<!\{\{fresh\}\})"
    r"|(?<!\S)\[[a-zA-Z-][\w .|-]{0,40}\](?!\S)|(?<![$%@^\\\w])\{[A-Za-z_][\w-]*\}"
)
_PLACEHOLDER_IN_A_WORD = re.compile(
    r"<(?:your|my|some)[\w -]*>|<[\w -]{0,30}(?:token|key|id|url|host|port|name|secret|password)>|\bpath/to/"
    r"|\byour[-_](?:\w+[-_])*(?:token|key|id|url|name|secret|password|file|here)\b|\bx{4,}\b|\bREPLACE_?ME\b",
    re.IGNORECASE,
)
_ROUTE_PARAMETER = re.compile(r"(?<=/):[A-Za-z_]\w*|(?<![${])\{[A-Za-z_][\w-]*\}|<[\w -]+>|(?<=/)\[\w+\]|…|/\.\.\.")
_FROM_A_REGISTRY = re.compile(
    r"(?:npx|bunx|pnpx|uvx|(?:pnpm|yarn) dlx|(?:npm|bun) x|npm exec|pipx (?:run|install)|uv tool (?:run|install)"
    r"|(?:npm|pnpm|bun) (?:i|install|add)|yarn (?:global )?add|(?:uv )?pip install"
    r"|(?:cargo|gem|go) install|go run) (.*)"
)
_LOCAL_SOURCE = {"--path", "--no-install", "--no", "--offline", "--no-index", "--find-links", "-e", "--editable"}


def refusal(command: str, project: Project, folder: str = "", base_url: str | None = None) -> str | None:
    """Looks at the command itself, and at all that its tasks and scripts stand for."""
    command = command.replace(FRESH, "fresh")
    if placeholder := _UNQUOTED_PLACEHOLDER.search(_without_templates(_QUOTED.sub("''", command))):
        return _has_placeholder(placeholder[0])
    if "\0" in command or calls_in(command) is None:
        return "it is not valid shell"
    return next(_Inspection(project, base_url, unfold(command, project, folder)).reasons(), None)


def refusal_of_url(url: str, project: Project, base_url: str | None = None) -> str | None:
    if placeholder := _ROUTE_PARAMETER.search(url):
        return _has_placeholder(placeholder[0])
    host = foreign_host(url, project.config.allow_hosts, base_url)
    return f"it {_addresses(host)}" if host else None


def refusal_of_code(code: str, project: Project, folder: str = "", base_url: str | None = None) -> str | None:
    """For a probe: the literal URLs that it fetches and the literal commands that it starts."""
    hosts = (foreign_host(url, project.config.allow_hosts, base_url) for url in addresses_in_code(code))
    if host := next(filter(None, hosts), None):
        return f"it {_addresses(host)}"
    started = [each for command in commands_in_code(code) for each in unfold(command, project, folder)]
    return next(_Inspection(project, base_url, started).reasons(), None)


class _Inspection:
    def __init__(self, project: Project, base_url: str | None, invocations: Sequence[Invocation]) -> None:
        self._project, self._base_url, self._invocations = project, base_url, invocations
        everything = list(flattened(invocations))
        self._brings_up = any(re.match(r"(?:docker|podman)\S* (?:\S+ )*(?:up|run)\b", i.line[:500]) for i in everything)
        assignments = (text.partition("=") for each in everything for text in each.call.assignments)
        self._variables = {name: value for name, _, value in assignments}

    def reasons(self, invocations: Sequence[Invocation] | None = None) -> Iterator[str]:
        for each in self._invocations if invocations is None else invocations:
            if each.origin == "item" and (placeholder := _placeholder_in(each)):
                yield _has_placeholder(placeholder)
            rehearses = is_rehearsal(each)
            harm = None if rehearses else self._harm(each)
            if why := harm or _remote_code(each) or self._foreign(each) or self._own_package(each):
                why += '. Use a form that only checks, such as `--dry-run`, or begin with "Manual:"' if harm else ""
                yield f"it {why}" if each.origin == "item" else f"it runs `{each.line[:80]}`, which {why}"
            if not rehearses:
                yield from self.reasons(each.children)

    def _harm(self, invocation: Invocation) -> str | None:
        harm = harm_of(invocation)
        if harm is None or passes_rehearsal_on(invocation):
            return None
        # A task may stop the containers that it started for its tests.
        is_own = self._brings_up and invocation.origin != "item" and invocation.program.startswith(("docker", "podman"))
        return None if is_own and is_teardown(harm) else harm

    def _foreign(self, invocation: Invocation) -> str | None:
        for written in addresses_of(invocation):
            address = re.sub(r"\$\{?(\w+)\}?", lambda found: self._variables.get(found[1], found[0]), written)
            address = re.sub(r"\$\{\w+:?[-=]([^}]*)\}", r"\1", address)
            host = foreign_host(address, self._project.config.allow_hosts, self._base_url)
            if host and "$" not in host.partition(":")[0]:
                return _addresses(host)
            if host and invocation.origin == "item":
                return f"addresses `{written}`, which may not be the app; its address is in $BASE_URL"
        return None

    def _own_package(self, invocation: Invocation) -> str | None:
        own = {name.lower().replace("_", "-") for name in self._project.package_names}
        for words in invocation.layers if invocation.origin == "item" else ():
            found = _FROM_A_REGISTRY.match(" ".join((program_of(words), *words[1:])))
            if found and not _LOCAL_SOURCE & set(words) and (name := _package_named(found[1].split(), words)) in own:
                return f"fetches the published `{name}`, which is not this pull request's code"
        return None


def _package_named(arguments: list[str], words: Words) -> str:
    """Go fetches only what is given with a version; the others fetch any name."""
    spec = next((word.rpartition("=")[2] if word[0] == "-" else word for word in arguments if _is_spec(word)), "")
    if words[0] == "go":
        return re.sub(r"/cmd/.*|@.*", "", spec).lower() if "@" in spec else ""
    return re.split(r"(?<=.)[@=<>\[]", spec)[0].lower().replace("_", "-")


def _is_spec(word: str) -> bool:
    return not word.startswith("-") or word.startswith(("--package=", "--from=", "--spec="))


def _remote_code(invocation: Invocation) -> str | None:
    if invocation.program not in WEB_CLIENTS:
        return None
    consumers = (layers(words)[-1] for words in invocation.call.feeds)
    is_piped = any(program_of(words) in SHELLS | INTERPRETERS and _runs_its_input(words) for words in consumers)
    outer = layers(invocation.call.inside)[-1]
    is_substituted = program_of(outer) in SHELLS | {"eval"} and operands(outer)[0].startswith(("$(", "<(", "`"))
    return "pipes a download into a shell" if is_piped or is_substituted else None


def _runs_its_input(words: Words) -> bool:
    return not operands(words) or "-s" in words or words[1] == "-"


def _placeholder_in(invocation: Invocation) -> str | None:
    if invocation.program in WEB_CLIENTS:
        for address in web_addresses(invocation):
            if found := _ROUTE_PARAMETER.search(address):
                return found[0]
    if invocation.program in READERS | {"git"} or {"-c", "-e"} & set(invocation.words[1:2]):
        return None
    found = _PLACEHOLDER_IN_A_WORD.search("\n".join((*invocation.call.assignments, *invocation.call.words))[:10_000])
    return found[0] if found else None


def _without_templates(command: str) -> str:
    """Go templates, as in `docker ps --format {{.Names}}`, are meant as they stand."""
    return re.sub(r"\{\{\.[\w.]*\}\}", "", command)


def _has_placeholder(text: str) -> str:
    return f"it has a placeholder, `{text}`"


def _addresses(host: str) -> str:
    return f"addresses {host}, which is neither the app nor in `allow_hosts`"
