"""Asks a model how the app is started, when detection has not got it to work. It is never shown the plan."""

from collections.abc import Awaitable, Callable

from pydantic import Field

from runner.agent.checkout import Checkout, fit
from runner.agent.client import Conversation, ModelClient
from runner.checks.data import Data
from runner.project.detect.facts import Project
from runner.project.detect.stated_values import instruction_files
from runner.report.templates import render

_TRIES, _TURNS = 4, 3
_FILE_CHARACTERS, _MOST_FILES, _MOST_PATHS = 40_000, 16, 250


class ServiceWay(Data):
    name: str
    directory: str = ""
    setup: str = Field(default="", description="Shell commands that run once, in `directory`, before `command`")
    command: str = Field(description="One command that serves until it is stopped")
    port: int | None = Field(default=None, description="Only if it does not listen on $PORT")
    ready: str = Field(default="", description="The route of its first page, if that is not /")
    env: dict[str, str] = Field(default={}, description="For `setup` and `command`. Values are not expanded")
    routes: tuple[str, ...] = Field(default=(), description="The path prefixes that a back end serves, such as /api")
    needs: tuple[str, ...] = Field(default=(), description="The services to start before it")


class Way(Data):
    services: tuple[ServiceWay, ...] = Field(default=(), max_length=6)
    give_up: str = Field(default="", description="Instead of services: why, in one short sentence")


async def find_way(
    client: ModelClient,
    project: Project,
    checkout: Checkout,
    situation: dict[str, object],
    attempt: Callable[[Way], Awaitable[str]],
) -> Way:
    """`attempt` says what is wrong with a way, if anything. Raises ModelUnavailable."""
    guides = instruction_files(project)
    paths = [*dict.fromkeys([*guides[:3], *project.manifests[:6], *guides[3:]])][:_MOST_FILES]
    prompt = render(
        "prompts/start-request.md.j2",
        paths=sorted(sorted(checkout.files, key=lambda path: path.count("/"))[:_MOST_PATHS]),
        total=len(checkout.files),
        files=fit([f"## file {path}\n{text}" for path in paths if (text := checkout.text(path))], _FILE_CHARACTERS),
        **situation,
    )
    conversation = Conversation(client, render("prompts/start.md.j2"), Way)
    for tries_left in reversed(range(_TRIES)):
        way = await conversation.ask(prompt, [checkout.tool], _TURNS)
        if not way.services or not (problem := await attempt(way)):
            return way
        prompt = render("prompts/start-again.md.j2", problem=problem, tries_left=tries_left)
    return Way(give_up=f"it made {_TRIES} tries, and in the last {problem.splitlines()[0].rstrip(':')}")
