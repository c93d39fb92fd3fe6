"""What kind of tool a command is, and so what its exit status leaves out."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence

from runner.shell.invocations import Invocation
from runner.shell.wrappers import names, operands

SEARCHES = names("grep egrep fgrep zgrep rg ag ack")
HTTP_CLIENTS = names("curl http https xh")
"""They exit with 0 whatever the server answers."""
READERS = SEARCHES | names("cat head tail less echo printf sed awk jq yq diff cmp wc sort uniq cut tr tee ls find stat")
"""They only pass text along, so nothing in their arguments or output is an action of theirs."""
_INERT = names("true : echo printf sleep pwd date whoami env printenv yes set export unset wait trap cd pushd popd")
_HOUSEKEEPING = _INERT | names("rm rmdir mkdir kill pkill chmod touch source . unalias")
_ROUTINE = (READERS - {"diff", "cmp"}) | names(
    "cp mv ln test [ [[ command which type read exit createdb dropdb open gzip brotli du"
)

_TEST_RUNNERS = (
    r"pytest|py\.test|unittest|jest|vitest|mocha|rspec|playwright test|react-scripts test|(?:node|tsx) (?:\S+ )*--test"
    r"|cargo (?:\+\S+ )?(?:test|t|nextest run)|go test|bun test|deno test|(?:python \S*)?manage\.py test"
    r"|django-admin test|(?:mvnw?|gradlew?) (?:\S+ )*\S*[tT]est|rails test|ava|jasmine|tape|bats|cypress run"
    r"|(?:dotnet|mix) test|phpunit|ctest"
)
_RUNS_NO_TESTS = (
    r"--(?:no-run|list|list-tests|listTests|collect-only|co|help|version|showConfig)|-list(?:=\S+)?|-bench(?:=\S+)?"
    r"|-DskipTests\S*|-x \S*test|--fixtures|--markers|--clearCache"
)
_REWRITERS = (
    r"black|isort|autopep8|autoflake|pyupgrade|yapf|rustfmt"
    r"|cargo (?:\+\S+ )?(?:fmt|fix)|dprint|oxfmt|(?:jest|vitest) (?:.* )?-u"
    r"|go (?:fmt|fix|mod tidy|mod vendor|generate)|gofmt|gofumpt|goimports|golangci-lint fmt|prettier|biome"
    r"|clang-format|shfmt|stylua|swiftformat|rubocop|standardrb|pre-commit|lint-staged|pint|php-cs-fixer|phpcbf|taplo"
    r"|(?:terraform|tofu|deno|zig|nix) fmt|(?:dotnet|mix|dart|buf) format|.* (?:\S*spotless:?[aA]pply|ktlintFormat)"
    r"|.* (?:--fix|--write|--autocorrect|--update-snapshots?|--updateSnapshot|--snapshot-update)"
    r"|ruff|codespell|[\w-]*lint[\w-]*"  # Their settings may tell them to mend.
)
_NAMED_AS_REWRITER = re.compile(r"(?:^|[-_:.])(?:fmt|format|lint|tidy|fix|style)(?:$|[-_:.])")
_LISTERS = (
    r"(?:gofmt|gofumpt|goimports|shfmt) (?:.* )?-[ld]|golint|(?:black|isort|autopep8|yapf) (?:.* )?--diff"
    r"|clang-format (?:.* )?(?:--dry-run|-n)"
)
_LINTERS = r"eslint|oxlint|stylelint|biome|(?:next|ng|deno) lint|cargo (?:\+\S+ )?clippy|pylint|yamllint|svelte-check"
_BUILDERS = r"(?:npm|pnpm|yarn|bun|make|just|cargo|go|uv|poetry|vite|next|mkdocs|gradlew?) (?:.* )?build\S*|tsc|make$"
_NAMED_AS_TESTS = re.compile(r"(?:^|[-_:./])(?:tests?|specs?|e2e|unit|integration)(?:$|[-_:./])")
_NAMED_AS_CHECK = re.compile(r"lint|check|verify|validate|audit|vet|(?:^|[-_:./])(?:ci|qa)(?:$|[-_:.])")
_PLAIN_TEST_TASK = re.compile(r"t|(?:(?:tests?|spec|e2e|unit|integration)[-_:]?){1,2}|test[-_:](?:all|ci|run)")
_WATCHES = (
    r"(?:jest|vitest|mocha|ava|tsc|node|tsx|webpack|rollup|esbuild|vite build|ng|deno|bun) (?:.* )?--watch(?:All)?"
    r"|(?:mocha|tsc|webpack|rollup|vitest) (?:.* )?-w|(?:vitest|cargo|tsx|dotnet) watch|ptw|pytest-watch|nodemon"
    r"|cypress open|playwright test (?:.* )?--ui"
)
_CHORES = (
    r"(?:docker|podman)\S* (?:compose )?(?:-\S+ \S+ )*(?:rm|rmi|stop|kill|down|pull|logs|network|volume|ps)"
    r"|git (?!diff|grep)\S+|(?:pip|uv pip|npm|pnpm|yarn|go|cargo|gem) (?:un)?install"
    r"|coverage (?:erase|html|xml|combine)"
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
    return (is_test_runner(invocation) or _is_test_file(invocation)) and not runs_no_tests(invocation)


def _is_test_file(invocation: Invocation) -> bool:
    """It is run as a script, and leaves its tests to a test runner, or to nobody."""
    if invocation.script.endswith(".py"):
        source = invocation.source
        words = Counter(re.findall(r"\btest\w*", source))
        is_called = any(words[name] > 1 for name in re.findall(r"\bdef (test\w*)", source))
        calls_all = re.search(r"\b(?:globals|locals|vars|dir|getmembers)\(", source)
        return "def test" in source and is_named_as_tests(invocation) and not (is_called or calls_all)
    return re.search(r"""(?:from |require\()["']node:test["']""", invocation.source) is not None


def watcher_in(invocations: Sequence[Invocation]) -> Invocation | None:
    """A program that waits for files to change, with nothing to end it."""
    for each in invocations:
        if each.origin == "script" or each.call.hidden_by == "&" or each.layers[0][:1] == ("timeout",):
            continue
        if _is(_WATCHES, each) and not _is(r".* (?:--watch(?:All)?=false|--no-watch|--run)", each):
            return each
        if watcher := watcher_in(each.children):
            return watcher
    return None


def runs_no_tests(invocation: Invocation) -> bool:
    """It only builds, lists or measures them, by request."""
    return _is(rf".* (?:{_RUNS_NO_TESTS})|go test (?:.* )?-c|vitest list", invocation)


def writes_junit(invocation: Invocation) -> bool:
    return invocation.program in ("mvn", "mvnw", "gradle", "gradlew") and runs_tests(invocation)


def stops_at_first_failure(invocation: Invocation) -> bool:
    return _is(r".* (?:--bail|--fail-?fast|-failfast|--exitfirst|--maxfail)\S*|pytest (?:.* )?-[qv]*x[qv]*", invocation)


def rewrites(invocation: Invocation) -> bool:
    """It mends what it finds, and then succeeds."""
    own_names = [*task_names(invocation), posixpath.basename(invocation.script)]
    return _is(_REWRITERS, invocation) or any(_NAMED_AS_REWRITER.search(name) for name in own_names)


def lists_findings(invocation: Invocation) -> bool:
    """It prints what it finds, and then succeeds."""
    return _is(_LISTERS, invocation)


def lints(invocation: Invocation) -> bool:
    """It may warn, and still succeed."""
    return _is(_LINTERS, invocation) or any("lint" in name for name in (*task_names(invocation), invocation.script))


def builds(invocation: Invocation) -> bool:
    return _is(_BUILDERS, invocation)


def is_housekeeping(invocation: Invocation) -> bool:
    """Its failure says nothing about the code under test."""
    return not invocation.words or invocation.program in _HOUSEKEEPING


def is_chore(invocation: Invocation) -> bool:
    """A task may well go on after it has failed."""
    return is_housekeeping(invocation) or invocation.program in _ROUTINE or _is(_CHORES, invocation)


def task_names(invocation: Invocation) -> list[str]:
    """The scripts or targets that a task runner is asked for."""
    if invocation.program not in _TASK_RUNNERS:
        return []
    words = invocation.words[: invocation.words.index("--")] if "--" in invocation.words else invocation.words
    given = [word for word in operands(words, _TASK_OPTIONS) if word not in ("run", "run-script") and "=" not in word]
    return given if invocation.program in ("make", "rake", "task", "turbo") else given[:1]


def is_named_as_tests(invocation: Invocation) -> bool:
    return any(_NAMED_AS_TESTS.search(name) for name in (*task_names(invocation), invocation.script))


def is_named_as_check(invocation: Invocation) -> bool:
    return any(map(is_name_of_check, (*task_names(invocation), invocation.script)))


def is_name_of_check(name: str) -> bool:
    return bool(_NAMED_AS_TESTS.search(name) or _NAMED_AS_CHECK.search(name))


def is_plain_test_task(invocation: Invocation) -> bool:
    """`test` or `test:unit` is there to run tests. `clean-tests` or `test-data` may not be."""
    return any(_PLAIN_TEST_TASK.fullmatch(name) for name in task_names(invocation))


def is_inert(invocation: Invocation) -> bool:
    """It succeeds whatever the code is like."""
    if invocation.children and invocation.children[0].origin == "item":
        return all(map(is_inert, invocation.children))
    is_constant = invocation.program in _INERT and not invocation.call.negated
    return not invocation.words or is_constant or invocation.words == ("exit", "0")


def is_inert_or_task(invocation: Invocation) -> bool:
    return is_inert(invocation) or invocation.program in _TASK_RUNNERS
