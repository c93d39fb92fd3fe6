"""Which tool a step uses, and how to install one that is missing."""

import re
import shutil
from dataclasses import dataclass

from runner.scenario.document import Block, Header, ScenarioStep
from runner.system.shell_syntax import calls_in

_INSTALL = {
    **{
        name: f"brew install {name}"
        for name in ("k6", "hurl", "hey", "trivy", "grype", "syft", "gitleaks", "nuclei", "vegeta", "wrk", "grpcurl")
    },
    **{
        name: f"npm install --global {name}"
        for name in ("pa11y", "lighthouse", "newman", "artillery", "autocannon", "agent-browser", "pnpm", "yarn")
    },
    **{name: f"pipx install {name}" for name in ("semgrep", "locust", "checkov", "bandit", "schemathesis", "uv")},
    **{name: f"apt-get install {name}" for name in ("curl", "wget", "jq", "git", "sqlite3", "python3", "shellcheck")},
    **dict.fromkeys(("node", "npm", "npx"), "apt-get install nodejs npm"),
    **{name: f"npm install --save-dev {name}" for name in ("cypress", "vitest", "jest")},
    "playwright": "npm install --save-dev @playwright/test && npx playwright install chromium",
    "axe": "npm install --global @axe-core/cli",
    "pytest": "pip install pytest",
    "psql": "apt-get install postgresql-client",
    "redis-cli": "apt-get install redis-tools",
    "docker": "see https://docs.docker.com/engine/install/",
}
INTERPRETERS = {"python": "python3", "node": "node", "hurl": "hurl", "k6": "k6"}
_SCAFFOLDING = {
    *("[", "[[", ":", ".", "cd", "command", "declare", "echo", "eval", "exec", "exit", "export", "false", "local"),
    *("mkdir", "printf", "read", "return", "set", "source", "test", "trap", "true", "type", "unset", "wait", "which"),
}
_IN_TITLE = re.compile(r"(.*?)\s*[(（]\s*`?([\w.+-]+)`?\s*[)）]")
_CHAT_COMMAND = re.compile(r"/[\w-]+:[\w:-]+")


@dataclass(frozen=True)
class Tooling:
    name: str
    """The step's title without its tool."""
    tool: str
    needs: tuple[str, ...]
    """Without one of these programs, the step is not even tried."""


def install_hint(tool: str) -> str:
    return _INSTALL.get(tool, f"install {tool} and put it on PATH")


def tooling(step: ScenarioStep, header: Header, path: str) -> Tooling:
    declared = (*header.required, *header.optional)
    called = [word for block in step.blocks for word in _programs(block)]
    tool = next(iter(called), step.blocks[0].language if step.blocks else "")
    needs = [word for word in called if word in header.required or (word == tool and word in (*declared, *_INSTALL))]
    # A script that asks whether a tool is there has its own answer to its absence.
    needs = [word for word in needs if not any(_asks_for(word, block.code) for block in step.blocks)]
    needs += [INTERPRETERS[block.language] for block in step.blocks if block.language in INTERPRETERS]
    titled = _IN_TITLE.fullmatch(step.title)
    if titled and (titled[2] in (*declared, *_INSTALL, tool) or shutil.which(titled[2], path=path)):
        # The runner's own browser is no program on PATH.
        in_shell = any(block.language not in ("browser", "check") for block in step.blocks)
        return Tooling(titled[1] or step.title, titled[2], tuple(dict.fromkeys([titled[2]] * in_shell + needs)))
    return Tooling(step.title, tool, tuple(dict.fromkeys(needs)))


def chat_command(block: Block) -> str | None:
    """Such as `/plugin:review`, which is for an assistant to run even where it stands in a shell fence."""
    lines = (line.split()[0] for line in block.code.splitlines() if line.strip() and line.lstrip()[0] != "#")
    first = next(lines, "") if block.language == "bash" else ""
    words = [first, *_programs(block)]
    return next((word for word in words if _CHAT_COMMAND.fullmatch(word)), None)


def _programs(block: Block) -> list[str]:
    if block.language != "bash":
        return [INTERPRETERS[block.language]] if block.language in INTERPRETERS else []
    calls = [call for call in calls_in(block.code, tolerant=True) or () if call.words]
    calls.sort(key=lambda call: call.hidden_by == "substitution")
    return [call.words[0] for call in calls if call.words[0] not in _SCAFFOLDING and "$" not in call.words[0]]


def _asks_for(tool: str, script: str) -> bool:
    return re.search(rf"\b(command -v|which|type|hash) +['\"]?{re.escape(tool)}(?![\w-])", script) is not None
