"""The checks that CI reports on the tested commit."""

import re
from dataclasses import replace

from runner.checks.assertions import ExpectCi
from runner.rules.parse_state import ParseState, Phrasing, SourcedStep, Table, Topic, unchanged
from runner.rules.patterns import Captures
from runner.rules.programs import PLATFORMS


def _checks(*names: str) -> Topic:
    return Topic("ci", (SourcedStep(ExpectCi(names=names)),))


def _all(draft: ParseState, _: Captures) -> ParseState:
    return draft.add(_checks().but(offered=True))


def _unspecified(draft: ParseState, found: Captures) -> ParseState:
    """ "All checks pass" is about a command if the item gives one."""
    is_another_claim = "of_ci" in found or (draft.last.judged and draft.link in ("and", ";", "."))
    if draft.last.kind == "ci" or (draft.last.kind == "command" and not is_another_claim):
        return draft
    return draft.add(_checks().but(task="check"))


def _named(draft: ParseState, found: Captures) -> ParseState | None:
    name = found.get("text") or found["topics"]
    if name.lower() in ("ci", "the", "all"):
        return None
    if matrix := re.fullmatch(r"([^()]+)\(([\w.-]+(?:/[\w.-]+)+)\)", name):
        return draft.add(_checks(*(f"{matrix[1]}({leg})" for leg in matrix[2].split("/"))))
    return draft.add(_checks(name.rpartition("/")[2].removesuffix(".yml").removesuffix(".yaml")))


def _in_ci(draft: ParseState, _: Captures) -> ParseState | None:
    """A task that passes "in CI" is one of CI's checks. A command must pass here, and CI must be green."""
    if not draft.last.task and draft.last.judged and draft.last.exit == "success" and draft.last.purposes:
        return draft.add(_checks().but(judged=True))
    named = draft.trailing(lambda subject: subject.task)
    if not named or any(len(task.steps) > 1 or task.missing.startswith("the item") for task in named):
        return None
    names = [task.task for task in named if task.task in ("e2e", "integration", "docs")]
    checks = [_checks(*names)] if len(names) == len(named) else [_checks(), *([_checks(*names)] if names else [])]
    return draft.but(subjects=(*draft.subjects[: -len(named)], *(c.but(judged=draft.last.judged) for c in checks)))


def _green(draft: ParseState, _: Captures) -> ParseState:
    return draft.amend_all(lambda subject: subject.but(judged=True))


def _on_platforms(draft: ParseState, found: Captures) -> ParseState:
    named = tuple(word for word in re.findall(r"\w+", found["platforms"]) if word in PLATFORMS)

    def narrowed(said: SourcedStep) -> SourcedStep:
        step = said.step
        return (
            replace(said, step=step.replace(platforms=(*step.platforms, *named)))
            if isinstance(step, ExpectCi)
            else said
        )

    return draft.amend(draft.last.but(steps=tuple(map(narrowed, draft.last.steps))))


_PARTS = (
    "[checks | check | pipeline | pipelines | workflow | workflows | job | jobs | run | runs | suite | matrix | status]"
)

TABLE = Table(
    "CI",
    "These wait for the other checks on the tested commit. The runner's own job is left out.",
    (
        Phrasing(
            "[wait for | watch] [all] [the] [existing | full | required | pr | github | remote]* <ci>"
            f" [(build | builds | tests | test | lint) [(and | + | /) (build | tests | test | lint)]] {_PARTS} [to]",
            _all,
            "CI is green on this branch",
            place="start",
        ),
        Phrasing("(green | passing) <ci>", _all, "Green CI", place="start"),
        Phrasing(
            "[all] [the] [<of_ci>]* (checks | <of_ci=ci_parts>)",
            _unspecified,
            "All checks pass",
            place="start",
        ),
        Phrasing(
            "[all] [the] [<n>] [required] ([<ci>] [:] <text> [<ci>] (job | jobs | check | checks | workflow)"
            " | <ci> [job | check | workflow] <text>"
            " | <ci> <topics> (job | check | workflow | build | tests) | <topics> (<ci> [job | check | workflow]"
            " | job))",
            _named,
            "The `lint` job passes",
            place="start",
        ),
        Phrasing("(in | on | via) [the] [pr] <ci>", _in_ci, "Tests pass in CI", after=("command",)),
        Phrasing(
            "[<adverb>]* [<be> | runs | run | completes | turns] [all | fully] (<passes> | clean | successfully)"
            " [<well>]",
            _green,
            "GitHub Actions should pass",
            after=("ci",),
        ),
        Phrasing(
            "(in | on) <ci> | across platforms | (on | for | across) all [<n>] (platforms | jobs | checks"
            " | targets | workflows | matrix"
            " (jobs | legs | entries)) | on"
            " (push | pr | this pr itself | the latest commit) | (before | prior to) (merge | merging) | (with no"
            " | without) (errors | failures)",
            unchanged,
            "CI passes on all platforms",
            after=("ci",),
        ),
        Phrasing("[on | across] [both] <platforms>", _on_platforms, "CI passes on Linux and Windows", after=("ci",)),
    ),
)
