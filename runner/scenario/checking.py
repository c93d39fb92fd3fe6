"""Runs what is not shell code as a test plan's items are run: `browser` and `check` fences, and prose."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace

from runner.agent.answers import Task
from runner.agent.change_info import ChangeInfo
from runner.checks.actions import Open
from runner.checks.check import Check
from runner.checks.results import Result
from runner.checks.verdict import Skip, Verdict
from runner.engine.cache import CheckCache
from runner.engine.resolve import Resolver
from runner.engine.session import Session
from runner.errors import EnvironmentFault
from runner.plan import item as plan
from runner.plan.item import Item
from runner.rules.reading import ParsedItem
from runner.scenario.check_fence import read_check
from runner.scenario.document import Block, Scenario, ScenarioStep
from runner.scenario.shell import Shell
from runner.scenario.wording import by_visitor, lines_in, read_fence
from runner.shell.files import Files
from runner.shell.result import CommandResult

_LOCAL_ADDRESS = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?(/\S*)?")


@dataclass(frozen=True)
class _Page:
    """Where the last fence ended."""

    item: Item
    check: Check
    went_through: bool = False


class Checker:
    def __init__(self, session: Session, scenario: Scenario, cache: CheckCache, shell: Shell) -> None:
        self._session, self._scenario, self._shell = session, scenario, shell
        self._project, self._app = session.workspace.project, session.workspace.app
        self._page: _Page | None = None
        change = ChangeInfo(None, scenario.name, scenario.header.description)
        self._resolver = Resolver(session, change, cache, isolate=False)
        goes_on = any(block.language == "browser" and not block.clean for block in scenario.blocks)
        self._keeps_pages = goes_on or any(step.expectations for step in scenario.steps)

    async def run(self, block: Block, title: str, timeout: float) -> list[Result]:
        """A Check has one visitor, so a `browser` fence gives a result for each, up to the first that is no pass.

        Neither the server's start nor a model's thinking counts toward `timeout`.
        """
        parts = by_visitor(lines_in(block.code), self._project) if block.language == "browser" else []
        results: list[Result] = []
        try:
            async with self._own_app():
                for part in [replace(block, code="\n".join(lines)) for lines in parts] or [block]:
                    if all(map(went_through, results)):
                        results.append(await self._run_fence(part, title, timeout))
        except EnvironmentFault as fault:
            failure = Verdict("fail", fault.reason, "environment")
            results.append(Result(text=title, advice=fault.advice).with_verdict(failure))
        except TimeoutError:
            results.append(
                Result(text=title).with_verdict(Verdict("fail", f"Timed out after {timeout:.0f}s", "timeout"))
            )
        return results

    async def follow_prose(self, step: ScenarioStep) -> Result | None:
        """A step that has no fence. None unless a model, or its cached Check, can do what the words say."""
        if not (text := " ".join(" ".join([*step.prose, step.expect]).split())):
            return None
        item = Item(text=text, index=next(self._session.free_indexes), context=(step.title,))
        async with self._own_app():
            return await self._by_model(Task(item, ParsedItem("cli")))

    async def check_afterwards(
        self, unread: Sequence[str], step: ScenarioStep, ran: CommandResult, files: Files
    ) -> Result:
        """What rules could not read of an Expect, about a command that has run and must not run again."""
        item = Item(
            text="; ".join(unread),
            index=next(self._session.free_indexes),
            context=(f"{step.title}: the code below has just been run. Assert on its result, and do not run it again",),
            blocks=(plan.Block("bash", ran.command),),
        )
        async with self._own_app():
            with self._session.after(ran, files):
                result = await self._by_model(Task(item, ParsedItem("cli"), follows_command=True))
        why = f'the rules cannot check "{item.text}". Quote what is printed, or set `model-api-key`'
        return result or item.blank_result().skipped(Skip(why))

    @contextlib.asynccontextmanager
    async def _own_app(self) -> AsyncIterator[None]:
        """A scenario that starts the app itself says so by setting BASE_URL to a local address."""
        usual, own = self._app.base_url, await self._shell.own_value("BASE_URL")
        self._app.base_url = own.rstrip("/") if _LOCAL_ADDRESS.fullmatch(own) else usual
        try:
            yield
        finally:
            self._app.base_url = usual

    async def _run_fence(self, block: Block, title: str, timeout: float) -> Result:
        if block.language == "check":
            check = read_check(block.code, self._scenario.path.name, block.line).replace(builds_on=None)
            item, reading = Item(text=title), ParsedItem(check.classification, check, final=True)
        else:
            item, reading = self._read(lines_in(block.code), None if block.clean else self._page)
        item, check = replace(item, index=next(self._session.free_indexes)), reading.check or Check()
        if self._page and check.builds_on is not None and self._page.check.unchecked:
            return item.blank_result().skipped(Skip("the page that it goes on from was not reached"))
        is_on_a_page = reading.classification == "browser"
        if is_on_a_page and self._keeps_pages:
            self._session.pages.built_on.add(item.index)
            self._page = _Page(item, check)
        by_model = await self._by_model(Task(item, reading)) if check.unchecked and not reading.final else None
        result = by_model or await self._by_rules(item, reading, timeout)
        if is_on_a_page and self._keeps_pages:
            self._page = _Page(item, result.check or check, went_through(result))
        return result

    def _read(self, lines: list[str], page: _Page | None) -> tuple[Item, ParsedItem]:
        """A fence goes on from the last page, with its storage, unless it is for another visitor or that page broke."""
        project, item = self._project, Item(text="; ".join(lines))
        alone = read_fence(lines, project)
        own = alone.check or Check()
        if not page or own.signed_out or own.user not in ("", page.check.user):
            return item, alone
        reading = read_fence(lines, project, page_is_open=True)
        check = reading.check or Check()
        if not page.went_through and check.steps and isinstance(check.steps[0], Open):
            return item, alone
        visitor = {"user": page.check.user, "signed_out": page.check.signed_out}
        check = check.replace(builds_on=page.item.index, prelude=page.check.actions, **visitor)
        # A model's Check starts from a clean page, so it has to be told the way here.
        return replace(item, context=(*page.item.context, page.item.text)), replace(reading, check=check)

    async def _by_rules(self, item: Item, reading: ParsedItem, timeout: float) -> Result:
        check = reading.check or Check()
        if check.uses("browser"):
            self._session.browser.chromium.warm_up()
            await self._app.url()
        if check.steps:
            async with asyncio.timeout(timeout):
                result = await self._session.run(item, check, "rules")
        else:
            result = item.blank_result().judged(check, ())
        return reading.advise(result) if check.unchecked else result

    async def _by_model(self, task: Task) -> Result | None:
        """None if there is neither a model nor a cached Check."""
        return (await self._resolver.resolve([task])).get(task.item.index)


def went_through(result: Result) -> bool:
    """Whether all was done and held, even if nothing was claimed."""
    is_whole = result.check is not None and not result.check.unchecked
    return is_whole and bool(result.observations) and all(seen.ok for seen in result.observations)
