"""Tells the files that judge a Check from the code that they judge. Where it cannot tell, a file is a judge."""

import posixpath
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

from runner.checks.check import Check
from runner.checks.paths import is_test_path
from runner.project.detect.facts import Project
from runner.project.detect.files import join, parent
from runner.project.detect.scripts import Call

_SHELL = re.compile(r"(?:ba|z|da)?sh|source|\.")
_INTERPRETER = re.compile(r"python[\d.]*|node|tsx|ts-node|bun|deno|ruby|perl|php")
_COMPARERS = {"diff", "cmp", "comm", "sdiff", "colordiff", "sha256sum", "sha1sum", "shasum", "md5sum"}
_READERS = {"cat", "grep", "egrep", "fgrep", "rg", "head", "tail", "jq", "sort", "awk", "sed", "test", "[", "[["}
_SETTINGS_OPTION = re.compile(r"--(?:\w+-)?(?:config|rcfile|rules?|baseline|schema|expect\w*|ignore|allow\w*)(?:-\w+)?")

_CODE = r"\.(?:py|[cm]?[jt]sx?|rb|php|pl|go|rs|java|kt|cs|c|cc|cpp|h|swift|exs?|vue|svelte|astro|sh|bash)"
_PROSE = re.compile(r"\.(?:md|mdx|rst|adoc)$")
_EXPECTATION = re.compile(
    r"(?<![a-z])(?:expected|expectations?|golden|baselines?|snapshots?|approved|wanted|allowlist|thresholds?)(?![a-z])"
)
_LINTING = re.compile(r"lint|(?<![a-z])(?:style|fmt|audit|policy|conventions?)(?![a-z])")
_CHECKING = re.compile(r"check|verify|validate|scan|guard|format")
_TOOLING = re.compile(r"(?:^|/)(?:scripts?|tools?|tooling|hack|ci|devtools)/")
_USES_SOURCES = re.compile(rf"""glob|\bwalk|listdir|iterdir|scandir|readdir|ast\.parse|ls-files|\w{_CODE}["']""")
_RUNS_PROGRAMS = re.compile(r"subprocess|os\.(?:system|popen)|child_process|runpy|exec\.Command|Command::")
_LINTER_CONFIG = re.compile(r"(?:^|/)\.?(?:eslint|prettier|stylelint|commitlint)(?:rc|\.config)\.[cm]?[jt]s$")

_PYTHON_IMPORT = re.compile(r"(?:^|;)\s*(?:from\s+([\w.]+)\s+import\s+(\([^)]*\)|[^\n;#]+)|import\s+([^\n;#]+))", re.M)
_RELATIVE_IMPORT = re.compile(r"""(?:(?:from|import|require)\s*\(?\s*["'](?=\.)|require_relative\s*\(?["'])([^"']+)""")
_SOURCED = re.compile(r"""(?:^|[;&]\s*)\s*(?:source|\.)\s+.*?([\w.-]+)["']?\s*(?:$|;|&|\|)""", re.M)
_ENDINGS = ("", ".js", ".mjs", ".cjs", ".ts", ".tsx", ".json", ".rb", "/index.js", "/index.ts")


class Judges:
    """Paths are relative to the project's folder."""

    def __init__(self, project: Project, check: Check) -> None:
        self._project, self._check = project, check
        self._calls = [call for step in check.runs for call in project.scripts.calls(step.command, step.folder)]

    def kind_of(self, path: str) -> str | None:
        """What the file is to the Check, if it is one of its judges."""
        if path in self._scripts:
            return "the failing command's own script"
        if path in self._helpers:
            return "a module that the check's own script imports"
        if path in self._given_as_settings or self._is_reference(path):
            return "a file that the check compares with"
        return None

    @cached_property
    def _scripts(self) -> dict[str, Call | None]:
        """The files that are run as programs. One that does not exist counts, since a patch could add it."""
        scenarios = (getattr(step, "path", "") for step in self._check.steps if step.medium == "scenario")
        found: dict[str, Call | None] = dict.fromkeys(scenarios)
        for call in self._calls:
            operands = [word for word in call.words[1:] if not word.startswith("-") and word != "run"]
            is_interpreted = _SHELL.fullmatch(call.program) or _INTERPRETER.fullmatch(call.program)
            script = operands[0] if operands and is_interpreted else call.words[0]
            module = script.replace(".", "/")
            found |= {join(call.folder, name): call for name in (script, f"{module}.py", f"{module}/__main__.py")}
        return found

    @cached_property
    def _helpers(self) -> set[str]:
        """A linter reads the code, and imports its rules. A test imports the code, and only its tools are its own."""
        linters = {path for path in self._project.files if _LINTER_CONFIG.search(path)}
        linters |= {path for path in self._scripts if self._is_linter(path)}
        helpers = self._imported_by(linters) | self._imported_by(self._scripts, within=_TOOLING)
        for script in self._scripts:
            helpers |= {path for name in _SOURCED.findall(self._text(script)) for path in self._project.find(name)}
        return helpers

    def _is_linter(self, script: str) -> bool:
        tasks = (word for step in self._check.runs for word in step.command.split() if word.replace(":", "").isalpha())
        if _LINTING.search(" ".join([script, *tasks]).lower()):
            return True
        call = self._scripts[script]
        is_given_code = call and any(re.search(f"{_CODE}$", word) and word not in script for word in call.words[2:])
        code = _RELATIVE_IMPORT.sub("", "\n".join(map(self._text, [script, *self._imports(script)])))
        return bool(_CHECKING.search(script.lower()) and (is_given_code or _USES_SOURCES.search(code)))

    @cached_property
    def _given_as_settings(self) -> set[str]:
        found = set()
        for call in self._calls:
            words = [part for word in call.words for part in (word.split("=", 1) if word[:2] == "--" else [word])]
            for option, value in pairwise(words):
                if _SETTINGS_OPTION.fullmatch(option) or ("grep" in call.program and re.fullmatch(r"-\w*f", option)):
                    found.add(join(call.folder, value))
        return found

    def _is_reference(self, path: str) -> bool:
        """Whether it says what the result should be. A check that only reads a file, and runs no code, is about it."""
        named_by = [call for call in self._calls if _names(" ".join(call.words), path)]
        comparisons = [call for call in named_by if call.program in _COMPARERS or "--no-index" in call.words]
        if re.search(f"{_CODE}$", path):
            is_compared = any(join(call.folder, word) == path for call in comparisons for word in call.words[1:])
            return is_compared or posixpath.basename(path).lower().startswith("expected")
        if comparisons:
            return True
        if _EXPECTATION.search(path.lower()) and (named_by or not _PROSE.search(path)):
            return True
        if any(call.program in _READERS for call in named_by) and any(map(self._runs_code, self._calls)):
            return True
        if _PROSE.search(path):
            return False
        inline = [" ".join(call.words[2:]) for call in named_by if call.words[1:2] in (("-c",), ("-e",))]
        if any(self._imports_in(code, "") for code in inline):
            return True
        code_files = (file for file in self._project.files if re.search(f"{_CODE}$", file) or file in self._scripts)
        readers = [file for file in code_files if _names(self._text(file), path)]
        judges = [file for file in readers if file in self._scripts or file in self._helpers or is_test_path(file)]
        # If the product reads it too, it is the product's data.
        return judges == readers and any(map(self._judges_something_else, judges))

    def _runs_code(self, call: Call) -> bool:
        if _INTERPRETER.fullmatch(call.program) or call.words[:2] in (("go", "run"), ("cargo", "run")):
            return True
        # A shell script's own commands are among the calls.
        is_shell = re.match(r"#!.*sh\b", self._text(join(call.folder, call.words[0]))) or call.program.endswith(".sh")
        return "/" in call.words[0] and not is_shell

    def _judges_something_else(self, judge: str) -> bool:
        if judge.endswith((".sh", ".bash")):
            return any(map(self._runs_code, self._calls))
        text, call = self._text(judge), self._scripts.get(judge)
        is_given_files = call and any(self._project.first(call.folder, word) for word in call.words[2:])
        imports_code = self._imports(judge) - self._helpers or (is_test_path(judge) and not judge.endswith(".py"))
        return bool(is_given_files or imports_code or _USES_SOURCES.search(text) or _RUNS_PROGRAMS.search(text))

    def _imported_by(self, files: Iterable[str], within: re.Pattern[str] | None = None) -> set[str]:
        found: set[str] = set()
        waiting = list(files)
        while waiting:
            new = {path for path in self._imports(waiting.pop()) - found if not within or within.search(path)}
            found |= new
            waiting += new
        return found

    def _imports(self, path: str) -> set[str]:
        return self._imports_in(self._text(path), parent(path))

    def _imports_in(self, code: str, folder: str) -> set[str]:
        found = set()
        for module in _python_modules(code):
            names = [module.strip(".").replace(".", "/") + ending for ending in (".py", "/__init__.py")]
            if beside := self._project.first(folder, *names):
                found.add(beside)
            elif module.partition(".")[0] not in sys.stdlib_module_names:
                found |= {path for name in names for path in self._project.find(name)}
        for name in _RELATIVE_IMPORT.findall(code):
            stems = (name, name.removesuffix(".js"))  # TypeScript names a module by what it will be compiled to.
            paths = (join(folder, stem + ending) for stem in stems for ending in _ENDINGS)
            found |= {path for path in paths if self._project.first("", path)}
        return found

    def _text(self, path: str) -> str:
        return self._project.text("", path)


def _python_modules(code: str) -> Iterator[str]:
    """With their packages, and with imported names, which may be modules too."""
    for package, names, modules in _PYTHON_IMPORT.findall(code):
        for name in re.findall(r"(?:^|[(,])\s*([\w.]+)", names or modules):
            parts = [*filter(None, package.split(".")), *name.split(".")]
            yield from (".".join(parts[:count]) for count in range(1, len(parts) + 1))


def _names(text: str, path: str) -> bool:
    return re.search(rf"(?<![\w.-]){re.escape(posixpath.basename(path))}(?![\w-]|\.\w)", text) is not None
