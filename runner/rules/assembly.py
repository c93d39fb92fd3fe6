"""Turns a ParseState into a Check: decides what is safe to run, and which words each assertion proves."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from runner.checks.actions import Open, Request, Run
from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectElement, ExpectExit
from runner.checks.check import Check, Claim, Step
from runner.checks.target import Target
from runner.rules import cues, spans
from runner.rules.implied import with_implied_fields
from runner.rules.parse_state import ParseState, Qualifier, SourcedStep, Topic
from runner.rules.phrasings.folders import with_variables
from runner.rules.qualifiers import unexplained
from runner.rules.targets import REGIONS
from runner.shell.safety.refusals import cannot_fail, refusal, refusal_of_url

_BASE_URL = re.compile(r"(?:https?://)?(?:<(?:base[-_ ]?url|app[-_]?url|host|url)>|\{\{?base[-_]?url\}\}?)", re.I)
_CALLS_THE_APP = re.compile(
    r"\b(?:curl|wget|http|xh)\b.*(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\.local\b|\.test\b|BASE_URL)"
)


@dataclass
class Assembly:
    """`obstacle` is why the rules will not run something that they understood."""

    check: Check | None = None
    unchecked: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    obstacle: str = ""
    refused: bool = False


def assemble(state: ParseState, base_url: str | None) -> Assembly:
    made = Assembly()
    topics = _without_server_starts(state)
    if not any(topic.uses_a_page for topic in topics):
        topics = list(_without_a_browser(topics, state))
    chosen: list[SourcedStep] = []
    for index, topic in enumerate(topics):
        steps = [_in_doubt(entry) if topic.is_doubtful else entry for entry in _steps(topic, state)]
        if why := next(filter(None, (_refusal(entry.step, state, base_url) for entry in steps)), ""):
            return Assembly(obstacle=why, refused=True)
        obstacle = topic.missing or _empty_proof(topic, state)
        made.obstacle = made.obstacle or obstacle
        if obstacle or not _is_meant(topics, index) or not _stands_alone(state, topics, index):
            made.unchecked.append(topic.words)
        else:
            chosen += steps
    doubts = [topic for topic in topics if topic.kind == "unread"]
    if qualifier := next((each for each in state.qualifiers if chosen and not _is_borne_out(each, state)), None):
        # It may be a condition, so neither a pass nor a failure without it would say anything.
        return Assembly(
            obstacle=f"no rule covers the {'heading' if qualifier.is_heading else 'label'} “{qualifier.words}”"
        )
    if (state.user or state.signed_in) and any(isinstance(entry.step, Request) for entry in chosen):
        return Assembly(obstacle="only a browser can be signed in")
    if chosen and state.variables and not any(isinstance(entry.step, Run) for entry in chosen):
        return Assembly(obstacle=f"only a command can be given `{state.variables[0]}`")
    made.unread = [doubt.words for doubt in doubts] or made.unchecked
    if chosen and not any(doubt.missing or cues.could_change_a_claim(doubt.tokens) for doubt in doubts):
        made.check = with_implied_fields(_check(chosen, state)).replace(unchecked=tuple(made.unchecked))
    return made


def _is_borne_out(qualifier: Qualifier, state: ParseState) -> bool:
    later = (each.start for each in state.qualifiers if each.start > qualifier.start and not qualifier.is_heading)
    scope = state.topics[qualifier.start : next(later, None)]
    scope = tuple(topic for topic in scope if topic.steps and (topic.kind != "page" or topic.uses_a_page))
    # What only prepares for a claim, as `npm ci` does, need not show the name.
    scope = tuple(topic for topic in scope if topic.judged or topic.purposes - {"install"}) or scope
    pages = [topic for topic in scope if topic.kind == "page"]
    others = [topic for topic in scope if topic.kind != "page"]
    place: Literal["heading", "label"] = "heading" if qualifier.is_heading else "label"
    if pages and unexplained(qualifier.text_for_a_page, pages, state, place):
        return False
    return bool(pages and not others) or not unexplained(qualifier.text, others, state, place)


def _without_server_starts(state: ParseState) -> list[Topic]:
    """In "run `npm run dev` and open `/`" the runner starts the app itself."""
    uses_app = any(s.kind in ("page", "request") or _CALLS_THE_APP.search(s.command) for s in state.topics)
    return [topic for topic in state.topics if not (uses_app and not topic.judged and _serves(topic, state))]


def _without_a_browser(topics: Sequence[Topic], state: ParseState) -> Iterator[Topic]:
    """A request is sent by nobody, which meets "signed out" and no other condition on who is signed in."""
    is_met = state.signed_out and any(topic.kind == "request" for topic in topics)
    for topic in topics:
        if topic.kind != "page":
            yield topic
        elif not is_met and not topic.is_setting:
            yield Topic("unread", words=topic.words, missing="only a browser can be signed in or resized")


def _serves(topic: Topic, state: ParseState) -> bool:
    runs = [entry.step for entry in topic.steps if isinstance(entry.step, Run)]
    return any(state.project.starts_server(run.command, run.folder) for run in runs)


def _is_meant(topics: Sequence[Topic], index: int) -> bool:
    """Whether the item asks for this to be done, rather than only mentioning it."""
    topic = topics[index]
    if topic.kind in ("unread", "label"):
        return False
    prepares = topic.kind == "command" and not topic.task and any(s.judged for s in topics[index + 1 :])
    return topic.kind == "page" or topic.judged or topic.offered or (prepares and bool(topic.steps))


def _stands_alone(state: ParseState, topics: Sequence[Topic], index: int) -> bool:
    """Whether its verdict would be the same whatever the unread words mean."""
    topic = topics[index]
    doubts = [at for at, other in enumerate(topics) if other.kind in ("unread", "label") or other.missing]
    if topic.kind == "page" and not all(_is_meant(topics, at) for at in range(index)):
        return False  # What was left out may be a step that leads to this.
    if not doubts:
        return True
    if topic.command and spans.likelihood(topic.command, state.project, state.folder) != "surely":
        return False
    checks = topic.kind == "ci" or bool(topic.purposes - {"install"})
    if earlier := [topics[at] for at in doubts if at < index]:
        # In "Engine: 24 tests pass" the tests are not all of the project's.
        return checks and not topic.named and not any(cues.governs_what_follows(each.tokens) for each in earlier)
    return topic.judged or checks


def _empty_proof(topic: Topic, state: ParseState) -> str:
    if topic.kind != "command" or not topic.command or len(topic.steps) > 1:
        return ""
    if _serves(topic, state) and not topic.judged:
        return f"`{topic.command}` starts a server, and the item does not say what to expect of it"
    why = cannot_fail(topic.command, state.project, state.folder) if topic.exit == "success" else None
    return why or ""


def _steps(topic: Topic, state: ParseState) -> Iterator[SourcedStep]:
    found: list[Target] = []
    for entry in topic.steps:
        if isinstance(entry.step, Run):
            command = _BASE_URL.sub("$BASE_URL", with_variables(entry.step, *state.variables).command)
            needs_server = entry.step.needs_server or _CALLS_THE_APP.search(command) is not None
            yield SourcedStep(
                entry.step.replace(command=command, needs_server=needs_server, serves=_serves(topic, state))
            )
            if topic.exit is not None:
                yield SourcedStep(ExpectExit(outcome=topic.exit), topic.words)
        else:
            places = (getattr(entry.step, "within", None), *(target.within for target in entry.step.targets()))
            for region in (place for place in places if place and place in REGIONS.values() and place not in found):
                found.append(region)
                yield SourcedStep(ExpectElement(target=region), is_precondition=True)
            found = found if isinstance(entry.step, Assertion) else []
            yield entry


def _in_doubt(entry: SourcedStep) -> SourcedStep:
    return replace(entry, step=entry.step.replace(guessed=True)) if isinstance(entry.step, Assertion) else entry


def _refusal(step: Step, state: ParseState, base_url: str | None) -> str:
    if isinstance(step, Run):
        why = refusal(step.command, state.project, step.folder, base_url)
        return f"`{step.command}` was not run: {why}" if why else ""
    if isinstance(step, Open | Request) and (why := refusal_of_url(step.url, state.project, base_url)):
        return f"{step.url} was not opened: {why}"
    return ""


def _check(chosen: Sequence[SourcedStep], state: ParseState) -> Check:
    claims: dict[Claim, int] = {}
    steps: list[Step] = []
    for entry in chosen:
        if isinstance(entry.step, Assertion) and not entry.is_precondition:
            claim = claims.setdefault(Claim(text=entry.words, kind=entry.kind), len(claims))
            steps.append(entry.step.replace(claim=claim))
        else:
            steps.append(entry.step)
    check = Check(claims=tuple(claims), steps=tuple(steps), on_base=state.on_base, signed_out=state.signed_out)
    if check.uses("browser"):
        check = check.replace(user=state.user, signed_in=state.signed_in and not state.user)
    return check.replace(service=state.service) if check.needs_app else check
