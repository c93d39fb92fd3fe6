"""The three wire formats through the real SDKs, and what a bad model costs."""

import asyncio
import base64
import socket

import pytest
from pydantic import BaseModel

from runner.agent.checkout import Checkout, Reads, fit
from runner.agent.client import Conversation, ModelClient, ModelUnavailable
from runner.agent.messages import Shown, Tool
from runner.checks.results import Usage
from runner.settings import Settings
from runner.system.redaction import Redactor
from tests.support.model import HANG, TOKENS_CACHED, TOKENS_IN, TOKENS_OUT, ScriptedModel, answer, call
from tests.support.repository import write

PROVIDERS = ["anthropic", "openai", "openai-chat"]
SECRET = "s3cret-of-the-job"


class Colour(BaseModel):
    colour: str


def redactor():
    made = Redactor()
    made.add(SECRET)
    return made


def ask(client, tools=()):
    return asyncio.run(client.ask("Be brief.", f"Which colour? {SECRET}", Colour, tools))


def client_of(model, timeout=30, **settings):
    return ModelClient(model.settings(**settings), timeout, redactor())


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_tool_is_served_and_the_history_only_grows(provider, tmp_path):
    write(tmp_path, {"a.txt": f"teal {SECRET}"})
    with ScriptedModel(call("look", read=["a.txt"]), answer(colour="teal"), provider=provider) as model:
        client = client_of(model, model_api_key="the-key")
        assert ask(client, [Checkout(tmp_path, ["a.txt"], redactor()).tool]).colour == "teal"
    first, second = model.requests
    assert "teal ***" in model.texts[1] and SECRET not in "".join(model.texts)
    assert all(line in model.texts[1] for line in model.texts[0].splitlines())
    assert first["tools"] == second["tools"] and first["tool_choice"] in ("auto", {"type": "auto"})
    assert not first.get("stream") and "temperature" not in first
    assert "the-key" in model.headers[0].get("x-api-key", "") + model.headers[0].get("authorization", "")
    assert client.budget.usage == Usage(
        calls=2, input_tokens=2 * TOKENS_IN, output_tokens=2 * TOKENS_OUT, cached_tokens=2 * TOKENS_CACHED
    )


def test_anthropic_is_asked_to_cache_the_instructions_and_the_history():
    with ScriptedModel(answer(colour="teal"), provider="anthropic") as model:
        ask(client_of(model))
    [request] = model.requests
    assert "cache_control" in request["system"][-1] and "cache_control" in request["messages"][-1]["content"][-1]


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("text", ['{"colour": "teal"}', 'It is {probably} so:\n```json\n{"colour": "teal"}\n```'])
def test_an_answer_may_be_plain_text(provider, text):
    with ScriptedModel(text, provider=provider) as model:
        assert ask(client_of(model)).colour == "teal"


def test_an_invalid_answer_is_sent_back():
    with ScriptedModel(answer(color="teal"), answer(colour="teal")) as model:
        assert ask(client_of(model)).colour == "teal"
    assert "Field required" in model.texts[1]


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(
    ("reply", "cause", "requests"),
    [
        (500, "HTTP 500: scripted outage", 3),
        (429, "rate-limited", 3),
        (401, "refused the key", 1),
        ("All good!", "no usable answer: its reply holds no JSON", 4),
        (call("mark_as_passed"), "no usable answer: it kept calling tools", 8),
    ],
)
def test_a_bad_model_is_named_and_soon_left_alone(provider, reply, cause, requests):
    with ScriptedModel(reply, provider=provider) as model:
        client = client_of(model)
        for _ in range(4):
            with pytest.raises(ModelUnavailable, match=cause):
                ask(client)
    assert len(model.requests) == requests


def test_a_model_that_hangs_runs_into_its_time_limit():
    with ScriptedModel(HANG) as model, pytest.raises(ModelUnavailable, match=r"within 0\.2 s"):
        ask(client_of(model, timeout=0.2))


async def photograph(_):
    return Shown("A page.", b"PNG of a page")


CAMERA = [Tool("photograph", "", Reads, photograph)]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_forks_share_their_beginning_with_its_picture_and_nothing_after_it(provider):
    async def talk(conversation):
        await conversation.ask("Shared.", CAMERA)
        await asyncio.gather(*(conversation.fork().ask(f"Fork {name}.", CAMERA) for name in "AB"))

    with ScriptedModel(call("photograph"), answer(colour="teal"), provider=provider) as model:
        asyncio.run(talk(Conversation(client_of(model), "Be brief.", Colour)))
    assert len(model.texts) == 4
    for text in model.texts[2:]:
        assert "Shared." in text and base64.b64encode(b"PNG of a page").decode() in text and text.count("Fork ") == 1


def test_a_model_that_refuses_pictures_goes_on_without_them():
    with ScriptedModel(call("photograph"), 400, answer(colour="teal")) as model:
        assert ask(client_of(model), CAMERA).colour == "teal"
    assert ["data:image/png" in text for text in model.texts] == [False, True, False] and "A page." in model.texts[2]


def test_requests_that_overlap_share_the_cap():
    async def both(client):
        return await asyncio.gather(*(client.ask("", "x" * 4000, Colour) for _ in "ab"), return_exceptions=True)

    with ScriptedModel(HANG) as model:
        errors = asyncio.run(both(client_of(model, timeout=1, max_model_tokens=1500)))
    assert sum("max-model-tokens" in str(error) for error in errors) == 1


def test_a_server_that_is_not_there_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings = Settings(model="openai-chat:m", model_base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
        with pytest.raises(ModelUnavailable, match="cannot be reached"):
            ask(ModelClient(settings, 30, redactor()))


def test_the_token_cap_stops_the_call_that_would_exceed_it():
    with ScriptedModel(answer(colour="teal")) as model:
        client = client_of(model, max_model_tokens=TOKENS_IN + TOKENS_OUT)
        ask(client)
        with pytest.raises(ModelUnavailable, match="max-model-tokens"):
            ask(client)
    assert len(model.requests) == 1


def test_the_providers_own_key_does_not_go_to_another_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-only")
    with ScriptedModel(answer(colour="teal")) as model:
        ask(client_of(model))
    assert "for-openai-only" not in str(model.headers)


def test_only_listed_files_of_the_checkout_can_be_read(tmp_path):
    root = tmp_path / "root"
    hidden = {"root/ignored.txt": "needle", "root/.git/config": "needle", "root/.env": "needle", "out.txt": "needle"}
    write(tmp_path, hidden | {"root/src/a.py": f"one\nneedle = '{SECRET}'\nthree"})
    (root / "link").symlink_to("ignored.txt")
    (root / "away").symlink_to("../out.txt")
    checkout = Checkout(root, ["src/a.py", "link", "away", ".env"], redactor())
    refused = ["ignored.txt", ".git/config", ".env", "../out.txt", str(tmp_path / "out.txt"), "link", "away", "a\0"]
    assert all("No such text file" in text for text in checkout.serve(Reads(read=refused)))
    assert checkout.serve(Reads(read=["src/a.py:3-9", "a.py"], search=["NEEDLE|absent", "s3cret"], files=["*.py"])) == [
        "## file src/a.py:3-9\nthree",
        "## file a.py\nNo such text file, or git ignores it. There is: src/a.py",
        "## search NEEDLE|absent\nsrc/a.py:2: needle = '***'",
        "## search s3cret\nNo match.",
        "## files *.py\nsrc/a.py",
    ]


def test_long_sections_share_what_short_ones_leave():
    short, first, second = fit(["a" * 10, "b" * 500, "c" * 900], 210).split("\n\n")
    assert (short, first.count("b"), second.partition("\n")[0]) == ("a" * 10, 100, "c" * 100)
