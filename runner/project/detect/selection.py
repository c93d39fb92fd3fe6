"""Which test files a command picks out of a project's, going by its arguments and its folder."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice, pairwise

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
    r" (?:-[kmtgeE]|-run|-skip|-short|--(?:exact|ignore|exclude|deselect|skip|grep|only|tag|shard|doc|no-run"
    r"|test-?[nN]ame)\S*)"
    r"(?:[ =]|$)|::|:\d"
)
_TAKE_A_VALUE = ("-p", "--package", "--test", "--bin", "--features", "-F", "--profile", "--target", "-j")
_MOST_FILES = 300


def selected_tests(tree: Tree, calls: Sequence[Call], packages: Mapping[str, str]) -> dict[str, str]:
    """Each file, with what a test's name must contain for it to run.

    None for a whole suite, which its settings may narrow in any way, nor where tests are left out in another way.
    """
    files: dict[str, str] = {}
    for call in calls:
        line = " ".join([call.program, *call.words[1:]])
        language, found = next(((name, at) for name, each in _RUNNERS.items() if (at := each.match(line))), ("", None))
        rest, wanted = line[found.end() :] if found else "", ""
        if language == "go" and (by_name := re.search(r" -run[ =]\^?(\w+)(?= |$)", rest)):
            rest, wanted = rest.replace(by_name[0], ""), by_name[1]
        if not found or _LEAVES_SOME_OUT.search(rest):
            continue
        if language == "rust":
            places, wanted = _crates(rest.split(), call.folder, packages)
        else:
            places = _paths(tree, rest.split(), folder_of(call))
        is_deep = language != "go" or "..." in rest  # To Go, a folder is one package, without those within it.
        inside = (file for at in places if at or wanted for file in tree.under(at) if is_deep or parent(file) == at)
        files |= {file: wanted for file in inside if language_of_test(file) == language}
    return dict(islice(files.items(), _MOST_FILES))


def _paths(tree: Tree, arguments: Sequence[str], folder: str) -> list[str]:
    plain = [word for before, word in pairwise(["", *arguments]) if word[0] != "-" and before != "-c"]
    paths = [join(folder, word.removesuffix("...")) for word in plain if "/" in word or "." in word]
    return [path for path in paths if tree.first("", path)] if paths else [folder] * (set(plain) <= {"run"})


def _crates(arguments: Sequence[str], folder: str, packages: Mapping[str, str]) -> tuple[list[str], str]:
    pairs = list(pairwise(["", *arguments]))
    wanted = next((word for before, word in pairs if word[0] != "-" and before not in _TAKE_A_VALUE), "")
    crates = [packages.get(word, word) for before, word in pairs if before in ("-p", "--package")] or [folder]
    parts = [f"tests/{word}{ending}" for before, word in pairs if before == "--test" for ending in ("", ".rs")]
    parts += ["src"] * any(word in ("--lib", "--bin", "--bins") for word in arguments)
    return [join(crate, part) for crate in crates for part in parts or [""]], wanted
