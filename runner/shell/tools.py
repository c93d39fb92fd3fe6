"""What kind of tool a command is, and so what its exit status leaves out."""

import posixpath
import re
from collections.abc import Sequence

from runner.project.detect.facts import Project
from runner.shell.invocations import Invocation, flattened, unfold
from runner.shell.wrappers import names, operands

SEARCHES = names("grep egrep fgrep zgrep rg ag ack")
HTTP_CLIENTS = names("curl http https xh")
"""They exit with 0 whatever the server answers."""
READERS = SEARCHES | names("cat head tail less echo printf sed awk jq yq diff cmp wc sort uniq cut tr tee ls find stat")
"""They only pass text along, so nothing in their arguments or output is an action of theirs."""
_INERT = names("true : echo printf sleep pwd date whoami env printenv yes set export unset wait trap cd pushd popd")
_HOUSEKEEPING = _INERT | names("rm rmdir mkdir kill pkill chmod touch source . unalias")

_TEST_RUNNERS = (
    r"pytest|py\.test|unittest|jest|vitest|mocha|rspec|playwright test|react-scripts test|(?:node|tsx) (?:\S+ )*--test"
    r"|cargo (?:\+\S+ )?(?:test|t|nextest run)|go test|bun test|deno test|(?:python \S*)?manage\.py test"
    r"|django-admin test|(?:mvnw?|gradlew?) (?:\S+ )*\S*[tT]est|rails test"
)
_RUNS_NO_TESTS = (
    r"--(?:no-run|list|list-tests|listTests|collect-only|co|help|version|showConfig)|-list(?:=\S+)?|-bench(?:=\S+)?"
    r"|-DskipTests\S*|-x \S*test"
)
_REWRITERS = (
    r"black|isort|autopep8|autoflake|pyupgrade|yapf|ruff (?:format|\S.* --fix|--fix)|rustfmt"
    r"|cargo (?:\+\S+ )?(?:fmt|fix)|dprint|oxfmt|(?:jest|vitest) (?:.* )?-u"
    r"|go (?:fmt|fix|mod tidy|mod vendor|generate)|gofmt|gofumpt|goimports|golangci-lint fmt|prettier|biome"
    r"|clang-format|shfmt|stylua|swiftformat|rubocop|standardrb|pre-commit|lint-staged|pint|php-cs-fixer|phpcbf|taplo"
    r"|(?:terraform|tofu|deno|zig|nix) fmt|(?:dotnet|mix|dart|buf) format|.* (?:\S*spotless:?[aA]pply|ktlintFormat)"
    r"|.* (?:--fix|--write|--autocorrect|--update-snapshots?|--updateSnapshot|--snapshot-update)"
)
_NAMED_AS_REWRITER = re.compile(r"(?:^|[-_:.])(?:fmt|format|lint|tidy|fix|style)(?:$|[-_:.])")
_LISTERS = (
    r"(?:gofmt|gofumpt|goimports|shfmt) (?:.* )?-[ld]|golint|(?:black|isort|autopep8|yapf) (?:.* )?--diff"
    r"|clang-format (?:.* )?(?:--dry-run|-n)"
)
_BUILDERS = r"(?:npm|pnpm|yarn|bun|make|just|cargo|go|uv|poetry|vite|next|mkdocs|gradlew?) (?:.* )?build\S*|tsc|make$"
_NEVER_FAILS = re.compile(
    r"(?<= )(?:--exit-zero|--no-fail|--soft-fail|--fail-never|--(?:issues-)?exit-code[= ]0|--ignore-errors"
    r"|-Dmaven\.test\.failure\.ignore(?:=true)?)(?!\S)"
)
_TASK_RUNNERS = names("npm pnpm yarn bun make just mise task rake turbo nx lerna composer tox nox poe invoke")
_TASK_OPTIONS = names("-C --dir --cwd --prefix --directory --filter -F -w --workspace workspace -f --file -j")


def _is(pattern: str, invocation: Invocation) -> bool:
    return re.match(rf"(?:{pattern})(?!\S)", invocation.line[:500]) is not None


def is_search(invocation: Invocation) -> bool:
    return invocation.program in SEARCHES or _is("git (?:.* )?grep", invocation)


def is_test_runner(invocation: Invocation) -> bool:
    return _is(_TEST_RUNNERS, invocation)


def runs_tests(invocation: Invocation) -> bool:
    return is_test_runner(invocation) and not runs_no_tests(invocation)


def runs_no_tests(invocation: Invocation) -> bool:
    """It only builds, lists or measures them, by request."""
    return _is(rf".* (?:{_RUNS_NO_TESTS})|go test (?:.* )?-c|vitest list", invocation)


def rewrites(invocation: Invocation) -> bool:
    """It mends what it finds, and then succeeds."""
    own_names = [*task_names(invocation), posixpath.basename(invocation.script)]
    return _is(_REWRITERS, invocation) or any(_NAMED_AS_REWRITER.search(name) for name in own_names)


def lists_findings(invocation: Invocation) -> bool:
    """It prints what it finds, and then succeeds."""
    return _is(_LISTERS, invocation)


def builds(invocation: Invocation) -> bool:
    return _is(_BUILDERS, invocation)


def is_housekeeping(invocation: Invocation) -> bool:
    """Its failure says nothing about the code under test."""
    return not invocation.words or invocation.program in _HOUSEKEEPING


def task_names(invocation: Invocation) -> list[str]:
    """The scripts or targets that a task runner is asked for."""
    if invocation.program not in _TASK_RUNNERS:
        return []
    words = invocation.words[: invocation.words.index("--")] if "--" in invocation.words else invocation.words
    given = [word for word in operands(words, _TASK_OPTIONS) if word not in ("run", "run-script") and "=" not in word]
    return given if invocation.program in ("make", "rake", "task", "turbo") else given[:1]


def cannot_fail(command: str, project: Project, folder: str = "") -> str | None:
    """Why the command's status proves nothing."""
    invocations = unfold(command, project, folder)
    if invocations and all(_is_inert(each) for each in flattened(invocations) if each.origin == "item"):
        return f"`{command}` cannot fail"
    return hidden_failure(invocations)


def hidden_failure(invocations: Sequence[Invocation]) -> str | None:
    """Why a program that the command runs could fail without the command failing."""
    for each in flattened(invocations):
        if each.origin != "script" and (option := _NEVER_FAILS.search(each.line)):
            return f"`{each.program}` cannot fail with `{option[0]}`"
    if culprit := _swallowed(invocations):
        return f"the status of `{' '.join(culprit.call.words)}` is ignored, so the command cannot fail"
    return None


def _swallowed(invocations: Sequence[Invocation]) -> Invocation | None:
    if any(each.program in ("exit", "false") and each.words[1:] != ("0",) for each in invocations):
        return None
    real = [each for each in invocations if not _is_inert(each) and not is_housekeeping(each)]
    for each in real:
        if each.call.hidden_by == "||" and _falls_back_to_success(each, invocations) and each.origin == "item":
            return each
    # A failure on an earlier line is seen when the command runs; a task's lines each have a status of their own.
    deciding = [each for each in real if each.call.hidden_by in ("", "newline")]
    deciding += [each for each in invocations if each.program == "wait" and len(each.words) > 1]
    if not deciding:
        return next((each for each in real if each.call.hidden_by != "substitution"), None)
    inner = [_swallowed([c for c in each.children if c.origin != "script"]) for each in deciding]
    return next(filter(None, inner), None)


def _falls_back_to_success(invocation: Invocation, siblings: Sequence[Invocation]) -> bool:
    later = siblings[siblings.index(invocation) + 1 :]
    fallback = next((each for each in later if each.call.hidden_by not in ("||", "substitution")), None)
    return fallback is not None and _is_inert(fallback)


def _is_inert(invocation: Invocation) -> bool:
    if invocation.children and invocation.children[0].origin == "item":
        return all(map(_is_inert, invocation.children))
    is_constant = invocation.program in _INERT and not invocation.call.negated
    return not invocation.words or is_constant or invocation.words == ("exit", "0")
