"""Compilers, interpreters and package managers that the machine lacks: from mise, npm or uv."""

import json
import logging
import re
from pathlib import Path

from runner.project.detect.files import Tree, strings, upwards
from runner.project.detect.node import package_at
from runner.project.detect.programs import MISE_TOOLS, PYTHON_TOOLS, RUNTIMES
from runner.project.detect.task_runners import MISE_FILES
from runner.project.setup.diagnosis import missing_tool
from runner.project.setup.tool_path import ToolPath

log = logging.getLogger(__name__)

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
    ("node", "package.json", r'"node": *"[\^~]?(\d+)[\d.x]*"'),
)
_UNPINNED = {"node": "lts", "java": "21"}
_FROM_NPM = {"pnpm": "pnpm", "pnpx": "pnpm", "yarn": "yarn", "bun": "bun", "bunx": "bun"}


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


class Toolchains:
    """In the container the project's pins decide. Elsewhere the job's own tools do, and only gaps are filled."""

    def __init__(self, tree: Tree, tool_path: ToolPath) -> None:
        self._tree, self._shop = tree, tool_path
        self._pins_decide = tool_path.processes.account is not None

    async def language(self, language: str, folder: str) -> None:
        program = RUNTIMES[language]
        version = pinned_tools(self._tree, folder).get(language)
        self._shop.use(language, [])
        if not self._shop.has(program):
            await self._through_mise(program, language, version or _UNPINNED.get(language, "latest"), folder)
        elif self._pins_decide and version and not await self._has_version(program, version):
            await self._through_mise(program, language, version, folder)

    async def program(self, program: str, folder: str) -> None:
        """Provides it if there is a known way. Otherwise the command is left to fail in its own words."""
        if self._shop.has(program):
            return
        pins = pinned_tools(self._tree, folder)
        tool = MISE_TOOLS.get(program) or _FROM_NPM.get(program, program)
        pinned = next((name for name in pins if re.split("[:/]", name)[-1] == tool), None)
        if pinned and self._shop.has("mise"):
            await self._through_mise(program, pinned, pins[pinned], folder)
        elif program in _FROM_NPM:
            await self._through_npm(tool, folder)
        elif program in PYTHON_TOOLS and self._shop.has("uv"):
            tools = self._shop.scratch / "uv-tools"
            env = {"UV_TOOL_DIR": str(tools), "UV_TOOL_BIN_DIR": str(tools / ".bin")}
            await self._install(program, ["uv", "tool", "install", program], env, tools / ".bin")
        elif program in MISE_TOOLS and self._shop.has("mise"):
            await self._through_mise(program, tool, "latest", folder)

    async def _has_version(self, program: str, version: str) -> bool:
        done = await self._shop.once([program, "version" if program == "go" else "--version"])
        return re.search(rf"(?<![\d.]){re.escape(version)}(?!\d)", done.output.text) is not None

    async def _through_mise(self, program: str, tool: str, version: str, folder: str) -> None:
        if not self._shop.has("mise"):
            return
        wanted = f"{tool}@{version}"
        done = await self._shop.once(["mise", "where", wanted], folder)
        if not done.ok:
            done = await self._shop.once(["mise", "install", wanted], folder, announce=f"Installing {wanted} with mise")
        if done.ok:
            done = await self._shop.once(["mise", "env", "--json", wanted], folder)
        if done.ok:
            # Its PATH would bring along every other pinned tool, over the job's own.
            folders = await self._shop.once(["mise", "bin-paths", wanted], folder)
            self._shop.use(tool, folders.stdout.raw.splitlines(), json.loads(done.stdout.data))
        elif self._shop.has(program):
            log.warning("mise could not install %s, so the image's own %s is used", wanted, program)
        else:
            raise missing_tool(program, f"mise could not install {wanted}: {done.output.last_lines(3)}")

    async def _through_npm(self, manager: str, folder: str) -> None:
        await self.language("node", folder)
        package = package_at(self._tree, folder)
        version = package.manager_version if package and package.manager == manager else "latest"
        name = "@yarnpkg/cli-dist" if manager == "yarn" and version[0] in "23456789" else manager
        prefix = self._shop.scratch / manager
        command = ["npm", "install", "--global", "--prefix", str(prefix), f"{name}@{version}"]
        if self._shop.has("npm"):
            await self._install(manager, command, {}, prefix / "bin")

    async def _install(self, program: str, command: list[str], env: dict[str, str], programs: Path) -> None:
        done = await self._shop.once(command, env=env, announce=f"Installing {program}")
        if not done.ok:
            raise missing_tool(program, f"`{command[0]}` could not install it: {done.output.last_lines(3)}")
        self._shop.use(program, [programs])
