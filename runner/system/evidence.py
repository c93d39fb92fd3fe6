"""A run's files, kept out of reach of the code under test until the run has ended."""

import shutil
from pathlib import Path

from runner.errors import RunnerError
from runner.system.files import read_inside, write_atomically
from runner.system.processes import Processes

_IGNORE_ALL = "*\n"


class Evidence:
    def __init__(self, processes: Processes) -> None:
        self.folder = processes.private_folder()
        self._redact = processes.redactor

    def save(self, name: str, content: str | bytes) -> str:
        """Stores redacted text, or bytes known to hold no secret. Returns its path relative to the results folder."""
        wanted = self.folder / "evidence" / name
        path, copy = wanted, 1
        while path.exists():
            copy += 1
            path = wanted.with_stem(f"{wanted.stem}-{copy}")
        write_atomically(path, self._redact(content) if isinstance(content, str) else content)
        return path.relative_to(self.folder).as_posix()

    def deliver(self, out: Path, reports: dict[str, str] | None = None) -> None:
        """Writes the evidence and `reports`, which are already redacted, to a folder that ignores itself in git."""
        try:
            _make_folder(out)
            files = {path.relative_to(self.folder): path for path in self.folder.rglob("*") if path.is_file()}
            # A folder that holds other things is the user's, and must not become invisible to git.
            if not any(out.iterdir()):
                write_atomically(out / ".gitignore", _IGNORE_ALL)
            for name, source in files.items():
                for parent in reversed(name.parents[:-1]):
                    _make_folder(out / parent)
                write_atomically(out / name, source.read_bytes())
            for report, text in (reports or {}).items():
                write_atomically(out / report, text)
        except OSError as error:
            raise RunnerError(f"Cannot write the results to {out}: {error}. Choose another --out.") from error


def clear_earlier_results(out: Path) -> None:
    """So that a run that ends early leaves no results that pass for its own."""
    # In a folder of the user's, files of these names are theirs.
    if read_inside(out, ".gitignore") == _IGNORE_ALL and (out / "results.json").is_file() and not out.is_symlink():
        shutil.rmtree(out / "evidence", ignore_errors=True)
        for name in ("results.json", "summary.md", "junit.xml", "report.html"):
            (out / name).unlink(missing_ok=True)


def _make_folder(path: Path) -> None:
    if path.is_symlink():
        path.unlink()
    path.mkdir(parents=True, exist_ok=True)
