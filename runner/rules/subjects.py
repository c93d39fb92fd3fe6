"""Which test files "the parser tests" are: those that are named after the words."""

from collections.abc import Sequence
from itertools import accumulate

from runner.checks.actions import Run
from runner.project.detect.definitions import language_of_test
from runner.project.detect.facts import Project
from runner.project.detect.selection import kept_apart
from runner.rules import evidence, spans
from runner.rules.programs import LANGUAGES, names
from runner.rules.qualifiers import PLAIN, has_stems, is_a_setting, is_neutral, stems_of

_MOST_PATHS, _MOST_FILES, _FEW_FILES = 25, 100, 4
_OF_ANY_TESTS = names("test suite jest vitest pytest related function parametrized")


def tests_about(project: Project, folder: str, subjects: Sequence[str], level: str, *, is_counted: bool) -> Run | None:
    if any(spans.is_test_name(word) or spans.is_test_file(word) for subject in subjects for word in subject.split()):
        return None  # A test's own name is exact.
    found = [_paths(project, folder, subject.lower().split(), level, is_counted) for subject in subjects]
    paths = list(dict.fromkeys(path for each in found for path in each))
    return project.tests_in(paths) if all(found) and len(paths) <= _MOST_PATHS else None


def _paths(project: Project, folder: str, words: Sequence[str], level: str, is_counted: bool) -> list[str]:
    """A file that has such a test among others is run too, unless its other tests would go into a count."""
    languages = {LANGUAGES[word] for word in words if word in LANGUAGES}
    wanted = stems_of(" ".join(word for word in words if word not in LANGUAGES)) - stems_of(" ".join(_OF_ANY_TESTS))
    if not wanted or any(map(is_a_setting, words)) or all(word in PLAIN or is_neutral(word) for word in words):
        return []
    files = [file for file in project.under(folder) if _is_of(file, level, languages)]
    named = [file for file in files if has_stems(file, wanted) and evidence.titles(file, project)]
    others = [file for file in files if not is_counted and file not in named and _has_one(project, file, wanted)]
    sorts = set(map(_sort_of, named or others))
    if len(sorts) != 1 or len(named) > _MOST_FILES or (not named and len(others) > _FEW_FILES):
        return []  # Tests of two sorts need two set-ups, of which the author may have meant one.
    running = (f"{file} {title}" for file in named or others for title in evidence.titles(file, project, surely=True))
    if not any(has_stems(test, wanted) for test in running):
        return []
    return [*(_outermost(file, wanted) for file in named), *(file for file in others if _sort_of(file) in sorts)]


def _sort_of(file: str) -> tuple[str, frozenset[str]]:
    return language_of_test(file), kept_apart(file)


def _is_of(file: str, level: str, languages: set[str]) -> bool:
    language, apart = language_of_test(file), kept_apart(file)
    is_at_the_level = level == "test" or (not apart if level == "unit" else level in apart)
    return bool(language) and languages <= {language} and is_at_the_level


def _has_one(project: Project, file: str, wanted: set[str]) -> bool:
    text = (project.read(file) or "").lower()
    is_likely = all(stem[:4] in text for stem in wanted)
    return is_likely and any(has_stems(title, wanted) for title in evidence.titles(file, project))


def _outermost(file: str, wanted: set[str]) -> str:
    return next(path for path in accumulate(file.split("/"), "{}/{}".format) if has_stems(path, wanted))
