"""Starts an app that does not work as detected, in the way that a model finds, or found in an earlier run."""

import json
import logging
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import ValidationError

from runner import config
from runner.agent.budget import Budget
from runner.agent.checkout import Checkout
from runner.agent.client import ModelClient, ModelUnavailable
from runner.agent.messages import describe_errors
from runner.agent.start import Way, find_way
from runner.agent.validate.start import objections
from runner.app.describe import as_block, as_config, as_line
from runner.app.detect import as_configured
from runner.app.retries import BROKEN_CODE
from runner.checks.data import Data
from runner.engine.cache import write_to_cache
from runner.settings import Settings
from runner.system.files import read_inside
from runner.system.git import Git, listed
from runner.system.untracked import may_be_apps, untracked
from runner.workspace import Workspace

log = logging.getLogger(__name__)

_FILE = "start-v1.json"
_LONGEST_CONFIG = 1500
"""Characters. The comment must be able to show all of it."""


class _Stored(Data):
    way: Way
    source: str
    """A digest. Where the model gave up, it is asked again once any source file has changed."""


async def offer_help(workspace: Workspace, settings: Settings, budget: Budget) -> None:
    """Call it before any of the project's code runs. What the config says of the app is never replaced."""
    given, git = workspace.config, workspace.tree.repository
    stored = _load(settings.cache_dir)
    if not (git and (settings.model or stored)) or given.services or given.server.model_fields_set or settings.base_url:
        return
    own = [workspace.root / settings.out, *filter(None, [settings.cache_dir])]
    # A job's checkout is thrown away. On a person's machine, nothing could bring an untracked file back.
    loose = [] if settings.in_actions else await untracked(git, ignored_too=True, but=own)
    at_risk = [path for path in loose if may_be_apps(git.root / path) and not path.endswith(".md")]
    workspace.app.find_other_way = _Search(workspace, git, settings, budget, stored, at_risk).run


@dataclass
class _Search:
    workspace: Workspace
    git: Git
    settings: Settings
    budget: Budget
    stored: _Stored | None
    at_risk: list[str]
    problems: list[str] = field(default_factory=list)

    async def run(self, problem: str) -> None:
        app, project = self.workspace.app, self.workspace.project
        if BROKEN_CODE.search(problem):
            return
        self.problems.append(problem)
        first = f"The app did not work as detected: {problem.splitlines()[0].rstrip(':.')}."
        if harm := await self._harm():
            app.note(f"{first} No model's way to start it was tried, since that could {harm}.")
            return
        try:
            way = await self._find()
        except ModelUnavailable as error:
            way = Way(give_up=str(error))
        if way and way.services:
            line = as_line(as_block(project, app.as_started))
            app.note(f"{first} A model found this way, which can go in the config: `{line}`")
        elif way:
            app.note(f"{first} A model found no other way to start it: {way.give_up.rstrip('.')[:300] or 'no reason'}.")

    async def _harm(self) -> str:
        databases = self.workspace.environment.databases
        await databases.start()  # Where no command was found, nothing has looked for them yet.
        if not databases.are_all_own:
            return "change a database that the runner did not make"
        return f"overwrite {listed(self.at_risk)}. Try it in a fresh clone" if self.at_risk else ""

    async def _find(self) -> Way | None:
        workspace, settings, stored = self.workspace, self.settings, self.stored
        project, redactor = workspace.project, workspace.processes.redactor
        checkout = Checkout(workspace.root, project.files, redactor)
        source = checkout.digest  # Before a try can make files.
        situation: dict[str, object] = {
            "config": as_config(project, workspace.app.as_started),
            "problem": self.problems[0],
            "variables": sorted(workspace.environment.databases.variables),
        }
        if stored and (not await self._attempt(stored.way) if stored.way.services else stored.source == source):
            return stored.way
        if not settings.model:
            return None
        log.info("Asking %s how to start the app", settings.model)
        client = ModelClient(settings, workspace.config.timeouts.model, redactor, self.budget)
        way = await find_way(client, project, checkout, situation, self._attempt)
        # One pull request's broken start must not cost the others the way that works.
        if settings.cache_dir and (way.services or not (stored and stored.way.services)):
            kept = _Stored(way=way.map_text(redactor), source=source)
            write_to_cache(settings.cache_dir, _FILE, kept.model_dump_json(exclude_defaults=True))
        return way

    async def _attempt(self, way: Way) -> str:
        workspace, environment = self.workspace, self.workspace.environment
        try:
            services = self._vetted(way)
        except ValueError as error:
            return f"nothing was run: {describe_errors(error)}"
        environment.tree = workspace.tree  # So that it changes no tracked file, even where nothing else is undone.
        environment.databases.forget_failures()
        before = await untracked(self.git, ignored_too=True)
        try:
            problem = await workspace.app.try_instead(
                [replace(each, is_guess=True) for each in as_configured(workspace.project, services)]
            )
        finally:
            made = (self.git.root / path for path in await untracked(self.git, ignored_too=True) if path not in before)
            environment.scaffold.note_left(filter(may_be_apps, made))
        self.problems.append(problem)
        return problem

    def _vetted(self, way: Way) -> dict[str, config.Service]:
        """Raises ValueError. A cached way passes here too, since anyone's job may have written it."""
        workspace = self.workspace
        keys = {each.name: each.model_dump(exclude_defaults=True, exclude={"name"}) for each in way.services}
        if len(keys) == 1:
            keys = {name: {key: own[key] for key in own if key != "routes"} for name, own in keys.items()}
        found = config.Config.model_validate({"services": keys})
        given, problems = workspace.environment.given, "\n".join(self.problems)
        reasons = [why for _, why in config.contradictions(found)] or [
            why for each in way.services for why in objections(each, workspace.project, given, problems)
        ]
        if len(json.dumps(keys)) > _LONGEST_CONFIG:
            reasons.append(f"it is longer than {_LONGEST_CONFIG} characters")
        if reasons:
            raise ValueError("; ".join(reasons[:5]))
        return found.services


def _load(folder: Path | None) -> _Stored | None:
    try:
        return _Stored.model_validate_json(text) if folder and (text := read_inside(folder, _FILE)) else None
    except ValidationError:
        log.warning("%s in the cache is damaged, and is ignored.", _FILE)
        return None
