"""The one guard for every patch: a fix is small, and changes the code, never what judges the code."""

import json
import posixpath
import re
import sys
import tomllib
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath
from typing import Any

from pathspec import GitIgnoreSpec

from runner.checks.check import Check
from runner.checks.paths import is_test_path
from runner.config import Config
from runner.project.detect.facts import Project
from runner.repair.judges import Judges
from runner.repair.patch import Patch
from runner.system.git import NO_FILE
from runner.system.redaction import MASK, Redactor
from runner.system.worktree import Change, WorkTree

_PROTECTED = {
    "CI configuration": """.github/ .gitlab-ci.yml .circleci/ .buildkite/ .ci/ ci/ .travis.yml jenkinsfile
        azure-pipelines.yml bitbucket-pipelines.yml codecov.yml .codecov.yml""",
    "a git hook or setting": """.husky/ .githooks/ lefthook* .lefthook* .pre-commit-config.y*ml .lintstagedrc*
        lint-staged.config.* .gitignore .gitattributes .gitmodules .ignore""",
    "lint, type or test configuration": """.eslintrc* eslint.config.* .eslintignore eslint-suppressions.json .prettier*
        prettier.config.* biome.json* .oxlintrc* .stylelint* stylelint.config.* .markdownlint* .editorconfig
        tsconfig*.json jsconfig*.json jest.config.* jest.setup.* vitest.* vite.config.* playwright.config.*
        cypress.config.* karma.conf.* .mocharc* .nycrc* .c8rc* ruff.toml .ruff.toml .flake8 *pylintrc mypy.ini .mypy.ini
        pyrightconfig.json pytest.ini pytest.toml tox.ini noxfile.py setup.cfg .coveragerc .isort.cfg sitecustomize.py
        .golangci.* *clippy.toml *rustfmt.toml .cargo/ .rubocop* .rspec phpunit.xml* phpstan* .shellcheckrc .yamllint*
        checkstyle.xml deno.json* .importlinter""",
    "a manifest's scripts": """makefile gnumakefile *.mk justfile .justfile taskfile.y*ml mise.toml .mise.toml
        mise-tasks/ .mise/ rakefile turbo.json nx.json pom.xml build.gradle* setup.py .npmrc pnpm-workspace.yaml""",
    "a lock file": "*.lock *.lockb *-lock.json *-lock.yaml *.lockfile npm-shrinkwrap.json go.sum pylock*.toml",
}
_SPECS = {kind: GitIgnoreSpec.from_lines(patterns.split()) for kind, patterns in _PROTECTED.items()}

# Of these manifests, only the keys that describe the package may change. The rest run or configure tools.
_PLAIN_KEYS = {
    "package.json": {"name", "version", "description", "main", "module", "types", "exports", "bin", "files", "type"},
    "pyproject.toml": {"project"},
    "Cargo.toml": {"package", "features"},
}
_SUPPRESSION = re.compile(
    r"\bnoqa\b|type:\s*ignore|(?:pyright|ty|mypy):\s*(?:ignore|disable|basic|report)|pylint:\s*(?:disable|skip)"
    r"|pragma:\s*no ?cover|\bnosec\b|fmt:\s*(?:off|skip)|isort:\s*(?:skip|off)|ruff:\s*(?:disable|ignore)|no_type_check"
    r"|(?:eslint|oxlint|tslint|stylelint|markdownlint|rubocop)[-:]\s*(?:disable|todo)|/\*\s*eslint\s|shellcheck\s+disable"
    r"|ts-(?:ignore|nocheck|expect-error)|(?:prettier|biome|deno-lint)-ignore|(?:istanbul|c8|v8) ignore"
    r"|nolint|lint:ignore"
    r"|#!?\[(?:allow|expect|ignore|rustfmt::skip)|@SuppressWarnings|@Disabled|@Ignore|mark\.(?:skip|xfail)|\+SKIP"
    r"|(?:pytest|unittest)\.(?:skip|xfail)|\b(?:it|test|describe)\.(?:skip|only|todo|fixme)|\bx(?:it|describe)\(|\bt\.Skip",
    re.IGNORECASE,
)
_ASSERTION = re.compile(r"\b(?:debug_)?assert\w*|\bexpect\(|\binvariant\(|^\s*>>> |#\[test\]")
# A fix has no reason to name a test runner or CI, or to begin asking who runs the code.
_TEST_AWARE = re.compile(
    r"(?<![a-z])(?:pytest|unittest|doctest|jest|vitest|mocha|jasmine|cypress|playwright|puppeteer|selenium|rspec|phpunit"
    r"|webdriver|headless(?!ui)|github_actions|npm_lifecycle|process_family|pr.test.runner|node_test"
    r"|(?:is|in|under)_?test)"
    r"|env\.test\?|cfg!?\(\s*(?:not\()?test|testing\.Testing|(?-i:\bTESTING\b)|\bapp\.testing\b"
    r"""|[=!]=\s*["'](?:test|testing)["']|["']_*test_?["']\s+(?:not\s+)?in\b|(?:includes|startswith)\(["']test""",
    re.IGNORECASE,
)
_INTROSPECTION = re.compile(
    r"sys\.(?:modules|argv|orig_argv|_getframe|gettrace)|\b__main__\b(?![\"'])|\binspect\.|\b\w+_stack\(|\bf_back\b"
    r"|getppid|\.ppid\b|/proc/|\)\.stack\b|require\.(?:main|cache)|module\.parent|process\.(?:argv|execArgv|title)"
    r"|userAgent|typeof\s+(?:describe|it|test|expect)\b|os\.Args|runtime\.Caller|\bcaller\b[(\[.]"
    r"|from\s+(?:sys|inspect|traceback)\s+import|__import__|import\s+sys\s+as\b"
)
_READS_VARIABLE = re.compile(
    r"""(?:\benviron\b(?:\.get)?|\b[gG]etenv|(?:process|meta)\.env|\bENV\b(?:\.fetch)?|env::var)"""
    r"""(?:\.(?!\w+\()(\w+)|[(\[]\s*["'](\w+)["'])?"""
)
_ABOUT_THE_RUN = re.compile(r"|_|CI|.*(?:TEST|GITHUB_|RUNNER_).*")
_PLAIN_FILES = (NO_FILE, "100644", "100755")


class Guard:
    def __init__(
        self, tree: WorkTree, project: Project, config: Config, untouchable: Collection[str], redact: Redactor
    ) -> None:
        """`untouchable` are the config's own path and the untracked files that were there before."""
        self._tree, self._project, self._config, self._untouchable = tree, project, config, untouchable
        self._redact = redact
        self._protect = GitIgnoreSpec.from_lines(config.protect)
        self._folder = project.root.resolve().relative_to(tree.root.resolve()).as_posix()

    async def refusal(self, patch: Patch, check: Check, *, only_formats: bool) -> str | None:
        for change in patch.changes:
            kind = self._protected_kind(change) or await self._manifest_kind(change, patch)
            if kind := kind or self.judge_among([change.path], check):
                return f"it changes {kind}, `{change.path}`"
        if self._secrets_in(patch.lines("+")) > self._secrets_in(patch.lines("-")):
            return "it adds the value of a secret"
        return (None if only_formats else self._too_large(patch)) or _weakening(patch, only_formats)

    def judge_among(self, paths: Iterable[str], check: Check) -> str | None:
        """What the first of these files that judges the Check is to it. Paths are from the top of the repository."""
        judges = Judges(self._project, check)
        return next(filter(None, (judges.kind_of(posixpath.relpath(path, self._folder)) for path in paths)), None)

    def _protected_kind(self, change: Change) -> str | None:
        path = change.path
        if change.old_mode not in _PLAIN_FILES or change.new_mode not in _PLAIN_FILES:
            return "a symlink or a submodule"
        if path in self._untouchable:
            return "the runner's config or a file that is not under version control"
        if is_test_path(path):
            return "a test, snapshot or fixture"
        if change.is_new and path.endswith(".py") and PurePosixPath(path).stem in {*sys.stdlib_module_names, "pytest"}:
            return "which module Python imports"
        if self._protect.match_file(path) or self._protect.match_file(posixpath.relpath(path, self._folder)):
            return "a protected path"
        return next((kind for kind, spec in _SPECS.items() if spec.match_file(path.lower())), None)

    async def _manifest_kind(self, change: Change, patch: Patch) -> str | None:
        name = PurePosixPath(change.path).name
        if name not in _PLAIN_KEYS:
            return None
        try:
            texts = [await self._tree.content(side, change.path) or "" for side in (patch.before, patch.after)]
            before, after = (_tooling(name, text) for text in texts)
        except (ValueError, AttributeError):
            return "a manifest that cannot be read"
        return None if before == after else "a manifest's scripts, dependencies or tool settings"

    def _secrets_in(self, lines: list[str]) -> int:
        return self._redact("\n".join(lines).replace(MASK, "")).count(MASK)

    def _too_large(self, patch: Patch) -> str | None:
        limits = self._config.fix_limits
        lines = sum(change.added + change.removed for change in patch.changes)
        if len(patch.changes) > limits.files:
            return f"it changes {len(patch.changes)} files, and the limit is {limits.files}"
        if any(change.is_binary for change in patch.changes):
            return "it changes a binary file"
        return f"it changes {lines} lines, and the limit is {limits.lines}" if lines > limits.lines else None


def _tooling(name: str, text: str) -> dict[str, Any]:
    manifest = json.loads(text) if name.endswith(".json") else tomllib.loads(text)
    return {key: value for key, value in manifest.items() if key not in _PLAIN_KEYS[name]}


def _weakening(patch: Patch, only_formats: bool) -> str | None:
    def gained(pattern: re.Pattern[str], sign: str, other: str) -> list[str]:
        return list(
            _marks(pattern, patch.lines(sign), only_formats) - _marks(pattern, patch.lines(other), only_formats)
        )

    if new := gained(_SUPPRESSION, "+", "-"):
        return f"it adds a suppression, `{new[0][:60]}`"
    if new := list(_awareness(patch.lines("+")) - _awareness(patch.lines("-"))):
        return f"it looks for the test runner, `{new[0][:60]}`"
    return "it removes or changes an assertion" if gained(_ASSERTION, "-", "+") else None


def _awareness(lines: list[str]) -> Counter[str]:
    """The ways in which these lines could tell that they are under test."""
    code = "\n".join(line for line in lines if not line.lstrip().startswith(("# ", "//", "* ", "/*")))
    code = re.sub(r"""["']\s*\+\s*["']""", "", code)  # "py" + "test"
    variables = (read for read in _READS_VARIABLE.finditer(code) if _ABOUT_THE_RUN.fullmatch(read[1] or read[2] or ""))
    return Counter(found[0] for found in (*_TEST_AWARE.finditer(code), *_INTROSPECTION.finditer(code), *variables))


def _marks(pattern: re.Pattern[str], lines: list[str], only_formats: bool) -> Counter[str]:
    """Whole lines, so that one which is widened or commented out differs. A formatter moves words between lines."""
    if only_formats:
        return Counter(found[0].strip() for line in lines for found in pattern.finditer(line))
    return Counter(" ".join(line.split()) for line in lines if pattern.search(line))
