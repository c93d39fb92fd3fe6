"""The only module that imports the model library, which takes seconds to load."""

from collections.abc import Sequence
from typing import Any

from pydantic.json_schema import GenerateJsonSchema
from pydantic_ai import exceptions as errors
from pydantic_ai.direct import model_request
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from runner.agent.messages import Call, ModelUnavailable, Reply, Tool
from runner.checks.results import Usage
from runner.settings import Settings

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


class Thread:
    """One conversation. It only ever grows, which prompt caches and signed thinking blocks both need."""

    def __init__(self, connection: "Connection", instructions: str, tools: Sequence[Tool]) -> None:
        self._connection, self._instructions = connection, instructions
        # No output tool is declared, so the tool choice stays automatic: several models refuse a forced one.
        self._parameters = ModelRequestParameters(function_tools=[_define(tool) for tool in tools])
        self._history: list[ModelMessage] = []

    async def send(self, returns: Sequence[tuple[Call, str]], prompt: str) -> Reply:
        parts: list[ModelRequestPart] = [ToolReturnPart(call.name, text, call.id) for call, text in returns]
        if prompt:
            parts.append(UserPromptPart(prompt))
        self._history.append(ModelRequest(parts, instructions=self._instructions))
        response = await self._connection.request(self._history, self._parameters)
        self._history.append(response)
        calls = tuple(Call(part.tool_call_id, part.tool_name, part.args_as_json_str()) for part in response.tool_calls)
        spent = response.usage
        usage = Usage(
            input_tokens=spent.input_tokens, output_tokens=spent.output_tokens, cached_tokens=spent.cache_read_tokens
        )
        return Reply(response.text or "", calls, usage, response.finish_reason == "length")


class Connection:
    def __init__(self, settings: Settings, timeout: float) -> None:
        self._timeout = timeout
        try:
            self._model, self._settings = _connect(settings)
        except errors.UserError as error:
            raise ModelUnavailable(f"no key was given for {settings.model}; set model-api-key") from error
        self._settings.update({"timeout": timeout, "request_timeout": timeout, "max_retries": 2})

    async def request(self, history: list[ModelMessage], parameters: ModelRequestParameters) -> ModelResponse:
        try:
            # Entering the model closes its connections afterwards. Calls are few and far between.
            async with self._model:
                return await model_request(
                    self._model, history, model_settings=self._settings, model_request_parameters=parameters
                )
        except (errors.ModelRequestTimeout, errors.ModelTimeoutError) as error:
            raise ModelUnavailable(f"the model did not answer within {self._timeout:g} s (timeouts.model)") from error
        except Exception as error:  # A server that only resembles the API can raise anything inside an SDK.
            raise ModelUnavailable(_cause(error)) from error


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


def _define(tool: Tool) -> ToolDefinition:
    schema = tool.arguments.model_json_schema(schema_generator=_WithoutTitles)
    return ToolDefinition(name=tool.name, description=tool.description, parameters_json_schema=schema, strict=False)
