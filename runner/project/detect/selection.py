"""Which test files a command picks out of a project's, going by its arguments and its folder."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice, pairwise

from runner.project.detect.definitions import language_of_test
from runner.project.detect.files import Tree, join, parent
from runner.project.detect.programs import MANIFESTS
from runner.project.detect.scripts import Call, folder_of

_RUNNERS = {
    "python": re.compile(r"(?:python3? -m )?pytest\b"),
    "node": re.compile(
        r"(?:(?:yarn|pnpm)(?: -\S+(?: [^-\s]\S*)?)*?(?: exec| run)? )?(?:vitest|jest|mocha)\b"
        r"|(?:playwright|bun) test|(?:node|tsx) --test"
    ),
    "go": re.compile(r"go test|gotestsum"),
    "rust": re.compile(r"cargo (?:\+\S+ )?(?:test|nextest run)"),
    "ruby": re.compile(r"rspec|(?:bin/)?rails test"),
    "elixir": re.compile(r"mix test"),
    "bats": re.compile(r"bats\b"),
}
_LEAVES_SOME_OUT = re.compile(
    r" (?:-[kmtgeE]|-run|-skip|-short|--(?:exact|ignore|exclude|deselect|skip|grep|only|tag|shard|doc|no-run"
    r"|test-?[nN]ame)\S*)"
    r"(?:[ =]|$)|::|:\d"
)
_TAKE_A_VALUE = ("-p", "--package", "--test", "--bin", "--features", "-F", "--profile", "--target", "-j")
_BY_NAME = re.compile(r"(?: -(?:run|k|t)[ =]\^?|::(?:\w+::)*)(\w+)(?= |$)(?! (?:and|or) )(?<!not)")
_KEPT_APART = re.compile(r"(?<![a-z])(?:e2e|integration|acceptance|playwright|cypress|bench|examples)(?![a-z])")
_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn", "bun", "make", "just", "mise", "task")
_MOST_FILES = 1000


def selected_tests(tree: Tree, calls: Sequence[Call], packages: Mapping[str, str]) -> dict[str, str]:
    """Each file, with what a test's name must contain for it to run.

    None where tests are left out in another way, nor for a whole suite that its settings may narrow.
    """
    files = _named_files(tree, calls[0]) if calls else {}
    for call in () if files else calls:
        line = " ".join([call.program, *call.words[1:]])
        language, found = next(((name, at) for name, each in _RUNNERS.items() if (at := each.match(line))), ("", None))
        rest, wanted = line[found.end() :] if found else "", ""
        if language != "rust" and (by_name := _BY_NAME.search(rest)):
            rest, wanted = rest.replace(by_name[0], ""), by_name[1]
        if not found or _LEAVES_SOME_OUT.search(rest.replace("::", "") if language == "rust" else rest):
            continue
        if language == "rust":
            places, wanted = _crates(rest.split(), call.folder, packages)
        else:
            places = _paths(tree, rest.split(), folder_of(call), is_a_filter=language == "node")
            if language != "go" and places == [folder_of(call)] and not wanted:
                continue
        is_deep = language != "go" or "..." in rest  # To Go, a folder is one package, without those within it.
        spans_projects = "--workspace" in rest or language not in ("go", "rust")
        inside = (
            file
            for at in places
            for file in tree.under(at)
            if language_of_test(file) == language
            and (is_deep or parent(file) == at)
            and (spans_projects or _is_of(tree, at, file, language))
        )
        kept = (file for file in inside if all(kind in line for kind in kept_apart(file)) or language == "rust")
        files |= dict.fromkeys(kept, wanted)
    return dict(islice(files.items(), _MOST_FILES))


def kept_apart(file: str) -> frozenset[str]:
    """The words of a path that put its tests outside the usual run."""
    return frozenset(_KEPT_APART.findall(file))


def _named_files(tree: Tree, call: Call) -> dict[str, str]:
    """A script that is given test files passes them on to its runner."""
    takes_arguments = call.program not in ("make", "task")  # To these, a bare file is another target.
    given = [word.rpartition("=")[2] for word in call.words[1:] if takes_arguments or "=" in word]
    if any(word.startswith("-") and word != "--" for word in call.words[2:]) or call.program not in _SCRIPT_RUNNERS:
        return {}
    found = [tree.find(word) for word in given if language_of_test(word)]
    return {paths[0]: "" for paths in found if len(paths) == 1}


def _is_of(tree: Tree, place: str, file: str, language: str) -> bool:
    """Go stops at the next module, and Cargo at the next crate unless it is in a workspace that is no crate."""
    manifest = tree.nearest(place, *MANIFESTS[language])
    is_a_crate = language == "go" or bool(tree.table(manifest, "package"))
    return not is_a_crate or tree.nearest(parent(file), *MANIFESTS[language]) == manifest


def _paths(tree: Tree, arguments: Sequence[str], folder: str, *, is_a_filter: bool) -> list[str]:
    plain = [word for before, word in pairwise(["", *arguments]) if word[0] != "-" and before != "-c"]
    paths = [join(folder, word.removesuffix("...")) for word in plain if "/" in word or "." in word]
    if not paths and set(plain) <= {"run"}:
        return [folder]
    existing = [path for path in paths if not path or tree.first("", path)]
    # Jest and Vitest take any part of a path.
    parts = [word for word in plain if is_a_filter and word != "run" and join(folder, word) not in existing]
    return existing + [file for file in tree.under(folder) if parts and any(part in file for part in parts)]


def _crates(arguments: Sequence[str], folder: str, packages: Mapping[str, str]) -> tuple[list[str], str]:
    pairs = list(pairwise(["", *arguments]))
    wanted = next((word for before, word in pairs if word[0] != "-" and before not in _TAKE_A_VALUE), "")
    crates = [packages.get(word, word) for before, word in pairs if before in ("-p", "--package")] or [folder]
    parts = [f"tests/{word}{ending}" for before, word in pairs if before == "--test" for ending in ("", ".rs")]
    parts += ["src"] * any(word in ("--lib", "--bin", "--bins") for word in arguments)
    return [join(crate, part) for crate in crates for part in parts or [""]], wanted
