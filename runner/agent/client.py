"""The configured model, with redaction, caps and a count of what was used. The library loads at the first call."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Generic, TypeVar

from pydantic import BaseModel

from runner.agent.budget import Budget
from runner.agent.messages import ModelUnavailable, Tool
from runner.settings import Settings
from runner.system.redaction import Redactor

if TYPE_CHECKING:
    from runner.agent.wire import Connection, History

__all__ = ["Conversation", "ModelClient", "ModelUnavailable", "Tool"]

Output = TypeVar("Output", bound=BaseModel)


class ModelClient:
    def __init__(self, settings: Settings, timeout: float, redactor: Redactor, budget: Budget | None = None) -> None:
        self.budget = budget or Budget(settings.max_model_tokens)
        self.redact = redactor
        # A model that hangs must leave time for the items that need none.
        self._settings, self._timeout = settings, min(timeout, settings.timeout / 3)
        self._connection: Connection | None = None
        self._connecting = asyncio.Lock()

    async def ask(
        self, instructions: str, prompt: str, output: type[Output], tools: Sequence[Tool] = (), max_calls: int = 4
    ) -> Output:
        """One question. Raises ModelUnavailable."""
        return await Conversation(self, instructions, output).ask(prompt, tools, max_calls)

    async def connect(self) -> "Connection":
        # In a thread: the library and the provider's SDK take seconds to load, while the app starts or a signal comes.
        async with self._connecting:
            self._connection = self._connection or await asyncio.to_thread(self._connect)
        return self._connection

    def _connect(self) -> "Connection":
        from runner.agent.wire import Connection

        return Connection(self._settings, self._timeout, self.budget, self.redact)


@dataclass
class Conversation(Generic[Output]):
    """Questions that share a history. It only ever grows, which prompt caches and signed thinking blocks both need."""

    client: ModelClient
    instructions: str
    output: type[Output]
    history: "History" = ()
    calls: int = 0
    tokens: int = 0
    """The size of its last request."""

    def fork(self) -> "Conversation[Output]":
        """One that goes on from here by itself. A provider can serve what they share from its cache."""
        return replace(self)

    async def ask(self, prompt: str, tools: Sequence[Tool] = (), max_calls: int = 4) -> Output:
        """Raises ModelUnavailable, and is then as it was before."""
        connection = await self.client.connect()
        reply = await connection.run(self.instructions, self.history, prompt, self.output, tools, max_calls)
        self.history, self.calls, self.tokens = reply.history, self.calls + reply.calls, reply.tokens
        return reply.output
