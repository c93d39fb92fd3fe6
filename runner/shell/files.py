"""The files of the checkout as an item names them: whether one exists, who wrote it, and what it holds."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from runner.checks.assertions import ExpectFile
from runner.checks.comparing import claims_absence, compare
from runner.checks.matching import has_phrase, trace_of
from runner.checks.outcome import StepFailed, StepOutcome, refuted, unproven
from runner.checks.reading import Reading
from runner.project.detect.facts import Project
from runner.system.files import inside, read_inside
from runner.system.git import listed

_NOT_THE_PROJECTS = {".git", "node_modules", ".venv", "venv", "__pycache__", ".tox"}
_BORROWED = re.compile(r"(?:^|/)(?:vendor|third[-_]party|examples?|_*fixtures?_*|testdata)/")
_LFS_POINTER = "version https://git-lfs.github.com/spec/"
_MOST_FILES = 2000
_PROSE = (".md", ".mdx", ".rst", ".html")
# A setting, an assignment or a call, but no directive to a tool, whose place is a comment.
_CODE = re.compile(r"""(?!(?:type|noqa|pragma|pylint|mypy|ruff|fmt):)(?:["']?[a-z][\w.-]*["']?: |[\w.-]+(?: ?=|\())""")
_COMMENT = re.compile(r"^[ \t]*(?:#|//|;|-- ).*|[ \t](?:#|//) .*|(?<!\S)/\*\*?\s(?s:.{0,5000}?)\*/", re.MULTILINE)


@dataclass(frozen=True)
class Files:
    project: Project
    top: Path
    """Of the repository. Nothing outside it is read."""
    folder: str = ""
    """Where the last command ran."""
    since: int | None = None
    """When the last action began, in nanoseconds."""

    def judge(self, step: ExpectFile) -> StepOutcome:
        """Raises StepFailed where the file cannot be told or read."""
        name = step.path.strip()
        found = self._locate(name)
        if not step.exists:
            return self._judge_absence(name, found)
        if not found:
            if claims_absence(step.text):
                return unproven(f"`{name}` does not exist, so what it lacks proves nothing")
            return refuted(f"`{name}` does not exist")
        if broken := next((path for path in found if not path.exists()), None):
            return refuted(f"`{self._shown(broken)}` is a link to nothing")
        if step.written and not (found := [path for path in found if self._is_written(path)]):
            return unproven(f"`{name}` was there before, and this command did not write it")
        if all(path.suffix and path.is_dir() and not any(path.iterdir()) for path in found) and name[-1] != "/":
            return unproven(f"`{self._shown(found[0])}` is an empty folder, and no file")
        if all(_BORROWED.search(self._shown(path).removesuffix(name)) for path in found):
            return unproven(f"there is no `{name}` but `{self._shown(found[0])}`, which may not be the one meant")
        if step.text and step.text.lacks and step.text.is_absence and step.text.equals is None:
            found = self._all_files(name, found)
        elif len(found) > 1 and ("*" not in name or step.text):
            raise self._ambiguous(name, found)
        if step.text is None:
            return StepOutcome(detail=f"found {self._shown(found[0])}")
        outcomes = [
            compare(f"`{self._shown(path)}`", self._text(path), step.text, match_case=step.match_case) for path in found
        ]
        worst = min(outcomes, key=lambda each: (each.outcome != "false", each.outcome == "ok"))
        if worst.outcome == "ok" and step.text.contains and self._is_commented_out(step.text.contains, found[0]):
            return unproven(f'`{self._shown(found[0])}` has "{step.text.contains}" only in a comment')
        if worst.outcome == "ok" and step.text.lacks and "/" not in name:
            for namesake in self.project.find(name):
                if trace_of(
                    self.project.read(namesake) or "", step.text.lacks, absence=True, match_case=step.match_case
                ):
                    return unproven(f"`{namesake}` has that name too, and has the text; give the path that is meant")
        return worst

    def read(self, name: str) -> Reading:
        found = self._locate(name.strip())
        if not found:
            raise StepFailed("missing", f"`{name}` does not exist")
        if len(found) > 1:
            raise self._ambiguous(name, found)
        return self._text(found[0])

    def _judge_absence(self, name: str, found: list[Path]) -> StepOutcome:
        if len(found) > 1 and "*" not in name:
            raise self._ambiguous(name, found)
        if found:
            return refuted(f"`{self._shown(found[0])}` exists")
        wanted = self.project.root / self.folder / name
        if wanted.parent.is_dir():
            alike = (each.name for each in wanted.parent.iterdir() if each.name.casefold() == wanted.name.casefold())
            if other := next(alike, None):
                return unproven(f"`{name}` does not exist, but `{other}` does")
        elif "*" in wanted.name and "*" not in str(wanted.parent) and self.since is None:
            return unproven(f"there is no folder `{self._shown(wanted.parent)}` in which to look for `{wanted.name}`")
        return StepOutcome()

    def _is_commented_out(self, wanted: str, path: Path) -> bool:
        """Code is claimed for its effect. Other text, such as a licence or a TODO, belongs in a comment."""
        if path.suffix in _PROSE or not _CODE.match(wanted):
            return False
        text = str(self._text(path).value)
        return not has_phrase(_COMMENT.sub("", text), wanted) and has_phrase(text, wanted)

    def _is_written(self, path: Path) -> bool:
        """By the time of its last change, which `cp -p` and `tar` cannot set back as they do the other."""
        if self.since is None:
            raise StepFailed("unproven", f"nothing was run that could have written `{self._shown(path)}`")
        # A folder was written if a file in it was. An empty one answers for itself.
        files = (list(_walk(path)) if path.is_dir() else []) or [path]
        return any(each.lstat().st_ctime_ns >= self.since for each in files)

    def _all_files(self, name: str, found: list[Path]) -> list[Path]:
        """A text is absent from a folder, a pattern or a name that several files have if it is absent from each."""
        files = [each for path in found for each in (_walk(path) if path.is_dir() else [path])]
        if len(found) > 1 and "*" not in name:
            raise self._ambiguous(name, found)
        if not 0 < len(files) <= _MOST_FILES:
            raise StepFailed("unproven", f"`{name}` has {len(files):,} files; name the one that is meant")
        return files

    def _text(self, path: Path) -> Reading:
        name = self._shown(path)
        if path.is_dir():
            raise StepFailed("unproven", f"`{name}` is a folder")
        text = read_inside(self.top, path)
        if text is None or "\0" in text:
            raise StepFailed("unproven", f"`{name}` is not a UTF-8 text file of a size that can be read")
        if text.startswith(_LFS_POINTER):
            raise StepFailed("unproven", f"`{name}` is a Git LFS pointer; check it out with `lfs: true`")
        return Reading(text)

    def _locate(self, name: str) -> list[Path]:
        is_outside = not name or name.startswith("~") or inside(self.top, self.project.root / name) is None
        found = [] if is_outside else self._candidates(name)
        if is_outside or any(inside(self.top, path) is None for path in found):
            raise StepFailed("unproven", f"`{name}` leads out of the checkout")
        return found

    def _candidates(self, name: str) -> list[Path]:
        """An exact path first. Then the end of a tracked file's path; last, that of an ignored or new file."""
        root = self.project.root
        for base in dict.fromkeys((root / self.folder, root, self.top)):
            if os.path.lexists(base / name):
                return [base / name]
            if "*" in name and (matches := _matching(base, name)):
                return matches
        if name.startswith(("./", "/")):
            return []
        tracked = [root / path for path in self.project.find(name) if os.path.lexists(root / path)]
        return tracked or sorted(path for path in _walk(root, with_folders=True) if _ends_with(path, name.rstrip("/")))

    def _ambiguous(self, name: str, found: list[Path]) -> StepFailed:
        return StepFailed("stuck", f"`{name}` may be any of {listed(list(map(self._shown, found)))}; give its path")

    def _shown(self, path: Path) -> str:
        return os.path.relpath(path, self.project.root)


def _matching(base: Path, pattern: str) -> list[Path]:
    try:
        return sorted(base.glob(pattern))
    except (ValueError, NotImplementedError):
        return []


def _walk(folder: Path, *, with_folders: bool = False) -> Iterator[Path]:
    for place, folders, files in os.walk(folder):
        yield from (Path(place, each) for each in (*files, *(folders if with_folders else ())))
        folders[:] = [each for each in folders if each not in _NOT_THE_PROJECTS]


def _ends_with(path: Path, name: str) -> bool:
    return str(path).endswith(f"/{name}") or ("*" in name and path.match(name))
