"""Which version of a toolchain a project would get: by its pins, its workflows, its lock file, or else the LTS."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from runner.project.detect.files import Tree, parent, strings, upwards
from runner.project.detect.node import package_at
from runner.project.detect.python import python_at
from runner.project.detect.ranges import COMPARISON, allows
from runner.project.detect.task_runners import MISE_FILES

_ALIASES = {"nodejs": "node", "golang": "go"}
_VERSION_FILES = {
    "node": (".nvmrc", ".node-version"),
    "python": (".python-version",),
    "ruby": (".ruby-version",),
    "java": (".java-version",),
    "rust": ("rust-toolchain",),
    "go": (".go-version",),
    "bun": (".bun-version",),
}
# Where a manifest says, or implies, which version it needs.
_IMPLIED = (
    ("rust", "rust-toolchain.toml", r"""^channel *= *["'](.+?)["']"""),
    ("go", "go.mod", r"^toolchain go(\S+)"),
    ("go", "go.mod", r"^go (\d+\.\d+)"),
    ("ruby", "Gemfile", r"""^ruby ["'][~>= ]*([\d.]+)"""),
    ("java", "pom.xml", r"<(?:java\.version|maven\.compiler\.(?:release|source))>(?:1\.)?(\d+)<"),
    ("java", "build.gradle", r"JavaLanguageVersion\.of\((\d+)"),
    ("java", "build.gradle.kts", r"(?:JavaLanguageVersion\.of|jvmToolchain)\((\d+)"),
    ("node", "package.json", r'"volta": *\{[^}]*"node": *"([\d.]+)"'),
    ("python", "runtime.txt", r"^python-(\d+\.\d+)"),
    ("python", "Pipfile", r"""^python_version *= *["'](\d+\.\d+)"""),
)
# The default first. A line becomes the default once common packages run on it: jsonwebtoken long crashed on Node 26.
_LINES = {
    "node": ("24", "22", "20", "18", "16", "26", "14"),
    "python": ("3.13", "3.12", "3.11", "3.10", "3.9", "3.14", "3.8"),
    "java": ("21",),
}
# The newest Node that was current while each of these lock formats was written.
_NODE_OF_LOCK = {r'"lockfileVersion": 1\b': "16", r"^lockfileVersion: '?5\.": "16", r"^lockfileVersion: '?6\.": "20"}
# It hashes with MD4, which the OpenSSL of later versions refuses.
_WEBPACK_4 = re.compile(r'^"?webpack@[\^~]?4\.|^  /?webpack[@/]4\.|"node_modules/webpack": \{\s+"version": "4\.', re.M)
_NODE_OF_PACKAGE = re.compile(r"""engines"?: \{[^}]*?\bnode"?: ["']?([^"'},\n]+)""")


@dataclass(frozen=True)
class Wanted:
    version: str
    """As mise takes it."""
    source: str
    is_pinned: bool = False
    """A file of the project names this version."""
    allowed: str = ""
    """The range that the manifest allows."""
    is_default: bool = False


def wanted_version(tree: Tree, language: str, folder: str) -> Wanted:
    if pinned := pinned_tools(tree, folder).get(language):
        return Wanted(pinned, "the project's pin", is_pinned=True)
    allowed, lock = "", ""
    if language == "node" and (package := package_at(tree, folder)):
        ranges = (tree.string(each.manifest, "engines", "node") for each in (package, package.workspace))
        allowed, lock = next(filter(None, ranges), ""), (package.lock_file and tree.read(package.lock_file)) or ""
    elif language == "python":
        pyproject = python_at(tree, folder).pyproject
        allowed = tree.string(pyproject, "project", "requires-python")
        allowed = allowed or tree.string(pyproject, "tool", "poetry", "dependencies", "python")
    lines = [line for line in _LINES.get(language, ("latest",)) if allows(allowed, line)]
    if in_workflows := [version for version in _in_workflows(tree, language) if allows(allowed, version)]:
        # Of a matrix, the likeliest to have every package built for it.
        usual = (version for line in lines for version in in_workflows if f"{version}.".startswith(f"{line}."))
        return Wanted(next(usual, in_workflows[0]), "the project's workflows", allowed=allowed)
    if not lines:
        named = COMPARISON.search(allowed)
        return Wanted(named[2] if named else "latest", "the manifest", allowed=allowed)
    era = next((line for sign, line in _NODE_OF_LOCK.items() if re.search(sign, lock[:500], re.M)), None)
    era = "16" if _WEBPACK_4.search(lock) else era
    images = re.findall(
        rf"^FROM (?:\S+ )?(?:\S+/)?{language}:(3\.\d+|\d\d)",
        tree.read(tree.nearest(folder, "Dockerfile") or "Dockerfile") or "",
        re.M,
    )
    in_image = next((line for line in images if line in lines), None)
    era = in_image or era
    demands = set(_NODE_OF_PACKAGE.findall(lock))
    best = min(lines, key=lambda line: (sum(not allows(each, line) for each in demands), line != era))
    is_default = best == _LINES.get(language, ("latest",))[0] and best != in_image
    source = "the default" if is_default else "the manifest" if best == lines[0] else "the lock file"
    source = "the Dockerfile" if best == in_image else source
    return Wanted(best, source, allowed=allowed, is_default=is_default)


def pinned_tools(tree: Tree, folder: str) -> dict[str, str]:
    """Versions by mise's name for the tool. An inner folder overrides an outer one, and mise's files the others."""
    pins: dict[str, str] = {}
    for place in reversed(list(upwards(folder))):
        for tool, file, pattern in reversed(_IMPLIED):
            if found := re.search(pattern, tree.text(place, file), re.M):
                pins[tool] = found[1]
        for tool, files in _VERSION_FILES.items():
            if found := re.search(r"^\s*(?:v|ruby-)?(\w[\w./*-]*)\s*(?:#|$)", tree.text(place, *files), re.M):
                pins[tool] = found[1].replace("lts/*", "lts").replace("lts/", "lts-")
        listed = re.findall(r"^ *([\w:/@.-]+)[ \t]+([^\s#]+)", tree.text(place, ".tool-versions"), re.M)
        for tool, given in tree.table(tree.first(place, *MISE_FILES), "tools").items():
            listed += [(tool, v) for v in strings(given.get("version") if isinstance(given, dict) else given)[:1]]
        pins |= {_ALIASES.get(tool, tool): version for tool, version in listed if version != "system"}
    return pins


def _in_workflows(tree: Tree, language: str) -> Iterator[str]:
    """The versions that `setup-node` and its kin are given, directly or through a matrix or a variable."""
    for path in (path for path in tree.under(".github/workflows") if parent(path) == ".github/workflows"):
        # YAML would read 3.10 as 3.1, so the text is searched.
        text = tree.read(path) or ""
        for given in re.findall(rf"^ +{language}-version: *(\S.*)", text, re.M):
            if reference := re.search(r"\b(?:matrix|env)\.([\w-]+)", given):
                listed = re.search(rf"^ +{reference[1]}:( *[^$\s].*|(?:\s+- .*)+)", text, re.M)
                given = listed[1] if listed else ""
            versions = re.findall(r"(?<![\w.>=])\d+(?:\.\d+)*", re.sub("#.*", "", given))
            yield from (version for version in versions if version != "3")
