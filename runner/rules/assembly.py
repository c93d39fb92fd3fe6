"""Turns a ParseState into a Check: decides what is safe to run, and which words each assertion proves."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from runner.checks.actions import Open, Request, Run
from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectExit
from runner.checks.check import Check, Claim, Step
from runner.rules import cues, spans
from runner.rules.implied import with_implied_fields
from runner.rules.parse_state import ParseState, SourcedStep, Topic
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


def assemble(draft: ParseState, base_url: str | None) -> Assembly:
    made = Assembly()
    subjects = _without_server_starts(draft)
    if not any(subject.uses_a_page for subject in subjects):
        subjects = list(_without_a_browser(subjects, draft))
    chosen: list[SourcedStep] = []
    for index, subject in enumerate(subjects):
        steps = list(_steps(subject, draft))
        if why := next(filter(None, (_refusal(said.step, draft, base_url) for said in steps)), ""):
            return Assembly(obstacle=why, refused=True)
        obstacle = subject.missing or _empty_proof(subject, draft)
        made.obstacle = made.obstacle or obstacle
        if obstacle or not _is_meant(subjects, index) or not _stands_alone(draft, subjects, index):
            made.unchecked.append(subject.words)
        else:
            chosen += steps
    doubts = [subject for subject in subjects if subject.kind == "unread"]
    made.unread = [doubt.words for doubt in doubts] or made.unchecked
    if chosen and not any(doubt.missing or cues.could_change_a_claim(doubt.tokens) for doubt in doubts):
        made.check = with_implied_fields(_check(chosen, draft)).replace(unchecked=tuple(made.unchecked))
    return made


def _without_server_starts(draft: ParseState) -> list[Topic]:
    """In "run `npm run dev` and open `/`" the runner starts the app itself."""
    uses_app = any(s.kind in ("page", "request") or _CALLS_THE_APP.search(s.command) for s in draft.subjects)
    return [subject for subject in draft.subjects if not (uses_app and not subject.judged and _serves(subject, draft))]


def _without_a_browser(subjects: Sequence[Topic], draft: ParseState) -> Iterator[Topic]:
    """A request is sent by nobody, which meets "signed out" and no other condition on who is signed in."""
    is_met = draft.signed_out and any(subject.kind == "request" for subject in subjects)
    for subject in subjects:
        if subject.kind != "page":
            yield subject
        elif not is_met and subject.words.lower() != "mobile":  # Above a command, it is only a label.
            yield Topic("unread", words=subject.words, missing="only a browser can be signed in or resized")


def _serves(subject: Topic, draft: ParseState) -> bool:
    runs = [said.step for said in subject.steps if isinstance(said.step, Run)]
    return any(draft.project.starts_server(run.command, run.folder) for run in runs)


def _is_meant(subjects: Sequence[Topic], index: int) -> bool:
    """Whether the item asks for this to be done, rather than only mentioning it."""
    subject = subjects[index]
    if subject.kind in ("unread", "label"):
        return False
    prepares = subject.kind == "command" and not subject.task and any(s.judged for s in subjects[index + 1 :])
    return subject.kind == "page" or subject.judged or subject.offered or (prepares and bool(subject.steps))


def _stands_alone(draft: ParseState, subjects: Sequence[Topic], index: int) -> bool:
    """Whether its verdict would be the same whatever the unread words mean."""
    subject = subjects[index]
    doubts = [at for at, other in enumerate(subjects) if other.kind in ("unread", "label") or other.missing]
    if not doubts:
        return True
    if subject.command and spans.likelihood(subject.command, draft.project, draft.folder) != "surely":
        return False
    checks = subject.kind == "ci" or bool(subject.purposes - {"install"})
    if earlier := [subjects[at] for at in doubts if at < index]:
        # In "Engine: 24 tests pass" the tests are not all of the project's.
        return checks and not subject.named and not any(cues.governs_what_follows(each.tokens) for each in earlier)
    return subject.judged or checks


def _empty_proof(subject: Topic, draft: ParseState) -> str:
    if subject.kind != "command" or not subject.command or len(subject.steps) > 1:
        return ""
    if _serves(subject, draft) and not subject.judged:
        return f"`{subject.command}` starts a server, and the item does not say what to expect of it"
    why = cannot_fail(subject.command, draft.project, draft.folder) if subject.exit == "success" else None
    return why or ""


def _steps(subject: Topic, draft: ParseState) -> Iterator[SourcedStep]:
    for said in subject.steps:
        if isinstance(said.step, Run):
            command = _BASE_URL.sub("$BASE_URL", said.step.command)
            needs_server = said.step.needs_server or _CALLS_THE_APP.search(command) is not None
            yield SourcedStep(
                said.step.replace(command=command, needs_server=needs_server, serves=_serves(subject, draft))
            )
            if subject.exit is not None:
                yield SourcedStep(ExpectExit(outcome=subject.exit), subject.words)
        else:
            yield said


def _refusal(step: Step, draft: ParseState, base_url: str | None) -> str:
    if isinstance(step, Run):
        why = refusal(step.command, draft.project, step.folder, base_url)
        return f"`{step.command}` was not run: {why}" if why else ""
    if isinstance(step, Open | Request) and (why := refusal_of_url(step.url, draft.project, base_url)):
        return f"{step.url} was not opened: {why}"
    return ""


def _check(chosen: Sequence[SourcedStep], draft: ParseState) -> Check:
    claims: dict[Claim, int] = {}
    steps: list[Step] = []
    for said in chosen:
        if isinstance(said.step, Assertion):
            claim = claims.setdefault(Claim(text=said.words, kind=said.kind), len(claims))
            steps.append(said.step.replace(claim=claim))
        else:
            steps.append(said.step)
    return Check(
        claims=tuple(claims), steps=tuple(steps), user=draft.user, signed_out=draft.signed_out, on_base=draft.on_base
    )
