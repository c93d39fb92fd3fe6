"""The checks that CI reports on the tested commit."""

import re
from dataclasses import replace

from runner.checks.assertions import ExpectCi
from runner.rules.parse_state import ParseState, Phrasing, SourcedStep, Table, Topic, unchanged
from runner.rules.patterns import Captures
from runner.rules.programs import PLATFORMS


def _checks(*names: str) -> Topic:
    return Topic("ci", (SourcedStep(ExpectCi(names=names)),))


def _all(state: ParseState, _: Captures) -> ParseState:
    return state.add(_checks().but(offered=True))


def _unspecified(state: ParseState, found: Captures) -> ParseState:
    """ "All checks pass" is about a command if the item gives one."""
    is_another_claim = "of_ci" in found or (state.last.judged and state.link in ("and", ";", "."))
    if state.last.kind == "ci" or (state.last.kind == "command" and not is_another_claim):
        return state
    return state.add(_checks().but(task="check"))


def _named(state: ParseState, found: Captures) -> ParseState | None:
    name = found.get("text") or found["topics"]
    if name.lower() in ("ci", "the", "all"):
        return None
    if matrix := re.fullmatch(r"([^()]+)\(([\w.-]+(?:/[\w.-]+)+)\)", name):
        return state.add(_checks(*(f"{matrix[1]}({leg})" for leg in matrix[2].split("/"))))
    return state.add(_checks(name.rpartition("/")[2].removesuffix(".yml").removesuffix(".yaml")))


def _in_ci(state: ParseState, _: Captures) -> ParseState | None:
    """A task that passes "in CI" is one of CI's checks. A command must pass here, and CI must be green."""
    if not state.last.task and state.last.judged and state.last.exit == "success" and state.last.purposes:
        return state.add(_checks().but(judged=True))
    named = state.trailing(lambda topic: topic.task)
    if not named or any(len(task.steps) > 1 or task.missing.startswith("the item") for task in named):
        return None
    names = [task.task for task in named if task.task in ("e2e", "integration", "docs")]
    checks = [_checks(*names)] if len(names) == len(named) else [_checks(), *([_checks(*names)] if names else [])]
    return state.but(topics=(*state.topics[: -len(named)], *(c.but(judged=state.last.judged) for c in checks)))


def _green(state: ParseState, _: Captures) -> ParseState:
    return state.amend_all(lambda topic: topic.but(judged=True))


def _on_platforms(state: ParseState, found: Captures) -> ParseState:
    named = tuple(word for word in re.findall(r"\w+", found["platforms"]) if word in PLATFORMS)

    def narrowed(entry: SourcedStep) -> SourcedStep:
        step = entry.step
        return (
            replace(entry, step=step.replace(platforms=(*step.platforms, *named)))
            if isinstance(step, ExpectCi)
            else entry
        )

    return state.amend(state.last.but(steps=tuple(map(narrowed, state.last.steps))))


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
