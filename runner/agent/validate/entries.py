"""Reads a model's entry for an item: puts it right where code can, and holds it to the guards and to what is frozen."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from runner.agent.answers import Declined, Entry, Proposal, Setback, Task
from runner.agent.messages import describe_errors
from runner.agent.validate import guards
from runner.agent.validate.frozen import frozen_claims, lost_expectations
from runner.agent.validate.guesses import KnownText
from runner.agent.validate.normalise import normalise
from runner.agent.validate.wording import is_span, uncovered
from runner.checks.check import Check
from runner.project.detect.facts import Project


@dataclass(frozen=True)
class EntryReader:
    project: Project
    base_url: str | None
    known: KnownText
    private_emails: Mapping[str, str]
    """By placeholder name. A Check that spelt one out could be neither shown nor cached."""

    def read(
        self, given: dict[str, Any] | None, task: Task, earlier: Proposal | None = None, setback: Setback | None = None
    ) -> Proposal:
        """Without `earlier` it is a draft, which has not been tried on the app."""
        claims = earlier.claims if earlier else ()
        if given is None:
            return Proposal(claims=claims, objections=["there is no entry for it"])
        try:
            entry = Entry.model_validate({name: value for name, value in given.items() if value is not None})
            check = entry.check()
        except ValueError as error:
            return Proposal(claims=claims, objections=[describe_errors(error)])
        if entry.skip and (earlier or entry.skip != "cannot"):
            steps = check.steps if guards.only_shows(check.steps, self.project, self.base_url) else ()
            return Proposal(declined=Declined(grounds=entry.skip, why=entry.why, steps=steps))

        if claims:
            check = check.replace(claims=frozen_claims(claims, check))
        gaps = [f'no claim covers "{words}"' for words in uncovered(check.claims, task.item)]
        if not gaps and all(is_span(claim, task.item) for claim in check.claims):
            claims = check.claims
        proposal = Proposal(claims=claims, writes=entry.writes, why=entry.why)
        if not (check.steps or earlier):
            return proposal if claims or entry.skip else replace(proposal, objections=_about_claims(check, task, gaps))

        check = normalise(check.replace(steps=tuple(step.map_text(self._named) for step in check.steps)), task)
        frozen = setback.check.steps if setback else ()
        check = self.known.mark(check, task.item, targets=not earlier, unless=frozen)
        found = [
            *guards.objections(check, task, self.project, self.base_url),
            *self.known.unfounded_absences(check),
            *(lost_expectations(setback, check) if setback else ()),
        ]
        return replace(proposal, objections=found) if found else replace(proposal, check=check, objections=gaps)

    def _named(self, text: str) -> str:
        for name, address in self.private_emails.items():
            text = re.sub(rf"(?<![\w.+{{-]){re.escape(address)}(?![\w@}}-])", f"{{{{{name}}}}}", text)
        return text


def _about_claims(check: Check, task: Task, gaps: list[str]) -> list[str]:
    return [*guards.to_claim_texts(check, task), *gaps]
