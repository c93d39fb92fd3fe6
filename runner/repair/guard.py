"""The one guard for every patch: a fix is small, and changes the code, never what judges the code."""

import json
import posixpath
import re
import tomllib
from collections import Counter
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import Any

from pathspec import GitIgnoreSpec

from runner.checks.check import Check
from runner.checks.paths import is_test_path
from runner.config import Config
from runner.project.detect.facts import Project
from runner.repair.patch import Patch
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
_TEST_AWARE = re.compile(r"PYTEST_CURRENT_TEST|JEST_WORKER_ID|env\.VITEST|navigator\.webdriver")
_INTERPRETER = re.compile(r"(?:ba|z|da)?sh|source|\.|python[\d.]*|node|tsx|ts-node|bun|deno|ruby|perl|php")
_NO_FILE, _PLAIN_FILES = "000000", ("100644", "100755")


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
        scripts = self.scripts_of(check)
        for change in patch.changes:
            if kind := self._protected_kind(change, scripts) or await self._manifest_kind(change, patch):
                return f"it changes {kind}, `{change.path}`"
        if self._secrets_in(patch.lines("+")) > self._secrets_in(patch.lines("-")):
            return "it adds the value of a secret"
        return (None if only_formats else self._too_large(patch)) or _weakening(patch, only_formats)

    def scripts_of(self, check: Check) -> set[str]:
        """The files that the Check's commands run as programs, relative to the top of the repository."""
        paths = {path for step in check.steps if step.medium == "scenario" and (path := getattr(step, "path", ""))}
        for step in check.runs:
            for call in self._project.scripts.calls(step.command, step.folder):
                operands = [word for word in call.words[1:] if not word.startswith("-") and word != "run"]
                script = operands[0] if operands and _INTERPRETER.fullmatch(call.program) else call.words[0]
                module = script.replace(".", "/")
                paths |= {
                    posixpath.join(call.folder, name) for name in (script, f"{module}.py", f"{module}/__main__.py")
                }
        return {posixpath.normpath(posixpath.join(self._folder, path)) for path in paths}

    def _protected_kind(self, change: Change, scripts: Collection[str]) -> str | None:
        path = change.path
        if not {change.old_mode, change.new_mode} <= {_NO_FILE, *_PLAIN_FILES}:
            return "a symlink or a submodule"
        if path in self._untouchable:
            return "the runner's config or a file that is not under version control"
        if is_test_path(path):
            return "a test, snapshot or fixture"
        if path in scripts:
            return "the failing command's own script"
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
    if new := gained(_TEST_AWARE, "+", "-"):
        return f"it looks for the test runner, `{new[0][:60]}`"
    return "it removes or changes an assertion" if gained(_ASSERTION, "-", "+") else None


def _marks(pattern: re.Pattern[str], lines: list[str], only_formats: bool) -> Counter[str]:
    """Whole lines, so that one which is widened or commented out differs. A formatter moves words between lines."""
    if only_formats:
        return Counter(found[0].strip() for line in lines for found in pattern.finditer(line))
    return Counter(" ".join(line.split()) for line in lines if pattern.search(line))
