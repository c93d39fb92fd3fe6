"""What has been understood of an item so far, and the phrasings that add to it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Literal, Self

from runner.checks.actions import Run
from runner.checks.assertions import ExpectTests
from runner.checks.check import Check, ClaimKind, Step
from runner.project.detect.facts import Project
from runner.rules.patterns import Captures
from runner.rules.programs import purposes
from runner.rules.tokens import Token

Kind = Literal["command", "request", "file", "page", "ci", "scenario", "label", "unread"]
Exit = Literal["success", "failure", "no_match"] | int | None

ASIDES = ("(", ":", "—", "→", "via")
"""Links after which a clause says more about the last topic, rather than naming another."""
LISTING = (",", "and", "+", "/", "&", "plus")
_HOOK_FILES = {
    "pre-commit": (".pre-commit-config.yaml",),
    "prek": (".pre-commit-config.yaml",),
    "lefthook": ("lefthook.yml", ".lefthook.yml"),
    "hk": ("hk.pkl",),
}


@dataclass(frozen=True)
class SourcedStep:
    """A step, and the clause that asked for it."""

    step: Step
    words: str = ""
    kind: ClaimKind = "state"
    is_precondition: bool = False


@dataclass(frozen=True)
class Qualifier:
    """A heading, a parent or a label. What it is said of must bear out each of its words."""

    words: str
    """As written, for a message."""
    text: str
    text_for_a_page: str
    """Without the words that set a browser's screen, user or page."""
    start: int
    """The position of the first topic that it is said of."""
    is_heading: bool
    """It is said of all topics that follow. A label ends at the next label."""
    folder_before: str = ""


@dataclass(frozen=True)
class Topic:
    """One thing that the item talks about, with all that it says of it."""

    kind: Kind
    steps: tuple[SourcedStep, ...] = ()
    words: str = ""
    exit: Exit = "success"
    judged: bool = False
    """The item says how it should turn out."""
    shared_by: int = 0
    """How many topics of a list, ending with this one, that was said of."""
    offered: bool = False
    """Naming it is enough to mean "this succeeds"."""
    task: str = ""
    """It was named and not spelt out, so a command that follows may say what it is."""
    loose: bool = False
    """A tool was named rather than its command spelt out, so a command that follows may replace it too."""
    is_spelt_out: bool = False
    """It was such a task, until a command said what it is."""
    tool: str = ""
    """The tool, if its name was all that was said."""
    test: str = ""
    """The test or test file that it is."""
    about: str = ""
    """The words that narrow a task, as in "the parser tests"."""
    counted_ahead: bool = False
    """Its count came before its name, and so takes in the files that are listed after it."""
    narrow: bool = False
    """It says that certain tests exist, which a run of the whole suite does not show."""
    is_doubtful: bool = False
    """It needs something that may be lacking here, so that a failure says nothing of the code."""
    is_setting: bool = False
    """It only holds the screen or the page that a qualifier gave."""
    link: str = ""
    """The mark or word before it."""
    missing: str = ""
    """Why it cannot be run."""
    tokens: tuple[Token, ...] = ()
    """The clause, if no phrasing read it."""

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def then(self, *steps: Step, kind: ClaimKind = "state") -> Self:
        added = (SourcedStep(step, kind=kind) for step in steps)
        return replace(self, steps=(*self.steps, *added), is_setting=False)

    def running(self, run: Run | None, why_not: str = "") -> Self:
        """With another command, and the same claims."""
        claims = tuple(entry for entry in self.steps if entry.step.do != "run")
        return replace(self, steps=(SourcedStep(run), *claims) if run else claims, missing="" if run else why_not)

    @property
    def named(self) -> bool:
        return bool(self.task or self.loose)

    @property
    def is_every_hook(self) -> bool:
        return self.task == "pre-commit" or self.tool in _HOOK_FILES

    @property
    def uses_a_page(self) -> bool:
        """It does more than say who looks at a page, or on what screen."""
        return self.kind == "page" and not self.is_setting and any(entry.step.do != "emulate" for entry in self.steps)

    @property
    def purposes(self) -> set[str]:
        if self.test:
            return {"test"}
        return purposes(self.task) or purposes(self.command)

    @property
    def run(self) -> Run | None:
        return next((entry.step for entry in self.steps if isinstance(entry.step, Run)), None)

    @property
    def command(self) -> str:
        return self.run.command if self.run else ""

    @property
    def count(self) -> int | None:
        """How many of its tests are said to pass."""
        return max((entry.step.passed for entry in self.steps if isinstance(entry.step, ExpectTests)), default=None)


@dataclass(frozen=True)
class ParseState:
    project: Project
    topics: tuple[Topic, ...] = ()
    link: str = "."
    """The mark or word before this clause, until something in the clause has been read."""
    aside: bool = False
    """This clause is inside brackets or after a dash."""
    depth: int = 0
    """How many brackets are open."""
    describing: int | None = None
    """The depth at which a list of what the last topic covers began, while it lasts."""
    was_not_run: bool = False
    """The author says that they could not run the last topic."""
    told_to_run: bool = False
    qualifiers: tuple[Qualifier, ...] = ()
    earlier_steps: tuple[Step, ...] = ()
    """What was done last on the page that the item may go on from."""
    folder: str = ""
    folder_is_a_guess: bool = False
    """A label has the folder's name, but does not say to run anything there."""
    variables: tuple[str, ...] = ()
    """Assignments for every command."""
    service: str = ""
    user: str = ""
    signed_in: bool = False
    signed_out: bool = False
    on_base: Literal["", "fails", "no_new_failures", "other_files"] = ""
    again: "Callable[[ParseState, str], ParseState | None] | None" = None
    """Says of another text what the last clause said of its own, as in: shows "A" and "B"."""

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def continuing(self, page: Check | None) -> Self:
        return replace(self, earlier_steps=page.steps) if page else self

    @property
    def last(self) -> Topic:
        return self.topics[-1] if self.topics else Topic("label")

    @property
    def lists_another_test(self) -> bool:
        """In "CI: `test_cart.py` and the billing tests pass" the aside is about CI, and not about that file."""
        last = self.last
        is_open = self.link == "and" and not last.judged and self.describing is None
        return bool(last.test) and last.link in ASIDES and is_open

    def add(self, topic: Topic) -> Self:
        """A label is answered by the topic that follows it."""
        answers = self.last.kind == "label" and topic.kind not in ("unread", "label")
        kept = self.topics[:-1] if answers else self.topics
        return replace(self, topics=(*kept, topic.but(link=self.link)), again=None, describing=None, was_not_run=False)

    def amend(self, topic: Topic) -> Self:
        return replace(self, topics=(*self.topics[:-1], topic))

    def expect(self, *steps: Step) -> Self:
        return self.amend(self.last.then(*steps).but(judged=True))

    def awaiting(self) -> int:
        """How many of the last topics share what is said next, as in: `a`, `b` and `c` pass."""
        count = 1
        while count < len(self.topics):
            earlier = self.topics[-count - 1]
            if earlier.kind != self.last.kind or earlier.judged:
                break
            count += 1
        return count

    def listed(self) -> tuple[Topic, ...]:
        """Those of the awaiting topics that form one list, leaving out what was done before it."""
        group = self.topics[-self.awaiting() :]
        return group[max((at for at, each in enumerate(group) if each.link not in LISTING), default=0) :]

    def sharing_a_verdict(self) -> tuple[Topic, ...]:
        """As `listed`, but also once the verdict has been given."""
        return self.topics[-self.last.shared_by :] if self.last.shared_by else self.listed()

    def script(self, of: Topic | Run | None) -> str:
        """A command, all that it leads to, and the settings of a hook runner among them."""
        run = of.run if isinstance(of, Topic) else of
        if not run:
            return ""
        calls = self.project.scripts.calls(run.command, run.folder)
        hooks = [self.project.text(call.folder, *_HOOK_FILES.get(call.program, ())) for call in calls]
        return " ".join(
            [run.command, *(" ".join(call.words) for call in calls), *map(_hooks_that_run, filter(None, hooks))]
        )

    def trailing(self, wanted: Callable[[Topic], object]) -> tuple[Topic, ...]:
        """The last topics, as far back as they are wanted."""
        return tuple(takewhile(wanted, reversed(self.topics)))[::-1]

    def dropping(self, count: int) -> Self:
        return replace(self, topics=self.topics[: len(self.topics) - count])

    def amend_all(self, change: Callable[[Topic], Topic]) -> Self:
        count, shared_by = self.awaiting(), len(self.sharing_a_verdict())
        changed = replace(self, topics=(*self.topics[:-count], *map(change, self.topics[-count:])))
        return changed.amend(changed.last.but(shared_by=shared_by))


def _hooks_that_run(settings: str) -> str:
    """A hook of another stage than the commit's is not run."""
    hooks = re.split(r"(?m)^(?=[ \t]*- (?:id|repo): )", settings)
    stages = (re.search(r"(?m)^ +stages:(.*(?:\n +- [\w-]+$)*)", hook) for hook in hooks)
    return "".join(
        hook for hook, given in zip(hooks, stages, strict=True) if not given or re.search(r"commit(?!-)", given[1])
    )


Meaning = Callable[[ParseState, Captures], ParseState | None]


@dataclass(frozen=True)
class Phrasing:
    pattern: str
    meaning: Meaning
    """Gives None where the words, though they fit, do not mean this."""
    example: str
    """A whole item that uses it."""
    after: tuple[Kind, ...] = ()
    """It says something of the last topic, which must be of one of these kinds."""
    place: Literal["lead", "order", "start", "link", "remark", "anywhere"] = "anywhere"
    """A `start` begins a clause. A `lead` may come before it, an `order` must, and a `link` begins another clause.
    A `remark` is a whole clause that no other phrasing reads."""


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    rows: tuple[Phrasing, ...]


def unchanged(state: ParseState, _: Captures) -> ParseState:
    return state
