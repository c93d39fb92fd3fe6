"""The folder that results go to. The runner deletes or overwrites only the files there that it wrote itself."""

import hashlib
import json
import logging
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from runner.errors import RunnerError
from runner.system.files import inside, read_inside, write_atomically

log = logging.getLogger(__name__)

_RECORD = ".pr-test-runner.json"
"""The digest of each file that the runner wrote, by path."""
_REPORTS = ("results.json", "summary.md", "junit.xml", "report.html", "scenarios.json", "evidence.json", "step-*.json")
_IGNORE_ALL = "*\n"


def clear_earlier_results(out: Path) -> None:
    """Call it before anything runs, so that a run that ends early leaves no results that pass for its own.

    Refuses a folder in which a report would take the place of somebody's file.
    """
    if out.is_symlink() or (out / "evidence").is_symlink() or out.is_file():
        raise RunnerError(f"{out} is a file or a link, or its `evidence` is. Choose another --out.")
    try:
        own = _own_files(out)
        if taken := sorted(path.name for path in out.glob("*") if _is_report(path.name) and path.name not in own):
            raise RunnerError(
                f"The results would overwrite {out / taken[0]}, which is not the runner's own. "
                "Move it, or choose another --out."
            )
        for name in [name for name in own if _is_report(name) or "/" in name]:
            (out / name).unlink()
            del own[name]
        if own or (out / _RECORD).exists():
            write_atomically(out / _RECORD, json.dumps(own))
    except OSError as error:
        raise RunnerError(f"Cannot clear the results in {out}: {error}. Choose another --out.") from error


def write_results(out: Path, files: Mapping[str, Path | str]) -> None:
    """Writes texts and copies of files, by path, in order."""
    try:
        _make_folder(out)
        # A folder that holds other things is the user's, and must not become invisible to git.
        if not any(out.iterdir()):
            write_atomically(out / ".gitignore", _IGNORE_ALL)
        own = _own_files(out)
        try:
            for name, source in files.items():
                for parent in reversed(Path(name).parents[:-1]):
                    _make_folder(out / parent)
                # A report's name was free when the run began, so a file of that name is the work of the tested code.
                if name not in own and not _is_report(name) and (out / name).is_file():
                    log.warning("%s is not the runner's own, so the run's file of that name is left out.", out / name)
                    continue
                write_atomically(out / name, source.read_bytes() if isinstance(source, Path) else source)
                own[name] = _digest(out / name)
        finally:
            write_atomically(out / _RECORD, json.dumps(own))
    except OSError as error:
        raise RunnerError(f"Cannot write the results to {out}: {error}. Choose another --out.") from error


def _own_files(out: Path) -> dict[str, str]:
    """Those that are as the runner wrote them. One that somebody has edited is theirs."""
    recorded = _json_object(out, _RECORD)
    names = recorded if (out / _RECORD).exists() else _unrecorded(out)
    digests = {
        name: _digest(path) for name in names if inside(out, name) == (path := out.resolve() / name) and path.is_file()
    }
    return {name: digest for name, digest in digests.items() if recorded.get(name, digest) == digest}


def _unrecorded(out: Path) -> list[str]:
    """The files of a run that left no record: one of release 1.0, or an artifact, which loses its hidden files."""
    results, scenarios, scenario = (_json_object(out, f"{name}.json") for name in ("results", "scenarios", "evidence"))
    is_ours = results.get("schema") == 1 and ("items" in results or "cases" in results)
    if not (is_ours or scenarios.keys() == {"schema", "scenarios"} or {"overall_result", "run_id"} <= scenario.keys()):
        return []
    names = [path.name for path in out.iterdir() if _is_report(path.name) or path.name == "last-build.json"]
    is_dedicated, mentioned = read_inside(out, ".gitignore") == _IGNORE_ALL, json.dumps(results)
    for name in (path.relative_to(out).as_posix() for path in (out / "evidence").rglob("*")):
        # Release 1.0 kept what it undid as patches, which may be the only copy of a person's work.
        is_backup = name.endswith(".patch") and not name.endswith(("-fix.patch", "evidence/changes.patch"))
        if (is_dedicated or f'"{name}"' in mentioned) and not is_backup:
            names.append(name)
    return names


def _is_report(name: str) -> bool:
    return any(fnmatchcase(name.lower(), pattern) for pattern in _REPORTS)


def _json_object(out: Path, name: str) -> dict[str, object]:
    try:
        data = json.loads(read_inside(out, name) or "")
    except (ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _make_folder(path: Path) -> None:
    if path.is_symlink():
        path.unlink()
    path.mkdir(parents=True, exist_ok=True)
