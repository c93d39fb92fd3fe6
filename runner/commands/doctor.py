"""`doctor`: sets the project up, starts and opens the app, signs in, and prints the config that it worked out."""

import time
from collections.abc import Awaitable

from runner.app.describe import as_config
from runner.app.probe import probe
from runner.checks.actions import Open
from runner.checks.assertions import ExpectLoaded
from runner.checks.check import Check, Claim
from runner.commands.job import Job
from runner.config import Config
from runner.engine.session import Session, open_session
from runner.errors import EnvironmentFault
from runner.plan.item import Item
from runner.system.evidence import Evidence


async def doctor(job: Job) -> int:
    config = await job.config()
    async with open_session(job.root, job.settings, config, job.processes, Evidence(job.processes)) as session:
        stages = _Stages(job)
        if interruption := await job.within_limits(_examine(session, config, stages)):
            stages.fail("Finish", EnvironmentFault(interruption))
        app = session.workspace.app
        worked_out = "" if app.base_url else as_config(session.workspace.project, app.as_started)
    if worked_out:
        how = "detection did not find it, so keep it" if app.is_replaced else "`pr-test-runner init` writes this"
        job.console.print(f"\nHow it starts the app, as config ({how}):\n\n{worked_out}")
    job.console.print(
        "Mend what is marked ✗, and run `pr-test-runner doctor` again." if stages.failed else "All is well."
    )
    return 1 if stages.failed else 0


class _Stages:
    def __init__(self, job: Job) -> None:
        self._console = job.console
        self.failed = False

    async def run(self, title: str, work: Awaitable[str]) -> bool:
        began = time.monotonic()
        try:
            outcome = await work
        except EnvironmentFault as fault:
            self.fail(title, fault)
            return False
        self._console.print(f"✓ {title}{f': {outcome}' if outcome else ''} ({time.monotonic() - began:.1f} s)")
        return True

    def fail(self, title: str, fault: EnvironmentFault) -> None:
        self.failed = True
        lines = [*fault.reason.splitlines(), *([f"→ {fault.advice}"] if fault.advice else [])]
        self._console.print(f"✗ {title}: " + "\n    ".join(lines))


async def _examine(session: Session, config: Config, stages: _Stages) -> None:
    workspace = session.workspace
    app = workspace.app
    if not app.base_url:
        services = app.as_started
        # Services that the main one does not need start only for an item that names them, but they should work too.
        for service in sorted(services, key=lambda each: (each.name not in services[0].needs, bool(each.needs))):
            if service.role != "worker" and not await stages.run(f"Start {service.name}", app.url(service.name)):
                return
            if app.is_replaced:
                break
        for problem in workspace.environment.databases.problems:
            advice = problem.advice or "Mend that command, or replace it under `database` in the config."
            stages.fail("Prepare the data", EnvironmentFault(problem.reason, advice))
    if await stages.run("Open /", _open(session, Check(signed_out=True))) and config.login:
        is_default_user_given = config.login.email_env or config.login.script or not config.login.users
        for user in [*([""] if is_default_user_given else []), *config.login.users]:
            await stages.run(
                f"Sign in{f' as {user}' if user else ''}", _open(session, Check(user=user, signed_in=True))
            )


async def _open(session: Session, visitor: Check) -> str:
    """An API, or an app that lives below a path, has no page at `/`. That it says so shows that it works."""
    title = "/ loads"
    check = visitor.replace(claims=(Claim(text=title),), steps=(Open(), ExpectLoaded(claim=0)))
    result = await session.run(Item(text=title, index=0), check, "rules")
    if result.proved:
        return ""
    app = session.workspace.app
    answer = None if app.base_url else await probe(app.port, "/", session.workspace.config.timeouts.navigation)
    if answer and answer.status in (401, 404) and result.status == "fail" and not (visitor.signed_in or result.advice):
        return f"it answers {answer.status}, so the app has no public page there"
    raise EnvironmentFault(result.reason, result.advice)
