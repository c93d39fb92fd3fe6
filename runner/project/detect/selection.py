"""Which test files a command picks out of a project's, going by its arguments and its folder."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from runner.project.detect.files import Tree, join, parent
from runner.project.detect.scripts import Call, folder_of
from runner.project.detect.tests import language_of_test

_RUNNERS = {
    "python": re.compile(r"(?:python3? -m )?pytest\b"),
    "node": re.compile(r"vitest|jest|mocha|(?:playwright|bun) test|(?:node|tsx) --test"),
    "go": re.compile(r"go test|gotestsum"),
    "rust": re.compile(r"cargo (?:\+\S+ )?(?:test|nextest run)"),
    "ruby": re.compile(r"rspec|(?:bin/)?rails test"),
    "elixir": re.compile(r"mix test"),
}
_LEAVES_SOME_OUT = re.compile(
    r" (?:-[kmtgeE]|-run|-skip|-short|--(?:ignore|exclude|deselect|skip|grep|only|tag|shard|doc|no-run"
    r"|test-?[nN]ame)\S*)"
    r"(?:[ =]|$)|::|:\d"
)
_TAKE_A_VALUE = ("-p", "--package", "--test", "--bin", "--features", "-F", "--profile", "--target", "-j")
_MOST_FILES = 300


def selected_tests(tree: Tree, calls: Sequence[Call], packages: Mapping[str, str]) -> list[str]:
    """Files of which every test is asked for. None for a whole suite, which its settings may narrow in any way."""
    files: list[str] = []
    for call in calls:
        line = " ".join([call.program, *call.words[1:]])
        for language, runner in _RUNNERS.items():
            if (found := runner.match(line)) and not _LEAVES_SOME_OUT.search(line[found.end() :]):
                arguments = line[found.end() :].split()
                if language == "rust":
                    places = _crates(arguments, call.folder, packages)
                else:
                    places = _paths(tree, arguments, folder_of(call))
                # To Go, a folder is one package, without those within it.
                is_deep = language != "go" or "..." in line
                inside = (
                    file for place in places if place for file in tree.under(place) if is_deep or parent(file) == place
                )
                files += (file for file in inside if language_of_test(file) == language)
    return list(dict.fromkeys(files))[:_MOST_FILES]


def _paths(tree: Tree, arguments: Sequence[str], folder: str) -> list[str]:
    plain = [word for before, word in pairwise(["", *arguments]) if word[0] != "-" and before != "-c"]
    paths = [join(folder, word.removesuffix("...")) for word in plain if "/" in word or "." in word]
    return [path for path in paths if tree.first("", path)] if paths else [folder] * (set(plain) <= {"run"})


def _crates(arguments: Sequence[str], folder: str, packages: Mapping[str, str]) -> list[str]:
    pairs = list(pairwise(["", *arguments]))
    if any(word[0] != "-" and before not in _TAKE_A_VALUE for before, word in pairs):
        return []  # It filters by name.
    crates = [packages.get(word, "") for before, word in pairs if before in ("-p", "--package")] or [folder]
    parts = [f"tests/{word}{ending}" for before, word in pairs if before == "--test" for ending in ("", ".rs")]
    parts += ["src"] * any(word in ("--lib", "--bin", "--bins") for word in arguments)
    return [join(crate, part) for crate in crates for part in parts or [""]]
