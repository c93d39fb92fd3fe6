"""Finds scenario files, and deals them out to the legs of a matrix."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import JsonValue

from runner.errors import RunnerError
from runner.scenario.document import Scenario
from runner.scenario.parsing import read_scenario

MOST_LEGS = 256
"""The limit of a matrix in GitHub Actions."""

Found = dict[str, Scenario | RunnerError]
"""By the file's path from the project's folder."""


def find_scenarios(root: Path, paths: Sequence[Path]) -> Found:
    """A file that is named is always taken. In a folder or a pattern, it needs front matter or steps."""
    found: Found = {}
    for given in (line.strip() for path in paths for line in str(path).splitlines() if line.strip()):
        is_named = (root / given).is_file()
        for path in [root / given] if is_named else _files_of(root, given):
            file = shown_path(root, path)
            try:
                scenario = read_scenario(path, file)
            except RunnerError as error:
                found[file] = error
                continue
            if is_named or scenario.has_front_matter or (scenario.steps and path.stem.lower() != "readme"):
                found[file] = scenario
    return found


def shown_path(root: Path, path: Path) -> str:
    normal = Path(os.path.normpath(root / path))
    return (normal.relative_to(root) if normal.is_relative_to(root) else normal).as_posix()


def _files_of(root: Path, given: str) -> Iterator[Path]:
    if (root / given).is_dir():
        for folder, subfolders, files in os.walk(root / given):
            subfolders[:] = sorted(name for name in subfolders if name not in (".git", "node_modules", ".venv"))
            paths = (Path(folder, name) for name in sorted(files) if name.lower().endswith((".md", ".markdown")))
            yield from (path for path in paths if not path.is_symlink())
    elif set(given) & set("*?[") and not Path(given).is_absolute():
        yield from (path for path in sorted(root.glob(given)) if path.is_file() and not path.is_symlink())
    else:
        raise RunnerError(f"There is no file or folder {given} in {root}.")


def describe(file: str, scenario: Scenario | RunnerError) -> dict[str, JsonValue]:
    if isinstance(scenario, RunnerError):
        return {"file": file, "error": str(scenario)}
    return {
        "file": file,
        "name": scenario.name,
        "steps": len(scenario.steps),
        "has_setup": bool(scenario.setup),
        "has_cleanup": bool(scenario.cleanup),
    }


def matrix(found: Found) -> dict[str, list[dict[str, str]]]:
    """A file that cannot be read gets its leg too, which fails, so that it cannot drop out unnoticed."""
    files = list(found)
    count = min(len(files), MOST_LEGS)
    legs = []
    for number in range(count):
        group = files[number * len(files) // count : (number + 1) * len(files) // count]
        first = found[group[0]]
        name = first.name[:100] if isinstance(first, Scenario) else group[0]
        legs.append({"name": name + (f" and {len(group) - 1} more" if group[1:] else ""), "file": "\n".join(group)})
    return {"include": legs}
