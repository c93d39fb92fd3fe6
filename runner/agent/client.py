"""The configured model, with redaction, caps and a count of what was used. The library loads at the first call."""

import asyncio
import importlib
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from runner.agent.messages import Call, ModelUnavailable, Reply, Tool
from runner.checks.results import Usage
from runner.settings import Settings
from runner.system.redaction import Redactor

if TYPE_CHECKING:
    from runner.agent.wire import Connection, Thread

__all__ = ["Conversation", "ModelClient", "ModelUnavailable", "Tool", "describe_errors"]

Output = TypeVar("Output", bound=BaseModel)
_ANSWER = "answer"
_CHARACTERS_PER_TOKEN = 4
_MAX_USELESS_REPLIES = 2
_MAX_USELESS_CONVERSATIONS = 2


class ModelClient:
    def __init__(self, settings: Settings, timeout: float, redactor: Redactor) -> None:
        self.usage = Usage()
        self.redact = redactor
        # A model that hangs must leave time for the items that need none.
        self._settings, self._timeout = settings, min(timeout, settings.timeout / 3)
        self._connection: Connection | None = None
        self._outage = ""
        self._useless = 0

    async def ask(
        self, instructions: str, prompt: str, output: type[Output], tools: Sequence[Tool] = (), max_calls: int = 4
    ) -> Output:
        """One question. Raises ModelUnavailable."""
        return await self.converse(instructions, output, tools).ask(prompt, max_calls)

    def converse(self, instructions: str, output: type[Output], tools: Sequence[Tool] = ()) -> "Conversation[Output]":
        return Conversation(self, instructions, output, tools)

    async def start_thread(self, instructions: str, tools: Sequence[Tool]) -> "Thread":
        # In a thread, so that a signal is still acted on during the seconds that this takes.
        await asyncio.to_thread(importlib.import_module, "runner.agent.wire")
        from runner.agent.wire import Connection, Thread

        self._connection = self._connection or Connection(self._settings, self._timeout)
        return Thread(self._connection, self.redact(instructions), tools)

    async def send(self, thread: "Thread", returns: Sequence[tuple[Call, str]], prompt: str, size: int) -> Reply:
        """`size` is how many characters the conversation holds with this request."""
        if self._outage:
            raise ModelUnavailable(self._outage)
        expected, cap = size // _CHARACTERS_PER_TOKEN, self._settings.max_model_tokens
        if cap is not None and self.usage.input_tokens + self.usage.output_tokens + expected > cap:
            raise ModelUnavailable(f"the next model call would exceed max-model-tokens ({cap})")
        self._count(Usage(calls=1))
        try:
            reply = await thread.send([(call, self.redact(text)) for call, text in returns], self.redact(prompt))
        except ModelUnavailable as error:
            # The SDK has retried already. Asking again for each item would only use up the run's time.
            self._outage = " ".join(self.redact(str(error)).split())[:300]
            raise ModelUnavailable(self._outage) from None
        # The cap has to hold for a server that reports no usage, too.
        self._count(reply.usage.replace(input_tokens=reply.usage.input_tokens or expected))
        return reply

    def give_up(self, why: str) -> ModelUnavailable:
        """Notes a conversation that came to nothing. After a few of those, the model is not asked again."""
        self._useless += 1
        reason = f"the model gave no usable answer: {why}"
        if self._useless >= _MAX_USELESS_CONVERSATIONS:
            self._outage = reason
        return ModelUnavailable(reason)

    def _count(self, more: Usage) -> None:
        self.usage = Usage(**{name: count + getattr(more, name) for name, count in self.usage})


class Conversation(Generic[Output]):
    """Questions that share a history. Once one has raised ModelUnavailable, the conversation is over."""

    def __init__(self, client: ModelClient, instructions: str, output: type[Output], tools: Sequence[Tool]) -> None:
        self._client, self._instructions, self._output = client, instructions, output
        self._tools = {tool.name: tool for tool in (*tools, Tool(_ANSWER, "Give your answer.", output))}
        self._thread: Thread | None = None
        self._returns: list[tuple[Call, str]] = []
        self._size = len(instructions)

    async def ask(self, prompt: str, max_calls: int = 4) -> Output:
        useless, problem = 0, ""
        for calls_left in reversed(range(max_calls)):
            reply = await self._send(prompt)
            try:
                if (answer := self._answer_in(reply)) is not None:
                    self._returns = [(call, "Received.") for call in reply.calls]
                    return answer
                problem = "it kept calling tools"
                self._returns = [(call, await self._use(call) if calls_left else "") for call in reply.calls]
                prompt = f"Call `{_ANSWER}` now. No other tool call will be served." if calls_left == 1 else ""
            except ValueError as error:
                useless += 1
                problem = "its reply was cut off at the output limit" if reply.cut_short else describe_errors(error)
                if useless >= _MAX_USELESS_REPLIES:
                    break
                self._returns = [(call, "Not accepted.") for call in reply.calls]
                prompt = f"That is no valid answer: {problem}. Call `{_ANSWER}` with arguments that fit its schema."
        raise self._client.give_up(problem)

    async def _send(self, prompt: str) -> Reply:
        self._thread = self._thread or await self._client.start_thread(self._instructions, [*self._tools.values()])
        self._size += len(prompt) + sum(len(text) for _, text in self._returns)
        reply = await self._client.send(self._thread, self._returns, prompt, self._size)
        self._size += len(reply.text) + sum(len(call.arguments) for call in reply.calls)
        return reply

    def _answer_in(self, reply: Reply) -> Output | None:
        """None if it only calls tools."""
        if call := next((call for call in reply.calls if call.name == _ANSWER), None):
            return self._output.model_validate_json(call.arguments)
        return None if reply.calls else self._output.model_validate(_json_in(reply.text))

    async def _use(self, call: Call) -> str:
        tool = self._tools.get(call.name)
        if not (tool and tool.call):
            return f"There is no such tool. The tools are: {', '.join(self._tools)}."
        try:
            arguments = tool.arguments.model_validate_json(call.arguments)
        except ValidationError as error:
            return f"Invalid arguments: {describe_errors(error)}"
        return await tool.call(arguments) or "Nothing to show."


def describe_errors(error: ValueError) -> str:
    """Says what is wrong without quoting the input, which may be long or hostile."""
    if not isinstance(error, ValidationError):
        return str(error)
    problems = (f"{'.'.join(map(str, found['loc']))[:80]}: {found['msg'][:160]}" for found in error.errors()[:4])
    return "; ".join(problem.removeprefix(": ") for problem in problems)


def _json_in(text: str) -> object:
    """The object in a reply that may wrap it in a fence or in prose."""
    start = text.find("{", max(text.find("```json"), 0))
    try:
        return json.JSONDecoder().raw_decode(text, max(start, 0))[0]
    except (ValueError, RecursionError):
        raise ValueError("its reply holds no JSON object") from None
