"""The checks that CI reports on the tested commit."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from runner.checks.assertions import CiTask, ExpectCi
from runner.rules import spans
from runner.rules.jobs import check_named, checks_described, jobs_running
from runner.rules.parse_state import LISTING, ParseState, Phrasing, SourcedStep, Table, Topic, unchanged
from runner.rules.patterns import Captures
from runner.rules.phrasings.commands import add_command
from runner.rules.phrasings.task_commands import run_of
from runner.rules.programs import PLATFORMS, purposes
from runner.rules.qualifiers import KINDS, PLAIN
from runner.rules.terms import TASKS, VOCABULARY
from runner.rules.tokens import spelt, tokenise


def checks(*names: str) -> Topic:
    return Topic("ci", (SourcedStep(ExpectCi(names=names)),))


def requiring(topic: Topic, **more: Sequence[str]) -> Topic:
    """Adds to the `tasks` or the `platforms` of a topic's checks."""

    def narrowed(entry: SourcedStep) -> SourcedStep:
        fields = {name: tuple(dict.fromkeys((*getattr(entry.step, name), *values))) for name, values in more.items()}
        return replace(entry, step=entry.step.replace(**fields))

    return topic.but(steps=tuple(map(narrowed, topic.steps)))


def doing(state: ParseState, task: str, about: str = "") -> ParseState | None:
    """CI's checks include this task. What `about` says, such as "Windows" or "Go", must be in a check's name."""
    if task not in get_args(CiTask):
        return None
    last, wanted = state.last, {"tasks": [task], "platforms": about.lower().split()}
    is_of_all = not any(isinstance(one.step, ExpectCi) and (one.step.names or one.step.tasks) for one in last.steps)
    if is_of_all and last.judged and state.aside:
        # "CI is green (lint, tests)" may be about those two alone, so another check that fails is a doubt.
        part = requiring(checks(), **wanted).but(judged=True)
        return state.but(topics=(*state.topics[:-1], part, last.but(is_doubtful=True)))
    return state.amend(requiring(last, **wanted))


def _all(state: ParseState, found: Captures) -> ParseState | None:
    if state.link == "(" and state.last.kind == "command" and "task" not in found and "closing" in found:
        return _in_ci(state, found)
    added: ParseState | None = state.add(checks().but(offered=True))
    for name in ("task", "second"):
        added = doing(added, found[name], found.get("topic", "")) if added and name in found else added
    return added


def _unspecified(state: ParseState, found: Captures) -> ParseState:
    """ "All checks pass" is about a command if the item gives one."""
    is_another_claim = "of_ci" in found or (state.last.judged and state.link in ("and", ";", "."))
    if state.last.kind == "ci" or (state.last.kind == "command" and not is_another_claim):
        return state
    return state.add(checks().but(task="check"))


def _named(state: ParseState, found: Captures) -> ParseState | None:
    named = [found[name] for name in ("text", "second", "topics") if name in found]
    if named[0].lower() in ("ci", "the", "all", "other", "existing") or named[0].lower() in PLATFORMS:
        return None
    if len(named) == 1 and " " in named[0] and spans.likelihood(named[0], state.project, "") == "surely":
        # No check is likely to be called that, but it is what one of them runs.
        command = None if check_named(state.project, named[0]) else add_command(state, named[0])
        if command:
            return _in_ci(command.expect(), {})
    if matrix := re.fullmatch(r"([^()]+)\(([\w.-]+(?:/[\w.-]+)+)\)", named[0]):
        named[:1] = [f"{matrix[1]}({leg})" for leg in matrix[2].split("/")]
    else:
        named = [re.sub(r"^\S*/|\.ya?ml$", "", name) for name in named]
    is_one_of_all = state.last.kind == "ci" and state.link == ":" and not state.last.judged
    return state.dropping(is_one_of_all).add(checks(*named))


def _by_its_name(state: ParseState, found: Captures) -> ParseState | None:
    """With no word that says so, a name is a check's only if a workflow has it."""
    job, bracket, _ = found["text"].partition(" (")
    name = check_named(state.project, job)
    return None if not name else _named(state, found) if bracket else state.add(checks(name))


def _after_ci(state: ParseState, found: Captures) -> ParseState | None:
    """After "CI", a name is a check's before it is a task's."""
    given = found.get("texts") or [found["text"]]
    known = [name if " (" in name else check_named(state.project, name) for name in given]
    return state.add(checks(*filter(None, known))) if all(known) else None


def _described(state: ParseState, found: Captures) -> ParseState | None:
    """A name need not be exact, if the workflows have each of its words. A word such as "job" must say what it is."""
    tokens = found["noun_phrase"]
    follows_ci = state.last.kind == "ci" and state.link in (":", *LISTING) and state.depth == 0
    if not (follows_ci or VOCABULARY.occurs(f"<ci> | {_JOB}", tokens)):
        return None
    if not (step := checks_described(state.project, spelt(tokens))):
        return None
    is_one_of_all = follows_ci and state.link == ":" and not state.last.judged
    is_offered = is_one_of_all or tokens[0].key == "ci"
    return state.dropping(is_one_of_all).add(Topic("ci", (SourcedStep(step),), offered=is_offered))


def _running(state: ParseState, found: Captures) -> ParseState | None:
    jobs = jobs_running(state.project, found["code"]) if "on" in found or state.link in LISTING else []
    return state.add(checks(*jobs).but(judged=True)) if jobs and state.last.judged else None


def _also_named(state: ParseState, found: Captures) -> ParseState | None:
    is_listed = state.link in ("/", "+", ",") and " " in found["name"] and not state.aside
    name = check_named(state.project, found["name"]) if state.last.judged and ("on" in found or is_listed) else None
    return state.add(checks(name).but(judged=True)) if name else None


def _passes_in_ci(state: ParseState, found: Captures) -> ParseState | None:
    name = found["text"]
    is_a_name = " (" in name or not (spans.likelihood(name, state.project, "") or purposes(name) or "_" in name)
    named = _named(state, found) if is_a_name else None
    return named and named.expect()


def _on_platform(state: ParseState, found: Captures) -> ParseState:
    return state.add(requiring(checks(), platforms=_platforms(found)))


def _in_ci(state: ParseState, _: Captures) -> ParseState | None:
    """A task that passes "in CI" is one of CI's checks. A command must pass here, and its kind of check there."""
    last = state.last
    if not last.task and last.judged and last.exit == "success" and last.purposes:
        tasks = sorted(last.purposes & set(get_args(CiTask))) if len(last.purposes) == 1 else []
        return state.add(requiring(checks(), tasks=tasks).but(judged=True))
    named = state.trailing(lambda topic: topic.task)
    if not named or any(entry.step.do != "run" for task in named for entry in task.steps):
        return None
    also_here = state.link == "and"  # "Tests pass locally and in CI"
    read: ParseState | None = state if also_here else state.dropping(len(named))
    for task in named:
        if task.task in get_args(CiTask):
            read = read and doing(read.add(checks().but(judged=last.judged)), task.task, task.about)
        else:
            read = read and read.add(checks(task.about or task.task).but(judged=last.judged))
    return read


def _on_the_pull_request(state: ParseState, found: Captures) -> ParseState | None:
    """A check that nothing in the project runs is one that an app reports, so no workflow has its name."""
    name = found["topic"].lower()
    is_the_projects = name in PLAIN or run_of(state, "topic", name) or check_named(state.project, f"{name} check", name)
    return None if is_the_projects else state.add(checks(name).but(judged=True))


def _green(state: ParseState, _: Captures) -> ParseState:
    return state.amend_all(lambda topic: topic.but(judged=True))


def _platforms(found: Captures) -> list[str]:
    return [word for word in re.findall(r"\w+", found["platforms"]) if word in PLATFORMS]


def _on_platforms(state: ParseState, found: Captures) -> ParseState:
    """In "`a` and `b` pass on Windows" both do."""
    group = state.sharing_a_verdict()
    placed = (requiring(topic, platforms=_platforms(found)) for topic in group)
    return state.but(topics=(*state.dropping(len(group)).topics, *placed))


def _on_every_leg(state: ParseState, _: Captures) -> ParseState:
    steps = tuple(replace(entry, step=entry.step.replace(every_leg=True)) for entry in state.last.steps)
    return state.amend(state.last.but(steps=steps))


def _parts(state: ParseState, found: Captures) -> ParseState | None:
    """Each is a task that a check must have done, or must be in the name of a check."""
    read: ParseState | None = state
    if len(found.get("parts", ())) < found.get("many", 0):
        return None
    for part in found.get("parts") or found.get("texts") or found["versions"]:
        task = next((name for name, words in TASKS.items() if VOCABULARY.covers(words, tokenise(part))), None)
        if read and task:
            read = doing(read, task)
        elif read and (name := check_named(state.project, part)):
            read = read.amend(requiring(read.last, platforms=[name.lower()]))
        elif (
            read
            and not re.search(r"\d", part)
            and part.lower() not in PLATFORMS
            and (jobs := checks_described(state.project, part))
        ):
            read = read.amend(requiring(read.last, platforms=[job.lower() for job in (*jobs.names, *jobs.platforms)]))
        elif not re.fullmatch(r"\S+(?: \S*\d\S*)?", part):
            return None  # A remark, rather than a value of the matrix.
        elif read and set(part.lower().split()) - {"all", "full"} - KINDS:
            read = read.amend(requiring(read.last, platforms=part.lower().split("/")))
    return read


def _on_jobs(state: ParseState, found: Captures) -> ParseState | None:
    return state.add(checks(*found.get("texts", [found.get("text")])).but(judged=True)) if state.last.judged else None


_PARTS = (
    "[checks | check | pipeline | pipelines | workflow | workflows | job | jobs | run | runs | suite | matrix | status]"
)
_JOB = "job | jobs | workflow | workflows | matrix | lane | lanes"
_CHECK = "(job | jobs | check | checks | workflow | workflows | status check | matrix [job | jobs])"

TABLE = Table(
    "CI",
    "These wait for the other checks on the tested commit. The runner's own job is left out. A task, a platform or a "
    "name needs a check of that kind which ran.",
    (
        Phrasing(
            "[wait for | watch | let] [all] [the] [normal | standard | regular | existing | other | full | required"
            " | pr"
            " | github | remote"
            " | this pr's]* <ci>"
            f" [<task> [(and | + | /) <second=task>] | <topic> <task>]"
            f" {_PARTS} [to | <closing>]",
            _all,
            "CI is green on this branch",
            place="start",
        ),
        Phrasing("<noun_phrase>", _described, "The bundle size CI job passes", place="start"),
        Phrasing("(green | passing) <ci>", _all, "Green CI", place="start"),
        Phrasing("[all] [the] [<of_ci>]* (checks | <of_ci=ci_parts>)", _unspecified, "All checks pass", place="start"),
        Phrasing(
            f"[the] <platforms> (<ci> {_PARTS} | [matrix] (leg | legs | job | jobs))",
            _on_platform,
            "Windows CI passes",
            place="start",
        ),
        Phrasing(
            f"[all] [the] [new] [required] ([<ci> | ci's] <text> [and <second=text>] [<ci>] {_CHECK}"
            f" | <ci> [{_CHECK}] <text> | (job | workflow) <text> | <text> <ci> | <ci> <topics> {_CHECK}"
            f" | <topics> (<ci> [{_CHECK}] | job | workflow))",
            _named,
            "The `lint` job passes",
            place="start",
        ),
        Phrasing("(in | on | via) [the] [pr] <ci>", _in_ci, "Tests pass in CI", after=("command",)),
        Phrasing(
            "[the] <topic> check [<adverb>]* [<be>] <passes> on (this | the) (pr | pull request)",
            _on_the_pull_request,
            "The DCO check passes on this PR",
            place="start",
        ),
        Phrasing(
            "[<adverb>]* [<be> | runs | run | completes | turns | goes | go | runs [<here>] and] [all | fully]"
            " (<passes> | clean | successfully | happy) [<well>] | completes",
            _green,
            "GitHub Actions should pass",
            after=("ci",),
        ),
        Phrasing(
            "(in | on) <ci> | (on | for | across) all (jobs | checks | workflows)"
            " | on ([this | the] (push | pr | pull request) | this pr itself | the latest commit | this (pr's"
            " | branch's) run)"
            " | (on | for) this <topic> pr | with [all] [the] existing tests"
            " | (before | prior to) (merge | merging)"
            " | ([with] no | without) [new] (errors | failures | regressions)",
            unchanged,
            "CI passes before merging",
            after=("ci",),
        ),
        Phrasing(
            "across platforms | (on | for | across) ((all | every | both) [supported] (platform | platforms | os | oses"
            " | targets | matrix (jobs | legs | entries)) | the [full | whole | entire] matrix"
            " | (all [supported] | supported) <language> versions) | [the] full matrix",
            _on_every_leg,
            "CI passes on all platforms",
            after=("ci",),
        ),
        Phrasing(
            "[on | across | for] [both] <platforms>", _on_platforms, "CI passes on Linux and Windows", after=("ci",)
        ),
        Phrasing(
            "<parts> | (on | across) (<texts> | <texts=names_in_code>) | (on | with | across"
            " | for) <language> <versions>"
            " | (on | for | across) [all | both] [<many=n>] [os] (platforms | targets | runners) '(' <parts> ')'",
            _parts,
            "CI passes (lint, e2e)",
            after=("ci",),
        ),
        Phrasing("[<on>] <code>", _running, "CI is green on `make msrv`", after=("ci",)),
        Phrasing(
            f"(on | for) [the | this pr's] (<texts> | <text>) {_CHECK}",
            _on_jobs,
            "CI passes for the `lint` job",
            after=("ci",),
        ),
    ),
)

BY_NAME = Table(
    "CI checks by their own names",
    "A name that is no command or task needs “in CI”, or must be that of a job or a workflow in `.github/workflows`.",
    (
        Phrasing("[the] <text>", _by_its_name, "`Bundle Size` is green", place="start"),
        Phrasing(
            f"[<on>] [the] <name=name_of_words> [{_CHECK}]",
            _also_named,
            "CI is green on the Bundle Size workflow",
            after=("ci",),
        ),
        Phrasing("<ci> [:] [both | new] (<texts> | <text>)", _after_ci, "CI `msrv` passes", place="start"),
        Phrasing(
            "[the] <text> [<adverb>]* [<be>] <passes> (in | on) <ci>",
            _passes_in_ci,
            "`test (ubuntu-latest)` passes in CI",
            place="start",
        ),
    ),
)
