"""A scripted model on loopback. It speaks Anthropic's Messages and OpenAI's Responses and Chat Completions."""

import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from runner.settings import Settings

TOKENS_IN, TOKENS_OUT, TOKENS_CACHED = 100, 10, 40
HANG = object()


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict


def call(name, /, **arguments):
    return ToolCall(name, arguments)


def answer(**fields):
    return ToolCall("answer", fields)


def approve(request):
    """A reply to the review that vetoes nothing."""
    return answer(items=[{"item": int(n), "proves": True} for n in re.findall(r"# Item (\d+):", request)])


class ScriptedModel:
    """Gives `replies` in turn, and then the last one for ever.

    A reply is a tool call, a text, an HTTP status, HANG, or a function from the request's text to one of these.
    """

    def __init__(self, *replies, provider="openai-chat"):
        self.requests, self.headers = [], []
        self.name = f"{provider}:{'claude-sonnet-5-6' if provider == 'anthropic' else 'scripted'}"
        self._replies, self._last = list(replies), replies[-1] if replies else 500
        self._turn = threading.Lock()
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}" + ("" if provider == "anthropic" else "/v1")

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def options(self):
        return ["--model", self.name, "--model-base-url", self.url]

    def settings(self, **more):
        return Settings(model=self.name, model_base_url=self.url, **more)

    @property
    def texts(self):
        """All the text of each request."""
        return ["\n".join(_strings(request)) for request in self.requests]

    def reply_to(self, request, headers):
        with self._turn:
            self.requests.append(request)
            self.headers.append({name.lower(): value for name, value in headers.items()})
            text = self.texts[-1]
            reply = self._next_for(text)
        if reply is HANG:
            self._closing.wait()
        return reply(text) if callable(reply) else reply

    def _next_for(self, text):
        """A review runs beside explorations, so either may be asked for first."""
        left = self._replies
        is_overtaking = left[1:] and left[0] is approve and "Perform steps in your live browser" in text
        at = next((at for at, reply in enumerate(left) if reply is not approve), 0) if is_overtaking else 0
        return left.pop(at) if left else self._last


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server.model
        reply = model.reply_to(json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.headers)
        if reply is HANG:
            return
        if isinstance(reply, int):
            status, body = reply, {"type": "error", "error": {"type": "api_error", "message": "scripted outage"}}
        else:
            wire = {"messages": _messages, "responses": _responses, "completions": _chat}
            status, body = 200, wire[self.path.partition("?")[0].rpartition("/")[2]](reply, f"id{len(model.requests)}")
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def _messages(reply, name):
    is_text = isinstance(reply, str)
    block = {"text": reply} if is_text else {"id": name, "name": reply.name, "input": reply.arguments}
    return {
        "id": name,
        "type": "message",
        "role": "assistant",
        "model": "claude-sonnet-5-6",
        "content": [{"type": "text" if is_text else "tool_use"} | block],
        "stop_reason": "end_turn" if is_text else "tool_use",
        "usage": {
            "input_tokens": TOKENS_IN - TOKENS_CACHED,
            "cache_read_input_tokens": TOKENS_CACHED,
            "output_tokens": TOKENS_OUT,
        },
    }


def _responses(reply, name):
    if isinstance(reply, str):
        content = [{"type": "output_text", "text": reply, "annotations": []}]
        output = {"type": "message", "role": "assistant", "content": content}
    else:
        output = {"type": "function_call", "call_id": name, **_function(reply)}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT}
    return {
        "id": name,
        "object": "response",
        "created_at": 1,
        "model": "scripted",
        "status": "completed",
        "output": [{"id": f"out-{name}", "status": "completed"} | output],
        "usage": usage
        | {"input_tokens_details": {"cached_tokens": TOKENS_CACHED}, "output_tokens_details": {"reasoning_tokens": 0}},
    }


def _chat(reply, name):
    if isinstance(reply, str):
        message, finish = {"content": reply}, "stop"
    else:
        message, finish = {"tool_calls": [{"id": name, "type": "function", "function": _function(reply)}]}, "tool_calls"
    usage = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT}
    return {
        "id": name,
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": 0, "finish_reason": finish, "message": {"role": "assistant"} | message}],
        "usage": usage | {"prompt_tokens_details": {"cached_tokens": TOKENS_CACHED}},
    }


def _function(reply):
    return {"name": reply.name, "arguments": json.dumps(reply.arguments)}


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)
