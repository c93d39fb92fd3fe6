"""Whether a file exists, and what it holds."""

import asyncio
import os
from pathlib import Path

from runner.checks.assertions import Comparison, ExpectFile
from runner.checks.comparing import claims_absence, compare
from runner.checks.outcome import StepOutcome, refuted, unproven
from runner.checks.reading import Reading
from runner.system.files import inside, read_inside
from runner.workspace import Workspace

_NOT_THE_PROJECTS = {".git", "node_modules", ".venv", "venv", "__pycache__", ".tox"}


async def judge_file(step: ExpectFile, site: Workspace, folder: str) -> StepOutcome:
    """`folder` is where the item's last command ran."""
    name, top = step.path.strip(), site.tree.root
    if not name or name.startswith("~") or inside(top, site.root / name) is None:
        return unproven(f"`{name}` leads out of the checkout")
    found = await asyncio.to_thread(_locate, name, site, folder)
    if any(inside(top, path) is None for path in found):
        return unproven(f"`{name}` leads out of the checkout")
    shown = [os.path.relpath(path, site.root) for path in found]
    if not found:
        if step.exists and claims_absence(step.text):
            return unproven(f"`{name}` does not exist, so what it lacks proves nothing")
        return refuted(f"`{name}` does not exist") if step.exists else StepOutcome()
    if len(found) > 1 and ("*" not in name or step.text):
        return StepOutcome("stuck", f"`{name}` may be any of {', '.join(shown[:5])}; give its path")
    if not step.exists:
        return refuted(f"`{shown[0]}` exists")
    if not found[0].exists():
        return refuted(f"`{shown[0]}` is a link to nothing")
    return _contents(top, found[0], shown[0], step.text) if step.text else StepOutcome(detail=f"found {shown[0]}")


def _contents(top: Path, path: Path, name: str, wanted: Comparison) -> StepOutcome:
    if path.is_dir():
        return unproven(f"`{name}` is a folder")
    text = read_inside(top, path)
    if text is None or "\0" in text:
        return unproven(f"`{name}` is not a UTF-8 text file of a size that can be read")
    return compare(f"`{name}`", Reading(text), wanted)


def _locate(name: str, site: Workspace, folder: str) -> list[Path]:
    """An exact path first. Then the end of a tracked file's path; last, the name of an ignored or new file."""
    for base in dict.fromkeys((site.root / folder, site.root, site.tree.root)):
        if os.path.lexists(base / name):
            return [base / name]
        if "*" in name and (matches := _matching(base, name)):
            return matches
    if name.startswith(("./", "/")):
        return []
    tracked = [site.root / path for path in site.project.find(name) if os.path.lexists(site.root / path)]
    return tracked if tracked or "/" in name.rstrip("/") else _named(site.root, name.rstrip("/"))


def _matching(base: Path, pattern: str) -> list[Path]:
    try:
        return sorted(base.glob(pattern))
    except (ValueError, NotImplementedError):
        return []


def _named(root: Path, name: str) -> list[Path]:
    found = []
    for place, folders, files in os.walk(root):
        found += [
            Path(place, each) for each in (*folders, *files) if each == name or ("*" in name and Path(each).match(name))
        ]
        folders[:] = [each for each in folders if each not in _NOT_THE_PROJECTS]
    return sorted(found)
