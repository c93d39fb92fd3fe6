"""Whether a model may be asked again: the token cap, and what has become of the requests so far."""

import contextlib
from collections.abc import Iterator

from runner.agent.messages import ModelUnavailable
from runner.checks.results import Usage

CHARACTERS_PER_TOKEN = 4
_MAX_FAILURES_IN_A_ROW = 2
_MAX_USELESS_CONVERSATIONS = 2


class Budget:
    def __init__(self, cap: int | None) -> None:
        self.usage = Usage()
        self._cap = cap
        self._in_flight = 0
        self._outage = ""
        self._has_answered = False
        self._failures = self._useless = 0

    @property
    def tokens_left(self) -> int | None:
        if self._cap is None:
            return None
        return self._cap - self.usage.input_tokens - self.usage.output_tokens - self._in_flight

    @contextlib.contextmanager
    def request(self, tokens: int) -> Iterator[None]:
        """Requests overlap, so each holds its expected size until it is answered."""
        if self._outage:
            raise ModelUnavailable(self._outage)
        if (left := self.tokens_left) is not None and tokens > left:
            raise ModelUnavailable(f"the next model call would exceed max-model-tokens ({self._cap})")
        self.count(Usage(calls=1))
        self._in_flight += tokens
        try:
            yield
        finally:
            self._in_flight -= tokens
        self._failures = 0

    def count(self, more: Usage) -> None:
        self.usage = Usage(**{name: count + getattr(more, name) for name, count in self.usage})

    def answered(self) -> None:
        self._has_answered = True

    def failed(self, why: str) -> ModelUnavailable:
        """The SDK has retried already. Asking again for each item would only use up the run's time."""
        self._failures += 1
        if self._failures >= _MAX_FAILURES_IN_A_ROW or not self._has_answered:
            self._outage = why
        return ModelUnavailable(why)

    def came_to_nothing(self, why: str) -> ModelUnavailable:
        self._useless += 1
        reason = f"the model gave no usable answer: {why}"
        if self._useless >= _MAX_USELESS_CONVERSATIONS and not self._has_answered:
            self._outage = reason
        return ModelUnavailable(reason)
