"""`init`: writes a workflow and a config that suit this repository, and overwrites nothing."""

import json
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import yaml

from runner.app.describe import as_config, from_root
from runner.app.detect import find_services
from runner.app.service import Service
from runner.app.wiring import published_ports
from runner.commands.agent_guide import add_agent_guide
from runner.commands.job import Job
from runner.config import Config, config_schema
from runner.engine.session import inspect_project
from runner.errors import RunnerError
from runner.github.trust import AGENTS
from runner.project.detect.facts import Project
from runner.project.detect.programs import COMPOSE_FILES, MANIFESTS
from runner.report.templates import render
from runner.settings import DEFAULT_CONFIG
from runner.system.files import inside, read_inside

WORKFLOW = Path(".github/workflows/test-plan.yml")
_TASKS = ("test", "lint", "typecheck", "format", "build")
# The signs of toolchains that GitHub's machines have, and that the action's image lacks.
_OWN_TOOLCHAINS = {
    ".NET": r"\.(sln|slnx|csproj|fsproj)$",
    "PHP": r"^composer\.json$",
    "Swift": r"^Package\.swift$",
    "CMake": r"^CMakeLists\.txt$",
    "the Android SDK": r"(^|/)AndroidManifest\.xml$",
}


@dataclass(frozen=True)
class _Findings:
    tasks: dict[str, str]
    services: list[Service]
    app_config: str
    compose_port: int | None
    """Set if Docker Compose is the only known way to start the app."""
    compose_services: list[str]
    """What Docker Compose provides to an app that runs outside it, such as a database."""
    machine_need: str
    """Why the command must run on the job's own machine; empty if the container will do."""
    setup: str | None
    uses_python: bool


async def init(job: Job, agent_guide: bool = False) -> int:
    tree, project = await inspect_project(job.root, Config(), job.processes)
    top, root = tree.root.resolve(), job.root.resolve()
    found = _examine(project)
    config = root / (job.settings.config or DEFAULT_CONFIG)
    schema = config.with_suffix(".schema.json")
    folder = root.relative_to(top).as_posix()
    options = {"working-directory": folder} if folder != "." else {}
    if config != root / DEFAULT_CONFIG:
        options["config"] = str(job.settings.config)
    if trusted := [AGENTS.get(name.lower(), name) for name in job.settings.trusted_authors]:
        options["trusted-authors"] = ",".join(trusted)
    if job.settings.pictures != "report":
        options["pictures"] = job.settings.pictures
    values = {
        "found": found,
        "options": options,
        "flags": [f"--{name}={value}" for name, value in options.items()],
        "prefix": "" if folder == "." else f"{folder}/",
        "scalar": _scalar,
        "shell": shlex.join,
    }
    workflow = _workflow_in_use(top) or top / WORKFLOW
    other_spelling = config.with_suffix(".yaml")
    files = {
        workflow: render("init/workflow.yml.j2", **values),
        other_spelling if other_spelling.exists() else config: render(
            "init/config.yml.j2", schema=schema.name, **values
        ),
        schema: config_schema(),
    }
    written = {os.path.relpath(path, top): _create(top, path, text) for path, text in files.items()}
    guide = add_agent_guide(top) if agent_guide else []
    job.console.print(render("init/summary.txt.j2", written=written, trusted=trusted, guide=guide, **values).rstrip())
    return 0


def _examine(project: Project) -> _Findings:
    runs = {name: run for name in _TASKS if (run := project.task(name))}
    app = [service for service in find_services(project) if service.command]
    services = project.table(project.first("", *COMPOSE_FILES), "services")
    built = [name for name, service in services.items() if isinstance(service, dict) and "build" in service]
    commands = [(run.command, run.folder) for run in runs.values()] + [
        (each.command or "", each.folder) for each in app
    ]
    calls = (call for command in commands for call in project.scripts.calls(*command))
    needs = [name for name, sign in _OWN_TOOLCHAINS.items() if any(re.search(sign, file) for file in project.files)]
    if services or any(call.program.startswith("docker") for call in calls):
        needs.insert(0, "Docker")
    is_composed = bool(built) and not app
    return _Findings(
        tasks={name: from_root(run.command, run.folder) for name, run in runs.items()},
        services=app,
        app_config=as_config(project, find_services(project)),
        compose_port=next(iter(published_ports(project)), None) if is_composed else None,
        compose_services=[] if is_composed else [name for name in services if name not in built],
        machine_need=" and ".join(needs),
        setup="composer install" if project.first("", "composer.json") else None,
        uses_python=bool(project.folders_with(*MANIFESTS["python"])),
    )


def _workflow_in_use(top: Path) -> Path | None:
    """A second workflow would run every plan twice."""
    workflows = sorted((top / WORKFLOW.parent).glob("*.y*ml"))
    uses = re.compile(r"^[^#\n]*(pr-test-runner@|pr-test-runner run\b)", re.MULTILINE)
    return next((path for path in workflows if uses.search(read_inside(top, path) or "")), None)


def _create(top: Path, path: Path, text: str) -> bool:
    """False if something is there already."""
    if os.path.lexists(path):
        return False
    if not inside(top, path):
        raise RunnerError(f"{path} is outside the repository. Choose a path within it.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise RunnerError(f"Cannot write {path}: {error.strerror}.") from error
    return True


def _scalar(text: str) -> str:
    """As one line of YAML, quoted only if it has to be."""
    plain = yaml.safe_dump(text, width=10_000, allow_unicode=True).removesuffix("...\n").strip()
    return json.dumps(text) if "\n" in plain else plain
