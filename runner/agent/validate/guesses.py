"""Wording that a model expects without having seen it anywhere. A miss must not be held against the app."""

import re
from collections.abc import Iterable, Iterator, Sequence

from runner.agent.validate.steps import comparisons_of, proofs_of, targets_of, values_in
from runner.agent.validate.wording import all_text_of
from runner.checks import assertions as expect
from runner.checks.actions import AnswerDialogs, Fill, Open, Request, Select, Upload
from runner.checks.assertion import Assertion
from runner.checks.check import FRESH, Check, Step
from runner.plan.item import Item

_INPUTS = (Open, Fill, Select, Upload, AnswerDialogs, Request)
_LETTERS = re.compile(r"[^\W\d_]+")
_CSS_NAME = re.compile(r"""[.#]([A-Za-z_][\w-]*)|=\s*["']?([^"'\]]+)""")


class KnownText:
    """The source, the diff and the snapshots."""

    def __init__(self) -> None:
        self._texts: list[str] = []

    def add(self, texts: Iterable[str]) -> None:
        self._texts += (text.casefold() for text in texts)

    def mark(self, steps: Sequence[Step], check: Check, item: Item, *, targets: bool = True) -> tuple[Step, ...]:
        """Marks the assertions among `steps` that expect unknown wording; with `targets`, unknown elements too."""
        inputs = (value for step in check.steps if isinstance(step, _INPUTS) for value in values_in(step))
        own = [all_text_of(item).casefold(), *(value.casefold() for value in inputs)]
        return tuple(
            step.replace(guessed=True) if isinstance(step, Assertion) and self._unknown(step, own, targets) else step
            for step in steps
        )

    def unfounded_absences(self, check: Check) -> Iterator[str]:
        """What was never there is absent from a broken page too."""
        for index, claim in enumerate(check.claims):
            proofs = proofs_of(check, index).values()
            if claim.kind != "change" and proofs and all(step.guessed and step.is_absence for step in proofs):
                yield f"claim {index} rests on the absence of a guessed text or element, which proves nothing"

    def _unknown(self, step: Step, own: list[str], targets: bool) -> bool:
        if step.medium != "browser":  # What a command prints may be computed, and so be written nowhere.
            return False
        phrases = [*_expected_by(step), *(_named_by(step) if targets else ())]
        return not all(self._knows(phrase, own) for phrase in phrases)

    def _knows(self, phrase: str, own: list[str]) -> bool:
        words = _LETTERS.findall(phrase.replace(FRESH, " ").casefold())
        texts = [*own, *self._texts]
        # Around a number or typed data, the code puts a text together from parts.
        if FRESH in phrase or re.search(r"\d", phrase) or any(len(v) > 2 and v in phrase.casefold() for v in own):
            return all(any(word in text for text in texts) for word in words)
        pattern = re.compile(r"[\W_]*".join(map(re.escape, words)))
        return any(pattern.search(text) for text in texts)


def _expected_by(step: Step) -> list[str]:
    match step:
        case expect.ExpectText():
            return [step.text]
        case expect.ExpectOrder():
            return [*step.texts]
        case expect.ExpectProperty(of="style" | "attribute"):
            return []
    return [text for wanted in comparisons_of(step) for text in (wanted.equals, wanted.contains) if text]


def _named_by(step: Step) -> Iterator[str]:
    for target in targets_of(step):
        yield from (target.name, target.containing, target.near)
        yield from (name or value for name, value in _CSS_NAME.findall(target.css))
