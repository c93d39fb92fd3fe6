"""Wording that a model expects without having seen it anywhere. A miss must not be held against the app."""

import re
from collections.abc import Iterable, Iterator, Sequence

from runner.agent.validate.steps import comparisons_of, proofs_of, targets_of, values_in
from runner.agent.validate.wording import all_text_of
from runner.checks import assertions as expect
from runner.checks.actions import AnswerDialogs, Fill, Open, Request, Select, Type, Upload
from runner.checks.assertion import Assertion
from runner.checks.check import Check, Step
from runner.checks.sources.text import Text
from runner.checks.values import Expect
from runner.plan.item import Item

_INPUTS = (Open, Fill, Type, Select, Upload, AnswerDialogs, Request)
_LETTERS = re.compile(r"[^\W\d_]+")
_PLACEHOLDER = re.compile(r"\{\{\w+\}\}")
_CSS_NAME = re.compile(r"""[.#]([A-Za-z_][\w-]*)|=\s*["']?([^"'\]]+)""")


class KnownText:
    """The source, the diff, and all that the model was shown."""

    def __init__(self) -> None:
        self._texts: set[str] = set()

    def add(self, texts: Iterable[str]) -> None:
        self._texts.update(text.casefold() for text in texts)

    def mark(self, check: Check, item: Item, *, targets: bool, unless: Sequence[Step] = ()) -> Check:
        """Marks the assertions that expect unknown wording; with `targets`, unknown elements too."""
        inputs = (value for step in check.steps if isinstance(step, _INPUTS) for value in values_in(step))
        own = [all_text_of(item).casefold(), *(value.casefold() for value in inputs)]
        steps = (step.replace(guessed=False) if isinstance(step, Assertion) else step for step in check.steps)
        return check.replace(
            steps=tuple(
                step.replace(guessed=True)
                if isinstance(step, Assertion) and step not in unless and self._unknown(step, own, targets)
                else step
                for step in steps
            )
        )

    def unfounded_absences(self, check: Check) -> Iterator[str]:
        """What was never there is absent from a broken page too."""
        for index, claim in enumerate(check.claims):
            proofs = proofs_of(check, index).values()
            if claim.kind != "change" and proofs and all(step.guessed and step.is_absence for step in proofs):
                yield f"claim {index} rests on the absence of something that was seen nowhere, which proves nothing"

    def _unknown(self, step: Assertion, own: list[str], targets: bool) -> bool:
        if step.medium != "browser":  # What a command prints may be computed, and so be written nowhere.
            return False
        phrases = [*_expected_by(step), *(_named_by(step) if targets or step.is_absence else ())]
        return not all(self._knows(phrase, own) for phrase in phrases)

    def _knows(self, phrase: str, own: list[str]) -> bool:
        words = _LETTERS.findall(_PLACEHOLDER.sub(" ", phrase).casefold())
        texts = [*own, *self._texts]
        # Around a number or typed data, the code puts a text together from parts.
        if re.search(r"\d|\{\{", phrase) or any(len(v) > 2 and v in phrase.casefold() for v in own):
            return all(any(word in text for text in texts) for word in words)
        pattern = re.compile(r"[\W_]*".join(map(re.escape, words)))
        return any(pattern.search(text) for text in texts)


def _expected_by(step: Assertion) -> list[str]:
    match step:
        case expect.ExpectText():
            return [step.text]
        case expect.ExpectOrder():
            return [*step.texts]
        case expect.ExpectProperty(of="style" | "attribute"):
            return []
        case Expect(value=Text(), matcher="equals" | "contains", expected=str(text)):
            return [text]
    return [text for wanted in comparisons_of(step) for text in (wanted.equals, wanted.contains) if text]


def _named_by(step: Assertion) -> Iterator[str]:
    for target in targets_of(step):
        yield from (target.name, target.containing, target.near)
        yield from (name or value for name, value in _CSS_NAME.findall(target.css))
