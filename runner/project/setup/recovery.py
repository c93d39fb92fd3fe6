"""What a failure's output suggests is wrong with the checkout's surroundings."""

import os
import re

from runner.project.detect.facts import Project
from runner.project.setup.tool_path import ToolPath

STALE_DEPENDENCIES = re.compile(
    r"Cannot find (module|package) '[^./]|ModuleNotFoundError|Failed to resolve import \"[^./]|Can't resolve '[^./]"
    r"|Bundler::GemNotFound|Could not find gem|NODE_MODULE_VERSION|ERR_PNPM_OUTDATED|: (command )?not found"
)
UNSEEDED = re.compile(
    r"no such table|relation \S+ does not exist|Table \S+ doesn't exist|unapplied migration|\b(un)?seed", re.IGNORECASE
)
_ABOUT_VARIABLES = re.compile(r"\.env\b|environment variable|\benv var", re.IGNORECASE)


async def copy_env_files(project: Project, shop: ToolPath, output: str) -> list[str]:
    """Makes each missing `.env` from the example beside it, if git ignores it and the output hints at it."""
    copied = []
    for example in (path for name in (".env.example", ".env.sample") for path in project.find(name)):
        target = example.rpartition(".")[0]
        names = re.findall(r"^(?:export )?([A-Z][A-Z0-9_]{3,}) *=", project.read(example) or "", re.MULTILINE)
        is_hinted = _ABOUT_VARIABLES.search(output) or any(name in output for name in names)
        if not is_hinted or os.path.lexists(project.root / target):
            continue
        is_ignored = (await shop.run(["git", "check-ignore", "--", target])).ok
        if is_ignored and (await shop.run(["cp", "--", example, target])).ok:
            copied.append(f"copied {example} to {target}")
    return copied
