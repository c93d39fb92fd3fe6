"""The tool loop. The only module that imports the model library, which takes seconds to load."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import pydantic_ai
from pydantic import BaseModel, ValidationError
from pydantic.json_schema import GenerateJsonSchema
from pydantic_ai import Agent, BinaryContent, ModelRetry, RunContext, TextOutput, ToolOutput, ToolReturn, UsageLimits
from pydantic_ai import exceptions as errors
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, ToolCallPart, UserPromptPart
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings

from runner.agent.budget import CHARACTERS_PER_TOKEN, Budget
from runner.agent.messages import ModelUnavailable, Shown, Tool, describe_errors
from runner.checks.results import Usage
from runner.settings import Settings
from runner.system.redaction import Redactor

# The banner would go into the job's log, and with it comes a request for the library's latest version.
pydantic_ai.BANNER_ENABLED = False

Output = TypeVar("Output", bound=BaseModel)
History = Sequence[ModelMessage]

_PICTURE_TOKENS = 1_400
_NO_PICTURE = "[This model takes no pictures.]"
_MAX_OUTPUT_TOKENS = 16_000
_CAUSES = (
    (errors.ModelAuthenticationError, "the model's provider refused the key"),
    (errors.ModelQuotaExceededError, "the model's quota is used up"),
    (errors.ModelRateLimitError, "the model is rate-limited"),
    (errors.ModelNotFoundError, "the provider does not know this model"),
    (errors.ModelContextWindowExceededError, "the request does not fit in the model's context"),
    (errors.ModelRequestRejectedError, "the model rejected the request"),
    (errors.ModelConnectionError, "the model cannot be reached"),
    (errors.UnexpectedModelBehavior, "the model's server sent no usable reply"),
    (errors.UserError, "the model is not set up"),
)


@dataclass(frozen=True)
class Reply(Generic[Output]):
    output: Output
    history: History
    calls: int
    tokens: int


class Connection:
    def __init__(self, settings: Settings, timeout: float, budget: Budget, redactor: Redactor) -> None:
        try:
            model, self._settings = _connect(settings)
        except errors.UserError as error:
            raise ModelUnavailable(f"no key was given for {settings.model}; set model-api-key") from error
        self._settings.update({"timeout": timeout, "max_retries": 2})
        self._model = _MeteredModel(model, timeout, budget, redactor)
        self._budget, self._redact = budget, redactor

    async def run(
        self,
        instructions: str,
        history: History,
        prompt: str,
        output: type[Output],
        tools: Sequence[Tool],
        max_calls: int,
    ) -> Reply[Output]:
        def from_text(text: str) -> Output:
            try:
                return output.model_validate(_json_in(text))
            except ValueError as error:
                raise ModelRetry(f"That is no valid answer: {describe_errors(error)}. Call `answer`.") from error

        # Since text is an answer too, the tool choice stays automatic. Several models refuse a forced one.
        answer = ToolOutput(output, name="answer", description="Give your answer.", strict=False)
        agent: Agent[None, Output] = Agent(
            self._model,
            output_type=[answer, TextOutput(from_text)],
            instructions=self._redact(instructions),
            tools=[self._served(tool, max_calls) for tool in tools],
            model_settings=self._settings,
            retries={"tools": max_calls, "output": 1},
            end_strategy="early",
        )
        try:
            async with agent:  # Leaving it closes the model's connections.
                result = await agent.run(
                    self._redact(f"{prompt}\n{_calls_left(max_calls)}" if tools else prompt),
                    message_history=list(history),
                    usage_limits=UsageLimits(request_limit=max_calls),
                )
        except errors.AgentRunError as error:
            raise self._budget.came_to_nothing(_why_useless(error)) from error
        self._budget.answered()
        messages = result.all_messages()
        return Reply(result.output, messages, result.usage.requests, _tokens_in(messages))

    def _served(self, tool: Tool, max_calls: int) -> pydantic_ai.Tool[None]:
        async def serve(context: RunContext[None], /, **given: Any) -> ToolReturn:
            left = max_calls - context.run_step
            try:
                arguments = tool.arguments.model_validate(given)
            except ValidationError as error:
                shown = Shown(f"Invalid arguments: {describe_errors(error)}")
            else:
                shown = await tool.call(arguments) if left else Shown("")
            picture = [BinaryContent(shown.picture, media_type="image/png")] if shown.picture else None
            return ToolReturn(f"{self._redact(shown.text) or 'Nothing to show.'}\n{_calls_left(left)}", content=picture)

        schema = tool.arguments.model_json_schema(schema_generator=_WithoutTitles)
        served = pydantic_ai.Tool[None].from_schema(
            serve, tool.name, tool.description, schema, takes_ctx=True, sequential=True
        )
        served.strict = False
        return served


class _MeteredModel(WrapperModel):
    def __init__(self, model: Model, timeout: float, budget: Budget, redactor: Redactor) -> None:
        super().__init__(model)
        self._timeout, self._budget, self._redact = timeout, budget, redactor
        self._takes_pictures = True

    async def request(
        self, messages: list[ModelMessage], settings: ModelSettings | None, parameters: ModelRequestParameters
    ) -> ModelResponse:
        sent = messages if self._takes_pictures else _without_pictures(messages)
        expected = _tokens_in(sent)
        with self._budget.request(expected):
            try:
                async with asyncio.timeout(self._timeout):  # The SDK's own limit is for each of its retries.
                    response = await super().request(sent, settings, parameters)
            except (TimeoutError, errors.ModelTimeoutError) as error:
                why = f"the model did not answer within {self._timeout:g} s (timeouts.model)"
                raise self._budget.failed(why) from error
            except Exception as error:  # A server that only resembles the API can raise anything inside an SDK.
                if not (isinstance(error, errors.ModelRequestRejectedError) and sent != _without_pictures(sent)):
                    raise self._budget.failed(" ".join(self._redact(_cause(error)).split())[:300]) from error
                self._takes_pictures, response = False, None
        if response is None:
            return await self.request(messages, settings, parameters)
        spent = response.usage
        # The cap has to hold for a server that reports no usage, too.
        used = Usage(input_tokens=spent.input_tokens or expected, output_tokens=spent.output_tokens)
        self._budget.count(used.replace(cached_tokens=spent.cache_read_tokens))
        return response


def _calls_left(left: int) -> str:
    if left > 1:
        return f"[{left} turns are left, the last of them for `answer`. A turn may hold several tool calls.]"
    return "[This is the last turn: call `answer` now.]"


def _why_useless(error: errors.AgentRunError) -> str:
    if isinstance(error, errors.UsageLimitExceeded | errors.ToolRetriesExceeded):
        return "it kept calling tools"
    if isinstance(error, errors.OutputTokenLimitExceeded):
        return "its reply was cut off at the output limit"
    cause = error.__cause__
    while cause and not isinstance(cause, ValueError):
        cause = cause.__cause__
    return describe_errors(cause) if isinstance(cause, ValueError) else "its reply was no answer"


def _json_in(text: str) -> object:
    """The object in a reply that may wrap it in a fence or in prose."""
    start = text.find("{", max(text.find("```json"), 0))
    try:
        return json.JSONDecoder().raw_decode(text, max(start, 0))[0]
    except (ValueError, RecursionError):
        raise ValueError("its reply holds no JSON object") from None


def _tokens_in(messages: History) -> int:
    """An estimate."""
    requests = [message for message in messages if isinstance(message, ModelRequest)]
    characters = max((len(request.instructions or "") for request in requests), default=0)
    for part in (part for message in messages for part in message.parts):
        content = part.args_as_json_str() if isinstance(part, ToolCallPart) else getattr(part, "content", "")
        for piece in content if isinstance(content, list) else [content]:
            is_picture = isinstance(piece, BinaryContent)
            characters += _PICTURE_TOKENS * CHARACTERS_PER_TOKEN if is_picture else len(str(piece))
    return characters // CHARACTERS_PER_TOKEN


def _without_pictures(messages: list[ModelMessage]) -> list[ModelMessage]:
    def plain(part: Any) -> Any:
        has_picture = isinstance(part, UserPromptPart) and not isinstance(part.content, str)
        return replace(part, content=_NO_PICTURE) if has_picture else part

    return [
        replace(message, parts=[plain(part) for part in message.parts])
        if isinstance(message, ModelRequest)
        else message
        for message in messages
    ]


def _cause(error: Exception) -> str:
    cause = next((words for kind, words in _CAUSES if isinstance(error, kind)), "the model failed")
    if isinstance(error, errors.ModelHTTPError):
        return f"{cause} (HTTP {error.status_code}: {_message_in(error.body)})"
    return f"{cause} ({error})"


def _message_in(body: object) -> str:
    if isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        return _message_in(inner)
    return str(body or "no message")


def _connect(settings: Settings) -> tuple[Model, ModelSettings]:
    provider, _, name = (settings.model or "").partition(":")
    # A key that the environment holds for the provider itself must not go to some other server.
    key = settings.model_api_key or ("none" if settings.model_base_url else None)
    if provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AnthropicProvider(api_key=key, base_url=settings.model_base_url)
        return AnthropicModel(name, provider=anthropic), AnthropicModelSettings(
            max_tokens=_MAX_OUTPUT_TOKENS, anthropic_cache_instructions=True, anthropic_cache_messages=True
        )
    if provider in ("openai", "openai-chat"):
        from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
        from pydantic_ai.providers.openai import OpenAIProvider

        kind = OpenAIResponsesModel if provider == "openai" else OpenAIChatModel
        return kind(name, provider=OpenAIProvider(api_key=key, base_url=settings.model_base_url)), ModelSettings()
    raise ModelUnavailable(f"`{settings.model}` is not anthropic:NAME, openai:NAME or openai-chat:NAME")


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False
